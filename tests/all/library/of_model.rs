//! Public items of witness 1.0, as its source declares them. Never edit this to follow a change.

use anyhow::Result;
use clap::Parser;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::fmt::{self, Debug};
use std::hash::Hash;
use std::ops::{AddAssign, Range};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use witness::model::*;
use witness_mcdc_checker as checker;

mod model {
    use witness::model::{
        BRVAL_PREFIX, Binary, Branch, BranchHits, BranchKind, COUNTER_PREFIX, Category, Condition, ConditionReport,
        ConditionStatus, Criterion, Decision, DecisionReport, DecisionStatus, EXPORT_PREFIX, Evaluation,
        FORMAT_VERSION, FileReport, Formula, Function, FunctionReport, GapClosure, Gate, Graph, Guard, GuardReport,
        Inventory, Justification, JustificationReport, JustificationState, Keys, Level, MAX_PATHS, MAX_SLOTS,
        MAX_STEP_WIDTH, MCDC_SCHEMA, Manifest, McdcReport, Metric, Metrics, Node, Numbering, Observation, Overall,
        PathSlots, Place, Polarity, Probes, ROW_RESET_EXPORT, RecordedRow, Recorder, Row, Run, Scope, Setting,
        Shortfall, SourceFile, SourceLink, Span, Step, Steps, Storage, Stretch, Subject, Switch, SwitchReport,
        SwitchTarget, TRACE_EXPORT, TRACE_RESET_EXPORT, Target, TestCase, TestResult, TraceHealth, Untraced,
        UntracedReason, UntracedReport, Vector, merge_runs, parse, sha256_hex,
    };

    use super::*;

    literal! { Gate { line: Option<f64>, branch: Option<f64>, condition: Option<f64>, mcdc: Option<f64>,
    untraced: Option<u32>, requirements: Option<f64> } }
    implements! { Gate: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Shortfall { summary: String, missing: Vec<String> } }
    implements! { Shortfall: Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    variants! { Target { Target::Node(a) => (a: u32), Target::Outcome(a) => (a: bool) } }
    implements! { Target: Clone + Copy + Debug + PartialEq + Eq + Hash + PartialOrd + Ord + Serialize + DeserializeOwned
    + JsonSchema }
    literal! { Node { condition: u32, on_true: Target, on_false: Target } }
    implements! { Node: Clone + Copy + Debug + PartialEq + Eq + Hash + Serialize + DeserializeOwned + JsonSchema }
    call! { Graph, (a: Vec<Node>) -> Graph }
    implements! { Graph: Clone + Debug + Default + PartialEq + Eq + Hash + Serialize + DeserializeOwned + JsonSchema }
    variants! { Formula { Formula::Leaf, Formula::Not(a) => (a: Box<Formula>), Formula::All(a) => (a: Vec<Formula>),
    Formula::Any(a) => (a: Vec<Formula>) } }
    implements! { Formula: Clone + Debug + PartialEq + Eq }
    call! { Vector, (a: String) -> Vector }
    implements! { Vector: Clone + Debug + PartialEq + Eq + Hash + PartialOrd + Ord + Serialize + DeserializeOwned +
    JsonSchema + fmt::Display }
    literal! { Inventory { scope: Scope, files: Vec<SourceFile>, functions: Vec<Function>, decisions: Vec<Decision>,
    switches: Vec<Switch>, guards: Vec<Guard>, untraced: Vec<Untraced>, justifications: Vec<Justification> } }
    implements! { Inventory: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Scope { include: Vec<String>, exclude: Vec<String>, all: bool, functions_out_of_scope: u32,
    functions_without_debug_info: u32 } }
    implements! { Scope: Clone + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { SourceFile { path: String, sha256: Option<String>, link: SourceLink, lines: Vec<u32> } }
    implements! { SourceFile: Clone + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    variants! { SourceLink { SourceLink::Checksum, SourceLink::Build, SourceLink::Unverified, SourceLink::Mismatched,
    SourceLink::Missing } }
    implements! { SourceLink: Clone + Copy + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned +
    JsonSchema }
    literal! { Function { name: String, place: Option<Place>, last_line: Option<u32> } }
    implements! { Function: Clone + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    call! { Place, (a: u32, b: u32) -> Place }
    implements! { Place: Clone + Copy + Debug + PartialEq + Eq + Hash + PartialOrd + Ord + Serialize + DeserializeOwned
    + JsonSchema }
    literal! { Span { line: u32, column: u32, end_line: u32, end_column: u32 } }
    implements! { Span: Clone + Copy + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    variants! { Level { Level::Source, Level::Object } }
    implements! { Level: Clone + Copy + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Decision { key: String, level: Level, function: u32, place: Option<Place>, text: Option<String>,
    conditions: Vec<Condition>, graph: Graph, instantiations: Vec<String>, note: Option<String> } }
    implements! { Decision: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Condition { branch_id: Option<u32>, text: Option<String>, span: Option<Span>, constant: Option<bool> } }
    implements! { Condition: Clone + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Switch { function: u32, place: Option<Place>, targets: Vec<Vec<u32>> } }
    implements! { Switch: Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Guard { function: u32, place: Option<Place>, branch_id: u32, routine: String } }
    implements! { Guard: Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    variants! { UntracedReason { UntracedReason::Reshaped, UntracedReason::NotCompiled } }
    implements! { UntracedReason: Clone + Copy + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Untraced { key: String, function: u32, place: Place, text: String, reason: UntracedReason, detail: String
    } }
    implements! { Untraced: Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    variants! { Category { Category::Defensive, Category::Deactivated, Category::Infeasible, Category::Analysed } }
    implements! { Category: Clone + Copy + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Justification { file: Option<String>, function: Option<String>, lines: Option<[u32; 2]>,
    condition: Option<String>, decisions_only: bool, category: Category, reason: String, origin: String } }
    implements! { Justification: Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    implements! { Keys: Default }
    literal! { Manifest { format_version: u32, witness_version: String, module: Subject, subjects: Vec<Subject>,
    producers: Vec<String>, branches: Vec<Branch>, inventory: Inventory, binaries: Vec<Binary>,
    debug_paths: BTreeMap<String, String> } }
    implements! { Manifest: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + JsonSchema + Stored }
    literal! { Binary { original: Subject, instrumented: Subject, cores: Vec<Probes> } }
    implements! { Binary: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    variants! { BranchKind { BranchKind::BrIf, BranchKind::IfThen, BranchKind::IfElse, BranchKind::BrTableTarget,
    BranchKind::BrTableDefault, BranchKind::BrOnRef, BranchKind::Select, BranchKind::Value } }
    implements! { BranchKind: Clone + Copy + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Branch { id: u32, function_index: u32, function_name: String, kind: BranchKind, instr_index: u32,
    byte_offset: u32, decisions: Vec<u32>, place: Option<Place>, inlined_at: Vec<String> } }
    implements! { Branch: Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    variants! { Storage { Storage::Memory, Storage::Globals } }
    implements! { Storage: Clone + Copy + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Probes { storage: Storage, slots: u32, branches: Range<u32>, counters: bool, paths: Vec<PathSlots>,
    stretches: Vec<Stretch>, taken: Vec<[u32; 2]> } }
    implements! { Probes: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { PathSlots { decision: u32, instantiation: u32, first: u32, steps: Option<Steps> } }
    implements! { PathSlots: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Step { conditions: Vec<u32>, on_true: Target, on_false: Target } }
    implements! { Step: Clone + Debug + PartialEq + Eq + Hash + Serialize + DeserializeOwned + JsonSchema }
    call! { Steps, (a: Vec<Step>) -> Steps }
    implements! { Steps: Clone + Debug + PartialEq + Eq + Hash + Serialize + DeserializeOwned + JsonSchema }
    literal! { Stretch { after: Option<u32>, lines: Vec<Place>, functions: Vec<u32>, slots: Vec<u32>, branches: Vec<u32>
    } }
    implements! { Stretch: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Evaluation { decision: u32, instantiation: u32, vector: Vector } }
    implements! { Evaluation: Clone + Debug + PartialEq + Eq + Hash + PartialOrd + Ord }
    literal! { Observation { evaluations: Vec<Evaluation>, hits: Vec<(u32, u64)>, lines: Vec<Place>, functions: Vec<u32>
    } }
    implements! { Observation: Clone + Debug + Default + PartialEq }
    variants! { Criterion { Criterion::Masking, Criterion::UniqueCause } }
    implements! { Criterion: Clone + Copy + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema
    + clap::ValueEnum }
    literal! { McdcReport { schema: String, format_version: u32, witness_version: String, module: String,
    criterion: Criterion, overall: Overall, metrics: Metrics, branches: u32, decisions: Vec<DecisionReport>,
    switches: Vec<SwitchReport>, guards: Vec<GuardReport>, untraced: Vec<UntracedReport>, files: Vec<FileReport>,
    justifications: Vec<JustificationReport>, tests: Vec<TestCase>, scope: Scope, setting: Setting,
    interpretation_polarity: Polarity, trace_health: TraceHealth } }
    implements! { McdcReport: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + JsonSchema + Stored }
    variants! { Polarity { Polarity::SourceEquivalent, Polarity::WasmEarlyExit } }
    implements! { Polarity: Clone + Copy + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema
    }
    literal! { TraceHealth { overflow: bool, rows: u64, bytes_used: u64, pages_allocated: u64 } }
    implements! { TraceHealth: Clone + Copy + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned +
    JsonSchema }
    variants! { DecisionStatus { DecisionStatus::FullMcdc, DecisionStatus::Partial, DecisionStatus::NoWitness,
    DecisionStatus::Unreached } }
    implements! { DecisionStatus: Clone + Copy + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned +
    JsonSchema }
    literal! { DecisionReport { id: u32, key: String, level: Level, function: String, source_file: Option<String>,
    source_line: Option<u32>, text: Option<String>, note: Option<String>, graph: Graph, instantiations: Vec<String>,
    instantiations_not_run: Vec<String>, conditions: Vec<ConditionReport>, truth_table: Vec<Row>,
    status: DecisionStatus } }
    implements! { DecisionReport: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    variants! { ConditionStatus { ConditionStatus::Proved, ConditionStatus::Gap, ConditionStatus::Dead } }
    implements! { ConditionStatus: Clone + Copy + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned +
    JsonSchema }
    literal! { ConditionReport { index: u32, branch_id: Option<u32>, text: Option<String>, span: Option<Span>,
    constant: bool, constant_value: Option<bool>, status: ConditionStatus, interpretation: Option<Criterion>,
    pair: Option<[u32; 2]>, rests_on_failed_test: bool, gap_closure: Option<GapClosure>,
    missing_pair: Option<[Vector; 2]>, justification: Option<Justification> } }
    implements! { ConditionReport: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { GapClosure { paired_with_row: u32, evaluated: BTreeMap<u32, bool>, outcome_must_differ_from: bool } }
    implements! { GapClosure: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Row { row_id: u32, evaluated: BTreeMap<u32, bool>, outcome: bool, tests: Vec<u32>,
    instantiation: Option<String> } }
    implements! { Row: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { SwitchReport { function: String, source_file: Option<String>, source_line: Option<u32>,
    targets: Vec<SwitchTarget>, justification: Option<Justification> } }
    implements! { SwitchReport: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { SwitchTarget { branch_ids: Vec<u32>, hits: u64 } }
    implements! { SwitchTarget: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { GuardReport { function: String, source_file: Option<String>, source_line: Option<u32>, branch_id: u32,
    routine: String } }
    implements! { GuardReport: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { UntracedReport { key: String, function: String, source_file: String, source_line: u32, text: String,
    reason: UntracedReason, detail: String, justification: Option<Justification> } }
    implements! { UntracedReport: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { FileReport { source_file: String, sha256: Option<String>, link: SourceLink, overall: Overall,
    metrics: Metrics, lines_run: Vec<u32>, lines_missed: Vec<u32>, lines_justified: Vec<u32>,
    functions: Vec<FunctionReport> } }
    implements! { FileReport: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { FunctionReport { name: String, line: u32, last_line: u32, ran: bool } }
    implements! { FunctionReport: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    variants! { JustificationState { JustificationState::Unmatched, JustificationState::Closed,
    JustificationState::Applied } }
    implements! { JustificationState: Clone + Copy + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned +
    JsonSchema }
    literal! { JustificationReport { justification: Justification, state: JustificationState } }
    implements! { JustificationReport: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Run { format_version: u32, witness_version: String, module: Subject, subjects: Vec<Subject>,
    producers: Vec<String>, setting: Setting, invoked: Vec<String>, tests: Vec<TestCase>, branches: Vec<BranchHits>,
    rows: Vec<RecordedRow>, lines_run: Vec<Place>, functions_run: Vec<u32>, inventory: Inventory } }
    implements! { Run: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema + Stored }
    literal! { Setting { harness: Option<String>, counts_only: bool, stubbed_imports: Vec<String>, trace_bytes: u64 } }
    implements! { Setting: Clone + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    variants! { TestResult { TestResult::Passed, TestResult::Failed, TestResult::TimedOut, TestResult::Ignored } }
    implements! { TestResult: Clone + Copy + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { TestCase { name: String, invocation: String, result: TestResult, detail: Option<String>,
    verifies: Vec<String> } }
    implements! { TestCase: Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { BranchHits { id: u32, function_index: u32, function_name: String, kind: BranchKind, instr_index: u32,
    hits: u64 } }
    implements! { BranchHits: Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { RecordedRow { decision: u32, instantiation: u32, vector: Vector, tests: Vec<u32> } }
    implements! { RecordedRow: Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Subject { name: String, sha256: String } }
    implements! { Subject: Clone + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Overall { decisions_total: u64, decisions_full_mcdc: u64, conditions_total: u64, conditions_proved: u64,
    conditions_gap: u64, conditions_dead: u64 } }
    implements! { Overall: Clone + Copy + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema +
    AddAssign + std::iter::Sum }
    literal! { Metric { covered: u64, total: u64, justified: u64 } }
    implements! { Metric: Clone + Copy + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema +
    AddAssign }
    literal! { Metrics { line: Metric, branch: Metric, condition: Metric, mcdc: Metric } }
    implements! { Metrics: Clone + Copy + Debug + Default + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema +
    AddAssign + std::iter::Sum }
    const _: u64 = MAX_PATHS;
    const _: &str = COUNTER_PREFIX;
    const _: &str = BRVAL_PREFIX;
    const _: &str = TRACE_EXPORT;
    const _: &str = TRACE_RESET_EXPORT;
    const _: &str = ROW_RESET_EXPORT;
    const _: &str = EXPORT_PREFIX;
    const _: u32 = MAX_SLOTS;
    const _: usize = MAX_STEP_WIDTH;
    const _: &str = MCDC_SCHEMA;
    const _: u32 = FORMAT_VERSION;
    call! { merge_runs, (runs: Vec<Run>, position: impl Fn(usize, usize) -> usize) -> Result<Run> }
    call! { sha256_hex, (bytes: impl AsRef<[u8]>) -> String }
    call! { parse, [T: Stored] (bytes: &[u8]) -> Result<T> }
    call! { Node::edge, (this: &'a Node, value: bool) -> Target }
    call! { Formula::leaves, (this: &'a Formula) -> u32 }
    call! { Formula::graph, (this: &'a Formula) -> Graph }
    call! { Graph::for_checker, (this: &'a Graph) -> Vec<checker::Node> }
    call! { Graph::outcome, (this: &'a Graph, conditions: usize, vector: &Vector) -> Result<bool> }
    call! { Vector::from_values, (values: impl IntoIterator<Item = Option<bool>>) -> Vector }
    call! { Vector::from_evaluated, (evaluated: &BTreeMap<u32, bool>, conditions: usize) -> Vector }
    call! { Vector::as_bytes, (this: &'a Vector) -> &'a [u8] }
    call! { Vector::value, (this: &'a Vector, condition: usize) -> Option<bool> }
    call! { Vector::evaluated, (this: &'a Vector) -> BTreeMap<u32, bool> }
    call! { SourceLink::meaning, (this: SourceLink) -> &'static str }
    call! { UntracedReason::name, (this: UntracedReason) -> &'static str }
    call! { Inventory::has_obligations, (this: &'a Inventory) -> bool }
    call! { Inventory::path, (this: &'a Inventory, place: Place) -> &'a str }
    call! { Category::name, (this: Category) -> &'static str }
    const _: [Category; 4] = Category::ALL;
    call! { Keys::next, (this: &'a mut Keys, file: &str, function: &str, text: &str) -> String }
    call! { Steps::of, (graph: &Graph) -> Steps }
    call! { Steps::numbering, (this: &'a Steps) -> Option<Numbering<'a>> }
    call! { Numbering::total, (this: &'a Numbering<'a>) -> u32 }
    call! { Numbering::beyond, (this: &'a Numbering<'a>, target: Target) -> u32 }
    call! { Numbering::increment, (this: &'a Numbering<'a>, step: usize, value: bool) -> u32 }
    call! { Probes::words, (this: &'a Probes) -> u32 }
    call! { Probes::trace_from_words, (this: &'a Probes, words: &[u32]) -> Vec<u8> }
    call! { Probes::decode, (this: &'a Probes, inventory: &Inventory, trace: &[u8], counts: &[u64], seen: &mut
    Observation) -> Result<()> }
    call! { Recorder::new, (manifest: &Manifest, setting: Setting) -> Recorder }
    call! { Recorder::record, (this: &'a mut Recorder, position: usize, test: TestCase, seen: Observation) }
    call! { Recorder::record_shared, (this: &'a mut Recorder, seen: &Observation) }
    call! { Recorder::record_run, (this: &'a mut Recorder, other: Run, position: impl Fn(usize) -> usize) -> Result<()>
    }
    call! { Recorder::finish, (this: Recorder) -> Result<Run> }
    call! { Criterion::name, (this: Criterion) -> &'static str }
    call! { Criterion::for_checker, (this: Criterion) -> witness_mcdc_checker::Criterion }
    call! { DecisionStatus::name, (this: DecisionStatus) -> &'static str }
    call! { DecisionReport::location, (this: &'a DecisionReport) -> String }
    call! { DecisionReport::had_outcome, (this: &'a DecisionReport, outcome: bool) -> bool }
    call! { DecisionReport::had_value, (this: &'a DecisionReport, condition: u32, value: bool) -> bool }
    call! { DecisionReport::is_proved_or_justified, (this: &'a DecisionReport) -> bool }
    call! { DecisionReport::vector, (this: &'a DecisionReport, evaluated: &BTreeMap<u32, bool>) -> Vector }
    call! { ConditionStatus::name, (this: ConditionStatus) -> &'static str }
    call! { ConditionReport::label, (this: &'a ConditionReport) -> String }
    call! { SwitchReport::location, (this: &'a SwitchReport) -> String }
    call! { GuardReport::location, (this: &'a GuardReport) -> String }
    call! { McdcReport::count_untraced, (this: &'a McdcReport, reason: UntracedReason) -> usize }
    call! { TestResult::is_failure, (this: TestResult) -> bool }
    call! { TestResult::name, (this: TestResult) -> &'static str }
    call! { Run::failed_tests, (this: &'a Run) -> impl Iterator<Item = &'a TestCase> }
    call! { Subject::of, (name: &str, bytes: &[u8]) -> Subject }
    call! { Metric::percent, (this: &'a Metric) -> Option<f64> }
    call! { Metric::percent_text, (this: &'a Metric) -> String }
    call! { Metric::count, (this: &'a mut Metric, covered: bool, justified: bool) }
    call! { Metrics::named, (this: &'a Metrics) -> [(&'static str, Metric); 4] }
}

mod suggest {
    use witness::suggest::did_you_mean;

    call! { did_you_mean, (typed: &str, known: impl IntoIterator<Item = &'a str>) -> String }
}

mod files {
    use witness::files::{
        MAX_FILE_BYTES, file_name, load, read, read_at_most, read_text, with_suffix, write, write_json,
    };

    use super::*;

    const _: u64 = MAX_FILE_BYTES;
    call! { read, (path: &Path) -> Result<Vec<u8>> }
    call! { read_at_most, (path: &Path, limit: u64) -> Result<Vec<u8>> }
    call! { read_text, (path: &Path) -> Result<String> }
    call! { load, [T: Stored] (path: &Path) -> Result<T> }
    call! { write, (path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> }
    call! { write_json, (path: &Path, value: &impl Serialize) -> Result<()> }
    call! { with_suffix, (path: &Path, suffix: &str) -> PathBuf }
    call! { file_name, (path: &Path) -> String }
}

mod source {
    use witness::source::{Comment, comment_justifications};

    use super::*;

    literal! { Comment<'a> { line: u32, text: &'a str, covers: [u32; 2] } }
    call! { comment_justifications, (file: &str, comments: impl IntoIterator<Item = Comment<'a>>, functions: &[[u32;
    2]]) -> (Vec<Justification>, Vec<String>) }
}

mod cli {
    use witness::cli::{Cli, Exit, main};

    use super::*;

    implements! { Cli: Parser }
    variants! { Exit { Exit::Success, Exit::Failure, Exit::Unmet } }
    implements! { Exit: Clone + Copy + Debug + PartialEq + Eq }
    call! { main, () -> ExitCode }
}

const _: &str = witness::VERSION;
