//! A verdict's plain lists, one to a tab.

use anyhow::{Result, ensure};
use minijinja::value::Serde;
use minijinja::{Value, context};
use witness_core::model::{Excused, Figure, JustificationReport, MatchReport, TestCase};
use witness_core::text::refusal;

use super::gaps::action;
use super::links::{List, Part, ROWS_PER_PAGE, SheetKind, Topic};
use super::view::{Scene, View};
use super::words::brief;
use super::{account, figures, shipped};
use crate::render::standing::{Standing, Tally, match_status};

pub fn len(view: &View, list: List) -> usize {
    let report = view.report;
    match list {
        List::Gaps => view.open.iter().filter(|gap| gap.obstacle().is_none()).count(),
        List::OtherGaps => view.open.iter().filter(|gap| gap.obstacle().is_some()).count(),
        List::Tests => report.tests.len(),
        List::Matches => report.matches.len(),
        List::NeverRun => view.ledger.missed_items().count(),
        List::Untraced => report.untraced.len(),
        List::Switches => report.switches.len(),
        List::Guards => report.guards.len(),
        List::Justifications => report.justifications.len(),
        List::Account => account::len(&report.account),
        List::SourceToObject => shipped::len(report),
    }
}

/// The rows of one part of a list.
#[derive(Clone, Copy)]
struct Window {
    first: usize,
    rows: usize,
}

impl Window {
    /// `row` gets each item with its index in the whole list.
    fn of<T>(self, items: impl IntoIterator<Item = T>, row: impl Fn(usize, T) -> Value) -> Value {
        items.into_iter().enumerate().skip(self.first).take(self.rows).map(|(index, item)| row(index, item)).collect()
    }
}

pub fn page(scene: Scene, list: List, part: Part) -> Result<Value> {
    let rows = len(scene.view, list);
    ensure!(
        part == Part::Whole || Part::all(rows, ROWS_PER_PAGE).any(|own| own == part),
        "the list of {} has no part {part}",
        list.name()
    );
    Ok(context! { shown => contents(scene, list, part), pager => scene.list_pager(list, part, rows) })
}

/// A list's rows, and what stands above them.
pub fn contents(scene: Scene, list: List, part: Part) -> Value {
    let (report, shown) = (scene.view.report, part.of(len(scene.view, list), ROWS_PER_PAGE));
    let figures = || figures::metrics(Figure::listed_for([report]), report.figures());
    context! {
        name => list.name(),
        title => list.title(),
        rows => rows(scene, list, Window { first: shown.start, rows: shown.len() }),
        measured => !report.setting.counts_only,
        account => (list == List::Account).then(|| account::summary(scene)),
        figures => (list == List::Justifications).then(figures),
    }
}

/// Mostly the report's own records, with their links.
fn rows(scene: Scene, list: List, window: Window) -> Value {
    let (report, ledger) = (scene.view.report, &scene.view.ledger);
    match list {
        List::Gaps | List::OtherGaps => {
            window.of(ledger.ranked_gaps(list == List::Gaps), |_, (gap, _)| figures::gap(scene, gap))
        }
        List::Tests => window.of(&report.tests, |index, own| test(scene, index, own)),
        List::Matches => window.of(&report.matches, |id, found| match_row(scene, id, found)),
        List::NeverRun => window.of(ledger.missed_items(), |_, item| {
            context! {
                location => item.place.to_string(),
                href => scene.to_line(item.place.file, item.place.line),
                kind => item.subject.kind(),
                text => &*item.text,
                standing => Standing::of(item).class(),
                action => action(item),
            }
        }),
        List::Untraced => window.of(&report.untraced, |index, untraced| {
            let location = format!("{}:{}", untraced.source_file, untraced.source_line);
            let href = scene.to_line(Some(&untraced.source_file), Some(untraced.source_line));
            context! { location, href, action => action(&ledger.untraced()[index]), ..Serde(untraced) }
        }),
        List::Switches => window.of(&report.switches, |id, switch| {
            let href = scene.to(Topic::Sheet(SheetKind::Switch.sheet(id)));
            let table = ledger.jump_table(id);
            let (taken, standing) = (table.parts_seen, Standing::of(table).name());
            context! { location => switch.location(), href, taken, standing, ..Serde(switch) }
        }),
        List::Guards => window.of(&report.guards, |_, guard| {
            let href = scene.to_line(guard.source_file.as_deref(), guard.source_line);
            context! { location => guard.location(), href, ..Serde(guard) }
        }),
        List::Justifications => window.of(&report.justifications, |_, entry| justification(scene, entry)),
        List::Account => window.of(account::rows(scene), |_, row| row),
        // It has a page of its own.
        List::SourceToObject => Value::UNDEFINED,
    }
}

fn test(scene: Scene, index: usize, test: &TestCase) -> Value {
    let requirements: Value = test.verifies.iter().map(|id| scene.requirement_link(id)).collect();
    context! { index, requirements, result => test.result.name(), ..Serde(test) }
}

fn match_row(scene: Scene, id: usize, found: &MatchReport) -> Value {
    let tally = Tally::of(scene.view.ledger.arms(id));
    context! {
        location => found.location(),
        function => &found.function,
        href => scene.to(Topic::Sheet(SheetKind::Match.sheet(id))),
        text => brief(&found.text, 120),
        states => tally.classes(),
        standing => tally.worst().name(),
        status => match_status(&scene.view.ledger, id),
        bar => figures::bar(tally),
    }
}

fn justification(scene: Scene, entry: &JustificationReport) -> Value {
    let excused = |excused: &Excused| {
        let Excused { source_file: file, source_line: line, .. } = excused;
        let location = file.as_ref().zip(*line).map(|(file, line)| format!("{file}:{line}"));
        let href = scene.to_line(file.as_deref(), *line);
        context! { kind => &excused.kind, text => brief(&excused.text, 120), location, href }
    };
    let share = |&(figure, count): &(Figure, u64)| {
        context! { name => figure.name(), count, total => scene.view.report.metrics[figure].total }
    };
    let first_line = entry.justification.lines.map_or(1, |[first, _]| first);
    context! {
        href => scene.to_line(entry.justification.file.as_deref(), Some(first_line)),
        refusal => refusal(entry, &scene.view.report.tests),
        share => entry.share.iter().map(share).collect::<Value>(),
        excuses => entry.excuses.iter().map(excused).collect::<Value>(),
        ..Serde(entry)
    }
}
