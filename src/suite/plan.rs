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
use super::copies::{self, Folders, Sources, Spares, join_folders};
use super::golden;
use super::inputs::{INPUTS, Listing};
use super::prepare::Prepared;
use super::programs::{is_build_product, path_in};
use super::withheld::Withheld;
use witness_run::{Action, Ending, Environment, Expect, Folder, Framework, Outcome, Rules, Runner, TestSpec};

pub const FILE: &str = witness_verify::layout::PLAN;

/// `NAME/replay/plan.json`. It holds no command, and names no folder of the host.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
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
    /// For a stripped module, the indices of its framework's functions.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    names: BTreeMap<String, u32>,
    /// What each test returns and prints is recorded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    records_results: bool,
    /// Every test is given its whole package, and few read any of it. So each is first tried with empty folders.
    #[serde(skip)]
    tries_without_files: bool,
    /// What the tests need of each folder that one names as its `host`.
    pub(super) folders: Folders,
    #[serde(skip)]
    spares: Spares,
    /// The tests that were given a value from the build's environment. `WITHHELD` stands in its place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) withheld_from: Vec<String>,
    /// In the order of the run. Empty where a harness ran the tests.
    pub(super) tests: Vec<TestSpec>,
}

impl Plan {
    /// One with no tests yet.
    pub(super) fn new(prepared: &Prepared) -> Self {
        let Prepared { verdict, framework, debug, .. } = prepared;
        let debug = debug.as_ref().filter(|_| framework.is_some());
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
            framework: *framework,
            names: debug.map(|file| witness_run::needed_names(&file.bytes)).unwrap_or_default(),
            records_results: verdict.is_compared,
            tries_without_files: verdict.uses_cargo(),
            folders: BTreeMap::new(),
            spares: Spares::default(),
            withheld_from: Vec::new(),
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
        let Environment { args, env, dirs, .. } = &test.environment;
        for Folder { host, guest, .. } in dirs {
            let (name, folder) = (host.to_string_lossy(), root.join(host));
            let is_hidden = |path: &Path| verdict.has_test_list() && is_build_product(path);
            // What the test names is an input, whatever it looks like.
            let mut named = Vec::new();
            for path in args.iter().chain(env.values()).map(|text| path_in(text)) {
                let path = folder.join(path.strip_prefix(guest).unwrap_or(path));
                let mut steps = path.ancestors().take_while(|step| *step != folder);
                if path.starts_with(&folder) && path.exists() && steps.any(is_hidden) {
                    named.push(path);
                }
            }
            if !self.folders.contains_key(&*name) || !named.is_empty() {
                let is_input = |path: &Path| !is_hidden(path) || named.iter().any(|named| named.starts_with(path));
                let listing = Listing::read(&folder, root, is_input, store);
                let listing = listing.with_context(|| format!("cannot use {name} of `dirs`"))?;
                self.folders.entry(name.to_string()).or_default().join(listing)?;
            }
        }
        Ok(())
    }

    /// The files that replay needs: the plan, and of the folders in `store` only what the tests `needed`.
    pub(super) fn archive(&self, mut needed: Folders, withheld: &Withheld, store: &FileSet) -> Result<FileSet> {
        for name in self.folders.keys() {
            needed.entry(name.clone()).or_default();
        }
        let inputs = needed.values().flat_map(Listing::stored_files).map(|path| (path.clone(), store[&path].clone()));
        let inputs = inputs.collect();
        let mut plan = Self { folders: needed, ..self.clone() };
        for test in &mut plan.tests {
            if withheld.hide_in_test(test) {
                plan.withheld_from.push(test.name.clone());
            }
        }
        plan.seal(inputs)
    }

    /// Adds the folders' files that another shard's tests needed. Gives whether all else in the two plans is the same.
    pub(super) fn join(ours: &mut FileSet, theirs: &FileSet) -> Result<bool> {
        let (Some(mut plan), Some(other)) = (Self::find(ours)?, Self::find(theirs)?) else {
            return Ok(ours.get(FILE) == theirs.get(FILE));
        };
        let is_joined = join_folders(&mut plan.folders, other.folders).is_ok();
        let is_same = plan == Self { folders: plan.folders.clone(), ..other };
        ours.extend(
            theirs
                .iter()
                .filter(|(path, _)| path.starts_with(INPUTS))
                .map(|(path, bytes)| (path.clone(), bytes.clone())),
        );
        *ours = plan.seal(std::mem::take(ours))?;
        Ok(is_joined && is_same)
    }

    /// In an archived plan, the files that the tests opened, from the project's folder.
    pub(super) fn opened_files(&self) -> impl Iterator<Item = std::path::PathBuf> {
        self.folders.iter().flat_map(|(name, listing)| listing.files().map(move |path| Path::new(name).join(path)))
    }

    pub fn tests(&self) -> &[TestSpec] {
        &self.tests
    }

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
            rules: Rules::of_format(self.format_version),
            timeout: Duration::from_secs_f64(self.timeout_seconds),
            memory: self.memory_bytes,
            stack: self.stack_mebibytes.map_or(witness_run::DEFAULT_STACK, |mebibytes| (mebibytes as usize) << 20),
            framework: self.framework,
            names: self.names.clone(),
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

    /// Also gives what replay will need of the test's folders. `is_product` tells the files that `take_in` left out
    /// and that a test gets if it asks.
    pub(super) fn run_noting_inputs(
        &self,
        runner: &Runner,
        test: &TestSpec,
        store: &FileSet,
        root: &Path,
        is_product: impl Fn(&Path) -> bool,
    ) -> Result<(Outcome, Folders)> {
        if self.tries_without_files
            && let Some(outcome) = copies::run_without_files(runner, test)?
        {
            return Ok((outcome, Folders::new()));
        }
        copies::run_noting_inputs(runner, test, &self.folders, self.sources(store, Some(root)), is_product)
    }

    /// The tests that replay cannot give all that they had.
    pub(super) fn lacking_inputs(&self) -> Vec<&String> {
        let built = self.folders.iter().filter(|(_, listing)| listing.has_build_products());
        let built: Vec<&Path> = built.map(|(name, _)| Path::new(name)).collect();
        let uses_built = |test: &&TestSpec| test.environment.dirs.iter().any(|dir| built.contains(&dir.host.as_path()));
        self.withheld_from.iter().chain(self.tests.iter().filter(uses_built).map(|test| &test.name)).collect()
    }

    pub(super) fn sources<'a>(&'a self, store: &'a FileSet, root: Option<&'a Path>) -> Sources<'a> {
        Sources { store, root, spares: &self.spares }
    }

    /// Gives `work` the test with copies of its folders, made from `store`.
    pub(super) fn on_copies<T>(
        &self,
        test: &TestSpec,
        store: &FileSet,
        work: impl FnOnce(&TestSpec) -> Result<T>,
    ) -> Result<T> {
        copies::on_copies(&self.folders, test, self.sources(store, None), |test, _| work(test))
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
pub(super) fn listed(root: &Path, verdict: &Verdict, test: &config::Test) -> Result<TestSpec> {
    let golden = test.expect_stdout_file.as_ref().map(|file| golden::read(&root.join(file))).transpose()?;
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
        expect: Expect { ending, stdout: golden.or(test.expect_stdout.clone()) },
        environment: environment(verdict, test)?,
        timeout: test.timeout.map(Duration::from_secs_f64),
        verifies: test.verifies.clone(),
    })
}
