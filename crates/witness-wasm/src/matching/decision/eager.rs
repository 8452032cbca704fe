//! Conditions that `&` and `|` join, all of which always run.

use witness_core::model::Formula;

use super::Matcher;
use crate::find::{Observed, Reading};
use crate::read::Kind;
use witness_outline::{Atom, Extent};

impl Matcher<'_> {
    /// Where each of the atom's conditions can be read, if the compiled operations mirror the source's.
    pub(super) fn eager_leaves(
        &self,
        atom: &Atom,
        observed: &Observed,
        spent: &mut Vec<usize>,
    ) -> Option<Vec<Reading>> {
        let code = &self.function.code;
        let tested = match observed {
            Observed::Edges(edges) if edges.len() == 2 => code.ops[code.last(edges[0].0.from)].operands[0]?,
            Observed::Values(readings) if readings.len() == 1 && readings[0].is_operand => {
                code.ops[readings[0].op].operands[0]?
            }
            Observed::Values(readings) if readings.len() == 1 => readings[0].op,
            _ => return None,
        };
        let mut leaves = Vec::new();
        // The edges have settled the polarity of the whole, so negations above the root do not matter.
        self.mirror(&atom.formula, code.layers(tested).last()?.0, false, &mut leaves, spent)?;
        let extents: Vec<&Extent> =
            self.decision.conditions[atom.conditions.clone()].iter().map(|condition| &condition.extent).collect();
        let is_swapped =
            |(index, leaf): (usize, &Reading)| extents[index + 1..].iter().any(|later| self.lies_in(leaf.op, later));
        (!leaves.iter().enumerate().any(is_swapped)).then_some(leaves)
    }

    fn mirror(
        &self,
        formula: &Formula,
        op: usize,
        negated: bool,
        leaves: &mut Vec<Reading>,
        spent: &mut Vec<usize>,
    ) -> Option<()> {
        let code = &self.function.code;
        let (parts, kind) = match formula {
            Formula::Leaf => {
                leaves.push(Reading::result(op, negated));
                return Some(());
            }
            Formula::Not(inner) => return self.mirror(inner, op, !negated, leaves, spent),
            Formula::All(parts) => (parts, Kind::And),
            Formula::Any(parts) => (parts, Kind::Or),
        };
        let (join, _) =
            code.layers(op).last().filter(|&(join, flipped)| code.kind(join) == kind && flipped == negated)?;
        spent.push(join);
        let [right, left, _] = code.ops[join].operands;
        parts.iter().zip([left?, right?]).try_for_each(|(part, side)| self.mirror(part, side, false, leaves, spent))
    }
}
