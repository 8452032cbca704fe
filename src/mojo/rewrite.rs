//! Adds probes to one source file. `probes.mojo` is what they call.

use std::collections::HashSet;
use std::ops::Range;

use witness_core::model::{Cause, Formula, Target};

use super::draft::{Case, Draft, Shape};
use super::edits::{Edits, Reserved};
use super::expressions::{self, Finder, Found};
use super::generics::KnownTypes;
use super::sites::{self, MAX_MODULE_BYTES, MAX_RECORD_BYTES, Sites};
use super::statements::{self, MATCH, Statement};
use super::tokens::{Token, TokenKind, Tokens};
use super::{Refusal, alternatives};
use witness_outline::{Comment, comment_justifications};

const COMPILE_TIME: [&str; 6] = ["comptime", "@", "import", "from", "struct", "trait"];

/// `probes` is the name of the probes' module, and starts every name that is added.
pub fn rewrite(
    path: &str,
    source: &str,
    sites: Sites,
    probes: &str,
    known_types: &KnownTypes,
    draft: &mut Draft,
) -> Result<String, Refusal> {
    if sites.module().len() > MAX_MODULE_BYTES {
        let why = format!("records name this file in more than {MAX_MODULE_BYTES} bytes; shorten its path");
        return Err(Refusal { line: 1, why });
    }
    let tokens = &Tokens::of(source)?;
    let statements = statements::parse(tokens)?;
    draft.begin_file(path, source);
    let (edits, variables, lines) = (Edits::new(tokens), HashSet::new(), Lines::default());
    let mut rewriter = Rewriter { tokens, edits, sites, probes, known_types, draft, variables, lines, names_added: 0 };
    rewriter.declarations(&statements, "")?;

    let Rewriter { edits, lines, draft, .. } = rewriter;
    let (justifications, warnings) = comment_justifications(path, lines.comments(tokens), &lines.functions);
    draft.inventory.justifications.extend(justifications);
    draft.warnings.extend(warnings);
    // Imports may come last, where they disturb neither the docstring nor a line number.
    Ok(format!("{}\nimport {probes}\n", edits.apply()))
}

/// The first and last lines of what a comment can speak for.
#[derive(Default)]
struct Lines {
    /// Simple statements and headers, in order.
    statements: Vec<[u32; 2]>,
    functions: Vec<[u32; 2]>,
}

impl Lines {
    /// A comment on the first or last line of a statement speaks for all of it.
    fn comments<'a>(&self, tokens: &Tokens<'a>) -> impl Iterator<Item = Comment<'a>> {
        tokens.remarks.iter().map(|remark| {
            let trails = remark.after > 0 && tokens.all[remark.after - 1].span.end_line == remark.line;
            let next = tokens.all.get(remark.after).filter(|_| !trails);
            let line = next.map_or(remark.line, |token| token.span.line);
            let statement = self.statements.get(self.statements.partition_point(|[_, last]| *last < line));
            let covers = statement.copied().filter(|ends| ends.contains(&line)).unwrap_or([line; 2]);
            Comment { line: remark.line, text: remark.text, covers, defined: None, is_inside_define: false }
        })
    }
}

#[derive(Clone, Copy)]
struct Function<'a> {
    index: u32,
    name: &'a str,
    /// Where its operand buffers are declared.
    start: Reserved,
}

struct Rewriter<'a> {
    tokens: &'a Tokens<'a>,
    edits: Edits<'a>,
    sites: Sites,
    probes: &'a str,
    known_types: &'a KnownTypes,
    draft: &'a mut Draft,
    variables: HashSet<&'a str>,
    lines: Lines,
    names_added: u32,
}

impl Rewriter<'_> {
    /// What stands outside functions. `owner` is empty, or a name and a dot.
    fn declarations(&mut self, statements: &[Statement], owner: &str) -> Result<(), Refusal> {
        for statement in statements {
            self.note_lines(statement);
            if self.is_function(statement) {
                self.variables = expressions::variables(self.tokens, statement.tokens.start..statement.last + 1);
                self.function(statement, owner)?;
            } else {
                let first = self.draft.inventory.decisions.len();
                self.signature(statement, owner)?;
                self.declarations(&statement.body, &format!("{owner}{}.", self.declared_name(statement)))?;
                self.mark_if_generic(statement, first);
            }
        }
        Ok(())
    }

    /// Mojo gives a probe no way to name its instantiation, so rows of such code prove nothing together.
    fn mark_if_generic(&mut self, declaration: &Statement, first_decision: usize) {
        if self.known_types.has_parameters(self.tokens, declaration) {
            self.draft.mark_generic(first_decision);
        }
    }

    fn note_lines(&mut self, statement: &Statement) {
        let span = self.tokens.span(&statement.tokens);
        self.lines.statements.push([span.line, span.end_line]);
    }

    fn is_function(&self, statement: &Statement) -> bool {
        !statement.body.is_empty() && self.tokens.all[statement.keyword(self.tokens)].is_any(&["def", "fn"])
    }

    fn declared_name(&self, statement: &Statement) -> &str {
        self.tokens.all[(statement.keyword(self.tokens) + 1).min(statement.last)].text
    }

    /// Compile-time code outside any body, where a lambda counts as a function of its own.
    fn signature(&mut self, statement: &Statement, owner: &str) -> Result<(), Refusal> {
        let found = self.find(|finder| finder.compile_time(statement.tokens.clone()))?;
        if found.is_empty() {
            return Ok(());
        }
        let index = self.draft.function(format!("{owner}lambda"), self.tokens.span(&statement.tokens));
        let start = self.edits.reserve(statement.tokens.start);
        self.wrap(found, Function { index, name: owner, start })
    }

    fn function(&mut self, function: &Statement, owner: &str) -> Result<(), Refusal> {
        self.signature(function, owner)?;
        let is_filler = |statement: &&Statement| self.is_filler(statement);
        let body = &function.body[function.body.iter().take_while(is_filler).count()..];
        let Some(first) = body.first() else { return Ok(()) };
        let span = self.tokens.span(&(function.tokens.start..function.last + 1));
        self.lines.functions.push([span.line, span.end_line]);
        let name = format!("{owner}{}", self.declared_name(function));
        let index = self.draft.function(name.clone(), span);
        let start = self.edits.reserve(first.tokens.start);
        let first_decision = self.draft.inventory.decisions.len();
        self.block(body, Function { index, name: &name, start })?;
        self.mark_if_generic(function, first_decision);
        Ok(())
    }

    /// A docstring or `...`.
    fn is_filler(&self, statement: &Statement) -> bool {
        self.tokens.all[statement.tokens.clone()].iter().all(|token| token.kind == TokenKind::Text || token.is("..."))
    }

    fn block(&mut self, statements: &[Statement], function: Function) -> Result<(), Refusal> {
        let tokens = self.tokens;
        let mut is_comptime = false;
        for (index, statement) in statements.iter().enumerate() {
            self.note_lines(statement);
            let first = &tokens.all[statement.tokens.start];
            // The later clauses of a `comptime if` are not marked themselves.
            is_comptime = first.is("comptime") || (is_comptime && first.is_any(&["elif", "else"]));
            if self.is_function(statement) {
                self.function(statement, &format!("{}.", function.name))?;
            } else if is_comptime || first.is_any(&COMPILE_TIME) {
                let first_decision = self.draft.inventory.decisions.len();
                self.compile_time(statement, function)?;
                self.mark_if_generic(statement, first_decision);
            } else if !self.is_filler(statement) {
                let otherwise = statements.get(index + 1).filter(|next| tokens.is(next.tokens.start, "else"));
                self.statement(statement, otherwise, function)?;
            }
        }
        Ok(())
    }

    /// The statement is no obligation, but what it selects or repeats runs.
    fn compile_time(&mut self, statement: &Statement, function: Function) -> Result<(), Refusal> {
        self.probe(function, |finder| finder.compile_time(statement.tokens.clone()))?;
        let keyword = &self.tokens.all[statement.keyword(self.tokens)];
        if keyword.is_any(&MATCH) {
            statement.body.iter().try_for_each(|case| self.compile_time(case, function))
        } else if keyword.is_any(&["struct", "trait"]) {
            self.declarations(&statement.body, &format!("{}.{}.", function.name, self.declared_name(statement)))
        } else {
            self.block(&statement.body, function)
        }
    }

    fn statement(
        &mut self,
        statement: &Statement,
        otherwise: Option<&Statement>,
        function: Function,
    ) -> Result<(), Refusal> {
        let (tokens, probes) = (self.tokens, self.probes);
        let (start, keyword) = (statement.tokens.start, statement.keyword(tokens));
        let (word, rest) = (tokens.all[keyword].text, keyword + 1..statement.tokens.end);
        if let Some(site) = (!["else", "except", "finally"].contains(&word)).then(|| self.new_statement(statement)) {
            let clause = format!("elif {probes}.reached(\"{site}\"): {probes}.never()");
            self.edits.statement(start, &if word == "elif" { clause } else { format!("{probes}.line(\"{site}\")") });
        }
        let Some(first) = statement.body.first().map(|first| first.tokens.start) else {
            return self.probe(function, |finder| finder.values(statement.tokens.clone()));
        };
        if ["for", "while"].contains(&word) && tokens.all[first].indent.is_none() {
            return Err(Refusal::at(&tokens.all[start], "a loop's body must start on a line of its own"));
        }
        let has_pattern = tokens.is(rest.start, "case") && tokens.find(rest.clone(), "=").is_some();
        let mut when_false = None;
        match word {
            "for" => {
                let (site, rounds) = (self.header_decision(keyword..rest.end, function)?, self.new_name());
                let iterable = tokens.find(rest.clone(), "in").map_or(rest.end, |word| word + 1)..rest.end;
                self.edits.statement(start, &format!("var {rounds} = 0"));
                self.probe(function, |finder| finder.values(iterable))?;
                self.edits.statement(first, &format!("{probes}.loop_round(\"{site}\", {rounds})"));
                when_false = Some(format!("{probes}.loop_end(\"{site}\", {rounds})"));
            }
            "if" | "elif" | "while" if has_pattern => {
                let site = self.header_decision(rest.clone(), function)?;
                let value = tokens.find(rest.clone(), "=").map_or(rest.end, |sign| sign + 1)..rest.end;
                self.probe(function, |finder| finder.values(value))?;
                self.edits.statement(first, &format!("_ = {probes}.chose(\"{site}\", True)"));
                when_false = Some(format!("{probes}.chose(\"{site}\", False)"));
            }
            // It decides nothing, and the compiler must still see that it never ends.
            "while" if self.is_endless(rest.clone()) => {}
            "if" | "elif" | "while" => self.probe(function, |finder| finder.test(rest))?,
            _ => self.probe(function, |finder| finder.values(rest))?,
        }
        if MATCH.contains(&word) {
            return self.cases(statement, function);
        }
        self.block(&statement.body, function)?;
        // A loop that runs zero times cannot `break` or `return`: it arrives at its `else`, or at what follows.
        let Some(probe) = when_false else { return Ok(()) };
        match (word, otherwise) {
            ("if" | "elif", _) => self.edits.clause(start, statement.last, &format!("elif {probe}: {probes}.never()")),
            (_, Some(clause)) => self.edits.statement(clause.body[0].tokens.start, &format!("_ = {probe}")),
            // Not in an `else` of ours, which Mojo 1.2's optimiser can drop from a counted loop.
            ("for", None) => self.edits.clause(start, statement.last, &format!("_ = {probe}")),
            (_, None) => self.edits.clause(start, statement.last, &format!("else: _ = {probe}")),
        }
        Ok(())
    }

    fn is_probed(&self, statement: &Statement) -> bool {
        !self.is_filler(statement) && !self.tokens.all[statement.tokens.start].is_any(&COMPILE_TIME)
    }

    fn is_endless(&self, condition: Range<usize>) -> bool {
        let mut words = self.tokens.all[condition].iter().filter(|token| !token.is_any(&["(", ")"]));
        words.next().is_some_and(|token| token.is_any(&["True", "1"])) && words.next().is_none()
    }

    fn cases(&mut self, statement: &Statement, function: Function) -> Result<(), Refusal> {
        let (tokens, probes) = (self.tokens, self.probes);
        let (mut cases, mut takes_all, mut names_all) = (Vec::new(), false, true);
        for case in &statement.body {
            self.note_lines(case);
            let Range { start, end } = case.tokens;
            let guard = tokens.find(start..end, "if");
            if let Some(guard) = guard {
                self.probe(function, |finder| finder.test(guard + 1..end))?;
            }
            let pattern = &tokens.all[start + 1..guard.unwrap_or(end)];
            let binds = |token: &Token| token.kind == TokenKind::Word || token.is_any(&["(", ",", ")"]);
            let is_name = |token: &Token| token.kind == TokenKind::Member || token.is_any(&["True", "False", "None"]);
            names_all &= guard.is_some() || pattern.iter().take(3).any(is_name);
            takes_all |= guard.is_none() && pattern.iter().all(|token| binds(token) && !is_name(token));
            cases.push(self.case(statement, case, guard.unwrap_or(end)));
            // A statement on the same line has the same probe.
            let is_alone = tokens.all[case.body[0].tokens.start].span.line != tokens.all[start].span.line;
            if let Some(site) = self.new_line(start).filter(|_| is_alone || !self.is_probed(&case.body[0])) {
                self.edits.statement(case.body[0].tokens.start, &format!("{probes}.line(\"{site}\")"));
            }
            self.block(&case.body, function)?;
        }
        // Whether the names of an enumeration are all there is the compiler's to check.
        let is_enumeration =
            names_all && statement.body.iter().any(|case| tokens.find(case.tokens.clone(), "if").is_none());
        let (line, is_open) = (tokens.all[statement.tokens.start].span.line, !takes_all && !is_enumeration);
        if is_open {
            let clause = format!("case _: {probes}.line(\"{}\")", self.sites.no_case(line));
            self.edits.clause(statement.body[0].tokens.start, statement.last, &clause);
        }
        self.draft.cases(function.index, tokens, statement.tokens.clone(), &cases, is_open);
        Ok(())
    }

    /// Probes the alternatives of one case of `statement`, where that is faithful.
    fn case(&mut self, statement: &Statement, case: &Statement, pattern_end: usize) -> Case {
        let (tokens, probes) = (self.tokens, self.probes);
        let Range { start, end } = case.tokens;
        let (pattern, keyword) = (start + 1..pattern_end, statement.keyword(tokens));
        let parts = alternatives::of(tokens, pattern.clone());
        let tells_alternatives = !parts.is_empty()
            && alternatives::can_repeat(tokens, keyword + 1..statement.tokens.end, pattern.clone(), pattern_end..end);
        if tells_alternatives {
            let name = self.new_name();
            self.edits.before(pattern.start, " (".to_owned());
            self.edits.after(pattern.end - 1, &format!(") as {name} "));
            let mut lines = vec![format!("{} {name}:", tokens.all[keyword].text)];
            for (index, part) in parts.iter().enumerate() {
                let test = if index + 1 == parts.len() { "_".to_owned() } else { tokens.text(part.clone()) };
                let site = self.sites.alternative(tokens.all[start].span.line, index);
                lines.push(format!("case {test}: {probes}.line(\"{site}\")"));
            }
            self.edits.start_body(start, case.body[0].tokens.start, &lines);
        }
        Case { pattern, whole: start..case.last + 1, alternatives: parts, tells_alternatives }
    }

    /// The site of a token's line, unless an earlier probe on that line must already have fired.
    fn new_line(&mut self, token: usize) -> Option<String> {
        let line = self.tokens.all[token].span.line;
        self.draft.line(line).then(|| self.sites.line(line))
    }

    /// Each statement has a probe of its own: a later one on a line may not run when the first does.
    fn new_statement(&mut self, statement: &Statement) -> String {
        let line = self.tokens.all[statement.tokens.start].span.line;
        self.draft.statement(self.tokens, &statement.tokens);
        self.draft.line(line);
        self.sites.next_statement(line)
    }

    fn new_name(&mut self) -> String {
        self.names_added += 1;
        format!("{}_{}", self.probes, self.names_added)
    }

    /// A decision of one condition that has no expression to wrap.
    fn header_decision(&mut self, tokens: Range<usize>, function: Function) -> Result<String, Refusal> {
        let leaves = std::slice::from_ref(&tokens);
        self.enter(Shape { tokens: tokens.clone(), formula: &Formula::Leaf, leaves }, None, function)
    }

    /// Adds a decision to the draft, and returns its site.
    fn enter(&mut self, shape: Shape, cause: Option<Cause>, function: Function) -> Result<String, Refusal> {
        let (first, conditions) = (&self.tokens.all[shape.tokens.start], shape.leaves.len());
        let site = self.sites.next_decision(first.span.line);
        if sites::record_bytes(&site, conditions) > MAX_RECORD_BYTES {
            let why = format!("the record of these {conditions} conditions would exceed {MAX_RECORD_BYTES} bytes");
            return Err(Refusal::at(first, why + "; split the decision, or shorten the file's name"));
        }
        self.draft.decision(function.index, self.tokens, shape, cause);
        Ok(site)
    }

    fn find(&self, search: impl FnOnce(&mut Finder) -> Result<(), Refusal>) -> Result<Vec<Found>, Refusal> {
        let mut finder = Finder::new(self.tokens, &self.variables);
        search(&mut finder)?;
        Ok(finder.found)
    }

    fn probe(
        &mut self,
        function: Function,
        search: impl FnOnce(&mut Finder) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        self.wrap(self.find(search)?, function)
    }

    fn wrap(&mut self, found: Vec<Found>, function: Function) -> Result<(), Refusal> {
        let probes = self.probes;
        // Outer ranges come before those that they contain.
        let mut wraps = Vec::new();
        for Found { tokens, formula, leaves, in_lambda } in found {
            let cause = (in_lambda && leaves.len() > 1).then_some(Cause::InLambda);
            let site =
                self.enter(Shape { tokens: tokens.clone(), formula: &formula, leaves: &leaves }, cause, function)?;
            if let [leaf] = &leaves[..] {
                let is_negated = formula.graph().0[0].on_true == Target::Outcome(false);
                let negated = if is_negated { "True" } else { "False" };
                wraps.push((
                    leaf.clone(),
                    format!(" {probes}.simple(\"{site}\", {negated}, True if ("),
                    ") else False)",
                ));
            } else if cause.is_none() {
                let (buffer, count) = (self.new_name(), leaves.len());
                self.edits.fill(function.start, &format!("var {buffer} = {probes}.Operands[{count}](\"{site}\")"));
                wraps.push((tokens, format!(" {buffer}.outcome("), ")"));
                wraps.extend((0..).zip(leaves).map(|(index, leaf)| (leaf, format!(" {buffer}.leaf({index}, "), ")")));
            }
        }
        wraps.iter().rev().for_each(|(range, _, close)| self.edits.after(range.end - 1, close));
        wraps.into_iter().for_each(|(range, open, _)| self.edits.before(range.start, open));
        Ok(())
    }
}
