//! What changed between two results.

mod conditions;
mod matching;
mod notes;
mod text;

use std::collections::BTreeMap;

pub use conditions::{Change, ConditionChange, Standing};
use schemars::JsonSchema;
use serde::Serialize;
pub use text::{Movement, movements};
use witness_core::build;
use witness_core::model::{FORMAT_VERSION, McdcReport, Metric, Metrics};
use witness_core::text::counted;
use witness_core::trace::Verification;

pub const DELTA_SCHEMA: &str = "https://pulseengine.eu/witness-delta/v1";

/// One side of a comparison.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// By the verdict's name.
    pub reports: BTreeMap<String, McdcReport>,
    /// By the requirement's id. `None` for a run or a report, which says nothing of requirements.
    pub requirements: Option<BTreeMap<String, Verification>>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Delta {
    pub schema: String,
    pub format_version: u32,
    pub witness_version: String,
    /// Absent when there was nothing to compare with.
    pub base: Option<Metrics>,
    pub head: Metrics,
    /// Each way in which the head is worse. `fail-on-regression` wants none.
    pub regressions: Vec<String>,
    /// Code that the base measured is left out, so the percentages are not of the same thing.
    pub narrowed: bool,
    pub verdicts: Vec<VerdictChange>,
    /// Every condition that is unproved, or that changed its standing.
    pub conditions: Vec<ConditionChange>,
    pub scope: Vec<Note>,
    pub justifications: Vec<Note>,
    pub requirements: Vec<Note>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct VerdictChange {
    pub name: String,
    pub base: Option<Metrics>,
    pub head: Option<Metrics>,
    /// What must stand next to the head's percentages.
    pub qualifiers: Vec<String>,
}

/// A change, as a sentence. Users' words stand in backticks.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Note {
    pub text: String,
    pub regression: bool,
}

impl Note {
    fn plain(text: String) -> Self {
        Self { text, regression: false }
    }
}

/// Without a base, every unproved condition is [`Change::Unproved`] and nothing is a regression.
pub fn compare(base: Option<&Snapshot>, head: &Snapshot) -> Delta {
    let mut delta = Delta {
        schema: DELTA_SCHEMA.to_owned(),
        format_version: FORMAT_VERSION,
        witness_version: crate::VERSION.to_owned(),
        head: head.reports.values().map(|report| report.metrics).sum(),
        ..Delta::default()
    };
    match base {
        Some(base) => delta.add_changes(base, head),
        None => {
            for (name, report) in &head.reports {
                delta.add_verdict(name, None, Some(report));
                delta.conditions.extend(conditions::unproved(name, report));
            }
        }
    }
    delta
}

impl Delta {
    pub fn changed(&self, change: Change) -> impl Iterator<Item = &ConditionChange> {
        self.conditions.iter().filter(move |condition| condition.change == change)
    }

    fn add_verdict(&mut self, name: &str, base: Option<&McdcReport>, head: Option<&McdcReport>) {
        self.verdicts.push(VerdictChange {
            name: name.to_owned(),
            base: base.map(|report| report.metrics),
            head: head.map(|report| report.metrics),
            qualifiers: head.map(witness_core::text::qualifiers).unwrap_or_default(),
        });
    }

    fn add_changes(&mut self, base: &Snapshot, head: &Snapshot) {
        let nothing = McdcReport::default();
        for (name, old, new) in matching::verdicts(base, head) {
            let rejudged = self.judge_alike(name, old, new);
            let old = rejudged.as_ref().or(old);
            self.add_verdict(name, old, new);
            let (before, after) = (old.unwrap_or(&nothing), new.unwrap_or(&nothing));
            let pairs = matching::decisions(before, after);
            self.conditions.extend(conditions::changes(name, before, after, &pairs));
            self.scope.extend(notes::scope(name, old, new, &pairs));
            self.justifications.extend(notes::justifications(before, after));
        }
        if let (Some(old), Some(new)) = (&base.requirements, &head.requirements) {
            self.requirements = notes::requirements(old, new);
        }
        self.base = Some(self.verdicts.iter().filter_map(|verdict| verdict.base).sum());
        self.narrowed = self.scope.iter().any(|note| note.regression);
        self.regressions = self.find_regressions();
    }

    /// The base under the head's criterion, where they differ: a laxer rule is no gain.
    fn judge_alike(&mut self, name: &str, old: Option<&McdcReport>, new: Option<&McdcReport>) -> Option<McdcReport> {
        let (old, new) = old.zip(new).filter(|(old, new)| old.criterion != new.criterion)?;
        let (was, is) = (old.criterion.name(), new.criterion.name());
        let text = format!("`{name}` changed its criterion from {was} to {is}; both sides are judged by {is}");
        self.scope.push(Note::plain(text));
        let mut rejudged = build!(McdcReport { criterion: new.criterion, ..old.clone() });
        witness_core::judge::conclude(&mut rejudged);
        Some(rejudged)
    }

    fn find_regressions(&self) -> Vec<String> {
        let unexcused = |change| self.changed(change).filter(|found| found.after != Some(Standing::Justified)).count();
        let failing = |notes: &[Note]| notes.iter().filter(|note| note.regression).count();
        let counts = [
            (self.changed(Change::Lost).count(), "lost proof"),
            (unexcused(Change::New), "new unproved condition"),
            (self.changed(Change::Unjustified).count(), "newly unjustified condition"),
            (failing(&self.requirements), "regressed requirement"),
        ];
        let counts = counts.into_iter().filter(|(count, _)| *count > 0);
        let mut found: Vec<String> = counts.map(|(count, what)| counted(count, what)).collect();
        if self.narrowed {
            found.push("a narrower scope".to_owned());
        }
        // Lines and switch targets have no conditions to name, so only their figures show a loss.
        if found.is_empty() {
            let figures = self.verdicts.iter().filter_map(|verdict| verdict.base.zip(verdict.head));
            let metrics = figures.flat_map(|(base, head)| base.named().into_iter().zip(head.named()));
            let fallen = metrics.filter(|((_, base), (_, head))| fell(*base, *head));
            found.extend(fallen.map(|((name, _), _)| format!("less {name} coverage")));
            found.sort();
            found.dedup();
        }
        found
    }
}

/// Deleting covered code lowers a percentage too, so more must be missing as well.
fn fell(base: Metric, head: Metric) -> bool {
    let missing = |metric: Metric| u128::from(metric.total.saturating_sub(metric.covered + metric.justified));
    missing(head) > missing(base) && missing(head) * u128::from(base.total) > missing(base) * u128::from(head.total)
}
