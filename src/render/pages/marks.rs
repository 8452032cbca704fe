//! What stands where in each source file: conditions, arms, and statements that never ran.

use std::collections::BTreeSet;

use witness_core::ledger::Ledger;
use witness_core::model::{ItemKind, Span};

use super::gaps::panel_of;
use super::links::Sheet;
use crate::render::standing::Standing;

#[derive(Clone, Copy)]
pub struct Mark<'a> {
    /// The sheet that explains it, and its place there. A statement has none.
    pub panel: Option<(Sheet, usize)>,
    pub noun: &'static str,
    pub standing: Standing,
    pub span: Span,
    /// If set, the mark ends with this text, or with the span's first line if the source spells it otherwise.
    pub opening: Option<&'a str>,
}

pub fn of_decision<'a>(ledger: &Ledger<'a>, id: usize) -> Vec<Mark<'a>> {
    let conditions = ledger.report.decisions[id].conditions.iter().zip(ledger.conditions(id));
    let marks = conditions.filter_map(|(condition, obligation)| {
        let (panel, standing) = (panel_of(obligation.subject), Standing::of(obligation));
        Some(Mark { panel, noun: "condition", standing, span: condition.span?, opening: None })
    });
    marks.collect()
}

/// An arm's span holds its body too, and only its pattern is marked.
pub fn of_match<'a>(ledger: &Ledger<'a>, id: usize) -> Vec<Mark<'a>> {
    let report = ledger.report;
    let marks = report.matches[id].obligations().zip(ledger.arms(id)).map(|(arm, obligation)| Mark {
        panel: panel_of(obligation.subject),
        noun: "arm",
        standing: Standing::of(obligation),
        span: arm.span,
        opening: Some(&arm.text),
    });
    marks.collect()
}

/// What never ran on a line that did, where the line's own sign would hide it.
pub fn of_items<'a>(ledger: &Ledger<'a>, index: usize) -> Vec<Mark<'a>> {
    let report = ledger.report;
    let file = &report.files[index];
    let statements = file.items_missed.iter().filter(|item| item.kind == ItemKind::Statement);
    let lines_with_statement: BTreeSet<_> = statements.map(|statement| statement.line).collect();
    let mut marks = Vec::new();
    for (item, obligation) in file.items_missed.iter().zip(ledger.missed_items_in(index)) {
        let is_marked = match item.kind {
            ItemKind::Statement => true,
            // A statement's mark stands for its calls too.
            ItemKind::Call => !lines_with_statement.contains(&item.line),
            ItemKind::Function => false,
        };
        if is_marked && file.lines_run.binary_search(&item.line).is_ok() {
            marks.push(Mark {
                panel: None,
                noun: item.kind.name(),
                standing: Standing::of(obligation),
                span: Span { line: item.line, column: item.column, end_line: item.line, end_column: u32::MAX },
                opening: Some(&item.text),
            });
        }
    }
    marks
}
