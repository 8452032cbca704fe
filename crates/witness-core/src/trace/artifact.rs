//! One item of a requirements file, whatever format it came in.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Artifact {
    pub id: String,
    /// As the file has it.
    #[serde(rename = "type")]
    pub kind: String,
    pub role: Role,
    pub title: String,
    pub description: String,
    pub status: String,
    pub tags: Vec<String>,
    pub links: Vec<Link>,
    /// Why it does not count as a requirement. Absent before format 3.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Link {
    #[serde(rename = "type")]
    pub kind: String,
    pub target: String,
    /// Absent before format 3, where the type alone told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flow: Option<Flow>,
}

impl Link {
    pub fn flow(&self) -> Flow {
        self.flow.unwrap_or_else(|| match folded(&self.kind).as_str() {
            "satisfies" | "refines" | "verifies" | "implements" | "derivesfrom" => Flow::Up,
            _ => Flow::None,
        })
    }
}

/// Which way a test's result travels along a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Flow {
    /// To the target.
    Up,
    /// To the target, which such links alone do not verify.
    PartlyUp,
    /// From the target.
    Down,
    None,
}

/// A part of a requirements file that is no artifact, and no link between two.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Uncounted {
    pub file: String,
    /// A row, a sheet, a field or a link.
    pub what: String,
    pub reason: String,
}

/// What part an artifact plays in the matrix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    #[default]
    Requirement,
    DesignDecision,
    Feature,
    /// A test as the requirements tool knows it.
    TestCase,
    /// A heading, a folder or prose. It demands nothing.
    Structure,
}

impl Role {
    /// Only a type's whole name counts. Any other is a requirement, so that none drops out of the count unseen.
    pub fn of(kind: &str) -> Self {
        match folded(kind).as_str() {
            "heading" | "section" | "folder" | "set" | "text" | "information" | "info" | "note" => Self::Structure,
            "designdecision" | "swdetaildesign" | "swarchcomponent" | "systemarchcomponent" => Self::DesignDecision,
            "feature" => Self::Feature,
            "testcase" | "testspec" => Self::TestCase,
            _ => Self::Requirement,
        }
    }
}

/// A name without its letter case, spaces and punctuation.
pub fn folded(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
