//! `--check-content` of a statement that comes without its run.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;
use witness_core::judge::conclude;
use witness_core::model::*;

use super::{claims, module};
use crate::statement::{MappedTest, map_tests};
use crate::{COVERAGE_TYPE, Check, Contents, FileSet, Findings, INDEX_TYPE, Statement, TOTALS_TYPE, Verdict, json};

const MCDC_FAMILY: &str = "https://pulseengine.eu/witness-mcdc/";

pub fn check(statement: &Statement<Value>, findings: &mut Findings) {
    let (kind, report) = (statement.predicate_type.as_str(), &statement.predicate["report"]);
    let decisions = || report["decisions"].as_array().into_iter().flatten();
    let why_not = match kind {
        // Any sign of the present format holds the statement to all of it.
        _ if report.get("format_version").is_some() || decisions().any(|decision| decision.get("graph").is_some()) => {
            return check_with_graphs(statement, findings);
        }
        _ if kind.starts_with(MCDC_FAMILY) => {
            findings.check_each("totals", "they add up the verdicts as claimed", [check_sums(report)]);
            if statement.predicate.get("report_sha256").is_some() {
                findings.check_each("digest", "`report_sha256` matches", [claims::check_digest(&statement.predicate)]);
            }
            "the report has no decision graphs, like those of witness 0.x, so no verdict can be recomputed"
        }
        COVERAGE_TYPE => "a coverage statement has no vectors or graphs; `witness predicate --kind mcdc` has",
        INDEX_TYPE | TOTALS_TYPE => "its totals follow from other files; verify the archive or the folder",
        _ => "it is not a statement of MC/DC",
    };
    findings.checks.push(Check::not_made("verdicts", why_not));
}

/// How many tests ran on the module, if the statement is about only one.
pub fn tests_on_subject(statement: &Statement<Value>) -> Option<String> {
    statement.predicate["original_module"].as_object()?;
    let tests = Vec::<MappedTest>::deserialize(&statement.predicate["measurement"]["test_cases"]).ok()?;
    let ran = tests.iter().filter(|test| test.result != TestResult::Ignored).count();
    Some(module::ran_on_it(ran, tests.iter().filter(|test| test.result.is_failure()).count()))
}

fn check_with_graphs(statement: &Statement<Value>, findings: &mut Findings) {
    let Some(report) = findings.require("verdicts", recompute(statement)) else { return };
    findings.checks.push(Check::passed("verdicts", claims::established(report.overall)));
    findings.check_each("statement", "its digest and its test-case map fit its report", [check_rest(statement)]);
    let verdicts = vec![Verdict::new(&report.module.clone(), report, None)];
    findings.show(&Contents { record: None, verdicts, matrix: None, files: FileSet::new() });
}

fn recompute(statement: &Statement<Value>) -> Result<McdcReport> {
    let claimed = claims::report_in(statement)?;
    check_facts(&claimed)?;
    let mut derived = claimed.clone();
    derived.schema = MCDC_SCHEMA.to_owned();
    conclude(&mut derived);
    claims::check_report(&claimed, derived)?;
    Ok(claimed)
}

/// What a run would have guaranteed: that something was measured, and nothing counts twice.
fn check_facts(report: &McdcReport) -> Result<()> {
    let mut paths = HashSet::new();
    for FileReport { source_file, lines_run, lines_missed, .. } in &report.files {
        let mut lines = HashSet::new();
        ensure!(paths.insert(source_file), "{source_file} is listed twice");
        ensure!(
            lines_run.iter().chain(lines_missed).all(|line| lines.insert(line)),
            "{source_file} lists a line twice"
        );
    }
    for decision in &report.decisions {
        let mut rows = HashSet::new();
        let is_distinct = decision.truth_table.iter().all(|row| rows.insert((&row.instantiation, &row.evaluated)));
        ensure!(is_distinct, "decision {} at {} lists a row twice", decision.id, decision.location());
        let is_consistent = decision.conditions.iter().all(|c| c.constant == c.constant_value.is_some());
        ensure!(is_consistent, "decision {} at {} has a constant without a value", decision.id, decision.location());
    }
    if report.tests.is_empty() {
        let is_unrun = Figure::ALL.into_iter().all(|figure| report.metrics[figure].covered == 0);
        ensure!(report.setting.own_tests && is_unrun, "it has no tests");
        return Ok(());
    }
    ensure!(report.metrics.line.total > 0 || report.metrics.branch.total > 0, "it measures nothing");
    Ok(())
}

fn check_rest(statement: &Statement<Value>) -> Result<()> {
    let predicate = claims::predicate_in(statement)?;
    json::ensure_same(&predicate.measurement.test_cases, &map_tests(&predicate.report.tests))
        .context("`test_cases`")?;
    let is_subject = |original: &_| statement.subject.contains(original);
    ensure!(predicate.original_module.as_ref().is_none_or(is_subject), "`original_module` is not a subject");
    Ok(())
}

/// All that can be checked without graphs.
fn check_sums(report: &Value) -> Result<()> {
    let claimed = Overall::deserialize(&report["overall"]).context("`overall` is incomplete")?;
    let decisions = report["decisions"].as_array().context("`decisions` is missing")?;
    let conditions = || decisions.iter().flat_map(|decision| decision["conditions"].as_array().into_iter().flatten());
    let count = |status: &str| conditions().filter(|condition| condition["status"] == status).count() as u64;
    let derived = Overall {
        decisions_total: decisions.len() as u64,
        decisions_full_mcdc: decisions.iter().filter(|decision| decision["status"] == "full_mcdc").count() as u64,
        conditions_total: conditions().count() as u64,
        conditions_proved: count("proved"),
        conditions_gap: count("gap"),
        conditions_dead: count("dead"),
    };
    json::ensure_same(&claimed, &derived)
}
