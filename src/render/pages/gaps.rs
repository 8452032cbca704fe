//! What the pages add to a gap of the ledger: where its panel is, and how hard its test is to write.

use witness_core::ledger::{Ledger, Obligation, Subject, mcdc};
use witness_core::model::Level;

use super::links::{Sheet, SheetKind};
use super::words::sentence;

/// The sheet that explains it, and its place there. A statement or an untraced decision has none.
pub fn panel_of(subject: Subject) -> Option<(Sheet, usize)> {
    match subject {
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

/// What it takes to write the test, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// An existing test comes close.
    Variation,
    NewPath,
    /// No decision says what leads there.
    Unguided,
    /// It cannot be read in the source.
    ObjectLevel,
}

/// The open gaps in the order of the source, each with its effort.
pub fn with_effort<'a>(ledger: &Ledger<'a>) -> Vec<(Obligation<'a>, Effort)> {
    let is_reached: Vec<bool> = (0..ledger.report.matches.len()).map(|id| mcdc(ledger.arms(id)).covered > 0).collect();
    let effort = |gap: &Obligation| match gap.subject {
        _ if gap.level == Level::Object => Effort::ObjectLevel,
        Subject::Condition { .. } if gap.fact.needs().len() == 1 => Effort::Variation,
        Subject::Arm { of, .. } if is_reached[of] => Effort::Variation,
        Subject::Condition { .. } | Subject::Arm { .. } => Effort::NewPath,
        _ => Effort::Unguided,
    };
    ledger.open_gaps().into_iter().map(|gap| (gap.clone(), effort(gap))).collect()
}
