//! One job of a round: a few trials, which depend only on the job's seed and on what earlier rounds found.

use std::ops::Range;

use anyhow::Error;
use rand::RngExt;

use super::mutate::{Mutator, Random, uniform};
use super::novelty::Reached;
use super::{Search, fault_of};
use crate::explore::comparisons::Comparison;
use crate::explore::entries::Entries;
use crate::explore::input::{Call, Domain, Input};
use crate::explore::sandbox::Sighting;
use witness_run::End;

const VARIATIONS: usize = 8;
const MOST_GUESSED_CALLS: usize = 4;

pub enum Job {
    Seed(Input),
    /// Inputs of an entry point, by their numbers.
    Sweep(usize, Range<u64>),
    /// Works on a kept input, or on a fresh call of an entry point. The donor is another kept input.
    Vary {
        parent: Option<usize>,
        entry: usize,
        donor: Option<usize>,
    },
    /// Calls of an entry point with whole strings from the sources, which a parser is likely to accept.
    Words(usize),
    /// Uniformly random calls of an entry point.
    Guess(usize),
}

pub struct Worker<'a> {
    search: &'a Search<'a>,
    pub random: Random,
    pub trials: u64,
    /// How many trials trapped or hung.
    faults: u64,
    /// What may be new.
    pub sighted: Vec<(Input, Sighting)>,
    /// Some trial ran out of fuel.
    pub was_stopped: bool,
    /// The search must end, so the job was not done in full.
    pub was_cut: bool,
    pub error: Option<Error>,
}

impl<'a> Worker<'a> {
    pub fn new(search: &'a Search, random: Random) -> Self {
        Self {
            search,
            random,
            trials: 0,
            faults: 0,
            sighted: Vec::new(),
            was_stopped: false,
            was_cut: false,
            error: None,
        }
    }

    pub fn entries(&self) -> &'a Entries {
        self.search.sandbox.entries
    }

    pub fn reached(&self) -> &'a Reached {
        &self.search.reached
    }

    /// Gives what it compared, unless it could not be run.
    pub fn attempt(&mut self, input: Input) -> Option<Vec<Comparison>> {
        self.was_cut = self.was_cut || self.search.limits.is_over();
        if self.was_cut {
            return None;
        }
        self.trials += 1;
        let sighting = self
            .search
            .sandbox
            .sight(&input, &self.search.open_mutants)
            .map_err(|error| self.error = Some(error))
            .ok()?;
        self.was_stopped |= sighting.end == End::Stopped;
        let has_ended_well = self.search.sandbox.has_ended_well(&input, &sighting.end);
        self.faults += u64::from(!has_ended_well);
        let is_known = if has_ended_well {
            self.reached().has(&sighting)
        } else {
            self.search.faulted.has_slots(&sighting)
                && self.search.faults.contains_key(&fault_of(&input, &sighting.end))
        };
        if is_known {
            return Some(sighting.comparisons);
        }
        // What one of its calls does alone is credited to that call.
        let (comparisons, faults) = (sighting.comparisons.clone(), self.faults);
        for (index, call) in input.iter().enumerate().filter(|_| input.len() > 1) {
            if !input[..index].contains(call) {
                self.attempt(vec![call.clone()]);
            }
        }
        if has_ended_well || self.faults == faults {
            self.sighted.push((input, sighting));
        }
        Some(comparisons)
    }

    pub fn work(&mut self, job: &Job) {
        let entries = self.entries();
        match *job {
            Job::Seed(ref input) => _ = self.attempt(input.clone()),
            Job::Sweep(entry, ref numbers) => {
                for mut number in numbers.clone() {
                    let digit = |domain: &Domain| {
                        let (size, whole) = (domain.size().unwrap_or(1), number);
                        number /= size;
                        domain.nth(whole % size)
                    };
                    self.attempt(vec![Call { entry, values: entries.list[entry].domains.iter().map(digit).collect() }]);
                }
            }
            Job::Vary { parent, entry, donor } => {
                let kept = |index: Option<usize>| index.map(|index| self.search.kept[index].input.clone());
                let (parent, donor) = (kept(parent), kept(donor));
                let parent =
                    parent.unwrap_or_else(|| vec![Mutator { entries, random: &mut self.random }.fresh_call(entry)]);
                self.vary(&parent, donor.as_ref().unwrap_or(&parent));
            }
            Job::Words(entry) => {
                for _ in 0..VARIATIONS {
                    let input = Mutator { entries, random: &mut self.random }.call_with_words(entry);
                    self.attempt(input);
                }
            }
            Job::Guess(entry) => (0..VARIATIONS).for_each(|_| self.guess(entry)),
        }
    }

    fn vary(&mut self, parent: &Input, donor: &Input) {
        let entries = self.entries();
        match self.random.random_range(0..5) {
            0 | 1 => _ = self.follow_slopes(parent),
            2 => _ = self.substitute(parent),
            _ => {}
        }
        for _ in self.trials as usize..VARIATIONS {
            // Sequences get few trials until one has done what its calls alone do not.
            let odds = if self.search.has_useful_sequence { 4 } else { 12 };
            let input = Mutator { entries, random: &mut self.random }.vary(parent, donor, odds);
            self.attempt(input);
        }
    }

    fn guess(&mut self, last: usize) {
        let entries = self.entries();
        let earlier = if entries.keeps_state { self.random.random_range(0..MOST_GUESSED_CALLS) } else { 0 };
        let called = (0..earlier).map(|_| self.random.random_range(0..entries.list.len()));
        let called: Vec<usize> = called.filter(|&entry| entries.can_share(entry, last)).chain([last]).collect();
        let call = |entry: usize| {
            let values = entries.list[entry].domains.iter().map(|domain| uniform(domain, &mut self.random));
            Call { entry, values: values.collect() }
        };
        let input = called.into_iter().map(call).collect();
        self.attempt(input);
    }
}
