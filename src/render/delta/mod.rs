//! What changed between two results.

mod builds;
mod change;
mod conditions;
mod displaced;
mod entries;
mod items;
mod matching;
mod mutants;
mod notes;
mod rules;
mod scope;
mod text;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashSet};

pub use change::{Change, ConditionChange, ObligationKind, Standing};
pub use conditions::Edits;
pub use items::{OtherGap, Unreached};
use matching::Sides;
pub use mutants::patched_decisions;
pub use notes::Note;
pub use rules::Rulebook;
use schemars::JsonSchema;
use serde::Serialize;
pub use text::{Group, MISSED_MUTANTS, Movement};
use witness_core::ledger::{Obligation, Total};
use witness_core::model::{FORMAT_VERSION, Figure, Figures, McdcReport, Metric, Metrics};
use witness_core::text::{counted, qualifiers, scope_lines};
use witness_core::trace::Verification;

pub const DELTA_SCHEMA: &str = "https://pulseengine.eu/witness-delta/v1";

/// One side of a comparison.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// By the verdict's name.
    pub reports: BTreeMap<String, McdcReport>,
    /// By the requirement's id. `None` for a run or a report, which says nothing of requirements.
    pub requirements: Option<BTreeMap<String, Verification>>,
    pub rules: Rulebook,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Delta {
    pub schema: String,
    pub format_version: u32,
    pub witness_version: String,
    /// Absent when there was nothing to compare with.
    pub base: Option<Metrics>,
    pub head: Metrics,
    /// The figures of the head whose counts say nothing.
    pub not_measured: Vec<Figure>,
    /// MC/DC among the conditions and arms that the change adds or edits. Absent where those cannot be told.
    pub patch: Option<Metric>,
    /// Each way in which the head is worse. `fail-on-regression` wants none.
    pub regressions: Vec<String>,
    /// Code that the base measured is left out, so the percentages are not of the same thing.
    pub narrowed: bool,
    /// Two analyses measured the sides, so the percentages are not of the same thing.
    pub reanalysed: bool,
    /// Changes to gates, settings, requirements and tests. `regression` marks those that are weaker.
    pub rules: Vec<Note>,
    pub verdicts: Vec<VerdictChange>,
    /// Every condition and arm that is unproved, or that changed its standing.
    pub conditions: Vec<ConditionChange>,
    /// The functions, statements and calls that are newly not run. Without a base, all that are not run.
    pub unreached: Vec<Unreached>,
    /// The jump tables and reshaped decisions that are open in the head.
    pub other_gaps: Vec<OtherGap>,
    /// The mutants that are not caught: those of the patch, and those that the base caught.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mutants: Vec<OtherGap>,
    pub scope: Vec<Note>,
    pub justifications: Vec<Note>,
    /// What justifications newly excuse.
    pub excused: Vec<Note>,
    pub requirements: Vec<Note>,
    /// `base` as it is shown.
    #[serde(skip)]
    pub base_figures: Option<Figures>,
    /// `head` as it is shown.
    #[serde(skip)]
    pub head_figures: Figures,
    /// The figures that have a row.
    #[serde(skip)]
    listed: &'static [Figure],
    /// Some side ran only the mutants of its own patch.
    #[serde(skip)]
    has_patch_mutants: bool,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct VerdictChange {
    pub name: String,
    pub base: Option<Metrics>,
    pub head: Option<Metrics>,
    pub patch: Option<Metric>,
    /// The base's analysis and the head's, where they differ.
    pub analyses: Option<[u32; 2]>,
    /// The sides are two builds of one source, so their conditions are not compared.
    pub other_build: bool,
    /// What must stand next to the head's percentages.
    pub qualifiers: Vec<String>,
    /// The head's levels, what it leaves out and by which rule, and its remapped paths.
    pub scope: Vec<String>,
    /// `base` and `head` as they are shown.
    #[serde(skip)]
    figures: [Option<Figures>; 2],
}

/// Without a base, every unproved condition is [`Change::Unproved`] and nothing is a regression.
pub fn compare(base: Option<&Snapshot>, head: &Snapshot, edits: Option<Edits>) -> Delta {
    let total = Total::of(head.reports.iter().map(|(name, report)| (name.as_str(), report)));
    let mut delta = Delta {
        schema: DELTA_SCHEMA.to_owned(),
        format_version: FORMAT_VERSION,
        witness_version: crate::VERSION.to_owned(),
        base: base.map(|_| Metrics::default()),
        head: total.metrics,
        not_measured: total.figures.not_measured(),
        head_figures: total.figures,
        listed: Figure::listed_for(base.into_iter().chain([head]).flat_map(|side| side.reports.values())),
        ..Delta::default()
    };
    let (no_reports, mut fallen) = (BTreeMap::new(), BTreeSet::new());
    let mut base_reports = Vec::new();
    for (before, after) in matching::verdicts(base.map_or(&no_reports, |base| &base.reports), &head.reports) {
        let Some((name, _)) = after.or(before) else { continue };
        if let (Some(base), Some((name, report))) = (base, before) {
            let now = after.map(|(name, report)| rules::Side { name, report, rulebook: &head.rules });
            delta.rules.extend(rules::of_verdict(rules::Side { name, report, rulebook: &base.rules }, now));
        }
        let [old, new] = [before, after].map(|side| side.map(|(_, report)| report));
        let rejudged = judged_alike(old, new);
        let needs_approval = head.rules.needs_approval(name);
        fallen.extend(delta.add_verdict(name, [rejudged.as_ref().or(old), new], edits, needs_approval));
        base_reports.extend(rejudged.map(Cow::Owned).or(old.map(Cow::Borrowed)).map(|report| (name, report)));
    }
    let counted = delta.verdicts.iter().filter(|verdict| !total.shipped.contains(verdict.name.as_str()));
    delta.patch = counted.map(|verdict| verdict.patch).sum();
    if let Some(base) = base {
        if let (Some(old), Some(new)) = (&base.requirements, &head.requirements) {
            delta.requirements = notes::requirements(old, new);
        }
        delta.rules.extend(rules::of_suite(&base.rules, &head.rules));
        // A long list is cut, and many tests must not push a gate out of view.
        delta.rules.sort_by_key(|rule| rule.text.starts_with(rules::OF_A_TEST));
        let listed: HashSet<&String> = delta.rules.iter().map(|rule| &rule.text).collect();
        delta.scope.retain(|note| !listed.contains(&note.text));
        let total = Total::of(base_reports.iter().map(|(name, report)| (*name, &**report)));
        (delta.base, delta.base_figures) = (Some(total.metrics), Some(total.figures));
        delta.narrowed = delta.scope.iter().any(|note| note.regression);
        delta.regressions = delta.find_regressions(fallen);
    }
    delta
}

impl Delta {
    pub fn changed(&self, change: Change) -> impl Iterator<Item = &ConditionChange> {
        self.conditions.iter().filter(move |condition| condition.change == change)
    }

    /// Returns the names of the metrics that fell.
    fn add_verdict(
        &mut self,
        name: &str,
        [old, new]: [Option<&McdcReport>; 2],
        edits: Option<Edits>,
        needs_approval: bool,
    ) -> Vec<&'static str> {
        let (nothing, has_base) = (McdcReport::default(), self.base.is_some());
        let sides = Sides::new(name, old.unwrap_or(&nothing), new.unwrap_or(&nothing));
        let other_build = !sides.head.setting.own_tests && builds::are_other_builds(&sides);
        // The source verdict answers for the code of a shipped build that does not run its tests.
        let is_only_traced = sides.head.setting.own_tests;
        // The head beside itself has no change, and an empty patch.
        let alike = match (is_only_traced, other_build) {
            (true, _) => Some(Sides::new(name, &nothing, &nothing)),
            (_, true) => Some(Sides::new(name, sides.head, sides.head)),
            _ => None,
        };
        let mut compared = conditions::compare(alike.as_ref().unwrap_or(&sides), has_base, edits);
        if needs_approval && compared.patch.is_some_and(|patch| patch.justified > 0) {
            let approved = witness_core::judge::only_approved(sides.head);
            compared.patch = conditions::compare(&Sides::new(name, sides.base, &approved), has_base, edits).patch;
        }
        self.conditions.extend(compared.changes);
        self.reanalysed |= sides.is_reanalysed;
        self.verdicts.push(VerdictChange {
            name: name.to_owned(),
            base: old.map(|report| report.metrics),
            head: new.map(|report| report.metrics),
            patch: compared.patch,
            analyses: sides.is_reanalysed.then_some([sides.base.analysis, sides.head.analysis]),
            other_build,
            qualifiers: new.map(qualifiers).unwrap_or_default(),
            scope: new.map(scope_lines).unwrap_or_default(),
            figures: [old, new].map(|report| report.map(McdcReport::figures)),
        });
        if is_only_traced {
            self.justifications.extend(if has_base { notes::justifications(&sides) } else { Vec::new() });
            return Vec::new();
        }
        self.other_gaps.extend(items::other_gaps(&sides));
        if other_build {
            self.scope.extend(builds::notes(&sides));
            self.justifications.extend(notes::justifications(&sides));
            return Vec::new();
        }
        self.mutants.extend(mutants::newly_missed(&sides, has_base, edits));
        self.has_patch_mutants |= [sides.base, sides.head].into_iter().any(McdcReport::ran_patch_mutants);
        let is_edited = |item: &Obligation| match (edits, item.place.file, item.place.line) {
            (Some(edits), Some(file), Some(line)) => edits(file, line..=line),
            _ => false,
        };
        self.unreached.extend(items::newly_unreached(&sides, |item| !sides.is_reanalysed || is_edited(item)));
        if !has_base {
            return Vec::new();
        }
        self.scope.extend(match (old, new) {
            (None, _) => vec![Note::plain(format!("`{name}` is a new verdict"))],
            (Some(old), None) => vec![scope::verdict_gone(name, old)],
            _ => scope::changes(&sides),
        });
        self.justifications.extend(notes::justifications(&sides));
        self.excused.extend(notes::newly_excused(sides.base, sides.head));
        fallen_metrics(&sides)
    }

    /// Whether a reviewer has more to look at than the figures: a rule, a new excuse, or code that is left out.
    pub fn changes_rules(&self) -> bool {
        let leaves_out_more = self.scope.iter().chain(&self.justifications).any(|note| note.narrows);
        !self.rules.is_empty() || !self.excused.is_empty() || leaves_out_more
    }

    fn find_regressions(&self, fallen: BTreeSet<&str>) -> Vec<String> {
        let worse = self.groups().into_iter().filter(Group::is_worse).map(|group| (group.rows.len(), group.noun));
        let regressed = self.requirements.iter().filter(|note| note.regression).count();
        let counts = worse.chain([(regressed, "regressed requirement")]).filter(|(count, _)| *count > 0);
        let mut found: Vec<String> = counts.map(|(count, what)| counted(count, what)).collect();
        if self.narrowed {
            found.push(text::NARROWER.to_owned());
        }
        // Lines, statements and switch targets have no conditions to name, so only their figures show a loss.
        if found.is_empty() {
            found.extend(fallen.into_iter().map(|name| {
                if name == Figure::Mutants.name() {
                    "fewer mutants caught".to_owned()
                } else {
                    format!("less {name} coverage")
                }
            }));
        }
        let weaker = self.rules.iter().filter(|rule| rule.regression).count();
        found.extend((weaker > 0).then(|| counted(weaker, "weaker rule")));
        found
    }
}

/// The base under the head's criterion, where they differ: a laxer rule is no gain.
fn judged_alike(old: Option<&McdcReport>, new: Option<&McdcReport>) -> Option<McdcReport> {
    let (old, new) = old.zip(new).filter(|(old, new)| old.criterion != new.criterion)?;
    let mut rejudged = McdcReport { criterion: new.criterion, ..old.clone() };
    witness_core::judge::conclude(&mut rejudged);
    Some(rejudged)
}

fn fallen_metrics(sides: &Sides) -> Vec<&'static str> {
    if sides.is_reanalysed {
        return Vec::from_iter(lost_lines_with_a_test(sides).then_some("line"));
    }
    let has_fallen = |&figure: &Figure| match (sides.base.figure(figure), sides.head.figure(figure)) {
        _ if figure == Figure::Mutants && [sides.base, sides.head].into_iter().any(McdcReport::ran_patch_mutants) => {
            false
        }
        (Some(base), Some(head)) => fell(base, head),
        (Some(base), None) => base.covered > 0,
        (None, _) => false,
    };
    Figure::ALL.into_iter().filter(has_fallen).map(Figure::name).collect()
}

/// Whether a test is gone, and a line of an unchanged file no longer runs. No analysis explains both.
fn lost_lines_with_a_test(sides @ Sides { base, head, .. }: &Sides) -> bool {
    let kept: HashSet<_> = head.tests.iter().map(conditions::identity).collect();
    let unchanged = sides.unchanged_files();
    let files = base.files.iter().filter(|file| unchanged.contains(&*file.source_file));
    let ran: HashSet<(&String, &u32)> =
        files.flat_map(|file| file.lines_run.iter().map(move |line| (&file.source_file, line))).collect();
    base.tests.iter().any(|test| !kept.contains(&conditions::identity(test)))
        && head.files.iter().any(|file| file.lines_missed.iter().any(|line| ran.contains(&(&file.source_file, line))))
}

/// Deleting covered code lowers a percentage too, so more must be missing as well.
fn fell(base: Metric, head: Metric) -> bool {
    let missing = |metric: Metric| u128::from(metric.total.saturating_sub(metric.covered + metric.justified));
    missing(head) > missing(base) && missing(head) * u128::from(base.total) > missing(base) * u128::from(head.total)
}
