//! One compiled copy of a decision, and where its code shows each condition's value.

use witness_core::model::{Formula, Graph, Node, Steps, Target};

use crate::read::{Code, Edge, OpId};

pub struct CompiledDecision {
    pub steps: Steps,
    /// For each step.
    pub tests: Vec<Test>,
}

#[derive(Clone, Default)]
pub struct Test {
    pub observed: Observed,
    /// The conditions of a step that joins several with `&` or `|`. They are computed in the block that tests them.
    pub leaves: Vec<Reading>,
    /// For the last step of a decision that yields a value, the op that writes each of the values.
    pub writes: Vec<OpId>,
}

#[derive(Clone, Default)]
pub enum Observed {
    /// Constants keep every evaluation from reaching it.
    #[default]
    Never,
    /// It has no code, and always this value.
    Constant(bool),
    /// Each of these edges is taken with the given value.
    Edges(Vec<(Edge, bool)>),
    /// No branch tests it. One of these gives its value.
    Values(Vec<Reading>),
    /// The code of a later step, which leads where this one does, tests it too: `c ? x : y` has one test for `x` and `y`.
    SameAs(u32),
}

/// A truth value that can be read off the stack.
#[derive(Clone, Copy)]
pub struct Reading {
    pub op: OpId,
    /// The op's top operand, true unless it is 0. Otherwise the lowest bit of its result.
    pub is_operand: bool,
    pub negated: bool,
}

impl Reading {
    pub fn result(op: OpId, negated: bool) -> Self {
        Self { op, is_operand: false, negated }
    }

    pub fn operand(op: OpId, negated: bool) -> Self {
        Self { op, is_operand: true, negated }
    }
}

impl Test {
    /// Empty unless branches test it.
    pub fn edges(&self) -> &[(Edge, bool)] {
        match &self.observed {
            Observed::Edges(edges) => edges,
            _ => &[],
        }
    }

    /// The branches or values that show it.
    pub fn ops(&self, code: &Code) -> Vec<OpId> {
        let mut ops: Vec<OpId> = match &self.observed {
            Observed::Values(readings) => readings.iter().map(|reading| reading.op).collect(),
            _ => self.edges().iter().map(|(edge, _)| code.terminator(edge.from)).collect(),
        };
        ops.dedup();
        ops
    }
}

impl CompiledDecision {
    /// The branches and values that show its conditions.
    pub fn ops(&self, code: &Code) -> Vec<OpId> {
        self.tests.iter().flat_map(|test| test.ops(code)).collect()
    }

    /// Where the evaluation goes on from `step`, past any folded conditions.
    fn after(&self, step: usize, value: bool) -> Target {
        let step = &self.steps.0[step];
        match if value { step.on_true } else { step.on_false } {
            Target::Node(next) if let Observed::Constant(value) = self.tests[next as usize].observed => {
                self.after(next as usize, value)
            }
            target => target,
        }
    }

    /// The edges that end an evaluation, with its outcome.
    pub fn exits(&self) -> Vec<(Edge, bool)> {
        let mut exits = Vec::new();
        for (step, test) in self.tests.iter().enumerate() {
            for &(edge, value) in test.edges() {
                if let Target::Outcome(outcome) = self.after(step, value) {
                    exits.push((edge, outcome));
                }
            }
        }
        exits
    }
}

/// The outcomes of a step for each value of the conditions that are still to be tested, first condition highest.
type TruthTable = Vec<bool>;

/// The graph in which each step tests every one of its conditions in turn. `logic` says how they combine.
///
/// Testing a condition leaves one half of the step's truth table. Each distinct table that can be left is one node.
pub fn expand(steps: &Steps, logic: &[Formula]) -> Graph {
    let levels: Vec<Vec<Vec<TruthTable>>> = logic.iter().map(tables_by_depth).collect();
    let mut first_nodes = vec![0];
    for step in &levels {
        first_nodes.push(first_nodes[first_nodes.len() - 1] + step.iter().map(Vec::len).sum::<usize>() as u32);
    }
    let mut nodes = Vec::new();
    for (step, levels) in steps.0.iter().zip(&levels) {
        for (depth, level) in levels.iter().enumerate() {
            let first_below = nodes.len() + level.len();
            let target =
                |half: &[bool]| match (levels.get(depth + 1), if half[0] { step.on_true } else { step.on_false }) {
                    (Some(below), _) => {
                        Target::Node((first_below + below.partition_point(|table| table[..] < *half)) as u32)
                    }
                    (None, Target::Node(next)) => Target::Node(first_nodes[next as usize]),
                    (None, outcome) => outcome,
                };
            for table in level {
                let (when_false, when_true) = table.split_at(table.len() / 2);
                nodes.push(Node {
                    condition: step.conditions[depth],
                    on_true: target(when_true),
                    on_false: target(when_false),
                });
            }
        }
    }
    Graph(nodes)
}

/// The sorted tables that can be left after testing none of the conditions, one of them, and so on.
fn tables_by_depth(formula: &Formula) -> Vec<Vec<TruthTable>> {
    let width = formula.leaves();
    let whole = (0..1 << width).map(|row| holds(formula, row, &mut { width })).collect();
    let mut levels: Vec<Vec<TruthTable>> = vec![vec![whole]];
    for _ in 1..width {
        let halves = levels[levels.len() - 1].iter().flat_map(|table| table.chunks(table.len() / 2));
        let mut level: Vec<TruthTable> = halves.map(<[bool]>::to_vec).collect();
        level.sort();
        level.dedup();
        levels.push(level);
    }
    levels
}

/// The first leaf has the highest of the `unread` bits of `row`. Every leaf is read, so nothing here stops early.
fn holds(formula: &Formula, row: u32, unread: &mut u32) -> bool {
    match formula {
        Formula::Leaf => {
            *unread -= 1;
            row >> *unread & 1 == 1
        }
        Formula::Not(inner) => !holds(inner, row, unread),
        Formula::All(parts) => parts.iter().filter(|part| holds(part, row, unread)).count() == parts.len(),
        Formula::Any(parts) => parts.iter().filter(|part| holds(part, row, unread)).count() > 0,
        Formula::Choice(parts) => {
            let [test, if_true, if_false] = parts.each_ref().map(|part| holds(part, row, unread));
            if test { if_true } else { if_false }
        }
    }
}
