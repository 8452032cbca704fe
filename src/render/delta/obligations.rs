//! Conditions and arms in one shape: each is one unit of the MC/DC figure.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use witness_core::model::*;

use super::change::{ConditionChange, Kind, Standing};
use super::matching::squeezed;

pub struct Obligation<'a> {
    /// As the delta would list it if nothing had changed.
    pub listed: ConditionChange,
    pub standing: Standing,
    /// What it is recognised by within its decision or `match`: a text, or else its index.
    pub marks: Vec<Result<String, u32>>,
    /// An edit to one of these is an edit to it.
    pub lines: RangeInclusive<u32>,
    /// For each evaluation that its proof rests on, the tests that made it.
    pub proof: Vec<&'a [u32]>,
    pub justification: Option<&'a Justification>,
}

/// Reads the obligations of one report.
pub struct Reader<'a> {
    verdict: &'a str,
    untraced: HashMap<&'a str, &'a UntracedReport>,
}

impl<'a> Reader<'a> {
    pub fn new(verdict: &'a str, report: &'a McdcReport) -> Self {
        Self { verdict, untraced: report.untraced.iter().map(|untraced| (untraced.key.as_str(), untraced)).collect() }
    }

    pub fn is_reshaped(&self, key: &str) -> bool {
        self.untraced.get(key).is_some_and(|untraced| untraced.reason == UntracedReason::Reshaped)
    }

    fn listed(&self, kind: Kind, key: &str, function: &str, standing: Standing) -> ConditionChange {
        ConditionChange {
            kind,
            verdict: self.verdict.to_owned(),
            key: key.to_owned(),
            function: function.to_owned(),
            after: Some(standing),
            cause: self.untraced.get(key).and_then(|untraced| untraced.cause),
            ..ConditionChange::default()
        }
    }

    pub fn conditions(&self, decision: &'a DecisionReport) -> Vec<Obligation<'a>> {
        let kind = if decision.returns_early { Kind::EarlyReturn } else { Kind::Condition };
        let first = decision.source_line.unwrap_or(0);
        let last = decision.conditions.iter().filter_map(|c| c.span).map(|span| span.end_line).fold(first, u32::max);
        let obligation = |condition: &'a ConditionReport| {
            let standing = match condition.status {
                ConditionStatus::Proved => Standing::Proved,
                _ if condition.justification.is_some() => Standing::Justified,
                _ if self.is_reshaped(&decision.key) => Standing::Reshaped,
                ConditionStatus::Gap => Standing::Gap,
                ConditionStatus::Dead => Standing::Dead,
            };
            let listed = self.listed(kind, &decision.key, &decision.function, standing);
            let closure = condition.gap_closure.iter().map(|closure| decision.vector(&closure.evaluated));
            let rows = closure.chain(condition.missing_pair.iter().flatten().cloned());
            let can_run = listed.cause.is_none() && standing != Standing::Reshaped;
            let pair = condition.pair.iter().flatten();
            Obligation {
                listed: ConditionChange {
                    source_file: decision.source_file.clone(),
                    source_line: condition.span.map(|span| span.line).or(decision.source_line),
                    decision: decision.text.clone(),
                    index: condition.index,
                    condition: condition.label(),
                    missing_rows: rows.filter(|_| can_run).collect(),
                    ..listed
                },
                standing,
                marks: vec![condition.text.as_deref().map(squeezed).ok_or(condition.index)],
                lines: first..=last,
                proof: pair.map(|&row| &decision.truth_table[row as usize].tests[..]).collect(),
                justification: condition.justification.as_ref(),
            }
        };
        decision.obligations().map(obligation).collect()
    }

    pub fn arms(&self, found: &'a MatchReport) -> Vec<Obligation<'a>> {
        let mut choices: BTreeMap<u32, (u32, Vec<&ArmReport>)> = BTreeMap::new();
        for (index, arm) in (0..).zip(found.obligations()) {
            choices.entry(arm.choice).or_insert((index, Vec::new())).1.push(arm);
        }
        let obligation = |(index, arms): (u32, Vec<&'a ArmReport>)| {
            let (first, last) = (arms[0], arms[arms.len() - 1]);
            let standing = match first.status {
                ArmStatus::Missed if arms.iter().any(|arm| arm.is_open()) => Standing::Gap,
                ArmStatus::Missed => Standing::Justified,
                _ => Standing::Proved,
            };
            Obligation {
                listed: ConditionChange {
                    source_file: Some(found.source_file.clone()),
                    source_line: Some(first.source_line),
                    decision: Some(found.text.clone()),
                    index,
                    condition: arms.iter().map(|arm| arm.text.as_str()).collect::<Vec<_>>().join(" | "),
                    ..self.listed(Kind::Arm, &found.key, &found.function, standing)
                },
                standing,
                marks: arms.iter().map(|arm| Ok(squeezed(&arm.text))).collect(),
                lines: first.source_line..=last.source_line,
                proof: Vec::from_iter((standing == Standing::Proved).then_some(&first.tests[..])),
                justification: first.justification.as_ref(),
            }
        };
        let mut obligations: Vec<Obligation> = choices.into_values().map(obligation).collect();
        obligations.sort_by_key(|obligation| obligation.listed.index);
        obligations
    }
}
