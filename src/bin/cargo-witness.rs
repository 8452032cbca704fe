//! `cargo witness ARGS` runs `witness ARGS`. It links nothing of witness, so there is only one large binary.

use std::env;
use std::io;
use std::process::{Command, ExitCode, ExitStatus};

/// Leaves no parent behind, in whose environment a build could read the credentials that witness withholds.
#[cfg(unix)]
fn run(witness: &mut Command) -> io::Result<ExitStatus> {
    Err(std::os::unix::process::CommandExt::exec(witness))
}

#[cfg(not(unix))]
fn run(witness: &mut Command) -> io::Result<ExitStatus> {
    witness.status()
}

fn main() -> ExitCode {
    let mut arguments = env::args_os().skip(1).peekable();
    // cargo passes the subcommand's name first.
    arguments.next_if(|first| first == "witness");
    let beside = env::current_exe().map(|this| this.with_file_name(format!("witness{}", env::consts::EXE_SUFFIX)));
    match beside.and_then(|witness| run(Command::new(witness).args(arguments))) {
        Ok(status) => ExitCode::from(status.code().map_or(1, |code| code as u8)),
        Err(error) => {
            eprintln!("error: cannot start `witness`, which belongs in the same folder as cargo-witness: {error}");
            ExitCode::FAILURE
        }
    }
}
