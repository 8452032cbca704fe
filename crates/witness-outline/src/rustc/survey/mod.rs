//! Reduces the dumps of one unit to facts about each of its files.

mod decisions;
mod expressions;
mod functions;
mod matches;
mod uses;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result};
use functions::Mentions;
pub use functions::function_of;
use witness_core::model::sha256_hex;

use super::dump::{self, Span};
use super::expansions::Expansions;
use super::facts::{Facts, Options, Place, Spot, Stretch, UnitFacts};
use super::logic;
use super::thir::{self, Thir};
use crate::Lines;

/// What rustc printed for one unit.
pub struct Dumps<'a> {
    pub thir: &'a str,
    pub expansions: &'a str,
    /// The lines of `--print cfg`.
    pub options: &'a str,
    pub is_test: bool,
    /// The text of each file that it read, by the path that rustc gives it.
    pub files: &'a BTreeMap<String, Vec<u8>>,
}

struct Text<'a> {
    bytes: &'a [u8],
    lines: Lines,
    /// The outermost uses of macros.
    uses: Vec<Stretch>,
}

struct Survey<'a> {
    expansions: Expansions<'a>,
    texts: HashMap<&'a str, Text<'a>>,
    facts: UnitFacts,
    is_test: bool,
    mentions: HashMap<String, Mentions>,
    /// By the path of each `impl`.
    receivers: HashMap<String, String>,
    /// The functions with a branch in themselves or in a closure.
    branching: BTreeSet<String>,
}

/// Fails on anything that it needs and does not understand.
pub fn survey(dumps: &Dumps) -> Result<UnitFacts> {
    let options: BTreeSet<String> = dumps.options.lines().filter(|&line| line != "test").map(str::to_owned).collect();
    let options = Options { in_all: options.clone(), in_some: options };
    let (mut texts, mut facts) = (HashMap::new(), UnitFacts::new());
    for (path, written) in dumps.files {
        let bytes = written.strip_prefix(b"\xef\xbb\xbf").unwrap_or(written);
        texts.insert(path.as_str(), Text { bytes, lines: Lines::of(bytes), uses: Vec::new() });
        facts.insert(path.clone(), Facts { sha256: sha256_hex(written), options: options.clone(), ..Facts::default() });
    }
    let mut survey = Survey {
        expansions: Expansions::read(dumps.expansions)?,
        texts,
        facts,
        is_test: dumps.is_test,
        mentions: HashMap::new(),
        receivers: HashMap::new(),
        branching: BTreeSet::new(),
    };
    survey.note_uses();
    for text in thir::bodies(dumps.thir) {
        survey.note_body(&Thir::of(&dump::parse(text)?)?)?;
    }
    Ok(survey.finish())
}

impl Text<'_> {
    /// rustc counts characters, and the debug information bytes.
    fn place(&self, (line, column): (u32, u32)) -> Place {
        let text = self.lines.line(line).map_or(&[][..], |range| &self.bytes[range]);
        if text.is_ascii() {
            return (line, column);
        }
        let mut starts = (0..text.len()).filter(|&at| text[at] & 0xc0 != 0x80);
        (line, starts.nth(column.saturating_sub(1) as usize).unwrap_or(text.len()) as u32 + 1)
    }

    fn of(&self, ((line, column), (end_line, end_column)): Stretch) -> Option<&[u8]> {
        self.bytes.get(self.lines.offset(line, column)?..self.lines.offset(end_line, end_column)?)
    }
}

impl<'a> Survey<'a> {
    /// `None` unless it is in a file of the unit.
    fn stretch(&self, span: Span) -> Option<Stretch> {
        let text = self.texts.get(span.file)?;
        Some((text.place(span.start), text.place(span.end)))
    }

    fn spot(&self, span: Span) -> Spot {
        match self.stretch(span) {
            Some((place, _)) => Spot { file: span.file.to_owned(), place },
            None => Spot { file: String::new(), place: (0, 0) },
        }
    }

    fn note(&mut self, span: Span, add: impl FnOnce(&mut Facts, Stretch) -> bool) {
        if let Some((stretch, facts)) = self.stretch(span).zip(self.facts.get_mut(span.file)) {
            add(facts, stretch);
        }
    }

    fn note_body(&mut self, thir: &Thir) -> Result<()> {
        let whole = thir.exprs.last().context("a body is empty")?.span;
        self.note_mentions(thir);
        self.note_arguments(thir);
        if !thir.is_function {
            return Ok(());
        }
        // The block of an `async fn` is desugared, and its parameters and its future are not.
        let spans = thir.exprs.iter().rev().map(|expr| expr.span);
        let whole = spans
            .filter(|span| (span.file, span.start) == (whole.file, whole.start))
            .find(|&span| !self.expansions.is_desugaring(span))
            .unwrap_or(whole);
        self.note_expressions(thir, whole.context)?;
        self.note_code_of_uses(thir, whole.context);
        self.note_calls(thir)?;
        self.note_patterns(thir)?;
        let decisions = logic::decisions(thir)?;
        let is_matches = |expr: &thir::Expr| {
            let used = self.expansions.around(expr.span, 0).next();
            used.is_some_and(|used| used.is_standard && used.name.rsplit("::").next() == Some("matches"))
        };
        let is_of_macro = |expr: &thir::Expr| self.expansions.around(expr.span, whole.context).next().is_some();
        let parts = logic::parts(thir, &decisions, &is_matches, &is_of_macro)?;
        for decision in &decisions {
            self.note_decision(thir, decision, parts.contains(&decision.root), whole.context);
        }
        for &span in &thir.let_elses {
            self.note_branch(thir, span, whole.context);
        }
        if function_of(&thir.path) == thir.path || self.is_made_closure(thir, whole) {
            self.note_function(thir, whole);
        }
        Ok(())
    }
}
