//! Reports for a terminal.

mod decision;

mod totals;

pub use totals::{branches, overview, rollup};
use witness_core::model::*;
use witness_core::text::{plain, table};

/// The `mcdc` format: the totals, every truth table, and all that the totals leave out.
pub fn mcdc(report: &McdcReport) -> String {
    let mut out = overview(report);
    for shown in &report.decisions {
        out.push('\n');
        out.push_str(&decision::render(shown, &report.tests));
    }
    let failed = report.tests.iter().filter(|test| test.result != TestResult::Passed);
    let failed = failed
        .map(|test| vec![test.name.clone(), test.result.name().to_owned(), test.detail.clone().unwrap_or_default()]);
    let untraced = report.untraced.iter().map(|untraced| {
        let place = format!("{}:{}", untraced.source_file, untraced.source_line);
        vec![place, untraced.reason.name().to_owned(), untraced.text.clone(), untraced.detail.clone()]
    });
    let switches = report.switches.iter().map(|switch| {
        let taken = switch.targets.iter().filter(|target| target.hits > 0).count();
        vec![switch.location(), format!("{taken} of {} targets taken", switch.targets.len())]
    });
    let guards = report.guards.iter().map(|guard| vec![guard.location(), guard.routine.clone()]);
    let justifications = report.justifications.iter().map(|JustificationReport { justification, state, .. }| {
        let state = match state {
            JustificationState::Applied => "applied",
            JustificationState::Closed => "STALE: its gap has closed",
            JustificationState::Unmatched => "STALE: it matches nothing",
        };
        let subject = justification.condition.as_ref().or(justification.function.as_ref()).cloned().unwrap_or_default();
        let category = justification.category.name().to_owned();
        vec![justification.origin.clone(), subject, category, state.to_owned(), justification.reason.clone()]
    });
    let links = report.files.iter().map(|file| vec![file.source_file.clone(), file.link.meaning().to_owned()]);
    let sections: [(&str, Vec<Vec<String>>); 6] = [
        ("Tests that did not pass", failed.collect()),
        ("Untraced source decisions", untraced.collect()),
        ("Switches (branch coverage, not MC/DC)", switches.collect()),
        ("Compiler guards (not counted)", guards.collect()),
        ("Justifications (never counted as proved)", justifications.collect()),
        ("Link from source to module", links.collect()),
    ];
    for (title, rows) in sections.into_iter().filter(|(_, rows)| !rows.is_empty()) {
        out.push_str(&format!("\n{title}\n{}", indented(&table(rows))));
    }
    out
}

fn indented(text: &str) -> String {
    text.lines().flat_map(|line| ["  ", line, "\n"]).collect()
}
