//! Compares two binaries section by section, as stripping leaves them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use wasmparser::{Parser, Payload};

/// Stand for the start and the end of a module or a component, so that nesting is compared too.
const START: u8 = 0xfe;
const END: u8 = 0xff;
const NAMES: [&str; 14] = [
    "custom",
    "type",
    "import",
    "function",
    "table",
    "memory",
    "global",
    "export",
    "start",
    "element",
    "code",
    "data",
    "data count",
    "tag",
];

/// The contents of a binary's sections, with those of the modules in it. Tools differ in how they write the sizes.
#[derive(Default)]
pub struct Sections<'a> {
    standard: Vec<(u8, &'a [u8])>,
    custom: BTreeMap<&'a str, Vec<&'a [u8]>>,
}

impl<'a> Sections<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let mut found = Self::default();
        for payload in Parser::new(0).parse_all(bytes) {
            match payload? {
                Payload::Version { range, .. } => found.standard.push((START, &bytes[range])),
                Payload::End(_) => found.standard.push((END, &[])),
                Payload::ModuleSection { .. } | Payload::ComponentSection { .. } => {}
                Payload::CustomSection(section) => found.custom.entry(section.name()).or_default().push(section.data()),
                other => {
                    if let Some((id, range)) = other.as_section() {
                        found.standard.push((id, bytes.get(range).context("a section is cut short")?));
                    }
                }
            }
        }
        Ok(found)
    }

    /// Whether an engine is given the same by both.
    pub fn runs_as(&self, other: &Self) -> bool {
        self.standard == other.standard
    }

    /// The custom sections that only one has, or that differ.
    pub fn differing_custom(&self, other: &Self) -> Vec<&'a str> {
        let names: BTreeSet<&str> = self.custom.keys().chain(other.custom.keys()).copied().collect();
        names.into_iter().filter(|name| self.custom.get(name) != other.custom.get(name)).collect()
    }

    /// The names of its sections that `whole` does not have.
    pub(super) fn foreign_to(&self, whole: &Self) -> Vec<&'static str> {
        let foreign = self.standard.iter().filter(|section| !whole.standard.contains(section));
        let ids: BTreeSet<u8> = foreign.map(|(id, _)| *id).collect();
        ids.into_iter().map(|id| NAMES.get(usize::from(id)).copied().unwrap_or("header")).collect()
    }

    pub(super) fn build_id(&self) -> Option<&[&'a [u8]]> {
        self.custom.get("build_id").map(Vec::as_slice)
    }
}
