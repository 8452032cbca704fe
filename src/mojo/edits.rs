//! Text to insert into a source file, without moving any line.
//!
//! Mojo ends a statement at a lone CR, but its line numbers count only LF. So an inserted statement
//! ends in CR, and diagnostics, assertion messages and `source_location()` keep their lines.

use super::tokens::Tokens;

/// Insertions at one place keep the order in which they were made.
pub struct Edits<'a> {
    tokens: &'a Tokens<'a>,
    insertions: Vec<(usize, String)>,
}

/// A place for statements that are not yet known.
#[derive(Clone, Copy)]
pub struct Reserved {
    insertion: usize,
    token: usize,
}

impl<'a> Edits<'a> {
    pub fn new(tokens: &'a Tokens<'a>) -> Self {
        Self { tokens, insertions: Vec::new() }
    }

    pub fn before(&mut self, token: usize, text: String) {
        self.insertions.push((self.tokens.all[token].offset, text));
    }

    pub fn after(&mut self, token: usize, text: &str) {
        self.insertions.push((self.tokens.all[token].end(), text.to_owned()));
    }

    pub fn reserve(&mut self, token: usize) -> Reserved {
        self.before(token, String::new());
        Reserved { insertion: self.insertions.len() - 1, token }
    }

    pub fn fill(&mut self, place: Reserved, statement: &str) {
        let separator = self.tokens.all[place.token].indent.map_or("; ".to_owned(), |indent| format!("\r{indent}"));
        self.insertions[place.insertion].1.extend([statement, &separator]);
    }

    /// Puts a statement before the one that starts at `token`.
    pub fn statement(&mut self, token: usize, statement: &str) {
        let place = self.reserve(token);
        self.fill(place, statement);
    }

    /// Puts whole lines before `first`, with which the body of `header` starts, even if that is on the header's line.
    pub fn start_body(&mut self, header: usize, first: usize, lines: &[String]) {
        let outer = self.tokens.all[header].indent.unwrap_or_default();
        let (mut text, separator) = match self.tokens.all[first].indent {
            Some(indent) => (String::new(), format!("\r{indent}")),
            None => {
                let separator = format!("\r{outer}{}", if outer.ends_with('\t') { '\t' } else { ' ' });
                (separator.clone(), separator)
            }
        };
        for line in lines {
            text.extend([line, &separator].map(String::as_str));
        }
        self.before(first, text);
    }

    /// Puts a one-line clause or statement after `last`, level with the header that starts at `header`.
    pub fn clause(&mut self, header: usize, last: usize, clause: &str) {
        self.after(last, &format!("\r{}{clause}", self.tokens.all[header].indent.unwrap_or_default()));
    }

    pub fn apply(mut self) -> String {
        self.insertions.sort_by_key(|(offset, _)| *offset);
        let (mut text, mut copied) = (String::new(), 0);
        for (offset, insertion) in &self.insertions {
            text.extend([&self.tokens.source[copied..*offset], insertion]);
            copied = *offset;
        }
        text + &self.tokens.source[copied..]
    }
}
