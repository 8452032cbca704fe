//! Finds the assertions in the source of tests, by their spelling.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use witness_core::model::sha256_hex;

use crate::render::delta::matching::squeezed;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Comments, strings and characters.
static INERT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?s)//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'"#));
/// `fn NAME() {`, `void NAME(void) {` or `TEST(Suite, NAME) {`.
static HEAD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\w+)\s*(?:\(\s*(?:void\s*)?)?\)\s*(?:->[^{};]*)?\{"));
static ASSERTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\w*(?:(?:assert|ASSERT|EXPECT|REQUIRE|CHECK)\w*|check(?:[_A-Z]\w*)?)\s*!?\s*[(\[{]"));
/// `#[cfg(test)] mod tests {`, or a function under that attribute.
static TEST_ITEM: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"#\[cfg\((?:all\((?:[^\]]*,)?\s*)?test\b[^\]]*\][^{};]*\{"));
static PANIC_MESSAGE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?s)^should_panic\s*(?:\(\s*expected\s*)?=\s*r?#*"((?:\\.|[^"\\])*)""#));

/// All the bodies that go by one name.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// As they are written, on one line.
    pub assertions: Vec<String>,
    /// Of the text without its spacing and comments.
    pub digest: String,
    /// The `expected` of `#[should_panic]`.
    pub panic_message: Option<String>,
}

/// Adds the bodies in `source` whose name is a key of `bodies`, and gives the assertions of the test code outside them.
/// That is all of a test's file, and of any other what is under `cfg(test)`.
pub fn read(source: &str, is_test_file: bool, bodies: &mut HashMap<&str, Option<Body>>) -> Vec<String> {
    // What is blanked keeps its length, so that places in the two texts agree.
    let code = INERT.replace_all(source, |found: &Captures| " ".repeat(found[0].len()));
    let (mut outside, mut read_to) = (Vec::new(), 0);
    for head in HEAD.captures_iter(&code) {
        let Some(body) = bodies.get_mut(&head[1]) else { continue };
        let (name, start) = (head.get_match().start(), head.get_match().end());
        let Some(end) = closing(&code, start) else { break };
        outside.push(read_to..name);
        read_to = read_to.max(end);

        let body = body.get_or_insert_default();
        body.assertions.extend(assertions(source, &code, start..end));
        let uncommented = INERT.replace_all(&source[start..end], |found: &Captures| {
            if found[0].starts_with('/') { String::new() } else { found[0].to_owned() }
        });
        body.digest = sha256_hex(format!("{}{}", body.digest, unformatted(&uncommented)));
        let attributes = code[..name].rfind(['{', '}', ';']).unwrap_or(0);
        if let Some(at) = code[attributes..name].find("should_panic")
            && let Some(found) = PANIC_MESSAGE.captures(&source[attributes + at..name])
        {
            body.panic_message.get_or_insert_default().push_str(&found[1]);
        }
    }
    outside.push(read_to..code.len());

    let test_code = if is_test_file { Vec::from_iter(std::iter::once(0..code.len())) } else { test_items(&code) };
    let mut loose = Vec::new();
    for item in test_code {
        let shared = outside.iter().map(|gap| gap.start.max(item.start)..gap.end.min(item.end));
        loose.extend(shared.filter(|part| !part.is_empty()).flat_map(|part| assertions(source, &code, part)));
    }
    loose
}

fn test_items(code: &str) -> Vec<Range<usize>> {
    let (mut items, mut next) = (Vec::new(), 0);
    while let Some(head) = TEST_ITEM.find_at(code, next) {
        next = closing(code, head.end()).unwrap_or(code.len());
        items.push(head.end()..next);
    }
    items
}

fn assertions(source: &str, code: &str, Range { start: mut next, end }: Range<usize>) -> Vec<String> {
    let mut all = Vec::new();
    while let Some(found) = ASSERTION.find_at(&code[..end], next) {
        next = closing(&code[..end], found.end()).map_or(end, |closing| closing + 1);
        all.push(source[found.start()..next].split_whitespace().collect::<Vec<_>>().join(" "));
    }
    all
}

/// The code between the fences of Rust's documentation comments.
pub fn examples(source: &str) -> String {
    let (mut code, mut is_inside) = (String::new(), false);
    for line in source.lines().map(str::trim_start) {
        let Some(text) = line.strip_prefix("///").or(line.strip_prefix("//!")) else { continue };
        if text.trim_start().starts_with("```") {
            is_inside = !is_inside;
        } else if is_inside {
            code.extend([text, "\n"]);
        }
    }
    code
}

/// Where the bracket just before `start` is closed.
fn closing(code: &str, start: usize) -> Option<usize> {
    let mut depth = 1;
    let length = code[start..].bytes().position(|byte| {
        depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
        depth == 0
    });
    Some(start + length?)
}

/// Without a formatter's spaces and last commas.
fn unformatted(text: &str) -> String {
    squeezed(text).replace(",)", ")").replace(",]", "]").replace(",}", "}")
}

/// The assertions of `ours` that `theirs` does not have.
pub fn not_in<'a>(ours: &[String], theirs: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let mut left: HashMap<String, usize> = HashMap::new();
    for text in theirs {
        *left.entry(unformatted(text)).or_default() += 1;
    }
    let mut lacking = Vec::new();
    for text in ours {
        match left.get_mut(&unformatted(text)) {
            Some(count) if *count > 0 => *count -= 1,
            _ => lacking.push(text.clone()),
        }
    }
    lacking
}

/// `both` of `tests::both`, and `Both` of `Suite.Both`.
pub fn own_name(test: &str) -> &str {
    test.rsplit([':', '.']).next().unwrap_or(test)
}
