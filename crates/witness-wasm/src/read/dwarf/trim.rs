//! Takes the descriptions of the standard library's types and functions out of a module. They are most of its bytes.
//!
//! The lines of its code that was linked stay, so that code is still known to be the toolchain's. No code changes.

use anyhow::Result;
use gimli::{AttributeValue, LineProgramHeader, Reader as _};
use wasm_encoder::{CustomSection, Module, RawSection};
use wasmparser::{Parser, Payload};

use super::{Reader, load_from_bytes, units};

/// Where rustc says that its own library was compiled.
const LIBRARY_FOLDERS: [&str; 2] = ["/rustc/", "/rust/deps/"];
/// They point into the descriptions.
const INDEXES: [&str; 4] = [".debug_pubnames", ".debug_pubtypes", ".debug_names", ".debug_aranges"];
const LENGTH_BYTES: usize = 4;

/// What is left of the sections that change.
struct Kept {
    /// The units, with only the root entry of the library's.
    info: Vec<u8>,
    /// These two have zeros in place of what is not used, so that nothing moves.
    strings: Vec<u8>,
    lines: Vec<u8>,
}

/// Gives the module as it is if its own units point into the library's, as they do after link-time optimisation.
pub fn trim(module: Vec<u8>) -> Result<Vec<u8>> {
    let Some(Kept { info, strings, lines }) = kept_parts(&module)?.filter(|_| !Parser::is_component(&module)) else {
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
            (".debug_line", _) => trimmed.section(&replaced(lines.as_slice().into())),
            (_, Some((id, range))) if !INDEXES.contains(&name) => {
                trimmed.section(&RawSection { id, data: &module[range] })
            }
            _ => continue,
        };
    }
    Ok(trimmed.finish())
}

fn kept_parts(module: &[u8]) -> Result<Option<Kept>> {
    let (dwarf, _) = load_from_bytes(module)?;
    let [all_info, all_strings] = [gimli::Section::reader(&dwarf.debug_info), gimli::Section::reader(&dwarf.debug_str)]
        .map(|section| section.slice());
    let (mut info, mut strings) = (Vec::new(), vec![0; all_strings.len()]);
    let all_lines = gimli::Section::reader(&dwarf.debug_line);
    let mut lines = all_lines.to_vec();
    for unit in units(&dwarf) {
        let unit = unit?;
        let folder = unit.comp_dir.map(|folder| folder.to_string_lossy()).unwrap_or_default();
        // A library that was built from source has its packages in the cache, optimised at link time.
        let is_library = LIBRARY_FOLDERS.iter().any(|own| folder.starts_with(own))
            || folder.contains("/registry/src/") && points_outside(&unit)?;
        if let Some(header) = unit.line_program.as_ref().map(|program| program.header()).filter(|_| is_library) {
            let program = header.raw_program_buf();
            blank_dropped_code(header, &mut lines[program.offset_from(*all_lines)..][..program.len()])?;
        }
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
    Ok(Some(Kept { info, strings, lines }))
}

/// Turns each sequence of a function that the linker dropped into one instruction of a vendor's, which readers skip.
fn blank_dropped_code(header: &LineProgramHeader<Reader>, program: &mut [u8]) -> Result<()> {
    let (mut rest, mut start, mut is_dropped) = (header.raw_program_buf(), 0, false);
    while !rest.is_empty() {
        match rest.read_u8()? {
            0 => {
                let length = rest.read_uleb128()?;
                let instruction = rest.split(length.try_into()?)?.slice();
                is_dropped |= instruction == [gimli::DW_LNE_set_address.0, 0xff, 0xff, 0xff, 0xff];
                if instruction == [gimli::DW_LNE_end_sequence.0] {
                    let end = program.len() - rest.len();
                    let sequence = &mut program[std::mem::replace(&mut start, end)..end];
                    if std::mem::take(&mut is_dropped) {
                        // A zero, a length that is padded to five bytes, and what it covers.
                        let length = (sequence.len() - 6) as u64;
                        sequence.fill(0);
                        (0..5).for_each(|at| {
                            sequence[1 + at] = (length >> (7 * at)) as u8 | if at < 4 { 0x80 } else { 0 }
                        });
                        sequence[6] = gimli::DW_LNE_lo_user.0;
                    }
                }
            }
            opcode if opcode == gimli::DW_LNS_fixed_advance_pc.0 => rest.skip(2)?,
            opcode => {
                let operands = header.standard_opcode_lengths().get(usize::from(opcode) - 1).copied().unwrap_or(0);
                (0..operands).try_for_each(|_| rest.skip_leb128())?;
            }
        }
    }
    Ok(())
}

fn points_outside(unit: &gimli::Unit<Reader>) -> Result<bool> {
    let mut entries = unit.entries();
    while let Some(entry) = entries.next_dfs()? {
        if entry.attrs().iter().any(|attribute| matches!(attribute.value(), AttributeValue::DebugInfoRef(_))) {
            return Ok(true);
        }
    }
    Ok(false)
}
