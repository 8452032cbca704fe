//! What `instrument` found, and how to read what its probes record.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Inventory, Place, Probes, Stored, Subject};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    pub format_version: u32,
    pub witness_version: String,
    /// What the tests run. With several binaries, the digest is that of their digests.
    pub module: Subject,
    /// What a statement about this code names as its subjects.
    pub subjects: Vec<Subject>,
    /// The languages and tools that made the code, such as `rustc 1.96.0`.
    pub producers: Vec<String>,
    pub branches: Vec<Branch>,
    #[serde(flatten)]
    pub inventory: Inventory,
    /// The Wasm files that were instrumented together. Empty for other front ends.
    #[serde(default)]
    pub binaries: Vec<Binary>,
    /// The names given to the in-scope paths of the debug information, so that replay gives the same.
    #[serde(default)]
    pub debug_paths: BTreeMap<String, String>,
}

/// A module or a component.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Binary {
    pub original: Subject,
    pub instrumented: Subject,
    /// One entry for a module. For a component, one for each core module, in file order.
    pub cores: Vec<Probes>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BranchKind {
    BrIf,
    IfThen,
    IfElse,
    BrTableTarget,
    BrTableDefault,
    /// `br_on_null`, `br_on_cast` and their opposites.
    BrOnRef,
    Select,
    /// A Boolean that no branch tests. It is taken when it is true.
    #[default]
    Value,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Branch {
    /// Dense from 0.
    pub id: u32,
    /// Absent where the code is not Wasm.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function_index: Option<u32>,
    pub function_name: String,
    pub kind: BranchKind,
    /// Counted from the start of the function's body.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instr_index: Option<u32>,
    /// In the original core module.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub byte_offset: Option<u32>,
    /// The ids of the decisions that it is part of. Empty for a switch or a guard.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub decisions: Vec<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    /// The calls through which it was inlined, innermost first, as `FILE:LINE`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inlined_at: Vec<String>,
}

impl Stored for Manifest {
    const KIND: &'static str = "manifest";

    fn validate(&self) -> Result<()> {
        ensure!((0..).zip(&self.branches).all(|(id, branch)| branch.id == id), "branch ids are not dense from 0");
        self.inventory.validate(self.branches.len())?;
        let mut cores = self.binaries.iter().flat_map(|binary| &binary.cores);
        cores.try_for_each(|probes| probes.validate(&self.inventory, self.branches.len()))
    }
}
