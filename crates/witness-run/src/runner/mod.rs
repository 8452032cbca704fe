//! Compiles a manifest's binaries once, and runs any number of tests on them.

mod idle;
mod in_order;
mod listing;
pub mod mutants;
mod perform;
pub mod trial;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use wasmparser::Parser;
use wasmtime::Engine;
use witness_core::model::{Binary, Manifest, Probes, Recorder, Run, Setting};

use super::cache::Cache;
use super::component::ComponentProgram;
use super::host::{self, Budget, Store};
use super::module::{self, ModuleProgram, gate, names, stages};
use super::program::Program;
use super::resolved::ResolvedTest;
use super::session::Session;
use super::{Environment, Framework, Options, Outcome, Rules, TestSpec, engine};
use witness_io::parallel::in_order;
use witness_wasm::LineTable;

pub struct Runner<'a> {
    manifest: &'a Manifest,
    options: Options,
    engine: Engine,
    programs: Vec<Box<dyn Program>>,
    /// One for each program.
    overheads: Vec<OnceLock<idle::Overhead>>,
    originals: Vec<Original<'a>>,
}

/// A module without probes, which still has its debug information. It is loaded when a test first traps.
struct Original<'a> {
    bytes: &'a [u8],
    loaded: OnceLock<Option<(Box<dyn Program>, LineTable)>>,
}

impl<'a> Runner<'a> {
    /// `binaries` are the instrumented files, in the manifest's order.
    pub fn new(manifest: &'a Manifest, binaries: &[impl AsRef<[u8]>], options: &Options) -> Result<Self> {
        super::admit(manifest, binaries)?;
        let binaries: Vec<&[u8]> = binaries.iter().map(AsRef::as_ref).collect();
        let engine = engine::start(options, &binaries)?;
        let load = |(binary, bytes): (&Binary, &[u8])| {
            load(&engine, bytes, &binary.cores, options)
                .with_context(|| format!("cannot load {}", binary.original.name))
        };
        let programs = in_order(manifest.binaries.par_iter().zip(binaries).map(load))?;
        Ok(Self::of(manifest, options.clone(), engine, programs))
    }

    fn of(manifest: &'a Manifest, options: Options, engine: Engine, programs: Vec<Box<dyn Program>>) -> Self {
        let overheads = vec![OnceLock::new(); programs.len()];
        Self { manifest, options, engine, programs, overheads, originals: Vec::new() }
    }

    /// With the originals, a trap's message has its file and line. A test that traps then runs a second time.
    pub fn with_originals(self, originals: &'a [Vec<u8>]) -> Self {
        let originals = originals.iter().map(|bytes| Original { bytes, loaded: OnceLock::new() });
        Self { originals: originals.collect(), ..self }
    }

    /// Whether it is a WASI command.
    pub fn is_command(&self, binary: usize) -> bool {
        self.program(binary).is_ok_and(|program| program.entry().is_some())
    }

    /// How the tests are run, for a [`Recorder`].
    pub fn setting(&self) -> Setting {
        let stubbed: BTreeSet<_> = self.programs.iter().flat_map(|program| program.foreign_imports()).collect();
        Setting { stubbed_imports: stubbed.into_iter().cloned().collect(), ..Default::default() }
    }

    /// The exports that take no arguments, other than those that start the binary.
    pub fn plain_exports(&self, binary: usize) -> Result<Vec<&str>> {
        let program = self.program(binary)?;
        let is_test = |name: &&str| Some(*name) != program.entry() && *name != module::INITIALIZE;
        Ok(program.exports().without_parameters().filter(is_test).collect())
    }

    /// Finds an unknown export, wrong arguments or a malformed expectation, and runs nothing.
    pub fn check(&self, test: &TestSpec) -> Result<()> {
        self.resolve(test).map(drop)
    }

    /// Runs a test in a fresh instance. A trap, an exit or a timeout is an outcome, not an error.
    pub fn run(&self, test: &TestSpec) -> Result<Outcome> {
        self.perform(&self.resolve(test)?, &mut None)
    }

    /// Runs each test in a fresh instance, in parallel on the current rayon pool.
    pub fn run_all(&self, tests: &[TestSpec], finished: impl Fn(usize, &Outcome) + Sync) -> Result<Run> {
        let resolved_tests = self.resolve_all(tests)?;
        let recorder = Mutex::new(Recorder::new(self.manifest, self.setting()));
        // Tests differ so much in length that no thread should be handed a batch.
        resolved_tests.iter().enumerate().par_bridge().try_for_each(|(position, resolved)| -> Result<()> {
            let outcome = self.perform(resolved, &mut None)?;
            finished(position, &outcome);
            recorder.lock().unwrap_or_else(PoisonError::into_inner).record(position, outcome.case, outcome.seen);
            Ok(())
        })?;
        recorder.into_inner().unwrap_or_else(PoisonError::into_inner).finish()
    }

    /// Runs tests in order. Neighbours with the same binary and world share an instance, until one
    /// traps, exits or times out.
    pub fn run_in_order(&self, tests: &[TestSpec], mut finished: impl FnMut(usize, &Outcome)) -> Result<Run> {
        let resolved_tests = self.resolve_all(tests)?;
        let mut recorder = Recorder::new(self.manifest, self.setting());
        let (mut session, mut surroundings) = (None, None);
        for (position, resolved) in resolved_tests.iter().enumerate() {
            let own = Some((resolved.test.binary, resolved.environment()));
            if own != surroundings {
                (session, surroundings) = (None, own);
            }
            let outcome = self.perform(resolved, &mut session)?;
            finished(position, &outcome);
            recorder.record(position, outcome.case, outcome.seen);
        }
        recorder.finish()
    }

    fn program(&self, binary: usize) -> Result<&dyn Program> {
        self.programs.get(binary).map(Box::as_ref).with_context(|| format!("there is no binary {binary}"))
    }

    fn resolve<'t>(&self, test: &'t TestSpec) -> Result<ResolvedTest<'t>> {
        for folder in &test.environment.dirs {
            ensure!(!self.options.sandboxed, "it asks for the folder `{}`, and may use none here", folder.guest);
            ensure!(folder.host.is_dir(), "{} is not a folder", folder.host.display());
        }
        ResolvedTest::new(test, self.program(test.binary)?, self.options.rules)
    }

    fn resolve_all<'t>(&self, tests: &'t [TestSpec]) -> Result<Vec<ResolvedTest<'t>>> {
        ensure!(!tests.is_empty(), "there are no tests to run");
        let resolved_tests = tests.iter().map(|test| self.resolve(test)).collect::<Result<Vec<_>>>()?;
        ensure!(
            resolved_tests.iter().any(|resolved| !resolved.calls.is_empty()),
            "there are no tests to run: every test is ignored or filtered out"
        );
        Ok(resolved_tests)
    }

    fn session<'p>(&self, program: &'p dyn Program, environment: &Environment) -> Result<Session<'p>> {
        Ok(Session::new(program, store(&self.engine, program, environment, &self.options)?, self.options.stack))
    }
}

fn store(engine: &Engine, program: &dyn Program, environment: &Environment, options: &Options) -> Result<Store> {
    let mut store = host::new_store(engine, environment, Budget::new(options.memory, program.probe_bytes()))?;
    options.fuel.map_or(Ok(()), |fuel| store.set_fuel(fuel))?;
    Ok(store)
}

fn gated<'b>(module: &'b [u8], options: &Options) -> Result<Cow<'b, [u8]>> {
    let module = names::restored(module, &options.names);
    Ok(match options.framework {
        Some(Framework::Unity) if gate::has_unity(&module) => gate::add_to_unity(&module)?.into(),
        Some(Framework::Cmocka) if gate::has_cmocka(&module) => gate::add_to_cmocka(&module)?.into(),
        Some(Framework::Catch2) if options.rules != Rules::BeforeFormat3 => {
            gate::add_to_catch2(&module).map_or(module, Cow::Owned)
        }
        _ => module,
    })
}

fn cache(options: &Options) -> Cache {
    if options.cache { Cache::of_user() } else { Cache::NONE }
}

fn load(engine: &Engine, bytes: &[u8], cores: &[Probes], options: &Options) -> Result<Box<dyn Program>> {
    let (is_component, cache) = (Parser::is_component(bytes), cache(options));
    let program: Box<dyn Program> = match cores {
        cores if is_component => Box::new(ComponentProgram::new(engine, &cache, bytes, cores)?),
        [probes] => Box::new(ModuleProgram::new(engine, &cache, &stages::exported(&gated(bytes, options)?)?, probes)?),
        _ => bail!("the manifest describes a component, and this is a module"),
    };
    ensure!(
        options.stub_imports || program.foreign_imports().is_empty(),
        "it imports {}, which witness does not provide; use --stub-imports (`stub_imports = true`) or a harness",
        program.foreign_imports().join(", ")
    );
    // Instantiating a module runs none of its code, so what fails here would fail every test.
    if !is_component {
        let mut store = store(engine, program.as_ref(), &Environment::default(), options)?;
        host::set_timeout(&mut store, options.timeout);
        let made = program.instantiate(&mut store).map(drop);
        let limit = options.memory >> 20;
        ensure!(store.data().budget.refused_at.is_none(), "it needs more memory than the limit of {limit} MiB");
        made.map_err(anyhow::Error::from).context("witness cannot instantiate it, though a harness may")?;
    }
    Ok(program)
}
