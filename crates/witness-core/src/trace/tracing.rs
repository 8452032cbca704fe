//! Computes the matrix from requirements and reports alone, so that a verifier can do it again.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};

use super::{
    CitedTest, DecisionTrace, MATRIX_SCHEMA, Matrix, MatrixTotals, RequirementTrace, Requirements, Role, TestTrace,
    VerdictTrace, Verification,
};
use crate::judge::judge_decision;
use crate::ledger::Total;
use crate::model::{
    ConditionReport, ConditionStatus, DecisionReport, FORMAT_VERSION, McdcReport, Overall, Row, TestResult,
};

impl Matrix {
    /// Fails if a test verifies an unknown id. The order of `verdicts` does not matter.
    pub fn of(release_label: &str, requirements: &Requirements, verdicts: &[(&str, &McdcReport)]) -> Result<Self> {
        let mut verdicts = verdicts.to_vec();
        verdicts.sort_by_key(|&(name, _)| name);
        let mut tests: Vec<TestTrace> = verdicts.iter().flat_map(|(name, report)| trace_tests(name, report)).collect();
        let traces = trace_requirements(requirements, &tests)?;
        for requirement in &traces {
            for cited in &requirement.tests {
                tests[cited.index].requirements.push(requirement.id.clone());
            }
        }
        let overall = Total::of(verdicts.iter().copied()).overall;
        let mut rest = tests.as_slice();
        let verdicts = verdicts.iter().map(|(name, report)| {
            let own;
            (own, rest) = rest.split_at(report.tests.len());
            trace_verdict(name, report, own)
        });
        let mut matrix = Self {
            schema: MATRIX_SCHEMA.to_owned(),
            format_version: FORMAT_VERSION,
            release_label: release_label.to_owned(),
            totals: MatrixTotals::default(),
            requirements: traces,
            verdicts: verdicts.collect(),
            tests,
            artifacts: requirements.artifacts().to_vec(),
            uncounted: requirements.uncounted().to_vec(),
            records: requirements.records().iter().map(|(_, record)| record.clone()).collect(),
        };
        matrix.totals = matrix.count(overall);
        Ok(matrix)
    }

    /// The matrix that follows from this one's label, artifacts and records. An honest matrix equals it.
    pub fn recompute(&self, verdicts: &[(&str, &McdcReport)]) -> Result<Self> {
        let requirements = Requirements::new(self.artifacts.clone())?.with_records(self.records.clone())?;
        let matrix = Self::of(&self.release_label, &requirements, verdicts)?;
        Ok(Self { format_version: self.format_version, uncounted: self.uncounted.clone(), ..matrix })
    }

    fn count(&self, overall: Overall) -> MatrixTotals {
        let requirements = |wanted| self.requirements.iter().filter(|r| r.verification == wanted).count() as u64;
        let artifacts = |role| self.artifacts.iter().filter(|artifact| artifact.role == role).count() as u64;
        let decisions = || self.verdicts.iter().flat_map(|verdict| &verdict.decisions);
        MatrixTotals {
            requirements: self.requirements.len() as u64,
            requirements_verified: requirements(Verification::Verified),
            requirements_failed: requirements(Verification::Failed),
            requirements_untested: requirements(Verification::Untested),
            features: artifacts(Role::Feature),
            design_decisions: artifacts(Role::DesignDecision),
            verdicts: self.verdicts.len() as u64,
            tests: self.tests.len() as u64,
            tests_without_requirement: self.tests.iter().filter(|test| test.requirements.is_empty()).count() as u64,
            decisions_reached_without_requirement: decisions().filter(|d| d.requirements.is_empty()).count() as u64,
            conditions_proved_without_requirement: decisions().map(|d| d.proved_without_requirement.len() as u64).sum(),
            overall,
        }
    }
}

fn trace_tests(verdict: &str, report: &McdcReport) -> Vec<TestTrace> {
    let mutants = report.mutants.as_ref().filter(|_| report.ran_all_mutants());
    let traces = (0..).zip(&report.tests).map(|(id, test)| TestTrace {
        verdict: verdict.to_owned(),
        id,
        name: test.name.clone(),
        result: test.result,
        verifies: test.verifies.clone(),
        reached_nothing: test.reached_nothing,
        catches_a_mutant: mutants
            .filter(|_| test.result == TestResult::Passed && !test.verifies.is_empty())
            .map(|mutants| mutants.catching_tests.binary_search(&id).is_ok()),
        requirements: Vec::new(),
        exercised: BTreeMap::new(),
    });
    let mut traces: Vec<TestTrace> = traces.collect();
    for decision in &report.decisions {
        for row in &decision.truth_table {
            for &test in &row.tests {
                let conditions = traces[test as usize].exercised.entry(decision.id).or_default();
                conditions.extend(row.evaluated.keys());
                conditions.sort_unstable();
                conditions.dedup();
            }
        }
    }
    traces
}

/// Where one artifact stands.
#[derive(Clone, Default)]
struct ArtifactState {
    /// Each test at or beneath it, and the artifact that the test names.
    tests: BTreeMap<usize, usize>,
    /// Each record at or beneath it.
    records: BTreeSet<usize>,
    /// The first test that names it and reached nothing.
    idle_test: Option<usize>,
    verification: Verification,
    reason: Option<String>,
}

fn trace_requirements(requirements: &Requirements, tests: &[TestTrace]) -> Result<Vec<RequirementTrace>> {
    let artifacts = requirements.artifacts();
    let states = states_of(requirements, tests)?;
    let beneath = |index, role| requirements.beneath(index).iter().copied().filter(move |&i| artifacts[i].role == role);
    let ids = |indices: BTreeSet<usize>| indices.into_iter().map(|index| artifacts[index].id.clone()).collect();
    let trace = |(index, state): (usize, ArtifactState)| {
        let artifact = &artifacts[index];
        let cite = |(test, named): (usize, usize)| CitedTest {
            index: test,
            verdict: tests[test].verdict.clone(),
            name: tests[test].name.clone(),
            result: tests[test].result,
            via: (named != index).then(|| artifacts[named].id.clone()),
        };
        let with_decisions = beneath(index, Role::DesignDecision).chain([index]);
        let catches_a_mutant = state.tests.keys().filter_map(|&test| tests[test].catches_a_mutant).max();
        RequirementTrace {
            catches_no_mutant: catches_a_mutant == Some(false),
            id: artifact.id.clone(),
            title: artifact.title.clone(),
            status: artifact.status.clone(),
            tags: artifact.tags.clone(),
            satisfied_by_features: ids(with_decisions.flat_map(|above| beneath(above, Role::Feature)).collect()),
            supporting_decisions: ids(beneath(index, Role::DesignDecision).collect()),
            refined_by: ids(beneath(index, Role::Requirement).collect()),
            tests: state.tests.into_iter().map(cite).collect(),
            records: state.records.into_iter().collect(),
            verification: state.verification,
            reason: state.reason,
        }
    };
    let is_requirement = |(index, _): &(usize, ArtifactState)| artifacts[*index].role == Role::Requirement;
    Ok(states.into_iter().enumerate().filter(is_requirement).map(trace).collect())
}

fn states_of(requirements: &Requirements, tests: &[TestTrace]) -> Result<Vec<ArtifactState>> {
    let artifacts = requirements.artifacts();
    let mut states = vec![ArtifactState::default(); artifacts.len()];
    for (index, test) in tests.iter().enumerate() {
        let named = requirements.verified_by(&test.name, &test.verifies);
        for artifact in named.with_context(|| format!("verdict `{}`", test.verdict))? {
            if test.reached_nothing {
                states[artifact].idle_test.get_or_insert(index);
            } else {
                states[artifact].tests.insert(index, artifact);
            }
        }
    }
    for (record, (artifact, _)) in requirements.records().iter().enumerate() {
        states[*artifact].records.insert(record);
    }
    for &index in requirements.bottom_up() {
        let mut records = std::mem::take(&mut states[index].records);
        let mut all = std::mem::take(&mut states[index].tests);
        let (has_own, idle_test) = (!all.is_empty() || !records.is_empty(), states[index].idle_test);
        let beneath = requirements.beneath(index);
        records.extend(beneath.iter().flat_map(|&lower| &states[lower].records));
        for (&test, &named) in beneath.iter().flat_map(|&lower| &states[lower].tests) {
            all.entry(test).or_insert(named);
        }
        // A design decision or a heading needs no test of its own. What is beneath it does.
        let needs_tests = |lower: usize| {
            !matches!(artifacts[lower].role, Role::DesignDecision | Role::Structure)
                || !requirements.beneath(lower).is_empty()
        };
        let open = beneath.iter().find(|&&lower| states[lower].reason.is_some() && needs_tests(lower));
        let is_whole = |&lower: &usize| {
            let ArtifactState { tests, records, .. } = &states[lower];
            requirements.can_verify(lower, index) && !(tests.is_empty() && records.is_empty())
        };
        let first = |wanted: fn(TestResult) -> bool| {
            let test = all.keys().map(|&test| &tests[test]).find(|test| wanted(test.result))?;
            let verb = if test.result == TestResult::Ignored { "was " } else { "" };
            Some(format!("test `{}` of {} {verb}{}", test.name, test.verdict, test.result.name()))
        };
        let (verification, reason) = if let Some(reason) = first(TestResult::is_failure) {
            (Verification::Failed, Some(reason))
        } else if let Some(reason) = first(|result| result == TestResult::Ignored) {
            (Verification::Untested, Some(reason))
        } else if let Some(TestTrace { name, verdict, .. }) = idle_test.filter(|_| all.is_empty()).map(|i| &tests[i]) {
            (Verification::Untested, Some(format!("test `{name}` of {verdict} reached nothing in scope")))
        } else if all.is_empty() && records.is_empty() {
            (Verification::Untested, Some("no test verifies it".to_owned()))
        } else if let (false, Some(&lower)) = (has_own, open) {
            let reason = format!("it has no test of its own, and {} is not verified", artifacts[lower].id);
            (Verification::Untested, Some(reason))
        } else if !has_own && !beneath.iter().any(is_whole) {
            (Verification::Untested, Some("it has no test of its own, and its links verify it only in part".to_owned()))
        } else {
            (Verification::Verified, None)
        };
        states[index] = ArtifactState { tests: all, records, idle_test, verification, reason };
    }
    Ok(states)
}

fn trace_verdict(name: &str, report: &McdcReport, tests: &[TestTrace]) -> VerdictTrace {
    let requirements_of = |test: &u32| &tests[*test as usize].requirements;
    let reached = report.decisions.iter().filter(|decision| !decision.truth_table.is_empty());
    let decisions = reached.map(|decision| {
        let cited = decision.truth_table.iter().flat_map(|row| &row.tests);
        let requirements: BTreeSet<&String> = cited.flat_map(requirements_of).collect();
        let is_required = |row: &Row| row.tests.iter().any(|test| !requirements_of(test).is_empty());
        DecisionTrace {
            id: decision.id,
            location: decision.location(),
            text: decision.text.clone(),
            conditions: decision.conditions.iter().map(|condition| condition.label()).collect(),
            status: decision.status,
            requirements: requirements.into_iter().cloned().collect(),
            proved_without_requirement: proofs_lost(decision, report, is_required),
        }
    });
    VerdictTrace {
        name: name.to_owned(),
        overall: report.overall,
        // The matrices that earlier formats signed do not have it.
        not_measured: report.format_version >= 3 && report.setting.counts_only,
        signed_file: format!("{name}/signed.dsse.json"),
        decisions: decisions.collect(),
    }
}

/// The conditions that are proved, and would not be by the `kept` rows alone.
fn proofs_lost(decision: &DecisionReport, report: &McdcReport, kept: impl Fn(&Row) -> bool) -> Vec<u32> {
    let is_proved = |condition: &ConditionReport| condition.status == ConditionStatus::Proved;
    let proved = decision.conditions.iter().filter(|condition| is_proved(condition)).map(|condition| condition.index);
    // Most projects trace all of their tests or none, and then nothing needs judging again.
    match decision.truth_table.iter().filter(|row| kept(row)).count() {
        0 => proved.collect(),
        all if all == decision.truth_table.len() => Vec::new(),
        _ => {
            let mut fewer = decision.clone();
            fewer.truth_table.retain(kept);
            judge_decision(&mut fewer, &report.tests, report.criterion);
            proved.filter(|&index| !is_proved(&fewer.conditions[index as usize])).collect()
        }
    }
}
