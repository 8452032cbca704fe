//! The order in which a reader is offered gaps: those that an ordinary test closes come first.

use std::collections::{BTreeMap, BTreeSet};

use super::{Ledger, Obligation, Subject, mcdc};
use crate::model::Level;

/// What it takes to write the test, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// An existing test comes close.
    Variation,
    NewPath,
    /// No decision says what leads there.
    Unguided,
    /// The code is covered, and a test must check more of what it does.
    Check,
    /// The test must expect a panic or a trap, and often no input can cause one.
    Trap,
    /// It cannot be read in the source.
    ObjectLevel,
}

impl<'a> Ledger<'a> {
    /// The open gaps that a test can close, easiest first. Without `by_test`, the others, in the order of the source.
    pub fn ranked_gaps(&self, by_test: bool) -> Vec<(&Obligation<'a>, Effort)> {
        let is_reached: Vec<bool> = (0..self.report.matches.len()).map(|id| mcdc(self.arms(id)).covered > 0).collect();
        let effort = |gap: &Obligation| match gap.subject {
            _ if gap.level == Level::Object => Effort::ObjectLevel,
            _ if gap.needs_trap => Effort::Trap,
            Subject::Condition { .. } if gap.fact.needs().len() == 1 => Effort::Variation,
            Subject::Arm { of, .. } if is_reached[of] => Effort::Variation,
            Subject::Condition { .. } | Subject::Arm { .. } => Effort::NewPath,
            Subject::Mutant { .. } => Effort::Check,
            _ => Effort::Unguided,
        };
        let chosen = self.open_gaps().into_iter().filter(|gap| gap.obstacle().is_none() == by_test);
        let mut gaps: Vec<_> = chosen.map(|gap| (gap, effort(gap))).collect();
        if by_test {
            gaps.sort_by_key(|&(_, effort)| effort);
        }
        gaps
    }
}

/// The first `count` of the [ranked gaps](Ledger::ranked_gaps) of several verdicts, each with the index of its ledger.
/// The decisions, the verdicts and the obstacles take turns, so that none of them fills the list.
pub fn first_gaps<'l, 'a>(
    ledgers: impl IntoIterator<Item = &'l Ledger<'a>>,
    by_test: bool,
    count: usize,
) -> Vec<(usize, &'l Obligation<'a>)> {
    let mut queue = Vec::new();
    for (verdict, ledger) in ledgers.into_iter().enumerate() {
        let (mut owners, mut turns) = (BTreeSet::new(), BTreeMap::<_, usize>::new());
        for (gap, effort) in ledger.ranked_gaps(by_test) {
            let owner = match gap.subject.shown_with() {
                Subject::Condition { decision, .. } => Subject::Condition { decision, index: 0 },
                Subject::Arm { of, .. } => Subject::Arm { of, index: 0 },
                other => other,
            };
            let rank = (by_test.then_some(effort), !owners.insert(owner));
            let turn = turns.entry((rank, gap.obstacle())).or_default();
            queue.push((rank, *turn, verdict, gap));
            *turn += 1;
        }
    }
    queue.sort_by_key(|&(rank, turn, ..)| (rank, turn));
    queue.into_iter().take(count).map(|(_, _, verdict, gap)| (verdict, gap)).collect()
}
