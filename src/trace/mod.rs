//! Reads requirements from the files that teams keep them in, and writes evidence for rivet.

pub mod rivet;
mod spreadsheet;
mod yaml;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use witness_core::trace::{Artifact, Requirements};

const MAX_FILE_BYTES: usize = 64 << 20;

/// `paths` are from `root`.
pub fn read_requirements(root: &Path, paths: &[PathBuf]) -> Result<Requirements> {
    let read = |path: &PathBuf| Ok((path.to_string_lossy().into_owned(), crate::files::read_text(&root.join(path))?));
    parse_requirements(&paths.iter().map(read).collect::<Result<Vec<_>>>()?)
}

/// Reads files, each given as its name and its text. The name's ending tells YAML from CSV.
pub fn parse_requirements(files: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<Requirements> {
    let (mut artifacts, mut origins) = (Vec::new(), Vec::new());
    for (name, text) in files {
        let name = name.as_ref();
        artifacts.extend(parse_file(name, text.as_ref()).with_context(|| format!("cannot use {name}"))?);
        origins.resize(artifacts.len(), name);
    }
    Requirements::link(artifacts, |index| origins[index])
}

fn parse_file(name: &str, text: &str) -> Result<Vec<Artifact>> {
    ensure!(text.len() <= MAX_FILE_BYTES, "it is larger than the limit of {MAX_FILE_BYTES} bytes");
    let artifacts = match name.to_lowercase().rsplit('.').next() {
        Some("yaml" | "yml") => yaml::parse(text)?,
        Some("csv" | "tsv" | "txt") => spreadsheet::parse(text)?,
        _ => bail!("requirements come from rivet YAML (.yaml, .yml) or from CSV (.csv, .tsv, .txt)"),
    };
    ensure!(!artifacts.is_empty(), "it lists no requirements");
    Ok(artifacts)
}
