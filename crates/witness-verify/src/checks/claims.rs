//! Holds what a statement claims against what was derived again.

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::Value;
use witness_core::model::*;
use witness_core::text::counted;
use witness_mcdc_checker as checker;

use crate::{MCDC_TYPE, McdcPredicate, Statement, json};

/// The report that an MC/DC statement signs, once its rows are known to be paths of its graphs.
pub fn report_in(statement: &Statement<Value>) -> Result<McdcReport> {
    ensure!(statement.predicate_type == MCDC_TYPE, "its predicate type is not {MCDC_TYPE}");
    let report = McdcReport::deserialize(&statement.predicate["report"]).context("its report is incomplete")?;
    ensure!(is_known_format(report.format_version), "its report has format version {}", report.format_version);
    report.validate()?;
    Ok(report)
}

pub fn check_digest(predicate: &Value) -> Result<()> {
    let digest = predicate["report_sha256"].as_str().context("`report_sha256` is missing")?;
    ensure!(digest == json::canonical_sha256(&predicate["report"])?, "`report_sha256` is not the report's digest");
    Ok(())
}

/// The whole predicate. Read it after [`check_report`], whose errors say more.
pub fn predicate_in(statement: &Statement<Value>) -> Result<McdcPredicate> {
    check_digest(&statement.predicate)?;
    McdcPredicate::deserialize(&statement.predicate).context("its predicate is incomplete")
}

pub fn established(overall: Overall) -> String {
    let (decisions, proved) = (overall.decisions_total as usize, overall.conditions_proved as usize);
    let (decisions, pairs) = (counted(decisions, "decision"), counted(proved, "pair"));
    format!("the checker confirms {pairs}, and the verdicts of {decisions} follow from the vectors")
}

/// Fails, naming the decision, unless `claimed` says what `derived` says.
pub fn check_report(claimed: &McdcReport, mut derived: McdcReport) -> Result<()> {
    let is_ours = claimed.witness_version == witness_core::VERSION;
    for (claim, truth) in claimed.decisions.iter().zip(&mut derived.decisions) {
        let mut check = || {
            check_pairs(claim, claimed)?;
            if !is_ours {
                adopt_choices(claim, truth);
            }
            json::ensure_same(claim, truth)
        };
        check().with_context(|| format!("decision {} at {}", claim.id, claim.location()))?;
    }
    derived.witness_version.clone_from(&claimed.witness_version);
    // witness 1.0 did not list what a justification excuses. Later ones do, also for a run of format 1.
    let lists_none = claimed.justifications.iter().all(|entry| entry.excuses.is_empty() && entry.warning.is_none());
    for entry in derived.justifications.iter_mut().filter(|_| claimed.format_version == 1 && lists_none) {
        (entry.excuses, entry.warning) = Default::default();
    }
    json::ensure_same(claimed, &derived).context("the report")
}

/// Another version may cite another of several right pairs. The checker has passed each one.
fn adopt_choices(claim: &DecisionReport, truth: &mut DecisionReport) {
    for (claim, truth) in claim.conditions.iter().zip(&mut truth.conditions) {
        if truth.status == ConditionStatus::Proved {
            (truth.pair, truth.interpretation) = (claim.pair.or(truth.pair), claim.interpretation);
        } else {
            (truth.gap_closure, truth.missing_pair) = (claim.gap_closure.clone(), claim.missing_pair.clone());
        }
    }
}

/// Puts every pair that the decision cites or advises through the checker, whatever our own search finds.
fn check_pairs(decision: &DecisionReport, report: &McdcReport) -> Result<()> {
    let nodes = decision.graph.for_checker();
    let graph = checker::Decision::new(&nodes, decision.conditions.len());
    let row = |id: u32| &decision.truth_table[id as usize];
    let vector = |id: u32| decision.vector(&row(id).evaluated);
    let has_passed =
        |id: &u32| row(*id).tests.iter().any(|&test| report.tests[test as usize].result == TestResult::Passed);
    for (index, condition) in decision.conditions.iter().enumerate() {
        let proves = |[a, b]: [Vector; 2], criterion: Criterion| {
            (graph.and_then(|graph| graph.check_pair(a.as_bytes(), b.as_bytes(), index, criterion.for_checker())))
                .map_err(|refusal| {
                    anyhow!("the checker refuses {a} and {b} as a {} pair ({refusal:?})", criterion.name())
                })
        };
        let check = || {
            if let Some(pair) = condition.pair {
                proves(pair.map(vector), report.criterion)?;
                let claimed = condition.interpretation.context("its pair names no criterion")?;
                match (claimed, proves(pair.map(vector), Criterion::UniqueCause)) {
                    (Criterion::UniqueCause, stricter) => stricter?,
                    (Criterion::Masking, stricter) => ensure!(stricter.is_err(), "its pair is unique-cause"),
                }
                ensure!(row(pair[0]).instantiation == row(pair[1]).instantiation, "its pair spans two instantiations");
                ensure!(condition.rests_on_failed_test || pair.iter().all(has_passed), "its pair needs a failed test");
            }
            if let Some(closure) = &condition.gap_closure {
                proves([vector(closure.paired_with_row), decision.vector(&closure.evaluated)], Criterion::Masking)?;
                let outcome = row(closure.paired_with_row).outcome;
                ensure!(closure.outcome_must_differ_from == outcome, "its advice names the wrong outcome");
            }
            condition.missing_pair.clone().map_or(Ok(()), |pair| proves(pair, Criterion::Masking))
        };
        check().with_context(|| format!("condition {index} ({})", condition.label()))?;
    }
    Ok(())
}
