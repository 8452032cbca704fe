//! Cuts C and C++ into tokens. It knows no grammar: it only tells code from comments and directives.

use std::ops::Range;

use crate::text::MAX_TEXT_BYTES;

/// Longest first.
const PUNCTUATORS: [&[u8]; 27] = [
    b"<<=", b">>=", b"...", b"->*", b"<=>", b"->", b"++", b"--", b"<<", b">>", b"<=", b">=", b"==", b"!=", b"&&",
    b"||", b"+=", b"-=", b"*=", b"/=", b"%=", b"&=", b"|=", b"^=", b"::", b".*", b"##",
];

#[derive(Clone)]
pub struct Token {
    pub bytes: Range<usize>,
    /// It is the first of a line, where a backslash or a comment joins lines.
    pub starts_line: bool,
}

/// Each list is in order.
#[derive(Default)]
pub struct Lexed {
    /// Without those of directives.
    pub tokens: Vec<Token>,
    /// From the `#` to the end of the last token.
    pub directives: Vec<Range<usize>>,
    pub comments: Vec<Range<usize>>,
}

pub fn lex(text: &[u8]) -> Lexed {
    let mut lexed = Lexed::default();
    let mut at = if text.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 };
    let (mut starts_line, mut is_in_directive) = (true, false);
    while at < text.len() {
        let rest = &text[at..];
        if matches!(rest[0], b'\n' | b'\r') {
            (starts_line, is_in_directive, at) = (true, false, at + 1);
        } else if rest[0] <= b' ' {
            at += 1;
        } else if let Some(length) = splice(rest) {
            at += length;
        } else if let Some(length) = comment(rest) {
            lexed.comments.push(at..at + length);
            at += length;
        } else {
            let bytes = at..at + token(rest);
            at = bytes.end;
            match lexed.directives.last_mut() {
                Some(directive) if is_in_directive => directive.end = at,
                _ if starts_line && rest[0] == b'#' => {
                    is_in_directive = true;
                    lexed.directives.push(bytes);
                }
                _ => lexed.tokens.push(Token { bytes, starts_line }),
            }
            starts_line = false;
        }
    }
    lexed
}

/// The tokens of a directive after its `#`.
pub fn words_of(directive: &[u8]) -> Vec<&[u8]> {
    let rest = &directive[1..];
    lex(rest).tokens.into_iter().map(|token| &rest[token.bytes]).collect()
}

/// No more than the longest text that is kept.
pub fn without_comments(text: &[u8]) -> Vec<u8> {
    let text = &text[..text.len().min(MAX_TEXT_BYTES)];
    if !text.contains(&b'/') {
        return text.to_vec();
    }
    let (mut plain, mut from) = (Vec::new(), 0);
    for comment in lex(text).comments {
        plain.extend(text[from..comment.start].iter().chain(b" "));
        from = comment.end;
    }
    [&plain, &text[from..]].concat()
}

pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// How a token changes the depth of brackets.
pub fn nesting(token: &[u8]) -> i32 {
    match token {
        b"(" | b"[" | b"{" => 1,
        b")" | b"]" | b"}" => -1,
        _ => 0,
    }
}

// Each function below gives the length of what `text` starts with.

/// A backslash at the end of a line.
fn splice(text: &[u8]) -> Option<usize> {
    let spaces = text.strip_prefix(b"\\")?.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    match text[1 + spaces..] {
        [b'\r', b'\n', ..] => Some(spaces + 3),
        [b'\r' | b'\n', ..] => Some(spaces + 2),
        _ => None,
    }
}

fn comment(text: &[u8]) -> Option<usize> {
    match text {
        [b'/', b'*', rest @ ..] => Some(memchr::memmem::find(rest, b"*/").map_or(text.len(), |end| end + 4)),
        [b'/', b'/', ..] => {
            let mut at = 2;
            while !matches!(text.get(at), None | Some(b'\n' | b'\r')) {
                at += splice(&text[at..]).unwrap_or(1);
            }
            Some(at)
        }
        _ => None,
    }
}

fn token(text: &[u8]) -> usize {
    match text {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number(text),
        [b'"' | b'\'', ..] => quoted(text),
        [first, ..] if is_word(*first) => {
            let (word, rest) = text.split_at(text.iter().take_while(|&&byte| is_word(byte)).count());
            word.len()
                + match (word, rest.first()) {
                    (b"R" | b"LR" | b"uR" | b"UR" | b"u8R", Some(b'"')) => raw_string(rest).unwrap_or(0),
                    (b"L" | b"u" | b"U" | b"u8", Some(b'"' | b'\'')) => quoted(rest),
                    _ => 0,
                }
        }
        [b'(' | b')' | b';' | b',' | b'{' | b'}' | b'[' | b']', ..] => 1,
        _ => PUNCTUATORS.iter().find(|known| text.starts_with(known)).map_or(1, |known| known.len()),
    }
}

fn number(text: &[u8]) -> usize {
    let goes_on = |at: &usize| match text[*at] {
        b'+' | b'-' => matches!(text[at - 1], b'e' | b'E' | b'p' | b'P'),
        b'\'' => text.get(at + 1).is_some_and(u8::is_ascii_alphanumeric),
        byte => byte == b'.' || is_word(byte),
    };
    1 + (1..text.len()).take_while(goes_on).count()
}

/// One that is never closed ends with its line, as an apostrophe does in text that `#if` leaves out.
fn quoted(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.get(at).filter(|byte| !matches!(byte, b'\n' | b'\r')) {
        if byte == text[0] {
            return at + 1;
        }
        at += if byte == b'\\' { splice(&text[at..]).unwrap_or(2) } else { 1 };
    }
    at.min(text.len())
}

fn raw_string(text: &[u8]) -> Option<usize> {
    let open = text.iter().take(18).position(|&byte| byte == b'(')?;
    let closing = [b")", &text[1..open], b"\""].concat();
    Some(open + memchr::memmem::find(&text[open..], &closing)? + closing.len())
}
