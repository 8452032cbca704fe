//! Whether an obligation lies in a use of the macro that a justification names.

use std::collections::HashMap;

use crate::ledger::{FilePart, Obligation, Subject};
use crate::model::*;

/// A line and a column.
type Position = (u32, u32);

pub struct Uses<'a> {
    report: &'a McdcReport,
    by_file: HashMap<&'a str, Vec<&'a [Span]>>,
    decisions: HashMap<&'a str, &'a DecisionReport>,
}

impl<'a> Uses<'a> {
    /// `None` if it names no macro.
    pub fn named_by(justification: &Justification, report: &'a McdcReport) -> Option<Self> {
        let name = justification.macro_name.as_ref()?;
        let is_named = |own: &&MacroUses| {
            own.name == *name && (justification.definition.is_none() || own.definition == justification.definition)
        };
        let mut by_file: HashMap<&str, Vec<&[Span]>> = HashMap::new();
        for uses in report.macro_uses.iter().filter(is_named) {
            by_file.entry(&uses.source_file).or_default().push(&uses.spans);
        }
        Some(Self { report, by_file, decisions: report.decisions.iter().map(|own| (own.key.as_str(), own)).collect() })
    }

    /// Code at object level has no column, and so lies in none.
    pub fn hold(&self, obligation: &Obligation) -> bool {
        let Some(all) = obligation.place.file.and_then(|file| self.by_file.get(file)) else { return false };
        let holds = |from: Position, to: Position| {
            let last_before = |spans: &&'a [Span]| spans[..spans.partition_point(|span| start(span) <= from)].last();
            all.iter().filter_map(last_before).any(|span| to <= end(span))
        };
        let holds_start = |line: u32, column: u32| holds((line, column), (line, column.saturating_add(1)));
        let holds_condition = |own: &ConditionReport| own.span.is_some_and(|span| holds(start(&span), end(&span)));
        match obligation.subject {
            Subject::Condition { decision, index } => {
                holds_condition(&self.report.decisions[decision].conditions[index])
            }
            Subject::Untraced { .. } => {
                let decision = obligation.key.and_then(|key| self.decisions.get(key));
                decision.is_some_and(|own| own.conditions.iter().all(holds_condition))
            }
            Subject::InFile { file, part: FilePart::Line(line) } => {
                let mut items = self.report.files[file].items_missed.iter().filter(|item| item.line == line).peekable();
                items.peek().is_some() && items.all(|item| holds_start(line, item.column))
            }
            _ => obligation
                .place
                .line
                .zip(obligation.place.column)
                .is_some_and(|(line, column)| holds_start(line, column)),
        }
    }
}

fn start(span: &Span) -> Position {
    (span.line, span.column)
}

fn end(span: &Span) -> Position {
    (span.end_line, span.end_column)
}
