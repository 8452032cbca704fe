//! The one value that a test is about, and which way the test goes for any number in its place.

use std::collections::{BTreeMap, HashMap};

use wasmparser::Operator;
use witness_core::model::MatchKind;
use witness_outline::Construct;

use super::arithmetic::{Load, apply, is_arithmetic, is_unary, load, takes_wide};
use super::dispatch::{Dispatch, Tree};
use crate::read::{BlockId, Compiled, Edge, OpId, OpKind, Sink};

/// The most instructions between a value and its test, or in the address of a value.
const MAX_STEPS: usize = 12;

/// The lowest `width` bits of what `op` yields lie from `low` to `high`.
#[derive(Clone, Copy, PartialEq)]
pub struct Within {
    pub op: OpId,
    pub is_wide: bool,
    pub width: u32,
    pub low: u64,
    pub high: u64,
}

/// How a value is computed. Two ops that have the same identity yield the same value.
#[derive(PartialEq)]
pub enum Identity<'a> {
    /// Such as the result of a call, which is like no other.
    Unique(OpId),
    Loaded {
        offset: u64,
        bits: u32,
        address: Vec<Identity<'a>>,
    },
    Computed(Operator<'a>, Vec<Identity<'a>>),
}

/// One instruction between a value and its test. Its other operand is a constant.
struct Step<'a> {
    operator: Operator<'a>,
    constant: Constant,
}

#[derive(Clone, Copy)]
enum Constant {
    None,
    Left(u64),
    Right(u64),
}

pub struct Tested<'a> {
    /// The op that yields the value.
    pub op: OpId,
    pub identity: Identity<'a>,
    pub is_wide: bool,
    /// How many of its bits count.
    pub width: u32,
    block: BlockId,
    /// What `op` does to a narrow number.
    extends_sign: bool,
    /// From the value to the test.
    steps: Vec<Step<'a>>,
    /// For a table, the way of each index, and then the default.
    table: Vec<usize>,
}

/// By the block of each.
pub type Tests<'a> = BTreeMap<BlockId, Tested<'a>>;

/// `None` if what some test is about is not known.
pub fn read_tests<'a>(dispatch: &Dispatch<'a>, tree: &Tree) -> Option<Tests<'a>> {
    let (written, values) = (dispatch.written, Values::of(dispatch.context.function));
    let is_part_of_test = |op: OpId| {
        let mut places = written.arms.iter().map(|arm| &arm.quote.extent).chain([&written.tests_at]);
        dispatch.view.point(op).is_none_or(|at| places.any(|place| place.contains(&at)))
    };
    let is_own = |op: OpId| is_part_of_test(op) || compares_narrow_scrutinee(dispatch, &values, op);
    let mut tests = Tests::new();
    for &block in &tree.tests {
        let tested = values.tested(block, &is_own)?;
        // What a step that is not understood makes of the scrutinee must not pass for the scrutinee.
        let kind = dispatch.context.function.code.kind(tested.op);
        let computes = matches!(kind, OpKind::And | OpKind::Or | OpKind::Xor | OpKind::Other);
        if written.kind == MatchKind::Switch && computes && dispatch.view.lies_in(tested.op, &written.tests_at) {
            return None;
        }
        tests.insert(block, tested);
    }
    Some(tests)
}

/// Groups the neighbours among `blocks` whose branches test the same value.
pub fn by_tested_value(function: &Compiled, blocks: &[BlockId]) -> Option<Vec<Vec<BlockId>>> {
    let values = Values::of(function);
    let tests: Vec<Tested> = blocks.iter().map(|&block| values.tested(block, &|_| true)).collect::<Option<_>>()?;
    Some(
        tests
            .chunk_by(|a, b| a.identity == b.identity)
            .map(|same| same.iter().map(|test| test.block).collect())
            .collect(),
    )
}

/// clang compares a byte without widening it, and gives that comparison the position of the byte. One that someone wrote
/// has the position of its operator, unless it is a macro's.
fn compares_narrow_scrutinee(dispatch: &Dispatch, values: &Values, op: OpId) -> bool {
    let Dispatch { context, view, written, .. } = dispatch;
    let code = &context.function.code;
    if written.kind != MatchKind::Switch || !matches!(code.kind(op), OpKind::Compare(_) | OpKind::Eqz) {
        return false;
    }
    let (Some(at), Some((value, _))) = (view.point(op), values.step(op)) else { return false };
    let mut constructs = context.sources.outlined(at.file).constructs_at(at);
    let may_be_macro =
        !code.kind(value).is_call() && constructs.any(|(_, construct)| matches!(construct, Construct::Macro(_)));
    written.head.extent.contains(&at) && view.point(value) == Some(at) && !may_be_macro
}

/// Reads a function's values across its blocks.
struct Values<'a> {
    function: &'a Compiled<'a>,
    /// The value of each local that is written once.
    definitions: HashMap<u32, Option<OpId>>,
}

impl<'a> Values<'a> {
    fn of(function: &'a Compiled) -> Self {
        let mut definitions = HashMap::new();
        for op in function.code.ops.values() {
            if let OpKind::Write(Sink::Local(local)) = op.kind {
                definitions.entry(local).and_modify(|known| *known = None).or_insert(op.operands[0]);
            }
        }
        Self { function, definitions }
    }

    /// The op that computed what `op` reads from a local, or else `op`.
    fn definition(&self, op: OpId) -> OpId {
        let defined = |&op: &OpId| match self.function.code.kind(op) {
            OpKind::Get(local) => *self.definitions.get(&local)?,
            _ => None,
        };
        std::iter::successors(Some(op), defined).take(MAX_STEPS).last().unwrap_or(op)
    }

    /// In the order in which they were pushed.
    fn operands(&self, op: OpId) -> Vec<OpId> {
        self.function.code.ops[op].operands.into_iter().rev().flatten().map(|own| self.definition(own)).collect()
    }

    fn constant(&self, op: OpId, depth: usize) -> Option<u64> {
        match (self.function.operator(op)?, &self.operands(op)[..]) {
            (Operator::I32Const { value }, _) => Some(u64::from(value as u32)),
            (Operator::I64Const { value }, _) => Some(value as u64),
            (operator, operands) if depth > 0 && is_arithmetic(&operator) => {
                let left = self.constant(*operands.first()?, depth - 1)?;
                let right = operands.get(1).map_or(Some(0), |&right| self.constant(right, depth - 1))?;
                apply(&operator, left, right)
            }
            _ => None,
        }
    }

    fn identity(&self, op: OpId, depth: usize) -> Identity<'a> {
        use Operator::{I32Const, I64Const, LocalGet, Select};
        let (Some(operator), Some(depth)) = (self.function.operator(op), depth.checked_sub(1)) else {
            return Identity::Unique(op);
        };
        let operands = || self.operands(op).into_iter().map(|own| self.identity(own, depth)).collect();
        if let Some(Load { offset, bits, .. }) = load(&operator) {
            Identity::Loaded { offset, bits, address: operands() }
        } else if is_arithmetic(&operator)
            || matches!(operator, LocalGet { .. } | I32Const { .. } | I64Const { .. } | Select)
        {
            Identity::Computed(operator, operands())
        } else {
            Identity::Unique(op)
        }
    }

    /// If `op` has one operand that is no constant: that operand, and what is done to it.
    fn step(&self, op: OpId) -> Option<(OpId, Step<'a>)> {
        let operator = self.function.operator(op).filter(is_arithmetic)?;
        let (inner, constant) = match self.operands(op)[..] {
            [only] if is_unary(&operator) => (only, Constant::None),
            [left, right] => match [left, right].map(|side| self.constant(side, MAX_STEPS)) {
                [None, Some(constant)] => (left, Constant::Right(constant)),
                [Some(constant), None] => (right, Constant::Left(constant)),
                _ => return None,
            },
            _ => return None,
        };
        Some((inner, Step { operator, constant }))
    }

    /// Goes back from the test for as long as the arithmetic is the test's own, and not that of the scrutinee.
    fn tested(&self, block: BlockId, is_part_of_test: &dyn Fn(OpId) -> bool) -> Option<Tested<'a>> {
        let code = &self.function.code;
        let site = code.terminator(block);
        let mut op = self.definition(code.operand(site)?);
        let (mut steps, mut kept_bits) = (Vec::new(), 64);
        while steps.len() < MAX_STEPS
            && let Some((inner, step)) = self.step(op)
        {
            let narrowed = step.narrows_to(is_part_of_test(op));
            if narrowed.is_none() && !is_part_of_test(op) {
                break;
            }
            // A mask on the result of a comparison says nothing of what is compared.
            let compares = matches!(code.kind(op), OpKind::Compare(_) | OpKind::Eqz);
            kept_bits = if compares { 64 } else { kept_bits.min(narrowed.unwrap_or(64)) };
            steps.push(step);
            op = inner;
        }
        steps.reverse();
        let is_wide = steps.first().is_some_and(|step| takes_wide(&step.operator));
        let loaded = self.function.operator(op).as_ref().and_then(load);
        let bits = loaded.as_ref().map_or(if is_wide { 64 } else { 32 }, |load| load.bits);
        Some(Tested {
            op,
            identity: self.identity(op, MAX_STEPS),
            is_wide,
            width: bits.min(kept_bits),
            block,
            extends_sign: loaded.is_some_and(|load| load.extends_sign),
            steps,
            table: self.ways_of_table(site),
        })
    }

    /// Ways are numbered as their labels first appear.
    fn ways_of_table(&self, site: OpId) -> Vec<usize> {
        let Some(Operator::BrTable { targets }) = self.function.operator(site) else { return Vec::new() };
        let (mut ways, mut by_label) = (Vec::new(), HashMap::new());
        for label in targets.targets().flatten().chain([targets.default()]) {
            let next = by_label.len();
            ways.push(*by_label.entry(label).or_insert(next));
        }
        ways
    }
}

impl Step<'_> {
    fn constant(&self) -> Option<u64> {
        match self.constant {
            Constant::None => None,
            Constant::Left(value) | Constant::Right(value) => Some(value),
        }
    }

    /// How many bits it keeps, if it is a conversion to a narrower type.
    fn narrows_to(&self, is_part_of_test: bool) -> Option<u32> {
        match (&self.operator, self.constant()) {
            (Operator::I32And, Some(mask @ (1 | 0xff | 0xffff))) => Some(mask.count_ones()),
            (Operator::I32Extend8S, _) => Some(8),
            (Operator::I32Extend16S, _) => Some(16),
            (Operator::I32Shl, Some(bits @ (16 | 24))) if is_part_of_test => Some(32 - bits as u32),
            _ => None,
        }
    }

    fn apply(&self, value: u64) -> Option<u64> {
        match self.constant {
            Constant::None => apply(&self.operator, value, 0),
            Constant::Left(left) => apply(&self.operator, left, value),
            Constant::Right(right) => apply(&self.operator, value, right),
        }
    }
}

impl Tested<'_> {
    fn constants(&self) -> impl Iterator<Item = u64> {
        self.steps.iter().filter_map(Step::constant).chain([0])
    }

    /// Each of `limits` moved by each constant of the test, and the numbers beside those.
    fn points_near(&self, limits: impl Iterator<Item = u64>) -> Vec<u64> {
        let moved = limits
            .flat_map(|limit| self.constants().flat_map(move |by| [limit.wrapping_sub(by), limit.wrapping_add(by)]));
        let around = moved.flat_map(|at| [at.wrapping_sub(1), at, at.wrapping_add(1)]);
        around.map(|at| at & u64::MAX >> (64 - self.width)).collect()
    }

    /// The numbers around which a comparison, or the end of a table, may change the way.
    pub fn turning_points(&self) -> Vec<u64> {
        self.points_near(self.constants().chain([self.table.len().saturating_sub(1) as u64]))
    }

    /// The same for the entries of a table.
    pub fn table_points(&self) -> Vec<u64> {
        let turns = (1..self.table.len()).filter(|&index| self.table[index] != self.table[index - 1]);
        self.points_near(turns.map(|index| index as u64))
    }

    pub fn edge(&self, number: u64) -> Option<Edge> {
        let extended = ((number << (64 - self.width)) as i64 >> (64 - self.width)) as u32;
        let start = if self.extends_sign { u64::from(extended) } else { number };
        let value = self.steps.iter().try_fold(start, |value, step| step.apply(value))?;
        let in_table = self.table.get(value as usize).or(self.table.last());
        Some(Edge { from: self.block, way: in_table.copied().unwrap_or(usize::from(value == 0)) })
    }
}
