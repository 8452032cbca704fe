//! All that an instance can reach: WASI with fixed clocks and randomness, within limits.

mod capture;
mod clock;
mod folders;
mod memory;
mod preview1;
mod preview2;
mod reach;
mod refusal;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::Result;
pub use capture::{Capture, Printed};
use clock::Clock;
use folders::Folders;
pub use folders::{Access, Asked, FileId, FolderUse};
pub use memory::Budget;
pub use preview1::module_linker;
pub use preview2::{component_linker, is_provided};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use reach::{Location, Reach};
pub use refusal::Refusal;
use wasmtime::{Engine, UpdateDeadline};
use wasmtime_wasi::p1::WasiP1Ctx;
use wasmtime_wasi::p2::pipe::MemoryInputPipe;
use wasmtime_wasi::{WasiCtxBuilder, WasiView};

use super::Environment;

/// The first argument. A real name would make a test depend on what its file is called.
const PROGRAM_NAME: &str = "module.wasm";
/// After the three standard streams.
const FIRST_FOLDER_FD: u32 = 3;

pub type Store = wasmtime::Store<Host>;

pub struct Host {
    wasi: WasiP1Ctx,
    /// After `wasi`, so that their files are closed before the copies are removed.
    folders: Folders,
    reach: Reach,
    pub refusals: BTreeSet<Refusal>,
    clock: Clock,
    deadline: Option<Instant>,
    pub budget: Budget,
    pub stdout: Capture,
    pub stderr: Capture,
    /// Both streams, in the order of their writes.
    pub interleaved: Capture,
    pub cases: CaseGate,
}

impl Host {
    /// WASI, for one call.
    fn wasi(&mut self) -> &mut WasiP1Ctx {
        self.folders.note_open_files(self.wasi.ctx().table);
        &mut self.wasi
    }

    /// WASI, for a call that may name a path or list a folder.
    fn wasi_with_path(&mut self) -> &mut WasiP1Ctx {
        self.folders.note_path();
        self.wasi()
    }

    /// WASI, for a call that may also change a folder, or open a file to change it.
    fn wasi_to_write(&mut self) -> &mut WasiP1Ctx {
        self.folders.note_write();
        self.wasi_with_path()
    }

    /// What the test was refused since this was last asked.
    pub fn take_refusals(&mut self) -> BTreeSet<Refusal> {
        if self.reach.take_left_out() {
            self.refusals.insert(Refusal::LeftOut);
        }
        std::mem::take(&mut self.refusals)
    }

    /// Notes that the test names `path`, which starts from `descriptor`.
    fn follow(&mut self, descriptor: u32, path: &str) -> wasmtime::Result<Option<Location>> {
        self.reach.follow(descriptor, path, &mut self.refusals)
    }
}

/// Which cases of a program with a gate may run.
#[derive(Default)]
pub struct CaseGate {
    /// Their places in the program's order.
    pub open: std::ops::Range<usize>,
    /// The name of each case that has asked so far.
    pub names: Vec<String>,
}

pub fn new_store(engine: &Engine, environment: &Environment, budget: Budget) -> Result<Store> {
    let (clock, interleaved) = (Clock::default(), Capture::default());
    let (stdout, stderr) = (Capture::copying_to(&interleaved), Capture::copying_to(&interleaved));
    let mut wasi = WasiCtxBuilder::new();
    wasi.arg(PROGRAM_NAME)
        .args(&environment.args)
        .stdin(MemoryInputPipe::new(environment.stdin.clone()))
        .stdout(stdout.clone())
        .stderr(stderr.clone())
        .wall_clock(clock.clone())
        .monotonic_clock(clock.clone())
        .secure_random(Xoshiro256PlusPlus::seed_from_u64(1))
        .insecure_random(Xoshiro256PlusPlus::seed_from_u64(2))
        .insecure_random_seed(3)
        .allow_tcp(false)
        .allow_udp(false)
        .allow_blocking_current_thread(true);
    for (name, value) in &environment.env {
        wasi.env(name, value);
    }
    let folders = Folders::open(&environment.dirs, &mut wasi)?;
    let mut store = Store::new(
        engine,
        Host {
            wasi: wasi.build_p1(),
            reach: Reach::new(environment, folders.mounted.clone(), FIRST_FOLDER_FD),
            folders,
            refusals: BTreeSet::new(),
            clock,
            deadline: None,
            budget,
            stdout,
            stderr,
            interleaved,
            cases: CaseGate::default(),
        },
    );
    store.limiter(|host| &mut host.budget);
    store.epoch_deadline_callback(|store| {
        let late = store.data().deadline.is_some_and(|deadline| Instant::now() >= deadline);
        Ok(if late { UpdateDeadline::Interrupt } else { UpdateDeadline::Continue(1) })
    });
    Ok(store)
}

/// From now, code that runs for longer than `timeout` is interrupted.
pub fn set_timeout(store: &mut Store, timeout: Duration) {
    store.data_mut().deadline = Instant::now().checked_add(timeout);
    store.set_epoch_deadline(1);
}
