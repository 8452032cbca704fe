//! Finds the programs that hold a verdict's tests, and what the build knows about them.

mod cargo;
pub mod ctest;
mod declared;
mod globs;
pub mod meson;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
pub use cargo::{WORKSPACE, install_target, keep_doctest, locate as locate_package};
pub use declared::{PROJECT, is_build_product, path_in};
use witness_core::model::{BuildUnit, NotRun};

use super::config::Verdict;
use witness_run::{Environment, ScratchFolder, TestSpec};

/// Why documentation tests are not run.
pub const NEED_DOCTESTS: &str = "they need `doctests = true` or --doc";

#[derive(Default)]
pub struct Programs {
    /// In a fixed order.
    pub list: Vec<Program>,
    pub dependency_files: Vec<PathBuf>,
    /// The workspace's folder, where cargo runs the compiler.
    pub build_folder: Option<PathBuf>,
    /// Globs of tests, benchmarks, examples and build scripts.
    pub test_code: Vec<String>,
    /// Globs of what is measured only if the verdict includes it: other packages and projects, and generated bindings.
    pub not_under_test: Vec<String>,
    /// Macros whose code is not counted, beside those that the verdict names.
    pub generated: Vec<String>,
    pub units: Vec<BuildUnit>,
    /// See [`witness_core::model::Setting::packages`].
    pub packages: BTreeMap<String, String>,
    pub not_run: Vec<NotRun>,
    /// The tests that do not run, and that no program of `list` would name.
    pub skipped: Vec<TestSpec>,
    pub unbuilt: Vec<UnbuiltTests>,
    /// By a program's name, how its tests find the files of their package.
    pub own_files: BTreeMap<String, Environment>,
    /// Holds those of the files above that witness wrote.
    pub scratch: Option<ScratchFolder>,
}

/// The tests of a target that could not be built.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct UnbuiltTests {
    pub target: String,
    pub sources: BTreeSet<PathBuf>,
    /// The requirements that comments in those name.
    pub verifies: BTreeSet<String>,
}

#[derive(Clone)]
pub struct Program {
    pub path: PathBuf,
    /// Unique among the verdict's programs.
    pub name: String,
    pub role: Role,
}

impl Program {
    /// The names of its runs as a whole.
    pub fn run_names(&self) -> Vec<&str> {
        match &self.role {
            Role::Commands(commands) => commands.iter().map(|command| command.name.as_str()).collect(),
            _ => vec![&self.name],
        }
    }
}

/// The name of a program that is built once for each variant.
fn with_variant(name: &str, flags: &str) -> String {
    format!("{name} [{flags}]")
}

pub fn without_variant(name: &str) -> &str {
    name.split_once(" [").filter(|_| name.ends_with(']')).map_or(name, |(name, _)| name)
}

/// How a program holds tests.
#[derive(Clone)]
pub enum Role {
    /// The verdict says how.
    Module,
    Libtest,
    /// `harness = false`: the whole program is one test, which gets the filter as its arguments.
    OwnHarness,
    /// Its tests are `#[wasm_bindgen_test]`, and run under Node.
    Bindgen,
    /// The build says how it is run, once or several times.
    Commands(Vec<TestSpec>),
}

pub fn find(root: &Path, verdict: &Verdict) -> Result<Programs> {
    if let Some(folder) = &verdict.ctest {
        return ctest::programs(root, folder, verdict);
    }
    if let Some(folder) = &verdict.meson {
        return meson::programs(root, folder, verdict);
    }
    let found = match &verdict.module {
        Some(module) => vec![(root.join(module), verdict.name.clone())],
        None if verdict.modules.is_empty() => return cargo::programs(root, verdict),
        None => globs::find(root, &verdict.modules)?,
    };
    let dependency_files =
        found.iter().map(|(path, _)| path.with_extension("d")).filter(|path| path.is_file()).collect();
    let program =
        |(path, name)| Program { path, name, role: if verdict.libtest { Role::Libtest } else { Role::Module } };
    Ok(Programs { list: found.into_iter().map(program).collect(), dependency_files, ..Programs::default() })
}
