//! Credits the statements that control must pass on its way to an instruction.
//!
//! In `f(); let n = 5; g(n);` the `let` has no code. The call of `f` dominates the call of `g`, so whenever `g` is called,
//! control has come from `f` and through the `let`. After `if (x) goto out; f(); (void) n; out: g();` it has not.

use witness_outline::StatementId;

use super::statements::FrameStatements;
use super::{Credit, Credits};
use crate::read::OpId;
use crate::sources::InFile;

/// What the code of an earlier statement says of the way to an op.
enum Evidence {
    /// Every path to the op runs some of it.
    Dominates,
    /// Some path gets to the op around it, as by a `goto`.
    Bypassed,
    /// It has no code that must run first.
    None,
}

pub fn credit(frame: &FrameStatements, credits: &mut Credits) {
    for (&statement, entries) in &frame.entries {
        for &op in entries {
            let passed = passed_before(frame, statement, op).into_iter().filter(|&id| !frame.may_be_left_out(id, None));
            credits.add(op, passed.map(Credit::Statement));
        }
    }
}

/// Goes back and outward from `statement`, which `op` belongs to, up to code that dominates `op`.
fn passed_before(frame: &FrameStatements, statement: InFile<StatementId>, op: OpId) -> Vec<InFile<StatementId>> {
    let mut passed = Vec::new();
    let mut current = statement;
    // Control can come in at a label, and so need not have passed anything before one.
    while !frame.statement(current).is_labelled {
        let (earlier, evidence) = match (frame.statement(current).previous, frame.statement(current).parent) {
            (Some(previous), _) => (current.beside(previous), of_previous(frame, current.beside(previous), op)),
            (None, Some(parent)) => (current.beside(parent), of_parent(frame, current.beside(parent), op)),
            // The function's entry dominates all of it.
            (None, None) => break,
        };
        match evidence {
            Evidence::Dominates => break,
            Evidence::Bypassed => return Vec::new(),
            Evidence::None => passed.push(earlier),
        }
        current = earlier;
    }
    passed
}

fn of_previous(frame: &FrameStatements, previous: InFile<StatementId>, op: OpId) -> Evidence {
    if frame.all_entries(previous).any(|earlier| frame.context.function.dominates(earlier, op)) {
        return Evidence::Dominates;
    }
    // A Rust macro has its code at its definition, so what lies at its use may be only an argument that it rarely needs.
    let has_code_here =
        frame.has_code(previous) && !frame.context.sources.uses_rust_macro(&frame.statement(previous).quote.extent);
    let holds_label = frame.with_inner(previous).skip(1).any(|inner| frame.statement(inner).is_labelled);
    if has_code_here || holds_label { Evidence::Bypassed } else { Evidence::None }
}

/// Code that comes after `op`, as the test of `do … while` does, says nothing.
fn of_parent(frame: &FrameStatements, parent: InFile<StatementId>, op: OpId) -> Evidence {
    let own = frame.own_entries(parent);
    if own.iter().any(|&earlier| frame.context.function.dominates(earlier, op)) {
        Evidence::Dominates
    } else if own.iter().any(|&earlier| earlier < op)
        && !frame.context.sources.uses_rust_macro(&frame.statement(parent).quote.extent)
    {
        Evidence::Bypassed
    } else {
        Evidence::None
    }
}
