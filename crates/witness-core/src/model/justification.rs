//! A stated reason why something is not covered.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    Defensive,
    Deactivated,
    Infeasible,
    #[default]
    Analysed,
}

impl Category {
    pub const ALL: [Self; 4] = [Self::Defensive, Self::Deactivated, Self::Infeasible, Self::Analysed];

    pub fn name(self) -> &'static str {
        match self {
            Self::Defensive => "defensive",
            Self::Deactivated => "deactivated",
            Self::Infeasible => "infeasible",
            Self::Analysed => "analysed",
        }
    }
}

/// It covers what matches every selector that it has. It satisfies a gate, and never proves anything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Justification {
    /// A source file's path, as the report gives it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// A function's name, whole or from any `::` on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// The first and last line of a region.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lines: Option<[u32; 2]>,
    /// A condition's text. Spacing does not count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    /// Set for `pragma: no branch`, which speaks for a decision and not for its line.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub decisions_only: bool,
    pub category: Category,
    pub reason: String,
    /// Where it was written: `witness.toml`, or `FILE:LINE` of a comment.
    pub origin: String,
    /// An arm's or an alternative's text. Spacing does not count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arm: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approved_by: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ticket: Option<String>,
    /// It speaks only for unexplained branches of a shipped module.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub unexplained: bool,
}

impl Justification {
    /// Whether it stands in the source, and not in `witness.toml`.
    pub fn is_comment(&self) -> bool {
        self.origin != "witness.toml"
    }
}
