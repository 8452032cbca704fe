//! Follows the compiled edges between a decision's atoms.

use std::collections::HashMap;

use witness_core::model::Target;

use super::Matcher;
use crate::read::{Edge, Kind, Sink};

/// The most blocks that are passed on the way to where an edge really leads.
const MAX_PASSES: usize = 16;

impl Matcher<'_> {
    /// For each edge out of a site that goes on to a site or to `tail`, the atom that it goes on to.
    /// Any other edge leaves the decision.
    ///
    /// `None` if a later atom can be reached other than through an earlier one's sites.
    pub(super) fn routes(&self, sites: &[Vec<usize>], tail: Option<usize>) -> Option<HashMap<Edge, usize>> {
        let of_atoms =
            sites.iter().enumerate().flat_map(|(atom, blocks)| blocks.iter().map(move |&block| (block, atom)));
        let atom_of: HashMap<usize, usize> = of_atoms.clone().collect();
        let (first, entry) = of_atoms.clone().next()?;
        let is_live = |edge: &Edge| {
            self.function.source_flow().is_live[edge.from]
                && self.function.code.fixed_arm(edge.from).is_none_or(|arm| arm == edge.arm)
        };
        let mut routes = HashMap::new();
        let mut visited: HashMap<usize, usize> = HashMap::new();
        for (start, atom) in of_atoms.chain(tail.map(|block| (block, sites.len() - 1))).skip(1) {
            if start <= first {
                return None;
            }
            let mut pending = vec![start];
            while let Some(block) = pending.pop() {
                for &edge in self.function.source_flow().incoming[block].iter().filter(|edge| is_live(edge)) {
                    if atom_of.contains_key(&edge.from) {
                        if *routes.entry(edge).or_insert(atom) != atom {
                            return None;
                        }
                    } else if edge.from < first {
                        // The first atom's own branches need not all lie behind its first.
                        if atom != entry {
                            return None;
                        }
                    } else {
                        match visited.insert(edge.from, atom) {
                            None if self.belongs(edge.from, atom) => pending.push(edge.from),
                            Some(same) if same == atom => {}
                            _ => return None,
                        }
                    }
                }
            }
        }
        Some(routes)
    }

    /// Where several paths lead to an atom, a local holds which one it was, and an `.await` that waits would lose it.
    pub(super) fn survives_waiting(&self, sites: &[Vec<usize>], tail: Option<usize>) -> bool {
        let flow = &self.function.flow;
        if std::ptr::eq(flow, self.function.source_flow()) {
            return true;
        }
        let mut paths = vec![0usize; sites.len()];
        paths[0] = 1;
        for (atom, node) in self.decision.formula.graph().0.iter().enumerate() {
            for target in [true, false].map(|value| node.edge(value)) {
                if let Target::Node(next) = target {
                    paths[next as usize] += paths[atom].min(2) * self.decision.atoms[atom].conditions.len();
                }
            }
        }
        let is_kept = |block: usize| {
            let known = sites.iter().zip(&paths).filter(|(_, paths)| **paths == 1);
            known.flat_map(|(blocks, _)| blocks).any(|&known| flow.dominates(known, block))
        };
        // The last atom of a value is read somewhere after `tail`.
        let ends = tail.filter(|_| paths[sites.len() - 1] > 1).into_iter().flat_map(|_| {
            let last = &self.decision.atoms[sites.len() - 1];
            self.view.ops_in(&last.reach, last.owner).map(|op| self.function.code.ops[op].block)
        });
        sites.iter().flatten().copied().chain(ends).all(is_kept)
    }

    /// Whether `block` can be part of working out `atom`: it makes no choice that belongs to other code.
    fn belongs(&self, block: usize, atom: usize) -> bool {
        let code = &self.function.code;

        code.blocks[block].next.len() == 1
            || self.guards.ends(self.function, block).is_some()
            || code.fixed_arm(block).is_some()
            || self.decision.atoms[atom].has_macro
            || self.view.point(code.last(block)).is_some_and(|point| self.decision.holds(point))
    }

    /// The block where an edge's work begins, past jumps and branches on constants.
    pub(super) fn destination(&self, edge: Edge) -> usize {
        let (code, landing) = (&self.function.code, &self.function.flow.landing);
        let onward = |&block: &usize| {
            let is_idle = code.blocks[block].ops.clone().all(|op| self.is_bookkeeping(op) || code.kind(op).is_branch());
            Some(landing[code.blocks[block].next[code.fixed_arm(block).filter(|_| is_idle)?]])
        };
        let start = landing[code.target(edge)];
        std::iter::successors(Some(start), onward).take(MAX_PASSES).last().unwrap_or(start)
    }

    fn is_bookkeeping(&self, op: usize) -> bool {
        matches!(
            self.kind(op),
            Kind::Const(_) | Kind::Get(_) | Kind::Write(Sink::Local(_)) | Kind::And | Kind::Eqz | Kind::Marker
        )
    }
}
