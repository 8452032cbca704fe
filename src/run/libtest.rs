//! The command line and the output of Rust's test binaries.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use witness_core::model::TestResult;

use super::{Action, Test, World};

/// Runs one test alone. A panic aborts, so output that libtest captured would be lost.
pub fn arguments(name: &str) -> Vec<String> {
    ["--exact", "--nocapture", "--include-ignored", "--", name].map(String::from).into()
}

/// For a test that exited with 0, which says little: libtest skips `#[should_panic]` tests on Wasm, and a
/// test may call `exit` itself.
pub fn verdict(stdout: &str) -> (TestResult, Option<String>) {
    let summary = stdout.lines().rfind(|line| !line.is_empty()).and_then(|line| line.strip_prefix("test result: ok. "));
    let failed = |reason: &str| (TestResult::Failed, Some(reason.to_owned()));
    match summary {
        Some(counts) if counts.starts_with("1 passed;") => (TestResult::Passed, None),
        Some(counts) if counts.starts_with("0 passed; 0 failed; 1 ignored;") => {
            (TestResult::Ignored, Some("libtest cannot run a #[should_panic] test on WebAssembly".to_owned()))
        }
        Some(_) => failed("the binary has no test of this name"),
        None => failed("it exited before the test ended"),
    }
}

/// The tests that `world.args` select. `print` runs the binary with some arguments and gives its output.
pub fn list(binary: usize, world: &World, print: impl Fn(Vec<String>) -> Result<String>) -> Result<Vec<Test>> {
    let ignored = print(vec!["--list".to_owned(), "--ignored".to_owned()])?;
    ensure!(
        ignored.trim_end().ends_with(" benchmark") || ignored.trim_end().ends_with(" benchmarks"),
        "it does not answer `--list` as a Rust test binary does"
    );
    let runs_ignored = world.args.iter().any(|arg| arg == "--ignored" || arg == "--include-ignored");
    let ignored: HashSet<&str> = names(&ignored).filter(|_| !runs_ignored).collect();
    let selected = print(std::iter::once("--list".to_owned()).chain(world.args.iter().cloned()).collect())?;
    let test = |name: &str| Test {
        name: name.to_owned(),
        binary,
        action: Action::Libtest { name: name.to_owned(), ignored: ignored.contains(name) },
        world: World { args: Vec::new(), ..world.clone() },
        ..Test::default()
    };
    Ok(names(&selected).map(test).collect())
}

fn names(listing: &str) -> impl Iterator<Item = &str> {
    listing.lines().filter_map(|line| line.strip_suffix(": test").or_else(|| line.strip_suffix(": benchmark")))
}
