//! wasmtime, set up so that a test gives the same result on every machine and can be stopped.

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::Result;
use wasmtime::{Config, Engine};

use super::{Options, pool};

/// How often running code checks its deadline.
const TICK: Duration = Duration::from_millis(20);
/// Enough to see from a panic down to the test that caused it.
const BACKTRACE_FRAMES: usize = 256;
/// What a memory may grow by before it moves, where address space is short.
const GROWTH_BYTES: u64 = 16 << 20;

pub fn start(options: &Options, binaries: &[&[u8]]) -> Result<Engine> {
    let Options { stack, expected_tests, .. } = *options;
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        .consume_fuel(options.fuel.is_some())
        .cranelift_nan_canonicalization(true)
        .relaxed_simd_deterministic(true)
        .max_wasm_stack(stack)
        // Unused, but it may not be the smaller one.
        .async_stack_size(2 * stack)
        .wasm_backtrace_max_frames(NonZeroUsize::new(BACKTRACE_FRAMES))
        .wasm_function_references(true)
        .wasm_gc(true)
        .wasm_exceptions(true)
        .wasm_wide_arithmetic(true)
        .wasm_custom_page_sizes(true);
    if is_address_space_limited() {
        // By default each memory reserves 4 GiB, which saves its bounds checks.
        config.memory_reservation(0).memory_guard_size(1 << 16).memory_reservation_for_growth(GROWTH_BYTES);
        config.gc_heap_reservation(0).gc_heap_guard_size(1 << 16).gc_heap_reservation_for_growth(GROWTH_BYTES);
    }
    let pool = pool::for_tests(expected_tests, binaries).filter(|_| !is_address_space_limited());
    // A machine that refuses the pool's address space can still run each test in memory of its own.
    let pooled = pool.and_then(|pool| Engine::new(config.clone().allocation_strategy(pool)).ok());
    let engine = pooled.map_or_else(|| Engine::new(&config), Ok)?;
    let weak = engine.weak();
    std::thread::spawn(move || {
        while weak.upgrade().map(|engine| engine.increment_epoch()).is_some() {
            std::thread::sleep(TICK);
        }
    });
    Ok(engine)
}

/// As under `ulimit -v`.
fn is_address_space_limited() -> bool {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::As).current.is_some();
    #[cfg(not(unix))]
    false
}
