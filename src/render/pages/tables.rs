//! A decision's truth table, and a match's table of arms.

use std::collections::BTreeSet;

use minijinja::{Value, context};
use witness_core::model::{ArmReport, ConditionReport, DecisionReport, MatchReport, Row, Vector};

use super::advice::Advice;
use super::links::{SheetKind, Topic};
use super::view::Scene;
use super::words::brief;
use crate::render::standing::Standing;

/// Rows that a proof or a gap cites are shown whatever their number.
const MOST_ROWS: usize = 256;
/// A wider table leaves its missing rows to the words below it, since they grow with the square of its width.
const MOST_CONDITIONS_WITH_MISSING_ROWS: usize = 64;
const MOST_TESTS_IN_A_ROW: usize = 5;

fn tests(scene: Scene, ids: &[u32]) -> Value {
    let shown = ids.iter().take(MOST_TESTS_IN_A_ROW).filter_map(|&id| scene.test_link(id as usize));
    context! { tests => shown.collect::<Value>(), more => ids.len().saturating_sub(MOST_TESTS_IN_A_ROW) }
}

fn cited_rows(condition: &ConditionReport) -> impl Iterator<Item = u32> {
    let half = condition.gap_closure.iter().map(|closure| closure.paired_with_row);
    condition.pair.into_iter().flatten().chain(half)
}

/// The truth table, followed by the rows that `advice` asks for.
pub fn truth(scene: Scene, decision: &DecisionReport, advice: &[Advice]) -> Value {
    let obligations = scene.view.ledger.conditions(decision.id as usize);
    let heading = |condition: &ConditionReport| {
        context! {
            index => condition.index,
            text => condition.text.as_deref().map(|text| brief(text, 80)),
            standing => Standing::of(&obligations[condition.index as usize]).name(),
            rows => cited_rows(condition).map(|row| row.to_string()).collect::<Vec<_>>().join(" "),
            href => scene.to(Topic::Panel(SheetKind::Decision.sheet(decision.id as usize), condition.index as usize)),
        }
    };
    let row = |row: &Row| {
        context! {
            id => row.row_id,
            cells => cells(decision, &decision.vector(&row.evaluated), row.outcome),
            instantiation => row.instantiation.as_deref(),
            ..tests(scene, &row.tests)
        }
    };
    let cited: BTreeSet<u32> = decision.conditions.iter().flat_map(cited_rows).collect();
    let is_shown = |row: &&Row| (row.row_id as usize) < MOST_ROWS || cited.contains(&row.row_id);
    let rows: Vec<_> = decision.truth_table.iter().filter(is_shown).map(row).collect();
    let advice = if advice.len() <= MOST_CONDITIONS_WITH_MISSING_ROWS { advice } else { &[] };
    let missing = decision.conditions.iter().zip(advice).flat_map(|(condition, advice)| {
        let (index, justified) = (condition.index, condition.justification.is_some());
        let row = move |(vector, outcome): &(Vector, bool)| context! { index, justified, cells => cells(decision, vector, *outcome) };
        advice.needed.iter().map(row)
    });
    context! {
        headings => decision.conditions.iter().map(heading).collect::<Value>(),
        left_out => decision.truth_table.len() - rows.len(),
        rows,
        missing => missing.collect::<Value>(),
    }
}

fn cells(decision: &DecisionReport, vector: &Vector, outcome: bool) -> Value {
    let cell = |condition| match vector.value(condition) {
        Some(true) => "<td>T",
        Some(false) => "<td>F",
        None => "<td class=skip>–",
    };
    let outcome = match (decision.returns_early, outcome) {
        (true, true) => "<td class=out>goes on",
        (true, false) => "<td class=out>returns early",
        (false, true) => "<td class=out>true",
        (false, false) => "<td class=out>false",
    };
    Value::from_safe_string((0..decision.conditions.len()).map(cell).chain([outcome]).collect())
}

/// A row for each arm, or for each of its alternatives.
pub fn arms(scene: Scene, id: usize, found: &MatchReport) -> Value {
    let obligations = found.arms.iter().flat_map(|arm| arm.obligations().iter().map(move |own| (arm, own)));
    let row = |(index, (arm, own)): (usize, (&ArmReport, &ArmReport))| {
        context! {
            index,
            text => if own.is_mismatch { "no match".to_owned() } else { brief(&own.label(), 120) },
            part_of => (!arm.alternatives.is_empty()).then(|| brief(&arm.text, 60)),
            line => own.source_line,
            standing => Standing::of(&scene.view.ledger.arms(id)[index]).name(),
            href => scene.to(Topic::Panel(SheetKind::Match.sheet(id), index)),
            ..tests(scene, &own.tests)
        }
    };
    obligations.enumerate().map(row).collect()
}
