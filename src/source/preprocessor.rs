//! Separates the arms of `#if` that were compiled from those that were not, so that each part parses.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::walk::Piece;

struct Arm {
    bytes: Range<usize>,
    lines: Range<u32>,
}

/// The file with its directives and inactive arms blanked, and each of those arms. Every byte keeps its place.
pub fn pieces(file: &[u8], lines_with_code: &BTreeSet<u32>) -> Vec<Piece> {
    let mut text = file.to_vec();
    let mut pieces = Vec::new();
    let mut groups: Vec<Vec<Arm>> = Vec::new();
    let mut lexer = Lexer::default();
    let (mut start, mut continues_directive) = (0, false);
    for (number, line) in (1..).zip(file.split_inclusive(|&byte| byte == b'\n')) {
        let bytes = start..start + line.len();
        start = bytes.end;
        let directive =
            line.trim_ascii_start().strip_prefix(b"#").filter(|_| !lexer.in_comment && !continues_directive);
        lexer.skip(line);
        if directive.is_none() && !continues_directive {
            continue;
        }
        continues_directive = lexer.in_comment || line.trim_ascii_end().ends_with(b"\\");
        blank(&mut text[bytes.clone()]);
        let Some(word) = directive.map(<[u8]>::trim_ascii_start) else { continue };

        let (opens, divides, closes) = (word.starts_with(b"if"), word.starts_with(b"el"), word.starts_with(b"endif"));
        if let Some(arm) = groups.last_mut().and_then(|arms| arms.last_mut()).filter(|_| divides || closes) {
            (arm.bytes.end, arm.lines.end) = (bytes.start, number);
        }
        groups.extend(opens.then(Vec::new));
        if let Some(arms) = groups.last_mut().filter(|_| opens || divides) {
            arms.push(Arm { bytes: bytes.end..bytes.end, lines: number..number });
        }
        for arm in groups.pop_if(|_| closes).map(|arms| inactive(arms, &text, lines_with_code)).unwrap_or_default() {
            let own = text[arm.bytes.clone()].to_vec();
            blank(&mut text[arm.bytes.clone()]);
            pieces.push(Piece { text: own, range: arm.bytes, is_inactive: true, ..Default::default() });
        }
    }
    pieces.push(Piece { text, range: 0..file.len(), ..Default::default() });
    pieces
}

/// Where no arm has code, nothing tells which was compiled. The first then stays, since it may hold a
/// brace or a function's head, unless it would add a condition to a decision.
fn inactive(mut arms: Vec<Arm>, text: &[u8], lines_with_code: &BTreeSet<u32>) -> Vec<Arm> {
    let has_code = |arm: &Arm| lines_with_code.range(arm.lines.clone()).next().is_some();
    let adds_condition = |arm: &Arm| {
        let own = text[arm.bytes.clone()].trim_ascii();
        [b"&&", b"||"].iter().any(|join| own.starts_with(*join) || own.ends_with(*join))
    };
    if !arms.iter().any(has_code) && arms.first().is_some_and(|first| !adds_condition(first)) {
        arms.remove(0);
    }
    arms.retain(|arm| !has_code(arm));
    arms
}

/// Whether `#line` gives lines of the file other numbers, so that positions in it point at other text.
pub fn is_renumbered(path: &str, file: &[u8]) -> bool {
    static LINE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?-u)^\s*#\s*(?:line\s+)?(\d+)\s*(?:"(?:.*[/\\])?(.*)")?"#).expect("valid"));
    let own = path.rsplit('/').next().unwrap_or(path).as_bytes();
    let mut is_own = true;
    (2u32..).zip(file.split(|&byte| byte == b'\n')).any(|(next, line)| {
        let Some(found) = line.trim_ascii_start().starts_with(b"#").then(|| LINE.captures(line)).flatten() else {
            return false;
        };
        is_own = found.get(2).map_or(is_own, |name| name.as_bytes() == own);
        is_own && found[1] != *next.to_string().as_bytes()
    })
}

fn blank(text: &mut [u8]) {
    text.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
}

/// The ends of the lines that close every open brace, and hold nothing else.
pub fn function_ends(text: &[u8]) -> impl Iterator<Item = usize> {
    let (mut lexer, mut end) = (Lexer::default(), 0);
    text.split_inclusive(|&byte| byte == b'\n').filter_map(move |line| {
        lexer.skip(line);
        end += line.len();
        (lexer.open_braces == 0 && !lexer.in_comment && line.trim_ascii() == b"}").then_some(end)
    })
}

/// Knows just enough to tell whether a line starts inside a comment or a block.
#[derive(Default)]
struct Lexer {
    in_comment: bool,
    open_braces: usize,
}

impl Lexer {
    fn skip(&mut self, mut line: &[u8]) {
        let mut quote = None;
        while !line.is_empty() {
            let mut length = 1;
            match (line, quote) {
                ([b'*', b'/', ..], _) if self.in_comment => (self.in_comment, length) = (false, 2),
                _ if self.in_comment => {}
                ([b'\\', _, ..], Some(_)) => length = 2,
                ([byte, ..], Some(open)) if *byte == open => quote = None,
                ([byte @ (b'"' | b'\''), ..], None) => quote = Some(*byte),
                ([b'{', ..], None) => self.open_braces += 1,
                ([b'}', ..], None) => self.open_braces = self.open_braces.saturating_sub(1),
                ([b'/', b'/', ..], None) => return,
                ([b'/', b'*', ..], None) => (self.in_comment, length) = (true, 2),
                _ => {}
            }
            line = &line[length..];
        }
    }
}
