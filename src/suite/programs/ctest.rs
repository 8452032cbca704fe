//! Asks CTest for the programs, arguments and working folders of a CMake build.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;
use witness_core::model::NotRun;

use super::globs::is_linked_wasm;
use super::{Program, Programs, Role};
use crate::suite::config::check_timeout;
use crate::suite::tree;
use witness_io::files;
use witness_run::{CtestRules, Ending, Environment, Expect, Folder, TestSpec};

/// Where a test finds the files of the project that its arguments name. Their real paths depend on the machine.
const PROJECT: &str = "/project";

#[derive(Deserialize)]
struct Listing {
    tests: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    /// Absent if the program was not built.
    #[serde(default)]
    command: Vec<String>,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: Value,
}

pub fn programs(root: &Path, folder: &Path) -> Result<Programs> {
    let (build, shown) = (root.join(folder), folder.display());
    ensure!(
        build.join("CTestTestfile.cmake").is_file(),
        "`ctest` names {shown}, which is not a CMake build folder with tests: configure it, with enable_testing()"
    );
    let mut ctest = Command::new("ctest");
    ctest.arg("--show-only=json-v1").current_dir(&build).stdin(Stdio::null()).stderr(Stdio::inherit());
    let output = ctest.output().context("cannot start ctest")?;
    ensure!(output.status.success(), "ctest could not list the tests of {shown}");
    let listing: Listing = serde_json::from_slice(&output.stdout).context("cannot understand ctest's answer")?;

    let mut found = Programs::default();
    for entry in listing.tests {
        let folder = entry.property("WORKING_DIRECTORY").as_str().map_or(build.clone(), PathBuf::from);
        if entry.property("DISABLED") == true {
            found.not_run.push(NotRun::new(entry.name, "CMake marks it DISABLED"));
            continue;
        }
        ensure!(
            !entry.command.is_empty(),
            "ctest cannot find the program of the test `{}`; build it first",
            entry.name
        );
        let Some((path, args)) = entry.program(&folder) else {
            found.not_run.push(NotRun::new(entry.name, "its command runs no WebAssembly program"));
            continue;
        };
        let test =
            entry.test(root, &path, args, &folder).with_context(|| format!("the CTest test `{}`", entry.name))?;
        match found.list.iter_mut().find(|program| program.path == path) {
            Some(Program { role: Role::Commands(tests), .. }) => tests.push(test),
            _ => found.list.push(Program { path, name: entry.name, role: Role::Commands(vec![test]) }),
        }
    }
    ensure!(
        !found.list.is_empty(),
        "no test of {shown} runs a WebAssembly program; configure it with a toolchain file"
    );
    Ok(found)
}

impl Entry {
    fn property(&self, name: &str) -> &Value {
        self.properties.iter().find(|property| property.name == name).map_or(&Value::Null, |property| &property.value)
    }

    fn texts(&self, name: &str) -> Vec<String> {
        self.property(name)
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|text| Some(text.as_str()?.to_owned()))
            .collect()
    }

    /// The program and its arguments. An emulator may stand before it, and Emscripten names a script beside it.
    fn program(&self, folder: &Path) -> Option<(PathBuf, &[String])> {
        self.command.iter().enumerate().find_map(|(index, word)| {
            let path = folder.join(word);
            let path = if word.ends_with(".js") { path.with_extension("wasm") } else { path };
            Some((dunce::canonicalize(path).ok().filter(|path| is_linked_wasm(path))?, &self.command[index + 1..]))
        })
    }

    fn test(&self, root: &Path, program: &Path, args: &[String], folder: &Path) -> Result<TestSpec> {
        let mut dirs = Vec::new();
        let args = args.iter().map(|arg| portable(arg, root, &mut dirs)).collect();
        let variables = self.texts("ENVIRONMENT");
        let variables = variables.iter().filter_map(|variable| variable.split_once('='));
        let env = variables.map(|(name, value)| (name.to_owned(), portable(value, root, &mut dirs))).collect();
        // Each test gets a copy of its folders, so a program that cannot open a file gets none.
        if memchr::memmem::find(&files::read(program)?, b"fd_prestat_get").is_some() {
            let host = tree::relative(&dunce::canonicalize(folder)?, root).context("its folder has no UTF-8 name")?;
            dirs.push(Folder::new(Path::new(".").join(host), "."));
        }
        let timeout = self.property("TIMEOUT").as_f64().filter(|seconds| *seconds > 0.0);
        check_timeout(timeout)?;
        let rules = CtestRules {
            pass_patterns: self.texts("PASS_REGULAR_EXPRESSION"),
            fail_patterns: self.texts("FAIL_REGULAR_EXPRESSION"),
            skip_patterns: self.texts("SKIP_REGULAR_EXPRESSION"),
            skip_status: self.property("SKIP_RETURN_CODE").as_i64().and_then(|status| status.try_into().ok()),
            will_fail: self.property("WILL_FAIL") == true,
        };
        Ok(TestSpec {
            name: self.name.clone(),
            expect: Expect { ending: Ending::Ctest(rules), stdout: None },
            environment: Environment { args, env, dirs, ..Environment::default() },
            timeout: timeout.map(Duration::from_secs_f64),
            ..TestSpec::default()
        })
    }
}

/// Moves a path of the project, alone or after `=`, to [`PROJECT`], and adds the folder that it needs to `dirs`.
fn portable(text: &str, root: &Path, dirs: &mut Vec<Folder>) -> String {
    let start = text.find('=').filter(|_| !Path::new(text).is_absolute()).map_or(0, |equals| equals + 1);
    let path = Path::new(&text[start..]);
    let mut folders = path.ancestors().filter(|folder| path.is_absolute() && folder.is_dir());
    let found = folders.next().and_then(|folder| {
        let real = dunce::canonicalize(folder).ok().filter(|real| real.starts_with(root))?;
        Some((tree::relative(&real, root)?, tree::relative(path, folder)?))
    });
    let Some((folder, rest)) = found else { return text.to_owned() };
    let joined = |parts: &[&str]| parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/");
    let mount = Folder::new(Path::new(".").join(&folder), joined(&[PROJECT, &folder]));
    if !dirs.contains(&mount) {
        dirs.push(mount);
    }
    text[..start].to_owned() + &joined(&[PROJECT, &folder, &rest])
}

/// What a build leaves in a test's working folder. It is no input, and much of it depends on the machine.
pub fn is_build_product(path: &Path) -> bool {
    const NAMES: [&str; 8] = [
        "CMakeFiles",
        "CMakeCache.txt",
        "Testing",
        "DartConfiguration.tcl",
        "compile_commands.json",
        ".ninja_log",
        ".ninja_deps",
        "_deps",
    ];
    const EXTENSIONS: [&str; 6] = ["a", "o", "obj", "cmake", "ninja", "pc"];
    let name = files::file_name(path);
    NAMES.contains(&name.as_str())
        || name == "Makefile" && path.with_file_name("CMakeFiles").is_dir()
        || path.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found == *known))
        || path.join("CMakeCache.txt").is_file()
        || is_linked_wasm(path) && path.with_file_name("CMakeFiles").is_dir()
}
