//! The `json` format: which branches were taken at least once. It is not coverage of both outcomes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{BranchHits, BranchKind, Run};

const SCHEMA_VERSION: &str = "1";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BranchReport {
    pub schema_version: String,
    pub witness_version: String,
    pub module: String,
    pub total_branches: u64,
    pub covered_branches: u64,
    pub per_function: Vec<FunctionBranches>,
    pub uncovered: Vec<UntakenBranch>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FunctionBranches {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function_index: Option<u32>,
    pub function_name: String,
    pub total: u64,
    pub covered: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UntakenBranch {
    pub branch_id: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function_index: Option<u32>,
    pub function_name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instr_index: Option<u32>,
    pub kind: BranchKind,
}

impl BranchReport {
    pub fn of(run: &Run) -> Self {
        let taken = |branches: &[BranchHits]| branches.iter().filter(|branch| branch.hits > 0).count() as u64;
        let same_function =
            |a: &BranchHits, b: &BranchHits| a.function_index == b.function_index && a.function_name == b.function_name;
        let per_function = run.branches.chunk_by(same_function).map(|branches| FunctionBranches {
            function_index: branches[0].function_index,
            function_name: branches[0].function_name.clone(),
            total: branches.len() as u64,
            covered: taken(branches),
        });
        let uncovered = run.branches.iter().filter(|branch| branch.hits == 0).map(|branch| UntakenBranch {
            branch_id: branch.id,
            function_index: branch.function_index,
            function_name: branch.function_name.clone(),
            instr_index: branch.instr_index,
            kind: branch.kind,
        });
        Self {
            schema_version: SCHEMA_VERSION.to_owned(),
            witness_version: crate::VERSION.to_owned(),
            module: run.module.name.clone(),
            total_branches: run.branches.len() as u64,
            covered_branches: taken(&run.branches),
            per_function: per_function.collect(),
            uncovered: uncovered.collect(),
        }
    }
}
