//! Tells code that no one wrote: the standard derives, macros that the verdict names, and the compiler's own.

use witness_core::model::GeneratedKind;

use super::Generator;
use crate::files::{Sources, is_generated};
use crate::read::{Compiled, Edge};
use witness_outline::{Construct, Point, split_path};

const FILLING_LOOP: &str = "the loop that fills an array";

const STANDARD_DERIVES: [&str; 9] =
    ["Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd"];

/// It drops a future's variables at the positions where they were made.
pub fn is_drop_glue(function: &Compiled) -> bool {
    function.name().starts_with("core::ptr::drop_in_place")
}

/// What made all of each frame, if anything did.
pub fn frame_generators(function: &Compiled, sources: &Sources) -> Vec<Option<Generator>> {
    let mut found = vec![None; function.frames.len().max(1)];
    if is_drop_glue(function) && function.is_unoptimised && !sources.scope.is_everything() {
        found[0] = Some((GeneratedKind::Compiler, "dropping a future".to_owned()));
    }
    for same in function.origins.chunk_by(|a, b| a == b).take_while(|_| function.habits.has_derives) {
        let (frame, Some(point)) = (same[0].frame, same[0].position) else { continue };
        // A function's last instruction lies just past the derive's name.
        let derive = |at: Point| {
            sources
                .outline(at.file)?
                .constructs_at(at)
                .find_map(|(_, construct)| if let Construct::Derive(name) = construct { Some(name) } else { None })
        };
        let Some(name) = derive(point).or_else(|| derive(Point { column: point.column.checked_sub(1)?, ..point }))
        else {
            continue;
        };
        let is_standard = matches!(split_path(name), ("" | "clone" | "cmp" | "default" | "fmt" | "hash" | "marker", last) if STANDARD_DERIVES.contains(&last));
        let kind = if is_standard {
            Some(GeneratedKind::Derive)
        } else {
            is_generated(sources.premises, name).then_some(GeneratedKind::Macro)
        };
        found[frame] = found[frame].take().or(kind.map(|kind| (kind, name.clone())));
    }
    found
}

/// The macro that the verdict names, if the code at `point` is its own.
pub fn named_macro(sources: &Sources, point: Point) -> Option<Generator> {
    let file = Some(sources.file(point.file)).filter(|_| !sources.premises.generated.is_empty())?;
    let defined = file.generated.iter().find(|(extent, _)| extent.contains(&point)).map(|(_, name)| name);
    let is_named = |(_, construct): &&(_, Construct)| matches!(construct, Construct::Macro(name) if is_generated(sources.premises, name));
    let used = || {
        file.outline
            .as_ref()?
            .constructs_at(point)
            .find(is_named)
            .and_then(|(_, construct)| if let Construct::Macro(name) = construct { Some(name) } else { None })
    };
    defined.or_else(used).map(|name| (GeneratedKind::Macro, name.clone()))
}

/// What a branch that the source does not explain is for, if it lies where the compiler is known to add one.
pub fn compiler_branch(function: &Compiled, sources: &Sources, op: usize) -> Option<Generator> {
    if let Some(purpose) = known_by_shape(function, op) {
        return Some((GeneratedKind::Compiler, purpose.to_owned()));
    }
    // The branches of a loop that the compiler adds have no line.
    let point = (0..=op).rev().find_map(|earlier| function.position(earlier))?;
    let mut around = sources.outline(point.file)?.constructs_at(point);
    around.find_map(|(_, construct)| {
        if let Construct::Compiler(purpose) = construct {
            Some((GeneratedKind::Compiler, (*purpose).to_owned()))
        } else {
            None
        }
    })
}

fn known_by_shape(function: &Compiled, op: usize) -> Option<&'static str> {
    let (code, block) = (&function.code, function.code.ops[op].block);
    match function.position(op) {
        // Each loop that rustc makes from the source has a position.
        None if function.habits.places_branch_on_condition && !function.frames.is_empty() => {
            let goes_round = |edge: &Edge| edge.from >= block;
            let entries = std::iter::successors(Some(block), |&block| {
                function.flow.only_entry(block).map(|edge| edge.from).filter(|&from| code.blocks[from].next.len() == 1)
            });
            entries.flat_map(|block| &function.flow.incoming[block]).any(goes_round).then_some(FILLING_LOOP)
        }
        // LLVM puts it at the start of the function's first line.
        Some(at) if at.column <= 1 && function.routine(0)?.declared?.line == at.line => (0..code.ops.len())
            .any(|op| function.callee(op) == Some("__wasm_setjmp_test"))
            .then_some("`longjmp` dispatch"),
        _ => None,
    }
}
