//! What matching yields.

use std::collections::HashSet;

use witness_core::model::Cause;

use super::arms::ArmsCopy;
use super::view::View;
use crate::find::Traced;

/// An entry in one of the lists of a file's outline.
pub type SourceId = (u32, usize);

/// One copy of a source decision whose graph agrees with the source's.
pub struct Match {
    pub id: SourceId,
    pub frame: usize,
    pub traced: Traced,
    /// For each atom, its value if the compiler knew it.
    pub constants: Vec<Option<bool>>,
    /// The branches that stand for nothing but this decision.
    pub claimed: Vec<usize>,
    /// The values that it reads.
    pub spent: Vec<usize>,
}

/// A decision that has code in a frame, which does not agree with the source.
pub struct Mismatch {
    pub id: SourceId,
    pub frame: usize,
    pub cause: Cause,
}

#[derive(Default)]
pub struct Matches {
    pub found: Vec<Match>,
    pub failed: Vec<Mismatch>,
    pub arms: Vec<ArmsCopy>,
    /// The branches of all that was found.
    pub claimed: HashSet<usize>,
    pub views: Vec<View>,
}

impl Matches {
    pub fn add(&mut self, found: Match) {
        self.claimed.extend(&found.claimed);
        self.found.push(found);
    }
}
