//! How each condition fared.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;
use witness_core::model::{ConditionReport, ConditionStatus, DecisionReport, McdcReport, UntracedReason, Vector};

use super::matching::{self, Pair};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The base proved it and the head does not.
    Lost,
    /// It is only in the head, and not proved.
    New,
    /// It is unproved as before, and no longer has a justification.
    Unjustified,
    /// The head proves it and the base did not, or did not have it.
    Gained,
    /// It is unproved as before.
    Unproved,
    /// It is only in the base: deleted, or out of scope.
    Removed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Proved,
    Gap,
    Dead,
    /// Not proved, for a stated reason.
    Justified,
    /// The compiler changed its decision, which is now measured only at object level.
    Reshaped,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ConditionChange {
    pub change: Change,
    pub verdict: String,
    pub key: String,
    pub function: String,
    /// In the head, unless the condition is removed.
    pub source_file: Option<String>,
    pub source_line: Option<u32>,
    pub decision: Option<String>,
    pub index: u32,
    pub condition: String,
    pub before: Option<Standing>,
    pub after: Option<Standing>,
    /// The one or two rows that would prove it.
    pub missing_rows: Vec<Vector>,
    /// For a lost proof, a test for each row of the base's pair that the head lacks.
    pub missing_tests: Vec<String>,
}

impl ConditionChange {
    pub fn location(&self) -> String {
        match (&self.source_file, self.source_line) {
            (Some(file), Some(line)) => format!("{file}:{line}"),
            _ => self.function.clone(),
        }
    }

    /// Why no row is named, for an unproved condition without `missing_rows`.
    pub fn obstacle(&self) -> &'static str {
        match self.after {
            Some(Standing::Reshaped) => "the compiler reshaped its decision",
            _ => "no row can prove it",
        }
    }

    fn of(change: Change, verdict: &str, decision: &DecisionReport, condition: &ConditionReport) -> Self {
        let closure = condition.gap_closure.iter().map(|closure| decision.vector(&closure.evaluated));
        Self {
            change,
            verdict: verdict.to_owned(),
            key: decision.key.clone(),
            function: decision.function.clone(),
            source_file: decision.source_file.clone(),
            source_line: condition.span.map(|span| span.line).or(decision.source_line),
            decision: decision.text.clone(),
            index: condition.index,
            condition: condition.label(),
            before: None,
            after: Some(standing(condition)),
            missing_rows: closure.chain(condition.missing_pair.iter().flatten().cloned()).collect(),
            missing_tests: Vec::new(),
        }
    }
}

fn standing(condition: &ConditionReport) -> Standing {
    match condition.status {
        ConditionStatus::Proved => Standing::Proved,
        _ if condition.justification.is_some() => Standing::Justified,
        ConditionStatus::Gap => Standing::Gap,
        ConditionStatus::Dead => Standing::Dead,
    }
}

fn classify(before: Option<Standing>, after: Option<Standing>) -> Option<Change> {
    use Standing::{Dead, Gap, Justified, Proved};
    Some(match (before, after) {
        (Some(Proved), Some(Proved)) => return None,
        (_, None) => Change::Removed,
        (_, Some(Proved)) => Change::Gained,
        (Some(Proved), _) => Change::Lost,
        (None, _) => Change::New,
        (Some(Justified), Some(Gap | Dead)) => Change::Unjustified,
        _ => Change::Unproved,
    })
}

pub fn unproved(verdict: &str, report: &McdcReport) -> Vec<ConditionChange> {
    let all = report.decisions.iter().flat_map(|decision| decision.conditions.iter().map(move |c| (decision, c)));
    all.filter(|(_, condition)| condition.status != ConditionStatus::Proved)
        .map(|(decision, condition)| ConditionChange::of(Change::Unproved, verdict, decision, condition))
        .collect()
}

/// The keys of the source decisions that are measured only at object level.
pub fn reshaped_keys(report: &McdcReport) -> HashSet<&str> {
    let reshaped = report.untraced.iter().filter(|untraced| untraced.reason == UntracedReason::Reshaped);
    reshaped.map(|untraced| untraced.key.as_str()).collect()
}

pub fn changes(
    verdict: &str,
    base: &McdcReport,
    head: &McdcReport,
    decisions: &[Pair<DecisionReport>],
) -> Vec<ConditionChange> {
    let reshaped = reshaped_keys(head);
    let mut changes = Vec::new();
    for &(old_decision, new_decision) in decisions {
        let is_reshaped = new_decision.is_none() && old_decision.is_some_and(|old| reshaped.contains(&*old.key));
        for (old, new) in matching::conditions((old_decision, new_decision)) {
            let before = old.map(standing);
            let after = new.map(standing).or(is_reshaped.then_some(Standing::Reshaped));
            let (old, new) = (old_decision.zip(old), new_decision.zip(new));
            let (Some(change), Some((decision, condition))) = (classify(before, after), new.or(old)) else { continue };
            let mut found =
                ConditionChange { before, after, ..ConditionChange::of(change, verdict, decision, condition) };
            match (old, new) {
                (_, None) => found.missing_rows.clear(),
                (Some(old), Some(_)) if change == Change::Lost => {
                    found.missing_tests = missing_tests(base, old, decision)
                }
                _ => {}
            }
            changes.push(found);
        }
    }
    changes
}

fn missing_tests(
    base: &McdcReport,
    (decision, condition): (&DecisionReport, &ConditionReport),
    head: &DecisionReport,
) -> Vec<String> {
    // Rows of an edited decision cannot be compared.
    if decision.graph != head.graph {
        return Vec::new();
    }
    let rows = condition.pair.iter().flatten().map(|&row| &decision.truth_table[row as usize]);
    rows.filter(|row| head.truth_table.iter().all(|kept| kept.evaluated != row.evaluated))
        .filter_map(|row| row.tests.first())
        .map(|&test| base.tests[test as usize].name.clone())
        .collect()
}
