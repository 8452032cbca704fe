//! The Mojo front end: rewrites sources with probes into a build tree, and runs suites there.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::convert::{Down, Up};
use super::model::{Folding, Manifest, Observation, Run, TestCase};
use crate::internal::mojo as current;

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

/// What running one suite gave.
pub struct SuiteRun {
    pub test: TestCase,
    pub seen: Observation,
    /// Its standard output, then its standard error without the records.
    pub output: String,
}

/// Writes a build tree at `out`, replacing one that is there.
pub fn instrument(project: &Project, out: &Path) -> Result<Instrumented> {
    let Project { name, root, sources, exclude, suites } = *project;
    let current::Instrumented { tree, sources, warnings, .. } =
        current::instrument(&current::Project { name, root, sources, exclude, suites }, out)?;
    Ok(Instrumented { tree: BuildTree::around(tree), sources, warnings })
}

/// A project's files, with probes in those that are measured.
pub struct BuildTree {
    tree: current::BuildTree,
    manifest: Manifest,
    folding: Folding,
}

impl BuildTree {
    fn around(tree: current::BuildTree) -> Self {
        let manifest = tree.manifest();
        let folding = Folding::of_manifest(manifest);
        Self { manifest: Manifest::down(manifest), folding, tree }
    }

    fn suite_run(&self, run: &current::SuiteRun) -> SuiteRun {
        SuiteRun { test: Down::down(&run.test), seen: self.folding.observation(&run.seen), output: run.output.clone() }
    }

    pub fn open(folder: &Path, manifest: Manifest) -> Result<Self> {
        current::BuildTree::open(folder, manifest.up()).map(Self::around)
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub fn suites(&self) -> &[String] {
        self.tree.suites()
    }

    /// Runs every suite.
    pub fn run(&self, timeout: Duration, finished: impl Fn(&SuiteRun) + Sync) -> Result<Run> {
        Ok(Run::down(&self.tree.run(timeout, |run| finished(&self.suite_run(run)))?))
    }

    pub fn run_suite(&self, suite: &str, timeout: Duration) -> Result<SuiteRun> {
        Ok(self.suite_run(&self.tree.run_suite(suite, timeout)?))
    }

    /// The run in the standard error of a program that ran elsewhere. What is not a record goes to `other`.
    pub fn read_capture(&self, name: &str, capture: impl Read, other: impl Write) -> Result<Run> {
        Ok(Run::down(&self.tree.read_capture(name, capture, other)?))
    }
}
