//! WASI preview 2 for components: wasmtime's, but for sleeping.

use wasmtime::component::{HasSelf, Linker, Resource};
use wasmtime::{Engine, Result};
use wasmtime_wasi::clocks::WasiClocksView;
use wasmtime_wasi::p2::DynPollable;
use wasmtime_wasi::p2::bindings::clocks::monotonic_clock;
use wasmtime_wasi::{WasiCtxView, WasiView};

use super::Host;

const PACKAGES: [&str; 6] = ["cli", "clocks", "filesystem", "io", "random", "sockets"];

pub fn component_linker(engine: &Engine) -> Result<Linker<Host>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
    monotonic_clock::add_to_linker::<_, HasSelf<Host>>(linker.allow_shadowing(true), |host| host)?;
    Ok(linker)
}

/// Whether an import belongs to a package that the linker has.
pub fn is_provided(import: &str) -> bool {
    let package = import.strip_prefix("wasi:").and_then(|rest| rest.split_once('/'));
    package.is_some_and(|(package, _)| PACKAGES.contains(&package))
}

impl WasiView for Host {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.wasi_with_path().ctx()
    }
}

/// A timer expires as soon as it is set, and moves the test's clock on.
impl monotonic_clock::Host for Host {
    fn now(&mut self) -> Result<u64> {
        self.clocks().now()
    }

    fn resolution(&mut self) -> Result<u64> {
        self.clocks().resolution()
    }

    fn subscribe_instant(&mut self, when: u64) -> Result<Resource<DynPollable>> {
        self.subscribe_duration(when.saturating_sub(self.clock.elapsed()))
    }

    fn subscribe_duration(&mut self, duration: u64) -> Result<Resource<DynPollable>> {
        self.clock.advance(duration);
        self.clocks().subscribe_duration(0)
    }
}
