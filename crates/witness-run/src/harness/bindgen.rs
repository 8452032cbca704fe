//! `#[wasm_bindgen_test]` suites, under Node.
//!
//! The module gets its probes before wasm-bindgen rewrites it, so the analysis sees what rustc made. Its own test
//! runner then runs it, with a script loaded into Node that reads the probes after each test.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use wasmparser::{Parser, Payload};
use witness_core::model::{FILTERED_OUT, Manifest, NotRun, Observation, Recorder, Run, Setting, TestCase, TestResult};

use crate::{ScratchFolder, process};
use witness_io::files;

const RUNNER: &str = "wasm-bindgen-test-runner";
const NOT_UNDER_NODE: &str = "it does not run under Node";

pub struct BindgenSuite<'a> {
    pub manifest: &'a Manifest,
    /// Each binary's name and instrumented bytes, with probes in globals.
    pub binaries: Vec<(&'a str, &'a [u8])>,
    pub filter: &'a [String],
    pub env: &'a BTreeMap<String, String>,
    pub folder: &'a Path,
    /// For all tests of one binary.
    pub timeout: Duration,
}

/// A line that `bindgen.cjs` wrote.
#[derive(Deserialize)]
#[serde(untagged)]
enum Line {
    Test { name: String, result: String, words: Vec<u32> },
    End { filtered: u32 },
}

impl BindgenSuite<'_> {
    /// Also gives the binary of each test.
    pub fn run(&self) -> Result<(Run, Vec<usize>)> {
        let mut setting = Setting { harness: Some(RUNNER.to_owned()), ..Default::default() };
        let mut tests = Vec::new();
        for (binary, &(program, bytes)) in self.binaries.iter().enumerate() {
            let lines = self.run_binary(bytes).with_context(|| format!("{RUNNER} failed on {program}"))?;
            if lines.is_empty() {
                setting.not_run.push(NotRun::new(program, "none of its selected tests runs under Node"));
            }
            let (mut unreported, mut reason) = (declared_tests(bytes)?, NOT_UNDER_NODE);
            for line in lines {
                match line {
                    Line::End { filtered: 0 } => {}
                    Line::End { .. } => reason = FILTERED_OUT,
                    Line::Test { name, result, words } => {
                        // Older runners put the crate before the name.
                        if !unreported.remove(&name) {
                            unreported.remove(name.split_once("::").map_or("", |(_, rest)| rest));
                        }
                        tests.push((binary, name, result, words));
                    }
                }
            }
            if reason == FILTERED_OUT {
                setting.tests_skipped += unreported.len() as u32;
            }
            tests.extend(unreported.into_iter().map(|name| (binary, name, reason.to_owned(), Vec::new())));
        }
        ensure!(!tests.is_empty(), "there are no tests to run, so nothing would be measured");
        tests.sort();
        let mut recorder = Recorder::new(self.manifest, setting);
        for (position, (binary, name, result, words)) in tests.iter().enumerate() {
            let (result, detail) = match result.as_str() {
                "ok" => (TestResult::Passed, None),
                "ignored" => (TestResult::Ignored, None),
                reason @ (FILTERED_OUT | NOT_UNDER_NODE) => (TestResult::Ignored, Some(reason.to_owned())),
                _ => (TestResult::Failed, Some("wasm-bindgen-test reports that it failed".to_owned())),
            };
            let mut seen = Observation::default();
            if result != TestResult::Ignored {
                for probes in &self.manifest.binaries[*binary].cores {
                    let has_probes = words.len() == probes.words() as usize;
                    ensure!(has_probes, "wasm-bindgen did not keep the probes of test `{name}`");
                    probes.decode(&self.manifest.inventory, &probes.trace_from_words(words), &[], &mut seen)?;
                }
            }
            let case = TestCase { name: name.clone(), invocation: name.clone(), result, detail, ..Default::default() };
            recorder.record(position, case.having_seen(&seen), seen);
        }
        Ok((recorder.finish()?, tests.into_iter().map(|(binary, ..)| binary).collect()))
    }

    fn run_binary(&self, bytes: &[u8]) -> Result<Vec<Line>> {
        let scratch = ScratchFolder::new()?;
        let [module, script, output] = ["tests.wasm", "bindgen.cjs", "output"].map(|name| scratch.path().join(name));
        files::write(&module, bytes)?;
        files::write(&script, include_str!("bindgen.cjs"))?;
        files::write(&output, "")?;
        let node_arguments =
            format!("--require={},{}", script.display(), std::env::var("NODE_ARGS").unwrap_or_default());
        let mut runner = Command::new(RUNNER);
        runner.arg(&module).args(self.filter).current_dir(self.folder).envs(self.env);
        runner.env("NODE_ARGS", node_arguments).env("WITNESS_OUTPUT", &output).env("WASM_BINDGEN_TEST_ONLY_NODE", "1");
        let status = process::run(&mut runner, self.timeout)
            .context("it could not be started; install the wasm-bindgen-cli of the version that Cargo.lock has")?;
        let status = status.with_context(|| format!("it did not end within {} s", self.timeout.as_secs_f64()))?;
        let lines = files::read_text(&output)?.lines().map(serde_json::from_str).collect::<Result<Vec<Line>, _>>()?;
        let is_whole = matches!(lines.last(), Some(Line::End { .. })) || lines.is_empty() && status.success();
        ensure!(is_whole, "it ended with {status} before it had reported every test");
        let has_failure = lines.iter().any(|line| matches!(line, Line::Test { result, .. } if result == "FAIL"));
        ensure!(status.success() || has_failure, "it ended with {status}, though it reported no test as failed");
        Ok(lines)
    }
}

/// Each test is exported as `__wbgt_MODIFIERS_CRATE::NAME`.
fn declared_tests(module: &[u8]) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for payload in Parser::new(0).parse_all(module) {
        let Payload::ExportSection(exports) = payload? else { continue };
        for export in exports {
            if let Some((_, name)) = export?.name.strip_prefix("__wbgt_").and_then(|rest| rest.split_once("::")) {
                names.insert(name.to_owned());
            }
        }
    }
    Ok(names)
}
