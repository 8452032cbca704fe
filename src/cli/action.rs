use anyhow::Result;

use super::Exit;
use crate::github::{self, Ending};

pub type Args = Box<github::Inputs>;

pub fn run(inputs: Args) -> Result<Exit> {
    Ok(match github::run(&inputs) {
        Ending::Passed => Exit::Success,
        Ending::Unmet => Exit::Unmet,
        Ending::Failed => Exit::Failure,
    })
}
