//! Decisions that yield a value. Their last atom is no branch: it is written where the others leave 0 or 1.
//!
//! In `a && b`, one path leaves 0 in a sink and the other, the tail, leaves `b` there. The two paths then meet.

use std::collections::BTreeSet;

use witness_outline::index::each;
use witness_outline::{Atom, Constancy, Relation, Role, Shape};

use super::Fitter;
use super::constants::{Folded, Next};
use super::shape::Exit;
use super::sites::Sites;
use crate::find::{Observed, Reading};
use crate::fit::Fit;
use crate::read::{BlockId, OpId, OpKind, Sink};

/// A sink, and each value that the tail may leave in it.
struct TailWrites {
    sink: Sink,
    values: Vec<OpId>,
    /// One for each value.
    writes: Vec<OpId>,
}

impl Fitter<'_> {
    /// The block where the last atom's code begins.
    pub(super) fn tail_block(&self, sites: &Sites) -> Option<BlockId> {
        let (code, flow, atom) = (self.code, self.function.source_flow(), self.atom(self.last_id()));
        let (entry, previous) = (*sites.values().flatten().min()?, *sites.values().flatten().max()?);
        // rustc may have made several copies. clang's first atom may have branches side by side.
        let follows = |block: BlockId| {
            if self.function.habits.repeats_decisions { flow.dominates(entry, block) } else { block > previous }
        };
        let blocks = self.ops_of(atom).filter(|&op| code.kind(op).does_work()).map(|op| code.block_of(op));
        let first = blocks.filter(|&block| block != entry && follows(block)).min();
        if first.is_some() || !self.may_be_folded(atom) {
            return first;
        }
        // clang gives a constant no position. The edge that skips it leads straight to where the paths meet.
        let mut successors = code.successors(previous).iter().copied();
        successors.find(|&block| flow.only_entry(block).is_some() && code.writes(block).next().is_some())
    }

    /// Finds the sink from the constant that `exit` leaves there, and reads the last atom as it is written.
    pub(super) fn fit_tail(&self, tail: BlockId, (exit, outcome): Exit, folded: &Folded, fit: &mut Fit) -> Option<()> {
        let (code, flow, last) = (self.code, self.function.source_flow(), self.last_id());
        let mut path = self.checks.straight_line(self.function, code.target(exit));
        let is_reached_from_tail =
            |block: &BlockId| flow.incoming[*block].iter().any(|edge| flow.dominates(tail, edge.from));
        let meeting = path.split_off(path.iter().position(is_reached_from_tail)?)[0];

        // rustc writes the constant after the branch, to a slot. clang writes it before, to a local.
        let uses_slots = self.function.habits.stores_values_in_slots;
        if !uses_slots {
            path.push(exit.from);
        }
        let short_circuit = i32::from(outcome != self.decision.tail_negated);
        let constants = path
            .iter()
            .flat_map(|&block| code.writes(block))
            .filter(|write| code.constant(write.value) == Some(short_circuit));
        let sinks: BTreeSet<Sink> =
            constants.map(|write| write.sink).filter(|sink| uses_slots || matches!(sink, Sink::Local(_))).collect();
        let blocks: Vec<BlockId> = each(tail..meeting).filter(|&block| flow.dominates(tail, block)).collect();
        let TailWrites { sink, values, writes } =
            self.the_one_sink(sinks.into_iter().filter_map(|sink| self.tail_writes(sink, &blocks)))?;

        let negated = (folded.after(last, true) == Next::Outcome(true)) == self.decision.tail_negated;
        if let ([only], true) = (&values[..], self.atom(last).constancy != Constancy::Varies) {
            fit.constants[last.index()] = code.constant(Some(*only)).map(|value| (value & 1 == 1) != negated);
        }
        let readings = values.iter().map(|&value| Reading::result(value, negated)).collect();
        fit.compiled.tests[last.index()].observed = Observed::Values(readings);
        fit.compiled.tests[last.index()].writes = writes;
        fit.read_values.extend(values);
        if self.decision.role != Role::Value {
            fit.claimed.push(self.consumer(meeting, sink)?);
        }
        Some(())
    }

    /// `None` unless `blocks` write to `sink`, and only values of the last atom.
    fn tail_writes(&self, sink: Sink, blocks: &[BlockId]) -> Option<TailWrites> {
        let atom = self.atom(self.last_id());
        let (mut values, mut writes) = (Vec::new(), Vec::new());
        for write in blocks.iter().filter_map(|&block| self.code.writes(block).find(|write| write.sink == sink)) {
            if self.function.habits.stores_values_in_slots && !self.view.lies_in(write.op, &atom.reach) {
                return None;
            }
            values.push(write.value?);
            writes.push(write.op);
        }
        (!values.is_empty()).then_some(TailWrites { sink, values, writes })
    }

    /// A drop flag is written on both paths too, but only ever with constants.
    fn the_one_sink(&self, candidates: impl Iterator<Item = TailWrites>) -> Option<TailWrites> {
        let is_computed =
            |writes: &TailWrites| writes.values.iter().any(|&value| self.code.constant(Some(value)).is_none());
        let (computed, constant): (Vec<_>, Vec<_>) = candidates.partition(is_computed);
        let mut likely = if computed.is_empty() { constant } else { computed };
        if likely.len() == 1 { likely.pop() } else { None }
    }

    /// The branch or `select` by which a loop or a `?:` acts on the value.
    fn consumer(&self, meeting: BlockId, sink: Sink) -> Option<OpId> {
        let code = self.code;
        let path = self.checks.straight_line(self.function, meeting);
        let is_two_way = |op: OpId| code.kind(op).is_branch() || code.kind(op) == OpKind::Select;
        let site = code.ops_along(&path).find(|&op| is_two_way(op) && !self.checks.contains(op))?;
        let (value, _) = code.tested(site)?;
        // The source may convert the value first, as in `(a && b) == 1`.
        (self.decision.is_converted
            || matches!(code.kind(value), OpKind::Get(_))
            || code.kind(value) == OpKind::Load(Some(sink)))
        .then_some(site)
    }

    /// Such as `return a & b`, or `return t > 100`, which `boolean_expressions` makes a decision.
    pub(super) fn is_lone_operation(&self) -> bool {
        let is_operation = |atom: &Atom| {
            matches!((&atom.shape, atom.conditions.len()), (Shape::Comparison { .. }, 1) | (Shape::Eager(_), _))
        };
        self.decision.role == Role::Value && self.decision.atoms.iter().all(is_operation)
    }

    /// The last atom where there are no others, or constants have taken their place, as in `true && v`.
    pub(super) fn lone_value(&self) -> Option<Reading> {
        use OpKind::{Compare, Const, Get, Jump, Write};
        let (code, atom) = (self.code, self.atom(self.last_id()));
        if let (Role::Value, Shape::Eager(operator)) = (self.decision.role, &atom.shape) {
            let joins = |&op: &OpId| {
                matches!(code.kind(op), OpKind::And | OpKind::Or | OpKind::Xor | Compare(_))
                    && code.with_constant(op).is_none()
            };
            return self
                .view
                .ops_in(&operator.alone(), atom.owner)
                .filter(joins)
                .max()
                .map(|op| Reading::result(op, false));
        }
        if self.decision.role != Role::Value || self.view.has_site_in(&atom.reach, atom.owner) {
            return None;
        }
        let last =
            self.ops_of(atom).filter(|&op| !matches!(code.kind(op), Get(_) | Write(_) | Const(_) | Jump)).max()?;
        // Nothing around it says which way is true, so it must be the atom's own operation, as written.
        let as_written = match atom.shape {
            Shape::Comparison { relation, .. } => {
                let mut layers = code.layers(last).map(|(op, _)| op);
                layers.find(|&op| self.view.lies_in(op, &atom.extent) && code.kind(op) == Compare(relation))
            }
            Shape::Plain | Shape::Truth if !self.function.habits.keeps_variables_in_locals => {
                let mut later = each(last..code.blocks[code.block_of(last)].ops.end);
                // C++ puts the conversion to `bool` at the atom, so the last operation may be the test itself.
                let tests_it = |&op: &OpId| {
                    let is_of_atom = |(value, constant)| constant == 0 && (value == last || op == last);
                    code.kind(op) == Compare(Relation::Ne) && code.with_constant(op).is_some_and(is_of_atom)
                };
                // A `bool` is tested by its lowest bit.
                later.find(tests_it).or((atom.shape == Shape::Truth).then_some(last))
            }
            _ => None,
        };
        as_written.map(|op| Reading::result(op, false))
    }
}
