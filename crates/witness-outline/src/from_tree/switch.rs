//! The arms of a `switch`.

use witness_core::model::MatchKind;

use super::Builder;
use crate::tree::{Kind, Slot, Value};
use crate::{Arm, Constancy, Extent, Match, MatchForm, Pattern, Predicate, Quote, Region};

impl Builder<'_> {
    pub(super) fn add_switch(&mut self, node: usize) {
        let (Some(head), Some(body)) = (self.child(node, Slot::Condition), self.inside(node, Slot::Then)) else {
            return;
        };
        let labels = self.labels(node);
        let runs: Vec<&[usize]> = labels.chunk_by(|earlier, later| earlier + 1 == *later).collect();
        let mut arms = Vec::new();
        for (index, run) in runs.iter().enumerate() {
            let next = runs.get(index + 1).map(|next| next[0]);
            let last = run[run.len() - 1];
            let own = self.extent(last).end..next.map_or(body.end, |next| self.extent(next).start);
            arms.push(self.arm(run, own, self.last_before(last, next), node));
        }
        let tested = self.child(head, Slot::Condition).unwrap_or(head);
        match self.constancy(tested) {
            (Constancy::Settled(_), _) => return self.outline.settled.push(self.quote(head)),
            // What is constant only in the instantiations that are known may vary in another.
            (Constancy::Configuration(_), values)
                if !values.is_empty() && self.node(tested).value == Value::Generic =>
            {
                let regions = arms
                    .into_iter()
                    .filter_map(|arm| Some(Region::new(arm.body?, Predicate::Selected, arm.quote.text)));
                return self.outline.regions.extend(regions);
            }
            _ => {}
        }
        let (tests_at, head) = (self.at(head).alone(), self.quote(head));
        if !labels.iter().any(|&label| *self.kind(label) == Kind::Default) {
            let at = |extent: &Extent| extent.start..extent.start;
            let quote = Quote { shown: at(&head.shown), ..Quote::new(at(&head.extent), "default".to_owned()) };
            arms.push(Arm { last_line: quote.shown.start.line, quote, pattern: Pattern::Default, ..Arm::default() });
        }
        if arms.len() > 1 || arms.iter().any(|arm| !arm.alternatives.is_empty()) {
            let (kind, form) = (MatchKind::Switch, MatchForm::Arms);
            self.outline.matches.push(Match { owner: None, kind, form, head, tests_at, value_macro: None, arms });
        }
    }

    /// In order, however deep they lie, but for those of an inner `switch`.
    fn labels(&self, switch: usize) -> Vec<usize> {
        let (mut labels, mut node) = (Vec::new(), switch + 1);
        while node < self.tree.after(switch) {
            if matches!(self.kind(node), Kind::Case(_) | Kind::Default) {
                labels.push(node);
            }
            node = if *self.kind(node) == Kind::Switch { self.tree.after(node) } else { node + 1 };
        }
        labels
    }

    /// The last statement between `label` and `next`. `None` if those lie in different blocks.
    fn last_before(&self, label: usize, next: Option<usize>) -> Option<usize> {
        let parent = self.parents[label]?;
        if next.is_some_and(|next| self.parents[next] != Some(parent)) {
            return None;
        }
        let siblings = std::iter::successors(Some(label), |&node| {
            Some(self.tree.after(node)).filter(|&after| after < next.unwrap_or(self.tree.after(parent)))
        });
        siblings.filter(|&node| *self.kind(node) != Kind::Empty).last()
    }

    fn arm(&self, run: &[usize], body: Extent, last: Option<usize>, switch: usize) -> Arm {
        let quotes: Vec<Quote> = run.iter().map(|&label| self.quote(label)).collect();
        let mut patterns: Vec<Pattern> =
            run.iter().zip(&quotes).map(|(&label, own)| self.pattern(label, own)).collect();
        let (first, end) = (&quotes[0], &quotes[quotes.len() - 1]);
        let quote = Quote {
            extent: first.extent.start..end.extent.end,
            shown: first.shown.start..end.shown.end.max(first.shown.end),
            text: quotes.iter().map(|quote| quote.text.as_str()).collect::<Vec<_>>().join(": "),
            ..Quote::default()
        };
        let (pattern, alternatives) = match patterns.len() {
            1 => (patterns.remove(0), Vec::new()),
            _ => (Pattern::Or((0..).map(Some).zip(patterns).collect()), quotes),
        };
        Arm {
            last_line: last.map_or(quote.shown.end.line, |last| self.brief(last).shown.end.line),
            quote,
            pattern,
            alternatives,
            body: Some(body),
            may_fall_through: !last.is_some_and(|last| self.leaves(last, switch)),
            ..Arm::default()
        }
    }

    fn pattern(&self, label: usize, quote: &Quote) -> Pattern {
        match self.kind(label) {
            Kind::Case(Some([low, high])) if low == high => Pattern::Value(low.clone(), quote.extent.clone()),
            Kind::Case(Some(ends)) => Pattern::Range(ends.clone().map(Some), true),
            Kind::Case(None) if quote.text.contains("...") => Pattern::Unknown,
            // This is no number, and so stands for some one value.
            Kind::Case(None) => Pattern::Value(quote.text.clone(), quote.extent.clone()),
            _ => Pattern::Default,
        }
    }

    /// Whether it is certain that control goes from `statement` out of `switch`, and not on to another label.
    fn leaves(&self, mut statement: usize, switch: usize) -> bool {
        while *self.kind(statement) == Kind::Block
            && let Some(last) = self.tree.children(statement).last()
        {
            statement = last;
        }
        let is_breakable =
            |&outer: &usize| matches!(self.kind(outer), Kind::Switch | Kind::While | Kind::Do | Kind::Each);
        match self.kind(statement) {
            Kind::Break => self.outward(statement).find(is_breakable) == Some(switch),
            Kind::Return => true,
            _ => false,
        }
    }
}
