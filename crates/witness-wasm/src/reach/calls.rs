//! Which instruction makes which call. Several calls can share a position, as the two of `pick(k)(3)` do.

use witness_outline::tree::Purpose;
use witness_outline::{CallId, Callee, Construct, Point};

use super::Credit;
use crate::fit::{Context, View};
use crate::read::{OpId, OpKind};
use crate::sources::InFile;

/// A call instruction, or the first op of a call that was inlined.
struct Made<'a> {
    op: OpId,
    name: Option<&'a str>,
}

/// `ops` are all of the frame's at `point`, in order. Gives those that show each call to be made.
pub fn pair_up(context: Context, view: &View, point: Point, ops: impl Iterator<Item = OpId>) -> Vec<(OpId, Credit)> {
    let (function, outline) = (context.function, context.sources.outlined(point.file));
    let calls: Vec<CallId> = outline.calls_in(&point.alone()).collect();
    let may_be_unwritten = may_hold_unwritten_calls(context, point);
    if calls.is_empty() && !may_be_unwritten {
        return Vec::new();
    }
    let credit = |(op, id): (OpId, CallId)| (op, Credit::Call(InFile { file: point.file, id }));
    let inlined_frame =
        |op: OpId| function.chain(op).take_while(|origin| origin.frame != view.frame).last().map(|origin| origin.frame);
    let ops = ops.filter(|&op| function.code.kind(op) != OpKind::Marker);
    let ops: Vec<OpId> = ops.filter(|&op| inlined_frame(op).is_some() || function.code.kind(op).is_call()).collect();
    let is_same_call = |&a: &OpId, &b: &OpId| inlined_frame(a).is_some() && inlined_frame(a) == inlined_frame(b);
    if let Some(&first) = calls.first()
        && matches!(outline.calls[first].callee, Callee::Spelt | Callee::SpeltAsConstructor)
    {
        let ops = ops.chunk_by(is_same_call).skip(outline.calls[first].preceded_by).collect::<Vec<_>>().concat();
        // Any of the rest shows the innermost call. The later of two instructions can only show less.
        let outer = ops.iter().rev().copied().zip(calls[1..].iter().rev().copied());
        let outer = outer.filter(|_| ops.len() >= calls.len() && ops.iter().all(|&op| inlined_frame(op).is_none()));
        return ops.iter().map(|&op| (op, first)).chain(outer).map(credit).collect();
    }
    let name = |op: OpId| inlined_frame(op).map_or(function.callee(op), |frame| Some(&function.routine(frame)?.name));
    let mut made: Vec<Made> = ops.chunk_by(is_same_call).map(|own| Made { op: own[0], name: name(own[0]) }).collect();

    // The compiler adds calls of its own, such as those of destructors. Names tell which are the source's, or else order does.
    let (mut pairs, mut unnamed) = (Vec::new(), Vec::new());
    for id in calls {
        let is_it = |own: &Made| {
            own.name.zip(outline.calls[id].callee.name()).is_some_and(|(compiled, written)| is_named(compiled, written))
        };
        match made.iter().position(is_it) {
            Some(index) => pairs.push((made.remove(index).op, id)),
            None => unnamed.push(id),
        }
    }
    let before = Point { column: point.column.saturating_sub(1), ..point };
    let calls_destructor = context.sources.file(point.file).text_at(before).is_some_and(|text| text.starts_with(b"~"));
    made.retain(|own| calls_destructor || own.name.is_none_or(|name| !name.contains("::~")));
    if made.len() < unnamed.len() {
        unnamed.retain(|&id| matches!(outline.calls[id].callee, Callee::Function(_)));
    }
    // The later of two instructions can only show less.
    let left_over = &made[..made.len().saturating_sub(unnamed.len())];
    pairs.extend(made.iter().rev().map(|own| own.op).zip(unnamed.into_iter().rev()));

    let is_repeated =
        |name: &str| outline.calls_in(&point.alone()).any(|id| outline.calls[id].callee.name() == Some(name));
    let is_counted = |name: &str| is_of_the_program(name) || is_repeated(name);
    let unlisted = left_over.iter().filter(|own| may_be_unwritten && own.name.is_none_or(is_counted));
    let unlisted = unlisted.zip(0..).map(|(own, rank)| (own.op, Credit::UnlistedCall(point, rank)));
    pairs.into_iter().map(credit).chain(unlisted).collect()
}

/// In C++, the text does not show every call: not `a + b` in a template, a conversion in `{a, b}`, or the `begin()` of a
/// range `for`. The calls that suspend a coroutine, leave a block or copy members are the compiler's.
fn may_hold_unwritten_calls(context: Context, point: Point) -> bool {
    let outline = context.sources.outlined(point.file);
    let is_compilers = |construct: &Construct| {
        [Purpose::Coroutine, Purpose::SpecialMember].iter().any(|own| *construct == Construct::Compiler(own.name()))
    };
    context.sources.file(point.file).is_cpp
        && outline.closing_brace_at(point).is_none()
        && !outline.constructs_at(point).any(|(_, construct)| is_compilers(construct))
        // Those of a default argument with decisions are listed where they are written.
        && !outline.default_logic.iter().any(|call| call.extent.start == point)
}

/// A function of C++ has its parameters in its name. clang calls others to copy an object, to guard a static variable or to
/// unwind, and `operator delete` if a constructor throws.
fn is_of_the_program(name: &str) -> bool {
    name.contains('(') && !name.contains("operator delete") && name != "std::terminate()"
}

/// Whether `compiled`, such as `ns::Queue<4>::empty() const`, is a function that the source calls `written`.
fn is_named(compiled: &str, written: &str) -> bool {
    compiled.match_indices(written).any(|(at, _)| {
        let (before, after) = (&compiled[..at], &compiled[at + written.len()..]);
        (before.is_empty() || before.ends_with([':', ' '])) && (after.is_empty() || after.starts_with(['(', '<', '[']))
    })
}
