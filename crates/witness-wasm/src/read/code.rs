//! A function's instructions and basic blocks, reduced to what finding decisions needs.

use std::ops::Range;

use witness_outline::Relation;

/// Somewhere that an `i32` is left for later code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Sink {
    Local(u32),
    /// At an offset from the address in a local.
    Slot(u32, u64),
    /// On the stack, as a block's result.
    Result,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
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
    pub kind: Kind,
    pub block: usize,
    /// The ops of this block that computed its operands, top of the stack first. Copies through
    /// locals are looked through.
    pub operands: [Option<usize>; 3],
    /// Whether it yields 0 or 1.
    pub is_boolean: bool,
    /// For a branch or a table, whether it takes values along to its label.
    pub carries_values: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub ops: Range<usize>,
    /// For a branch, where it goes when taken and when not. For a table, a target for each distinct label.
    pub next: Vec<usize>,
    /// For a table, which of `next` is its default.
    pub default: usize,
    /// The op whose value the first edge takes along as a block's result.
    pub carried: Option<usize>,
}

/// One way out of a block: an index into its `next`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Edge {
    pub from: usize,
    pub arm: usize,
}

/// Blocks are in the order of the code, and the last is the empty one that every return leads to.
#[derive(Default)]
pub struct Code {
    pub ops: Vec<Op>,
    pub blocks: Vec<Block>,
}

/// The most conversions between a condition and its test that are looked through.
const MAX_LAYERS: usize = 16;

impl Kind {
    pub fn is_branch(self) -> bool {
        matches!(self, Self::BrIf | Self::If | Self::BrOnRef)
    }

    /// Whether it does nothing but pass control on.
    pub fn is_passage(self) -> bool {
        matches!(self, Self::Marker | Self::Jump)
    }
}

impl Code {
    pub fn kind(&self, op: usize) -> Kind {
        self.ops[op].kind
    }

    /// The last op of a block that has any.
    pub fn last(&self, block: usize) -> usize {
        self.blocks[block].ops.end - 1
    }

    pub fn target(&self, edge: Edge) -> usize {
        self.blocks[edge.from].next[edge.arm]
    }

    pub fn edges(&self, from: usize) -> impl Iterator<Item = Edge> + use<> {
        (0..self.blocks[from].next.len()).map(move |arm| Edge { from, arm })
    }

    pub fn constant(&self, op: Option<usize>) -> Option<i32> {
        if let Kind::Const(value) = self.kind(op?) { Some(value) } else { None }
    }

    /// The operand that is not a constant, and the constant beside it.
    pub fn with_constant(&self, op: usize) -> Option<(usize, i32)> {
        let [top, below, _] = self.ops[op].operands;
        below.zip(self.constant(top)).or(top.zip(self.constant(below)))
    }

    /// If `op` only converts or negates a truth value: that value's op, and whether it is negated.
    pub fn peel(&self, op: usize) -> Option<(usize, bool)> {
        match (self.kind(op), self.with_constant(op)) {
            (Kind::Eqz, _) => Some((self.ops[op].operands[0]?, true)),
            (Kind::And, Some((inner, 1))) | (Kind::Compare(Relation::Ne), Some((inner, 0))) => Some((inner, false)),
            (Kind::Xor, Some((inner, 1 | -1))) | (Kind::Compare(Relation::Eq), Some((inner, 0))) => Some((inner, true)),
            _ => None,
        }
    }

    /// `op` and each value under its conversions, with whether that is negated on the way up.
    pub fn layers(&self, op: usize) -> impl Iterator<Item = (usize, bool)> {
        let inner = |&(op, negated): &(usize, bool)| self.peel(op).map(|(inner, flips)| (inner, negated != flips));
        std::iter::successors(Some((op, false)), inner).take(MAX_LAYERS)
    }

    /// What a branch or a `select` tests, under all conversions.
    pub fn tested(&self, site: usize) -> Option<(usize, bool)> {
        self.layers(self.ops[site].operands[0]?).last()
    }

    /// The arm that a branch on a constant always takes.
    pub fn fixed_arm(&self, block: usize) -> Option<usize> {
        let site = self.blocks[block].ops.clone().next_back().filter(|&op| self.kind(op).is_branch())?;
        let (core, negated) = self.tested(site)?;
        let value = self.constant(Some(core)).filter(|value| matches!(value, -1..=1))?;
        Some(usize::from((value != 0) == negated))
    }

    /// Each write of a block, last first, with the op that computed the value.
    pub fn writes(&self, block: usize) -> impl Iterator<Item = (usize, Sink, Option<usize>)> {
        self.blocks[block].ops.clone().rev().filter_map(|op| match self.kind(op) {
            Kind::Write(sink) => Some((op, sink, self.ops[op].operands[0])),
            _ => None,
        })
    }
}
