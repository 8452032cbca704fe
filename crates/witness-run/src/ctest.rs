//! Judges a command as CTest does.

use anyhow::{Context, Result, ensure};
use regex::bytes::Regex;

use super::resolved::ResolvedTest;
use super::session::Attempt;
use super::{Action, CtestRules, Rules};

pub fn check(properties: &CtestRules, rules: Rules) -> Result<()> {
    for pattern in
        [&properties.pass_patterns, &properties.fail_patterns, &properties.skip_patterns].into_iter().flatten()
    {
        compile(pattern, rules).with_context(|| format!("cannot use the pattern `{pattern}`"))?;
    }
    Ok(())
}

fn compile(pattern: &str, rules: Rules) -> Result<Regex> {
    let translated = match rules {
        Rules::Current => translate(pattern)?,
        Rules::BeforeFormat3 => translate_loosely(pattern),
    };
    Ok(Regex::new(&translated)?)
}

/// CMake's dialect works on bytes. A dot matches a newline, and braces are plain. A backslash makes any character
/// plain, but between brackets it stands for itself.
fn translate(pattern: &str) -> Result<String> {
    let plain = |byte: u8| format!("\\x{byte:02x}");
    let (mut translated, mut bytes, mut can_repeat) = ("(?s-u)".to_owned(), pattern.bytes().peekable(), false);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => translated += &plain(bytes.next().context("it ends with a backslash")?),
            b'[' => {
                translated += if bytes.next_if_eq(&b'^').is_some() { "[^" } else { "[" };
                translated.extend(bytes.next().map(plain));
                loop {
                    match bytes.next().context("its `[` is never closed")? {
                        b']' => break,
                        b'-' if bytes.peek() != Some(&b']') => translated.push('-'),
                        member => translated += &plain(member),
                    }
                }
                translated.push(']');
            }
            b'*' | b'+' | b'?' => {
                ensure!(can_repeat, "CTest finds nothing for its `{}` to repeat", char::from(byte));
                translated.push(byte.into());
            }
            b'^' | b'$' | b'.' | b'(' | b')' | b'|' => translated.push(byte.into()),
            other => translated += &plain(other),
        }
        can_repeat = !b"*+?(|".contains(&byte);
    }
    Ok(translated)
}

/// Formats 1 and 2 left brackets and repeats to Rust's dialect.
fn translate_loosely(pattern: &str) -> String {
    let (mut translated, mut characters) = ("(?s)".to_owned(), pattern.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => translated += &regex::escape(&characters.next().unwrap_or('\\').to_string()),
            '{' | '}' => translated.extend(['\\', character]),
            other => translated.push(other),
        }
    }
    translated
}

/// A command that has exited, as CTest sees it.
pub struct Finished<'a> {
    properties: &'a CtestRules,
    rules: Rules,
    status: i32,
    output: Vec<u8>,
    is_output_cut: bool,
}

impl<'a> Finished<'a> {
    pub fn new(properties: &'a CtestRules, resolved: &ResolvedTest, status: i32, attempt: &Attempt) -> Self {
        let (rules, printed) = (resolved.rules, &attempt.interleaved);
        let (output, is_output_cut) = match (rules, &resolved.test.action) {
            // The tags are there only because witness asked for them.
            (Rules::Current, Action::Case { framework, .. }) => {
                (as_lines(framework.readable(printed.text()).as_bytes()), printed.dropped > 0)
            }
            (Rules::Current, _) => (as_lines(&printed.bytes), printed.dropped > 0),
            (Rules::BeforeFormat3, _) => (attempt.printed().into_bytes(), false),
        };
        Self { properties, rules, status, output, is_output_cut }
    }

    fn first_match(&self, patterns: &'a [String]) -> Option<&'a String> {
        patterns.iter().find(|pattern| compile(pattern, self.rules).is_ok_and(|found| found.is_match(&self.output)))
    }

    /// Why it counts as skipped, if it does.
    pub fn skipped(&self) -> Option<&'static str> {
        let CtestRules { skip_status, skip_patterns, error_status, .. } = self.properties;
        let is_skipped = *skip_status == Some(self.status) || self.first_match(skip_patterns).is_some();
        is_skipped.then_some(if error_status.is_some() { "Meson would skip it" } else { "CTest would skip it" })
    }

    /// Why it has failed, if it has.
    pub fn fault(&self) -> Option<String> {
        let CtestRules { pass_patterns, fail_patterns, will_fail, error_status, .. } = self.properties;
        if self.is_output_cut && self.properties.has_patterns() {
            return Some("it printed too much for its output to be matched".to_owned());
        }
        let fault = if let Some(pattern) = self.first_match(fail_patterns) {
            Some(format!("its output matches `{pattern}`"))
        } else if let Some(pattern) = pass_patterns.first() {
            self.first_match(pass_patterns).is_none().then(|| format!("its output does not match `{pattern}`"))
        } else {
            (self.status != 0).then(|| format!("it exited with status {}", self.status))
        };
        if !will_fail || *error_status == Some(self.status) {
            return fault;
        }
        let mark = if error_status.is_some() { "should_fail" } else { "WILL_FAIL" };
        fault.is_none().then(|| format!("it succeeded, and is marked {mark}"))
    }
}

/// CTest reads lines, which end at a newline or a zero byte, and puts a plain newline after each.
fn as_lines(printed: &[u8]) -> Vec<u8> {
    let mut lines = Vec::new();
    for line in printed.split_inclusive(|byte| b"\n\0".contains(byte)) {
        let line = line.strip_suffix(b"\n").or(line.strip_suffix(b"\0")).unwrap_or(line);
        let end = line.iter().rposition(|&byte| byte != b'\r').map_or(0, |last| last + 1);
        lines.extend(&line[..end]);
        lines.push(b'\n');
    }
    lines
}
