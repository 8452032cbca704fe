//! What `instrument` and `run` do when they are given Mojo.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use witness_core::model::{Manifest, Run};
use witness_io::log;

use crate::mojo::{self, BuildTree, Project, SuiteRun};
use witness_io::files;
use witness_run::show;

/// It covers compiling too.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

pub fn is_mojo(input: &Path) -> bool {
    input.is_dir() || input.extension().is_some_and(|extension| extension == "mojo")
}

/// A folder is the project. So is a file's folder, of which only that file is measured.
pub fn instrument(
    input: &Path,
    out: &Path,
    include: &[String],
    exclude: &[String],
    suites: &[String],
) -> Result<Manifest> {
    let whole = input.canonicalize().with_context(|| format!("cannot read {}", input.display()))?;
    let file = [files::file_name(input)];
    ensure!(input.is_dir() || include.is_empty(), "--include needs a folder, and {} is a file", input.display());
    let folder = input.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let (root, sources) = if input.is_dir() { (input, include) } else { (folder, &file[..]) };
    let project = Project { name: &files::file_name(&whole), root, sources, exclude, suites };
    let instrumented = mojo::instrument(&project, out)?;
    for warning in &instrumented.warnings {
        log!("warning: {warning}");
    }
    Ok(instrumented.tree.manifest().clone())
}

pub fn run(
    folder: &Path,
    manifest: Manifest,
    capture: Option<&Path>,
    status: Option<i32>,
    timeout: Option<Duration>,
) -> Result<Run> {
    let tree = BuildTree::open(folder, manifest)?;
    let Some(capture) = capture else {
        let finished = |SuiteRun { test, output, .. }: &SuiteRun| show(test, None, output);
        return tree.run(timeout.unwrap_or(DEFAULT_TIMEOUT), finished);
    };
    let reduce =
        || tree.read_capture(&files::file_name(capture), status, File::open(capture)?, std::io::stderr().lock());
    let run = reduce().with_context(|| format!("cannot use {}", capture.display()))?;
    for test in run.tests.iter().filter(|test| test.detail.is_some()) {
        show(test, None, "");
    }
    Ok(run)
}
