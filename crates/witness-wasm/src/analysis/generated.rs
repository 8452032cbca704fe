//! Tells code that no one wrote: the standard derives, macros that the verdict names, and the compiler's own.

use witness_core::model::GeneratedKind;
use witness_outline::index::{PrimaryMap, each};
use witness_outline::tree::Purpose;
use witness_outline::{Construct, Point, is_standard_derive};

use super::Generator;
use crate::read::{BlockId, Compiled, FrameId, OpId};
use crate::sources::{Sources, is_generated};

impl Generator {
    fn new(kind: GeneratedKind, name: &str) -> Self {
        Self { kind, name: name.to_owned() }
    }
}

/// It drops a future's variables at the positions where they were made.
pub fn is_drop_glue(function: &Compiled) -> bool {
    function.name().starts_with("core::ptr::drop_in_place")
}

/// What made all of each frame, if anything did.
pub fn frame_generators(function: &Compiled, sources: &Sources) -> PrimaryMap<FrameId, Option<Generator>> {
    let mut found: PrimaryMap<FrameId, Option<Generator>> = function.frames().map(|_| None).collect();
    if is_drop_glue(function) && function.is_unoptimised && !sources.scope.is_everything() {
        found[FrameId::FIRST] = Some(Generator::new(GeneratedKind::Compiler, "dropping a future"));
    }
    if !function.habits.has_derives {
        return found;
    }
    for op in function.code.ops.keys().filter(|&op| function.changes_origin(op)) {
        let origin = function.origins[op];
        if found[origin.frame].is_none() {
            found[origin.frame] = origin.position.and_then(|point| exempt_derive(sources, point));
        }
    }
    found
}

/// The derive at `point`, if it is a standard one or the verdict names it.
fn exempt_derive(sources: &Sources, point: Point) -> Option<Generator> {
    let outline = sources.outline(point.file)?;
    let derive_at = |at: Point| {
        outline.constructs_at(at).find_map(|(_, construct)| match construct {
            Construct::Derive(name) => Some(name),
            _ => None,
        })
    };
    // A function's last instruction lies just past the derive's name.
    let name = derive_at(point).or_else(|| derive_at(Point { column: point.column.checked_sub(1)?, ..point }))?;
    if is_standard_derive(name) {
        Some(Generator::new(GeneratedKind::Derive, name))
    } else {
        is_generated(sources.premises, name).then(|| Generator::new(GeneratedKind::Macro, name))
    }
}

/// The macro that the verdict names, if the code at `point` is its own.
pub fn named_macro(sources: &Sources, point: Point) -> Option<Generator> {
    if sources.premises.generated.is_empty() {
        return None;
    }
    let file = sources.file(point.file);
    let defined = file.generated.iter().find(|(extent, _)| extent.contains(&point)).map(|(_, name)| name);
    let used = || {
        file.outline.as_ref()?.constructs_at(point).find_map(|(_, construct)| match construct {
            Construct::Macro(name) if is_generated(sources.premises, name) => Some(name),
            _ => None,
        })
    };
    defined.or_else(used).map(|name| Generator::new(GeneratedKind::Macro, name))
}

/// What a branch that the source does not explain is for, if it lies where the compiler is known to add one.
pub fn compiler_branch(function: &Compiled, sources: &Sources, op: OpId) -> Option<Generator> {
    let purpose = if is_filling_loop(function, op) {
        "the loop that fills an array"
    } else if is_longjmp_dispatch(function, op) {
        "`longjmp` dispatch"
    } else {
        // The branches of a loop that the compiler adds have no line, nor has the guard that starts a variable's initializer.
        let earlier = each(OpId::FIRST..op.next()).rev();
        let point = earlier.chain(function.code.ops.keys()).find_map(|near| function.position(near))?;
        let explains =
            |name: &str| function.code.kind(op).is_site() || Purpose::WITH_LOGIC.iter().any(|own| own.name() == name);
        sources.outline(point.file)?.constructs_at(point).find_map(|(_, construct)| match construct {
            Construct::Compiler(purpose) if explains(purpose) => Some(*purpose),
            _ => None,
        })?
    };
    Some(Generator::new(GeneratedKind::Compiler, purpose))
}

/// Each loop that rustc makes from the source has a position, so the test of one without is its own.
fn is_filling_loop(function: &Compiled, op: OpId) -> bool {
    let (code, flow) = (&function.code, &function.flow);
    let is_described_rust = function.habits.places_branch_on_condition && function.frame(FrameId::FIRST).is_some();
    if !is_described_rust || function.position(op).is_some() {
        return false;
    }
    let test = code.block_of(op);
    let straight_predecessor =
        |&block: &BlockId| Some(flow.only_entry(block)?.from).filter(|&from| code.only_successor(from).is_some());
    let mut entries = std::iter::successors(Some(test), straight_predecessor).flat_map(|block| &flow.incoming[block]);
    entries.any(|edge| edge.from >= test)
}

/// LLVM puts it at the start of the function's first line.
fn is_longjmp_dispatch(function: &Compiled, op: OpId) -> bool {
    let (Some(at), Some(declared)) = (function.position(op), function.declared(FrameId::FIRST)) else { return false };
    at.column <= 1 && at.line == declared.line && function.calls("__wasm_setjmp_test")
}
