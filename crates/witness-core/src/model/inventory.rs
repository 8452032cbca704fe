//! Everything that there is to cover, in terms that do not depend on the front end.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Account, BranchClasses, Cause, Graph, Item, Justification, MacroUses, Match, Mutant, ObjectTrace, is_default,
};

/// Rises whenever witness may find something else in the same code. Format 1 names none, and is analysis 1.
pub const ANALYSIS: u32 = 6;

pub(super) fn first_analysis() -> u32 {
    1
}

/// Items name files and functions by their index here. A decision's index is its id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Inventory {
    pub scope: Scope,
    pub files: Vec<SourceFile>,
    pub functions: Vec<Function>,
    pub decisions: Vec<Decision>,
    pub switches: Vec<Switch>,
    pub guards: Vec<Guard>,
    pub untraced: Vec<Untraced>,
    pub justifications: Vec<Justification>,
    /// The analysis that found all this.
    #[serde(default = "first_analysis")]
    pub analysis: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub matches: Vec<Match>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<Item>,
    #[serde(flatten)]
    pub account: Account,
    /// What the front end was told besides the scope, so that replay can tell it the same.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub premises: Premises,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_to_object: Option<ObjectTrace>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub macro_uses: Vec<MacroUses>,
    /// With [`Premises::per_copy`], each compiled function that shares an item with another, which is other code.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub copies: Vec<FunctionCopy>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FunctionCopy {
    pub name: String,
    /// The ids of the items that it has code for, in order.
    pub items: Vec<u32>,
}

/// What the analysis takes on trust from the verdict and from the build.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Premises {
    /// Macros whose code is listed and not counted.
    pub generated: Vec<String>,
    /// A lone comparison that yields a value is a decision too.
    pub boolean_expressions: bool,
    /// `LCOV_EXCL_*` and `GCOVR_EXCL_*` comments are justifications.
    pub exclusion_markers: bool,
    pub units: Vec<BuildUnit>,
    /// `ask_rustc = false`: Rust is read from its syntax alone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub without_rustc: bool,
    /// With one, every branch of the module is traced.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_verdict: Option<String>,
    /// The macros that a justification in `witness.toml` names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub justified_macros: Vec<String>,
    /// Arms and items are also recorded for each copy, as rows always are.
    #[serde(skip_serializing_if = "is_default")]
    pub per_copy: bool,
    /// Each condition lists its mutants.
    #[serde(skip_serializing_if = "is_default")]
    pub mutate: bool,
}

/// How the build compiled one package.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BuildUnit {
    /// As the report names it: empty for the project's own folder, and else ending in `/`.
    pub folder: String,
    /// Those that every variant has.
    pub features: Vec<String>,
    #[serde(default, skip_serializing_if = "std::collections::BTreeSet::is_empty")]
    pub features_in_some: std::collections::BTreeSet<String>,
    pub debug_assertions: bool,
    pub is_optimised: bool,
}

/// What was asked to be measured, and how much that leaves out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Scope {
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub all: bool,
    pub functions_out_of_scope: u32,
    /// In scope or not.
    pub functions_without_debug_info: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SourceFile {
    /// With `/`. Relative to the project where the file lies in it.
    pub path: String,
    /// Absent if the file was not read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    pub link: SourceLink,
    /// Where its outline came from. Absent if it has none, and before analysis 4.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outline: Option<OutlineSource>,
    /// The lines that can run, in order, with those of code that was not compiled.
    pub lines: Vec<u32>,
}

/// What told witness what there is to cover in a file. The surest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum OutlineSource {
    /// The compiler, which witness's launcher asked as it compiled the file.
    Launcher,
    /// The compiler, with the command that the build ran.
    Build,
    /// The compiler, with the command in `compile_commands.json`.
    CompileCommands,
    /// The compiler, with flags that were guessed from the debug information.
    Guess,
    /// witness's own reading of the text.
    Syntax,
}

/// How we know that a source file is the one that was compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SourceLink {
    /// It has the checksum that the debug information records.
    Checksum,
    /// It was the same before and after a build that witness ran.
    Build,
    #[default]
    Unverified,
    /// It differs from what was compiled, so it was not used.
    Mismatched,
    /// It could not be read.
    Missing,
}

impl SourceLink {
    pub fn is_verified(self) -> bool {
        matches!(self, Self::Checksum | Self::Build)
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Checksum => "verified by the compiler's checksum",
            Self::Build => "unchanged across the build that witness ran",
            Self::Unverified => "unverified: nothing shows that this text is what was compiled",
            Self::Mismatched => "differs from what was compiled, so its code is at object level",
            Self::Missing => "could not be read, so its code is at object level",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Function {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_line: Option<u32>,
    /// It has only optimised code, or none in a build that is optimised. Nothing says for sure whether it ran.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_optimised: bool,
}

/// A file's index and a line, counted from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Place(pub u32, pub u32);

/// Lines and byte columns count from 1. The end column is the first one outside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Span {
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// The conditions are those of the source, in its order and with its polarity.
    Source,
    /// The conditions are tests in the compiled code.
    #[default]
    Object,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    pub key: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub level: Level,
    pub function: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    pub conditions: Vec<Condition>,
    pub graph: Graph,
    /// Names of the compiled copies that share this table. Empty when there is only one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub instantiations: Vec<String>,
    /// Why it is at object level, or why it has no probes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Every branch that is part of it, in any copy.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub branches: Vec<u32>,
    /// It is true when its function goes on, and false when that returns early.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub returns_early: bool,
    /// The outcome after which its code always panics or aborts, as `false` for an assertion.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub traps_on: Option<bool>,
    /// Why no probe can show it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Condition {
    /// Absent where no code tests the condition.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch_id: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
    /// The value that the compiler folded it to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub constant: Option<bool>,
    /// It only selects a configuration, and is in no percentage.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub configuration: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mutants: Vec<Mutant>,
}

/// A jump table. Each distinct target is a branch obligation, and none of it is MC/DC.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Switch {
    pub function: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    /// For each target, the ids of the branches that lead to it.
    pub targets: Vec<Vec<u32>>,
}

/// A check that only the compiler adds. It is listed, and counts toward no percentage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Guard {
    pub function: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    pub branch_id: u32,
    /// The routine that it calls on failure, or what it is for.
    pub routine: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum UntracedReason {
    /// It has code whose meaning is not known. Unless that is optimised, it is also among the decisions, as unreached.
    #[default]
    Reshaped,
    /// There is no code. The decision is also among the decisions, where it counts as unreached.
    NotCompiled,
}

impl UntracedReason {
    pub fn name(self) -> &'static str {
        match self {
            Self::Reshaped => "reshaped",
            Self::NotCompiled => "not compiled",
        }
    }
}

/// A source decision that could not be measured as the source has it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Untraced {
    pub key: String,
    pub function: u32,
    pub place: Place,
    pub text: String,
    pub reason: UntracedReason,
    pub detail: String,
    /// Absent in format 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
}

impl Inventory {
    /// Whether a run could show anything at all.
    pub fn has_obligations(&self) -> bool {
        !self.decisions.is_empty()
            || !self.switches.is_empty()
            || !self.matches.is_empty()
            || self.account.optimised_functions > 0
            || self.files.iter().any(|file| !file.lines.is_empty())
    }

    pub fn path(&self, place: Place) -> &str {
        &self.files[place.0 as usize].path
    }

    pub(super) fn validate(&self, branches: usize) -> Result<()> {
        let located = (self.decisions.iter().map(|d| (d.function, d.place)))
            .chain(self.switches.iter().map(|s| (s.function, s.place)))
            .chain(self.guards.iter().map(|g| (g.function, g.place)))
            .chain(self.untraced.iter().map(|u| (u.function, Some(u.place))))
            .chain(self.matches.iter().map(|m| (m.function, Some(m.place))))
            .chain(self.items.iter().map(|item| (0, Some(item.place))))
            .chain(self.functions.iter().map(|f| (0, f.place)));
        for (function, place) in located {
            ensure!((function as usize) < self.functions.len(), "there is no function {function}");
            if let Some(Place(file, _)) = place {
                ensure!((file as usize) < self.files.len(), "there is no file {file}");
            }
        }
        for item in self.copies.iter().flat_map(|copy| &copy.items) {
            ensure!((*item as usize) < self.items.len(), "there is no item {item}");
        }
        let cited = (self.decisions.iter().flat_map(|d| &d.conditions).filter_map(|c| c.branch_id))
            .chain(self.switches.iter().flat_map(|s| s.targets.iter().flatten().copied()))
            .chain(self.guards.iter().map(|g| g.branch_id));
        for branch in cited {
            ensure!((branch as usize) < branches, "there is no branch {branch}");
        }
        if self.analysis > first_analysis() {
            self.branch_classes(branches)?;
        }
        Ok(())
    }

    /// Fails unless each of the `branches` is in exactly one class of the account.
    pub fn branch_classes(&self, branches: usize) -> Result<BranchClasses> {
        let at = |level: Level| self.decisions.iter().filter(move |d| d.level == level).flat_map(|d| &d.branches);
        let members: [BTreeSet<&u32>; 3] = [
            at(Level::Source).chain(self.matches.iter().flat_map(|m| &m.branches)).collect(),
            at(Level::Object).chain(self.switches.iter().flat_map(|s| s.targets.iter().flatten())).collect(),
            (self.guards.iter().map(|g| &g.branch_id))
                .chain(self.account.generated.iter().flat_map(|g| &g.branch_ids))
                .collect(),
        ];
        for id in 0..branches as u32 {
            let classes = members.iter().filter(|class| class.contains(&id)).count();
            ensure!(classes == 1, "branch {id} is in {classes} classes of the account");
        }
        ensure!(members.iter().map(BTreeSet::len).sum::<usize>() == branches, "the account has an unknown branch");
        let [source, object, generated] = members.map(|class| class.len() as u32);
        Ok(BranchClasses { source, object, generated })
    }
}
