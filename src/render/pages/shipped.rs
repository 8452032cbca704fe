//! The page that traces a shipped module's branches to the source, and the source's decisions to the module.

use anyhow::{Context, Result, ensure};
use minijinja::value::Serde;
use minijinja::{Value, context};
use witness_core::model::{McdcReport, ObjectClass};

use super::links::{List, Page, Part, ROWS_PER_PAGE, Topic};
use super::results::Results;
use super::view::Scene;
use super::words::brief;
use crate::render::source_to_object::{BranchRow, DecisionRow, SourceToObject};

/// The most branches that are cited beside one decision.
const MAX_CITED: usize = 12;

/// The rows of both tables.
pub fn len(report: &McdcReport) -> usize {
    report.source_to_object.as_ref().map_or(0, |trace| trace.branches.len() + trace.decisions.len())
}

/// What is unexplained comes first, then the decisions, then the other branches.
pub fn page(scene: Scene, results: &Results, part: Part) -> Result<Value> {
    let report = scene.view.report;
    let find = |name: &str| results.verdicts.iter().find(|verdict| verdict.name == name);
    let trace = SourceToObject::of(report, |name| Some(find(name)?.report)).context("it has no `source_verdict`")?;
    let is_known = part == Part::Whole || Part::all(len(report), ROWS_PER_PAGE).any(|own| own == part);
    ensure!(is_known, "the trace has no part {part}");
    let window = part.of(len(report), ROWS_PER_PAGE);

    let mut branches: Vec<&BranchRow> = trace.branches.iter().collect();
    branches.sort_by_key(|row| row.branch.class);
    let (unexplained, explained) =
        branches.split_at(branches.partition_point(|row| row.branch.class == ObjectClass::Unexplained));
    let shown = |before: usize, rows: usize| {
        let [first, end] = [window.start, window.end].map(|row| row.saturating_sub(before).min(rows));
        first..end
    };
    let branch_rows = |rows: &[&BranchRow], before: usize| -> Value {
        rows[shown(before, rows.len())].iter().map(|row| branch(scene, row)).collect()
    };
    let decisions = &trace.decisions[shown(unexplained.len(), trace.decisions.len())];
    Ok(context! {
        source => trace.source_verdict,
        source_href => find(trace.source_verdict).map(|source| scene.links.to(Page::Of(source.name, Topic::Overview))),
        own_tests => report.setting.own_tests.then_some(report.tests.len()),
        only_shipped => Serde(if window.start == 0 { &trace.only_shipped[..] } else { &[] }),
        totals => Serde(&trace.totals),
        unexplained => branch_rows(unexplained, 0),
        decisions => decisions.iter().map(|row| decision(scene, row, &trace.branches)).collect::<Value>(),
        explained => branch_rows(explained, unexplained.len() + trace.decisions.len()),
        pager => scene.list_pager(List::SourceToObject, part, len(report)),
    })
}

fn branch(scene: Scene, row: &BranchRow) -> Value {
    let (file, line) = (row.branch.source_file.as_deref(), row.branch.source_line);
    context! {
        offset => format!("{:#x}", row.branch.byte_offset),
        location => file.zip(line).map(|(file, line)| format!("{file}:{line}")),
        href => scene.to_line(file, line),
        function => brief(&row.branch.function, 120),
        detail => brief(&row.branch.detail, 120),
        ..Serde(row)
    }
}

fn decision(scene: Scene, row: &DecisionRow, branches: &[BranchRow]) -> Value {
    let own = row.decision;
    let named = || own.branches.iter().filter_map(|&id| branches.get(id as usize));
    // A branch may test a value that passed through a decision, and still be no branch of it.
    let cited = || named().filter(|row| row.branch.class != ObjectClass::Unexplained);
    context! {
        location => format!("{}:{}", own.source_file, own.source_line),
        href => scene.to_line(Some(&own.source_file), Some(own.source_line)),
        text => brief(&own.text, 120),
        offsets => cited().take(MAX_CITED).map(|row| format!("{:#x}", row.branch.byte_offset)).collect::<Value>(),
        cited => cited().count(),
        both_ways => cited().filter(|row| row.both_ways).count(),
        ..Serde(row)
    }
}
