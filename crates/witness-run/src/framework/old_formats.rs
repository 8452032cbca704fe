//! How cases were selected and judged in formats 1 and 2, whose archives must replay with their signed results.

use super::{Report, catch2, spaced_lines, unity};
use crate::Framework;

pub fn selecting(framework: Framework, name: &str, index: u32) -> Vec<String> {
    match framework {
        Framework::Unity | Framework::Cmocka | Framework::CppUTest => Vec::new(),
        Framework::GoogleTest => vec![format!("--gtest_filter={name}"), "--gtest_color=no".to_owned()],
        Framework::Catch2 => vec![catch2::escaped(name)],
        Framework::Doctest => {
            let place = u64::from(index) + 1;
            vec![format!("--first={place}"), format!("--last={place}"), "--no-colors".to_owned()]
        }
    }
}

/// Only the summary on the console was read.
pub fn report(framework: Framework, stdout: &str) -> Report {
    let has_line = |is_it: fn(&str) -> bool| spaced_lines(stdout).any(|line| is_it(&line));
    let starts_line = |start: &str| spaced_lines(stdout).any(|line| line.starts_with(start));
    match framework {
        Framework::Unity => unity::report(stdout),
        Framework::GoogleTest if starts_line("[ SKIPPED ] 1 test") && starts_line("[ PASSED ] 0 tests") => {
            Report::Skipped
        }
        Framework::GoogleTest if has_line(|line| line.ends_with("[ PASSED ] 1 test.")) => Report::Held,
        Framework::Catch2 => match catch2::summary(stdout) {
            Report::Failed => Report::Held,
            other => other,
        },
        Framework::Doctest if has_line(|line| line == "[doctest] Status: SUCCESS!") => Report::Held,
        Framework::GoogleTest | Framework::Doctest | Framework::Cmocka | Framework::CppUTest => Report::Silent,
    }
}
