//! Reads requirements from the files that teams keep them in, and writes evidence for their tools.

mod delimited;
mod links;
mod names;
mod reading;
mod reqif;
pub mod rivet;
mod table;
mod unread;
mod wording;
pub mod workbook;
mod xlsx;
mod xml;
mod yaml;
mod yaml_tree;
mod zipped;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use witness_core::trace::Requirements;
use witness_io::files;

pub use names::{Field, RequirementNames};
use reading::Reading;

/// Also for all that a zipped file unpacks to.
const MAX_FILE_BYTES: usize = 64 << 20;

/// `paths` are from `root`.
pub fn read_requirements(root: &Path, paths: &[PathBuf], names: &RequirementNames) -> Result<Requirements> {
    let labels: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    let read = |path: &PathBuf| files::read_at_most(&root.join(path), MAX_FILE_BYTES as u64);
    read_all(labels.iter().zip(paths).map(|(label, path)| (label.as_ref(), read(path))), names)
}

/// Reads files, each given as its name and its text. The name's ending tells the format.
pub fn parse_requirements(files: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<Requirements> {
    let files = files.iter().map(|(name, text)| (name.as_ref(), Ok(text.as_ref().as_bytes())));
    read_all(files, &RequirementNames::default())
}

fn read_all<'a>(
    files: impl Iterator<Item = (&'a str, Result<impl AsRef<[u8]>>)>,
    names: &RequirementNames,
) -> Result<Requirements> {
    let mut reading = Reading::new(names);
    for (name, bytes) in files {
        reading.files.push(name);
        parse_file(name, bytes?.as_ref(), &mut reading).with_context(|| format!("cannot use {name}"))?;
    }
    links::settle(reading)
}

fn parse_file(name: &str, bytes: &[u8], reading: &mut Reading) -> Result<()> {
    ensure!(bytes.len() <= MAX_FILE_BYTES, "it is larger than the limit of {MAX_FILE_BYTES} bytes");
    let (text, items) = (|| witness_core::text::decode(bytes), reading.items.len());
    match name.to_lowercase().rsplit('.').next() {
        Some("yaml" | "yml") => yaml::parse(&text()?, reading)?,
        Some("csv" | "tsv" | "txt") => delimited::parse(&text()?, reading)?,
        Some("xlsx" | "xlsm") => xlsx::parse(bytes, reading)?,
        Some("reqif") => reqif::parse(&[xml::parse(&text()?)?], reading)?,
        Some("reqifz") => reqif::parse_zipped(bytes, reading)?,
        _ => bail!(
            "requirements come from YAML (.yaml, .yml), ReqIF (.reqif, .reqifz), Excel (.xlsx) \
             or from CSV (.csv, .tsv, .txt)"
        ),
    }
    ensure!(reading.items.len() > items, "it lists no requirements");
    Ok(())
}

/// Counts the text that a file gives. Its cells or objects may all refer to one long string.
#[derive(Default)]
struct TextBudget(usize);

impl TextBudget {
    fn spend(&mut self, text: &str) -> Result<()> {
        self.0 += text.len();
        ensure!(self.0 <= MAX_FILE_BYTES, "its text is larger than the limit of {MAX_FILE_BYTES} bytes");
        Ok(())
    }
}
