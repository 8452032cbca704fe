//! Whether an obligation lies in a stretch of the source, such as the use of a macro or the body of an arm.

use std::collections::{BTreeSet, HashMap};

use crate::ledger::{FilePart, Obligation, Subject};
use crate::model::*;

/// A line and a column.
type Position = (u32, u32);

/// Where the obligations of one report lie, to the column.
pub struct Positions<'a> {
    report: &'a McdcReport,
    decisions: HashMap<&'a str, &'a DecisionReport>,
    /// By file and line, the columns of what puts that line into the count: its missed items, or else its conditions.
    on_line: HashMap<(&'a str, u32), Vec<u32>>,
    /// By file, where each condition starts that a test evaluated.
    evaluated: HashMap<&'a str, BTreeSet<Position>>,
    /// By file and name.
    functions: HashMap<(&'a str, &'a str), Vec<&'a FunctionReport>>,
}

impl<'a> Positions<'a> {
    pub fn of(report: &'a McdcReport) -> Self {
        let (mut on_line, mut of_items) = (HashMap::<_, Vec<u32>>::new(), HashMap::<_, Vec<u32>>::new());
        let mut evaluated = HashMap::<_, BTreeSet<Position>>::new();
        for decision in &report.decisions {
            let Some(file) = decision.source_file.as_deref() else { continue };
            for condition in &decision.conditions {
                let Some(span) = condition.span else { continue };
                on_line.entry((file, span.line)).or_default().push(span.column);
                if decision.had_value(condition.index, true) || decision.had_value(condition.index, false) {
                    evaluated.entry(file).or_default().insert(start(&span));
                }
            }
        }
        let mut functions = HashMap::<_, Vec<&FunctionReport>>::new();
        for file in &report.files {
            for function in &file.functions {
                functions.entry((file.source_file.as_str(), function.name.as_str())).or_default().push(function);
            }
            for item in &file.items_missed {
                of_items.entry((file.source_file.as_str(), item.line)).or_default().push(item.column);
            }
        }
        on_line.extend(of_items);
        let decisions = report.decisions.iter().map(|own| (own.key.as_str(), own)).collect();
        Self { report, decisions, on_line, evaluated, functions }
    }

    /// The first line of the outermost function that has this name and holds `line`.
    pub fn start_of(&self, function: &str, path: &str, line: u32) -> Option<u32> {
        let namesakes = self.functions.get(&(path, function))?.iter();
        namesakes.filter(|own| (own.line..=own.last_line).contains(&line)).map(|own| own.line).min()
    }

    /// Whether all of it lies in `spans`, and starts in none of `except`. Both are of its file, in order and apart.
    /// `None` if it has no column, as code at object level has none.
    pub fn lies_in(&self, obligation: &Obligation, spans: &[Span], except: &[Span]) -> Option<bool> {
        let holds = |from: Position, to: Position| {
            around(spans, from).is_some_and(|span| to <= end(span)) && around(except, from).is_none()
        };
        let holds_start = |line: u32, column: u32| holds((line, column), (line, column.saturating_add(1)));
        let holds_condition = |own: &ConditionReport| own.span.map(|span| holds(start(&span), end(&span)));
        match obligation.subject.shown_with() {
            Subject::Condition { decision, index } => {
                holds_condition(&self.report.decisions[decision].conditions[index])
            }
            Subject::Untraced { .. } => {
                let conditions = &self.decisions.get(obligation.key?)?.conditions;
                conditions.iter().try_fold(true, |so_far, own| Some(so_far && holds_condition(own)?))
            }
            Subject::InFile { part: FilePart::Line(line), .. } => {
                let columns = self.on_line.get(&(obligation.place.file?, line))?;
                Some(columns.iter().all(|&column| holds_start(line, column)))
            }
            _ => Some(holds_start(obligation.place.line?, obligation.place.column?)),
        }
    }

    /// Whether a test evaluated a condition in `span`, or ran a line that lies wholly in it.
    pub fn was_entered(&self, path: &str, span: &Span) -> bool {
        let first = self.evaluated.get(path).and_then(|starts| starts.range(start(span)..).next());
        let file = self.report.files.iter().find(|file| file.source_file == path);
        let lines = file.map_or(&[][..], |file| &file.lines_run);
        first.is_some_and(|&first| first < end(span))
            || lines.get(lines.partition_point(|&line| line <= span.line)).is_some_and(|&line| line < span.end_line)
    }
}

/// The uses of the macro that a justification names, by file.
pub struct Uses<'a>(HashMap<&'a str, Vec<&'a MacroUses>>);

impl<'a> Uses<'a> {
    /// `None` if it names no macro.
    pub fn named_by(justification: &Justification, report: &'a McdcReport) -> Option<Self> {
        let name = justification.macro_name.as_ref()?;
        let is_named = |own: &&MacroUses| {
            own.name == *name && (justification.definition.is_none() || own.definition == justification.definition)
        };
        let mut by_file: HashMap<&str, Vec<&MacroUses>> = HashMap::new();
        for uses in report.macro_uses.iter().filter(is_named) {
            by_file.entry(&uses.source_file).or_default().push(uses);
        }
        Some(Self(by_file))
    }

    pub fn hold(&self, obligation: &Obligation, positions: &Positions) -> bool {
        let Some(all) = obligation.place.file.and_then(|file| self.0.get(file)) else { return false };
        // A line that ran may also hold code outside the use.
        let is_line = matches!(obligation.subject, Subject::InFile { part: FilePart::Line(_), .. });
        (!is_line || obligation.fact.is_shortfall())
            && all.iter().any(|uses| positions.lies_in(obligation, &uses.spans, &uses.except) == Some(true))
    }
}

fn around(spans: &[Span], position: Position) -> Option<&Span> {
    spans[..spans.partition_point(|span| start(span) <= position)].last().filter(|span| position < end(span))
}

fn start(span: &Span) -> Position {
    (span.line, span.column)
}

fn end(span: &Span) -> Position {
    (span.end_line, span.end_column)
}
