//! Follows the compiled edges between a decision's atoms.

use std::collections::HashMap;

use witness_outline::AtomId;

use super::Fitter;
use super::sites::Sites;
use crate::read::{BlockId, Edge, OpId, OpKind, Sink};

/// The most blocks that are passed on the way to where an edge really leads.
const MAX_PASSES: usize = 16;

/// For each edge out of a site that stays in the decision, the atom that it goes on to.
pub type Routes = HashMap<Edge, AtomId>;

impl Fitter<'_> {
    /// Walks back from each site, and from `tail`, to the sites that lead there.
    ///
    /// `None` if a later atom can be reached other than through an earlier one's sites.
    pub(super) fn routes(&self, sites: &Sites, tail: Option<BlockId>) -> Option<Routes> {
        let flow = self.function.source_flow();
        let mut starts: Vec<(BlockId, AtomId)> =
            sites.iter().flat_map(|(atom, blocks)| blocks.iter().map(move |&block| (block, atom))).collect();
        let atom_of: HashMap<BlockId, AtomId> = starts.iter().copied().collect();
        starts.extend(tail.map(|block| (block, self.last_id())));
        let (&(first_block, first_atom), later) = starts.split_first()?;

        let mut routes = Routes::new();
        let mut passed_for: HashMap<BlockId, AtomId> = HashMap::new();
        for &(start, atom) in later {
            if start <= first_block {
                return None;
            }
            let mut pending = vec![start];
            while let Some(block) = pending.pop() {
                for &edge in
                    flow.incoming[block].iter().filter(|&&edge| flow.is_live[edge.from] && self.code.can_take(edge))
                {
                    let is_consistent = if atom_of.contains_key(&edge.from) {
                        *routes.entry(edge).or_insert(atom) == atom
                    } else if edge.from < first_block {
                        // The first atom's own branches need not all lie behind its first.
                        atom == first_atom
                    } else if let Some(earlier) = passed_for.insert(edge.from, atom) {
                        earlier == atom
                    } else {
                        pending.push(edge.from);
                        self.may_be_part_of(edge.from, atom)
                    };
                    if !is_consistent {
                        return None;
                    }
                }
            }
        }
        Some(routes)
    }

    /// Whether `block` makes no choice that belongs to other code than `atom`.
    fn may_be_part_of(&self, block: BlockId, atom: AtomId) -> bool {
        self.code.only_successor(block).is_some()
            || self.checks.ending(self.function, block).is_some()
            || self.code.fixed_edge(block).is_some()
            || self.atom(atom).has_macro
            || self.view.point(self.code.terminator(block)).is_some_and(|point| self.decision.holds(point))
    }

    /// The block where an edge's work begins, past jumps and branches on constants.
    pub(super) fn destination(&self, edge: Edge) -> BlockId {
        let mut block = self.function.landing(edge);
        for _ in 1..MAX_PASSES {
            match self.code.fixed_edge(block) {
                Some(fixed) if self.code.ops_of(block).all(|op| self.only_tests(op)) => {
                    block = self.function.landing(fixed)
                }
                _ => break,
            }
        }
        block
    }

    fn only_tests(&self, op: OpId) -> bool {
        use OpKind::{And, Const, Eqz, Get, Marker, Write};
        let kind = self.code.kind(op);
        kind.is_branch() || matches!(kind, Const(_) | Get(_) | Write(Sink::Local(_)) | And | Eqz | Marker)
    }
}
