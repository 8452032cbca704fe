//! Reads evidence from the disk.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use witness_verify::archive::{self, Budget, MAX_ENTRY_BYTES};
use witness_verify::layout::{
    self, ENVELOPE, FOLDER, MATRIX, PLAN, RECORD, REPLAY, REPORT, RUN, SOURCES, TEST_SOURCES,
};
use witness_verify::{Contents, FileSet};

use witness_io::files;

/// Opens an archive, `verdict-evidence/` or a folder above it, or any folder of `NAME/report.json`.
pub fn open(path: &Path) -> Result<Contents> {
    let open = || {
        if !path.is_dir() {
            return Contents::read(archive::unpack(&files::read(path)?)?);
        }
        let folder = locate(path);
        // Only real evidence has sources, and any other folder may be huge.
        let depth = if folder.join(RECORD).exists() { usize::MAX } else { 2 };
        Contents::read(read_folder(&folder, depth, |path| match path.split_once('/') {
            Some((layout::VERIFICATIONS, _)) => true,
            Some((_, file)) => match file.strip_prefix(REPLAY) {
                Some(file) => file == PLAN || file.starts_with(TEST_SOURCES),
                None => [REPORT, RUN, ENVELOPE].contains(&file) || file.starts_with(SOURCES),
            },
            None => [RECORD, MATRIX, layout::INDEX].contains(&path),
        })?)
    };
    open().with_context(|| format!("cannot use {}", path.display()))
}

/// As [`open`], with the modules and the tests where it has them.
pub fn open_whole(path: &Path) -> Result<Contents> {
    if !locate(path).join(RECORD).exists() {
        return open(path);
    }
    let read = || Contents::read(read_folder(&locate(path), usize::MAX, |_| true)?);
    read().with_context(|| format!("cannot use {}", path.display()))
}

/// `verdict-evidence/`, given that folder, `compliance/`, or the output folder.
pub fn locate(folder: &Path) -> PathBuf {
    let inner = Path::new(FOLDER).file_name().unwrap_or_default();
    let is_evidence = |folder: &Path| folder.join(layout::INDEX).exists();
    let below = [folder.join(FOLDER), folder.join(inner)].into_iter().find(|below| below.is_dir());
    below.filter(|_| !is_evidence(folder)).unwrap_or(folder.to_owned())
}

/// The archive of `verdict-evidence/`.
pub fn pack_folder(folder: &Path) -> Result<Vec<u8>> {
    super::pack(&read_folder(folder, usize::MAX, |_| true)?)
}

/// All the evidence in a folder. Given a folder above it, nothing may lie beside it, as in an archive.
pub(super) fn read_whole_folder(given: &Path) -> Result<FileSet> {
    let folder = locate(given);
    ensure!(folder.join(layout::INDEX).exists(), "it holds no {}", layout::INDEX);
    if let Some(parent) = folder.parent().filter(|_| folder != given) {
        for entry in parent.read_dir()? {
            let path = entry?.path();
            ensure!(path == folder, "{} lies outside the signed index", path.display());
        }
    }
    read_folder(&folder, usize::MAX, |_| true)
}

/// Reads the files for which `wanted` holds, down to `depth`, under the same rules as an archive's.
pub(super) fn read_folder(folder: &Path, depth: usize, wanted: impl Fn(&str) -> bool) -> Result<FileSet> {
    let (mut files, mut budget) = (FileSet::new(), Budget::default());
    for entry in walkdir::WalkDir::new(folder).min_depth(1).max_depth(depth) {
        let entry = entry?;
        let parts: Vec<_> = entry.path().strip_prefix(folder)?.iter().map(|part| part.to_string_lossy()).collect();
        let path = parts.join("/");
        if entry.file_type().is_dir() || !wanted(&path) {
            continue;
        }
        ensure!(!entry.file_type().is_symlink(), "{path:?} is a link");
        ensure!(entry.file_type().is_file(), "{path:?} is not a plain file");
        budget.admit(&path, entry.metadata()?.len())?;
        let bytes = files::read_at_most(entry.path(), MAX_ENTRY_BYTES)?;
        ensure!(files.insert(path, bytes).is_none(), "{} is a duplicate entry", entry.path().display());
    }
    Ok(files)
}
