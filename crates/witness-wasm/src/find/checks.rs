//! Branches that only the compiler adds, such as a check for overflow. Reports call them guards.
//!
//! Whatever is uncertain is left to be a condition.

use std::collections::BTreeMap;

use super::range_tests;
use crate::read::{BlockId, Compiled, Edge, OpId, OpKind, Sink};
use crate::sources::Sources;

/// The starts of the names of routines that no source code calls.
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

/// How many blocks a walk along straight-line code looks at.
const MAX_WALK: usize = 64;

pub struct Check {
    /// The routine that it calls on failure, or what it is for.
    pub purpose: String,
    /// An edge on which the program is sure to go on.
    passes: Option<Edge>,
}

/// The checks of one function.
pub struct Checks(BTreeMap<OpId, Check>);

impl Check {
    fn new(purpose: &str, passes: Option<Edge>) -> Self {
        Self { purpose: purpose.to_owned(), passes }
    }
}

impl Checks {
    pub fn find(function: &Compiled, sources: &Sources) -> Self {
        // The test of a range label can lie on a closing brace, and is no clean-up for that.
        let range_tests = range_tests(function, sources);
        let sites =
            function.code.ops.keys().filter(|&op| function.code.kind(op).is_site() && !range_tests.contains_key(&op));
        Self(sites.filter_map(|site| Some((site, classify(function, sources, site)?))).collect())
    }

    /// Adds the branches on constants that `is_spare` accepts. Unoptimised code keeps those.
    pub fn add_constant_branches(&mut self, function: &Compiled, is_spare: impl Fn(OpId) -> bool) {
        let code = &function.code;
        for edge in code.blocks.keys().filter_map(|block| code.fixed_edge(block)) {
            let site = code.terminator(edge.from);
            if is_spare(site) {
                self.0.entry(site).or_insert_with(|| Check::new("constant", Some(edge)));
            }
        }
    }

    pub fn get(&self, op: OpId) -> Option<&Check> {
        self.0.get(&op)
    }

    pub fn contains(&self, op: OpId) -> bool {
        self.0.contains_key(&op)
    }

    pub fn ops(&self) -> impl Iterator<Item = OpId> {
        self.0.keys().copied()
    }

    /// The check that chooses among the successors of `block`.
    pub fn ending(&self, function: &Compiled, block: BlockId) -> Option<&Check> {
        if function.code.successors(block).len() < 2 {
            return None;
        }
        self.get(function.code.terminator(block))
    }

    /// Where control goes from `block` if no decision is made there and no check fails.
    pub fn onward(&self, function: &Compiled, block: BlockId) -> Option<BlockId> {
        let past_check = || Some(function.code.target(self.ending(function, block)?.passes?));
        function.code.only_successor(block).or_else(past_check)
    }

    /// The blocks from `start` on, up to the next that makes a choice.
    pub fn straight_line(&self, function: &Compiled, start: BlockId) -> Vec<BlockId> {
        let code = &function.code;
        let next =
            |&block: &BlockId| self.onward(function, block).or_else(|| Some(code.target(code.fixed_edge(block)?)));
        std::iter::successors(Some(start), next).take(MAX_WALK).collect()
    }
}

fn classify(function: &Compiled, sources: &Sources, site: OpId) -> Option<Check> {
    let (code, flow) = (&function.code, &function.flow);
    let block = code.block_of(site);
    let text = function.position(site).and_then(|at| sources.file(at.file).text_at(at));
    let closing_brace = function.position(site).and_then(|at| sources.outline(at.file)?.closing_brace_at(at));
    if !flow.is_reachable(block) {
        return Some(Check::new("unreachable code", None));
    }
    if function.is_unoptimised && !flow.is_live[block] && text.is_some() {
        return Some(Check::new("cut off by a constant", None));
    }
    match code.kind(site) {
        OpKind::Select if function.is_unoptimised && !function.habits.selects_for_source => {
            Some(Check::new("enum tag or conversion", None))
        }
        // All ways out of a scope share its destructors, after which clang's table on the brace sends each on its way.
        OpKind::Table
            if function.is_unoptimised && (closing_brace.is_some() || resumes_at_variable(function, site)) =>
        {
            Some(Check::new("clean-up", None))
        }
        OpKind::Select | OpKind::Table => None,
        _ => {
            let by_target =
                code.edges(block).find_map(|edge| failure(function, edge).or_else(|| helper(function, edge)));
            let is_clean_up = || {
                function.is_unoptimised
                    && (closing_brace == Some(false) || text.is_some_and(|text| ends_a_scope(function, text)))
            };
            by_target.or_else(|| is_clean_up().then(|| Check::new("clean-up", None)))
        }
    }
}

/// No expression starts at such text. A branch there destroys what may or may not have been made or moved.
fn ends_a_scope(function: &Compiled, text: &[u8]) -> bool {
    function.habits.places_branch_on_condition && matches!(text, [b'}' | b';' | b',' | b')', ..])
}

/// A scope without braces, such as that of `if (Lock lock{…})`, has that table at its variable. The table reads a slot
/// that the source does not name and that only ever holds constants, where a `switch` reads what stands after its keyword.
fn resumes_at_variable(function: &Compiled, table: OpId) -> bool {
    let code = &function.code;
    let Some((load, OpKind::Load(Some(slot)))) = code.operand(table).map(|op| (op, code.kind(op))) else {
        return false;
    };
    let mut writes =
        code.blocks.keys().flat_map(|block| code.writes(block)).filter(|write| write.sink == slot).peekable();
    !function.habits.places_branch_on_condition
        && function.position(table).is_some()
        && function.position(load) == function.position(table)
        && writes.peek().is_some()
        && writes.all(|write| code.constant(write.value).is_some())
}

/// The ops that do something, in the block where an edge lands.
fn work_after<'a>(function: &'a Compiled, edge: Edge) -> impl Iterator<Item = OpId> + 'a {
    function.code.ops_of(function.landing(edge)).filter(|&op| function.code.kind(op).does_work())
}

/// A check and its failure have one position. A user's `if` around a check that always fails has two.
fn is_same_place(function: &Compiled, site: OpId, op: OpId) -> bool {
    match (function.position(site), function.position(op)) {
        (Some(a), Some(b)) if function.is_unoptimised => a == b,
        (Some(a), Some(b)) => a.whole_line() == b.whole_line(),
        _ => true,
    }
}

/// The check that has failed if `edge` is taken.
fn failure(function: &Compiled, edge: Edge) -> Option<Check> {
    if is_impossible(function, edge) {
        return Some(Check::new("impossible case", Some(edge.other())));
    }
    let call = work_after(function, edge).find(|&op| function.code.kind(op).is_call())?;
    let routine = function.callee(call)?;
    let is_zig_check = routine.contains("FullPanic") && ZIG_CHECKS.iter().any(|name| routine.ends_with(name));
    let is_check = is_zig_check || CHECK_ROUTINES.iter().any(|name| routine.starts_with(name));
    let site = function.code.terminator(edge.from);
    (is_check && is_same_place(function, site, call)).then(|| Check::new(routine, Some(edge.other())))
}

/// Whether an edge is the way out of a choice that has covered every case: a `match` of rustc's, or a table that clang
/// made for itself. A trap that someone wrote has a position of its own.
pub fn is_impossible(function: &Compiled, edge: Edge) -> bool {
    if !function.is_unoptimised {
        return false;
    }
    let (code, site) = (&function.code, function.code.terminator(edge.from));
    let Some(trap) = work_after(function, edge).next().filter(|&op| code.kind(op) == OpKind::Unreachable) else {
        return false;
    };
    if function.habits.traps_impossible_cases {
        is_same_place(function, site, trap)
    } else {
        code.kind(site) == OpKind::Table && function.position(site).is_some() && function.position(trap).is_none()
    }
}

/// A branch that unoptimised code has around the single operation which `edge` leads to.
fn helper(function: &Compiled, edge: Edge) -> Option<Check> {
    let code = &function.code;
    let site = code.terminator(edge.from);
    let only_moves_values =
        |op: OpId| matches!(code.kind(op), OpKind::Get(_) | OpKind::Const(_) | OpKind::Write(Sink::Local(_)));
    let mut work = work_after(function, edge).filter(|&op| !only_moves_values(op));
    let first = work.next()?;
    if !function.is_unoptimised || function.position(first) != function.position(site) {
        return None;
    }
    let purpose = match (code.kind(first), work.next()) {
        (OpKind::Truncate, None) => "range of a conversion to integer",
        (OpKind::Bulk, None) => "length of a copy",
        _ if is_conditional_drop(function, edge) => "clean-up",
        _ => return None,
    };
    Some(Check::new(purpose, Some(edge.other())))
}

/// Whether a flag in the frame leads to nothing but a destructor, and then to where the other edge leads.
fn is_conditional_drop(function: &Compiled, edge: Edge) -> bool {
    let code = &function.code;
    let site = code.terminator(edge.from);
    let tests_flag = code.tested(site).is_some_and(|(value, _)| matches!(code.kind(value), OpKind::Load(Some(_))));
    let callee = work_after(function, edge).find_map(|op| function.callee(op));
    let destroys = callee.is_some_and(|name| name.starts_with("core::ptr::drop_") || name.contains("::~"));
    let rejoins =
        code.edges(function.landing(edge)).all(|next| function.landing(next) == function.landing(edge.other()));
    tests_flag && destroys && rejoins && work_after(function, edge).all(|op| is_same_place(function, site, op))
}
