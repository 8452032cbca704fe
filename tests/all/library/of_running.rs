//! Public items of witness 1.0, as its source declares them. Never edit this to follow a change.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::fmt::{self, Debug};
use std::io::{Read, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;
use witness::model::*;

mod run {
    use witness::run::{
        Action, DEFAULT_HARNESS_TIMEOUT, DEFAULT_MEMORY, DEFAULT_TIMEOUT, Ending, Expect, Folder, Harness, Options,
        Outcome, Runner, Test, World,
    };

    use super::*;

    literal! { Options { timeout: Duration, memory: u64, stub_imports: bool, cache: bool, sandboxed: bool } }
    implements! { Options: Clone + Debug + Default }
    literal! { Test { name: String, binary: usize, action: Action, expect: Expect, world: World,
    timeout: Option<Duration>, verifies: Vec<String> } }
    implements! { Test: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    variants! { Action { Action::Calls(a) => (a: Vec<String>), Action::Command, Action::Libtest { name, ignored } =>
    (name: String, ignored: bool) } }
    implements! { Action: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Expect { ending: Ending, stdout: Option<String> } }
    implements! { Expect: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    variants! { Ending { Ending::Success, Ending::Value(a) => (a: String), Ending::Trap } }
    implements! { Ending: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { World { args: Vec<String>, env: BTreeMap<String, String>, stdin: String, dirs: Vec<Folder> } }
    implements! { World: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Folder { host: PathBuf, guest: String } }
    implements! { Folder: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema + FromStr }
    literal! { Outcome { case: TestCase, seen: Observation, returned: Option<String>, output: String, elapsed: Duration
    } }
    implements! { Outcome: Clone + Debug }
    literal! { Harness<'a> { command: &'a str, module: &'a Path, manifest: &'a Path, folder: &'a Path, timeout: Duration
    } }
    const _: Duration = DEFAULT_TIMEOUT;
    const _: Duration = DEFAULT_HARNESS_TIMEOUT;
    const _: u64 = DEFAULT_MEMORY;
    call! { Test::call, (spec: &str) -> Test }
    call! { Runner::new, (manifest: &'a Manifest, binaries: &[impl AsRef<[u8]>], options: &Options)
    -> Result<Runner<'a>> }
    call! { Runner::setting, (this: &'a Runner<'a>) -> Setting }
    call! { Runner::plain_exports, (this: &'a Runner<'a>, binary: usize) -> Result<Vec<&'a str>> }
    call! { Runner::libtests, (this: &'a Runner<'a>, binary: usize, world: &World) -> Result<Vec<Test>> }
    call! { Runner::check, (this: &'a Runner<'a>, test: &Test) -> Result<()> }
    call! { Runner::run, (this: &'a Runner<'a>, test: &Test) -> Result<Outcome> }
    call! { Runner::run_all, (this: &'a Runner<'a>, tests: &[Test], finished: impl Fn(usize, &Outcome) + Sync)
    -> Result<Run> }
    call! { Runner::run_in_order, (this: &'a Runner<'a>, tests: &[Test], finished: impl FnMut(usize, &Outcome))
    -> Result<Run> }
    call! { Harness::run, (this: &'a Harness<'a>, manifest: &Manifest) -> Result<Run> }
    call! { Harness::read_output, (command: &str, json: &str, manifest: &Manifest) -> Result<Run> }
}

mod wasm {
    use witness::wasm::{Input, Instrumented, MAX_MODULE_BYTES, Options, Origin, instrument};

    use super::*;

    literal! { Input<'a> { name: &'a str, instrumented_name: &'a str, bytes: &'a [u8] } }
    implements! { Input<'a>: Clone + Copy + Debug }
    literal! { Options { include: Vec<String>, exclude: Vec<String>, all: bool, single_memory: bool, no_counters: bool,
    sources: Origin } }
    implements! { Options: Clone + Debug }
    variants! { Origin { Origin::Disk { root, remaps, dependency_files, build_folder } => (root: PathBuf,
    remaps: Vec<(String, PathBuf)>, dependency_files: Vec<PathBuf>, build_folder: Option<PathBuf>), Origin::Archived
    { debug_paths, files } => (debug_paths: BTreeMap<String, String>, files: BTreeMap<String, Vec<u8>>) } }
    implements! { Origin: Clone + Debug }
    literal! { Instrumented { manifest: Manifest, binaries: Vec<Vec<u8>>, sources: BTreeMap<String, Vec<u8>>,
    warnings: Vec<String> } }
    const _: u64 = MAX_MODULE_BYTES;
    call! { instrument, (inputs: &[Input], options: &Options) -> Result<Instrumented> }
}

mod mojo {
    use witness::mojo::{BuildTree, Instrumented, Project, SuiteRun, instrument};

    use super::*;

    literal! { Project<'a> { name: &'a str, root: &'a Path, sources: &'a [String], exclude: &'a [String], suites: &'a
    [String] } }
    implements! { Project<'a>: Clone + Copy + Debug }
    literal! { Instrumented { tree: BuildTree, sources: BTreeMap<String, Vec<u8>>, warnings: Vec<String> } }
    literal! { SuiteRun { test: TestCase, seen: Observation, output: String } }
    call! { instrument, (project: &Project, out: &Path) -> Result<Instrumented> }
    call! { BuildTree::open, (folder: &Path, manifest: Manifest) -> Result<BuildTree> }
    call! { BuildTree::manifest, (this: &'a BuildTree) -> &'a Manifest }
    call! { BuildTree::suites, (this: &'a BuildTree) -> &'a [String] }
    call! { BuildTree::read_capture, (this: &'a BuildTree, name: &str, capture: impl Read, other: impl Write)
    -> Result<Run> }
    call! { BuildTree::run, (this: &'a BuildTree, timeout: Duration, finished: impl Fn(&SuiteRun) + Sync) -> Result<Run>
    }
    call! { BuildTree::run_suite, (this: &'a BuildTree, suite: &str, timeout: Duration) -> Result<SuiteRun> }
}

mod suite {
    use super::*;
    use witness::evidence::{Check, Contents, Measured};
    use witness::suite::Config;
    use witness::suite::{Finished, Options, Outcome, Plan, Shard, Timings, Unsigned, replay, run};

    literal! { Options { out: PathBuf, verdicts: Vec<String>, no_build: bool, jobs: Option<NonZeroUsize>,
    shard: Option<Shard>, from_shards: Vec<PathBuf>, timings: Option<PathBuf>, secret_key: Option<PathBuf>,
    keyless: bool, signing_config: Option<PathBuf>, trusted_root: Option<PathBuf> } }
    implements! { Options: Clone + Debug + Default }
    variants! { Finished { Finished::Shard { file, tests } => (file: PathBuf, tests: usize), Finished::Evidence(a) =>
    (a: Box<Outcome>) } }
    implements! { Unsigned: Debug + std::fmt::Display + std::error::Error }
    literal! { Outcome { contents: Contents, evidence: PathBuf, archive: PathBuf, bundles: Vec<PathBuf> } }
    implements! { Plan: Clone + Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema }
    implements! { Shard: Clone + Copy + Debug + PartialEq + Eq + Serialize + DeserializeOwned + FromStr +
    TryFrom<String> + fmt::Display }
    implements! { Timings: Clone + Debug + Serialize + DeserializeOwned + JsonSchema + Default }
    call! { run, (config: &Config, options: &Options) -> Result<Finished> }
    call! { replay, (signed: &Measured) -> Vec<Check> }
    call! { Outcome::passed, (this: &'a Outcome) -> bool }
    call! { Outcome::scoreboard, (this: &'a Outcome) -> String }
}

mod suite_config {
    use witness::suite::config::{Config, FILE_NAME, Justify, Language, OneOrMany, Test, Value, Verdict};

    use super::*;

    literal! { Config { root: PathBuf, requirements: Vec<PathBuf>, criterion: Criterion, gate: Gate,
    release_label: Option<String>, omit_sources: bool, timings: Option<PathBuf>, verdicts: Vec<Verdict> } }
    implements! { Config: Clone + Debug + Default + Serialize + DeserializeOwned + JsonSchema }
    literal! { Verdict { name: String, build: Option<String>, module: Option<PathBuf>, include: Vec<String>,
    exclude: Vec<String>, all: bool, remap: BTreeMap<String, PathBuf>, gate: Gate, libtest: bool,
    cargo: Vec<String>, filter: Vec<String>, harness: Option<String>, language: Option<Language>,
    sources: Vec<String>, suites: Vec<String>, single_memory: bool, no_counters: bool, stub_imports: bool,
    timeout: Option<f64>, max_memory: Option<u32>, env: BTreeMap<String, String>, dirs: Vec<String>,
    tests: Vec<Test>, justify: Vec<Justify> } }
    implements! { Verdict: Clone + Debug + Default + Serialize + DeserializeOwned + JsonSchema }
    variants! { Language { Language::Mojo } }
    implements! { Language: Clone + Copy + Debug + PartialEq + Eq + Serialize + DeserializeOwned + JsonSchema }
    literal! { Test { name: String, invoke: Option<OneOrMany<String>>, args: Option<Vec<String>>,
    expect: Option<OneOrMany<Value>>, stdin: Option<String>, expect_stdout: Option<String>, env: BTreeMap<String,
    String>, dirs: Vec<String>, timeout: Option<f64>, verifies: Vec<String> } }
    implements! { Test: Clone + Debug + Default + Serialize + DeserializeOwned + JsonSchema }
    variants! { OneOrMany<u8> { OneOrMany::One(a) => (a: u8), OneOrMany::Many(a) => (a: Vec<u8>) } }
    implements! { OneOrMany<u8>: Clone + Debug + Serialize + DeserializeOwned + JsonSchema }
    variants! { Value { Value::Boolean(a) => (a: bool), Value::Integer(a) => (a: i64), Value::Float(a) => (a: f64),
    Value::Text(a) => (a: String) } }
    implements! { Value: Clone + Debug + Serialize + DeserializeOwned + JsonSchema + fmt::Display }
    literal! { Justify { file: Option<String>, function: Option<String>, lines: Option<[u32; 2]>,
    condition: Option<String>, category: Category, reason: String } }
    implements! { Justify: Clone + Debug + Serialize + DeserializeOwned + JsonSchema }
    const _: &str = FILE_NAME;
    call! { Config::validate, (this: &'a Config) -> Result<()> }
    call! { Config::load, (path: &Path) -> Result<Config> }
    call! { OneOrMany::as_slice, (this: &'a OneOrMany<u8>) -> &'a [u8] }
    call! { Config::gate_of, (this: &'a Config, verdict: &Verdict) -> Gate }
}

mod suite_scaffold {
    use witness::suite::scaffold::create;

    use super::*;

    call! { create, (name: &str, parent: &Path, force: bool) -> Result<PathBuf> }
}

call! { witness::suite::locate_package, (manifest: Option<&Path>) -> Result<(PathBuf, PathBuf)> }
implements! { String: From<witness::suite::Shard> }
implements! { Justification: From<&'static witness::suite::config::Justify> }
implements! { witness::suite::Unsigned: std::error::Error }
