//! Which item of the base is which item of the head.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use witness_core::model::{ConditionReport, DecisionReport, McdcReport};

use super::Snapshot;

/// An item on both sides, or on one.
pub type Pair<'a, T> = (Option<&'a T>, Option<&'a T>);

/// Pairs items by a series of ever weaker likenesses. Each applies to what the earlier ones left.
struct Matcher<'a, T> {
    base: Vec<Option<&'a T>>,
    head: Vec<(Option<&'a T>, &'a T)>,
}

impl<'a, T> Matcher<'a, T> {
    fn new(base: &'a [T], head: &'a [T]) -> Self {
        Self { base: base.iter().map(Some).collect(), head: head.iter().map(|item| (None, item)).collect() }
    }

    /// Pairs items, in order, that share one of their `marks`.
    fn by<K: Hash + Eq, M: IntoIterator<Item = K>>(mut self, marks: impl Fn(&'a T) -> M) -> Self {
        let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (index, item) in self.base.iter().enumerate() {
            for mark in item.iter().flat_map(|item| marks(item)) {
                waiting.entry(mark).or_default().push_back(index);
            }
        }
        for (partner, item) in self.head.iter_mut().filter(|(partner, _)| partner.is_none()) {
            *partner = marks(item).into_iter().find_map(|mark| {
                let queue = waiting.get_mut(&mark)?;
                std::iter::from_fn(|| queue.pop_front()).find_map(|index| self.base[index].take())
            });
        }
        self
    }

    /// In the head's order, then what only the base has.
    fn pairs(self) -> Vec<Pair<'a, T>> {
        let gone = self.base.into_iter().flatten().map(|item| (Some(item), None));
        self.head.into_iter().map(|(partner, item)| (partner, Some(item))).chain(gone).collect()
    }
}

pub fn verdicts<'a>(
    base: &'a Snapshot,
    head: &'a Snapshot,
) -> Vec<(&'a str, Option<&'a McdcReport>, Option<&'a McdcReport>)> {
    let (base, head): (Vec<_>, Vec<_>) = (base.reports.iter().collect(), head.reports.iter().collect());
    let alone = base.len() == 1 && head.len() == 1;
    let pairs = Matcher::new(&base, &head)
        .by(|(name, _)| [name])
        .by(|(_, report)| report.decisions.iter().map(|decision| &decision.key))
        .by(|(_, report)| report.files.iter().map(|file| &file.source_file))
        .by(|_| alone.then_some(()))
        .pairs();
    let named = |(old, new): Pair<(&'a String, &'a McdcReport)>| {
        Some((new.or(old)?.0.as_str(), old.map(|old| old.1), new.map(|new| new.1)))
    };
    pairs.into_iter().filter_map(named).collect()
}

pub fn decisions<'a>(base: &'a McdcReport, head: &'a McdcReport) -> Vec<Pair<'a, DecisionReport>> {
    let look = |d: &'a DecisionReport| Some((&d.source_file, &d.function, d.text.as_ref()?));
    let mut added = HashMap::new();
    for (report, step) in [(base, -1), (head, 1)] {
        report.decisions.iter().filter_map(look).for_each(|look| *added.entry(look).or_insert(0) += step);
    }
    let statuses = |d: &DecisionReport| d.conditions.iter().map(|c| c.status.name()).collect::<Vec<_>>();
    let bare_name = |d: &'a DecisionReport| d.function.rsplit("::").next();
    Matcher::new(&base.decisions, &head.decisions)
        // Keys rank look-alikes, so adding or deleting one shifts the keys of the others.
        .by(|d| look(d).filter(|look| added[look] != 0).map(|look| (look, statuses(d))))
        .by(|d| [(&d.key, &d.source_file)])
        .by(look)
        .by(|d| [&d.key])
        // Moved to another module, in a renamed function, or with its expression edited.
        .by(|d| d.text.as_ref().map(|text| (bare_name(d), text)))
        .by(|d| d.text.as_ref().map(|text| (&d.source_file, text)))
        .by(|d| d.conditions.iter().filter_map(move |c| Some((bare_name(d), &d.source_file, squeezed(c)?))))
        .pairs()
}

pub fn conditions<'a>((base, head): Pair<'a, DecisionReport>) -> Vec<Pair<'a, ConditionReport>> {
    let of = |decision: Option<&'a DecisionReport>| decision.map_or(&[][..], |decision| &decision.conditions);
    Matcher::new(of(base), of(head)).by(|c| [squeezed(c).ok_or(c.index)]).pairs()
}

fn squeezed(condition: &ConditionReport) -> Option<String> {
    condition.text.as_ref().map(|text| text.split_whitespace().collect())
}
