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
pub struct Test {
    pub name: String,
    /// An index into the manifest's binaries.
    pub binary: usize,
    pub action: Action,
    pub expect: Expect,
    pub world: World,
    /// In place of [`Options::timeout`](super::Options::timeout).
    pub timeout: Option<Duration>,
    /// Ids of requirements.
    pub verifies: Vec<String>,
}

impl Test {
    /// One call, named after itself.
    pub fn call(spec: &str) -> Self {
        Self { name: spec.to_owned(), action: Action::Calls(vec![spec.to_owned()]), ..Self::default() }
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

impl FromStr for Folder {
    type Err = anyhow::Error;

    /// `HOST` or `HOST::GUEST`.
    fn from_str(text: &str) -> anyhow::Result<Self> {
        let (host, guest) = text.split_once("::").unwrap_or((text, text));
        ensure!(!host.is_empty() && !guest.is_empty(), "`{text}` is not FOLDER or FOLDER::GUEST_PATH");
        Ok(Self { host: host.into(), guest: guest.to_owned() })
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
