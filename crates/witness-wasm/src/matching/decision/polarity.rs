//! Tells true from false by where an edge leads, at an atom whose edges all leave the decision.

use super::Matcher;
use crate::read::{Edge, Kind};
use witness_outline::{Atom, Role, Shape};

/// What the code beyond some edges says of their outcomes.
pub enum Signs {
    Show(Vec<bool>),
    Absent,
    Conflict,
}

impl Matcher<'_> {
    /// The outcome on each of `leaving`, given the `known` outcomes of other edges.
    pub(super) fn outcomes(&self, leaving: &[Edge], known: &[(Edge, bool)]) -> Signs {
        let mut votes = Vec::new();
        for &edge in leaving {
            let shared = known.iter().find(|(other, _)| self.destination(*other) == self.destination(edge));
            let [by_company, by_arm] = [shared.map(|&(_, outcome)| outcome), self.arm_entered(edge)];
            if by_company.zip(by_arm).is_some_and(|(a, b)| a != b) {
                return Signs::Conflict;
            }
            votes.push(by_company.or(by_arm));
        }
        let Some(&seen) = votes.iter().flatten().next() else { return Signs::Absent };
        // The edges without a sign have the other outcome, if they all lead to one place.
        let mut silent =
            leaving.iter().zip(&votes).filter(|(_, vote)| vote.is_none()).map(|(&edge, _)| self.destination(edge));
        if let Some(place) = silent.next()
            && (silent.any(|other| other != place) || votes.contains(&Some(!seen)))
        {
            return Signs::Conflict;
        }
        Signs::Show(votes.into_iter().map(|vote| vote.unwrap_or(!seen)).collect())
    }

    /// The outcome whose arm holds the first code after `edge`.
    pub(super) fn arm_entered(&self, edge: Edge) -> Option<bool> {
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
        if self.binds(edge, &blocks) {
            return Some(true);
        }
        // Bindings, clean-up and jumps are put on the decision itself, or on the keyword before it.
        let is_elsewhere = |op: usize| self.view.point(op).is_some_and(|point| !decision.holds(point));
        let first = ops.find(|&op| arm_of(op).is_some() || is_elsewhere(op) && code.kind(op) != Kind::Jump);
        // A loop with an empty body goes back to its test, perhaps after clean-up.
        let goes_back = |&block: &usize| {
            block <= edge.from
                && (first.is_none()
                    || decision.arms[1].is_none()
                        && !(code.blocks[block].ops.start..code.last(edge.from)).any(is_elsewhere))
        };
        let by_arm = first.and_then(arm_of).map(|arm| arm == 1);
        by_arm.or_else(|| (decision.role == Role::Loop && blocks.iter().any(goes_back)).then_some(true))
    }

    /// Whether the way from `edge` starts by binding the names of a pattern, which it does only once that has matched.
    fn binds(&self, edge: Edge, way: &[usize]) -> bool {
        let [Atom { shape: Shape::Pattern(pattern), .. }] = &self.decision.atoms[..] else { return false };
        let code = &self.function.code;
        let onward = way.iter().take_while(|&&block| block > edge.from);
        let mut ops = onward.flat_map(|&block| code.blocks[block].ops.clone());
        // Comparing with the next alternative has the pattern's position too, and may have lost its branch.
        let compares = ops.clone().any(|op| matches!(code.kind(op), Kind::Call(_)) && self.lies_in(op, pattern));
        let first = ops.find(|&op| !code.kind(op).is_passage() && self.view.point(op).is_some());
        !compares && first.is_some_and(|op| self.lies_in(op, pattern))
    }
}
