//! Picks the obligations that a reader is shown as gaps: each thing to do, once.

use std::collections::HashSet;

use super::{Fact, Ledger, Obligation, Status, Subject};
use crate::model::{FileReport, ItemKind};

impl<'a> Ledger<'a> {
    /// What is not covered, justified or not, in the order of the source. Code without a position comes last.
    ///
    /// A missing outcome is left out, since one of its conditions is a gap. So is a line, since a statement on it is,
    /// and a mutant whose condition is.
    pub fn gaps(&self) -> Vec<&Obligation<'a>> {
        let decisions = self.report.decisions.iter().map(|decision| decision.key.as_str());
        let counted: HashSet<&str> = decisions.chain(self.report.matches.iter().map(|own| own.key.as_str())).collect();
        let mut gaps = self.stretches(|_| true);
        for obligation in self.obligations.iter().filter(|obligation| obligation.status >= Status::Justified) {
            let is_gap = match obligation.subject {
                Subject::Arm { .. } | Subject::Condition { .. } | Subject::JumpTable { .. } => true,
                Subject::Mutant { decision, index, .. } => !self.conditions(decision)[index].status.is_open(),
                // One that is among the decisions or the matches has its gaps there.
                Subject::Untraced { .. } => {
                    obligation.fact.is_reshaped() && !obligation.key.is_some_and(|key| counted.contains(key))
                }
                Subject::InFile { .. }
                | Subject::Outcomes { .. }
                | Subject::ShippedBranch { .. }
                | Subject::ConfiguredOut { .. } => false,
            };
            if is_gap {
                gaps.push(obligation);
            }
        }
        gaps.sort_by_key(|gap| gap.order());
        gaps
    }

    /// The gaps that count against a gate.
    pub fn open_gaps(&self) -> Vec<&Obligation<'a>> {
        self.gaps().into_iter().filter(|gap| gap.status.is_open()).collect()
    }

    /// The statements, functions and calls that are not covered. None if the harness could not tell.
    pub fn missed_items(&self) -> impl Iterator<Item = &Obligation<'a>> {
        (0..self.report.files.len()).flat_map(|file| self.missed_items_in(file))
    }

    pub fn missed_items_in(&self, file: usize) -> impl Iterator<Item = &Obligation<'a>> {
        self.in_file(file).iter().filter(|own| own.subject.item_kind().is_some() && own.fact != Fact::CountsOnly)
    }

    /// Of the missed items that are `wanted`, the first of each stretch.
    pub fn stretches(&self, wanted: impl Fn(&Obligation) -> bool) -> Vec<&Obligation<'a>> {
        let mut firsts = Vec::new();
        for (index, file) in self.report.files.iter().enumerate() {
            let items = self.missed_items_in(index).filter(|item| wanted(item));
            firsts.extend(first_of_each_stretch(file, items.collect()));
        }
        firsts
    }
}

/// A test that reaches a statement goes on to the next, so a stretch of code that never ran is one gap. A stretch ends
/// at a line that ran, at the next function, and where the status or its reason changes.
fn first_of_each_stretch<'l, 'a>(file: &FileReport, mut items: Vec<&'l Obligation<'a>>) -> Vec<&'l Obligation<'a>> {
    let is_function = |item: &Obligation| item.subject.item_kind() == Some(ItemKind::Function);
    let lines_run_before = |item: &Obligation| file.lines_run.partition_point(|&line| Some(line) <= item.place.line);
    items.sort_by_key(|item| (item.place.line, !is_function(item), item.place.column));
    let stretches = items.chunk_by(|before, item| {
        !is_function(item)
            && (item.status, &item.fact) == (before.status, &before.fact)
            && lines_run_before(item) == lines_run_before(before)
    });
    stretches.map(|stretch| stretch[0]).collect()
}
