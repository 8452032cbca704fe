//! The one value that a test is about, and which way the test goes for any number in its place.

use std::collections::HashMap;

use wasmparser::Operator;

use crate::read::{Compiled, Edge, Kind, Sink};

/// The most instructions between a value and its test, or in the address of a value.
const MAX_STEPS: usize = 12;

/// The lowest `width` bits of what `op` yields lie from `low` to `high`.
#[derive(Clone, Copy, PartialEq)]
pub struct Within {
    pub op: usize,
    pub is_wide: bool,
    pub width: u32,
    pub low: u64,
    pub high: u64,
}

pub struct Tested<'a> {
    /// The op that yields the value.
    pub op: usize,
    /// The same for two ops that yield the same value.
    pub identity: String,
    pub is_wide: bool,
    /// How many of its bits count.
    pub width: u32,
    block: usize,
    /// What `op` does to a narrow number.
    is_sign_extended: bool,
    /// From the value to the test: each operator, with the constants that stand before and after the value.
    steps: Vec<(Operator<'a>, Option<u64>, Option<u64>)>,
    /// For a table, the edge of each index, and then the default.
    table: Vec<usize>,
}

/// Reads a function's values across its blocks.
pub struct Values<'a> {
    function: &'a Compiled<'a>,
    /// The value of each local that is written once.
    definitions: HashMap<u32, Option<usize>>,
}

impl<'a> Values<'a> {
    pub fn of(function: &'a Compiled) -> Self {
        let mut definitions = HashMap::new();
        for op in &function.code.ops {
            if let Kind::Write(Sink::Local(local)) = op.kind {
                definitions.entry(local).and_modify(|known| *known = None).or_insert(op.operands[0]);
            }
        }
        Self { function, definitions }
    }

    fn source(&self, op: usize) -> usize {
        let defined = |&op: &usize| {
            if let Kind::Get(local) = self.function.code.kind(op) { *self.definitions.get(&local)? } else { None }
        };
        std::iter::successors(Some(op), defined).take(MAX_STEPS).last().unwrap_or(op)
    }

    /// Those of `op`, in the order in which they were pushed.
    fn operands(&self, op: usize) -> Vec<usize> {
        self.function.code.ops[op].operands.into_iter().rev().flatten().map(|own| self.source(own)).collect()
    }

    fn constant(&self, op: usize, depth: usize) -> Option<u64> {
        match (self.function.operator(op)?, &self.operands(op)[..]) {
            (Operator::I32Const { value }, _) => Some(u64::from(value as u32)),
            (Operator::I64Const { value }, _) => Some(value as u64),
            (operator, &[first, ref rest @ ..]) => {
                let depth = depth.checked_sub(1).filter(|_| apply(&operator, 0, 0).is_some())?;
                apply(
                    &operator,
                    self.constant(first, depth)?,
                    rest.first().map_or(Some(0), |&second| self.constant(second, depth))?,
                )
            }
            _ => None,
        }
    }

    fn identity(&self, op: usize, depth: usize) -> String {
        let operator = self.function.operator(op);
        let is_pure = |operator: &Operator| {
            apply(operator, 0, 0).is_some()
                || load(operator).is_some()
                || matches!(
                    operator,
                    Operator::LocalGet { .. }
                        | Operator::I32Const { .. }
                        | Operator::I64Const { .. }
                        | Operator::Select
                )
        };
        match operator.filter(|operator| depth > 0 && is_pure(operator)) {
            Some(operator) => {
                let name = load(&operator)
                    .map_or_else(|| format!("{operator:?}"), |(offset, bits, _)| format!("{bits} bits at {offset}"));
                format!(
                    "{name}({})",
                    self.operands(op).iter().map(|&own| self.identity(own, depth - 1)).collect::<Vec<_>>().join(",")
                )
            }
            None => format!("op {op}"),
        }
    }

    /// `is_of_test` tells the test's own arithmetic from that of the expression that is matched.
    pub fn tested(&self, block: usize, is_of_test: impl Fn(usize) -> bool) -> Option<Tested<'a>> {
        let site = self.function.code.last(block);
        let (mut op, mut steps, mut mask) = (self.source(self.function.code.ops[site].operands[0]?), Vec::new(), 64);
        while let Some(operator) =
            self.function.operator(op).filter(|operator| steps.len() < MAX_STEPS && apply(operator, 0, 0).is_some())
        {
            let operands = self.operands(op);
            let constants: Vec<Option<u64>> = operands.iter().map(|&own| self.constant(own, MAX_STEPS)).collect();
            let (inner, before, after) = match (&operands[..], &constants[..]) {
                (&[only], _) if is_unary(&operator) => (only, None, None),
                (&[left, _], &[None, right @ Some(_)]) => (left, None, right),
                (&[_, right], &[left @ Some(_), None]) => (right, left, None),
                _ => break,
            };
            let narrows = match (&operator, before.or(after)) {
                (Operator::I32And, Some(bits @ (1 | 0xff | 0xffff))) => Some(bits.count_ones()),
                (Operator::I32Extend8S, _) => Some(8),
                (Operator::I32Extend16S, _) => Some(16),
                (Operator::I32Shl, Some(bits @ (16 | 24))) if is_of_test(op) => Some(32 - bits as u32),
                _ => None,
            };
            if narrows.is_none() && !is_of_test(op) {
                break;
            }
            let compares = matches!(self.function.code.kind(op), Kind::Compare(_) | Kind::Eqz);
            mask = if compares { 64 } else { mask.min(narrows.unwrap_or(64)) };
            steps.push((operator, before, after));
            op = inner;
        }
        steps.reverse();
        let is_wide = steps.first().is_some_and(|(operator, ..)| takes_wide(operator));
        let (_, bits, is_sign_extended) =
            self.function.operator(op).as_ref().and_then(load).unwrap_or((0, if is_wide { 64 } else { 32 }, false));
        let table = match self.function.operator(site) {
            Some(Operator::BrTable { targets }) => {
                // Edges are numbered as their labels first appear.
                let (labels, mut distinct) = (targets.targets().flatten().chain([targets.default()]), HashMap::new());
                labels
                    .map(|label| {
                        let next = distinct.len();
                        *distinct.entry(label).or_insert(next)
                    })
                    .collect()
            }
            _ => Vec::new(),
        };
        Some(Tested {
            op,
            identity: self.identity(op, MAX_STEPS),
            is_wide,
            width: bits.min(mask),
            block,
            is_sign_extended,
            steps,
            table,
        })
    }
}

impl Tested<'_> {
    /// The numbers around which the test may change its way.
    pub fn turning_points(&self) -> Vec<u64> {
        let constants = || self.steps.iter().filter_map(|(_, before, after)| before.or(*after)).chain([0]);
        let limits = constants().chain([self.table.len().saturating_sub(1) as u64]);
        let shifted =
            limits.flat_map(|limit| constants().flat_map(move |by| [limit.wrapping_sub(by), limit.wrapping_add(by)]));
        let around = shifted.flat_map(|at| [at.wrapping_sub(1), at, at.wrapping_add(1)]);
        around.map(|at| at & u64::MAX >> (64 - self.width)).collect()
    }

    pub fn edge(&self, number: u64) -> Option<Edge> {
        let extended = ((number << (64 - self.width)) as i64 >> (64 - self.width)) as u64;
        let start = if self.is_sign_extended { u64::from(extended as u32) } else { number };
        let value = self.steps.iter().try_fold(start, |value, (operator, before, after)| match before {
            Some(before) => apply(operator, *before, value),
            None => apply(operator, value, after.unwrap_or(0)),
        })?;
        let arm = self.table.get(value as usize).or(self.table.last()).copied().unwrap_or(usize::from(value == 0));
        Some(Edge { from: self.block, arm })
    }
}

/// The offset, the bits, and whether it extends the sign.
fn load(operator: &Operator) -> Option<(u64, u32, bool)> {
    use Operator::*;
    match *operator {
        I32Load8U { memarg } => Some((memarg.offset, 8, false)),
        I32Load8S { memarg } => Some((memarg.offset, 8, true)),
        I32Load16U { memarg } => Some((memarg.offset, 16, false)),
        I32Load16S { memarg } => Some((memarg.offset, 16, true)),
        I32Load { memarg } => Some((memarg.offset, 32, false)),
        I64Load { memarg } => Some((memarg.offset, 64, false)),
        _ => None,
    }
}

fn is_unary(operator: &Operator) -> bool {
    use Operator::*;
    matches!(operator, I32Eqz | I64Eqz | I32Extend8S | I32Extend16S | I32WrapI64 | I64ExtendI32U)
}

fn takes_wide(operator: &Operator) -> bool {
    use Operator::*;
    matches!(
        operator,
        I32WrapI64
            | I64Eqz
            | I64Add
            | I64Sub
            | I64And
            | I64Eq
            | I64Ne
            | I64LtU
            | I64LeU
            | I64GtU
            | I64GeU
            | I64LtS
            | I64LeS
            | I64GtS
            | I64GeS
    )
}

/// Integer arithmetic, on numbers that are zero-extended to 64 bits.
fn apply(operator: &Operator, a: u64, b: u64) -> Option<u64> {
    use Operator::*;
    let narrow = |value: u64| u64::from(value as u32);
    let [x, y] = [a, b].map(|value| if takes_wide(operator) { value as i64 } else { i64::from(value as i32) });
    Some(match operator {
        I32Eqz | I64Eqz => (a == 0).into(),
        I32Eq | I64Eq => (a == b).into(),
        I32Ne | I64Ne => (a != b).into(),
        I32LtU | I64LtU => (a < b).into(),
        I32LeU | I64LeU => (a <= b).into(),
        I32GtU | I64GtU => (a > b).into(),
        I32GeU | I64GeU => (a >= b).into(),
        I32LtS | I64LtS => (x < y).into(),
        I32LeS | I64LeS => (x <= y).into(),
        I32GtS | I64GtS => (x > y).into(),
        I32GeS | I64GeS => (x >= y).into(),
        I32Add => narrow(a.wrapping_add(b)),
        I32Sub => narrow(a.wrapping_sub(b)),
        I64Add => a.wrapping_add(b),
        I64Sub => a.wrapping_sub(b),
        I32And | I64And => a & b,
        I32Xor => a ^ b,
        I32Shl => narrow(a << (b % 32)),
        I32ShrS => narrow((x >> (b % 32)) as u64),
        I32Extend8S => narrow(i64::from(a as i8) as u64),
        I32Extend16S => narrow(i64::from(a as i16) as u64),
        I32WrapI64 | I64ExtendI32U => narrow(a),
        _ => return None,
    })
}
