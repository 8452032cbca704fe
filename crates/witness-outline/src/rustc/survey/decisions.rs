//! The decisions whose conditions the text does not show as they are.

use super::Survey;
use crate::rustc::dump::Span;
use crate::rustc::facts::{Joined, JoinedOperand, Logic, Spot};
use crate::rustc::logic::Expanded;
use crate::rustc::thir::Thir;
use crate::text::{MAX_TEXT_BYTES, one_line};

impl Survey<'_> {
    pub(super) fn note_decision(&mut self, thir: &Thir, decision: &Expanded, is_part: bool, body: usize) {
        let operands: Vec<JoinedOperand> =
            decision.operands.iter().map(|&index| self.operand(thir, index, body)).collect();
        let is_moved = operands.iter().any(|operand| operand.written_at != operand.tested_at.place);
        let tested_by = self.rule_that_tests(thir, decision, body);
        let is_as_written = operands.len() == 1 && !is_moved && !is_part && tested_by.is_none();
        if is_as_written || operands.iter().all(|operand| operand.is_hidden) {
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
        self.note(shown, |facts, shown| {
            facts.decisions.insert(Joined { shown, is_tested, is_part, tested_by, logic, operands })
        });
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
