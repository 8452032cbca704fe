//! All that a verdict's tests depend on, apart from its modules. The suite and replay both run from this.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use witness_core::model::{FORMAT_VERSION, is_known_format};
use witness_verify::{FileSet, json};

use super::config::{self, Verdict, check_memory, check_stack, check_timeout};
use super::inputs::Listing;
use super::programs::is_build_product;
use witness_run::{Action, Ending, Environment, Expect, Folder, Framework, Outcome, Runner, TestSpec};

const FILE: &str = "plan.json";

/// `NAME/replay/plan.json`. It holds no command, and names no folder of the host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    format_version: u32,
    pub(super) single_memory: bool,
    pub(super) no_counters: bool,
    stub_imports: bool,
    timeout_seconds: f64,
    memory_bytes: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    stack_mebibytes: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    framework: Option<Framework>,
    /// What each test returns and prints is recorded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    records_results: bool,
    /// The contents of each folder that a test names as its `host`.
    folders: BTreeMap<String, Listing>,
    /// In the order of the run. Empty where a harness ran the tests.
    pub(super) tests: Vec<TestSpec>,
}

impl Plan {
    /// One with no tests yet.
    pub(super) fn new(verdict: &Verdict) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            single_memory: verdict.single_memory,
            no_counters: verdict.no_counters,
            stub_imports: verdict.stub_imports,
            timeout_seconds: verdict.timeout.unwrap_or(witness_run::DEFAULT_TIMEOUT.as_secs_f64()),
            memory_bytes: verdict
                .max_memory
                .map_or(witness_run::DEFAULT_MEMORY, |mebibytes| u64::from(mebibytes) << 20),
            stack_mebibytes: verdict.max_stack,
            framework: verdict.framework,
            records_results: verdict.is_compared,
            folders: BTreeMap::new(),
            tests: Vec::new(),
        }
    }

    /// Adds the folders that a test uses to `store`.
    pub(super) fn take_in(
        &mut self,
        test: &TestSpec,
        verdict: &Verdict,
        root: &Path,
        store: &mut FileSet,
    ) -> Result<()> {
        for Folder { host, .. } in &test.environment.dirs {
            let name = host.to_string_lossy();
            if !self.folders.contains_key(&*name) {
                let is_input = |path: &Path| verdict.ctest.is_none() || !is_build_product(path);
                let listing = Listing::read(&root.join(host), is_input, store);
                self.folders.insert(name.to_string(), listing.with_context(|| format!("cannot use {name} of `dirs`"))?);
            }
        }
        Ok(())
    }

    /// Completes the files that replay needs.
    pub(super) fn seal(&self, mut store: FileSet) -> Result<FileSet> {
        store.insert(FILE.to_owned(), serde_json::to_vec(self)?);
        Ok(store)
    }

    pub(super) fn find(store: &FileSet) -> Result<Option<Self>> {
        let read = |bytes: &Vec<u8>| -> Result<Self> {
            let plan: Self = json::parse(bytes)?;
            ensure!(is_known_format(plan.format_version), "it has format version {}", plan.format_version);
            check_memory(plan.memory_bytes >> 20)?;
            plan.stack_mebibytes.map_or(Ok(()), check_stack)?;
            check_timeout(Some(plan.timeout_seconds))?;
            plan.tests.iter().try_for_each(|test| check_timeout(test.timeout.map(|limit| limit.as_secs_f64())))?;
            Ok(plan)
        };
        store.get(FILE).map(read).transpose().with_context(|| format!("cannot use {FILE}"))
    }

    pub(super) fn options(&self) -> witness_run::Options {
        witness_run::Options {
            timeout: Duration::from_secs_f64(self.timeout_seconds),
            memory: self.memory_bytes,
            stack: self.stack_mebibytes.map_or(witness_run::DEFAULT_STACK, |mebibytes| (mebibytes as usize) << 20),
            framework: self.framework,
            stub_imports: self.stub_imports,
            expected_tests: self.tests.len(),
            records_results: self.records_results,
            ..witness_run::Options::default()
        }
    }

    pub(super) fn run(&self, runner: &Runner, test: &TestSpec, store: &FileSet) -> Result<Outcome> {
        let mut outcome = self.on_copies(test, store, |test| runner.run(test))?;
        // Format 1 does not record this.
        outcome.case.reached_nothing &= self.format_version > 1;
        Ok(outcome)
    }

    /// Gives `work` the test with copies of its folders, made from `store`.
    pub(super) fn on_copies<T>(
        &self,
        test: &TestSpec,
        store: &FileSet,
        work: impl FnOnce(&TestSpec) -> Result<T>,
    ) -> Result<T> {
        if test.environment.dirs.is_empty() {
            return work(test);
        }
        let copies = tempfile::tempdir().context("cannot make a temporary folder")?;
        let mut test = test.clone();
        for (index, Folder { host, .. }) in test.environment.dirs.iter_mut().enumerate() {
            let name = std::mem::replace(host, copies.path().join(index.to_string())).to_string_lossy().into_owned();
            let listing =
                self.folders.get(&name).with_context(|| format!("{FILE} does not hold the folder {name:?}"))?;
            listing.write(host, store).with_context(|| format!("cannot copy the folder {name:?} for a test"))?;
        }
        work(&test)
    }
}

/// What every test of the verdict sees, with a test's own additions.
pub(super) fn environment(verdict: &Verdict, test: &config::Test) -> Result<Environment> {
    let folder = |text: &String| text.parse::<Folder>();
    Ok(Environment {
        args: test.args.clone().unwrap_or_default(),
        env: verdict.env.clone().into_iter().chain(test.env.clone()).collect(),
        stdin: test.stdin.clone().unwrap_or_default(),
        dirs: verdict.dirs.iter().chain(&test.dirs).map(folder).collect::<Result<_>>()?,
    })
}

/// A test that witness.toml defines.
pub(super) fn listed(verdict: &Verdict, test: &config::Test) -> Result<TestSpec> {
    let values = test.expect.iter().flat_map(|expected| expected.as_slice()).map(ToString::to_string);
    let ending = match values.collect::<Vec<_>>().join(",") {
        _ if test.expect.is_none() => Ending::Success,
        text if text.eq_ignore_ascii_case("trap") => Ending::Trap,
        text => Ending::Value(text),
    };
    Ok(TestSpec {
        name: test.name.clone(),
        binary: 0,
        action: test.invoke.as_ref().map_or(Action::Command, |calls| Action::Calls(calls.as_slice().to_vec())),
        expect: Expect { ending, stdout: test.expect_stdout.clone() },
        environment: environment(verdict, test)?,
        timeout: test.timeout.map(Duration::from_secs_f64),
        verifies: test.verifies.clone(),
    })
}
