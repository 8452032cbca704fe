//! Holds a report against a gate.

use std::collections::HashMap;

use crate::ledger::{Ledger, Obligation, Subject};
use crate::model::*;
use crate::text::counted;

/// The demands that `report` does not meet, apart from those on requirements.
pub fn check_gate(report: &McdcReport, gate: &Gate) -> Vec<Shortfall> {
    let ledger = Ledger::of(report);
    let traced_report = (gate.traced_only == Some(true)).then(|| by_traced_tests(report));
    let traced = traced_report.as_ref().map(Ledger::of);

    let mut shortfalls = Vec::new();
    for figure in Figure::ALL {
        let Some(wanted) = gate.least(figure).filter(|&wanted| wanted > 0.0) else { continue };
        let demand = match &traced {
            // A run does not say which test reached a line, a statement, a function or a call.
            Some(traced) if figure.is_of_decisions() => {
                Demand { ledger: traced, figure, name: format!("{} by tests of requirements", figure.name()), wanted }
            }
            _ => Demand { ledger: &ledger, figure, name: figure.name().to_owned(), wanted },
        };
        shortfalls.extend(demand.unmeasured());
        // There is no percentage to quote.
        if report.figure(figure).is_none() && report.format_version >= 3 {
            continue;
        }
        shortfalls.extend(demand.overall());
        if gate.per_file == Some(true) {
            shortfalls.extend(demand.in_each_file());
        }
    }
    if let Some(allowed) = gate.untraced {
        shortfalls.extend(too_many_reshaped(&ledger, allowed));
        shortfalls.extend(sources_not_read(report));
    }
    if let Some(allowed) = gate.unexplained {
        shortfalls.extend(too_many_unexplained(&ledger, allowed));
    }
    shortfalls
}

/// The least percentage of one figure.
struct Demand<'a> {
    ledger: &'a Ledger<'a>,
    figure: Figure,
    name: String,
    wanted: f64,
}

impl Demand<'_> {
    /// A figure that leaves some code out, or has nothing in it, shows nothing.
    fn unmeasured(&self) -> Option<Shortfall> {
        let Self { ledger, figure, name, wanted } = self;
        let report = ledger.report;
        // Formats 1 and 2 keep the results that they were signed with.
        if let (Some(why), 3..) = (report.why_unmeasured(*figure), report.format_version) {
            let summary = format!("{name} is not measured, since {}, and the gate wants {wanted}%", why.meaning());
            return Some(Shortfall { summary, missing: Vec::new() });
        }
        if report.metrics[*figure].total > 0 || source_has_none(report, *figure) {
            return None;
        }
        let summary = format!("{name} has nothing to measure, and the gate wants {wanted}%");
        Some(Shortfall { summary, missing: Vec::new() })
    }

    fn overall(&self) -> Option<Shortfall> {
        let summary = self.falls_short(&self.name, self.ledger.report.metrics[self.figure])?;
        Some(Shortfall { summary, missing: listed(self.ledger.open_in(self.figure)) })
    }

    fn in_each_file(&self) -> Vec<Shortfall> {
        let mut open: HashMap<Option<&str>, Vec<&Obligation>> = HashMap::new();
        for obligation in self.ledger.open_in(self.figure) {
            open.entry(obligation.place.file).or_default().push(obligation);
        }
        let mut shortfalls = Vec::new();
        for file in &self.ledger.report.files {
            let path = file.source_file.as_str();
            if let Some(summary) = self.falls_short(&format!("{} of {path}", self.name), file.metrics[self.figure]) {
                let missing = listed(open.remove(&Some(path)).into_iter().flatten());
                shortfalls.push(Shortfall { summary, missing });
            }
        }
        shortfalls
    }

    fn falls_short(&self, name: &str, metric: Metric) -> Option<String> {
        let credited = Metric { covered: metric.covered + metric.justified, ..metric };
        if metric.total == 0 || credited.covered as f64 * 100.0 / metric.total as f64 >= self.wanted {
            return None;
        }
        let counting = if metric.justified > 0 { " with what is justified" } else { "" };
        Some(format!("{name} is {}{counting}, and the gate wants {}%", credited.percent_text(), self.wanted))
    }
}

/// Whether a total of 0 means that the source has none, and not that witness saw none. Format 1 signed that as unmet.
fn source_has_none(report: &McdcReport, figure: Figure) -> bool {
    let is_all_read = report.unread_files().next().is_none() && report.untraced.is_empty();
    let has_run = report.metrics.statement.covered > 0;
    report.format_version > 1 && is_all_read && has_run && report.why_unmeasured(figure).is_none()
}

fn listed<'a>(open: impl Iterator<Item = &'a Obligation<'a>>) -> Vec<String> {
    let mut open: Vec<&Obligation> = open.collect();
    open.sort_by_key(|obligation| obligation.order());
    open.iter().map(|obligation| format!("{}: {}", obligation.place, obligation.sentence())).collect()
}

fn too_many_reshaped(ledger: &Ledger, allowed: u32) -> Option<Shortfall> {
    let missing = listed(ledger.obligations().iter().filter(|obligation| {
        matches!(obligation.subject, Subject::Untraced { .. })
            && obligation.fact.is_reshaped()
            && obligation.status.is_open()
    }));
    let summary = format!("{} reshaped, and the gate allows {allowed}", counted(missing.len(), "source decision"));
    (missing.len() > allowed as usize).then_some(Shortfall { summary, missing })
}

/// A file that was not read has decisions that nobody counted.
fn sources_not_read(report: &McdcReport) -> Option<Shortfall> {
    let missing: Vec<String> = report.unread_files().map(|file| file.source_file.clone()).collect();
    let summary = "some code has no usable source, so its untraced decisions cannot be counted".to_owned();
    (!missing.is_empty() || report.files.is_empty()).then_some(Shortfall { summary, missing })
}

fn too_many_unexplained(ledger: &Ledger, allowed: u32) -> Option<Shortfall> {
    if ledger.report.source_to_object.is_none() {
        let summary = "it has no `source_verdict`, so its unexplained branches cannot be counted".to_owned();
        return Some(Shortfall { summary, missing: Vec::new() });
    }
    let branches = ledger.obligations().iter().filter(|own| matches!(own.subject, Subject::ShippedBranch { .. }));
    let missing: Vec<String> = branches.filter(|own| own.status.is_open()).map(Obligation::sentence).collect();
    let summary = format!("{} unexplained, and the gate allows {allowed}", counted(missing.len(), "branch"));
    (missing.len() > allowed as usize).then_some(Shortfall { summary, missing })
}

/// The report as it would be without the tests that verify no requirement.
fn by_traced_tests(whole: &McdcReport) -> McdcReport {
    let is_traced = |id: &u32| whole.tests.get(*id as usize).is_some_and(|test| !test.verifies.is_empty());
    let mut report = whole.clone();
    for decision in &mut report.decisions {
        for row in &mut decision.truth_table {
            row.tests.retain(is_traced);
        }
        decision.truth_table.retain(|row| !row.tests.is_empty());
        for (id, row) in (0..).zip(&mut decision.truth_table) {
            row.row_id = id;
        }
    }
    for arm in report.matches.iter_mut().flat_map(|found| &mut found.arms) {
        keep_tests(arm, &is_traced);
    }
    // Formats 1 and 2 do not say which test took a target, so any test without a requirement may have.
    let has_untraced_test =
        whole.tests.iter().any(|test| test.verifies.is_empty() && test.result != TestResult::Ignored);
    for target in report.switches.iter_mut().flat_map(|switch| &mut switch.targets) {
        let counts = if whole.format_version < 3 { !has_untraced_test } else { target.tests.iter().any(is_traced) };
        if !counts {
            target.hits = 0;
        }
    }
    super::conclude(&mut report);
    report
}

fn keep_tests(arm: &mut ArmReport, is_kept: &dyn Fn(&u32) -> bool) {
    for tests in arm.values.iter_mut().chain([&mut arm.tests]) {
        tests.retain(is_kept);
    }
    for alternative in &mut arm.alternatives {
        keep_tests(alternative, is_kept);
    }
}
