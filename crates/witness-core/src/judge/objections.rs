//! Refuses a justification that gives no reason, that fits several things, or that a test has shown to be false.

use std::collections::BTreeMap;

use super::selectors::{Candidate, choices};
use super::spans::Positions;
use crate::ledger::{Ledger, Obligation, Status, Subject};
use crate::model::*;
use crate::text::is_a_reason;

pub struct Objection {
    pub state: JustificationState,
    pub fits: Vec<Excused>,
    pub refuted_by: Option<u32>,
}

/// `selected` is all that fits its selectors.
pub fn objection(
    ledger: &Ledger,
    positions: &Positions,
    justification: &Justification,
    selected: &[Candidate],
) -> Option<Objection> {
    if !is_a_reason(&justification.reason) {
        return Some(Objection { state: JustificationState::Unreasoned, fits: Vec::new(), refuted_by: None });
    }
    let fits = meanings(positions, justification, selected);
    if fits.len() > 1 {
        return Some(Objection { state: JustificationState::Ambiguous, fits, refuted_by: None });
    }
    let reached = counterexamples(justification, selected);
    let first = reached.into_iter().min_by_key(|own| (ledger.first_test(own).is_none(), own.order()))?;
    Some(Objection {
        state: JustificationState::Refuted,
        fits: vec![first.as_excused()],
        refuted_by: ledger.first_test(first),
    })
}

/// One entry for each thing that it could have been written for. That does not depend on what the tests covered.
fn meanings(positions: &Positions, justification: &Justification, selected: &[Candidate]) -> Vec<Excused> {
    let each = |candidates: &[Candidate]| {
        choices(candidates, justification).iter().map(|group| group[0].obligation.as_excused()).collect()
    };
    if justification.macro_name.is_some() {
        Vec::new()
    } else if justification.names_one() {
        each(selected)
    } else if let Some(line) = justification.only_line().filter(|_| !justification.decisions_only) {
        // On the first line of a `match` or of a long decision, it would speak for those on other lines too.
        let mut parts = selected.to_vec();
        parts.retain(|own| matches!(own.obligation.subject, Subject::Arm { .. } | Subject::Condition { .. }));
        let is_elsewhere = |own: &Candidate| own.obligation.place.line != Some(line) && !own.is_in_arm_on(line);
        if parts.iter().any(is_elsewhere) { each(&parts) } else { Vec::new() }
    } else if justification.lines.is_some() {
        Vec::new()
    } else {
        functions(positions, selected)
    }
}

/// The functions that hold `selected`. Those of one name differ by their file, or as overloads do by their line.
fn functions(positions: &Positions, selected: &[Candidate]) -> Vec<Excused> {
    let mut found: BTreeMap<&str, BTreeMap<(&str, u32), Excused>> = BTreeMap::new();
    for Candidate { obligation: Obligation { place, level, .. }, .. } in selected {
        let namesakes = found.entry(place.function).or_default();
        // Compiled code has the positions of what was inlined into it.
        let (Level::Source, Some(path), Some(line)) = (level, place.file, place.line) else { continue };
        if let Some(start) = positions.start_of(place.function, path, line) {
            namesakes.entry((path, start)).or_insert_with(|| function(place.function, Some((path, start))));
        }
    }
    found.remove("");
    let mut all = Vec::new();
    for (name, namesakes) in found {
        if namesakes.is_empty() {
            all.push(function(name, None));
        }
        all.extend(namesakes.into_values());
    }
    all
}

fn function(name: &str, start: Option<(&str, u32)>) -> Excused {
    let (file, line) = start.unzip();
    Excused {
        kind: "function".to_owned(),
        source_file: file.map(str::to_owned),
        source_line: line,
        text: name.to_owned(),
    }
}

/// What the tests did, and the justification says that none can.
fn counterexamples<'a>(justification: &Justification, selected: &[Candidate<'a>]) -> Vec<&'a Obligation<'a>> {
    if !justification.category.is_refutable() {
        return Vec::new();
    }
    // That a branch of a shipped module is explained says nothing of any test.
    let all = || {
        selected.iter().map(|own| own.obligation).filter(|own| !matches!(own.subject, Subject::ShippedBranch { .. }))
    };
    let is_covered = |own: &&Obligation| own.fact.status() == Status::Covered;
    if justification.names_one() || justification.macro_name.is_some() {
        all().filter(is_covered).collect()
    } else if justification.only_line().is_some() {
        // Tests get to `if (never) fail();`, and the claim is about the rest of that line.
        if all().all(|own| is_covered(&own)) { all().collect() } else { Vec::new() }
    } else {
        all().filter(|own| own.parts_seen > 0).collect()
    }
}
