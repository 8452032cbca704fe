//! Runs tests against instrumented binaries, on wasmtime or through an outside harness, and reads the probes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::convert::{Down, Up, cast};
use super::model::{Folding, Manifest, Observation, Run, Setting, TestCase};
use crate::internal::run as current;
pub use crate::internal::run::{DEFAULT_HARNESS_TIMEOUT, DEFAULT_MEMORY, DEFAULT_TIMEOUT};

#[derive(Clone, Debug)]
pub struct Options {
    pub timeout: Duration,
    pub memory: u64,
    /// Stand in for imports other than WASI's, with functions that return zero.
    pub stub_imports: bool,
    /// Keep compiled code on disk, and use what is there.
    pub cache: bool,
    /// Refuse any test that asks for a folder of the host.
    pub sandboxed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Test {
    pub name: String,
    /// An index into the manifest's binaries.
    pub binary: usize,
    pub action: Action,
    pub expect: Expect,
    pub world: World,
    /// In place of [`Options::timeout`].
    pub timeout: Option<Duration>,
    /// Ids of requirements.
    pub verifies: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// Calls on one instance, each `name`, `name:v1,v2` or `name=v1,v2`.
    Calls(Vec<String>),
    /// `_start`, or a component's `wasi:cli/run`.
    #[default]
    Command,
    /// One test of a Rust test binary, by its full name.
    Libtest { name: String, ignored: bool },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Expect {
    pub ending: Ending,
    /// The whole of standard output.
    pub stdout: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// Every call returns, or the command exits with 0.
    #[default]
    Success,
    /// The last call's results, written as arguments are, or the command's exit status.
    Value(String),
    /// The last call, or the command, traps.
    Trap,
}

/// What a test sees through WASI.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct World {
    /// Without the program's name.
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub stdin: String,
    pub dirs: Vec<Folder>,
}

/// A folder of the host that a test may read and write.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Folder {
    pub host: PathBuf,
    pub guest: String,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub case: TestCase,
    pub seen: Observation,
    /// What the last call returned, if anything.
    pub returned: Option<String>,
    /// Standard output, standard error, and where it trapped.
    pub output: String,
    pub elapsed: Duration,
}

pub struct Harness<'a> {
    /// For `sh -c`.
    pub command: &'a str,
    /// The instrumented module.
    pub module: &'a Path,
    pub manifest: &'a Path,
    /// Where the command runs.
    pub folder: &'a Path,
    /// For all of its tests together.
    pub timeout: Duration,
}

impl Default for Options {
    fn default() -> Self {
        let current::Options { timeout, memory, stub_imports, cache, sandboxed, .. } = Default::default();
        Self { timeout, memory, stub_imports, cache, sandboxed }
    }
}

impl Test {
    /// One call, named after itself.
    pub fn call(spec: &str) -> Self {
        cast(&current::TestSpec::call(spec))
    }
}

impl FromStr for Folder {
    type Err = anyhow::Error;

    /// `HOST` or `HOST::GUEST`.
    fn from_str(text: &str) -> Result<Self> {
        Ok(cast(&text.parse::<current::Folder>()?))
    }
}

impl Harness<'_> {
    pub fn run(&self, manifest: &Manifest) -> Result<Run> {
        let Self { command, module, manifest: manifest_file, folder, timeout } = *self;
        let harness = current::Harness { command, module, manifest: manifest_file, folder, timeout };
        Ok(Run::down(&harness.run(&manifest.up())?))
    }

    /// The run in what a harness wrote.
    pub fn read_output(command: &str, json: &str, manifest: &Manifest) -> Result<Run> {
        Ok(Run::down(&current::Harness::read_output(command, json, &manifest.up())?))
    }
}

/// Compiles a manifest's binaries once, and runs each test on a fresh instance.
pub struct Runner<'a> {
    // It borrows from `_manifest`, so it is declared, and dropped, first.
    runner: current::Runner<'a>,
    _manifest: Arc<witness_core::model::Manifest>,
}

impl<'a> Runner<'a> {
    pub fn new(manifest: &'a Manifest, binaries: &[impl AsRef<[u8]>], options: &Options) -> Result<Self> {
        let Options { timeout, memory, stub_imports, cache, sandboxed } = *options;
        let options = current::Options { timeout, memory, stub_imports, cache, sandboxed, ..Default::default() };
        let manifest = Arc::new(manifest.up());
        // SAFETY: the manifest is never changed, does not move with the `Arc`, and outlives the runner.
        // No method lends anything for longer than `self` is borrowed.
        let borrowed = unsafe { &*Arc::as_ptr(&manifest) };
        Ok(Self { runner: current::Runner::new(borrowed, binaries, &options)?, _manifest: manifest })
    }

    pub fn setting(&self) -> Setting {
        Setting::down(&self.runner.setting())
    }

    /// The exported functions that take no arguments.
    pub fn plain_exports(&self, binary: usize) -> Result<Vec<&str>> {
        self.runner.plain_exports(binary)
    }

    /// The tests that a Rust test binary lists.
    pub fn libtests(&self, binary: usize, world: &World) -> Result<Vec<Test>> {
        let test = |test: current::TestSpec| {
            // In 1.0 such a test is an ordinary one, which libtest then skips.
            let action = match test.action {
                current::Action::ShouldPanic { name } => current::Action::Libtest { name, ignored: false },
                action => action,
            };
            let listed = cast(&current::TestSpec { action, environment: Default::default(), ..test });
            Test { world: World { args: Vec::new(), ..world.clone() }, ..listed }
        };
        Ok(self.runner.libtests(binary, &world.up())?.0.into_iter().map(test).collect())
    }

    /// Refuses a test that cannot be run.
    pub fn check(&self, test: &Test) -> Result<()> {
        self.runner.check(&test.up())
    }

    pub fn run(&self, test: &Test) -> Result<Outcome> {
        Ok(Outcome::down(&self.runner.run(&test.up())?))
    }

    /// Runs the tests in parallel. `finished` is given each one's index.
    pub fn run_all(&self, tests: &[Test], finished: impl Fn(usize, &Outcome) + Sync) -> Result<Run> {
        Ok(Run::down(&self.runner.run_all(&tests.up(), |index, outcome| finished(index, &Outcome::down(outcome)))?))
    }

    /// Runs the tests one after another, on one instance.
    pub fn run_in_order(&self, tests: &[Test], mut finished: impl FnMut(usize, &Outcome)) -> Result<Run> {
        let run = self.runner.run_in_order(&tests.up(), |index, outcome| finished(index, &Outcome::down(outcome)))?;
        Ok(Run::down(&run))
    }
}

/// Not through serde, which takes only paths in UTF-8.
impl Up for World {
    type Current = current::Environment;
    fn up(&self) -> Self::Current {
        let Self { args, env, stdin, dirs } = self.clone();
        let dirs = dirs.into_iter().map(|Folder { host, guest }| current::Folder { host, guest }).collect();
        current::Environment { args, env, stdin, dirs, ..Default::default() }
    }
}

impl Up for Test {
    type Current = current::TestSpec;
    fn up(&self) -> Self::Current {
        current::TestSpec { environment: self.world.up(), ..cast(&Self { world: World::default(), ..self.clone() }) }
    }
}

impl Down<current::Outcome> for Outcome {
    fn down(outcome: &current::Outcome) -> Self {
        Self {
            case: Down::down(&outcome.case),
            seen: Folding::default().observation(&outcome.seen),
            returned: outcome.returned.clone(),
            output: outcome.output.clone(),
            elapsed: outcome.elapsed,
        }
    }
}
