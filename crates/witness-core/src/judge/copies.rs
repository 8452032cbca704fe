//! Takes the copies of a report apart, so that none has the credit of another.

use std::collections::HashMap;

use crate::model::*;

/// Stands for the copies of a decision that have no probes.
const UNMEASURED: &str = "a copy without probes";

/// Each copy of a decision or a `match` is one of its own. An item or a line is missed if any copy misses it.
/// The result has only facts, and is still to be concluded.
pub fn apart(whole: &McdcReport) -> McdcReport {
    let causes: HashMap<&str, Cause> =
        whole.untraced.iter().filter_map(|own| Some((own.key.as_str(), own.cause?))).collect();
    let decisions =
        whole.decisions.iter().flat_map(|own| copies_of_decision(own, causes.get(own.key.as_str()).copied()));
    let mut report = McdcReport {
        decisions: (0..).zip(decisions).map(|(id, own)| DecisionReport { id, ..own }).collect(),
        matches: whole.matches.iter().flat_map(copies_of_match).collect(),
        per_copy: false,
        ..whole.clone()
    };
    for file in &mut report.files {
        for item in std::mem::take(&mut file.items_missed_in_a_copy) {
            let count = file.items_run.of_kind(item.kind);
            *count = count.saturating_sub(1);
            file.items_missed.push(item);
        }
        let is_missed = |line: &mut u32| file.lines_missed_in_a_copy.binary_search(line).is_ok();
        file.lines_missed.extend(file.lines_run.extract_if(.., is_missed));
        file.lines_missed.sort_unstable();
    }
    report
}

/// `untraced` is why some copy of it has no probes.
fn copies_of_decision(decision: &DecisionReport, untraced: Option<Cause>) -> Vec<DecisionReport> {
    let bare = DecisionReport { truth_table: Vec::new(), instantiations: Vec::new(), ..decision.clone() };
    let copy = |name: &String| {
        let rows = decision.truth_table.iter().filter(|row| row.instantiation.as_ref() == Some(name));
        let truth_table = (0..).zip(rows).map(|(row_id, row)| Row { row_id, ..row.clone() }).collect();
        DecisionReport { truth_table, instantiations: vec![name.clone()], ..bare.clone() }
    };
    let mut copies: Vec<DecisionReport> = decision.instantiations.iter().map(copy).collect();
    if copies.is_empty() {
        copies.push(decision.clone());
    }
    if untraced.is_some() && decision.cause.is_none() {
        copies.push(DecisionReport { instantiations: vec![UNMEASURED.to_owned()], cause: untraced, ..bare });
    }
    // A mutant changes all copies at once.
    for condition in copies.iter_mut().skip(1).flat_map(|copy| &mut copy.conditions) {
        condition.mutants.clear();
    }
    copies
}

fn copies_of_match(found: &MatchReport) -> Vec<MatchReport> {
    if found.copies.is_empty() {
        return vec![found.clone()];
    }
    let bare = MatchReport { arms: Vec::new(), copies: Vec::new(), ..found.clone() };
    let copy = |(name, arms): &(String, Vec<ArmReport>)| MatchReport {
        arms: arms.clone(),
        copies: vec![(name.clone(), Vec::new())],
        ..bare.clone()
    };
    found.copies.iter().map(copy).collect()
}
