//! What the tests did.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use witness_core::{build, model as current};

use super::*;
use crate::v1::convert::cast;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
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
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BranchHits {
    pub id: u32,
    #[serde(default)]
    pub function_index: u32,
    pub function_name: String,
    pub kind: BranchKind,
    #[serde(default)]
    pub instr_index: u32,
    pub hits: u64,
}

/// What one test reached. Entries may repeat.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observation {
    pub evaluations: Vec<Evaluation>,
    /// Branch ids, and how often each was taken.
    pub hits: Vec<(u32, u64)>,
    pub lines: Vec<Place>,
    pub functions: Vec<u32>,
}

same_stored_form!(current: Setting, TestCase);

impl Run {
    pub fn failed_tests(&self) -> impl Iterator<Item = &TestCase> {
        self.tests.iter().filter(|test| test.result.is_failure())
    }
}

/// Gathers what tests reached into a run.
pub struct Recorder(current::Recorder);

impl Recorder {
    pub fn new(manifest: &Manifest, setting: Setting) -> Self {
        let manifest = build!(current::Manifest { format_version: FORMAT_VERSION, ..manifest.up() });
        Self(current::Recorder::new(&manifest, setting.up()))
    }

    /// Tests are listed by `position`, whatever order they arrive in.
    pub fn record(&mut self, position: usize, test: TestCase, seen: Observation) {
        self.0.record(position, test.up(), seen.up());
    }

    /// What was reached, without saying by which test.
    pub fn record_shared(&mut self, seen: &Observation) {
        self.0.record_shared(&seen.up());
    }

    /// Adds another run of the same code. `position` places each of its tests.
    pub fn record_run(&mut self, other: Run, position: impl Fn(usize) -> usize) -> Result<()> {
        self.0.record_run(other.up(), position)
    }

    pub fn finish(self) -> Result<Run> {
        Ok(Run::down(&self.0.finish()?))
    }
}

/// `position` is given a run's index and a test's.
pub fn merge_runs(runs: Vec<Run>, position: impl Fn(usize, usize) -> usize) -> Result<Run> {
    Ok(Run::down(&current::merge_runs(runs.up(), position)?))
}

impl Up for Observation {
    type Current = current::Observation;
    fn up(&self) -> Self::Current {
        let Self { evaluations, hits, lines, functions } = self.clone();
        build!(current::Observation { evaluations, hits, lines, functions })
    }
}

impl Up for Run {
    type Current = current::Run;
    fn up(&self) -> Self::Current {
        cast(self)
    }
}

impl Down<current::Run> for Run {
    fn down(run: &current::Run) -> Self {
        let folding = Folding::of(&run.inventory, run.branches.iter().map(|branch| branch.function_index));
        let mut branches: Vec<BranchHits> = cast(&run.branches);
        branches.extend(folding.branches.iter().cloned().map(
            |Branch { id, function_index, function_name, kind, instr_index, .. }| BranchHits {
                id,
                function_index,
                function_name,
                kind,
                instr_index,
                hits: 0,
            },
        ));
        for (&choice, tests) in &run.choices {
            if let Some(branch) = folding.branch(choice).and_then(|id| branches.get_mut(id as usize)) {
                branch.hits = branch.hits.saturating_add(tests.len() as u64);
            }
        }
        Self {
            format_version: format_down(run.format_version),
            witness_version: run.witness_version.clone(),
            module: run.module.clone(),
            subjects: run.subjects.clone(),
            producers: run.producers.clone(),
            setting: cast(&run.setting),
            invoked: run.invoked.clone(),
            tests: cast(&run.tests),
            branches,
            rows: run.rows.clone(),
            lines_run: run.lines_run.clone(),
            functions_run: run.functions_run.clone(),
            inventory: folding.inventory(&run.inventory),
        }
    }
}
