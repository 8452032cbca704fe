//! A function's instructions and basic blocks, reduced to what finding decisions needs.

use std::ops::Range;

use witness_outline::index::{PrimaryMap, each};
use witness_outline::{Relation, index_type};

index_type! {
    /// An instruction, counted from the start of its function.
    OpId
}
index_type! {
    /// A basic block. Blocks are in the order of the code.
    BlockId
}

/// Somewhere that an `i32` is left for later code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Sink {
    Local(u32),
    /// In memory, at an offset from the address in a local.
    Slot(u32, u64),
    /// On the stack, as a block's result.
    Result,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OpKind {
    Const(i32),
    Get(u32),
    Write(Sink),
    Load(Option<Sink>),
    /// A store that is not to a [`Sink`].
    Store,
    Eqz,
    Compare(Relation),
    And,
    Or,
    Xor,
    Select,
    /// With the function's index, unless the call is indirect.
    Call(Option<u32>),
    Divide,
    Truncate,
    /// `memory.copy` or `memory.fill`.
    Bulk,
    /// `block`, `loop`, `end` and the like, which do nothing when they run.
    Marker,
    Jump,
    BrIf,
    If,
    BrOnRef,
    Table,
    Try,
    Unreachable,
    /// A throw or a tail call.
    Leave,
    Other,
}

#[derive(Clone, Debug)]
pub struct Op {
    /// In the module.
    pub offset: u32,
    pub kind: OpKind,
    pub block: BlockId,
    /// The ops of this block that computed its operands, top of the stack first. Copies through locals are looked
    /// through.
    pub operands: [Option<OpId>; 3],
    /// Whether it yields 0 or 1.
    pub is_boolean: bool,
    /// For a branch or a table, whether it takes values along to its label.
    pub carries_values: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub ops: Range<OpId>,
    /// For a branch, where it goes when taken and when not. For a table, one for each distinct label.
    pub successors: Vec<BlockId>,
    /// For a table, which successor is its default.
    pub default: usize,
    /// The op whose value the first edge takes along as a block's result.
    pub carried: Option<OpId>,
}

/// One way out of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Edge {
    pub from: BlockId,
    /// An index into its successors. A branch is taken on way 0.
    pub way: usize,
}

/// An op that leaves a value in a sink.
#[derive(Clone, Copy)]
pub struct Write {
    pub op: OpId,
    pub sink: Sink,
    /// The op that computed the value.
    pub value: Option<OpId>,
}

/// The last block is an empty one, which every return leads to.
#[derive(Default)]
pub struct Code {
    pub ops: PrimaryMap<OpId, Op>,
    pub blocks: PrimaryMap<BlockId, Block>,
}

/// The most conversions between a condition and its test that are looked through.
const MAX_LAYERS: usize = 16;

impl OpKind {
    /// Whether it has two ways out.
    pub fn is_branch(self) -> bool {
        matches!(self, Self::BrIf | Self::If | Self::BrOnRef)
    }

    pub fn is_branch_or_table(self) -> bool {
        self.is_branch() || self == Self::Table
    }

    /// Whether it chooses anything: a way out or, as `select` does, a value. Such an op is called a site.
    pub fn is_site(self) -> bool {
        self.is_branch_or_table() || self == Self::Select
    }

    pub fn is_call(self) -> bool {
        matches!(self, Self::Call(_))
    }

    /// Whether it does more than pass control on.
    pub fn does_work(self) -> bool {
        !matches!(self, Self::Marker | Self::Jump)
    }
}

impl Edge {
    /// The other way out of a branch.
    pub fn other(self) -> Self {
        Self { way: 1 - self.way, ..self }
    }
}

impl Code {
    pub fn kind(&self, op: OpId) -> OpKind {
        self.ops[op].kind
    }

    pub fn block_of(&self, op: OpId) -> BlockId {
        self.ops[op].block
    }

    /// The op that computed the top operand of `op`.
    pub fn operand(&self, op: OpId) -> Option<OpId> {
        self.ops[op].operands[0]
    }

    pub fn ops_of(&self, block: BlockId) -> impl DoubleEndedIterator<Item = OpId> + Clone + use<> {
        each(self.blocks[block].ops.clone())
    }

    /// The ops of several blocks, one block after the other.
    pub fn ops_along(&self, blocks: &[BlockId]) -> impl DoubleEndedIterator<Item = OpId> + Clone {
        blocks.iter().flat_map(|&block| self.ops_of(block))
    }

    /// The last op of any block but the function's last.
    pub fn terminator(&self, block: BlockId) -> OpId {
        self.blocks[block].ops.end.previous().expect("the first block has an op")
    }

    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        &self.blocks[block].successors
    }

    pub fn only_successor(&self, block: BlockId) -> Option<BlockId> {
        match self.successors(block) {
            [only] => Some(*only),
            _ => None,
        }
    }

    pub fn target(&self, edge: Edge) -> BlockId {
        self.successors(edge.from)[edge.way]
    }

    pub fn edges(&self, from: BlockId) -> impl Iterator<Item = Edge> + use<> {
        (0..self.successors(from).len()).map(move |way| Edge { from, way })
    }

    pub fn constant(&self, op: Option<OpId>) -> Option<i32> {
        match self.kind(op?) {
            OpKind::Const(value) => Some(value),
            _ => None,
        }
    }

    /// The operand that is not a constant, and the constant beside it.
    pub fn with_constant(&self, op: OpId) -> Option<(OpId, i32)> {
        let [top, below, _] = self.ops[op].operands;
        below.zip(self.constant(top)).or(top.zip(self.constant(below)))
    }

    /// If `op` only converts or negates a truth value: that value's op, and whether it is negated.
    pub fn peel(&self, op: OpId) -> Option<(OpId, bool)> {
        use OpKind::{And, Compare, Eqz, Xor};
        match (self.kind(op), self.with_constant(op)) {
            (Eqz, _) => Some((self.operand(op)?, true)),
            (And, Some((inner, 1))) | (Compare(Relation::Ne), Some((inner, 0))) => Some((inner, false)),
            (Xor, Some((inner, 1 | -1))) | (Compare(Relation::Eq), Some((inner, 0))) => Some((inner, true)),
            _ => None,
        }
    }

    /// `op` and each value under its conversions, with whether that is negated on the way up.
    pub fn layers(&self, op: OpId) -> impl Iterator<Item = (OpId, bool)> {
        let inner = |&(op, negated): &(OpId, bool)| self.peel(op).map(|(inner, flips)| (inner, negated != flips));
        std::iter::successors(Some((op, false)), inner).take(MAX_LAYERS)
    }

    /// What a branch or a `select` tests, under all conversions, and whether they negate it.
    pub fn tested(&self, site: OpId) -> Option<(OpId, bool)> {
        self.layers(self.operand(site)?).last()
    }

    /// The edge that a branch on a constant always takes.
    pub fn fixed_edge(&self, block: BlockId) -> Option<Edge> {
        let site = self.ops_of(block).next_back().filter(|&op| self.kind(op).is_branch())?;
        let (tested, negated) = self.tested(site)?;
        let value = self.constant(Some(tested)).filter(|value| matches!(value, -1..=1))?;
        Some(Edge { from: block, way: usize::from((value != 0) == negated) })
    }

    /// False for the other edge of a branch on a constant.
    pub fn can_take(&self, edge: Edge) -> bool {
        self.fixed_edge(edge.from).is_none_or(|fixed| fixed == edge)
    }

    /// Each write of a block, last first.
    pub fn writes(&self, block: BlockId) -> impl Iterator<Item = Write> {
        self.ops_of(block).rev().filter_map(|op| match self.kind(op) {
            OpKind::Write(sink) => Some(Write { op, sink, value: self.operand(op) }),
            _ => None,
        })
    }
}
