use anyhow::{Result, bail};

use super::Exit;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Exit> {
    bail!("this command is not built yet")
}
