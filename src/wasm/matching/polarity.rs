//! Tells true from false where the graph cannot: at an atom whose edges both leave the decision.

use super::Subject;
use crate::source::{Relation, Role, Shape};
use crate::wasm::find::Reading;
use crate::wasm::read::{Edge, Kind};

impl Subject<'_> {
    /// The outcome on each of `leaving`, given the `known` outcomes of other edges.
    /// `None` if the signs conflict, and `Some(None)` if there are none.
    pub(super) fn outcomes(&self, leaving: &[Edge], known: &[(Edge, bool)]) -> Option<Option<Vec<bool>>> {
        let mut votes = Vec::new();
        for &edge in leaving {
            let shared = known.iter().find(|(other, _)| self.destination(*other) == self.destination(edge));
            let [by_company, by_arm] = [shared.map(|&(_, outcome)| outcome), self.arm_entered(edge)];
            if by_company.zip(by_arm).is_some_and(|(a, b)| a != b) {
                return None;
            }
            votes.push(by_company.or(by_arm));
        }
        let Some(&seen) = votes.iter().flatten().next() else { return Some(None) };
        // The edges without a sign have the other outcome, if they all lead to one place.
        let mut silent =
            leaving.iter().zip(&votes).filter(|(_, vote)| vote.is_none()).map(|(&edge, _)| self.destination(edge));
        if let Some(place) = silent.next()
            && (silent.any(|other| other != place) || votes.contains(&Some(!seen)))
        {
            return None;
        }
        Some(Some(votes.into_iter().map(|vote| vote.unwrap_or(!seen)).collect()))
    }

    /// The outcome whose arm holds the first code after `edge`.
    fn arm_entered(&self, edge: Edge) -> Option<bool> {
        let (code, decision) = (&self.function.code, self.decision);
        let blocks = self.guards.straight_line(self.function, code.target(edge));
        let mut ops = blocks.iter().flat_map(|&block| code.blocks[block].ops.clone());
        let arm_of =
            |op: usize| decision.arms.iter().position(|arm| arm.as_ref().is_some_and(|arm| self.lies_in(op, arm)));
        if decision.role == Role::Assert {
            let panics = code.blocks[*blocks.last()?].next.is_empty();
            let call = ops.rfind(|&op| matches!(code.kind(op), Kind::Call(_))).filter(|_| panics)?;
            return arm_of(call).map(|_| false);
        }
        // Bindings, clean-up and jumps are put on the decision itself, or on the keyword before it.
        let is_elsewhere = |op: usize| {
            self.view.point(op).is_some_and(|point| !(decision.extent.start..=decision.extent.end).contains(&point))
        };
        match ops.find(|&op| arm_of(op).is_some() || is_elsewhere(op) && code.kind(op) != Kind::Jump) {
            Some(op) => arm_of(op).map(|arm| arm == 1),
            // A loop with an empty body goes straight back to its test.
            None => (decision.role == Role::Loop && blocks.iter().any(|&block| block <= edge.from)).then_some(true),
        }
    }

    /// The atom's value on each of the two edges of its one branch, from the operation that is tested.
    pub(super) fn by_operation(&self, atom: usize, leaving: &[Edge]) -> Option<Vec<bool>> {
        let [Edge { from, arm: 0 }, other] = *leaving else { return None };
        let site = self.function.code.last(from);
        let taken = self.true_when_nonzero(atom, site).filter(|_| other.from == from && self.kind(site).is_branch())?;
        Some(vec![taken, !taken])
    }

    /// Whether the operand of `site` is the atom's value, or its opposite.
    fn true_when_nonzero(&self, atom: usize, site: usize) -> Option<bool> {
        let (function, code) = (self.function, &self.function.code);
        let atom = &self.decision.atoms[atom];
        let (core, negated) = code.tested(site)?;
        // An inlined function's `== 0` is folded into the branch, and leaves no trace.
        let mut block = code.blocks[code.ops[site].block].ops.clone();
        let is_inlined = |op: usize| function.origins[op].frame != self.view.frame;
        let is_own_comparison = matches!(code.kind(core), Kind::Compare(_)) && !is_inlined(core);
        if !is_own_comparison && block.any(|op| is_inlined(op) && self.lies_in(op, &atom.reach)) {
            return None;
        }
        let same = match (&atom.shape, code.kind(core)) {
            (&Shape::Comparison { relation, .. }, Kind::Compare(compiled)) if compiled == relation => true,
            (&Shape::Comparison { relation, .. }, Kind::Compare(compiled)) if compiled == relation.opposite() => false,
            (_, Kind::Compare(_)) => return None,
            (&Shape::Comparison { relation: relation @ (Relation::Eq | Relation::Ne), with_zero }, _)
                if with_zero || !function.is_rust =>
            {
                relation == Relation::Ne
            }
            (Shape::Plain, _) => true,
            (Shape::Call(name), Kind::Call(_)) if function.callee(core) == Some(name) => true,
            _ => return None,
        };
        Some(same != negated)
    }

    /// clang turns `c ? 4 : 5` into a `select`.
    pub(super) fn lone_select(&self) -> Option<Reading> {
        let (code, decision) = (&self.function.code, self.decision);
        let atom = &decision.atoms[0];
        let selects = self.view.sites_in(&atom.reach, decision.owner).filter(|&op| self.kind(op) == Kind::Select);
        let select = selects.max().filter(|_| decision.role == Role::Ternary)?;
        let [_, if_zero, if_nonzero] = code.ops[select].operands.map(|op| code.constant(op));
        let is_arm = |outcome: bool| {
            let [own, other] = [outcome, !outcome].map(|outcome| decision.literal_arms[usize::from(outcome)]);
            if_zero != if_nonzero && (own.is_some() && own == if_nonzero || other.is_some() && other == if_zero)
        };
        let by_arms = [true, false].into_iter().find(|&outcome| is_arm(outcome)).map(|outcome| outcome != atom.negated);
        Some(Reading::operand(select, !by_arms.or_else(|| self.true_when_nonzero(0, select))?))
    }
}
