//! Holds a report against a gate.

use std::collections::HashMap;

use super::terms::Terms;
use crate::ledger::{Ledger, Obligation};
use crate::model::*;
use crate::text::{counted, refusal};

/// All that keeps `report` from passing `gate`, apart from its demand on requirements.
pub fn check_gate(report: &McdcReport, gate: &Gate) -> Vec<Shortfall> {
    let mut shortfalls = check_demands(report, gate);
    if gate.approved == Some(true) && !shortfalls.is_empty() {
        shortfalls.extend(not_approved(report));
    }
    if *gate != Gate::default() {
        shortfalls.splice(0..0, refused(report));
    }
    shortfalls
}

/// The percentages and limits of `gate` that `report` does not meet.
pub fn check_demands(report: &McdcReport, gate: &Gate) -> Vec<Shortfall> {
    let terms = Terms::of(report, gate);
    let ledger = Ledger::of(&terms.whole);
    let of_decisions = Ledger::of(terms.report_for(Figure::Mcdc));

    let mut shortfalls = Vec::new();
    if gate.per_copy == Some(true) && !report.per_copy {
        let summary = "the run does not say what each copy covered, and the gate wants each on its own".to_owned();
        shortfalls.push(Shortfall { summary, missing: Vec::new() });
    }
    for figure in Figure::ALL {
        let Some(wanted) = gate.least(figure).filter(|&wanted| wanted > 0.0) else { continue };
        let ledger = if figure.is_of_decisions() { &of_decisions } else { &ledger };
        let demand = Demand { ledger, figure, name: terms.name_of(figure), wanted };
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
        shortfalls.extend(sources_not_read(report, "untraced decisions"));
    }
    if let Some(allowed) = gate.unexplained {
        shortfalls.extend(too_many_unexplained(&ledger, allowed));
    }
    if let Some(allowed) = gate.configured_out {
        shortfalls.extend(too_many_regions(&ledger, allowed));
        shortfalls.extend(sources_not_read(report, "regions that are configured out"));
    }
    shortfalls
}

fn refused(report: &McdcReport) -> Option<Shortfall> {
    let line = |own: &JustificationReport| {
        Some(format!("{}: \"{}\" {}", own.justification.origin, own.justification.reason, refusal(own, &report.tests)?))
    };
    let missing: Vec<String> = report.justifications.iter().filter_map(line).collect();
    let summary = format!("{} refused", counted(missing.len(), "justification"));
    (!missing.is_empty()).then_some(Shortfall { summary, missing })
}

fn not_approved(report: &McdcReport) -> Option<Shortfall> {
    let applied = report.justifications.iter().filter(|own| own.state == JustificationState::Applied);
    let written = applied.map(|own| &own.justification).filter(|own| !own.is_approved());
    let missing: Vec<String> = written.map(|own| format!("{}: \"{}\"", own.origin, own.reason)).collect();
    let summary =
        format!("{} without an approver, which the gate does not count", counted(missing.len(), "justification"));
    (!missing.is_empty()).then_some(Shortfall { summary, missing })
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
        let is_of_patch = *figure == Figure::Mutants && report.ran_patch_mutants();
        if report.metrics[*figure].total > 0 || is_of_patch || source_has_none(report, *figure) {
            return None;
        }
        let summary = format!("{name} has nothing to measure, and the gate wants {wanted}%");
        Some(Shortfall { summary, missing: Vec::new() })
    }

    fn overall(&self) -> Option<Shortfall> {
        let summary = self.falls_short(&self.name, self.ledger.report.metrics[self.figure])?;
        Some(Shortfall { summary, missing: listed(self.ledger, self.ledger.open_in(self.figure)) })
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
                let missing = listed(self.ledger, open.remove(&Some(path)).into_iter().flatten());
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

fn listed<'a>(ledger: &Ledger, open: impl Iterator<Item = &'a Obligation<'a>>) -> Vec<String> {
    let mut open: Vec<&Obligation> = open.collect();
    open.sort_by_key(|obligation| obligation.order());
    let line = |obligation: &&Obligation| {
        let copy = ledger.copy_of(obligation).map(|name| format!(", in `{name}`")).unwrap_or_default();
        format!("{}{copy}: {}", obligation.place, obligation.sentence())
    };
    open.iter().map(line).collect()
}

fn too_many_reshaped(ledger: &Ledger, allowed: u32) -> Option<Shortfall> {
    let missing = listed(ledger, ledger.untraced().iter().filter(|own| own.fact.is_reshaped() && own.status.is_open()));
    let summary = format!("{} reshaped, and the gate allows {allowed}", counted(missing.len(), "source decision"));
    (missing.len() > allowed as usize).then_some(Shortfall { summary, missing })
}

fn too_many_regions(ledger: &Ledger, allowed: u32) -> Option<Shortfall> {
    let missing = listed(ledger, ledger.open_regions().into_iter());
    let regions = counted(missing.len(), "region");
    let summary = format!("{regions} configured out with no justification, and the gate allows {allowed}");
    (missing.len() > allowed as usize).then_some(Shortfall { summary, missing })
}

/// Nobody counted `what` a file holds that was not read.
fn sources_not_read(report: &McdcReport, what: &str) -> Option<Shortfall> {
    let missing: Vec<String> = report.unread_files().map(|file| file.source_file.clone()).collect();
    let summary = format!("some code has no usable source, so its {what} cannot be counted");
    (!missing.is_empty() || report.files.is_empty()).then_some(Shortfall { summary, missing })
}

fn too_many_unexplained(ledger: &Ledger, allowed: u32) -> Option<Shortfall> {
    if ledger.report.source_to_object.is_none() {
        let summary = "it has no `source_verdict`, so its unexplained branches cannot be counted".to_owned();
        return Some(Shortfall { summary, missing: Vec::new() });
    }
    let branches = ledger.shipped_branches().iter();
    let missing: Vec<String> = branches.filter(|own| own.status.is_open()).map(Obligation::sentence).collect();
    let summary = format!("{} unexplained, and the gate allows {allowed}", counted(missing.len(), "branch"));
    (missing.len() > allowed as usize).then_some(Shortfall { summary, missing })
}
