//! Asks CTest for the programs, arguments and working folders of a CMake build.

mod build_folder;
mod command;
mod properties;

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use witness_core::model::{FILTERED_OUT, NotRun};

use self::build_folder::BuildFolder;
use self::command::Launch;
use self::properties::Entry;
use super::globs::is_linked_wasm;
use super::{Program, Programs, Role};
use crate::suite::config::{Verdict, check_timeout};
use crate::suite::patterns::Filter;
use crate::suite::tree;
use witness_io::files;
use witness_run::{Ending, Environment, Expect, Folder, TestSpec};

/// Where a test finds the files of the project that its arguments name. Their real paths depend on the machine.
pub const PROJECT: &str = "/project";

#[derive(Deserialize)]
struct Listing {
    tests: Vec<Entry>,
}

pub fn programs(root: &Path, folder: &Path, verdict: &Verdict) -> Result<Programs> {
    let (build, shown) = (root.join(folder), folder.display());
    ensure!(
        build.join("CTestTestfile.cmake").is_file(),
        "`ctest` names {shown}, which is not a CMake build folder with tests: configure it, with enable_testing()"
    );
    let build = BuildFolder::open(build)?;
    let entries = list_built(&build, verdict).with_context(|| format!("cannot list the tests of {shown}"))?;
    let (filter, emulator) = (Filter::new(&verdict.filter)?, build.list("CMAKE_CROSSCOMPILING_EMULATOR"));

    let (mut found, mut refusals) = (Programs::default(), String::new());
    for entry in &entries {
        let folder = entry.property("WORKING_DIRECTORY").as_str().map_or(build.path.clone(), PathBuf::from);
        let runnable = || {
            ensure!(!entry.command.is_empty(), "ctest cannot find its program; build it first");
            entry.check(&build.path)?;
            let launch = command::read(&entry.command, &folder, &emulator)?;
            Ok((entry.test(root, &launch, &folder)?, launch.program))
        };
        if entry.property("DISABLED") == true {
            found.leave_out(&entry.name, "CMake marks it DISABLED");
        } else {
            match runnable() {
                Ok((test, program)) => {
                    found.add(program, &entry.name, Some(test));
                    continue;
                }
                Err(error) if filter.selects(&[&entry.name]) => refusals += &format!("\n  `{}`: {error:#}", entry.name),
                Err(_) => found.skipped.push(TestSpec::skipped(&entry.name, FILTERED_OUT)),
            }
        }
        // Requirements name a framework's cases, so those of a test that does not run must be listed too.
        if let (Some(framework), Some((_, program))) =
            (verdict.framework, command::find_program(&entry.command, &folder))
            && framework.is_in(&files::read(&program)?)
        {
            found.add(program, &entry.name, None);
        }
    }
    for name in build.declared_tests() {
        if !entries.iter().any(|entry| entry.name == name) {
            found.leave_out(&name, "its CONFIGURATIONS do not include the one that was built");
        }
    }
    let is_native = entries
        .iter()
        .all(|entry| !entry.command.is_empty() && command::find_program(&entry.command, &build.path).is_none());
    let none = format!("no test of {shown} runs a WebAssembly program; configure it with a toolchain file");
    ensure!(!found.list.is_empty() || !is_native, "{none}{refusals}");
    ensure!(
        refusals.is_empty(),
        "witness cannot run these tests as CTest does; `filter = [\"--skip\", \"NAME\"]` leaves one out, and its \
         requirements unverified:{refusals}"
    );
    ensure!(!found.list.is_empty(), "every test of {shown} is disabled or filtered out");
    Ok(found)
}

/// The tests of the first configuration that has been built.
fn list_built(build: &BuildFolder, verdict: &Verdict) -> Result<Vec<Entry>> {
    let configurations = build.configurations(verdict.build.as_deref().unwrap_or_default());
    for configuration in &configurations {
        let entries = list(&build.path, Some(configuration))?;
        let is_built = |entry: &Entry| command::find_program(&entry.command, &build.path).is_some();
        if configurations.len() == 1 || entries.iter().any(is_built) {
            return Ok(entries);
        }
    }
    list(&build.path, configurations.first().copied())
}

fn list(build: &Path, configuration: Option<&str>) -> Result<Vec<Entry>> {
    let mut ctest = Command::new("ctest");
    ctest.arg("--show-only=json-v1").args(configuration.into_iter().flat_map(|name| ["-C", name]));
    let output = ctest.current_dir(build).stdin(Stdio::null()).stderr(Stdio::inherit()).output();
    let output = output.context("cannot start ctest")?;
    ensure!(output.status.success(), "ctest failed");
    // Complaints about a pattern come first. They do not say whose it is, as witness will.
    let start = output.stdout.iter().position(|&byte| byte == b'{').unwrap_or(0);
    Ok(serde_json::from_slice::<Listing>(&output.stdout[start..]).context("cannot understand ctest's answer")?.tests)
}

impl Programs {
    /// A program takes the name of its first test.
    fn add(&mut self, path: PathBuf, name: &str, test: Option<TestSpec>) {
        match self.list.iter_mut().find(|program| program.path == path) {
            Some(Program { role: Role::Commands(tests), .. }) => tests.extend(test),
            _ => self.list.push(Program { path, name: name.to_owned(), role: Role::Commands(Vec::from_iter(test)) }),
        }
    }

    fn leave_out(&mut self, name: &str, reason: &str) {
        self.not_run.push(NotRun::new(name, reason));
        self.skipped.push(TestSpec::skipped(name, reason));
    }
}

impl Entry {
    fn test(&self, root: &Path, launch: &Launch, folder: &Path) -> Result<TestSpec> {
        let Launch { program, args, variables } = launch;
        let mut dirs = Vec::new();
        let args: Vec<String> = args.iter().map(|arg| portable(arg, root, &mut dirs)).collect();
        let variables = self.variables(variables)?.into_iter();
        let env: BTreeMap<_, _> = variables.map(|(name, value)| (name, portable(&value, root, &mut dirs))).collect();
        // Each test gets a copy of its folders, so a program that cannot open a file gets none.
        if memchr::memmem::find(&files::read(program)?, b"fd_prestat_get").is_some() {
            let host = tree::relative(&dunce::canonicalize(folder)?, root).context("its folder has no UTF-8 name")?;
            dirs.push(Folder::new(Path::new(".").join(host), "."));
            for text in args.iter().chain(env.values()) {
                let path = path_in(text);
                if let Some(mount) = folder_above(path, folder, root)
                    && !dirs.contains(&mount)
                {
                    dirs.push(mount);
                }
            }
        }
        let timeout = self.property("TIMEOUT").as_f64().filter(|seconds| *seconds > 0.0);
        check_timeout(timeout)?;
        Ok(TestSpec {
            name: self.name.clone(),
            expect: Expect { ending: Ending::Ctest(self.rules()), stdout: None },
            environment: Environment { args, env, dirs, ..Environment::default() },
            timeout: timeout.map(Duration::from_secs_f64),
            ..TestSpec::default()
        })
    }
}

/// The part of an argument or a variable that may be a path: all of it, or what follows `=`.
pub fn path_in(text: &str) -> &Path {
    match text.split_once('=') {
        Some((_, value)) if !Path::new(text).is_absolute() => Path::new(value),
        _ => Path::new(text),
    }
}

/// The folder of the project that a path such as `../data/in.txt` needs, under the name that the path gives it.
fn folder_above(path: &Path, working: &Path, root: &Path) -> Option<Folder> {
    if path.components().next() != Some(Component::ParentDir) {
        return None;
    }
    let guest = path.ancestors().find(|folder| working.join(folder).is_dir())?;
    let real = dunce::canonicalize(working.join(guest)).ok().filter(|real| real.starts_with(root))?;
    Some(Folder::new(Path::new(".").join(tree::relative(&real, root)?), guest.to_str()?))
}

/// Moves a path of the project, alone or after `=`, to [`PROJECT`], and adds the folder that it needs to `dirs`.
fn portable(text: &str, root: &Path, dirs: &mut Vec<Folder>) -> String {
    let path = path_in(text);
    let start = text.len() - path.as_os_str().len();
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

/// What CMake leaves in its build folder. A test gets it only on asking, since it is large and depends on the machine.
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
    // Its object files are all in `CMakeFiles`.
    const EXTENSIONS: [&str; 4] = ["a", "cmake", "ninja", "pc"];
    let name = files::file_name(path);
    let looks_built = NAMES.contains(&name.as_str())
        || name == "Makefile" && path.with_file_name("CMakeFiles").is_dir()
        || path.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found == *known))
        || is_linked_wasm(path) && path.with_file_name("CMakeFiles").is_dir();
    let is_build_folder = |folder: &Path| folder.join("CMakeCache.txt").is_file();
    is_build_folder(path) || looks_built && path.ancestors().any(is_build_folder)
}
