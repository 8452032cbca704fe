//! Keeps the parts of a decision from being proved in place of the whole.
//!
//! With `#define IN_RANGE(x) ((x) > 0 && (x) < 10)`, the decision `IN_RANGE(x) || force` has a branch that its text does
//! not show. A pair for that branch alone would ignore that `force` can mask it, so the decision is given up.

use std::collections::HashSet;

use witness_core::model::{Cause, Graph};

use super::branches::ops_of;
use crate::files::Sources;
use crate::find::{Observed, Traced};
use crate::matching::{Match, Matches, Mismatch, SourceId, View};
use crate::read::Compiled;
use witness_outline::{Atom, Construct, Decision, Outline, Role, Shape};

/// Gives each decision that is given up, with its branches. They leave `objects`, and `matches` claims them.
pub fn give_up_parts(
    function: &Compiled,
    sources: &Sources,
    objects: &mut Vec<(Traced, Graph)>,
    matches: &mut Matches,
) -> Vec<(SourceId, Cause, Vec<usize>)> {
    let ops =
        |traced: &Traced| traced.tests.iter().flat_map(|test| ops_of(function, &test.observed)).collect::<Vec<usize>>();
    let written = |id: SourceId| sources.outline(id.0).map(|outline| &outline.decisions[id.1]);
    let views = &matches.views;
    let sites = |id: SourceId, frame: usize| {
        written(id)
            .zip(views.iter().find(|view| view.frame == frame))
            .map(|(decision, view)| sites_of(decision, view))
            .unwrap_or_default()
    };

    let (free, in_groups): (HashSet<usize>, HashSet<usize>) = {
        let all = |least: usize| {
            objects
                .iter()
                .filter(|(traced, _)| traced.tests.len() >= least)
                .flat_map(|(traced, _)| ops(traced))
                .collect()
        };
        (all(1), all(2))
    };
    let mut reshaped = Vec::new();
    // In `a && EITHER(b, c)` as a value, `b` has a branch and `c` has none, so `b` would stand for both.
    let ends_in_macro = |found: &Match| {
        let (outline, view) = (sources.outline(found.id.0)?, views.iter().find(|view| view.frame == found.frame)?);
        let atom = outline.decisions[found.id.1].atoms.last()?;
        let is_whole_macro = !matches!(atom.shape, Shape::Comparison { .. }) && starts_with_macro(atom, outline);
        let is_value = matches!(found.traced.tests.last()?.observed, Observed::Values(_));
        Some(is_whole_macro && is_value && view.sites_in(&atom.reach, atom.owner).any(|op| free.contains(&op)))
    };
    let hides_conditions = |found: &mut Match| {
        found.traced.tests.len() > 1
            && !free.is_empty()
            && (ends_in_macro(found) == Some(true)
                || ops(&found.traced).iter().any(|op| free.contains(op))
                || sites(found.id, found.frame).iter().any(|op| in_groups.contains(op)))
    };
    for found in matches.found.extract_if(.., hides_conditions) {
        reshaped.push((found.id, Cause::InMacro, [found.claimed, ops(&found.traced)].concat()));
        matches.failed.push(Mismatch { id: found.id, frame: found.frame, cause: Cause::InMacro });
    }
    for &Mismatch { id, frame, cause } in &matches.failed {
        let (mut own, mut cause) = (sites(id, frame), cause);
        if let Some((outline, view)) = sources.outline(id.0).zip(views.iter().find(|view| view.frame == frame))
            && !function.habits.places_branch_on_condition
        {
            let decision = &outline.decisions[id.1];
            own.extend(loop_sites(decision, outline, view).into_iter().filter(|op| free.contains(op)));
            if cause == Cause::OtherShape && decision.atoms.iter().any(|atom| starts_with_macro(atom, outline)) {
                cause = Cause::InMacro;
            }
        }
        let parts = objects.extract_if(.., |(traced, _)| ops(traced).iter().any(|op| own.contains(op)));
        let mut taken: Vec<usize> = parts.flat_map(|(traced, _)| ops(&traced)).collect();
        taken.extend(own.iter().filter(|op| !matches.claimed.contains(op) && !free.contains(op)));
        reshaped.push((id, cause, taken));
    }
    // Neighbouring branches can form one group, so a part that hid in another decision may have gone with those.
    let gone: HashSet<usize> = reshaped.iter().flat_map(|(.., ops)| ops).copied().collect();
    let has_lost_part = |found: &mut Match| {
        sites(found.id, found.frame)
            .iter()
            .chain(&ops(&found.traced))
            .any(|op| gone.contains(op) && in_groups.contains(op))
    };
    for found in matches.found.extract_if(.., |found| !gone.is_empty() && has_lost_part(found)) {
        reshaped.push((found.id, Cause::InMacro, found.claimed));
    }
    matches.claimed.extend(reshaped.iter().flat_map(|(.., ops)| ops));
    reshaped
}

/// The branches at a decision's atoms, or at the macro whose argument it is.
fn sites_of(decision: &Decision, view: &View) -> Vec<usize> {
    let own: Vec<usize> = decision.atoms.iter().flat_map(|atom| view.sites_in(&atom.reach, atom.owner)).collect();
    let around =
        decision.calls_around.iter().flat_map(|call| view.sites_in(&call.alone(), decision.owner).collect::<Vec<_>>());
    if own.is_empty() { around.collect() } else { own }
}

/// clang tests the value of a loop's condition at its keyword, or for `do` at the end of its body.
fn loop_sites(decision: &Decision, outline: &Outline, view: &View) -> Vec<usize> {
    let start = decision.start();
    let keyword = outline.statement_at(start).map(|index| outline.statements[index].quote.extent.start.alone());
    let after_body = decision.arms[1].as_ref().map(|body| body.end..start).filter(|gap| !gap.is_empty());
    let places = keyword.into_iter().chain(after_body).filter(|_| decision.role == Role::Loop);
    places.flat_map(|place| view.sites_in(&place, decision.owner).collect::<Vec<_>>()).collect()
}

fn starts_with_macro(atom: &Atom, outline: &Outline) -> bool {
    outline.constructs_at(atom.extent.start).any(|(_, construct)| matches!(construct, Construct::Macro(_)))
}
