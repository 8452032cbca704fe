//! Puts planned probes into a module. A function or a section that they do not touch is copied as it is.

use std::collections::HashMap;

use anyhow::{Context, Result};
use rayon::prelude::*;
use wasm_encoder::{CodeSection, Encode, RawSection, Section as _, SectionId};
use wasmparser::{BinaryReader, Parser, ValidPayload, Validator};
use witness_core::model::Probes;

use super::Probe;
use super::body::{Placed, with_probes};
use super::recording::{Additions, Recording};
use crate::read::{HEADER_BYTES, Module, Section, features};
use witness_io::parallel::in_order;

/// The starts of the names of the sections that point at instructions.
const DEBUG_SECTIONS: [&str; 4] = [".debug_", "sourceMappingURL", "external_debug_info", "metadata.code."];
/// The parts of the name section that name locals and labels.
const STALE_NAMES: [u8; 2] = [2, 3];
/// The standard sections up to the code, in the order in which they must come.
const ORDER: [SectionId; 12] = {
    use SectionId::*;
    [Type, Import, Function, Table, Memory, Tag, Global, Export, Start, Element, DataCount, Code]
};

pub fn rewrite(original: &Module, probes: &Probes, plans: &[Placed]) -> Result<Vec<u8>> {
    if probes.slots == 0 && probes.branches.is_empty() {
        // Its debug information would still be true, but evidence holds that in the original already.
        let kept = original.sections.iter().filter(|section| !is_debug_information(section));
        let parts = std::iter::once(0..HEADER_BYTES).chain(kept.map(|section| section.range.clone()));
        return Ok(parts.map(|range| &original.bytes[range]).collect::<Vec<_>>().concat());
    }
    let chosen = plans.iter().flat_map(|placed| {
        placed.plan.edits.iter().filter_map(|edit| match edit.probe {
            Probe::Finish { first, count, .. } => Some(placed.first_slot + first..placed.first_slot + first + count),
            _ => None,
        })
    });
    let recording =
        Recording::new(probes, original.counts, chosen, plans.iter().map(|placed| placed.plan.parked).sum());
    let edit = |placed: &Placed| {
        let body = &original.bodies[placed.function as usize - original.imports.len()];
        Ok((placed.function, with_probes(original, body, placed, &recording)?))
    };
    let edited: HashMap<u32, Vec<u8>> =
        plans.par_iter().filter(|placed| !placed.plan.edits.is_empty()).map(edit).collect::<Result<_>>()?;

    let (additions, mut code) = (recording.additions(), CodeSection::new());
    for body in &original.bodies {
        code.raw(edited.get(&body.index()).map_or(body.code.as_bytes(), Vec::as_slice));
    }
    additions.bodies.iter().for_each(|body| _ = code.function(body));
    let output = join_sections(original, &additions, &code)?;
    validate(&output, |function| edited.contains_key(&function)).context("it would not be valid with its probes")?;
    Ok(output)
}

fn is_debug_information(section: &Section) -> bool {
    section.custom.is_some_and(|(name, _)| DEBUG_SECTIONS.iter().any(|start| name.starts_with(start)))
}

fn join_sections(original: &Module, additions: &Additions, code: &CodeSection) -> Result<Vec<u8>> {
    let rank = |id: u8| ORDER.iter().position(|&known| known as u8 == id).unwrap_or(ORDER.len());
    let Additions { types, functions, memories, globals, exports, .. } = additions;
    let added = [encoded(types), encoded(functions), encoded(memories), encoded(globals), encoded(exports)];
    // A vector's length follows the section's id and size.
    let mut added = added.iter().filter(|section| section[1..] != [1, 0]).peekable();
    let mut output = original.bytes[..HEADER_BYTES].to_vec();
    for Section { custom, range } in original.sections.iter().filter(|section| !is_debug_information(section)) {
        let own = &original.bytes[range.clone()];
        match custom {
            // A malformed name section does not make a module invalid.
            Some(("name", names)) => output.extend(lasting_names(names).unwrap_or_default()),
            Some(_) => output.extend(own),
            None => {
                while let Some(missing) = added.next_if(|section| rank(section[0]) < rank(own[0])) {
                    output.extend(missing);
                }
                match added.next_if(|section| section[0] == own[0]) {
                    Some(more) => append_both(own, more, &mut output)?,
                    None if own[0] == code.id() => code.append_to(&mut output),
                    None => output.extend(own),
                }
            }
        }
    }
    Ok(output)
}

fn encoded(section: &impl wasm_encoder::Section) -> Vec<u8> {
    let mut bytes = Vec::new();
    section.append_to(&mut bytes);
    bytes
}

/// Writes one section with the entries of two.
fn append_both(first: &[u8], second: &[u8], output: &mut Vec<u8>) -> Result<()> {
    let (mut count, mut entries) = (0, Vec::<u8>::new());
    for section in [first, second] {
        let mut contents = BinaryReader::new(&section[1..], 0).read_reader()?;
        count += contents.read_var_u32()?;
        entries.extend(contents.read_bytes(contents.bytes_remaining())?);
    }
    let mut data = Vec::new();
    count.encode(&mut data);
    data.extend(entries);
    RawSection { id: first[0], data: &data }.append_to(output);
    Ok(())
}

fn lasting_names(names: &[u8]) -> Result<Vec<u8>> {
    let (mut parts, mut kept) = (BinaryReader::new(names, 0), Vec::new());
    while !parts.eof() {
        let (start, id) = (parts.current_position(), parts.read_u8()?);
        parts.read_reader()?;
        if !STALE_NAMES.contains(&id) {
            kept.extend(&names[start..parts.current_position()]);
        }
    }
    Ok(encoded(&wasm_encoder::CustomSection { name: "name".into(), data: kept.into() }))
}

/// The bodies that were not edited have been validated before.
fn validate(module: &[u8], is_edited: impl Fn(u32) -> bool) -> Result<()> {
    let (mut validator, mut parser, mut bodies) =
        (Validator::new_with_features(features()), Parser::new(0), Vec::new());
    parser.set_features(features());
    for payload in parser.parse_all(module) {
        if let ValidPayload::Func(function, body) = validator.payload(&payload?)?
            && is_edited(function.index)
        {
            bodies.push((function, body));
        }
    }
    in_order(
        bodies.into_par_iter().map(|(function, body)| function.into_validator(Default::default()).validate(&body)),
    )?;
    Ok(())
}
