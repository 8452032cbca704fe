//! A decision as a graph, and one evaluation as a vector.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, anyhow};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use witness_mcdc_checker as checker;

/// A decision with more paths than this stays in the report, unproved.
pub const MAX_PATHS: u64 = 65_536;

/// Where an edge leads: a later node's index, or the decision's outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Target {
    Node(u32),
    Outcome(bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Node {
    pub condition: u32,
    #[serde(rename = "true")]
    pub on_true: Target,
    #[serde(rename = "false")]
    pub on_false: Target,
}

impl Node {
    pub fn edge(&self, value: bool) -> Target {
        if value { self.on_true } else { self.on_false }
    }
}

/// Node 0 is the entry, and every edge leads forward.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Graph(pub Vec<Node>);

/// The shape of a short-circuit expression. Its leaves are the conditions, from left to right.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Formula {
    Leaf,
    Not(Box<Formula>),
    All(Vec<Formula>),
    Any(Vec<Formula>),
    /// `?:`: its test, and its values if that is true and if it is false.
    Choice(Box<[Formula; 3]>),
}

impl Formula {
    pub fn leaves(&self) -> u32 {
        match self {
            Self::Leaf => 1,
            Self::Not(inner) => inner.leaves(),
            Self::All(parts) | Self::Any(parts) => parts.iter().map(Self::leaves).sum(),
            Self::Choice(parts) => parts.iter().map(Self::leaves).sum(),
        }
    }

    /// Node `i` of the result tests condition `i`.
    pub fn graph(&self) -> Graph {
        let mut nodes = Vec::new();
        self.lower(Target::Outcome(true), Target::Outcome(false), &mut nodes);
        Graph(nodes)
    }

    fn lower(&self, on_true: Target, on_false: Target, nodes: &mut Vec<Node>) {
        match self {
            Self::Leaf => nodes.push(Node { condition: nodes.len() as u32, on_true, on_false }),
            Self::Not(inner) => inner.lower(on_false, on_true, nodes),
            Self::Choice(parts) => {
                let [test, if_true, if_false] = &**parts;
                let first = nodes.len() as u32 + test.leaves();
                test.lower(Target::Node(first), Target::Node(first + if_true.leaves()), nodes);
                if_true.lower(on_true, on_false, nodes);
                if_false.lower(on_true, on_false, nodes);
            }
            Self::All(parts) | Self::Any(parts) => {
                for (index, part) in parts.iter().enumerate() {
                    let next = Target::Node(nodes.len() as u32 + part.leaves());
                    match self {
                        _ if index + 1 == parts.len() => part.lower(on_true, on_false, nodes),
                        Self::All(_) => part.lower(next, on_false, nodes),
                        _ => part.lower(on_true, next, nodes),
                    }
                }
            }
        }
    }
}

impl Graph {
    /// The same graph in the checker's own types.
    pub fn for_checker(&self) -> Vec<checker::Node> {
        let target = |target: Target| match target {
            Target::Node(index) => checker::Target::Node(index as usize),
            Target::Outcome(outcome) => checker::Target::Outcome(outcome),
        };
        let node = |node: &Node| checker::Node {
            condition: node.condition as usize,
            on_true: target(node.on_true),
            on_false: target(node.on_false),
        };
        self.0.iter().map(node).collect()
    }

    /// The outcome of `vector`, if the checker finds it to be a path of this graph.
    pub fn outcome(&self, conditions: usize, vector: &Vector) -> Result<bool> {
        checker::Decision::new(&self.for_checker(), conditions)
            .and_then(|decision| decision.outcome(vector.as_bytes()))
            .map_err(|_| anyhow!("{vector} is not a path of the decision's graph"))
    }
}

/// One evaluation: a character per condition, `T`, `F`, or `-` where it was skipped.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Vector(pub String);

impl Vector {
    pub fn from_values(values: impl IntoIterator<Item = Option<bool>>) -> Self {
        let letter = |value: Option<bool>| match value {
            Some(true) => 'T',
            Some(false) => 'F',
            None => '-',
        };
        Self(values.into_iter().map(letter).collect())
    }

    /// The inverse of [`Vector::evaluated`].
    pub fn from_evaluated(evaluated: &BTreeMap<u32, bool>, conditions: usize) -> Self {
        Self::from_values((0..conditions as u32).map(|index| evaluated.get(&index).copied()))
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    pub fn value(&self, condition: usize) -> Option<bool> {
        match self.as_bytes().get(condition) {
            Some(b'T') => Some(true),
            Some(b'F') => Some(false),
            _ => None,
        }
    }

    /// The conditions that were evaluated, by index.
    pub fn evaluated(&self) -> BTreeMap<u32, bool> {
        (0..self.0.len()).filter_map(|index| Some((index as u32, self.value(index)?))).collect()
    }
}

impl fmt::Display for Vector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
