use anyhow::Result;

use super::{Exit, print};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Exit> {
    print(include_str!("../../docs/quickstart.md"))?;
    Ok(Exit::Success)
}
