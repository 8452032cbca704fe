//! Changes to what is measured, what is excused and what is verified.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use witness_core::model::{
    DecisionReport, FileReport, Justification, JustificationState, Level, McdcReport, Metric, Scope, UntracedReason,
};
use witness_core::text::counted;
use witness_core::trace::Verification;

use super::Note;
use super::conditions::reshaped_keys;
use super::matching::Pair;

/// A note here is a regression when code that is still there is no longer measured.
pub fn scope(
    name: &str,
    base: Option<&McdcReport>,
    head: Option<&McdcReport>,
    decisions: &[Pair<DecisionReport>],
) -> Vec<Note> {
    let Some(base) = base else { return vec![Note::plain(format!("`{name}` is a new verdict"))] };
    let Some(head) = head else {
        let held = holding(base.metrics.mcdc);
        return vec![Note { text: format!("the verdict `{name}` is gone, with {held}"), regression: true }];
    };
    let settings = setting_changes(&base.scope, &head.scope);
    let more_is_left_out = head.scope.functions_out_of_scope > base.scope.functions_out_of_scope
        || head.scope.functions_without_debug_info > base.scope.functions_without_debug_info;
    let narrowed = !settings.is_empty() || more_is_left_out;
    let mut notes: Vec<Note> = settings.iter().map(|change| Note::plain(format!("`{name}` {change}"))).collect();

    let fate = if narrowed { "is no longer measured" } else { "was deleted or is no longer built" };
    notes.extend(vanished_files(base, head, decisions).map(|file| Note {
        text: format!("`{}` {fate}, with {}", file.source_file, holding(file.metrics.mcdc)),
        regression: narrowed,
    }));

    let (reshaped, unchanged) = (reshaped_keys(head), unchanged_files(base, head));
    let gone = decisions.iter().filter_map(|&(old, new)| old.filter(|old| new.is_none() && old.level == Level::Source));
    let still_in_source = |old: &&DecisionReport| {
        reshaped.contains(&*old.key) || old.source_file.as_deref().is_some_and(|file| unchanged.contains(file))
    };
    notes.extend(gone.filter(still_in_source).map(|old| Note {
        text: format!("the decision at `{}` is no longer measured at source level", old.location()),
        regression: true,
    }));

    let [was, is] = [base, head].map(|report| report.count_untraced(UntracedReason::Reshaped));
    if is > was {
        notes.push(Note::plain(format!("`{name}` has {}, up from {was}", counted(is, "reshaped decision"))));
    }
    if head.setting.counts_only && !base.setting.counts_only {
        notes.push(Note { text: format!("the harness of `{name}` no longer measures MC/DC"), regression: true });
    }
    let stubs = head.setting.stubbed_imports.iter().filter(|import| !base.setting.stubbed_imports.contains(import));
    notes.extend(stubs.map(|import| Note::plain(format!("`{name}` now stubs the import `{import}`"))));
    notes
}

fn holding(mcdc: Metric) -> String {
    format!("{} ({} unproved)", counted(mcdc.total as usize, "condition"), mcdc.total.saturating_sub(mcdc.covered))
}

fn setting_changes(base: &Scope, head: &Scope) -> Vec<String> {
    let mut changes = Vec::new();
    for (verb, old, new) in [("includes", &base.include, &head.include), ("excludes", &base.exclude, &head.exclude)] {
        for (when, globs, others) in [("now", new, old), ("no longer", old, new)] {
            let differing = globs.iter().filter(|glob| !others.contains(glob));
            changes.extend(differing.map(|glob| format!("{when} {verb} `{glob}`")));
        }
    }
    if base.all != head.all {
        changes.push(format!("{} measures library code", if head.all { "now" } else { "no longer" }));
    }
    changes
}

/// Files of the base that the head has under no name.
fn vanished_files<'a>(
    base: &'a McdcReport,
    head: &'a McdcReport,
    decisions: &[Pair<'a, DecisionReport>],
) -> impl Iterator<Item = &'a FileReport> {
    let mut kept: HashSet<&String> = head.files.iter().map(|file| &file.source_file).collect();
    // A file that is now excluded must not pass for renamed because one decision moved out of it.
    let emptied: HashSet<&String> =
        decisions.iter().filter(|(_, new)| new.is_none()).filter_map(|&(old, _)| old?.source_file.as_ref()).collect();
    kept.extend(decisions.iter().filter_map(|&(old, _)| old?.source_file.as_ref()).filter(|f| !emptied.contains(f)));
    let digests: HashSet<&String> = head.files.iter().filter_map(|file| file.sha256.as_ref()).collect();
    let copied = move |file: &FileReport| file.sha256.as_ref().is_some_and(|digest| digests.contains(digest));
    base.files.iter().filter(move |file| !kept.contains(&file.source_file) && !copied(file))
}

fn unchanged_files<'a>(base: &'a McdcReport, head: &'a McdcReport) -> HashSet<&'a str> {
    let digested = |report: &'a McdcReport| -> HashSet<(&'a str, &'a str)> {
        report.files.iter().filter_map(|file| Some((file.source_file.as_str(), file.sha256.as_deref()?))).collect()
    };
    digested(base).intersection(&digested(head)).map(|(path, _)| *path).collect()
}

pub fn justifications(base: &McdcReport, head: &McdcReport) -> Vec<Note> {
    // Lines and origins move with every edit above them, so they do not tell justifications apart.
    let tally = |report: &McdcReport| {
        let mut states: BTreeMap<String, Vec<JustificationState>> = BTreeMap::new();
        for entry in &report.justifications {
            states.entry(describe(&entry.justification)).or_default().push(entry.state);
        }
        states
    };
    let (old, new) = (tally(base), tally(head));
    let mut notes = Vec::new();
    for what in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let [before, after] = [&old, &new].map(|side| side.get(what).map_or(&[][..], Vec::as_slice));
        let stale =
            |states: &[JustificationState]| states.iter().filter(|&&s| s != JustificationState::Applied).count();
        let change = match after.len().cmp(&before.len()) {
            std::cmp::Ordering::Greater => "added",
            std::cmp::Ordering::Less => "removed",
            _ if stale(after) > stale(before) => "no longer needed",
            _ => continue,
        };
        notes.push(Note::plain(format!("{change}: {what}")));
    }
    notes
}

fn describe(justification: &Justification) -> String {
    let Justification { condition, function, file, category, reason, .. } = justification;
    let selectors: Vec<String> = [condition, function, file].into_iter().flatten().map(|s| format!("`{s}`")).collect();
    format!("{} as {}, because `{reason}`", selectors.join(" in "), category.name())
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
        Some(Note { text: format!("`{id}` {text}"), regression })
    };
    base.keys().chain(head.keys()).collect::<BTreeSet<_>>().into_iter().filter_map(note).collect()
}
