//! What analyses 1 and 2 recorded only in words, or not at all. Later ones give a [`Cause`].
//!
//! Nothing here changes a figure: it only says why something is not covered.

use std::collections::HashMap;

use super::Fact;
use crate::model::*;

/// The last analysis that counted arms which it could not tell apart as one, and that gave items no cause.
const LAST_OLDER_ANALYSIS: u32 = 2;

pub(super) fn is_older(report: &McdcReport) -> bool {
    report.analysis <= LAST_OLDER_ANALYSIS
}

/// The note of a `match` without probes reads `REASON: DETAIL`.
pub(super) fn noted_fact(note: &str) -> Fact<'_> {
    let (reason, detail) = note.split_once(": ").unwrap_or(("", note));
    let is_absent = reason == UntracedReason::NotCompiled.name();
    let reason = if is_absent { UntracedReason::NotCompiled } else { UntracedReason::Reshaped };
    Fact::NoProbes { reason, cause: None, detail }
}

/// Says why an item has no probes, from what stands around it.
#[derive(Default)]
pub(super) struct ItemFacts<'a> {
    is_older: bool,
    /// By file and line, each decision or `match` that has no code.
    not_compiled: HashMap<(&'a str, u32), Fact<'a>>,
}

impl<'a> ItemFacts<'a> {
    pub fn of(report: &'a McdcReport) -> Self {
        if !is_older(report) {
            return Self::default();
        }
        let mut not_compiled = HashMap::new();
        for untraced in &report.untraced {
            not_compiled.insert((&*untraced.source_file, untraced.source_line), Fact::of_untraced(untraced));
        }
        for found in &report.matches {
            if let Some(note) = &found.note {
                not_compiled.insert((&*found.source_file, found.source_line), noted_fact(note));
            }
        }
        not_compiled.retain(|_, fact| !fact.is_reshaped());
        Self { is_older: true, not_compiled }
    }

    pub fn get(&self, file: &'a FileReport, item: &MissedItem) -> Option<Fact<'a>> {
        if !self.is_older || item.kind == ItemKind::Function {
            return None;
        }
        // Lines ran and no statement did, which only an optimiser brings about.
        if file.items_run.statements == 0 && !file.lines_run.is_empty() {
            return Some(Fact::of_cause(Cause::Optimised));
        }
        self.not_compiled.get(&(file.source_file.as_str(), item.line)).cloned()
    }
}

/// The proofs in Mojo code with parameters, which these analyses counted and marked with a note.
pub fn proofs_across_instantiations(report: &McdcReport) -> usize {
    let is_marked = |note: &String| note.starts_with("all instantiations share");
    let marked = report.decisions.iter().filter(|decision| decision.note.as_ref().is_some_and(is_marked));
    marked.flat_map(|decision| &decision.conditions).filter(|condition| condition.pair.is_some()).count()
}
