//! Catch2.
//!
//! It selects cases by a pattern that ignores case, and in which a `*` at either end is always a wildcard. So no pattern
//! tells `add` from `Add`. Where several cases match, a gate in the module lets one through, by its place among them.

use anyhow::Result;

use super::{Ask, Listed, Report, numbered, spaced_lines, xml};

pub fn list(ask: Ask, has_arguments: bool) -> Result<Vec<Listed>> {
    let is_version_2 = !ask(&["--list-test-names-only"])?.stderr.contains("Unrecognised token");
    let flags: &[&str] =
        if is_version_2 { &["--list-test-names-only"] } else { &["--list-tests", "--verbosity=quiet"] };
    let names = |more: &[&str]| ask(&[flags, more].concat()).map(|answer| names_in(&answer.stdout));
    let mut cases = numbered(names(&["--order=decl"])?, names(&["--order=decl", "[.]"])?);

    let folded: Vec<String> = cases.iter().map(|case| case.name.trim().to_lowercase()).collect();
    for at in 0..cases.len() {
        let name = &cases[at].name;
        let has_twin = folded.iter().filter(|other| **other == folded[at]).count() > 1;
        let mut index = 0;
        if has_twin || has_arguments || name.contains('*') {
            let namesakes_before = cases[..at].iter().filter(|case| case.name == *name).count();
            let matching = names(&[&pattern(name)])?;
            let mut places = (0..).zip(&matching).filter(|(_, other)| *other == name);
            index = places.nth(namesakes_before).map_or(0, |(place, _)| place);
        }
        cases[at].index = index;
    }
    Ok(cases)
}

fn names_in(listing: &str) -> Vec<String> {
    let unquoted = |line: &str| match line.strip_prefix("\"#").and_then(|rest| rest.strip_suffix('"')) {
        Some(name) => format!("#{name}"),
        None => line.to_owned(),
    };
    listing.lines().filter(|line| !line.is_empty()).map(unquoted).collect()
}

pub fn selecting(name: &str) -> [String; 2] {
    [pattern(name), "--reporter=xml".to_owned()]
}

/// The narrowest pattern that matches a name: a wildcard outside a `*` makes that one plain.
fn pattern(name: &str) -> String {
    let before = if name.starts_with('*') || name.starts_with("exclude:") { "*" } else { "" };
    let after = if name.ends_with('*') { "*" } else { "" };
    format!("{before}{}{after}", escaped(name))
}

pub fn escaped(name: &str) -> String {
    let mut escaped = String::new();
    for (at, character) in name.char_indices() {
        if "\\,[]\"~".contains(character) || at == 0 && "-#".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

pub fn report(name: &str, stdout: &str) -> Report {
    let tags = xml::tags(stdout);
    let named = |wanted: &'static str| tags.iter().filter(move |tag| tag.name == wanted);
    let cases: Vec<_> = named("TestCase").collect();
    if cases.is_empty() {
        // The program's `main` chose another reporter.
        return summary(stdout);
    }
    let (Some(result), Some(totals)) = (named("OverallResult").next_back(), named("OverallResults").next_back()) else {
        return Report::Silent;
    };
    if cases.len() > 1 || !cases[0].has("name", name.trim()) || !stdout.contains("</Catch") {
        Report::Silent
    } else if !(result.has("success", "true") && totals.has("failures", "0") && totals.has("expectedFailures", "0")) {
        Report::Failed
    } else if result.get("skips").is_some_and(|count| count != "0") {
        Report::Skipped
    } else {
        Report::Held
    }
}

/// What the console reporter's last lines say.
pub fn summary(stdout: &str) -> Report {
    let mut report = Report::Silent;
    for line in spaced_lines(stdout) {
        if line.starts_with("test cases: 1 | 1 skipped") {
            return Report::Skipped;
        } else if line == "test cases: 1 | 1 failed as expected" {
            report = Report::Failed;
        } else if line == "test cases: 1 | 1 passed"
            || line.starts_with("All tests passed (") && line.ends_with(" in 1 test case)")
        {
            report = Report::Held;
        }
    }
    report
}
