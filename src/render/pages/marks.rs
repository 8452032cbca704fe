//! What stands where in each source file: conditions, arms, and statements that never ran.

use std::collections::BTreeSet;

use witness_core::model::{DecisionReport, FileReport, ItemKind, MatchReport, McdcReport, MissedItem, Span};

use super::links::{Sheet, SheetKind};
use super::standing::Standing;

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

pub fn of_decision<'a>(report: &'a McdcReport, decision: &'a DecisionReport) -> impl Iterator<Item = Mark<'a>> {
    decision.conditions.iter().filter_map(move |condition| {
        let panel = Some((SheetKind::Decision.sheet(decision.id as usize), condition.index as usize));
        let standing = Standing::of_condition(report, condition);
        Some(Mark { panel, noun: "condition", standing, span: condition.span?, opening: None })
    })
}

/// An arm's span holds its body too, and only its pattern is marked.
pub fn of_match<'a>(report: &'a McdcReport, id: usize, found: &'a MatchReport) -> impl Iterator<Item = Mark<'a>> {
    found.obligations().enumerate().map(move |(index, arm)| Mark {
        panel: Some((SheetKind::Match.sheet(id), index)),
        noun: "arm",
        standing: Standing::of_arm(report, arm),
        span: arm.span,
        opening: Some(&arm.text),
    })
}

/// What never ran on a line that did, where the line's own sign would hide it.
pub fn of_items(file: &FileReport) -> impl Iterator<Item = Mark<'_>> {
    let statements = file.items_missed.iter().filter(|item| item.kind == ItemKind::Statement);
    let lines: BTreeSet<_> = statements.map(|statement| statement.line).collect();
    // A statement's mark stands for its calls too.
    let is_marked = move |item: &&MissedItem| match item.kind {
        ItemKind::Call => !lines.contains(&item.line),
        kind => kind == ItemKind::Statement,
    };
    let items = file.items_missed.iter().filter(is_marked);
    items.filter(|item| file.lines_run.binary_search(&item.line).is_ok()).map(|item| Mark {
        panel: None,
        noun: item.kind.name(),
        standing: Standing::unless_justified(Standing::Missed, item.justified),
        span: Span { line: item.line, column: item.column, end_line: item.line, end_column: u32::MAX },
        opening: Some(&item.text),
    })
}
