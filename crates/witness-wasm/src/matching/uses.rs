//! Gives each copy of a macro's code to the use that it comes from.
//!
//! `if ok!(a) { x }` and `if ok!(b) { y }` both test at the positions of the macro's body, so each fits both copies. A
//! copy then belongs to the use whose arms it enters or whose arguments it evaluates, and to none if that is not one.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use witness_core::model::Cause;

use super::decision::Matcher;
use super::{Match, Matches, Mismatch, SourceId, View};
use crate::files::Sources;
use crate::find::Guards;
use crate::read::Compiled;

pub fn match_composed(function: &Compiled, guards: &Guards, view: &mut View, sources: &Sources, matches: &mut Matches) {
    let ids: BTreeSet<SourceId> =
        view.owners.iter().filter_map(|owner| sources.composed.get(owner)).flatten().copied().collect();
    let (mut candidates, mut with_code) = (Vec::<Match>::new(), Vec::new());
    for (id, decision) in ids.into_iter().filter_map(|id| Some((id, &sources.outline(id.0)?.decisions[id.1]))) {
        let matcher = Matcher { function, guards, view, decision };
        let copies = if matcher.has_code() { matcher.match_copies(id) } else { continue };
        with_code.push((id, copies.iter().find_map(|copy| copy.as_ref().err().copied()).unwrap_or(Cause::OtherShape)));
        let is_certain =
            copies.len() == 1 || decision.atoms.iter().any(|atom| decision.quote.shown.contains(&atom.extent.start));
        candidates.extend(copies.into_iter().flatten().filter(|copy| is_certain || matcher.shows_use(copy)));
    }
    // The whole of a decision comes before any that only has the shape of a part.
    candidates.sort_by_key(|copy| Reverse(copy.claimed.len()));
    let overlap = |a: &Match, b: &Match| a.claimed.iter().any(|op| b.claimed.contains(op));
    let is_contested = |copy: &Match| {
        candidates
            .iter()
            .any(|other| other.id != copy.id && other.claimed.len() >= copy.claimed.len() && overlap(copy, other))
    };
    let is_alone: Vec<bool> = candidates.iter().map(|copy| !is_contested(copy)).collect();
    for (copy, _) in candidates.into_iter().zip(is_alone).filter(|(_, is_alone)| *is_alone) {
        view.withdraw_sites(&copy.claimed);
        with_code.retain(|(id, _)| *id != copy.id);
        matches.add(copy);
    }
    // A use in another macro's body is tried wherever its atoms have code, which need not be its own.
    let is_used_here = |&((file, index), _): &(SourceId, Cause)| {
        sources.outline(file).is_some_and(|outline| {
            let used = outline.decisions[index].quote.shown.start;
            view.owners.contains(&(used.file, sources.outline(used.file).and_then(|outline| outline.owner_of(used))))
        })
    };
    matches.failed.extend(with_code.into_iter().filter(is_used_here).map(|(id, cause)| Mismatch {
        id,
        frame: view.frame,
        cause,
    }));
}
