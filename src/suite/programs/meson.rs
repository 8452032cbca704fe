//! Asks Meson for the tests of a build folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use witness_io::files;
use witness_run::{CtestRules, ScratchFolder};

use super::Programs;
use super::declared::{Declared, Settings, TestList, find_program};
use crate::suite::config::Verdict;

/// What `meson introspect --tests` prints lacks `should_fail`, so Meson's own Python reads its own list.
const LISTER: &str = include_str!("../../../templates/toolchain/meson_tests.py");
const SKIP_STATUS: i32 = 77;
const ERROR_STATUS: i32 = 99;

#[derive(Deserialize)]
struct Listing {
    exe_wrapper: Vec<String>,
    tests: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    command: Vec<String>,
    env: BTreeMap<String, String>,
    workdir: Option<PathBuf>,
    timeout: Option<f64>,
    protocol: String,
    should_fail: bool,
    expected_status: i32,
}

pub fn programs(root: &Path, folder: &Path, verdict: &Verdict) -> Result<Programs> {
    let (build, shown) = (root.join(folder), folder.display());
    ensure!(
        build.join("meson-private").is_dir(),
        "`meson` names {shown}, which is not a Meson build folder: make it with `meson setup`"
    );
    let Listing { exe_wrapper, tests } = list(&build).with_context(|| format!("cannot list the tests of {shown}"))?;
    let tests = tests.into_iter().map(|entry| entry.declared(&build, verdict)).collect();
    let emulator = exe_wrapper.iter().map(String::as_str).collect();
    TestList { runner: "Meson", folder, emulator, tests }.programs(root, verdict)
}

fn list(build: &Path) -> Result<Listing> {
    let scratch = ScratchFolder::new()?;
    let script = scratch.path().join("meson_tests.py");
    files::write(&script, LISTER)?;
    let mut meson = Command::new("meson");
    meson.arg("runpython").arg(script).current_dir(build).stdin(Stdio::null()).stderr(Stdio::inherit());
    let output = meson.output().context("cannot start meson")?;
    ensure!(output.status.success(), "meson failed");
    serde_json::from_slice(&output.stdout).context("cannot understand meson's answer")
}

impl Entry {
    fn declared(mut self, build: &Path, verdict: &Verdict) -> Declared {
        let folder = self.workdir.take().unwrap_or_else(|| build.to_owned());
        if self.command.first().is_some_and(|first| Path::new(first).starts_with(build) && !Path::new(first).exists()) {
            self.command.clear();
        }
        let settings = self.settings(&folder, verdict);
        Declared { name: self.name, command: self.command, folder, left_out: None, settings }
    }

    fn settings(&self, folder: &Path, verdict: &Verdict) -> Result<Settings> {
        // A framework's own report says as much as its TAP would.
        let has_cases = || {
            let program = find_program(&self.command, folder).and_then(|(_, path)| files::read(&path).ok());
            program.is_some_and(|bytes| verdict.frameworks().iter().any(|framework| framework.is_in(&bytes)))
        };
        ensure!(
            ["exitcode", "gtest"].contains(&self.protocol.as_str()) || !self.should_fail && has_cases(),
            "its protocol is `{}`, which witness does not read",
            self.protocol
        );
        ensure!(self.expected_status == 0, "it has `expected_exitcode`, which witness cannot honour");
        let mut variables = self.env.clone();
        // Meson adds the folders of shared libraries, of which WASI has none.
        variables.retain(|name, _| !name.ends_with("LD_LIBRARY_PATH"));
        let rules = CtestRules {
            skip_status: Some(SKIP_STATUS),
            error_status: Some(ERROR_STATUS),
            will_fail: self.should_fail,
            ..CtestRules::default()
        };
        Ok(Settings { variables, rules, timeout: self.timeout })
    }
}
