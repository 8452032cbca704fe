//! A requirement that is shown without a test, and the file that records how.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    Inspection,
    Analysis,
    Demonstration,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::Inspection => "inspection",
            Self::Analysis => "analysis",
            Self::Demonstration => "demonstration",
        }
    }
}

/// The signer's word. A verifier checks that the archive holds the record, and not what the record says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RecordedVerification {
    /// The id of a requirement, or of something beneath one.
    pub requirement: String,
    pub method: Method,
    /// The file's path from the project's folder.
    pub record: String,
    pub sha256: String,
    pub approved_by: String,
}

impl std::fmt::Display for RecordedVerification {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} in `{}`, approved by `{}`", self.method.name(), self.record, self.approved_by)
    }
}
