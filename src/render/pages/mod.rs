//! The pages that a reviewer reads. Rendering is pure, so that a verifier can do it again.

mod decision;
mod gap;
mod links;
mod listing;
mod lists;
mod matrix;
mod overview;
mod site;
mod source;
mod stub;
mod templates;
mod tokens;

use std::collections::BTreeMap;

use anyhow::Result;
pub use gap::Advice;
pub use links::{Page, Topic, signed_file};
pub use lists::List;
use rayon::prelude::*;
pub use site::Site;
pub use templates::ASSETS;
use witness_core::model::{Gate, McdcReport, Metrics, Overall, Shortfall};
use witness_core::trace::Matrix;
use witness_verify::Contents;
pub use witness_verify::layout::{FRONT_PAGE, MATRIX_PAGE, PAGES as FOLDER};

/// One verdict of a suite.
pub struct Verdict<'a> {
    pub name: &'a str,
    pub report: &'a McdcReport,
    /// By the report's `source_file`. Any may be absent.
    pub sources: BTreeMap<&'a str, &'a [u8]>,
    pub demands: Option<&'a Gate>,
    /// What its gate missed. `None` if it has no gate.
    pub gate: Option<Vec<Shortfall>>,
}

/// All that the pages show.
pub struct Results<'a> {
    pub verdicts: Vec<Verdict<'a>>,
    pub matrix: Option<&'a Matrix>,
    /// What the suite's own gate missed, such as unverified requirements. `None` if there is no such gate.
    pub gate: Option<Vec<Shortfall>>,
}

impl<'a> Results<'a> {
    pub fn of(contents: &'a Contents) -> Self {
        let verdicts = contents.verdicts.iter().map(|witness_verify::Verdict { name, report, gate, .. }| {
            let paths = report.files.iter().map(|file| file.source_file.as_str());
            let sources = paths.filter_map(|path| Some((path, contents.source(name, path)?))).collect();
            let mut records = contents.record.iter().flat_map(|record| &record.verdicts);
            let demands = records.find(|record| record.name == *name).and_then(|record| record.gate.as_ref());
            Verdict { name, report, sources, demands, gate: gate.clone() }
        });
        Self { verdicts: verdicts.collect(), matrix: contents.matrix.as_ref(), gate: contents.gate() }
    }

    pub fn overall(&self) -> Overall {
        self.verdicts.iter().map(|verdict| verdict.report.overall).sum()
    }

    pub fn metrics(&self) -> Metrics {
        self.verdicts.iter().map(|verdict| verdict.report.metrics).sum()
    }
}

/// Every file of the static site, by its path from the folder that holds [`FRONT_PAGE`].
pub fn static_site(results: &Results) -> Result<BTreeMap<String, Vec<u8>>> {
    let site = Site::on_disk(results);
    let render = |page: Page| Ok((page.path(), site.render(page)?.into_bytes()));
    let mut files: BTreeMap<String, Vec<u8>> = site.pages().into_par_iter().map(render).collect::<Result<_>>()?;
    files.extend(ASSETS.iter().map(|asset| (format!("{FOLDER}/{}", asset.name), asset.text.replace('\r', "").into())));
    Ok(files)
}
