//! wasmtime, set up so that a test gives the same result on every machine and can be stopped.

use std::time::Duration;

use anyhow::Result;
use wasmtime::{Cache, CacheConfig, Config, Engine};

/// Names the folder of compiled code, in place of wasmtime's own.
const CACHE_VARIABLE: &str = "WITNESS_CACHE";
/// How often running code checks its deadline.
const TICK: Duration = Duration::from_millis(20);
/// Half of a worker thread's stack.
const STACK_BYTES: usize = 1 << 20;

pub fn start(cache: bool) -> Result<Engine> {
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        .cranelift_nan_canonicalization(true)
        .relaxed_simd_deterministic(true)
        .max_wasm_stack(STACK_BYTES)
        .wasm_function_references(true)
        .wasm_gc(true)
        .wasm_exceptions(true)
        .wasm_wide_arithmetic(true)
        .wasm_custom_page_sizes(true);
    if cache {
        let mut folder = CacheConfig::new();
        if let Some(path) = std::env::var_os(CACHE_VARIABLE).filter(|path| !path.is_empty()) {
            folder.with_directory(std::path::absolute(path)?);
        }
        // A home that cannot be written to only costs time.
        config.cache(Cache::new(folder).ok());
    }
    let engine = Engine::new(&config)?;
    let weak = engine.weak();
    std::thread::spawn(move || {
        while weak.upgrade().map(|engine| engine.increment_epoch()).is_some() {
            std::thread::sleep(TICK);
        }
    });
    Ok(engine)
}
