//! The Wasm front end: finds decisions in compiled code, matches them to source, and adds probes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::convert::Down;
use super::model::Manifest;
use crate::internal::wasm as current;

/// The largest module or component that witness instruments.
pub const MAX_MODULE_BYTES: u64 = current::MAX_MODULE_BYTES;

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
    pub sources: Origin,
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
}

pub fn instrument(inputs: &[Input], options: &Options) -> Result<Instrumented> {
    let Options { include, exclude, all, single_memory, no_counters, sources } = options.clone();
    let sources = match sources {
        Origin::Disk { root, remaps, dependency_files, build_folder } => {
            current::Origin::Disk { root, remaps, dependency_files, build_folder }
        }
        Origin::Archived { debug_paths, files } => current::Origin::Archived { debug_paths, files },
    };
    let options = current::Options {
        include,
        exclude,
        all,
        single_memory,
        no_counters,
        premises: Default::default(),
        sources,
        debug: None,
    };
    let inputs = inputs.iter().map(|&Input { name, instrumented_name, bytes }| current::Input {
        name,
        instrumented_name,
        bytes,
    });
    let current::Instrumented { manifest, binaries, sources, warnings, .. } =
        current::instrument(&inputs.collect::<Vec<_>>(), &options)?;
    Ok(Instrumented { manifest: Manifest::down(&manifest), binaries, sources, warnings })
}
