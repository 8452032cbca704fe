//! Tells unoptimised code from optimised. DWARF does not say, so the code must.

use std::collections::HashSet;

use rayon::prelude::*;
use wasmparser::Operator;

use witness_outline::FileId;
use witness_outline::index::{PrimaryMap, filled};

use super::{Body, DebugInfo, Module, UnitId};

/// What a function, or any function of a unit, shows.
#[derive(Clone, Copy, Default)]
struct Signs {
    /// LLVM emits `local.tee` only when it optimises.
    tees: bool,
    /// It sets a local and reads it straight back, which is what `local.tee` replaces.
    reads_back: bool,
    /// It begins by making a stack frame, and does so or sets a local to that frame's address.
    spills: bool,
    has_parameters: bool,
    has_branches: bool,
}

fn signs(body: &Body) -> wasmparser::Result<Signs> {
    let mut signs = Signs { has_parameters: body.validator().len_locals() > 0, ..Default::default() };
    let (mut just_set, mut has_frame, mut sets_frame) = (None, false, false);
    for (index, operator) in body.code.get_operators_reader()?.into_iter().enumerate() {
        let previous = just_set.take();
        match operator? {
            Operator::LocalTee { .. } => return Ok(Signs { tees: true, ..signs }),
            Operator::GlobalGet { .. } => has_frame |= index == 0,
            Operator::LocalSet { local_index } => {
                // After `global.get`, `i32.const` and `i32.sub`.
                sets_frame |= index == 3;
                just_set = Some(local_index);
            }
            Operator::LocalGet { local_index } => signs.reads_back |= previous == Some(local_index),
            Operator::BrIf { .. } | Operator::If { .. } | Operator::BrTable { .. } | Operator::Select => {
                signs.has_branches = true
            }
            _ => {}
        }
    }
    Ok(Signs { spills: has_frame && (signs.reads_back || sets_frame), ..signs })
}

/// Notes which compilation units are sure to have been compiled without optimisation.
pub fn note_unoptimised_units(module: &Module, debug: &mut DebugInfo) {
    let of_body = |body: &Body| Some((debug.unit_id_of(body.code.range())?, signs(body).ok()?));
    let mut by_unit: PrimaryMap<UnitId, Signs> = filled(debug.units.len(), Signs::default());
    for (unit, own) in module.bodies.par_iter().filter_map(of_body).collect::<Vec<_>>() {
        let all = &mut by_unit[unit];
        all.tees |= own.tees;
        all.reads_back |= own.reads_back;
        all.spills |= own.spills;
        all.has_parameters |= own.has_parameters;
        all.has_branches |= own.has_branches;
    }
    for (unit, signs) in debug.units.values_mut().zip(by_unit.values()) {
        let is_llvm = unit.producer.contains("clang") || unit.producer.contains("zig");
        // Unoptimised code keeps every parameter in its frame. Code without parameters or branches is the same either way.
        let is_plain = signs.spills || !signs.has_parameters && (signs.reads_back || !signs.has_branches);
        unit.is_unoptimised = is_llvm && is_plain && !signs.tees && !unit.has_optimiser_marks;
    }
}

/// The Rust files that have a function in a unit which is sure to be optimised.
pub fn optimised_rust_files(module: &Module, debug: &DebugInfo) -> HashSet<FileId> {
    let file = |body: &Body| {
        let unit = debug.unit_of(body.code.range())?;
        let declared = debug.routine_of(body.code.range())?.declared?;
        (unit.is_rust && unit.has_optimiser_marks).then_some(declared.file)
    };
    module.bodies.iter().filter_map(file).collect()
}
