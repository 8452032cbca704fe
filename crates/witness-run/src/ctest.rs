//! Judges a command as CTest does.

use anyhow::{Context, Result};
use regex::Regex;

use super::CtestRules;

pub fn check(rules: &CtestRules) -> Result<()> {
    let mut patterns = [&rules.pass_patterns, &rules.fail_patterns, &rules.skip_patterns].into_iter().flatten();
    patterns.try_for_each(|pattern| compile(pattern).map(drop))
}

/// In CMake's dialect a dot matches a newline, braces are plain, and a backslash makes any character plain.
fn compile(pattern: &str) -> Result<Regex> {
    let (mut translated, mut characters) = ("(?s)".to_owned(), pattern.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => translated += &regex::escape(&characters.next().unwrap_or('\\').to_string()),
            '{' | '}' => translated.extend(['\\', character]),
            other => translated.push(other),
        }
    }
    Regex::new(&translated).with_context(|| format!("cannot use the pattern `{pattern}`"))
}

fn first_match<'p>(patterns: &'p [String], printed: &str) -> Option<&'p String> {
    patterns.iter().find(|pattern| compile(pattern).is_ok_and(|pattern| pattern.is_match(printed)))
}

pub fn is_skipped(rules: &CtestRules, status: i32, printed: &str) -> bool {
    rules.skip_status == Some(status) || first_match(&rules.skip_patterns, printed).is_some()
}

/// Why a command that exited has failed, if it has.
pub fn fault(rules: &CtestRules, status: i32, printed: &str) -> Option<String> {
    let fault = if let Some(pattern) = first_match(&rules.fail_patterns, printed) {
        Some(format!("its output matches `{pattern}`"))
    } else if let Some(pattern) = rules.pass_patterns.first() {
        first_match(&rules.pass_patterns, printed).is_none().then(|| format!("its output does not match `{pattern}`"))
    } else {
        (status != 0).then(|| format!("it exited with status {status}"))
    };
    if rules.will_fail { fault.is_none().then(|| "it succeeded, and is marked WILL_FAIL".to_owned()) } else { fault }
}
