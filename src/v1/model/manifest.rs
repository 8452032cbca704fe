//! What a front end yields.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use witness_core::{build, model as current};

use super::*;
use crate::v1::convert::cast;

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Branch {
    /// Dense from 0.
    pub id: u32,
    #[serde(default)]
    pub function_index: u32,
    pub function_name: String,
    pub kind: BranchKind,
    /// Counted from the start of the function's body.
    #[serde(default)]
    pub instr_index: u32,
    /// In the original core module.
    #[serde(default)]
    pub byte_offset: u32,
    /// The ids of the decisions that it is part of. Empty for a switch or a guard.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub decisions: Vec<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    /// The calls through which it was inlined, innermost first, as `FILE:LINE`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inlined_at: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
pub struct Probes {
    pub storage: Storage,
    pub slots: u32,
    /// The ids of this module's branches.
    pub branches: Range<u32>,
    /// Whether each of them has an exported counter.
    pub counters: bool,
    /// In order of their first slot.
    pub paths: Vec<PathSlots>,
    pub stretches: Vec<Stretch>,
    /// Without counters, the slot that says that a branch was taken, as `[branch id, slot]`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub taken: Vec<[u32; 2]>,
}

/// Straight-line code. It ran if one of its slots is set, one of its branches was taken, or a
/// stretch that can only come after it ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stretch {
    /// The index of the earlier stretch that it can only come after.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<Place>,
    /// The functions that have code in it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub slots: Vec<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub branches: Vec<u32>,
}

impl Probes {
    /// How many `__witness_brval_N` globals the module has.
    pub fn words(&self) -> u32 {
        build!(current::Probes { storage: self.storage, slots: self.slots }).words()
    }

    /// Lays the values of those globals out as the trace memory would be.
    pub fn trace_from_words(&self, words: &[u32]) -> Vec<u8> {
        current::Probes::default().trace_from_words(words)
    }

    /// Adds to `seen` what one row recorded. `trace` has a byte per slot, or is empty if there is none.
    /// `counts` says how often each of [`Probes::branches`] was taken in the row, or is empty.
    pub fn decode(&self, inventory: &Inventory, trace: &[u8], counts: &[u64], seen: &mut Observation) -> Result<()> {
        let mut all = seen.up();
        let decoded = self.up().decode(&inventory.up(), trace, counts, &mut all);
        *seen = Folding::default().observation(&all);
        decoded
    }

    fn down(probes: &current::Probes, folding: &Folding) -> Self {
        let mut old: Self = cast(probes);
        for (stretch, segment) in old.stretches.iter_mut().zip(&probes.segments) {
            stretch.branches.extend(segment.choices.iter().filter_map(|&choice| folding.branch(choice)));
        }
        old
    }
}

impl Up for Probes {
    type Current = current::Probes;
    fn up(&self) -> Self::Current {
        let segment = |Stretch { after, lines, functions, slots, branches }| {
            let (branches, choices) = branches.into_iter().partition(|&id| id < self.branches.end);
            build!(current::Segment { after, lines, functions, slots, branches, choices })
        };
        let Self { storage, slots, branches, counters, paths, stretches, taken } = self.clone();
        let segments = stretches.into_iter().map(segment).collect();
        build!(current::Probes { storage, slots, branches, counters, paths, segments, taken })
    }
}

/// Through today's type, which tells the arms from the counted branches.
impl Serialize for Probes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.up().serialize(serializer)
    }
}

impl Up for Manifest {
    type Current = current::Manifest;
    fn up(&self) -> Self::Current {
        cast(self)
    }
}

impl Down<current::Manifest> for Manifest {
    fn down(manifest: &current::Manifest) -> Self {
        let folding = Folding::of_manifest(manifest);
        let binary = |binary: &current::Binary| Binary {
            original: binary.original.clone(),
            instrumented: binary.instrumented.clone(),
            cores: binary.cores.iter().map(|probes| Probes::down(probes, &folding)).collect(),
        };
        Self {
            format_version: format_down(manifest.format_version),
            witness_version: manifest.witness_version.clone(),
            module: manifest.module.clone(),
            subjects: manifest.subjects.clone(),
            producers: manifest.producers.clone(),
            branches: [cast(&manifest.branches), folding.branches.clone()].concat(),
            inventory: folding.inventory(&manifest.inventory),
            binaries: manifest.binaries.iter().map(binary).collect(),
            debug_paths: manifest.debug_paths.clone(),
        }
    }
}
