//! Bounded reads and atomic writes, with errors that name the file.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use witness_core::model::{self, Stored};

/// The largest file that witness reads whole.
pub const MAX_FILE_BYTES: u64 = 1 << 30;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    read_at_most(path, MAX_FILE_BYTES)
}

pub fn read_at_most(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let read = || -> Result<Vec<u8>> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        let too_large = || format!("it is larger than the limit of {limit} bytes");
        ensure!(size <= limit, too_large());
        let mut bytes = Vec::with_capacity(size as usize);
        // A pipe or a device has no size to check beforehand.
        file.take(limit + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= limit, too_large());
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Reads a file that a person saved.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = read(path)?;
    let text = witness_core::text::decode(&bytes).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.into_owned())
}

/// Reads a manifest, a run or a report.
pub fn load<T: Stored>(path: &Path) -> Result<T> {
    model::parse(&read(path)?).with_context(|| format!("cannot use {}", path.display()))
}

/// Replaces `path` in one step, so that a crash or a full disk leaves the old contents.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path, &|file| file.write_all(bytes.as_ref()))
}

fn replace(path: &Path, fill: &dyn Fn(&mut File) -> std::io::Result<()>) -> Result<()> {
    let write = || -> std::io::Result<()> {
        // Renaming over `/dev/stdout` or a pipe would replace it rather than write to it.
        if path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
            return fill(&mut File::create(path)?);
        }
        // A link stays a link, and what it points at is replaced.
        let path = &if path.is_symlink() { path.canonicalize()? } else { path.to_owned() };
        let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new().prefix(".witness-").make_in(folder, |name| File::create_new(name))?;
        fill(draft.as_file_mut())?;
        draft.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Writes compact JSON: manifests and runs are large, and programs read them.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    replace(path, &|file| {
        let mut buffered = BufWriter::with_capacity(1 << 18, file);
        serde_json::to_writer(&mut buffered, value)?;
        buffered.flush()
    })
}

/// `module.wasm` and `.witness.json` give `module.wasm.witness.json`.
pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The last part of a path, which is all that evidence records of it.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}
