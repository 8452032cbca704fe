//! What changed between two results.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::trace::Verification;
use crate::internal::render::delta as current;
use crate::v1::convert::{Down, Up};
use crate::v1::model::{McdcReport, Metrics, Vector};

pub const DELTA_SCHEMA: &str = current::DELTA_SCHEMA;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The base proved it and the head does not.
    Lost,
    /// It is only in the head, and not proved.
    New,
    /// It is unproved as before, and no longer has a justification.
    Unjustified,
    /// The head proves it and the base did not, or did not have it.
    Gained,
    /// It is unproved as before.
    Unproved,
    /// It is only in the base: deleted, or out of scope.
    Removed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Proved,
    Gap,
    Dead,
    /// Not proved, for a stated reason.
    Justified,
    /// The compiler changed its decision, which is now measured only at object level.
    Reshaped,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ConditionChange {
    pub change: Change,
    pub verdict: String,
    pub key: String,
    pub function: String,
    /// In the head, unless the condition is removed.
    pub source_file: Option<String>,
    pub source_line: Option<u32>,
    pub decision: Option<String>,
    pub index: u32,
    pub condition: String,
    pub before: Option<Standing>,
    pub after: Option<Standing>,
    /// The one or two rows that would prove it.
    pub missing_rows: Vec<Vector>,
    /// For a lost proof, a test for each row of the base's pair that the head lacks.
    pub missing_tests: Vec<String>,
}

/// One metric, before and after, as people read it.
#[derive(Serialize)]
pub struct Movement {
    pub name: &'static str,
    pub base: String,
    pub head: String,
    pub change: String,
}

const CHANGES: [(Change, current::Change); 6] = [
    (Change::Lost, current::Change::Lost),
    (Change::New, current::Change::New),
    (Change::Unjustified, current::Change::Unjustified),
    (Change::Gained, current::Change::Gained),
    (Change::Unproved, current::Change::Unproved),
    (Change::Removed, current::Change::Removed),
];

impl Up for Change {
    type Current = current::Change;
    fn up(&self) -> Self::Current {
        CHANGES[*self as usize].1
    }
}

impl Down<current::Change> for Change {
    fn down(change: &current::Change) -> Self {
        CHANGES.iter().find(|(_, current)| current == change).map_or(Self::Unproved, |(own, _)| *own)
    }
}

same_variants!(current::Standing: Proved, Gap, Dead, Justified, Reshaped);

/// Without a base, every unproved condition is [`Change::Unproved`] and nothing is a regression.
pub fn compare(base: Option<&Snapshot>, head: &Snapshot) -> Delta {
    Delta::down(&current::compare(base.map(Up::up).as_ref(), &head.up(), None))
}

pub fn movements(base: Option<Metrics>, head: Option<Metrics>, narrowed: bool) -> Vec<Movement> {
    let verdict = current::VerdictChange { base: base.up(), head: head.up(), ..Default::default() };
    let moved = current::Delta { narrowed, ..Default::default() }.movements(Some(&verdict)).into_iter();
    moved.map(|current::Movement { name, base, head, change, .. }| Movement { name, base, head, change }).collect()
}

impl Delta {
    pub fn changed(&self, change: Change) -> impl Iterator<Item = &ConditionChange> {
        self.conditions.iter().filter(move |condition| condition.change == change)
    }

    pub fn headline(&self) -> String {
        self.up().headline()
    }

    pub fn text(&self) -> String {
        self.up().text()
    }

    pub fn notes(&self) -> [(&'static str, Vec<String>); 3] {
        let [scope, justifications, _, requirements] = self.up().notes();
        [scope, justifications, requirements]
    }

    pub fn qualifiers(&self) -> Vec<String> {
        let [(_, beside_the_figures), _] = self.up().qualifiers();
        beside_the_figures
    }
}

impl Change {
    pub fn title(self) -> &'static str {
        self.up().title()
    }
}

impl ConditionChange {
    pub fn location(&self) -> String {
        self.up().location()
    }

    pub fn obstacle(&self) -> &'static str {
        self.up().obstacle()
    }

    pub fn remedy(&self) -> String {
        self.up().remedy()
    }
}

/// Converts a struct both ways: the fields before `;` are copied, and those after it converted.
macro_rules! same_fields {
    ($name:ident { $($copied:ident),*; $($converted:ident),* } $(..$rest:expr)?) => {
        impl Up for $name {
            type Current = current::$name;
            fn up(&self) -> Self::Current {
                current::$name { $($copied: self.$copied.clone(),)* $($converted: self.$converted.up(),)* $(..$rest)? }
            }
        }

        impl Down<current::$name> for $name {
            fn down(current: &current::$name) -> Self {
                Self { $($copied: current.$copied.clone(),)* $($converted: Down::down(&current.$converted),)* }
            }
        }
    };
}
same_fields!(Delta {
    schema, format_version, witness_version, regressions, narrowed;
    base, head, verdicts, conditions, scope, justifications, requirements
} ..Default::default());
same_fields!(VerdictChange { name, qualifiers; base, head } ..Default::default());
same_fields!(Note { text, regression; } ..Default::default());
same_fields!(ConditionChange {
    verdict, key, function, source_file, source_line, decision, index, condition, missing_rows, missing_tests;
    change, before, after
} ..Default::default());

impl Up for Snapshot {
    type Current = current::Snapshot;
    fn up(&self) -> Self::Current {
        let reports = self.reports.iter().map(|(name, report)| (name.clone(), report.up())).collect();
        current::Snapshot { reports, requirements: self.requirements.clone() }
    }
}

impl Down<current::Snapshot> for Snapshot {
    fn down(snapshot: &current::Snapshot) -> Self {
        let reports = snapshot.reports.iter().map(|(name, report)| (name.clone(), McdcReport::down(report))).collect();
        Self { reports, requirements: snapshot.requirements.clone() }
    }
}
