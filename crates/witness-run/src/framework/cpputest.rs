//! CppUTest. A case is named `Group.name`.

use anyhow::{Result, ensure};

use super::{Ask, Listed, Report};
use crate::Environment;

/// The options that choose cases or the form of output. Each takes a value, joined to it or as the next argument.
const CHOOSING: [&str; 13] = ["-g", "-n", "-t", "-sg", "-sn", "-st", "-xg", "-xn", "-xt", "-xsg", "-xsn", "-xst", "-o"];
/// A part of its summary.
pub const FILTERED_OUT: &str = " filtered out, ";

/// The names stand on one line, after whatever `main` prints first.
pub fn list(ask: Ask) -> Result<Vec<Listed>> {
    let listing = ask(&["-ln"])?.stdout;
    ensure!(!listing.contains(FILTERED_OUT), "it does not pass its arguments on to CppUTest");
    let is_name = |word: &str| word.split('.').filter(|part| !part.is_empty()).count() == 2;
    let line = listing.lines().rfind(|line| !line.trim().is_empty() && line.split_whitespace().all(is_name));
    let case = |name: &str| Listed { name: name.to_owned(), index: 0, is_disabled: false };
    Ok(line.unwrap_or_default().split_whitespace().map(case).collect())
}

/// Filters of one kind add up, so those that are there must go.
pub fn select_all(environment: &mut Environment) {
    let mut given = std::mem::take(&mut environment.args).into_iter();
    while let Some(argument) = given.next() {
        if CHOOSING.contains(&argument.as_str()) {
            given.next();
        } else if !CHOOSING.iter().chain(&["TEST(", "IGNORE_TEST("]).any(|start| argument.starts_with(start)) {
            environment.args.push(argument);
        }
    }
}

pub fn select(name: &str, environment: &mut Environment) {
    select_all(environment);
    let (group, case) = name.split_once('.').unwrap_or(("", name));
    environment.args.extend(["-sg", group, "-sn", case].map(str::to_owned));
}

/// Reads summaries such as `OK (3 tests, 1 ran, 2 checks, 0 ignored, 2 filtered out, 0 ms)`. `-r` prints several.
pub fn report(stdout: &str) -> Report {
    let summaries: Vec<&str> = stdout.lines().filter(|line| line.contains(FILTERED_OUT)).collect();
    let all_have = |parts: [&str; 2]| summaries.iter().all(|line| parts.iter().all(|part| line.contains(part)));
    if summaries.is_empty() {
        Report::Silent
    } else if summaries.iter().any(|line| !line.contains("OK (")) {
        Report::Failed
    } else if all_have([", 1 ran,", ", 0 ignored,"]) {
        Report::Held
    } else if all_have([", 0 ran,", ", 1 ignored,"]) {
        Report::Skipped
    } else {
        Report::Silent
    }
}
