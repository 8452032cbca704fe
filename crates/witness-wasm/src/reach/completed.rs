//! Credits a statement without code, by a probe where the statement before it ends.

use std::collections::BTreeMap;

use witness_outline::{Extent, StatementId};

use super::Credits;
use super::entered::reached_with;
use super::statements::FrameStatements;
use crate::probe::{At, Planner, Probe};
use crate::read::{BlockId, Edge, OpId, OpKind};
use crate::sources::InFile;

/// Somewhere that control goes from a statement's code to other code.
enum End {
    OnEdge(Edge),
    AtOp(OpId, At),
}

pub fn credit(frame: &FrameStatements, planner: &mut Planner, credits: &mut Credits) {
    for owner in &frame.view.owners {
        let Some(function) = owner.id else { continue };
        let outline = frame.context.sources.outlined(owner.file);
        for id in outline.statements_in(&outline.functions[function].extent) {
            let statement = &outline.statements[id];
            let (Some(previous), true) = (statement.previous, statement.owner == owner.id) else { continue };
            let (id, previous) = (owner.beside(id), owner.beside(previous));
            // The ends of a statement that can jump cannot be told from its jumps.
            if frame.has_code(id) || !frame.has_code(previous) || frame.may_jump(previous) {
                continue;
            }
            let reached = reached_with(frame, id, None);
            if !reached.is_empty() {
                let ends = ends_of(frame, previous).unwrap_or_default();
                credits.add_for_slots(ends.into_iter().map(|end| mark(planner, end)).collect(), reached);
            }
        }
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
    for op in frame.view.ops_in(extent, statement.owner).filter(|op| !frame.hoisted.contains(op)) {
        let last = last_in_block.entry(code.block_of(op)).or_insert(op);
        *last = op.max(*last);
    }
    let mut ends = Vec::new();
    for (block, last) in last_in_block {
        match code.kind(last) {
            OpKind::Unreachable | OpKind::Leave => {}
            OpKind::Try | OpKind::BrOnRef => return None,
            OpKind::BrIf | OpKind::If | OpKind::Table => {
                let leaves = |&edge: &Edge| !stays_in(frame, extent, ops_from(frame, Some(code.target(edge))));
                ends.extend(code.edges(block).filter(leaves).map(End::OnEdge));
            }
            kind => {
                let rest =
                    code.ops_of(block).filter(|&op| op > last).chain(ops_from(frame, code.only_successor(block)));
                if !stays_in(frame, extent, rest) {
                    ends.push(End::AtOp(last, if kind == OpKind::Jump { At::Before } else { At::After }));
                }
            }
        }
    }
    Some(ends)
}

/// The ops from the start of `block` up to the next choice.
fn ops_from(frame: &FrameStatements, block: Option<BlockId>) -> Vec<OpId> {
    let function = frame.context.function;
    let path = block.map(|block| frame.context.checks.straight_line(function, block)).unwrap_or_default();
    function.code.ops_along(&path).collect()
}

/// Whether the first of `ops` that is known to be anyone's is in `extent`, or they trap before that.
fn stays_in(frame: &FrameStatements, extent: &Extent, ops: impl IntoIterator<Item = OpId>) -> bool {
    let code = &frame.context.function.code;
    for op in ops {
        if code.kind(op) == OpKind::Unreachable {
            return true;
        }
        if code.kind(op).does_work() && frame.view.point(op).is_some() {
            return frame.view.lies_in(op, extent);
        }
    }
    false
}
