//! What the runner needs of compiled code, be it a module or a component.

use anyhow::{Result, ensure};
use wasmtime::component::types::ComponentFunc;

use super::host::Store;
use super::spec::Exports;

const PAGE_BYTES: u64 = 1 << 16;

/// A part of what a C or C++ command runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Constructors,
    Main,
    Destructors,
}

pub trait Program: Send + Sync {
    fn exports(&self) -> &Exports;

    /// The export that runs it as a WASI command.
    fn entry(&self) -> Option<&str>;

    /// The export that runs only this stage, if it is known.
    fn stage(&self, _stage: Stage) -> Option<usize> {
        None
    }

    /// The imports that witness has to stand in for.
    fn foreign_imports(&self) -> &[String];

    /// The memory that its probes take.
    fn probe_bytes(&self) -> u64;

    /// Only a component's functions have one.
    fn typed_signature(&self, _export: usize) -> Option<&ComponentFunc> {
        None
    }

    fn check_arguments(&self, export: usize, arguments: &str) -> Result<()>;

    /// Writes expected results as [`Instance::call`] would.
    fn canonical_results(&self, export: usize, results: &str) -> Result<String>;

    fn instantiate(&self, store: &mut Store) -> wasmtime::Result<Box<dyn Instance + '_>>;
}

pub trait Instance: Send {
    /// The memory that a module exports. A component hides its memories.
    fn memory<'s>(&self, _store: &'s mut Store) -> Option<&'s mut [u8]> {
        None
    }

    /// Since this was last asked.
    fn take_lacks(&self, _store: &mut Store) -> Lacks {
        Lacks::default()
    }

    /// Only for a binary that holds mutants.
    fn turn_on(&self, store: &mut Store, mutant: u32) -> wasmtime::Result<()>;

    /// Runs what must come before the first call.
    fn initialize(&self, store: &mut Store) -> wasmtime::Result<()>;

    /// Gives the results as text.
    fn call(&self, store: &mut Store, export: usize, arguments: &str) -> wasmtime::Result<String>;

    /// Starts a new row.
    fn reset(&self, store: &mut Store) -> wasmtime::Result<()>;

    /// One reading for each core instance, always in the same order. It works after a trap too.
    fn read(&self, store: &mut Store) -> Vec<Reading>;
}

pub struct Reading {
    /// An index into the binary's cores.
    pub core: usize,
    pub trace: Vec<u8>,
    /// Since the instance was made.
    pub counts: Vec<u64>,
}

/// `bytes`, rounded up to whole pages of memory.
pub fn in_pages(bytes: u64) -> u64 {
    bytes.max(1).next_multiple_of(PAGE_BYTES)
}

pub fn check_count(expected: &[impl ToString], given: usize) -> Result<()> {
    let types: Vec<String> = expected.iter().map(ToString::to_string).collect();
    let plural = if types.len() == 1 { "" } else { "s" };
    ensure!(types.len() == given, "it needs {} value{plural} ({}), not {given}", types.len(), types.join(", "));
    Ok(())
}

/// What an instance's own standard library could not give it, and did not ask the host for.
#[derive(Default)]
pub struct Lacks {
    /// A process, a thread, a socket or the like.
    pub support: bool,
    pub variable: bool,
}
