//! The decisions whose conditions the text does not show as they are.

use std::collections::BTreeSet;

use super::Survey;
use crate::rustc::dump::Span;
use crate::rustc::facts::{Joined, JoinedOperand, Logic, Spot, Stretch};
use crate::rustc::logic::Expanded;
use crate::rustc::thir::{Expr, Thir};
use crate::text::{MAX_TEXT_BYTES, one_line};

impl Survey<'_> {
    pub(super) fn note_decision(&mut self, thir: &Thir, decision: &Expanded, is_part: bool, body: usize) {
        let operands: Vec<JoinedOperand> =
            decision.operands.iter().map(|&index| self.operand(thir, index, body)).collect();
        let is_moved = operands.iter().any(|operand| operand.written_at != operand.tested_at.place);
        let tested_by = self.rule_that_tests(thir, decision, body);
        let is_as_written = operands.len() == 1 && !is_moved && !is_part;
        if tested_by.is_none() && (is_as_written || operands.iter().all(|operand| operand.is_hidden)) {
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
        let arguments_in_arms = ["else_opt", "then"].map(|arm| {
            let test = decision.tested_by.filter(|_| tested_by.is_some());
            test.and_then(|test| self.arguments_only_in(thir, test, arm, shown.file)).unwrap_or_default()
        });
        self.note(shown, |facts, shown| {
            facts.decisions.insert(Joined { shown, is_tested, is_part, tested_by, arguments_in_arms, logic, operands })
        });
    }

    /// Those in `file` that the body has only in one `arm` of the `if` at `test`.
    fn arguments_only_in(&self, thir: &Thir, test: usize, arm: &str, file: &str) -> Option<Vec<Stretch>> {
        // An expression comes right after all that it holds.
        let last = thir.exprs[test].kind.get(arm)?.all().find_map(|own| own.number_after('e'))?;
        let first = thir.exprs[test].operands().filter(|&before| before < last).max()? + 1;
        let argument =
            |expr: &Expr| self.stretch(expr.span).filter(|_| expr.span.file == file && self.is_argument(expr.span));
        let mut found: BTreeSet<Stretch> = thir.exprs.get(first..=last)?.iter().filter_map(argument).collect();
        for elsewhere in thir.exprs[..first].iter().chain(&thir.exprs[last + 1..]).filter_map(argument) {
            found.retain(|own| {
                own.1 <= elsewhere.0 || elsewhere.1 <= own.0 || elsewhere.0 < own.0 && own.1 < elsewhere.1
            });
        }
        Some(found.into_iter().collect())
    }

    /// See [`Joined::tested_by`].
    fn rule_that_tests(&self, thir: &Thir, decision: &Expanded, body: usize) -> Option<Spot> {
        let test = thir.exprs[decision.tested_by?].span;
        let is_in_rule = self.stretch(test).is_some() && self.expansions.collapsed(test, body).is_none();
        let is_elsewhere = |&operand: &usize| {
            let own = thir.exprs[operand].span;
            let own = self.expansions.collapsed(own, body).map_or(own, |used| used.call_site);
            self.is_argument(own) && (own.file != test.file || !(test.start..test.end).contains(&own.start))
        };
        (is_in_rule && decision.operands.iter().any(is_elsewhere)).then(|| self.spot(test))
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
}
