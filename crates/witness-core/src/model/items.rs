//! Statements, functions and calls: what is covered as soon as it is reached.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cause, Metric, Metrics, Place};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ItemKind {
    #[default]
    Statement,
    Function,
    Call,
}

impl ItemKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Statement => "statement",
            Self::Function => "function",
            Self::Call => "call",
        }
    }
}

/// Its index in the inventory is its id.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Item {
    pub kind: ItemKind,
    pub place: Place,
    pub column: u32,
    /// The start of its text, or a function's name.
    pub text: String,
    /// Why no probe can show it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
}

/// How many items of a file were reached.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ItemsRun {
    pub statements: u32,
    pub functions: u32,
    pub calls: u32,
}

impl ItemsRun {
    pub(crate) fn of_kind(&mut self, kind: ItemKind) -> &mut u32 {
        match kind {
            ItemKind::Statement => &mut self.statements,
            ItemKind::Function => &mut self.functions,
            ItemKind::Call => &mut self.calls,
        }
    }

    /// What they add to the figures.
    pub fn metrics(&self) -> Metrics {
        let [statement, function, call] = [self.statements, self.functions, self.calls].map(|count| Metric {
            covered: count.into(),
            total: count.into(),
            justified: 0,
        });
        Metrics { statement, function, call, ..Metrics::default() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct MissedItem {
    pub kind: ItemKind,
    pub line: u32,
    pub column: u32,
    pub text: String,
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub justified: bool,
    /// The first copy that missed it, if it ran in another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copy: Option<String>,
    /// Why no probe can show it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
}
