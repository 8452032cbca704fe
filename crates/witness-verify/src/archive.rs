//! Reads an archive that anyone may have made, into memory.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;
use tar::EntryType;

use crate::FileSet;
use crate::layout::{self, FOLDER};

pub const MAX_ENTRIES: usize = 250_000;
pub const MAX_ENTRY_BYTES: u64 = 1 << 29;
pub const MAX_UNPACKED_BYTES: u64 = 1 << 30;

/// Room for the headers and the padding around an entry, or after the last.
const MAX_OVERHEAD_BYTES: u64 = 1 << 20;

/// Counts entries against the limits, before any of them is read.
#[derive(Default)]
pub struct Budget {
    entries: usize,
    bytes: u64,
}

impl Budget {
    pub fn admit(&mut self, path: &str, size: u64) -> Result<()> {
        layout::check_path(path)?;
        ensure!(size <= MAX_ENTRY_BYTES, "{path} is larger than the limit of {MAX_ENTRY_BYTES} bytes");
        self.entries += 1;
        self.bytes += size;
        ensure!(self.entries <= MAX_ENTRIES, "it has more entries than the limit of {MAX_ENTRIES}");
        ensure!(self.bytes <= MAX_UNPACKED_BYTES, "it holds more than the limit of {MAX_UNPACKED_BYTES} bytes");
        Ok(())
    }
}

pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

/// A reader that gives no more than it has been allowed, since `tar` reads long names whole.
struct Rationed<'a, R> {
    inner: R,
    allowed: &'a std::cell::Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.inner.read(buffer)?;
        let left = self.allowed.get().checked_sub(count as u64);
        self.allowed
            .set(left.ok_or_else(|| std::io::Error::other("its headers or padding are larger than the limit"))?);
        Ok(count)
    }
}

/// Refuses whatever another `tar` could unpack differently, or outside the folder.
pub fn unpack(packed: &[u8]) -> Result<FileSet> {
    ensure!(is_gzip(packed), "it is not a .tar.gz archive");
    let allowed = MAX_OVERHEAD_BYTES.into();
    let mut archive = tar::Archive::new(Rationed { inner: MultiGzDecoder::new(packed), allowed: &allowed });
    let (mut files, mut budget) = (FileSet::new(), Budget::default());
    let damaged = "the archive is damaged";
    for entry in archive.entries()? {
        let mut entry = entry.context(damaged)?;
        let (path, size) = (entry_path(&mut entry)?, entry.size());
        // Padding that one entry does not use may not pile up for the next.
        allowed.set(size.saturating_add(MAX_OVERHEAD_BYTES));
        let path = path.strip_prefix("./").unwrap_or(&path);
        match entry.header().entry_type() {
            EntryType::Regular => budget.admit(path, size)?,
            EntryType::Directory if size == 0 => {
                let path = path.strip_suffix('/').unwrap_or(path);
                budget.admit(if matches!(path, "" | ".") { FOLDER } else { path }, 0)?;
                continue;
            }
            EntryType::Symlink | EntryType::Link => bail!("{path:?} is a link"),
            _ => bail!("{path:?} is not a plain file"),
        }
        let inside = path.strip_prefix(FOLDER).and_then(|rest| rest.strip_prefix('/'));
        let inside =
            inside.with_context(|| format!("{path} lies outside {FOLDER}, and so outside the signed index"))?;
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes).context(damaged)?;
        ensure!(bytes.len() as u64 == size, "{damaged}: {path} is cut short");
        ensure!(files.insert(inside.to_owned(), bytes).is_none(), "{path} is a duplicate entry");
    }
    // Reading to the end also has gzip compare its checksum.
    let mut rest = BufReader::new(archive.into_inner());
    while let padding @ [_, ..] = rest.fill_buf().context(damaged)? {
        ensure!(padding.iter().all(|&byte| byte == 0), "there is data after the end of the archive");
        let read = padding.len();
        rest.consume(read);
    }
    Ok(files)
}

fn entry_path(entry: &mut tar::Entry<impl Read>) -> Result<String> {
    let path = String::from_utf8(entry.path_bytes().into_owned()).ok().context("a path is not UTF-8")?;
    let size = entry.size().to_string();
    // Asked of such a header itself, `tar` would read all of it.
    if !matches!(entry.header().entry_type(), EntryType::XGlobalHeader | EntryType::XHeader) {
        for extension in entry.pax_extensions()?.into_iter().flatten() {
            let extension = extension.context("a header is damaged")?;
            let is_ambiguous = match extension.key_bytes() {
                b"path" => extension.value_bytes() != path.as_bytes(),
                b"size" => extension.value_bytes() != size.as_bytes(),
                key => key.starts_with(b"GNU.sparse"),
            };
            ensure!(!is_ambiguous, "{path:?} has headers that disagree");
        }
    }
    Ok(path)
}
