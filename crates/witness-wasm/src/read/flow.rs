//! Reachability and dominance between a function's blocks.

use std::ops::Range;

use super::{Code, Edge};

pub struct Flow {
    /// The edges into each block, from reachable blocks.
    pub incoming: Vec<Vec<Edge>>,
    /// The nearest block that every path to this one passes. The entry and unreachable blocks have none.
    pub dominator: Vec<Option<usize>>,
    /// The first block from here on that does more than pass control on.
    pub landing: Vec<usize>,
    /// Whether control can get here, where branches on constants go only their one way.
    pub is_live: Vec<bool>,
    /// Numbered so that a block's interval holds those of the blocks that it dominates.
    subtree: Vec<Range<usize>>,
}

impl Flow {
    /// Structured control flow leads backward only to a dominator, so forward edges decide everything.
    pub fn of(code: &Code) -> Self {
        Self::along(code, |_| true)
    }

    /// The flow of an `async` body as if no `.await` ever waited. Its first table picks the state, and those from 3 on resume.
    pub fn unsuspended(code: &Code) -> Self {
        let table = (0..code.blocks.len()).find(|&block| code.blocks[block].next.len() > 1);
        let resumes =
            |edge: &Edge| Some(edge.from) == table && edge.arm >= 3 && edge.arm != code.blocks[edge.from].default;
        Self::along(code, |edge| !resumes(edge))
    }

    fn along(code: &Code, is_followed: impl Fn(&Edge) -> bool) -> Self {
        let count = code.blocks.len();
        let mut incoming: Vec<Vec<Edge>> = vec![Vec::new(); count];
        let mut dominator: Vec<Option<usize>> = vec![None; count];
        for block in 0..count {
            if block > 0 && incoming[block].is_empty() {
                continue;
            }
            dominator[block] = incoming[block].iter().rev().map(|edge| edge.from).reduce(|mut a, mut b| {
                while a != b {
                    let later = if a > b { &mut a } else { &mut b };
                    *later = dominator[*later].unwrap_or(0);
                }
                a
            });
            code.edges(block).filter(&is_followed).for_each(|edge| incoming[code.target(edge)].push(edge));
        }

        let mut size = vec![1; count];
        let mut landing: Vec<usize> = (0..count).collect();
        for block in (0..count).rev() {
            if let Some(parent) = dominator[block] {
                size[parent] += size[block];
            }
            if let [next] = code.blocks[block].next[..]
                && code.blocks[block].ops.clone().all(|op| code.kind(op).is_passage())
                && code.blocks[block].carried.is_none()
            {
                landing[block] = if next > block { landing[next] } else { next };
            }
        }
        for block in 0..count {
            // A loop's header may itself pass control on.
            landing[block] = landing[landing[block]];
        }

        let mut subtree = vec![count..count; count];
        let mut unused = vec![1; count];
        subtree[0] = 0..size[0];
        for block in 0..count {
            if let Some(parent) = dominator[block] {
                subtree[block] = unused[parent]..unused[parent] + size[block];
                unused[parent] += size[block];
                unused[block] = subtree[block].start + 1;
            }
        }
        let mut is_live = vec![false; count];
        for block in 0..count {
            let is_taken =
                |edge: &Edge| is_live[edge.from] && code.fixed_arm(edge.from).is_none_or(|arm| arm == edge.arm);
            is_live[block] = block == 0 || incoming[block].iter().any(is_taken);
        }
        Self { incoming, dominator, landing, is_live, subtree }
    }

    pub fn is_reachable(&self, block: usize) -> bool {
        block == 0 || self.dominator[block].is_some()
    }

    /// A block dominates itself.
    pub fn dominates(&self, earlier: usize, later: usize) -> bool {
        self.subtree[earlier].contains(&self.subtree[later].start)
    }

    /// The edge that is the only way into `block`.
    pub fn only_entry(&self, block: usize) -> Option<Edge> {
        if let ([edge], 1..) = (&self.incoming[block][..], block) { Some(*edge) } else { None }
    }
}
