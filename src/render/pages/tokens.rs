//! Finds comments, literals and keywords, to colour them. No verdict depends on it.

use std::ops::Range;

use memchr::{memchr, memmem};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    Comment,
    Literal,
    Keyword,
}

pub struct Token {
    pub bytes: Range<usize>,
    pub kind: TokenKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Rust,
    /// `//` and `/* */` comments.
    Braces,
    /// `#` comments and triple quotes.
    Script,
}

impl Syntax {
    pub fn of(path: &str) -> Self {
        match path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase().as_str() {
            "rs" => Self::Rust,
            "c" | "h" | "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" | "inc" | "zig" | "go" | "ts" | "swift" => {
                Self::Braces
            }
            _ => Self::Script,
        }
    }

    #[rustfmt::skip]
    fn is_keyword(self, word: &[u8]) -> bool {
        match word {
            b"if" | b"else" | b"for" | b"while" | b"break" | b"continue" | b"return" | b"struct" => true,
            b"const" | b"static" | b"enum" | b"extern" | b"true" | b"false" => self != Self::Script,
            b"fn" | b"in" | b"as" | b"trait" | b"async" | b"await" => self != Self::Braces,
            b"let" | b"mut" | b"pub" | b"impl" | b"match" | b"loop" | b"use" | b"mod" | b"type" | b"where"
            | b"unsafe" | b"ref" | b"move" | b"dyn" | b"crate" | b"self" => self == Self::Rust,
            b"switch" | b"case" | b"default" | b"do" | b"goto" | b"sizeof" | b"typedef" | b"union" | b"class"
            | b"template" | b"namespace" | b"void" | b"int" | b"char" | b"bool" | b"unsigned" | b"long" | b"double"
            | b"float" => self == Self::Braces,
            b"def" | b"var" | b"elif" | b"and" | b"or" | b"not" | b"from" | b"import" | b"try" | b"except"
            | b"raise" | b"with" | b"True" | b"False" => self == Self::Script,
            _ => false,
        }
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// In order, and without overlap.
pub fn tokens(text: &[u8], syntax: Syntax) -> Vec<Token> {
    let mut found = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let (length, kind) = next(&text[at..], syntax);
        if let Some(kind) = kind {
            found.push(Token { bytes: at..at + length, kind });
        }
        at += length;
    }
    found
}

fn next(rest: &[u8], syntax: Syntax) -> (usize, Option<TokenKind>) {
    let to_end_of_line = || memchr(b'\n', rest).unwrap_or(rest.len());
    let through =
        |from: usize, end: &[u8]| memmem::find(&rest[from..], end).map_or(rest.len(), |found| from + found + end.len());
    let script = syntax == Syntax::Script;
    match rest {
        [b'#', ..] if script => (to_end_of_line(), Some(TokenKind::Comment)),
        [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] if script => {
            (through(3, &rest[..3]), Some(TokenKind::Literal))
        }
        [b'/', b'/', ..] if !script => (to_end_of_line(), Some(TokenKind::Comment)),
        [b'/', b'*', ..] if !script => (through(2, b"*/"), Some(TokenKind::Comment)),
        [b'r', b'#', b'"', ..] if syntax == Syntax::Rust => (through(3, b"\"#"), Some(TokenKind::Literal)),
        // A lifetime or a label.
        [b'\'', first, second, ..] if syntax == Syntax::Rust && first.is_ascii_alphabetic() && *second != b'\'' => {
            (1, None)
        }
        [b'"' | b'\'', ..] => (quoted(rest, syntax == Syntax::Rust && rest[0] == b'"'), Some(TokenKind::Literal)),
        [first, ..] if is_word(*first) => {
            let length = rest.iter().position(|&byte| !is_word(byte)).unwrap_or(rest.len());
            match first {
                b'0'..=b'9' => (length, Some(TokenKind::Literal)),
                _ => (length, syntax.is_keyword(&rest[..length]).then_some(TokenKind::Keyword)),
            }
        }
        _ => (1, None),
    }
}

fn quoted(rest: &[u8], spans_lines: bool) -> usize {
    let mut at = 1;
    while at < rest.len() {
        match rest[at] {
            b'\\' if rest.get(at + 1).is_some_and(u8::is_ascii) => at += 2,
            b'\n' if !spans_lines => return at,
            byte if byte == rest[0] => return at + 1,
            _ => at += 1,
        }
    }
    rest.len()
}
