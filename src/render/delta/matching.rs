//! Which item of the base is which item of the head.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use witness_core::model::{DecisionReport, MatchReport, McdcReport};

use super::entries::Side;

/// An item on both sides, or on one.
pub type Pair<'a, T> = (Option<&'a T>, Option<&'a T>);

/// Pairs items by a series of ever weaker likenesses. Each applies to what the earlier ones left.
pub struct Matcher<'a, T> {
    base: Vec<Option<&'a T>>,
    head: Vec<(Option<&'a T>, &'a T)>,
}

impl<'a, T> Matcher<'a, T> {
    pub fn new(base: &'a [T], head: &'a [T]) -> Self {
        Self { base: base.iter().map(Some).collect(), head: head.iter().map(|item| (None, item)).collect() }
    }

    /// Pairs items, in order, that share one of their `marks`.
    pub fn by<K: Hash + Eq, M: IntoIterator<Item = K>>(mut self, marks: impl Fn(&'a T) -> M) -> Self {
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

    /// Adding or deleting a look-alike shifts the ranks of the others, so these are paired by how they fared.
    pub fn look_alikes<L: Hash + Eq, S: Hash + Eq>(
        self,
        look: impl Fn(&'a T) -> Option<L>,
        state: impl Fn(&'a T) -> S,
    ) -> Self {
        let mut added = HashMap::new();
        let steps = self.base.iter().flatten().map(|&item| (item, -1));
        for (item, step) in steps.chain(self.head.iter().map(|&(_, item)| (item, 1))) {
            *added.entry(look(item)).or_insert(0) += step;
        }
        self.by(|item| look(item).filter(|_| added[&look(item)] != 0).map(|look| (look, state(item))))
    }

    /// In the head's order, then what only the base has.
    pub fn pairs(self) -> Vec<Pair<'a, T>> {
        let gone = self.base.into_iter().flatten().map(|item| (Some(item), None));
        self.head.into_iter().map(|(partner, item)| (partner, Some(item))).chain(gone).collect()
    }

    /// What only the head has.
    pub fn added(self) -> impl Iterator<Item = &'a T> {
        self.head.into_iter().filter(|(partner, _)| partner.is_none()).map(|(_, item)| item)
    }
}

pub type Reports = std::collections::BTreeMap<String, McdcReport>;

/// A verdict's name and report.
pub type Named<'a> = (&'a str, &'a McdcReport);

pub fn verdicts<'a>(base: &'a Reports, head: &'a Reports) -> Vec<(Option<Named<'a>>, Option<Named<'a>>)> {
    let (base, head): (Vec<_>, Vec<_>) = (base.iter().collect(), head.iter().collect());
    let alone = base.len() == 1 && head.len() == 1;
    let pairs = Matcher::new(&base, &head)
        .by(|(name, _)| [name])
        .by(|(_, report)| report.decisions.iter().map(|decision| &decision.key))
        .by(|(_, report)| report.files.iter().map(|file| &file.source_file))
        .by(|_| alone.then_some(()))
        .pairs();
    let named = |side: Option<&(&'a String, &'a McdcReport)>| side.map(|&(name, report)| (name.as_str(), report));
    pairs.into_iter().map(|(old, new)| (named(old), named(new))).collect()
}

/// A `match` with its id.
type Numbered<'a> = (usize, &'a MatchReport);

/// One verdict on both sides. A side that lacks it has an empty report.
pub struct Sides<'a> {
    pub name: &'a str,
    pub base: &'a McdcReport,
    pub head: &'a McdcReport,
    /// Of the base, and of the head.
    pub ledgers: [Side<'a>; 2],
    pub decisions: Vec<Pair<'a, DecisionReport>>,
    pub matches: Vec<(Option<Numbered<'a>>, Option<Numbered<'a>>)>,
    /// Two analyses measured them, so they can differ where the code and the tests do not.
    pub is_reanalysed: bool,
}

impl<'a> Sides<'a> {
    pub fn new(name: &'a str, base: &'a McdcReport, head: &'a McdcReport) -> Self {
        let is_reanalysed = base.analysis != head.analysis && base.analysis.min(head.analysis) > 0;
        let ledgers = [base, head].map(|report| Side::new(name, report));
        Self {
            name,
            base,
            head,
            ledgers,
            decisions: decisions(base, head),
            matches: matches(base, head),
            is_reanalysed,
        }
    }

    /// The files that have the same path and text on both sides.
    pub fn unchanged_files(&self) -> HashSet<&'a str> {
        let digested = |report: &'a McdcReport| -> HashSet<(&'a str, &'a str)> {
            report.files.iter().filter_map(|file| Some((file.source_file.as_str(), file.sha256.as_deref()?))).collect()
        };
        digested(self.base).intersection(&digested(self.head)).map(|(path, _)| *path).collect()
    }

    /// The file of each decision and `match` of the base, and whether the head still has that.
    pub fn survivals(&self) -> impl Iterator<Item = (&'a str, bool)> {
        let decisions =
            self.decisions.iter().filter_map(|&(old, new)| Some((old?.source_file.as_deref()?, new.is_some())));
        decisions
            .chain(self.matches.iter().filter_map(|&(old, new)| Some((old?.1.source_file.as_str(), new.is_some()))))
    }
}

fn decisions<'a>(base: &'a McdcReport, head: &'a McdcReport) -> Vec<Pair<'a, DecisionReport>> {
    let look = |d: &'a DecisionReport| Some((&d.source_file, &d.function, d.text.as_ref()?));
    let parts = |d: &'a DecisionReport| d.conditions.iter().filter_map(|c| c.text.as_deref().map(squeezed));
    Matcher::new(&base.decisions, &head.decisions)
        .look_alikes(look, |d| d.conditions.iter().map(|c| c.status.name()).collect::<Vec<_>>())
        .by(|d| [(&d.key, &d.source_file)])
        .by(look)
        .by(|d| [&d.key])
        // Moved to another module, in a renamed function, or with its expression edited.
        .by(|d| d.text.as_ref().map(|text| (bare(&d.function), text)))
        .by(|d| d.text.as_ref().map(|text| (&d.source_file, text)))
        .by(|d| parts(d).map(move |text| (bare(&d.function), &d.source_file, text)))
        .pairs()
}

fn matches<'a>(base: &'a McdcReport, head: &'a McdcReport) -> Vec<(Option<Numbered<'a>>, Option<Numbered<'a>>)> {
    let [base, head] = [base, head].map(|report| report.matches.iter().enumerate().collect::<Vec<Numbered>>());
    let arms = |m: &MatchReport| m.obligations().map(|arm| squeezed(&arm.text)).collect::<Vec<_>>();
    let look = |&(_, m): &Numbered<'a>| Some((&m.source_file, &m.function, &m.text, arms(m)));
    let matcher = Matcher::new(&base, &head)
        .look_alikes(look, |(_, m)| m.obligations().map(|arm| arm.status).collect::<Vec<_>>())
        .by(look)
        // With other arms, moved, in a renamed function, or on another value.
        .by(|(_, m)| [(&m.source_file, &m.function, &m.text)])
        .by(|(_, m)| [(bare(&m.function), &m.text)])
        .by(|(_, m)| [(&m.source_file, &m.text, arms(m))])
        .by(|(_, m)| [(&m.source_file, bare(&m.function), arms(m))]);
    matcher.pairs().into_iter().map(|(old, new)| (old.copied(), new.copied())).collect()
}

fn bare(function: &str) -> Option<&str> {
    function.rsplit("::").next()
}

pub fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}
