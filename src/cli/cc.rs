use std::ffi::OsString;

use anyhow::{Context, Result};

use super::Exit;

#[derive(clap::Args)]
pub struct Args {
    /// The compiler, such as `clang`, and then its own arguments
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true, value_name = "COMPILER ARGS")]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<Exit> {
    let (compiler, arguments) = args.command.split_first().context("no compiler is named")?;
    let status = crate::launch::launch(compiler, arguments)?;
    std::process::exit(status.code().unwrap_or(Exit::Failure as i32))
}
