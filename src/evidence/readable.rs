//! The files that people read. They follow from the signed ones, so a verifier renders them again.

use anyhow::{Context, Result};
use minijinja::{Environment, context};
use witness_verify::layout::{self, GUIDE, LCOV, OVERVIEW, REPORT_TEXT, SUMMARY};
use witness_verify::{Contents, FileSet, Record, TOTALS_TYPE, Verdict, summary};

use crate::render::source_to_object::{SOURCE_TO_OBJECT, SourceToObject};
use crate::render::{lcov, pages, text};

pub(super) fn render(contents: &Contents) -> Result<FileSet> {
    let record = contents.record.as_ref().context("there is no suite record")?;
    let mut files = pages::static_site(&pages::Results::of(contents))?;
    for Verdict { name, report, .. } in &contents.verdicts {
        let texts = [(REPORT_TEXT, text::mcdc(report)), (OVERVIEW, text::overview(report)), (LCOV, lcov(report))];
        files.extend(texts.map(|(file, text)| (layout::path(name, file), text.into_bytes())));
        let report_of = |name: &str| Some(&contents.verdicts.iter().find(|verdict| verdict.name == name)?.report);
        if let Some(trace) = SourceToObject::of(report, report_of) {
            files.insert(layout::path(name, SOURCE_TO_OBJECT), witness_verify::json::pretty(&trace)?);
        }
    }
    files.insert(SUMMARY.to_owned(), summary(contents, record).into_bytes());
    files.insert(GUIDE.to_owned(), guide(contents, record)?.into_bytes());
    Ok(files)
}

fn guide(contents: &Contents, record: &Record) -> Result<String> {
    let has_module = contents.files.keys().any(|path| layout::is_original(path));
    // A checkout with CRLF would otherwise change the evidence.
    let template = include_str!("../../templates/evidence/VERIFY.md").replace('\r', "");
    let values = context! {
        keyless => record.keyless,
        has_key_bundles => !record.keyless && !record.throwaway_key,
        has_module,
        totals_type => TOTALS_TYPE,
    };
    Ok(Environment::new().render_str(&template, values)? + "\n")
}
