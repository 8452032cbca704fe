//! What the tests did. A run alone is enough for every report.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BranchKind, Inventory, MutantRun, Place, Stored, Subject, Vector, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    pub format_version: u32,
    pub witness_version: String,
    /// What was measured.
    pub module: Subject,
    pub subjects: Vec<Subject>,
    pub producers: Vec<String>,
    pub setting: Setting,
    /// The invocation of each test.
    pub invoked: Vec<String>,
    /// A test's index is its id.
    pub tests: Vec<TestCase>,
    pub branches: Vec<BranchHits>,
    /// In order of decision, instantiation and vector.
    pub rows: Vec<RecordedRow>,
    pub lines_run: Vec<Place>,
    pub functions_run: Vec<u32>,
    pub inventory: Inventory,
    /// Ids of the inventory's items, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub items_run: Vec<u32>,
    /// For each arm's `choice` that was made, the tests that made it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub choices: BTreeMap<u32, Vec<u32>>,
    /// The criterion of its verdict, if a suite made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub criterion: Option<Criterion>,
    /// The ways of the inventory's `source_to_object` that tests took, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ways_taken: Vec<u32>,
    /// For each test, the lines that no earlier test reached. Absent before format 3.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub first_reached: Vec<(u32, Vec<Place>)>,
    /// Each of the inventory's `copies` with each item that ran in it, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub items_in_copies: Vec<[u32; 2]>,
    /// Absent unless the mutants were run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mutants: Option<MutantRun>,
}

/// How the tests were run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Setting {
    /// The command of an outside harness.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub harness: Option<String>,
    /// The harness gave branch counts and no evaluations, so MC/DC was not measured.
    #[serde(default, skip_serializing_if = "is_default")]
    pub counts_only: bool,
    /// Imports that witness stood in for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stubbed_imports: Vec<String>,
    /// The size of the trace.
    #[serde(default)]
    pub trace_bytes: u64,
    /// How many tests a filter left out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tests_skipped: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_run: Vec<NotRun>,
    /// The commands that witness ran to build the modules.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub build: Vec<String>,
    /// The modules without probes, by the names that their project gives them. Only a suite of format 3 has these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub modules: Vec<Subject>,
    /// It is a shipped build that does not run the tests of its source verdict. It has its own, or none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub own_tests: bool,
    /// For a shipped build and its source verdict: by measured file, the lines at which the compiler placed code.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub lines_with_code: BTreeMap<String, BTreeSet<u32>>,
    /// If several packages of a workspace were tested, the folder of each, by its name. A folder is as the report names
    /// it: empty for the project's own, and else ending in `/`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub packages: BTreeMap<String, String>,
    /// How the verdict's tests are written, so that a new one can be alike. Only a suite of format 3 says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test_style: Option<TestStyle>,
    /// witness.toml has the verdict's tests as `test = [ … ]`, which rules out `[[verdict.test]]`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inline_tests: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TestStyle {
    /// witness.toml lists their calls or their arguments.
    Listed,
    /// Each program is a test.
    Program,
    Libtest,
    Bindgen,
    Unity,
    GoogleTest,
    Catch2,
    Doctest,
    Cmocka,
    CppUTest,
}

/// A target, a program or a test that the project has, and that witness did not run.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct NotRun {
    pub name: String,
    pub reason: String,
}

impl NotRun {
    pub fn new(name: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { name: name.into(), reason: reason.into() }
    }
}

/// The rule by which two evaluations prove a condition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Criterion {
    #[default]
    Masking,
    UniqueCause,
}

impl Criterion {
    pub fn name(self) -> &'static str {
        match self {
            Self::Masking => "masking",
            Self::UniqueCause => "unique-cause",
        }
    }

    pub fn for_checker(self) -> witness_mcdc_checker::Criterion {
        match self {
            Self::Masking => witness_mcdc_checker::Criterion::Masking,
            Self::UniqueCause => witness_mcdc_checker::Criterion::UniqueCause,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TestResult {
    Passed,
    /// What it reached is kept, and a proof that rests on it is flagged.
    Failed,
    /// What it reached depends on the machine, and earns no credit.
    TimedOut,
    #[default]
    Ignored,
}

impl TestResult {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::TimedOut)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::TimedOut => "timed out",
            Self::Ignored => "ignored",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TestCase {
    pub name: String,
    pub invocation: String,
    pub result: TestResult,
    /// Why it failed. The same on every machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// Ids of requirements.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verifies: Vec<String>,
    /// It passed without running any code in scope, and so verifies no requirement.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reached_nothing: bool,
    /// What it returned and printed, where two builds must agree on that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gave: Option<String>,
}

/// The `detail` of a test that is ignored because a filter left it out.
pub const FILTERED_OUT: &str = "a filter left it out";

impl TestCase {
    pub fn is_filtered_out(&self) -> bool {
        self.result == TestResult::Ignored && self.detail.as_deref() == Some(FILTERED_OUT)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BranchHits {
    pub id: u32,
    /// Absent where the code is not Wasm.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function_index: Option<u32>,
    pub function_name: String,
    pub kind: BranchKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instr_index: Option<u32>,
    pub hits: u64,
    /// For a target of a jump table, the tests that took it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<u32>,
}

/// One distinct evaluation, and the tests that produced it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RecordedRow {
    pub decision: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub instantiation: u32,
    pub vector: Vector,
    pub tests: Vec<u32>,
}

impl Run {
    pub fn failed_tests(&self) -> impl Iterator<Item = &TestCase> {
        self.tests.iter().filter(|test| test.result.is_failure())
    }
}

/// A row must come from tests that earn credit.
pub(super) fn check_cited_tests(cited: &[u32], tests: &[TestCase]) -> Result<()> {
    ensure!(!cited.is_empty(), "a row names no test");
    for &id in cited {
        let test = tests.get(id as usize).with_context(|| format!("there is no test {id}"))?;
        let earns_credit = matches!(test.result, TestResult::Passed | TestResult::Failed);
        ensure!(earns_credit, "a row cites test `{}`, which is marked {}", test.name, test.result.name());
    }
    Ok(())
}

impl Stored for Run {
    const KIND: &'static str = "run";

    fn validate(&self) -> Result<()> {
        ensure!((0..).zip(&self.branches).all(|(id, branch)| branch.id == id), "branch ids are not dense from 0");
        self.inventory.validate(self.branches.len())?;
        for row in &self.rows {
            let check = || -> Result<()> {
                let decision = self.inventory.decisions.get(row.decision as usize).context("there is none")?;
                let instantiations = decision.instantiations.len().max(1);
                ensure!(
                    (row.instantiation as usize) < instantiations,
                    "there is no instantiation {}",
                    row.instantiation
                );
                decision.graph.outcome(decision.conditions.len(), &row.vector)?;
                check_cited_tests(&row.tests, &self.tests)
            };
            check().with_context(|| format!("decision {}", row.decision))?;
        }
        let ascending = |a: &RecordedRow, b: &RecordedRow| {
            (a.decision, a.instantiation, &a.vector) < (b.decision, b.instantiation, &b.vector)
        };
        ensure!(self.rows.is_sorted_by(ascending), "rows repeat or are out of order");
        let is_ordered = self.lines_run.is_sorted() && self.functions_run.is_sorted() && self.items_run.is_sorted();
        ensure!(is_ordered && self.items_in_copies.is_sorted(), "lines, functions or statements are out of order");
        ensure!(self.ways_taken.is_sorted_by(|a, b| a < b), "the ways taken repeat or are out of order");
        for (test, lines) in &self.first_reached {
            check_cited_tests(&[*test], &self.tests).context("a line")?;
            let has_run = |line: &Place| self.lines_run.binary_search(line).is_ok();
            ensure!(lines.iter().all(has_run), "test {test} reached a line that did not run");
        }
        self.choices.values().try_for_each(|tests| check_cited_tests(tests, &self.tests)).context("an arm")?;
        for branch in self.branches.iter().filter(|branch| !branch.tests.is_empty()) {
            check_cited_tests(&branch.tests, &self.tests).with_context(|| format!("branch {}", branch.id))?;
        }
        self.mutants.iter().try_for_each(|mutants| mutants.validate(&self.inventory, &self.tests))
    }
}
