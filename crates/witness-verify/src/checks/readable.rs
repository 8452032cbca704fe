//! The files that people read: that they say what the signed data says, and that there are no others.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use witness_core::model::{Metrics, Overall, TestResult};
use witness_core::text::{counted, decode};

use super::Render;
use crate::layout::*;
use crate::measured::file;
use crate::{Check, Contents, FileSet, Findings, Record, Verdict, summary};

/// Every release before this one. Add each that is published.
const EARLIER_RELEASES: [&str; 3] = ["1.0.0-rc.1", "1.0.0", "1.1.0"];
const NAME: &str = "readable";

pub fn check(contents: &Contents, record: &Record, render: Option<Render>, findings: &mut Findings) -> Option<()> {
    let (files, version) = (&contents.files, record.witness_version.as_str());
    let is_ours = version == witness_core::VERSION;
    if is_ours && let Some(render) = render {
        let rendered = findings.require(NAME, render(contents))?;
        let same = rendered.iter().map(|(path, expected)| is_same(files, path, expected));
        let others = strangers(contents, |path| rendered.contains_key(path));
        let established = format!("rendered again, {} are the same", counted(rendered.len(), "file"));
        return findings.check_each(NAME, established, same.chain(others)).map(drop);
    }
    let mut results: Vec<_> = strangers(contents, |path| may_be_rendered(path, contents)).collect();
    if is_ours {
        results.push(is_same(files, SUMMARY, summary(contents, record).as_bytes()));
    } else if EARLIER_RELEASES.contains(&version) {
        results.push(check_earlier_summary(contents).context(SUMMARY));
    } else if results.is_empty() {
        let why =
            format!("it names witness {version:.40?}, and witness {} knows no such release", witness_core::VERSION);
        findings.checks.push(Check::not_made(NAME, why));
        return Some(());
    }
    findings.check_each(NAME, format!("{SUMMARY} has the signed figures, and every file is in the layout"), results)?;
    findings.caveats.push(format!("the other text and the pages of witness {version} were NOT compared"));
    findings.notes.push(match is_ours {
        true => "`witness verify --check-content` compares text, LCOV and pages. The figures below are the signed ones.".to_owned(),
        false => format!(
            "only witness {version} can render its pages again. The signed figures are below, and `witness viz` shows them."
        ),
    });
    Some(())
}

fn is_same(files: &FileSet, path: &str, expected: &[u8]) -> Result<()> {
    ensure!(file(files, path)? == expected, "{path} does not say what the signed data says");
    Ok(())
}

/// The path from a verdict's folder.
fn in_a_verdict<'p>(path: &'p str, contents: &Contents) -> Option<&'p str> {
    let (name, file) = path.split_once('/')?;
    contents.verdicts.iter().any(|verdict| verdict.name == name).then_some(file)
}

/// A failure for each file that is not rendered, and that no earlier check or replay accounts for.
fn strangers(contents: &Contents, is_rendered: impl Fn(&str) -> bool) -> impl Iterator<Item = Result<()>> {
    let records = contents.matrix.iter().flat_map(|matrix| &matrix.records);
    let records: HashSet<String> = records.map(|own| verification_path(&own.record)).collect();
    let is_data = move |path: &str| match in_a_verdict(path, contents) {
        None => [INDEX, RECORD, MATRIX, RAW_KEY, PEM_KEY].contains(&path) || records.contains(path),
        Some(file) => {
            [MANIFEST, RUN, REPORT, PREDICATE, ENVELOPE, TEST_RESULT].contains(&file)
                || is_binary(path)
                || file.starts_with(SOURCES)
                || file.starts_with(REPLAY)
        }
    };
    let unknown = contents.files.keys().filter(move |path| !is_rendered(path) && !is_data(path));
    unknown.map(|path| bail!("{path} is no file that witness writes"))
}

/// Whether a release renders a file at `path`.
fn may_be_rendered(path: &str, contents: &Contents) -> bool {
    if let Some(page) = path.strip_prefix(PAGES).and_then(|rest| rest.strip_prefix('/')) {
        return match page.split_once('/') {
            Some((_, file)) => file.ends_with(".html") && !file.contains('/'),
            None => page.ends_with(".css") || page.ends_with(".js"),
        };
    }
    match in_a_verdict(path, contents) {
        Some(file) => [REPORT_TEXT, OVERVIEW, LCOV, "source-to-object.json"].contains(&file),
        None => [SUMMARY, GUIDE, FRONT_PAGE, MATRIX_PAGE].contains(&path),
    }
}

/// Releases 1.0 and 1.1 wrote a title, a table with a row for each verdict and their sum, and then remarks.
fn check_earlier_summary(contents: &Contents) -> Result<()> {
    let text = decode(file(&contents.files, SUMMARY)?)?;
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut rows = text.lines().skip(3).map(words);
    for verdict in &contents.verdicts {
        let (found, verdicts) = (rows.next().unwrap_or_default(), std::slice::from_ref(verdict));
        let expected = earlier_row(&verdict.name, verdicts, verdict.is_met(), false);
        let is_unmeasured =
            verdict.report.setting.counts_only && found == earlier_row(&verdict.name, verdicts, verdict.is_met(), true);
        ensure!(found == expected || is_unmeasured, "it says `{found:.200}`, and the signed data says `{expected}`");
    }
    if contents.verdicts.len() > 1 {
        let (found, expected) = (rows.next(), earlier_row("TOTAL", &contents.verdicts, contents.is_met(), false));
        ensure!(found.as_ref() == Some(&expected), "its total is not `{expected}`");
    }
    ensure!(rows.next().is_none_or(|row| row.is_empty()), "its table has a row that is no verdict's");
    let mut expected = Vec::new();
    if let Some(totals) = contents.matrix.as_ref().map(|matrix| matrix.totals)
        && totals.requirements > 0
    {
        expected.push(format!(
            "requirements: {}/{} verified, {} failed, {} untested",
            totals.requirements_verified, totals.requirements, totals.requirements_failed, totals.requirements_untested
        ));
    }
    let found = rows.filter(|row| row.starts_with("requirements: ") && row.contains("verified"));
    ensure!(found.eq(expected), "its count of requirements is not the signed one");
    Ok(())
}

fn earlier_row(name: &str, verdicts: &[Verdict], is_met: bool, is_unmeasured: bool) -> String {
    let tests = || verdicts.iter().flat_map(|verdict| &verdict.report.tests);
    let passed = tests().filter(|test| test.result == TestResult::Passed).count();
    let mut cells = vec![name.to_owned(), format!("{passed}/{}", tests().count())];
    let metrics: Metrics = verdicts.iter().map(|verdict| verdict.report.metrics).sum();
    for metric in [metrics.line, metrics.branch, metrics.condition, metrics.mcdc] {
        cells.push(format!("{} {}/{}", metric.percent_text(), metric.covered, metric.total));
    }
    let overall: Overall = verdicts.iter().map(|verdict| verdict.report.overall).sum();
    cells.push(format!("{}/{}", overall.decisions_full_mcdc, overall.decisions_total));
    if is_unmeasured {
        cells[2..].fill("not measured".to_owned());
    }
    if !is_met {
        cells.push("FAILED".to_owned());
    }
    cells.join(" ")
}
