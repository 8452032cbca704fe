//! Which branches test which atom.

use super::Subject;
use crate::source::{Atom, Extent, Point, Shape};
use crate::wasm::read::Kind;

fn through(start: Point, last: Point) -> Extent {
    start..Point { column: last.column + 1, ..last }
}

impl Subject<'_> {
    /// For each atom, the blocks that end in a branch that may settle it, in order.
    pub(super) fn test_sites(&self) -> Vec<Vec<usize>> {
        self.decision.atoms.iter().map(|atom| self.sites_of(atom)).collect()
    }

    fn sites_of(&self, atom: &Atom) -> Vec<usize> {
        let is_rust = self.function.is_rust;
        let (extent, only_last) = match &atom.shape {
            Shape::Pattern(pattern) => (atom.extent.start..pattern.end, false),
            Shape::Iteration(start) => (through(*start, *start), true),
            // rustc works out the whole condition, then branches once, at the condition's start.
            _ if is_rust => (through(atom.reach.start, atom.extent.start), true),
            // clang branches from inside a condition that holds `?:`, or a macro with `&&`.
            _ => (atom.reach.clone(), false),
        };
        let sites = self.view.sites_in(&extent, self.decision.owner).filter(|&op| self.kind(op) != Kind::Select);
        let mut blocks: Vec<usize> = sites.map(|op| self.function.code.ops[op].block).collect();
        blocks.sort_unstable();
        if only_last {
            blocks.drain(..blocks.len().saturating_sub(1));
        }
        blocks
    }

    /// Whether an atom that has no branch can be one that the compiler folded.
    pub(super) fn may_be_folded(&self, atom: &Atom) -> bool {
        let is_work = |op: usize| matches!(self.kind(op), Kind::Load(_) | Kind::Call(_));
        atom.may_be_constant
            && atom.conditions.len() == 1
            && !self.view.ops_in(&atom.extent, self.decision.owner).any(is_work)
    }

    pub(super) fn lies_in(&self, op: usize, extent: &Extent) -> bool {
        self.view.point(op).is_some_and(|point| extent.contains(&point))
    }
}
