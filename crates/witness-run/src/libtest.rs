//! The command line and the output of Rust's test binaries.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use witness_core::model::{FILTERED_OUT, TestResult};

use super::{Action, Environment, TestSpec};

pub const CANNOT_PANIC: &str = "libtest cannot run a #[should_panic] test on WebAssembly";

/// Runs one test alone. A panic aborts, so output that libtest captured would be lost.
pub fn arguments(name: &str) -> Vec<String> {
    ["--exact", "--nocapture", "--include-ignored", "--", name].map(String::from).into()
}

/// How to leave a test out. libtest splits a documentation test's filter at spaces, so only its last word serves.
pub fn skipping(name: &str) -> String {
    match name.rsplit_once(" (line ") {
        Some((start, _)) => format!("skip it with `-- --skip {}`", start.rsplit(' ').next().unwrap_or(start)),
        None => format!("skip it with `-- --skip {name}`"),
    }
}

/// For a test that exited with 0, which says little: libtest may have skipped it, and a test may call `exit` itself.
pub fn verdict(stdout: &str) -> (TestResult, Option<String>) {
    let summary = stdout.lines().rfind(|line| !line.is_empty()).and_then(|line| line.strip_prefix("test result: ok. "));
    let failed = |reason: &str| (TestResult::Failed, Some(reason.to_owned()));
    match summary {
        Some(counts) if counts.starts_with("1 passed;") => (TestResult::Passed, None),
        Some(counts) if counts.starts_with("0 passed; 0 failed; 1 ignored;") => {
            (TestResult::Ignored, Some(CANNOT_PANIC.to_owned()))
        }
        Some(_) => failed("the binary has no test of this name"),
        None => failed("it exited before the test ended"),
    }
}

/// An environment in which the binary lists those of the tests that `args` select that are not `#[should_panic]`.
pub fn listing_ordinary(environment: &Environment, args: &[String]) -> Environment {
    let flags = ["--list", "-Zunstable-options", "--exclude-should-panic"].map(String::from);
    let mut listing = Environment { args: [&flags, args].concat(), ..environment.clone() };
    listing.env.insert("RUSTC_BOOTSTRAP".to_owned(), "1".to_owned());
    listing
}

/// Every test. Those that `environment.args` do not select are skipped. `print` runs the binary.
pub fn list(
    binary: usize,
    environment: &Environment,
    print: impl Fn(Environment) -> Result<String>,
) -> Result<Vec<TestSpec>> {
    let list =
        |args: &[String]| print(Environment { args: [&["--list".to_owned()], args].concat(), ..environment.clone() });
    let ignored = list(&["--ignored".to_owned()])?;
    ensure!(
        ignored.trim_end().ends_with(" benchmark") || ignored.trim_end().ends_with(" benchmarks"),
        "it does not answer `--list` as a Rust test binary does"
    );
    let runs_ignored = environment.args.iter().any(|arg| arg == "--ignored" || arg == "--include-ignored");
    let ignored: HashSet<&str> = names(&ignored).filter(|_| !runs_ignored).collect();
    let (all, selected) = (list(&[])?, list(&environment.args)?);
    // A harness that only mimics libtest may not know the flag.
    let ordinary = print(listing_ordinary(environment, &[])).unwrap_or_else(|_| all.clone());
    let ordinary: HashSet<&str> = names(&ordinary).collect();
    let test = |name: &str| TestSpec {
        name: name.to_owned(),
        binary,
        action: match ignored.contains(name) {
            false if !ordinary.contains(name) => Action::ShouldPanic { name: name.to_owned() },
            ignored => Action::Libtest { name: name.to_owned(), ignored },
        },
        environment: Environment { args: Vec::new(), ..environment.clone() },
        ..TestSpec::default()
    };
    let selected: HashSet<&str> = names(&selected).collect();
    let skipped = |name: &str| TestSpec { binary, ..TestSpec::skipped(name, FILTERED_OUT) };
    Ok(names(&all).map(|name| if selected.contains(name) { test(name) } else { skipped(name) }).collect())
}

pub fn names(listing: &str) -> impl Iterator<Item = &str> {
    listing.lines().filter_map(|line| line.strip_suffix(": test").or_else(|| line.strip_suffix(": benchmark")))
}
