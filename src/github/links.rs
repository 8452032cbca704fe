//! Where GitHub shows a run, and a report's lines.

use std::ops::RangeInclusive;
use std::path::Path;

use super::revision::Revision;
use super::runner::Runner;
use crate::render::delta::{Delta, Edits, Snapshot, compare};
use crate::render::export::{encode, encode_path, in_repository};

pub struct Links {
    /// From the repository's root to where the reports' paths start. Empty, or ends with `/`.
    pub folder: String,
    pub run: String,
    /// Set for a pull request.
    pub revision: Option<Revision>,
    blobs: String,
    /// The commit that was measured.
    pub commit: String,
}

impl Links {
    /// `root` is where the reports' paths start.
    pub fn new(runner: &Runner, run: &str, root: &Path, revision: Option<Revision>) -> Self {
        let real = |path: &Path| dunce::canonicalize(path).or_else(|_| std::path::absolute(path)).unwrap_or_default();
        let (root, workspace) = (real(root), real(&runner.workspace));
        // The repository may be checked out below the workspace.
        let mut inside = root.ancestors().take_while(|folder| folder.starts_with(&workspace));
        let checkout = inside.find(|folder| folder.join(".git").exists()).unwrap_or(&workspace);
        let parts = root.strip_prefix(checkout).into_iter().flatten();
        Self {
            folder: parts.map(|part| format!("{}/", part.to_string_lossy())).collect(),
            run: runner.page(&format!("actions/runs/{}", encode(run))),
            blobs: runner.page("blob"),
            commit: revision.as_ref().map_or(&runner.commit, |revision| &revision.measured).clone(),
            revision,
        }
    }

    /// A report's file and line as the pull request's head has them. `None` if it does not have them.
    pub fn in_head(&self, file: &str, line: u32) -> Option<(String, u32)> {
        let path = in_repository(&self.folder, file)?;
        self.revision.as_ref()?.in_head(&path, line).map(|(path, line)| (path.to_owned(), line))
    }

    /// The page of a report's line, and its number there: in the head if that has it, or else in the measured commit.
    pub fn source(&self, file: &str, line: u32) -> Option<(String, u32)> {
        let head = self.revision.as_ref().and_then(|revision| revision.head.as_ref());
        let (commit, (path, line)) = match head.zip(self.in_head(file, line)) {
            Some(((head, _), place)) => (head, place),
            None => (&self.commit, (in_repository(&self.folder, file)?, line)),
        };
        Some((format!("{}/{}/{}#L{line}", self.blobs, encode(commit), encode_path(&path)), line))
    }

    pub fn is_authored(&self, file: &str, lines: RangeInclusive<u32>) -> bool {
        let placed = self.revision.as_ref().zip(in_repository(&self.folder, file));
        placed.is_some_and(|(revision, path)| revision.is_authored(&path, lines))
    }

    /// The delta, made with the author's changed lines where GitHub listed them.
    pub fn compare(&self, base: Option<&Snapshot>, head: &Snapshot) -> Delta {
        let edits: Edits = &|file, lines| self.is_authored(file, lines);
        compare(base, head, self.revision.as_ref().and_then(|revision| revision.authored.as_ref()).map(|_| edits))
    }
}
