//! Runs calls that are no test yet: nothing is expected of them, and the probes are handed over as they are.

use anyhow::{Context, Result};
use wasmtime::component::types::ComponentFunc;
use wasmtime::{Engine, Trap};
use witness_core::model::Probes;

use super::{load, store};
use crate::program::Program;
use crate::session::{Script, Session, Stop};
use crate::{Environment, Options, engine, panics};

pub struct TrialRunner {
    engine: Engine,
    program: Box<dyn Program>,
    /// The timeout and the amount of fuel may change between trials.
    pub options: Options,
}

#[derive(Default)]
pub struct Trial<'a> {
    /// Exports and their arguments. With none and no script, it is run as a command.
    pub calls: Vec<(String, String)>,
    pub environment: Environment,
    /// It runs after the calls.
    pub script: Option<Script<'a>>,
    /// The one to turn on, in a binary that holds mutants.
    pub mutant: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    /// With the results of the last call.
    Returned(String),
    Exited(i32),
    /// With each frame's function and offset, innermost first.
    Trapped {
        cause: String,
        frames: Vec<(String, Option<usize>)>,
    },
    /// Its fuel or its time ran out.
    Stopped,
}

pub struct Tried {
    pub end: End,
    pub stdout: String,
    pub fuel_used: u64,
}

impl TrialRunner {
    pub fn new(bytes: &[u8], cores: &[Probes], options: Options) -> Result<Self> {
        let engine = engine::start(&options, &[bytes])?;
        Ok(Self { program: load(&engine, bytes, cores, &options)?, engine, options })
    }

    /// A component's functions, other than the one that runs it as a command.
    pub fn typed_exports(&self) -> impl Iterator<Item = (&str, &ComponentFunc)> {
        let exports =
            self.program.exports().names().enumerate().filter(|(_, name)| Some(*name) != self.program.entry());
        exports.filter_map(|(export, name)| Some((name, self.program.typed_signature(export)?)))
    }

    /// The export and the arguments of a call as a test writes it.
    pub fn split<'s>(&self, call: &'s str) -> Option<(&str, &'s str)> {
        let (export, arguments) = self.program.exports().resolve(call).ok()?;
        Some((self.program.exports().names().nth(export)?, arguments))
    }

    /// Runs it on a fresh instance. `read` is given each core module's index and trace.
    pub fn run(&self, trial: &Trial, mut read: impl FnMut(usize, &[u8])) -> Result<Tried> {
        let program = self.program.as_ref();
        let command =
            program.entry().filter(|_| trial.calls.is_empty() && trial.script.is_none()).map(|entry| (entry, ""));
        let calls = trial.calls.iter().map(|(name, arguments)| (name.as_str(), arguments.as_str())).chain(command);
        let resolve = |(name, arguments)| {
            Ok((program.exports().index(name).with_context(|| format!("it does not export `{name}`"))?, arguments))
        };
        let calls = calls.map(resolve).collect::<Result<Vec<_>>>()?;
        let store = store(&self.engine, program, &trial.environment, &self.options)?;
        let mut session = Session::new(program, store, self.options.stack);
        (session.script, session.mutant) = (trial.script, trial.mutant);
        let attempt = session.attempt(&calls, self.options.timeout)?;
        session.readings().iter().for_each(|reading| read(reading.core, &reading.trace));
        let (stdout, panic) = (attempt.stdout.text(), panics::last_panic(&attempt));
        let end = match attempt.stop {
            // A component's command gives `ok` or `err` in place of a status.
            Stop::Returned(results) if command.is_some() => End::Exited((results == "err").into()),
            Stop::Returned(results) => End::Returned(results),
            Stop::Exited(status) => End::Exited(status),
            Stop::TimedOut(_) | Stop::Trapped { trap: Some(Trap::OutOfFuel), .. } => End::Stopped,
            Stop::Trapped { cause, frames, .. } => End::Trapped {
                cause: panic
                    .map_or(cause, |panic| format!("panicked at {}: {:.200}", panic.place, panic.message.trim())),
                frames: frames.into_iter().map(|frame| (frame.function, frame.offset)).collect(),
            },
        };
        let fuel_used = self.options.fuel.and_then(|given| given.checked_sub(session.fuel_left()?)).unwrap_or(0);
        Ok(Tried { end, stdout, fuel_used })
    }
}
