//! The Wasm front end: finds decisions in compiled code, matches them to source, and adds probes.

mod analysis;
mod component;
mod files;
mod find;
mod inventory;
mod matching;
mod pipeline;
mod probe;
mod read;
mod shipped;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use component::{core_modules, replace_core_modules};
pub use files::{ExpansionHeader, expansion_section, holds_sources, is_foreign};
pub use pipeline::instrument;
pub use read::{LineTable, Sections, demangle, signatures, trim, unplace};
use witness_core::model::{Manifest, Premises};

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
    /// The in-scope source files that were read, by their path in the report.
    pub sources: BTreeMap<String, Vec<u8>>,
    pub warnings: Vec<String>,
    /// The globs of `include` that match nothing. Each has a warning too.
    pub idle_includes: Vec<String>,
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
