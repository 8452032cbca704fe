//! What the HTTP API and the MCP tools can be asked. The comments on fields are the tools' help.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Deserialize)]
pub struct Window {
    /// How many items to skip.
    pub offset: Option<usize>,
    /// The most items to give. Without it, all are given.
    pub limit: Option<usize>,
}

/// Part of a list, or something that holds one, and the length of the whole list.
pub struct Paged<T> {
    pub part: T,
    pub total: usize,
}

impl Window {
    pub fn of<T>(self, items: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        items.into_iter().skip(self.offset.unwrap_or(0)).take(self.limit.unwrap_or(usize::MAX))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct VerdictQuery {
    /// The verdict's name.
    pub verdict: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct ExploreQuery {
    /// Only this verdict.
    pub verdict: Option<String>,
    /// Only this gap, by the `gap` that a list of gaps gives it.
    pub gap: Option<String>,
    /// How many seconds to search for. The default is 30.
    pub budget: Option<f64>,
    /// Another seed tries other inputs.
    pub seed: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
pub struct MatchQuery {
    /// The verdict's name.
    pub verdict: String,
    pub match_id: usize,
}

#[derive(Deserialize, JsonSchema)]
pub struct DecisionQuery {
    /// The verdict's name.
    pub verdict: String,
    pub decision_id: usize,
}

#[derive(Deserialize, JsonSchema)]
pub struct ConditionQuery {
    /// The verdict's name.
    pub verdict: String,
    pub decision_id: usize,
    /// Counted from 0.
    pub condition_index: usize,
}

#[derive(Deserialize, JsonSchema)]
pub struct UncoveredQuery {
    /// Only this verdict.
    pub verdict: Option<String>,
    /// Without it, conditions, arms and mutants are given.
    pub kind: Option<GapKind>,
    /// If true, only what a test can close and no justification excuses. If false, only the rest.
    pub testable: Option<bool>,
    /// How many entries to skip.
    pub offset: Option<usize>,
    /// The most entries to give. Without it, all are given.
    pub limit: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum GapKind {
    Condition,
    Arm,
    Switch,
    Untraced,
    Statement,
    Function,
    Call,
    Mutant,
    All,
}
