use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Exit;

#[derive(clap::Args)]
pub struct Args {
    /// A folder that the program may use, beside the current one
    project: PathBuf,
    /// A WASI command, and then its own arguments
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true, value_name = "PROGRAM ARGS")]
    command: Vec<String>,
}

pub fn run(args: Args) -> Result<Exit> {
    let (program, arguments) = args.command.split_first().context("no program is named")?;
    let status = witness_run::emulate(program.as_ref(), arguments, &args.project);
    std::process::exit(status.with_context(|| format!("cannot run {program}"))?)
}
