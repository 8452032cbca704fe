//! GoogleTest. It writes XML and JSON only to a file, so this reads the lines that it prints around each case.

use anyhow::Result;

use super::{Ask, Listed, Report};
use crate::Environment;

const STARTS: &str = "[ RUN      ] ";
const HELD: &str = "[       OK ] ";
const SKIPPED: &str = "[  SKIPPED ] ";
const FAILED: &str = "[  FAILED  ] ";
const SUMMARY: &str = "[  PASSED  ] ";

/// A suite's name ends with a dot, and its cases are indented below it. Parameters follow as comments.
pub fn list(ask: Ask) -> Result<Vec<Listed>> {
    let listing = ask(&["--gtest_list_tests"])?.stdout;
    let (mut cases, mut suite) = (Vec::new(), None);
    for line in listing.lines().map(|line| line.split("  # ").next().unwrap_or(line)) {
        match (line.strip_prefix("  "), suite) {
            (Some(case), Some(suite)) => {
                let name = format!("{suite}{case}");
                let is_disabled = name.split(['.', '/']).any(|part| part.starts_with("DISABLED_"));
                cases.push(Listed { name, index: 0, is_disabled });
            }
            _ => suite = Some(line).filter(|line| line.ends_with('.') && !line.contains(' ')),
        }
    }
    Ok(cases)
}

pub fn select(name: &str, environment: &mut Environment) {
    // Brief output leaves out the lines of a case that passes.
    environment.args.retain(|argument| !argument.starts_with("--gtest_brief"));
    environment.env.remove("GTEST_BRIEF");
    environment.args.extend([format!("--gtest_filter={name}"), "--gtest_color=no".to_owned()]);
}

pub fn report(name: &str, stdout: &str) -> Report {
    // What a case prints may not end its line, so a mark can stand anywhere in one.
    let marks = |mark: &str| stdout.split(mark).skip(1).any(|rest| rest.split_whitespace().next() == Some(name));
    let Some((_, summary)) = stdout.split_once(SUMMARY) else { return Report::Silent };
    // The summary also names a failure in the set-up or the tear-down, which `main` may not return.
    if summary.contains(FAILED) {
        Report::Failed
    } else if marks(SKIPPED) {
        Report::Skipped
    } else if !summary.starts_with("1 test.") {
        Report::Silent
    } else if marks(HELD) {
        Report::Held
    } else if !marks(STARTS) && stdout.contains("Skipped") {
        Report::NeverStarted
    } else {
        Report::Silent
    }
}
