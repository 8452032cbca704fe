//! Finds `// verifies: REQ-1, REQ-2` in a text, and what stands below it.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^[ \t\x{feff}]*(?://[/!]?|/\*[*!]?|\*|#)[ \t]*verifies:([^\n]*)").expect("the pattern is valid")
});
/// A comment, a string, a character, a word, or a mark.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|\w+|\S"#).expect("the pattern is valid")
});

#[derive(Debug)]
pub struct Comment {
    pub line: u64,
    pub ids: Vec<String>,
    /// The tokens from the comment to the start of the next body, such as `void test_pump ( void )`.
    pub head: Vec<String>,
    /// The lines of those.
    pub lines: RangeInclusive<u64>,
}

pub fn find(text: &str) -> Vec<Comment> {
    let line_at = |offset: usize| memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() as u64 + 1;
    let mut comments = Vec::new();
    for found in COMMENT.captures_iter(text) {
        let (whole, [list]) = found.extract();
        let mut start = found.get_match().end();
        // The rest of a block comment is no code.
        if !whole.contains("//") && !whole.contains("*/") && whole.contains('*') {
            start += text[start..].find("*/").map_or(0, |close| close + 2);
        }
        let (head, length) = head_of(&text[start..]);
        let ids = list.split("*/").next().unwrap_or(list).split(',').map(str::trim).filter(|id| !id.is_empty());
        let line = line_at(found.get_match().end());
        let lines = line + 1..=line_at(start + length);
        comments.push(Comment { line, ids: ids.map(str::to_owned).collect(), head, lines });
    }
    comments
}

/// With its length in bytes. Braces in an attribute or among arguments start no body.
fn head_of(code: &str) -> (Vec<String>, usize) {
    let (mut head, mut depth) = (Vec::new(), 0u32);
    for token in TOKEN.find_iter(code) {
        match token.as_str() {
            "{" | "}" | ";" if depth == 0 => return (head, token.start()),
            "(" | "[" => depth += 1,
            ")" | "]" => depth = depth.saturating_sub(1),
            comment if comment.starts_with("//") || comment.starts_with("/*") => continue,
            _ => {}
        }
        head.push(token.as_str().to_owned());
    }
    (head, code.len())
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn a_comment_reaches_to_the_start_of_the_next_body() {
        let cases = [
            ("// verifies: A, B\n#[case(P { a: \";\" })]\n\n// }\nfn f() {", &["A", "B"][..], 2..=5, ") ] fn f ( )"),
            ("/* verifies: A */\r\nvoid f(void)\r\n{", &["A"], 2..=3, "void f ( void )"),
            ("/**\n * verifies: A 1\n * It's; here\n */\nTEST(G, n) {", &["A 1"], 3..=5, "TEST ( G , n )"),
            ("  /// verifies:A,\nint x;\nvoid f() {", &["A"], 2..=2, "int x"),
        ];
        for (text, ids, lines, head) in cases {
            let [comment] = &find(text)[..] else { panic!("{text}") };
            assert_eq!(comment.ids, ids, "{text}");
            assert_eq!(comment.lines, lines, "{text}");
            assert!(comment.head.join(" ").ends_with(head), "{comment:?}");
        }
    }

    #[test]
    fn prose_is_no_link() {
        assert!(find("// This verifies: A\n// Verifies: that it ends\nf(); // verifies: A\n").is_empty());
    }
}
