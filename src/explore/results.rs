//! What `explore` answers, as its JSON has it.

use serde::Serialize;

use super::gaps::Named;

#[derive(Default, Serialize)]
pub struct Exploration {
    pub found: Vec<Found>,
    pub not_found: Vec<NotFound>,
    pub findings: Vec<Finding>,
    /// The tests that `found` names, ready to paste.
    pub tests: Vec<Test>,
}

/// An input, in the keys of `[[verdict.test]]`. The calls of a library's functions are written in its language.
#[derive(Clone, Serialize)]
pub struct Invocation {
    pub verdict: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub program: Option<String>,
    /// Empty for a command.
    pub invoke: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stdin: Option<String>,
}

/// Added to the existing tests, it closes these gaps.
#[derive(Serialize)]
pub struct Found {
    #[serde(flatten)]
    pub invocation: Invocation,
    /// What the last call was seen to return, the command's exit status, or `trap` if the test must expect that.
    pub result: Option<String>,
    pub closes: Vec<Named>,
    /// The index of an earlier entry that must be added too, where a pair's two rows cannot share an instance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs: Option<usize>,
    /// The names of the tests that hold these calls.
    pub tests: Vec<String>,
}

#[derive(Serialize)]
pub struct NotFound {
    pub verdict: String,
    #[serde(flatten)]
    pub gap: Named,
    pub reason: String,
    /// Every input that can get there was tried.
    pub exhaustive: bool,
}

#[derive(Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub invocation: Invocation,
    /// `trap`, `hang` or `exit`.
    pub kind: &'static str,
    pub detail: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Toml,
    Rust,
    C,
}

#[derive(Serialize)]
pub struct Test {
    pub verdict: String,
    pub name: String,
    pub language: Language,
    pub code: String,
    /// The line that makes its program run it, where its framework needs one. A comment in `code` says where it goes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registration: Option<String>,
}
