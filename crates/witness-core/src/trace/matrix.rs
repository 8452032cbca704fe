//! The V-model matrix: requirement, design and feature, test, result, decisions, signed file.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Artifact, RecordedVerification, Uncounted};
use crate::model::{DecisionStatus, Gate, Metric, Overall, Shortfall, TestResult};

pub const MATRIX_SCHEMA: &str = "https://pulseengine.eu/witness-trace-matrix/v1";

/// Everything here follows from `release_label`, `artifacts`, `uncounted`, `records` and the verdicts' reports.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Matrix {
    pub schema: String,
    pub format_version: u32,
    pub release_label: String,
    pub totals: MatrixTotals,
    /// In the order of their files.
    pub requirements: Vec<RequirementTrace>,
    /// Every test of every verdict.
    pub tests: Vec<TestTrace>,
    /// In order of name.
    pub verdicts: Vec<VerdictTrace>,
    /// All items of the requirements files.
    pub artifacts: Vec<Artifact>,
    /// All else that those files hold. Absent before format 3.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncounted: Vec<Uncounted>,
    /// What is verified without a test. Absent before format 3.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub records: Vec<RecordedVerification>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct MatrixTotals {
    pub requirements: u64,
    pub requirements_verified: u64,
    pub requirements_failed: u64,
    pub requirements_untested: u64,
    pub features: u64,
    pub design_decisions: u64,
    pub verdicts: u64,
    pub tests: u64,
    pub tests_without_requirement: u64,
    pub decisions_reached_without_requirement: u64,
    pub conditions_proved_without_requirement: u64,
    #[serde(flatten)]
    pub overall: Overall,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verification {
    /// All its tests passed, and either a test or a record is its own or everything beneath it is verified.
    Verified,
    /// One of its tests failed or timed out.
    Failed,
    #[default]
    Untested,
}

impl Verification {
    pub fn name(self) -> &'static str {
        match self {
            Self::Verified => "verified",
            Self::Failed => "failed",
            Self::Untested => "untested",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RequirementTrace {
    pub id: String,
    pub title: String,
    /// As the requirements file has it, such as `approved`.
    pub status: String,
    pub tags: Vec<String>,
    /// Features that link to it, or to one of its design decisions.
    pub satisfied_by_features: Vec<String>,
    /// Design decisions that link to it.
    pub supporting_decisions: Vec<String>,
    /// Requirements that link to it.
    pub refined_by: Vec<String>,
    /// Its own tests, and those of everything beneath it.
    pub tests: Vec<CitedTest>,
    /// The places in the matrix's `records` of its own, and of those of everything beneath it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub records: Vec<usize>,
    pub verification: Verification,
    /// Why it is not verified.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The mutants were run, and its tests catch none. They may check nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub catches_no_mutant: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CitedTest {
    /// Its place in the matrix's `tests`.
    pub index: usize,
    pub verdict: String,
    pub name: String,
    pub result: TestResult,
    /// What the test names, where that is something beneath the requirement.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TestTrace {
    pub verdict: String,
    /// Its id in the verdict's report.
    pub id: u32,
    pub name: String,
    pub result: TestResult,
    /// The ids that it names.
    pub verifies: Vec<String>,
    /// It passed without running any code in scope, and so counts toward no requirement.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reached_nothing: bool,
    /// Absent unless it passed and names a requirement, and all mutants of its verdict were run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub catches_a_mutant: Option<bool>,
    /// The requirements that it counts toward. Empty for a test with no requirement.
    pub requirements: Vec<String>,
    /// The id of each decision that it evaluated, and the conditions that it evaluated there.
    pub exercised: BTreeMap<u32, Vec<u32>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct VerdictTrace {
    pub name: String,
    #[serde(flatten)]
    pub overall: Overall,
    /// The harness gave counts only, so the counters say nothing of what was proved.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub not_measured: bool,
    /// The envelope that signs its report, from the matrix's folder.
    pub signed_file: String,
    /// The decisions that some test evaluated, in order of id.
    pub decisions: Vec<DecisionTrace>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DecisionTrace {
    pub id: u32,
    pub location: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The text of each condition.
    pub conditions: Vec<String>,
    pub status: DecisionStatus,
    /// The requirements whose tests evaluated it. Empty if only tests with no requirement did.
    pub requirements: Vec<String>,
    /// The conditions that would lose their proof without the tests that have no requirement.
    pub proved_without_requirement: Vec<u32>,
}

impl Matrix {
    /// The verified requirements that rest on a record, wholly or in part.
    pub fn verified_by_record(&self) -> impl Iterator<Item = &RequirementTrace> {
        self.requirements.iter().filter(|own| own.verification == Verification::Verified && !own.records.is_empty())
    }

    /// What `gate` demands of the requirements and does not get.
    pub fn check_gate(&self, gate: &Gate) -> Option<Shortfall> {
        let wanted = gate.requirements.filter(|&wanted| wanted > 0.0)?;
        let (covered, total) = (self.totals.requirements_verified, self.totals.requirements);
        let share = Metric { covered, total, justified: 0 }.percent_text();
        let summary = match total {
            0 => format!("there are no requirements, and the gate wants {wanted}% verified"),
            _ if covered as f64 * 100.0 >= wanted * total as f64 => return None,
            _ => format!("{share} of the requirements are verified, and the gate wants {wanted}%"),
        };
        let missing = self.requirements.iter().filter_map(|requirement| {
            let reason = requirement.reason.as_ref()?;
            Some(format!("{} is {}: {reason}", requirement.id, requirement.verification.name()))
        });
        Some(Shortfall { summary, missing: missing.collect() })
    }
}
