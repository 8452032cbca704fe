//! Tells true from false by the operation that is tested, where nothing else does.
//!
//! LLVM folds a last `== 0` into the branch, so any negation that the atom's text does not show would invert the table.

use witness_outline::{Atom, AtomId, Relation, Role, Shape};

use super::Fitter;
use crate::find::Reading;
use crate::read::{Edge, OpId, OpKind};

/// Parts of the names of functions behind an overloaded `==`, `!=` or `!`.
const OVERLOADS: [&str; 4] = ["operator==", "operator!", "PartialEq", "::Not>"];

impl Fitter<'_> {
    /// The atom's value on each of the two edges of its one branch.
    pub(super) fn by_operation(&self, atom: AtomId, leaving: &[Edge]) -> Option<Vec<bool>> {
        let [taken @ Edge { way: 0, .. }, other] = *leaving else { return None };
        let site = self.code.terminator(taken.from);
        if other.from != taken.from || !self.code.kind(site).is_branch() {
            return None;
        }
        let when_taken = self.is_true_when_nonzero(self.atom(atom), site)?;
        Some(vec![when_taken, !when_taken])
    }

    /// Whether the operand of `site` is the atom's value, or its opposite. `None` if that is not certain.
    fn is_true_when_nonzero(&self, atom: &Atom, site: OpId) -> Option<bool> {
        let (tested, negated) = self.code.tested(site)?;
        if !self.negates_only_as_written(atom, site) {
            return None;
        }
        // An inlined function's `== 0` leaves no trace.
        let is_inlined_call =
            |op: OpId| self.function.origins[op].frame != self.view.frame && self.view.lies_in(op, &atom.reach);
        if !self.is_own_comparison(atom, tested) && self.code.ops_of(self.code.block_of(site)).any(is_inlined_call) {
            return None;
        }
        Some(self.has_sense_of(atom, tested, site)? != negated)
    }

    /// Whether `tested` is nonzero when the atom is true, or when it is false.
    fn has_sense_of(&self, atom: &Atom, tested: OpId, site: OpId) -> Option<bool> {
        let (code, uses_locals) = (self.code, self.function.habits.keeps_variables_in_locals);
        match (&atom.shape, code.kind(tested)) {
            (&Shape::Comparison { relation, .. }, OpKind::Compare(compiled))
                if self.is_own_comparison(atom, tested) =>
            {
                (compiled == relation || compiled == relation.opposite()).then_some(compiled == relation)
            }
            (_, OpKind::Compare(_)) => None,
            (_, OpKind::Call(_)) if self.is_own_overload(atom, tested) => Some(true),
            // clang loads each variable, so this is the result of something in an earlier block.
            (_, OpKind::Get(_)) if !uses_locals => None,
            // The comparison with zero was folded into the branch.
            (&Shape::Comparison { relation: relation @ (Relation::Eq | Relation::Ne), with_zero, .. }, _) => {
                (with_zero || !uses_locals).then_some(relation == Relation::Ne)
            }
            // After `let done = n == 0`, `if done` tests `n`. A real `bool` has its lowest bit taken first.
            (Shape::Plain | Shape::Truth, _) => {
                let is_masked = code.layers(code.operand(site)?).any(|(op, _)| code.kind(op) == OpKind::And);
                (is_masked || !uses_locals).then_some(true)
            }
            _ => None,
        }
    }

    /// In a C++ template, a comparison may call the very operator that it spells.
    fn is_own_overload(&self, atom: &Atom, call: OpId) -> bool {
        let Shape::Comparison { relation, operator, .. } = atom.shape else { return false };
        let called = || self.function.callee(call)?.split_once("operator")?.1.split(['(', ' ']).next();
        self.view.point(call) == Some(operator) && called().and_then(Relation::written_as) == Some(relation)
    }

    /// rustc puts a comparison where it starts, and clang on its operator.
    fn is_own_comparison(&self, atom: &Atom, op: OpId) -> bool {
        let Shape::Comparison { operator, .. } = atom.shape else { return false };
        let is_placed = if self.function.habits.places_branch_on_condition {
            // At the top of a loop, only the branch has a position.
            self.function.position(op).is_none() || self.view.lies_in(op, &atom.reach)
        } else {
            self.function.position(op).is_some() && self.view.point(op) == Some(operator)
        };
        let compares = matches!(self.code.kind(op), OpKind::Compare(_) | OpKind::Eqz);
        is_placed && compares && self.function.origins[op].frame == self.view.frame
    }

    /// Whether all that negates the value on its way to `site` is the branch itself, or the atom's own `!` or `==`.
    fn negates_only_as_written(&self, atom: &Atom, site: OpId) -> bool {
        let (code, view) = (self.code, self.view);
        let Some(operand) = code.operand(site) else { return false };
        let negates = |op: OpId| code.peel(op).is_some_and(|(_, flips)| flips);
        let is_written = |op: OpId| match code.kind(op) {
            OpKind::Eqz if op == operand => view.point(op).is_none_or(|at| Some(at) == view.point(site)),
            OpKind::Xor => view.lies_in(op, &atom.reach) && !view.lies_in(op, &atom.extent),
            _ => self.is_own_comparison(atom, op),
        };
        let has_unwritten_layer = code.layers(operand).any(|(op, _)| negates(op) && !is_written(op));
        // Clean-up can come between a comparison and its branch. `eqz` there is the clean-up's own test.
        let is_earlier = |op: OpId| code.block_of(op) < code.block_of(site) && code.kind(op) != OpKind::Eqz;
        let has_earlier_negation = self.ops_of(atom).any(|op| is_earlier(op) && negates(op));
        !has_unwritten_layer && !has_earlier_negation && !self.may_call_overload(atom)
    }

    fn may_call_overload(&self, atom: &Atom) -> bool {
        let has_operator = matches!(atom.shape, Shape::Comparison { .. }) || atom.reach != atom.extent;
        let may_be_overload =
            |call: OpId| self.function.callee(call).is_none_or(|name| OVERLOADS.iter().any(|part| name.contains(part)));
        let mut calls = self.ops_of(atom).filter(|&op| self.code.kind(op).is_call());
        has_operator && calls.any(|op| may_be_overload(op) && !self.is_own_overload(atom, op))
    }

    /// clang turns `c ? 4 : 5` into a `select`.
    pub(super) fn lone_select(&self) -> Option<Reading> {
        if self.decision.role != Role::Ternary {
            return None;
        }
        let atom = self.atom(self.last_id());
        let select =
            self.view.sites_in(&atom.reach, atom.owner).filter(|&op| self.code.kind(op) == OpKind::Select).max()?;
        let is_true_when_nonzero = match self.outcome_when_nonzero(select) {
            Some(outcome) if self.decision.atoms.len() == 1 => outcome != atom.negated,
            _ => self.is_true_when_nonzero(atom, select)?,
        };
        Some(Reading::operand(select, !is_true_when_nonzero))
    }

    /// The outcome whose literal `select` gives when its operand is nonzero.
    fn outcome_when_nonzero(&self, select: OpId) -> Option<bool> {
        let [_, if_zero, if_nonzero] = self.code.ops[select].operands.map(|op| self.code.constant(op));
        let gives = |outcome: bool, compiled: Option<i32>| {
            compiled.is_some() && self.decision.literal_arms[usize::from(outcome)] == compiled
        };
        if if_zero == if_nonzero {
            return None;
        }
        [true, false].into_iter().find(|&outcome| gives(outcome, if_nonzero) || gives(!outcome, if_zero))
    }
}
