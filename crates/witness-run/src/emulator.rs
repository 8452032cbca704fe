//! Runs a program that a build has made and needs, such as a generator, or a test program that lists its cases.

use std::path::Path;

use anyhow::{Context, Result};
use wasmtime::{Config, Engine, Linker, Module, OptLevel, RegallocAlgorithm, Store};
use wasmtime_wasi::p1::{self, WasiP1Ctx};
use wasmtime_wasi::{FsPerms, I32Exit, WasiCtxBuilder};

/// The program can use the real files of the current folder and of `project`. Gives its exit status.
pub fn emulate(program: &Path, args: &[String], project: &Path) -> Result<i32> {
    let mut config = Config::new();
    config.wasm_function_references(true).wasm_gc(true).wasm_exceptions(true);
    // Compiling takes longer than running, and `gtest_discover_tests` allows five seconds.
    config.cranelift_opt_level(OptLevel::None).cranelift_regalloc_algorithm(RegallocAlgorithm::SinglePass);
    let engine = Engine::new(&config)?;
    let module = Module::new(&engine, witness_io::files::read(program)?)?;
    let mut linker = Linker::<WasiP1Ctx>::new(&engine);
    p1::add_to_linker_sync(linker.allow_shadowing(true), |wasi| wasi)?;
    // wasmtime's own turns a status above 125 into a trap.
    let exit = |status: i32| -> wasmtime::Result<()> { Err(I32Exit(status).into()) };
    linker.func_wrap("wasi_snapshot_preview1", "proc_exit", exit)?;

    let mut wasi = WasiCtxBuilder::new();
    wasi.inherit_stdio().arg(witness_io::files::file_name(program)).args(args);
    for folder in [Path::new("."), project] {
        wasi.preopened_dir(folder, folder.to_string_lossy(), FsPerms::ReadWrite)?;
    }
    let mut store = Store::new(&engine, wasi.build_p1());
    let start = linker.instantiate(&mut store, &module)?.get_typed_func::<(), ()>(&mut store, "_start")?;
    match start.call(&mut store, ()).map_err(|error| error.downcast::<I32Exit>()) {
        Ok(()) => Ok(0),
        Err(Ok(I32Exit(status))) => Ok(status),
        Err(Err(trap)) => Err(anyhow::Error::from(trap)).context("it trapped"),
    }
}
