//! Lists the tests of a verdict that runs in the sandbox, and gives each a name of its own and its requirements.

mod cases;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use witness_core::model::{FILTERED_OUT, NotRun};
use witness_core::text::did_you_mean;
use witness_io::log;
use witness_verify::FileSet;

use super::config::{self, Source};
use super::golden::{self, Golden};
use super::patterns::{self, Filter};
use super::plan::{self, Plan};
use super::prepare::Prepared;
use super::programs::{NEED_DOCTESTS, Program, Role, UnbuiltTests, without_variant};
use witness_run::{Action, Environment, Folder, Runner, TestSpec};

const NO_CASES: &str = "it has no cases";

/// The error for a verdict whose programs hold no test.
#[derive(Debug)]
pub struct NoTests {
    message: String,
    /// Its crate has documentation tests, which were not asked for.
    pub has_doctests: bool,
}

impl std::fmt::Display for NoTests {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for NoTests {}

pub struct Discovered {
    /// The files of the tests' folders.
    pub inputs: FileSet,
    pub not_run: Vec<NotRun>,
    pub tests_skipped: u32,
}

pub struct Discovery<'a> {
    plan: &'a mut Plan,
    prepared: &'a Prepared<'a>,
    runner: &'a Runner<'a>,
    root: &'a Path,
    /// What the verdict gives to every test.
    environment: Environment,
    /// Each test, with the name of its program or command.
    tests: Vec<(String, TestSpec)>,
    /// The places in `tests` of cases that fail only together. The test that shows it follows them.
    clashing: Vec<Range<usize>>,
    found: Discovered,
}

impl<'a> Discovery<'a> {
    /// Puts the tests and their folders into `plan`.
    pub fn fill(plan: &'a mut Plan, prepared: &'a Prepared, runner: &'a Runner, root: &'a Path) -> Result<Discovered> {
        let verdict = prepared.verdict;
        let found = Discovered { not_run: prepared.not_run.clone(), tests_skipped: 0, inputs: FileSet::new() };
        let environment = plan::environment(verdict, &config::Test::default())?;
        let mut discovery =
            Self { plan, prepared, runner, root, environment, tests: Vec::new(), clashing: Vec::new(), found };
        if let Some(framework) = prepared.framework {
            discovery.check_framework(framework)?;
        }
        for (binary, program) in prepared.programs.iter().enumerate() {
            let first = discovery.tests.len();
            discovery.add_own(binary, program).with_context(|| format!("the tests of {}", program.name))?;
            if let Some(own) = prepared.own_files.get(&program.name) {
                discovery.give_own_files(first, own);
            }
        }
        for test in verdict.tests.iter().filter(|test| !test.is_pattern()) {
            discovery.add_listed(test).with_context(|| format!("test `{}`", test.name))?;
        }
        discovery.finish()
    }

    /// The tests that a program has by itself.
    fn add_own(&mut self, binary: usize, program: &Program) -> Result<()> {
        let verdict = self.prepared.verdict;
        let whole = TestSpec { name: program.name.clone(), binary, ..TestSpec::default() };
        let selecting = Environment { args: verdict.filter.clone(), ..self.environment.clone() };
        match &program.role {
            Role::Libtest => {
                let whole = TestSpec { environment: self.environment.clone(), ..whole };
                let tests = self.ask(&whole, |runner, copy| {
                    runner.libtests(binary, &Environment { dirs: copy.environment.dirs.clone(), ..selecting })
                })?;
                self.add_parts(&whole, tests);
            }
            Role::OwnHarness => self.tests.push((whole.name.clone(), TestSpec { environment: selecting, ..whole })),
            Role::Commands(commands) => {
                let commands = commands.iter().map(|command| TestSpec { binary, ..command.clone() });
                self.add_commands(whole, commands.collect())?;
            }
            Role::Bindgen => bail!("only Node can run them"),
            Role::Module => {
                let runs_whole = verdict.tests.iter().all(config::Test::is_pattern) && self.runner.is_command(binary);
                if runs_whole || verdict.framework.is_some() {
                    let mut command = whole.clone();
                    if let Some(golden) = Golden::of(self.root, verdict, &whole.name) {
                        golden.apply(&mut command)?;
                    }
                    self.add_commands(whole, vec![command])?;
                }
            }
        }
        Ok(())
    }

    /// To the tests from `first` on. What the verdict gives comes first.
    fn give_own_files(&mut self, first: usize, own: &Environment) {
        let whole = TestSpec { environment: own.clone(), ..TestSpec::default() };
        // Most tests read no file, so a folder that is too large to copy stops nothing.
        if let Err(error) = self.plan.take_in(&whole, self.prepared.verdict, self.root, &mut self.found.inputs) {
            let cause = error.root_cause();
            log!("warning: tests do not see the files of their package ({cause}); `dirs` gives them some folders");
            return;
        }
        for (_, TestSpec { environment, .. }) in &mut self.tests[first..] {
            for folder in &own.dirs {
                let is_taken = |given: &Folder| given.guest == folder.guest || given.is_root() && folder.is_root();
                if !environment.dirs.iter().any(is_taken) {
                    environment.dirs.push(folder.clone());
                }
            }
            for (name, value) in &own.env {
                environment.env.entry(name.clone()).or_insert(value.clone());
            }
        }
    }

    /// Listing runs the program, which may write to its folders too.
    fn ask<T>(&mut self, whole: &TestSpec, list: impl FnOnce(&Runner, &TestSpec) -> Result<T>) -> Result<T> {
        self.plan.take_in(whole, self.prepared.verdict, self.root, &mut self.found.inputs)?;
        self.plan.on_copies(whole, &self.found.inputs, |copy| list(self.runner, copy))
    }

    fn add_parts(&mut self, whole: &TestSpec, parts: Vec<TestSpec>) {
        let part = |test| (whole.name.clone(), TestSpec { environment: whole.environment.clone(), ..test });
        self.tests.extend(parts.into_iter().map(part));
    }

    /// A test of witness.toml, on the program that it names, or on each that can run it.
    fn add_listed(&mut self, listed: &config::Test) -> Result<()> {
        let Prepared { programs, verdict, .. } = self.prepared;
        let (before, mut refusal) = (self.tests.len(), None);
        let wanted = listed.program.as_deref().map(|name| name.strip_suffix(".wasm").unwrap_or(name));
        for (binary, program) in programs.iter().enumerate().filter(|(_, p)| wanted.is_none_or(|name| name == p.name)) {
            let test = TestSpec { binary, ..plan::listed(self.root, verdict, listed)? };
            match self.runner.check(&TestSpec { environment: Environment::default(), ..test.clone() }) {
                Ok(()) => self.tests.push((program.name.clone(), test)),
                Err(error) => _ = refusal.get_or_insert(error),
            }
        }
        match (refusal, wanted.unwrap_or_default()) {
            _ if self.tests.len() > before => Ok(()),
            (Some(refusal), _) => Err(refusal),
            (None, name) => {
                bail!("there is no program `{name}`.{}", did_you_mean(name, programs.iter().map(|p| p.name.as_str())))
            }
        }
    }

    fn finish(self) -> Result<Discovered> {
        let Self { plan, prepared, runner, root, mut tests, clashing, mut found, .. } = self;
        let verdict = prepared.verdict;
        for (binary, program) in prepared.programs.iter().enumerate() {
            if !matches!(program.role, Role::Libtest) && !tests.iter().any(|(_, test)| test.binary == binary) {
                let reason = if prepared.framework.is_some() { NO_CASES } else { "no test runs it" };
                found.not_run.push(NotRun::new(&program.name, reason));
            }
        }
        for entry in golden::entries(verdict) {
            let compared = tests.iter().map(|(_, test)| test).filter(|test| test.expect.stdout.is_some());
            ensure!(
                compared.chain(&prepared.skipped).any(|test| golden::file_for(entry, &test.name).is_some()),
                "`{}` has `expect_stdout_file`, and names no test of the build and no whole program",
                entry.name
            );
        }
        prepared.links.apply(tests.iter_mut().map(|(_, test)| test))?;
        tests.extend(prepared.skipped.iter().map(|test| (test.name.clone(), test.clone())));
        let qualified: Vec<String> = tests.iter().map(|(owner, test)| format!("{owner}::{}", test.name)).collect();
        let in_any_variant: Vec<String> =
            tests.iter().map(|(owner, test)| format!("{}::{}", without_variant(owner), test.name)).collect();
        let names: Vec<_> =
            (0..tests.len()).map(|at| vec![tests[at].1.name.as_str(), &qualified[at], &in_any_variant[at]]).collect();
        let left_out: String =
            found.not_run.iter().take(5).map(|it| format!("\n  not run: {}: {}", it.name, it.reason)).collect();
        let nothing = format!("there are no tests to run, so nothing would be measured{left_out}");
        if tests.is_empty() {
            let has_doctests = found.not_run.iter().any(|own| own.reason == NEED_DOCTESTS);
            return Err(NoTests { message: nothing, has_doctests }.into());
        }
        let verifies = patterns::requirements(verdict, &names)?;
        let unmatched = patterns::unmatched(verdict, &names)?;
        for ((_, test), mut ids) in tests.iter_mut().zip(verifies) {
            ids.retain(|id| !test.verifies.contains(id));
            test.verifies.extend(ids);
        }
        for cases in clashing {
            let ids: BTreeSet<String> =
                tests[cases.start..=cases.end].iter().flat_map(|(_, test)| test.verifies.clone()).collect();
            tests[cases.end].1.verifies = ids.into_iter().collect();
        }

        // Rust's tests have filtered themselves.
        let filter = Filter::new(if verdict.source() == Source::Programs { &verdict.filter } else { &[] })?;
        let unique = patterns::unique_names(tests.iter().map(|(_, test)| test.name.as_str()).zip(&qualified));
        for (((_, mut test), qualified), name) in tests.into_iter().zip(&qualified).zip(unique) {
            if !filter.selects(&[&test.name, qualified]) {
                test.action = Action::Skipped { reason: FILTERED_OUT.to_owned() };
            }
            if let Action::Skipped { reason } = &test.action {
                found.tests_skipped += u32::from(reason == FILTERED_OUT);
                plan.tests.push(TestSpec { verifies: test.verifies, ..TestSpec::skipped(&name, reason) });
                continue;
            }
            runner
                .check(&TestSpec { environment: Environment::default(), ..test.clone() })
                .with_context(|| format!("test `{name}`"))?;
            plan.take_in(&test, verdict, root, &mut found.inputs)?;
            plan.tests.push(TestSpec { name, ..test });
        }
        // Its tests are in targets that were not built, so the pattern stands for them.
        for pattern in unmatched {
            let skipped = TestSpec::skipped(&pattern.name, "none of the targets that were built has it");
            plan.tests.push(TestSpec { verifies: pattern.verifies.clone(), ..skipped });
        }
        let programs: Vec<&str> = prepared.programs.iter().map(|program| without_variant(&program.name)).collect();
        for UnbuiltTests { target, verifies, .. } in &prepared.unbuilt {
            let of_patterns = patterns::requirements_of_unknown_tests(verdict, &programs, target);
            let verifies = verifies.union(&of_patterns).cloned().collect();
            plan.tests.push(TestSpec { verifies, ..TestSpec::skipped(target, "it could not be built") });
        }
        ensure!(!plan.tests.iter().all(|test| test.action.is_ignored()), nothing);
        found.not_run.sort();
        found.not_run.dedup();
        Ok(found)
    }
}
