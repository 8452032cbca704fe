//! Writes the pages as a static site.

use std::path::{Path, PathBuf};

use anyhow::Result;
use witness_io::outputs;
use witness_verify::layout;

use crate::render::pages::{self, FOLDER, FRONT_PAGE};
use crate::render::trend::CommitFigures;

/// The front page once more, under the name that web servers look for.
const INDEX_PAGE: &str = "index.html";

/// Replaces an earlier export in `out`, and leaves other files there alone. Returns the front page.
pub fn export(evidence: &Path, baselines: &[CommitFigures], out: &Path) -> Result<PathBuf> {
    let mut contents = crate::evidence::open(evidence)?;
    let mut site = pages::static_site(&pages::Results::with_baselines(&contents, baselines))?;
    if contents.matrix.is_some() {
        let cited = contents.verdicts.iter().map(|verdict| pages::signed_file(&verdict.name));
        site.extend(cited.chain([layout::MATRIX.to_owned()]).filter_map(|path| contents.files.remove_entry(&path)));
    }
    site.insert(INDEX_PAGE.to_owned(), site[FRONT_PAGE].clone());
    // Pages of decisions that are gone would otherwise stay there, with old results.
    outputs::write_tree(out, &site, |path| Path::new(path).starts_with(FOLDER))?;
    Ok(out.join(INDEX_PAGE))
}
