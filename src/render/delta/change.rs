//! How one condition or arm fared, as the delta lists it.

use schemars::JsonSchema;
use serde::Serialize;
use witness_core::model::{Cause, Vector};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The base proved it and the head does not.
    Lost,
    /// It is only in the head, and not proved.
    New,
    /// It is unproved as before, and no longer has a justification.
    Unjustified,
    /// It is unproved as before, and has moved out of the `lines` of a justification that is still there.
    Displaced,
    /// The head proves it and the base did not, or did not have it.
    Gained,
    /// It is unproved as before.
    #[default]
    Unproved,
    /// It is only in the base: deleted, or out of scope.
    Removed,
    /// It differs, two analyses measured it, and nothing shows that the code or the tests are the cause.
    Reanalysed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// An arm is proved once it is taken.
    Proved,
    Gap,
    Dead,
    /// Not proved, for a stated reason.
    Justified,
    /// The compiler changed its decision, which is not measured as the source has it.
    Reshaped,
    /// The code does not tell the arm from another, or the harness gave counts only.
    Unmeasured,
}

impl Standing {
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Proved | Self::Justified)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ObligationKind {
    #[default]
    Condition,
    /// A `?`, which is true when its function goes on.
    EarlyReturn,
    /// An arm or an alternative.
    Arm,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct ConditionChange {
    pub change: Change,
    pub kind: ObligationKind,
    pub verdict: String,
    pub key: String,
    pub function: String,
    /// In the head, unless the condition is removed.
    pub source_file: Option<String>,
    pub source_line: Option<u32>,
    /// The text of the decision, or of the `match` or `switch`.
    pub decision: Option<String>,
    pub index: u32,
    pub condition: String,
    pub before: Option<Standing>,
    pub after: Option<Standing>,
    /// What the head lacks and what to do about it, in words that follow its name. Empty if it is proved or removed.
    pub shortfall: String,
    /// The one or two rows that would prove it.
    pub missing_rows: Vec<Vector>,
    /// For a lost proof, a test for each row of the base's pair that the head lacks.
    pub missing_tests: Vec<String>,
    /// Why its decision is not measured as the source has it.
    pub cause: Option<Cause>,
    /// Whether the change adds or edits it.
    pub in_patch: bool,
    /// As a sentence names it.
    #[serde(skip)]
    pub(super) name: String,
}

impl ConditionChange {
    pub fn location(&self) -> String {
        match (&self.source_file, self.source_line) {
            (Some(file), Some(line)) => format!("{file}:{line}"),
            _ => self.function.clone(),
        }
    }

    /// Whether the head has it, with neither a proof nor a justification.
    pub fn is_open(&self) -> bool {
        self.after.is_some_and(Standing::is_open)
    }

    /// Its shortfall, and what the base adds to that. Empty if it is proved or removed.
    pub fn remedy(&self) -> String {
        let mut remedy = self.shortfall.clone();
        if !self.missing_tests.is_empty() {
            remedy += &format!(", was covered by `{}`", self.missing_tests.join("` and `"));
        }
        if self.after == Some(Standing::Justified) {
            remedy += "; justified";
        }
        if self.change == Change::Displaced {
            remedy += "; its justification is displaced";
        }
        remedy
    }

    /// The gap as a sentence. Users' words stand in backticks.
    pub fn sentence(&self) -> String {
        format!("{} {}", self.name, self.remedy())
    }
}
