//! What a team demands of its coverage.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Percentages are least values, and justified items count toward them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gate {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub condition: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mcdc: Option<f64>,
    /// The most reshaped source decisions allowed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub untraced: Option<u32>,
    /// The percentage of requirements that must be verified.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requirements: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statement: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<f64>,
    /// The percentages hold for each file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub per_file: Option<bool>,
    /// The least MC/DC percentage among the obligations that a change adds or edits. Only a delta can check it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patch: Option<f64>,
    /// Only tests that verify a requirement count toward the gates on branches, conditions and MC/DC.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub traced_only: Option<bool>,
    /// The most branches of a shipped module that trace to nothing and have no justification.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unexplained: Option<u32>,
    /// The most regions that are configured out and have no justification.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub configured_out: Option<u32>,
    /// Only justifications that name who approved them count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approved: Option<bool>,
    /// Each instantiation, each use of a macro and each build of the same source must be covered on its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub per_copy: Option<bool>,
    /// The percentage of mutants that must be caught. Above 0, it turns `mutate` on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mutants: Option<f64>,
}

/// One demand of a gate that was not met.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shortfall {
    /// Such as `MC/DC is 66.6%, and the gate wants 100%`.
    pub summary: String,
    /// What is missing, a line each.
    pub missing: Vec<String>,
}
