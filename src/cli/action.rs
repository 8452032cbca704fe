use anyhow::Result;

use super::Exit;
use crate::github::{self, Ending};

pub type Args = Box<github::Inputs>;

pub fn run(inputs: Args) -> Result<Exit> {
    let token = std::env::var("GITHUB_TOKEN").ok();
    // Builds and harnesses are the project's code, and are not handed the token.
    // SAFETY: no other thread has been started yet.
    unsafe { std::env::remove_var("GITHUB_TOKEN") };
    Ok(match github::run(&inputs, token) {
        Ending::Passed => Exit::Success,
        Ending::Unmet => Exit::Unmet,
        Ending::Failed => Exit::Failure,
    })
}
