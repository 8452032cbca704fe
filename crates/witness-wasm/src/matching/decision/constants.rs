//! Gives a value to each atom that the compiler folded. It is never taken from which graph would fit.
//!
//! The source may give it. Otherwise the code that is left must: in `X && b`, code for `b` shows that `X` is true, and
//! so does code for the `if`'s arm in `if b && X`. Where two values remain possible, the decision is given up.

use witness_core::model::{Graph, Target};

use super::Matcher;
use crate::read::Kind;
use witness_outline::{Atom, Constancy};

/// The most folded atoms whose values are worked out.
const MAX_UNKNOWN: usize = 6;

/// The source's graph, with values given to the atoms that have no code.
pub struct Folded<'a> {
    graph: &'a Graph,
    pub values: Vec<Option<bool>>,
}

impl Folded<'_> {
    fn skip(&self, mut target: Target) -> Target {
        while let Target::Node(atom) = target
            && let Some(value) = self.values[atom as usize]
        {
            target = self.graph.0[atom as usize].edge(value);
        }
        target
    }

    /// The next atom that has code, or the outcome.
    pub fn after(&self, atom: usize, value: bool) -> Target {
        self.skip(self.graph.0[atom].edge(value))
    }

    pub fn reached(&self) -> Vec<bool> {
        let mut reached = vec![false; self.values.len()];
        reached[0] = true;
        for (atom, node) in self.graph.0.iter().enumerate() {
            for value in [true, false].into_iter().filter(|&value| self.values[atom] != Some(!value)) {
                if let Target::Node(next) = node.edge(value) {
                    reached[next as usize] |= reached[atom];
                }
            }
        }
        reached
    }
}

impl Matcher<'_> {
    /// Whether an atom that has no branch can be one that the compiler folded.
    pub(super) fn may_be_folded(&self, atom: &Atom) -> bool {
        let is_work = |op: usize| matches!(self.kind(op), Kind::Load(_) | Kind::Call(_));
        atom.constancy != Constancy::Varies
            && atom.conditions.len() == 1
            && !self.view.all_ops_in(&atom.extent).any(is_work)
    }

    /// `graph` with the one set of values that leaves exactly the atoms that have code.
    pub(super) fn fold<'g>(&self, graph: &'g Graph, has_code: &[bool]) -> Option<Folded<'g>> {
        let atoms = &self.decision.atoms;
        let given = |atom: usize| {
            atoms[atom].constancy.value().or_else(|| self.generic_argument(&atoms[atom])).filter(|_| !has_code[atom])
        };
        let unknown: Vec<usize> = (0..atoms.len())
            .filter(|&atom| !has_code[atom] && given(atom).is_none() && self.may_be_folded(&atoms[atom]))
            .collect();
        let choices = if unknown.len() <= MAX_UNKNOWN { 1 << unknown.len() } else { 0 };
        let mut possible = (0..choices).filter_map(|bits: usize| {
            let tried = |atom: usize| unknown.iter().position(|&other| other == atom).map(|bit| bits >> bit & 1 == 1);
            let folded = Folded { graph, values: (0..atoms.len()).map(|atom| given(atom).or(tried(atom))).collect() };
            let reached = folded.reached();
            let leaves_the_code =
                (0..atoms.len()).all(|atom| has_code[atom] == (reached[atom] && folded.values[atom].is_none()));
            // The value of an atom that is never reached makes no difference.
            let is_repeat = unknown.iter().any(|&atom| !reached[atom] && folded.values[atom] == Some(true));
            (leaves_the_code && !is_repeat && (unknown.is_empty() || self.reaches_compiled_arms(&folded, &reached)))
                .then_some(folded)
        });
        possible.next().filter(|_| possible.next().is_none())
    }

    fn reaches_compiled_arms(&self, folded: &Folded, reached: &[bool]) -> bool {
        let can_end = |outcome: bool| {
            (0..reached.len()).filter(|&atom| reached[atom]).any(|atom| {
                [true, false].into_iter().any(|value| {
                    folded.values[atom] != Some(!value) && folded.graph.0[atom].edge(value) == Target::Outcome(outcome)
                })
            })
        };
        let is_compiled = |outcome: bool| {
            let arm = self.decision.arms[usize::from(outcome)].as_ref();
            // The arms of a macro's `if` may have their code from another use of it.
            arm.is_some_and(|arm| {
                self.decision.macros.is_empty()
                    && !self.decision.is_in_macro
                    && self.view.all_ops_in(arm).any(|op| !self.kind(op).is_passage())
            })
        };
        [true, false].into_iter().all(|outcome| can_end(outcome) || !is_compiled(outcome))
    }

    /// The value of an atom that is the one Boolean parameter of its function, from the name of the instantiation.
    fn generic_argument(&self, atom: &Atom) -> Option<bool> {
        let text = &self.decision.conditions[atom.conditions.start].text;
        let is_parameter =
            atom.constancy.is_configuration() && text.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        let name = is_parameter.then(|| self.function.instantiation(self.view.frame))?;
        let mut values =
            name.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter_map(|word| word.parse().ok());
        values.next().filter(|_| values.next().is_none() && name.matches('<').count() == 1)
    }
}
