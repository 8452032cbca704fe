//! Writes the pages as a static site.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use witness_verify::layout;

use crate::render::pages::{self, FOLDER, FRONT_PAGE};
use witness_io::files;

/// The front page once more, under the name that web servers look for.
const INDEX_PAGE: &str = "index.html";

/// Replaces an earlier export in `out`, and leaves other files there alone. Returns the front page.
pub fn export(evidence: &Path, out: &Path) -> Result<PathBuf> {
    let mut contents = crate::evidence::open(evidence)?;
    if let Some(signed) = std::path::absolute(out)?.ancestors().find(|folder| folder.join(layout::INDEX).exists()) {
        bail!(
            "{} is signed evidence, which already has its pages and would no longer verify; choose another --out",
            signed.display()
        );
    }
    let [index, front] = [INDEX_PAGE, FRONT_PAGE].map(|page| out.join(page));
    ensure!(
        !index.exists() || files::read(&index).ok() == files::read(&front).ok(),
        "witness did not write {}, and will not replace it; choose another --out",
        index.display()
    );
    let mut site = pages::static_site(&pages::Results::of(&contents))?;
    if contents.matrix.is_some() {
        let cited = contents.verdicts.iter().map(|verdict| pages::signed_file(&verdict.name));
        site.extend(cited.chain([layout::MATRIX.to_owned()]).filter_map(|path| contents.files.remove_entry(&path)));
    }
    // The index is known to be ours by being like the front page, so it is absent while that changes.
    _ = std::fs::remove_file(&index);
    site.par_iter().try_for_each(|(path, bytes)| files::write(&out.join(path), bytes))?;
    files::write(&index, &site[FRONT_PAGE])?;

    // Pages of decisions that are gone would otherwise stay there, with old results.
    let current: HashSet<_> = site.keys().map(|path| out.join(path)).collect();
    for entry in walkdir::WalkDir::new(out.join(FOLDER)).min_depth(2).max_depth(2) {
        let path = entry?.into_path();
        if path.extension().is_some_and(|kind| kind == "html") && !current.contains(&path) {
            std::fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(index)
}
