//! Reachability and dominance between a function's blocks.
//!
//! A block dominates another if every path from the entry to that one passes it. Structured control flow leads backward
//! only to a dominator, so each of these is one pass over the blocks in order.

use std::ops::Range;

use witness_outline::index::{PrimaryMap, filled};

use super::{BlockId, Code, Edge};

const ENTRY: BlockId = BlockId::FIRST;
/// The states of a future from this one on are those in which it waits.
const FIRST_WAITING_STATE: usize = 3;

pub struct Flow {
    /// The edges into each block, from reachable blocks.
    pub incoming: PrimaryMap<BlockId, Vec<Edge>>,
    /// Each block's nearest dominator. The entry and unreachable blocks have none.
    pub dominator: PrimaryMap<BlockId, Option<BlockId>>,
    /// The first block from here on that does more than pass control on.
    pub landing: PrimaryMap<BlockId, BlockId>,
    /// Whether control can get here, where branches on constants go only their one way.
    pub is_live: PrimaryMap<BlockId, bool>,
    /// Numbered so that a block's interval holds those of the blocks that it dominates.
    intervals: PrimaryMap<BlockId, Range<usize>>,
}

impl Flow {
    pub fn of(code: &Code) -> Self {
        Self::along(code, |_| true)
    }

    /// The flow of an `async` body as if no `.await` ever waited. Its first table goes to the state to resume in.
    pub fn unsuspended(code: &Code) -> Self {
        let table = code.blocks.keys().find(|&block| code.successors(block).len() > 1);
        let resumes = |edge: Edge| {
            Some(edge.from) == table && edge.way >= FIRST_WAITING_STATE && edge.way != code.blocks[edge.from].default
        };
        Self::along(code, |edge| !resumes(edge))
    }

    fn along(code: &Code, is_followed: impl Fn(Edge) -> bool) -> Self {
        let count = code.blocks.len();
        let mut incoming: PrimaryMap<BlockId, Vec<Edge>> = filled(count, Vec::new());
        let mut dominator = filled(count, None);
        let mut is_live: PrimaryMap<BlockId, bool> = filled(count, false);
        for block in code.blocks.keys() {
            if block != ENTRY && incoming[block].is_empty() {
                continue;
            }
            let predecessors = incoming[block].iter().rev().map(|edge| edge.from);
            dominator[block] = predecessors.reduce(|a, b| common_dominator(&dominator, a, b));
            is_live[block] =
                block == ENTRY || incoming[block].iter().any(|&edge| is_live[edge.from] && code.can_take(edge));
            for edge in code.edges(block).filter(|&edge| is_followed(edge)) {
                incoming[code.target(edge)].push(edge);
            }
        }
        Self { incoming, intervals: intervals(&dominator), dominator, landing: landings(code), is_live }
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        block == ENTRY || self.dominator[block].is_some()
    }

    /// A block dominates itself.
    pub fn dominates(&self, earlier: BlockId, later: BlockId) -> bool {
        self.intervals[earlier].contains(&self.intervals[later].start)
    }

    /// The edge that is the only way into `block`.
    pub fn only_entry(&self, block: BlockId) -> Option<Edge> {
        match self.incoming[block][..] {
            [edge] if block != ENTRY => Some(edge),
            _ => None,
        }
    }
}

fn common_dominator(dominator: &PrimaryMap<BlockId, Option<BlockId>>, mut a: BlockId, mut b: BlockId) -> BlockId {
    while a != b {
        let later = if a > b { &mut a } else { &mut b };
        *later = dominator[*later].unwrap_or(ENTRY);
    }
    a
}

fn landings(code: &Code) -> PrimaryMap<BlockId, BlockId> {
    let mut landing: PrimaryMap<BlockId, BlockId> = code.blocks.keys().collect();
    for block in code.blocks.keys().rev() {
        let is_empty = code.blocks[block].carried.is_none() && !code.ops_of(block).any(|op| code.kind(op).does_work());
        if let (Some(next), true) = (code.only_successor(block), is_empty) {
            landing[block] = if next > block { landing[next] } else { next };
        }
    }
    // A loop's header may itself pass control on.
    for block in code.blocks.keys() {
        landing[block] = landing[landing[block]];
    }
    landing
}

/// Numbers the tree of dominators in preorder.
fn intervals(dominator: &PrimaryMap<BlockId, Option<BlockId>>) -> PrimaryMap<BlockId, Range<usize>> {
    let count = dominator.len();
    let mut size: PrimaryMap<BlockId, usize> = filled(count, 1);
    for (block, parent) in dominator.iter().rev() {
        if let Some(parent) = *parent {
            size[parent] += size[block];
        }
    }
    let mut intervals = filled(count, count..count);
    let mut next_free: PrimaryMap<BlockId, usize> = filled(count, 1);
    intervals[ENTRY] = 0..size[ENTRY];
    for (block, parent) in dominator.iter() {
        if let Some(parent) = *parent {
            let start = next_free[parent];
            intervals[block] = start..start + size[block];
            next_free[parent] += size[block];
            next_free[block] = start + 1;
        }
    }
    intervals
}
