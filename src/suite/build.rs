//! Runs a verdict's build.

use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use witness_run::{ProcessGroup, shell};
use witness_wasm::Recorder;

/// Standard output is for results, so all that the command prints goes to standard error.
pub fn run(command: &str, folder: &Path) -> Result<()> {
    let mut shell = shell(command).with_context(|| format!("cannot run the build `{command}`"))?;
    shell.current_dir(folder).stdin(Stdio::null()).stdout(std::io::stderr());
    let recorder = Recorder::new()?;
    shell.envs(recorder.variable());
    let _group = ProcessGroup::of(&mut shell).context("cannot start the shell for the build")?;
    let status = shell.status().context("cannot start the shell for the build")?;
    // Even a build that fails has compiled units that the next will not compile again.
    recorder.finish(folder).context("cannot keep the compiler's commands")?;
    ensure!(status.success(), "the build `{command}` failed ({status})");
    Ok(())
}
