//! What stands outside the percentages, and why. With the obligations, it accounts for all of the code.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Account {
    #[serde(default)]
    pub configured_out: Vec<ConfiguredOut>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub settled: Vec<Settled>,
    #[serde(default)]
    pub generated: Vec<Generated>,
    #[serde(default)]
    pub out_of_scope: Vec<OutOfScope>,
    /// How the paths that the compiler recorded became those of the report.
    #[serde(default)]
    pub remapped: Vec<Remapped>,
    /// Set if positions come from another file than the module.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub debug: Option<DebugSource>,
    /// The size of all function bodies. What `out_of_scope` does not claim is in scope. 0 where it was not counted.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub code_bytes: u64,
    /// How many functions in scope have only optimised code. Their lines, statements and calls are in no figure.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub optimised_functions: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DebugSource {
    pub sha256: String,
    pub fit: Fit,
}

/// What shows that a debug file describes the module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Fit {
    /// Only their custom sections differ.
    Twin,
    /// It has the module's layout, and its build id.
    BuildId,
    /// Its functions and positions lie where the module has functions and instructions.
    #[default]
    Layout,
}

/// Source that this configuration does not compile.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ConfiguredOut {
    pub source_file: String,
    pub source_line: u32,
    pub last_line: u32,
    /// As the source has it, such as `cfg(windows)`.
    pub predicate: String,
    pub basis: Basis,
}

/// A decision whose value the compiler knows, so that no test can change it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Settled {
    pub source_file: String,
    pub source_line: u32,
    pub text: String,
}

/// What shows that a predicate does not hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// It holds for no build for this target.
    #[default]
    Target,
    /// The build said so.
    Build,
    /// The compiled code shows which way it went.
    Code,
}

/// Branches that no one wrote.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Generated {
    pub kind: GeneratedKind,
    /// The derive or the macro, or what the compiler's code is for.
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_line: Option<u32>,
    pub branch_ids: Vec<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum GeneratedKind {
    /// The compiler's own loops, state machines and dispatch.
    #[default]
    Compiler,
    /// One of the language's standard derives.
    Derive,
    /// A macro that the verdict names.
    Macro,
}

/// A file or a package that is not measured.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OutOfScope {
    pub rule: ScopeRule,
    /// A file of the project, a package, or empty for the toolchain and for code without a position.
    pub name: String,
    /// The glob that excluded it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    pub functions: u32,
    pub branches: u32,
    /// Its part of `code_bytes`, with what was inlined elsewhere.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub bytes: u64,
    /// The first of those functions, where the file alone does not say what is left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub function_names: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ScopeRule {
    #[default]
    Excluded,
    NotIncluded,
    TestCode,
    /// It has no debug information, and is not known to be the toolchain's.
    Unplaced,
    Package,
    Toolchain,
}

impl ScopeRule {
    /// Whether it leaves out code that may be the project's own product.
    pub fn is_choice(self) -> bool {
        matches!(self, Self::Excluded | Self::NotIncluded | Self::Unplaced)
    }
}

/// Files that were compiled under `from` are reported under `to`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Remapped {
    pub from: String,
    pub to: String,
}

/// How many of the branches in scope fall in each class.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BranchClasses {
    /// Part of a decision or an arm of the source.
    pub source: u32,
    pub object: u32,
    /// Guards, and generated code.
    pub generated: u32,
}
