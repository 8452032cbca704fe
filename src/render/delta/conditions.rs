//! Compares the conditions and arms of one verdict, and finds those that the change adds or edits.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use witness_core::ledger::Obligation;
use witness_core::model::{DecisionReport, MatchReport, McdcReport, Metric, TestCase};

use super::change::{Change, ConditionChange, ObligationKind, Standing};
use super::entries::Entry;
use super::matching::{Matcher, Pair, Sides, squeezed};

/// Whether the change touched any of these lines of this file of the head.
pub type Edits<'a> = &'a dyn Fn(&str, RangeInclusive<u32>) -> bool;

pub struct Compared {
    pub changes: Vec<ConditionChange>,
    /// MC/DC among what the change adds or edits. `None` if that cannot be told.
    pub patch: Option<Metric>,
}

/// `edits` stand in for the base where there is none, or where another analysis measured it.
pub fn compare(sides: &Sides, has_base: bool, edits: Option<Edits>) -> Compared {
    let [base, head] = &sides.ledgers;
    let mut comparison = Comparison {
        sides,
        has_base,
        edits,
        tests: [sides.base, sides.head].map(|report| report.tests.iter().map(identity).collect()),
        changes: Vec::new(),
        patch: Metric::default(),
    };
    for &(old, new) in &sides.decisions {
        let (before, after) = (old.map(|d| base.conditions(d)), new.map(|d| head.conditions(d)));
        let reshaped = if new.is_none() { old.and_then(|old| head.reshaped(&old.key)) } else { None };
        let whole = Whole { is_edited: is_edited((old, new)), reshaped, decisions: (old, new) };
        comparison.add(&whole, &before.unwrap_or_default(), &after.unwrap_or_default());
    }
    for &(old, new) in &sides.matches {
        let (before, after) = (old.map(|(id, _)| base.arms(id)), new.map(|(id, _)| head.arms(id)));
        let form = |(_, found): (usize, &MatchReport)| squeezed(&found.text);
        let whole = Whole { is_edited: old.map(form) != new.map(form), reshaped: None, decisions: (None, None) };
        comparison.add(&whole, &before.unwrap_or_default(), &after.unwrap_or_default());
    }
    let is_known = comparison.base_tells() || edits.is_some();
    Compared { changes: comparison.changes, patch: is_known.then_some(comparison.patch) }
}

/// Whether it is on one side only, or has another form on the other.
pub fn is_edited((old, new): Pair<DecisionReport>) -> bool {
    let form = |d: &DecisionReport| (d.text.as_deref().map(squeezed), d.text.is_none().then(|| d.graph.clone()));
    old.map(form) != new.map(form)
}

/// A test with another name or call is another test, and so is one with another result.
pub fn identity(test: &TestCase) -> (&str, &str, &'static str) {
    (&test.name, &test.invocation, test.result.name())
}

struct Comparison<'a> {
    sides: &'a Sides<'a>,
    has_base: bool,
    edits: Option<Edits<'a>>,
    /// Of the base, and of the head.
    tests: [HashSet<(&'a str, &'a str, &'static str)>; 2],
    changes: Vec<ConditionChange>,
    patch: Metric,
}

/// What became of a decision or a `match`.
struct Whole<'a> {
    is_edited: bool,
    /// Set if the head has it only at object level.
    reshaped: Option<&'a Obligation<'a>>,
    decisions: Pair<'a, DecisionReport>,
}

impl Comparison<'_> {
    fn base_tells(&self) -> bool {
        self.has_base && !self.sides.is_reanalysed
    }

    fn add(&mut self, whole: &Whole, base: &[Entry], head: &[Entry]) {
        // Arms with guards share their pattern.
        let matcher = Matcher::new(base, head)
            .look_alikes(|own| (own.listed.kind == ObligationKind::Arm).then_some(&own.mark), |own| own.standing);
        for (old, new) in matcher.by(|own| [&own.mark]).pairs() {
            let in_patch = new.is_some_and(|new| match (self.edits, &new.listed.source_file) {
                _ if self.base_tells() => whole.is_edited || old.is_none(),
                (Some(edits), Some(file)) => edits(file, new.lines.clone()),
                _ => false,
            });
            let before = old.map(|old| old.standing);
            let after = new.map(|new| new.standing).or(whole.reshaped.map(|_| Standing::Reshaped));
            if in_patch {
                self.patch.count(after == Some(Standing::Proved), after == Some(Standing::Justified));
            }
            let (Some(change), Some(shown)) = (self.classify(before, after), new.or(old)) else { continue };
            let is_upgrade = self.sides.is_reanalysed && !in_patch && !self.is_authors(change, (old, new));
            let change = if is_upgrade { Change::Reanalysed } else { change };
            let mut found = ConditionChange { change, before, after, in_patch, ..shown.listed.clone() };
            match (old, new) {
                (_, None) => {
                    found.missing_rows.clear();
                    found.shortfall = whole.reshaped.map(Obligation::shortfall).unwrap_or_default();
                    found.cause = whole.reshaped.and_then(|untraced| untraced.fact.cause()).or(found.cause);
                }
                (Some(old), Some(new)) if change == Change::Unjustified && self.is_displaced(old, new) => {
                    found.change = Change::Displaced;
                }
                (Some(old), Some(_)) if change == Change::Lost => found.missing_tests = self.missing_tests(whole, old),
                _ => {}
            }
            self.changes.push(found);
        }
    }

    fn classify(&self, before: Option<Standing>, after: Option<Standing>) -> Option<Change> {
        use Standing::{Justified, Proved};
        Some(match (before, after) {
            _ if !self.has_base => (after != Some(Proved)).then_some(Change::Unproved)?,
            (Some(Proved), Some(Proved)) => return None,
            (_, None) => Change::Removed,
            (_, Some(Proved)) => Change::Gained,
            (Some(Proved), _) => Change::Lost,
            (None, _) => Change::New,
            (Some(Justified), Some(after)) if after.is_open() => Change::Unjustified,
            _ => Change::Unproved,
        })
    }

    /// Whether its justification is as it was, and only no longer names its line.
    fn is_displaced(&self, old: &Entry, new: &Entry) -> bool {
        let Some(given) = old.justification.filter(|given| given.lines.is_some() && !given.is_comment()) else {
            return false;
        };
        old.listed.source_line != new.listed.source_line
            && self.sides.head.justifications.iter().any(|kept| kept.justification == *given)
    }

    /// Whether a change across two analyses follows from tests or justifications that came or went.
    fn is_authors(&self, change: Change, (old, new): Pair<Entry>) -> bool {
        let Sides { base, head, .. } = self.sides;
        let needs_a_test_absent_from = |others: &HashSet<_>, own: &Entry, report: &McdcReport| {
            let is_absent = |&test: &u32| !others.contains(&identity(&report.tests[test as usize]));
            own.proof.iter().any(|tests| tests.iter().all(is_absent))
        };
        match (change, old, new) {
            (Change::Unproved, ..) => true,
            (Change::Lost, Some(old), Some(_)) => needs_a_test_absent_from(&self.tests[1], old, base),
            (Change::Gained, _, Some(new)) => needs_a_test_absent_from(&self.tests[0], new, head),
            (Change::Unjustified, Some(old), _) => old
                .justification
                .is_some_and(|gone| head.justifications.iter().all(|kept| kept.justification.reason != gone.reason)),
            _ => false,
        }
    }

    fn missing_tests(&self, whole: &Whole, lost: &Entry) -> Vec<String> {
        let name = |tests: &[u32]| tests.first().map(|&test| self.sides.base.tests[test as usize].name.clone());
        match whole.decisions {
            // Rows of an edited decision cannot be compared.
            (Some(old), Some(new)) if old.graph != new.graph => Vec::new(),
            (Some(old), Some(new)) => {
                let pair = old.conditions[lost.listed.index as usize].pair.into_iter().flatten();
                pair.map(|row| &old.truth_table[row as usize])
                    .filter(|row| new.truth_table.iter().all(|kept| kept.evaluated != row.evaluated))
                    .filter_map(|row| name(&row.tests))
                    .collect()
            }
            _ => lost.proof.iter().filter_map(|tests| name(tests)).collect(),
        }
    }
}
