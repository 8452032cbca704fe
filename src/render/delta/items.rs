//! Functions, statements and calls that no test reaches.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;
use witness_core::model::{FileReport, ItemKind, McdcReport, MissedItem};

use super::matching::{Matcher, Sides};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Unreached {
    pub kind: ItemKind,
    pub verdict: String,
    pub source_file: String,
    pub source_line: u32,
    pub text: String,
}

impl Unreached {
    fn of(verdict: &str, file: &FileReport, item: &MissedItem) -> Self {
        let (verdict, source_file) = (verdict.to_owned(), file.source_file.clone());
        Self { kind: item.kind, verdict, source_file, source_line: item.line, text: item.text.clone() }
    }

    /// Users' words stand in backticks.
    pub fn sentence(&self) -> String {
        format!("the {} `{}` never ran", self.kind.name(), self.text)
    }
}

/// What needs a test, without what lies in a function, or on the line of a statement, that is listed itself.
fn unreached(verdict: &str, report: &McdcReport) -> Vec<Unreached> {
    let mut found = Vec::new();
    for file in &report.files {
        let mut open: Vec<&MissedItem> = file.items_missed.iter().filter(|item| !item.justified).collect();
        open.sort_by_key(|item| (item.line, item.kind != ItemKind::Function, item.kind));
        let mut listed_up_to = None;
        for item in open {
            if listed_up_to < Some(item.line) {
                listed_up_to = Some(last_line(file, item));
                found.push(Unreached::of(verdict, file, item));
            }
        }
    }
    found
}

fn last_line(file: &FileReport, item: &MissedItem) -> u32 {
    let functions = if item.kind == ItemKind::Function { &file.functions[..] } else { &[] };
    let starting_here = functions.iter().filter(|function| !function.ran && function.line == item.line);
    starting_here.map(|function| function.last_line).min().unwrap_or(item.line)
}

/// What the head does not reach, and the base either reached or did not have.
pub fn newly_unreached(&Sides { name, base, head, .. }: &Sides) -> Vec<Unreached> {
    let missed = |file: &FileReport| -> Vec<Unreached> {
        file.items_missed.iter().filter(|item| !item.justified).map(|item| Unreached::of(name, file, item)).collect()
    };
    let (before, after): (Vec<_>, _) = (base.files.iter().flat_map(missed).collect(), unreached(name, head));
    let paths = |report: &McdcReport| report.files.iter().map(|file| file.source_file.clone()).collect::<HashSet<_>>();
    let in_both = &paths(base) & &paths(head);
    let matcher = Matcher::new(&before, &after)
        .by(|item| [(item.kind, &item.text, &item.source_file, item.source_line)])
        // A file that only one side has may have been renamed.
        .by(|item| [(item.kind, &item.text, in_both.get(&item.source_file))]);
    matcher.added().cloned().collect()
}
