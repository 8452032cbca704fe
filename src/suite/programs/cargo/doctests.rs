//! Has rustdoc build each documentation test, and keeps the programs.
//!
//! rustdoc deletes a program once its runner ends, and does not tell the runner the test's name. So witness is the
//! runner: it copies the program, and writes the copy's name into rustdoc's own log, just after the test's.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use witness_core::model::{FILTERED_OUT, NotRun, sha256_hex};

use crate::suite::programs::{Program, Role};
use witness_io::files;
use witness_run::{Ending, Expect, ProcessGroup, TestSpec};
use witness_wasm::unplace;

const FOLDER_VARIABLE: &str = "WITNESS_DOCTESTS";
const LOG: &str = "rustdoc.log";
const KEPT: &str = "kept as ";
/// The crate that rustdoc makes of each example.
const CRATE: &str = "rust_out";

#[derive(Default)]
pub struct Collected {
    pub programs: Vec<Program>,
    pub not_run: Vec<NotRun>,
    pub skipped: Vec<TestSpec>,
    /// The files that hold the examples.
    pub files: BTreeSet<PathBuf>,
    /// All that cargo printed on standard output.
    pub messages: String,
}

/// What witness does as rustdoc's runner.
pub fn keep(program: &Path) -> Result<()> {
    let folder = PathBuf::from(std::env::var_os(FOLDER_VARIABLE).context("only witness itself passes this flag")?);
    // An example's own code claims the first lines of the file that it is written in.
    let bytes = unplace(&files::read(program)?, |path| path.first().is_some_and(|first| first == CRATE))?;
    let name = sha256_hex(&bytes) + ".wasm";
    files::write(&folder.join(&name), bytes)?;
    Ok(write!(File::options().append(true).open(folder.join(LOG))?, "{KEPT}{name} ")?)
}

/// `cargo_test` gives a `cargo test` that chooses no targets. With `is_plain`, nothing is inlined into the examples.
pub fn collect(
    cargo_test: impl Fn() -> Command,
    target: &str,
    is_plain: bool,
    filter: &[String],
    scratch: &Path,
) -> Result<Collected> {
    let mut cargo = cargo_test();
    let _group = ProcessGroup::of(&mut cargo)?;
    let witness = std::env::current_exe().context("cannot find witness's own program")?;
    // cargo splits the runner at spaces, so its folder goes on the path.
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths([witness.with_file_name("")].into_iter().chain(std::env::split_paths(&inherited)))?;
    let runner = format!("CARGO_TARGET_{}_RUNNER", target.to_uppercase().replace(['-', '.'], "_"));
    cargo.env("PATH", path).env(FOLDER_VARIABLE, scratch);
    cargo.env(runner, format!("{} test --keep-doctest", files::file_name(&witness)));
    // Generic code is compiled into the example, and rustdoc leaves debug information out.
    let flags: &[&str] = if is_plain { &["-Cdebuginfo=2", "-Cno-prepopulate-passes"] } else { &["-Cdebuginfo=2"] };
    let configured = std::env::var("CARGO_BUILD_RUSTDOCFLAGS").unwrap_or_default();
    cargo.env("CARGO_BUILD_RUSTDOCFLAGS", configured + " " + &flags.join(" "));
    for (variable, separator) in [("RUSTDOCFLAGS", " "), ("CARGO_ENCODED_RUSTDOCFLAGS", "\x1f")] {
        cargo.envs(std::env::var(variable).map(|own| (variable, own + separator + &flags.join(separator))));
    }
    // With --show-output, rustdoc does not merge the examples into one program.
    cargo.args(["--doc", "--", "--test-threads=1", "--show-output", "--format=pretty"]);
    let is_about_output = |word: &&String| {
        ["--nocapture", "--no-capture", "--show-output", "--test-threads="].iter().any(|flag| word.starts_with(flag))
    };
    cargo.args(filter.iter().filter(|word| !is_about_output(word)));
    let log = File::options().append(true).create_new(true).open(scratch.join(LOG))?;
    let output = cargo.stdout(log).stderr(Stdio::piped()).output().context("cannot start cargo")?;
    let messages = String::from_utf8_lossy(&files::read(&scratch.join(LOG))?).into_owned();

    let (mut collected, mut expected_failures) = (Collected::default(), 0);
    let mut reported = BTreeSet::new();
    for line in messages.lines() {
        let Some((name, result)) = line.strip_prefix("test ").and_then(|line| line.split_once(" ... ")) else {
            continue;
        };
        let Some((file, _)) = name.split_once(" - ") else { continue };
        collected.files.insert(file.into());
        reported.insert(without_mode(name));
        match result.strip_prefix(KEPT).and_then(|rest| rest.split_once(' ')) {
            Some((kept, result)) => {
                // The runner succeeded, so only a `should_panic` example can have failed.
                let should_panic = result != "ok";
                expected_failures += usize::from(should_panic);
                let expect =
                    Expect { ending: if should_panic { Ending::Panic } else { Ending::Success }, stdout: None };
                let name = name.replace('\\', "/");
                let role = Role::Commands(vec![TestSpec { name: name.clone(), expect, ..TestSpec::default() }]);
                collected.programs.push(Program { path: scratch.join(kept), name, role });
            }
            None if result.starts_with("ignored") => collected.leave_out(name, "it is marked `ignore`"),
            None if name.contains(") - compile") && result == "ok" => {
                collected.not_run.push(NotRun::new(name, "it is only compiled"));
            }
            None if result == "ok" => collected.leave_out(name, "it runs on the host"),
            None => {
                let name = without_mode(name);
                let said = messages.split_once(&format!("---- {name} stdout ----\n")).map_or("", |(_, rest)| rest);
                let said =
                    said.split("\n---- ").next().unwrap_or_default().split("\nfailures:").next().unwrap_or_default();
                bail!(
                    "the documentation test `{name}` fails when it is built for {target}; --skip leaves it out\n{said}"
                );
            }
        }
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let is_expected = output.status.success() || expected_failures > 0 && !said.contains("could not compile");
    ensure!(
        is_expected || said.contains("no library targets"),
        "cargo could not build the documentation tests\n{said}"
    );
    if messages.lines().any(|line| line.starts_with("test result: ") && !line.contains("; 0 filtered out")) {
        for name in list(cargo_test())?.lines().filter_map(|line| line.strip_suffix(": test")) {
            if !reported.contains(name) {
                collected.skipped.push(TestSpec::skipped(&name.replace('\\', "/"), FILTERED_OUT));
            }
        }
    }
    Ok(Collected { messages, ..collected })
}

impl Collected {
    fn leave_out(&mut self, name: &str, reason: &str) {
        self.not_run.push(NotRun::new(name, reason));
        self.skipped.push(TestSpec::skipped(&name.replace('\\', "/"), reason));
    }
}

/// A name without the ` - compile` or ` - compile fail` that follows it in a run.
fn without_mode(name: &str) -> &str {
    name.rfind(") - ").map_or(name, |end| &name[..=end])
}

/// rustdoc's list of all examples. A run only counts those that its filter leaves out.
fn list(mut cargo: Command) -> Result<String> {
    let _group = ProcessGroup::of(&mut cargo)?;
    cargo.args(["--doc", "--", "--list", "--show-output"]).stderr(Stdio::piped());
    let output = cargo.output().context("cannot start cargo")?;
    ensure!(output.status.success(), "cargo could not list the documentation tests ({})", output.status);
    String::from_utf8(output.stdout).context("the list of documentation tests is not UTF-8")
}
