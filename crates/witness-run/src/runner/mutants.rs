//! Runs a test with one mutant on. Steps limit it and the clock does not, so the answer is the same on every machine.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result};
use rayon::prelude::*;
use wasmtime::Trap;
use witness_core::model::{Manifest, TestResult};
use witness_io::parallel::in_order;
use witness_wasm::Mutated;

use super::{Runner, load};
use crate::judge::judge;
use crate::panics::Mark;
use crate::resolved::{ResolvedTest, Variation};
use crate::session::{Attempt, Session, Stop};
use crate::{Action, Options, TestSpec, engine};

/// With a mutant, a test may take this many times its steps,
const STEPS_FACTOR: u64 = 10;
/// and this many more, which is room for a short test to take another path.
const SPARE_STEPS: u64 = 10_000_000;
/// Without a mutant the test has passed before, so this only allows for the time that counting steps takes.
const TIMEOUT_FACTOR: u32 = 10;
const UNLIMITED: u64 = i64::MAX as u64;

/// How many steps a test may take with a mutant, if it takes `steps` without.
pub fn steps_with_mutant(steps: u64) -> u64 {
    steps.saturating_mul(STEPS_FACTOR).saturating_add(SPARE_STEPS).min(UNLIMITED)
}

pub struct MutantRunner<'a> {
    runner: Runner<'a>,
    /// For each of the manifest's binaries, its index among the runner's, if it holds mutants.
    programs: Vec<Option<usize>>,
}

/// How a test passes with every mutant off.
pub struct Control {
    /// The ids of the mutants that would have changed a value. It can catch no other.
    pub at_stake: BTreeSet<u32>,
    steps: u64,
    mark: Option<Mark>,
    /// It is a Unity case that needs those before it.
    is_in_order: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Failure {
    /// By the rules that judge it without a mutant.
    Judged,
    OutOfSteps,
}

impl<'a> MutantRunner<'a> {
    /// `mutated` has an entry for each of the manifest's binaries.
    pub fn new(manifest: &'a Manifest, mutated: &[Option<Mutated>], options: &Options) -> Result<Self> {
        let options = Options { fuel: Some(UNLIMITED), ..options.clone() };
        let all: Vec<&Mutated> = mutated.iter().flatten().collect();
        let engine = engine::start(&options, &all.iter().map(|own| &own.bytes[..]).collect::<Vec<_>>())?;
        let loaded = in_order(all.par_iter().map(|own| load(&engine, &own.bytes, &own.cores, &options)));
        let runner = Runner::of(manifest, options, engine, loaded.context("cannot load the mutants")?);
        let mut indices = 0..;
        let programs = mutated.iter().map(|own| own.as_ref().and_then(|_| indices.next())).collect();
        Ok(Self { runner, programs })
    }

    /// `None` if the test's binary holds no mutant, or if the test does not pass.
    pub fn control(&self, test: &TestSpec) -> Result<Option<Control>> {
        let timeout = test.timeout.unwrap_or(self.runner.options.timeout).saturating_mul(TIMEOUT_FACTOR);
        let Some(test) = self.on_own_binary(test, timeout) else { return Ok(None) };
        let mark = match &test.action {
            Action::ShouldPanic { name } => self.runner.find_mark(&test, name)?,
            _ => None,
        };
        let resolved = self.runner.resolve(&test)?;
        let (mut session, _, mut result) = self.alone(&resolved, mark.as_ref())?;
        let is_in_order = result == TestResult::Failed;
        if is_in_order && let Some(in_order) = self.runner.after_earlier_cases(&resolved)? {
            (session, _, result) = in_order;
        }
        if result != TestResult::Passed {
            return Ok(None);
        }
        let steps = UNLIMITED - session.fuel_left().unwrap_or(UNLIMITED);
        let mut at_stake = BTreeSet::new();
        for reading in session.readings() {
            at_stake.extend(memchr::memchr_iter(1, &reading.trace).map(|slot| slot as u32));
        }
        Ok(Some(Control { at_stake, steps, mark, is_in_order }))
    }

    /// How the test fails with the mutant, if it does.
    pub fn run(&self, test: &TestSpec, control: &Control, mutant: u32) -> Result<Option<Failure>> {
        let test = self.on_own_binary(test, Duration::MAX).context("the test's binary holds no mutant")?;
        let steps = steps_with_mutant(control.steps);
        let resolved = ResolvedTest { variation: Some(Variation { mutant, steps }), ..self.runner.resolve(&test)? };
        if control.is_in_order {
            return Ok(self.runner.after_earlier_cases(&resolved)?.is_none().then_some(Failure::Judged));
        }
        let (_, attempt, result) = self.alone(&resolved, control.mark.as_ref())?;
        // A test that expects a trap would take this one for its own.
        if matches!(attempt.stop, Stop::Trapped { trap: Some(Trap::OutOfFuel), .. }) {
            return Ok(Some(Failure::OutOfSteps));
        }
        Ok((result == TestResult::Failed).then_some(Failure::Judged))
    }

    fn on_own_binary(&self, test: &TestSpec, timeout: Duration) -> Option<TestSpec> {
        Some(TestSpec { binary: (*self.programs.get(test.binary)?)?, timeout: Some(timeout), ..test.clone() })
    }

    fn alone(&self, resolved: &ResolvedTest, mark: Option<&Mark>) -> Result<(Session<'_>, Attempt, TestResult)> {
        let mut session = self.runner.start(self.runner.program(resolved.test.binary)?, resolved, mark)?;
        let attempt = self.runner.attempt(&mut session, resolved)?;
        let (result, _) = judge(resolved, &attempt, mark.and_then(|mark| mark.message.as_deref()));
        Ok((session, attempt, result))
    }
}
