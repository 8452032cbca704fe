//! MC/DC by its definition: random expressions, evaluated under every assignment. No graph takes part in a verdict.

use std::collections::BTreeMap;

use witness_mcdc_checker::{Criterion, Node, Target};

/// A linear congruential generator, so that a seed gives the same case everywhere.
pub struct Random(u64);

impl Random {
    /// One generator for each case. `PROPTEST_CASES` raises their number.
    pub fn cases() -> impl Iterator<Item = Self> {
        let count = std::env::var("PROPTEST_CASES").map_or(200, |count| count.parse().unwrap());
        (0..count).map(|seed: u64| Self(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15)))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }
}

#[derive(Clone, Debug)]
pub enum Expr {
    Condition(usize),
    Not(Box<Expr>),
    /// `&&` or `||`, by the value of one side that `settles` it. Without `short_circuit`, `&` or `|`.
    Join {
        settles: bool,
        short_circuit: bool,
        left: Box<Expr>,
        right: Box<Expr>,
    },
}

impl Expr {
    fn random(random: &mut Random, first: usize, count: usize) -> Self {
        let expr = if count == 1 {
            Self::Condition(first)
        } else {
            let split = 1 + random.below(count - 1);
            Self::Join {
                settles: random.below(2) == 0,
                short_circuit: random.below(5) > 0,
                left: Box::new(Self::random(random, first, split)),
                right: Box::new(Self::random(random, first + split, count - split)),
            }
        };
        if random.below(6) == 0 { Self::Not(Box::new(expr)) } else { expr }
    }

    /// Bit `i` of `values` is condition `i`. Marks in `vector` what was evaluated.
    pub fn evaluate(&self, values: u32, vector: &mut [u8]) -> bool {
        match self {
            Self::Condition(index) => {
                let value = values >> index & 1 == 1;
                vector[*index] = if value { b'T' } else { b'F' };
                value
            }
            Self::Not(inner) => !inner.evaluate(values, vector),
            Self::Join { settles, short_circuit, left, right } => match (settles, short_circuit) {
                (false, true) => left.evaluate(values, vector) && right.evaluate(values, vector),
                (true, true) => left.evaluate(values, vector) || right.evaluate(values, vector),
                (false, false) => left.evaluate(values, vector) & right.evaluate(values, vector),
                (true, false) => left.evaluate(values, vector) | right.evaluate(values, vector),
            },
        }
    }

    /// Appends nodes, last first, and gives the entry. `next` is where to go on false and on true.
    fn lower(&self, next: [Target; 2], nodes: &mut Vec<Node>) -> Target {
        match self {
            Self::Condition(condition) => {
                nodes.push(Node { condition: *condition, on_false: next[0], on_true: next[1] });
                Target::Node(nodes.len() - 1)
            }
            Self::Not(inner) => inner.lower([next[1], next[0]], nodes),
            Self::Join { settles, short_circuit, left, right } => {
                let mut after_left = [right.lower(next, nodes); 2];
                let settled = next[usize::from(*settles)];
                after_left[usize::from(*settles)] =
                    if *short_circuit { settled } else { right.lower([settled; 2], nodes) };
                left.lower(after_left, nodes)
            }
        }
    }
}

/// A random decision, and every evaluation that it can have.
#[derive(Debug)]
pub struct Case {
    pub expr: Expr,
    pub conditions: usize,
    pub rows: BTreeMap<Vec<u8>, Row>,
}

#[derive(Debug)]
pub struct Row {
    pub outcome: bool,
    /// For each condition, whether changing it alone changes the outcome, for some values of the skipped ones.
    pub decisive: Vec<bool>,
}

impl Case {
    pub fn random(random: &mut Random) -> Self {
        let conditions = 1 + random.below(6);
        Self::of(Expr::random(random, 0, conditions), conditions)
    }

    pub fn of(expr: Expr, conditions: usize) -> Self {
        let mut rows = BTreeMap::new();
        for values in 0..1 << conditions {
            let mut vector = vec![b'-'; conditions];
            let outcome = expr.evaluate(values, &mut vector);
            let row = rows.entry(vector.clone()).or_insert(Row { outcome, decisive: vec![false; conditions] });
            for (index, decisive) in row.decisive.iter_mut().enumerate() {
                *decisive |= expr.evaluate(values ^ 1 << index, &mut vector) != outcome;
            }
        }
        Self { expr, conditions, rows }
    }

    /// The same decision, as the checker takes it.
    pub fn graph(&self) -> Vec<Node> {
        let mut nodes = Vec::new();
        self.expr.lower([Target::Outcome(false), Target::Outcome(true)], &mut nodes);
        let mirror = |target| match target {
            Target::Node(index) => Target::Node(nodes.len() - 1 - index),
            outcome => outcome,
        };
        let mirrored = |node: &Node| Node { on_true: mirror(node.on_true), on_false: mirror(node.on_false), ..*node };
        nodes.iter().rev().map(mirrored).collect()
    }

    pub fn is_pair(&self, a: &[u8], b: &[u8], condition: usize, criterion: Criterion) -> bool {
        let changes = |index: usize| matches!((a[index], b[index]), (b'T', b'F') | (b'F', b'T'));
        let (row_a, row_b) = (&self.rows[a], &self.rows[b]);
        let independent = match criterion {
            Criterion::UniqueCause => (0..self.conditions).filter(|&index| changes(index)).count() == 1,
            Criterion::Masking => row_a.decisive[condition] && row_b.decisive[condition],
        };
        changes(condition) && row_a.outcome != row_b.outcome && independent
    }
}
