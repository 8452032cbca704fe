//! The signed index, which names every other file.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde::de::IgnoredAny;
use serde_json::Value;
use witness_core::model::sha256_hex;
use witness_core::text::counted;

use crate::layout::{self, INDEX};
use crate::measured::file;
use crate::{Envelope, FileSet, Findings, INDEX_TYPE, PublicKey, Resource, Statement};

/// An index takes a line for each file, and a few for each verdict. The rest is room for files that were removed.
const BYTES_FOR_EACH_FILE: usize = 512;
const SPARE_BYTES: usize = 1 << 20;

/// The digest of each path that an `index.dsse.json` names, whoever signed it.
pub fn indexed_digests(index: &[u8]) -> Result<BTreeMap<String, String>> {
    let subjects = Statement::<IgnoredAny>::parse(&Envelope::unverified(index)?)?.subject;
    subjects
        .into_iter()
        .map(|Resource { name, digest }| layout::check_path(&name).map(|()| (name, digest.sha256)))
        .collect()
}

/// Parsed JSON can take many times its size, so an index that is too large for its files is not parsed.
fn envelope(files: &FileSet) -> Result<&[u8]> {
    let limit = SPARE_BYTES + files.keys().map(|path| BYTES_FOR_EACH_FILE + 3 * path.len()).sum::<usize>();
    let envelope = file(files, INDEX)?;
    ensure!(
        envelope.len() <= limit,
        "{INDEX} is larger than the limit of {limit} bytes for {}",
        counted(files.len(), "file")
    );
    Ok(envelope)
}

/// For an archive that a bundle signs as a whole.
pub fn open_unverified(files: &FileSet) -> Result<Statement<Value>> {
    Statement::parse(&Envelope::unverified(envelope(files)?)?)
}

pub fn open(files: &FileSet, key: &PublicKey) -> Result<Statement<Value>> {
    let envelope = envelope(files)?;
    let open = || -> Result<Statement<Value>> {
        let index = Statement::parse(&Envelope::open(envelope, key)?)?;
        ensure!(index.predicate_type == INDEX_TYPE, "its predicate type is not {INDEX_TYPE}");
        Ok(index)
    };
    open().context(INDEX)
}

pub fn check_files(subjects: &[Resource], files: &FileSet, findings: &mut Findings) -> Option<()> {
    let mut paths: BTreeMap<&str, Vec<&str>> =
        files.keys().filter(|path| *path != INDEX).map(|path| (path.as_str(), Vec::new())).collect();
    for Resource { name, digest } in subjects {
        paths.entry(name).or_default().push(&digest.sha256);
    }
    let check = |(path, signed): (&&str, &Vec<&str>)| match (signed.as_slice(), files.get(*path)) {
        ([], _) => bail!("{path} was added: the index does not name it"),
        (_, None) => bail!("{path} was removed: the index names it"),
        ([digest], Some(bytes)) if *digest == sha256_hex(bytes) => Ok(()),
        ([_], _) => bail!("{path} was changed: the index gives another digest"),
        _ => bail!("the index names {path} twice"),
    };
    let established = format!("the index matches {}, with none added or missing", counted(paths.len(), "file"));
    findings.check_each("files", established, paths.iter().map(check)).map(drop)
}
