use anyhow::Result;
use clap::CommandFactory;

use super::{Cli, Exit, print};

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "witness", &mut script);
    print(&String::from_utf8(script)?)?;
    Ok(Exit::Success)
}
