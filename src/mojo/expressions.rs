//! Finds the decisions in an expression.

use std::collections::HashSet;
use std::ops::Range;

use witness_core::model::Formula;

use super::tokens::{Token, TokenKind, Tokens};
use super::{MAX_NESTING, Refusal};

/// Their operands are never evaluated at run time.
const COMPILE_TIME: [&str; 3] = ["comptime", "type_of", "origin_of"];
const LEADING_WORDS: [&str; 7] = ["return", "raise", "from", "var", "ref", "as", "with"];
const OPERATOR_WORDS: [&str; 11] = ["and", "or", "not", "in", "is", "if", "elif", "else", "while", "for", "assert"];

pub struct Found {
    pub tokens: Range<usize>,
    pub formula: Formula,
    /// In source order, inside any `not` and parentheses.
    pub leaves: Vec<Range<usize>>,
    pub in_lambda: bool,
}

#[derive(Clone, Copy, Default)]
struct Context {
    depth: usize,
    in_lambda: bool,
    /// The `[` of the nearest subscript, which may hold an index or compile-time parameters.
    subscript: Option<usize>,
}

/// Collects decisions, each before those that its conditions contain.
pub struct Finder<'a> {
    tokens: &'a Tokens<'a>,
    variables: &'a HashSet<&'a str>,
    pub found: Vec<Found>,
}

impl<'a> Finder<'a> {
    pub fn new(tokens: &'a Tokens<'a>, variables: &'a HashSet<&'a str>) -> Self {
        Self { tokens, variables, found: Vec::new() }
    }

    /// A statement, or a list of expressions whose values are used.
    pub fn values(&mut self, range: Range<usize>) -> Result<(), Refusal> {
        self.list(range, Context::default())
    }

    /// An expression whose truth is tested.
    pub fn test(&mut self, range: Range<usize>) -> Result<(), Refusal> {
        self.logic(range, true, Context::default())
    }

    /// Code that the compiler evaluates. Only the bodies of its lambdas can run later.
    pub fn compile_time(&mut self, range: Range<usize>) -> Result<(), Refusal> {
        self.lambdas(range, Context::default())
    }

    fn lambdas(&mut self, range: Range<usize>, context: Context) -> Result<(), Refusal> {
        let mut at = range.start;
        while let Some(start) = (at..range.end).find(|&index| self.tokens.is(index, "lambda")) {
            let ends = |&index: &usize| self.tokens.all[index].kind == TokenKind::Close || self.tokens.is(index, ",");
            at = self.tokens.outer(start..range.end).find(ends).unwrap_or(range.end);
            self.expression(start..at, false, context)?;
        }
        Ok(())
    }

    fn deeper(&self, at: usize, context: Context) -> Result<Context, Refusal> {
        if context.depth == MAX_NESTING {
            let why = format!("this expression nests more than {MAX_NESTING} deep");
            return Err(Refusal::at(&self.tokens.all[at], why));
        }
        Ok(Context { depth: context.depth + 1, ..context })
    }

    fn list(&mut self, range: Range<usize>, context: Context) -> Result<(), Refusal> {
        let (mut start, mut tested, mut lambdas) = (range.start, false, 0);
        let (mut in_comprehension, mut in_target) = (false, false);
        for index in self.tokens.outer(range.clone()) {
            let token = &self.tokens.all[index];
            let filters = token.is("if") && in_comprehension;
            if token.is("lambda") {
                lambdas += 1;
            } else if lambdas > 0 {
                lambdas -= usize::from(token.is(":"));
            } else if filters || separates(token) || token.is("assert") || (token.is("in") && in_target) {
                self.expression(start..index, tested, context)?;
                (start, tested) = (index + 1, filters || token.is("assert"));
                in_comprehension |= token.is("for");
                in_target = token.is("for") || (in_target && !token.is("in"));
            }
        }
        self.expression(start..range.end, tested, context)
    }

    fn expression(&mut self, mut range: Range<usize>, tested: bool, context: Context) -> Result<(), Refusal> {
        let tokens = self.tokens;
        if range.is_empty() {
            return Ok(());
        }
        if tested {
            return self.logic(range, true, context);
        }
        // A chain of conditional expressions is a loop here, so that its length is no nesting.
        while !tokens.is(range.start, "lambda") {
            let Some(keyword) = tokens.find(range.clone(), "if") else { return self.logic(range, false, context) };
            let otherwise = tokens.find(keyword..range.end, "else");
            let otherwise = otherwise.ok_or_else(|| Refusal::at(&tokens.all[keyword], "this `if` has no `else`"))?;
            self.logic(range.start..keyword, false, context)?;
            self.logic(keyword + 1..otherwise, true, context)?;
            range.start = otherwise + 1;
        }
        let body = tokens.find(range.clone(), ":").map_or(range.end, |colon| colon + 1);
        let context = Context { in_lambda: true, subscript: None, ..self.deeper(range.start, context)? };
        self.expression(body..range.end, false, context)
    }

    fn logic(&mut self, range: Range<usize>, tested: bool, context: Context) -> Result<(), Refusal> {
        let mut leaves = Vec::new();
        let tokens = self.without_parentheses(range.clone());
        let formula = self.formula(range, &mut leaves, context)?;
        let runs = || context.subscript.is_none_or(|bracket| self.is_index(bracket, tokens.clone()));
        if (tested || leaves.len() > 1) && runs() {
            self.found.push(Found { tokens, formula, leaves: leaves.clone(), in_lambda: context.in_lambda });
        }
        leaves.into_iter().try_for_each(|leaf| self.within(leaf, context))
    }

    fn formula(
        &self,
        range: Range<usize>,
        leaves: &mut Vec<Range<usize>>,
        context: Context,
    ) -> Result<Formula, Refusal> {
        let tokens = self.tokens;
        if range.is_empty() {
            return Err(Refusal::at(&tokens.all[range.start.saturating_sub(1)], "an operand is missing"));
        }
        let range = self.without_parentheses(range);
        if !self.is_looser_than_or(range.clone()) {
            let join = [("or", Formula::Any as fn(Vec<Formula>) -> Formula), ("and", Formula::All)];
            for (operator, join) in join {
                let operators = tokens.outer(range.clone()).filter(|&index| tokens.is(index, operator));
                let ends: Vec<usize> = operators.chain([range.end]).collect();
                if ends.len() > 1 {
                    let context = self.deeper(range.start, context)?;
                    let starts = [range.start].into_iter().chain(ends.iter().map(|end| end + 1));
                    let parts = starts.zip(&ends).map(|(start, &end)| self.formula(start..end, leaves, context));
                    return Ok(join(parts.collect::<Result<_, _>>()?));
                }
            }
            if tokens.is(range.start, "not") {
                let inner = self.formula(range.start + 1..range.end, leaves, self.deeper(range.start, context)?)?;
                return Ok(Formula::Not(Box::new(inner)));
            }
        }
        leaves.push(range);
        Ok(Formula::Leaf)
    }

    /// Parentheses stay on what needs them: a tuple, an assignment, a lambda or a conditional expression.
    fn without_parentheses(&self, mut range: Range<usize>) -> Range<usize> {
        while range.len() > 2
            && self.tokens.is(range.start, "(")
            && self.tokens.all[range.start].next == range.end
            && !self.is_looser_than_or(range.start + 1..range.end - 1)
        {
            range = range.start + 1..range.end - 1;
        }
        range
    }

    fn is_looser_than_or(&self, range: Range<usize>) -> bool {
        let mut outer = self.tokens.outer(range).map(|index| &self.tokens.all[index]);
        outer.any(|token| separates(token) || token.is_any(&["if", "lambda"]))
    }

    /// A condition is atomic, but what it contains may hold decisions of its own.
    fn within(&mut self, leaf: Range<usize>, context: Context) -> Result<(), Refusal> {
        let tokens = self.tokens;
        if self.is_looser_than_or(leaf.clone()) {
            return self.list(leaf.clone(), self.deeper(leaf.start, context)?);
        }
        for open in tokens.outer(leaf.clone()).filter(|&index| tokens.all[index].kind == TokenKind::Open) {
            let (inside, mut context) = (open + 1..tokens.all[open].next - 1, self.deeper(open, context)?);
            let before = (open > leaf.start).then(|| &tokens.all[open - 1]);
            if before.is_some_and(|token| token.is_any(&COMPILE_TIME)) {
                self.lambdas(inside, context)?;
                continue;
            }
            let ends_operand = |token: &Token| token.kind != TokenKind::Operator && !token.is_any(&OPERATOR_WORDS);
            if tokens.is(open, "[") && before.is_some_and(ends_operand) {
                context.subscript = Some(open);
            }
            self.list(inside, context)?;
        }
        Ok(())
    }

    /// `x[…]` is an index or a list of compile-time parameters, and only types tell which.
    /// What reads a variable runs. What only calls runs unless `x` looks like a type or a function.
    fn is_index(&self, bracket: usize, decision: Range<usize>) -> bool {
        let all = &self.tokens.all;
        let is_variable = |token: &Token| token.kind == TokenKind::Word && self.variables.contains(token.text);
        let (mut at, mut calls) = (decision.start, false);
        while at < decision.end {
            if all[at].is_any(&COMPILE_TIME) && self.tokens.is(at + 1, "(") {
                at = all[at + 1].next;
                continue;
            }
            if is_variable(&all[at]) && !self.tokens.is(at + 1, "=") {
                return true;
            }
            calls |=
                self.tokens.is(at + 1, "(") && all[at].kind != TokenKind::Operator && !all[at].is_any(&OPERATOR_WORDS);
            at += 1;
        }
        let receiver = &all[bracket - 1];
        let takes_parameters =
            receiver.text.starts_with(|c: char| c.is_ascii_uppercase()) || self.tokens.is(all[bracket].next, "(");
        calls && (is_variable(receiver) || !takes_parameters)
    }
}

fn separates(token: &Token) -> bool {
    let assigns =
        token.kind == TokenKind::Operator && token.text.ends_with('=') && !token.is_any(&["==", "!=", "<=", ">="]);
    assigns || token.is_any(&[",", ":", "for"]) || token.is_any(&LEADING_WORDS)
}

/// The names that a function, with all that is nested in it, binds at run time.
pub fn variables<'a>(tokens: &Tokens<'a>, function: Range<usize>) -> HashSet<&'a str> {
    let mut names = HashSet::from(["self"]);
    let (mut brackets, mut binding) = (Vec::new(), false);
    for index in function.skip(1) {
        let token = &tokens.all[index];
        match token.kind {
            TokenKind::Open => brackets.push(token.text),
            TokenKind::Close => drop(brackets.pop()),
            _ if token.is_any(&["var", "ref", "for", "as", "except", "case"]) => {
                binding = !tokens.is(index - 1, "comptime");
            }
            _ if token.is_any(&["=", ":", "in", "if", "import"]) => binding = false,
            _ if token.indent.is_some() && brackets.is_empty() => binding = false,
            TokenKind::Word if binding || (tokens.is(index + 1, ":") && brackets.last() == Some(&"(")) => {
                names.insert(token.text);
            }
            _ => {}
        }
    }
    names
}
