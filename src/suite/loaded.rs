//! A verdict's tests, ready to run one at a time, whatever supplies them.

use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;
use witness_core::model::{MutantRun, Observation, Run, Setting, TestCase, TestStyle};
use witness_verify::{FileSet, layout};

use super::config::Verdict;
use super::copies::{Folders, join_folders};
use super::discover::{Discovered, Discovery};
use super::mutants::Bench;
use super::patterns;
use super::plan::Plan;
use super::prepare::{Prepared, run_under_node};
use super::programs::is_build_product;
use super::withheld::Withheld;
use crate::mojo::{BuildTree, SuiteRun};
use witness_io::files;
use witness_run::{
    Action, BindgenSuite, DEFAULT_HARNESS_TIMEOUT, Framework, Harness, MutantRunner, Options, Runner, ScratchFolder,
    TestSpec,
};

pub struct LoadedVerdict<'a> {
    pub prepared: &'a Prepared<'a>,
    /// The plan, and every file of the tests' folders. See [`Self::archived`].
    pub replay: FileSet,
    pub setting: Setting,
    root: &'a Path,
    tests: Tests<'a>,
    /// What the tests that have run need of their folders.
    needed: Mutex<Folders>,
    withheld: Withheld,
}

enum Tests<'a> {
    Sandbox(Box<Runner<'a>>, Plan),
    Harness(&'a str),
    Bindgen,
    /// A shipped file that is only traced. It is never loaded, so it may import anything.
    None,
    /// With the requirements of each suite.
    Mojo(&'a BuildTree, Vec<Vec<String>>),
}

pub enum Ran {
    /// With what it printed.
    Test(Box<TestCase>, Box<Observation>, String),
    /// All of a harness's tests.
    Whole(Box<Run>),
}

impl<'a> LoadedVerdict<'a> {
    pub fn new(prepared: &'a Prepared, root: &'a Path) -> Result<Self> {
        let verdict = prepared.verdict;
        let (mut plan, mut setting) = (Plan::new(prepared), Setting::default());
        let (replay, tests) = if let Some((tree, _)) = &prepared.tree {
            let names: Vec<_> = tree.suites().iter().map(|suite| vec![suite.as_str()]).collect();
            let mut verified = patterns::requirements(verdict, &names)?;
            for (suite, ids) in tree.suites().iter().zip(&mut verified) {
                prepared.links.apply_by_name(0, suite, ids);
            }
            (FileSet::new(), Tests::Mojo(tree, verified))
        } else if verdict.is_untested() {
            (plan.seal(FileSet::new())?, Tests::None)
        } else if let Some(command) = &verdict.harness {
            (plan.seal(FileSet::new())?, Tests::Harness(command))
        } else if run_under_node(&prepared.programs) {
            (plan.single_memory, plan.no_counters) = (true, true);
            (plan.seal(FileSet::new())?, Tests::Bindgen)
        } else {
            let options = Options { expected_tests: verdict.tests.len(), ..plan.options() };
            let runner = Runner::new(&prepared.manifest, &prepared.instrumented, &options)?;
            let runner = runner.with_originals(&prepared.originals);
            let Discovered { inputs, not_run, tests_skipped } = Discovery::fill(&mut plan, prepared, &runner, root)?;
            let (test_style, inline_tests) = (Some(test_style(verdict, &plan.tests)), verdict.inline_tests);
            setting = Setting { not_run, tests_skipped, test_style, inline_tests, ..runner.setting() };
            (plan.seal(inputs)?, Tests::Sandbox(Box::new(runner), plan))
        };
        let withheld = match &tests {
            Tests::Sandbox(_, plan) => Withheld::find(verdict, root, &plan.tests, &prepared.originals),
            _ => Withheld::default(),
        };
        Ok(Self { prepared, replay, setting, root, tests, needed: Mutex::default(), withheld })
    }

    /// What replay needs to repeat the tests that have run, and no more.
    pub fn archived(self) -> Result<FileSet> {
        let Tests::Sandbox(_, plan) = &self.tests else { return Ok(self.replay) };
        plan.archive(self.needed.into_inner().expect("no worker has panicked"), &self.withheld, &self.replay)
    }

    /// What can run apart from the rest, in the order of the run.
    pub fn names(&self) -> Vec<&str> {
        match &self.tests {
            Tests::Sandbox(_, plan) => plan.tests.iter().map(|test| test.name.as_str()).collect(),
            Tests::Harness(_) | Tests::Bindgen => vec!["harness"],
            Tests::None => Vec::new(),
            Tests::Mojo(tree, _) => tree.suites().iter().map(String::as_str).collect(),
        }
    }

    pub fn run(&self, position: usize) -> Result<Ran> {
        let timeout = self.prepared.verdict.timeout.map_or(DEFAULT_HARNESS_TIMEOUT, Duration::from_secs_f64);
        match &self.tests {
            Tests::Sandbox(runner, plan) => {
                let test = &plan.tests[position];
                let is_product = |path: &Path| self.prepared.verdict.has_test_list() && is_build_product(path);
                let (mut outcome, needed) =
                    plan.run_noting_inputs(runner, test, &self.replay, self.root, is_product)?;
                join_folders(&mut self.needed.lock().expect("no worker has panicked"), needed)?;
                self.withheld.hide_in_case(test, &mut outcome.case);
                self.withheld.hide(&mut outcome.output);
                super::private::make_relative(&mut outcome.output, self.root);
                Ok(Ran::Test(Box::new(outcome.case), Box::new(outcome.seen), outcome.output))
            }
            Tests::Harness(command) => Ok(Ran::Whole(Box::new(self.run_harness(command, timeout)?))),
            Tests::Bindgen => Ok(Ran::Whole(Box::new(self.run_bindgen(timeout)?))),
            Tests::None => anyhow::bail!("it has no tests"),
            Tests::Mojo(tree, verifies) => {
                let SuiteRun { test, seen, output } = tree.run_suite(&tree.suites()[position], timeout)?;
                let case = TestCase { verifies: verifies[position].clone(), ..test }.having_seen(&seen);
                Ok(Ran::Test(Box::new(case), Box::new(seen), output))
            }
        }
    }

    /// `run` has the tests at `positions`, all of which have run.
    pub fn run_mutants(&self, run: &Run, positions: &[usize], patch: Option<Vec<u32>>) -> Result<MutantRun> {
        let Tests::Sandbox(_, plan) = &self.tests else { return Ok(MutantRun { catches: Vec::new(), patch }) };
        let Prepared { manifest, mutated, .. } = self.prepared;
        let mut archived = self.needed.lock().expect("no worker has panicked").clone();
        for name in plan.folders.keys() {
            archived.entry(name.clone()).or_default();
        }
        let mut whole = plan.folders.clone();
        join_folders(&mut whole, archived.clone())?;
        let options = Options { expected_tests: run.inventory.mutants().len() + positions.len(), ..plan.options() };
        let bench = Bench {
            runner: MutantRunner::new(manifest, mutated, &options)?,
            archived: &archived,
            whole: Some(&whole),
            sources: plan.sources(&self.replay, Some(self.root)),
        };
        bench.run_all(run, &positions.iter().map(|&position| &plan.tests[position]).collect::<Vec<_>>(), patch)
    }

    fn run_bindgen(&self, timeout: Duration) -> Result<Run> {
        let Prepared { verdict, manifest, instrumented, programs, not_run, .. } = self.prepared;
        let binaries = programs.iter().zip(instrumented).map(|(program, bytes)| (&*program.name, &**bytes)).collect();
        let (filter, env) = (&verdict.filter, &verdict.env);
        let (mut run, owners) = BindgenSuite { manifest, binaries, filter, env, folder: self.root, timeout }.run()?;
        let qualify = |(test, binary): (&TestCase, usize)| format!("{}::{}", programs[binary].name, test.name);
        let qualified: Vec<String> = run.tests.iter().zip(owners.iter().copied()).map(qualify).collect();
        let names = run.tests.iter().map(|test| test.name.as_str()).zip(&qualified);
        let verifies =
            patterns::requirements(verdict, &Vec::from_iter(names.clone().map(|(own, full)| vec![own, full])))?;
        let unique = patterns::unique_names(names);
        for ((test, binary), (name, mut verifies)) in
            run.tests.iter_mut().zip(owners).zip(unique.into_iter().zip(verifies))
        {
            self.prepared.links.apply_by_name(binary, &test.name, &mut verifies);
            (test.name, test.verifies) = (name, verifies);
        }
        run.setting.test_style = Some(TestStyle::Bindgen);
        run.setting.not_run.extend(not_run.iter().cloned());
        Ok(run)
    }

    /// Absent unless its tests run in the sandbox.
    pub fn plan(&self) -> Option<&Plan> {
        if let Tests::Sandbox(_, plan) = &self.tests { Some(plan) } else { None }
    }

    /// Only in the sandbox does a test print the same on every machine. And one that is given a secret may print it
    /// in any form.
    pub fn archives_output(&self, position: usize) -> bool {
        matches!(&self.tests, Tests::Sandbox(_, plan) if !self.withheld.is_in(&plan.tests[position]))
    }

    fn run_harness(&self, command: &str, timeout: Duration) -> Result<Run> {
        let Prepared { verdict, manifest, instrumented, .. } = self.prepared;
        let scratch = ScratchFolder::new()?;
        let module = scratch.path().join(layout::binary_names(0).1);
        let described = files::with_suffix(&module, ".witness.json");
        files::write(&module, &instrumented[0])?;
        files::write_json(&described, manifest)?;
        let harness = Harness { command, module: &module, manifest: &described, folder: self.root, timeout };
        let mut run = harness.run(manifest)?;
        let names: Vec<_> = run.tests.iter().map(|test| vec![test.name.as_str()]).collect();
        let verifies = patterns::requirements(verdict, &names)?;
        for (test, verifies) in run.tests.iter_mut().zip(verifies) {
            test.verifies = verifies;
            self.prepared.links.apply_by_name(0, &test.name, &mut test.verifies);
        }
        Ok(run)
    }
}

fn test_style(verdict: &Verdict, tests: &[TestSpec]) -> TestStyle {
    let mut frameworks = tests.iter().filter_map(|test| match test.action {
        Action::Case { framework, .. } => Some(framework),
        _ => None,
    });
    match frameworks.next() {
        Some(Framework::Unity) => TestStyle::Unity,
        Some(Framework::GoogleTest) => TestStyle::GoogleTest,
        Some(Framework::Catch2) => TestStyle::Catch2,
        Some(Framework::Doctest) => TestStyle::Doctest,
        Some(Framework::Cmocka) => TestStyle::Cmocka,
        Some(Framework::CppUTest) => TestStyle::CppUTest,
        None if verdict.libtest => TestStyle::Libtest,
        None if verdict.tests.iter().all(|test| test.is_pattern()) => TestStyle::Program,
        None => TestStyle::Listed,
    }
}
