//! Cobertura XML, after `coverage-04.dtd`. A verdict is a package and a file is a class.

use anyhow::Result;
use witness_core::ledger::{Ledger, Total};
use witness_core::model::Metric;

use super::Export;
use super::branches::{Block, FileLines, Line, functions, lines_by_file};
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
        let classes = files.iter().map(|lines| class(&export.path(&lines.file.source_file), lines));
        let own = sum(&files.iter().map(file_totals).collect::<Vec<_>>());
        let package = rated(Element::new("package").with("name", name), own);
        packages.push(package.holding([Element::new("classes").holding(classes)]));
        all.push(own);
    }
    let [lines, branches] = sum(&all);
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

fn sum(all: &[Totals]) -> Totals {
    [0, 1].map(|index| all.iter().map(|totals| totals[index]).sum())
}

/// The branches of optimised code count here, though no line lists them.
fn file_totals(FileLines { lines, without_line, .. }: &FileLines) -> Totals {
    [totals(lines.values())[0], totals(lines.values().chain(without_line.values()))[1]]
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

fn class(path: &str, found: &FileLines) -> Element {
    let FileLines { file, lines, .. } = found;
    let methods = functions(file).into_iter().map(|function| {
        let own = || lines.range(function.line..=function.last_line);
        let method = Element::new("method").with("name", function.name).with("signature", &function.signature);
        rated(method, totals(own().map(|(_, line)| line))).holding([Element::new("lines").holding(own().map(line))])
    });
    rated(Element::new("class").with("name", path).with("filename", path), file_totals(found))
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
