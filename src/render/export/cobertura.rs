//! Cobertura XML, after `coverage-04.dtd`. A verdict is a package and a file is a class.

use std::collections::BTreeMap;

use anyhow::Result;
use witness_core::ledger::{Ledger, Total};
use witness_core::model::{FileReport, Metric};

use super::Export;
use super::branches::{Block, Line, functions, lines_by_file};
use super::xml::Element;

/// Lines and branches.
type Totals = [Metric; 2];

pub fn cobertura(export: &Export) -> Result<String> {
    let (mut packages, mut all) = (Vec::new(), Vec::new());
    let verdicts = export.snapshot.reports.iter().map(|(name, report)| (name.as_str(), report));
    // Readers add up the packages, and would count a shipped build's code a second time.
    let shipped = Total::of(verdicts.clone()).shipped;
    for (name, report) in verdicts.filter(|(name, _)| !shipped.contains(name)) {
        let files = lines_by_file(report, outcomes);
        let lines = || files.iter().flat_map(|(_, lines)| lines.values());
        let classes = files.iter().map(|(file, lines)| class(&export.path(&file.source_file), file, lines));
        let package = rated(Element::new("package").with("name", name), totals(lines()));
        packages.push(package.holding([Element::new("classes").holding(classes)]));
        all.push(totals(lines()));
    }
    let [lines, branches] = [0, 1].map(|index| all.iter().map(|totals| totals[index]).sum::<Metric>());
    rated(Element::new("coverage"), [lines, branches])
        .with("lines-covered", lines.covered)
        .with("lines-valid", lines.total)
        .with("branches-covered", branches.covered)
        .with("branches-valid", branches.total)
        .with("version", format!("witness {}", crate::VERSION))
        // Codecov refuses a report over 12 hours old, and evidence may bear the time of `SOURCE_DATE_EPOCH`.
        .with("timestamp", jiff::Timestamp::now().as_second())
        .holding([Element::new("sources").holding([Element::new("source").saying(".")])])
        .holding([Element::new("packages").holding(packages)])
        .document()
}

/// As in the report's branch figure.
fn outcomes(ledger: &Ledger, id: usize) -> Vec<Block> {
    let decision = &ledger.report.decisions[id];
    let taken = [true, false].map(|outcome| decision.had_outcome(outcome).into()).to_vec();
    vec![Block { line: decision.source_line, taken, mcdc: Vec::new() }]
}

fn totals<'a>(lines: impl IntoIterator<Item = &'a Line>) -> Totals {
    let [mut ran, mut taken] = Totals::default();
    for line in lines {
        ran.count(line.ran, false);
        for &count in line.blocks.iter().flat_map(|block| &block.taken) {
            taken.count(count > 0, false);
        }
    }
    [ran, taken]
}

/// Rounded down, so that only all of it reads 1. The format has no way to say that there is nothing to cover.
fn rated(element: Element, [lines, branches]: Totals) -> Element {
    let rate = |metric: Metric| (metric.covered * 10_000).checked_div(metric.total).unwrap_or(0) as f64 / 10_000.0;
    element.with("line-rate", rate(lines)).with("branch-rate", rate(branches)).with("complexity", 0)
}

fn class(path: &str, file: &FileReport, lines: &BTreeMap<u32, Line>) -> Element {
    let methods = functions(file).into_iter().map(|function| {
        let own = || lines.range(function.line..=function.last_line);
        let method = Element::new("method").with("name", function.name).with("signature", &function.signature);
        rated(method, totals(own().map(|(_, line)| line))).holding([Element::new("lines").holding(own().map(line))])
    });
    rated(Element::new("class").with("name", path).with("filename", path), totals(lines.values()))
        .holding([Element::new("methods").holding(methods), Element::new("lines").holding(lines.iter().map(line))])
}

fn line((number, line): (&u32, &Line)) -> Element {
    let [_, Metric { covered, total, .. }] = totals([line]);
    let element =
        Element::new("line").with("number", number).with("hits", u8::from(line.ran)).with("branch", total > 0);
    match (covered * 100).checked_div(total) {
        Some(percent) => element.with("condition-coverage", format!("{percent}% ({covered}/{total})")),
        None => element,
    }
}
