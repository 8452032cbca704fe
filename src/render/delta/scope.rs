//! Changes to what is measured. One is a regression when code that is still there is no longer measured.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use witness_core::model::*;
use witness_core::text::counted;

use super::matching::Sides;
use super::notes::Note;

pub fn verdict_gone(name: &str, base: &McdcReport) -> Note {
    Note::narrowing(format!("the verdict `{name}` is gone, with {}", holding(base.metrics.mcdc)), true)
}

pub fn changes(sides: &Sides) -> Vec<Note> {
    let Sides { name, base, head, .. } = *sides;
    let settings = setting_changes(&base.scope, &head.scope);
    let mut notes: Vec<Note> = settings.iter().map(|change| Note::plain(format!("`{name}` {change}"))).collect();
    notes.extend(vanished_files(sides).map(|file| {
        let (path, held) = (&file.source_file, holding(file.metrics.mcdc));
        match !settings.is_empty() || !sides.is_reanalysed && is_left_out(sides, path) {
            true => Note::narrowing(format!("`{path}` is no longer measured, with {held}"), true),
            false if sides.is_reanalysed => Note::plain(format!("`{path}` is no longer in the report, with {held}")),
            false => Note::plain(format!("`{path}` was deleted or is no longer built, with {held}")),
        }
    }));
    let shrunk = shrunk_files(sides);
    notes.extend(newly_generated(sides, !shrunk.is_empty()));
    if !sides.is_reanalysed {
        notes.extend(newly_configured_out(sides, &shrunk));
        notes.extend(more_out_of_scope(sides));
        notes.extend(off_source_level(sides));
    }
    if head.setting.counts_only && !base.setting.counts_only {
        notes.push(Note::narrowing(format!("the harness of `{name}` no longer measures MC/DC"), true));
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

/// Whether the head leaves out a file that it lacks, as opposed to not having it.
fn is_left_out(Sides { base, head, .. }: &Sides, path: &str) -> bool {
    // Analysis 1 counted what it left out, and did not name it.
    let is_counted = head.analysis == 1 && head.scope.functions_out_of_scope > base.scope.functions_out_of_scope;
    is_counted
        || head.scope.functions_without_debug_info > base.scope.functions_without_debug_info
        || head.account.out_of_scope.iter().any(|entry| entry.name == path)
        || head.account.configured_out.iter().any(|region| region.source_file == path)
}

/// Files of the base that the head has under no name.
fn vanished_files<'a>(sides: &Sides<'a>) -> impl Iterator<Item = &'a FileReport> {
    let mut kept: HashSet<&str> = sides.head.files.iter().map(|file| file.source_file.as_str()).collect();
    // A file that is now excluded must not pass for renamed because one decision moved out of it.
    let emptied: HashSet<&str> = sides.survivals().filter(|(_, is_kept)| !is_kept).map(|(file, _)| file).collect();
    kept.extend(sides.survivals().map(|(file, _)| file).filter(|file| !emptied.contains(file)));
    let digests: HashSet<&String> = sides.head.files.iter().filter_map(|file| file.sha256.as_ref()).collect();
    let copied = move |file: &FileReport| file.sha256.as_ref().is_some_and(|digest| digests.contains(digest));
    sides.base.files.iter().filter(move |file| !kept.contains(&*file.source_file) && !copied(file))
}

/// Files in which the head lacks a decision, a `match`, a function or some lines that the base measured.
fn shrunk_files<'a>(sides: &Sides<'a>) -> HashSet<&'a str> {
    let now: BTreeMap<&String, &FileReport> = sides.head.files.iter().map(|file| (&file.source_file, file)).collect();
    let has_less = |old: &&FileReport| {
        now.get(&old.source_file).is_none_or(|new| {
            let names: HashSet<&String> = new.functions.iter().map(|function| &function.name).collect();
            new.metrics.line.total < old.metrics.line.total || old.functions.iter().any(|f| !names.contains(&f.name))
        })
    };
    let emptied = sides.survivals().filter(|(_, is_kept)| !is_kept).map(|(file, _)| file);
    sides.base.files.iter().filter(has_less).map(|file| file.source_file.as_str()).chain(emptied).collect()
}

fn newly_generated<'a>(sides: &Sides<'a>, has_shrunk: bool) -> Vec<Note> {
    let macros = |report: &'a McdcReport| -> BTreeSet<&'a String> {
        report.account.generated.iter().filter(|entry| entry.kind == GeneratedKind::Macro).map(|e| &e.name).collect()
    };
    let note = |added: &&String| {
        Note::narrowing(format!("`{}` no longer counts the code of the macro `{added}`", sides.name), has_shrunk)
    };
    macros(sides.head).difference(&macros(sides.base)).map(note).collect()
}

/// Regions move with every edit, so they are compared by how many lines each predicate holds back.
fn newly_configured_out(sides: &Sides, shrunk: &HashSet<&str>) -> Vec<Note> {
    let mut growth: BTreeMap<&str, BTreeMap<&str, i64>> = BTreeMap::new();
    for (report, sign) in [(sides.base, -1), (sides.head, 1)] {
        for region in report.account.configured_out.iter().filter(|region| region.predicate != "cfg(test)") {
            let lines = i64::from(region.last_line.saturating_sub(region.source_line)) + 1;
            *growth.entry(&region.predicate).or_default().entry(&region.source_file).or_default() += sign * lines;
        }
    }
    let mut notes = Vec::new();
    for (predicate, files) in growth {
        // Lines that only moved to another file cancel out.
        let is_more = files.values().sum::<i64>() > 0;
        for (file, lines) in files.into_iter().filter(|(file, lines)| *lines > 0 && (is_more || shrunk.contains(file)))
        {
            let text = format!("`{predicate}` leaves out {} of `{file}`", counted(lines as usize, "more line"));
            notes.push(Note::narrowing(text, shrunk.contains(file)));
        }
    }
    notes
}

/// The project's own code that is new or has grown outside the scope.
fn more_out_of_scope(Sides { base, head, .. }: &Sides) -> Vec<Note> {
    let before: BTreeMap<&String, u32> =
        base.account.out_of_scope.iter().filter(|e| e.rule.is_choice()).map(|e| (&e.name, e.branches)).collect();
    let was_measured: HashSet<&String> = base.files.iter().map(|file| &file.source_file).collect();
    let note = |entry: &OutOfScope| {
        let more = entry.branches.saturating_sub(before.get(&entry.name).copied().unwrap_or(0)) as usize;
        let what = if entry.name.is_empty() { "code without debug information" } else { &format!("`{}`", entry.name) };
        let text = format!("{what} is out of scope, and has {}", counted(more, "more branch"));
        (more > 0 && !was_measured.contains(&entry.name)).then(|| Note::narrowing(text, false))
    };
    head.account.out_of_scope.iter().filter(|entry| entry.rule.is_choice()).filter_map(note).collect()
}

/// Source decisions that are still in the source, and no longer in the figures.
fn off_source_level(sides: &Sides) -> Vec<Note> {
    let (head, unchanged) = (&sides.ledgers[1], sides.unchanged_files());
    let gone =
        sides.decisions.iter().filter_map(|&(old, new)| old.filter(|d| new.is_none() && d.level == Level::Source));
    let still_in_source = |old: &&DecisionReport| {
        head.reshaped(&old.key).is_some() || old.source_file.as_deref().is_some_and(|file| unchanged.contains(file))
    };
    let lost = |old: &DecisionReport| {
        Note::narrowing(format!("the decision at `{}` is no longer measured at source level", old.location()), true)
    };
    let [was, is] = [sides.base, sides.head].map(|report| report.count_untraced(UntracedReason::Reshaped));
    let more = format!("`{}` has {}, up from {was}", sides.name, counted(is, "reshaped decision"));
    gone.filter(still_in_source).map(lost).chain((is > was).then(|| Note::plain(more))).collect()
}
