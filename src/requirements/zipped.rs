//! Zip files, within a limit on what they unpack to.

use std::io::{Cursor, Read};

use anyhow::{Context, Result, ensure};

use super::MAX_FILE_BYTES;

/// The entries whose names are `wanted`, in lower case. The sizes that the file states are not believed.
pub(super) fn unpack(bytes: &[u8], wanted: impl Fn(&str) -> bool) -> Result<Vec<(String, Vec<u8>)>> {
    let archive = zip::ZipArchive::new(Cursor::new(bytes));
    let mut archive = archive.context("it is not a zip file; it may have a password, or be of an older format")?;
    let (mut entries, mut room) = (Vec::new(), MAX_FILE_BYTES);
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let (name, mut contents) = (entry.name()?.into_owned(), Vec::new());
        if wanted(&name.to_lowercase()) {
            entry.take(room as u64 + 1).read_to_end(&mut contents).with_context(|| name.clone())?;
            ensure!(contents.len() <= room, "it unpacks to more than the limit of {MAX_FILE_BYTES} bytes");
            room -= contents.len();
            entries.push((name, contents));
        }
    }
    Ok(entries)
}
