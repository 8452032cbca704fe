//! Tells arms apart by where an edge lands, and by nothing else.

use std::collections::BTreeSet;

use witness_outline::ArmId;
use witness_outline::index::each;

use super::dispatch::{Dispatch, Tree};
use super::landing::Landing;
use super::{Candidate, Exit, Selection};
use crate::read::{BlockId, Edge};

/// Each edge stands for every arm that could end up where it lands.
pub fn exits(dispatch: &Dispatch, tree: &Tree) -> Vec<Exit> {
    let bodies = unplaced_bodies(dispatch, tree);
    let mut exits = Vec::new();
    for (&edge, &landing) in &tree.landings {
        let arms = possible_arms(dispatch, tree, landing);
        if arms.is_empty() {
            continue;
        }
        let selection: Selection = arms.into_iter().map(|arm| Candidate { arm, alternatives: None }).collect();
        let body = bodies.iter().position(|&body| body == dispatch.context.function.landing(edge));
        let value = if landing == Landing::Elsewhere { body.map(|rank| rank as u64) } else { None };
        exits.push(Exit { value, ..Exit::whenever(edge, selection) });
    }
    exits
}

/// Empty where the choice is not made yet.
pub fn possible_arms(dispatch: &Dispatch, tree: &Tree, landing: Landing) -> BTreeSet<ArmId> {
    let falls_through = |arm: &ArmId| tree.unplaced.contains(arm) && dispatch.written.arms[*arm].may_fall_through;
    match landing {
        // An arm that is only a `goto` then has no code, and can lead into any other.
        Landing::Body(arm) if dispatch.view.has_range_tests => {
            tree.unplaced.iter().copied().filter(falls_through).chain([arm]).collect()
        }
        Landing::Body(arm) => each(ArmId::FIRST..arm).rev().take_while(falls_through).chain([arm]).collect(),
        Landing::Selected(arm) => [arm].into(),
        Landing::Elsewhere if !dispatch.has_hidden_guard => tree.unplaced.clone(),
        _ => BTreeSet::new(),
    }
}

/// Arms whose code lies in macros all land elsewhere. If there is one place for each of them, then reaching every place
/// shows that every arm was taken, though not which is which. Gives those places, or nothing.
fn unplaced_bodies(dispatch: &Dispatch, tree: &Tree) -> Vec<BlockId> {
    let arms = || tree.unplaced.iter().map(|&arm| &dispatch.written.arms[arm]);
    let mut places = Vec::new();
    for (&edge, _) in tree.landings.iter().filter(|(_, landing)| **landing == Landing::Elsewhere) {
        let place = dispatch.context.function.landing(edge);
        if !places.contains(&place) {
            places.push(place);
        }
    }
    let is_one_each = places.len() > 1 && places.len() == tree.unplaced.len();
    if !is_one_each || arms().any(|arm| arm.guard.is_some() || !arm.alternatives.is_empty() || arm.may_fall_through) {
        return Vec::new();
    }
    // Only an empty arm lands where other code leads too. Any other such place may lie behind a test that was not found.
    let shared = places.iter().filter(|&&place| !is_entered_only_from(dispatch, tree, place)).count();
    if shared <= arms().filter(|arm| arm.body.is_none()).count().min(1) { places } else { Vec::new() }
}

fn is_entered_only_from(dispatch: &Dispatch, tree: &Tree, block: BlockId) -> bool {
    let flow = &dispatch.context.function.flow;
    let mut pending: Vec<Edge> = flow.incoming[block].clone();
    while let Some(edge) = pending.pop() {
        if tree.landings.contains_key(&edge) {
            continue;
        }
        if edge.from >= dispatch.context.function.code.target(edge) || flow.landing[edge.from] != block {
            return false;
        }
        pending.extend(&flow.incoming[edge.from]);
    }
    true
}
