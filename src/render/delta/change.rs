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
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Condition,
    /// A `?`, which is true when its function goes on.
    EarlyReturn,
    /// An arm, an alternative, or several that cannot be told apart.
    Arm,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct ConditionChange {
    pub change: Change,
    pub kind: Kind,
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
    /// The one or two rows that would prove it.
    pub missing_rows: Vec<Vector>,
    /// For a lost proof, a test for each row of the base's pair that the head lacks.
    pub missing_tests: Vec<String>,
    /// Why its decision is not measured as the source has it.
    pub cause: Option<Cause>,
    /// Whether the change adds or edits it.
    pub in_patch: bool,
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
        matches!(self.after, Some(Standing::Gap | Standing::Dead | Standing::Reshaped))
    }

    /// Why no row is named, for an unproved condition without `missing_rows`.
    pub fn obstacle(&self) -> &'static str {
        match self.after {
            Some(Standing::Reshaped) => "the compiler reshaped its decision",
            _ => "no row can prove it",
        }
    }

    /// What it would take to prove it. Empty if it is proved or removed.
    pub fn remedy(&self) -> String {
        let quoted = |words: &[&str]| words.iter().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(" and ");
        let rows: Vec<&str> = self.missing_rows.iter().map(|row| row.0.as_str()).collect();
        let mut remedy = match (self.after, self.cause, self.kind, &rows[..]) {
            (None | Some(Standing::Proved), ..) => return String::new(),
            (_, Some(cause), ..) => cause.meaning().to_owned(),
            (_, _, Kind::Arm, _) => "never taken".to_owned(),
            (.., []) => self.obstacle().to_owned(),
            (_, _, Kind::EarlyReturn, ["F"]) => "never returned early".to_owned(),
            (_, _, Kind::EarlyReturn, ["T"]) => "always returned early".to_owned(),
            (_, _, Kind::EarlyReturn, _) => "never ran".to_owned(),
            _ => format!("needs {}", quoted(&rows)),
        };
        if !self.missing_tests.is_empty() {
            let tests: Vec<&str> = self.missing_tests.iter().map(String::as_str).collect();
            remedy += &format!(", was covered by {}", quoted(&tests));
        }
        if self.after == Some(Standing::Justified) {
            remedy += "; justified";
        }
        remedy
    }

    /// The gap as a sentence. Users' words stand in backticks.
    pub fn sentence(&self) -> String {
        let (text, remedy) = (&self.condition, self.remedy());
        match self.kind {
            Kind::Arm => format!("`{text}` of `{}` was {remedy}", self.decision.as_deref().unwrap_or_default()),
            Kind::EarlyReturn if !self.missing_rows.is_empty() => format!("`{text}` {remedy}"),
            _ => format!("`{text}` is not proved: {remedy}"),
        }
    }
}
