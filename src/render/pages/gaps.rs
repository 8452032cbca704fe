//! What the pages add to a gap of the ledger: where its panel is, and what to do if no test will cover it.

use witness_core::ledger::{Obligation, Subject};

use super::links::{Sheet, SheetKind};
use super::words::sentence;

/// The sheet that explains it, and its place there. A statement or an untraced decision has none.
pub fn panel_of(subject: Subject) -> Option<(Sheet, usize)> {
    match subject.shown_with() {
        Subject::Condition { decision, index } => Some((SheetKind::Decision.sheet(decision), index)),
        Subject::Arm { of, index } => Some((SheetKind::Match.sheet(of), index)),
        Subject::JumpTable { switch } => Some((SheetKind::Switch.sheet(switch), 0)),
        _ => None,
    }
}

/// Where no test will cover it, why not and what to do instead: a sentence with its code in backticks.
pub fn action(obligation: &Obligation) -> Option<String> {
    obligation.obstacle()?;
    obligation.remedy().map(|remedy| sentence(&remedy))
}
