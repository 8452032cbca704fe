//! `witness.toml`, with the keys of 1.0.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use witness_core::model;

use crate::internal::suite::config as current;
use crate::v1::convert::{Down, Up, cast};
use crate::v1::model::{Category, Criterion, Gate, Justification};

/// The name of the file, and the origin of the justifications in it.
pub const FILE_NAME: &str = current::FILE_NAME;

/// Paths are relative to the file.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The folder of the file.
    #[serde(skip)]
    pub root: PathBuf,
    /// Requirement files: rivet YAML, or CSV.
    pub requirements: Vec<PathBuf>,
    pub criterion: Criterion,
    /// What every verdict must reach, unless its own gate says otherwise.
    pub gate: Gate,
    /// Names this release in the traceability matrix.
    pub release_label: Option<String>,
    /// Keep source files out of the archive. Replay then cannot redo source matching.
    pub omit_sources: bool,
    /// Test timings from an earlier run, by which shards are balanced.
    pub timings: Option<PathBuf>,
    #[serde(rename = "verdict")]
    pub verdicts: Vec<Verdict>,
}

/// One body of code with its tests.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Verdict {
    /// The name of its folder in the evidence.
    pub name: String,
    /// A shell command that builds the module.
    pub build: Option<String>,
    /// A Wasm module or component.
    pub module: Option<PathBuf>,
    /// Globs over source paths. The default is the project's own code.
    #[serde(default)]
    pub include: Vec<String>,
    #[serde(default)]
    pub exclude: Vec<String>,
    /// Measure everything, the toolchain's code too.
    #[serde(default)]
    pub all: bool,
    /// Prefixes of paths in the debug information, and the folders that now hold those files.
    #[serde(default)]
    pub remap: BTreeMap<String, PathBuf>,
    /// Each key here replaces the same key of the top-level gate.
    #[serde(default)]
    pub gate: Gate,

    /// Run Rust's own tests: those in `module`, or else those that cargo builds.
    #[serde(default)]
    pub libtest: bool,
    /// Arguments for `cargo test`, such as `["-p", "parser"]`.
    #[serde(default)]
    pub cargo: Vec<String>,
    /// Which Rust tests to run, as after `cargo test --`: parts of names, `--skip`, `--exact`, `--include-ignored`.
    #[serde(default)]
    pub filter: Vec<String>,
    /// A shell command that runs the tests outside witness.
    pub harness: Option<String>,
    /// Measure source files in place of a module.
    pub language: Option<Language>,
    /// With `language`: globs of the files to measure.
    #[serde(default)]
    pub sources: Vec<String>,
    /// With `language`: globs of the test programs.
    #[serde(default)]
    pub suites: Vec<String>,

    /// Add no memory to the module, for engines that allow only one.
    #[serde(default)]
    pub single_memory: bool,
    /// Leave out the exported counters, which JavaScript engines limit.
    #[serde(default)]
    pub no_counters: bool,
    /// Stand in for imports that witness does not provide.
    #[serde(default)]
    pub stub_imports: bool,
    /// Seconds that each test may take.
    pub timeout: Option<f64>,
    /// The most memory that a test may use, in MiB.
    pub max_memory: Option<u32>,
    /// Environment variables for every test.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Folders of which every test gets its own copy, as `FOLDER` or `FOLDER::GUEST_PATH`.
    #[serde(default)]
    pub dirs: Vec<String>,

    #[serde(default, rename = "test")]
    pub tests: Vec<Test>,
    #[serde(default)]
    pub justify: Vec<Justify>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Mojo,
}

/// A test. Where libtest, a harness or suites supply the tests, `name` is a glob over theirs.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Test {
    pub name: String,
    /// A call such as `is_leap:1900`, or several that share an instance.
    pub invoke: Option<OneOrMany<String>>,
    /// Run the module as a WASI command with these arguments.
    pub args: Option<Vec<String>>,
    /// The result of the last call, the exit status of a command, or `"trap"`.
    pub expect: Option<OneOrMany<Value>>,
    pub stdin: Option<String>,
    /// All that it must print.
    pub expect_stdout: Option<String>,
    /// Added to the verdict's.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Added to the verdict's.
    #[serde(default)]
    pub dirs: Vec<String>,
    pub timeout: Option<f64>,
    /// Ids of requirements.
    #[serde(default)]
    pub verifies: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected one value or a list of them")]
pub enum OneOrMany<T> {
    One(T),
    Many(Vec<T>),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, a Boolean or a string")]
pub enum Value {
    Boolean(bool),
    Integer(i64),
    Float(f64),
    /// `trap`, or a value as it is written in a call.
    Text(String),
}

/// Why something is not covered. It stands for what matches every selector that it has.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Justify {
    /// A source file's path, as the report gives it.
    pub file: Option<String>,
    pub function: Option<String>,
    /// The first and last line of a region.
    pub lines: Option<[u32; 2]>,
    /// A condition's text. Spacing does not count.
    pub condition: Option<String>,
    pub category: Category,
    pub reason: String,
}

impl<T> OneOrMany<T> {
    pub fn as_slice(&self) -> &[T] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::Many(many) => many,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.clone() {
            Self::Boolean(value) => current::Value::Boolean(value),
            Self::Integer(value) => current::Value::Integer(value),
            Self::Float(value) => current::Value::Float(value),
            Self::Text(value) => current::Value::Text(value),
        }
        .fmt(out)
    }
}

impl From<&Justify> for Justification {
    fn from(justify: &Justify) -> Self {
        Self::down(&model::Justification::from(&cast::<current::Justify>(justify)))
    }
}

impl Config {
    /// A later key is refused, since dropping it might weaken a gate.
    pub fn load(path: &Path) -> Result<Self> {
        let root = current::Config::load(path)?.root;
        let config = toml::from_str(&crate::files::read_text(path)?.replace("\r\n", "\n").replace('\r', "\n"));
        let newer = || format!("{} has a setting that is newer than this type; run `witness suite`", path.display());
        Ok(Self { root, ..config.with_context(newer)? })
    }

    pub fn validate(&self) -> Result<()> {
        self.up()?.validate()
    }

    /// What `verdict` must reach. Requirements are judged over all verdicts, by the top-level gate.
    pub fn gate_of(&self, verdict: &Verdict) -> Gate {
        let config = current::Config { gate: self.gate.up(), ..Default::default() };
        Gate::down(&config.gate_of(&current::Verdict { gate: verdict.gate.up(), ..Default::default() }))
    }

    /// Through TOML, which unlike JSON has `nan` and `inf`.
    pub(super) fn up(&self) -> Result<current::Config> {
        Ok(current::Config { root: self.root.clone(), ..toml::Value::try_from(self)?.try_into()? })
    }
}
