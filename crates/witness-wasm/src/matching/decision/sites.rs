//! Which branches test which atom, in which copy of the decision.

use super::Matcher;
use crate::find::is_impossible;
use crate::read::Kind;
use witness_outline::{Atom, Role, Shape};

/// The most blocks that are passed within one atom.
const MAX_WALK: usize = 256;

/// For each atom, the blocks that end in a branch that may settle it.
type Sites = Vec<Vec<usize>>;

impl Matcher<'_> {
    pub(super) fn copies(&self) -> Vec<Sites> {
        let candidates: Sites = self.decision.atoms.iter().map(|atom| self.candidates(atom)).collect();
        if self.function.habits.repeats_decisions { self.repeated(&candidates) } else { vec![self.single(candidates)] }
    }

    /// clang branches from inside an atom that holds `?:`, or a macro with `&&`, so an atom keeps all of its branches.
    fn single(&self, mut candidates: Sites) -> Sites {
        let atoms = &self.decision.atoms;
        // What clang adds after the last atom has the position of the first.
        let rest = atoms[0].reach.end..self.decision.quote.extent.end;
        let in_later_atom = |&op: &usize| {
            let after = atoms.partition_point(|atom| Some(atom.extent.start) <= self.view.point(op));
            after > 1 && self.lies_in(op, &atoms[after - 1].extent)
        };
        if let Some(next) = self.view.ops_in(&rest, self.decision.owner).filter(in_later_atom).min() {
            candidates[0].retain(|&block| block < self.function.code.ops[next].block);
        }
        // So does the value of `?:`, which a decision around it may test.
        let arms = self.decision.arms.iter().flatten().filter(|_| self.decision.role == Role::Ternary);
        if let Some(next) = arms
            .flat_map(|arm| self.view.ops_in(arm, self.decision.owner))
            .map(|op| self.function.code.ops[op].block)
            .max()
        {
            candidates[0].retain(|&block| block < next);
        }
        if let Shape::Iteration(_) = atoms[0].shape {
            candidates[0] = Vec::from_iter(candidates[0].pop());
        }
        candidates
    }

    /// A copy starts at each evaluation of the first atom that has code, and has the next evaluation of each later one.
    fn repeated(&self, candidates: &Sites) -> Vec<Sites> {
        let (atoms, flow) = (&self.decision.atoms, self.function.source_flow());
        let evaluations: Vec<Sites> =
            atoms.iter().zip(candidates).map(|(atom, blocks)| self.evaluations(atom, blocks)).collect();
        let Some(first) = evaluations.iter().position(|all| !all.is_empty()) else { return vec![candidates.clone()] };
        let copy = |entry: &Vec<usize>| {
            let mut latest = entry[0];
            let of_atom = |(index, all): (usize, &Sites)| {
                let next = all.iter().find(|blocks| blocks[0] > latest && flow.dominates(entry[0], blocks[0]));
                let blocks = if index == first { entry.clone() } else { next.cloned().unwrap_or_default() };
                latest = blocks.last().copied().unwrap_or(latest);
                // rustc works out a whole condition and then branches, unless it is a pattern or another crate's macro.
                match &atoms[index].shape {
                    Shape::Pattern(_) => blocks,
                    Shape::Macro(name) if name != "matches" => blocks,
                    _ => Vec::from_iter(blocks.last().copied()),
                }
            };
            evaluations.iter().enumerate().map(of_atom).collect()
        };
        evaluations[first].iter().map(copy).collect()
    }

    /// Groups the branches of an atom that lead to one another without leaving it.
    fn evaluations(&self, atom: &Atom, blocks: &[usize]) -> Sites {
        let code = &self.function.code;
        let is_pattern = matches!(atom.shape, Shape::Pattern(_));
        let leaves = |op: usize| {
            let is_outside = !self.kind(op).is_passage()
                && self.view.point(op).is_some_and(|at| !(atom.reach.start..=atom.reach.end).contains(&at));
            is_outside && (self.decision.is_in_macro || self.decision.is_composed || !atom.has_macro || is_pattern)
        };
        let mut groups: Sites = Vec::new();
        let mut reached: Vec<(usize, usize)> = Vec::new();
        for &block in blocks {
            let group = reached.iter().find(|(known, _)| *known == block).map_or(groups.len(), |(_, group)| *group);
            groups.resize_with(groups.len().max(group + 1), Vec::new);
            groups[group].push(block);
            let (mut pending, mut seen) = (vec![block], Vec::new());
            while let Some(from) = pending.pop().filter(|_| seen.len() < MAX_WALK) {
                for next in
                    code.edges(from).filter(|&edge| !is_impossible(self.function, edge)).map(|edge| code.target(edge))
                {
                    if next > from && !seen.contains(&next) && !code.blocks[next].ops.clone().any(leaves) {
                        seen.push(next);
                        pending.push(next);
                    }
                }
            }
            reached.extend(seen.into_iter().map(|next| (next, group)));
        }
        groups
    }

    fn candidates(&self, atom: &Atom) -> Vec<usize> {
        let extent = match &atom.shape {
            Shape::Pattern(pattern) => atom.extent.start..pattern.end,
            Shape::Iteration(start) => start.alone(),
            _ if self.function.habits.places_branch_on_condition => atom.reach.start..atom.extent.start.next(),
            _ => atom.reach.clone(),
        };
        let sites = self.view.sites_in(&extent, atom.owner).filter(|&op| self.kind(op) != Kind::Select);
        let mut blocks: Vec<usize> = sites.map(|op| self.function.code.ops[op].block).collect();
        // A branch on a folded condition can have the position of another.
        blocks.retain(|&block| self.function.code.fixed_arm(block).is_none());
        blocks.sort_unstable();
        blocks
    }
}
