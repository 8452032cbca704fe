//! Holds a report against a gate.

use crate::model::*;
use crate::text::{counted, what_is_missing};

/// The demands that `report` does not meet, apart from those on requirements.
pub fn check_gate(report: &McdcReport, gate: &Gate) -> Vec<Shortfall> {
    type Missing = fn(&McdcReport) -> Vec<String>;
    let demands: [(Option<f64>, Missing); 7] = [
        (gate.line, missing_lines),
        (gate.branch, missing_branches),
        (gate.condition, missing_values),
        (gate.mcdc, missing_pairs),
        (gate.statement, |report| missing_items(report, ItemKind::Statement)),
        (gate.function, |report| missing_items(report, ItemKind::Function)),
        (gate.call, |report| missing_items(report, ItemKind::Call)),
    ];
    let traced = (gate.traced_only == Some(true)).then(|| by_traced_tests(report));
    let mut shortfalls = Vec::new();
    for (index, (wanted, missing)) in demands.into_iter().enumerate() {
        let Some(wanted) = wanted.filter(|&wanted| wanted > 0.0) else { continue };
        // A run does not say which test reached a line, a statement, a function or a call.
        let traced = traced.as_ref().filter(|_| (1..=3).contains(&index));
        let report = traced.unwrap_or(report);
        let (name, metric) = report.metrics.all()[index];
        let name = &format!("{name}{}", if traced.is_some() { " by tests of requirements" } else { "" });
        // Native code has no probes on its calls.
        if metric.total == 0 && (!has_truly_none(report) || name == "call" && report.setting.trace_bytes == 0) {
            shortfalls.push(Shortfall {
                summary: format!("{name} has nothing to measure, and the gate wants {wanted}%"),
                missing: missing(report),
            });
        }
        shortfalls
            .extend(falls_short(name, metric, wanted).map(|summary| Shortfall { summary, missing: missing(report) }));
        for file in report.files.iter().filter(|_| gate.per_file == Some(true)) {
            let (path, own) = (&file.source_file, file.metrics.all()[index].1);
            let within = || missing(report).into_iter().filter(|line| line.starts_with(&format!("{path}:"))).collect();
            shortfalls.extend(
                falls_short(&format!("{name} of {path}"), own, wanted)
                    .map(|summary| Shortfall { summary, missing: within() }),
            );
        }
    }
    if let Some(allowed) = gate.untraced {
        let reshaped =
            report.untraced.iter().filter(|u| u.reason == UntracedReason::Reshaped && u.justification.is_none());
        let mut missing: Vec<String> =
            reshaped.map(|u| format!("{}:{}: {}", u.source_file, u.source_line, u.text)).collect();
        let summary = format!("{} reshaped, and the gate allows {allowed}", counted(missing.len(), "source decision"));
        if missing.len() > allowed as usize {
            shortfalls.push(Shortfall { summary, missing });
        }
        // A file that was not read has decisions that nobody counted.
        missing = report.unread_files().map(|file| file.source_file.clone()).collect();
        if !missing.is_empty() || report.files.is_empty() {
            let summary = "some code has no usable source, so its untraced decisions cannot be counted".to_owned();
            shortfalls.push(Shortfall { summary, missing });
        }
    }
    shortfalls.extend(gate.unexplained.and_then(|allowed| too_many_unexplained(report, allowed)));
    shortfalls
}

fn too_many_unexplained(report: &McdcReport, allowed: u32) -> Option<Shortfall> {
    let Some(trace) = &report.source_to_object else {
        let summary = "it has no `source_verdict`, so its unexplained branches cannot be counted".to_owned();
        return Some(Shortfall { summary, missing: Vec::new() });
    };
    let open = trace.branches.iter().filter(|b| b.class == ObjectClass::Unexplained && b.justification.is_none());
    let missing: Vec<String> = open.map(|branch| format!("{}: {}", branch.location(), branch.detail)).collect();
    let summary = format!("{} unexplained, and the gate allows {allowed}", counted(missing.len(), "branch"));
    (missing.len() > allowed as usize).then_some(Shortfall { summary, missing })
}

/// The report as it would be without the tests that verify no requirement.
fn by_traced_tests(whole: &McdcReport) -> McdcReport {
    let is_traced = |id: &u32| whole.tests.get(*id as usize).is_some_and(|test| !test.verifies.is_empty());
    let mut report = whole.clone();
    for table in report.decisions.iter_mut().map(|decision| &mut decision.truth_table) {
        table.iter_mut().for_each(|row| row.tests.retain(is_traced));
        table.retain(|row| !row.tests.is_empty());
        (0..).zip(table).for_each(|(id, row)| row.row_id = id);
    }
    for arm in report.matches.iter_mut().flat_map(|found| &mut found.arms) {
        arm.tests.retain(is_traced);
        arm.alternatives.iter_mut().for_each(|alternative| alternative.tests.retain(is_traced));
    }
    // Nothing says which test took a switch target, so any untraced one may have.
    if whole.tests.iter().any(|test| test.verifies.is_empty() && test.result != TestResult::Ignored) {
        report.switches.iter_mut().flat_map(|switch| &mut switch.targets).for_each(|target| target.hits = 0);
    }
    super::conclude(&mut report);
    report
}

fn falls_short(name: &str, metric: Metric, wanted: f64) -> Option<String> {
    let credited = Metric { covered: metric.covered + metric.justified, ..metric };
    let counting = if metric.justified > 0 { " with what is justified" } else { "" };
    (metric.total > 0 && credited.covered as f64 * 100.0 / (metric.total as f64) < wanted)
        .then(|| format!("{name} is {}{counting}, and the gate wants {wanted}%", credited.percent_text()))
}

/// Whether a total of 0 means that the source has none, and not that witness saw none. Format 1 signed that as unmet.
fn has_truly_none(report: &McdcReport) -> bool {
    let is_all_read = report.unread_files().next().is_none() && report.untraced.is_empty();
    report.format_version > 1 && report.metrics.statement.covered > 0 && is_all_read && !report.setting.counts_only
}

fn missing_items(report: &McdcReport, kind: ItemKind) -> Vec<String> {
    let mut missing = Vec::new();
    for file in &report.files {
        let open = file.items_missed.iter().filter(|item| item.kind == kind && !item.justified);
        missing.extend(open.map(|item| format!("{}:{}: `{}` never ran", file.source_file, item.line, item.text)));
    }
    missing
}

fn missing_arms(report: &McdcReport) -> Vec<String> {
    let mut missing = Vec::new();
    for found in &report.matches {
        let open = found.obligations().filter(|arm| arm.is_open());
        missing.extend(open.map(|arm| {
            format!("{}:{}: `{}` of `{}` was never taken", found.source_file, arm.source_line, arm.text, found.text)
        }));
    }
    missing
}

fn missing_lines(report: &McdcReport) -> Vec<String> {
    let mut missing = Vec::new();
    for file in &report.files {
        let open = file.lines_missed.iter().filter(|line| file.lines_justified.binary_search(line).is_err());
        missing.extend(open.map(|line| format!("{}:{line}: never ran", file.source_file)));
    }
    missing
}

fn missing_branches(report: &McdcReport) -> Vec<String> {
    let mut missing = missing_arms(report);
    for decision in report.decisions.iter().filter(|decision| !decision.is_proved_or_justified()) {
        let text = decision.text.as_deref().unwrap_or("the decision");
        let unseen = [true, false].into_iter().filter(|&outcome| !decision.had_outcome(outcome));
        missing.extend(unseen.map(|outcome| format!("{}: {text} was never {outcome}", decision.location())));
    }
    for switch in &report.switches {
        let untaken = switch.targets.iter().filter(|target| target.hits == 0).count();
        if untaken > 0 && switch.justification.is_none() {
            missing.push(format!("{}: {} never taken", switch.location(), counted(untaken, "switch target")));
        }
    }
    missing
}

fn open_conditions(report: &McdcReport) -> impl Iterator<Item = (&DecisionReport, &ConditionReport)> {
    let all = report.decisions.iter().flat_map(|decision| decision.conditions.iter().map(move |c| (decision, c)));
    all.filter(|(_, condition)| condition.is_open())
}

fn missing_values(report: &McdcReport) -> Vec<String> {
    let mut missing = Vec::new();
    for (decision, condition) in open_conditions(report) {
        let unseen = [true, false].into_iter().filter(|&value| !decision.had_value(condition.index, value));
        missing.extend(unseen.map(|value| format!("{}: {} was never {value}", decision.location(), condition.label())));
    }
    missing
}

fn missing_pairs(report: &McdcReport) -> Vec<String> {
    let describe = |(decision, condition): (&DecisionReport, &ConditionReport)| {
        format!("{}: {} {}", decision.location(), condition.label(), what_is_missing(decision, condition))
    };
    open_conditions(report).map(describe).chain(missing_arms(report)).collect()
}
