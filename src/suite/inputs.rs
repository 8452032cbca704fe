//! The folders that tests use. Each test gets its own copy, so none disturbs another or the project.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::{Component, Path};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use witness_core::model::sha256_hex;
use witness_verify::FileSet;

use super::tree;
use witness_io::files;

const MAX_FOLDER_BYTES: u64 = 256 << 20;
const MAX_FOLDER_ENTRIES: usize = 100_000;

/// What a folder holds, by path. A file has its digest, under which it is stored; a folder has null.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Listing(BTreeMap<String, Option<String>>);

fn stored_as(digest: &str) -> String {
    format!("inputs/{digest}")
}

fn check_size(entries: usize, bytes: u64) -> Result<()> {
    ensure!(entries <= MAX_FOLDER_ENTRIES, "it has more than the limit of {MAX_FOLDER_ENTRIES} entries");
    ensure!(bytes <= MAX_FOLDER_BYTES, "it holds more than the limit of {MAX_FOLDER_BYTES} bytes");
    Ok(())
}

impl Listing {
    /// Lists what `is_input` accepts of `folder`, and adds its files to `store`.
    pub fn read(folder: &Path, is_input: impl Fn(&Path) -> bool, store: &mut FileSet) -> Result<Self> {
        ensure!(folder.is_dir(), "there is no such folder");
        let (mut entries, mut size) = (BTreeMap::new(), 0);
        for entry in tree::walk(folder, true, is_input) {
            let entry = entry?;
            let shown = entry.path().display();
            let path = tree::relative(entry.path(), folder).with_context(|| format!("{shown} is not a UTF-8 name"))?;
            let mut digest = None;
            if !entry.file_type().is_dir() {
                ensure!(entry.file_type().is_file(), "{shown} is not a plain file");
                let bytes = files::read_at_most(entry.path(), MAX_FOLDER_BYTES)?;
                size += bytes.len() as u64;
                store.insert(stored_as(digest.insert(sha256_hex(&bytes))), bytes);
            }
            entries.insert(path, digest);
            check_size(entries.len(), size)?;
        }
        Ok(Self(entries))
    }

    /// Writes the folder at `copy`. The listing may come from an archive that anyone made.
    pub fn write(&self, copy: &Path, store: &FileSet) -> Result<()> {
        std::fs::create_dir(copy)?;
        let mut size = 0;
        for (path, digest) in &self.0 {
            let is_plain = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
            ensure!(is_plain, "the test input {path:?} climbs out of its folder");
            check_size(self.0.len(), size)?;
            let Some(digest) = digest else {
                std::fs::create_dir(copy.join(path))?;
                continue;
            };
            let bytes = store.get(&stored_as(digest)).with_context(|| format!("the test input {path:?} is missing"))?;
            size += bytes.len() as u64;
            let mut file = File::create_new(copy.join(path))?;
            file.write_all(bytes)?;
            file.set_modified(SystemTime::UNIX_EPOCH)?;
        }
        Ok(())
    }
}
