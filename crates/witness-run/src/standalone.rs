//! Runs one instrumented file on its own, with tests that the command line names.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use witness_core::model::{Manifest, Run, TestCase, sha256_hex};
use witness_io::log;

use super::{Environment, Expect, Harness, Options, Outcome, Runner, TestSpec};
use witness_io::files;

pub struct Standalone {
    module: PathBuf,
    bytes: Vec<u8>,
    manifest_path: PathBuf,
    manifest: Manifest,
}

/// Which tests to run.
pub struct Selection {
    pub invoke: Vec<String>,
    pub invoke_with_args: Vec<String>,
    pub invoke_all: bool,
    pub call_start: bool,
    pub libtest: bool,
    /// Of the command.
    pub expect: Expect,
    pub environment: Environment,
}

impl Standalone {
    /// The manifest lies beside the module, unless it is named.
    pub fn open(module: &Path, manifest: Option<&Path>) -> Result<Self> {
        let (bytes, shown) = (files::read(module)?, module.display());
        ensure!(bytes.starts_with(b"\0asm"), "cannot run {shown}: it is not WebAssembly");
        let manifest_path = manifest.map_or_else(|| files::with_suffix(module, ".witness.json"), Path::to_owned);
        ensure!(
            manifest.is_some() || manifest_path.exists(),
            "cannot run {shown}: there is no {}; run what `witness instrument` wrote, or pass --manifest",
            manifest_path.display()
        );
        Ok(Self { module: module.to_owned(), bytes, manifest: files::load(&manifest_path)?, manifest_path })
    }

    pub fn run_harness(&self, command: &str, timeout: Duration) -> Result<Run> {
        let (module, manifest) = (&self.module, &self.manifest_path);
        let run = Harness { command, module, manifest, folder: Path::new("."), timeout }.run(&self.manifest)?;
        run.tests.iter().for_each(|test| show(test, None, ""));
        Ok(run)
    }

    pub fn run(&self, selection: &Selection, options: &Options) -> Result<Run> {
        let originals = Vec::from_iter(self.original());
        let runner = Runner::new(&self.manifest, &[&self.bytes], options)?.with_originals(&originals);
        if selection.libtest {
            let tests = runner.libtests(0, &selection.environment)?;
            let mut run = runner.run_all(&tests, |_, Outcome { case, output, .. }| {
                if !case.is_filtered_out() {
                    show(case, None, if case.result.is_failure() { output } else { "" });
                }
            })?;
            run.setting.tests_skipped = run.tests.iter().filter(|test| test.is_filtered_out()).count() as u32;
            return Ok(run);
        }
        let tests = selection.tests(&runner)?;
        runner.run_in_order(&tests, |_, outcome| show(&outcome.case, outcome.returned.as_deref(), &outcome.output))
    }

    /// The module that was instrumented, if it lies beside this one or in the working folder.
    fn original(&self) -> Option<Vec<u8>> {
        let original = &self.manifest.binaries.first()?.original;
        let name = Path::new(&original.name).file_name()?;
        let places = [self.module.with_file_name(name), name.into()].into_iter().filter(|path| path.is_file());
        places.filter_map(|path| files::read(&path).ok()).find(|bytes| sha256_hex(bytes) == original.sha256)
    }
}

impl Selection {
    fn tests(&self, runner: &Runner) -> Result<Vec<TestSpec>> {
        let mut calls: Vec<&str> = self.invoke.iter().chain(&self.invoke_with_args).map(String::as_str).collect();
        if self.invoke_all {
            let named = |name: &&str| self.invoke.iter().any(|invoked| invoked == name);
            calls.extend(runner.plain_exports(0)?.into_iter().filter(|name| !named(name)));
            ensure!(
                !calls.is_empty() || self.call_start,
                "there are no tests to run: no export can be called without arguments; a WASI command needs --call-start"
            );
        }
        let starts = self.call_start || (calls.is_empty() && !self.environment.args.is_empty());
        let start =
            starts.then(|| TestSpec { name: "_start".to_owned(), expect: self.expect.clone(), ..TestSpec::default() });
        let tests = start.into_iter().chain(calls.into_iter().map(TestSpec::call));
        let tests: Vec<_> = tests.map(|test| TestSpec { environment: self.environment.clone(), ..test }).collect();
        Some(tests).filter(|tests| !tests.is_empty()).context(
            "there are no tests to run; pass --invoke, --invoke-with-args, --invoke-all, --call-start, --libtest or \
             --harness",
        )
    }
}

/// Progress: what the test printed, then how it ended.
pub fn show(test: &TestCase, returned: Option<&str>, output: &str) {
    let newline = if output.is_empty() || output.ends_with('\n') { "" } else { "\n" };
    let returned = returned.map(|results| format!(" -> {results}")).unwrap_or_default();
    let detail = test.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
    log!("{output}{newline}{:<9} {}{returned}{detail}", test.result.name(), test.name);
    if test.reached_nothing {
        log!("warning: test `{}` reached nothing in scope", test.name);
    }
}
