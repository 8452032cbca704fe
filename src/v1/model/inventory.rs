//! What there is to cover, and what is demanded of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use witness_core::{build, model as current};

use super::*;

/// Items name files and functions by their index here. A decision's index is its id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Inventory {
    pub scope: Scope,
    pub files: Vec<SourceFile>,
    pub functions: Vec<Function>,
    pub decisions: Vec<Decision>,
    pub switches: Vec<Switch>,
    pub guards: Vec<Guard>,
    pub untraced: Vec<Untraced>,
    pub justifications: Vec<Justification>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    pub key: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub level: Level,
    pub function: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    pub conditions: Vec<Condition>,
    pub graph: Graph,
    /// Names of the compiled copies that share this table. Empty when there is only one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub instantiations: Vec<String>,
    /// Why it is at object level, or why it has no probes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Condition {
    /// Absent where no code tests the condition.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch_id: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
    /// The value that the compiler folded it to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub constant: Option<bool>,
}

/// A source decision that could not be measured as the source has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Untraced {
    pub key: String,
    pub function: u32,
    pub place: Place,
    pub text: String,
    pub reason: UntracedReason,
    pub detail: String,
}

/// It covers what matches every selector that it has. It satisfies a gate, and never proves anything.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
    #[serde(default, skip_serializing_if = "is_default")]
    pub decisions_only: bool,
    pub category: Category,
    pub reason: String,
    /// Where it was written: `witness.toml`, or `FILE:LINE` of a comment.
    pub origin: String,
}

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
}

same_stored_form!(current: Justification);

impl Inventory {
    /// Whether a run could show anything at all.
    pub fn has_obligations(&self) -> bool {
        self.up().has_obligations()
    }

    pub fn path(&self, place: Place) -> &str {
        &self.files[place.0 as usize].path
    }
}

impl Up for Inventory {
    type Current = current::Inventory;
    fn up(&self) -> Self::Current {
        crate::v1::convert::cast(self)
    }
}

impl Up for Gate {
    type Current = current::Gate;
    fn up(&self) -> Self::Current {
        let Self { line, branch, condition, mcdc, untraced, requirements } = *self;
        build!(current::Gate { line, branch, condition, mcdc, untraced, requirements })
    }
}

impl Down<current::Gate> for Gate {
    fn down(gate: &current::Gate) -> Self {
        let current::Gate { line, branch, condition, mcdc, untraced, requirements, .. } = *gate;
        Self { line, branch, condition, mcdc, untraced, requirements }
    }
}
