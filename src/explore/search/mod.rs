//! The search, in rounds. A round's jobs run in parallel and are taken in in order, so threads do not change the result.

mod mutate;
mod novelty;
mod solve;
mod worker;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anyhow::Result;
use mutate::Random;
use novelty::Reached;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use worker::{Job, Worker};

use super::gaps::{Facts, Gaps, Tally};
use super::input::Input;
use super::sandbox::{Sandbox, Sighting};
use witness_run::End;

const JOBS_PER_ROUND: usize = 64;
/// An entry point with at most this many inputs is tried with all of them.
const MAX_SWEPT: u64 = 1 << 16;
const SWEPT_PER_JOB: u64 = 32;

pub struct Limits<'a> {
    pub deadline: Option<Instant>,
    pub trials: Option<u64>,
    pub interrupted: &'a AtomicBool,
}

impl Limits<'_> {
    fn is_over(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed) || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

#[derive(Clone)]
pub struct Kept {
    pub input: Input,
    pub facts: Facts,
}

/// What tells one trap or hang from another: the last entry point, and the places on the stack.
pub type Fault = (usize, BTreeSet<Option<usize>>);

pub fn fault_of(input: &Input, end: &End) -> Fault {
    let places = match end {
        End::Trapped { frames, .. } => return (0, frames.iter().map(|(_, offset)| *offset).collect()),
        End::Stopped => BTreeSet::new(),
        _ => BTreeSet::from([None]),
    };
    (input[input.len() - 1].entry, places)
}

/// How far the inputs of a small entry point have been gone through.
#[derive(Clone, Copy, Default)]
pub struct Sweep {
    /// Zero if there are too many.
    pub size: u64,
    planned: u64,
    done: u64,
    /// Some input ran out of fuel.
    pub is_flawed: bool,
}

impl Sweep {
    pub fn is_done(&self) -> bool {
        self.size > 0 && self.done == self.size
    }
}

pub struct Search<'a> {
    sandbox: &'a Sandbox<'a>,
    gaps: &'a Gaps<'a>,
    limits: Limits<'a>,
    random: Random,
    reached: Reached,
    /// What inputs reached that then trapped or hung.
    faulted: Reached,
    /// The kept inputs that reach each decision or match, and those that call each entry point.
    by_owner: BTreeMap<usize, Vec<usize>>,
    by_entry: BTreeMap<usize, Vec<usize>>,
    has_useful_sequence: bool,
    /// Those that no input of an earlier round tells from the original.
    open_mutants: BTreeSet<u32>,
    pub kept: Vec<Kept>,
    pub faults: BTreeMap<Fault, Input>,
    pub tally: Tally,
    /// As if inputs that trap or hang were tests too.
    pub tally_with_faults: Tally,
    pub sweeps: Vec<Sweep>,
    pub trials: u64,
}

impl<'a> Search<'a> {
    pub fn new(sandbox: &'a Sandbox, gaps: &'a Gaps, limits: Limits<'a>, seed: u64) -> Self {
        let sizes = sandbox.entries.list.iter().map(|entry| entry.size().filter(|&size| size <= MAX_SWEPT));
        let sweeps = sizes.map(|size| Sweep { size: size.unwrap_or(0), ..Sweep::default() }).collect();
        let (reached, faulted, by_owner, by_entry, has_useful_sequence, kept, faults, trials) = Default::default();
        let (random, tally, tally_with_faults) = (Random::seed_from_u64(seed), Tally::new(gaps), Tally::new(gaps));
        Self {
            sandbox,
            gaps,
            limits,
            random,
            reached,
            faulted,
            by_owner,
            by_entry,
            has_useful_sequence,
            open_mutants: gaps.mutants(|_| true),
            kept,
            faults,
            tally,
            tally_with_faults,
            sweeps,
            trials,
        }
    }

    /// Ends when nothing is left to try, or at a limit. `closed` is told how many gaps are closed so far.
    pub fn run(&mut self, is_guided: bool, mut closed: impl FnMut(usize)) -> Result<()> {
        let seeds = self.sandbox.entries.seeds.iter().filter(|_| is_guided);
        let mut jobs: Vec<Job> = seeds.cloned().map(Job::Seed).collect();
        while self.round(&jobs)? {
            closed(self.tally.is_closed.iter().filter(|is_closed| **is_closed).count());
            self.open_mutants = self.gaps.mutants(|gap| !self.tally.is_closed[gap]);
            let open: Vec<usize> = (0..self.gaps.list.len()).filter(|&gap| self.is_worth_trying(gap)).collect();
            if open.is_empty() {
                break;
            }
            jobs = (0..JOBS_PER_ROUND).filter_map(|_| self.plan(&open, is_guided)).collect();
        }
        Ok(())
    }

    fn is_worth_trying(&self, gap: usize) -> bool {
        let (entries, approach) = (self.sandbox.entries, &self.sandbox.entries.approaches[gap]);
        let is_swept = |all: &BTreeSet<usize>| all.iter().all(|&entry| self.sweeps[entry].is_done());
        let is_settled = is_swept(&approach.entries) || !approach.gates.is_empty() && is_swept(&approach.gates);
        !self.tally.is_closed[gap]
            && self.gaps.list[gap].obstacle.is_none()
            && !approach.entries.is_empty()
            && (entries.keeps_state || !is_settled)
    }

    fn plan(&mut self, open: &[usize], is_guided: bool) -> Option<Job> {
        let gap = *open.choose(&mut self.random)?;
        let approach = &self.sandbox.entries.approaches[gap];
        let mut entry = *approach.entries.iter().nth(self.random.random_range(0..approach.entries.len()))?;
        if !is_guided {
            return Some(Job::Guess(entry));
        }
        // A library has many ways to a function, and most of them are long.
        let mut is_direct = !approach.own.is_empty() && self.random.random();
        if is_direct {
            entry = *approach.own.choose(&mut self.random)?;
        }
        // A method that sets up the receiver may have no gap, and still need a particular argument.
        let mutator = self.sandbox.entries.list[entry].mutators.choose(&mut self.random).copied();
        if let Some(mutator) = mutator.filter(|_| self.random.random_ratio(1, 5)) {
            (entry, is_direct) = (mutator, true);
        }
        if self.sandbox.entries.list[entry].rust().is_some_and(|own| own.takes_text()) && self.random.random_ratio(1, 5)
        {
            return Some(Job::Words(entry));
        }
        let sweep = &mut self.sweeps[entry];
        if sweep.planned < sweep.size && self.random.random_ratio(3, 4) {
            let numbers = sweep.planned..sweep.size.min(sweep.planned + SWEPT_PER_JOB);
            sweep.planned = numbers.end;
            return Some(Job::Sweep(entry, numbers));
        }
        if sweep.is_done() && !self.sandbox.entries.keeps_state {
            return None;
        }
        // Later inputs have come further.
        let mut pick = |pool: Option<&Vec<usize>>| {
            let pool = pool?;
            pool.choose(&mut self.random).max(pool.choose(&mut self.random)).copied()
        };
        let (near, calling) = (pick(self.by_owner.get(&self.gaps.list[gap].owner)), self.by_entry.get(&entry));
        let (calling, donor) = (pick(calling), pick(mutator.map_or(calling, |own| self.by_entry.get(&own))));
        let any = (!self.kept.is_empty()).then(|| self.random.random_range(0..self.kept.len()));
        let parent = match self.random.random_range(0..16) {
            0 => None,
            1 | 2 if self.sandbox.entries.keeps_state => any,
            1..=7 => calling,
            _ if is_direct => calling,
            _ => near.or(calling),
        };
        Some(Job::Vary { parent, entry, donor: if self.random.random_ratio(1, 4) { any } else { donor } })
    }

    /// Whether the search may go on.
    fn round(&mut self, jobs: &[Job]) -> Result<bool> {
        let seeds: Vec<u64> = jobs.iter().map(|_| self.random.random()).collect();
        let work = |(index, (job, seed))| {
            let mut worker = Worker::new(self, Random::seed_from_u64(seed));
            worker.work(job);
            let Worker { trials, sighted, was_stopped, was_cut, error, .. } = worker;
            (index, (!was_cut).then_some((trials, sighted, was_stopped, error)))
        };
        // A bridge starts the jobs in their order, so a round that is cut short still has a beginning to take in.
        let done: BTreeMap<usize, _> = jobs.iter().zip(seeds).enumerate().par_bridge().map(work).collect();
        for (job, done) in jobs.iter().zip(done.into_values()) {
            let Some((trials, sighted, was_stopped, error)) = done else { return Ok(false) };
            error.map_or(Ok(()), Err)?;
            sighted.into_iter().try_for_each(|(input, sighting)| self.take_in(input, &sighting))?;
            if let Job::Sweep(entry, numbers) = job {
                self.sweeps[*entry].done += numbers.end - numbers.start;
                self.sweeps[*entry].is_flawed |= was_stopped;
            }
            self.trials += trials;
            if self.limits.trials.is_some_and(|most| self.trials >= most) {
                return Ok(false);
            }
        }
        Ok(!self.limits.is_over())
    }

    fn take_in(&mut self, input: Input, sighting: &Sighting) -> Result<()> {
        if !self.sandbox.has_ended_well(&input, &sighting.end) {
            if !self.faulted.has_slots(sighting) {
                self.faulted.add(sighting);
                let facts = self.sandbox.facts(&sighting.slots)?;
                self.tally_with_faults.add(self.gaps, &facts);
                let facts = self.sandbox.credited(self.gaps, &input, &sighting.end, facts);
                if !facts.is_empty() {
                    self.tally.add(self.gaps, &facts);
                    self.kept.push(Kept { input: input.clone(), facts });
                }
            }
            self.faults.entry(fault_of(&input, &sighting.end)).or_insert(input);
        } else if !self.reached.has(sighting) {
            self.reached.add(sighting);
            let facts = self.sandbox.facts(&sighting.slots)?;
            self.tally.add(self.gaps, &facts);
            self.tally_with_faults.add(self.gaps, &facts);
            for owner in facts.iter().filter_map(|fact| self.gaps.owner_of(fact)).collect::<BTreeSet<_>>() {
                self.by_owner.entry(owner).or_default().push(self.kept.len());
            }
            for entry in input.iter().map(|call| call.entry).collect::<BTreeSet<_>>() {
                self.by_entry.entry(entry).or_default().push(self.kept.len());
            }
            self.has_useful_sequence |= input.len() > 1;
            self.kept.push(Kept { input, facts });
        }
        Ok(())
    }
}
