//! The make-style files in which a compiler lists what it read.

use std::path::{Path, PathBuf};

use anyhow::Result;

/// What the rules of `file` depend on. Relative paths start at `folder`, where the compiler ran.
pub fn prerequisites(file: &Path, folder: &Path) -> Result<Vec<PathBuf>> {
    let text = crate::files::read_text(file)?.replace("\\\r\n", " ").replace("\\\n", " ").replace("\\ ", "\0");
    let rules = text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "));
    let words = rules.flat_map(|(_, paths)| paths.split_whitespace());
    Ok(words.map(|word| folder.join(word.replace('\0', " "))).collect())
}
