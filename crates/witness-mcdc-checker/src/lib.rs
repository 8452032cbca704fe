//! Decides whether two recorded evaluations prove a condition under MC/DC.
//!
//! This crate is the part of witness that an assessor reads whole. It finds
//! nothing: it only checks what it is shown, and refuses what is malformed.
//!
//! A decision is a graph. Each node tests one condition, and each of its two
//! edges leads to a later node or to an outcome. Node 0 is the entry. Several
//! nodes may test one condition, but no path tests it twice. One evaluation is
//! one path, written as a vector with a byte per condition: `T`, `F`, or `-`
//! for a condition that the path skipped.
//!
//! Two rows prove a condition when it is true in one and false in the other,
//! their outcomes differ, and they meet the [`Criterion`].

#![no_std]
#![forbid(unsafe_code)]

/// The most nodes that a graph may have.
pub const MAX_NODES: usize = 1024;

/// Where an edge leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Node(usize),
    Outcome(bool),
}

/// One test of one condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    pub condition: usize,
    pub on_true: Target,
    pub on_false: Target,
}

impl Node {
    pub fn edge(&self, value: bool) -> Target {
        if value { self.on_true } else { self.on_false }
    }
}

/// What a pair must show besides a changed condition and a changed outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    /// No other condition that both rows evaluated differs.
    UniqueCause,
    /// In each row the condition is decisive.
    Masking,
}

/// Why a graph, a vector or a pair was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// No nodes, too many, an unknown condition, an edge that does not lead forward,
    /// or a path that tests a condition twice.
    MalformedGraph,
    /// The vector does not give a value to exactly the conditions along one path.
    NotAPath,
    /// The condition is not true in one row and false in the other.
    ConditionUnchanged,
    /// Both rows end in the same outcome.
    SameOutcome,
    /// The rows do not meet [`Criterion::UniqueCause`].
    AnotherConditionDiffers,
    /// The rows do not meet [`Criterion::Masking`].
    NotDecisive,
}

/// A graph that is known to be well formed.
#[derive(Clone, Copy, Debug)]
pub struct Decision<'a> {
    nodes: &'a [Node],
    conditions: usize,
}

impl<'a> Decision<'a> {
    /// Edges must lead forward, which rules out cycles.
    pub fn new(nodes: &'a [Node], conditions: usize) -> Result<Self, Refusal> {
        if nodes.is_empty() || nodes.len() > MAX_NODES {
            return Err(Refusal::MalformedGraph);
        }
        for (index, node) in nodes.iter().enumerate() {
            if node.condition >= conditions
                || !leads_forward(node.on_true, index, nodes.len())
                || !leads_forward(node.on_false, index, nodes.len())
            {
                return Err(Refusal::MalformedGraph);
            }
        }
        let decision = Self { nodes, conditions };
        if (0..nodes.len()).any(|index| decision.tests_again_after(index)) {
            return Err(Refusal::MalformedGraph);
        }
        Ok(decision)
    }

    /// The outcome at the end of the path that `vector` describes.
    pub fn outcome(&self, vector: &[u8]) -> Result<bool, Refusal> {
        if vector.len() != self.conditions {
            return Err(Refusal::NotAPath);
        }
        let mut index = 0;
        let mut steps = 0;
        let outcome = loop {
            let node = &self.nodes[index];
            steps += 1;
            let Some(value) = value_of(vector, node.condition) else {
                return Err(Refusal::NotAPath);
            };
            match node.edge(value) {
                Target::Node(next) => index = next,
                Target::Outcome(outcome) => break outcome,
            }
        };
        // Each step used the value of another condition, so any further byte lies off the path.
        if vector.iter().filter(|&&byte| byte != b'-').count() != steps {
            return Err(Refusal::NotAPath);
        }
        Ok(outcome)
    }

    /// Whether, from the other edge of `condition`, the opposite outcome can be reached by
    /// following the vector where it has a value and either edge where it has none.
    pub fn is_decisive(&self, vector: &[u8], condition: usize) -> Result<bool, Refusal> {
        let outcome = self.outcome(vector)?;
        Ok(self.reaches_when_flipped(vector, condition, !outcome))
    }

    /// Succeeds only if rows `a` and `b` prove `condition`.
    pub fn check_pair(&self, a: &[u8], b: &[u8], condition: usize, criterion: Criterion) -> Result<(), Refusal> {
        let (outcome_a, outcome_b) = (self.outcome(a)?, self.outcome(b)?);
        if !differs(a, b, condition) {
            return Err(Refusal::ConditionUnchanged);
        }
        if outcome_a == outcome_b {
            return Err(Refusal::SameOutcome);
        }
        match criterion {
            Criterion::UniqueCause => {
                if (0..self.conditions).any(|other| other != condition && differs(a, b, other)) {
                    return Err(Refusal::AnotherConditionDiffers);
                }
            }
            Criterion::Masking => {
                if !self.reaches_when_flipped(a, condition, outcome_b)
                    || !self.reaches_when_flipped(b, condition, outcome_a)
                {
                    return Err(Refusal::NotDecisive);
                }
            }
        }
        Ok(())
    }

    fn reaches_when_flipped(&self, vector: &[u8], flipped: usize, wanted: bool) -> bool {
        let may_take = |condition, edge| match value_of(vector, condition) {
            Some(value) if condition == flipped => edge != value,
            Some(value) => edge == value,
            None => true,
        };
        let is_wanted = |target| match target {
            Target::Node(_) => false,
            Target::Outcome(outcome) => outcome == wanted,
        };
        self.reaches(0, may_take, is_wanted)
    }

    /// Whether some path from node `start` tests its condition a second time.
    fn tests_again_after(&self, start: usize) -> bool {
        let is_twin = |target| match target {
            Target::Node(next) => self.nodes[next].condition == self.nodes[start].condition,
            Target::Outcome(_) => false,
        };
        self.reaches(start, |_, _| true, is_twin)
    }

    /// Whether edges that `may_take` allows, by condition and value, lead from node `start` to a goal.
    /// Edges lead forward, so one pass in node order visits all that is reachable.
    fn reaches(&self, start: usize, may_take: impl Fn(usize, bool) -> bool, is_goal: impl Fn(Target) -> bool) -> bool {
        let mut reached = [false; MAX_NODES];
        reached[start] = true;
        for (index, node) in self.nodes.iter().enumerate() {
            for edge in [true, false] {
                if reached[index] && may_take(node.condition, edge) {
                    let target = node.edge(edge);
                    if is_goal(target) {
                        return true;
                    }
                    if let Target::Node(next) = target {
                        reached[next] = true;
                    }
                }
            }
        }
        false
    }
}

fn leads_forward(target: Target, from: usize, nodes: usize) -> bool {
    match target {
        Target::Node(next) => from < next && next < nodes,
        Target::Outcome(_) => true,
    }
}

fn value_of(vector: &[u8], condition: usize) -> Option<bool> {
    match vector.get(condition) {
        Some(b'T') => Some(true),
        Some(b'F') => Some(false),
        _ => None,
    }
}

/// Whether both rows evaluated `condition`, with opposite values.
fn differs(a: &[u8], b: &[u8], condition: usize) -> bool {
    value_of(a, condition).zip(value_of(b, condition)).is_some_and(|(x, y)| x != y)
}
