//! A decision's sheet: its source, its truth table, and each condition's proof or gap.

use std::collections::BTreeSet;
use std::fmt::Write;

use minijinja::{Value, context};
use witness_core::model::{ConditionReport, ConditionStatus, DecisionReport, Level, Row, Vector};

use super::Advice;
use super::links::Topic;
use super::listing::Focus;
use super::lists::test_link;
use super::matrix::requirement_link;
use super::site::Scene;
use super::templates::brief;

/// Rows that a proof or a gap cites are shown whatever their number.
const MOST_ROWS: usize = 256;
/// A wider table leaves its missing rows to the words below it, since they grow with the square of its width.
const MOST_CONDITIONS_WITH_MISSING_ROWS: usize = 64;
const MOST_TESTS_IN_A_ROW: usize = 5;
const MOST_REQUIREMENTS: usize = 20;
const MOST_EXCERPT_LINES: u32 = 24;

/// How a condition is shown, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Proved,
    Justified,
    Gap,
    Dead,
}

impl Standing {
    pub fn of(condition: &ConditionReport) -> Self {
        match condition.status {
            ConditionStatus::Proved => Self::Proved,
            _ if condition.justification.is_some() => Self::Justified,
            ConditionStatus::Gap => Self::Gap,
            ConditionStatus::Dead => Self::Dead,
        }
    }

    pub fn worst<'a>(conditions: impl IntoIterator<Item = &'a ConditionReport>) -> Self {
        conditions.into_iter().map(Self::of).max().unwrap_or(Self::Dead)
    }

    pub fn is_open(self) -> bool {
        self >= Self::Gap
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Justified => "justified",
            Self::Gap => "gap",
            Self::Dead => "dead",
        }
    }
}

/// A decision's status, which says so if justifications make up for what is not proved.
pub fn status(decision: &DecisionReport) -> &'static str {
    if Standing::worst(&decision.conditions) == Standing::Justified { "justified" } else { decision.status.name() }
}

/// The first condition that still needs a test.
pub fn first_open(decision: &DecisionReport) -> Option<usize> {
    decision.conditions.iter().position(|condition| Standing::of(condition).is_open())
}

pub fn page(scene: Scene, decisions: &[DecisionReport], chosen: Option<usize>) -> Value {
    context! { sheets => decisions.iter().map(|decision| sheet(scene, decision, chosen)).collect::<Value>() }
}

fn sheet(scene: Scene, decision: &DecisionReport, chosen: Option<usize>) -> Value {
    let report = scene.view.verdict.report;
    let advice: Vec<_> = decision.conditions.iter().map(|c| Advice::new(report, decision, c)).collect();
    let panel = |(condition, advice): (&ConditionReport, &Advice)| {
        context! {
            index => condition.index,
            label => brief(&condition.label(), 200),
            standing => Standing::of(condition).name(),
            words => advice.html(),
            stub => advice.test_stub.as_deref(),
            justify => advice.justification_stub.as_deref(),
        }
    };
    let cited_tests = decision.truth_table.iter().flat_map(|row| &row.tests);
    let tests = cited_tests.filter_map(|&id| report.tests.get(id as usize));
    let requirements: BTreeSet<_> = tests.flat_map(|test| &test.verifies).collect();
    let link = |id: &&String| requirement_link(scene, id);
    let open = &scene.view.open;
    let next_gap = open.get(open.partition_point(|(earlier, _)| earlier.id <= decision.id));
    let neighbour = |id: usize| (id < report.decisions.len()).then(|| scene.to(Topic::Decision { id }));
    context! {
        id => decision.id,
        location => decision.location(),
        source => scene.to_line(decision.source_file.as_deref(), decision.source_line),
        function => &decision.function,
        object_level => decision.level == Level::Object,
        note => decision.note.as_deref(),
        not_run => decision.instantiations_not_run.iter().collect::<Value>(),
        status => status(decision),
        standing => Standing::worst(&decision.conditions).name(),
        chosen => chosen.or(first_open(decision)).unwrap_or(0),
        text => decision.text.as_deref(),
        excerpt => excerpt(scene, decision),
        table => table(scene, decision, &advice),
        panels => decision.conditions.iter().zip(&advice).map(panel).collect::<Value>(),
        requirements => requirements.iter().take(MOST_REQUIREMENTS).map(link).collect::<Value>(),
        more_requirements => requirements.len().saturating_sub(MOST_REQUIREMENTS),
        previous => (decision.id as usize).checked_sub(1).and_then(neighbour),
        next => neighbour(decision.id as usize + 1),
        next_gap => next_gap.map(|&(next, index)| scene.to(Topic::Condition { id: next.id as usize, index })),
    }
}

fn cited_rows(condition: &ConditionReport) -> impl Iterator<Item = u32> {
    let half = condition.gap_closure.iter().map(|closure| closure.paired_with_row);
    condition.pair.into_iter().flatten().chain(half)
}

/// The decision's lines, with two on either side.
fn excerpt(scene: Scene, decision: &DecisionReport) -> Option<Value> {
    let listing = scene.view.file(decision.source_file.as_deref())?.1.listing()?;
    let line = decision.source_line.filter(|&line| (1..=listing.lines()).contains(&(line as usize)))?;
    let spans = decision.conditions.iter().filter_map(|condition| condition.span);
    let end = spans.map(|span| span.end_line).fold(line, u32::max).min(line + MOST_EXCERPT_LINES);
    let (first, last) = (line.saturating_sub(2).max(1), (end + 2).min(listing.lines() as u32));
    let mut html = format!("<ol class=code start={first}>");
    for line in first..=last {
        let _ = match listing.state(line) {
            Some(state) => write!(html, "<li class={state}>"),
            None => write!(html, "<li>"),
        };
        listing.write_line(&mut html, scene, line, Focus { only_decision: Some(decision.id), most_bytes: 500 });
    }
    Some(Value::from_safe_string(html + "</ol>"))
}

/// The truth table, followed by the rows that `advice` asks for.
pub fn table(scene: Scene, decision: &DecisionReport, advice: &[Advice]) -> Value {
    let heading = |condition: &ConditionReport| {
        context! {
            index => condition.index,
            text => condition.text.as_deref().map(|text| brief(text, 80)),
            standing => Standing::of(condition).name(),
            rows => cited_rows(condition).map(|row| row.to_string()).collect::<Vec<_>>().join(" "),
            href => scene.to(Topic::Condition { id: decision.id as usize, index: condition.index as usize }),
        }
    };
    let row = |row: &Row| {
        let tests = row.tests.iter().take(MOST_TESTS_IN_A_ROW).filter_map(|&id| test_link(scene, id as usize));
        context! {
            id => row.row_id,
            cells => cells(&decision.vector(&row.evaluated), decision.conditions.len(), row.outcome),
            tests => tests.collect::<Value>(),
            more => row.tests.len().saturating_sub(MOST_TESTS_IN_A_ROW),
            instantiation => row.instantiation.as_deref(),
        }
    };
    let cited: BTreeSet<u32> = decision.conditions.iter().flat_map(cited_rows).collect();
    let is_shown = |row: &&Row| (row.row_id as usize) < MOST_ROWS || cited.contains(&row.row_id);
    let rows: Vec<_> = decision.truth_table.iter().filter(is_shown).map(row).collect();
    let width = decision.conditions.len();
    let advice = if width <= MOST_CONDITIONS_WITH_MISSING_ROWS { advice } else { &[] };
    let missing = advice.iter().enumerate().flat_map(|(index, advice)| {
        advice.needed.iter().map(move |(vector, outcome)| context! { index, cells => cells(vector, width, *outcome) })
    });
    context! {
        headings => decision.conditions.iter().map(heading).collect::<Value>(),
        left_out => decision.truth_table.len() - rows.len(),
        rows,
        missing => missing.collect::<Value>(),
    }
}

fn cells(vector: &Vector, conditions: usize, outcome: bool) -> Value {
    let cell = |condition| match vector.value(condition) {
        Some(true) => "<td>T",
        Some(false) => "<td>F",
        None => "<td class=skip>–",
    };
    let outcome = if outcome { "<td class=out>true" } else { "<td class=out>false" };
    Value::from_safe_string((0..conditions).map(cell).chain([outcome]).collect())
}
