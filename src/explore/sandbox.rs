//! Runs inputs: with the log of comparisons for the search, and with the ordinary probes to confirm a result.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use rayon::prelude::*;
use wasmparser::Parser;
use witness_core::model::{Observation, Probes};

use super::comparisons::{self, Comparison, LOG_BYTES};
use super::entries::arena::{self, Arena, CONSTRUCTORS, Halt};
use super::entries::{Entries, Form, command_line, rust};
use super::gaps::{Fact, Facts, Gaps, facts_of};
use super::input::{Input, Value};
use crate::suite::Baseline;
use witness_run::{End, Environment, Guest, Trial, TrialRunner, Tried, steps_with_mutant};
use witness_wasm::{Mutated, core_modules, replace_core_modules};

/// About how many instructions a trial may run: this many, and ten times what the longest test needs.
const BASE_FUEL: u64 = 2_000_000;
const SEED_FUEL: u64 = 1_000_000_000;
/// An input that runs for this long with the ordinary probes is said to hang.
const HANG: Duration = Duration::from_secs(2);

/// A binary, a core module in it, and a slot of that one's trace.
pub type Slot = (u32, u32, u32);
/// In place of a core module. Slot `i` then says that the input tells mutant `i` from the original.
const MUTANTS: u32 = u32::MAX;

/// Which build of a binary runs.
#[derive(Clone, Copy, PartialEq)]
enum Build {
    Logging,
    Ordinary,
    /// With this mutant on, or with none.
    Mutated(Option<u32>),
}

pub struct Sighting {
    pub end: End,
    /// In order.
    pub slots: Vec<Slot>,
    pub comparisons: Vec<Comparison>,
    /// The input holds a string, a slice or a list.
    pub has_lists: bool,
    fuel_used: u64,
}

pub struct Confirmed {
    pub tried: Tried,
    pub facts: Facts,
}

struct Loaded {
    logging: TrialRunner,
    ordinary: TrialRunner,
    mutated: Option<TrialRunner>,
    /// Where the arguments of a library's functions go.
    arena: Option<Range<u32>>,
    has_constructors: bool,
}

pub struct Sandbox<'a> {
    baseline: &'a Baseline<'a>,
    pub entries: &'a Entries,
    binaries: BTreeMap<usize, Loaded>,
}

impl<'a> Sandbox<'a> {
    pub fn new(baseline: &'a Baseline, entries: &'a Entries) -> Result<Self> {
        let used: BTreeSet<usize> = entries.list.iter().map(|entry| entry.binary).collect();
        let load = |binary| {
            Ok((binary, load(baseline, entries, binary).with_context(|| baseline.programs[binary].to_owned())?))
        };
        let mut sandbox = Self { baseline, entries, binaries: used.into_par_iter().map(load).collect::<Result<_>>()? };
        let seeds: Vec<_> =
            entries.seeds.par_iter().map(|seed| sandbox.sight(seed, &BTreeSet::new())).collect::<Result<_>>()?;
        let longest = seeds.iter().filter(|seed| seed.end != End::Stopped).map(|seed| seed.fuel_used).max();
        let fuel = BASE_FUEL + 10 * longest.unwrap_or(0);
        for loaded in sandbox.binaries.values_mut() {
            loaded.logging.options.fuel = Some(fuel);
            loaded.mutated.iter_mut().for_each(|own| own.options.fuel = Some(steps_with_mutant(fuel)));
        }
        Ok(sandbox)
    }

    /// Also says whether its arguments could be made. If not, it ran only in part, and is no test.
    fn run(
        &self,
        input: &Input,
        mut environment: Environment,
        build: Build,
        read: impl FnMut(usize, &[u8]),
    ) -> Result<(Tried, bool)> {
        let loaded = &self.binaries[&self.binary_of(input)];
        let mut calls = Vec::from_iter(loaded.has_constructors.then(|| (CONSTRUCTORS.to_owned(), String::new())));
        for call in input {
            let entry = &self.entries.list[call.entry];
            match entry.form {
                Form::Command => (environment.args, environment.stdin) = command_line(&call.values),
                Form::C(_) | Form::Rust(_) => {}
                _ => calls.push((entry.name.clone(), entry.arguments(&call.values))),
            }
        }
        let is_made = AtomicBool::new(true);
        let script = |guest: &mut Guest| match self.call_library(
            input,
            &mut Arena::new(guest, loaded.arena.clone().unwrap_or_default()),
            build != Build::Logging,
        ) {
            Ok(result) => Ok(result),
            Err(Halt::Stopped(error)) => Err(error),
            Err(Halt::Refused) => {
                is_made.store(false, Ordering::Relaxed);
                Ok(String::new())
            }
        };
        let (runner, mutant) = match build {
            Build::Logging => (&loaded.logging, None),
            Build::Ordinary => (&loaded.ordinary, None),
            Build::Mutated(mutant) => (loaded.mutated.as_ref().context("the binary holds no mutant")?, mutant),
        };
        let trial =
            Trial { calls, environment, script: if loaded.arena.is_some() { Some(&script) } else { None }, mutant };
        let tried = runner.run(&trial, read)?;
        Ok((tried, is_made.into_inner()))
    }

    fn call_library(&self, input: &Input, arena: &mut Arena, is_shown: bool) -> Result<String, Halt> {
        let mut result = rust::run(&self.entries.rust_steps(input), arena, is_shown)?;
        for call in input {
            let entry = &self.entries.list[call.entry];
            if let Form::C(function) = &entry.form {
                result = function.call(&entry.name, &entry.domains, &call.values, arena)?;
            }
        }
        Ok(result)
    }

    fn binary_of(&self, input: &Input) -> usize {
        self.entries.list[input[0].entry].binary
    }

    /// Those of `mutants` with which it gives another result or prints something else.
    fn tells(&self, input: &Input, environment: &Environment, mutants: &BTreeSet<u32>) -> Result<Vec<u32>> {
        if mutants.is_empty() || self.binaries[&self.binary_of(input)].mutated.is_none() {
            return Ok(Vec::new());
        }
        let mut at_stake = BTreeSet::<u32>::new();
        let (original, is_made) = self.run(input, environment.clone(), Build::Mutated(None), |_, trace| {
            at_stake.extend(mutants.iter().filter(|&&mutant| trace.get(mutant as usize) == Some(&1)));
        })?;
        let mut told = Vec::new();
        for mutant in at_stake.into_iter().filter(|_| is_made && self.has_ended_well(input, &original.end)) {
            let (tried, _) = self.run(input, environment.clone(), Build::Mutated(Some(mutant)), |_, _| {})?;
            told.extend((tried.end != original.end || tried.stdout != original.stdout).then_some(mutant));
        }
        Ok(told)
    }

    /// Runs it with the log and with no folder, and tries `mutants` on it.
    pub fn sight(&self, input: &Input, mutants: &BTreeSet<u32>) -> Result<Sighting> {
        let environment = Environment { env: self.baseline.verdict.env.clone(), ..Environment::default() };
        let (binary, mut slots, mut compared) = (self.binary_of(input), Vec::new(), Vec::new());
        let (tried, is_made) = self.run(input, environment.clone(), Build::Logging, |core, trace| {
            let probes = &self.baseline.manifest.binaries[binary].cores[core];
            let (own, log) = trace.split_at(trace.len().min(probes.slots as usize));
            slots.extend(memchr::memchr_iter(1, own).map(|slot| (binary as u32, core as u32, slot as u32)));
            compared.extend(comparisons::read(log));
        })?;
        // It covers nothing, but its comparisons can still lead to arguments that the constructor accepts.
        if !is_made {
            slots.clear();
        } else if self.has_ended_well(input, &tried.end) {
            slots.extend(self.tells(input, &environment, mutants)?.into_iter().map(|id| (binary as u32, MUTANTS, id)));
        }
        let has_lists = input.iter().any(|call| {
            !self.entries.list[call.entry].is_whole || call.values.iter().any(|value| matches!(value, Value::Bytes(_)))
        });
        Ok(Sighting { end: tried.end, slots, comparisons: compared, has_lists, fuel_used: tried.fuel_used })
    }

    pub fn facts(&self, slots: &[Slot]) -> Result<Facts> {
        let (manifest, mut seen) = (self.baseline.manifest, Observation::default());
        let (slots, told) = slots.split_at(slots.partition_point(|&(_, core, _)| core != MUTANTS));
        for own in slots.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let probes = &manifest.binaries[own[0].0 as usize].cores[own[0].1 as usize];
            let mut trace = vec![0; probes.slots as usize];
            own.iter().for_each(|&(.., slot)| trace[slot as usize] = 1);
            probes.decode(&manifest.inventory, &trace, &[], &mut seen)?;
        }
        let mut facts = facts_of(seen, &manifest.inventory);
        facts.extend(told.iter().map(|&(.., mutant)| Fact::Tells(mutant)));
        Ok(facts)
    }

    /// Runs it afresh, as a test of the verdict would be run.
    pub fn confirm(&self, input: &Input, mutants: &BTreeSet<u32>) -> Result<Option<Confirmed>> {
        let mut told = Vec::new();
        // Each environment is a fresh copy of the folders.
        if !mutants.is_empty() {
            told = self.baseline.in_environment(|environment| self.tells(input, environment, mutants))?;
        }
        self.baseline.in_environment(|environment| {
            let (manifest, mut seen, mut decoded) = (self.baseline.manifest, Observation::default(), Vec::new());
            let binary = self.binary_of(input);
            let (tried, is_made) = self.run(input, environment.clone(), Build::Ordinary, |core, trace| {
                decoded.push(manifest.binaries[binary].cores[core].decode(&manifest.inventory, trace, &[], &mut seen));
            })?;
            decoded.into_iter().collect::<Result<()>>()?;
            let mut facts = facts_of(seen, &manifest.inventory);
            facts.extend(told.into_iter().map(Fact::Tells));
            Ok(is_made.then_some(Confirmed { tried, facts }))
        })
    }

    pub fn patience(&self) -> Duration {
        patience(self.baseline)
    }

    /// Whether it ended as a test should. Only a command may exit.
    pub fn has_ended_well(&self, input: &Input, end: &End) -> bool {
        let is_command = matches!(self.entries.list[input[0].entry].form, Form::Command);
        matches!(end, End::Returned(_)) || is_command && matches!(end, End::Exited(_))
    }

    /// Of the `facts` of a run, those that a passing test can show. One that traps passes only if it expects that, which
    /// makes sense only where the source asks for the trap.
    pub fn credited(&self, gaps: &Gaps, input: &Input, end: &End, mut facts: Facts) -> Facts {
        if !self.has_ended_well(input, end) {
            let can_expect = match (&self.entries.list[input[0].entry].form, end) {
                (Form::C(_), _) => false,
                (Form::Rust(_), End::Trapped { cause, .. }) => cause.starts_with("panicked"),
                _ => matches!(end, End::Trapped { .. }),
            };
            facts.retain(|fact| can_expect && gaps.leads_to_trap(fact));
        }
        facts
    }
}

fn patience(baseline: &Baseline) -> Duration {
    baseline.options.timeout.min(HANG)
}

fn load(baseline: &Baseline, entries: &Entries, binary: usize) -> Result<Loaded> {
    let (mut symbols, mut room) = (Vec::new(), 0);
    for entry in entries.list.iter().filter(|entry| entry.binary == binary) {
        match &entry.form {
            Form::C(_) => room = room.max(arena::C_BYTES),
            Form::Rust(function) => {
                room = arena::RUST_BYTES;
                symbols.extend(function.constructors());
            }
            _ => continue,
        }
        symbols.push(&entry.name);
    }
    symbols.extend([CONSTRUCTORS, rust::ALLOCATOR]);
    let expose = |bytes: &[u8]| (room > 0).then(|| arena::expose(bytes, &symbols, room)).transpose();
    let exposed = expose(&baseline.instrumented[binary])?;
    let bytes = exposed.as_ref().map_or(&baseline.instrumented[binary], |(bytes, _)| bytes);

    let described = &baseline.manifest.binaries[binary].cores;
    let mut with_log = described.clone();
    let add_log = |(core, probes): (&[u8], &mut Probes)| {
        if probes.slots == 0 {
            return Ok(core.to_vec());
        }
        comparisons::add_log(core, probes).inspect(|_| probes.slots += LOG_BYTES)
    };
    let is_component = Parser::is_component(bytes);
    let cores = if is_component { core_modules(bytes)? } else { vec![bytes.as_slice()] };
    let cores = cores.into_iter().zip(&mut with_log).map(add_log).collect::<Result<Vec<_>>>()?;
    let logging = if is_component { replace_core_modules(bytes, &cores)? } else { cores.concat() };

    let options = witness_run::Options { framework: None, expected_tests: 0, ..baseline.options.clone() };
    let ordinary = witness_run::Options { timeout: patience(baseline), ..options.clone() };
    let load_mutated = |own: &Mutated| {
        let exposed = expose(&own.bytes)?;
        let options = witness_run::Options { fuel: Some(SEED_FUEL), expected_tests: usize::MAX, ..options.clone() };
        TrialRunner::new(exposed.as_ref().map_or(&own.bytes, |(bytes, _)| bytes), &own.cores, options)
    };
    let mutated = baseline.mutated.get(binary).and_then(Option::as_ref).map(load_mutated).transpose()?;
    let (logging, ordinary) = rayon::join(
        || {
            TrialRunner::new(
                &logging,
                &with_log,
                witness_run::Options { fuel: Some(SEED_FUEL), expected_tests: usize::MAX, ..options },
            )
        },
        || TrialRunner::new(bytes, described, ordinary),
    );
    let (logging, ordinary, arena) = (logging?, ordinary?, exposed.as_ref().map(|(_, arena)| arena.clone()));
    let has_constructors = arena.is_some() && ordinary.split(CONSTRUCTORS).is_some();
    Ok(Loaded { logging, ordinary, mutated, arena, has_constructors })
}
