//! Splits a Boolean expression of a tree into atoms and conditions, as clang compiles it.
//!
//! clang branches straight through `&&`, `||`, `!` and parentheses, and through `?:` where a branch awaits it. Anything
//! else is worked out as a value, and so is one atom, even if it holds more conditions.

use witness_core::model::{Cause, Formula, MAX_STEP_WIDTH};

use super::Builder;
use crate::logic::{negate, tail_negated};
use crate::tree::{Kind, Slot};
use crate::{Atom, Constancy, Decision, Eager, Extent, Operand, Quote, Role, Shape};

/// The deepest that groups of conditions are taken apart.
const MAX_DEPTH: usize = 100;
/// The most conditions under one `&` or its kin. Each can double the work of making the graph.
const MAX_EAGER_CONDITIONS: usize = 2 * MAX_STEP_WIDTH;
/// The most times that the operand of a fold expression is repeated.
const MAX_PACK_LENGTH: u32 = 256;

/// How many times each operand of a fold expression stands, by its node.
pub type Lengths = Vec<(u32, u32)>;

pub struct Splitter<'b, 'a> {
    builder: &'b Builder<'a>,
    lengths: &'b Lengths,
    /// The nodes that are part of the decision.
    pub taken: Vec<usize>,
    depth: usize,
    doubt: Option<Cause>,
}

/// An expression, and each node under it that only passes its value on.
struct Wrapped {
    /// Outermost first, each with whether it is the negation of the first.
    layers: Vec<(usize, bool)>,
    /// Whether the compiler branches through all of them.
    is_direct: bool,
}

impl Wrapped {
    fn innermost(&self) -> (usize, bool) {
        self.layers[self.layers.len() - 1]
    }
}

impl<'b, 'a> Splitter<'b, 'a> {
    pub fn new(builder: &'b Builder<'a>, lengths: &'b Lengths) -> Self {
        Self { builder, lengths, taken: Vec::new(), depth: 0, doubt: None }
    }

    pub fn decision(
        &mut self,
        node: usize,
        role: Role,
        arms: [Option<Extent>; 2],
        literal_arms: [Option<i32>; 2],
    ) -> Decision {
        let mut decision = Decision::new(self.quote_without_parentheses(node), role, arms);
        decision.literal_arms = literal_arms;
        // Between two constants, `?:` is a `select` on a value. A loop tests a value too.
        let is_branching = role == Role::If || role == Role::Ternary && literal_arms.contains(&None);
        let wrapped = self.unwrap(node, is_branching);
        let (inner, negated) = wrapped.innermost();
        decision.is_converted = !wrapped.is_direct && self.short_circuits(inner);
        decision.formula = if decision.is_converted {
            // The conversion comes after the last condition, so all of the decision is that value.
            negate(self.split(inner, false, &mut decision), negated)
        } else {
            self.split(node, is_branching, &mut decision)
        };
        decision.tail_negated = tail_negated(&decision.formula, false).unwrap_or(false);
        decision.doubt = self.doubt;
        decision
    }

    fn quote_without_parentheses(&self, mut node: usize) -> Quote {
        let builder = self.builder;
        while matches!(builder.kind(node), Kind::Transparent(false))
            && let Some(inner) = builder.child(node, Slot::Part)
            && (self.is_written(inner) || !self.is_written(node))
        {
            node = inner;
        }
        builder.quote(node)
    }

    fn is_written(&self, node: usize) -> bool {
        self.builder.node(node).shown.as_ref().is_none_or(|shown| shown.is_written)
    }

    fn short_circuits(&self, node: usize) -> bool {
        matches!(self.builder.kind(node), Kind::And | Kind::Or | Kind::Fold(_))
    }

    fn unwrap(&mut self, node: usize, is_branching: bool) -> Wrapped {
        let builder = self.builder;
        let mut wrapped = Wrapped { layers: vec![(node, false)], is_direct: true };
        loop {
            let (node, negated) = wrapped.innermost();
            self.taken.push(node);
            let step = match *builder.kind(node) {
                Kind::Transparent(flips) => builder.child(node, Slot::Part).zip(Some(flips)),
                Kind::Conversion(flips) => {
                    wrapped.is_direct = false;
                    builder.child(node, Slot::Part).zip(Some(flips))
                }
                Kind::Choice if is_branching && wrapped.is_direct => {
                    builder.child(node, Slot::Condition).zip(self.is_negation_of_its_test(node))
                }
                _ => None,
            };
            let Some((inner, flips)) = step else { return wrapped };
            wrapped.layers.push((inner, negated != flips));
        }
    }

    /// For `c ? 1 : 0` and `c ? 0 : 1`.
    fn is_negation_of_its_test(&self, choice: usize) -> Option<bool> {
        let value = |slot: Slot| self.builder.node(self.builder.child(choice, slot)?).value.truth();
        let (if_true, if_false) = (value(Slot::Then)?, value(Slot::Else)?);
        (if_true != if_false).then_some(if_false)
    }

    /// `is_branching` tells whether a branch awaits its value.
    fn split(&mut self, outer: usize, is_branching: bool, decision: &mut Decision) -> Formula {
        let wrapped = self.unwrap(outer, is_branching);
        let (node, negated) = wrapped.innermost();
        self.depth += 1;
        let formula = if self.depth > MAX_DEPTH {
            self.doubt = Some(Cause::Unparsed);
            self.condition(&wrapped, decision)
        } else if wrapped.is_direct && self.short_circuits(node) {
            negate(self.short_circuit(node, is_branching, decision), negated)
        } else if let (true, Some(parts)) = (wrapped.is_direct && is_branching, self.parts_of_choice(node)) {
            negate(Formula::Choice(Box::new(parts.map(|part| self.split(part, true, decision)))), negated)
        } else {
            self.atom(&wrapped, decision)
        };
        self.depth -= 1;
        formula
    }

    /// The test of `?:`, and its values if that is true and if it is false.
    fn parts_of_choice(&self, node: usize) -> Option<[usize; 3]> {
        let child = |slot: Slot| self.builder.child(node, slot).filter(|_| *self.builder.kind(node) == Kind::Choice);
        Some([child(Slot::Condition)?, child(Slot::Then)?, child(Slot::Else)?])
    }

    fn short_circuit(&mut self, node: usize, is_branching: bool, decision: &mut Decision) -> Formula {
        let is_and = matches!(self.builder.kind(node), Kind::And | Kind::Fold(true));
        let mut operands = Vec::new();
        for operand in self.builder.tree.children_in(node, Slot::Part) {
            let length = self.lengths.iter().find(|(own, _)| *own as usize == operand).map_or(1, |&(_, length)| length);
            if length > MAX_PACK_LENGTH {
                self.doubt = Some(Cause::TooManyPaths);
            }
            operands.extend((0..length.min(MAX_PACK_LENGTH)).map(|rank| (operand, (length > 1).then_some(rank + 1))));
        }
        let mut parts = Vec::new();
        for (index, &(operand, rank)) in operands.iter().enumerate() {
            let first = decision.conditions.len();
            parts.push(self.split(operand, is_branching || index + 1 < operands.len(), decision));
            for (condition, rank) in decision.conditions[first..].iter_mut().filter_map(|own| Some(own).zip(rank)) {
                condition.text += &format!(" #{rank}");
            }
        }
        match parts.len() {
            // An empty pack leaves a constant.
            0 => {
                self.push_atom(node, node, false, Operand::Condition, vec![self.builder.quote(node)], decision)
                    .constancy = Constancy::Settled(is_and);
                Formula::Leaf
            }
            1 => parts.remove(0),
            _ if is_and => Formula::All(parts),
            _ => Formula::Any(parts),
        }
    }

    fn atom(&mut self, wrapped: &Wrapped, decision: &mut Decision) -> Formula {
        let (node, negated) = wrapped.innermost();
        let mut conditions = Vec::new();
        let Some(operand) = self.composite(node, &mut conditions) else { return self.condition(wrapped, decision) };
        if operand.sides().len() > MAX_STEP_WIDTH {
            self.doubt = Some(Cause::TooWide);
        }
        if self.doubt == Some(Cause::TooWide) {
            return self.condition(wrapped, decision);
        }
        let shape = match self.builder.kind(node) {
            Kind::Eager(..) => Shape::Eager(self.builder.at(node)),
            _ => Shape::Other,
        };
        self.push_atom(wrapped.layers[0].0, node, negated, operand, conditions, decision).shape = shape;
        negate(Formula::Leaf, negated)
    }

    /// The layer by which a lone condition is named: the innermost that is whole pieces of written text, such as a macro's
    /// use, or else the innermost of all.
    fn named_layer(&self, wrapped: &Wrapped) -> (usize, bool) {
        let written = wrapped.layers.iter().rfind(|&&(node, _)| self.builder.node(node).shown.is_none());
        let argument = || wrapped.layers.iter().rfind(|&&(node, _)| self.is_written(node));
        written.or_else(argument).copied().unwrap_or(wrapped.innermost())
    }

    fn condition(&mut self, wrapped: &Wrapped, decision: &mut Decision) -> Formula {
        let builder = self.builder;
        let ((node, negated), (innermost, flips)) = (self.named_layer(wrapped), wrapped.innermost());
        let (constancy, values) = builder.constancy(node);
        let shape = match *builder.kind(innermost) {
            _ if let Constancy::Settled(value) = constancy => Shape::Literal(value),
            _ if flips != negated => Shape::Other,
            Kind::Comparison(relation, with_zero) => {
                Shape::Comparison { relation, with_zero, operator: builder.at(innermost) }
            }
            Kind::Plain | Kind::Call(..) => Shape::Plain,
            Kind::Flag => Shape::Truth,
            _ => Shape::Other,
        };
        let atom =
            self.push_atom(wrapped.layers[0].0, node, negated, Operand::Condition, vec![builder.quote(node)], decision);
        (atom.shape, atom.constancy, atom.values) = (shape, constancy, values);
        negate(Formula::Leaf, negated)
    }

    fn push_atom<'d>(
        &self,
        outer: usize,
        node: usize,
        negated: bool,
        operand: Operand,
        conditions: Vec<Quote>,
        decision: &'d mut Decision,
    ) -> &'d mut Atom {
        let first = decision.conditions.len();
        decision.conditions.extend(conditions);
        decision.atoms.push_mut(Atom {
            reach: self.builder.extent(outer),
            negated,
            conditions: first..decision.conditions.len(),
            operand,
            has_macro: false,
            ..Atom::opaque(self.builder.extent(node), Shape::Other)
        })
    }

    /// How `node` is worked out, if it has several conditions. Those are added to `conditions`.
    fn composite(&mut self, node: usize, conditions: &mut Vec<Quote>) -> Option<Operand> {
        if self.depth > MAX_DEPTH {
            self.doubt = Some(Cause::Unparsed);
        }
        if self.depth > MAX_DEPTH || self.builder.node(node).value.truth().is_some() {
            return None;
        }
        self.depth += 1;
        let operand = match *self.builder.kind(node) {
            Kind::Eager(operator, negated) => self.eager(node, operator, conditions).map(|own| own.negated_if(negated)),
            Kind::Choice => self.choice(node, conditions),
            _ if self.short_circuits(node) => {
                let inner = self.decision(node, Role::Value, [None, None], [None; 2]);
                conditions.extend_from_slice(&inner.conditions);
                Some(Operand::Logic(Box::new(inner)))
            }
            _ => None,
        };
        self.depth -= 1;
        operand
    }

    fn eager(&mut self, node: usize, operator: Eager, conditions: &mut Vec<Quote>) -> Option<Operand> {
        let sides: [usize; 2] = self.builder.tree.children_in(node, Slot::Part).collect::<Vec<_>>().try_into().ok()?;
        let first = conditions.len();
        let sides = sides.map(|side| {
            let wrapped = self.unwrap(side, false);
            let (inner, negated) = wrapped.innermost();
            self.composite(inner, conditions).map(|own| own.negated_if(negated)).unwrap_or_else(|| {
                let (named, negated) = self.named_layer(&wrapped);
                conditions.push(self.builder.quote(named));
                Operand::Condition.negated_if(negated)
            })
        });
        if conditions.len() - first > MAX_EAGER_CONDITIONS {
            self.doubt = Some(Cause::TooWide);
        }
        Some(Operand::Eager(operator, Box::new(sides)))
    }

    fn choice(&mut self, node: usize, conditions: &mut Vec<Quote>) -> Option<Operand> {
        let builder = self.builder;
        let [test, if_true, if_false] = self.parts_of_choice(node)?;
        let arms = [if_false, if_true].map(|arm| Some(builder.extent(arm)));
        let test = Box::new(self.decision(test, Role::Ternary, arms, builder.literal_arms(node)));
        conditions.extend_from_slice(&test.conditions);
        if let Some(negated) = self.is_negation_of_its_test(node) {
            return Some(Operand::Logic(test).negated_if(negated));
        }
        // The atom's own test shows the value of an arm, so a lone condition there keeps its `!`.
        let [if_true, if_false] = [if_true, if_false].map(|arm| {
            let (inner, negated) = self.unwrap(arm, false).innermost();
            match (builder.node(arm).value.truth(), self.composite(inner, conditions)) {
                (_, Some(operand)) => operand.negated_if(negated),
                (Some(value), None) => Operand::Constant(value),
                (None, None) => {
                    conditions.push(self.quote_without_parentheses(arm));
                    Operand::Condition
                }
            }
        });
        Some(Operand::Choice(test, Box::new([if_false, if_true])))
    }
}
