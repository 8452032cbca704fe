//! One item of a requirements file, whatever format it came in.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The link types along which a test's result rises to the link's target.
pub const TRACING_LINKS: [&str; 5] = ["satisfies", "refines", "verifies", "implements", "derives-from"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Link {
    #[serde(rename = "type")]
    pub kind: String,
    pub target: String,
}

impl Link {
    pub(super) fn traces(&self) -> bool {
        TRACING_LINKS.iter().any(|known| folded(known) == folded(&self.kind))
    }
}

/// What part an artifact plays in the matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Requirement,
    DesignDecision,
    Feature,
    /// A test as the requirements tool knows it.
    TestCase,
    /// A heading, a folder or prose. It demands nothing.
    Structure,
}

impl Role {
    /// An unknown type is a requirement, so that none drops out of the count unseen.
    pub fn of(kind: &str) -> Self {
        let kind = kind.to_lowercase();
        let words: Vec<&str> = kind.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        match words[..] {
            _ if words.iter().any(|word| word.starts_with("req")) => Self::Requirement,
            ["heading" | "folder" | "set" | "component" | "text" | "information" | "info" | "note"] => Self::Structure,
            [.., "decision" | "design"] | [.., "arch", "component"] => Self::DesignDecision,
            [.., "feature"] => Self::Feature,
            [.., "test" | "testcase" | "verification"] | [.., "test", "case" | "spec"] => Self::TestCase,
            _ => Self::Requirement,
        }
    }
}

/// A name without its letter case, spaces and punctuation.
pub fn folded(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
