//! What a decision means: the graph of its conditions, through all that is inside its atoms.

use std::collections::HashMap;

use witness_core::model::{Formula, Graph, Node, Target};

use crate::{Atom, Decision, Eager, Operand};

/// Where evaluation goes on: if false, and if true.
type Exits = [Target; 2];

/// Makes the nodes last first, so that each one's successors are known. Equal nodes are one.
#[derive(Default)]
struct Lowering {
    nodes: Vec<Node>,
    known: HashMap<Node, u32>,
}

impl Eager {
    pub fn of(self, left: bool, right: bool) -> bool {
        match self {
            Self::And => left && right,
            Self::Or => left || right,
            Self::Xor => left != right,
        }
    }
}

impl Operand {
    pub fn negated_if(self, negated: bool) -> Self {
        if negated { Self::Not(Box::new(self)) } else { self }
    }

    pub fn without_negations(&self) -> &Self {
        if let Self::Not(inner) = self { inner.without_negations() } else { self }
    }

    /// The values that `&` and its kin join in it, from left to right and without their negations.
    pub fn sides(&self) -> Vec<&Self> {
        match self.without_negations() {
            Self::Eager(_, parts) => [parts[0].sides(), parts[1].sides()].concat(),
            side => vec![side],
        }
    }

    pub fn conditions(&self) -> usize {
        self.atoms(None).len()
    }

    /// For each condition, the atom that it is all of. The sides of `&` and the values of `?:` have none.
    fn atoms<'a>(&'a self, whole: Option<&'a Atom>) -> Vec<Option<&'a Atom>> {
        match self {
            Self::Condition => vec![whole],
            Self::Constant(_) => Vec::new(),
            Self::Not(inner) => inner.atoms(None),
            Self::Eager(_, sides) => [sides[0].atoms(None), sides[1].atoms(None)].concat(),
            Self::Logic(inner) => inner.atom_of_each_condition(),
            Self::Choice(test, arms) => {
                [test.atom_of_each_condition(), arms[1].atoms(None), arms[0].atoms(None)].concat()
            }
        }
    }
}

impl Decision {
    /// For each condition, the atom that it is all of, however deep that lies.
    pub fn atom_of_each_condition(&self) -> Vec<Option<&Atom>> {
        self.atoms.iter().flat_map(|atom| atom.operand.atoms(Some(atom))).collect()
    }

    /// Without `&` and its kin, node `i` tests condition `i`.
    pub fn graph(&self) -> Graph {
        let mut lowering = Lowering::default();
        lowering.decision(self, 0, [Target::Outcome(false), Target::Outcome(true)]);
        let last = lowering.nodes.len() as u32 - 1;
        let turned =
            |target: Target| if let Target::Node(index) = target { Target::Node(last - index) } else { target };
        let nodes = lowering.nodes.iter().rev();
        Graph(
            nodes
                .map(|node| Node { on_true: turned(node.on_true), on_false: turned(node.on_false), ..*node })
                .collect(),
        )
    }

    /// Which conditions an evaluation can get to, and which outcomes it can have, if some have the `values` given.
    pub fn reachable(&self, values: &[Option<bool>]) -> (Vec<bool>, [bool; 2]) {
        let graph = self.graph();
        let mut nodes = vec![false; graph.0.len()];
        let (mut conditions, mut outcomes) = (vec![false; values.len()], [false; 2]);
        nodes[0] = true;
        for (index, node) in graph.0.iter().enumerate() {
            if !nodes[index] {
                continue;
            }
            let condition = node.condition as usize;
            conditions[condition] = true;
            for value in [false, true].into_iter().filter(|&value| values[condition] != Some(!value)) {
                match node.edge(value) {
                    Target::Node(next) => nodes[next as usize] = true,
                    Target::Outcome(outcome) => outcomes[usize::from(outcome)] = true,
                }
            }
        }
        (conditions, outcomes)
    }

    /// For each condition, whether the compiler says that it is a constant, or that constants keep it from running.
    pub fn settled(&self) -> Vec<bool> {
        let values: Vec<Option<bool>> =
            self.atom_of_each_condition().into_iter().map(|atom| atom?.constancy.settled_value()).collect();
        if values.iter().all(Option::is_none) {
            return vec![false; values.len()];
        }
        let (reached, _) = self.reachable(&values);
        values.iter().zip(reached).map(|(value, is_reached)| value.is_some() || !is_reached).collect()
    }
}

impl Lowering {
    /// `first` is the number of its first condition.
    fn decision(&mut self, decision: &Decision, first: usize, exits: Exits) -> Target {
        let outer = decision.formula.graph();
        let mut entries = vec![exits[0]; outer.0.len()];
        for (index, (node, atom)) in outer.0.iter().zip(&decision.atoms).enumerate().rev() {
            let onward = [false, true].map(|value| match node.edge(value) {
                Target::Node(next) => entries[next as usize],
                Target::Outcome(outcome) => exits[usize::from(outcome)],
            });
            entries[index] = self.operand(&atom.operand, first + atom.conditions.start, onward);
        }
        entries[0]
    }

    fn operand(&mut self, operand: &Operand, first: usize, [on_false, on_true]: Exits) -> Target {
        let exits = [on_false, on_true];
        match operand {
            Operand::Condition => self.node(Node { condition: first as u32, on_true, on_false }),
            Operand::Constant(value) => exits[usize::from(*value)],
            Operand::Not(inner) => self.operand(inner, first, [on_true, on_false]),
            Operand::Logic(inner) => self.decision(inner, first, exits),
            Operand::Eager(operator, sides) => {
                let after_left = [false, true].map(|left| {
                    let onward = [false, true].map(|right| exits[usize::from(operator.of(left, right))]);
                    self.operand(&sides[1], first + sides[0].conditions(), onward)
                });
                self.operand(&sides[0], first, after_left)
            }
            Operand::Choice(test, arms) => {
                let first_of_true = first + test.conditions.len();
                let if_false = self.operand(&arms[0], first_of_true + arms[1].conditions(), exits);
                let if_true = self.operand(&arms[1], first_of_true, exits);
                self.decision(test, first, [if_false, if_true])
            }
        }
    }

    fn node(&mut self, node: Node) -> Target {
        Target::Node(*self.known.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() as u32 - 1
        }))
    }
}

pub fn negate(formula: Formula, negated: bool) -> Formula {
    if negated { Formula::Not(Box::new(formula)) } else { formula }
}

/// Whether the last `&&` or `||` is under an odd number of `!`. `None` if there is none.
pub fn tail_negated(formula: &Formula, negated: bool) -> Option<bool> {
    match formula {
        Formula::Leaf | Formula::Choice(_) => None,
        Formula::Not(inner) => tail_negated(inner, !negated),
        Formula::All(parts) | Formula::Any(parts) => tail_negated(parts.last()?, negated).or(Some(negated)),
    }
}
