//! What a test records when it takes an arm: a choice.
//!
//! An arm that some probe singles out has a choice of its own, which only such probes set. The others are never covered
//! by one probe. Labels with as many values as there are labels get a choice for each value, and are covered once all of
//! those are set. The rest share a choice with those that they cannot be told from, which reports show as merged.

use std::collections::{BTreeMap, BTreeSet};

use witness_outline::{ArmId, Match};

use crate::analysis::ArmSlot;
use crate::fit::{Candidate, Selection};

/// An arm, or one of its alternatives.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Member {
    pub arm: ArmId,
    pub alternative: Option<usize>,
}

type Members = BTreeSet<Member>;

pub struct Choices<'a> {
    written: &'a Match,
    numbers: BTreeMap<Member, u32>,
    /// Those that some probe singles out.
    singled_out: Members,
    /// For labels that share values, the choice of each value.
    pools: BTreeMap<Members, BTreeMap<u64, u32>>,
    /// Each has two obligations or more, and one choice.
    merged: Vec<Members>,
}

/// What setting a slot says.
struct Shown {
    /// All of these were taken.
    sure: Members,
    /// Some of these were.
    unsure: Members,
}

impl<'a> Choices<'a> {
    /// Numbers them from `next`, which it moves on.
    pub fn of(written: &'a Match, slots: &[&ArmSlot], next: &mut u32) -> Self {
        let mut fresh = || std::mem::replace(next, *next + 1);
        let singled_out = slots.iter().flat_map(|slot| shown(written, &slot.selection).sure).collect();
        let mut choices =
            Self { written, numbers: BTreeMap::new(), singled_out, pools: BTreeMap::new(), merged: Vec::new() };
        for (labels, values) in pools(written, slots) {
            choices.pools.insert(labels, values.into_iter().map(|value| (value, fresh())).collect());
        }
        for slot in slots {
            choices.merge(shown(written, &slot.selection).unsure);
        }
        choices.merged.retain(|group| group.iter().filter(|&&member| is_obligation(written, member)).count() > 1);
        for group in &choices.merged {
            let number = fresh();
            choices.numbers.extend(group.iter().map(|&member| (member, number)));
        }
        for (arm, own) in written.counted_arms() {
            for alternative in [None].into_iter().chain((0..own.alternatives.len()).map(Some)) {
                choices.numbers.entry(Member { arm, alternative }).or_insert_with(&mut fresh);
            }
        }
        choices
    }

    fn merge(&mut self, mut group: Members) {
        group.retain(|&member| {
            self.is_counted(member) && !self.singled_out.contains(&member) && self.pool_of(member).is_none()
        });
        for overlapping in self.merged.extract_if(.., |other| !other.is_disjoint(&group)).collect::<Vec<_>>() {
            group.extend(overlapping);
        }
        self.merged.push(group);
    }

    fn is_counted(&self, member: Member) -> bool {
        !self.written.arms[member.arm].is_counted_elsewhere
    }

    fn pool_of(&self, member: Member) -> Option<&BTreeMap<u64, u32>> {
        let mut pools = self.pools.iter().filter(|_| !self.singled_out.contains(&member));
        pools.find(|(labels, _)| labels.contains(&member)).map(|(_, values)| values)
    }

    pub fn number(&self, member: Member) -> u32 {
        self.numbers[&member]
    }

    /// The choices that together cover a label which shares its values with others.
    pub fn values(&self, member: Member) -> Vec<u32> {
        self.pool_of(member).map(|values| values.values().copied().collect()).unwrap_or_default()
    }

    /// Whether no probe says anything of it.
    pub fn is_unseen(&self, member: Member) -> bool {
        !self.singled_out.contains(&member)
            && self.pool_of(member).is_none()
            && !self.merged.iter().any(|group| group.contains(&member))
    }

    pub fn shown_by(&self, slot: &ArmSlot) -> Vec<u32> {
        let Shown { sure, unsure } = shown(self.written, &slot.selection);
        let mut choices: BTreeSet<u32> =
            sure.into_iter().filter(|&member| self.is_counted(member)).map(|member| self.number(member)).collect();
        choices.extend(slot.value.and_then(|value| self.pools.get(&unsure)?.get(&value)));
        if let Some(&any) = unsure.first()
            && self.merged.iter().any(|group| group.is_superset(&unsure))
        {
            choices.insert(self.number(any));
        }
        choices.into_iter().collect()
    }
}

fn is_obligation(written: &Match, member: Member) -> bool {
    member.alternative.is_some() || written.arms[member.arm].alternatives.is_empty()
}

fn shown(written: &Match, selection: &Selection) -> Shown {
    let mut possibilities: Vec<Members> = Vec::new();
    for &Candidate { arm, ref alternatives } in selection {
        let with = |alternatives: &[usize]| {
            alternatives
                .iter()
                .copied()
                .map(Some)
                .chain([None])
                .map(|alternative| Member { arm, alternative })
                .collect()
        };
        match (alternatives, written.arms[arm].alternatives.len()) {
            (Some(known), _) => possibilities.push(with(known)),
            (None, 0) => possibilities.push(with(&[])),
            (None, count) => possibilities.extend((0..count).map(|index| with(&[index]))),
        }
    }
    let (sure, unsure) =
        possibilities.iter().flatten().partition(|member| possibilities.iter().all(|one| one.contains(member)));
    Shown { sure, unsure }
}

/// The labels that share values, where all copies agree on those.
fn pools(written: &Match, slots: &[&ArmSlot]) -> Vec<(Members, BTreeSet<u64>)> {
    let mut values: BTreeMap<&Selection, BTreeSet<u64>> = BTreeMap::new();
    for slot in slots {
        values.entry(&slot.selection).or_default().extend(slot.value);
    }
    values.retain(|selection, values| values.len() == selection.len() && values.len() > 1);
    values.into_iter().map(|(selection, values)| (shown(written, selection).unsure, values)).collect()
}
