//! Gives a value to each atom that the compiler folded. It is never taken from which graph would fit.
//!
//! The source may give it. Otherwise the code that is left must: in `X && b`, code for `b` shows that `X` is true, and
//! so does code for the `if`'s arm in `if b && X`. Where two values remain possible, the decision is given up.

use witness_core::model::{Graph, Target};
use witness_outline::index::{PrimaryMap, filled};
use witness_outline::{Atom, AtomId, Constancy};

use super::Fitter;
use crate::read::OpKind;

/// The most folded atoms whose values are worked out.
const MAX_UNKNOWN: usize = 6;

/// Where an atom leads.
#[derive(Clone, Copy, PartialEq)]
pub enum Next {
    Atom(AtomId),
    Outcome(bool),
}

/// The source's graph, with values given to the atoms that have no code.
pub struct Folded<'a> {
    graph: &'a Graph,
    pub values: PrimaryMap<AtomId, Option<bool>>,
}

/// Where `atom` leads in a graph that has a node for each atom.
pub fn successor(graph: &Graph, atom: AtomId, value: bool) -> Next {
    match graph.0[atom.index()].edge(value) {
        Target::Node(next) => Next::Atom(AtomId::new(next as usize)),
        Target::Outcome(outcome) => Next::Outcome(outcome),
    }
}

impl Folded<'_> {
    /// The next atom that has code, or the outcome.
    pub fn after(&self, atom: AtomId, value: bool) -> Next {
        match successor(self.graph, atom, value) {
            Next::Atom(next) if let Some(value) = self.values[next] => self.after(next, value),
            next => next,
        }
    }

    /// Where `atom` leads with each value that it can have.
    fn successors(&self, atom: AtomId) -> impl Iterator<Item = Next> {
        let possible = [true, false].into_iter().filter(move |&value| self.values[atom] != Some(!value));
        possible.map(move |value| successor(self.graph, atom, value))
    }

    /// Whether an evaluation can get to each atom.
    pub fn reached(&self) -> PrimaryMap<AtomId, bool> {
        let mut reached = filled(self.values.len(), false);
        reached[AtomId::FIRST] = true;
        for atom in self.values.keys() {
            for next in self.successors(atom) {
                if let (Next::Atom(next), true) = (next, reached[atom]) {
                    reached[next] = true;
                }
            }
        }
        reached
    }

    fn can_end_in(&self, outcome: bool) -> bool {
        let reached = self.reached();
        self.values.keys().any(|atom| reached[atom] && self.successors(atom).any(|next| next == Next::Outcome(outcome)))
    }
}

impl Fitter<'_> {
    /// Whether an atom that has no branch can be one that the compiler folded.
    pub(super) fn may_be_folded(&self, atom: &Atom) -> bool {
        let mut ops = self.view.all_ops_in(&atom.extent);
        let reads_anything = ops.any(|op| matches!(self.code.kind(op), OpKind::Load(_) | OpKind::Call(_)));
        atom.constancy != Constancy::Varies && atom.conditions.len() == 1 && !reads_anything
    }

    /// `graph` with the one set of values that leaves exactly the atoms that have code.
    pub(super) fn fold<'g>(&self, graph: &'g Graph, has_code: &PrimaryMap<AtomId, bool>) -> Option<Folded<'g>> {
        let given_value = |id: AtomId| {
            let atom = self.atom(id);
            if has_code[id] { None } else { atom.constancy.value().or_else(|| self.generic_value(atom)) }
        };
        let given: PrimaryMap<AtomId, Option<bool>> = self.atom_ids().map(given_value).collect();
        let is_unknown = |&id: &AtomId| !has_code[id] && given[id].is_none() && self.may_be_folded(self.atom(id));
        let unknown: Vec<AtomId> = self.atom_ids().filter(is_unknown).collect();
        if unknown.len() > MAX_UNKNOWN {
            return None;
        }
        let mut possible = Vec::new();
        for bits in 0..1usize << unknown.len() {
            let mut folded = Folded { graph, values: given.clone() };
            for (bit, &atom) in unknown.iter().enumerate() {
                folded.values[atom] = Some(bits >> bit & 1 == 1);
            }
            let reached = folded.reached();
            let leaves_the_code =
                self.atom_ids().all(|id| has_code[id] == (reached[id] && folded.values[id].is_none()));
            // The value of an atom that is never reached makes no difference, so only `false` is tried for it.
            let is_repeat = unknown.iter().any(|&atom| !reached[atom] && folded.values[atom] == Some(true));
            if leaves_the_code && !is_repeat && (unknown.is_empty() || self.agrees_with_arms(&folded)) {
                possible.push(folded);
            }
        }
        if possible.len() == 1 { possible.pop() } else { None }
    }

    /// An arm that has code can be entered.
    fn agrees_with_arms(&self, folded: &Folded) -> bool {
        let decision = self.decision;
        // The arms of a macro's `if` may have their code from another use of it.
        if !decision.macros.is_empty() || decision.is_in_macro {
            return true;
        }
        let has_code = |outcome: bool| {
            let arm = decision.arms[usize::from(outcome)].iter();
            arm.flat_map(|arm| self.view.all_ops_in(arm)).any(|op| self.code.kind(op).does_work())
        };
        [true, false].into_iter().all(|outcome| folded.can_end_in(outcome) || !has_code(outcome))
    }
}
