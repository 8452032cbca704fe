//! A compiler launcher for C and C++, for builds that witness does not run.
//!
//! The command runs as it is. clang records how it compiles each unit, and the unit's outline goes beside the build.

use std::ffi::{OsStr, OsString};
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};
use witness_io::log;
use witness_wasm::Recorder;

pub fn launch(compiler: &OsStr, arguments: &[OsString]) -> Result<ExitStatus> {
    let recorder = (!Recorder::is_active()).then(Recorder::new).transpose()?;
    let status = Command::new(compiler)
        .args(arguments)
        .envs(recorder.as_ref().and_then(Recorder::variable))
        .status()
        .with_context(|| format!("cannot start {}", compiler.display()))?;
    if let (true, Some(recorder)) = (status.success(), recorder)
        && let Err(error) = recorder.finish_with_outlines(&std::env::current_dir()?)
    {
        log!("witness cc: warning: {error:#}");
    }
    Ok(status)
}
