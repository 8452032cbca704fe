//! The folder beside a build in which its commands and their outlines are kept.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use witness_core::model::{ANALYSIS, sha256_hex};
use witness_io::files;
use witness_outline::clang::Invocation;

use super::UnitOutline;

pub const FOLDER: &str = ".witness";
const MAX_OUTLINE_BYTES: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
struct Kept<T> {
    /// Another witness or another compiler may say something else.
    made_by: String,
    outline: T,
}

/// It holds products of the build, so it tells git to leave it alone.
pub fn create(parent: &Path) -> Result<PathBuf> {
    let (folder, ignore) = (parent.join(FOLDER), parent.join(FOLDER).join(".gitignore"));
    if !ignore.exists() {
        files::write(&ignore, "*\n")?;
    }
    Ok(folder)
}

fn file_of(invocation: &Invocation) -> String {
    format!("outlines/{}.json", sha256_hex(format!("{invocation:?}")))
}

fn made_by(invocation: &Invocation) -> String {
    let compiler = invocation.compiler.metadata().ok().map(|file| (file.len(), file.modified().ok()));
    format!("{} {ANALYSIS} {compiler:?}", witness_core::VERSION)
}

/// Its files may have changed since.
pub fn kept_outline(parent: &Path, invocation: &Invocation) -> Option<UnitOutline> {
    let bytes = files::read_at_most(&parent.join(FOLDER).join(file_of(invocation)), MAX_OUTLINE_BYTES).ok()?;
    let kept: Kept<UnitOutline> = serde_json::from_slice(&bytes).ok()?;
    (kept.made_by == made_by(invocation)).then_some(kept.outline)
}

pub fn keep_outline(parent: &Path, invocation: &Invocation, outline: &UnitOutline) -> Result<()> {
    let kept = Kept { made_by: made_by(invocation), outline };
    files::write(&create(parent)?.join(file_of(invocation)), serde_json::to_vec(&kept)?)
}
