//! Holds a report against a gate, and says what its percentages leave out.

use crate::model::*;

/// The demands that `report` does not meet, apart from those on requirements.
pub fn check_gate(report: &McdcReport, gate: &Gate) -> Vec<Shortfall> {
    type Missing = fn(&McdcReport) -> Vec<String>;
    let demands: [(Option<f64>, Missing); 4] = [
        (gate.line, missing_lines),
        (gate.branch, missing_branches),
        (gate.condition, missing_values),
        (gate.mcdc, missing_pairs),
    ];
    let mut shortfalls = Vec::new();
    for ((name, metric), (wanted, missing)) in report.metrics.named().into_iter().zip(demands) {
        let Some(wanted) = wanted.filter(|&wanted| wanted > 0.0) else { continue };
        let credited = Metric { covered: metric.covered + metric.justified, ..metric };
        let summary = if metric.total == 0 {
            format!("{name} has nothing to measure, and the gate wants {wanted}%")
        } else if credited.covered as f64 * 100.0 / (metric.total as f64) < wanted {
            let counting = if metric.justified > 0 { " with what is justified" } else { "" };
            format!("{name} is {}{counting}, and the gate wants {wanted}%", credited.percent_text())
        } else {
            continue;
        };
        shortfalls.push(Shortfall { summary, missing: missing(report) });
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
        missing = unread_files(report).map(|file| file.source_file.clone()).collect();
        if !missing.is_empty() || report.files.is_empty() {
            let summary = "some code has no usable source, so its untraced decisions cannot be counted".to_owned();
            shortfalls.push(Shortfall { summary, missing });
        }
    }
    shortfalls
}

/// What must stand next to any percentage of this report, as short phrases.
pub fn qualifiers(report: &McdcReport) -> Vec<String> {
    let conditions = || report.decisions.iter().flat_map(|decision| &decision.conditions);
    let stale = report.justifications.iter().filter(|j| j.state != JustificationState::Applied);
    let counts = [
        (report.count_untraced(UntracedReason::Reshaped), "source decision", "reshaped"),
        (report.count_untraced(UntracedReason::NotCompiled), "source decision", "not compiled"),
        (report.decisions.iter().filter(|d| d.level == Level::Object).count(), "decision", "at object level"),
        (report.decisions.iter().map(|d| d.instantiations_not_run.len()).sum(), "instantiation", "never run"),
        (conditions().filter(|c| c.justification.is_some()).count(), "condition", "justified"),
        (conditions().filter(|c| c.rests_on_failed_test).count(), "proof", "resting on a failed test"),
        (stale.count(), "justification", "stale"),
        (report.guards.len(), "compiler guard", "not counted"),
        (unread_files(report).count(), "source file", "missing or changed"),
        (report.scope.functions_without_debug_info as usize, "function", "without debug information"),
        (report.setting.stubbed_imports.len(), "import", "stubbed"),
    ];
    let not_measured =
        report.setting.counts_only.then(|| "MC/DC was not measured: the harness gave counts only".to_owned());
    let phrases = counts.into_iter().filter(|(count, ..)| *count > 0);
    not_measured
        .into_iter()
        .chain(phrases.map(|(count, noun, state)| format!("{} {state}", counted(count, noun))))
        .collect()
}

/// `1 test`, `2 tests`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn unread_files(report: &McdcReport) -> impl Iterator<Item = &FileReport> {
    report.files.iter().filter(|file| matches!(file.link, SourceLink::Missing | SourceLink::Mismatched))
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
    let mut missing = Vec::new();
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
    all.filter(|(_, condition)| condition.status != ConditionStatus::Proved && condition.justification.is_none())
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
        format!("{}: {} {}", decision.location(), condition.label(), super::text::what_is_missing(decision, condition))
    };
    open_conditions(report).map(describe).collect()
}
