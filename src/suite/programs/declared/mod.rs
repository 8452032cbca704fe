//! Turns the tests that a build system declares into programs and their runs.

mod command;
mod paths;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use witness_core::model::{FILTERED_OUT, NotRun};
use witness_io::files;
use witness_run::{CtestRules, Ending, Environment, Expect, Folder, Framework, TestSpec};

use self::command::Launch;
pub use self::command::find_program;
pub use self::paths::{PROJECT, is_build_product, path_in};
use self::paths::{folder_above, portable};
use super::{Program, Programs, Role};
use crate::suite::config::{Verdict, check_timeout};
use crate::suite::golden::Golden;
use crate::suite::patterns::Filter;
use crate::suite::tree;

/// The tests of one build folder.
pub struct TestList<'a> {
    /// What would run them, such as `CTest`.
    pub runner: &'static str,
    /// The build folder, as the verdict names it.
    pub folder: &'a Path,
    /// The command that the build system puts before a program for another machine.
    pub emulator: Vec<&'a str>,
    pub tests: Vec<Declared>,
}

pub struct Declared {
    pub name: String,
    /// Empty if its program was not built.
    pub command: Vec<String>,
    /// Where it runs.
    pub folder: PathBuf,
    /// Why the build system does not run it.
    pub left_out: Option<&'static str>,
    /// An error says why witness cannot run it as the build system would.
    pub settings: Result<Settings>,
}

#[derive(Default)]
pub struct Settings {
    pub variables: BTreeMap<String, String>,
    pub rules: CtestRules,
    pub timeout: Option<f64>,
}

impl TestList<'_> {
    pub fn programs(&self, root: &Path, verdict: &Verdict) -> Result<Programs> {
        let (filter, shown) = (Filter::new(&verdict.filter)?, self.folder.display());
        let (mut found, mut refused) = (Programs::default(), BTreeMap::<String, Vec<String>>::new());
        for declared in &self.tests {
            let name = &declared.name;
            if let Some(reason) = declared.left_out {
                found.not_run.push(NotRun::new(name, reason));
                found.skipped.push(TestSpec::skipped(name, reason));
            } else {
                match declared.runnable(root, &self.emulator, Golden::of(root, verdict, name)) {
                    Ok((test, program)) => {
                        found.add(program, name, Some(test));
                        continue;
                    }
                    Err(error) if filter.selects(&[name]) => {
                        refused.entry(format!("{error:#}")).or_default().push(format!("`{name}`"))
                    }
                    Err(_) => found.skipped.push(TestSpec::skipped(name, FILTERED_OUT)),
                }
            }
            // Requirements name a framework's cases, so those of a test that does not run must be listed too.
            if let Some((_, program)) = find_program(&declared.command, &declared.folder)
                && let bytes = files::read(&program)?
                && verdict.frameworks().iter().any(|framework: &Framework| framework.is_in(&bytes))
            {
                found.add(program, name, None);
            }
        }
        let refusals: String = refused.iter().map(|(why, names)| format!("\n  {}: {why}", names.join(", "))).collect();
        ensure!(!self.tests.is_empty(), "{shown} has no tests; an option of the project may turn them on");
        let mut built = self.tests.iter().filter(|test| !test.command.is_empty() || test.left_out.is_none());
        let is_native =
            built.all(|test| !test.command.is_empty() && find_program(&test.command, &test.folder).is_none());
        ensure!(
            !found.list.is_empty() || !is_native || verdict.project.is_some(),
            "no test of {shown} runs a WebAssembly program; configure it with a toolchain file, or let witness do so \
             with `project = \".\"`{refusals}"
        );
        ensure!(
            refusals.is_empty(),
            "witness cannot run these tests as {} does; `filter = [\"--skip\", \"NAME\"]` leaves one out, and its \
             requirements unverified:{refusals}",
            self.runner
        );
        ensure!(!found.list.is_empty(), "every test of {shown} is disabled or filtered out");
        Ok(found)
    }
}

impl Programs {
    /// A program takes the name of its first test.
    fn add(&mut self, path: PathBuf, name: &str, test: Option<TestSpec>) {
        match self.list.iter_mut().find(|program| program.path == path) {
            Some(Program { role: Role::Commands(tests), .. }) => tests.extend(test),
            _ => self.list.push(Program { path, name: name.to_owned(), role: Role::Commands(Vec::from_iter(test)) }),
        }
    }
}

impl Declared {
    /// The test, and its program.
    fn runnable(&self, root: &Path, emulator: &[&str], golden: Option<Golden>) -> Result<(TestSpec, PathBuf)> {
        ensure!(!self.command.is_empty(), command::MISSING);
        let settings = self.settings.as_ref().map_err(|error| anyhow::anyhow!("{error:#}"))?;
        let launch = match (command::read(&self.command, &self.folder, emulator), &golden) {
            (Err(_), Some(golden)) => command::read_compared(&self.command, &self.folder, &golden.path)?,
            (launch, _) => launch?,
        };
        let mut test = self.test(root, &launch, settings)?;
        if let Some(golden) = golden {
            golden.apply(&mut test)?;
        }
        Ok((test, launch.program))
    }

    fn test(&self, root: &Path, launch: &Launch, settings: &Settings) -> Result<TestSpec> {
        let Launch { program, args, variables } = launch;
        let mut dirs = Vec::new();
        let args: Vec<String> = args.iter().map(|arg| portable(arg, root, &mut dirs)).collect();
        let mut env = settings.variables.clone();
        env.extend(variables.iter().filter_map(|text| text.split_once('=')).map(|(a, b)| (a.to_owned(), b.to_owned())));
        for value in env.values_mut() {
            *value = portable(value, root, &mut dirs);
        }
        // Each test gets a copy of its folders, so a program that cannot open a file gets none.
        if memchr::memmem::find(&files::read(program)?, b"fd_prestat_get").is_some() {
            let host = tree::relative(&dunce::canonicalize(&self.folder)?, root);
            dirs.push(Folder::new(Path::new(".").join(host.context("its folder has no UTF-8 name")?), "."));
            for text in args.iter().chain(env.values()) {
                if let Some(mount) = folder_above(path_in(text), &self.folder, root)
                    && !dirs.contains(&mount)
                {
                    dirs.push(mount);
                }
            }
        }
        let timeout = settings.timeout.filter(|seconds| *seconds > 0.0);
        check_timeout(timeout)?;
        Ok(TestSpec {
            name: self.name.clone(),
            expect: Expect { ending: Ending::Ctest(settings.rules.clone()), stdout: None },
            environment: Environment { args, env, dirs, ..Environment::default() },
            timeout: timeout.map(Duration::from_secs_f64),
            ..TestSpec::default()
        })
    }
}
