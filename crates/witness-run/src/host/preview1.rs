//! WASI preview 1 for modules: wasmtime's, but for sleeping and exiting, and noting what it cannot serve.

use wasmtime::error::Context;
use wasmtime::{AsContextMut, Caller, Engine, Extern, Linker, Result};
use wasmtime_wasi::I32Exit;
use wasmtime_wasi::p1::wasi_snapshot_preview1::{self as wasi, WasiSnapshotPreview1};
use wasmtime_wasi::runtime::in_tokio;
use wiggle::{GuestMemory, GuestPtr};

use super::clock::{Clock, WALL_START};
use super::{Host, Location, Refusal};

const MODULE: &str = "wasi_snapshot_preview1";
/// A longer path names no file outside the sandbox either.
const MAX_PATH_BYTES: i32 = 4096;
const SUBSCRIPTION_BYTES: usize = 48;
const EVENT_BYTES: usize = 32;
const ERRNO_INVAL: u32 = 28;
const OFLAGS_DIRECTORY: i32 = 1 << 1;
const RIGHTS_FD_WRITE: i64 = 1 << 6;

pub fn module_linker(engine: &Engine) -> Result<Linker<Host>> {
    let mut linker = Linker::new(engine);
    linker.allow_shadowing(true);
    wasmtime_wasi::p1::add_to_linker_sync(&mut linker, Host::wasi)?;
    // wasmtime's own turns a status above 125 into a trap, and C test runners exit with their count of failures.
    linker.func_wrap(MODULE, "proc_exit", |status: i32| -> Result<()> { Err(I32Exit(status).into()) })?;
    linker.func_wrap(MODULE, "poll_oneoff", poll)?;
    define_paths(&mut linker)?;
    define_unsupported(&mut linker)?;
    define_writes(&mut linker)?;
    Ok(linker)
}

fn define_paths(linker: &mut Linker<Host>) -> Result<()> {
    // Each path is given as its descriptor, its address and its length.
    macro_rules! define {
        ($wasi:ident: $name:ident($($argument:ident),*) $(, $path:expr)*) => {
            linker.func_wrap(MODULE, stringify!($name), |mut caller: Caller<'_, Host>, $($argument),*| {
                with_memory(&mut caller, |host, memory| {
                    $(follow(host, memory, $path)?;)*
                    in_tokio(wasi::$name(host.$wasi(), memory, $($argument),*))
                })
            })?
        };
    }
    define!(wasi_to_write: path_create_directory(fd, path, length), (fd, path, length));
    define!(wasi_with_path: path_filestat_get(fd, lookup, path, length, stat), (fd, path, length));
    define!(wasi_to_write: path_filestat_set_times(fd, lookup, path, length, read, written, flags), (fd, path, length));
    define!(wasi_to_write: path_link(fd, lookup, path, length, to, new, new_length), (fd, path, length), (to, new, new_length));
    define!(wasi_with_path: path_readlink(fd, path, length, buffer, room, used), (fd, path, length));
    define!(wasi_to_write: path_remove_directory(fd, path, length), (fd, path, length));
    define!(wasi_to_write: path_rename(fd, path, length, to, new, new_length), (fd, path, length), (to, new, new_length));
    define!(wasi_to_write: path_symlink(target, target_length, fd, path, length), (fd, path, length));
    define!(wasi_to_write: path_unlink_file(fd, path, length), (fd, path, length));
    define!(wasi_to_write: fd_filestat_set_times(fd, read, written, flags));
    linker.func_wrap(
        MODULE,
        "path_open",
        |mut caller: Caller<'_, Host>, fd, lookup, path, length, open: i32, rights: i64, inherited, flags, opened| {
            with_memory(&mut caller, |host, memory| {
                let location = follow(host, memory, (fd, path, length))?;
                let only_reads = open & !OFLAGS_DIRECTORY == 0 && rights & RIGHTS_FD_WRITE == 0;
                let context = if only_reads { host.wasi_with_path() } else { host.wasi_to_write() };
                let errno = in_tokio(wasi::path_open(
                    context, memory, fd, lookup, path, length, open, rights, inherited, flags, opened,
                ))?;
                if errno == 0 {
                    host.reach.opened(memory.read(GuestPtr::<u32>::new(opened as u32))?, location);
                }
                Ok(errno)
            })
        },
    )?;
    linker.func_wrap(MODULE, "fd_readdir", |mut caller: Caller<'_, Host>, fd: i32, buffer, room, cookie, used| {
        with_memory(&mut caller, |host, memory| {
            host.reach.note_listing(fd as u32);
            in_tokio(wasi::fd_readdir(host.wasi_with_path(), memory, fd, buffer, room, cookie, used))
        })
    })?;
    Ok(())
}

/// Where steps are counted, each byte that is written takes one, so that their limit bounds the output too.
fn define_writes(linker: &mut Linker<Host>) -> Result<()> {
    macro_rules! define {
        ($name:ident($($argument:ident),*)) => {
            linker.func_wrap(MODULE, stringify!($name), |mut caller: Caller<'_, Host>, $($argument,)* written| {
                let mut bytes = 0;
                let errno = with_memory(&mut caller, |host, memory| {
                    let errno = in_tokio(wasi::$name(host.wasi(), memory, $($argument,)* written))?;
                    if errno == 0 {
                        bytes = memory.read(GuestPtr::<u32>::new(written as u32))?;
                    }
                    Ok(errno)
                })?;
                if let Ok(steps) = caller.get_fuel() {
                    caller.set_fuel(steps.saturating_sub(bytes.into()))?;
                }
                Ok(errno)
            })?
        };
    }
    define!(fd_write(fd, buffers, count));
    define!(fd_pwrite(fd, buffers, count, offset));
    Ok(())
}

/// wasmtime answers each of these with an error.
fn define_unsupported(linker: &mut Linker<Host>) -> Result<()> {
    macro_rules! define {
        ($name:ident($($argument:ident),*)) => {
            linker.func_wrap(MODULE, stringify!($name), |mut caller: Caller<'_, Host>, $($argument),*| {
                with_memory(&mut caller, |host, memory| {
                    host.refusals.insert(Refusal::Unsupported(stringify!($name)));
                    wasi::$name(host.wasi(), memory, $($argument),*)
                })
            })?
        };
    }
    define!(fd_allocate(fd, offset, length));
    define!(fd_fdstat_set_rights(fd, rights, inherited));
    define!(proc_raise(signal));
    define!(sock_accept(fd, flags, accepted));
    define!(sock_recv(fd, buffers, count, flags, received, received_flags));
    define!(sock_send(fd, buffers, count, flags, sent));
    define!(sock_shutdown(fd, how));
    Ok(())
}

fn follow(host: &mut Host, memory: &GuestMemory, (fd, path, length): (i32, i32, i32)) -> Result<Option<Location>> {
    if (0..=MAX_PATH_BYTES).contains(&length)
        && let Ok(path) = memory.as_cow_str(GuestPtr::new((path as u32, length as u32)))
    {
        return host.follow(fd as u32, &path);
    }
    Ok(None)
}

/// Makes one of wasmtime's calls as its own linker would, which shows the host no argument.
fn with_memory(
    caller: &mut Caller<'_, Host>,
    call: impl FnOnce(&mut Host, &mut GuestMemory<'_>) -> Result<i32>,
) -> Result<i32> {
    let (export, fuel) = (caller.get_export("memory"), caller.as_context_mut().hostcall_fuel());
    let (mut memory, host) = match &export {
        Some(Extern::Memory(memory)) => {
            let (data, host) = memory.data_and_store_mut(caller);
            (GuestMemory::Unshared(data), host)
        }
        Some(Extern::SharedMemory(memory)) => (GuestMemory::Shared(memory.data()), caller.data_mut()),
        _ => wasmtime::bail!("missing required memory export"),
    };
    host.wasi.set_hostcall_fuel(fuel);
    call(host, &mut memory)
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
