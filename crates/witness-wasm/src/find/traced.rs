//! One compiled copy of a decision, and where its code shows each condition's value.

use witness_core::model::{Formula, Graph, Node, Steps, Target};

use crate::read::Edge;

pub struct Traced {
    pub steps: Steps,
    /// For each step.
    pub tests: Vec<Test>,
}

#[derive(Clone, Default)]
pub struct Test {
    pub observed: Observed,
    /// The conditions of a wide step. They are computed in the block that tests them.
    pub leaves: Vec<Reading>,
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
    /// No branch tests it. One of these gives its value, which settles the outcome.
    Values(Vec<Reading>),
}

/// A truth value that can be read off the stack.
#[derive(Clone, Copy)]
pub struct Reading {
    pub op: usize,
    /// The op's top operand, true unless it is 0. Otherwise the lowest bit of its result.
    pub is_operand: bool,
    pub negated: bool,
}

impl Traced {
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
    pub fn outcomes(&self) -> impl Iterator<Item = (Edge, bool)> {
        self.tests.iter().enumerate().flat_map(move |(step, test)| {
            let edges = if let Observed::Edges(edges) = &test.observed { &edges[..] } else { &[] };
            edges.iter().filter_map(move |&(edge, value)| {
                if let Target::Outcome(outcome) = self.after(step, value) { Some((edge, outcome)) } else { None }
            })
        })
    }
}

impl Reading {
    pub fn result(op: usize, negated: bool) -> Self {
        Self { op, is_operand: false, negated }
    }

    pub fn operand(op: usize, negated: bool) -> Self {
        Self { op, is_operand: true, negated }
    }
}

/// The graph in which each step tests every one of its conditions in turn. `logic` says how they combine.
pub fn expand(steps: &Steps, logic: &[Formula]) -> Graph {
    // For each step and condition, what the step's truth table can have narrowed to by then.
    let narrow = |formula: &Formula| {
        let width = formula.leaves();
        let table: Vec<bool> = (0..1 << width).map(|row| holds(formula, row, &mut { width })).collect();
        let mut levels = vec![vec![table]];
        for _ in 1..width {
            let halves = levels[levels.len() - 1].iter().flat_map(|table| table.chunks(table.len() / 2));
            let mut level: Vec<Vec<bool>> = halves.map(<[bool]>::to_vec).collect();
            level.sort();
            level.dedup();
            levels.push(level);
        }
        levels
    };
    let levels: Vec<Vec<Vec<Vec<bool>>>> = logic.iter().map(narrow).collect();
    let sizes = levels.iter().map(|step| step.iter().map(Vec::len).sum::<usize>());
    let starts: Vec<u32> = sizes.scan(0, |next, size| Some(std::mem::replace(next, *next + size as u32))).collect();

    let mut nodes = Vec::new();
    for (step, levels) in steps.0.iter().zip(&levels) {
        for (depth, level) in levels.iter().enumerate() {
            let next_level = nodes.len() + level.len();
            let target =
                |half: &[bool]| match (levels.get(depth + 1), if half[0] { step.on_true } else { step.on_false }) {
                    (Some(below), _) => {
                        Target::Node((next_level + below.partition_point(|table| table[..] < *half)) as u32)
                    }
                    (None, Target::Node(next)) => Target::Node(starts[next as usize]),
                    (None, outcome) => outcome,
                };
            nodes.extend(level.iter().map(|table| {
                let (when_false, when_true) = table.split_at(table.len() / 2);
                Node { condition: step.conditions[depth], on_true: target(when_true), on_false: target(when_false) }
            }));
        }
    }
    Graph(nodes)
}

/// The first leaf has the highest of the `unread` bits of `row`.
fn holds(formula: &Formula, row: u32, unread: &mut u32) -> bool {
    match formula {
        Formula::Leaf => {
            *unread -= 1;
            row >> *unread & 1 == 1
        }
        Formula::Not(inner) => !holds(inner, row, unread),
        Formula::All(parts) => parts.iter().filter(|part| holds(part, row, unread)).count() == parts.len(),
        Formula::Any(parts) => parts.iter().filter(|part| holds(part, row, unread)).count() > 0,
    }
}
