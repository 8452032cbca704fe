//! A small set of tests that meets every obligation: greedy, and then without the picks that later ones made needless.
//!
//! Picking or dropping a test touches only the obligations that name it, so the time grows with their size.

use std::cmp::Reverse;
use std::collections::BTreeSet;

pub type Tests = BTreeSet<usize>;

/// The ways to meet one obligation. A way needs a test of each of its two sets, which for most are the same.
pub type Obligation = Vec<[Tests; 2]>;

/// What meeting one obligation is worth. Whole numbers can be taken back exactly.
const WORTH: u64 = 1 << 32;

struct Choice {
    obligations: Vec<Obligation>,
    kept: Tests,
    /// For each obligation, way and set, how many of its tests are kept.
    counts: Vec<Vec<[usize; 2]>>,
    /// For each test, each obligation, way and set that names it.
    named_in: Vec<Vec<(usize, usize, usize)>>,
}

/// How much each test would help, and the order of those that would.
struct Ranking {
    scores: Vec<u64>,
    order: BTreeSet<(u64, Reverse<usize>)>,
    /// For each obligation, the tests that it gives a score, and that score.
    given: Vec<(Tests, u64)>,
}

/// The result holds `required`. An obligation that all tests together do not meet is left out.
pub fn cover(obligations: BTreeSet<Obligation>, count: usize, required: &Tests) -> Tests {
    let mut choice = Choice::new(obligations, count);
    for &test in required {
        choice.keep(test);
    }
    let all = 0..choice.obligations.len();
    let mut ranking =
        Ranking { scores: vec![0; count], order: BTreeSet::new(), given: vec![Default::default(); all.len()] };
    for index in all {
        ranking.replace(index, choice.scores_of(index));
    }
    let mut picks = Vec::new();
    while let Some(&(_, Reverse(best))) = ranking.order.last() {
        picks.push(best);
        for index in choice.keep(best) {
            ranking.replace(index, choice.scores_of(index));
        }
    }
    for test in picks.into_iter().rev() {
        if !choice.drop(test).into_iter().all(|index| choice.is_met(index)) {
            choice.keep(test);
        }
    }
    choice.kept
}

impl Choice {
    fn new(all: BTreeSet<Obligation>, count: usize) -> Self {
        let mut obligations = Vec::from_iter(all);
        let mut named_in = vec![Vec::new(); count];
        for (index, ways) in obligations.iter_mut().enumerate() {
            ways.retain(|way| way.iter().all(|tests| !tests.is_empty()));
            for (way, sets) in ways.iter().enumerate() {
                for (set, tests) in sets.iter().enumerate() {
                    tests.iter().for_each(|&test| named_in[test].push((index, way, set)));
                }
            }
        }
        let counts = obligations.iter().map(|ways| vec![[0; 2]; ways.len()]).collect();
        Self { obligations, kept: Tests::new(), counts, named_in }
    }

    fn is_met(&self, index: usize) -> bool {
        self.counts[index].iter().any(|counts| !counts.contains(&0))
    }

    /// Gives the obligations in which a set gains its first test.
    fn keep(&mut self, test: usize) -> BTreeSet<usize> {
        self.kept.insert(test);
        let mut changed = BTreeSet::new();
        for &(index, way, set) in &self.named_in[test] {
            self.counts[index][way][set] += 1;
            changed.extend((self.counts[index][way][set] == 1).then_some(index));
        }
        changed
    }

    /// Gives the obligations in which a set loses its last test.
    fn drop(&mut self, test: usize) -> BTreeSet<usize> {
        self.kept.remove(&test);
        let mut changed = BTreeSet::new();
        for &(index, way, set) in &self.named_in[test] {
            self.counts[index][way][set] -= 1;
            changed.extend((self.counts[index][way][set] == 0).then_some(index));
        }
        changed
    }

    /// The tests that would bring an obligation nearer, and what that is worth to each.
    fn scores_of(&self, index: usize) -> (Tests, u64) {
        if self.is_met(index) {
            return Default::default();
        }
        let (mut completing, mut helping) = (Tests::new(), Tests::new());
        for ([a, b], counts) in self.obligations[index].iter().zip(&self.counts[index]) {
            match counts {
                [0, 0] => {
                    completing.extend(a.intersection(b));
                    helping.extend(a.symmetric_difference(b));
                }
                [0, _] => completing.extend(a),
                _ => completing.extend(b),
            }
        }
        // What few tests can do counts for more, so that those are picked before others that they make needless.
        let (worth, step) = if completing.is_empty() { (WORTH / 2, helping) } else { (WORTH, completing) };
        let score = worth / step.len().max(1) as u64;
        (step, score)
    }
}

impl Ranking {
    fn replace(&mut self, index: usize, (tests, score): (Tests, u64)) {
        let (old_tests, old_score) = std::mem::take(&mut self.given[index]);
        for test in old_tests {
            self.set(test, self.scores[test] - old_score);
        }
        for &test in &tests {
            self.set(test, self.scores[test] + score);
        }
        self.given[index] = (tests, score);
    }

    fn set(&mut self, test: usize, score: u64) {
        self.order.remove(&(std::mem::replace(&mut self.scores[test], score), Reverse(test)));
        self.order.extend((score > 0).then_some((score, Reverse(test))));
    }
}
