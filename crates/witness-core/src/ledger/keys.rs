//! A name for each gap that stays while other code changes, as its number does not.

use super::{Ledger, Obligation, Subject};
use crate::model::sha256_hex;

const KEY_DIGITS: usize = 16;

impl<'a> Ledger<'a> {
    /// That of a statement, a function or a call changes with its line.
    pub fn gap_key(&self, gap: &Obligation) -> String {
        let (key, place) = (gap.key.unwrap_or_default(), gap.place);
        let identity = match gap.subject {
            Subject::Condition { index, .. } => format!("{key} {index}"),
            Subject::Arm { of, index } => {
                let rank = self.arms(of)[..index].iter().filter(|other| other.text == gap.text).count();
                format!("{key} {rank} {}", gap.text)
            }
            Subject::JumpTable { switch } => {
                let rank = self.report.switches[..switch].iter().filter(|own| own.function == place.function).count();
                format!("{rank} {}", place.function)
            }
            _ => format!("{place}:{} {}", place.column.unwrap_or(0), gap.text),
        };
        sha256_hex(format!("{} {identity}", gap.subject.kind()))[..KEY_DIGITS].to_owned()
    }

    /// The condition, the arm or the jump table that has this key, covered or not.
    pub fn with_gap_key(&self, key: &str) -> Option<&Obligation<'a>> {
        self.obligations.iter().find(|own| own.subject.is_choice() && self.gap_key(own) == key)
    }
}
