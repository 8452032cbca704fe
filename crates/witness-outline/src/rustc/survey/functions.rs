//! The functions of a unit: where each comes from, whether it branches, and who runs it.

use std::collections::BTreeSet;

use super::Survey;
use crate::rustc::dump::Span;
use crate::rustc::expansions::Expansion;
use crate::rustc::facts::{Body, Stretch, UnitFacts, Use};
use crate::rustc::thir::Thir;

/// Who names each function of the crate.
#[derive(Default)]
pub(super) struct Mentions {
    callers: BTreeSet<String>,
    is_called_by_constant: bool,
    is_used_as_value: bool,
}

impl Survey<'_> {
    pub(super) fn note_function(&mut self, thir: &Thir, whole: Span) {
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

    /// Whether it is a closure with branches that comes from a macro. Its text may be nowhere in scope.
    pub(super) fn is_made_closure(&self, thir: &Thir, whole: Span) -> bool {
        thir.path.rsplit("::").next().is_some_and(|name| name.starts_with("{closure"))
            && self.expansions.around(whole, 0).next().is_some_and(|used| used.is_collapsed)
            && self.branching.contains(&thir.path)
    }

    pub(super) fn note_branch(&mut self, thir: &Thir, span: Span, body: usize) {
        self.branching.extend([function_of(&thir.path), &thir.path].map(str::to_owned));
        // The dump does not say which expansion a desugaring lies in, as that of another crate's `for`. It may be any.
        let is_anywhere = self.expansions.is_desugaring(span) && self.stretch(span).is_none();
        let others = thir.exprs.iter().take(if is_anywhere { usize::MAX } else { 0 }).map(|expr| expr.span);
        for span in others.chain([span]) {
            for call_site in self.expansions.around(span, body).map(|used| used.call_site).collect::<Vec<_>>() {
                self.note(call_site, |facts, (start, _)| facts.branching.insert(start));
            }
        }
    }

    pub(super) fn note_mentions(&mut self, thir: &Thir) {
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

    pub(super) fn finish(mut self) -> UnitFacts {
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
