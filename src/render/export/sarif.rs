//! SARIF 2.1.0: one result for each gap that has a source position and no justification.

use anyhow::Result;
use serde_json::{Value, json};
use witness_core::model::{McdcReport, UntracedReason};
use witness_core::text::plain;

use super::{Export, encode_path};
use crate::render::delta::{Kind, compare};

/// GitHub keeps no more of a run, and would choose among them by itself.
const MAX_RESULTS: usize = 5_000;

/// An id, a title, and what to do about it.
type Rule = [&'static str; 3];
const CONDITION: Rule = [
    "unproved-condition",
    "A condition has no MC/DC proof",
    "Add a test that gives the missing row, or justify the condition.",
];
const ARM: Rule = ["untaken-arm", "No test takes an arm", "Add a test that selects the arm, or justify it."];
const UNREACHED: Rule =
    ["unreached-code", "No test reaches some code", "Add a test that runs the code, or justify it."];
const RESHAPED: Rule = [
    "reshaped-decision",
    "A decision is not measured as the source has it",
    "Measure a build without optimisation, or justify the decision.",
];

struct Finding<'a> {
    rule: Rule,
    file: &'a str,
    line: u32,
    message: String,
}

pub fn sarif(export: &Export) -> Result<String> {
    let (delta, reports) = (compare(None, export.snapshot, None), &export.snapshot.reports);
    // Code scanning has no use for the verdict, unless two measure the same file.
    let named = |verdict: &str, text: String| if reports.len() > 1 { format!("{text} (in `{verdict}`)") } else { text };
    let open = || delta.conditions.iter().filter(|gap| gap.is_open());
    let gaps = open().filter_map(|gap| {
        let rule = if gap.kind == Kind::Arm { ARM } else { CONDITION };
        let message = named(&gap.verdict, gap.sentence());
        Some(Finding { rule, file: gap.source_file.as_ref()?, line: gap.source_line?, message })
    });
    // In order of importance: open conditions and arms, code that never ran, and what no test can close.
    let mut findings: Vec<Finding> = gaps.collect();
    let unplaced = open().count() - findings.len();
    findings.extend(delta.unreached.iter().map(|item| Finding {
        rule: UNREACHED,
        file: &item.source_file,
        line: item.source_line,
        message: named(&item.verdict, item.sentence()),
    }));
    findings.extend(reports.values().flat_map(uncounted));

    let left_out = [
        (unplaced, "they have no source position"),
        (findings.len().saturating_sub(MAX_RESULTS), "a run holds no more"),
    ];
    let notes = left_out.into_iter().filter(|(count, _)| *count > 0).map(|(count, why)| {
        json!({ "level": "warning", "message": { "text": format!("Gaps that are left out because {why}: {count}.") } })
    });
    let rules = [CONDITION, ARM, UNREACHED, RESHAPED].map(|[id, title, help]| {
        json!({ "id": id, "shortDescription": { "text": title }, "fullDescription": { "text": format!("{title}.") }, "help": { "text": help } })
    });
    let driver = json!({
        "name": "witness",
        "version": crate::VERSION,
        "informationUri": env!("CARGO_PKG_REPOSITORY"),
        "rules": rules,
    });
    let run = json!({
        "tool": { "driver": driver },
        "automationDetails": { "id": category(export) },
        "invocations": [{ "executionSuccessful": true, "toolExecutionNotifications": notes.collect::<Vec<_>>() }],
        "results": findings.iter().take(MAX_RESULTS).map(|finding| result(export, finding)).collect::<Vec<_>>(),
    });
    let log = json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run] });
    Ok(serde_json::to_string_pretty(&log)? + "\n")
}

/// An upload replaces the alerts of its category, so each project of a repository has its own.
/// GitHub takes the category from before the last `/`.
fn category(export: &Export) -> String {
    match export.path("").trim_matches('/') {
        "" => "witness/".to_owned(),
        folder => format!("witness/{folder}/"),
    }
}

/// Reshaped decisions that are not among the report's decisions, as in optimised code.
fn uncounted(report: &McdcReport) -> impl Iterator<Item = Finding<'_>> {
    let counted: std::collections::HashSet<&str> = report.decisions.iter().map(|d| d.key.as_str()).collect();
    let open = report.untraced.iter().filter(|u| u.reason == UntracedReason::Reshaped && u.justification.is_none());
    open.filter(move |untraced| !counted.contains(&*untraced.key)).map(|untraced| Finding {
        rule: RESHAPED,
        file: &untraced.source_file,
        line: untraced.source_line,
        message: format!("`{}` is measured only at object level: {}", untraced.text, untraced.detail),
    })
}

fn result(export: &Export, finding: &Finding) -> Value {
    // In a message, `[text](target)` is a link.
    let text = plain(&finding.message).replace("](", "] (");
    let place = json!({
        "artifactLocation": { "uri": encode_path(&export.path(finding.file)) },
        "region": { "startLine": finding.line.max(1) },
    });
    json!({ "ruleId": finding.rule[0], "level": "warning", "message": { "text": text }, "locations": [{ "physicalLocation": place }] })
}
