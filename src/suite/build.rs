//! Runs a verdict's build.

use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result, ensure};
use witness_core::model::OutlineSource;
use witness_run::{ProcessGroup, shell};
use witness_wasm::{CLANG_EDITS, Recorder, globs};

use super::config::Verdict;

/// Standard output is for results, so all that the command prints goes to standard error.
/// `edits` are those for clang, as in [`finish`].
pub fn run(command: &str, folder: &Path, verdict: &Verdict, variables: &[(&str, String)], edits: &str) -> Result<()> {
    let mut shell = shell(command).with_context(|| format!("cannot run the build `{command}`"))?;
    shell.current_dir(folder).envs(variables.iter().cloned()).stdout(std::io::stderr());
    crate::launch_rust::prepare(&mut shell, folder, verdict.asks_rustc());
    let status = finish(&mut shell, folder, Some(verdict), edits)?;
    ensure!(status.success(), "the build `{command}` failed ({status})");
    Ok(())
}

/// Runs one command to its end. Each clang that it starts applies `edits` to its own command line. With a verdict,
/// their commands are recorded.
pub fn finish(command: &mut Command, folder: &Path, verdict: Option<&Verdict>, edits: &str) -> Result<ExitStatus> {
    let _group = ProcessGroup::of(command.stdin(Stdio::null())).context("cannot start the build")?;
    let mut start = |recording: Option<(&str, std::ffi::OsString)>| {
        let (name, mut value) = recording.unwrap_or_else(|| (CLANG_EDITS, "#".into()));
        value.push(format!(" {edits}"));
        if value != "# " {
            command.env(name, value);
        }
        command.status().context("cannot start the build")
    };
    let Some(verdict) = verdict else { return start(None) };
    let (include, exclude, home) = (globs(&verdict.include)?, globs(&verdict.exclude)?, dunce::canonicalize(folder)?);
    let is_wanted = |source: &Path| {
        let source = dunce::canonicalize(source).unwrap_or_default();
        source
            .strip_prefix(&home)
            .is_ok_and(|name| (include.is_empty() || include.is_match(name)) && !exclude.is_match(name))
    };
    Recorder { home: &home, source: OutlineSource::Build, is_wanted: &is_wanted }.record(start)?
}
