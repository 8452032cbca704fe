//! The ledger's conditions and arms, each with what it takes to find it on the other side.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use witness_core::ledger::{Fact, Ledger, Obligation, Status, Subject};
use witness_core::model::{DecisionReport, Justification, McdcReport};

use super::change::{ConditionChange, ObligationKind, Standing};
use super::matching::squeezed;

pub struct Entry<'a> {
    /// As the delta would list it if nothing had changed.
    pub listed: ConditionChange,
    pub standing: Standing,
    pub mark: Mark,
    /// An edit to one of these is an edit to it.
    pub lines: RangeInclusive<u32>,
    /// For each evaluation that its proof rests on, the tests that made it.
    pub proof: Vec<&'a [u32]>,
    pub justification: Option<&'a Justification>,
}

/// What it is recognised by within its decision or `match`.
#[derive(PartialEq, Eq, Hash)]
pub enum Mark {
    Text(String),
    /// At object level there is no text.
    Index(u32),
}

/// The ledger of one side.
pub struct Side<'a> {
    pub ledger: Ledger<'a>,
    verdict: &'a str,
    /// By key, the source decisions of which some copy is reshaped.
    reshaped: HashMap<&'a str, Subject>,
}

impl<'a> Side<'a> {
    pub fn new(verdict: &'a str, report: &'a McdcReport) -> Self {
        let ledger = Ledger::of(report);
        let reshaped = ledger.untraced().iter().filter(|untraced| untraced.fact.is_reshaped());
        let reshaped = reshaped.filter_map(|untraced| Some((untraced.key?, untraced.subject))).collect();
        Self { ledger, verdict, reshaped }
    }

    pub fn reshaped(&self, key: &str) -> Option<&Obligation<'a>> {
        self.ledger.get(*self.reshaped.get(key)?)
    }

    pub fn conditions(&self, decision: &'a DecisionReport) -> Vec<Entry<'a>> {
        let kind = if decision.returns_early { ObligationKind::EarlyReturn } else { ObligationKind::Condition };
        let first = decision.source_line.unwrap_or(0);
        let last = decision.conditions.iter().filter_map(|c| c.span).map(|span| span.end_line).fold(first, u32::max);
        let mut entries = Vec::new();
        for (condition, obligation) in decision.conditions.iter().zip(self.ledger.conditions(decision.id as usize)) {
            let Some(mut entry) = self.entry(kind, condition.index, obligation) else { continue };
            if condition.text.is_none() {
                entry.mark = Mark::Index(condition.index);
            }
            let pair = condition.pair.iter().flatten();
            let proof = pair.map(|&row| &decision.truth_table[row as usize].tests[..]).collect();
            entries.push(Entry { lines: first..=last, proof, ..entry });
        }
        entries
    }

    pub fn arms(&self, id: usize) -> Vec<Entry<'a>> {
        let report = self.ledger.report;
        let mut entries = Vec::new();
        for (index, (arm, obligation)) in (0..).zip(report.matches[id].obligations().zip(self.ledger.arms(id))) {
            let Some(mut entry) = self.entry(ObligationKind::Arm, index, obligation) else { continue };
            // An edit of its guard leaves it the same arm.
            entry.mark = Mark::Text(squeezed(&arm.text));
            if obligation.status == Status::Covered {
                entry.proof.push(&arm.tests);
            }
            entries.push(entry);
        }
        entries
    }

    /// `None` if it is in no percentage.
    fn entry(&self, kind: ObligationKind, index: u32, obligation: &Obligation<'a>) -> Option<Entry<'a>> {
        let standing = match (obligation.status, &obligation.fact) {
            (Status::Exempt, _) => return None,
            (Status::Covered, _) => Standing::Proved,
            (Status::Justified, _) => Standing::Justified,
            (_, fact) if fact.is_reshaped() => Standing::Reshaped,
            (_, Fact::Merged | Fact::CountsOnly) => Standing::Unmeasured,
            _ if kind == ObligationKind::Arm || obligation.parts_seen > 0 => Standing::Gap,
            _ => Standing::Dead,
        };
        let listed = ConditionChange {
            kind,
            verdict: self.verdict.to_owned(),
            key: obligation.key.unwrap_or_default().to_owned(),
            function: obligation.place.function.to_owned(),
            source_file: obligation.place.file.map(str::to_owned),
            source_line: obligation.place.line,
            decision: obligation.part_of.map(str::to_owned),
            index,
            condition: obligation.text.to_string(),
            after: Some(standing),
            shortfall: obligation.shortfall(),
            missing_rows: obligation.fact.needs().to_vec(),
            cause: obligation.fact.cause(),
            name: obligation.name(),
            ..ConditionChange::default()
        };
        let line = obligation.place.line.unwrap_or(0);
        Some(Entry {
            listed,
            standing,
            mark: Mark::Text(squeezed(&obligation.text)),
            lines: line..=line,
            proof: Vec::new(),
            justification: obligation.justification,
        })
    }
}
