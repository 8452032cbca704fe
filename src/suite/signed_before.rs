//! Whether the evidence in an output folder was signed with a key that identifies someone.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use witness_core::model;
use witness_io::files;
use witness_verify::Record;
use witness_verify::layout::{FOLDER, INDEX, RECORD};

const MAX_RECORD_BYTES: u64 = 64 << 20;
/// The first format whose record says what kind of key signed.
const SAYS_WHICH_KEY: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Signed {
    /// There is no evidence, or a throwaway key signed it.
    ByNobody,
    /// The evidence does not say.
    Perhaps,
    BySomeone,
}

impl Signed {
    pub fn archive(path: &Path) -> Self {
        if path.exists() { Self::by(record_in_archive(path)) } else { Self::ByNobody }
    }

    pub fn folder(path: &Path) -> Self {
        if path.join(INDEX).exists() { Self::by(files::load(&path.join(RECORD)).ok()) } else { Self::ByNobody }
    }

    fn by(record: Option<Record>) -> Self {
        match record {
            Some(record) if record.throwaway_key => Self::ByNobody,
            Some(record) if record.format_version >= SAYS_WHICH_KEY => Self::BySomeone,
            _ => Self::Perhaps,
        }
    }
}

fn record_in_archive(path: &Path) -> Option<Record> {
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(File::open(path).ok()?));
    let wanted = format!("{FOLDER}/{RECORD}");
    let entry =
        archive.entries().ok()?.map_while(Result::ok).find(|entry| *entry.path_bytes() == *wanted.as_bytes())?;
    let mut bytes = Vec::new();
    entry.take(MAX_RECORD_BYTES).read_to_end(&mut bytes).ok()?;
    model::parse(&bytes).ok()
}
