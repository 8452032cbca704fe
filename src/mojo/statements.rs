//! Groups tokens into statements and blocks.

use std::ops::Range;

use super::tokens::{Token, TokenKind, Tokens};
use super::{MAX_NESTING, Refusal};

const BLOCK_KEYWORDS: [&str; 14] = [
    "if",
    "elif",
    "else",
    "for",
    "while",
    "try",
    "except",
    "finally",
    "with",
    "def",
    "fn",
    "struct",
    "trait",
    "__extension",
];
pub const MATCH: [&str; 2] = ["match", "__match"];

/// A simple statement, or one clause of a compound one.
pub struct Statement {
    /// Without the colon of a header, or a semicolon. Never empty.
    pub tokens: Range<usize>,
    /// Empty for a simple statement.
    pub body: Vec<Statement>,
    /// The last token, body included.
    pub last: usize,
}

impl Statement {
    /// The first token that is not `async` or `comptime`.
    pub fn keyword(&self, tokens: &Tokens) -> usize {
        keyword(tokens, self.tokens.start).min(self.tokens.end - 1)
    }
}

fn keyword(tokens: &Tokens, first: usize) -> usize {
    let modified = tokens.all[first].is_any(&["async", "__async", "comptime"]) && first + 1 < tokens.all.len();
    first + usize::from(modified)
}

pub fn parse(tokens: &Tokens) -> Result<Vec<Statement>, Refusal> {
    let mut parser = Parser { tokens, at: 0, depth: 0 };
    let statements = parser.block()?;
    match tokens.all.get(parser.at) {
        Some(token) => Err(misaligned(token)),
        None => Ok(statements),
    }
}

fn misaligned(token: &Token) -> Refusal {
    Refusal::at(token, "this line's indentation matches no block")
}

struct Parser<'a> {
    tokens: &'a Tokens<'a>,
    at: usize,
    depth: usize,
}

impl Parser<'_> {
    fn indent(&self, index: usize) -> Option<usize> {
        self.tokens.all.get(index)?.indent.map(str::len)
    }

    fn block(&mut self) -> Result<Vec<Statement>, Refusal> {
        let mut statements = Vec::new();
        let Some(indent) = self.indent(self.at) else { return Ok(statements) };
        while self.indent(self.at) == Some(indent) {
            let first = &self.tokens.all[keyword(self.tokens, self.at)];
            if first.is_any(&BLOCK_KEYWORDS) {
                statements.push(self.clause(indent)?);
                continue;
            }
            let end = self.line_end(indent);
            match self.block_colon(end) {
                Some(colon) if first.is_any(&MATCH) => statements.push(self.cases(colon, indent)?),
                Some(_) if !first.is("var") && !self.tokens.is(self.at, "comptime") => {
                    return Err(Refusal::at(first, format!("witness does not know the block `{}`", first.text)));
                }
                _ => statements.extend(self.simple_statements(end)?),
            }
        }
        if self.indent(self.at) > Some(indent) {
            return Err(misaligned(&self.tokens.all[self.at]));
        }
        Ok(statements)
    }

    /// The colons from here to `end` that belong to no lambda.
    fn colons(&self, end: usize) -> impl Iterator<Item = usize> {
        let mut lambdas = 0;
        self.tokens.outer(self.at..end).filter(move |&index| {
            lambdas += usize::from(self.tokens.is(index, "lambda"));
            let (is_colon, is_free) = (self.tokens.is(index, ":"), lambdas == 0);
            lambdas -= usize::from(is_colon && !is_free);
            is_colon && is_free
        })
    }

    fn block_colon(&self, end: usize) -> Option<usize> {
        self.colons(end).next().filter(|&colon| self.indent(colon + 1).is_some())
    }

    /// A statement goes on over deeper lines, and after an operator that lacks its right side.
    fn line_end(&self, indent: usize) -> usize {
        let all = &self.tokens.all;
        let wants_operand = |index: usize| match all[index].kind {
            TokenKind::Operator if all[index].is("*") => index == 0 || !all[index - 1].is("import"),
            TokenKind::Operator => !all[index].is_any(&["^", "...", ";", ":", ","]),
            _ => all[index].is_any(&["and", "or", "not", "in", "is", "if", "else"]),
        };
        let begins = |&index: &usize| self.indent(index).is_some_and(|own| own <= indent) && !wants_operand(index - 1);
        self.tokens.outer(self.at..all.len()).skip(1).find(begins).unwrap_or(all.len())
    }

    fn simple_statements(&mut self, end: usize) -> Result<Vec<Statement>, Refusal> {
        let mut statements = Vec::new();
        while self.at < end {
            let stop = self.tokens.find(self.at..end, ";").unwrap_or(end);
            let first = &self.tokens.all[self.at];
            if stop == self.at || first.is_any(&BLOCK_KEYWORDS) {
                return Err(Refusal::at(first, format!("`{}` cannot start a statement here", first.text)));
            }
            let after = end.min(stop + 1);
            statements.push(Statement { tokens: self.at..stop, body: Vec::new(), last: after - 1 });
            self.at = after;
        }
        Ok(statements)
    }

    fn clause(&mut self, indent: usize) -> Result<Statement, Refusal> {
        let (start, end) = (self.at, self.tokens.all.len());
        let refuse = |why: String| Refusal::at(&self.tokens.all[start], why);
        let colon = self.colons(end).next().ok_or_else(|| refuse("this header has no `:`".into()))?;
        if self.depth == MAX_NESTING {
            return Err(refuse(format!("blocks nest more than {MAX_NESTING} deep")));
        }
        self.at = colon + 1;
        self.depth += 1;
        let body = match self.indent(self.at) {
            None if self.at < end => self.simple_statements(self.line_end(indent))?,
            deeper if deeper > Some(indent) => self.block()?,
            _ => Vec::new(),
        };
        self.depth -= 1;
        self.compound(start..colon, body)
    }

    /// The cases of a `match` may stand level with it.
    fn cases(&mut self, colon: usize, indent: usize) -> Result<Statement, Refusal> {
        let header = self.at..colon;
        self.at = colon + 1;
        let own = self.indent(self.at).unwrap_or(0).max(indent);
        let mut cases = Vec::new();
        while self.indent(self.at) == Some(own) && self.tokens.is(self.at, "case") {
            cases.push(self.clause(own)?);
        }
        self.compound(header, cases)
    }

    fn compound(&self, header: Range<usize>, body: Vec<Statement>) -> Result<Statement, Refusal> {
        if body.is_empty() {
            return Err(Refusal::at(&self.tokens.all[header.start], "this block is empty"));
        }
        Ok(Statement { tokens: header, body, last: self.at - 1 })
    }
}
