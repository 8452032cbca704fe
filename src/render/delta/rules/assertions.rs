//! Finds the assertions in a test's own body. It reads spelling, which can add a line to a delta and never hides one.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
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
    LazyLock::new(|| pattern(r"\w*(?:assert|ASSERT|EXPECT|REQUIRE|CHECK|check)\w*\s*!?\s*[(\[{]"));

/// All the bodies that go by one name.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// As they are written, on one line.
    pub assertions: Vec<String>,
    /// Of the text without its spacing, by which a renamed test is known.
    pub digest: String,
}

/// Adds the bodies in `source` whose name is a key of `bodies`.
pub fn read(source: &str, bodies: &mut HashMap<&str, Option<Body>>) {
    // What is blanked keeps its length, so that places in the two texts agree.
    let code = INERT.replace_all(source, |found: &regex::Captures| " ".repeat(found[0].len()));
    for head in HEAD.captures_iter(&code) {
        let Some(body) = bodies.get_mut(&head[1]) else { continue };
        let start = head.get_match().end();
        let Some(end) = closing(&code, start) else { return };
        let body = body.get_or_insert_default();
        let mut next = start;
        while let Some(found) = ASSERTION.find_at(&code[..end], next) {
            next = closing(&code[..end], found.end()).map_or(end, |closing| closing + 1);
            body.assertions.push(source[found.start()..next].split_whitespace().collect::<Vec<_>>().join(" "));
        }
        body.digest = sha256_hex(format!("{}{}", body.digest, squeezed(&source[start..end])));
    }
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

impl Body {
    /// The assertions that `other` does not have. A formatter's spaces and last commas do not count.
    pub fn assertions_not_in(&self, other: &Self) -> Vec<&str> {
        let key = |text: &String| squeezed(text).replace(",)", ")").replace(",]", "]").replace(",}", "}");
        let mut left: HashMap<String, usize> = HashMap::new();
        for text in &other.assertions {
            *left.entry(key(text)).or_default() += 1;
        }
        let mut lacking = Vec::new();
        for text in &self.assertions {
            match left.get_mut(&key(text)) {
                Some(count) if *count > 0 => *count -= 1,
                _ => lacking.push(text.as_str()),
            }
        }
        lacking
    }
}

/// `both` of `tests::both`, and `Both` of `Suite.Both`.
pub fn own_name(test: &str) -> &str {
    test.rsplit([':', '.']).next().unwrap_or(test)
}
