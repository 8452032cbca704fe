//! Changes to what is excused and what is verified.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;
use witness_core::model::{Excused, Justification, JustificationReport, JustificationState, McdcReport};
use witness_core::trace::Verification;

use super::displaced::displaced;
use super::matching::{Matcher, Sides};

/// A change, as a sentence. Users' words stand in backticks.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Note {
    pub text: String,
    pub regression: bool,
    /// More is left out of the figures, or of the gates, than before. It may be a regression too.
    pub narrows: bool,
}

impl Note {
    pub(super) fn plain(text: String) -> Self {
        Self { text, regression: false, narrows: false }
    }

    pub(super) fn rule(text: String, is_weaker: bool) -> Self {
        Self { text, regression: is_weaker, narrows: false }
    }

    pub(super) fn narrowing(text: String, regression: bool) -> Self {
        Self { text, regression, narrows: true }
    }
}

pub fn justifications(sides: &Sides) -> Vec<Note> {
    // Lines and origins move with every edit above them, so they do not tell justifications apart.
    let tally = |report: &McdcReport| {
        let mut states: BTreeMap<String, Vec<JustificationState>> = BTreeMap::new();
        for entry in &report.justifications {
            states.entry(describe(&entry.justification)).or_default().push(entry.state);
        }
        states
    };
    let (old, new) = (tally(sides.base), tally(sides.head));
    let (mut notes, mut stale_by_moving) = (Vec::new(), BTreeMap::<String, usize>::new());
    for (entry, [from, to]) in displaced(sides) {
        let what = describe(&entry.justification);
        notes.push(Note::plain(format!(
            "displaced: {what}; its code moved from line {from} to {to}, so update `lines`"
        )));
        *stale_by_moving.entry(what).or_default() += usize::from(entry.state.is_stale());
    }
    for what in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let [before, after] = [&old, &new].map(|side| side.get(what).map_or(&[][..], Vec::as_slice));
        let stale = |states: &[JustificationState]| states.iter().filter(|state| state.is_stale()).count();
        let refused = |states: &[JustificationState]| states.iter().filter(|state| state.is_refused()).count();
        let change = match after.len().cmp(&before.len()) {
            std::cmp::Ordering::Greater => "added",
            std::cmp::Ordering::Less => "removed",
            _ if refused(after) > refused(before) => "now refused",
            _ if stale(after) > stale(before) + stale_by_moving.get(what).unwrap_or(&0) => "no longer needed",
            _ => continue,
        };
        notes.push(Note { narrows: after.len() > before.len(), ..Note::plain(format!("{change}: {what}")) });
    }
    notes
}

/// Each thing that the head's justifications excuse and the base's did not, even under an old justification.
pub fn newly_excused<'a>(base: &'a McdcReport, head: &'a McdcReport) -> Vec<Note> {
    let all = |report: &'a McdcReport| -> Vec<(&JustificationReport, &Excused)> {
        report.justifications.iter().flat_map(|by| by.excuses.iter().map(move |what| (by, what))).collect()
    };
    let look =
        |&(by, what): &(&'a JustificationReport, &'a Excused)| (&by.justification.reason, &what.kind, &what.text);
    let (before, after) = (all(base), all(head));
    let matcher = Matcher::new(&before, &after)
        .by(|excuse| [(look(excuse), &excuse.1.source_file, excuse.1.source_line)])
        .by(|excuse| [(look(excuse), &excuse.1.source_file)])
        .by(|excuse| [look(excuse)]);
    let note = |(by, Excused { kind, source_file, source_line, text, .. }): &(&JustificationReport, &Excused)| {
        let text = if text.is_empty() { String::new() } else { format!(" `{text}`") };
        let place = source_file.as_ref().zip(*source_line).map(|(file, line)| format!(" at `{file}:{line}`"));
        let warning = by.warning.as_ref().map(|warning| format!("; {warning}")).unwrap_or_default();
        let reason = &by.justification.reason;
        Note::plain(format!("the {kind}{text}{}, because `{reason}`{warning}", place.unwrap_or_default()))
    };
    matcher.added().map(note).collect()
}

fn describe(justification: &Justification) -> String {
    let Justification { condition, arm, function, file, category, reason, approved_by, macro_name, .. } = justification;
    let selectors = [condition, arm, macro_name, function, file].into_iter().flatten();
    let selectors: Vec<String> = selectors.map(|selector| format!("`{selector}`")).collect();
    let approval = approved_by.as_ref().map(|name| format!(", approved by `{name}`")).unwrap_or_default();
    format!("{} as {}, because `{reason}`{approval}", selectors.join(" in "), category.name())
}

pub fn requirements(base: &BTreeMap<String, Verification>, head: &BTreeMap<String, Verification>) -> Vec<Note> {
    let note = |id: &String| {
        let (before, after) = (base.get(id).copied(), head.get(id).copied());
        let text = match (before, after) {
            (Some(before), Some(after)) if before != after => {
                format!("went from {} to {}", before.name(), after.name())
            }
            (None, Some(after)) => format!("is new and {}", after.name()),
            (Some(before), None) => format!("was {} and is removed", before.name()),
            _ => return None,
        };
        let regression = before == Some(Verification::Verified) || after == Some(Verification::Failed);
        Some(Note { regression, ..Note::plain(format!("`{id}` {text}")) })
    };
    base.keys().chain(head.keys()).collect::<BTreeSet<_>>().into_iter().filter_map(note).collect()
}
