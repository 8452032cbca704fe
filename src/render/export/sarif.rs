//! SARIF 2.1.0: one result for each gap that has a source position and no justification.

use anyhow::Result;
use serde_json::{Value, json};
use witness_core::ledger::{Ledger, Subject};
use witness_core::text::plain;

use super::{Export, encode_path};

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
const JUMP_TABLE: Rule = [
    "untaken-target",
    "No test takes a target of a jump table",
    "Add a test that takes each target, or justify the switch.",
];
const UNREACHED: Rule =
    ["unreached-code", "No test reaches some code", "Add a test that runs the code, or justify it."];
const RESHAPED: Rule = [
    "reshaped-decision",
    "A decision is not measured as the source has it",
    "Measure a build without optimisation, or justify the decision.",
];
const MUTANT: Rule = [
    "missed-mutant",
    "No test fails if a condition is changed",
    "Add a test that checks the result where the change matters, or justify the mutant.",
];

/// In order of importance, which decides what a full run leaves out.
const RULES: [Rule; 6] = [CONDITION, ARM, UNREACHED, JUMP_TABLE, RESHAPED, MUTANT];

struct Finding<'a> {
    rule: Rule,
    file: &'a str,
    line: u32,
    message: String,
}

pub fn sarif(export: &Export) -> Result<String> {
    let reports = &export.snapshot.reports;
    let (mut findings, mut unplaced) = (Vec::new(), 0);
    for (verdict, report) in reports {
        for gap in Ledger::of(report).open_gaps() {
            let (Some(file), Some(line)) = (gap.place.file, gap.place.line) else {
                unplaced += 1;
                continue;
            };
            let mut message = gap.sentence();
            // Code scanning has no use for the verdict, unless two measure the same file.
            if reports.len() > 1 {
                message += &format!(" (in `{verdict}`)");
            }
            findings.push(Finding { rule: rule_for(gap.subject), file, line, message });
        }
    }
    findings.sort_by_key(|finding| RULES.iter().position(|rule| *rule == finding.rule));

    let left_out = [
        (unplaced, "they have no source position"),
        (findings.len().saturating_sub(MAX_RESULTS), "a run holds no more"),
    ];
    let notes = left_out.into_iter().filter(|(count, _)| *count > 0).map(|(count, why)| {
        json!({ "level": "warning", "message": { "text": format!("Gaps that are left out because {why}: {count}.") } })
    });
    let rules = RULES.map(|[id, title, help]| {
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

fn rule_for(gap: Subject) -> Rule {
    match gap {
        Subject::Condition { .. } => CONDITION,
        Subject::Arm { .. } => ARM,
        Subject::JumpTable { .. } => JUMP_TABLE,
        Subject::Untraced { .. } => RESHAPED,
        Subject::Mutant { .. } => MUTANT,
        _ => UNREACHED,
    }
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
