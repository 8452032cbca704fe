//! A build tree on disk: instrumented sources, their suites, and an index of both.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use witness_core::model::*;

use super::meaning::Meanings;
use super::output::{Tail, Tee, judge_summaries};
use super::records;
use witness_io::files;

pub const INDEX: &str = ".witness-tree.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Index {
    pub format_version: u32,
    /// The digest of the manifest's module.
    pub module: String,
    pub suites: Vec<String>,
    pub import_folders: Vec<String>,
    /// The digest of each file that witness wrote.
    pub files: BTreeMap<String, String>,
}

impl Stored for Index {
    const KIND: &'static str = "build tree";

    fn validate(&self) -> Result<()> {
        for path in self.files.keys().chain(&self.suites).chain(&self.import_folders) {
            let is_inside = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
            ensure!(is_inside, "`{path}` is outside the tree");
        }
        Ok(())
    }
}

fn read_index(folder: &Path) -> Result<Index> {
    ensure!(folder.join(INDEX).exists(), "{} is not a build tree; `witness instrument` writes one", folder.display());
    files::load(&folder.join(INDEX))
}

/// Instrumented sources and their suites, on disk.
pub struct BuildTree {
    pub(super) manifest: Manifest,
    pub(super) meanings: Arc<Meanings>,
    pub(super) index: Index,
    /// Absolute.
    pub(super) folder: PathBuf,
    /// Where suites run, so that they find their data as they do without witness.
    pub(super) working_folder: PathBuf,
}

impl BuildTree {
    /// Replaces the files of an earlier tree in `folder`, and no others.
    pub(super) fn write(folder: &Path, mut index: Index, contents: &BTreeMap<String, Vec<u8>>) -> Result<Index> {
        let index_path = folder.join(INDEX);
        let is_empty = || !folder.exists() || folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        ensure!(index_path.exists() || is_empty(), "{} exists and is not a build tree", folder.display());
        let old: Index = if index_path.exists() { files::load(&index_path)? } else { Index::default() };
        for path in contents.keys().filter(|path| !old.files.contains_key(*path)).map(|path| folder.join(path)) {
            ensure!(!path.exists(), "{} is in the way, and witness did not write it", path.display());
        }
        for path in old.files.keys().map(|path| folder.join(path)) {
            let removed = std::fs::remove_file(&path);
            let removed =
                removed.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) });
            removed.with_context(|| format!("cannot remove {}", path.display()))?;
        }
        // The index comes first: if writing stops halfway, `open` finds files missing and `write` can replace them.
        index.files = contents.iter().map(|(path, bytes)| (path.clone(), sha256_hex(bytes))).collect();
        files::write_json(&index_path, &index)?;
        contents.iter().try_for_each(|(path, bytes)| files::write(&folder.join(path), bytes))?;
        Ok(index)
    }

    pub(super) fn new(folder: &Path, index: Index, manifest: Manifest, working_folder: &Path) -> Result<Self> {
        let meanings = Arc::new(Meanings::of(&manifest));
        let (folder, working_folder) = (std::path::absolute(folder)?, working_folder.to_owned());
        Ok(Self { manifest, meanings, index, folder, working_folder })
    }

    /// The digest of the sources that the tree in `folder` was made from.
    pub fn digest_in(folder: &Path) -> Result<String> {
        Ok(read_index(folder)?.module)
    }

    /// Opens a tree that `instrument` wrote, and checks that it is whole. Its suites run in the current folder.
    pub fn open(folder: &Path, manifest: Manifest) -> Result<Self> {
        let name = folder.display();
        let index = read_index(folder)?;
        ensure!(
            index.module == manifest.module.sha256,
            "the manifest is of other sources (sha256 {}) than {name} (sha256 {})",
            manifest.module.sha256,
            index.module
        );
        for (path, digest) in &index.files {
            let path = folder.join(path);
            ensure!(sha256_hex(files::read(&path)?) == *digest, "{} has changed; instrument again", path.display());
        }
        Self::new(folder, index, manifest, Path::new("."))
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Paths from the project's root, sorted. Each is the name of its test.
    pub fn suites(&self) -> &[String] {
        &self.index.suites
    }

    /// Reduces the saved standard error of a program to a run of one test, and passes the rest to `other`.
    /// `status` is what the program exited with.
    pub fn read_capture(&self, name: &str, status: Option<i32>, capture: impl Read, other: impl Write) -> Result<Run> {
        let mut output = Tee(other, Tail::default());
        let seen = records::reduce(&self.meanings, capture, &mut output)?;
        let (result, detail) = match status {
            Some(0) => judge_summaries(&output.1.text()),
            Some(status) => (TestResult::Failed, Some(format!("it exited with status {status}"))),
            None => (TestResult::Failed, Some("nothing shows that it passed; give --exit-status".to_owned())),
        };
        let seen = seen.context("no probe fired; compile the program inside the build tree, and save its stderr")?;
        let mut manifest = self.manifest.clone();
        // Records carry no digest, so nothing ties a capture to this version of the sources.
        manifest.inventory.files.iter_mut().for_each(|file| file.link = SourceLink::Unverified);
        let invocation = format!("capture {name}");
        let mut recorder =
            Recorder::new(&manifest, Setting { harness: Some(invocation.clone()), ..Default::default() });
        let test =
            TestCase { name: name.to_owned(), invocation, result, detail, verifies: Vec::new(), ..Default::default() };
        recorder.record(0, test, seen);
        recorder.finish()
    }
}
