//! Settings that decide what counts, which tests run, and how the code is built and judged.

use witness_core::model::{Criterion, McdcReport};
use witness_verify::Rules;

use crate::render::delta::notes::Note;

/// A setting is listed even where it has no effect yet, since the next change could then use it unseen.
pub fn changes(name: &str, base: &Rules, head: &Rules) -> Vec<Note> {
    // Every field is named, so that a new one cannot be left out.
    let Rules {
        include,
        exclude,
        all,
        generated,
        filter,
        boolean_expressions,
        exclusion_markers,
        doctests,
        stub_imports,
    } = head;
    let mut notes = Vec::new();
    let mut note = |change: String, is_weaker: bool| notes.push(Note::rule(format!("`{name}` {change}"), is_weaker));

    // An empty `include` stands for all of the project.
    for glob in added(&base.include, include) {
        note(format!("now includes `{glob}`"), base.include.is_empty());
    }
    for glob in added(include, &base.include) {
        note(format!("no longer includes `{glob}`"), !include.is_empty());
    }
    for glob in added(&base.exclude, exclude) {
        note(format!("now excludes `{glob}`"), true);
    }
    for glob in added(exclude, &base.exclude) {
        note(format!("no longer excludes `{glob}`"), false);
    }
    for name in added(&base.generated, generated) {
        note(format!("now has `{name}` in `generated`, so its code does not count"), true);
    }
    for name in added(generated, &base.generated) {
        note(format!("no longer has `{name}` in `generated`"), false);
    }
    let (old, new) = (base.filter.join(" "), filter.join(" "));
    if base.filter != *filter {
        // Between two filters, the tests that are newly left out show which is weaker.
        let leaves_out = filter.iter().any(|word| word != "--include-ignored");
        match (old.is_empty(), new.is_empty()) {
            (true, _) => note(format!("has the new `filter` `{new}`"), leaves_out),
            (_, true) => note(format!("no longer has the `filter` `{old}`"), false),
            _ => note(format!("changed its `filter` from `{old}` to `{new}`"), false),
        }
    }
    let switches = [
        // The key, its two values, and the value that is weaker.
        ("all", base.all, *all, false),
        ("boolean_expressions", base.boolean_expressions, *boolean_expressions, false),
        ("doctests", base.doctests, *doctests, false),
        ("exclusion_markers", base.exclusion_markers, *exclusion_markers, true),
        ("stub_imports", base.stub_imports, *stub_imports, true),
    ];
    for (key, old, new, weaker) in switches {
        if old != new {
            note(format!("turned `{key}` {}", if new { "on" } else { "off" }), new == weaker);
        }
    }
    notes
}

fn added<'a>(old: &'a [String], new: &'a [String]) -> impl Iterator<Item = &'a String> {
    new.iter().filter(|item| !old.contains(item))
}

/// What a report says by itself.
pub fn changes_of_method(name: &str, base: &McdcReport, head: &McdcReport) -> Vec<Note> {
    let mut notes = Vec::new();
    let mut note = |change: String, is_weaker: bool| notes.push(Note::rule(format!("`{name}` {change}"), is_weaker));
    if base.criterion != head.criterion {
        let (was, is) = (base.criterion.name(), head.criterion.name());
        let change = format!("changed its criterion from {was} to {is}; both sides are judged by {is}");
        note(change, head.criterion == Criterion::Masking);
    }
    let source = |report: &McdcReport| report.source_to_object.as_ref().map(|trace| trace.source_verdict.clone());
    match (source(base), source(head)) {
        (Some(old), None) => note(format!("is no longer traced to `{old}`"), true),
        (None, Some(new)) => {
            note(format!("now counts as a shipped build of `{new}`, and not in the total"), head.setting.own_tests)
        }
        (Some(_), Some(new)) if head.setting.own_tests && !base.setting.own_tests => {
            note(format!("no longer runs the tests of `{new}`"), true);
        }
        _ => {}
    }
    if base.setting.harness != head.setting.harness {
        match &head.setting.harness {
            Some(command) => note(format!("now runs its tests with `{command}`"), base.setting.harness.is_none()),
            None => note("no longer has a harness".to_owned(), false),
        }
    }
    // Earlier formats word their commands otherwise, and `--no-build` leaves them out.
    let (old, new) = (base.setting.build.join("; "), head.setting.build.join("; "));
    if old != new && !old.is_empty() && !new.is_empty() && base.format_version == head.format_version {
        let (old, new) = super::quote::where_they_differ(&old, &new);
        note(format!("changed its build from `{old}` to `{new}`"), false);
    }
    notes
}
