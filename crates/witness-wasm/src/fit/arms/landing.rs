//! Where one edge of a `match`'s tests leads.

use witness_outline::index::indexed;
use witness_outline::{Arm, ArmId, Extent, MatchForm};

use super::dispatch::{Dispatch, GuardCopy, arm_for};
use crate::read::{BlockId, Edge, OpId, OpKind, Sink};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Landing {
    /// The block of another test.
    Test(BlockId),
    /// A guard, by its index in [`Dispatch::guards`].
    Guard(usize),
    /// A branch of a guard whose decision was not fitted.
    UnfittedGuard(BlockId),
    /// The code of an arm, which in C an earlier arm may fall into.
    Body(ArmId),
    /// The edge itself selects the arm.
    Selected(ArmId),
    /// No arm's code.
    Elsewhere,
}

/// What the ops after an edge do, before any of them is an arm's code.
#[derive(Default)]
struct Approach {
    /// They start to work out this arm's guard.
    guard: Option<ArmId>,
    /// They bind the names of this arm's pattern, which is done only once it has matched.
    bound: Option<ArmId>,
    /// They run code that is not the `match`'s.
    has_left: bool,
}

impl Dispatch<'_> {
    pub(super) fn landing(&self, edge: Edge) -> Landing {
        let (function, path) = (self.context.function, self.path_after(edge));
        if let Some(returned) = &self.returned
            && returned.is_taken_by(&path, function, self.view)
        {
            return Landing::Body(returned.arm);
        }
        let mut approach = Approach::default();
        for op in function.code.ops_along(&path).filter(|&op| function.code.kind(op) != OpKind::Marker) {
            if let Some(arm) = self.arm_at(op, |arm| arm.body.as_ref()) {
                return approach.bound.map_or(Landing::Body(arm), Landing::Selected);
            }
            if let Some(is_matched) = self.stored_result(op) {
                return Landing::Selected(arm_for(is_matched));
            }
            if !approach.has_left {
                self.note(op, &mut approach);
            }
        }
        let next_choice = path.last().and_then(|&last| self.choice_at(last, &approach));
        next_choice.or(approach.bound.map(Landing::Selected)).unwrap_or(Landing::Elsewhere)
    }

    /// The blocks up to the next choice. A path that turns back has left, for another round of a loop.
    fn path_after(&self, edge: Edge) -> Vec<BlockId> {
        let function = self.context.function;
        let mut path = self.context.checks.straight_line(function, function.code.target(edge));
        let predecessors = std::iter::once(&edge.from).chain(&path);
        path.truncate(predecessors.zip(&path).take_while(|(from, to)| from < to).count());
        path
    }

    fn note(&self, op: OpId, approach: &mut Approach) {
        approach.guard = approach.guard.or_else(|| self.arm_at(op, |arm| arm.guard.as_ref()));
        if self.written.has_written_arms() && self.is_store(op) {
            let unguarded_pattern: fn(&Arm) -> Option<&Extent> = |arm| arm.guard.is_none().then_some(&arm.quote.extent);
            approach.bound = approach.bound.or_else(|| self.arm_at(op, unguarded_pattern));
        }
        // A guard may call on any code.
        let does_work = self.context.function.code.kind(op).does_work();
        approach.has_left = approach.guard.is_none() && does_work && (self.is_outside(op) || self.evaluates_anew(op));
    }

    /// The test or the guard that `block` ends in.
    fn choice_at(&self, block: BlockId, approach: &Approach) -> Option<Landing> {
        let (code, flow) = (&self.context.function.code, &self.context.function.flow);
        let comes_next = |guard: &GuardCopy| {
            guard.entry == block || approach.guard == Some(guard.arm) && flow.dominates(block, guard.entry)
        };
        let guards = self.guards.iter().enumerate().filter(|(_, guard)| comes_next(guard));
        if let Some((index, _)) = guards.min_by_key(|(_, guard)| guard.entry) {
            return Some(Landing::Guard(index));
        }
        if self.tests.contains(&block) && !approach.has_left {
            return Some(Landing::Test(block));
        }
        let is_in_guard = || self.arm_at(code.terminator(block), |arm| arm.guard.as_ref()).is_some();
        (code.successors(block).len() > 1 && is_in_guard()).then_some(Landing::UnfittedGuard(block))
    }

    /// The arm whose `part` holds `op`.
    fn arm_at(&self, op: OpId, part: fn(&Arm) -> Option<&Extent>) -> Option<ArmId> {
        let point = self.view.point(op).filter(|&at| !self.context.sources.file(at.file).may_be_borrowed(at))?;
        let holds = |(_, arm): &(ArmId, &Arm)| part(arm).is_some_and(|extent| extent.contains(&point));
        // Arms that a macro repeats can share their text.
        let mut found = indexed(&self.written.arms).filter(holds).map(|(id, _)| id);
        found.next().filter(|_| self.written.form != MatchForm::Repeated || found.next().is_none())
    }

    fn is_store(&self, op: OpId) -> bool {
        matches!(self.context.function.code.kind(op), OpKind::Write(Sink::Slot(..)))
    }

    /// The value of `matches!`, if `op` stores it.
    fn stored_result(&self, op: OpId) -> Option<bool> {
        let code = &self.context.function.code;
        if self.written.form != MatchForm::Value || !self.is_store(op) || !self.view.lies_in(op, &self.written.tests_at)
        {
            return None;
        }
        code.constant(code.operand(op)).filter(|value| matches!(value, 0 | 1)).map(|value| value == 1)
    }

    fn is_outside(&self, op: OpId) -> bool {
        let head = &self.written.head.extent;
        let last_line = self.written.arms.iter().map(|arm| arm.last_line).fold(head.end.line, u32::max);
        let is_inside = |at: witness_outline::Point| {
            at.file == self.written.tests_at.start.file && (head.start.line..=last_line).contains(&at.line)
        };
        self.view.point(op).is_some_and(|at| !is_inside(at) && !self.is_at_use(at))
    }

    /// Whether `op` is a call in the scrutinee, which the next use of a macro makes again.
    fn evaluates_anew(&self, op: OpId) -> bool {
        self.context.function.code.kind(op).is_call()
            && self.view.lies_in(op, &self.written.head.extent)
            && !self.view.lies_in(op, &self.written.tests_at)
            && self.arm_at(op, |arm| Some(&arm.quote.extent)).is_none()
    }
}
