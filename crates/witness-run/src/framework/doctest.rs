//! doctest, the C++ framework.

use anyhow::{Result, ensure};

use super::{Ask, Listed, Report, numbered, xml};

pub fn list(ask: Ask) -> Result<Vec<Listed>> {
    let names = |skip: &str| names_in(&ask(&["--list-test-cases", "--reporters=console", "--no-colors", skip])?.stdout);
    Ok(numbered(names("--no-skip=false")?, names("--no-skip=true")?))
}

/// The names lie between two rules.
fn names_in(listing: &str) -> Result<Vec<String>> {
    let is_rule = |line: &&str| line.len() > 70 && line.bytes().all(|byte| byte == b'=');
    let lines = listing.lines().skip_while(|line| !line.starts_with("[doctest] listing all test case names"));
    ensure!(lines.clone().filter(is_rule).count() >= 2, "it does not answer `--list-test-cases` as doctest does");
    Ok(lines.skip(2).take_while(|line| !is_rule(line)).map(str::to_owned).collect())
}

pub fn selecting(index: u32) -> [String; 4] {
    let place = u64::from(index) + 1;
    [format!("--first={place}"), format!("--last={place}"), "--no-skip=false".into(), "--reporters=xml".into()]
}

/// The console's summary would not do: it counts the cases outside `--first` and `--last` as passed.
pub fn report(name: &str, stdout: &str) -> Report {
    let tags = xml::tags(stdout);
    let named = |wanted: &'static str| tags.iter().filter(move |tag| tag.name == wanted);
    let ran: Vec<_> = named("TestCase").filter(|case| !case.has("skipped", "true")).collect();
    let ([case], Some(totals)) = (&ran[..], named("OverallResultsTestCases").next_back()) else {
        return Report::Silent;
    };
    if !case.has("name", name) {
        return Report::Silent;
    }
    // With `may_fail`, `should_fail` or `expected_failures`, a case that fails is among the successes.
    let checks_held = named("OverallResultsAsserts").all(|checks| checks.has("failures", "0"));
    let threw = named("Exception").next().is_some();
    if checks_held && !threw && totals.has("failures", "0") && !case.has("should_fail", "true") {
        Report::Held
    } else {
        Report::Failed
    }
}

pub fn is_filter(argument: &str) -> bool {
    let option = argument.split('=').next().unwrap_or_default().trim_start_matches('-');
    let option = option.trim_start_matches("dt-").trim_end_matches("-exclude");
    let filters =
        ["test-case", "test-suite", "source-file", "first", "last", "tc", "tce", "ts", "tse", "sf", "sfe", "f", "l"];
    argument.starts_with('-') && filters.contains(&option)
}
