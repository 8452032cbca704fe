//! Splits Mojo source into tokens, with their brackets paired.

use std::ops::Range;

use witness_core::model::Span;

use super::{MAX_NESTING, Refusal};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A name or a keyword.
    Word,
    /// A name after a dot, which is never a keyword.
    Member,
    Number,
    Text,
    Operator,
    /// A bracket, or the start of a template string, whose `{…}` parts are code.
    Open,
    Close,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub offset: usize,
    pub span: Span,
    /// The white space before it, if it is the first on its line and no backslash joins that line to the last.
    pub indent: Option<&'a str>,
    /// The index of the next token at the same depth.
    pub next: usize,
}

impl Token<'_> {
    pub fn is(&self, text: &str) -> bool {
        self.kind != TokenKind::Member && self.text == text
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        self.kind != TokenKind::Member && texts.contains(&self.text)
    }

    pub fn end(&self) -> usize {
        self.offset + self.text.len()
    }
}

pub struct Remark<'a> {
    pub line: u32,
    pub text: &'a str,
    /// How many tokens come before it.
    pub after: usize,
}

pub struct Tokens<'a> {
    pub source: &'a str,
    pub all: Vec<Token<'a>>,
    pub remarks: Vec<Remark<'a>>,
}

impl<'a> Tokens<'a> {
    pub fn of(source: &'a str) -> Result<Self, Refusal> {
        let tokens = Self { source, all: Vec::new(), remarks: Vec::new() };
        Scanner { tokens, at: 0, line: 1, line_start: 0, indent_start: Some(0), open: Vec::new() }.scan()
    }

    /// The indices in `range` that no bracket of the range encloses.
    pub fn outer(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let within = move |index: usize| (index < range.end).then_some(index);
        std::iter::successors(within(range.start), move |&index| within(self.all[index].next))
    }

    pub fn find(&self, range: Range<usize>, text: &str) -> Option<usize> {
        self.outer(range).find(|&index| self.all[index].is(text))
    }

    pub fn is(&self, index: usize, text: &str) -> bool {
        self.all.get(index).is_some_and(|token| token.is(text))
    }

    /// The tokens on one line and without comments.
    pub fn text(&self, range: Range<usize>) -> String {
        let mut text = String::from(self.all[range.start].text);
        for pair in self.all[range].windows(2) {
            let gap = &self.source[pair[0].end()..pair[1].offset];
            if pair[0].span.end_line == pair[1].span.line {
                text.push_str(gap);
            } else if pair[0].kind != TokenKind::Open && pair[1].kind != TokenKind::Close {
                text.push(' ');
            }
            text.push_str(pair[1].text);
        }
        text
    }

    pub fn span(&self, range: &Range<usize>) -> Span {
        let Span { end_line, end_column, .. } = self.all[range.end - 1].span;
        Span { end_line, end_column, ..self.all[range.start].span }
    }
}

struct Scanner<'a> {
    tokens: Tokens<'a>,
    at: usize,
    line: u32,
    line_start: usize,
    /// Where the line began, until it has a token.
    indent_start: Option<usize>,
    /// The unclosed brackets, and what closes each.
    open: Vec<(usize, &'static str)>,
}

const QUOTES: [&str; 4] = ["\"\"\"", "'''", "\"", "'"];
const LINE_ENDS: [char; 4] = ['\n', '\r', '\x0b', '\x0c'];

impl<'a> Scanner<'a> {
    fn scan(mut self) -> Result<Tokens<'a>, Refusal> {
        if self.rest().starts_with('\u{feff}') {
            return Err(self.refuse("Mojo does not accept a byte-order mark; save the file as UTF-8 without one"));
        }
        while let Some(first) = self.rest().chars().next() {
            match self.open.last() {
                Some(&(_, quote)) if QUOTES.contains(&quote) => self.template_text(quote)?,
                _ => self.code(first)?,
            }
        }
        match self.open.last().map(|&(index, _)| &self.tokens.all[index]) {
            Some(token) => Err(Refusal::at(token, format!("`{}` is never closed", token.text))),
            None => Ok(self.tokens),
        }
    }

    fn code(&mut self, first: char) -> Result<(), Refusal> {
        let rest = self.rest();
        match first {
            ' ' | '\t' => self.advance(1),
            _ if LINE_ENDS.contains(&first) => {
                self.advance(1);
                self.indent_start = Some(self.at);
            }
            '#' => {
                let text = &rest[..rest.find(LINE_ENDS).unwrap_or(rest.len())];
                self.tokens.remarks.push(Remark { line: self.line, text, after: self.tokens.all.len() });
                self.advance(text.len());
            }
            '\\' => {
                let after = rest[1..].trim_start_matches([' ', '\t']);
                let joined = after.strip_prefix("\r\n").or_else(|| after.strip_prefix(LINE_ENDS));
                let joined = joined.ok_or_else(|| self.refuse("a backslash must end its line"))?;
                self.advance(rest.len() - joined.len());
            }
            '(' => self.open(1, ")")?,
            '[' => self.open(1, "]")?,
            '{' => self.open(1, "}")?,
            ')' | ']' | '}' => self.close(&rest[..1])?,
            '`' => {
                let length = rest[1..].find('`').ok_or_else(|| self.refuse("a backtick is never closed"))?;
                self.push(TokenKind::Word, length + 2);
            }
            '0'..='9' => self.push(TokenKind::Number, number_length(rest)),
            'a'..='z' | 'A'..='Z' | '_' | '"' | '\'' => self.word_or_string()?,
            _ if first.is_ascii_punctuation() => self.push(TokenKind::Operator, operator_length(rest)),
            _ => return Err(self.refuse(format!("{first:?} cannot stand outside a string or a comment"))),
        }
        Ok(())
    }

    fn word_or_string(&mut self) -> Result<(), Refusal> {
        let rest = self.rest();
        let (word, after) = rest.split_at(span_of(rest, |c| c.is_ascii_alphanumeric() || c == '_'));
        let is_prefix = ["", "r", "t", "rt", "tr"].iter().any(|prefix| word.eq_ignore_ascii_case(prefix));
        match QUOTES.into_iter().find(|quote| is_prefix && after.starts_with(quote)) {
            Some(quote) if word.contains(['t', 'T']) => self.open(word.len() + quote.len(), quote)?,
            Some(quote) => {
                let contents = self.string_length(&after[quote.len()..], quote, false)?;
                self.push(TokenKind::Text, word.len() + contents + 2 * quote.len());
            }
            None if self.tokens.all.last().is_some_and(|token| token.is(".")) => {
                self.push(TokenKind::Member, word.len())
            }
            None => self.push(TokenKind::Word, word.len()),
        }
        Ok(())
    }

    fn template_text(&mut self, quote: &str) -> Result<(), Refusal> {
        self.advance(self.string_length(self.rest(), quote, true)?);
        if self.rest().starts_with('{') { self.open(1, "}") } else { self.close(quote) }
    }

    /// How far it is to the closing quote or, in a template, to the next piece of code.
    fn string_length(&self, text: &str, quote: &str, template: bool) -> Result<usize, Refusal> {
        let mut rest = text.as_bytes();
        loop {
            rest = match rest {
                _ if rest.starts_with(quote.as_bytes()) => break,
                [b'{', b'{', after @ ..] if template => after,
                [b'{', ..] if template => break,
                [b'\\', b'{', ..] => &rest[1..],
                [b'\\', b'\r', b'\n', after @ ..] | [b'\\', _, after @ ..] => after,
                [byte, after @ ..] if quote.len() == 3 || !b"\r\n".contains(byte) => after,
                _ => return Err(self.refuse("a string is never closed")),
            };
        }
        Ok(text.len() - rest.len())
    }

    fn open(&mut self, length: usize, closer: &'static str) -> Result<(), Refusal> {
        if self.open.len() == MAX_NESTING {
            return Err(self.refuse(format!("brackets nest more than {MAX_NESTING} deep")));
        }
        self.open.push((self.tokens.all.len(), closer));
        self.push(TokenKind::Open, length);
        Ok(())
    }

    fn close(&mut self, closer: &str) -> Result<(), Refusal> {
        let Some((opener, _)) = self.open.pop().filter(|&(_, wanted)| wanted == closer) else {
            return Err(self.refuse(format!("`{closer}` closes nothing")));
        };
        self.push(TokenKind::Close, closer.len());
        self.tokens.all[opener].next = self.tokens.all.len();
        Ok(())
    }

    fn push(&mut self, kind: TokenKind, length: usize) {
        let (offset, line, column) = (self.at, self.line, self.column());
        let source = self.tokens.source;
        let indent = self.indent_start.take().map(|start| &source[start..offset]);
        let indent = indent.map(|before| &before[..span_of(before, |c| c == ' ' || c == '\t')]);
        self.advance(length);
        let span = Span { line, column, end_line: self.line, end_column: self.column() };
        let next = self.tokens.all.len() + 1;
        self.tokens.all.push(Token { kind, text: &source[offset..self.at], offset, span, indent, next });
    }

    /// Counts lines as editors do: LF, CRLF and CR each end one.
    fn advance(&mut self, length: usize) {
        let bytes = self.tokens.source.as_bytes();
        for at in self.at..self.at + length {
            if bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n')) {
                self.line += 1;
                self.line_start = at + 1;
            }
        }
        self.at += length;
    }

    fn rest(&self) -> &'a str {
        &self.tokens.source[self.at..]
    }

    fn column(&self) -> u32 {
        (self.at - self.line_start + 1) as u32
    }

    fn refuse(&self, why: impl Into<String>) -> Refusal {
        Refusal { line: self.line, why: why.into() }
    }
}

fn span_of(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.len() - text.trim_start_matches(belongs).len()
}

/// Stops before a keyword that follows without a space, as in `1or x`.
fn number_length(text: &str) -> usize {
    match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => 2 + span_of(&text[2..], |c| c.is_ascii_hexdigit() || c == '_'),
        _ => span_of(text, |c| c.is_ascii_digit() || c == '_' || c == '.'),
    }
}

fn operator_length(text: &str) -> usize {
    match text.as_bytes() {
        [b'.', b'.', b'.', ..] | [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => 3,
        [first, b'=', ..] if !b",;.".contains(first) => 2,
        _ => 1,
    }
}
