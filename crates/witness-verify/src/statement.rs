//! in-toto statements about a run.

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use witness_core::judge::BranchReport;
use witness_core::model::{McdcReport, Run, Subject, TestCase, TestResult};

use super::json;

pub const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
/// What `cosign attest-blob` writes. The fields that are read here are the same.
const EARLIER_STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v0.1";
pub const COVERAGE_TYPE: &str = "https://pulseengine.eu/witness-coverage/v1";
pub const MCDC_TYPE: &str = "https://pulseengine.eu/witness-mcdc/v1";
pub const TEST_RESULT_TYPE: &str = "https://in-toto.io/attestation/test-result/v0.1";
/// The totals, about every other file of the evidence.
pub const INDEX_TYPE: &str = "https://pulseengine.eu/witness-index/v1";
/// The totals, about the archive.
pub const TOTALS_TYPE: &str = "https://pulseengine.eu/witness-totals/v1";

/// As in Cargo.toml; the crate does not export its own.
pub const WASMTIME_VERSION: &str = "48";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Statement<P> {
    #[serde(rename = "_type")]
    pub statement_type: String,
    pub subject: Vec<Resource>,
    pub predicate_type: String,
    pub predicate: P,
}

/// A file, as in-toto describes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Resource {
    #[serde(default)]
    pub name: String,
    pub digest: Digest,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Digest {
    /// Empty in another tool's statement that gives only other digests.
    #[serde(default)]
    pub sha256: String,
}

impl From<&Subject> for Resource {
    fn from(subject: &Subject) -> Self {
        Self { name: subject.name.clone(), digest: Digest { sha256: subject.sha256.clone() } }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Measurement {
    pub harness: Option<String>,
    pub measured_at: String,
    pub witness_version: String,
    pub toolchain: Toolchain,
    pub test_cases: Vec<MappedTest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Toolchain {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rust_version: Option<String>,
    /// The engine built into witness. An outside harness runs its own.
    pub wasmtime_version: String,
    /// What the module says made it.
    pub producers: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MappedTest {
    /// The id by which the `tests` of a truth table's row cite it.
    pub row_id: u32,
    pub invocation: String,
    pub name: String,
    pub result: TestResult,
    pub verifies: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct CoveragePredicate {
    pub coverage: BranchReport,
    pub measurement: Measurement,
    pub original_module: Option<Resource>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct McdcPredicate {
    pub report: McdcReport,
    /// Of `report` as compact JSON with its keys sorted bytewise.
    pub report_sha256: String,
    pub measurement: Measurement,
    pub original_module: Option<Resource>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TestResultPredicate {
    pub result: Outcome,
    /// The run file, which gives each test's invocation.
    pub configuration: Vec<Resource>,
    pub passed_tests: Vec<String>,
    pub warned_tests: Vec<String>,
    /// With those that timed out. An ignored test is in no list.
    pub failed_tests: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Outcome {
    Passed,
    Failed,
}

impl Measurement {
    pub fn of(run: &Run, measured_at: &str) -> Self {
        Self {
            harness: run.setting.harness.clone(),
            measured_at: measured_at.to_owned(),
            witness_version: run.witness_version.clone(),
            toolchain: Toolchain {
                rust_version: run.producers.iter().find(|producer| producer.starts_with("rustc")).cloned(),
                wasmtime_version: WASMTIME_VERSION.to_owned(),
                producers: run.producers.clone(),
            },
            test_cases: map_tests(&run.tests),
        }
    }
}

pub(super) fn map_tests(tests: &[TestCase]) -> Vec<MappedTest> {
    let map = |(row_id, test): (u32, &TestCase)| MappedTest {
        row_id,
        invocation: test.invocation.clone(),
        name: test.name.clone(),
        result: test.result,
        verifies: test.verifies.clone(),
    };
    (0..).zip(tests).map(map).collect()
}

/// The module before it was instrumented, where the run is of exactly one.
pub fn original_module(run: &Run) -> Option<&Subject> {
    match run.subjects.as_slice() {
        [instrumented, original] if instrumented.sha256 == run.module.sha256 => Some(original),
        _ => None,
    }
}

impl<P> Statement<P> {
    pub fn new(subjects: &[Subject], predicate_type: &str, predicate: P) -> Self {
        Self {
            statement_type: STATEMENT_TYPE.to_owned(),
            subject: subjects.iter().map(Resource::from).collect(),
            predicate_type: predicate_type.to_owned(),
            predicate,
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self>
    where
        P: DeserializeOwned,
    {
        let statement: Self = json::parse(bytes).context("it is not the in-toto statement that was expected")?;
        let is_known = [STATEMENT_TYPE, EARLIER_STATEMENT_TYPE].contains(&statement.statement_type.as_str());
        ensure!(is_known, "its `_type` is not {STATEMENT_TYPE}");
        ensure!(!statement.subject.is_empty(), "the statement has no subject");
        Ok(statement)
    }
}

impl Statement<CoveragePredicate> {
    pub fn coverage(run: &Run, measurement: Measurement) -> Self {
        let original_module = original_module(run).map(Resource::from);
        let predicate = CoveragePredicate { coverage: BranchReport::of(run), measurement, original_module };
        Self::new(&run.subjects, COVERAGE_TYPE, predicate)
    }
}

impl Statement<McdcPredicate> {
    pub fn mcdc(run: &Run, report: McdcReport, measurement: Measurement) -> Result<Self> {
        let original_module = original_module(run).map(Resource::from);
        let report_sha256 = json::canonical_sha256(&report)?;
        Ok(Self::new(&run.subjects, MCDC_TYPE, McdcPredicate { report, report_sha256, measurement, original_module }))
    }
}

impl Statement<TestResultPredicate> {
    pub fn test_result(run: &Run, run_file: &Subject) -> Self {
        let passed = run.tests.iter().filter(|test| test.result == TestResult::Passed);
        let failed_tests: Vec<String> = run.failed_tests().map(|test| test.name.clone()).collect();
        let predicate = TestResultPredicate {
            result: if failed_tests.is_empty() { Outcome::Passed } else { Outcome::Failed },
            configuration: vec![run_file.into()],
            passed_tests: passed.map(|test| test.name.clone()).collect(),
            warned_tests: Vec::new(),
            failed_tests,
        };
        Self::new(&run.subjects, TEST_RESULT_TYPE, predicate)
    }
}
