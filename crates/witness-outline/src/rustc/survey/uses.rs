//! What each use of a macro makes, and which of its arguments are code.

use super::Survey;
use crate::rustc::dump::Span;
use crate::rustc::expansions::Expansion;
use crate::rustc::thir::Thir;

impl Survey<'_> {
    pub(super) fn note_uses(&mut self) {
        for Expansion { call_site, .. } in self.expansions.all.clone() {
            self.note(call_site, |facts, (start, _)| facts.expanded.insert(start));
            if let Some((stretch, text)) = self.stretch(call_site).zip(self.texts.get_mut(call_site.file)) {
                text.uses.push(stretch);
            }
        }
        for text in self.texts.values_mut() {
            text.uses.sort_unstable_by_key(|&(start, end)| (start, std::cmp::Reverse(end)));
            text.uses.dedup_by(|inner, outer| inner.1 <= outer.1);
        }
    }

    /// Whether it lies in the arguments of a macro.
    pub(super) fn is_argument(&self, span: Span) -> bool {
        let Some(((start, _), text)) = self.stretch(span).zip(self.texts.get(span.file)) else { return false };
        let before = &text.uses[..text.uses.partition_point(|used| used.0 < start)];
        before.last().is_some_and(|used| start < used.1)
    }

    pub(super) fn note_arguments(&mut self, thir: &Thir) {
        for &span in thir.lets.iter().filter(|_| !self.is_test && thir.is_function).collect::<Vec<_>>() {
            if self.is_argument(span) {
                self.note(span, |facts, at| facts.running_arguments.insert(at));
            }
        }
        for expr in &thir.exprs {
            if self.is_argument(expr.span) {
                self.note(expr.span, |facts, (start, _)| facts.arguments.insert(start));
            }
            // Of a constant's value, only the closures run.
            if !self.is_test && (thir.is_function || expr.kind.head == "Closure") {
                let uses = self.expansions.around(expr.span, 0).map(|used| used.call_site);
                let running: Vec<Span> = uses.chain([expr.span]).filter(|&span| self.is_argument(span)).collect();
                running.into_iter().for_each(|span| self.note(span, |facts, at| facts.running_arguments.insert(at)));
            }
        }
    }

    pub(super) fn note_code_of_uses(&mut self, thir: &Thir, body: usize) {
        for expr in thir.exprs.iter().filter(|expr| expr.may_have_code()) {
            let uses: Vec<Expansion> = self.expansions.around(expr.span, body).cloned().collect();
            let placed_at = uses.iter().rposition(|used| used.is_collapsed);
            for (depth, used) in uses.into_iter().enumerate() {
                self.note(used.call_site, |facts, (start, _)| facts.with_code.insert(start));
                if expr.is_jump() || Some(depth) > placed_at {
                    self.note(used.call_site, |facts, (start, _)| facts.uncontained.insert(start));
                }
            }
        }
    }

    pub(super) fn note_hidden(&mut self, span: Span, body: usize) {
        if let Some(used) = self.expansions.collapsed(span, body) {
            self.note(used.call_site, |facts, (start, _)| facts.hiding.insert(start));
        }
    }

    pub(super) fn is_standard(&self, span: Span) -> bool {
        self.expansions.around(span, 0).next().is_some_and(|used| used.is_standard)
    }
}
