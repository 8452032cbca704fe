//! Comparisons joined by `and` and `or`, where every side always runs.

use std::collections::HashSet;

use witness_core::model::{Formula, MAX_STEP_WIDTH};

use super::Reading;
use crate::read::{Code, OpId, OpKind};

/// The most negations and masks that are looked through between two joins.
const MAX_WRAPPERS: usize = 8;

pub struct Tree {
    pub formula: Formula,
    /// Empty for a lone condition.
    pub leaves: Vec<Reading>,
}

/// Finds the trees of one function, and remembers which joins are in one already.
pub struct Trees<'a> {
    pub code: &'a Code,
    pub used: HashSet<OpId>,
}

impl Trees<'_> {
    /// The tree that gives the lowest bit of `value`.
    pub fn of_bit(&mut self, value: Option<OpId>) -> Tree {
        let mut leaves = Vec::new();
        match value.map(|value| self.grow(value, &mut { MAX_STEP_WIDTH - 1 }, &mut leaves)) {
            Some(formula) if leaves.len() > 1 => Tree { formula, leaves },
            _ => Tree { formula: Formula::Leaf, leaves: Vec::new() },
        }
    }

    /// The tree that a branch or a `select` tests.
    pub fn of_test(&mut self, site: OpId) -> Tree {
        self.of_bit(self.code.operand(site).filter(|&value| self.code.ops[value].is_boolean))
    }

    /// The operands of `op`, if it joins two truth values.
    pub fn joined(&self, op: OpId) -> Option<[OpId; 2]> {
        let [right, left, _] = self.code.ops[op].operands;
        let sides = [left?, right?];
        let is_comparison = |side: OpId| {
            let inner = &self.code.ops[self.unwrap(side).0];
            inner.is_boolean && !matches!(inner.kind, OpKind::Const(_))
        };
        let joins = match self.code.kind(op) {
            OpKind::And => self.code.with_constant(op).is_none() && sides.into_iter().any(is_comparison),
            OpKind::Or => sides.into_iter().all(is_comparison),
            _ => false,
        };
        joins.then_some(sides)
    }

    /// Looks through what keeps or flips the lowest bit of a truth value.
    fn unwrap(&self, mut op: OpId) -> (OpId, bool) {
        let mut negated = false;
        for _ in 0..MAX_WRAPPERS {
            let is_bitwise = matches!(self.code.kind(op), OpKind::And | OpKind::Xor);
            let is_truth =
                |inner: OpId| self.code.ops[inner].is_boolean || is_bitwise && self.code.kind(inner) == OpKind::Xor;
            let Some((inner, flips)) = self.code.peel(op).filter(|&(inner, _)| is_truth(inner)) else { break };
            (op, negated) = (inner, negated != flips);
        }
        (op, negated)
    }

    fn grow(&mut self, op: OpId, joins_left: &mut usize, leaves: &mut Vec<Reading>) -> Formula {
        let (inner, negated) = self.unwrap(op);
        let Some(sides) = self.joined(inner).filter(|_| *joins_left > 0) else {
            leaves.push(Reading::result(op, false));
            return Formula::Leaf;
        };
        *joins_left -= 1;
        self.used.insert(inner);
        let sides = sides.map(|side| self.grow(side, joins_left, leaves)).to_vec();
        let formula = if self.code.kind(inner) == OpKind::And { Formula::All(sides) } else { Formula::Any(sides) };
        if negated { Formula::Not(Box::new(formula)) } else { formula }
    }
}
