//! Changes to the rules: to what is demanded, what counts, what the tests expect, and what the requirements say.
//!
//! No figure shows these. One that can only make passing easier is a regression, and the others need a reviewer.

mod assertions;
mod gates;
mod quote;
mod requirements;
mod settings;
mod tests;

use std::collections::BTreeMap;

use witness_core::model::{Gate, McdcReport};
use witness_core::trace::Matrix;
use witness_verify::{Contents, Rules};

use super::notes::Note;
use tests::Checks;
pub use tests::OF_A_TEST;

/// What evidence says of its rules. A run or a report says only which tests there are.
#[derive(Clone, Debug, Default)]
pub struct Rulebook {
    verdicts: BTreeMap<String, VerdictRules>,
    /// `None` for a part of a suite, which leaves it out.
    requirements_gate: Option<Gate>,
    matrix: Option<Matrix>,
}

#[derive(Clone, Debug, Default)]
struct VerdictRules {
    gate: Gate,
    /// Formats 1 and 2 do not say.
    settings: Option<Rules>,
    /// By the test's name.
    checks: BTreeMap<String, Checks>,
    /// The assertions of the test code that are in no known test's function.
    loose: Vec<String>,
}

impl Rulebook {
    pub fn of(contents: &Contents) -> Self {
        let Some(record) = &contents.record else { return Self::default() };
        let mut verdicts = BTreeMap::new();
        for (own, verdict) in record.verdicts.iter().zip(&contents.verdicts) {
            let (checks, loose) = Checks::of_each_test(verdict, &contents.files);
            let rules = VerdictRules {
                gate: own.gate.clone().unwrap_or_default(),
                settings: record.rules.get(&own.name).cloned(),
                checks,
                loose,
            };
            verdicts.insert(own.name.clone(), rules);
        }
        let requirements_gate = record.lacks.is_empty().then(|| record.gate.clone().unwrap_or_default());
        Self { verdicts, requirements_gate, matrix: contents.matrix.clone() }
    }

    /// Whether the gate of `verdict` counts only approved justifications.
    pub fn needs_approval(&self, verdict: &str) -> bool {
        self.verdicts.get(verdict).is_some_and(|rules| rules.gate.approved == Some(true))
    }
}

/// A verdict on one side.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub name: &'a str,
    pub report: &'a McdcReport,
    pub rulebook: &'a Rulebook,
}

impl<'a> Side<'a> {
    fn rules(&self) -> Option<&'a VerdictRules> {
        self.rulebook.verdicts.get(self.name)
    }
}

pub fn of_verdict(base: Side, head: Option<Side>) -> Vec<Note> {
    let Some(head) = head else {
        let gate = base.rules().map(|rules| gates::changes(Some(base.name), &rules.gate, &Gate::default()));
        return gate.unwrap_or_default();
    };
    let mut notes = Vec::new();
    if let (Some(old), Some(new)) = (base.rules(), head.rules()) {
        notes.extend(gates::changes(Some(head.name), &old.gate, &new.gate));
        if let (Some(old), Some(new)) = (&old.settings, &new.settings) {
            notes.extend(settings::changes(head.name, old, new));
        }
    }
    notes.extend(settings::changes_of_method(head.name, base.report, head.report));
    notes.extend(tests::changes(base, head));
    notes
}

pub fn of_suite(base: &Rulebook, head: &Rulebook) -> Vec<Note> {
    let mut notes = Vec::new();
    if let (Some(old), Some(new)) = (&base.requirements_gate, &head.requirements_gate) {
        notes.extend(gates::changes(None, old, new));
    }
    if let (Some(old), Some(new)) = (&base.matrix, &head.matrix) {
        notes.extend(requirements::changes(old, new));
    }
    notes
}
