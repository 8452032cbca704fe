//! Requirements whose words or links changed, with the tests that were written against the old ones.

use std::collections::{BTreeMap, BTreeSet};

use witness_core::trace::{Artifact, Flow, Matrix, RecordedVerification, Role};

use super::quote::where_they_differ;
use crate::render::delta::notes::Note;

const MAX_TESTS_NAMED: usize = 8;

pub fn changes(base: &Matrix, head: &Matrix) -> Vec<Note> {
    let now: BTreeMap<&String, &Artifact> = head.artifacts.iter().map(|artifact| (&artifact.id, artifact)).collect();
    let tests = tests_by_id(head);
    // A newer format reads more of the same file, so only words that both sides have can be compared.
    let is_read_alike = base.format_version == head.format_version;
    let mut notes = Vec::new();
    for old in base.artifacts.iter().filter(|artifact| artifact.role != Role::Structure) {
        let id = &old.id;
        let Some(new) = now.get(id) else {
            notes.push(Note::rule(format!("`{id}` is gone"), old.role == Role::Requirement));
            continue;
        };
        let mut changes = changes_of_text(old, new, is_read_alike);
        if is_read_alike {
            changes.extend(changes_of_links(old, new));
        }
        if old.role == Role::Requirement && new.role != Role::Requirement {
            changes.push((format!("no longer counts as a requirement, now that its type is `{}`", new.kind), true));
        }
        if !changes.is_empty() {
            let words: Vec<&str> = changes.iter().map(|(change, _)| change.as_str()).collect();
            let text = format!("`{id}` {}; {}", words.join(", and "), second_look(tests.get(id)));
            notes.push(Note::rule(text, changes.iter().any(|(_, is_weaker)| *is_weaker)));
        }
    }
    notes.extend(changes_of_records(base, head));
    notes
}

/// A record verifies a requirement that no test shows, so each new or changed one needs a reviewer.
fn changes_of_records(base: &Matrix, head: &Matrix) -> Vec<Note> {
    let is_same_file =
        |a: &RecordedVerification, b: &RecordedVerification| (&a.requirement, &a.record) == (&b.requirement, &b.record);
    let mut notes = Vec::new();
    for new in head.records.iter().filter(|new| !base.records.contains(new)) {
        let state = if base.records.iter().any(|old| is_same_file(old, new)) { "a changed" } else { "a new" };
        notes.push(Note::rule(format!("`{}` has {state} record: {new}", new.requirement), false));
    }
    for old in base.records.iter().filter(|old| !head.records.iter().any(|new| is_same_file(old, new))) {
        notes.push(Note::rule(format!("`{}` lost the record `{}`", old.requirement, old.record), false));
    }
    notes
}

fn changes_of_text(old: &Artifact, new: &Artifact, is_read_alike: bool) -> Vec<(String, bool)> {
    let fields = [
        ("title", &old.title, &new.title),
        ("text", &old.description, &new.description),
        ("status", &old.status, &new.status),
    ];
    let mut changes = Vec::new();
    for (field, was, is) in fields {
        if !was.split_whitespace().eq(is.split_whitespace()) && (is_read_alike || !was.is_empty()) {
            let (was, is) = where_they_differ(was, is);
            changes.push((format!("changed its {field} from `{was}` to `{is}`"), false));
        }
    }
    changes
}

fn changes_of_links(old: &Artifact, new: &Artifact) -> Vec<(String, bool)> {
    let mut changes = Vec::new();
    for link in old.links.iter().filter(|link| !new.links.contains(link)) {
        changes.push((format!("lost the link `{} {}`", link.kind, link.target), link.flow() != Flow::None));
    }
    for link in new.links.iter().filter(|link| !old.links.contains(link)) {
        changes.push((format!("gained the link `{} {}`", link.kind, link.target), false));
    }
    changes
}

/// The tests that name an item, and for a requirement also those of all that is beneath it.
fn tests_by_id(matrix: &Matrix) -> BTreeMap<&String, BTreeSet<&str>> {
    let mut tests: BTreeMap<&String, BTreeSet<&str>> = BTreeMap::new();
    for test in &matrix.tests {
        for id in test.verifies.iter().chain(&test.requirements) {
            tests.entry(id).or_default().insert(&test.name);
        }
    }
    tests
}

fn second_look(tests: Option<&BTreeSet<&str>>) -> String {
    let Some(tests) = tests else { return "no test verifies it".to_owned() };
    let named: Vec<&str> = tests.iter().copied().take(MAX_TESTS_NAMED).collect();
    let more =
        if tests.len() > named.len() { format!(" and {} more", tests.len() - named.len()) } else { String::new() };
    format!("look again at `{}`{more}", named.join("`, `"))
}
