//! Decisions that yield a value. Their last atom is no branch: it is written where the others leave 0 or 1.

use std::collections::BTreeSet;

use witness_core::model::Target;

use super::Matcher;
use super::constants::Folded;
use super::fit::Fit;
use crate::find::{Observed, Reading};
use crate::read::{Edge, Kind, Sink};
use witness_outline::{Atom, Constancy, Relation, Role, Shape};

impl Matcher<'_> {
    fn last_atom(&self) -> &Atom {
        &self.decision.atoms[self.decision.atoms.len() - 1]
    }

    /// The block where the last atom's code begins.
    pub(super) fn tail_block(&self, sites: &[Vec<usize>]) -> Option<usize> {
        let (code, flow) = (&self.function.code, self.function.source_flow());
        let previous = *sites.iter().flatten().max()?;
        let own =
            self.view.ops_in(&self.last_atom().reach, self.last_atom().owner).filter(|&op| !self.kind(op).is_passage());
        let entry = *sites.iter().flatten().min()?;
        // rustc may have made several copies. clang's first atom may have branches side by side.
        let follows =
            |block: usize| flow.dominates(entry, block) || !self.function.habits.repeats_decisions && block > previous;
        let first = own.map(|op| code.ops[op].block).filter(|&block| block != entry && follows(block)).min();
        first.or_else(|| {
            // clang gives a constant no position. The edge that skips it leads straight to where ways meet.
            let mut apart =
                code.edges(previous).map(|edge| code.target(edge)).filter(|&block| flow.only_entry(block).is_some());
            apart.find(|&block| code.writes(block).next().is_some()).filter(|_| self.may_be_folded(self.last_atom()))
        })
    }

    /// Finds the sink from the constant that the nearest of `exits` leaves there, and reads the last atom as it is written.
    pub(super) fn fit_tail(&self, tail: usize, exits: &[(Edge, bool)], folded: &Folded, fit: &mut Fit) -> Option<()> {
        let (function, code, flow) = (self.function, &self.function.code, self.function.source_flow());
        let (last, atom) = (self.decision.atoms.len() - 1, self.last_atom());
        let &(exit, outcome) = exits.last()?;
        let from_tail = |block: usize| flow.incoming[block].iter().any(|edge| flow.dominates(tail, edge.from));
        let way = self.guards.straight_line(function, code.target(exit));
        let meeting = way.iter().position(|&block| from_tail(block))?;

        // rustc writes the constant after the branch, to a slot. clang writes it before, to a local.
        let before = Some(&exit.from).filter(|_| !function.habits.stores_values_in_slots);
        let short_circuit = i32::from(outcome != self.decision.tail_negated);
        let left = way[..meeting].iter().chain(before).flat_map(|&block| code.writes(block));
        let sinks: BTreeSet<Sink> =
            left.filter(|write| code.constant(write.2) == Some(short_circuit)).map(|write| write.1).collect();

        let region: Vec<usize> = (tail..way[meeting]).filter(|&block| flow.dominates(tail, block)).collect();
        let mut candidates = sinks
            .into_iter()
            .filter(|sink| function.habits.stores_values_in_slots || matches!(sink, Sink::Local(_)))
            .filter_map(|sink| {
                let writes: Vec<_> =
                    region.iter().flat_map(|&block| code.writes(block).find(|write| write.1 == sink)).collect();
                let is_own = |op: usize| !function.habits.stores_values_in_slots || self.lies_in(op, &atom.reach);
                let values: Vec<usize> =
                    writes.iter().map(|write| write.2.filter(|_| is_own(write.0))).collect::<Option<_>>()?;
                (!values.is_empty()).then_some((sink, values))
            });
        // A drop flag is written in both places too, but only ever with constants.
        let is_computed =
            |(_, values): &(Sink, Vec<usize>)| values.iter().any(|&value| code.constant(Some(value)).is_none());
        let (computed, constant): (Vec<_>, Vec<_>) = candidates.by_ref().partition(is_computed);
        let likely = if computed.is_empty() { constant } else { computed };
        let [(sink, values)] = &likely[..] else { return None };

        let negated = (folded.after(last, true) == Target::Outcome(true)) == self.decision.tail_negated;
        if let ([only], true) = (&values[..], atom.constancy != Constancy::Varies) {
            fit.constants[last] = code.constant(Some(*only)).map(|value| (value & 1 == 1) != negated);
        }
        fit.spent.extend(values);
        fit.traced.tests[last].observed =
            Observed::Values(values.iter().map(|&value| Reading::result(value, negated)).collect());
        if self.decision.role != Role::Value {
            fit.claimed.push(self.consumer(way[meeting], *sink)?);
        }
        Some(())
    }

    /// The branch or `select` by which a loop or a `?:` acts on the value.
    fn consumer(&self, meeting: usize, sink: Sink) -> Option<usize> {
        let code = &self.function.code;
        let blocks = self.guards.straight_line(self.function, meeting);
        let is_site = |op: &usize| {
            (code.kind(*op).is_branch() || code.kind(*op) == Kind::Select) && !self.guards.0.contains_key(op)
        };
        let site = blocks.into_iter().flat_map(|block| code.blocks[block].ops.clone()).find(is_site)?;
        let (value, _) = code.tested(site)?;
        (matches!(code.kind(value), Kind::Get(_)) || code.kind(value) == Kind::Load(Some(sink))).then_some(site)
    }

    /// Such as `return t > 100`, which `boolean_expressions` makes a decision.
    pub(super) fn is_lone_comparison(&self) -> bool {
        let is_comparison = |atom: &Atom| matches!(atom.shape, Shape::Comparison { .. }) && atom.conditions.len() == 1;
        self.decision.role == Role::Value && self.decision.atoms.iter().all(is_comparison)
    }

    /// The last atom where there are no others, or constants have taken their place, as in `true && v`.
    pub(super) fn lone_value(&self) -> Option<Reading> {
        let (code, atom) = (&self.function.code, self.last_atom());
        let own = || self.view.ops_in(&atom.reach, atom.owner);
        if self.decision.role != Role::Value || self.view.sites_in(&atom.reach, atom.owner).next().is_some() {
            return None;
        }
        let is_operation =
            |&op: &usize| !matches!(code.kind(op), Kind::Get(_) | Kind::Write(_) | Kind::Const(_) | Kind::Jump);
        let last = own().filter(is_operation).max()?;
        // Nothing around it says which way is true, so it must be the atom's own operation, as written.
        let mut layers = code.layers(last).map(|(op, _)| op).filter(|&op| self.lies_in(op, &atom.extent));
        let as_written = match atom.shape {
            Shape::Comparison { relation, .. } => layers.find(|&op| code.kind(op) == Kind::Compare(relation)),
            Shape::Plain if !self.function.habits.keeps_variables_in_locals => {
                let tests_it = |&op: &usize| {
                    code.kind(op) == Kind::Compare(Relation::Ne) && code.with_constant(op) == Some((last, 0))
                };
                (last..code.blocks[code.ops[last].block].ops.end).find(tests_it)
            }
            _ => None,
        };
        as_written.map(|op| Reading::result(op, false))
    }
}
