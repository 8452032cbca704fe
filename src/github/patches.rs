//! The files that differ between two commits, and how their lines correspond.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;

use serde::Deserialize;

/// As GitHub lists it for a pull request or a comparison.
#[derive(Deserialize)]
pub struct ChangedFile {
    filename: String,
    previous_filename: Option<String>,
    changes: Option<u64>,
    /// Absent where it is too large, or empty.
    patch: Option<String>,
}

#[derive(Default)]
struct Patch {
    /// In the new file's numbering.
    added: BTreeSet<u32>,
    /// In the old file's.
    removed: BTreeSet<u32>,
}

impl Patch {
    fn parse(text: &str) -> Self {
        let (mut patch, mut old, mut new) = (Self::default(), 0u32, 0u32);
        for line in text.lines().filter(|line| !line.starts_with('\\')) {
            if let Some(hunk) = line.strip_prefix("@@ ") {
                let start =
                    |sign| hunk.split_once(sign).and_then(|(_, range)| range.split([',', ' ']).next()?.parse().ok());
                (old, new) = (start('-').unwrap_or(0), start('+').unwrap_or(0));
                continue;
            }
            let (is_added, is_removed) = (line.starts_with('+'), line.starts_with('-'));
            patch.added.extend(is_added.then_some(new));
            patch.removed.extend(is_removed.then_some(old));
            (old, new) = (old.saturating_add((!is_added).into()), new.saturating_add((!is_removed).into()));
        }
        patch
    }

    fn old_line(&self, new: u32) -> Option<u32> {
        let among_kept = new.saturating_sub(self.added.range(..new).count() as u32);
        let old = self.removed.iter().fold(among_kept, |line, &removed| line.saturating_add((removed <= line).into()));
        (!self.added.contains(&new)).then_some(old)
    }
}

#[derive(Default)]
pub struct Patches {
    /// By the new path: the old one, and the patch if GitHub gave it.
    files: HashMap<String, (String, Option<Patch>)>,
    /// GitHub cut the list short, so any other file may differ too.
    is_cut: bool,
}

impl Patches {
    /// `most` is the longest list that GitHub gives.
    pub fn new(files: Vec<ChangedFile>, most: usize) -> Self {
        let entry = |ChangedFile { filename, previous_filename, changes, patch }| {
            let patch = patch.as_deref().or((changes == Some(0)).then_some("")).map(Patch::parse);
            (filename.clone(), (previous_filename.unwrap_or(filename), patch))
        };
        Self { is_cut: files.len() >= most, files: files.into_iter().map(entry).collect() }
    }

    /// Where the older commit has this line. `None` if it has not, or if that is unknown.
    pub fn before<'a>(&'a self, file: &'a str, line: u32) -> Option<(&'a str, u32)> {
        match self.files.get(file) {
            Some((old_path, patch)) => Some((old_path, patch.as_ref()?.old_line(line)?)),
            None => (!self.is_cut).then_some((file, line)),
        }
    }

    pub fn lists(&self, file: &str) -> bool {
        self.files.contains_key(file)
    }

    /// Whether GitHub did not say how the file differs.
    pub fn is_unknown(&self, file: &str) -> bool {
        self.files.get(file).map_or(self.is_cut, |(_, patch)| patch.is_none())
    }

    /// Whether the newer commit may have added one of these lines.
    pub fn touches(&self, file: &str, lines: RangeInclusive<u32>) -> bool {
        self.files.get(file).map_or(self.is_cut, |(_, patch)| {
            patch
                .as_ref()
                .is_none_or(|patch| patch.added.range(lines.start()..).next().is_some_and(|l| lines.contains(l)))
        })
    }
}
