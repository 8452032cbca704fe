//! A stated reason why something is not covered.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Figure, Mutation, Span};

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

    /// Whether it claims that the code never runs, so that a test which gets there shows it to be false.
    pub fn is_refutable(self) -> bool {
        matches!(self, Self::Deactivated | Self::Infeasible)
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
    /// Which of the conditions, arms and jump tables that fit the other selectors, from 1 in the order of the source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nth: Option<u32>,
    /// A macro's name. It speaks for what lies in each use of that macro, or of one that only wraps it.
    #[serde(rename = "macro", default, skip_serializing_if = "Option::is_none")]
    pub macro_name: Option<String>,
    /// For a comment at a macro's definition, what tells that macro from another of its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub definition: Option<String>,
    /// Its `lines` are a function or a marked region, even if they are only one.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub is_region: bool,
    /// It speaks only for this mutant of a condition.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mutant: Option<Mutation>,
}

/// Where one file uses a macro that a justification names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct MacroUses {
    pub name: String,
    /// As [`Justification::definition`], if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub definition: Option<String>,
    pub source_file: String,
    /// In order, and apart. A Rust macro has its code in its definition, which is among these.
    pub spans: Vec<Span>,
    /// The arguments of each use that is passed statements. They are the caller's code, and not the macro's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<Span>,
}

impl Justification {
    /// Whether it stands in the source, and not in `witness.toml`.
    pub fn is_comment(&self) -> bool {
        self.origin != "witness.toml"
    }

    pub(crate) fn comment_line(&self) -> Option<u32> {
        self.origin.rsplit_once(':')?.1.parse().ok()
    }

    pub fn is_approved(&self) -> bool {
        self.approved_by.as_deref().is_some_and(crate::text::is_an_approver)
    }

    /// The line that it is about, if that is all that it says.
    pub fn only_line(&self) -> Option<u32> {
        let [first, last] = self.lines?;
        (first == last && !self.is_region && !self.names_one() && self.macro_name.is_none()).then_some(first)
    }

    /// Whether it is about one condition, arm, jump table or mutant, and not about all that some place holds.
    pub fn names_one(&self) -> bool {
        self.condition.is_some() || self.arm.is_some() || self.nth.is_some() || self.mutant.is_some()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum JustificationState {
    /// It matches nothing.
    #[default]
    Unmatched,
    /// All that it matches is covered.
    Closed,
    /// It stands for something that is not covered.
    Applied,
    /// Its reason is a placeholder, or less than two words.
    Unreasoned,
    /// It fits several things, and does not say which it means.
    Ambiguous,
    /// A test reached what it calls infeasible or deactivated.
    Refuted,
}

impl JustificationState {
    /// Such a justification excuses nothing, and fails any gate. Formats 1 and 2 have none.
    pub fn is_refused(self) -> bool {
        matches!(self, Self::Unreasoned | Self::Ambiguous | Self::Refuted)
    }

    pub fn is_stale(self) -> bool {
        matches!(self, Self::Unmatched | Self::Closed)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JustificationReport {
    #[serde(flatten)]
    pub justification: Justification,
    pub state: JustificationState,
    /// All that it stands for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub excuses: Vec<Excused>,
    /// Set if it reaches further than its author may think.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    /// Its part of each figure's `justified`. What several excuse counts for the first. Absent before format 3.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub share: Vec<(Figure, u64)>,
    /// If it is ambiguous, the things that it fits. If it is refuted, the first that a test reached.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fits: Vec<Excused>,
    /// The test that refutes it. Absent if a harness did not say which test that was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refuted_by: Option<u32>,
}

/// Something that a justification stands for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Excused {
    /// Such as `line`, `statement`, `condition` or `arm`.
    pub kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_line: Option<u32>,
    /// Empty for a line.
    pub text: String,
}
