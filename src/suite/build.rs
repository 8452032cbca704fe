//! Runs a verdict's build.

use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use witness_core::model::OutlineSource;
use witness_run::{ProcessGroup, shell};
use witness_wasm::{Recorder, globs};

use super::config::Verdict;

/// Standard output is for results, so all that the command prints goes to standard error.
pub fn run(command: &str, folder: &Path, verdict: &Verdict) -> Result<()> {
    let mut shell = shell(command).with_context(|| format!("cannot run the build `{command}`"))?;
    shell.current_dir(folder).stdin(Stdio::null()).stdout(std::io::stderr());
    crate::launch_rust::prepare(&mut shell, folder, verdict.asks_rustc());
    let _group = ProcessGroup::of(&mut shell).context("cannot start the shell for the build")?;
    let (include, exclude, home) = (globs(&verdict.include)?, globs(&verdict.exclude)?, dunce::canonicalize(folder)?);
    let is_wanted = |source: &Path| {
        let source = dunce::canonicalize(source).unwrap_or_default();
        source
            .strip_prefix(&home)
            .is_ok_and(|name| (include.is_empty() || include.is_match(name)) && !exclude.is_match(name))
    };
    let recorder = Recorder { home: &home, source: OutlineSource::Build, is_wanted: &is_wanted };
    let status =
        recorder.record(|variable| shell.envs(variable).status())?.context("cannot start the shell for the build")?;
    ensure!(status.success(), "the build `{command}` failed ({status})");
    Ok(())
}
