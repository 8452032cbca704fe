//! Runs inputs: with the log of comparisons for the search, and with the ordinary probes to confirm a result.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};
use rayon::prelude::*;
use wasmparser::Parser;
use witness_core::model::{Observation, Probes};

use super::comparisons::{self, Comparison, LOG_BYTES};
use super::entries::library::{self, CONSTRUCTORS, RESULT_BYTES};
use super::entries::{Entries, Form, command_line};
use super::gaps::{Facts, facts_of};
use super::input::{Input, Value};
use crate::suite::Baseline;
use witness_run::{End, Environment, Trial, TrialRunner, Tried};
use witness_wasm::{core_modules, replace_core_modules};

/// About how many instructions a trial may run: this many, and ten times what the longest test needs.
const BASE_FUEL: u64 = 2_000_000;
const SEED_FUEL: u64 = 1_000_000_000;
/// An input that runs for this long with the ordinary probes is said to hang.
const HANG: Duration = Duration::from_secs(2);

/// A binary, a core module in it, and a slot of that one's trace.
pub type Slot = (u32, u32, u32);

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
    /// Where a library function's strings go.
    arena: Option<usize>,
    has_constructors: bool,
}

pub struct Sandbox<'a> {
    baseline: &'a Baseline<'a>,
    pub entries: &'a Entries,
    binaries: BTreeMap<usize, Loaded>,
}

impl<'a> Sandbox<'a> {
    pub fn new(baseline: &'a Baseline, entries: &'a Entries) -> Result<Self> {
        let used: std::collections::BTreeSet<usize> = entries.list.iter().map(|entry| entry.binary).collect();
        let load = |binary| {
            Ok((binary, load(baseline, entries, binary).with_context(|| baseline.programs[binary].to_owned())?))
        };
        let mut sandbox = Self { baseline, entries, binaries: used.into_par_iter().map(load).collect::<Result<_>>()? };
        let seeds: Vec<_> = entries.seeds.par_iter().map(|seed| sandbox.sight(seed)).collect::<Result<_>>()?;
        let longest = seeds.iter().flatten().filter(|seed| seed.end != End::Stopped).map(|seed| seed.fuel_used).max();
        for loaded in sandbox.binaries.values_mut() {
            loaded.logging.options.fuel = Some(BASE_FUEL + 10 * longest.unwrap_or(0));
        }
        Ok(sandbox)
    }

    /// `None` if its strings do not fit.
    fn trial(&self, input: &Input, mut environment: Environment) -> Option<(usize, &Loaded, Trial)> {
        let binary = self.entries.list[input[0].entry].binary;
        let loaded = &self.binaries[&binary];
        let mut calls = Vec::from_iter(loaded.has_constructors.then(|| (CONSTRUCTORS.to_owned(), String::new())));
        let mut placed = loaded.arena.map(|address| (address, vec![0; RESULT_BYTES]));
        for call in input {
            let entry = &self.entries.list[call.entry];
            match (&entry.form, &mut placed) {
                (Form::Command, _) => (environment.args, environment.stdin) = command_line(&call.values),
                (Form::Library(function), Some((address, arena))) => {
                    calls.push((entry.name.clone(), function.lower(&entry.domains, &call.values, *address, arena)?));
                }
                _ => calls.push((entry.name.clone(), entry.arguments(&call.values))),
            }
        }
        Some((binary, loaded, Trial { calls, environment, placed }))
    }

    /// Runs it with the log, and with no folder.
    pub fn sight(&self, input: &Input) -> Result<Option<Sighting>> {
        let environment = Environment { env: self.baseline.verdict.env.clone(), ..Environment::default() };
        let Some((binary, loaded, trial)) = self.trial(input, environment) else { return Ok(None) };
        let (mut slots, mut compared) = (Vec::new(), Vec::new());
        let tried = loaded.logging.run(&trial, |core, trace| {
            let probes = &self.baseline.manifest.binaries[binary].cores[core];
            let (own, log) = trace.split_at(trace.len().min(probes.slots as usize));
            slots.extend(memchr::memchr_iter(1, own).map(|slot| (binary as u32, core as u32, slot as u32)));
            compared.extend(comparisons::read(log));
        })?;
        let has_lists = input.iter().any(|call| {
            !self.entries.list[call.entry].is_whole || call.values.iter().any(|value| matches!(value, Value::Bytes(_)))
        });
        Ok(Some(Sighting { end: tried.end, slots, comparisons: compared, has_lists, fuel_used: tried.fuel_used }))
    }

    pub fn facts(&self, slots: &[Slot]) -> Result<Facts> {
        let (manifest, mut seen) = (self.baseline.manifest, Observation::default());
        for own in slots.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let probes = &manifest.binaries[own[0].0 as usize].cores[own[0].1 as usize];
            let mut trace = vec![0; probes.slots as usize];
            own.iter().for_each(|&(.., slot)| trace[slot as usize] = 1);
            probes.decode(&manifest.inventory, &trace, &[], &mut seen)?;
        }
        Ok(facts_of(seen))
    }

    /// Runs it afresh, as a test of the verdict would be run.
    pub fn confirm(&self, input: &Input) -> Result<Option<Confirmed>> {
        self.baseline.in_environment(|environment| {
            let Some((binary, loaded, trial)) = self.trial(input, environment.clone()) else { return Ok(None) };
            let (manifest, mut seen, mut decoded) = (self.baseline.manifest, Observation::default(), Vec::new());
            let tried = loaded.ordinary.run(&trial, |core, trace| {
                decoded.push(manifest.binaries[binary].cores[core].decode(&manifest.inventory, trace, &[], &mut seen));
            })?;
            decoded.into_iter().collect::<Result<()>>()?;
            Ok(Some(Confirmed { tried, facts: facts_of(seen) }))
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
}

fn patience(baseline: &Baseline) -> Duration {
    baseline.options.timeout.min(HANG)
}

fn load(baseline: &Baseline, entries: &Entries, binary: usize) -> Result<Loaded> {
    let own = entries.list.iter().filter(|entry| entry.binary == binary && matches!(entry.form, Form::Library(_)));
    let symbols: Vec<&str> = own.map(|entry| entry.name.as_str()).chain([CONSTRUCTORS]).collect();
    let exposed = (symbols.len() > 1).then(|| library::expose(&baseline.instrumented[binary], &symbols)).transpose()?;
    let bytes = exposed.as_ref().map_or(&baseline.instrumented[binary], |(bytes, _)| bytes);

    let (described, mut with_log) = (&baseline.manifest.binaries[binary], baseline.manifest.binaries[binary].clone());
    let add_log = |(core, probes): (&[u8], &mut Probes)| {
        if probes.slots == 0 {
            return Ok(core.to_vec());
        }
        comparisons::add_log(core, probes).inspect(|_| probes.slots += LOG_BYTES)
    };
    let is_component = Parser::is_component(bytes);
    let cores = if is_component { core_modules(bytes)? } else { vec![bytes.as_slice()] };
    let cores = cores.into_iter().zip(&mut with_log.cores).map(add_log).collect::<Result<Vec<_>>>()?;
    let logging = if is_component { replace_core_modules(bytes, &cores)? } else { cores.concat() };

    let options = witness_run::Options { framework: None, expected_tests: 0, ..baseline.options.clone() };
    let ordinary = witness_run::Options { timeout: patience(baseline), ..options.clone() };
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
    let (logging, ordinary, arena) = (logging?, ordinary?, exposed.as_ref().map(|(_, address)| *address));
    let has_constructors = arena.is_some() && ordinary.split(CONSTRUCTORS).is_some();
    Ok(Loaded { logging, ordinary, arena, has_constructors })
}
