//! Gives each copy of a macro's code to the use that it comes from.
//!
//! `if ok!(a) { x }` and `if ok!(b) { y }` both test at the positions of the macro's body, so each fits both copies. A
//! copy then belongs to the use whose arms it enters or whose arguments it evaluates, and to none if that is not one.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use witness_core::model::Cause;
use witness_outline::{DecisionId, Point};

use super::decision::Fitter;
use super::{Context, Fit, Fitted, Misfit, View};
use crate::sources::{InFile, Sources};

pub fn fit_all(context: Context, view: &mut View, fitted: &mut Fitted) {
    let sources = context.sources;
    let decisions: BTreeSet<_> = view.owners.iter().flat_map(|&owner| sources.composed_in(owner)).copied().collect();
    let mut candidates: Vec<Fit> = Vec::new();
    let mut misfits: Vec<Misfit> = Vec::new();
    for id in decisions {
        let fitter = Fitter::new(context, view, id);
        if !fitter.has_code() {
            continue;
        }
        let copies = fitter.fit_copies();
        let cause = copies.iter().find_map(|copy| copy.as_ref().err().copied()).unwrap_or(Cause::OtherShape);
        misfits.push(Misfit { decision: id, frame: view.frame, cause });
        let decision = sources.decision(id);
        let has_atom_at_use = decision.atoms.iter().any(|atom| decision.quote.shown.contains(&atom.extent.start));
        // Without a macro of its own, it is tested at a parameter, whose position rustc can lend to any later test.
        // A `match` on a use of the same macro has its tests there too.
        let is_matched = |name: &String| {
            let mut matches = view.matches(sources).into_iter().map(|id| sources.arms(id));
            matches.any(|own| own.value_macro.as_deref() == name.strip_suffix('!'))
        };
        let is_certain = has_atom_at_use
            || copies.len() == 1 && !decision.macros.is_empty() && !decision.macros.iter().any(is_matched);
        candidates.extend(copies.into_iter().flatten().filter(|copy| is_certain || fitter.is_of_this_use(copy)));
    }

    candidates.sort_by_key(|copy| Reverse(copy.claimed.len()));
    let contested: Vec<bool> =
        candidates.iter().map(|copy| candidates.iter().any(|other| contests(other, copy))).collect();
    let mut won: Vec<Fit> =
        candidates.into_iter().zip(contested).filter(|(_, lost)| !lost).map(|(copy, _)| copy).collect();
    // Where rustc lends one position to several tests and one of them is not found, a branch there may be that one's.
    let lost = misfits.iter().filter(|misfit| won.iter().all(|copy| copy.decision != misfit.decision));
    let in_doubt: BTreeSet<Point> = lost.flat_map(|misfit| lent_positions(sources, misfit.decision)).collect();
    won.retain(|copy| !lent_positions(sources, copy.decision).any(|at| in_doubt.contains(&at)));
    for copy in won {
        view.withdraw_sites(&copy.claimed);
        misfits.retain(|misfit| misfit.decision != copy.decision);
        fitted.add(copy);
    }
    // A use in another macro's body is tried wherever its atoms have code, which need not be its own.
    misfits
        .retain(|misfit| view.owners.contains(&sources.owner_of(sources.decision(misfit.decision).quote.shown.start)));
    fitted.misfits.extend(misfits);
}

/// Where its conditions are tested at an earlier use of a macro's parameter.
fn lent_positions(sources: &Sources, id: InFile<DecisionId>) -> impl Iterator<Item = Point> {
    let starts = sources.decision(id).atoms.iter().map(|atom| atom.extent.start);
    starts.filter(|&at| sources.file(at.file).text_at(at).is_some_and(|text| text.starts_with(b"$")))
}

/// The whole of a decision wins over one that only has the shape of a part of it.
fn contests(rival: &Fit, copy: &Fit) -> bool {
    rival.decision != copy.decision
        && rival.claimed.len() >= copy.claimed.len()
        && copy.claimed.iter().any(|op| rival.claimed.contains(op))
}
