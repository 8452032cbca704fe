//! A test as data, and what running it gave. Archives store tests for replay, so their form must stay readable.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use anyhow::ensure;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use witness_core::model::{Observation, TestCase};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TestSpec {
    pub name: String,
    /// An index into the manifest's binaries.
    pub binary: usize,
    pub action: Action,
    pub expect: Expect,
    #[serde(rename = "world")]
    pub environment: Environment,
    /// In place of [`Options::timeout`](super::Options::timeout).
    pub timeout: Option<Duration>,
    /// Ids of requirements.
    pub verifies: Vec<String>,
}

impl TestSpec {
    /// One call, named after itself.
    pub fn call(spec: &str) -> Self {
        Self { name: spec.to_owned(), action: Action::Calls(vec![spec.to_owned()]), ..Self::default() }
    }

    pub fn skipped(name: &str, reason: &str) -> Self {
        Self { name: name.to_owned(), action: Action::Skipped { reason: reason.to_owned() }, ..Self::default() }
    }

    /// Whether it expects a failure, or is judged by patterns, which an error's message may satisfy.
    pub fn may_pass_by_failing(&self) -> bool {
        match &self.expect.ending {
            Ending::Trap | Ending::Panic => true,
            Ending::Ctest(rules) => {
                rules.will_fail || !rules.pass_patterns.is_empty() || !rules.fail_patterns.is_empty()
            }
            Ending::Value(status) => self.action == Action::Command && status.trim().parse() != Ok(0),
            Ending::Success => self.should_panic(),
        }
    }

    /// Whether it passes by a panic of Rust's.
    pub(crate) fn should_panic(&self) -> bool {
        matches!(self.action, Action::ShouldPanic { .. }) || self.expect.ending == Ending::Panic
    }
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
    /// A `#[should_panic]` test of a Rust test binary.
    ShouldPanic { name: String },
    /// One case of a C or C++ test program. `index` is its place among those that the program runs, or for Catch2
    /// among those that its name selects.
    Case { framework: Framework, name: String, index: u32, ignored: bool },
    /// A test that the project has and that does not run. It is kept so that its requirements are not verified.
    Skipped { reason: String },
}

impl Action {
    pub fn is_ignored(&self) -> bool {
        matches!(self, Self::Libtest { ignored: true, .. } | Self::Case { ignored: true, .. } | Self::Skipped { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Framework {
    Unity,
    GoogleTest,
    Catch2,
    Doctest,
    Cmocka,
    CppUTest,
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
    /// The command is a Rust program, and panics.
    Panic,
    /// The command exits, and CTest would pass it.
    Ctest(CtestRules),
}

/// The properties by which CTest or Meson judges a test. The patterns are regular expressions over all that it prints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CtestRules {
    /// If there are any, one must match, and the exit status does not count.
    pub pass_patterns: Vec<String>,
    pub fail_patterns: Vec<String>,
    pub skip_patterns: Vec<String>,
    pub skip_status: Option<i32>,
    pub will_fail: bool,
    /// Only Meson has one: the status that fails a test even if it should fail.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_status: Option<i32>,
}

impl CtestRules {
    pub fn has_patterns(&self) -> bool {
        !(self.pass_patterns.is_empty() && self.fail_patterns.is_empty() && self.skip_patterns.is_empty())
    }
}

/// What a test sees through WASI.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Environment {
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
    #[serde(skip)]
    pub access: crate::Access,
}

impl Folder {
    pub fn new(host: impl Into<PathBuf>, guest: impl Into<String>) -> Self {
        Self { host: host.into(), guest: guest.into(), access: crate::Access::default() }
    }

    /// Whether it gets every path that no other folder does. The C library takes `.` for `/`.
    pub fn is_root(&self) -> bool {
        self.guest.split('/').all(|part| part.is_empty() || part == ".")
    }
}

impl FromStr for Folder {
    type Err = anyhow::Error;

    /// `HOST` or `HOST::GUEST`.
    fn from_str(text: &str) -> anyhow::Result<Self> {
        let (host, guest) = text.split_once("::").unwrap_or((text, text));
        ensure!(!host.is_empty() && !guest.is_empty(), "`{text}` is not FOLDER or FOLDER::GUEST_PATH");
        Ok(Self::new(host, guest))
    }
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
