//! Gives each `match` one set of arms, which all of its compiled copies share.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use witness_core::model::{Arm, Cause, Keys, Match, Place, Span, Untraced};
use witness_outline::index::indexed;
use witness_outline::{self as source, MatchForm, MatchId, Point, Quote, span};

use super::choices::{Choices, Member};
use super::copies::Names;
use super::numbering::{Numbering, Part};
use super::presence::Presence;
use super::shares::{Copied, Share, share_out};
use super::tables::{note, untraced};
use crate::analysis::{ArmSlot, Home, ProbedArms};
use crate::read::CoreId;
use crate::sources::InFile;

#[derive(Default)]
pub struct Matches {
    pub all: Vec<Match>,
    /// Those in optimised code, which is measured at object level.
    pub untraced: Vec<Untraced>,
    pub slots: Vec<ChoiceSlot>,
    /// The branches of those that have no obligation of their own, by where their decision's condition starts.
    pub conditions: HashMap<Point, Vec<u32>>,
    next_choice: u32,
}

/// A slot of one core module, and the choices that it shows.
pub struct ChoiceSlot {
    pub core: CoreId,
    pub slot: u32,
    pub choices: Vec<u32>,
}

type Copies<'a> = Vec<(&'a Part<'a>, &'a ProbedArms)>;

impl Copied for (&Part<'_>, &ProbedArms) {
    fn home(&self) -> &Home {
        &self.1.home
    }

    fn is_folded(&self) -> bool {
        self.1.branches.is_empty()
    }
}

/// The forms of one header share the `match`es that are the same in all this.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Identity<'a> {
    place: Place,
    column: u32,
    /// Among those that start there.
    rank: usize,
    function: (&'a str, &'a str),
    /// The text of each arm, and how many alternatives it has.
    arms: Vec<(&'a str, usize)>,
}

pub fn list(numbering: &Numbering, presence: &Presence, parts: &[Part], keys: &mut Keys) -> Matches {
    let mut copies: HashMap<InFile<MatchId>, Copies> = HashMap::new();
    for part in parts {
        for copy in &part.analysis.arms {
            copies.entry(copy.id).or_default().push((part, copy));
        }
    }
    let mut shared: BTreeMap<Identity, (&source::Match, Copies)> = BTreeMap::new();
    for (file, outline) in numbering.outlines() {
        let mut earlier_at: HashMap<Point, usize> = HashMap::new();
        for (id, written) in indexed(&outline.matches) {
            let start = written.head.shown.start;
            let rank = earlier_at.entry(start).or_default();
            *rank += 1;
            let arms = written.arms.iter().map(|arm| (arm.quote.text.as_str(), arm.alternatives.len())).collect();
            let identity = Identity {
                place: numbering.place(start.whole_line()),
                column: start.column,
                rank: *rank,
                function: outline.identity_of(written.owner),
                arms,
            };
            let (_, all) = shared.entry(identity).or_insert((written, Vec::new()));
            all.extend(copies.remove(&InFile { file, id }).unwrap_or_default());
        }
    }
    let mut matches = Matches::default();
    for (written, copies) in shared.into_values() {
        // One whose arms a macro repeats is of one use already.
        let is_shared = written.form != MatchForm::Repeated && written.counted_arms().next().is_some();
        let owner = InFile { file: written.head.extent.start.file, id: written.owner.filter(|_| is_shared) };
        match share_out(numbering.sources, presence, owner, written.head.shown.start, &copies) {
            Some(shares) => {
                for share in &shares.all {
                    matches.add(numbering, presence, keys, written, &share.copies, Some(share));
                }
                let others = shares.others.iter().flat_map(|(part, copy)| part.branches(&copy.branches));
                matches.all.last_mut().into_iter().for_each(|last| last.branches.extend(others.clone()));
            }
            None => matches.add(numbering, presence, keys, written, &copies, None),
        }
    }
    matches
}

impl Matches {
    fn add(
        &mut self,
        numbering: &Numbering,
        presence: &Presence,
        keys: &mut Keys,
        written: &source::Match,
        copies: &Copies,
        share: Option<&Share<(&Part, &ProbedArms)>>,
    ) {
        let (start, place) = (written.head.extent.start, numbering.place(written.head.shown.start.whole_line()));
        let branches: Vec<u32> = copies.iter().flat_map(|(part, copy)| part.branches(&copy.branches)).collect();
        if written.counted_arms().next().is_none() {
            self.conditions.insert(start, branches);
            return;
        }
        let Some(function) = numbering.function_at(start) else { return };
        let head = &written.head.text;
        let text = share.map_or(head.clone(), |share| format!("{head}, in {}", share.function));
        let key = keys.next(numbering.file_name(place), &format!("{}\narms", numbering.function_name(function)), &text);
        let dropped = share.is_some_and(|share| share.is_dropped).then_some(Cause::Dropped);
        let cause = dropped.or_else(|| copies.is_empty().then(|| why_unprobed(numbering, presence, written)));
        if cause == Some(Cause::Optimised) {
            self.untraced.push(Untraced {
                key: key.clone(),
                function,
                place,
                text: text.clone(),
                ..untraced(Cause::Optimised)
            });
            let patterns = written.arms.iter().map(|arm| &arm.quote.extent);
            if presence.has_stand_in(patterns.chain([&written.head.extent, &written.tests_at])) {
                return;
            }
        }

        let slots: Vec<&ArmSlot> = copies.iter().flat_map(|(_, copy)| &copy.slots).collect();
        let first_choice = self.next_choice;
        let choices = Choices::of(written, &slots, &mut self.next_choice);
        // Each copy that is told apart has choices of its own, after those that all share.
        let (numbers, names) =
            if numbering.sources.premises.per_copy { told_apart(copies) } else { Default::default() };
        let count = self.next_choice - first_choice;
        self.next_choice += count * names.len() as u32;
        let offset = |number: u32| count * (number + 1);
        for (index, (part, copy)) in copies.iter().enumerate() {
            for slot in &copy.slots {
                let mut choices = choices.shown_by(slot);
                if let Some(&number) = numbers.get(index) {
                    choices.extend(choices.clone().into_iter().map(|shared| shared + offset(number)));
                }
                self.slots.push(ChoiceSlot { core: part.core, slot: part.first_slot + slot.slot, choices });
            }
        }
        let (arms, copies) =
            (arms(written, &choices, &slots, cause), names.into_iter().zip((0..).map(offset)).collect());
        let (kind, note) = (written.kind, cause.map(note));
        self.all.push(Match { key, kind, function, place, text, arms, branches, note, copies });
    }
}

/// The number of each copy, and the name of each number. Both are empty if all are the same code.
fn told_apart(copies: &Copies) -> (Vec<u32>, Vec<String>) {
    let (mut numbers, mut names, mut namesakes) = (Vec::new(), Vec::new(), Names::default());
    let mut known = HashMap::new();
    for same_function in copies.chunk_by(|(a, _), (b, _)| std::ptr::eq(*a, *b)) {
        // One function has a copy for each use of the macro that holds the `match`.
        for (rank, (part, _)) in same_function.iter().enumerate() {
            numbers.push(*known.entry((part.code, rank)).or_insert_with(|| {
                names.push(namesakes.next(&part.analysis.name));
                names.len() as u32 - 1
            }));
        }
    }
    if names.len() > 1 { (numbers, names) } else { Default::default() }
}

/// `cause` is set if the whole `match` has no probes.
fn arms(written: &source::Match, choices: &Choices, slots: &[&ArmSlot], cause: Option<Cause>) -> Vec<Arm> {
    let trapping = slots.iter().filter(|slot| slot.traps).flat_map(|slot| &slot.selection);
    let trapping: BTreeSet<_> = trapping.map(|candidate| candidate.arm).collect();
    let listed = |member: Member, quote: &Quote| Arm {
        text: quote.text.clone(),
        span: span(&quote.shown),
        body: None,
        choice: choices.number(member),
        alternatives: Vec::new(),
        values: choices.values(member),
        cause: cause.or(choices.is_unseen(member).then_some(Cause::NoBranch)),
        guard: written.arms[member.arm].guard_text.clone(),
        is_mismatch: written.form == MatchForm::Value && quote.extent.is_empty(),
        traps: trapping.contains(&member.arm),
    };
    let mut arms = Vec::new();
    for (arm, own) in written.counted_arms() {
        let whole = listed(Member { arm, alternative: None }, &own.quote);
        let alternatives = own
            .alternatives
            .iter()
            .enumerate()
            .map(|(index, quote)| listed(Member { arm, alternative: Some(index) }, quote));
        let span = Span { end_line: own.last_line.max(whole.span.end_line), ..whole.span };
        arms.push(Arm { span, body: Some(body_of(own)), alternatives: alternatives.collect(), ..whole });
    }
    arms
}

/// Empty where it starts inside what a C macro makes, all of which has one column.
fn body_of(arm: &source::Arm) -> Span {
    match &arm.body {
        Some(body) if body.start.part == 0 => span(&(body.start..body.end.as_written())),
        _ => Span::default(),
    }
}

fn why_unprobed(numbering: &Numbering, presence: &Presence, written: &source::Match) -> Cause {
    let (sources, head) = (numbering.sources, &written.head.extent);
    let mut parts = written.arms.iter().filter_map(|arm| arm.body.as_ref()).chain([head]);
    if presence.is_optimised(sources.owner_of(head.start)) {
        Cause::Optimised
    } else if parts.any(|extent| sources.file(head.start.file).has_code_in(extent)) {
        Cause::NoBranch
    } else {
        presence.why_absent(head)
    }
}
