//! One instance, the calls made on it, and what its probes recorded.

use std::time::Duration;

use anyhow::Result;
use wasmtime::{Trap, WasmBacktrace};
use wasmtime_wasi::I32Exit;
use witness_core::model::{Inventory, Observation, Probes};

use super::host::{self, Printed, Store};
use super::program::{Instance, Program};

pub enum Stop {
    Returned(String),
    Exited(i32),
    Trapped { cause: String, backtrace: String },
    TimedOut(Duration),
}

/// How a test's calls went.
pub struct Attempt {
    pub stop: Stop,
    /// It stopped before the last call began.
    pub early: bool,
    pub stdout: Printed,
    pub stderr: Printed,
    /// The memory limit, if the test met it.
    pub refused_at: Option<u64>,
}

pub struct Session<'p> {
    program: &'p dyn Program,
    store: Store,
    /// Made by the first attempt, so that what starting it reaches belongs to a test.
    instance: Option<Box<dyn Instance + 'p>>,
    /// For each core instance, its counters when they were last read.
    counted: Vec<Vec<u64>>,
}

impl<'p> Session<'p> {
    pub fn new(program: &'p dyn Program, store: Store) -> Self {
        Self { program, store, instance: None, counted: Vec::new() }
    }

    /// After any stop but a return, the session can only be observed.
    pub fn attempt(&mut self, calls: &[(usize, &str)], timeout: Duration) -> Attempt {
        host::set_timeout(&mut self.store, timeout);
        let mut begun = 0;
        let stop = self.call(calls, &mut begun).map_or_else(|error| stop_of(&error, timeout), Stop::Returned);
        let host = self.store.data_mut();
        let (stdout, stderr, refused_at) = (host.stdout.take(), host.stderr.take(), host.budget.refused_at.take());
        Attempt { stop, early: begun < calls.len(), stdout, stderr, refused_at }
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
                fresh.initialize(store)?;
                fresh
            }
        };
        let mut results = String::new();
        for &(export, arguments) in calls {
            *begun += 1;
            results = instance.call(store, export, arguments)?;
        }
        Ok(results)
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

fn stop_of(error: &wasmtime::Error, timeout: Duration) -> Stop {
    if let Some(&I32Exit(status)) = error.downcast_ref() {
        return Stop::Exited(status);
    }
    if error.downcast_ref() == Some(&Trap::Interrupt) {
        return Stop::TimedOut(timeout);
    }
    let cause = error.root_cause().to_string();
    Stop::Trapped {
        cause: cause.trim_start_matches("wasm trap: ").to_owned(),
        backtrace: error.downcast_ref::<WasmBacktrace>().map(|frames| format!("{frames}\n")).unwrap_or_default(),
    }
}
