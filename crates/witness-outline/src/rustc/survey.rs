//! Reduces the dumps of one unit to facts about each of its files.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result};
use witness_core::model::sha256_hex;

use super::dump::{self, Span};
use super::expansions::{Expansion, Expansions};
use super::facts::{
    Asks, Body, Facts, Joined, JoinedOperand, Logic, Options, Place, Repeated, RepeatedArm, RepeatedPattern, Spot,
    Stretch, UnitFacts, Use,
};
use super::logic::{self, Expanded};
use super::thir::{self, Thir};
use crate::Lines;
use crate::text::{MAX_TEXT_BYTES, one_line};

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
    /// The uses of macros other than the standard ones.
    uses: Vec<Stretch>,
}

/// Who names each function of the crate.
#[derive(Default)]
struct Mentions {
    callers: BTreeSet<String>,
    is_called_by_constant: bool,
    is_used_as_value: bool,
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

    fn note_uses(&mut self) {
        for Expansion { call_site, is_standard, .. } in self.expansions.all.clone() {
            self.note(call_site, |facts, (start, _)| facts.expanded.insert(start));
            if let (Some(stretch), Some(text), false) =
                (self.stretch(call_site), self.texts.get_mut(call_site.file), is_standard)
            {
                text.uses.push(stretch);
            }
        }
        for text in self.texts.values_mut() {
            text.uses.sort_unstable_by_key(|&(start, end)| (start, std::cmp::Reverse(end)));
            text.uses.dedup_by(|inner, outer| inner.1 <= outer.1);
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
        self.note_patterns(thir)?;
        let decisions = logic::decisions(thir)?;
        let is_matches = |expr: &thir::Expr| {
            let used = self.expansions.around(expr.span, 0).next();
            used.is_some_and(|used| used.is_standard && used.name.rsplit("::").next() == Some("matches"))
        };
        let parts = logic::parts(thir, &decisions, &is_matches)?;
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

    /// Whether it is a closure with branches that comes from a macro. Its text may be nowhere in scope.
    fn is_made_closure(&self, thir: &Thir, whole: Span) -> bool {
        thir.path.rsplit("::").next().is_some_and(|name| name.starts_with("{closure"))
            && self.expansions.around(whole, 0).next().is_some_and(|used| used.is_collapsed)
            && self.branching.contains(&thir.path)
    }

    fn note_branch(&mut self, thir: &Thir, span: Span, body: usize) {
        self.branching.extend([function_of(&thir.path), &thir.path].map(str::to_owned));
        // The dump does not say which expansion a desugaring lies in, as that of another crate's `for`. It may be any.
        let is_anywhere = self.expansions.is_desugaring(span) && self.stretch(span).is_none();
        let others = thir.exprs.iter().take(if is_anywhere { usize::MAX } else { 0 }).map(|expr| expr.span);
        for span in others.chain([span]) {
            if let Some(used) = self.expansions.collapsed(span, body) {
                self.note(used.call_site, |facts, (start, _)| facts.branching.insert(start));
            }
        }
    }

    fn note_arguments(&mut self, thir: &Thir) {
        for expr in &thir.exprs {
            let Some(((start, _), text)) = self.stretch(expr.span).zip(self.texts.get(expr.span.file)) else {
                continue;
            };
            let before = &text.uses[..text.uses.partition_point(|used| used.0 < start)];
            if before.last().is_some_and(|used| start < used.1) {
                self.note(expr.span, |facts, _| facts.arguments.insert(start));
            }
        }
    }

    fn note_mentions(&mut self, thir: &Thir) {
        let calls = (0..thir.exprs.len()).filter(|&index| thir.exprs[index].kind.head == "Call");
        let called: BTreeSet<usize> = calls.filter_map(|call| thir.operand(call, "fun").ok()).collect();
        for (index, expr) in thir.exprs.iter().enumerate().filter(|(_, expr)| expr.kind.head == "ZstLiteral") {
            let Some((path, true)) = expr.function() else { continue };
            let mentions = self.mentions.entry(path).or_default();
            mentions.is_used_as_value |= !called.contains(&index);
            if thir.is_function {
                mentions.callers.insert(thir.path.clone());
            } else {
                mentions.is_called_by_constant = true;
            }
        }
    }

    fn note_expressions(&mut self, thir: &Thir, body: usize) -> Result<()> {
        // For each that reads no variable, whether it depends on a generic parameter.
        let mut constants: Vec<Option<bool>> = Vec::new();
        for (index, expr) in thir.exprs.iter().enumerate() {
            constants.push(constancy(thir, index, &constants));
            if let (Some(is_generic), true) = (constants[index], expr.is_truth()) {
                self.note(expr.span, |facts, at| facts.constants.insert((at, is_generic)));
            }
            let source = expr.kind.get("match_source").map_or("", |source| source.head);
            match (expr.kind.head, expr.operator()) {
                ("Binary", "BitAnd" | "BitOr" | "BitXor" | "Eq" | "Ne")
                    if thir.exprs[thir.operand(index, "lhs")?].is_truth() =>
                {
                    self.note(expr.span, |facts, at| facts.truths.insert(at));
                    self.note_hidden_join(thir, index, body);
                }
                ("Adt", _) => self.note(expr.span, |facts, at| facts.constructors.insert(at)),
                ("Match", _)
                    if source == "TryDesugar"
                        && is_infallible(thir.exprs[thir.operand(index, "scrutinee")?].ty.head) =>
                {
                    self.note(expr.span, |facts, at| facts.infallible.insert(at));
                }
                ("Match", _) if source == "AwaitDesugar" || expr.kind.field("arms")?.children.len() < 2 => {}
                ("If" | "LogicalOp" | "Match", _) => {
                    if source == "Normal" {
                        self.note_match(thir, index, constants[thir.operand(index, "scrutinee")?].is_some(), body)?;
                    }
                    if source == "TryDesugar" {
                        self.note(expr.span, |facts, at| facts.fallible.insert(at));
                    }
                    self.note_branch(thir, expr.span, body);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// An operator between truth values needs no branch, so in another crate's macro nothing else would show it.
    fn note_hidden_join(&mut self, thir: &Thir, index: usize, body: usize) {
        let expr = &thir.exprs[index];
        let has_literal = expr.operands().any(|side| thir.exprs[thir.bare(side)].kind.head == "Literal");
        if !has_literal && !self.is_standard(expr.span) {
            self.note_branch(thir, expr.span, body);
            self.note_hidden(expr.span, body);
        }
    }

    fn note_hidden(&mut self, span: Span, body: usize) {
        if let Some(used) = self.expansions.collapsed(span, body) {
            self.note(used.call_site, |facts, (start, _)| facts.hiding.insert(start));
        }
    }

    fn is_standard(&self, span: Span) -> bool {
        self.expansions.around(span, 0).next().is_some_and(|used| used.is_standard)
    }

    fn note_choice(&mut self, thir: &Thir, expr: &thir::Expr, body: usize) -> Result<()> {
        let patterns: Vec<_> =
            thir.arms_of(expr)?.into_iter().map(|arm| arm.field("pattern")).collect::<Result<_>>()?;
        let foreign = self.expansions.around(expr.span, 0).take_while(|used| used.is_collapsed).last();
        let Some(used) = foreign.map(|used| used.call_site) else {
            let with_alternatives = patterns.iter().filter(|own| own.all().any(|part| part.head == "Or")).count();
            if !self.is_test {
                self.note(expr.span, |facts, (start, _)| facts.choices.insert((start, with_alternatives)));
            }
            return Ok(());
        };
        // Another crate's `match` counts by its branches. Those do not show the arms of a jump table, nor name the user's.
        let mut is_hidden = patterns.len() > 2;
        for pattern in patterns {
            let span = Span::of(pattern.field("span")?)?;
            is_hidden |= span.context != expr.span.context && self.expansions.collapsed(span, body).is_none();
        }
        if is_hidden && !self.is_standard(expr.span) {
            self.note(used, |facts, (start, _)| facts.hiding.insert(start));
        }
        Ok(())
    }

    fn note_match(&mut self, thir: &Thir, index: usize, is_on_constant: bool, body: usize) -> Result<()> {
        let expr = &thir.exprs[index];
        if is_on_constant {
            self.note(expr.span, |facts, at| facts.settled_matches.insert(at));
        }
        self.note_choice(thir, expr, body)?;
        let used = self.expansions.around(expr.span, 0).last().map(|used| used.call_site);
        let Some(used) = used.filter(|_| self.expansions.collapsed(expr.span, body).is_none()) else { return Ok(()) };
        let (mut arms, mut is_plain) = (Vec::new(), true);
        for arm in thir.arms_of(expr)? {
            let pattern = arm.field("pattern")?;
            let alternatives = pattern.field("kind")?.get("pats").map_or(&[][..], |all| &all.children);
            let nested = pattern.all().filter(|own| own.head == "Or").count() > usize::from(!alternatives.is_empty());
            is_plain &= arm.field("guard")?.head == "None" && !nested;
            let code = arm
                .field("body")?
                .number_after('e')
                .and_then(|own| thir.exprs.get(own))
                .context("an arm has no body")?
                .span;
            let code = self.expansions.collapsed(code, body).map_or(code, |used| used.call_site);
            arms.push(RepeatedArm {
                pattern: self.repeated_pattern(pattern)?,
                alternatives: alternatives.iter().map(|own| self.repeated_pattern(own)).collect::<Result<_>>()?,
                body: (self.spot(code), self.stretch(code).unwrap_or_default().1),
            });
        }
        let (at, arms) = (self.spot(expr.span), if is_plain { arms } else { Vec::new() });
        self.note(used, |facts, used| facts.matches.insert(Repeated { at, used, arms }));
        Ok(())
    }

    fn repeated_pattern(&self, pattern: &dump::Node) -> Result<RepeatedPattern> {
        let span = Span::of(pattern.field("span")?)?;
        let stretch = self.stretch(span).unwrap_or_default();
        let text = self.texts.get(span.file).and_then(|text| text.of(stretch)).unwrap_or_default();
        let has_inner = pattern.all().filter(|own| own.head == "Pat").count() > 1;
        let asks = if pattern.field("kind")?.head == "Wild" { Some(Asks::Nothing) } else { thir::asks(pattern)? };
        Ok(RepeatedPattern {
            at: (self.spot(span), stretch.1),
            text: one_line(text),
            asks: asks.filter(|_| !has_inner),
        })
    }

    fn note_patterns(&mut self, thir: &Thir) -> Result<()> {
        let is_pattern = |node: &&dump::Node| node.head == "Pat" && node.get("span").is_some();
        for pattern in thir.node.all().filter(is_pattern) {
            let span = Span::of(pattern.field("span")?)?;
            let Some(asks) = thir::asks(pattern)?.filter(|_| !self.expansions.is_desugaring(span)) else { continue };
            self.note(span, |facts, at| facts.patterns.insert((at, asks)));
        }
        Ok(())
    }

    fn note_decision(&mut self, thir: &Thir, decision: &Expanded, is_part: bool, body: usize) {
        let operands: Vec<JoinedOperand> =
            decision.operands.iter().map(|&index| self.operand(thir, index, body)).collect();
        let is_moved = operands.iter().any(|operand| operand.written_at != operand.tested_at.place);
        if operands.len() == 1 && !is_moved && !is_part || operands.iter().all(|operand| operand.is_hidden) {
            return;
        }
        let span = thir.exprs[decision.joints.first().copied().unwrap_or(decision.root)].span;
        let shown = self.expansions.around(span, body).last().map_or(span, |used| used.call_site);
        let is_tested = decision.is_tested;
        // `assert!` tests the opposite of its argument.
        let is_asserted =
            self.expansions.around(thir.exprs[decision.root].span, body).next().is_some_and(|used| used.is_standard);
        let logic = match decision.logic.clone() {
            Logic::Not(inner) if is_asserted => *inner,
            logic => logic,
        };
        self.note(shown, |facts, shown| facts.decisions.insert(Joined { shown, is_tested, is_part, logic, operands }));
    }

    fn operand(&self, thir: &Thir, index: usize, body: usize) -> JoinedOperand {
        let own = thir.exprs[index].span;
        let hidden = self.expansions.collapsed(own, body);
        let tested = hidden.map_or(own, |used| used.call_site);
        let text_of = |span: Span| self.texts.get(span.file)?.of(self.stretch(span)?);
        // A span that ends in a macro's parameter can start at an earlier use of that parameter.
        let is_borrowed = hidden.is_none() && text_of(own).is_some_and(|text| text.starts_with(b"$"));
        let left = thir.operand(index, "lhs").ok().map(|left| thir.exprs[left].span);
        let written =
            left.filter(|left| is_borrowed && left.context == own.context && left.start > own.start).unwrap_or(tested);
        let text = text_of(written).unwrap_or_default();
        JoinedOperand {
            tested_at: self.spot(tested),
            written_at: self.spot(written).place,
            is_hidden: hidden.is_some(),
            text: one_line(&text[..text.len().min(MAX_TEXT_BYTES)]),
        }
    }

    fn note_function(&mut self, thir: &Thir, whole: Span) {
        if let (Some(receiver), Some((parent, _))) = (thir.receiver, thir.path.rsplit_once("::")) {
            self.receivers.entry(parent.to_owned()).or_insert_with(|| receiver.to_owned());
        }
        let around: Vec<&Expansion> = self.expansions.around(whole, 0).collect();
        // The standard derives, and what `thread_local!` or `#[test]` adds.
        if around.first().is_some_and(|innermost| innermost.is_standard) {
            return;
        }
        let home = around.last().map_or(whole, |outermost| outermost.call_site);
        let Some(at) = self.stretch(home) else { return };
        let names: Vec<String> = around.iter().rev().map(|used| used.name.to_owned()).collect();
        let mut body = Body {
            paths: [thir.path.clone()].into(),
            receiver: None,
            start: self.spot(whole),
            made_by: (!names.is_empty()).then_some(Use { at, names }),
            rank: 0,
            branches: false,
            is_async: thir.is_async(),
            ships: !self.is_test,
            run_by_compiler: None,
        };
        let Some(facts) = self.facts.get_mut(home.file) else { return };
        let is_alike =
            |known: &&Body| known.start == body.start && known.made_by == body.made_by && known.name() == body.name();
        body.rank = facts.functions.iter().filter(is_alike).count() as u32;
        facts.functions.push(body);
    }

    fn finish(mut self) -> UnitFacts {
        let run_by_compiler = self.run_by_compiler();
        for functions in self.facts.values_mut().map(|facts| &mut facts.functions) {
            // A closure in a function of the same use counts with that function.
            let made: BTreeSet<(Stretch, String)> = functions
                .iter()
                .filter_map(|own| Some((own.made_by.as_ref()?.at, own.paths.first()?.clone())))
                .collect();
            functions.retain(|own| match (&own.made_by, own.paths.first()) {
                (Some(used), Some(path)) if own.is_closure() => {
                    !made.contains(&(used.at, function_of(path).to_owned()))
                }
                _ => true,
            });
        }
        for body in self.facts.values_mut().flat_map(|facts| &mut facts.functions) {
            let Some(path) = body.paths.first() else { continue };
            body.receiver = path.rsplit_once("::").and_then(|(parent, _)| self.receivers.get(parent)).cloned();
            body.branches = self.branching.contains(path);
            let mentions =
                self.mentions.get(path).filter(|own| !own.is_used_as_value && run_by_compiler.contains(path));
            body.run_by_compiler = mentions.map(|own| own.callers.clone());
        }
        self.facts
    }

    /// The functions that the value of a constant calls, directly or not.
    fn run_by_compiler(&self) -> BTreeSet<String> {
        let mut found = BTreeSet::new();
        loop {
            let known = found.len();
            for (path, mentions) in &self.mentions {
                if mentions.is_called_by_constant || !mentions.callers.is_disjoint(&found) {
                    found.insert(path.clone());
                }
            }
            if found.len() == known {
                return found;
            }
        }
    }
}

/// The function that a body is, or is a closure of.
pub fn function_of(mut path: &str) -> &str {
    while let Some((outer, last)) = path.rsplit_once("::")
        && last.starts_with('{')
    {
        path = outer;
    }
    path
}

/// `ty` is what `Try::branch` gives.
fn is_infallible(ty: &str) -> bool {
    let residual = ty.split_once("::result::Result<").filter(|(before, _)| before.matches('<').count() == 1);
    let error = residual.and_then(|(_, rest)| rest.split_once(", ")?.1.split_once('>'));
    error.is_some_and(|(error, _)| matches!(error, "!" | "std::convert::Infallible" | "core::convert::Infallible"))
}

/// `None` if an expression may vary, and else whether it depends on a generic parameter. `earlier` has its operands.
fn constancy(thir: &Thir, index: usize, earlier: &[Option<bool>]) -> Option<bool> {
    let expr = &thir.exprs[index];
    let is_generic = |node: &dump::Node| node.all().any(|own| own.head.contains("/#"));
    let of_operands = || expr.operands().try_fold(false, |any, operand| Some(any | earlier[operand]?));
    match expr.kind.head {
        "Literal" | "NonHirLiteral" => Some(false),
        "ConstParam" => Some(true),
        "NamedConst" | "ConstBlock" => Some(is_generic(expr.kind)),
        // The compiler knows these of each type.
        "ZstLiteral" => {
            let (path, is_local) = expr.function()?;
            let name = path.strip_prefix("core::mem::").filter(|_| !is_local)?;
            matches!(name, "size_of" | "align_of" | "needs_drop").then(|| is_generic(expr.ty))
        }
        "Block" => *earlier.get(thir.only_expression(expr)?)?,
        "Scope" | "Use" | "Binary" | "Unary" | "Cast" | "LogicalOp" | "Field" | "Index" | "Call" => of_operands(),
        _ => None,
    }
}
