//! Credits a statement without code, by a probe where the statement before it ends.

use std::collections::{BTreeMap, BTreeSet};

use witness_outline::{Control, Decision, Extent, Point, Role, StatementId};

use super::statements::FrameStatements;
use super::{Credit, Credits, ProbedDecision};
use crate::probe::{At, Planner, Probe};
use crate::read::{BlockId, Edge, OpId, OpKind};
use crate::sources::InFile;

/// The most blocks without a position that are followed from one end.
const MAX_BLOCKS: usize = 64;

/// Somewhere that control goes from a statement's code to other code.
enum End {
    OnEdge(Edge),
    AtOp(OpId, At),
}

pub fn credit(frame: &FrameStatements, planner: &mut Planner, credits: &mut Credits) {
    for owner in &frame.view.owners {
        let Some(function) = owner.id else { continue };
        let outline = frame.context.sources.outlined(owner.file);
        for id in outline.statements_in(&outline.functions[function].extent).map(|id| owner.beside(id)) {
            let statement = frame.statement(id);
            if statement.owner != owner.id || !frame.has_code(id) {
                continue;
            }
            // The ends of a statement that can jump cannot be told from its jumps.
            if frame.may_jump(id) {
                let reached = unshown(frame, frame.after_break(id));
                for &op in frame.own_entries(id) {
                    credits.add(op, reached.iter().copied());
                }
            } else if statement.next.is_some()
                || statement.parent.is_some_and(|parent| frame.may_jump(id.beside(parent)))
            {
                let reached = unshown(frame, frame.after(id));
                if !reached.is_empty() {
                    let ends = ends_of(frame, id).unwrap_or_default();
                    credits.add_for_slots(ends.into_iter().map(|end| mark(planner, end)).collect(), reached);
                }
            }
        }
    }
}

/// An outcome can end a statement that may also jump, as a false `if (x) return;` does.
pub fn credit_outcome(frame: &FrameStatements, probed: &ProbedDecision, credits: &mut Credits) {
    let start = probed.decision.start();
    let Some(id) = frame.context.sources.outlined(start.file).statement_at(start) else { return };
    let id = InFile { file: start.file, id };
    if let Some(outcome) = ending_outcome(frame, id, probed.decision) {
        credits.add_for_slots(probed.slots[usize::from(outcome)].clone(), unshown(frame, frame.after(id)));
    }
}

/// The outcome of `decision` after which nothing is left of its statement.
fn ending_outcome(frame: &FrameStatements, id: InFile<StatementId>, decision: &Decision) -> Option<bool> {
    let (whole, own) = (&frame.statement(id).quote.extent, &decision.quote.extent);
    let may_be_guard = frame.outline(id).matches_in(&(whole.start..own.start)).next().is_some();
    if decision.is_composed || may_be_guard || frame.cleans_up_in(whole) {
        return None;
    }
    let is_all = || {
        frame.context.sources.file(id.file).text_in(&(own.end..whole.end)).is_some_and(|rest| rest.trim_ascii() == b";")
    };
    let has_own_else = decision.arms[0].as_ref().is_some_and(|arm| whole.contains(&arm.start));
    match (decision.role, frame.statement(id).control) {
        (Role::If, Control::If { has_else: false }) if !has_own_else => Some(false),
        (Role::Loop, Control::Loop) => Some(false),
        (Role::Try, _) if is_all() && is_only_operand(frame, id, decision) => Some(true),
        _ => None,
    }
}

/// Whether the statement is `VALUE?;` or `let NAME = VALUE?;`, and does nothing more with the value.
fn is_only_operand(frame: &FrameStatements, id: InFile<StatementId>, decision: &Decision) -> bool {
    let before = frame.context.sources.file(id.file).text_in(&(frame.statement(id).start()..decision.start()));
    before.is_some_and(|text| text.is_empty() || text.starts_with(b"let ") && text.trim_ascii_end().ends_with(b" ="))
}

/// What is reached with `next`, if that has no code to show it.
fn unshown(frame: &FrameStatements, next: Option<InFile<StatementId>>) -> Vec<Credit> {
    match next {
        Some(id) if !frame.has_code(id) || frame.context.sources.uses_rust_macro(&frame.statement(id).quote.extent) => {
            frame.reached_with(id, None)
        }
        _ => Vec::new(),
    }
}

fn mark(planner: &mut Planner, end: End) -> u32 {
    let slot = planner.slots(1);
    match end {
        End::OnEdge(edge) => planner.on_edge(edge, Probe::Mark(slot)),
        End::AtOp(op, at) => planner.add(op, at, Probe::Mark(slot)),
    }
    slot
}

/// `None` if it can end somewhere that takes no probe.
fn ends_of(frame: &FrameStatements, id: InFile<StatementId>) -> Option<Vec<End>> {
    let (code, statement) = (&frame.context.function.code, frame.statement(id));
    let extent = &statement.quote.extent;
    let mut last_in_block: BTreeMap<BlockId, OpId> = BTreeMap::new();
    let is_own =
        |&op: &OpId| frame.is_where_it_seems(op) && !frame.hoisted.contains(&op) && code.kind(op) != OpKind::Marker;
    for op in frame.view.ops_in(extent, statement.owner).filter(is_own) {
        let last = last_in_block.entry(code.block_of(op)).or_insert(op);
        *last = op.max(*last);
    }
    let mut ends = Vec::new();
    for (block, last) in last_in_block {
        match code.kind(last) {
            OpKind::Unreachable | OpKind::Leave => {}
            OpKind::Try | OpKind::BrOnRef => return None,
            OpKind::BrIf | OpKind::If | OpKind::Table => {
                let leaves = |&edge: &Edge| has_left(frame, extent, code.target(edge), None);
                ends.extend(code.edges(block).filter(leaves).map(End::OnEdge));
            }
            OpKind::Jump if has_left(frame, extent, block, Some(last)) => ends.push(End::AtOp(last, At::Before)),
            _ if has_left(frame, extent, block, Some(last)) => ends.push(End::AtOp(last, At::After)),
            _ => {}
        }
    }
    Some(ends)
}

/// Whether on every path from `block`, or from `after` in it, the first op that is known to be anyone's lies outside
/// `extent`. Code without a position, such as the loop that fills an array, may be in the middle of a statement.
fn has_left(frame: &FrameStatements, extent: &Extent, block: BlockId, after: Option<OpId>) -> bool {
    let code = &frame.context.function.code;
    let is_telling = |&op: &OpId| {
        code.kind(op) == OpKind::Unreachable || code.kind(op).does_work() && frame.view.point(op).is_some()
    };
    // C++ puts the initialisers of members in their class, though they run in the middle of a statement.
    let owner = frame.context.sources.owner_of(extent.start);
    let is_stray = |op: OpId| {
        let owner_at =
            |point: Point| InFile { file: point.file, id: frame.context.sources.outlined(point.file).owner(point) };
        !frame.context.function.habits.places_branch_on_condition && frame.view.point(op).map(owner_at) != Some(owner)
    };
    let mut pending = vec![(block, after)];
    let mut seen = BTreeSet::new();
    while let Some((block, after)) = pending.pop() {
        match code.ops_of(block).filter(|&op| Some(op) > after).find(is_telling) {
            Some(op) if code.kind(op) == OpKind::Unreachable || frame.view.lies_in(op, extent) || is_stray(op) => {
                return false;
            }
            Some(_) => {}
            None if seen.len() > MAX_BLOCKS => return false,
            None => pending
                .extend(code.successors(block).iter().filter(|&&next| seen.insert(next)).map(|&next| (next, None))),
        }
    }
    true
}
