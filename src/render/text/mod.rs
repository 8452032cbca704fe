//! Reports for a terminal.

mod arms;
mod decision;
mod gaps;
mod screen;
mod sections;
mod totals;

pub use screen::screen;
pub use totals::{branches, overview, rollup};
use witness_core::ledger::{Ledger, Obligation};
use witness_core::model::*;
use witness_core::text::{plain, table};

const MAX_TESTS_NAMED: usize = 3;

/// The `mcdc` format: the totals, every truth table, and all that the totals leave out.
pub fn mcdc(report: &McdcReport) -> String {
    let mut out = overview(report);
    let ledger = Ledger::of(report);
    for id in 0..report.decisions.len() {
        out.push('\n');
        out.push_str(&decision::render(&ledger, id));
    }
    for id in 0..report.matches.len() {
        out.push('\n');
        out.push_str(&arms::render(&ledger, id));
    }
    for (title, rows) in sections::all(&ledger).into_iter().filter(|(_, rows)| !rows.is_empty()) {
        out.push_str(&format!("\n{title}\n{}", indented(&table(rows))));
    }
    out
}

/// The `gaps` format.
pub fn gaps(contents: &witness_verify::Contents) -> String {
    gaps::open_gaps(contents).into_iter().map(|gap| gap.text).collect()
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

/// The ledger's words for what is not covered, then `detail`, then any justification.
fn shortfall(obligation: &Obligation, detail: &str) -> String {
    let justified = obligation.justification.map(|j| format!("; justified as {}: {}", j.category.name(), j.reason));
    format!("{}{detail}{}", obligation.shortfall(), justified.unwrap_or_default())
}

fn indented(text: &str) -> String {
    text.lines().flat_map(|line| ["  ", line, "\n"]).collect()
}
