//! WASI preview 2 for components: wasmtime's, but for sleeping, and noting what it cannot serve.

use wasmtime::component::{HasSelf, Linker, Resource};
use wasmtime::{Engine, Result, StoreContextMut};
use wasmtime_wasi::clocks::WasiClocksView;
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemView};
use wasmtime_wasi::p2::bindings::clocks::monotonic_clock;
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::sockets::{ip_name_lookup, tcp_create_socket};
use wasmtime_wasi::p2::bindings::sync::filesystem::types::{self, ErrorCode, HostDescriptor};
use wasmtime_wasi::p2::bindings::sync::sockets::udp_create_socket;
use wasmtime_wasi::p2::{DynPollable, FsResult};
use wasmtime_wasi::sockets::{WasiSockets, WasiSocketsCtxView, WasiSocketsView};
use wasmtime_wasi::{WasiCtxView, WasiView};

use super::{Host, Location, Refusal};

/// As wasmtime names them. A component that imports an earlier version gets these.
const FILES: &str = "wasi:filesystem/types@0.2.12";
const FOLDERS: &str = "wasi:filesystem/preopens@0.2.12";
const PACKAGES: [&str; 6] = ["cli", "clocks", "filesystem", "io", "random", "sockets"];

pub fn component_linker(engine: &Engine) -> Result<Linker<Host>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
    monotonic_clock::add_to_linker::<_, HasSelf<Host>>(linker.allow_shadowing(true), |host| host)?;
    tcp_create_socket::add_to_linker::<_, WasiSockets>(&mut linker, network)?;
    udp_create_socket::add_to_linker::<_, WasiSockets>(&mut linker, network)?;
    ip_name_lookup::add_to_linker::<_, WasiSockets>(&mut linker, network)?;
    define_paths(&mut linker)?;
    Ok(linker)
}

fn network(host: &mut Host) -> WasiSocketsCtxView<'_> {
    host.refusals.insert(Refusal::Unsupported("the network"));
    host.sockets()
}

fn define_paths(linker: &mut Linker<Host>) -> Result<()> {
    type Store<'a> = StoreContextMut<'a, Host>;
    type Fd = Resource<Descriptor>;
    linker.instance(FOLDERS)?.func_wrap("get-directories", |mut store: Store, (): ()| {
        let host = store.data_mut();
        let folders = preopens::Host::get_directories(&mut host.filesystem())?;
        for (index, (descriptor, _)) in folders.iter().enumerate() {
            host.reach.opened(descriptor.rep(), Some(Location::of_folder(index)));
        }
        Ok((folders,))
    })?;

    let mut files = linker.instance(FILES)?;
    // Each path is given with the descriptor that it starts from.
    macro_rules! define {
        ($name:ident($($argument:ident: $type:ty),*) $(, $from:ident / $path:ident)*) => {{
            let name = concat!("[method]descriptor.", stringify!($name)).replace('_', "-");
            files.func_wrap(&name, |mut store: Store, ($($argument),*): ($($type),*)| {
                let host = store.data_mut();
                $(host.follow($from.rep(), &$path)?;)*
                let result = HostDescriptor::$name(&mut host.filesystem(), $($argument),*);
                answer(host, result)
            })?
        }};
    }
    use types::{DescriptorFlags, NewTimestamp, OpenFlags, PathFlags};
    define!(create_directory_at(fd: Fd, path: String), fd / path);
    define!(link_at(fd: Fd, lookup: PathFlags, path: String, to: Fd, new: String), fd / path, to / new);
    define!(metadata_hash_at(fd: Fd, lookup: PathFlags, path: String), fd / path);
    define!(readlink_at(fd: Fd, path: String), fd / path);
    define!(remove_directory_at(fd: Fd, path: String), fd / path);
    define!(rename_at(fd: Fd, path: String, to: Fd, new: String), fd / path, to / new);
    define!(set_times_at(fd: Fd, lookup: PathFlags, path: String, read: NewTimestamp, written: NewTimestamp), fd / path);
    define!(stat_at(fd: Fd, lookup: PathFlags, path: String), fd / path);
    define!(symlink_at(fd: Fd, target: String, path: String), fd / path);
    define!(unlink_file_at(fd: Fd, path: String), fd / path);
    files.func_wrap(
        "[method]descriptor.open-at",
        |mut store: Store, (fd, lookup, path, open, flags): (Fd, PathFlags, String, OpenFlags, DescriptorFlags)| {
            let host = store.data_mut();
            let location = host.follow(fd.rep(), &path)?;
            let result = HostDescriptor::open_at(&mut host.filesystem(), fd, lookup, path, open, flags);
            if let Ok(opened) = &result {
                host.reach.opened(opened.rep(), location);
            }
            answer(host, result)
        },
    )?;
    files.func_wrap("[method]descriptor.read-directory", |mut store: Store, (fd,): (Fd,)| {
        let host = store.data_mut();
        host.reach.note_listing(fd.rep());
        let result = HostDescriptor::read_directory(&mut host.filesystem(), fd);
        answer(host, result)
    })
}

/// A result as the component gets it.
fn answer<T>(host: &mut Host, result: FsResult<T>) -> Result<(Result<T, ErrorCode>,)> {
    match result {
        Ok(value) => Ok((Ok(value),)),
        Err(error) => Ok((Err(types::Host::convert_error_code(&mut host.filesystem(), error)?),)),
    }
}

/// Whether an import belongs to a package that the linker has.
pub fn is_provided(import: &str) -> bool {
    let package = import.strip_prefix("wasi:").and_then(|rest| rest.split_once('/'));
    package.is_some_and(|(package, _)| PACKAGES.contains(&package))
}

impl WasiView for Host {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.wasi_to_write().ctx()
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
