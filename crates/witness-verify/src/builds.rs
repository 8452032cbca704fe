//! Holds each shipped build against its source verdict: the same sources, the same tests, the same results.

use std::collections::{BTreeMap, BTreeSet};

use witness_core::model::{McdcReport, Shortfall, TestCase};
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
    let digests: BTreeMap<_, _> =
        source.files.iter().filter_map(|f| Some((&f.source_file, f.sha256.as_ref()?))).collect();
    let edited = shipped
        .files
        .iter()
        .filter(|f| f.sha256.as_ref().zip(digests.get(&f.source_file)).is_some_and(|(a, b)| a != *b));
    tests.chain(edited.map(|file| format!("{} has another text", file.source_file))).collect()
}
