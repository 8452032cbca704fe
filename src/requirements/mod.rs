//! Reads requirements from the files that teams keep them in, and writes evidence for their tools.

mod delimited;
mod reqif;
pub mod rivet;
mod table;
pub mod workbook;
mod xlsx;
mod xml;
mod yaml;
mod zipped;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use witness_core::trace::{Artifact, Requirements};
use witness_io::log;

use witness_io::files;

/// Also for all that a zipped file unpacks to.
const MAX_FILE_BYTES: usize = 64 << 20;
const MAX_ITEMS: usize = 200_000;

/// `paths` are from `root`.
pub fn read_requirements(root: &Path, paths: &[PathBuf]) -> Result<Requirements> {
    let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    let read = |path: &PathBuf| files::read_at_most(&root.join(path), MAX_FILE_BYTES as u64);
    link(names.iter().zip(paths).map(|(name, path)| (name.as_ref(), read(path))))
}

/// Reads files, each given as its name and its text. The name's ending tells the format.
pub fn parse_requirements(files: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<Requirements> {
    link(files.iter().map(|(name, text)| (name.as_ref(), Ok(text.as_ref().as_bytes()))))
}

fn link<'a>(files: impl Iterator<Item = (&'a str, Result<impl AsRef<[u8]>>)>) -> Result<Requirements> {
    let (mut artifacts, mut origins) = (Vec::new(), Vec::new());
    for (name, bytes) in files {
        let mut warnings = Vec::new();
        artifacts
            .extend(parse_file(name, bytes?.as_ref(), &mut warnings).with_context(|| format!("cannot use {name}"))?);
        origins.resize(artifacts.len(), name);
        warnings.iter().for_each(|warning| log!("warning: {name}: {}", witness_core::text::plain(warning)));
    }
    artifacts.extend(yaml::external_targets(&artifacts));
    origins.resize(artifacts.len(), "another repository");
    Requirements::link(artifacts, |index| origins[index])
}

fn parse_file(name: &str, bytes: &[u8], warnings: &mut Vec<String>) -> Result<Vec<Artifact>> {
    ensure!(bytes.len() <= MAX_FILE_BYTES, "it is larger than the limit of {MAX_FILE_BYTES} bytes");
    let text = || witness_core::text::decode(bytes);
    let artifacts = match name.to_lowercase().rsplit('.').next() {
        Some("yaml" | "yml") => yaml::parse(&text()?)?,
        Some("csv" | "tsv" | "txt") => delimited::parse(&text()?)?,
        Some("xlsx" | "xlsm") => xlsx::parse(bytes, warnings)?,
        Some("reqif") => reqif::parse(&[xml::parse(&text()?)?], warnings)?,
        Some("reqifz") => reqif::parse_zipped(bytes, warnings)?,
        _ => bail!(
            "requirements come from rivet YAML (.yaml, .yml), ReqIF (.reqif, .reqifz), Excel (.xlsx) \
             or from CSV (.csv, .tsv, .txt)"
        ),
    };
    ensure!(!artifacts.is_empty(), "it lists no requirements");
    Ok(artifacts)
}

/// Adds an item, and refuses as soon as there are too many.
fn admit(artifacts: &mut Vec<Artifact>, artifact: Artifact) -> Result<()> {
    ensure!(artifacts.len() < MAX_ITEMS, "it has more items than the limit of {MAX_ITEMS}");
    artifacts.push(artifact);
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
