//! Tells labels apart where the source does not give all of their values, as in `case EAGAIN: case EINTR:`.
//!
//! The code shows which values lead to an arm. Where there are exactly as many as it has labels, each label has one of
//! them. A label whose value is known gets that one. For the others nothing says which is whose, but once a test has
//! taken each value, it has taken each label.

use std::collections::{BTreeMap, BTreeSet};

use witness_outline::{ArmId, Pattern};

use super::dispatch::{Dispatch, Tree};
use super::landing::Landing;
use super::scrutinee::{Tests, Within};
use super::{Candidate, Exit, Selection, by_landing};
use crate::read::Edge;

/// The most runs of values that are sent through the tests.
const MAX_RUNS: usize = 1 << 16;

/// Values that all leave the tests by one edge.
struct Run {
    edge: Edge,
    values: Within,
}

struct Label {
    candidate: Candidate,
    value: Option<i128>,
}

/// `None` unless all tests are about one number, and no arm has a guard.
pub fn exits(dispatch: &Dispatch, tree: &Tree, tests: &Tests) -> Option<Vec<Exit>> {
    if dispatch.written.arms.iter().any(|arm| arm.guard.is_some()) {
        return None;
    }
    let mut by_arms: BTreeMap<BTreeSet<ArmId>, Vec<Run>> = BTreeMap::new();
    for run in runs(tree, tests)? {
        by_arms.entry(by_landing::possible_arms(dispatch, tree, tree.landings[&run.edge])).or_default().push(run);
    }
    let mut exits = by_landing::exits(dispatch, tree);
    let mut finer = Vec::new();
    // The arms whose every value is found. No other edge can select them, though one without code could land there.
    let mut counted = BTreeSet::new();
    let mut groups = Vec::from_iter(by_arms);
    groups.sort_by_key(|(_, runs)| tree.landings[&runs[0].edge] == Landing::Elsewhere);
    for (arms, runs) in groups {
        let arms = &arms - &counted;
        if let Some(own) = labels(dispatch, &arms).and_then(|labels| exit_for_each_value(&labels, &runs)) {
            exits.retain(|exit| runs.iter().all(|run| run.edge != exit.edge));
            finer.extend(own);
            counted.extend(arms);
        }
    }
    for exit in &mut exits {
        exit.selection.retain(|candidate| !counted.contains(&candidate.arm));
    }
    exits.retain(|exit| !exit.selection.is_empty());
    exits.extend(finer);
    Some(exits)
}

/// Cuts all numbers at each point where a test may turn, and sends each piece through the tests.
fn runs(tree: &Tree, tests: &Tests) -> Option<Vec<Run>> {
    let Landing::Test(root) = tree.entry else { return None };
    let first = &tests[&root];
    if tests.values().any(|test| test.identity != first.identity) {
        return None;
    }
    let width = tests.values().map(|test| test.width).min()?;
    let largest = u64::MAX >> (64 - width);
    let cuts = tests.values().flat_map(|test| test.turning_points().into_iter().chain(test.table_points()));
    let starts: BTreeSet<u64> = cuts.chain([0, 1 << (width - 1)]).filter(|&start| start <= largest).collect();
    if starts.len() > MAX_RUNS {
        return None;
    }
    let last_edge = |number: u64| {
        let mut edge = first.edge(number)?;
        // Tests only lead forward, so this ends.
        while let Some(Landing::Test(next)) = tree.landings.get(&edge) {
            edge = tests.get(next)?.edge(number)?;
        }
        Some(edge)
    };
    let ends = starts.iter().skip(1).map(|next| next - 1).chain([largest]);
    let mut runs = Vec::new();
    for (&low, high) in starts.iter().zip(ends) {
        let edge = last_edge(low)?;
        if last_edge(high)? != edge {
            return None;
        }
        // The compiler holds an edge without a landing to be impossible.
        if tree.landings.contains_key(&edge) {
            runs.push(Run { edge, values: Within { op: first.op, is_wide: first.is_wide, width, low, high } });
        }
    }
    Some(runs)
}

/// `None` unless each pattern of `arms` stands for one value.
fn labels(dispatch: &Dispatch, arms: &BTreeSet<ArmId>) -> Option<Vec<Label>> {
    let value = |pattern: &Pattern| match pattern {
        Pattern::Value(text, _) => Some(dispatch.context.sources.constants.value(text)),
        Pattern::Named(text, _, fields) if fields.is_empty() => Some(dispatch.context.sources.constants.value(text)),
        _ => None,
    };
    let mut labels = Vec::new();
    for &arm in arms {
        let candidate = |alternatives: Vec<usize>| Candidate { arm, alternatives: Some(alternatives) };
        match &dispatch.written.arms[arm].pattern {
            Pattern::Or(alternatives) => {
                for (number, pattern) in alternatives {
                    labels.push(Label { candidate: candidate(Vec::from_iter(*number)), value: value(pattern)? });
                }
            }
            only => labels.push(Label { candidate: candidate(Vec::new()), value: value(only)? }),
        }
    }
    Some(labels)
}

fn exit_for_each_value(labels: &[Label], runs: &[Run]) -> Option<Vec<Exit>> {
    let count = runs.iter().map(|run| u128::from(run.values.high - run.values.low) + 1).sum::<u128>();
    if count != labels.len() as u128 {
        return None;
    }
    let mut unclaimed: BTreeMap<u64, &Run> =
        runs.iter().flat_map(|run| (run.values.low..=run.values.high).map(move |value| (value, run))).collect();
    let exit = |run: &Run, value: u64, selection: Selection| Exit {
        only_if: vec![vec![Within { low: value, high: value, ..run.values }]],
        value: (selection.len() > 1).then_some(value),
        ..Exit::whenever(run.edge, selection)
    };
    let (mut exits, mut unknown) = (Vec::new(), Selection::new());
    for Label { candidate, value } in labels {
        match value {
            Some(value) => {
                let value = *value as u64 & u64::MAX >> (64 - runs[0].values.width);
                exits.push(exit(unclaimed.remove(&value)?, value, [candidate.clone()].into()));
            }
            None => _ = unknown.insert(candidate.clone()),
        }
    }
    exits.extend(unclaimed.into_iter().map(|(value, run)| exit(run, value, unknown.clone())));
    Some(exits)
}
