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
    if let Some(matrix) = &contents.matrix {
        let signed = contents.verdicts.iter().map(|verdict| pages::signed_file(&verdict.name));
        let cited = signed.chain(matrix.records.iter().map(|own| layout::verification_path(&own.record)));
        site.extend(cited.chain([layout::MATRIX.to_owned()]).filter_map(|path| contents.files.remove_entry(&path)));
    }
    site.insert(INDEX_PAGE.to_owned(), site[FRONT_PAGE].clone());
    // Pages of decisions that are gone would otherwise stay there, with old results.
    outputs::write_tree(out, &site, |path| {
        [FOLDER, layout::VERIFICATIONS].iter().any(|own| Path::new(path).starts_with(own))
    })?;
    Ok(out.join(INDEX_PAGE))
}
