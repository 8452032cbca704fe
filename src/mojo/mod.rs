//! The Mojo front end: rewrites sources with probes into a build tree, and runs suites there.
//!
//! (Signatures first; bodies follow.)

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::model::{Manifest, Observation, TestCase};

/// What to measure. Globs are over paths from `root`, with `/`.
#[derive(Clone, Copy, Debug)]
pub struct Project<'a> {
    /// What the manifest calls the whole.
    pub name: &'a str,
    pub root: &'a Path,
    /// Empty means every Mojo file that is not a suite.
    pub sources: &'a [String],
    pub exclude: &'a [String],
    /// Empty means `**/test_*.mojo`.
    pub suites: &'a [String],
}

pub struct Instrumented {
    /// `tree.manifest()` is the manifest.
    pub tree: BuildTree,
    /// The measured files as they were, by their path in the report.
    pub sources: BTreeMap<String, Vec<u8>>,
    pub warnings: Vec<String>,
}

/// Writes a build tree at `out`, replacing one that is there.
pub fn instrument(_project: &Project, _out: &Path) -> Result<Instrumented> {
    bail!("not built yet")
}

/// Instrumented sources and their suites, on disk. It is `Sync`.
pub struct BuildTree {
    manifest: Manifest,
    suites: Vec<String>,
}

/// What running one suite gave.
pub struct SuiteRun {
    pub test: TestCase,
    pub seen: Observation,
    /// Its standard output, then its standard error without the records.
    pub output: String,
}

impl BuildTree {
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Paths from the project's root, sorted. Each is the name of its test.
    pub fn suites(&self) -> &[String] {
        &self.suites
    }

    /// Compiles and runs one suite. `Err`: no compiler, it does not compile, a bad record, or it passed and no probe fired.
    pub fn run_suite(&self, _suite: &str, _timeout: Duration) -> Result<SuiteRun> {
        bail!("not built yet")
    }
}
