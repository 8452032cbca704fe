//! A verdict's plain lists: tests, untraced decisions, switches, guards and justifications.

use anyhow::{Result, ensure};
use minijinja::value::Serde;
use minijinja::{Value, context};
use witness_core::model::{McdcReport, TestResult};

use super::links::Topic;
use super::matrix::requirement_link;
use super::site::Scene;

const ITEMS_PER_PAGE: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum List {
    Tests,
    Untraced,
    Switches,
    Guards,
    Justifications,
}

impl List {
    pub(super) const ALL: [Self; 5] = [Self::Tests, Self::Untraced, Self::Switches, Self::Guards, Self::Justifications];

    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Tests => "Tests",
            Self::Untraced => "Untraced",
            Self::Switches => "Switches",
            Self::Guards => "Guards",
            Self::Justifications => "Justifications",
        }
    }

    pub(super) fn name(self) -> String {
        self.title().to_ascii_lowercase()
    }

    pub(super) fn len(self, report: &McdcReport) -> usize {
        match self {
            Self::Tests => report.tests.len(),
            Self::Untraced => report.untraced.len(),
            Self::Switches => report.switches.len(),
            Self::Guards => report.guards.len(),
            Self::Justifications => report.justifications.len(),
        }
    }

    pub(super) fn parts(self, report: &McdcReport) -> usize {
        self.len(report).div_ceil(ITEMS_PER_PAGE).max(1)
    }
}

pub fn test_link(scene: Scene, id: usize) -> Option<Value> {
    let test = scene.view.verdict.report.tests.get(id)?;
    let page = scene.page(Topic::List { list: List::Tests, part: id / ITEMS_PER_PAGE });
    Some(context! {
        name => &test.name,
        href => scene.links.at(page, &format!("t{id}")),
        failed => test.result == TestResult::Failed,
    })
}

pub fn page(scene: Scene, list: List, part: usize) -> Result<Value> {
    let report = scene.view.verdict.report;
    let (total, parts) = (list.len(report), list.parts(report));
    ensure!(part < parts, "the list of {} has no part {part}", list.name());
    let shown = part * ITEMS_PER_PAGE..total.min((part + 1) * ITEMS_PER_PAGE);
    Ok(context! {
        list => list.name(),
        title => list.title(),
        items => shown.map(|index| item(scene, list, index)).collect::<Value>(),
        pager => scene.pager(part, parts, ITEMS_PER_PAGE, |part| Topic::List { list, part }),
    })
}

/// The report's own record, with its links.
fn item(scene: Scene, list: List, index: usize) -> Value {
    let report = scene.view.verdict.report;
    match list {
        List::Tests => {
            let test = &report.tests[index];
            let requirements: Value = test.verifies.iter().map(|id| requirement_link(scene, id)).collect();
            context! { index, requirements, result => test.result.name(), ..Serde(test) }
        }
        List::Untraced => {
            let untraced = &report.untraced[index];
            let location = format!("{}:{}", untraced.source_file, untraced.source_line);
            let href = scene.to_line(Some(&untraced.source_file), Some(untraced.source_line));
            context! { location, href, ..Serde(untraced) }
        }
        List::Switches => {
            let switch = &report.switches[index];
            let href = scene.to_line(switch.source_file.as_deref(), switch.source_line);
            let taken = switch.targets.iter().filter(|target| target.hits > 0).count();
            context! { location => switch.location(), href, taken, ..Serde(switch) }
        }
        List::Guards => {
            let guard = &report.guards[index];
            let href = scene.to_line(guard.source_file.as_deref(), guard.source_line);
            context! { location => guard.location(), href, ..Serde(guard) }
        }
        List::Justifications => {
            let entry = &report.justifications[index];
            let first_line = entry.justification.lines.map_or(1, |[first, _]| first);
            let href = scene.to_line(entry.justification.file.as_deref(), Some(first_line));
            context! { href, ..Serde(entry) }
        }
    }
}
