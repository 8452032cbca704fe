//! The files that people read. They follow from the signed ones, so a verifier renders them again.

use anyhow::{Context, Result};
use minijinja::{Environment, context};

use super::layout::{self, GUIDE, LCOV, OVERVIEW, REPORT_TEXT, SUMMARY};
use super::{Contents, FileSet, INDEX_TYPE, MCDC_TYPE, Record, TOTALS_TYPE, Verdict};
use crate::model::{Metric, Metrics, Overall, TestResult};
use crate::report::{lcov, pages, qualifiers, text};

/// The most failed tests that the scoreboard names for one verdict.
const MAX_LISTED: usize = 20;

pub(super) fn render(contents: &Contents) -> Result<FileSet> {
    let record = contents.record.as_ref().context("there is no suite record")?;
    let mut files = pages::static_site(&contents.results())?;
    for Verdict { name, report, .. } in &contents.verdicts {
        let texts = [(REPORT_TEXT, text::mcdc(report)), (OVERVIEW, text::overview(report)), (LCOV, lcov(report))];
        files.extend(texts.map(|(file, text)| (layout::path(name, file), text.into_bytes())));
    }
    let title = format!("witness {}, measured at {}", record.witness_version, text::plain(&record.measured_at));
    files.insert(SUMMARY.to_owned(), format!("{title}\n\n{}", scoreboard(contents)).into_bytes());
    files.insert(GUIDE.to_owned(), guide(contents, record)?.into_bytes());
    Ok(files)
}

fn guide(contents: &Contents, record: &Record) -> Result<String> {
    let mut names = contents.verdicts.iter().map(|verdict| &verdict.name);
    let module = layout::binary_names(0).0;
    let example = names.find(|name| contents.files.contains_key(&layout::path(name, &module)));
    // A checkout with CRLF would otherwise change the evidence.
    let template = include_str!("../../templates/evidence/VERIFY.md").replace('\r', "");
    let values = context! {
        keyless => record.keyless,
        example => example.cloned().unwrap_or_default(),
        index_type => INDEX_TYPE,
        mcdc_type => MCDC_TYPE,
        totals_type => TOTALS_TYPE,
    };
    Ok(Environment::new().render_str(&template, values)? + "\n")
}

/// A line of figures for each verdict, then all that must be read with them.
pub fn scoreboard(contents: &Contents) -> String {
    let row = |name: &str, overall: Overall, metrics: Metrics, [passed, tests]: [usize; 2], is_met: bool| {
        let cell = |(_, m): (&str, Metric)| format!("{:>6} {}/{}", m.percent_text(), m.covered, m.total);
        let mut cells = vec![name.to_owned(), format!("{passed}/{tests}")];
        cells.extend(metrics.named().map(cell));
        cells.push(format!("{}/{}", overall.decisions_full_mcdc, overall.decisions_total));
        cells.push(if is_met { "" } else { "FAILED" }.to_owned());
        cells
    };
    let tests = |verdict: &Verdict| {
        let tests = &verdict.report.tests;
        [tests.iter().filter(|test| test.result == TestResult::Passed).count(), tests.len()]
    };
    let heading = ["verdict", "tests passed", "line", "branch", "condition", "MC/DC", "full decisions"];
    let mut rows = vec![heading.map(str::to_owned).to_vec()];
    for verdict in &contents.verdicts {
        rows.push(row(&verdict.name, verdict.report.overall, verdict.report.metrics, tests(verdict), verdict.is_met()));
    }
    if contents.verdicts.len() > 1 {
        let all_tests = [0, 1].map(|which| contents.verdicts.iter().map(|verdict| tests(verdict)[which]).sum());
        let results = contents.results();
        rows.push(row("TOTAL", results.overall(), results.metrics(), all_tests, contents.is_met()));
    }
    let remarks: String = contents.verdicts.iter().map(remarks).collect();
    format!("{}\n{remarks}{}", text::table(rows), requirements(contents))
}

fn remarks(Verdict { name, report, gate }: &Verdict) -> String {
    let notes = [format!("{} MC/DC", report.criterion.name())].into_iter().chain(qualifiers(report));
    let mut lines = vec![format!("{name}: {}", notes.collect::<Vec<_>>().join("; "))];
    let failed: Vec<_> = report.tests.iter().filter(|test| test.result.is_failure()).collect();
    lines.extend(failed.iter().take(MAX_LISTED).map(|test| {
        let detail = test.detail.as_ref().map(|detail| format!(": {detail:.300}")).unwrap_or_default();
        format!("  test `{}` {}{detail}", test.name, test.result.name())
    }));
    if failed.len() > MAX_LISTED {
        lines.push(format!("  and {} more, which the report lists", failed.len() - MAX_LISTED));
    }
    lines.extend(text::shortfalls(gate.as_deref().unwrap_or_default()).lines().map(|line| format!("  {line}")));
    lines.iter().map(|line| text::plain(line) + "\n").collect()
}

fn requirements(contents: &Contents) -> String {
    let totals = contents.matrix.as_ref().map(|matrix| matrix.totals).filter(|totals| totals.requirements > 0);
    let line = totals.map(|totals| {
        format!(
            "requirements: {}/{} verified, {} failed, {} untested\n",
            totals.requirements_verified, totals.requirements, totals.requirements_failed, totals.requirements_untested
        )
    });
    line.unwrap_or_default() + &text::shortfalls(&contents.gate().unwrap_or_default())
}
