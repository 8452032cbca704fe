//! Finds where the value of each condition passes, so that a mutant can put another in its place.
//!
//! Wherever it can, a lever takes the value as it is used and not as it is made, since other code may share what made it.

use std::collections::BTreeSet;

use wasmparser::Operator;
use witness_core::model::{Hindrance, Mutation, NO_CONDITION};
use witness_outline::Relation;

use crate::find::{Observed, Reading, Test};
use crate::fit::Fit;
use crate::probe::{Boundary, Lever, Number, Position};
use crate::read::{Compiled, Edge, OpId, OpKind};

/// What one compiled copy of a condition offers.
pub struct Levers {
    /// What makes it false, and what makes it true.
    to: [Result<Vec<Lever>, Hindrance>; 2],
    comparison: Result<Comparison, Hindrance>,
}

/// The instruction that orders two numbers.
#[derive(Clone, Copy)]
struct Comparison {
    offset: u32,
    number: Number,
    /// That of its operands for which the condition is true.
    relation: Relation,
    has_constant: bool,
}

/// One place at which a condition's value lies on the stack.
struct Passage {
    op: OpId,
    position: Position,
    /// What stands there for false, and for true.
    values: [Option<i32>; 2],
}

impl Levers {
    fn hindered(hindrance: Hindrance) -> Self {
        Self { to: [Err(hindrance), Err(hindrance)], comparison: Err(hindrance) }
    }

    /// What `change` takes. With a boundary, the levers act only there.
    pub fn of(&self, change: Mutation) -> Result<(&[Lever], Option<Boundary>), Hindrance> {
        let levers = self.to[usize::from(change.forces())].as_deref().map_err(|&hindrance| hindrance)?;
        if change.replaces().is_none() || levers.is_empty() {
            return Ok((levers, None));
        }
        let Comparison { offset, number, relation, has_constant } = self.comparison?;
        // `<=` for `<` adds the first point at which the condition is false, and `<` for `<=` takes the last at which it
        // is true. That is where the operands are equal, unless the compiler has made `x > 4` of `x >= 5`.
        let distance = match (relation, change.forces()) {
            (Relation::Lt | Relation::Gt, true) | (Relation::Le | Relation::Ge, false) => 0,
            _ if !has_constant || matches!(number, Number::F32 | Number::F64) => return Err(Hindrance::Reshaped),
            (Relation::Le, true) | (Relation::Gt, false) => 1,
            _ => -1,
        };
        Ok((levers, Some(Boundary { offset, number, distance })))
    }
}

/// One for each condition of the decision.
pub fn levers(function: &Compiled, fit: &Fit) -> Vec<Levers> {
    // A condition that this copy never tests needs no lever.
    let unreached = || Levers { to: [Ok(Vec::new()), Ok(Vec::new())], comparison: Err(Hindrance::Reshaped) };
    let mut all: Vec<Levers> = fit.constants.iter().map(|_| unreached()).collect();
    let tests = &fit.compiled.tests;
    for (index, (step, test)) in (0..).zip(fit.compiled.steps.0.iter().zip(tests)) {
        let is_shared = tests.iter().any(|other| matches!(other.observed, Observed::SameAs(same) if same == index));
        for (side, &condition) in step.conditions.iter().enumerate().filter(|(_, own)| **own != NO_CONDITION) {
            let passages = match &test.observed {
                _ if fit.constants[condition as usize].is_some() => Err(Hindrance::Constant),
                Observed::Never => continue,
                Observed::Constant(_) => Err(Hindrance::Constant),
                _ if !test.leaves.is_empty() => at_join(function, fit, test.leaves[side]),
                Observed::Edges(edges) if !is_shared => Ok(at_branches(function, edges)),
                Observed::Values(readings) if !is_shared => Ok(at_values(test, readings)),
                _ => Err(Hindrance::Reshaped),
            };
            all[condition as usize] = passages.map_or_else(Levers::hindered, |passages| Levers {
                to: [false, true].map(|wanted| forcing(function, &passages, wanted)),
                comparison: comparison(function, fit, &passages),
            });
        }
    }
    all
}

fn bits(negated: bool) -> [Option<i32>; 2] {
    [Some(i32::from(negated)), Some(i32::from(!negated))]
}

fn at_branches(function: &Compiled, edges: &[(Edge, bool)]) -> Vec<Passage> {
    let at_branch = |own: &[(Edge, bool)]| {
        let op = function.code.terminator(own[0].0.from);
        let way_to = |wanted: bool| own.iter().find(|(_, value)| *value == wanted).map(|(edge, _)| edge.way);
        let values = [false, true].map(|wanted| way_to(wanted).map(|way| operand_for(function, op, way)));
        Passage { op, position: Position::TopOperand, values }
    };
    edges.chunk_by(|a, b| a.0.from == b.0.from).map(at_branch).collect()
}

/// What makes a branch or a table take `way`.
fn operand_for(function: &Compiled, site: OpId, way: usize) -> i32 {
    let Some(Operator::BrTable { targets }) = function.operator(site) else { return i32::from(way == 0) };
    // Ways are numbered as their labels first appear. An index past the end takes the default.
    let mut labels = BTreeSet::new();
    let mut firsts = (0..).zip(targets.targets().flatten()).filter(|&(_, label)| labels.insert(label));
    firsts.nth(way).map_or(targets.len() as i32, |(index, _)| index)
}

fn at_values(test: &Test, readings: &[Reading]) -> Vec<Passage> {
    let at_value = |(index, reading): (usize, &Reading)| {
        let (op, position) = match test.writes.get(index) {
            Some(&write) => (write, Position::TopOperand),
            None if reading.is_operand => (reading.op, Position::TopOperand),
            None => (reading.op, Position::Result),
        };
        Passage { op, position, values: bits(reading.negated) }
    };
    readings.iter().enumerate().map(at_value).collect()
}

/// For one side of `&` or its kin.
fn at_join(function: &Compiled, fit: &Fit, side: Reading) -> Result<Vec<Passage>, Hindrance> {
    let mut passages = Vec::new();
    for &op in BTreeSet::from_iter(&fit.read_values) {
        for (operand, position) in
            function.code.ops[op].operands.iter().zip([Position::TopOperand, Position::SecondOperand])
        {
            if *operand == Some(side.op) {
                passages.push(Passage { op, position, values: bits(side.negated) });
            }
        }
    }
    if passages.len() == 1 { Ok(passages) } else { Err(Hindrance::Reshaped) }
}

/// Only a passage that can give the other value needs a lever. So all that comes before it still runs.
fn forcing(function: &Compiled, passages: &[Passage], wanted: bool) -> Result<Vec<Lever>, Hindrance> {
    let lever = |own: &Passage| {
        let value = own.values[usize::from(wanted)].filter(|_| function.code.kind(own.op) != OpKind::BrOnRef);
        let value = value.ok_or(Hindrance::Reshaped)?;
        Ok(Lever { offset: function.code.ops[own.op].offset, position: own.position, value })
    };
    passages.iter().filter(|own| own.values[usize::from(!wanted)].is_some()).map(lever).collect()
}

fn comparison(function: &Compiled, fit: &Fit, passages: &[Passage]) -> Result<Comparison, Hindrance> {
    let code = &function.code;
    let [Passage { op, position, values: [_, Some(when_true)] }] = *passages else { return Err(Hindrance::Reshaped) };
    let value = match position {
        _ if code.kind(op) == OpKind::Table => None,
        Position::Result => Some(op),
        Position::TopOperand => code.ops[op].operands[0],
        Position::SecondOperand => code.ops[op].operands[1],
    };
    let (op, negated) = value.and_then(|value| code.layers(value).last()).ok_or(Hindrance::Reshaped)?;
    if code.kind(op).is_call() || function.origins[op].frame != fit.frame {
        return Err(Hindrance::Call);
    }
    let (OpKind::Compare(relation), Some(number)) = (code.kind(op), function.operator(op).and_then(Number::ordered_by))
    else {
        return Err(Hindrance::Reshaped);
    };
    let is_constant = |&side: &OpId| {
        matches!(code.kind(side), OpKind::Const(_))
            || matches!(function.operator(side), Some(Operator::I64Const { .. }))
    };
    // Either can invert the comparison: what lies between it and the passage, or the passage itself.
    let is_inverted = negated != (when_true == 0);
    Ok(Comparison {
        offset: code.ops[op].offset,
        number,
        relation: if is_inverted { relation.opposite() } else { relation },
        has_constant: code.ops[op].operands.iter().flatten().any(is_constant),
    })
}
