//! Fits a `match` or a `switch` to the tests that choose among its arms. The value that it is on is its scrutinee.
//! For `match gear { Park | Neutral => 0, Drive => {} _ => {} }`, compiled to `gear < 2` and one empty way out:
//!
//! 1. `dispatch` follows each edge of the tests, and `landing` says where it ends: one in the code of the first arm,
//!    and one in no arm.
//! 2. `scrutinee` finds that the test is about one value, and can work it out for any number.
//! 3. `cases` turns the patterns into the numbers that they accept.
//! 4. `by_patterns` sends each number through the tests and through the patterns. If both always agree, a probe on each
//!    edge can tell `Park` from `Neutral`, and `Drive` from `_`, by that value.
//!
//! Where the constants are not known, `by_labels` can still count the values that lead to an arm. Failing that,
//! `by_landing` believes only the first step. Arms that are not told apart are merged, and do not count as covered.

mod arithmetic;
mod by_labels;
mod by_landing;
mod by_patterns;
mod cases;
mod constant;
mod dispatch;
mod displaced;
mod endings;
mod landing;
mod returned;
mod scrutinee;

use std::collections::BTreeSet;

use dispatch::{Dispatch, Tree};
use displaced::Displaced;
use landing::Landing;
pub use scrutinee::{Within, by_tested_value};
use witness_outline::{ArmId, Match, MatchForm, MatchId};

use super::{Context, Fitted, View};
use crate::read::{Edge, FrameId, OpId};
use crate::sources::InFile;

/// One compiled copy of a `match`.
pub struct ArmsCopy {
    pub id: InFile<MatchId>,
    pub frame: FrameId,
    /// Its branches, without those of guards.
    pub tests: Vec<OpId>,
    pub exits: Vec<Exit>,
    /// Where the compiler chose the arm: an op of that arm.
    pub settled: Option<(OpId, Selection)>,
}

/// One way to leave the tests.
pub struct Exit {
    pub edge: Edge,
    /// What else must hold. All of one of these lists does, or there is no list and the edge alone tells.
    pub only_if: Vec<Vec<Within>>,
    pub selection: Selection,
    /// Set where a selection is left by exactly as many values as it has candidates: which value this is.
    pub value: Option<u64>,
}

/// Exactly one of these was selected.
pub type Selection = BTreeSet<Candidate>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    pub arm: ArmId,
    /// The numbers of the alternatives that matched. `None` stands for any.
    pub alternatives: Option<Vec<usize>>,
}

impl Exit {
    fn whenever(edge: Edge, selection: Selection) -> Self {
        Self { edge, only_if: Vec::new(), selection, value: None }
    }
}

pub fn fit_all(context: Context, view: &View, fitted: &mut Fitted) {
    let mut ids = view.matches(context.sources);
    ids.retain(|&id| is_expanded_here(context, view, context.sources.arms(id)));
    for &id in &ids {
        let known = fitted.arms.len();
        fit(context, view, id, None, fitted);
        if fitted.arms.len() == known {
            fitted.arms.extend(constant::fit(context, view, id));
        }
    }
    // Tests that lie outside their `match` are sought only once all others are taken.
    for &id in &ids {
        if let Some(displaced) = Displaced::of(context.sources.arms(id), view, context.sources) {
            fit(context, view, id, Some(&displaced), fitted);
        }
    }
}

/// A `match` whose arms a macro repeats is of one use, which made this frame's function or lies in it.
fn is_expanded_here(Context { function, sources, .. }: Context, view: &View, written: &Match) -> bool {
    if written.form != MatchForm::Repeated {
        return true;
    }
    let (used, user) = (&written.head.shown, sources.owner_of(written.head.shown.start));
    match function.routine(view.frame).and_then(|routine| sources.made_function_of(routine)) {
        Some(made) => sources.made.all[made].quote.extent == *used,
        None => user.id.is_some() && view.owners.contains(&user),
    }
}

fn fit(context: Context, view: &View, id: InFile<MatchId>, displaced: Option<&Displaced>, fitted: &mut Fitted) {
    let Some(dispatch) = Dispatch::new(context, view, id, fitted, displaced) else { return };
    for tree in dispatch.trees() {
        // A test of what `matches!` yields has its position too, and selects none of its arms.
        let tests_result = dispatch.written.form == MatchForm::Value
            && !tree.landings.values().any(|landing| matches!(landing, Landing::Selected(_)));
        if tests_result || displaced.is_some_and(|displaced| !displaced.owns(&tree)) {
            continue;
        }
        let tests: Vec<OpId> = tree.tests.iter().map(|&block| context.function.code.terminator(block)).collect();
        fitted.claimed.extend(&tests);
        fitted.arms.push(ArmsCopy { id, frame: view.frame, tests, exits: exits(&dispatch, &tree), settled: None });
    }
}

fn exits(dispatch: &Dispatch, tree: &Tree) -> Vec<Exit> {
    let arms = &dispatch.written.arms;
    let landings_suffice = arms.iter().all(|arm| arm.alternatives.is_empty())
        && tree.unplaced.len() <= 1
        && !tree.unplaced.iter().any(|&arm| arms[arm].may_fall_through);
    if !landings_suffice
        && let Some(tests) = scrutinee::read_tests(dispatch, tree)
        && let Some(exits) =
            by_patterns::exits(dispatch, tree, &tests).or_else(|| by_labels::exits(dispatch, tree, &tests))
    {
        return exits;
    }
    by_landing::exits(dispatch, tree)
}
