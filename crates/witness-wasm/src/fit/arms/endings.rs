//! Turns the paths that `by_patterns` found into exits that a probe can tell apart.

use std::collections::{BTreeMap, BTreeSet};

use witness_outline::Pattern;

use super::dispatch::Dispatch;
use super::scrutinee::Within;
use super::{Candidate, Exit, Selection};
use crate::read::Edge;

/// Where one path leaves the tests.
#[derive(Clone, PartialEq)]
pub struct Ending {
    pub edge: Edge,
    pub classes: Vec<Within>,
    pub selection: Selection,
    /// Some test on the path could be about either of two parts.
    pub is_ambiguous: bool,
}

pub fn exits(dispatch: &Dispatch, endings: Vec<Ending>) -> Vec<Exit> {
    let mut by_edge: BTreeMap<Edge, Vec<Ending>> = BTreeMap::new();
    for ending in endings {
        by_edge.entry(ending.edge).or_default().push(ending);
    }
    for endings in by_edge.values_mut() {
        doubt_untested_labels(dispatch, endings);
    }
    let points: BTreeMap<Edge, u64> =
        by_edge.iter().filter_map(|(&edge, endings)| Some((edge, only_value(endings)?))).collect();
    let mut exits: Vec<Exit> = by_edge.into_iter().flat_map(|(edge, endings)| exits_by(edge, endings)).collect();
    if dispatch.written.arms.iter().all(|arm| arm.guard.is_none()) {
        pool(&mut exits, &points);
    }
    exits
}

/// clang gives each label a way of its own. One whose value goes the way of `default` may not have been compiled.
fn doubt_untested_labels(dispatch: &Dispatch, endings: &mut [Ending]) {
    let is_default = |candidate: &&Candidate| matches!(dispatch.written.arms[candidate.arm].pattern, Pattern::Default);
    let default = endings.iter().flat_map(|ending| &ending.selection).find(is_default).cloned();
    for ending in endings {
        ending.selection.extend(default.clone());
    }
}

/// A number for the value that leaves by an edge, if there is only one and it matches one case, whichever part is which.
fn only_value(endings: &[Ending]) -> Option<u64> {
    let classes = &endings[0].classes;
    let is_one = classes.iter().all(|class| class.low == class.high)
        && endings.iter().all(|ending| ending.classes == *classes && ending.selection.len() == 1);
    // Should two values get one number, their pool is short of a value and is dropped.
    is_one.then(|| classes.iter().fold(0, |number: u64, class| number.rotate_left(13) ^ class.low))
}

/// In `(0, 1) | (1, 0)` nothing says which edge is whose. But where as many edges as alternatives each let one value
/// out, and no other edge can select those alternatives, each has one of the edges. Taking all of them takes each.
fn pool(exits: &mut [Exit], values: &BTreeMap<Edge, u64>) {
    let shared: BTreeSet<Selection> =
        exits.iter().map(|exit| &exit.selection).filter(|selection| selection.len() > 1).cloned().collect();
    for selection in shared {
        let own: Vec<&mut Exit> = exits.iter_mut().filter(|exit| !exit.selection.is_disjoint(&selection)).collect();
        let is_one_each = own.len() == selection.len()
            && own.iter().all(|exit| exit.selection == selection && values.contains_key(&exit.edge));
        if is_one_each {
            for exit in own {
                exit.value = Some(values[&exit.edge]);
            }
        }
    }
}

/// A probe looks at the values only where they are needed, and can be trusted.
fn exits_by(edge: Edge, endings: Vec<Ending>) -> Vec<Exit> {
    let is_uniform = endings.iter().all(|ending| ending.selection == endings[0].selection);
    if is_uniform || endings.iter().any(|ending| ending.is_ambiguous) {
        return vec![Exit::whenever(edge, endings.into_iter().flat_map(|ending| ending.selection).collect())];
    }
    let mut by_selection: BTreeMap<Selection, Vec<Vec<Within>>> = BTreeMap::new();
    for ending in endings {
        by_selection.entry(ending.selection).or_default().push(ending.classes);
    }
    by_selection.into_iter().map(|(selection, only_if)| Exit { only_if, ..Exit::whenever(edge, selection) }).collect()
}
