//! Reads the records of requirements that are shown without a test.

use anyhow::{Context, Result, ensure};
use witness_core::model::sha256_hex;
use witness_core::trace::RecordedVerification;
use witness_io::files;
use witness_verify::archive::MAX_ENTRY_BYTES;
use witness_verify::{FileSet, layout};

use super::config::{Config, Verification};
use super::tree;
use crate::evidence::SecretKey;

/// What the matrix says of each, and the files by their path in the evidence.
pub fn read(config: &Config) -> Result<(Vec<RecordedVerification>, FileSet)> {
    let (mut records, mut files) = (Vec::new(), FileSet::new());
    for Verification { requirement, method, record, approved_by } in config.verification.iter().cloned() {
        let (path, bytes) = read_record(config, &record)
            .with_context(|| format!("cannot use {} as the record of `{requirement}`", record.display()))?;
        let sha256 = sha256_hex(&bytes);
        files.insert(layout::verification_path(&path), bytes);
        let entry = RecordedVerification { requirement, method, record: path, sha256, approved_by };
        ensure!(!records.contains(&entry), "`verification` lists {} twice for `{}`", entry.record, entry.requirement);
        records.push(entry);
    }
    Ok((records, files))
}

/// The archive is meant to be published, so no link may lead out of the project.
fn read_record(config: &Config, record: &std::path::Path) -> Result<(String, Vec<u8>)> {
    let root = dunce::canonicalize(config.root.join("."))?;
    let real = dunce::canonicalize(root.join(record))?;
    ensure!(real.starts_with(&root), "it lies outside the project's folder");
    let path = tree::relative(&real, &root).context("its path cannot be stored")?;
    ensure!(real.is_file(), "it is not a file");
    let bytes = files::read_at_most(&real, MAX_ENTRY_BYTES)?;
    ensure!(!bytes.trim_ascii().is_empty(), "it is empty");
    ensure!(SecretKey::parse(&bytes).is_err(), "it is a secret key, and would be archived");
    Ok((path, bytes))
}
