//! Where a function is sure to panic or abort. This only orders advice, and changes no figure.

use witness_core::model::Target;
use witness_outline::index::{PrimaryMap, filled};

use super::{CompiledDecision, Observed};
use crate::read::{BlockId, Compiled, Edge, OpKind};

/// Parts of the names of such routines. Others that never return, such as `exit`, can end an ordinary test.
const ROUTINES: [&str; 4] = ["panic", "abort", "assert", "_failed"];

/// For each block, whether every way on from it ends in a trap.
pub struct Traps(PrimaryMap<BlockId, bool>);

impl Traps {
    pub fn find(function: &Compiled) -> Self {
        let code = &function.code;
        let mut traps: PrimaryMap<BlockId, bool> = filled(code.blocks.len(), false);
        // Only a loop leads backward, and a loop may go on for ever.
        for block in code.blocks.keys().rev() {
            let last = code.ops_of(block).next_back();
            traps[block] = if last.is_some_and(|op| code.kind(op) == OpKind::Unreachable) {
                let call = code.ops_of(block).rfind(|&op| code.kind(op).is_call());
                let name = call.map(|call| function.callee(call).unwrap_or_default());
                name.is_none_or(|name| ROUTINES.iter().any(|part| name.contains(part)))
            } else {
                let successors = code.successors(block);
                !successors.is_empty() && successors.iter().all(|&next| traps[next])
            };
        }
        Self(traps)
    }

    /// Whether taking `edge` is what makes the function trap.
    pub fn follow(&self, function: &Compiled, edge: Edge) -> bool {
        self.0[function.code.target(edge)] && !self.0[edge.from]
    }

    /// The outcome that a trap follows.
    pub fn outcome(&self, function: &Compiled, decision: &CompiledDecision) -> Option<bool> {
        for (step, test) in decision.steps.0.iter().zip(&decision.tests) {
            let Observed::Edges(edges) = &test.observed else { continue };
            for &(edge, value) in edges {
                if let Target::Outcome(outcome) = if value { step.on_true } else { step.on_false }
                    && self.follow(function, edge)
                {
                    return Some(outcome);
                }
            }
        }
        None
    }
}
