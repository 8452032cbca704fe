//! Takes the source positions from functions that a tool made, and that only claim to lie in the user's files.
//!
//! It marks their addresses as the linker marks those of the functions that it drops. No code changes.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use anyhow::Result;
use gimli::{AttributeValue, constants as dw};

use super::{load_from_bytes, units};

const DROPPED: [u8; 4] = [0xff; 4];
/// `DW_LNE_set_address`, before four bytes of address.
const SET_ADDRESS: [u8; 3] = [0, 5, 2];

/// `is_made` gets the names on the way to a function: its crate, its modules or types, its own, and its symbol.
pub fn unplace(module: &[u8], is_made: impl Fn(&[String]) -> bool) -> Result<Vec<u8>> {
    let ((dwarf, _), mut edited) = (load_from_bytes(module)?, module.to_vec());
    // Replaces the first address within `code` that follows `prefix` in `part` of the module.
    let mut drop_in = |part: &[u8], prefix: &[u8], code: Range<u64>| {
        let is_ours =
            |at: &usize| part[*at..].first_chunk().is_some_and(|word| code.contains(&u32::from_le_bytes(*word).into()));
        if let Some(at) = memchr::memmem::find_iter(part, prefix).map(|at| at + prefix.len()).find(is_ours) {
            let at = part.as_ptr().addr() - module.as_ptr().addr() + at;
            edited[at..at + DROPPED.len()].copy_from_slice(&DROPPED);
        }
    };
    for unit in units(&dwarf) {
        let unit = unit?;
        // Each compiled function's entry, address and size, with an entry that has code in it.
        let (mut made, mut uses, mut path, mut function) = (HashSet::new(), Vec::new(), Vec::new(), None);
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            let Some(depth) = usize::try_from(entry.depth() - 1).ok() else { continue };
            let name = entry.attr_value(dw::DW_AT_name).and_then(|name| dwarf.attr_string(&unit, name).ok());
            path.truncate(depth);
            path.push(name.map(|name| name.to_string_lossy().into_owned()).unwrap_or_default());
            if entry.tag() == dw::DW_TAG_subprogram {
                let symbol = entry.attr_value(dw::DW_AT_linkage_name).and_then(|it| dwarf.attr_string(&unit, it).ok());
                let symbol = symbol.map(|symbol| format!("{:#}", rustc_demangle::demangle(&symbol.to_string_lossy())));
                made.extend(is_made(&[&path[..], symbol.as_slice()].concat()).then_some(entry.offset()));
                let Some(AttributeValue::Addr(address)) = entry.attr_value(dw::DW_AT_low_pc) else { continue };
                let size = entry.attr_value(dw::DW_AT_high_pc).and_then(|size| size.udata_value()).unwrap_or(1);
                function = Some((entry.offset(), address, size));
            } else if entry.tag() != dw::DW_TAG_inlined_subroutine {
                continue;
            }
            let referred = [dw::DW_AT_specification, dw::DW_AT_abstract_origin].map(|link| entry.attr_value(link));
            let referred = referred
                .into_iter()
                .filter_map(|to| if let Some(AttributeValue::UnitRef(to)) = to { Some(to) } else { None });
            uses.extend(referred.chain([entry.offset()]).filter_map(|used| Some((function?, used))));
        }
        // An inlined method refers to its declaration through one more entry.
        let declared_by = |used| match unit.entry(used).ok()?.attr_value(dw::DW_AT_specification)? {
            AttributeValue::UnitRef(declaration) => Some(declaration),
            _ => None,
        };
        let is_made =
            |&(_, used): &(_, _)| made.contains(&used) || declared_by(used).is_some_and(|at| made.contains(&at));
        let dropped: BTreeSet<_> = uses.into_iter().filter(is_made).map(|(function, _)| function).collect();
        for (entry, address, size) in dropped {
            // The address is the first attribute, after a code of one or two bytes.
            let bytes = unit.header.range_from(entry..)?.slice();
            drop_in(&bytes[..bytes.len().min(6)], &[], address..address + 1);
            if let Some(program) = &unit.line_program {
                drop_in(program.header().raw_program_buf().slice(), &SET_ADDRESS, address..address + size);
            }
        }
    }
    Ok(edited)
}
