//! Takes the descriptions of the standard library's types and functions out of a module. They are most of its bytes.
//!
//! Its line tables stay, so its code is still known to be the toolchain's. No code changes.

use anyhow::Result;
use gimli::AttributeValue;
use wasm_encoder::{CustomSection, Module, RawSection};
use wasmparser::{Parser, Payload};

use crate::internal::run::dwarf_of;

/// Where rustc says that its own library was compiled.
const LIBRARY_FOLDERS: [&str; 2] = ["/rustc/", "/rust/deps/"];
/// They point into the descriptions.
const INDEXES: [&str; 4] = [".debug_pubnames", ".debug_pubtypes", ".debug_names", ".debug_aranges"];
const LENGTH_BYTES: usize = 4;

/// Gives the module as it is if its own units point into the library's, as they do after link-time optimisation.
pub fn trim(module: Vec<u8>) -> Result<Vec<u8>> {
    let Some((info, strings)) = kept_parts(&module)?.filter(|_| !Parser::is_component(&module)) else {
        return Ok(module);
    };
    let mut trimmed = Module::new();
    for payload in Parser::new(0).parse_all(&module) {
        let payload = payload?;
        let name = if let Payload::CustomSection(section) = &payload { section.name() } else { "" };
        let replaced = |data| CustomSection { name: name.into(), data };
        match (name, payload.as_section()) {
            (".debug_info", _) => trimmed.section(&replaced(info.as_slice().into())),
            (".debug_str", _) => trimmed.section(&replaced(strings.as_slice().into())),
            (_, Some((id, range))) if !INDEXES.contains(&name) => {
                trimmed.section(&RawSection { id, data: &module[range] })
            }
            _ => continue,
        };
    }
    Ok(trimmed.finish())
}

/// The units, with only the root entry of the library's, and the strings, with zeros in place of those not used.
fn kept_parts(module: &[u8]) -> Result<Option<(Vec<u8>, Vec<u8>)>> {
    let (dwarf, _) = dwarf_of(module)?;
    let [all_info, all_strings] = [gimli::Section::reader(&dwarf.debug_info), gimli::Section::reader(&dwarf.debug_str)]
        .map(|section| section.slice());
    let (mut info, mut strings) = (Vec::new(), vec![0; all_strings.len()]);
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let unit = dwarf.unit(header)?;
        let folder = unit.comp_dir.map(|folder| folder.to_string_lossy()).unwrap_or_default();
        // A library that was built from source has its packages in the cache, optimised at link time.
        let is_library = LIBRARY_FOLDERS.iter().any(|own| folder.starts_with(own))
            || folder.contains("/registry/src/") && points_outside(&unit)?;
        let (mut entries, mut kept) = (unit.entries(), unit.header.length_including_self());
        while let Some(entry) = entries.next_dfs()? {
            if is_library && entry.depth() > 0 {
                kept = entry.offset().0;
                break;
            }
            for value in entry.attrs().iter().map(|attribute| attribute.value()) {
                if matches!(value, AttributeValue::DebugInfoRef(_)) || unit.header.format() != gimli::Format::Dwarf32 {
                    return Ok(None);
                }
                let text = dwarf.attr_string(&unit, value).map_or(&[][..], |text| text.slice());
                if let Some(at) = text.first().and_then(|first| all_strings.element_offset(first)) {
                    strings[at..at + text.len()].copy_from_slice(text);
                }
            }
        }
        let own = &all_info[unit.header.offset().0..][LENGTH_BYTES..kept];
        // A zero ends the root's children.
        let end: &[u8] = if kept < unit.header.length_including_self() { &[0] } else { &[] };
        info.extend([&((own.len() + end.len()) as u32).to_le_bytes(), own, end].concat());
    }
    Ok(Some((info, strings)))
}

fn points_outside(unit: &gimli::Unit<impl gimli::Reader>) -> Result<bool> {
    let mut entries = unit.entries();
    while let Some(entry) = entries.next_dfs()? {
        if entry.attrs().iter().any(|attribute| matches!(attribute.value(), AttributeValue::DebugInfoRef(_))) {
            return Ok(true);
        }
    }
    Ok(false)
}
