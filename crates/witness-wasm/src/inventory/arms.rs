//! Gives each `match` one set of arms, which all of its compiled copies share.

use std::collections::{BTreeMap, BTreeSet};

use witness_core::model::{Arm, Cause, Keys, Match, Span, Untraced};

use super::numbering::{Numbering, Part};
use super::presence::Presence;
use crate::analysis::ProbedArms;
use crate::matching::{Selection, SourceId};
use witness_outline::{self as source, Quote, span};

#[derive(Default)]
pub struct Matches {
    pub all: Vec<Match>,
    /// Those in optimised code, which is measured at object level.
    pub untraced: Vec<Untraced>,
    /// A core module, a slot there, and the choices that it shows.
    pub slots: Vec<(usize, u32, Vec<u32>)>,
    /// The branches of those that have no obligation of their own, by where their decision's condition starts.
    pub conditions: Vec<(source::Point, Vec<u32>)>,
}

/// An arm, or one of its alternatives.
type Member = (usize, Option<usize>);

/// Members that cannot be told apart have one leader.
#[derive(Default)]
struct Groups(BTreeMap<Member, Member>);

impl Groups {
    fn leader(&self, member: Member) -> Member {
        std::iter::successors(Some(member), |member| self.0.get(member).copied()).last().unwrap_or(member)
    }

    fn join(&mut self, members: &BTreeSet<Member>) {
        let leaders: BTreeSet<Member> = members.iter().map(|&member| self.leader(member)).collect();
        self.0.extend(leaders.iter().skip(1).filter_map(|&other| Some((other, *leaders.first()?))));
    }
}

/// The members that `selection` is sure to hold, and those of which it holds only some.
fn members(written: &source::Match, selection: &Selection) -> [BTreeSet<Member>; 2] {
    let mut possible: Vec<BTreeSet<Member>> = Vec::new();
    for (arm, alternatives) in selection {
        let with = |alternatives: &[usize]| {
            alternatives.iter().map(|&number| (*arm, Some(number))).chain([(*arm, None)]).collect()
        };
        match (alternatives, written.arms[*arm].alternatives.len()) {
            (Some(known), _) => possible.push(with(known)),
            (None, 0) => possible.push(with(&[])),
            (None, count) => possible.extend((0..count).map(|number| with(&[number]))),
        }
    }
    let (sure, unsure) = possible.iter().flatten().partition(|member| possible.iter().all(|one| one.contains(member)));
    [sure, unsure]
}

pub fn gather(numbering: &Numbering, compiled: &Presence, parts: &[Part], keys: &mut Keys) -> Matches {
    let mut copies: BTreeMap<SourceId, Vec<(&Part, &ProbedArms)>> = BTreeMap::new();
    parts.iter().for_each(|part| {
        part.analysis.arms.iter().for_each(|copy| copies.entry(copy.id).or_default().push((part, copy)))
    });
    // The forms of one header share what reads the same.
    let mut alike: BTreeMap<_, (&source::Match, Vec<_>)> = BTreeMap::new();
    for (file, outline) in numbering.outlines() {
        for (index, written) in outline.matches.iter().enumerate() {
            let (start, texts) = (
                written.head.shown.start,
                written.arms.iter().map(|arm| (&arm.quote.text, arm.alternatives.len())).collect::<Vec<_>>(),
            );
            let rank =
                outline.matches[..index].iter().rev().take_while(|earlier| earlier.head.shown.start == start).count();
            alike
                .entry((numbering.place(start.place()), start.column, rank, texts))
                .or_insert((written, Vec::new()))
                .1
                .extend(copies.remove(&(file, index)).unwrap_or_default());
        }
    }
    let (mut found, mut choices) = (Matches::default(), 0..);
    for ((place, ..), (written, copies)) in alike {
        let start = written.head.extent.start;
        let branches: Vec<u32> = copies.iter().flat_map(|(part, copy)| part.branches(&copy.branches)).collect();
        if written.counted_arms().next().is_none() {
            found.conditions.push((start, branches));
            continue;
        }
        let Some(function) = numbering.function_at(start) else { continue };
        let key = keys.next(
            &numbering.sources.file(start.file).name,
            &format!("{}\narms", numbering.functions[function as usize].name),
            &written.head.text,
        );
        if copies.is_empty() && compiled.is_optimised(start.file, written.owner) {
            let (text, cause) = (written.head.text.clone(), Cause::Optimised);
            let (reason, detail) = (cause.reason(), cause.meaning().to_owned());
            found.untraced.push(Untraced { key, function, place, text, reason, detail, cause: Some(cause) });
            continue;
        }

        let slots = || {
            copies.iter().flat_map(|(part, copy)| {
                copy.slots.iter().map(move |(slot, selection)| (part, slot, members(written, selection)))
            })
        };
        let is_counted = |(arm, _): &Member| !written.arms[*arm].is_counted_elsewhere;
        let mut groups = Groups::default();
        // What may as well be an arm that does not count shows nothing.
        let telling = |[sure, unsure]: [BTreeSet<Member>; 2]| {
            [sure, if unsure.iter().all(is_counted) { unsure } else { BTreeSet::new() }]
        };
        slots().for_each(|(.., members)| groups.join(&telling(members)[1]));
        let mut numbers: BTreeMap<Member, u32> = BTreeMap::new();
        let mut choice = |member: Member| {
            *numbers.entry(groups.leader(member)).or_insert_with(|| choices.next().unwrap_or_default())
        };
        let mut arm = |member: Member, quote: &Quote| Arm {
            text: quote.text.clone(),
            span: span(&quote.shown),
            choice: choice(member),
            ..Default::default()
        };
        let arms = written.counted_arms().map(|(index, own)| {
            let whole = arm((index, None), &own.quote);
            let alternatives =
                own.alternatives.iter().enumerate().map(|(number, quote)| arm((index, Some(number)), quote)).collect();
            Arm {
                span: Span { end_line: own.last_line.max(whole.span.end_line), ..whole.span },
                alternatives,
                ..whole.clone()
            }
        });
        let arms: Vec<Arm> = arms.collect();
        for (part, slot, members) in slots() {
            let shown: BTreeSet<u32> =
                telling(members).into_iter().flatten().filter(is_counted).map(&mut choice).collect();
            found.slots.push((part.core, part.first_slot + slot, shown.into_iter().collect()));
        }
        let mut parts = written.arms.iter().filter_map(|arm| arm.body.as_ref()).chain([&written.head.extent]);
        let has_code = parts.any(|extent| numbering.sources.file(start.file).has_code_in(extent));
        let cause = if has_code { Cause::NoBranch } else { compiled.why_absent(start) };
        let note = copies.is_empty().then(|| format!("{}: {}", cause.reason().name(), cause.meaning()));
        found.all.push(Match {
            key,
            kind: written.kind,
            function,
            place,
            text: written.head.text.clone(),
            arms,
            branches,
            note,
        });
    }
    found
}
