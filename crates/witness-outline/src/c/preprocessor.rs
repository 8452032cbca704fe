//! Reads the directives, and separates the arms of `#if` that were compiled from the rest, so that each part parses.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::parse::{Builder, Piece, one_line};
use crate::{Configuration, Import, Language, Predicate, Region};

static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s-u)^\s*#\s*(\w*)(.*)").expect("valid"));
static NOISE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s-u)\\\r?\n|/\*.*?\*/|//[^\n]*").expect("valid"));

struct Arm {
    bytes: Range<usize>,
    lines: Range<u32>,
    /// Its own expression.
    test: String,
    text: String,
    /// It is `#ifndef NAME`, and defines `NAME` at once.
    is_include_guard: bool,
}

/// The file with its directives and inactive arms blanked, and each of those arms. Every byte keeps its place.
pub fn pieces(builder: &mut Builder, lines_with_code: &BTreeSet<u32>) -> Vec<Piece> {
    let mut text = builder.file.to_vec();
    let (mut pieces, mut groups) = (Vec::new(), Vec::<Vec<Arm>>::new());
    for bytes in directives(builder.file) {
        let whole = NOISE.replace_all(&builder.file[bytes.clone()], &b" "[..]);
        blank(&mut text[bytes.clone()]);
        let Some(parts) = DIRECTIVE.captures(&whole) else { continue };
        let (word, rest, at) = (one_line(&parts[1]), one_line(&parts[2]), builder.point(bytes.start));
        let (opens, divides) = (word.starts_with("if"), word.starts_with("el"));
        if let Some(arm) = groups.last_mut().and_then(|arms| arms.last_mut()).filter(|_| divides || word == "endif") {
            (arm.bytes.end, arm.lines.end) = (bytes.start, at.line);
        }
        groups.extend(opens.then(Vec::new));
        match word.as_str() {
            _ if (opens || divides)
                && let Some(arms) = groups.last_mut() =>
            {
                let test = match word.as_str() {
                    "else" => "1".to_owned(),
                    _ if word.ends_with("ndef") => format!("!defined {rest}"),
                    _ if word.ends_with("def") => format!("defined {rest}"),
                    _ => rest.clone(),
                };
                let text = match arms.first() {
                    Some(first) if word == "else" => format!("#else of {}", first.text),
                    _ => format!("#{word} {rest}"),
                };
                arms.push(Arm {
                    bytes: bytes.end..bytes.end,
                    lines: at.line..at.line,
                    test,
                    text,
                    is_include_guard: false,
                });
            }
            "endif" => {
                for arm in groups.pop().map(|arms| close(builder, arms, &text, lines_with_code)).unwrap_or_default() {
                    let own = text[arm.clone()].to_vec();
                    blank(&mut text[arm.clone()]);
                    pieces.push(Piece { text: own, range: arm, is_inactive: true, ..Default::default() });
                }
            }
            "define" => {
                let (name, value) = rest.split_at(
                    rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(rest.len()),
                );
                if let [arms] = &mut groups[..]
                    && let [only] = &mut arms[..]
                    && value.is_empty()
                {
                    only.is_include_guard |= only.test == format!("!defined {name}");
                }
                let is_certain = groups.iter().flatten().all(|arm| arm.is_include_guard);
                // Without parentheses, the text around a use could bind a part of it.
                let is_whole =
                    !value.starts_with('(') && (value.trim_start().starts_with('(') || !value.trim().contains(' '));
                builder
                    .outline
                    .constants
                    .push((name.to_owned(), Some(value.to_owned()).filter(|_| is_certain && is_whole)));
                builder.outline.definitions.push((name.to_owned(), value.to_owned()));
            }
            "undef" => builder.outline.constants.push((rest, None)),
            "include" => builder.outline.imports.extend(rest.split('"').nth(1).map(|name| Import {
                at,
                candidates: ["", "include/", "../include/"].map(|folder| format!("{folder}{name}")).into(),
            })),
            _ => {}
        }
    }
    pieces.push(Piece { text, range: 0..builder.file.len(), ..Default::default() });
    if builder.language == Language::C { pieces.into_iter().flat_map(divide).collect() } else { pieces }
}

/// Each directive, with the lines that continue it.
pub fn directives(file: &[u8]) -> Vec<Range<usize>> {
    let (mut found, mut lexer) = (Vec::<Range<usize>>::new(), Lexer::default());
    let (mut end, mut continues) = (0, false);
    for line in lines(file) {
        let starts = !continues && !lexer.in_comment && line.trim_ascii_start().starts_with(b"#");
        found.extend(starts.then_some(end..end));
        end += line.len();
        lexer.skip(line);
        if let Some(directive) = found.last_mut().filter(|_| starts || continues) {
            directive.end = end;
            continues = lexer.in_comment || line.trim_ascii_end().ends_with(b"\\");
        }
    }
    found
}

/// Makes a region of each arm of a group, and gives the bytes of those that are to be parsed apart.
///
/// Where no arm has code, nothing tells which was compiled. The first that can be then stays, since it may hold a
/// brace or a function's head, unless it would add a condition to a decision.
fn close(builder: &mut Builder, arms: Vec<Arm>, text: &[u8], lines_with_code: &BTreeSet<u32>) -> Vec<Range<usize>> {
    let has_code = |arm: &Arm| lines_with_code.range(arm.lines.clone()).next().is_some();
    let adds_condition = |arm: &Arm| {
        let own = text[arm.bytes.clone()].trim_ascii();
        [b"&&", b"||"].iter().any(|join| own.starts_with(*join) || own.ends_with(*join))
    };
    let extent = |arm: &Arm| builder.point(arm.bytes.start)..builder.point(arm.bytes.end);
    let region = |(index, arm): (usize, &Arm)| {
        let test = |arm: &Arm| Predicate::Directive(arm.test.clone());
        let earlier = arms[..index].iter().map(|earlier| Predicate::Not(Box::new(test(earlier))));
        let rivals = arms.iter().filter(|other| other.bytes != arm.bytes).map(extent).collect();
        Region {
            rivals,
            ..Region::new(extent(arm), Predicate::All(earlier.chain([test(arm)]).collect()), arm.text.clone())
        }
    };
    let regions: Vec<Region> = arms.iter().enumerate().map(region).collect();
    let possible = regions.iter().position(|region| region.predicate.holds(Configuration::default()) != Some(false));
    let stays = possible.filter(|&first| !arms.iter().any(has_code) && !adds_condition(&arms[first]));
    builder
        .outline
        .regions
        .extend(regions.into_iter().zip(&arms).filter(|(_, arm)| !arm.is_include_guard).map(|(region, _)| region));
    arms.iter()
        .enumerate()
        .filter(|&(index, arm)| !has_code(arm) && Some(index) != stays)
        .map(|(_, arm)| arm.bytes.clone())
        .collect()
}

/// Whether `#line` gives lines of the file other numbers, so that positions in it point at other text.
pub fn is_renumbered(path: &str, file: &[u8]) -> bool {
    static LINE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?-u)^\s*#\s*(?:line\s+)?(\d+)\s*(?:"(?:.*[/\\])?(.*)")?"#).expect("valid"));
    let own = path.rsplit('/').next().unwrap_or(path).as_bytes();
    let mut is_own = true;
    (2u32..).zip(lines(file)).any(|(next, line)| {
        let Some(found) = line.trim_ascii_start().starts_with(b"#").then(|| LINE.captures(line)).flatten() else {
            return false;
        };
        is_own = found.get(2).map_or(is_own, |name| name.as_bytes() == own);
        is_own && found[1] != *next.to_string().as_bytes()
    })
}

/// Whether a name is written as those of macros are.
pub fn is_capitals(name: &[u8]) -> bool {
    name[0].is_ascii_uppercase() && !name.iter().any(u8::is_ascii_lowercase)
}

fn blank(text: &mut [u8]) {
    text.iter_mut().for_each(|byte| *byte = if *byte == b'\n' { b'\n' } else { b' ' });
}

/// Each with its end.
fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let (ends, mut start) = (memchr::memchr_iter(b'\n', text).map(|at| at + 1).chain([text.len()]), 0);
    ends.map(move |end| &text[std::mem::replace(&mut start, end)..end])
}

/// Cuts a large piece of C between functions, so that the parts can be parsed side by side.
fn divide(piece: Piece) -> Vec<Piece> {
    const PART_BYTES: usize = 1 << 16;
    let mut cuts = vec![0];
    for end in function_ends(&piece.text) {
        cuts.extend(Some(end).filter(|end| end - cuts[cuts.len() - 1] > PART_BYTES));
    }
    cuts.push(piece.text.len());
    let part = |cut: &[usize]| Piece {
        text: piece.text[cut[0]..cut[1]].to_vec(),
        range: piece.range.start + cut[0]..piece.range.start + cut[1],
        is_inactive: piece.is_inactive,
        ..Default::default()
    };
    cuts.windows(2).map(part).collect()
}

/// The ends of the lines that close every open brace, and hold nothing else.
fn function_ends(text: &[u8]) -> impl Iterator<Item = usize> {
    let (mut lexer, mut end) = (Lexer::default(), 0);
    lines(text).filter_map(move |line| {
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
        while let Some(start) =
            line.iter().position(|byte| self.in_comment || matches!(byte, b'\\' | b'"' | b'\'' | b'{' | b'}' | b'/'))
        {
            line = &line[start..];
            let mut length = 1;
            match (line, quote) {
                _ if self.in_comment => {
                    let end = memchr::memchr_iter(b'/', line).find(|&at| line[..at].ends_with(b"*"));
                    let Some(end) = end else { return };
                    (self.in_comment, length) = (false, end + 1);
                }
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
