//! Branches that only the compiler adds. Whatever is uncertain is left to be a condition.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::read::{Compiled, Edge, Kind, Sink};

/// Parts of the names of routines that no source code calls.
const CHECK_ROUTINES: [&str; 7] = [
    "core::panicking::panic_const::",
    "core::panicking::panic_bounds_check",
    "core::panicking::panic_misaligned_pointer_dereference",
    "core::panicking::panic_null_pointer_dereference",
    "core::panicking::panic_invalid_enum_construction",
    "__ubsan_handle_",
    "__stack_chk_fail",
];
/// Zig's safety checks call these, under `debug.FullPanic(…).`.
const ZIG_CHECKS: [&str; 8] = [
    "integerOverflow",
    "integerOutOfBounds",
    "outOfBounds",
    "divideByZero",
    "shlOverflow",
    "shiftRhsTooBig",
    "incorrectAlignment",
    "corruptSwitch",
];

/// clang puts the test of `do { … } while` on the brace.
static WHILE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\A(\s|//.*|#.*|/\*(?s:.*?)\*/)*while\b").expect("valid"));

/// How many blocks a walk along straight-line code looks at.
const MAX_WALK: usize = 64;

pub struct Guard {
    pub routine: String,
    /// An arm on which the program is sure to go on.
    pub passes: Option<usize>,
}

/// By op.
#[derive(Default)]
pub struct Guards(pub BTreeMap<usize, Guard>);

impl Guards {
    /// `text_at` gives the source from an op's position on.
    pub fn find<'t>(function: &Compiled, text_at: &dyn Fn(usize) -> Option<&'t [u8]>) -> Self {
        let code = &function.code;
        let guard = |op: usize| {
            let (kind, block) = (code.kind(op), code.ops[op].block);
            let purpose = |routine: &str| Guard { routine: routine.to_owned(), passes: None };
            if !(kind.is_branch() || matches!(kind, Kind::Select | Kind::Table)) {
                None
            } else if !function.flow.is_reachable(block) {
                Some(purpose("unreachable code"))
            } else if !function.flow.is_live[block] && function.is_unoptimised && text_at(op).is_some() {
                Some(purpose("cut off by a constant"))
            } else if kind == Kind::Select {
                // Unoptimised, rustc turns no source construct into a `select`.
                (!function.habits.selects_for_source && function.is_unoptimised)
                    .then(|| purpose("enum tag or conversion"))
            } else {
                let two_way =
                    || code.edges(block).find_map(|edge| check(function, edge).or_else(|| helper(function, edge)));
                // No expression starts there. It is where what may or may not have been made or moved is destroyed.
                let is_at_an_end = match text_at(op) {
                    Some([b'}', rest @ ..]) => function.habits.places_branch_on_condition || !WHILE.is_match(rest),
                    Some([b';' | b',' | b')', ..]) => function.habits.places_branch_on_condition,
                    _ => false,
                };
                let clean_up = || (function.is_unoptimised && is_at_an_end).then(|| purpose("clean-up"));
                kind.is_branch().then(two_way).flatten().or_else(clean_up)
            }
        };
        Self((0..code.ops.len()).filter_map(|op| Some((op, guard(op)?))).collect())
    }

    /// Unoptimised code keeps branches on what the compiler worked out. The source's own are among the conditions.
    pub fn add_folded(&mut self, function: &Compiled, is_spare: impl Fn(usize) -> bool) {
        let code = &function.code;
        for block in (0..code.blocks.len()).filter(|_| function.is_unoptimised) {
            if let Some(arm) = code.fixed_arm(block).filter(|_| is_spare(code.last(block))) {
                self.0.entry(code.last(block)).or_insert(Guard { routine: "constant".to_owned(), passes: Some(arm) });
            }
        }
    }

    pub fn ends(&self, function: &Compiled, block: usize) -> Option<&Guard> {
        self.0
            .get(&function.code.blocks[block].ops.clone().next_back()?)
            .filter(|_| function.code.blocks[block].next.len() > 1)
    }

    /// Where control goes from `block` if no decision is made there and no check fails.
    pub fn onward(&self, function: &Compiled, block: usize) -> Option<usize> {
        match function.code.blocks[block].next[..] {
            [next] => Some(next),
            ref arms => Some(arms[self.ends(function, block)?.passes?]),
        }
    }

    /// The blocks from `start` on, up to the next that makes a choice.
    pub fn straight_line(&self, function: &Compiled, start: usize) -> Vec<usize> {
        let onward = |&block: &usize| {
            let fixed = || Some(function.code.blocks[block].next[function.code.fixed_arm(block)?]);
            self.onward(function, block).or_else(fixed)
        };
        std::iter::successors(Some(start), onward).take(MAX_WALK).collect()
    }
}

/// The ops that do something, in the block where an edge lands.
fn landed<'a>(function: &'a Compiled, edge: Edge) -> impl Iterator<Item = usize> + 'a {
    let block = function.flow.landing[function.code.target(edge)];
    function.code.blocks[block].ops.clone().filter(|&op| !function.code.kind(op).is_passage())
}

/// A check and its failure have one position. A user's `if` around a check that always fails has two.
fn is_same_place(function: &Compiled, site: usize, op: usize) -> bool {
    function
        .position(site)
        .zip(function.position(op))
        .is_none_or(|(a, b)| if function.is_unoptimised { a == b } else { (a.file, a.line) == (b.file, b.line) })
}

fn check(function: &Compiled, edge: Edge) -> Option<Guard> {
    let code = &function.code;
    let passes = Some(1 - edge.arm);
    if is_impossible(function, edge) {
        return Some(Guard { routine: "impossible case".to_owned(), passes });
    }
    let call = landed(function, edge).find(|&op| matches!(code.kind(op), Kind::Call(_)))?;
    let routine = function.callee(call)?;
    let is_zig_check = routine.contains("FullPanic") && ZIG_CHECKS.iter().any(|name| routine.ends_with(name));
    let is_check = is_zig_check || CHECK_ROUTINES.iter().any(|name| routine.starts_with(name));
    (is_check && is_same_place(function, code.last(edge.from), call))
        .then(|| Guard { routine: routine.to_owned(), passes })
}

/// Whether an edge is rustc's way out of a `match` that has covered every case.
pub fn is_impossible(function: &Compiled, edge: Edge) -> bool {
    let is_bare = |op: usize| {
        function.code.kind(op) == Kind::Unreachable && is_same_place(function, function.code.last(edge.from), op)
    };
    function.habits.traps_impossible_cases
        && function.is_unoptimised
        && landed(function, edge).next().is_some_and(is_bare)
}

/// Branches that unoptimised code has around a single operation, which `edge` leads to.
fn helper(function: &Compiled, edge: Edge) -> Option<Guard> {
    let code = &function.code;
    let site = code.last(edge.from);
    let is_work = |&op: &usize| !matches!(code.kind(op), Kind::Get(_) | Kind::Const(_) | Kind::Write(Sink::Local(_)));
    let mut work = landed(function, edge).filter(is_work);
    let first =
        work.next().filter(|&op| function.is_unoptimised && function.position(op) == function.position(site))?;
    let destroys = |name: &str| name.starts_with("core::ptr::drop_") || name.contains("::~");
    let tests_flag = code.tested(site).is_some_and(|(value, _)| matches!(code.kind(value), Kind::Load(Some(_))));
    let routine = match code.kind(first) {
        Kind::Truncate if work.next().is_none() => "range of a conversion to integer",
        Kind::Bulk if work.next().is_none() => "length of a copy",
        _ if tests_flag
            && landed(function, edge).find_map(|op| function.callee(op)).is_some_and(destroys)
            && is_drop(function, edge) =>
        {
            "clean-up"
        }
        _ => return None,
    };
    Some(Guard { routine: routine.to_owned(), passes: Some(1 - edge.arm) })
}

/// Whether an edge leads to nothing but a drop, and then to where the other edge leads.
fn is_drop(function: &Compiled, edge: Edge) -> bool {
    let (code, landing) = (&function.code, &function.flow.landing);
    let site = code.last(edge.from);
    let rejoins = |next: &usize| landing[*next] == landing[code.blocks[edge.from].next[1 - edge.arm]];
    landed(function, edge).all(|op| is_same_place(function, site, op))
        && code.blocks[landing[code.target(edge)]].next.iter().all(rejoins)
}
