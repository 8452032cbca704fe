//! Compiles a manifest's binaries once, and runs any number of tests on them.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use wasmparser::Parser;
use wasmtime::Engine;
use witness_core::build;
use witness_core::model::{Binary, Manifest, Observation, Recorder, Run, Setting, TestCase, TestResult};

use super::component::ComponentProgram;
use super::host::{self, Budget, Store};
use super::judge::judge;
use super::module::{self, ModuleProgram};
use super::plan::Plan;
use super::program::Program;
use super::session::{Session, Stop};
use super::{Options, Outcome, Test, World, engine, libtest};

pub struct Runner<'a> {
    manifest: &'a Manifest,
    options: Options,
    engine: Engine,
    programs: Vec<Box<dyn Program>>,
}

impl<'a> Runner<'a> {
    /// `binaries` are the instrumented files, in the manifest's order.
    pub fn new(manifest: &'a Manifest, binaries: &[impl AsRef<[u8]>], options: &Options) -> Result<Self> {
        super::admit(manifest, binaries)?;
        let engine = engine::start(options.cache)?;
        let load = |(binary, bytes): (&Binary, &[u8])| {
            load(&engine, bytes, binary, options).with_context(|| format!("cannot load {}", binary.original.name))
        };
        let programs = manifest.binaries.iter().zip(binaries.iter().map(AsRef::as_ref)).map(load);
        let programs = programs.collect::<Result<_>>()?;
        Ok(Self { manifest, options: options.clone(), engine, programs })
    }

    /// How the tests are run, for a [`Recorder`].
    pub fn setting(&self) -> Setting {
        let stubbed: BTreeSet<_> = self.programs.iter().flat_map(|program| program.foreign_imports()).collect();
        build!(Setting { stubbed_imports: stubbed.into_iter().cloned().collect() })
    }

    /// The exports that take no arguments, other than those that start the binary.
    pub fn plain_exports(&self, binary: usize) -> Result<Vec<&str>> {
        let program = self.program(binary)?;
        let is_test = |name: &&str| Some(*name) != program.entry() && *name != module::INITIALIZE;
        Ok(program.exports().without_parameters().filter(is_test).collect())
    }

    /// The tests of a Rust test binary. `world.args` select among them, as they do for `cargo test`.
    pub fn libtests(&self, binary: usize, world: &World) -> Result<Vec<Test>> {
        let print = |args: Vec<String>| {
            let test = Test { binary, world: World { args, ..world.clone() }, ..Test::default() };
            let plan = self.plan(&test)?;
            let attempt = self.session(&plan)?.attempt(&plan.calls, self.options.timeout);
            if let (_, Some(reason)) = judge(&plan, &attempt) {
                bail!("{}", format!("{reason}\n{}", attempt.stderr.text()).trim_end());
            }
            ensure!(attempt.stdout.dropped == 0, "the list is longer than the limit on output");
            Ok(attempt.stdout.text())
        };
        libtest::list(binary, world, print).context("cannot list the tests")
    }

    /// Finds an unknown export, wrong arguments or a malformed expectation, and runs nothing.
    pub fn check(&self, test: &Test) -> Result<()> {
        self.plan(test).map(drop)
    }

    /// Runs a test in a fresh instance. A trap, an exit or a timeout is an outcome, not an error.
    pub fn run(&self, test: &Test) -> Result<Outcome> {
        self.perform(&self.plan(test)?, &mut None)
    }

    /// Runs each test in a fresh instance, in parallel on the current rayon pool.
    pub fn run_all(&self, tests: &[Test], finished: impl Fn(usize, &Outcome) + Sync) -> Result<Run> {
        let plans = self.plan_all(tests)?;
        let recorder = Mutex::new(Recorder::new(self.manifest, self.setting()));
        // Tests differ so much in length that no thread should be handed a batch.
        plans.iter().enumerate().par_bridge().try_for_each(|(position, plan)| -> Result<()> {
            let outcome = self.perform(plan, &mut None)?;
            finished(position, &outcome);
            recorder.lock().unwrap_or_else(PoisonError::into_inner).record(position, outcome.case, outcome.seen);
            Ok(())
        })?;
        recorder.into_inner().unwrap_or_else(PoisonError::into_inner).finish()
    }

    /// Runs tests in order. Neighbours with the same binary and world share an instance, until one
    /// traps, exits or times out.
    pub fn run_in_order(&self, tests: &[Test], mut finished: impl FnMut(usize, &Outcome)) -> Result<Run> {
        let plans = self.plan_all(tests)?;
        let mut recorder = Recorder::new(self.manifest, self.setting());
        let (mut session, mut surroundings) = (None, None);
        for (position, plan) in plans.iter().enumerate() {
            let own = Some((plan.test.binary, plan.world()));
            if own != surroundings {
                (session, surroundings) = (None, own);
            }
            let outcome = self.perform(plan, &mut session)?;
            finished(position, &outcome);
            recorder.record(position, outcome.case, outcome.seen);
        }
        recorder.finish()
    }

    fn program(&self, binary: usize) -> Result<&dyn Program> {
        self.programs.get(binary).map(Box::as_ref).with_context(|| format!("there is no binary {binary}"))
    }

    fn plan<'t>(&self, test: &'t Test) -> Result<Plan<'t>> {
        for folder in &test.world.dirs {
            ensure!(!self.options.sandboxed, "it asks for the folder `{}`, and may use none here", folder.guest);
            ensure!(folder.host.is_dir(), "{} is not a folder", folder.host.display());
        }
        Plan::new(test, self.program(test.binary)?)
    }

    fn plan_all<'t>(&self, tests: &'t [Test]) -> Result<Vec<Plan<'t>>> {
        ensure!(!tests.is_empty(), "there are no tests to run");
        let plans = tests.iter().map(|test| self.plan(test)).collect::<Result<Vec<_>>>()?;
        ensure!(plans.iter().any(|plan| !plan.calls.is_empty()), "there are no tests to run: every test is ignored");
        Ok(plans)
    }

    fn session(&self, plan: &Plan) -> Result<Session<'_>> {
        let program = self.program(plan.test.binary)?;
        Ok(Session::new(program, store(&self.engine, program, &plan.world(), &self.options)?))
    }

    /// Uses the session in `kept` if there is one, and leaves one there that can go on.
    fn perform<'s>(&'s self, plan: &Plan, kept: &mut Option<Session<'s>>) -> Result<Outcome> {
        let (test, started) = (plan.test, Instant::now());
        let mut case = build!(TestCase {
            name: test.name.clone(),
            invocation: plan.invocation.clone(),
            result: TestResult::Ignored,
            detail: None,
            verifies: test.verifies.clone(),
        });
        let (mut seen, mut returned, mut output) = (Observation::default(), None, String::new());
        if !plan.calls.is_empty() {
            let mut session = kept.take().map_or_else(|| self.session(plan), Ok)?;
            let attempt = session.attempt(&plan.calls, test.timeout.unwrap_or(self.options.timeout));
            (case.result, case.detail) = judge(plan, &attempt);
            if matches!(case.result, TestResult::Passed | TestResult::Failed) {
                seen = session.observe(&self.manifest.inventory, &self.manifest.binaries[test.binary].cores)?;
            }
            output = attempt.stdout.text() + &attempt.stderr.text();
            match attempt.stop {
                Stop::Returned(results) => {
                    returned = Some(results).filter(|results| !results.is_empty() && !plan.is_command);
                    *kept = Some(session);
                }
                // A panic or a failed `assert` has already said where it was.
                Stop::Trapped { backtrace, .. } if attempt.stderr.bytes.is_empty() => output += &backtrace,
                _ => {}
            }
        }
        Ok(Outcome { case, seen, returned, output, elapsed: started.elapsed() })
    }
}

fn store(engine: &Engine, program: &dyn Program, world: &World, options: &Options) -> Result<Store> {
    host::new_store(engine, world, Budget::new(options.memory, program.probe_bytes()))
}

fn load(engine: &Engine, bytes: &[u8], binary: &Binary, options: &Options) -> Result<Box<dyn Program>> {
    let is_component = Parser::is_component(bytes);
    let program: Box<dyn Program> = match &binary.cores[..] {
        cores if is_component => Box::new(ComponentProgram::new(engine, bytes, cores)?),
        [probes] => Box::new(ModuleProgram::new(engine, bytes, probes)?),
        _ => bail!("the manifest describes a component, and this is a module"),
    };
    ensure!(
        options.stub_imports || program.foreign_imports().is_empty(),
        "it imports {}, which witness does not provide; use --stub-imports (`stub_imports = true`) or a harness",
        program.foreign_imports().join(", ")
    );
    // Instantiating a module runs none of its code, so what fails here would fail every test.
    if !is_component {
        let mut store = store(engine, program.as_ref(), &World::default(), options)?;
        host::set_timeout(&mut store, options.timeout);
        let made = program.instantiate(&mut store).map(drop);
        let limit = options.memory >> 20;
        ensure!(store.data().budget.refused_at.is_none(), "it needs more memory than the limit of {limit} MiB");
        made.map_err(anyhow::Error::from).context("witness cannot instantiate it, though a harness may")?;
    }
    Ok(program)
}
