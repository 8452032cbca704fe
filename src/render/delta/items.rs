//! The gaps that are no condition or arm: code that no test reaches, jump tables, and reshaped decisions.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;
use witness_core::ledger::{Obligation, Subject};
use witness_core::model::{ItemKind, McdcReport};

use super::matching::{Matcher, Sides};

/// The first of a stretch of functions, statements and calls.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Unreached {
    pub kind: ItemKind,
    pub verdict: String,
    pub source_file: String,
    pub source_line: u32,
    pub text: String,
    /// What it lacks and what to do about it, in words that follow its name.
    pub shortfall: String,
    #[serde(skip)]
    name: String,
}

impl Unreached {
    fn of(verdict: &str, item: &Obligation) -> Option<Self> {
        Some(Self {
            kind: item.subject.item_kind()?,
            verdict: verdict.to_owned(),
            source_file: item.place.file?.to_owned(),
            source_line: item.place.line?,
            text: item.text.to_string(),
            shortfall: item.shortfall(),
            name: item.name(),
        })
    }

    /// Users' words stand in backticks.
    pub fn sentence(&self) -> String {
        format!("{} {}", self.name, self.shortfall)
    }
}

/// What the head does not reach and is `wanted`, and the base either reached or did not have.
pub fn newly_unreached(sides: &Sides, wanted: impl Fn(&Obligation) -> bool) -> Vec<Unreached> {
    let [before, after] = sides
        .ledgers
        .each_ref()
        .map(|side| side.ledger.missed_items().filter(|item| item.status.is_open()).collect::<Vec<_>>());
    let paths = |report: &McdcReport| report.files.iter().map(|file| file.source_file.clone()).collect::<HashSet<_>>();
    let in_both = &paths(sides.base) & &paths(sides.head);
    let matcher = Matcher::new(&before, &after)
        .by(|item| [(item.subject.item_kind(), &item.text, item.place.file, item.place.line)])
        // A file that only one side has may have been renamed.
        .by(|item| [(item.subject.item_kind(), &item.text, item.place.file.filter(|file| in_both.contains(*file)))]);
    let added: HashSet<Subject> = matcher.added().filter(|item| wanted(item)).map(|item| item.subject).collect();

    // What is justified stays in, since it ends a stretch.
    let firsts = sides.ledgers[1].ledger.stretches(|item| added.contains(&item.subject) || !item.status.is_open());
    firsts.into_iter().filter(|item| item.status.is_open()).filter_map(|item| Unreached::of(sides.name, item)).collect()
}

/// A jump table with a target that no test took, a source decision that only the object level measures, or a mutant.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct OtherGap {
    /// `switch`, `untraced decision` or `mutant`.
    pub kind: &'static str,
    pub verdict: String,
    pub function: String,
    pub source_file: Option<String>,
    pub source_line: Option<u32>,
    /// Empty for a jump table.
    pub text: String,
    /// What it lacks and what to do about it, in words that follow its name. For a mutant, a whole sentence.
    pub shortfall: String,
}

impl OtherGap {
    pub(super) fn of(verdict: &str, gap: &Obligation) -> Self {
        Self {
            kind: gap.subject.kind(),
            verdict: verdict.to_owned(),
            function: gap.place.function.to_owned(),
            source_file: gap.place.file.map(str::to_owned),
            source_line: gap.place.line,
            text: gap.text.to_string(),
            shortfall: gap.shortfall(),
        }
    }

    /// `FILE:LINE`, or the function.
    pub fn location(&self) -> String {
        let place = self.source_file.as_ref().zip(self.source_line);
        place.map_or_else(|| self.function.clone(), |(file, line)| format!("{file}:{line}"))
    }
}

/// Those of the head.
pub fn other_gaps(sides: &Sides) -> Vec<OtherGap> {
    let mut gaps = sides.ledgers[1].ledger.open_gaps();
    gaps.retain(|gap| matches!(gap.subject, Subject::JumpTable { .. } | Subject::Untraced { .. }));
    gaps.into_iter().map(|gap| OtherGap::of(sides.name, gap)).collect()
}
