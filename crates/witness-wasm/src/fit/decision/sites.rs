//! Which branches test which atom, in which copy of the decision.

use std::collections::HashMap;

use witness_outline::index::PrimaryMap;
use witness_outline::{Atom, AtomId, DecisionId, Operand, PartOf, Role, Shape};

use super::Fitter;
use crate::find::is_impossible;
use crate::fit::arms::by_tested_value;
use crate::read::{BlockId, OpId, OpKind, Sink};

/// The most blocks that are passed within one atom.
const MAX_WALK: usize = 256;

/// For each atom, the blocks that end in a branch that may settle it, in order.
pub type Sites = PrimaryMap<AtomId, Vec<BlockId>>;

/// The branches that one evaluation of an atom can pass, in order.
type Evaluation = Vec<BlockId>;

impl Fitter<'_> {
    pub(super) fn copies(&self) -> Vec<Sites> {
        let candidates: Sites = self.decision.atoms.iter().map(|atom| self.candidates(atom)).collect();
        if self.function.habits.repeats_decisions {
            self.each_copy(candidates)
        } else {
            vec![self.only_copy(candidates)]
        }
    }

    /// Every branch at the atom's position.
    fn candidates(&self, atom: &Atom) -> Vec<BlockId> {
        let extent = match &atom.shape {
            Shape::Pattern(pattern, _) => atom.extent.start..pattern.end,
            Shape::Iteration(start) => start.alone(),
            _ if self.function.habits.places_branch_on_condition => atom.reach.start..atom.extent.start.next(),
            _ => atom.reach.clone(),
        };
        let sites = self.view.sites_in(&extent, atom.owner).filter(|&op| self.code.kind(op) != OpKind::Select);
        // In `matches!`, what is matched comes between the two.
        let is_own = |&op: &OpId| match &atom.shape {
            Shape::Pattern(pattern, _) => {
                self.view.lies_in(op, pattern) || self.view.lies_in(op, &atom.extent.start.alone())
            }
            _ => true,
        };
        let sites = sites.filter(is_own).filter(|&op| self.tested_by.is_none_or(|test| op < test));
        let mut blocks: Vec<BlockId> = sites.map(|op| self.code.block_of(op)).collect();
        blocks.extend(self.tests_of_value(atom));
        // A branch on a folded condition can have the position of another.
        blocks.retain(|&block| self.code.fixed_edge(block).is_none());
        blocks.sort_unstable();
        blocks.dedup();
        blocks
    }

    /// The logic inside an atom leaves its value in a local. A cast may need no instruction, and the branch on that local then
    /// has nothing of the atom's position.
    fn tests_of_value(&self, atom: &Atom) -> Vec<BlockId> {
        let code = self.code;
        // Nothing tests the last value of a decision that yields one.
        let is_tested = self.decision.role != Role::Value || atom.extent != self.atom(self.last_id()).extent;
        if !is_tested || matches!(atom.operand, Operand::Condition) || self.function.habits.places_branch_on_condition {
            return Vec::new();
        }
        let test_of = |write: OpId| {
            let OpKind::Write(Sink::Local(local)) = code.kind(write) else { return None };
            let meeting = *self.checks.straight_line(self.function, code.block_of(write)).last()?;
            let site = code.ops_of(meeting).next_back().filter(|&op| code.kind(op).is_branch())?;
            (code.kind(code.tested(site)?.0) == OpKind::Get(local)).then_some(meeting)
        };
        self.view.all_ops_in(&atom.reach).filter_map(test_of).collect()
    }

    /// clang branches from inside an atom that holds `?:`, or a macro with `&&`, so an atom keeps all of its branches.
    /// Only the first atom has others at its position, which come later in the code.
    fn only_copy(&self, mut sites: Sites) -> Sites {
        let (decision, atoms) = (self.decision, &self.decision.atoms);
        if decision.variant.is_some() && atoms.windows(2).any(|pair| pair[0].extent.start >= pair[1].extent.start) {
            return self.one_for_each_of_pack(sites);
        }
        let first = &mut sites[AtomId::FIRST];
        // What clang adds after the last atom.
        let is_in_later_atom = |&op: &OpId| {
            let started = atoms.partition_point(|atom| Some(atom.extent.start) <= self.view.point(op));
            started > 1 && self.view.lies_in(op, &atoms[started - 1].extent)
        };
        let rest = atoms[0].reach.end..decision.quote.extent.end;
        if let Some(next) = self.view.ops_in(&rest, decision.owner).filter(is_in_later_atom).min() {
            first.retain(|&block| block < self.code.block_of(next));
        }
        // A test of the value of `?:`, by a decision around it.
        if decision.role == Role::Ternary
            && let Some(last) =
                decision.arms.iter().flatten().flat_map(|arm| self.view.ops_in(arm, decision.owner)).max()
        {
            first.retain(|&block| block < self.code.block_of(last));
        }
        // A range-based `for` tests its iterator last.
        if let Shape::Iteration(_) = atoms[0].shape {
            *first = Vec::from_iter(first.pop());
        }
        sites
    }

    /// The operands of a pack share their text, so its branches are theirs in turn.
    fn one_for_each_of_pack(&self, mut sites: Sites) -> Sites {
        for id in self.atom_ids() {
            let copies = || self.atom_ids().filter(|&other| self.atom(other).extent == self.atom(id).extent);
            let rank = copies().take_while(|&other| other != id).count();
            // Branches that are left over stay with the last, which then does not fit.
            let count = if copies().next_back() == Some(id) { usize::MAX } else { 1 };
            sites[id] = sites[id].iter().copied().skip(rank).take(count).collect();
        }
        sites
    }

    /// A copy starts at each evaluation of the first atom that has code, and has the next evaluation of each later one.
    fn each_copy(&self, candidates: Sites) -> Vec<Sites> {
        let evaluations: PrimaryMap<AtomId, Vec<Evaluation>> =
            candidates.iter().map(|(id, blocks)| self.evaluations(self.atom(id), blocks)).collect();
        let Some(first) = self.atom_ids().find(|&id| !evaluations[id].is_empty()) else { return vec![candidates] };
        let flow = self.function.source_flow();
        let recurs = self.atom_ids().any(|id| id != first && self.atom(id).extent == self.atom(first).extent);
        let mut copies = Vec::new();
        for entry in &evaluations[first] {
            // Another decision can have tests at the first atom's position. The rest belong to the last before them.
            let is_later_ones = |block: BlockId| {
                let mut between = evaluations[first].iter().filter(|other| entry[0] < other[0] && other[0] < block);
                !recurs && between.any(|other| flow.dominates(other[0], block))
            };
            let mut sites = Sites::new();
            let mut latest = entry[0];
            for (id, all) in &evaluations {
                let follows = |blocks: &&Evaluation| blocks[0] > latest && flow.dominates(entry[0], blocks[0]);
                let own = if id == first {
                    Some(entry)
                } else {
                    all.iter().find(follows).filter(|own| !is_later_ones(own[0]))
                };
                let own = own.map_or(&[][..], Vec::as_slice);
                latest = own.last().copied().unwrap_or(latest);
                sites.push(settling(self.atom(id), own).to_vec());
            }
            copies.push(sites);
        }
        copies
    }

    /// Groups the branches of an atom that lead to one another without leaving it.
    fn evaluations(&self, atom: &Atom, blocks: &[BlockId]) -> Vec<Evaluation> {
        if self.has_one_branch(atom) {
            return blocks.iter().map(|&block| vec![block]).collect();
        }
        let mut evaluations: Vec<Evaluation> = Vec::new();
        let mut reached_by: HashMap<BlockId, usize> = HashMap::new();
        for &block in blocks {
            let evaluation = reached_by.get(&block).copied().unwrap_or_else(|| {
                evaluations.push(Vec::new());
                evaluations.len() - 1
            });
            evaluations[evaluation].push(block);
            for next in self.reached_within(atom, block) {
                reached_by.entry(next).or_insert(evaluation);
            }
        }
        match atom.shape {
            Shape::Pattern(_, part) if part.count > 1 => {
                evaluations.iter().filter_map(|all| self.tests_of_part(all, part)).collect()
            }
            _ => evaluations,
        }
    }

    /// In a macro, one expansion can lead straight to the next. If nothing inside the atom branches, each branch at its
    /// position is another expansion's.
    fn has_one_branch(&self, atom: &Atom) -> bool {
        let (decision, outline) = (self.decision, self.sources.outlined(atom.extent.start.file));
        let is_inside = |id: DecisionId| {
            atom.extent.contains(&outline.decisions[id].start())
                && outline.decisions[id].quote.extent.end < atom.extent.end
        };
        (decision.is_in_macro || decision.is_composed)
            && matches!((&atom.shape, &atom.operand), (Shape::Comparison { .. } | Shape::Plain, Operand::Condition))
            && !atom.has_macro
            && !outline.has_jump_in(&atom.extent, atom.owner)
            && !outline.decisions_in(&atom.extent).any(is_inside)
            && outline.matches_in(&atom.extent).next().is_none()
    }

    /// The parts of a pattern share one position. Each tests another value, and they do so in turn.
    fn tests_of_part(&self, all: &[BlockId], part: PartOf) -> Option<Evaluation> {
        let groups = by_tested_value(self.function, all)?;
        if part.values.map_or(groups.len() < part.count, |values| values != groups.len()) {
            return None;
        }
        if part.is_last() {
            return Some(groups[part.index..].concat());
        }
        // A part leads on to the next in one way. Otherwise this is a test of the last, and some part had none.
        let own = &groups[part.index];
        let next_test = |block: &BlockId| {
            let path = self.checks.straight_line(self.function, *block);
            path.into_iter().find(|block| all.contains(block)).filter(|block| !own.contains(block))
        };
        let mut onward = own.iter().flat_map(|&block| self.code.successors(block)).filter_map(next_test);
        let first = onward.find(|&block| block > own[0])?;
        onward.all(|block| block == first || block < own[0]).then(|| own.clone())
    }

    /// The later blocks that `start` leads to without running code from outside the atom.
    fn reached_within(&self, atom: &Atom, start: BlockId) -> Vec<BlockId> {
        let code = self.code;
        // A macro in the atom has its code elsewhere.
        let may_lie_anywhere = atom.has_macro
            && !self.decision.is_in_macro
            && !self.decision.is_composed
            && !matches!(atom.shape, Shape::Pattern(..));
        let is_outside = |op: OpId| {
            let is_elsewhere = self.view.point(op).is_some_and(|at| !(atom.reach.start..=atom.reach.end).contains(&at));
            is_elsewhere && code.kind(op).does_work() && !may_lie_anywhere
        };
        let (mut pending, mut reached) = (vec![start], Vec::new());
        while reached.len() < MAX_WALK
            && let Some(from) = pending.pop()
        {
            for next in
                code.edges(from).filter(|&edge| !is_impossible(self.function, edge)).map(|edge| code.target(edge))
            {
                if next > from && !reached.contains(&next) && !code.ops_of(next).any(is_outside) {
                    reached.push(next);
                    pending.push(next);
                }
            }
        }
        reached
    }
}

/// rustc works out a whole condition and then branches, unless it is a pattern or another crate's macro.
fn settling<'e>(atom: &Atom, evaluation: &'e [BlockId]) -> &'e [BlockId] {
    match &atom.shape {
        Shape::Pattern(..) => evaluation,
        Shape::Macro(name) if name != "matches" => evaluation,
        _ => &evaluation[evaluation.len().saturating_sub(1)..],
    }
}
