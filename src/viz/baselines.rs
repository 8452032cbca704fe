//! Reads the figures of earlier commits, for the trend.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use witness_io::files;
use witness_verify::layout::{ARCHIVE, RECORD};

use crate::evidence;
use crate::render::trend::{CommitFigures, FIGURES};

/// Room for a folder of runs, each with a folder for its artifact.
const SEARCH_DEPTH: usize = 3;

/// Each path is a file of figures, an archive, an evidence folder, or a folder that holds any of them.
pub fn read_baselines(paths: &[PathBuf]) -> Result<Vec<CommitFigures>> {
    let mut all = Vec::new();
    for path in paths {
        let found = if path.is_dir() { search(path)? } else { vec![path.clone()] };
        for path in found {
            if path.extension().is_some_and(|extension| extension == "jsonl") {
                let lines = CommitFigures::parse_lines(&files::read_text(&path)?);
                all.extend(lines.with_context(|| format!("cannot use {}", path.display()))?);
            } else {
                all.push(CommitFigures::of(&evidence::open(&path)?));
            }
        }
    }
    Ok(all)
}

fn search(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(folder).max_depth(SEARCH_DEPTH).sort_by_file_name() {
        let path = entry?.into_path();
        let name = files::file_name(&path);
        // The line beside an archive says the same, and is far quicker to read.
        if name == FIGURES || name.ends_with(ARCHIVE) && !path.with_file_name(FIGURES).exists() {
            found.push(path);
        }
    }
    if found.is_empty() {
        ensure!(
            evidence::locate(folder).join(RECORD).exists(),
            "{} holds no {FIGURES} and no evidence",
            folder.display()
        );
        found.push(folder.to_owned());
    }
    Ok(found)
}
