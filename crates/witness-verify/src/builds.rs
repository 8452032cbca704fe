//! Holds each shipped build against its source verdict: the same sources and, if they share tests, the same results.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;
use witness_core::model::{FileReport, McdcReport, Shortfall, SourceLink, TestCase, UntracedReason};
use witness_core::text::counted;

use crate::Verdict;

/// Adds each difference to what the shipped verdict's gate missed.
pub fn compare_builds(verdicts: &mut [Verdict]) {
    for index in 0..verdicts.len() {
        let shipped = &verdicts[index].report;
        let Some(name) = shipped.source_to_object.as_ref().map(|trace| &trace.source_verdict) else { continue };
        let source = verdicts.iter().find(|other| other.name == *name && other.report.source_to_object.is_none());
        let differences = source.map_or_else(
            || vec![format!("the evidence has no source verdict `{name}`")],
            |source| differences(shipped, &source.report),
        );
        let summary = format!("{} from the source verdict `{name}`", counted(differences.len(), "difference"));
        let missed = verdicts[index].gate.get_or_insert_default();
        missed.extend((!differences.is_empty()).then_some(Shortfall { summary, missing: differences }));
    }
}

fn differences(shipped: &McdcReport, source: &McdcReport) -> Vec<String> {
    let mut found =
        if shipped.setting.own_tests { missing_ties(shipped, source) } else { other_results(shipped, source) };
    let digests: BTreeMap<_, _> =
        source.files.iter().filter_map(|f| Some((&f.source_file, f.sha256.as_ref()?))).collect();
    let edited = shipped
        .files
        .iter()
        .filter(|f| f.sha256.as_ref().zip(digests.get(&f.source_file)).is_some_and(|(a, b)| a != *b));
    found.extend(edited.map(|file| format!("{} has another text", file.source_file)));
    found
}

/// Without shared tests, only their sources show that two builds are of the same code.
fn missing_ties(shipped: &McdcReport, source: &McdcReport) -> Vec<String> {
    let measured: BTreeSet<&String> = source.files.iter().map(|file| &file.source_file).collect();
    let shared: Vec<_> = shipped.files.iter().filter(|file| measured.contains(&file.source_file)).collect();
    if shipped.files.is_empty() && !measured.is_empty() {
        return vec![
            "it names no source file; build it with debug information, or name its unstripped twin".to_owned(),
        ];
    }
    if shared.is_empty() && !measured.is_empty() {
        return vec!["the two have no source file in common".to_owned()];
    }
    let stale = shared.into_iter().filter(|file| file.link == SourceLink::Mismatched);
    stale.map(|file| format!("it was built from another text of {}", file.source_file)).collect()
}

fn other_results(shipped: &McdcReport, source: &McdcReport) -> Vec<String> {
    let results = |report: &McdcReport| -> BTreeMap<String, String> {
        let result = |TestCase { name, invocation, result, gave, .. }: &TestCase| {
            let gave = gave.as_ref().map(|gave| format!(" and {gave}")).unwrap_or_default();
            (format!("`{name}` ({invocation})"), format!("{}{gave}", result.name()))
        };
        report.tests.iter().map(result).collect()
    };
    let (ours, theirs) = (results(shipped), results(source));
    let tests = ours.keys().chain(theirs.keys()).collect::<BTreeSet<_>>().into_iter().filter_map(|test| {
        let [here, there] = [&ours, &theirs].map(|side| side.get(test).map_or("did not run", String::as_str));
        (here != there).then(|| format!("test {test} {here} here, and {there} there"))
    });
    tests.collect()
}

/// Code of a shipped build that its source verdict does not have, so that no test there can cover it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct OnlyShipped {
    pub source_file: String,
    pub source_line: u32,
    pub last_line: u32,
    /// Such as ``the function `start` ``.
    pub what: String,
}

/// In order of place. What lies inside another entry is left out.
pub fn only_shipped(shipped: &McdcReport, source: &McdcReport) -> Vec<OnlyShipped> {
    let measured: BTreeMap<_, _> = source.files.iter().map(|file| (&file.source_file, file)).collect();
    let (ours, mut found) = (&shipped.setting.lines_with_code, Vec::new());
    let mut add = |file: &String, (source_line, last_line, what): Piece| {
        found.push(OnlyShipped { source_file: file.clone(), source_line, last_line, what });
    };
    for (path, lines) in ours {
        match measured.get(path) {
            Some(file) => pieces_without_code(source, file, lines).into_iter().for_each(|piece| add(path, piece)),
            None => add(path, (1, u32::MAX, "the whole file".to_owned())),
        }
    }
    if shipped.setting.own_tests && ours.is_empty() {
        for file in &shipped.files {
            add(&file.source_file, (1, u32::MAX, "perhaps any of the file, since the build has no DWARF".to_owned()));
        }
    }
    found.sort_by_key(|own| (own.source_file.clone(), own.source_line, std::cmp::Reverse(own.last_line)));
    found.dedup_by(|inner, outer| inner.source_file == outer.source_file && inner.last_line <= outer.last_line);
    found
}

/// Its first line, its last line, and what it is.
type Piece = (u32, u32, String);

/// The pieces of `file` that `source` has no code for, and that hold one of the `shipped` lines.
fn pieces_without_code(source: &McdcReport, file: &FileReport, shipped: &BTreeSet<u32>) -> Vec<Piece> {
    let none = BTreeSet::new();
    let compiled = source.setting.lines_with_code.get(&file.source_file).unwrap_or(&none);
    let has =
        |lines: &BTreeSet<u32>, first: u32, last: u32| lines.range(first..).next().is_some_and(|own| *own <= last);
    let mut pieces = Vec::new();
    for function in file.functions.iter().filter(|own| !has(compiled, own.line, own.last_line)) {
        pieces.push((function.line, function.last_line, format!("the function `{}`", function.name)));
    }
    for region in source.account.configured_out.iter().filter(|own| own.source_file == file.source_file) {
        pieces.push((region.source_line, region.last_line, format!("the code under `{}`", region.predicate)));
    }
    for decision in source.untraced.iter().filter(|own| own.source_file == file.source_file) {
        if decision.reason == UntracedReason::NotCompiled && !compiled.contains(&decision.source_line) {
            pieces.push((decision.source_line, decision.source_line, format!("the decision `{}`", decision.text)));
        }
    }
    // An optimiser also gives instructions to lines that hold no statement, or one that is known to have run.
    for &line in file.lines_missed.iter().chain(&file.lines_justified).filter(|line| !compiled.contains(line)) {
        pieces.push((line, line, "the line".to_owned()));
    }
    pieces.retain(|&(first, last, _)| has(shipped, first, last));
    pieces
}
