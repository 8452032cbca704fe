//! Keeps compiled code on disk. Each file starts with a digest, since damaged machine code would crash witness or,
//! worse, run. wasmtime's own cache has none.

use std::cmp::Reverse;
use std::fs::{self, File, FileTimes};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use wasmtime::component::Component;
use wasmtime::{Engine, Module, Result};
use witness_core::model::sha256_hex;
use witness_io::files;

/// Only witness writes below this, whatever else the cache folder holds.
const OWN_FOLDER: &str = "witness-code";
/// Beyond this, the files that have gone unused the longest are removed.
const MAX_BYTES: u64 = 2 << 30;

pub struct Cache {
    /// Without one, nothing is kept.
    folder: Option<PathBuf>,
}

impl Cache {
    pub const NONE: Self = Self { folder: None };

    pub fn of_user() -> Self {
        let variable = |name: &str| std::env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
        let caches = variable("XDG_CACHE_HOME").or(variable("LOCALAPPDATA"));
        let caches = caches.or_else(|| Some(std::env::home_dir()?.join(".cache")));
        let folder = variable("WITNESS_CACHE").or(caches.map(|caches| caches.join("witness")));
        Self { folder: folder.map(|folder| folder.join(OWN_FOLDER)) }
    }

    pub fn module(&self, engine: &Engine, wasm: &[u8]) -> Result<Module> {
        let Some(path) = self.path(engine, wasm) else { return Module::from_binary(engine, wasm) };
        // SAFETY: the digest shows that these are the bytes that `serialize` gave.
        if let Some(module) = read(&path).and_then(|code| unsafe { Module::deserialize(engine, code) }.ok()) {
            return Ok(module);
        }
        let module = Module::from_binary(engine, wasm)?;
        write(&path, &module.serialize()?);
        Ok(module)
    }

    pub fn component(&self, engine: &Engine, wasm: &[u8]) -> Result<Component> {
        let Some(path) = self.path(engine, wasm) else { return Component::from_binary(engine, wasm) };
        // SAFETY: as for a module.
        if let Some(component) = read(&path).and_then(|code| unsafe { Component::deserialize(engine, code) }.ok()) {
            return Ok(component);
        }
        let component = Component::from_binary(engine, wasm)?;
        write(&path, &component.serialize()?);
        Ok(component)
    }

    fn path(&self, engine: &Engine, wasm: &[u8]) -> Option<PathBuf> {
        let folder = self.folder.as_ref()?;
        let mut settings = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut settings);
        Some(folder.join(format!("{:016x}", settings.finish())).join(sha256_hex(wasm)))
    }
}

/// It covers the file's name too, so that one module's code is never taken for another's.
fn digest(path: &Path, code: &[u8]) -> String {
    sha256_hex(files::file_name(path) + &sha256_hex(code))
}

fn read(path: &Path) -> Option<Vec<u8>> {
    let mut stored = files::read(path).ok()?;
    let code = stored.split_off(stored.iter().position(|&byte| byte == b'\n')? + 1);
    if stored.trim_ascii_end() != digest(path, &code).as_bytes() {
        return None;
    }
    let used = FileTimes::new().set_accessed(SystemTime::now());
    _ = File::options().append(true).open(path).and_then(|file| file.set_times(used));
    Some(code)
}

/// A folder that cannot be written to only costs time.
fn write(path: &Path, code: &[u8]) {
    _ = files::write(path, [digest(path, code).as_bytes(), b"\n", code].concat());
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let all = path.ancestors().nth(2).into_iter().flat_map(entries).flat_map(|settings| entries(&settings.path()));
    let mut kept: Vec<_> = all.filter_map(|entry| Some((entry.metadata().ok()?, entry.path()))).collect();
    kept.sort_by_key(|(file, _)| Reverse(file.accessed().ok()));
    let mut total = 0;
    for (file, path) in kept {
        total += file.len();
        if total > MAX_BYTES {
            _ = fs::remove_file(path);
        }
    }
}
