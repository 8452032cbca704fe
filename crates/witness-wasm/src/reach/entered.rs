//! Credits the statements that start a function or an arm, once a probe has seen it entered.

use witness_outline::{Extent, FunctionKind, StatementId};

use super::statements::FrameStatements;
use super::{Credits, EnteredArm};
use crate::sources::InFile;

pub fn credit_functions(frame: &FrameStatements, credits: &mut Credits) {
    let (function, view) = (frame.context.function, frame.view);
    for owner in &view.owners {
        let Some(id) = owner.id else { continue };
        let outline = frame.context.sources.outlined(owner.file);
        let written = &outline.functions[id];
        let (head, body) = (written.extent.start..written.body_start, written.body_start..written.extent.end);
        // The initialisers of a constructor run first, and need not return.
        let calls_first = view.all_ops_in(&head).any(|op| function.code.kind(op).is_call());
        if written.kind == FunctionKind::Macro || written.is_coroutine || calls_first {
            continue;
        }
        // The last instruction lies just past the end, where a closure's may as well be of the function around it.
        let is_own_end = written.kind != FunctionKind::Closure
            || frame.context.sources.file(owner.file).is_c
            || function.is_closure_ending_at(view.frame, outline.closure_depth(id), body.end);
        let end = if is_own_end { body.end.next() } else { body.end };
        let first_op = view.ops_in(&(head.start..end), Some(id)).min();
        if let Some((op, first)) = first_op.zip(first_statement(frame, &body)) {
            credits.add(op, frame.reached_with(first, None));
        }
    }
}

pub fn credit_arm(frame: &FrameStatements, arm: &EnteredArm, credits: &mut Credits) {
    // The temporaries of a condition are dropped after its branch.
    if arm.before.as_ref().is_some_and(|before| frame.cleans_up_in(before)) {
        return;
    }
    if let Some(first) = first_statement(frame, arm.body) {
        credits.add_for_slots(arm.slots.clone(), frame.reached_with(first, Some(arm.body)));
    }
}

/// The statement that runs first in `extent`, if no decision comes before it as in `else if`.
fn first_statement(frame: &FrameStatements, extent: &Extent) -> Option<InFile<StatementId>> {
    let outline = frame.context.sources.outline(extent.start.file)?;
    let owner = outline.owner_of(extent.start);
    let id = outline.statements_in(extent).find(|&id| outline.statements[id].owner == owner)?;
    let before = extent.start..outline.statements[id].start();
    let has_choice = outline.decisions_in(&before).next().is_some() || outline.matches_in(&before).next().is_some();
    let may_stop =
        outline.calls_in(&before).next().is_some() || frame.may_stop_in(&before, outline.statements[id].parent);
    (!has_choice && !may_stop).then_some(InFile { file: extent.start.file, id })
}
