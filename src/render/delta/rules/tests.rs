//! Tests that are gone, no longer run, or check less.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use witness_core::model::{TestCase, TestResult};
use witness_core::text::{counted, decode};
use witness_run::{Action, Ending, TestSpec};
use witness_verify::layout::{self, PLAN, REPLAY, SOURCES, TEST_SOURCES};
use witness_verify::{FileSet, Verdict};

use super::Side;
use super::assertions::{self, Body, not_in, own_name};
use super::quote::where_they_differ;
use crate::render::delta::matching::Matcher;
use crate::render::delta::notes::Note;

/// How each note on a test starts.
pub const OF_A_TEST: &str = "the test";

/// What a test demands of the code.
#[derive(Clone, Debug, Default)]
pub struct Checks {
    /// By what is expected, such as `value`, its text. `None` if the evidence does not hold its tests.
    expected: Option<BTreeMap<&'static str, String>>,
    body: Option<Body>,
}

#[derive(Deserialize)]
struct Plan {
    tests: Vec<TestSpec>,
}

impl Checks {
    /// By the test's name. Also gives the assertions that are in no known test's function: those of helpers, of
    /// documentation tests, of whole programs, and of cases that a macro makes.
    pub fn of_each_test(verdict: &Verdict, files: &FileSet) -> (BTreeMap<String, Self>, Vec<String>) {
        let path = |file: &str| layout::path(&verdict.name, file);
        let plan = files.get(&path(&format!("{REPLAY}{PLAN}")));
        let planned = plan.and_then(|bytes| serde_json::from_slice::<Plan>(bytes).ok()).map(|plan| plan.tests);
        let planned: HashMap<&String, &TestSpec> = planned.iter().flatten().map(|test| (&test.name, test)).collect();
        // A call has no body, although a function may have its name.
        let is_written = |name: &String| {
            planned.get(name).is_none_or(|test| !matches!(test.action, Action::Calls(_) | Action::Command))
        };

        let names = || verdict.report.tests.iter().map(|test| &test.name);
        let mut bodies: HashMap<&str, Option<Body>> =
            names().filter(|name| is_written(name)).map(|name| (own_name(name), None)).collect();
        let (sources, test_sources) = (path(SOURCES), path(&format!("{REPLAY}{TEST_SOURCES}")));
        let (has_doctests, mut loose) = (names().any(|name| without_line(name) != name.as_str()), Vec::new());
        for (file, bytes) in files {
            let is_test = file.starts_with(&test_sources);
            let may_hold_tests = file.starts_with(&sources) && (has_doctests || !bodies.is_empty());
            if (is_test || may_hold_tests)
                && let Ok(text) = decode(bytes)
            {
                loose.extend(assertions::read(&text, is_test, &mut bodies));
                if has_doctests {
                    loose.extend(assertions::read(&assertions::examples(&text), true, &mut HashMap::new()));
                }
            }
        }
        let checks = |name: &String| Self {
            expected: planned.get(name).map(|test| expected(test)),
            body: bodies.get(own_name(name)).cloned().flatten(),
        };
        (names().map(|name| (name.clone(), checks(name))).collect(), loose)
    }
}

/// A documentation test's name ends in its line, which any edit above it moves.
fn without_line(name: &str) -> &str {
    name.rsplit_once(" (line ").map_or(name, |(start, _)| start)
}

fn expected(test: &TestSpec) -> BTreeMap<&'static str, String> {
    let mut expected = BTreeMap::new();
    match &test.expect.ending {
        Ending::Success => {}
        Ending::Value(value) => expected.extend([("value", value.clone())]),
        Ending::Trap => expected.extend([("value", "trap".to_owned())]),
        Ending::Panic => expected.extend([("ending", "panic".to_owned())]),
        Ending::Ctest(rules) => {
            let patterns = [("output pattern", &rules.pass_patterns), ("absence of a pattern", &rules.fail_patterns)];
            expected.extend(
                patterns.into_iter().filter(|(_, own)| !own.is_empty()).map(|(kind, own)| (kind, own.join(", "))),
            );
            expected.extend(rules.will_fail.then(|| ("ending", "failure".to_owned())));
        }
    }
    if matches!(test.action, Action::ShouldPanic { .. }) {
        expected.insert("ending", "panic".to_owned());
    }
    expected.extend(test.expect.stdout.clone().map(|text| ("output", text)));
    expected
}

type Test<'a> = (&'a TestCase, Option<&'a Checks>);

fn tests_of(side: Side<'_>) -> Vec<Test<'_>> {
    side.report.tests.iter().map(|test| (test, side.rules().and_then(|rules| rules.checks.get(&test.name)))).collect()
}

pub fn changes(base: Side, head: Side) -> Vec<Note> {
    // The source verdict's tests are listed there.
    if base.report.source_to_object.is_some() && !base.report.setting.own_tests {
        return Vec::new();
    }
    let (before, after) = (tests_of(base), tests_of(head));
    // A test may be renamed, or move to another module.
    let pairs = Matcher::new(&before, &after)
        .by(|(test, checks)| {
            [(without_line(&test.name), test.result == TestResult::Ignored, checks.map(|checks| &checks.expected))]
        })
        .by(|(test, _)| [without_line(&test.name)])
        .by(|(test, _)| (!test.invocation.is_empty()).then_some(&test.invocation))
        .by(|(_, checks)| checks.and_then(|checks| checks.body.as_ref()).map(|body| &body.digest))
        .by(|(test, _)| [own_name(&test.name)])
        .pairs();
    let (mut notes, mut of_new_tests) = (Vec::new(), Vec::new());
    for (old, new) in pairs {
        let Some(old) = old else {
            of_new_tests.extend(new.and_then(|&(_, checks)| checks?.body.as_ref()).map(|body| &body.assertions));
            continue;
        };
        let name = &new.unwrap_or(old).0.name;
        let note =
            |(change, is_weaker)| Note::rule(format!("{OF_A_TEST} `{name}` of `{}` {change}", head.name), is_weaker);
        notes.extend(changes_of_test(old, new).into_iter().map(note));
    }
    // Earlier formats took other files for tests.
    if let (Some(old), Some(new)) = (base.rules(), head.rules())
        && old.settings.is_some() == new.settings.is_some()
    {
        let gone = not_in(&old.loose, new.loose.iter().chain(of_new_tests.into_iter().flatten()));
        let note = |(change, is_weaker)| Note::rule(format!("{OF_A_TEST} code of `{}` {change}", head.name), is_weaker);
        notes.extend(change_of_assertions(&gone, &not_in(&new.loose, &old.loose)).map(note));
    }
    notes
}

/// Each change in words, and whether the test is weaker for it.
fn changes_of_test(&(old, old_checks): &Test, new: Option<&Test>) -> Vec<(String, bool)> {
    let did_run = old.result != TestResult::Ignored;
    let verified =
        if old.verifies.is_empty() { String::new() } else { format!("; it verified `{}`", old.verifies.join("`, `")) };
    let Some(&(new, new_checks)) = new else {
        return vec![(format!("is gone{verified}"), did_run || !old.verifies.is_empty())];
    };
    if new.result == TestResult::Ignored && did_run {
        let how = if new.is_filtered_out() { "is newly left out by a filter" } else { "is newly ignored" };
        return vec![(format!("{how}{verified}"), true)];
    }
    let mut changes = Vec::new();
    for id in old.verifies.iter().filter(|id| !new.verifies.contains(id)) {
        changes.push((format!("no longer verifies `{id}`"), true));
    }
    for id in new.verifies.iter().filter(|id| !old.verifies.contains(id)) {
        changes.push((format!("now verifies `{id}`"), false));
    }
    if !did_run {
        return changes;
    }
    if old.name == new.name && old.invocation != new.invocation {
        changes.push((format!("now runs `{}`, and ran `{}`", new.invocation, old.invocation), false));
    }
    let Some((old, new)) = old_checks.zip(new_checks) else { return changes };
    if let (Some(old), Some(new)) = (&old.expected, &new.expected) {
        for (kind, was) in old {
            match new.get(kind) {
                None => changes.push((format!("lost its expected {kind}, `{was}`"), true)),
                Some(is) if is != was => {
                    let (was, is) = where_they_differ(was, is);
                    changes.push((format!("changed its expected {kind} from `{was}` to `{is}`"), false));
                }
                Some(_) => {}
            }
        }
    }
    match (&old.body, &new.body) {
        (Some(old), Some(new)) => changes.extend(changes_of_body(old, new)),
        (Some(old), None) if !old.assertions.is_empty() => {
            changes.push(("can no longer be read in the evidence, so its assertions may be gone".to_owned(), true));
        }
        _ => {}
    }
    changes
}

fn changes_of_body(old: &Body, new: &Body) -> Vec<(String, bool)> {
    let (gone, added) = (not_in(&old.assertions, &new.assertions), not_in(&new.assertions, &old.assertions));
    let mut changes = Vec::from_iter(change_of_assertions(&gone, &added));
    // An early `return`, or another value in a table of cases, changes what the same assertions demand.
    if gone.is_empty() && added.is_empty() && old.digest != new.digest {
        changes.push(("changed the code around its assertions".to_owned(), false));
    }
    match (&old.panic_message, &new.panic_message) {
        (Some(was), None) => changes.push((format!("lost its expected message, `{}`", was.replace('`', "'")), true)),
        (Some(was), Some(is)) if was != is => {
            let (was, is) = where_they_differ(was, is);
            changes.push((format!("changed its expected message from `{was}` to `{is}`"), false));
        }
        _ => {}
    }
    changes
}

/// It quotes the first that is gone.
fn change_of_assertions(gone: &[String], added: &[String]) -> Option<(String, bool)> {
    let first = gone.first()?;
    if gone.len() > added.len() {
        let (count, quote) = (counted(gone.len() - added.len(), "assertion"), first.replace('`', "'"));
        return Some((format!("lost {count}, and no longer has `{quote}`"), true));
    }
    let (was, is) = where_they_differ(first, &added[0]);
    let more = if gone.len() > 1 { format!(", and {} more", gone.len() - 1) } else { String::new() };
    Some((format!("changed the assertion `{was}` to `{is}`{more}"), false))
}
