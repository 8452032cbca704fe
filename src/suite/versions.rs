//! Finds programs of one verdict that were built from different versions of a file.

use std::path::Path;

use anyhow::{Result, bail};
use rayon::prelude::*;
use witness_core::model::Manifest;

use super::freshness::modified;
use super::programs::Program;
use witness_wasm::LineTable;

/// Fails where the programs show it. Gives the files where only their times suggest it, each with a warning.
pub fn check(
    root: &Path,
    manifest: &Manifest,
    programs: &[Program],
    originals: &[Vec<u8>],
) -> Result<Vec<(String, String)>> {
    let tables: Vec<_> =
        originals.par_iter().map(|bytes| LineTable::read(bytes, manifest).unwrap_or_default()).collect();
    let mut doubts = Vec::new();
    for path in manifest.inventory.files.iter().map(|file| file.path.as_str()) {
        let users = || programs.iter().zip(&tables).filter(|(_, table)| table.checksums.contains_key(path));
        let differ = |one: &Program, other: &Program| {
            format!(
                "`{}` and `{}` were built from different versions of {path}; build all programs again",
                one.name, other.name
            )
        };
        let mut summed = users().filter(|(_, table)| !table.checksums[path].is_empty());
        if let Some((first, sums)) = summed.next()
            && let Some((other, _)) = summed.find(|(_, table)| table.checksums[path] != sums.checksums[path])
        {
            bail!(differ(first, other));
        }
        let edited = modified(&root.join(path));
        let is_older = |(program, _): &(&Program, &LineTable)| modified(&program.path) < edited;
        let (Some((old, old_table)), Some((new, new_table))) =
            (users().find(is_older), users().find(|user| !is_older(user)))
        else {
            continue;
        };
        if old_table.contradicts(new_table, path) {
            bail!(differ(old, new));
        }
        let warning = format!(
            "`{}` was built before {path} last changed, and `{}` after, so they may hold different versions of it",
            old.name, new.name
        );
        doubts.push((path.to_owned(), warning));
    }
    Ok(doubts)
}
