//! The judged result: `mcdc-json`. It holds every fact that its verdicts and totals follow from.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::inventory::first_analysis;
use super::mutants::check_catcher;
use super::run::check_cited_tests;
use super::{
    Account, BranchClasses, Cause, Criterion, Graph, ItemsRun, Justification, JustificationReport, Level, MacroUses,
    MatchReport, Metrics, MissedItem, MutantReport, MutantSummary, ObjectTrace, Overall, Scope, Setting, SourceLink,
    Span, Stored, TestCase, UntracedReason, Vector, is_default,
};

pub const MCDC_SCHEMA: &str = "https://pulseengine.eu/witness-mcdc/v1";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct McdcReport {
    pub schema: String,
    pub format_version: u32,
    pub witness_version: String,
    pub module: String,
    pub criterion: Criterion,
    pub overall: Overall,
    pub metrics: Metrics,
    /// How many branches the manifest lists.
    pub branches: u32,
    pub decisions: Vec<DecisionReport>,
    pub switches: Vec<SwitchReport>,
    pub guards: Vec<GuardReport>,
    pub untraced: Vec<UntracedReport>,
    pub files: Vec<FileReport>,
    pub justifications: Vec<JustificationReport>,
    /// A test's index is the id that rows cite.
    pub tests: Vec<TestCase>,
    pub scope: Scope,
    pub setting: Setting,
    pub interpretation_polarity: Polarity,
    pub trace_health: TraceHealth,
    #[serde(default = "first_analysis")]
    pub analysis: u32,
    #[serde(default)]
    pub matches: Vec<MatchReport>,
    #[serde(flatten)]
    pub account: Account,
    #[serde(default)]
    pub branch_classes: BranchClasses,
    /// The compilers and tools that the modules name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub producers: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_to_object: Option<ObjectTrace>,
    /// By their index in `configured_out`, the regions that have a justification.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub regions_justified: Vec<(usize, Justification)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub macro_uses: Vec<MacroUses>,
    /// Arms and items were recorded for each copy. The figures count what any copy covers, whatever this says.
    #[serde(default, skip_serializing_if = "is_default")]
    pub per_copy: bool,
    /// Absent unless the mutants were run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mutants: Option<MutantSummary>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Polarity {
    /// Every decision is at source level.
    SourceEquivalent,
    #[default]
    WasmEarlyExit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TraceHealth {
    /// Always false: the trace has a slot for every path.
    pub overflow: bool,
    pub rows: u64,
    pub bytes_used: u64,
    pub pages_allocated: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DecisionStatus {
    FullMcdc,
    Partial,
    NoWitness,
    #[default]
    Unreached,
}

impl DecisionStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::FullMcdc => "full MC/DC",
            Self::Partial => "partial",
            Self::NoWitness => "nothing proved",
            Self::Unreached => "unreached",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DecisionReport {
    pub id: u32,
    pub key: String,
    pub level: Level,
    pub function: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_line: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    pub graph: Graph,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub instantiations: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub instantiations_not_run: Vec<String>,
    pub conditions: Vec<ConditionReport>,
    pub truth_table: Vec<Row>,
    pub status: DecisionStatus,
    /// It is true when its function goes on, and false when that returns early.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub returns_early: bool,
    /// The outcome after which its code always panics or aborts, as `false` for an assertion.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub traps_on: Option<bool>,
    /// Why no probe can show it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
}

/// `FILE:LINE`, or the function for code without a position.
fn location(file: &Option<String>, line: Option<u32>, function: &str) -> String {
    match (file, line) {
        (Some(file), Some(line)) => format!("{file}:{line}"),
        _ => function.to_owned(),
    }
}

impl DecisionReport {
    pub fn location(&self) -> String {
        location(&self.source_file, self.shown_line(), &self.function)
    }

    /// Where it starts, or the line of its `?`: every `?` of a chain starts at the same place.
    pub fn shown_line(&self) -> Option<u32> {
        match self.conditions.first().and_then(|first| first.span) {
            Some(span) if self.returns_early => Some(span.line),
            _ => self.source_line,
        }
    }

    pub fn had_outcome(&self, outcome: bool) -> bool {
        self.truth_table.iter().any(|row| row.outcome == outcome)
    }

    /// Whether a test that gives this row then panics or aborts.
    pub fn traps_after(&self, row: &Vector) -> bool {
        self.traps_on.is_some() && self.graph.outcome(self.conditions.len(), row).ok() == self.traps_on
    }

    pub fn had_value(&self, condition: u32, value: bool) -> bool {
        self.truth_table.iter().any(|row| row.evaluated.get(&condition) == Some(&value))
    }

    pub fn is_proved_or_justified(&self) -> bool {
        !self.conditions.iter().any(ConditionReport::is_open)
    }

    /// The conditions that count.
    pub fn obligations(&self) -> impl Iterator<Item = &ConditionReport> {
        self.conditions.iter().filter(|condition| !condition.configuration)
    }

    /// A row's values, or a closure's, as `TF-`.
    pub fn vector(&self, evaluated: &BTreeMap<u32, bool>) -> Vector {
        Vector::from_evaluated(evaluated, self.conditions.len())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ConditionStatus {
    Proved,
    /// Evaluated, but without a pair.
    Gap,
    /// Never evaluated.
    #[default]
    Dead,
}

impl ConditionStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Gap => "gap",
            Self::Dead => "dead",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConditionReport {
    pub index: u32,
    /// Null where no code tests the condition.
    pub branch_id: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
    /// Set if the compiler folded it, to `constant_value`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub constant: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub constant_value: Option<bool>,
    pub status: ConditionStatus,
    /// The stricter criterion that the cited pair meets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interpretation: Option<Criterion>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pair: Option<[u32; 2]>,
    /// Every pair needs a row that only failed tests produced.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rests_on_failed_test: bool,
    /// One more row that would prove it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap_closure: Option<GapClosure>,
    /// Two rows that would prove it, where no recorded row can be half of a pair.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missing_pair: Option<[Vector; 2]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub justification: Option<Justification>,
    /// It only selects a configuration, and is in no percentage.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub configuration: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mutants: Vec<MutantReport>,
}

impl ConditionReport {
    /// Whether it counts, and has neither a proof nor a justification.
    pub fn is_open(&self) -> bool {
        self.status != ConditionStatus::Proved && self.justification.is_none() && !self.configuration
    }

    /// Its text, or `c0` at object level.
    pub fn label(&self) -> String {
        self.text.clone().unwrap_or_else(|| format!("c{}", self.index))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GapClosure {
    pub paired_with_row: u32,
    pub evaluated: BTreeMap<u32, bool>,
    pub outcome_must_differ_from: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    /// Its index in the table.
    pub row_id: u32,
    pub evaluated: BTreeMap<u32, bool>,
    pub outcome: bool,
    pub tests: Vec<u32>,
    /// Present where the decision has several. A pair lies within one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instantiation: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SwitchReport {
    pub function: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_line: Option<u32>,
    pub targets: Vec<SwitchTarget>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub justification: Option<Justification>,
}

impl SwitchReport {
    pub fn location(&self) -> String {
        location(&self.source_file, self.source_line, &self.function)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SwitchTarget {
    pub branch_ids: Vec<u32>,
    pub hits: u64,
    /// The tests that took it. Formats 1 and 2 do not say.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GuardReport {
    pub function: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_line: Option<u32>,
    pub branch_id: u32,
    pub routine: String,
}

impl GuardReport {
    pub fn location(&self) -> String {
        location(&self.source_file, self.source_line, &self.function)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UntracedReport {
    pub key: String,
    pub function: String,
    pub source_file: String,
    pub source_line: u32,
    pub text: String,
    pub reason: UntracedReason,
    pub detail: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub justification: Option<Justification>,
    /// Absent in format 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileReport {
    pub source_file: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    pub link: SourceLink,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outline: Option<super::OutlineSource>,
    pub overall: Overall,
    pub metrics: Metrics,
    pub lines_run: Vec<u32>,
    pub lines_missed: Vec<u32>,
    /// Those of the missed lines that have a justification.
    pub lines_justified: Vec<u32>,
    pub functions: Vec<FunctionReport>,
    #[serde(default)]
    pub items_run: ItemsRun,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub items_missed: Vec<MissedItem>,
    /// Each line that ran and the first test that reached it, where a justification that a test can refute may apply.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub first_reached: Vec<[u32; 2]>,
    /// Under `per_copy`, the items that ran in one copy and not in another.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub items_missed_in_a_copy: Vec<MissedItem>,
    /// The same for lines.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines_missed_in_a_copy: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FunctionReport {
    pub name: String,
    pub line: u32,
    pub last_line: u32,
    pub ran: bool,
}

impl McdcReport {
    /// What its project calls the module, where the report knows that.
    pub fn module_name(&self) -> &str {
        match &self.setting.modules[..] {
            [only] => &only.name,
            _ => &self.module,
        }
    }

    pub fn ran_patch_mutants(&self) -> bool {
        self.mutants.as_ref().is_some_and(|mutants| mutants.only_patch)
    }

    pub fn ran_all_mutants(&self) -> bool {
        self.mutants.as_ref().is_some_and(|mutants| !mutants.only_patch)
    }

    /// Files whose decisions nobody could count.
    pub fn unread_files(&self) -> impl Iterator<Item = &FileReport> {
        self.files.iter().filter(|file| matches!(file.link, SourceLink::Missing | SourceLink::Mismatched))
    }

    pub fn count_untraced(&self, reason: UntracedReason) -> usize {
        self.untraced.iter().filter(|untraced| untraced.reason == reason).count()
    }
}

impl Stored for McdcReport {
    const KIND: &'static str = "report";

    /// Checks the facts, and that what cites them is in range. The verdicts are for a verifier to judge.
    fn validate(&self) -> Result<()> {
        let totals = self.files.iter().map(|file| (file.overall, file.metrics)).chain([(self.overall, self.metrics)]);
        for (overall, metrics) in totals {
            ensure!(overall.is_countable() && metrics.is_countable(), "a total is larger than any report could hold");
        }
        for (id, decision) in (0..).zip(&self.decisions) {
            ensure!(decision.id == id, "decision ids are not dense from 0");
            validate_decision(decision, &self.tests)
                .with_context(|| format!("decision {id} at {}", decision.location()))?;
        }
        for found in &self.matches {
            let arms = found
                .arms
                .iter()
                .chain(found.copies.iter().flat_map(|(_, arms)| arms))
                .flat_map(|arm| arm.alternatives.iter().chain([arm]));
            for tests in arms.flat_map(|arm| arm.values.iter().chain([&arm.tests])).filter(|tests| !tests.is_empty()) {
                check_cited_tests(tests, &self.tests).with_context(|| found.location())?;
            }
        }
        let mut catching = self.mutants.iter().flat_map(|mutants| &mutants.catching_tests);
        catching.try_for_each(|&test| check_catcher(test, &self.tests))
    }
}

fn validate_decision(decision: &DecisionReport, tests: &[TestCase]) -> Result<()> {
    let (conditions, rows) = (decision.conditions.len(), decision.truth_table.len());
    ensure!(conditions > 0, "it has no conditions");
    for (id, row) in (0..).zip(&decision.truth_table) {
        ensure!(row.row_id == id, "row ids are not dense from 0");
        ensure!(
            row.evaluated.keys().all(|&index| (index as usize) < conditions),
            "row {id} names an unknown condition"
        );
        let vector = decision.vector(&row.evaluated);
        ensure!(
            decision.graph.outcome(conditions, &vector)? == row.outcome,
            "row {id} ({vector}) has the wrong outcome"
        );
        let known = row
            .instantiation
            .as_ref()
            .map_or(decision.instantiations.is_empty(), |name| decision.instantiations.contains(name));
        ensure!(known, "row {id} does not name one of the decision's instantiations");
        check_cited_tests(&row.tests, tests)?;
    }
    for (index, condition) in (0..).zip(&decision.conditions) {
        ensure!(condition.index == index, "condition indices are not dense from 0");
        let closure = condition.gap_closure.iter().map(|closure| closure.paired_with_row);
        let mut cited = condition.pair.into_iter().flatten().chain(closure);
        ensure!(cited.all(|row| (row as usize) < rows), "condition {index} cites a row that is not in the table");
        condition.mutants.iter().filter_map(|mutant| mutant.test).try_for_each(|test| check_catcher(test, tests))?;
    }
    Ok(())
}
