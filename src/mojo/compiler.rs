//! Runs suites with the `mojo` on the PATH.

use std::io;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use witness_core::model::*;

use super::output::{Tail, judge_summaries};
use super::{BuildTree, records};

const NO_COMPILER: &str = "cannot run `mojo`; install it (`pip install mojo-compiler`) and put it on the PATH";
/// What `probes.mojo` tells the compiler.
const CUSTOM_TRUTH: &str = "constraint failed: witness: custom truth type";

/// Such as `Mojo 1.2.0 (2016d0cd)`.
pub fn version() -> Result<String> {
    let output = Command::new("mojo").arg("--version").stdin(Stdio::null()).output().context(NO_COMPILER)?;
    ensure!(output.status.success(), "`mojo --version` failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// What running one suite gave.
pub struct SuiteRun {
    pub test: TestCase,
    pub seen: Observation,
    /// Its standard output, then its standard error without the records.
    pub output: String,
}

impl BuildTree {
    /// Runs every suite, in parallel, and records the compiler that did it.
    pub fn run(&self, timeout: Duration, finished: impl Fn(&SuiteRun) + Sync) -> Result<Run> {
        ensure!(self.manifest.inventory.has_obligations(), "there is nothing to measure");
        ensure!(!self.suites().is_empty(), "there is no suite: name files `test_*.mojo`, or instrument with `--suite`");
        let manifest = Manifest { producers: vec![version()?], ..self.manifest.clone() };
        let runs = self.suites().par_iter().map(|suite| self.run_suite(suite, timeout).inspect(&finished));
        let mut recorder = Recorder::new(&manifest, Setting::default());
        for (position, run) in runs.collect::<Result<Vec<_>>>()?.into_iter().enumerate() {
            recorder.record(position, run.test, run.seen);
        }
        recorder.finish()
    }

    /// Compiles and runs one suite; `timeout` is for both.
    /// `Err`: there is no compiler, it does not compile, a record is bad, or it passed and no probe fired.
    pub fn run_suite(&self, suite: &str, timeout: Duration) -> Result<SuiteRun> {
        let mut command = Command::new("mojo");
        command.arg("run").current_dir(&self.working_folder);
        for folder in &self.index.import_folders {
            command.arg("-I").arg(self.folder.join(folder));
        }
        command.arg(self.folder.join(suite)).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let _group = witness_run::ProcessGroup::of(&mut command)?;
        let mut child = command.spawn().context(NO_COMPILER)?;
        let (mut stdout, stderr) = child.stdout.take().zip(child.stderr.take()).context("mojo has no output")?;
        let meanings = self.meanings.clone();
        let stdout = drain(move |tail| io::copy(&mut stdout, tail).map(drop));
        let stderr = drain(move |tail| records::reduce(&meanings, stderr, tail));

        let status = wait(&mut child, timeout)?;
        // A process that the suite left behind may hold the pipes open.
        let grace = Duration::from_secs(10);
        let stuck = || format!("{suite} left a process behind that holds its output open");
        let ((_, stdout), (seen, stderr)) = match (stdout.recv_timeout(grace), stderr.recv_timeout(grace)) {
            (Ok(stdout), Ok(stderr)) => (stdout, stderr),
            _ if status.is_none() => ((Ok(()), String::new()), (Ok(None), String::new())),
            _ => bail!(stuck()),
        };
        // Lines are the same in the tree, so messages can name the user's own files.
        let output = (stdout + &stderr).replace(&format!("{}/", self.folder.display()), "");
        let seen = seen.with_context(|| format!("cannot read the standard error of {suite}"))?;
        let (result, detail) = match status {
            None => (TestResult::TimedOut, Some("it did not end in time".to_owned())),
            Some(status) if status.success() => {
                ensure!(seen.is_some(), "no probe fired in {suite}: it runs none of the measured sources");
                judge_summaries(&output)
            }
            Some(_) if seen.is_none() && did_not_compile(&output) => return Err(self.compile_error(suite, &output)),
            Some(status) => (TestResult::Failed, Some(status.to_string())),
        };
        let invocation = format!("mojo run {suite}");
        let test =
            TestCase { name: suite.to_owned(), invocation, result, detail, verifies: Vec::new(), ..Default::default() };
        Ok(SuiteRun { test, seen: seen.unwrap_or_default(), output })
    }

    fn compile_error(&self, suite: &str, output: &str) -> anyhow::Error {
        // The compiler lists the calls that led to the refusal, the innermost last.
        let place = output.split_once(CUSTOM_TRUTH).and_then(|(calls, _)| {
            calls.lines().rev().find_map(|line| {
                let mut files = self.manifest.inventory.files.iter();
                files.find_map(|file| {
                    Some((&file.path, line.strip_prefix(&file.path)?.strip_prefix(':')?.split_once(':')?.0))
                })
            })
        });
        match place {
            Some((path, line)) => anyhow::anyhow!(
                "{path}:{line}: an operand of `and` or `or` has a custom truth type, whose `__bool__` a probe would \
                 call once too often; write `Bool(…)` around it"
            ),
            None => anyhow::anyhow!("{suite} does not compile with the instrumented sources:\n{}", output.trim_end()),
        }
    }
}

/// `mojo run` exits with 1 in both cases, and only its last words tell them apart.
fn did_not_compile(output: &str) -> bool {
    output.lines().next_back().is_some_and(|last| last.contains("mojo: error: ") && !last.contains("error: execution"))
}

/// `None` if it had to be killed.
fn wait(child: &mut Child, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    while started.elapsed() < timeout {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    child.kill()?;
    child.wait().map(|_| None)
}

fn drain<T: Send + 'static>(read: impl FnOnce(&mut Tail) -> T + Send + 'static) -> Receiver<(T, String)> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut tail = Tail::default();
        let result = read(&mut tail);
        sender.send((result, tail.text())).ok();
    });
    receiver
}
