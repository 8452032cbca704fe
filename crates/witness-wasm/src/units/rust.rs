//! What rustc said of each unit of Rust, kept beside the build.
//!
//! A record goes by the file that the unit made. A module is known by its code, and its record names the crates that it
//! was linked from. So a module only ever gets the facts of its own build, whatever else was built in that folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use witness_core::model::{ANALYSIS, sha256_hex};
use witness_io::files;
use witness_outline::rustc::{Command, UnitFacts};

use super::store;
use crate::MAX_MODULE_BYTES;

const MAX_RECORD_BYTES: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
pub struct Record {
    made_by: String,
    /// Of the file that it made.
    sha256: String,
    /// Of the code of each module that it made.
    code: Vec<String>,
    /// The keys of the crates that it names.
    externs: Vec<String>,
    pub source: String,
    /// By absolute paths.
    pub facts: Result<UnitFacts, String>,
}

fn made_by() -> String {
    format!("{} {ANALYSIS}", witness_core::VERSION)
}

/// The same for a crate's `.rlib` and its `.rmeta`.
fn key(product: &Path) -> String {
    let folder = product.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let path = dunce::canonicalize(folder).unwrap_or_default().join(product.file_stem().unwrap_or_default());
    sha256_hex(path.as_os_str().as_encoded_bytes())
}

fn path_of(home: &Path, name: &str) -> PathBuf {
    home.join(store::FOLDER).join("rust").join(name)
}

fn read(home: &Path, key: &str) -> Option<Record> {
    let bytes = files::read_at_most(&path_of(home, &format!("{key}.json")), MAX_RECORD_BYTES).ok()?;
    serde_json::from_slice(&bytes).ok().filter(|record: &Record| record.made_by == made_by())
}

/// Stripping a module, or trimming its debug information, does not change this.
fn code_digests(binary: &[u8]) -> Vec<String> {
    let code = |payload| match payload {
        Ok(wasmparser::Payload::CodeSectionStart { range, .. }) => binary.get(range).map(sha256_hex),
        _ => None,
    };
    wasmparser::Parser::new(0).parse_all(binary).take_while(Result::is_ok).filter_map(code).collect()
}

fn has_same_sources(facts: &UnitFacts) -> bool {
    facts.iter().all(|(path, own)| files::read(path.as_ref()).is_ok_and(|text| sha256_hex(text) == own.sha256))
}

/// Whether `home` has the record of `product` as it is now.
pub fn is_recorded(home: &Path, product: &Path) -> bool {
    read(home, &key(product))
        .is_some_and(|record| files::read(product).is_ok_and(|bytes| sha256_hex(bytes) == record.sha256))
}

/// Call it once `command` has succeeded. Without `asks`, the record only leads to those of other crates.
pub fn record(home: &Path, command: &Command, asks: bool) -> Result<()> {
    let mut facts = None;
    for product in command.products()?.iter().filter(|product| product.is_file()) {
        let (bytes, key) = (files::read_at_most(product, MAX_MODULE_BYTES)?, key(product));
        let (sha256, earlier) = (sha256_hex(&bytes), read(home, &key));
        for code in earlier.iter().flat_map(|earlier| &earlier.code) {
            if files::read_text(&path_of(home, code)).is_ok_and(|named| named == key) {
                std::fs::remove_file(path_of(home, code)).ok();
            }
        }
        let kept = earlier.filter(|earlier| earlier.sha256 == sha256).and_then(|earlier| earlier.facts.ok());
        let kept = kept.filter(|kept| !kept.is_empty() && has_same_sources(kept));
        let ask = || if asks { ask(command) } else { Ok(UnitFacts::new()) };
        let record = Record {
            made_by: made_by(),
            sha256,
            code: code_digests(&bytes),
            externs: command.externs().map(self::key).collect(),
            source: command.source().unwrap_or_default().to_owned(),
            facts: facts.get_or_insert_with(|| kept.map_or_else(ask, Ok)).clone(),
        };
        store::create(home)?;
        files::write(&path_of(home, &format!("{key}.json")), serde_json::to_vec(&record)?)?;
        for code in &record.code {
            files::write(&path_of(home, code), &key)?;
        }
    }
    Ok(())
}

fn ask(command: &Command) -> Result<UnitFacts, String> {
    let mut absolute =
        |path: &str| dunce::canonicalize(path).map(|own| own.to_string_lossy().into_owned()).unwrap_or_default();
    let mut all = UnitFacts::new();
    for (path, mut facts) in command.ask().map_err(|error| format!("{error:#}"))? {
        facts.rename(&mut absolute);
        match all.get_mut(&absolute(&path)) {
            Some(known) => known.merge(facts),
            None => _ = all.insert(absolute(&path), facts),
        }
    }
    Ok(all)
}

/// The records of some modules, and of the crates that they were linked from.
pub fn records_of<'m>(modules: impl Iterator<Item = &'m [u8]>, homes: &BTreeSet<PathBuf>) -> Vec<Record> {
    let find = |key: &str| homes.iter().find_map(|home| read(home, key));
    let mut pending: Vec<String> = Vec::new();
    for code in modules.flat_map(code_digests) {
        let mut keys = homes.iter().filter_map(|home| files::read_text(&path_of(home, &code)).ok());
        pending.extend(keys.find(|key| find(key).is_some_and(|record| record.code.contains(&code))));
    }
    let (mut records, mut seen) = (Vec::new(), BTreeSet::new());
    while let Some(key) = pending.pop() {
        if let Some(record) = seen.insert(key.clone()).then(|| find(&key)).flatten() {
            pending.extend(record.externs.iter().cloned());
            records.push(record);
        }
    }
    records
}
