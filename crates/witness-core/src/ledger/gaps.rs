//! Picks the obligations that a reader is shown as gaps: each thing to do, once.

use std::collections::HashSet;

use super::{Fact, FilePart, Ledger, Obligation, Status, Subject};
use crate::model::{FileReport, ItemKind, UntracedReason};

impl<'a> Ledger<'a> {
    /// What is not covered, justified or not, in the order of the source. Code without a position comes last.
    ///
    /// A missing outcome is left out, since one of its conditions is a gap. So is a line, since a statement on it is.
    pub fn gaps(&self) -> Vec<&Obligation<'a>> {
        let decisions = self.report.decisions.iter().map(|decision| decision.key.as_str());
        let counted: HashSet<&str> = decisions.chain(self.report.matches.iter().map(|own| own.key.as_str())).collect();
        let mut gaps = Vec::new();
        let mut items: Vec<Vec<&Obligation>> = vec![Vec::new(); self.report.files.len()];
        for obligation in self.obligations.iter().filter(|obligation| obligation.status >= Status::Justified) {
            match obligation.subject {
                Subject::Arm { .. } | Subject::Condition { .. } | Subject::JumpTable { .. } => gaps.push(obligation),
                Subject::Untraced { .. } => {
                    let is_reshaped =
                        matches!(obligation.fact, Fact::NoProbes { reason: UntracedReason::Reshaped, .. });
                    if is_reshaped && !obligation.key.is_some_and(|key| counted.contains(key)) {
                        gaps.push(obligation);
                    }
                }
                Subject::InFile { file, part: FilePart::Item(..) } if obligation.fact != Fact::CountsOnly => {
                    items[file].push(obligation);
                }
                Subject::InFile { .. } | Subject::Outcomes { .. } | Subject::ShippedBranch { .. } => {}
            }
        }
        for (file, items) in self.report.files.iter().zip(items) {
            gaps.extend(first_of_each_stretch(file, items));
        }
        gaps.sort_by_key(|gap| (gap.place.file.is_none(), gap.place.file, gap.place.line, gap.subject));
        gaps
    }
}

/// A test that reaches a statement goes on to the next, so a stretch of code that never ran is one gap. A stretch ends
/// at a line that ran, at the next function, and where the status changes.
fn first_of_each_stretch<'l, 'a>(file: &FileReport, mut items: Vec<&'l Obligation<'a>>) -> Vec<&'l Obligation<'a>> {
    let is_function =
        |item: &Obligation| matches!(item.subject, Subject::InFile { part: FilePart::Item(_, ItemKind::Function), .. });
    let lines_run_before = |item: &Obligation| file.lines_run.partition_point(|&line| Some(line) <= item.place.line);
    items.sort_by_key(|item| (item.place.line, !is_function(item), item.place.column));
    let stretches = items.chunk_by(|before, item| {
        !is_function(item) && item.status == before.status && lines_run_before(item) == lines_run_before(before)
    });
    stretches.map(|stretch| stretch[0]).collect()
}
