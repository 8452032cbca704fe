//! Conditions that `&` and `|` join, all of which always run.

use witness_core::model::Formula;
use witness_outline::Atom;

use super::Fitter;
use crate::find::{Observed, Reading};
use crate::read::{OpId, OpKind};

/// The compiled operations that mirror a formula.
#[derive(Default)]
struct Mirror {
    leaves: Vec<Reading>,
    joins: Vec<OpId>,
}

impl Fitter<'_> {
    /// Where each of the atom's conditions can be read, if the compiled operations mirror the source's.
    /// Those operations are added to `read_values`.
    pub(super) fn eager_leaves(
        &self,
        atom: &Atom,
        observed: &Observed,
        read_values: &mut Vec<OpId>,
    ) -> Option<Vec<Reading>> {
        let code = self.code;
        let tested = match observed {
            Observed::Edges(edges) if let [(edge, _), _] = edges[..] => code.operand(code.terminator(edge.from))?,
            Observed::Values(readings) if let [only] = readings[..] => {
                if only.is_operand {
                    code.operand(only.op)?
                } else {
                    only.op
                }
            }
            _ => return None,
        };
        // The edges have settled the polarity of the whole, so negations above the root do not matter.
        let (root, _) = code.layers(tested).last()?;
        let mut mirror = Mirror::default();
        self.mirror(&atom.formula, root, false, &mut mirror)?;

        let conditions = &self.decision.conditions[atom.conditions.clone()];
        for (index, leaf) in mirror.leaves.iter().enumerate() {
            let is_swapped = conditions[index + 1..].iter().any(|later| self.view.lies_in(leaf.op, &later.extent));
            if is_swapped {
                return None;
            }
        }
        read_values.extend(mirror.joins);
        Some(mirror.leaves)
    }

    fn mirror(&self, formula: &Formula, op: OpId, negated: bool, found: &mut Mirror) -> Option<()> {
        let (parts, kind) = match formula {
            Formula::Leaf => {
                found.leaves.push(Reading::result(op, negated));
                return Some(());
            }
            Formula::Not(inner) => return self.mirror(inner, op, !negated, found),
            Formula::All(parts) => (parts, OpKind::And),
            Formula::Any(parts) => (parts, OpKind::Or),
        };
        let (join, is_flipped) = self.code.layers(op).last()?;
        if self.code.kind(join) != kind || is_flipped != negated {
            return None;
        }
        found.joins.push(join);
        let [right, left, _] = self.code.ops[join].operands;
        for (part, side) in parts.iter().zip([left?, right?]) {
            self.mirror(part, side, false, found)?;
        }
        Some(())
    }
}
