//! A judged run.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use witness_core::{build, model as current};

use super::*;
use crate::v1::convert::cast;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Criterion {
    #[default]
    Masking,
    UniqueCause,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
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
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileReport {
    pub source_file: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    pub link: SourceLink,
    pub overall: Overall,
    pub metrics: Metrics,
    pub lines_run: Vec<u32>,
    pub lines_missed: Vec<u32>,
    /// Those of the missed lines that have a justification.
    pub lines_justified: Vec<u32>,
    pub functions: Vec<FunctionReport>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JustificationReport {
    #[serde(flatten)]
    pub justification: Justification,
    pub state: JustificationState,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Metrics {
    pub line: Metric,
    /// Two for each decision, and one for each switch target.
    pub branch: Metric,
    /// Two for each condition.
    pub condition: Metric,
    /// One for each condition.
    pub mcdc: Metric,
}

same_variants!(current::Criterion: Masking, UniqueCause);
same_stored_form!(current: DecisionReport, ConditionReport, SwitchReport, Metrics);

impl Criterion {
    pub fn name(self) -> &'static str {
        self.up().name()
    }

    pub fn for_checker(self) -> witness_mcdc_checker::Criterion {
        self.up().for_checker()
    }
}

impl McdcReport {
    pub fn count_untraced(&self, reason: UntracedReason) -> usize {
        build!(current::McdcReport { untraced: cast(&self.untraced) }).count_untraced(reason)
    }
}

impl DecisionReport {
    /// `FILE:LINE`, or the function's name.
    pub fn location(&self) -> String {
        self.up().location()
    }

    pub fn had_outcome(&self, outcome: bool) -> bool {
        self.up().had_outcome(outcome)
    }

    pub fn had_value(&self, condition: u32, value: bool) -> bool {
        self.up().had_value(condition, value)
    }

    pub fn is_proved_or_justified(&self) -> bool {
        self.up().is_proved_or_justified()
    }

    pub fn vector(&self, evaluated: &BTreeMap<u32, bool>) -> Vector {
        Vector::from_evaluated(evaluated, self.conditions.len())
    }
}

impl ConditionReport {
    /// Its text, or `c0` at object level.
    pub fn label(&self) -> String {
        self.up().label()
    }
}

impl SwitchReport {
    pub fn location(&self) -> String {
        self.up().location()
    }
}

impl Metrics {
    /// Each metric with the name that people read.
    pub fn named(&self) -> [(&'static str, Metric); 4] {
        self.up().named()
    }
}

impl AddAssign for Metrics {
    fn add_assign(&mut self, other: Self) {
        *self = [*self, other].into_iter().sum();
    }
}

impl Sum for Metrics {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        Self::down(&all.map(|metrics| metrics.up()).sum())
    }
}

impl Up for McdcReport {
    type Current = current::McdcReport;
    fn up(&self) -> Self::Current {
        cast(self)
    }
}

impl Down<current::McdcReport> for McdcReport {
    fn down(report: &current::McdcReport) -> Self {
        Self {
            schema: report.schema.clone(),
            format_version: format_down(report.format_version),
            witness_version: report.witness_version.clone(),
            module: report.module.clone(),
            criterion: cast(&report.criterion),
            overall: report.overall,
            metrics: cast(&report.metrics),
            branches: report.branches,
            decisions: cast(&report.decisions),
            switches: report.switches.iter().map(cast).chain(report.matches.iter().map(fold::switch_report)).collect(),
            guards: report.guards.clone(),
            untraced: cast(&report.untraced),
            files: cast(&report.files),
            justifications: report.justifications.iter().filter(|j| fold::fits(&j.justification)).map(cast).collect(),
            tests: cast(&report.tests),
            scope: report.scope.clone(),
            setting: cast(&report.setting),
            interpretation_polarity: report.interpretation_polarity,
            trace_health: report.trace_health,
        }
    }
}
