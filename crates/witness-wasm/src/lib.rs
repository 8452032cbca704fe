//! The Wasm front end: finds decisions in compiled code, fits the source to them, and adds probes.
//!
//! Each layer uses only those before it:
//!
//! 1. `read`: a module, its debug information, and each function's control flow.
//! 2. `sources`: the files that the debug information names, with their outlines. `units` gets those of C and C++.
//! 3. `find`: the compiler's checks, and the decisions that code shows by itself.
//! 4. `fit`: which code is which decision or arm of the source.
//! 5. `probe`: what to add to a function, and the rewriting.
//! 6. `reach`: what shows that a statement, a call or a line was reached.
//! 7. `analysis`: all of that for one function. `copies` tells which functions are the same code.
//! 8. `inventory`: the analyses of all functions, as one list. `shipped` traces an optimised build to its source.
//!
//! `pipeline` runs them.

mod analysis;
mod component;
mod copies;
mod core_module;
mod find;
mod fit;
mod inventory;
mod pipeline;
mod probe;
mod reach;
mod read;
mod shipped;
mod sources;
mod units;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub use component::{core_modules, replace_core_modules};
pub use pipeline::{instrument, refuse_too_many_conditions};
pub use read::{
    Declaration, LineTable, Sections, declarations, demangle, holds_sources, looks_foreign, signatures, trim, unplace,
};
pub use sources::globs;
pub use units::rust::{is_recorded as is_rust_recorded, record as record_rust};
pub use units::{CLANG_EDITS, Recorder};
use witness_core::model::{Manifest, Premises, Probes};
pub use witness_outline::rustc::Command as RustCommand;

/// The largest module or component that witness instruments.
pub const MAX_MODULE_BYTES: u64 = 512 << 20;

/// A module or a component, under the file name that evidence will give it.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    pub name: &'a str,
    /// The file name of its instrumented form.
    pub instrumented_name: &'a str,
    pub bytes: &'a [u8],
}

#[derive(Clone, Debug)]
pub struct Options {
    /// Globs over source paths, as the report gives them.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub all: bool,
    pub single_memory: bool,
    /// Leave out the exported counters, which JavaScript engines limit.
    pub no_counters: bool,
    pub premises: Premises,
    pub sources: Origin,
    /// For a lone input that is stripped.
    pub debug: Option<DebugFile>,
    /// Refuse sources with more conditions, before their code is analysed.
    pub max_conditions: Option<usize>,
}

/// An unstripped twin, a separate debug file or a source map.
#[derive(Clone, Debug)]
pub struct DebugFile {
    /// For messages.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl DebugFile {
    pub fn is_source_map(&self) -> bool {
        !self.bytes.starts_with(b"\0asm")
    }
}

/// Where source files come from.
#[derive(Clone, Debug)]
pub enum Origin {
    Disk {
        /// The project's folder. Paths in reports are relative to it.
        root: PathBuf,
        /// Prefixes of paths in the debug information, and the folders that now hold those files.
        remaps: Vec<(String, PathBuf)>,
        /// Make-style dependency files, which name sources that the linker may have dropped whole.
        dependency_files: Vec<PathBuf>,
        /// Where relative paths in those files start, if not at `root`.
        build_folder: Option<PathBuf>,
    },
    /// For replay, which reads nothing from the disk.
    Archived {
        /// [`Manifest::debug_paths`].
        debug_paths: BTreeMap<String, String>,
        /// [`Instrumented::sources`].
        files: BTreeMap<String, Vec<u8>>,
    },
}

pub struct Instrumented {
    pub manifest: Manifest,
    /// One for each input.
    pub binaries: Vec<Vec<u8>>,
    /// One for each input. Absent where it holds no mutant.
    pub mutated: Vec<Option<Mutated>>,
    /// The in-scope source files that were read, by their path in the report, and their outlines.
    pub sources: BTreeMap<String, Vec<u8>>,
    /// The names of the files that the measured units of C and C++ include, in scope or not.
    pub headers: BTreeSet<String>,
    pub warnings: Vec<String>,
    /// The globs of `include` that match nothing. Each has a warning too.
    pub idle_includes: Vec<String>,
}

/// A copy of a binary that holds all of its mutants, behind a switch. Replay makes it again, so it is never stored.
pub struct Mutated {
    pub bytes: Vec<u8>,
    /// One for each core module.
    pub cores: Vec<Probes>,
}

impl Options {
    /// Reads the debug file at `path`, and notes what its place says of the sources.
    pub fn with_debug_file(mut self, path: &Path) -> anyhow::Result<Self> {
        let bytes = witness_io::files::read_at_most(path, MAX_MODULE_BYTES)?;
        let debug = DebugFile { name: witness_io::files::file_name(path), bytes };
        if let Origin::Disk { remaps, dependency_files, .. } = &mut self.sources {
            // The paths of a source map start at its own folder.
            let folder = dunce::canonicalize(path)?.with_file_name("");
            remaps.extend(debug.is_source_map().then_some((String::new(), folder)));
            dependency_files.extend(Some(path.with_extension("d")).filter(|file| file.is_file()));
        }
        Ok(Self { debug: Some(debug), ..self })
    }
}
