//! All that a report leaves uncovered, as one list in the order of the source. People and agents get the same list.

use std::collections::HashSet;

use witness_core::model::{
    ConditionReport, DecisionReport, FileReport, ItemKind, Level, McdcReport, MissedItem, UntracedReason,
};

use super::links::{Sheet, SheetKind};
use super::obstacle::{Obstacle, Obstacles};
use super::standing::{Standing, taken_targets};

pub struct Gap<'a> {
    pub subject: Subject,
    pub file: Option<&'a str>,
    pub line: Option<u32>,
    pub function: &'a str,
    pub text: String,
    pub standing: Standing,
    /// What the tests have not shown, such as `never false`.
    pub lack: String,
    /// Absent if a test can close it.
    pub obstacle: Option<Obstacle>,
    pub(super) effort: Effort,
    /// The line of its decision or match, which keeps the gaps of one sheet together.
    head: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    /// A condition, an arm or alternative, or a switch's targets.
    Panel(Sheet, usize),
    /// A reshaped decision that counts through its branches, and has no sheet.
    Untraced,
    /// The first of a stretch of code that never ran.
    Item(ItemKind),
}

/// What it takes to write the test, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effort {
    /// An existing test comes close.
    Variation,
    NewPath,
    /// No decision says what leads there.
    Unguided,
    /// It cannot be read in the source.
    ObjectLevel,
}

/// Where a gap stands in the list. Code without a position comes last.
pub(super) type Order<'a> = (bool, Option<&'a str>, Option<u32>, Subject);

pub(super) fn order(file: Option<&str>, line: Option<u32>, subject: Subject) -> Order<'_> {
    (file.is_none(), file, line, subject)
}

impl<'a> Gap<'a> {
    fn new(subject: Subject, file: Option<&'a str>, line: Option<u32>, function: &'a str, standing: Standing) -> Self {
        let (text, lack, obstacle) = Default::default();
        Self { subject, file, line, function, text, standing, lack, obstacle, effort: Effort::Unguided, head: line }
    }

    pub(super) fn order(&self) -> Order<'a> {
        order(self.file, self.head, self.subject)
    }

    pub fn kind(&self) -> &'static str {
        match self.subject {
            Subject::Panel(Sheet { kind: SheetKind::Decision, .. }, _) => "condition",
            Subject::Panel(Sheet { kind: SheetKind::Match, .. }, _) => "arm",
            Subject::Panel(Sheet { kind: SheetKind::Switch, .. }, _) => "switch",
            Subject::Untraced => "untraced",
            Subject::Item(kind) => kind.name(),
        }
    }

    pub(super) fn location(&self) -> String {
        self.file.zip(self.line).map_or_else(|| self.function.to_owned(), |(file, line)| format!("{file}:{line}"))
    }
}

/// What is justified is in the list too.
pub fn gaps<'a>(obstacles: &Obstacles<'a>) -> Vec<Gap<'a>> {
    let report = obstacles.report;
    let items = report.files.iter().flat_map(|file| stretches(obstacles, file));
    let mut all: Vec<_> = conditions(obstacles).chain(arms(obstacles)).chain(switches(report)).collect();
    all.extend(untraced(report).chain(items));
    all.sort_by_key(Gap::order);
    all
}

fn conditions<'a>(obstacles: &Obstacles<'a>) -> impl Iterator<Item = Gap<'a>> {
    let report = obstacles.report;
    let all = report.decisions.iter().flat_map(|decision| decision.conditions.iter().map(move |c| (decision, c)));
    all.filter_map(move |(decision, condition)| {
        let standing = Some(Standing::of_condition(report, condition)).filter(|standing| !standing.is_covered())?;
        let subject = Subject::Panel(SheetKind::Decision.sheet(decision.id as usize), condition.index as usize);
        Some(Gap {
            line: condition.span.map(|span| span.line).or(decision.source_line),
            text: condition.label(),
            lack: lack(decision, condition).to_owned(),
            obstacle: obstacles.before_condition(decision, condition),
            effort: match decision.level {
                Level::Object => Effort::ObjectLevel,
                Level::Source if condition.gap_closure.is_some() => Effort::Variation,
                Level::Source => Effort::NewPath,
            },
            ..Gap::new(subject, decision.source_file.as_deref(), decision.source_line, &decision.function, standing)
        })
    })
}

pub(super) fn lack(decision: &DecisionReport, condition: &ConditionReport) -> &'static str {
    match [true, false].map(|value| decision.had_value(condition.index, value)) {
        [false, false] => "never evaluated",
        [true, false] if decision.returns_early => "never returned early",
        [false, true] if decision.returns_early => "always returned early",
        [true, false] => "never false",
        [false, true] => "never true",
        [true, true] => "never shown to decide the outcome",
    }
}

fn arms<'a>(obstacles: &Obstacles<'a>) -> impl Iterator<Item = Gap<'a>> {
    let report = obstacles.report;
    report.matches.iter().enumerate().flat_map(move |(id, found)| {
        let is_reached = found.metric().covered > 0;
        found.obligations().enumerate().filter_map(move |(index, arm)| {
            let standing = Some(Standing::of_arm(report, arm)).filter(|standing| !standing.is_covered())?;
            let subject = Subject::Panel(SheetKind::Match.sheet(id), index);
            Some(Gap {
                line: Some(arm.source_line),
                text: arm.text.clone(),
                lack: "never taken".to_owned(),
                obstacle: obstacles.before_match(found),
                effort: if is_reached { Effort::Variation } else { Effort::NewPath },
                ..Gap::new(subject, Some(&found.source_file), Some(found.source_line), &found.function, standing)
            })
        })
    })
}

fn switches(report: &McdcReport) -> impl Iterator<Item = Gap<'_>> {
    report.switches.iter().enumerate().filter_map(|(id, switch)| {
        let standing = Some(Standing::of_switch(switch)).filter(|standing| !standing.is_covered())?;
        let (subject, total) = (Subject::Panel(SheetKind::Switch.sheet(id), 0), switch.targets.len());
        Some(Gap {
            text: "switch".to_owned(),
            lack: format!("{} of {total} targets never taken", total - taken_targets(switch)),
            effort: Effort::ObjectLevel,
            ..Gap::new(subject, switch.source_file.as_deref(), switch.source_line, &switch.function, standing)
        })
    })
}

/// The others are among the decisions or the matches too, and have their gaps there.
fn untraced(report: &McdcReport) -> impl Iterator<Item = Gap<'_>> {
    let keys = report.decisions.iter().map(|d| &d.key).chain(report.matches.iter().map(|found| &found.key));
    let has_sheet: HashSet<_> = keys.collect();
    let reshaped = report.untraced.iter().filter(|untraced| untraced.reason == UntracedReason::Reshaped);
    reshaped.filter(move |untraced| !has_sheet.contains(&untraced.key)).map(|untraced| {
        let standing = Standing::unless_justified(Standing::Gap, untraced.justification.is_some());
        let (file, line) = (Some(untraced.source_file.as_str()), Some(untraced.source_line));
        Gap {
            text: untraced.text.clone(),
            lack: "not measured as written".to_owned(),
            obstacle: Some(Obstacle::of_untraced(untraced)),
            ..Gap::new(Subject::Untraced, file, line, &untraced.function, standing)
        }
    })
}

/// A test that reaches one statement reaches those after it, so each stretch that never ran is one gap.
fn stretches<'a>(obstacles: &Obstacles, file: &'a FileReport) -> Vec<Gap<'a>> {
    let report = obstacles.report;
    let mut items: Vec<&MissedItem> = file.items_missed.iter().filter(|_| !report.setting.counts_only).collect();
    items.sort_by_key(|item| (item.line, item.kind != ItemKind::Function, item.column));
    let ran_up_to = |item: &MissedItem| file.lines_run.partition_point(|&line| line <= item.line);
    let goes_on = |before: &&MissedItem, item: &&MissedItem| {
        item.kind != ItemKind::Function && item.justified == before.justified && ran_up_to(before) == ran_up_to(item)
    };
    let gap = |stretch: &[&MissedItem]| {
        let item = stretch[0];
        let around = file.functions.iter().filter(|function| (function.line..=function.last_line).contains(&item.line));
        let function = around.max_by_key(|function| function.line).map_or("", |function| &function.name);
        let standing = Standing::unless_justified(Standing::Missed, item.justified);
        Gap {
            text: item.text.clone(),
            lack: if item.kind == ItemKind::Function { "never called" } else { "never ran" }.to_owned(),
            obstacle: obstacles.before_item(file, item),
            ..Gap::new(Subject::Item(item.kind), Some(&file.source_file), Some(item.line), function, standing)
        }
    };
    items.chunk_by(goes_on).map(gap).collect()
}
