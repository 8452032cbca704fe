//! WASI preview 1 for modules: wasmtime's, but for sleeping and exiting, and noting which paths are asked for.

use wasmtime::error::Context;
use wasmtime::{AsContextMut, Caller, Engine, Extern, Linker, Result};
use wasmtime_wasi::I32Exit;
use wasmtime_wasi::p1::WasiP1Ctx;
use wasmtime_wasi::p1::wasi_snapshot_preview1::{self as wasi, WasiSnapshotPreview1};
use wasmtime_wasi::runtime::in_tokio;
use wiggle::{GuestMemory, GuestPtr};

use super::Host;
use super::clock::{Clock, WALL_START};

const MODULE: &str = "wasi_snapshot_preview1";
const WITH_PATH: &str = "witness:with-path";
const PATH_FUNCTIONS: [&str; 11] = [
    "fd_readdir",
    "path_create_directory",
    "path_filestat_get",
    "path_filestat_set_times",
    "path_link",
    "path_open",
    "path_readlink",
    "path_remove_directory",
    "path_rename",
    "path_symlink",
    "path_unlink_file",
];
/// A longer path names no file outside the sandbox either.
const MAX_PATH_BYTES: i32 = 4096;
const SUBSCRIPTION_BYTES: usize = 48;
const EVENT_BYTES: usize = 32;
const ERRNO_INVAL: u32 = 28;

pub fn module_linker(engine: &Engine) -> Result<Linker<Host>> {
    let mut linker = Linker::new(engine);
    linker.allow_shadowing(true);
    // wasmtime adds all of its functions at once. Those that take a path wait under another name while it does so again.
    wasmtime_wasi::p1::add_to_linker_sync(&mut linker, Host::wasi_with_path)?;
    for name in PATH_FUNCTIONS {
        linker.alias(MODULE, name, WITH_PATH, name)?;
    }
    wasmtime_wasi::p1::add_to_linker_sync(&mut linker, Host::wasi)?;
    linker.alias_module(WITH_PATH, MODULE)?;
    // wasmtime's own turns a status above 125 into a trap, and C test runners exit with their count of failures.
    linker.func_wrap(MODULE, "proc_exit", |status: i32| -> Result<()> { Err(I32Exit(status).into()) })?;
    linker.func_wrap(MODULE, "poll_oneoff", poll)?;
    linker.func_wrap(
        MODULE,
        "path_open",
        |caller: Caller<'_, Host>, fd, lookup, path, length, open, rights, inherited, flags, opened| {
            noting_path(caller, fd, (path, length), |context, memory| {
                in_tokio(wasi::path_open(
                    context, memory, fd, lookup, path, length, open, rights, inherited, flags, opened,
                ))
            })
        },
    )?;
    linker.func_wrap(MODULE, "path_filestat_get", |caller: Caller<'_, Host>, fd, lookup, path, length, stat| {
        noting_path(caller, fd, (path, length), |context, memory| {
            in_tokio(wasi::path_filestat_get(context, memory, fd, lookup, path, length, stat))
        })
    })?;
    Ok(linker)
}

/// Makes one of wasmtime's calls as its own linker would, which shows the host no argument.
fn noting_path(
    mut caller: Caller<'_, Host>,
    fd: i32,
    (path, length): (i32, i32),
    call: impl FnOnce(&mut WasiP1Ctx, &mut GuestMemory<'_>) -> Result<i32>,
) -> Result<i32> {
    let (export, fuel) = (caller.get_export("memory"), caller.as_context_mut().hostcall_fuel());
    let (mut memory, host) = match &export {
        Some(Extern::Memory(memory)) => {
            let (data, host) = memory.data_and_store_mut(&mut caller);
            (GuestMemory::Unshared(data), host)
        }
        Some(Extern::SharedMemory(memory)) => (GuestMemory::Shared(memory.data()), caller.data_mut()),
        _ => wasmtime::bail!("missing required memory export"),
    };
    if (0..=MAX_PATH_BYTES).contains(&length)
        && let Ok(path) = memory.as_cow_str(GuestPtr::new((path as u32, length as u32)))
    {
        host.reach.note(fd as usize, &path);
    }
    let context = host.wasi_with_path();
    context.set_hostcall_fuel(fuel);
    call(context, &mut memory)
}

/// Sleeps on the test's own clock, where no timeout has to interrupt it.
fn poll(mut caller: Caller<'_, Host>, subscriptions: u32, events: u32, count: u32, stored: u32) -> Result<u32> {
    let memory = caller.get_export("memory").and_then(Extern::into_memory).context("WASI needs an exported memory")?;
    let (data, host) = memory.data_and_store_mut(&mut caller);
    let listed = data.get(subscriptions as usize..).and_then(|rest| rest.get(..count as usize * SUBSCRIPTION_BYTES));
    let listed = listed.context("poll_oneoff was given a pointer out of bounds")?.chunks_exact(SUBSCRIPTION_BYTES);
    let Some(shortest) = listed.clone().map(|subscription| wait(subscription, &host.clock)).min() else {
        return Ok(ERRNO_INVAL);
    };
    let mut ready = Vec::new();
    for subscription in listed.filter(|subscription| wait(subscription, &host.clock) == shortest) {
        let mut event = [0; EVENT_BYTES];
        event[..8].copy_from_slice(&subscription[..8]);
        event[10] = subscription[8];
        // The bytes that a file has ready.
        event[16] = 1;
        ready.extend(event);
    }
    host.clock.advance(shortest);
    memory.write(&mut caller, events as usize, &ready)?;
    memory.write(&mut caller, stored as usize, &((ready.len() / EVENT_BYTES) as u32).to_le_bytes())?;
    Ok(0)
}

/// Nanoseconds until a subscription is ready. Files always are.
fn wait(subscription: &[u8], clock: &Clock) -> u64 {
    let (is_clock, is_wall, is_absolute) = (subscription[8] == 0, subscription[16] == 0, subscription[40] & 1 == 1);
    let timeout = u64::from_le_bytes(std::array::from_fn(|byte| subscription[24 + byte]));
    match (is_clock, is_absolute) {
        (false, _) => 0,
        (true, false) => timeout,
        (true, true) => timeout.saturating_sub(clock.elapsed() + if is_wall { WALL_START } else { 0 }),
    }
}
