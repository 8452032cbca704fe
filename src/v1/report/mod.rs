//! Judges a run, and renders the result. Nothing here reads or writes a file.

pub mod delta;
pub mod pages;
pub mod trace;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use witness_core::judge as current;
pub use witness_core::judge::{NO_SOURCE, ROLLUP_SCHEMA};
pub use witness_core::text::counted;

use super::convert::{Down, Up, cast};
use super::model::*;
use crate::internal::render;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BranchReport {
    pub schema_version: String,
    pub witness_version: String,
    pub module: String,
    pub total_branches: u64,
    pub covered_branches: u64,
    pub per_function: Vec<FunctionBranches>,
    pub uncovered: Vec<UntakenBranch>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FunctionBranches {
    #[serde(default)]
    pub function_index: u32,
    pub function_name: String,
    pub total: u64,
    pub covered: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UntakenBranch {
    pub branch_id: u32,
    #[serde(default)]
    pub function_index: u32,
    pub function_name: String,
    #[serde(default)]
    pub instr_index: u32,
    pub kind: BranchKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rollup {
    pub schema: String,
    pub witness_version: String,
    pub module: String,
    pub criterion: Criterion,
    pub overall: Overall,
    pub metrics: Metrics,
    /// What the totals leave out.
    pub qualifiers: Vec<String>,
    pub by_file: Vec<FileRollup>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileRollup {
    pub source_file: String,
    #[serde(flatten)]
    pub overall: Overall,
    pub metrics: Metrics,
}

impl BranchReport {
    pub fn of(run: &Run) -> Self {
        cast(&current::BranchReport::of(&run.up()))
    }
}

impl Rollup {
    pub fn of(report: &McdcReport) -> Self {
        cast(&current::Rollup::of(&report.up()))
    }
}

pub fn judge(run: &Run, criterion: Criterion) -> McdcReport {
    McdcReport::down(&current::judge(&run.up(), criterion.up()))
}

/// Replaces all that can be derived, so a verifier can compare the result with what was claimed.
pub fn conclude(report: &mut McdcReport) {
    let mut concluded = report.up();
    current::conclude(&mut concluded);
    *report = McdcReport::down(&concluded);
}

/// The demands that `report` does not meet, apart from those on requirements.
pub fn check_gate(report: &McdcReport, gate: &Gate) -> Vec<Shortfall> {
    current::check_gate(&report.up(), &gate.up())
}

/// What must stand next to the report's percentages.
pub fn qualifiers(report: &McdcReport) -> Vec<String> {
    witness_core::text::qualifiers(&report.up())
}

pub fn lcov(report: &McdcReport) -> String {
    render::lcov(&report.up())
}

pub mod text {
    //! Reports for a terminal.

    pub use witness_core::text::{plain, table};
    pub use witness_verify::shortfalls;

    use super::*;

    /// The totals, every truth table, and all that the totals leave out.
    pub fn mcdc(report: &McdcReport) -> String {
        render::text::mcdc(&report.up())
    }

    pub fn overview(report: &McdcReport) -> String {
        render::text::overview(&report.up())
    }

    pub fn rollup(report: &McdcReport) -> String {
        render::text::rollup(&report.up())
    }

    pub fn branches(report: &BranchReport) -> String {
        render::text::branches(&cast(report))
    }

    pub fn what_is_missing(decision: &DecisionReport, condition: &ConditionReport) -> String {
        witness_core::text::what_is_missing(&decision.up(), &condition.up())
    }
}
