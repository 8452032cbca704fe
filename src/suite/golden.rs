//! `expect_stdout_file`: a file that holds all that a test must print.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use witness_io::files;
use witness_run::{Folder, TestSpec};

use super::config::{Test, Verdict};

/// More than the runner keeps of a test's output.
const MAX_BYTES: u64 = 64 << 20;

/// What an entry of witness.toml says of a test that comes from the build.
pub struct Golden<'a> {
    pub path: PathBuf,
    entry: &'a Test,
}

/// Byte for byte, with any byte-order mark.
pub fn read(path: &Path) -> Result<String> {
    let bytes = files::read_at_most(path, MAX_BYTES).context("cannot use `expect_stdout_file`")?;
    String::from_utf8(bytes).ok().with_context(|| format!("{} of `expect_stdout_file` is not UTF-8", path.display()))
}

/// The entries that give golden files to tests from elsewhere.
pub fn entries(verdict: &Verdict) -> impl Iterator<Item = &Test> {
    verdict.tests.iter().filter(|test| test.is_pattern() && test.expect_stdout_file.is_some())
}

/// The entry's file for the test `name`. A `*` in it stands for what the `*` of the entry's name matches.
pub fn file_for(entry: &Test, name: &str) -> Option<String> {
    let file = entry.expect_stdout_file.as_ref()?;
    match entry.name.split_once('*') {
        Some((start, end)) => Some(file.replace('*', name.strip_prefix(start)?.strip_suffix(end)?)),
        None => (entry.name == name).then(|| file.clone()),
    }
}

/// All that the verdict's tests are held against.
pub fn files<'n>(root: &Path, verdict: &Verdict, names: impl Iterator<Item = &'n str>) -> Vec<PathBuf> {
    let listed = verdict.tests.iter().filter(|test| !test.is_pattern()).flat_map(|test| &test.expect_stdout_file);
    let mut found: Vec<PathBuf> = listed.map(|file| root.join(file)).collect();
    found.extend(names.filter_map(|name| Some(Golden::of(root, verdict, name)?.path)));
    found
}

impl<'a> Golden<'a> {
    /// From the first entry that matches.
    pub fn of(root: &Path, verdict: &'a Verdict, name: &str) -> Option<Self> {
        entries(verdict).find_map(|entry| Some(Self { path: root.join(file_for(entry, name)?), entry }))
    }

    /// The entry's `dirs` replace those of the same name, such as the working folder.
    pub fn apply(&self, test: &mut TestSpec) -> Result<()> {
        test.expect.stdout = Some(read(&self.path)?);
        for folder in &self.entry.dirs {
            let folder: Folder = folder.parse()?;
            test.environment.dirs.retain(|own| own.guest != folder.guest && !(own.is_root() && folder.is_root()));
            test.environment.dirs.push(folder);
        }
        Ok(())
    }
}
