//! Public items of witness 1.0, as its source declares them. Never edit this to follow a change.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use witness::model::*;

mod report {
    use witness::report::{
        BranchReport, FileRollup, FunctionBranches, NO_SOURCE, ROLLUP_SCHEMA, Rollup, UntakenBranch, check_gate,
        conclude, counted, judge, lcov, qualifiers,
    };

    use super::*;

    literal! { BranchReport { schema_version: String, witness_version: String, module: String, total_branches: u64,
    covered_branches: u64, per_function: Vec<FunctionBranches>, uncovered: Vec<UntakenBranch> } }
    implements! { BranchReport: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { FunctionBranches { function_index: u32, function_name: String, total: u64, covered: u64 } }
    implements! { FunctionBranches: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { UntakenBranch { branch_id: u32, function_index: u32, function_name: String, instr_index: u32,
    kind: BranchKind } }
    implements! { UntakenBranch: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Rollup { schema: String, witness_version: String, module: String, criterion: Criterion, overall: Overall,
    metrics: Metrics, qualifiers: Vec<String>, by_file: Vec<FileRollup> } }
    implements! { Rollup: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { FileRollup { source_file: String, overall: Overall, metrics: Metrics } }
    implements! { FileRollup: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    const _: &str = ROLLUP_SCHEMA;
    const _: &str = NO_SOURCE;
    call! { conclude, (report: &mut McdcReport) }
    call! { check_gate, (report: &McdcReport, gate: &Gate) -> Vec<Shortfall> }
    call! { qualifiers, (report: &McdcReport) -> Vec<String> }
    call! { counted, (count: usize, noun: &str) -> String }
    call! { lcov, (report: &McdcReport) -> String }
    call! { judge, (run: &Run, criterion: Criterion) -> McdcReport }
    call! { BranchReport::of, (run: &Run) -> BranchReport }
    call! { Rollup::of, (report: &McdcReport) -> Rollup }
}

mod report_delta {
    use super::*;
    use witness::report::delta::{
        Change, ConditionChange, DELTA_SCHEMA, Delta, Movement, Note, Snapshot, Standing, VerdictChange, compare,
        movements,
    };
    use witness::report::trace::Verification;

    variants! { Change { Change::Lost, Change::New, Change::Unjustified, Change::Gained, Change::Unproved,
    Change::Removed } }
    implements! { Change: Clone + Copy + Debug + PartialEq + Eq + Serialize + JsonSchema }
    variants! { Standing { Standing::Proved, Standing::Gap, Standing::Dead, Standing::Justified, Standing::Reshaped } }
    implements! { Standing: Clone + Copy + Debug + PartialEq + Eq + Serialize + JsonSchema }
    literal! { ConditionChange { change: Change, verdict: String, key: String, function: String,
    source_file: Option<String>, source_line: Option<u32>, decision: Option<String>, index: u32, condition: String,
    before: Option<Standing>, after: Option<Standing>, missing_rows: Vec<Vector>, missing_tests: Vec<String> } }
    implements! { ConditionChange: Clone + Debug + Serialize + JsonSchema }
    literal! { Snapshot { reports: BTreeMap<String, McdcReport>, requirements: Option<BTreeMap<String, Verification>> }
    }
    implements! { Snapshot: Clone + Debug + Default }
    literal! { Delta { schema: String, format_version: u32, witness_version: String, base: Option<Metrics>,
    head: Metrics, regressions: Vec<String>, narrowed: bool, verdicts: Vec<VerdictChange>,
    conditions: Vec<ConditionChange>, scope: Vec<Note>, justifications: Vec<Note>, requirements: Vec<Note> } }
    implements! { Delta: Clone + Debug + Default + Serialize + JsonSchema }
    literal! { VerdictChange { name: String, base: Option<Metrics>, head: Option<Metrics>, qualifiers: Vec<String> } }
    implements! { VerdictChange: Clone + Debug + Serialize + JsonSchema }
    literal! { Note { text: String, regression: bool } }
    implements! { Note: Clone + Debug + Serialize + JsonSchema }
    literal! { Movement { name: &'static str, base: String, head: String, change: String } }
    implements! { Movement: Serialize }
    const _: &str = DELTA_SCHEMA;
    call! { compare, (base: Option<&Snapshot>, head: &Snapshot) -> Delta }
    call! { movements, (base: Option<Metrics>, head: Option<Metrics>, narrowed: bool) -> Vec<Movement> }
    call! { ConditionChange::location, (this: &'a ConditionChange) -> String }
    call! { ConditionChange::obstacle, (this: &'a ConditionChange) -> &'static str }
    call! { Delta::changed, (this: &'a Delta, change: Change) -> impl Iterator<Item = &'a ConditionChange> }
    call! { Change::title, (this: Change) -> &'static str }
    call! { ConditionChange::remedy, (this: &'a ConditionChange) -> String }
    call! { Delta::headline, (this: &'a Delta) -> String }
    call! { Delta::text, (this: &'a Delta) -> String }
    call! { Delta::notes, (this: &'a Delta) -> [(&'static str, Vec<String>); 3] }
    call! { Delta::qualifiers, (this: &'a Delta) -> Vec<String> }
}

mod report_pages {
    use super::*;
    use witness::report::pages::{
        Advice, FOLDER, FRONT_PAGE, List, MATRIX_PAGE, Page, Results, Site, Topic, Verdict, signed_file, static_site,
    };
    use witness::report::trace::Matrix;

    fields! { Advice { needed: Vec<(Vector, bool)>, paired_row: Option<u32>, alternatives: Vec<(Vector, u32)>,
    test_stub: Option<String>, justification_stub: Option<String> } }
    variants! { Page<'a> { Page::Dashboard, Page::Matrix, Page::Of(a, b) => (a: &'a str, b: Topic) } }
    implements! { Page<'a>: Clone + Copy + Debug + PartialEq + Eq }
    variants! { Topic { Topic::Overview, Topic::Source { file, part } => (file: usize, part: usize), Topic::List { list,
    part } => (list: List, part: usize), Topic::Decision { id } => (id: usize), Topic::Condition { id, index } =>
    (id: usize, index: usize), Topic::Batch(a) => (a: usize) } }
    implements! { Topic: Clone + Copy + Debug + PartialEq + Eq }
    variants! { List { List::Tests, List::Untraced, List::Switches, List::Guards, List::Justifications } }
    implements! { List: Clone + Copy + Debug + PartialEq + Eq + DeserializeOwned }
    literal! { Verdict<'a> { name: &'a str, report: &'a McdcReport, sources: BTreeMap<&'a str, &'a [u8]>,
    demands: Option<&'a Gate>, gate: Option<Vec<Shortfall>> } }
    literal! { Results<'a> { verdicts: Vec<Verdict<'a>>, matrix: Option<&'a Matrix>, gate: Option<Vec<Shortfall>> } }
    fields! { Site<'a> { results: &'a Results<'a> } }
    const _: &str = FRONT_PAGE;
    const _: &str = MATRIX_PAGE;
    const _: &str = FOLDER;
    call! { signed_file, (verdict: &str) -> String }
    call! { static_site, (results: &Results) -> Result<BTreeMap<String, Vec<u8>>> }
    call! { Advice::new, (report: &McdcReport, decision: &DecisionReport, condition: &ConditionReport) -> Advice }
    call! { Advice::rationale, (this: &'a Advice) -> String }
    call! { Results::overall, (this: &'a Results<'a>) -> Overall }
    call! { Results::metrics, (this: &'a Results<'a>) -> Metrics }
    call! { Verdict::failed_tests, (this: &'a Verdict<'a>) -> usize }
    call! { Verdict::gate_result, (this: &'a Verdict<'a>) -> Option<&'static str> }
    call! { Site::served, (results: &'a Results<'a>, revision: &'a str) -> Site<'a> }
    call! { Site::verdict, (this: &'a Site<'a>, name: &str) -> Result<&'a Verdict<'a>> }
    call! { Site::render, (this: &'a Site<'a>, page: Page) -> Result<String> }
    call! { Site::error_page, (title: &str, message: &str, revision: &str) -> Result<String> }
    call! { Verdict::decision, (this: &'a Verdict<'a>, id: usize) -> Result<&'a DecisionReport> }
    call! { Verdict::decision_with, (this: &'a Verdict<'a>, id: usize, index: usize) -> Result<&'a DecisionReport> }
}

mod report_text {
    use super::*;
    use witness::report::BranchReport;
    use witness::report::text::{branches, mcdc, overview, plain, rollup, shortfalls, table, what_is_missing};

    call! { what_is_missing, (decision: &DecisionReport, condition: &ConditionReport) -> String }
    call! { mcdc, (report: &McdcReport) -> String }
    call! { table, [R: IntoIterator<Item: AsRef<str>>] (rows: impl IntoIterator<Item = R>) -> String }
    call! { plain, (text: &str) -> String }
    call! { overview, (report: &McdcReport) -> String }
    call! { rollup, (report: &McdcReport) -> String }
    call! { branches, (report: &BranchReport) -> String }
    call! { shortfalls, (missed: &[Shortfall]) -> String }
}

mod report_trace {
    use witness::report::trace::{
        Artifact, CitedTest, DecisionTrace, Link, MATRIX_SCHEMA, Matrix, MatrixTotals, RequirementTrace, Requirements,
        Role, TestTrace, VerdictTrace, Verification,
    };

    use super::*;

    literal! { Artifact { id: String, kind: String, role: Role, title: String, description: String, status: String,
    tags: Vec<String>, links: Vec<Link> } }
    implements! { Artifact: Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Link { kind: String, target: String } }
    implements! { Link: Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    variants! { Role { Role::Requirement, Role::DesignDecision, Role::Feature, Role::TestCase, Role::Structure } }
    implements! { Role: Clone + Copy + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Matrix { schema: String, format_version: u32, release_label: String, totals: MatrixTotals,
    requirements: Vec<RequirementTrace>, tests: Vec<TestTrace>, verdicts: Vec<VerdictTrace>,
    artifacts: Vec<Artifact> } }
    implements! { Matrix: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { MatrixTotals { requirements: u64, requirements_verified: u64, requirements_failed: u64,
    requirements_untested: u64, features: u64, design_decisions: u64, verdicts: u64, tests: u64,
    tests_without_requirement: u64, decisions_reached_without_requirement: u64,
    conditions_proved_without_requirement: u64, overall: Overall } }
    implements! { MatrixTotals: Clone + Copy + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned +
    JsonSchema }
    variants! { Verification { Verification::Verified, Verification::Failed, Verification::Untested } }
    implements! { Verification: Clone + Copy + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned +
    JsonSchema }
    literal! { RequirementTrace { id: String, title: String, status: String, tags: Vec<String>,
    satisfied_by_features: Vec<String>, supporting_decisions: Vec<String>, refined_by: Vec<String>,
    tests: Vec<CitedTest>, verification: Verification, reason: Option<String> } }
    implements! { RequirementTrace: Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { CitedTest { index: usize, verdict: String, name: String, result: TestResult, via: Option<String> } }
    implements! { CitedTest: Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { TestTrace { verdict: String, id: u32, name: String, result: TestResult, verifies: Vec<String>,
    requirements: Vec<String>, exercised: BTreeMap<u32, Vec<u32>> } }
    implements! { TestTrace: Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { VerdictTrace { name: String, overall: Overall, signed_file: String, decisions: Vec<DecisionTrace> } }
    implements! { VerdictTrace: Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { DecisionTrace { id: u32, location: String, text: Option<String>, conditions: Vec<String>,
    status: DecisionStatus, requirements: Vec<String>, proved_without_requirement: Vec<u32> } }
    implements! { DecisionTrace: Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    implements! { Requirements: Clone + Debug + Default }
    const _: &str = MATRIX_SCHEMA;
    call! { Verification::name, (this: Verification) -> &'static str }
    call! { Matrix::check_gate, (this: &'a Matrix, gate: &Gate) -> Option<Shortfall> }
    call! { Requirements::parse, (files: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<Requirements> }
    call! { Requirements::new, (artifacts: Vec<Artifact>) -> Result<Requirements> }
    call! { Requirements::check_verifies, (this: &'a Requirements, test: &str, ids: &[String]) -> Result<()> }
    call! { Requirements::artifacts, (this: &'a Requirements) -> &'a [Artifact] }
    call! { Matrix::of, (release_label: &str, requirements: &Requirements, verdicts: &[(&str, &McdcReport)])
    -> Result<Matrix> }
    call! { Matrix::recompute, (this: &'a Matrix, verdicts: &[(&str, &McdcReport)]) -> Result<Matrix> }
}

mod report_trace_rivet {
    use witness::report::trace::rivet::{
        Coverage, CoverageType, RIVET_SCHEMA, RequirementMap, RivetEvidence, RivetModule, RivetRun,
    };

    use super::*;

    implements! { RequirementMap: Clone + Debug + DeserializeOwned + JsonSchema }
    literal! { RivetEvidence { schema: String, version: String, witness_version: String, run: RivetRun,
    module: RivetModule, evidence: Vec<Coverage> } }
    implements! { RivetEvidence: Clone + Debug + PartialEq + Serialize + JsonSchema }
    literal! { RivetRun { id: String, timestamp: String, source: String, environment: Option<String>,
    commit: Option<String> } }
    implements! { RivetRun: Clone + Debug + PartialEq + Serialize + JsonSchema }
    literal! { RivetModule { path: String } }
    implements! { RivetModule: Clone + Debug + PartialEq + Serialize + JsonSchema }
    variants! { CoverageType { CoverageType::Branch, CoverageType::Mcdc } }
    implements! { CoverageType: Clone + Copy + Debug + PartialEq + Serialize + JsonSchema }
    literal! { Coverage { artifact: String, coverage_type: CoverageType, total: u64, covered: u64, percentage: f64,
    hits: Vec<u64>, uncovered_branch_ids: Vec<u32> } }
    implements! { Coverage: Clone + Debug + PartialEq + Serialize + JsonSchema }
    const _: &str = RIVET_SCHEMA;
    call! { RivetRun::new, (timestamp: String, environment: Option<String>, commit: Option<String>) -> RivetRun }
    call! { RequirementMap::parse, (text: &str) -> Result<RequirementMap> }
    call! { RequirementMap::evidence, (this: &'a RequirementMap, run: &Run, criterion: Criterion, about: RivetRun)
    -> Result<RivetEvidence> }
}

mod github {
    use super::*;
    use witness::github::{DELTA, Ending, Inputs, Results, delta_markdown, run};
    use witness::report::delta::{Delta, Snapshot};

    variants! { Ending { Ending::Passed, Ending::Unmet, Ending::Failed } }
    implements! { Inputs: clap::Args }
    fields! { Results { snapshot: Snapshot } }
    const _: &str = DELTA;
    call! { run, (inputs: &Inputs, token: Option<String>) -> Ending }
    call! { delta_markdown, (delta: &Delta, head: &Results, base_name: &str) -> Result<String> }
    call! { Results::open, (path: &Path) -> Result<Results> }
}

mod viz {
    use witness::viz::{Server, export, serve_stdio};

    use super::*;

    call! { export, (evidence: &Path, out: &Path) -> Result<PathBuf> }
    call! { serve_stdio, (evidence: &Path) -> Result<()> }
    call! { Server::bind, (evidence: &Path, address: SocketAddr, host_names: Vec<String>) -> Result<Server> }
    call! { Server::address, (this: &'a Server) -> Result<SocketAddr> }
    call! { Server::run, (this: Server) -> Result<()> }
}

const _: [&str; 3] = {
    let [first, ..]: [_; 3] = witness::report::pages::ASSETS;
    [first.name, first.media_type, first.text]
};
