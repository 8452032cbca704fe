//! Packs evidence into its archive.

use anyhow::{Context, Result};

use tar::{EntryType, Header};
use witness_verify::FileSet;
use witness_verify::archive::Budget;
use witness_verify::layout::FOLDER;

/// For one file: its header, a long name, and padding.
const MOST_FRAMING_BYTES: usize = 2048;

/// The same files give the same bytes: no time, owner or folder is recorded.
pub fn pack(files: &FileSet) -> Result<Vec<u8>> {
    let size: usize = files.values().map(|bytes| bytes.len() + MOST_FRAMING_BYTES).sum();
    let mut archive = tar::Builder::new(Vec::with_capacity(size));
    let mut budget = Budget::default();
    for (path, bytes) in files {
        let path = format!("{FOLDER}/{path}");
        budget
            .admit(&path, bytes.len() as u64)
            .context("the evidence would be too large to open; measure the code in parts, or set `trim_debug`")?;
        let mut header = Header::new_gnu();
        header.set_entry_type(EntryType::Regular);
        header.set_size(bytes.len() as u64);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        // GNU tar warns about a time of 0.
        header.set_mtime(946_684_800);
        archive.append_data(&mut header, path, bytes.as_slice())?;
    }
    Ok(super::gzip::compress(&archive.into_inner()?)?)
}
