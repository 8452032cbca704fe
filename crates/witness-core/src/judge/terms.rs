//! The terms of a gate, each of which makes its demands harder to meet. A gate judges the report that is left.

use std::borrow::Cow;

use crate::model::*;

pub struct Terms<'a> {
    /// Without the justifications that do not count, and with its copies apart if they must be.
    pub whole: Cow<'a, McdcReport>,
    /// Set if further terms bear on the figures of decisions, and only on those: a run does not say which tests reached
    /// a statement, a function or a call.
    of_decisions: Option<McdcReport>,
    gate: &'a Gate,
}

impl<'a> Terms<'a> {
    pub fn of(report: &'a McdcReport, gate: &'a Gate) -> Self {
        let mut whole = if gate.approved == Some(true) { only_approved(report) } else { Cow::Borrowed(report) };
        if gate.per_copy == Some(true) {
            whole = Cow::Owned(super::copies::apart(&whole));
            super::conclude(whole.to_mut());
        }
        let of_decisions = (gate.traced_only == Some(true)).then(|| by_traced_tests(&whole));
        Self { whole, of_decisions, gate }
    }

    /// The report whose `figure` the gate holds to its percentage.
    pub fn report_for(&self, figure: Figure) -> &McdcReport {
        self.of_decisions.as_ref().filter(|_| figure.is_of_decisions()).unwrap_or(&self.whole)
    }

    /// Such as `MC/DC by tests of requirements`.
    pub fn name_of(&self, figure: Figure) -> String {
        let mut name = figure.name().to_owned();
        if figure == Figure::Mutants {
            let whose = if self.whole.ran_patch_mutants() { " of the patch" } else { "" };
            return format!("the share of caught mutants{whose}");
        }
        if figure.is_of_decisions() && self.gate.traced_only == Some(true) {
            name += " by tests of requirements";
        }
        if self.gate.per_copy == Some(true) {
            name += " with each copy on its own";
        }
        name
    }
}

/// The report as it would be without the justifications that nobody approved.
pub fn only_approved(report: &McdcReport) -> Cow<'_, McdcReport> {
    if report.justifications.iter().all(|own| own.justification.is_approved()) {
        return Cow::Borrowed(report);
    }
    let mut report = report.clone();
    report.justifications.retain(|own| own.justification.is_approved());
    super::conclude(&mut report);
    Cow::Owned(report)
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
