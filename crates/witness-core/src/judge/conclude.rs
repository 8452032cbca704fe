//! Derives every verdict and total of a report from the facts that it holds.

use std::collections::HashMap;

use super::justify::justify;
use super::pairs::judge_decision;
use crate::ledger::Ledger;
use crate::model::*;

/// Replaces all that can be derived, so a verifier can compare the result with what was claimed.
pub fn conclude(report: &mut McdcReport) {
    for decision in &mut report.decisions {
        judge_decision(decision, &report.tests, report.criterion);
        for mutant in decision.conditions.iter_mut().flat_map(|condition| &mut condition.mutants) {
            mutant.status = match (mutant.hindrance, mutant.test) {
                (Some(_), _) => MutantStatus::NotRun,
                (None, Some(_)) => MutantStatus::Caught,
                (None, None) => MutantStatus::Missed,
            };
        }
    }
    for found in &mut report.matches {
        judge_arms(found);
    }
    justify(report);
    if report.per_copy {
        keep_what_a_copy_needs(report);
    }
    add_up(report);

    let has_any = !report.decisions.is_empty() || !report.matches.is_empty();
    let all_source = has_any && report.decisions.iter().all(|decision| decision.level == Level::Source);
    report.interpretation_polarity = if all_source { Polarity::SourceEquivalent } else { Polarity::WasmEarlyExit };
    report.trace_health.overflow = false;
    report.trace_health.rows = report.decisions.iter().map(|decision| decision.truth_table.len() as u64).sum();
}

/// A justification is not stale while some copy still lacks what another covers.
fn keep_what_a_copy_needs(report: &mut McdcReport) {
    if report.justifications.iter().all(|own| own.state != JustificationState::Closed) {
        return;
    }
    let mut apart = super::copies::apart(report);
    conclude(&mut apart);
    for (own, of_copies) in report.justifications.iter_mut().zip(apart.justifications) {
        if (own.state, of_copies.state) == (JustificationState::Closed, JustificationState::Applied) {
            (own.state, own.excuses) = (of_copies.state, of_copies.excuses);
        }
    }
}

fn judge_arms(found: &mut MatchReport) {
    let mut sharers: HashMap<u32, usize> = HashMap::new();
    for arm in found.arms.iter().flat_map(|arm| arm.alternatives.iter().chain([arm])) {
        *sharers.entry(arm.choice).or_default() += 1;
    }
    let status = |arm: &ArmReport| {
        let is_certain = match &arm.values[..] {
            [] => sharers[&arm.choice] == 1,
            values => values.iter().all(|tests| !tests.is_empty()),
        };
        if arm.tests.is_empty() {
            ArmStatus::Missed
        } else if is_certain {
            ArmStatus::Taken
        } else {
            ArmStatus::Merged
        }
    };
    for arm in &mut found.arms {
        arm.status = status(arm);
        for alternative in &mut arm.alternatives {
            alternative.status = status(alternative);
        }
    }
}

fn add_up(report: &mut McdcReport) {
    let totals = totals_by_file(report);
    let of_file = |file: &FileReport| totals.get(&Some(file.source_file.as_str())).copied().unwrap_or_default();
    let by_file: Vec<(Overall, Metrics)> = report.files.iter().map(of_file).collect();
    let overall = totals.values().map(|(overall, _)| *overall).sum();
    let metrics = totals.values().map(|(_, metrics)| *metrics).sum();
    (report.overall, report.metrics) = (overall, metrics);
    for (file, own) in report.files.iter_mut().zip(by_file) {
        (file.overall, file.metrics) = own;
    }
}

/// Code without a position is under `None`.
pub fn totals_by_file(report: &McdcReport) -> HashMap<Option<&str>, (Overall, Metrics)> {
    let figures = Ledger::of(report).figures_by_file().into_iter();
    let mut totals: HashMap<_, _> = figures.map(|(file, metrics)| (file, (Overall::default(), metrics))).collect();
    for decision in &report.decisions {
        totals.entry(decision.source_file.as_deref()).or_default().0 += tally(decision);
    }
    totals
}

fn tally(decision: &DecisionReport) -> Overall {
    let count = |status: ConditionStatus| decision.obligations().filter(|c| c.status == status).count() as u64;
    Overall {
        decisions_total: 1,
        decisions_full_mcdc: (decision.status == DecisionStatus::FullMcdc).into(),
        conditions_total: decision.obligations().count() as u64,
        conditions_proved: count(ConditionStatus::Proved),
        conditions_gap: count(ConditionStatus::Gap),
        conditions_dead: count(ConditionStatus::Dead),
    }
}
