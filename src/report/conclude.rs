//! Derives every verdict and total of a report from the facts that it holds.

use std::collections::HashMap;

use rayon::prelude::*;

use super::justify::{Item, ItemKind, Justifier};
use super::pairs::judge_decision;
use crate::model::*;

/// Replaces all that can be derived, so a verifier can compare the result with what was claimed.
pub fn conclude(report: &mut McdcReport) {
    let (tests, criterion) = (&report.tests, report.criterion);
    report.decisions.par_iter_mut().for_each(|decision| judge_decision(decision, tests, criterion));

    let mut justifier = Justifier::new(&mut report.justifications);
    for decision in &mut report.decisions {
        justify_conditions(decision, &mut justifier);
    }
    for switch in &mut report.switches {
        let item = Item {
            file: switch.source_file.as_deref(),
            function: &switch.function,
            lines: [switch.source_line, None],
            kind: ItemKind::Choice(None),
        };
        switch.justification = justifier.justify(&item, switch.targets.iter().all(|target| target.hits > 0));
    }
    for untraced in &mut report.untraced {
        let item = Item {
            file: Some(&untraced.source_file),
            function: &untraced.function,
            lines: [Some(untraced.source_line), None],
            kind: ItemKind::Choice(Some(&untraced.text)),
        };
        untraced.justification = justifier.justify(&item, false);
    }

    let totals = totals_by_file(&report.decisions, &report.switches);
    report.overall = totals.values().map(|(overall, _)| *overall).sum();
    report.metrics = totals.values().map(|(_, metrics)| *metrics).sum();
    for file in &mut report.files {
        file.lines_justified = justify_lines(file, &mut justifier);
        (file.overall, file.metrics) = totals.get(&Some(file.source_file.as_str())).copied().unwrap_or_default();
        file.metrics.line = Metric {
            covered: file.lines_run.len() as u64,
            total: (file.lines_run.len() + file.lines_missed.len()) as u64,
            justified: file.lines_justified.len() as u64,
        };
        report.metrics.line += file.metrics.line;
    }

    let all_source = !report.decisions.is_empty() && report.decisions.iter().all(|d| d.level == Level::Source);
    report.interpretation_polarity = if all_source { Polarity::SourceEquivalent } else { Polarity::WasmEarlyExit };
    report.trace_health.overflow = false;
    report.trace_health.rows = report.decisions.iter().map(|decision| decision.truth_table.len() as u64).sum();
}

/// All but the line metric. Code without a position is under `None`.
pub fn totals_by_file<'a>(
    decisions: &'a [DecisionReport],
    switches: &'a [SwitchReport],
) -> HashMap<Option<&'a str>, (Overall, Metrics)> {
    let mut totals: HashMap<Option<&str>, (Overall, Metrics)> = HashMap::new();
    for decision in decisions {
        let (overall, metrics) = totals.entry(decision.source_file.as_deref()).or_default();
        *overall += tally(decision);
        count_decision(decision, metrics);
    }
    for switch in switches {
        let (_, metrics) = totals.entry(switch.source_file.as_deref()).or_default();
        for target in &switch.targets {
            metrics.branch.count(target.hits > 0, switch.justification.is_some());
        }
    }
    totals
}

fn justify_conditions(decision: &mut DecisionReport, justifier: &mut Justifier) {
    for condition in &mut decision.conditions {
        let item = Item {
            file: decision.source_file.as_deref(),
            function: &decision.function,
            lines: [condition.span.map(|span| span.line), decision.source_line],
            kind: ItemKind::Choice(condition.text.as_deref()),
        };
        condition.justification = justifier.justify(&item, condition.status == ConditionStatus::Proved);
    }
}

fn justify_lines(file: &FileReport, justifier: &mut Justifier) -> Vec<u32> {
    if !justifier.speaks_of(&file.source_file) {
        return Vec::new();
    }
    let mut justify = |line: u32, ran: bool| {
        let around = file.functions.iter().filter(|function| (function.line..=function.last_line).contains(&line));
        let function = around.max_by_key(|function| function.line).map_or("", |function| &function.name);
        let item = Item { file: Some(&file.source_file), function, lines: [Some(line), None], kind: ItemKind::Line };
        justifier.justify(&item, ran).is_some()
    };
    for &line in &file.lines_run {
        justify(line, true);
    }
    file.lines_missed.iter().copied().filter(|&line| justify(line, false)).collect()
}

fn tally(decision: &DecisionReport) -> Overall {
    let count = |status: ConditionStatus| decision.conditions.iter().filter(|c| c.status == status).count() as u64;
    Overall {
        decisions_total: 1,
        decisions_full_mcdc: (decision.status == DecisionStatus::FullMcdc).into(),
        conditions_total: decision.conditions.len() as u64,
        conditions_proved: count(ConditionStatus::Proved),
        conditions_gap: count(ConditionStatus::Gap),
        conditions_dead: count(ConditionStatus::Dead),
    }
}

fn count_decision(decision: &DecisionReport, metrics: &mut Metrics) {
    for value in [true, false] {
        metrics.branch.count(decision.had_outcome(value), decision.is_proved_or_justified());
    }
    for condition in &decision.conditions {
        let justified = condition.justification.is_some();
        metrics.mcdc.count(condition.status == ConditionStatus::Proved, justified);
        for value in [true, false] {
            metrics.condition.count(decision.had_value(condition.index, value), justified);
        }
    }
}
