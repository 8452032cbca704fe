//! Tells true from false by where an edge leads, at an atom whose edges all leave the decision.

use witness_outline::{Arm, Atom, Decision, Role, Shape};

use super::Fitter;
use super::shape::Exit;
use crate::read::{BlockId, Edge, OpId, OpKind};

/// What the code beyond some edges says of their outcomes.
pub enum Polarity {
    Known(Vec<bool>),
    Unknown,
    Contradictory,
}

impl Fitter<'_> {
    /// The outcome on each of `leaving`. An edge shows it by the arm that it enters, or by joining a `known` exit.
    pub(super) fn polarity(&self, leaving: &[Edge], known: &[Exit]) -> Polarity {
        let mut shown: Vec<Option<bool>> = Vec::new();
        for &edge in leaving {
            let joined = known.iter().find(|(other, _)| self.destination(*other) == self.destination(edge));
            match (joined.map(|&(_, outcome)| outcome), self.arm_entered(edge)) {
                (Some(by_join), Some(by_arm)) if by_join != by_arm => return Polarity::Contradictory,
                (by_join, by_arm) => shown.push(by_join.or(by_arm)),
            }
        }
        let Some(&first) = shown.iter().flatten().next() else { return Polarity::Unknown };
        // The edges that show nothing have the other outcome, if they all lead to one place.
        let silent = leaving.iter().zip(&shown).filter(|(_, outcome)| outcome.is_none());
        let places: Vec<BlockId> = silent.map(|(&edge, _)| self.destination(edge)).collect();
        if !places.is_empty() && (places.iter().any(|&place| place != places[0]) || shown.contains(&Some(!first))) {
            return Polarity::Contradictory;
        }
        Polarity::Known(shown.into_iter().map(|outcome| outcome.unwrap_or(!first)).collect())
    }

    /// The outcome whose arm holds the first code after `edge`.
    pub(super) fn arm_entered(&self, edge: Edge) -> Option<bool> {
        let path = self.checks.straight_line(self.function, self.code.target(edge));
        if self.decision.role == Role::Assert {
            return self.fails_assertion(&path).then_some(false);
        }
        if self.binds_pattern(edge, &path) {
            return Some(true);
        }
        // Bindings, clean-up and jumps are put on the decision itself, or on the keyword before it.
        let is_telling = |&op: &OpId| {
            self.arm_at(op).is_some()
                || self.is_elsewhere(op) && self.code.kind(op) != OpKind::Jump && !self.binds_after_guard(op)
        };
        let first = self.code.ops_along(&path).find(is_telling);
        if let Some(outcome) = first.and_then(|op| self.arm_at(op)) {
            return Some(outcome);
        }
        // After `if … { break }`, the false arm is the start of the loop, which may hold no code but the test.
        let starts_loop = self.decision.arms[0].as_ref().is_some_and(|arm| arm.end <= self.decision.start());
        let until_test = || self.code.ops_along(&path).take_while(|&op| Some(op) != first);
        if starts_loop
            && path.iter().any(|&block| block <= edge.from)
            && until_test().any(|op| op == self.code.terminator(edge.from))
        {
            return Some(false);
        }
        // A loop with an empty body goes back to its test, perhaps after clean-up.
        let goes_round =
            |&block: &BlockId| block <= edge.from && (first.is_none() || self.is_loop_of_only_the_test(block, edge));
        (self.decision.role == Role::Loop && path.iter().any(goes_round)).then_some(true)
    }

    /// The outcome whose arm holds `op`.
    fn arm_at(&self, op: OpId) -> Option<bool> {
        let holds = |outcome: &bool| {
            let (Decision { arms, arguments_in_arms, .. }, index) = (self.decision, usize::from(*outcome));
            arms[index].iter().chain(&arguments_in_arms[index]).any(|part| self.view.lies_in(op, part))
        };
        [false, true].into_iter().find(holds)
    }

    /// The names of an arm's pattern get their values once its guard holds.
    fn binds_after_guard(&self, op: OpId) -> bool {
        let Some(guard) = &self.decision.guard else { return false };
        let mut arms = self.sources.outlined(guard.start.file).matches.iter().flat_map(|own| &own.arms);
        let is_binding = |arm: &Arm| arm.alternatives.is_empty() && self.view.lies_in(op, &arm.quote.extent);
        arms.find(|arm| arm.guard.as_ref() == Some(guard)).is_some_and(is_binding)
    }

    fn is_elsewhere(&self, op: OpId) -> bool {
        self.view.point(op).is_some_and(|point| !self.decision.holds(point))
    }

    fn is_loop_of_only_the_test(&self, header: BlockId, edge: Edge) -> bool {
        let mut ops = witness_outline::index::each(self.code.blocks[header].ops.start..self.code.terminator(edge.from));
        self.decision.arms[1].is_none() && !ops.any(|op| self.is_elsewhere(op))
    }

    /// Whether `path` ends in the assertion's own panic.
    fn fails_assertion(&self, path: &[BlockId]) -> bool {
        let Some(&last) = path.last() else { return false };
        let panics = |blocks: &[BlockId]| {
            let last_call = self.code.ops_along(blocks).rfind(|&op| self.code.kind(op).is_call());
            last_call.is_some_and(|call| self.arm_at(call).is_some())
        };
        if self.code.successors(last).is_empty() {
            return panics(path);
        }
        // Its message may hold choices. All of them lie in the assertion, and end in its panic.
        let flow = self.function.source_flow();
        let beyond: Vec<BlockId> = self
            .code
            .blocks
            .keys()
            .filter(|&block| block >= last && flow.is_reachable(block) && flow.dominates(last, block))
            .collect();
        let is_inside = |block: &BlockId| match self.code.successors(*block) {
            [] => self.code.kind(self.code.terminator(*block)) == OpKind::Unreachable,
            next => next.iter().all(|own| beyond.binary_search(own).is_ok()),
        };
        beyond.iter().all(is_inside)
            && beyond.iter().any(|&block| self.code.successors(block).is_empty() && panics(&[block]))
    }

    /// Whether `path` starts by binding the names of a pattern, which it does only once that has matched.
    fn binds_pattern(&self, edge: Edge, path: &[BlockId]) -> bool {
        let [Atom { shape: Shape::Pattern(pattern, _), .. }] = &self.decision.atoms[..] else { return false };
        let onward = path.iter().take_while(|&&block| block > edge.from).count();
        let mut ops = self.code.ops_along(&path[..onward]);
        // Comparing with the next alternative has the pattern's position too, and may have lost its branch.
        let compares = ops.clone().any(|op| self.code.kind(op).is_call() && self.view.lies_in(op, pattern));
        let first = ops.find(|&op| self.code.kind(op).does_work() && self.view.point(op).is_some());
        !compares && first.is_some_and(|op| self.view.lies_in(op, pattern))
    }
}
