//! Runs tests against instrumented binaries, on wasmtime or through an outside harness, and reads the probes.
//!
//! On wasmtime a test sees nothing of the machine but the folders that it is given, so it repeats.

mod cache;
mod cells;
mod component;
mod ctest;
mod doubt;
mod emulator;
mod engine;
mod framework;
mod harness;
mod host;
mod judge;
mod libtest;
mod module;
mod panics;
mod pool;
mod process;
mod program;
mod resolved;
mod runner;
mod scratch;
mod session;
mod shell;
mod spec;
mod standalone;
mod test;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
pub use component::values as typed_values;
pub use emulator::emulate;
pub use harness::{BindgenSuite, Harness};
pub use host::{Access, Asked, FileId, FolderUse};
pub use module::names::needed as needed_names;
pub use process::ProcessGroup;
pub use runner::Runner;
pub use runner::mutants::{Control, Failure, MutantRunner, steps_with_mutant};
pub use runner::trial::{End, Trial, TrialRunner, Tried};
pub use scratch::ScratchFolder;
pub use session::Guest;
pub use shell::shell;
pub use standalone::{Selection, Standalone, show};
pub use test::*;
use witness_core::model::{Binary, Manifest, sha256_hex};

/// How long one test may take.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a harness may take for all of its tests.
pub const DEFAULT_HARNESS_TIMEOUT: Duration = Duration::from_secs(600);
/// The most bytes in one test's memories and tables, apart from the trace.
pub const DEFAULT_MEMORY: u64 = 1 << 30;
/// The most bytes of call stack for one test.
pub const DEFAULT_STACK: usize = 1 << 20;
pub const MAX_STACK_MIB: u16 = 1024;

/// How tests are run and judged. An archive is replayed under the rules that it was signed with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    Current,
    /// These took a framework's summary, and any panic, for a pass.
    BeforeFormat3,
}

impl Rules {
    pub fn of_format(format_version: u32) -> Self {
        if format_version >= 3 { Self::Current } else { Self::BeforeFormat3 }
    }
}

#[derive(Clone, Debug)]
pub struct Options {
    pub rules: Rules,
    pub timeout: Duration,
    pub memory: u64,
    pub stack: usize,
    /// The framework that the binaries' tests are written in.
    pub framework: Option<Framework>,
    /// For a stripped module, what [`needed_names`] gives for its debug file.
    pub names: BTreeMap<String, u32>,
    /// Stand in for imports other than WASI's, with functions that return zero.
    pub stub_imports: bool,
    /// Keep compiled code on disk, and use what is there.
    pub cache: bool,
    /// Refuse any test that asks for a folder of the host.
    pub sandboxed: bool,
    /// How many tests are known to be coming. It changes only the speed.
    pub expected_tests: usize,
    /// Note in each test's case what it returned and printed.
    pub records_results: bool,
    /// About how many instructions a test may run. Unlike a timeout, it stops at the same place on every machine.
    pub fuel: Option<u64>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            rules: Rules::Current,
            timeout: DEFAULT_TIMEOUT,
            memory: DEFAULT_MEMORY,
            stack: DEFAULT_STACK,
            framework: None,
            names: BTreeMap::new(),
            stub_imports: false,
            cache: true,
            sandboxed: false,
            expected_tests: 0,
            records_results: false,
            fuel: None,
        }
    }
}

/// Refuses binaries that the manifest does not describe, and a manifest with nothing to measure.
fn admit(manifest: &Manifest, binaries: &[impl AsRef<[u8]>]) -> Result<()> {
    let (listed, given) = (manifest.binaries.len(), binaries.len());
    ensure!(listed == given, "the manifest describes {listed} Wasm files, not {given}");
    for (Binary { original, instrumented, .. }, bytes) in manifest.binaries.iter().zip(binaries) {
        let digest = sha256_hex(bytes);
        if digest != instrumented.sha256 {
            ensure!(digest != original.sha256, "it is not instrumented; run {} in its place", instrumented.name);
            ensure!(bytes.as_ref().starts_with(b"\0asm"), "it is not WebAssembly");
            anyhow::bail!(
                "the manifest is of another module: {} has sha256 {}, and this file has {digest}; instrument again",
                instrumented.name,
                instrumented.sha256
            );
        }
    }
    ensure!(
        manifest.inventory.has_obligations(),
        "there is nothing to measure: no code of {} is in scope; build with debug information, or widen the scope \
         with --include or --all",
        manifest.module.name
    );
    Ok(())
}
