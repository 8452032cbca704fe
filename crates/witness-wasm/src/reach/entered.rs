//! Credits the statements that start a function or an arm, once a probe has seen it entered.

use witness_outline::{Extent, FunctionKind, StatementId, StatementKind};

use super::statements::FrameStatements;
use super::{Credit, Credits, EnteredArm};
use crate::sources::InFile;

pub fn credit_functions(frame: &FrameStatements, credits: &mut Credits) {
    let (function, view) = (frame.context.function, frame.view);
    for owner in &view.owners {
        let Some(id) = owner.id else { continue };
        let written = &frame.context.sources.outlined(owner.file).functions[id];
        let (head, body) = (written.extent.start..written.body_start, written.body_start..written.extent.end);
        // The initialisers of a constructor run first, and need not return.
        let calls_first = view.all_ops_in(&head).any(|op| function.code.kind(op).is_call());
        if written.kind == FunctionKind::Macro || calls_first {
            continue;
        }
        // The last instruction lies just past the end, where a closure's may as well be of the function around it.
        let is_declared_here =
            function.declared(view.frame).is_some_and(|at| at.whole_line() == written.extent.start.whole_line());
        let end = if written.kind == FunctionKind::Closure && !is_declared_here { body.end } else { body.end.next() };
        let first_op = view.ops_in(&(head.start..end), Some(id)).min();
        if let Some((op, first)) = first_op.zip(first_statement(frame, &body)) {
            credits.add(op, reached_with(frame, first, None));
        }
    }
}

pub fn credit_arm(frame: &FrameStatements, arm: &EnteredArm, credits: &mut Credits) {
    if let Some(first) = first_statement(frame, arm.body) {
        credits.add_for_slots(arm.slots.clone(), reached_with(frame, first, Some(arm.body)));
    }
}

/// The statement that runs first in `extent`, if no decision comes before it as in `else if`.
fn first_statement(frame: &FrameStatements, extent: &Extent) -> Option<InFile<StatementId>> {
    let outline = frame.context.sources.outline(extent.start.file)?;
    let owner = outline.owner_of(extent.start);
    let id = outline.statements_in(extent).find(|&id| outline.statements[id].owner == owner)?;
    let before = extent.start..outline.statements[id].start();
    let has_choice = outline.decisions_in(&before).next().is_some() || outline.matches_in(&before).next().is_some();
    (!has_choice && outline.calls_in(&before).next().is_none()).then_some(InFile { file: extent.start.file, id })
}

/// `first`, and the statements that control gets to from there before it runs any instruction.
pub fn reached_with(frame: &FrameStatements, first: InFile<StatementId>, entered: Option<&Extent>) -> Vec<Credit> {
    let mut reached = Vec::new();
    let mut current = Some(first);
    while let Some(id) = current {
        let is_there = !frame.may_be_left_out(id, entered);
        if is_there {
            reached.push(Credit::Statement(id));
        }
        current = if is_inert(frame, id) {
            frame.statement(id).next.map(|next| id.beside(next))
        } else if is_there {
            first_inner(frame, id)
        } else {
            None
        };
    }
    reached
}

/// Whether control goes straight through the statement. A loop without code may still never end.
fn is_inert(frame: &FrameStatements, id: InFile<StatementId>) -> bool {
    let statement = frame.statement(id);
    let may_call = frame.outline(id).calls_in(&statement.quote.extent).next().is_some();
    let holds_block = frame.with_inner(id).any(|inner| frame.statement(inner).kind == StatementKind::Block);
    !frame.has_code(id) && !may_call && !holds_block && !frame.may_jump(id) && statement.kind != StatementKind::Macro
}

/// The first statement of a block, if nothing runs before it as the start of a `for` does.
fn first_inner(frame: &FrameStatements, id: InFile<StatementId>) -> Option<InFile<StatementId>> {
    let outer = frame.statement(id);
    if outer.kind != StatementKind::Block {
        return None;
    }
    let inner = frame.with_inner(id).nth(1)?;
    let before = outer.start()..frame.statement(inner).start();
    let runs_first = frame.view.all_ops_in(&before).any(|op| frame.context.function.code.kind(op).is_call());
    (!runs_first).then_some(inner)
}
