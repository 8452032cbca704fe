//! Gives the outline of preprocessed text the words that the author wrote, wherever both have the same structure.
//!
//! What only the expansion has keeps its expanded text, and is shown at the use of the macro.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::parse::{evaluate, one_line};
use crate::{Constancy, Construct, Decision, Extent, Match, Outline, Point, Predicate, Quote};

static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?s-u)/\*.*?\*/|//.*|"(?:\\.|[^"\\])*"|([A-Za-z_]\w*)|\w+"#).expect("valid"));

struct Lines<'a> {
    written: Vec<&'a [u8]>,
    expanded: Vec<&'a [u8]>,
}

pub fn as_written(mut compiled: Outline, written: Outline, written_text: &[u8], expanded_text: &[u8]) -> Outline {
    let split = |text| <[u8]>::split(text, |&byte| byte == b'\n').collect();
    let lines = Lines { written: split(written_text), expanded: split(expanded_text) };

    let active = written.decisions.iter().filter(|decision| !decision.is_inactive);
    pair_by_line(
        &mut compiled.decisions,
        active,
        |decision| &decision.quote,
        |own, twin| lines.adopt_decision(own, twin),
    );
    pair_by_line(
        &mut compiled.matches,
        written.matches.iter(),
        |found| &found.head,
        |own, twin| lines.adopt_match(own, twin),
    );
    pair_by_line(
        &mut compiled.statements,
        written.statements.iter(),
        |own| &own.quote,
        |own, twin| lines.adopt(&mut own.quote, twin.map(|twin| &twin.quote)),
    );
    pair_by_line(
        &mut compiled.calls,
        written.calls.iter(),
        |own| &own.quote,
        |own, twin| lines.adopt(&mut own.quote, twin.map(|twin| &twin.quote)),
    );
    // Nothing is a macro any more.
    compiled.constructs.retain(|(_, construct)| !matches!(construct, Construct::Macro(_)));
    compiled.decisions.iter_mut().for_each(|decision| decision.calls_around.clear());

    let is_blank =
        |extent: &Extent| (extent.start.line..extent.end.line).all(|line| lines.expanded(line).trim_ascii().is_empty());
    let holds_code = |extent: &Extent| {
        written.statements_in(extent).next().is_some()
            || written.functions.iter().any(|function| extent.contains(&function.extent.start))
            || written
                .decisions
                .iter()
                .any(|decision| extent.contains(&decision.start()) || decision.quote.extent.contains(&extent.start))
    };
    let left_out: Vec<bool> = written
        .regions
        .iter()
        .map(|region| {
            matches!(region.predicate, Predicate::All(_)) && is_blank(&region.extent) && holds_code(&region.extent)
        })
        .collect();
    for (mut region, _) in written.regions.into_iter().zip(left_out).filter(|(_, is_left_out)| *is_left_out) {
        region.predicate = Predicate::Preprocessed;
        compiled.regions.push(region);
    }
    Outline { justifications: written.justifications, warnings: written.warnings, ..compiled }
}

/// Calls `adopt` for each of `own`, with its twin if one is certain: the same text, or the same rank among as many.
fn pair_by_line<'a, T: 'a>(
    own: &mut [T],
    written: impl Iterator<Item = &'a T>,
    quote: fn(&T) -> &Quote,
    mut adopt: impl FnMut(&mut T, Option<&T>),
) {
    let mut by_line: BTreeMap<u32, Vec<&T>> = BTreeMap::new();
    written.for_each(|twin| by_line.entry(quote(twin).extent.start.line).or_default().push(twin));
    for on_line in own.chunk_by_mut(|a, b| quote(a).extent.start.line == quote(b).extent.start.line) {
        let mut twins = by_line.remove(&quote(&on_line[0]).extent.start.line).unwrap_or_default();
        let is_alike = twins.len() == on_line.len();
        for item in on_line {
            let found = twins.iter().position(|twin| is_alike || is_same_text(quote(twin), quote(item)));
            adopt(item, found.map(|index| twins.remove(index)));
        }
    }
}

fn is_same_text(a: &Quote, b: &Quote) -> bool {
    a.text.split_whitespace().flat_map(str::chars).eq(b.text.split_whitespace().flat_map(str::chars))
}

impl Lines<'_> {
    fn expanded(&self, line: u32) -> &[u8] {
        self.expanded.get(line as usize - 1).copied().unwrap_or_default()
    }

    /// The names in the written lines of `extent` that the preprocessor replaced, and where they are.
    fn macros(&self, extent: &Extent) -> Vec<(String, Extent)> {
        let mut found = Vec::new();
        for line in extent.start.line..=extent.end.line {
            let names = |text| NAME.captures_iter(text).filter_map(|token| token.get(1));
            let kept: HashSet<&[u8]> = names(self.expanded(line)).map(|name| name.as_bytes()).collect();
            let at = |offset: usize| Point { line, column: offset as u32 + 1, ..extent.start };
            let written = self.written.get(line as usize - 1).copied().unwrap_or_default();
            let replaced = names(written).filter(|name| !kept.contains(name.as_bytes()));
            found.extend(replaced.map(|name| (one_line(name.as_bytes()), at(name.start())..at(name.end()))));
        }
        found
    }

    fn adopt(&self, own: &mut Quote, twin: Option<&Quote>) {
        match twin {
            Some(twin) => (own.shown, own.text) = (twin.extent.clone(), twin.text.clone()),
            None => own.shown = self.macros(&own.extent).into_iter().next().map_or(own.extent.clone(), |(_, at)| at),
        }
    }

    fn adopt_decision(&self, own: &mut Decision, twin: Option<&Decision>) {
        let whole = twin.filter(|twin| twin.formula == own.formula && twin.conditions.len() == own.conditions.len());
        if whole.is_none() {
            own.macros = self.macros(&own.quote.extent).into_iter().map(|(name, _)| name).collect();
        }
        self.adopt(&mut own.quote, twin.map(|twin| &twin.quote));
        // The written text may name a macro whose value only the expansion has.
        for atom in
            own.atoms.iter_mut().filter(|atom| atom.constancy == Constancy::Possible && atom.conditions.len() == 1)
        {
            atom.constancy = evaluate(&own.conditions[atom.conditions.start].text, &|_| None)
                .map_or(Constancy::Possible, |value| Constancy::Known(value != 0));
        }
        for (index, condition) in own.conditions.iter_mut().enumerate() {
            let alike = || twin?.conditions.iter().find(|written| is_same_text(written, condition));
            self.adopt(condition, whole.map(|twin| &twin.conditions[index]).or_else(alike));
        }
    }

    fn adopt_match(&self, own: &mut Match, twin: Option<&Match>) {
        let shape = |found: &Match| found.arms.iter().map(|arm| arm.alternatives.len()).collect::<Vec<_>>();
        let twin = twin.filter(|twin| shape(twin) == shape(own));
        self.adopt(&mut own.head, twin.map(|twin| &twin.head));
        for (index, arm) in own.arms.iter_mut().enumerate() {
            let twin = twin.map(|twin| &twin.arms[index]);
            self.adopt(&mut arm.quote, twin.map(|twin| &twin.quote));
            for (index, alternative) in arm.alternatives.iter_mut().enumerate() {
                self.adopt(alternative, twin.map(|twin| &twin.alternatives[index]));
            }
        }
    }
}
