//! What fitting yields.

use std::collections::HashSet;

use witness_core::model::Cause;
use witness_outline::DecisionId;

use super::arms::ArmsCopy;
use super::view::View;
use crate::find::CompiledDecision;
use crate::read::{FrameId, OpId};
use crate::sources::InFile;

/// One copy of a source decision whose code has the source's graph.
pub struct Fit {
    pub decision: InFile<DecisionId>,
    pub frame: FrameId,
    pub compiled: CompiledDecision,
    /// For each condition, its value if the compiler knew it.
    pub constants: Vec<Option<bool>>,
    /// The branches that stand for nothing but this decision.
    pub claimed: Vec<OpId>,
    /// The values that it reads.
    pub read_values: Vec<OpId>,
}

/// A decision that has code in a frame, which does not agree with the source.
pub struct Misfit {
    pub decision: InFile<DecisionId>,
    pub frame: FrameId,
    pub cause: Cause,
}

#[derive(Default)]
pub struct Fitted {
    pub fits: Vec<Fit>,
    pub misfits: Vec<Misfit>,
    pub arms: Vec<ArmsCopy>,
    /// The branches that the source explains.
    pub claimed: HashSet<OpId>,
    /// In order of their frames.
    pub views: Vec<View>,
}

impl Fitted {
    pub fn add(&mut self, fit: Fit) {
        self.claimed.extend(&fit.claimed);
        self.fits.push(fit);
    }
}

/// The view of a frame that a [`Fit`] or a [`Misfit`] names.
pub fn view_of(views: &[View], frame: FrameId) -> &View {
    &views[views.partition_point(|view| view.frame < frame)]
}
