//! A verdict's tests, ready to run one at a time, whatever supplies them.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use witness_core::build;
use witness_core::model::{Observation, Run, Setting, TestCase};
use witness_verify::{FileSet, layout};

use super::config::{self, Source};
use super::patterns;
use super::plan::{self, Plan};
use super::prepare::Prepared;
use crate::files;
use crate::internal::mojo::{BuildTree, SuiteRun};
use crate::internal::run::{Action, DEFAULT_HARNESS_TIMEOUT, Harness, Runner, Test, World};

pub struct Bench<'a> {
    pub prepared: &'a Prepared<'a>,
    /// The files that replay needs.
    pub replay: FileSet,
    root: &'a Path,
    tests: Tests<'a>,
}

enum Tests<'a> {
    Sandbox(Box<Runner<'a>>, Plan),
    Harness(&'a str),
    /// With the requirements of each suite.
    Mojo(&'a BuildTree, Vec<Vec<String>>),
}

pub enum Ran {
    /// With what it printed.
    Test(Box<TestCase>, Observation, String),
    /// All of a harness's tests.
    Whole(Box<Run>),
}

impl<'a> Bench<'a> {
    pub fn new(prepared: &'a Prepared, root: &'a Path) -> Result<Self> {
        let verdict = prepared.verdict;
        let mut plan = Plan::new(verdict);
        let (replay, tests) = if let Some((tree, _)) = &prepared.tree {
            let names: Vec<_> = tree.suites().iter().map(|suite| vec![suite.as_str()]).collect();
            (FileSet::new(), Tests::Mojo(tree, patterns::requirements(&verdict.tests, &names)?))
        } else if let Some(command) = &verdict.harness {
            (plan.seal(root)?, Tests::Harness(command))
        } else {
            let runner = Runner::new(&prepared.manifest, &prepared.instrumented, &plan.options())?;
            plan.tests = match verdict.source() {
                Source::Libtest => libtests(prepared, &runner)?,
                _ => verdict.tests.iter().map(|test| plan::listed(verdict, test)).collect::<Result<_>>()?,
            };
            for test in &plan.tests {
                runner.check(test).with_context(|| format!("test `{}`", test.name))?;
            }
            (plan.seal(root)?, Tests::Sandbox(Box::new(runner), plan))
        };
        Ok(Self { prepared, replay, root, tests })
    }

    /// What can run apart from the rest, in the order of the run.
    pub fn names(&self) -> Vec<&str> {
        match &self.tests {
            Tests::Sandbox(_, plan) => plan.tests.iter().map(|test| test.name.as_str()).collect(),
            Tests::Harness(_) => vec!["harness"],
            Tests::Mojo(tree, _) => tree.suites().iter().map(String::as_str).collect(),
        }
    }

    pub fn setting(&self) -> Setting {
        match &self.tests {
            Tests::Sandbox(runner, _) => runner.setting(),
            Tests::Harness(_) | Tests::Mojo(..) => Setting::default(),
        }
    }

    pub fn run(&self, position: usize) -> Result<Ran> {
        let timeout = self.prepared.verdict.timeout.map_or(DEFAULT_HARNESS_TIMEOUT, Duration::from_secs_f64);
        match &self.tests {
            Tests::Sandbox(runner, plan) => {
                let outcome = plan.run(runner, &plan.tests[position], &self.replay)?;
                Ok(Ran::Test(Box::new(outcome.case), outcome.seen, outcome.output))
            }
            Tests::Harness(command) => Ok(Ran::Whole(Box::new(self.run_harness(command, timeout)?))),
            Tests::Mojo(tree, verifies) => {
                let SuiteRun { test, seen, output } = tree.run_suite(&tree.suites()[position], timeout)?;
                Ok(Ran::Test(Box::new(build!(TestCase { verifies: verifies[position].clone(), ..test })), seen, output))
            }
        }
    }

    fn run_harness(&self, command: &str, timeout: Duration) -> Result<Run> {
        let Prepared { verdict, manifest, instrumented, .. } = self.prepared;
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let module = scratch.path().join(layout::binary_names(0).1);
        let described = files::with_suffix(&module, ".witness.json");
        files::write(&module, &instrumented[0])?;
        files::write_json(&described, manifest)?;
        let harness = Harness { command, module: &module, manifest: &described, folder: self.root, timeout };
        let mut run = harness.run(manifest)?;
        let names: Vec<_> = run.tests.iter().map(|test| vec![test.name.as_str()]).collect();
        let verifies = patterns::requirements(&verdict.tests, &names)?;
        run.tests.iter_mut().zip(verifies).for_each(|(test, verifies)| test.verifies = verifies);
        Ok(run)
    }
}

/// Tests keep the names that `cargo test` shows, with their binary's in front where two are alike.
fn libtests(prepared: &Prepared, runner: &Runner) -> Result<Vec<Test>> {
    let verdict = prepared.verdict;
    let world = plan::world(verdict, &config::Test::default())?;
    let selecting = World { args: verdict.filter.clone(), ..world.clone() };
    let mut tests = Vec::new();
    for (binary, found) in prepared.binaries.iter().enumerate() {
        if found.has_libtest {
            tests.extend(runner.libtests(binary, &selecting).with_context(|| format!("the tests of {}", found.name))?);
        } else {
            tests.push(Test { name: found.name.clone(), binary, world: selecting.clone(), ..Test::default() });
        }
    }
    let is_ignored = |test: &Test| matches!(test.action, Action::Libtest { ignored: true, .. });
    ensure!(!tests.iter().all(is_ignored), "there are no tests to run, so nothing would be measured");

    let qualify = |test: &Test| format!("{}::{}", prepared.binaries[test.binary].name, test.name);
    let qualified: Vec<String> = tests.iter().map(qualify).collect();
    let names: Vec<_> = tests.iter().zip(&qualified).map(|(test, full)| vec![test.name.as_str(), full]).collect();
    let verifies = patterns::requirements(&verdict.tests, &names)?;
    let mut uses: HashMap<String, usize> = HashMap::new();
    tests.iter().for_each(|test| *uses.entry(test.name.clone()).or_default() += 1);
    for ((test, qualified), verifies) in tests.iter_mut().zip(qualified).zip(verifies) {
        test.verifies = verifies;
        if uses[&test.name] > 1 {
            test.name = qualified;
        }
    }
    Ok(tests)
}
