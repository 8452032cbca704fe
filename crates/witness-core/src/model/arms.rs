//! A `match` or `switch` of the source. Its obligations are its arms, or their alternatives.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cause, Justification, Place, Span};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum MatchKind {
    #[default]
    Match,
    Switch,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Match {
    pub key: String,
    pub kind: MatchKind,
    pub function: u32,
    pub place: Place,
    pub text: String,
    pub arms: Vec<Arm>,
    /// The branches that choose among them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub branches: Vec<u32>,
    /// Why it has no probes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Under `per_copy`, if it has several: the name of each copy, and what that adds to a `choice` to get its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub copies: Vec<(String, u32)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Arm {
    /// The pattern without its guard, or the labels.
    pub text: String,
    /// That of its text, but an arm's `end_line` is the last line of its body.
    pub span: Span,
    /// What a justification of the arm excuses with it. Without this, that is its lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Span>,
    /// What a test records when it selects this. Those that cannot be told apart share one.
    pub choice: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<Arm>,
    /// Set for labels whose constants are unknown, where the code has as many values as there are labels: a choice for
    /// each value. Nothing says which label has which value, but once every value is taken, every label is.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<u32>,
    /// Why no probe can show it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The text of its guard.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guard: Option<String>,
    /// It is not written: it stands for a `matches!` being false.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub is_mismatch: bool,
    /// Its code always panics or aborts.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub traps: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct MatchReport {
    pub key: String,
    pub kind: MatchKind,
    pub function: String,
    pub source_file: String,
    pub source_line: u32,
    pub text: String,
    pub arms: Vec<ArmReport>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Under `per_copy`, if it has several: the name of each copy, and the tests that took each arm there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub copies: Vec<(String, Vec<ArmReport>)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ArmStatus {
    Taken,
    #[default]
    Missed,
    /// It or another with the same `choice` was taken, and nothing tells which. Since analysis 3, that is not covered.
    Merged,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ArmReport {
    pub text: String,
    pub source_line: u32,
    pub span: Span,
    /// What a justification of the arm excuses with it. Without this, that is its lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Span>,
    /// Arms that share it cannot be told apart.
    pub choice: u32,
    pub status: ArmStatus,
    pub tests: Vec<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub justification: Option<Justification>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<ArmReport>,
    /// The tests that took each of the values that it shares with other labels. It is taken once all of them are.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<Vec<u32>>,
    /// Why no probe can show it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The text of its guard.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guard: Option<String>,
    /// It is not written: it stands for a `matches!` being false.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub is_mismatch: bool,
    /// Its code always panics or aborts.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub traps: bool,
}

impl ArmStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Taken => "taken",
            Self::Missed => "missed",
            Self::Merged => "merged",
        }
    }
}

impl ArmReport {
    /// Its pattern, and its guard if it has one.
    pub fn label(&self) -> Cow<'_, str> {
        match &self.guard {
            Some(guard) => format!("{} if {guard}", self.text).into(),
            None => Cow::Borrowed(&self.text),
        }
    }

    /// Its alternatives, or itself if it has none.
    pub fn obligations(&self) -> &[ArmReport] {
        if self.alternatives.is_empty() { std::slice::from_ref(self) } else { &self.alternatives }
    }
}

impl MatchReport {
    pub fn location(&self) -> String {
        format!("{}:{}", self.source_file, self.source_line)
    }

    /// Each arm without alternatives, and each alternative.
    pub fn obligations(&self) -> impl Iterator<Item = &ArmReport> {
        self.arms.iter().flat_map(ArmReport::obligations)
    }

    /// The arm that the obligation with this index is, or is an alternative of, and the index of its first one.
    pub fn arm_holding(&self, index: usize) -> Option<(&ArmReport, usize)> {
        let mut first = 0;
        for arm in &self.arms {
            if index < first + arm.obligations().len() {
                return Some((arm, first));
            }
            first += arm.obligations().len();
        }
        None
    }
}
