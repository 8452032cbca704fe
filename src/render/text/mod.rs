//! Reports for a terminal.

mod arms;
mod decision;
mod sections;
mod totals;

pub use totals::{branches, overview, rollup};
use witness_core::model::*;
use witness_core::text::{plain, table};

const MAX_TESTS_NAMED: usize = 3;

/// The `mcdc` format: the totals, every truth table, and all that the totals leave out.
pub fn mcdc(report: &McdcReport) -> String {
    let mut out = overview(report);
    for shown in &report.decisions {
        out.push('\n');
        out.push_str(&decision::render(shown, &report.tests));
    }
    for found in &report.matches {
        out.push('\n');
        out.push_str(&arms::render(found, &report.tests));
    }
    for (title, rows) in sections::all(report).into_iter().filter(|(_, rows)| !rows.is_empty()) {
        out.push_str(&format!("\n{title}\n{}", indented(&table(rows))));
    }
    out
}

/// The first few names.
fn test_names(cited: &[u32], tests: &[TestCase]) -> String {
    let named = cited.iter().take(MAX_TESTS_NAMED).filter_map(|&id| tests.get(id as usize));
    let names = named.map(|test| test.name.as_str()).collect::<Vec<_>>().join(", ");
    match cited.len().saturating_sub(MAX_TESTS_NAMED) {
        0 => names,
        more => format!("{names} and {more} more"),
    }
}

fn justified(justification: &Option<Justification>) -> String {
    let shown = justification.as_ref().map(|j| format!("; justified as {}: {}", j.category.name(), j.reason));
    shown.unwrap_or_default()
}

fn indented(text: &str) -> String {
    text.lines().flat_map(|line| ["  ", line, "\n"]).collect()
}
