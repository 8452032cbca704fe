//! All that reads or edits DWARF. This file loads it and lists its units, and each other file answers one question.

mod declarations;
mod descriptions;
mod enums;
mod info;
mod line_table;
mod load;
mod paths;
pub mod signatures;
mod trim;
mod unplace;
mod variables;

use std::collections::HashMap;

use anyhow::Result;
pub use declarations::{Declaration, declarations};
pub use descriptions::Descriptions;
use gimli::{EndianSlice, LittleEndian};
pub use info::*;
pub use line_table::LineTable;
pub use paths::{DebugPath, UnitPaths, is_absolute, join_paths, unit_paths};
pub use trim::trim;
pub use unplace::unplace;
pub use variables::Variable;
use wasmparser::{Parser, Payload};

type Reader<'a> = EndianSlice<'a, LittleEndian>;
type Dwarf<'a> = gimli::Dwarf<Reader<'a>>;
type Entry<'a> = gimli::DebuggingInformationEntry<Reader<'a>>;
type UnitRef<'u, 'a> = gimli::UnitRef<'u, Reader<'a>>;

/// `custom_section` gives the contents of a custom section by its name.
fn load<'a>(custom_section: impl Fn(&str) -> Option<&'a [u8]>) -> gimli::Result<Dwarf<'a>> {
    gimli::Dwarf::load(|id| Ok(EndianSlice::new(custom_section(id.name()).unwrap_or_default(), LittleEndian)))
}

/// The debug information of a module that is not otherwise read, and the offset at which its addresses start.
fn load_from_bytes(module: &[u8]) -> Result<(Dwarf<'_>, usize)> {
    let mut sections = HashMap::new();
    let mut code_start = 0;
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::CustomSection(section) => _ = sections.insert(section.name(), section.data()),
            Payload::CodeSectionStart { range, .. } => code_start = range.start,
            _ => {}
        }
    }
    Ok((load(|name| sections.get(name).copied())?, code_start))
}

/// The compilation units, in order.
fn units<'a>(dwarf: &Dwarf<'a>) -> impl Iterator<Item = gimli::Result<gimli::Unit<Reader<'a>>>> {
    let mut headers = dwarf.units();
    std::iter::from_fn(move || headers.next().transpose()).map(|header| dwarf.unit(header?))
}
