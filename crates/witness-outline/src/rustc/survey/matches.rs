//! Each `match` with its arms, and what each pattern asks.

use anyhow::{Context, Result};

use super::Survey;
use crate::rustc::dump::{self, Span};
use crate::rustc::facts::{Asks, Repeated, RepeatedArm, RepeatedPattern};
use crate::rustc::thir::{self, Thir};
use crate::text::one_line;

impl Survey<'_> {
    pub(super) fn note_match(&mut self, thir: &Thir, index: usize, is_on_constant: bool, body: usize) -> Result<()> {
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

    fn note_choice(&mut self, thir: &Thir, expr: &thir::Expr, body: usize) -> Result<()> {
        let patterns: Vec<_> =
            thir.arms_of(expr)?.into_iter().map(|arm| arm.field("pattern")).collect::<Result<_>>()?;
        let foreign = self.expansions.around(expr.span, 0).take_while(|used| used.is_collapsed).last();
        let Some(used) = foreign.map(|used| used.call_site) else {
            let with_alternatives = patterns.iter().filter(|own| own.all().any(|part| part.head == "Or")).count();
            let possible = thir.arms_of(expr)?.into_iter().filter(|arm| !thir.is_ruled_out(arm)).count();
            if !self.is_test && possible + with_alternatives > 1 {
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

    pub(super) fn note_patterns(&mut self, thir: &Thir) -> Result<()> {
        let is_pattern = |node: &&dump::Node| node.head == "Pat" && node.get("span").is_some();
        for pattern in thir.node.all().filter(is_pattern) {
            let span = Span::of(pattern.field("span")?)?;
            if pattern.field("kind")?.head == "Or" && !self.is_test && self.is_argument(span) {
                self.note(span, |facts, at| facts.alternatives.insert(at));
            }
            let Some(asks) = thir::asks(pattern)?.filter(|_| !self.expansions.is_desugaring(span)) else { continue };
            self.note(span, |facts, at| facts.patterns.insert((at, asks)));
        }
        Ok(())
    }
}
