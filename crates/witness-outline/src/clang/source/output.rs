//! Reads the preprocessor's output, and makes of it the text that is parsed and compiled.

use std::io::Write;
use std::ops::Range;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use regex::bytes::Regex;

use super::definitions::Definition;
use super::{Inclusion, Segment, Source, Token};
use crate::Lines;
use crate::clang::lexer::{is_word, lex};
use crate::tree::Place;

/// The largest preprocessed unit.
const MAX_TEXT_BYTES: usize = 256 << 20;
/// LLVM keeps a column in 16 bits, so a longer line is cut in two.
const MAX_COLUMN: usize = 60_000;

static MARKER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u)^# (\d+) "((?:\\.|[^"\\])*)"((?: \d)*)$"#).expect("valid"));

struct Reader<'a> {
    output: &'a [u8],
    source: Source,
    /// How much of the output is in the text, and how much of it `line` has counted.
    copied: usize,
    counted: usize,
    line: u32,
    /// Where the current line starts in the output.
    line_start: usize,
    is_system: bool,
    /// The inclusions that have not ended, innermost last, each with whether only `#line` began it.
    open: Vec<(usize, bool)>,
}

impl Source {
    /// Each token gets its line, and no column yet.
    pub fn of_output(output: &[u8]) -> Result<Self> {
        ensure!(output.len() <= MAX_TEXT_BYTES, "preprocessed, it is larger than the limit of {MAX_TEXT_BYTES} bytes");
        ensure!(output.starts_with(b"# "), "the preprocessor's output names no file");
        let source = Self::default();
        let mut reader = Reader {
            output,
            source,
            copied: 0,
            counted: 0,
            line: 0,
            line_start: 0,
            is_system: false,
            open: Vec::new(),
        };
        let lexed = lex(output);
        let mut directives = lexed.directives.into_iter().peekable();
        for token in lexed.tokens {
            while let Some(directive) = directives.next_if(|directive| directive.start < token.bytes.start) {
                reader.directive(directive);
            }
            reader.token(token.bytes);
        }
        directives.for_each(|directive| reader.directive(directive));
        reader.copy_to(output.len());
        reader.close_to(0);
        let mut source = reader.source;
        ensure!(!source.inclusions.is_empty(), "the preprocessor's output names no file");
        source.lines = Lines::of(&source.text);
        Ok(source)
    }
}

impl Reader<'_> {
    fn current(&self) -> Option<usize> {
        self.open.last().map(|&(inclusion, _)| inclusion)
    }

    fn copy_to(&mut self, offset: usize) {
        self.source.text.extend_from_slice(&self.output[self.copied..offset]);
        self.copied = offset;
    }

    fn move_to(&mut self, offset: usize) {
        for at in (self.counted..offset).filter(|&at| self.output[at] == b'\n') {
            (self.line, self.line_start) = (self.line.wrapping_add(1), at + 1);
        }
        self.counted = offset;
    }

    fn note_active_line(&mut self) {
        if let Some(lines) = self.current().map(|current| &mut self.source.inclusions[current].active_lines)
            && lines.last() != Some(&self.line)
        {
            lines.push(self.line);
        }
    }

    fn token(&mut self, bytes: Range<usize>) {
        self.move_to(bytes.start);
        self.note_active_line();
        if bytes.start - self.line_start > MAX_COLUMN {
            self.copy_to(bytes.start);
            self.source.text.push(b'\n');
            self.start_segment(self.line);
            self.source.text.push(b'\n');
            self.line_start = bytes.start;
        }
        let offset = |offset: usize| (self.source.text.len() + offset - self.copied) as u32;
        let (place, inclusion) = (Place(self.line, 0, 0), self.current().unwrap_or(0) as u32);
        self.source.tokens.push(Token {
            bytes: offset(bytes.start)..offset(bytes.end),
            inclusion,
            start: place,
            end: place,
        });
    }

    fn start_segment(&mut self, first_line: u32) {
        let Source { text, segments, .. } = &mut self.source;
        let _ = write!(text, "# {first_line} \"{}\"{}", segments.len(), if self.is_system { " 3" } else { "" });
        segments.push(Segment { offset: text.len() + 1, first_line });
    }

    fn directive(&mut self, bytes: Range<usize>) {
        let directive = &self.output[bytes.clone()];
        self.move_to(bytes.start);
        self.copy_to(bytes.start);
        if let Some(definition) = directive.strip_prefix(b"#define ").or(directive.strip_prefix(b"#undef ")) {
            let (name, rest) = definition.split_at(definition.iter().take_while(|&&byte| is_word(byte)).count());
            *self.source.macros.entry(name.to_vec()).or_default() |= rest.starts_with(b"(");
            let rest = directive.starts_with(b"#define").then(|| rest.to_vec());
            let own = Definition { from: self.source.tokens.len(), inclusion: self.current(), line: self.line, rest };
            self.source.definitions.entry(name.to_vec()).or_default().push(own);
            self.note_active_line();
            self.copied = bytes.end;
        } else if let Some(marker) = MARKER.captures(directive) {
            let line = String::from_utf8_lossy(&marker[1]).parse().unwrap_or(0);
            self.follow_marker(String::from_utf8_lossy(&unescaped(&marker[2])).into_owned(), &marker[3]);
            self.start_segment(line);
            // The marker speaks of the line after it.
            (self.line, self.copied) = (line.wrapping_sub(1), bytes.end);
        }
    }

    /// Flag 1 says that a file begins, 2 that it goes on after another, and 3 that it is the system's.
    fn follow_marker(&mut self, path: String, flags: &[u8]) {
        self.is_system = flags.contains(&b'3');
        if flags.contains(&b'2') {
            self.close_to(self.open.iter().rposition(|&(_, is_named)| !is_named).unwrap_or(0).max(1));
        }
        let is_current = |reader: &Self| reader.current().is_some_and(|own| reader.source.inclusions[own].path == path);
        let begins = flags.contains(&b'1');
        if !begins && !is_current(self) && self.open.last().is_some_and(|&(_, is_named)| is_named) {
            self.close_to(self.open.len() - 1);
        }
        if begins || !is_current(self) {
            self.note_active_line();
            let (parent, first) = (self.current().map(|parent| (parent, self.line)), self.source.tokens.len());
            self.open.push((self.source.inclusions.len(), !begins && parent.is_some()));
            let inclusion =
                Inclusion { path, parent, is_system: self.is_system, tokens: first..first, ..Inclusion::default() };
            self.source.inclusions.push(inclusion);
        }
    }

    fn close_to(&mut self, depth: usize) {
        for (inclusion, _) in self.open.drain(depth.min(self.open.len())..) {
            self.source.inclusions[inclusion].tokens.end = self.source.tokens.len();
        }
    }
}

/// A marker has `\\`, `\"`, and three octal digits for a byte outside ASCII.
fn unescaped(name: &[u8]) -> Vec<u8> {
    let (mut plain, mut bytes) = (Vec::new(), name.iter().copied());
    while let Some(byte) = bytes.next() {
        let escaped = if byte == b'\\' { bytes.next() } else { None };
        plain.push(match escaped {
            Some(first @ b'0'..=b'3') => bytes.by_ref().take(2).fold(first & 7, |code, digit| code << 3 | digit & 7),
            _ => escaped.unwrap_or(byte),
        });
    }
    plain
}
