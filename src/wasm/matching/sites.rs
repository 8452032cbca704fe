//! Which branches test which atom.

use super::Subject;
use crate::internal::source::{Atom, Extent, Point, Shape};
use crate::internal::wasm::read::Kind;

fn through(start: Point, last: Point) -> Extent {
    start..Point { column: last.column + 1, ..last }
}

impl Subject<'_> {
    /// For each copy of the decision and each of its atoms, the blocks that end in a branch that may settle the atom.
    pub(super) fn copies(&self) -> Vec<Vec<Vec<usize>>> {
        let (atoms, flow) = (&self.decision.atoms, &self.function.flow);
        let mut candidates: Vec<Vec<usize>> = atoms.iter().map(|atom| self.candidates(atom)).collect();
        // What clang adds after the last atom has the position of the first.
        let rest = atoms[0].reach.end..self.decision.extent.end;
        let later = self.view.ops_in(&rest, self.decision.owner);
        let in_later_atom = |&op: &usize| {
            let after = atoms.partition_point(|atom| Some(atom.extent.start) <= self.view.point(op));
            after > 1 && self.lies_in(op, &atoms[after - 1].extent)
        };
        if let Some(next) = later.filter(in_later_atom).min().filter(|_| !self.function.is_rust) {
            candidates[0].retain(|&block| block < self.function.code.ops[next].block);
        }
        let narrow = |keep: &dyn Fn(usize) -> bool| {
            let of_atom = |(atom, blocks): (&Atom, &Vec<usize>)| {
                let kept = blocks.iter().copied().filter(|&block| keep(block));
                if self.branches_once(atom) { kept.max().into_iter().collect() } else { kept.collect() }
            };
            atoms.iter().zip(&candidates).map(of_atom).collect::<Vec<Vec<usize>>>()
        };
        if !self.branches_once(&atoms[0]) || candidates[0].is_empty() {
            return vec![narrow(&|_| true)];
        }
        // rustc repeats a `match` guard for each alternative of the pattern.
        let (mut copies, mut earlier) = (Vec::new(), &candidates[0][..]);
        while let Some(&entry) = earlier.last() {
            copies.push(narrow(&|block| flow.dominates(entry, block)));
            earlier = &earlier[..earlier.iter().take_while(|&&inner| !flow.dominates(inner, entry)).count()];
        }
        copies
    }

    /// rustc works out a whole condition and then branches. clang branches from inside one that holds
    /// `?:`, or a macro with `&&`.
    fn branches_once(&self, atom: &Atom) -> bool {
        match atom.shape {
            Shape::Pattern(_) => false,
            Shape::Iteration(_) => true,
            _ => self.function.is_rust,
        }
    }

    fn candidates(&self, atom: &Atom) -> Vec<usize> {
        let extent = match &atom.shape {
            Shape::Pattern(pattern) => atom.extent.start..pattern.end,
            Shape::Iteration(start) => through(*start, *start),
            _ if self.function.is_rust => through(atom.reach.start, atom.extent.start),
            _ => atom.reach.clone(),
        };
        let sites = self.view.sites_in(&extent, self.decision.owner).filter(|&op| self.kind(op) != Kind::Select);
        let mut blocks: Vec<usize> = sites.map(|op| self.function.code.ops[op].block).collect();
        // clang's branch on a folded condition has the position of another.
        blocks.retain(|&block| self.function.is_rust || self.function.code.fixed_arm(block).is_none());
        blocks.sort_unstable();
        blocks
    }

    /// Whether an atom that has no branch can be one that the compiler folded.
    pub(super) fn may_be_folded(&self, atom: &Atom) -> bool {
        let is_work = |op: usize| matches!(self.kind(op), Kind::Load(_) | Kind::Call(_));
        atom.may_be_constant && atom.conditions.len() == 1 && !self.view.all_ops_in(&atom.extent).any(is_work)
    }

    pub(super) fn lies_in(&self, op: usize, extent: &Extent) -> bool {
        self.view.point(op).is_some_and(|point| extent.contains(&point))
    }
}
