//! Picks, for each gap, the one or two inputs that close it, and uses as few inputs as it can.

use std::collections::{BTreeMap, BTreeSet};

use super::gaps::{Fact, Facts, Gaps};
use super::input::{Input, Value};
use super::search::Kept;

#[derive(Default)]
pub struct Chosen {
    /// For each input that is used, by its index, the facts that it is used for.
    pub duties: BTreeMap<usize, Facts>,
    /// For each gap that is closed, the inputs that close it.
    pub closers: BTreeMap<usize, BTreeSet<usize>>,
}

impl Chosen {
    /// The gaps that an input helps to close.
    pub fn closed_by(&self, input: usize) -> Vec<usize> {
        self.closers.iter().filter(|(_, inputs)| inputs.contains(&input)).map(|(&gap, _)| gap).collect()
    }
}

fn weight(input: &Input) -> usize {
    input.iter().map(|call| 100 + call.values.iter().map(Value::length).sum::<usize>()).sum()
}

pub fn choose(gaps: &Gaps, kept: &[Kept]) -> Chosen {
    let weights: Vec<usize> = kept.iter().map(|kept| weight(&kept.input)).collect();
    let mut sources: BTreeMap<&Fact, Vec<usize>> = BTreeMap::new();
    for (index, kept) in kept.iter().enumerate() {
        kept.facts.difference(&gaps.known).for_each(|fact| sources.entry(fact).or_default().push(index));
    }
    let mut helpful = vec![Vec::new(); gaps.list.len()];
    for &fact in sources.keys() {
        gaps.near(fact).iter().for_each(|&gap| helpful[gap].push(fact));
    }
    let all: Facts = sources.keys().copied().chain(&gaps.known).cloned().collect();

    let mut chosen = Chosen::default();
    for (gap, helpful) in helpful.iter().enumerate().filter(|(gap, _)| gaps.list[*gap].obstacle.is_none()) {
        let cost = |index: &usize| if chosen.duties.contains_key(index) { 0 } else { weights[*index] };
        let cheapest = |fact| sources.get(fact)?.iter().copied().min_by_key(cost);
        let mut options = Vec::new();
        for &fact in helpful {
            for partner in gaps.partners(gap, fact, &all) {
                let both =
                    sources[fact].iter().copied().filter(|&index| kept[index].facts.contains(partner)).min_by_key(cost);
                options.push([(fact, cheapest(fact)), (partner, cheapest(partner))]);
                options.extend(both.map(|_| [(fact, both), (partner, both)]));
            }
        }
        let inputs =
            |option: &[(&Fact, Option<usize>); 2]| BTreeSet::from_iter(option.iter().filter_map(|(_, index)| *index));
        let price = |option: &_| (inputs(option).iter().map(cost).sum::<usize>(), inputs(option).len());
        let Some(best) = options.into_iter().min_by_key(price) else { continue };
        chosen.closers.insert(gap, inputs(&best));
        for (fact, index) in best {
            if let Some(index) = index.filter(|_| !gaps.known.contains(fact)) {
                chosen.duties.entry(index).or_default().insert(fact.clone());
            }
        }
    }
    chosen
}
