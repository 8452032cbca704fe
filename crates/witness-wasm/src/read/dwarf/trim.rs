//! Takes the descriptions of the standard library's types and functions out of a module. They are most of its bytes.
//!
//! The lines of its code that was linked stay, so that code is still known to be the toolchain's. No code changes.

use anyhow::Result;
use gimli::{AttributeValue, DebugStrOffset, LineProgramHeader, Reader as _, Section};
use rustc_hash::FxHashMap;
use wasm_encoder::{CustomSection, Module, RawSection};
use wasmparser::{Parser, Payload};

use super::{Dwarf, Reader, load_from_bytes, units};

/// Where rustc says that its own library was compiled.
const LIBRARY_FOLDERS: [&str; 2] = ["/rustc/", "/rust/deps/"];
/// They point into the descriptions, and nothing needs them.
const INDEXES: [&str; 4] = [".debug_pubnames", ".debug_pubtypes", ".debug_names", ".debug_aranges"];
/// They point at strings or units too, so those could not move.
const UNHANDLED: [&str; 3] = [".debug_str_offsets", ".debug_types", ".debug_macro"];
/// Of a length or an offset.
const WORD_BYTES: usize = 4;

/// The sections that change, as far as they are written.
#[derive(Default)]
struct Trimmed {
    /// The units, with only the root entry of the library's.
    info: Vec<u8>,
    lines: Vec<u8>,
    strings: Vec<u8>,
    /// The new offset of each string, by its old one.
    moved: FxHashMap<usize, usize>,
}

/// Gives the module as it is if its own units point into the library's, as they do after link-time optimisation.
pub fn trim(module: Vec<u8>) -> Result<Vec<u8>> {
    let Some(Trimmed { info, lines, strings, .. }) = Trimmed::of(&module)? else { return Ok(module) };
    let mut trimmed = Module::new();
    for payload in Parser::new(0).parse_all(&module) {
        let payload = payload?;
        let name = if let Payload::CustomSection(section) = &payload { section.name() } else { "" };
        let replaced = |data| CustomSection { name: name.into(), data };
        match (name, payload.as_section()) {
            (".debug_info", _) => trimmed.section(&replaced(info.as_slice().into())),
            (".debug_str", _) => trimmed.section(&replaced(strings.as_slice().into())),
            (".debug_line", _) => trimmed.section(&replaced(lines.as_slice().into())),
            _ if UNHANDLED.contains(&name) => return Ok(module.clone()),
            (_, Some((id, range))) if !INDEXES.contains(&name) => {
                trimmed.section(&RawSection { id, data: &module[range] })
            }
            _ => continue,
        };
    }
    Ok(trimmed.finish())
}

impl Trimmed {
    fn of(module: &[u8]) -> Result<Option<Self>> {
        if Parser::is_component(module) {
            return Ok(None);
        }
        let (dwarf, mut trimmed) = (load_from_bytes(module)?.0, Self::default());
        for unit in units(&dwarf) {
            let unit = unit?;
            let folder = unit.comp_dir.map(|folder| folder.to_string_lossy()).unwrap_or_default();
            // A library that was built from source has its packages in the cache, optimised at link time.
            let is_library = LIBRARY_FOLDERS.iter().any(|own| folder.starts_with(own))
                || folder.contains("/registry/src/") && points_outside(&unit)?;
            let is_usual = unit.header.format() == gimli::Format::Dwarf32 && unit.header.version() < 5;
            if !is_usual || !trimmed.add_entries(&dwarf, &unit, is_library)? {
                return Ok(None);
            }
            if let Some(program) = &unit.line_program {
                trimmed.add_lines(&dwarf, program.header(), is_library)?;
            }
        }
        Ok(Some(trimmed))
    }

    /// The unit's lines must be added next. Returns false if an entry points into another unit.
    fn add_entries(&mut self, dwarf: &Dwarf, unit: &gimli::Unit<Reader>, only_root: bool) -> Result<bool> {
        let (mut entries, mut changes) = (unit.entries_raw(None)?, Vec::new());
        while !entries.is_empty() {
            for &attribute in entries.read_abbreviation()?.map_or(&[][..], |own| own.attributes()) {
                let at = entries.next_offset().0;
                match entries.read_attribute(attribute)?.raw_value() {
                    AttributeValue::DebugInfoRef(_) => return Ok(false),
                    AttributeValue::DebugStrRef(old) => changes.push((at, self.add_string(dwarf, old)?)),
                    AttributeValue::SecOffset(_) if attribute.name() == gimli::DW_AT_stmt_list => {
                        changes.push((at, self.lines.len()));
                    }
                    _ => {}
                }
            }
            if only_root {
                break;
            }
        }
        let mut kept = dwarf.debug_info.reader()[unit.header.offset().0..][..entries.next_offset().0].to_vec();
        changes.into_iter().for_each(|(at, offset)| set_word(&mut kept, at, offset));
        if only_root && entries.next_depth() > 0 {
            // A zero ends the root's children.
            kept.push(0);
        }
        self.info.extend(with_length(kept));
        Ok(true)
    }

    fn add_string(&mut self, dwarf: &Dwarf, old: DebugStrOffset) -> Result<usize> {
        let new = *self.moved.entry(old.0).or_insert(self.strings.len());
        if new == self.strings.len() {
            self.strings.extend(dwarf.string(old)?.slice());
            self.strings.push(0);
        }
        Ok(new)
    }

    fn add_lines(&mut self, dwarf: &Dwarf, header: &LineProgramHeader<Reader>, only_linked: bool) -> Result<()> {
        let (section, program) = (dwarf.debug_line.reader(), header.raw_program_buf());
        let mut kept = section[header.offset().0..program.offset_from(*section)].to_vec();
        kept.extend(if only_linked { linked_sequences(header)?.concat() } else { program.to_vec() });
        self.lines.extend(with_length(kept));
        Ok(())
    }
}

fn set_word(bytes: &mut [u8], at: usize, value: usize) {
    bytes[at..at + WORD_BYTES].copy_from_slice(&(value as u32).to_le_bytes());
}

/// A unit and a line program each start with the length of their rest.
fn with_length(mut bytes: Vec<u8>) -> Vec<u8> {
    let length = bytes.len() - WORD_BYTES;
    set_word(&mut bytes, 0, length);
    bytes
}

/// The instructions for each function that the linker kept. It gives the others the address -1.
fn linked_sequences<'a>(header: &LineProgramHeader<Reader<'a>>) -> Result<Vec<&'a [u8]>> {
    let mut rest = header.raw_program_buf();
    let (mut sequences, mut start, mut is_dropped) = (Vec::new(), rest.slice(), false);
    while !rest.is_empty() {
        match rest.read_u8()? {
            0 => {
                let length = rest.read_uleb128()?;
                let instruction = rest.split(length.try_into()?)?.slice();
                is_dropped |= instruction == [gimli::DW_LNE_set_address.0, 0xff, 0xff, 0xff, 0xff];
                if instruction == [gimli::DW_LNE_end_sequence.0] {
                    if !is_dropped {
                        sequences.push(&start[..start.len() - rest.len()]);
                    }
                    (start, is_dropped) = (rest.slice(), false);
                }
            }
            opcode if opcode == gimli::DW_LNS_fixed_advance_pc.0 => rest.skip(2)?,
            opcode => {
                let operands = header.standard_opcode_lengths().get(usize::from(opcode) - 1).copied().unwrap_or(0);
                (0..operands).try_for_each(|_| rest.skip_leb128())?;
            }
        }
    }
    Ok(sequences)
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
