//! Finds the programs that hold a verdict's tests, and what the build knows about them.

mod bindgen;
mod cargo;
pub mod ctest;
mod declared;
mod doctests;
mod globs;
pub mod meson;
mod packages;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
pub use cargo::{WORKSPACE, install_target, locate as locate_package};
pub use declared::{PROJECT, is_build_product, path_in};
pub use doctests::keep as keep_doctest;
use witness_core::model::{BuildUnit, NotRun};

use super::config::Verdict;
use witness_run::{ScratchFolder, TestSpec};

#[derive(Default)]
pub struct Programs {
    /// In a fixed order.
    pub list: Vec<Program>,
    pub dependency_files: Vec<PathBuf>,
    /// The workspace's folder, where cargo runs the compiler.
    pub build_folder: Option<PathBuf>,
    /// Globs of tests, benchmarks, examples and build scripts.
    pub test_code: Vec<String>,
    /// Globs of the packages and projects that are not under test.
    pub other_packages: Vec<String>,
    pub units: Vec<BuildUnit>,
    /// See [`witness_core::model::Setting::packages`].
    pub packages: BTreeMap<String, String>,
    pub not_run: Vec<NotRun>,
    /// The tests that do not run, and that no program of `list` would name.
    pub skipped: Vec<TestSpec>,
    /// Holds those of the files above that witness wrote.
    pub scratch: Option<ScratchFolder>,
}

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

/// How a program holds tests.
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
