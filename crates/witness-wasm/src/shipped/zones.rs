//! Which decision or arm of the source a position lies in.

use std::collections::{BTreeMap, HashSet};

use crate::sources::Sources;
use witness_outline::{Extent, FunctionId, Outline, Point, Quote, Role};

/// A decision, a `match` or a `switch`, as reports show it. The forms of one header share what reads the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Written<'a> {
    pub file: &'a str,
    pub line: u32,
    column: u32,
    pub text: &'a str,
}

/// Where compilers place some of a decision's code.
pub struct Zone<'a> {
    extent: Extent,
    /// The function or closure that it is in. A closure inside a condition is not the condition.
    owner: Option<FunctionId>,
    /// For a decision that a macro composes, where that is used: other uses have the same positions.
    used_at: Option<Point>,
    pub written: Written<'a>,
    /// For a `match`, the arm's text, or its head's.
    pub arm: Option<&'a str>,
}

pub struct Zones<'a> {
    sources: &'a Sources<'a>,
    /// In the order of their starts.
    all: Vec<Zone<'a>>,
    /// The last end among each zone and those before it.
    reach: Vec<Point>,
}

impl<'a> Zones<'a> {
    pub fn of(sources: &'a Sources<'a>) -> Self {
        let mut all: Vec<Zone> = sources.outlines().flat_map(|(_, outline)| zones(sources, outline)).collect();
        all.sort_by_key(|zone| zone.extent.start);
        let furthest = |end: &mut Point, zone: &Zone| {
            *end = zone.extent.end.max(*end);
            Some(*end)
        };
        let reach = all.iter().scan(Point::default(), furthest).collect();
        Self { sources, all, reach }
    }

    /// The decisions of which two outcomes still have code, so that something chooses between them.
    pub fn still_chosen(&self) -> impl Iterator<Item = Written<'a>> + use<'a> {
        let sources = self.sources;
        sources.outlines().flat_map(move |(number, outline)| {
            let are_kept = move |arms: Vec<&Extent>| {
                arms.into_iter().filter(|arm| arm.start.file == number && sources.file(number).has_code_in(arm)).count()
                    > 1
            };
            let decisions = outline.decisions.iter().filter(move |d| are_kept(d.arms.iter().flatten().collect()));
            let matches = outline.matches.iter().filter(move |found| {
                found.counted_arms().next().is_some() && are_kept(found.arms.iter().flat_map(|arm| &arm.body).collect())
            });
            let quotes = decisions.map(|decision| &decision.quote).chain(matches.map(|found| &found.head));
            quotes.map(move |quote| written(sources, quote))
        })
    }

    /// Each decision, with a value to fill in.
    pub fn table<T: Default>(&self) -> BTreeMap<Written<'a>, T> {
        self.all.iter().map(|zone| (zone.written, T::default())).collect()
    }

    /// Those around `point`, innermost first. `declared` is where the function that has the code is declared.
    pub fn around(&self, point: Point, declared: Option<Point>) -> Vec<&Zone<'a>> {
        let Some(outline) = self.sources.outline(point.file) else { return Vec::new() };
        // Code that has no twin has only the position of the macro's name, which stands for all that the macro makes.
        let last = if point.part == 0 { Point { part: u32::MAX, ..point } } else { point };
        let before = self.all.partition_point(|zone| zone.extent.start <= last);
        let candidates = (0..before).rev().take_while(|&index| self.reach[index] > point).map(|index| &self.all[index]);
        let is_used_here = |used: Point| {
            let outline = self.sources.outline(used.file);
            let user = outline.and_then(|outline| Some(outline.functions[outline.owner_of(used)?].extent.start));
            user.zip(declared).is_some_and(|(user, declared)| user.whole_line() == declared.whole_line())
        };
        let mut found: Vec<&Zone> = candidates
            .filter(|zone| zone.extent.end > point && zone.owner == outline.owner_of(point))
            .filter(|zone| zone.used_at.is_none_or(|used| zone.extent.start == used || is_used_here(used)))
            .collect();
        found.sort_by_key(|zone| (std::cmp::Reverse(zone.extent.start), zone.extent.end));
        found
    }
}

fn written<'a>(sources: &'a Sources, quote: &'a Quote) -> Written<'a> {
    let Point { file, line, column, .. } = quote.shown.start;
    Written { file: &sources.file(file).name, line, column, text: &quote.text }
}

fn zones<'a>(sources: &'a Sources, outline: &'a Outline) -> Vec<Zone<'a>> {
    let (mut found, mut headed) = (Vec::new(), HashSet::new());
    for decision in &outline.decisions {
        let used_at = decision.is_composed.then_some(decision.quote.shown.start);
        let zone =
            |extent, owner| Zone { extent, owner, used_at, written: written(sources, &decision.quote), arm: None };
        found.extend(decision.atoms.iter().map(|atom| zone(atom.reach.clone(), atom.owner)));
        if decision.is_composed {
            continue;
        }
        found.push(zone(decision.quote.extent.clone(), decision.owner));
        // clang puts the branch of a loop on its keyword.
        let statement =
            outline.statement_at(decision.start()).filter(|_| matches!(decision.role, Role::If | Role::Loop));
        let head = statement.filter(|&index| headed.insert(index)).map(|index| &outline.statements[index].quote);
        let has_keyword = |head: &&Quote| {
            matches!(
                head.text.split(|c: char| !c.is_alphanumeric() && c != '_').next(),
                Some("if" | "while" | "for" | "do")
            )
        };
        found.extend(head.filter(has_keyword).map(|head| zone(head.extent.start.alone(), decision.owner)));
    }
    for choice in outline.matches.iter().filter(|choice| choice.counted_arms().next().is_some()) {
        let (head, owner) = (&choice.head, choice.owner);
        let zone = |extent: &Extent, text: &'a String| Zone {
            extent: extent.clone(),
            owner,
            used_at: None,
            written: written(sources, head),
            arm: Some(text),
        };
        found.extend([&head.extent, &choice.tests_at].map(|extent| zone(extent, &head.text)));
        found.extend(choice.arms.iter().map(|arm| zone(&arm.quote.extent, &arm.quote.text)));
    }
    found
}
