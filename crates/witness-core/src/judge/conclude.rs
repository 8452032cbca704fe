//! Derives every verdict and total of a report from the facts that it holds.

use std::collections::HashMap;

use super::justify::justify;
use super::pairs::judge_decision;
use crate::model::*;

/// Replaces all that can be derived, so a verifier can compare the result with what was claimed.
pub fn conclude(report: &mut McdcReport) {
    report.decisions.iter_mut().for_each(|decision| judge_decision(decision, &report.tests, report.criterion));
    report.matches.iter_mut().for_each(judge_arms);
    justify(report);

    let totals = totals_by_file(report);
    let of_file = |file: &FileReport| {
        let (overall, mut metrics) = totals.get(&Some(file.source_file.as_str())).copied().unwrap_or_default();
        metrics += reached(file);
        (overall, metrics)
    };
    let by_file: Vec<(Overall, Metrics)> = report.files.iter().map(of_file).collect();
    let overall = totals.values().map(|(overall, _)| *overall).sum();
    report.metrics = totals.values().map(|(_, metrics)| *metrics).chain(report.files.iter().map(reached)).sum();
    report.overall = overall;
    report.files.iter_mut().zip(by_file).for_each(|(file, own)| (file.overall, file.metrics) = own);

    let has_any = !report.decisions.is_empty() || !report.matches.is_empty();
    let all_source = has_any && report.decisions.iter().all(|d| d.level == Level::Source);
    report.interpretation_polarity = if all_source { Polarity::SourceEquivalent } else { Polarity::WasmEarlyExit };
    report.trace_health.overflow = false;
    report.trace_health.rows = report.decisions.iter().map(|decision| decision.truth_table.len() as u64).sum();
}

fn judge_arms(found: &mut MatchReport) {
    let mut sharers: HashMap<u32, usize> = HashMap::new();
    for arm in found.arms.iter().flat_map(|arm| arm.alternatives.iter().chain([arm])) {
        *sharers.entry(arm.choice).or_default() += 1;
    }
    let status = |arm: &ArmReport| match sharers[&arm.choice] {
        _ if arm.tests.is_empty() => ArmStatus::Missed,
        1 => ArmStatus::Taken,
        _ => ArmStatus::Merged,
    };
    for arm in &mut found.arms {
        arm.status = status(arm);
        arm.alternatives.iter_mut().for_each(|alternative| alternative.status = status(alternative));
    }
}

/// What decisions, arms and switches add. Code without a position is under `None`.
pub fn totals_by_file(report: &McdcReport) -> HashMap<Option<&str>, (Overall, Metrics)> {
    let mut totals: HashMap<Option<&str>, (Overall, Metrics)> = HashMap::new();
    for decision in &report.decisions {
        let (overall, metrics) = totals.entry(decision.source_file.as_deref()).or_default();
        *overall += tally(decision);
        count_decision(decision, metrics);
    }
    for found in &report.matches {
        let ((_, metrics), arms) = (totals.entry(Some(&found.source_file)).or_default(), found.metric());
        metrics.branch += arms;
        metrics.mcdc += arms;
    }
    for switch in &report.switches {
        let (_, metrics) = totals.entry(switch.source_file.as_deref()).or_default();
        for target in &switch.targets {
            metrics.branch.count(target.hits > 0, switch.justification.is_some());
        }
    }
    totals
}

/// The lines, statements, functions and calls of a file.
fn reached(file: &FileReport) -> Metrics {
    let metric = |kind: ItemKind, run: u32| {
        let mut metric = Metric { covered: run.into(), total: run.into(), justified: 0 };
        file.items_missed.iter().filter(|item| item.kind == kind).for_each(|item| metric.count(false, item.justified));
        metric
    };
    Metrics {
        line: Metric {
            covered: file.lines_run.len() as u64,
            total: (file.lines_run.len() + file.lines_missed.len()) as u64,
            justified: file.lines_justified.len() as u64,
        },
        statement: metric(ItemKind::Statement, file.items_run.statements),
        function: metric(ItemKind::Function, file.items_run.functions),
        call: metric(ItemKind::Call, file.items_run.calls),
        ..Metrics::default()
    }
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

fn count_decision(decision: &DecisionReport, metrics: &mut Metrics) {
    for value in [true, false] {
        metrics.branch.count(decision.had_outcome(value), decision.is_proved_or_justified());
    }
    for condition in decision.obligations() {
        let justified = condition.justification.is_some();
        metrics.mcdc.count(condition.status == ConditionStatus::Proved, justified);
        for value in [true, false] {
            metrics.condition.count(decision.had_value(condition.index, value), justified);
        }
    }
}
