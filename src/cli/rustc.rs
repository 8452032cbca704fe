use std::ffi::OsString;

use anyhow::Result;

use super::Exit;

#[derive(clap::Args)]
pub struct Args {
    /// The compiler, such as `rustc`, and then its own arguments
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true, value_name = "COMPILER ARGS")]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<Exit> {
    launch(&args.command, false)
}

pub fn launch(command: &[OsString], is_wrapper: bool) -> Result<Exit> {
    let status = crate::launch_rust::launch(command, is_wrapper)?;
    std::process::exit(status.code().unwrap_or(Exit::Failure as i32))
}
