//! One instance, the calls made on it, and what its probes recorded.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result};
use wasmtime::{Trap, WasmBacktrace};
use wasmtime_wasi::I32Exit;
use witness_core::model::{Inventory, Observation, Probes};

use super::DEFAULT_STACK;
use super::host::{self, CaseGate, Printed, Refusal, Store};
use super::program::{Instance, Program, Reading};

/// What the host's own functions may take, on top of a test's call stack.
const HOST_STACK_BYTES: usize = 2 << 20;
/// How much of a backtrace is shown.
const BACKTRACE_LINES: usize = 21;

pub enum Stop {
    Returned(String),
    Exited(i32),
    /// With the innermost frame first.
    Trapped {
        cause: String,
        trap: Option<Trap>,
        frames: Vec<Frame>,
        backtrace: String,
    },
    TimedOut(Duration),
}

pub struct Frame {
    /// As the module has it, which may be mangled.
    pub function: String,
    /// In the module.
    pub offset: Option<usize>,
}

/// How a test's calls went.
pub struct Attempt {
    pub stop: Stop,
    /// It stopped before the last call began.
    pub early: bool,
    pub stdout: Printed,
    pub stderr: Printed,
    /// Both streams, in the order of their writes.
    pub interleaved: Printed,
    /// The memory limit, if the test met it.
    pub refused_at: Option<u64>,
    pub refusals: BTreeSet<Refusal>,
    /// It is a Rust test, and asked for a variable that it was not given.
    pub missed_a_variable: bool,
}

impl Attempt {
    pub fn printed(&self) -> String {
        self.stdout.text() + &self.stderr.text()
    }
}

pub struct Session<'p> {
    program: &'p dyn Program,
    store: Store,
    /// Made by the first attempt, so that what starting it reaches belongs to a test.
    instance: Option<Box<dyn Instance + 'p>>,
    /// For each core instance, its counters when they were last read.
    counted: Vec<Vec<u64>>,
    stack: usize,
    /// The address of a word of memory that is set to zero before the instance starts.
    pub cleared_word: Option<usize>,
    /// It is turned on before the instance starts.
    pub mutant: Option<u32>,
    /// It runs after the calls, and gives the results.
    pub script: Option<Script<'p>>,
}

/// Calls whose arguments depend on what earlier ones left in memory.
pub type Script<'a> = &'a (dyn Fn(&mut Guest) -> wasmtime::Result<String> + Sync);

/// A running instance, as a [`Script`] sees it.
pub struct Guest<'a> {
    program: &'a dyn Program,
    instance: &'a dyn Instance,
    store: &'a mut Store,
}

impl Guest<'_> {
    /// The arguments and the results are written as in a test.
    pub fn call(&mut self, export: &str, arguments: &str) -> wasmtime::Result<String> {
        let index = self.program.exports().index(export);
        let index = index.ok_or_else(|| wasmtime::format_err!("it does not export `{export}`"))?;
        self.instance.call(self.store, index, arguments)
    }

    /// Empty if it exports none.
    pub fn memory(&mut self) -> &mut [u8] {
        self.instance.memory(self.store).unwrap_or_default()
    }
}

impl<'p> Session<'p> {
    pub fn new(program: &'p dyn Program, store: Store, stack: usize) -> Self {
        Self {
            program,
            store,
            instance: None,
            counted: Vec::new(),
            stack,
            cleared_word: None,
            script: None,
            mutant: None,
        }
    }

    pub fn cases(&mut self) -> &mut CaseGate {
        &mut self.store.data_mut().cases
    }

    /// What a module's memory holds before any of its code runs.
    pub fn initial_memory(mut self) -> Option<Vec<u8>> {
        Some(self.program.instantiate(&mut self.store).ok()?.memory(&mut self.store)?.to_vec())
    }

    /// After any stop but a return, the session can only be observed.
    pub fn attempt(&mut self, calls: &[(usize, &str)], timeout: Duration) -> Result<Attempt> {
        host::set_timeout(&mut self.store, timeout);
        let mut begun = 0;
        let ended = with_stack(self.stack, || self.call(calls, &mut begun))?;
        let stop = ended.map_or_else(|error| stop_of(&error, timeout), Stop::Returned);
        let lacks = self.instance.as_ref().map(|own| own.take_lacks(&mut self.store)).unwrap_or_default();
        let host = self.store.data_mut();
        let (stdout, stderr, refused_at) = (host.stdout.take(), host.stderr.take(), host.budget.refused_at.take());
        let mut refusals = host.take_refusals();
        if lacks.support {
            refusals.insert(Refusal::Unsupported("a process, a thread, a socket or the like"));
        }
        if refused_at.is_some() {
            refusals.insert(Refusal::Memory);
        }
        if matches!(stop, Stop::Trapped { trap: Some(Trap::StackOverflow), .. }) {
            refusals.insert(Refusal::Stack);
        }
        Ok(Attempt {
            stop,
            early: begun < calls.len(),
            stdout,
            stderr,
            interleaved: host.interleaved.take(),
            refused_at,
            refusals,
            missed_a_variable: lacks.variable,
        })
    }

    fn call(&mut self, calls: &[(usize, &str)], begun: &mut usize) -> wasmtime::Result<String> {
        let store = &mut self.store;
        let instance = match &mut self.instance {
            Some(used) => {
                used.reset(store)?;
                used
            }
            none => {
                let fresh = none.insert(self.program.instantiate(store)?);
                if let Some(word) = self.cleared_word.and_then(|at| fresh.memory(store)?.get_mut(at..at + 4)) {
                    word.fill(0);
                }
                if let Some(mutant) = self.mutant {
                    fresh.turn_on(store, mutant)?;
                }
                fresh.initialize(store)?;
                fresh
            }
        };
        let mut results = String::new();
        for &(export, arguments) in calls {
            *begun += 1;
            results = instance.call(store, export, arguments)?;
        }
        match self.script {
            Some(script) => script(&mut Guest { program: self.program, instance: instance.as_ref(), store }),
            None => Ok(results),
        }
    }

    pub fn set_fuel(&mut self, fuel: u64) -> Result<()> {
        Ok(self.store.set_fuel(fuel)?)
    }

    pub fn fuel_left(&self) -> Option<u64> {
        self.store.get_fuel().ok()
    }

    /// The probes as they are, not decoded.
    pub fn readings(&mut self) -> Vec<Reading> {
        self.instance.as_ref().map(|instance| instance.read(&mut self.store)).unwrap_or_default()
    }

    /// What the last attempt reached.
    pub fn observe(&mut self, inventory: &Inventory, cores: &[Probes]) -> Result<Observation> {
        let mut seen = Observation::default();
        let Some(instance) = &self.instance else { return Ok(seen) };
        let readings = instance.read(&mut self.store);
        self.counted.resize_with(readings.len(), Vec::new);
        for (mut reading, before) in readings.into_iter().zip(&mut self.counted) {
            before.resize(reading.counts.len(), 0);
            for (count, before) in reading.counts.iter_mut().zip(before) {
                *count = count.saturating_sub(*before);
                *before += *count;
            }
            cores[reading.core].decode(inventory, &reading.trace, &reading.counts, &mut seen)?;
        }
        Ok(seen)
    }
}

/// Wasm runs on the stack of the thread that calls it. Only on Unix does every thread have room for the default.
fn with_stack<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> Result<T> {
    if cfg!(unix) && bytes <= DEFAULT_STACK {
        return Ok(work());
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(bytes + HOST_STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.with_context(|| format!("cannot get {} MiB of call stack", bytes >> 20))?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn stop_of(error: &wasmtime::Error, timeout: Duration) -> Stop {
    if let Some(&I32Exit(status)) = error.downcast_ref() {
        return Stop::Exited(status);
    }
    if error.downcast_ref() == Some(&Trap::Interrupt) {
        return Stop::TimedOut(timeout);
    }
    let cause = error.root_cause().to_string();
    let frames =
        error.downcast_ref::<WasmBacktrace>().map_or(&[][..], WasmBacktrace::frames).iter().map(|frame| Frame {
            function: frame.func_name().map_or_else(|| format!("function {}", frame.func_index()), str::to_owned),
            offset: frame.module_offset(),
        });
    let backtrace = error.downcast_ref::<WasmBacktrace>().map(|frames| format!("{frames}\n")).unwrap_or_default();
    let backtrace = backtrace.split_inclusive('\n').take(BACKTRACE_LINES).collect();
    let (cause, trap) = (cause.trim_start_matches("wasm trap: ").to_owned(), error.downcast_ref().copied());
    Stop::Trapped { cause, trap, frames: frames.collect(), backtrace }
}
