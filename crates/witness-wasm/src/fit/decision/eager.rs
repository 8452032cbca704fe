//! Conditions that `&`, `|` and `^` join, all of which always run.

use witness_outline::{Atom, Eager, Operand, Relation};

use super::Fitter;
use crate::find::{Observed, Reading};
use crate::read::{OpId, OpKind};

/// The compiled operations that mirror an operand.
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
        let mut mirror = Mirror::default();
        self.mirror(atom.operand.without_negations(), tested, None, &mut mirror)?;

        let (sides, mut later) = (atom.operand.sides(), atom.conditions.start);
        for (side, leaf) in sides.into_iter().zip(&mirror.leaves) {
            later += side.conditions();
            let is_swapped = self.decision.conditions[later..atom.conditions.end]
                .iter()
                .any(|own| self.view.lies_in(leaf.op, &own.extent));
            if is_swapped {
                return None;
            }
        }
        read_values.extend(mirror.joins);
        Some(mirror.leaves)
    }

    /// `negated` is `None` for the root, where it does not matter.
    fn mirror(&self, operand: &Operand, op: OpId, negated: Option<bool>, found: &mut Mirror) -> Option<()> {
        let (operator, sides) = match operand {
            Operand::Not(inner) => return self.mirror(inner, op, negated.map(|negated| !negated), found),
            Operand::Eager(operator, sides) => (*operator, sides),
            _ => {
                found.leaves.push(Reading::result(op, negated?));
                return Some(());
            }
        };
        let (join, is_flipped) = self.under_conversions(op)?;
        let (compiled, flips) = match self.code.kind(join) {
            OpKind::And => (Eager::And, false),
            OpKind::Or => (Eager::Or, false),
            OpKind::Xor | OpKind::Compare(Relation::Ne) => (Eager::Xor, false),
            OpKind::Compare(Relation::Eq) => (Eager::Xor, true),
            _ => return None,
        };
        if compiled != operator || negated.is_some_and(|negated| negated != (is_flipped != flips)) {
            return None;
        }
        found.joins.push(join);
        let [right, left, _] = self.code.ops[join].operands;
        for (side, op) in sides.iter().zip([left?, right?]) {
            self.mirror(side, op, Some(false), found)?;
        }
        Some(())
    }

    /// The source says that `op` is a truth value, so `== 1` only passes it on too.
    fn under_conversions(&self, op: OpId) -> Option<(OpId, bool)> {
        let (inner, negated) = self.code.layers(op).last()?;
        let (value, flips) = match (self.code.kind(inner), self.code.with_constant(inner)) {
            (OpKind::Compare(Relation::Eq), Some((value, 1))) | (OpKind::And, Some((value, 0xff | 0xffff))) => {
                (value, false)
            }
            (OpKind::Compare(Relation::Ne), Some((value, 1))) => (value, true),
            _ => return Some((inner, negated)),
        };
        self.under_conversions(value).map(|(join, is_flipped)| (join, is_flipped ^ flips ^ negated))
    }
}
