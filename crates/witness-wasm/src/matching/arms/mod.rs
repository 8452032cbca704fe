//! Matches a `match` or a `switch` to the tests that choose among its arms. For
//! `match gear { Park | Neutral => 0, Drive => {} _ => {} }`, compiled to `gear < 2` and one empty way out:
//!
//! 1. `dispatch` follows each edge of the tests. One lands in the code of the first arm, and one lands in no arm.
//! 2. `tested` finds that the test is about one value, and can work it out for any number.
//! 3. `cases` turns the patterns into the numbers that they accept.
//! 4. `walk` sends each number through the tests and through the patterns. If both always agree, a probe on each edge
//!    can tell `Park` from `Neutral`, and `Drive` from `_`, by that value.
//!
//! If they ever disagree, only the first step is believed, and what it cannot tell apart is merged.

mod cases;
mod dispatch;
mod returned;
mod stray;
mod tested;
mod walk;

use std::collections::{BTreeMap, BTreeSet};

use dispatch::{Dispatch, Landing, Tree};
use stray::Stray;
pub use tested::Within;

use super::{Matches, SourceId, View};
use crate::files::Sources;
use crate::find::Guards;
use crate::read::{Compiled, Edge};

/// One compiled copy of a `match`.
pub struct ArmsCopy {
    pub id: SourceId,
    /// Its branches, without those of guards.
    pub tests: Vec<usize>,
    pub exits: Vec<Exit>,
}

/// One way to leave the tests.
pub struct Exit {
    pub edge: Edge,
    /// What else must hold. One of these does, or the list is empty and the edge alone tells.
    pub only_if: Vec<Vec<Within>>,
    pub selection: Selection,
}

/// What was selected: exactly one of these, each an arm with the alternatives that matched. `None` stands for any.
pub type Selection = BTreeSet<(usize, Option<Vec<usize>>)>;

/// Tests that lie outside their `match` are sought only once all others are spoken for.
pub fn match_all(function: &Compiled, guards: &Guards, view: &View, sources: &Sources, matches: &mut Matches) {
    let ids = view.matches(sources);
    let stray = |&id: &SourceId| Some((id, Some(Stray::of(&sources.outline(id.0)?.matches[id.1], view, sources)?)));
    for (id, stray) in ids.iter().map(|&id| (id, None)).chain(ids.iter().filter_map(stray)) {
        let Some(dispatch) = Dispatch::new(function, guards, view, sources, id, matches, stray.as_ref()) else {
            continue;
        };
        let is_own = |tree: &Tree| stray.as_ref().is_none_or(|stray| !tree.tests.is_empty() && stray.belongs(tree));
        let trees = dispatch.trees().into_iter().filter(is_own);
        let copies: Vec<ArmsCopy> = trees.map(|tree| copy(&dispatch, sources, id, tree)).collect();
        matches.claimed.extend(copies.iter().flat_map(|copy| &copy.tests));
        matches.arms.extend(copies);
    }
}

fn copy(dispatch: &Dispatch, sources: &Sources, id: SourceId, tree: Tree) -> ArmsCopy {
    let needs_values = dispatch.written.arms.iter().any(|arm| !arm.alternatives.is_empty())
        || tree.unplaced.len() > 1
        || tree.unplaced.iter().any(|&arm| dispatch.written.arms[arm].may_fall_through);
    let by_value = needs_values.then(|| walk::exits(dispatch, &tree, &sources.constants)).flatten();
    let exits = by_value.unwrap_or_else(|| by_landing(dispatch, &tree));
    let unexplained = unnamed_choices(dispatch.function, &exits);
    let tests = tree.tests.difference(&unexplained).map(|&block| dispatch.function.code.last(block)).collect();
    ArmsCopy { id, tests, exits }
}

/// The tests that choose between different code for arms that are merged. One way would pass for the others, so these
/// are left to be counted at object level.
fn unnamed_choices(function: &Compiled, exits: &[Exit]) -> BTreeSet<usize> {
    let mut by_arms: BTreeMap<BTreeSet<usize>, Vec<Edge>> = BTreeMap::new();
    for exit in exits {
        by_arms.entry(exit.selection.iter().map(|(arm, _)| *arm).collect()).or_default().push(exit.edge);
    }
    let destination = |edge: &Edge| function.flow.landing[function.code.target(*edge)];
    by_arms
        .retain(|arms, edges| arms.len() > 1 && edges.iter().any(|edge| destination(edge) != destination(&edges[0])));
    by_arms.into_values().flatten().map(|edge| edge.from).collect()
}

/// Each edge stands for every arm that could end up where it lands.
fn by_landing(dispatch: &Dispatch, tree: &Tree) -> Vec<Exit> {
    let arms = &dispatch.written.arms;
    let exit = |(&edge, landing): (&Edge, &Landing)| {
        let possible: Vec<usize> = match *landing {
            Landing::Arm(arm) => (0..arm)
                .rev()
                .take_while(|earlier| tree.unplaced.contains(earlier) && arms[*earlier].may_fall_through)
                .chain([arm])
                .collect(),
            Landing::Selected(arm) => vec![arm],
            Landing::Elsewhere if !dispatch.has_hidden_guard => tree.unplaced.iter().copied().collect(),
            _ => Vec::new(),
        };
        (!possible.is_empty()).then(|| Exit {
            edge,
            only_if: Vec::new(),
            selection: possible.into_iter().map(|arm| (arm, None)).collect(),
        })
    };
    tree.landings.iter().filter_map(exit).collect()
}
