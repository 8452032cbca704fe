//! Why writing a test will not close a gap, and what will.

use std::collections::HashMap;

use witness_core::model::{
    Cause, ConditionReport, DecisionReport, FileReport, ItemKind, Level, MatchReport, McdcReport, MissedItem,
    UntracedReason, UntracedReport,
};

use super::words::sentence;

#[derive(Clone)]
pub struct Obstacle {
    /// A word or two, such as `constant`.
    pub name: &'static str,
    /// The cause and what to do about it, in sentences with their code in backticks.
    pub action: String,
}

/// Analysis 1 counted the standard derives as the user's code, in functions of these traits.
const DERIVED: [&str; 4] = [" as core::fmt::Debug>", " as core::cmp::", " as core::clone::", " as core::hash::"];

impl Obstacle {
    fn new(name: &'static str, action: impl Into<String>) -> Self {
        Self { name, action: action.into() }
    }

    pub(super) fn unmeasured() -> Self {
        let action = "The harness gave branch counts and no evaluations, so MC/DC was not measured. \
            Have it write `witness-harness-v2`, with a row for each test.";
        Self::new("not measured", action)
    }

    pub(super) fn of_untraced(untraced: &UntracedReport) -> Self {
        let action = match (untraced.reason, untraced.cause) {
            // These causes name their own action.
            (UntracedReason::NotCompiled, Some(_)) | (_, Some(Cause::InMacro)) => "",
            (UntracedReason::NotCompiled, None) => " Call it or measure a build that has it, or else justify it.",
            (_, Some(Cause::Optimised) | None) => " Measure it in an unoptimised build, or justify it.",
            _ => " Write it in a plainer form, or justify it.",
        };
        let why = untraced.cause.map_or(untraced.detail.as_str(), |cause| cause.meaning());
        Self::new(untraced.reason.name(), sentence(why) + action)
    }
}

/// Finds the obstacles of one report.
pub struct Obstacles<'a> {
    pub(super) report: &'a McdcReport,
    /// By key, which an untraced decision shares with its sheet.
    untraced: HashMap<&'a str, &'a UntracedReport>,
    /// By file and line, the key and the note of each decision or match that has no code.
    not_compiled: HashMap<(&'a str, u32), (&'a str, &'a str)>,
}

impl<'a> Obstacles<'a> {
    pub fn of(report: &'a McdcReport) -> Self {
        let decisions = report.untraced.iter().filter(|own| own.reason == UntracedReason::NotCompiled);
        let decisions = decisions.map(|own| ((&*own.source_file, own.source_line), (&*own.key, &*own.detail)));
        let matches = report.matches.iter().filter_map(|own| {
            let note = own.note.as_deref().filter(|note| cause(note, UntracedReason::NotCompiled).is_some())?;
            Some(((&*own.source_file, own.source_line), (&*own.key, note)))
        });
        let untraced = report.untraced.iter().map(|own| (own.key.as_str(), own)).collect();
        Self { report, untraced, not_compiled: decisions.chain(matches).collect() }
    }

    pub(super) fn before_condition(&self, decision: &DecisionReport, condition: &ConditionReport) -> Option<Obstacle> {
        let report = self.report;
        let is_in_macro = decision.level == Level::Object && decision.note.as_deref() == Some("inside a macro");
        if report.setting.counts_only {
            Some(Obstacle::unmeasured())
        } else if condition.constant {
            let value = condition.constant_value.map_or("a constant".to_owned(), |value| value.to_string());
            let why = format!("The compiler folded this condition to {value}, so no test can change it.");
            Some(Obstacle::new("constant", why + " Remove it, or justify it."))
        } else if let (Level::Source, Some(note), []) = (decision.level, &decision.note, &decision.truth_table[..]) {
            Some(self.without_probes(&decision.key, note))
        } else if report.analysis == 1 && is_in_macro && DERIVED.iter().any(|name| decision.function.contains(name)) {
            let action = "This looks like the code of a standard derive, which witness no longer counts. \
                Run `witness suite` again.";
            Some(Obstacle::new("generated", action))
        } else if condition.gap_closure.is_none() && condition.missing_pair.is_none() {
            let why = format!("No rows were found that would prove it by {} MC/DC.", report.criterion.name());
            Some(Obstacle::new("no pair", why + " Simplify the decision, or justify it."))
        } else {
            None
        }
    }

    pub(super) fn before_match(&self, found: &MatchReport) -> Option<Obstacle> {
        let without_probes = || Some(self.without_probes(&found.key, found.note.as_ref()?));
        self.report.setting.counts_only.then(Obstacle::unmeasured).or_else(without_probes)
    }

    /// A statement shares the fate of a decision or match on its line that has no code.
    pub(super) fn before_item(&self, file: &FileReport, item: &MissedItem) -> Option<Obstacle> {
        if item.kind != ItemKind::Function && file.items_run.statements == 0 && !file.lines_run.is_empty() {
            let action = "Lines of this file ran, but witness could follow none of its statements, as in optimised code. \
                Measure it in an unoptimised build.";
            return Some(Obstacle::new("not traced", action));
        }
        let &(key, note) = self.not_compiled.get(&(file.source_file.as_str(), item.line))?;
        (item.kind != ItemKind::Function).then(|| self.without_probes(key, note))
    }

    fn without_probes(&self, key: &str, note: &str) -> Obstacle {
        if let Some(untraced) = self.untraced.get(key) {
            return Obstacle::of_untraced(untraced);
        }
        let reasons = [UntracedReason::NotCompiled, UntracedReason::Reshaped];
        let named = reasons.iter().find_map(|reason| Some((reason.name(), cause(note, *reason)?)));
        let (name, why) = named.unwrap_or(("not traced", note));
        Obstacle::new(name, sentence(why))
    }
}

/// A match is not among the untraced decisions, and its note starts with the reason.
fn cause(note: &str, reason: UntracedReason) -> Option<&str> {
    note.strip_prefix(reason.name())?.strip_prefix(": ")
}
