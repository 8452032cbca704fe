//! A preprocessed unit as a list of tokens, each with the place where it, or the macro that made it, is written.

mod align;
mod conditionals;
mod definitions;
mod output;
mod pattern;

use std::collections::HashMap;
use std::ops::Range;

pub use conditionals::{may_define_functions, renumbers_itself};

use super::lexer::nesting;
use crate::Lines;
use crate::tree::{Conditional, Place};

/// Indices into [`Source::tokens`].
pub type Tokens = Range<usize>;

#[derive(Default)]
pub struct Source {
    /// What libclang parses and the compiler compiles again. It calls its n-th segment `n`, in place of a file's name.
    pub text: Vec<u8>,
    pub tokens: Vec<Token>,
    /// The first is the unit's own file.
    pub inclusions: Vec<Inclusion>,
    /// In order.
    pub expansions: Vec<Expansion>,
    /// The files that are outlined, by their paths.
    pub written: HashMap<String, Vec<u8>>,
    /// The name of each macro that is ever defined, and whether it ever takes arguments.
    macros: HashMap<Vec<u8>, bool>,
    /// By the macro's name, in order.
    definitions: HashMap<Vec<u8>, Vec<definitions::Definition>>,
    segments: Vec<Segment>,
    lines: Lines,
}

#[derive(Clone)]
pub struct Token {
    pub bytes: Range<u32>,
    pub inclusion: u32,
    pub start: Place,
    pub end: Place,
}

/// One reading of a file by the preprocessor.
#[derive(Default)]
pub struct Inclusion {
    /// As the compiler has it.
    pub path: String,
    /// The one that it is included by, and the line there.
    pub parent: Option<(usize, u32)>,
    pub is_system: bool,
    /// With those of the files that it includes.
    pub tokens: Tokens,
    pub is_outlined: bool,
    /// Why it is not, if it was wanted.
    pub fault: Option<String>,
    pub conditionals: Vec<Conditional>,
    /// The lines that left anything in the output.
    active_lines: Vec<u32>,
}

/// The tokens that the use of a macro became.
pub struct Expansion {
    pub tokens: Tokens,
    /// The bytes of the use in its file.
    pub written: Range<usize>,
    /// Several, with spaces between, where it is not certain at which token one ends.
    pub name: String,
}

/// Lines of the text that stand for consecutive lines of one file.
struct Segment {
    /// Where it starts in the text.
    offset: usize,
    first_line: u32,
}

impl Source {
    /// Empty past the end.
    pub fn word(&self, token: usize) -> &[u8] {
        self.tokens.get(token).map_or(&[], |token| &self.text[token.bytes.start as usize..token.bytes.end as usize])
    }

    /// The token that holds `offset`, or else the next.
    pub fn token_at(&self, offset: u32) -> usize {
        self.tokens.partition_point(|token| token.bytes.end <= offset)
    }

    pub fn tokens_in(&self, bytes: Range<u32>) -> Tokens {
        let first = self.token_at(bytes.start);
        first..self.token_at(bytes.end.saturating_sub(1)).max(first) + 1
    }

    /// The token at a position that the compiler gives for the text. Column 0 stands for the first of the line.
    pub fn token_in_segment(&self, segment: usize, line: u32, column: u32) -> Option<usize> {
        let segment = self.segments.get(segment)?;
        let line = self.lines.line_and_column(segment.offset).0 + line.checked_sub(segment.first_line)?;
        let token = self.token_at(self.lines.offset(line, column.max(1))? as u32);
        (token < self.tokens.len()).then_some(token)
    }

    pub fn inclusion_of(&self, token: usize) -> &Inclusion {
        &self.inclusions[self.tokens.get(token).map_or(0, |token| token.inclusion as usize)]
    }

    pub fn expansion_of(&self, token: usize) -> Option<&Expansion> {
        let index = self.expansions.partition_point(|expansion| expansion.tokens.end <= token);
        self.expansions.get(index).filter(|expansion| expansion.tokens.contains(&token))
    }

    /// The bracket that closes the one at `open`.
    pub fn closing(&self, open: usize) -> usize {
        let mut depth = 0;
        let closes = |&token: &usize| {
            depth += nesting(self.word(token));
            depth <= 0
        };
        (open..self.tokens.len()).find(closes).unwrap_or(open)
    }

    /// Those of `tokens` that are `word`, and lie in no brackets that open among them.
    pub fn outermost(&self, tokens: Tokens, word: &str) -> Vec<usize> {
        let mut depth = 0;
        let is_wanted = |&token: &usize| {
            depth += nesting(self.word(token));
            depth == 0 && self.word(token) == word.as_bytes()
        };
        tokens.filter(is_wanted).collect()
    }
}
