//! The answers that the HTTP API and the MCP tools both give.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};
use witness_core::model::{
    ArmReport, ConditionReport, DecisionReport, Level, MatchReport, McdcReport, Metric, Overall, TestCase, Vector,
};
use witness_core::text::{qualifiers, scope_lines};

use super::questions::{ConditionQuery, DecisionQuery, Kind, MatchQuery, Paged, UncoveredQuery, VerdictQuery, Window};
use crate::render::pages::{Advice, Gap, Obstacle, Obstacles, SheetKind, Site, Standing, Subject, Verdict, gaps};

/// `record`, with more fields.
fn with(record: impl Serialize, more: Value) -> Value {
    let mut value = json!(record);
    if let (Value::Object(fields), Value::Object(more)) = (&mut value, more) {
        fields.extend(more);
    }
    value
}

/// The part of the MC/DC figure that is at each level.
fn levels<'a>(reports: impl Iterator<Item = &'a McdcReport> + Clone) -> Value {
    let at =
        |level| reports.clone().map(|report| witness_core::ledger::Ledger::of(report).mcdc_at(level)).sum::<Metric>();
    json!({ "source": at(Level::Source), "object": at(Level::Object) })
}

pub fn summary(site: &Site) -> Value {
    let verdicts = &site.results.verdicts;
    let unmeasured = verdicts.iter().filter(|verdict| verdict.report.setting.counts_only);
    let fields = json!({
        "verdicts": verdicts.len(),
        "branches": verdicts.iter().map(|verdict| u64::from(verdict.report.branches)).sum::<u64>(),
        "metrics": site.results.metrics(),
        "levels": levels(verdicts.iter().map(|verdict| verdict.report)),
        "not_measured": unmeasured.map(|verdict| verdict.name).collect::<Vec<_>>(),
    });
    with(site.results.overall(), fields)
}

fn status(report: &McdcReport) -> &'static str {
    let Metric { covered, total, .. } = report.metrics.mcdc;
    match report.overall {
        _ if report.setting.counts_only => "not_measured",
        Overall { decisions_total: 0, .. } if total == 0 => "no_decisions",
        _ if covered == total => "full_mcdc",
        _ if covered > 0 => "partial",
        Overall { conditions_gap: 0, .. } => "unreached",
        _ => "no_witness",
    }
}

fn verdict_summary(verdict: &Verdict) -> Value {
    let report = verdict.report;
    let fields = json!({
        "name": verdict.name,
        "branches": report.branches,
        "status": status(report),
        "metrics": report.metrics,
        "levels": levels([report].into_iter()),
        "qualifiers": qualifiers(report),
        "scope_summary": scope_lines(report),
        "gate": verdict.gate_result(),
        "failed_tests": verdict.failed_tests(),
    });
    with(report.overall, fields)
}

pub fn verdicts(site: &Site, window: Window) -> Paged<Vec<Value>> {
    let verdicts = &site.results.verdicts;
    Paged { part: window.of(verdicts).map(verdict_summary).collect(), total: verdicts.len() }
}

/// The verdict's report and its summary. The window applies to the decisions.
pub fn verdict(site: &Site, name: &str, window: Window) -> Result<Paged<Value>> {
    let verdict = site.verdict(name)?;
    let mut report = verdict.report.clone();
    report.decisions = window.of(report.decisions).collect();
    Ok(Paged { part: with(report, verdict_summary(verdict)), total: verdict.report.decisions.len() })
}

/// The verdict's summary, all that is in no percentage, and what each justification excuses.
pub fn account(site: &Site, query: &VerdictQuery) -> Result<Value> {
    let verdict = site.verdict(&query.verdict)?;
    let McdcReport { account, branch_classes, justifications, analysis, .. } = verdict.report;
    let fields = json!({ "analysis": analysis, "branch_classes": branch_classes, "justifications": justifications });
    Ok(with(with(account, fields), verdict_summary(verdict)))
}

fn test_cases<'a>(report: &'a McdcReport, cited: impl Iterator<Item = &'a u32>) -> BTreeMap<u32, Option<&'a TestCase>> {
    cited.map(|&id| (id, report.tests.get(id as usize))).collect()
}

/// The decision as the report has it, and the tests that its rows cite.
pub fn decision(site: &Site, query: &DecisionQuery) -> Result<Value> {
    let verdict = site.verdict(&query.verdict)?;
    let decision = verdict.decision(query.decision_id)?;
    let tests = test_cases(verdict.report, decision.truth_table.iter().flat_map(|row| &row.tests));
    Ok(with(decision, json!({ "verdict": verdict.name, "test_cases": tests })))
}

/// The match as the report has it, the tests that its arms cite, and advice on each arm or alternative.
pub fn arms(site: &Site, query: &MatchQuery) -> Result<Value> {
    let verdict = site.verdict(&query.verdict)?;
    let found = verdict.match_report(query.match_id)?;
    let obstacles = Obstacles::of(verdict.report);
    let obligation = |(index, arm)| {
        let advice = Advice::for_arm(&obstacles, found, index, arm);
        with(
            arm_summary(verdict, query.match_id, found, index, arm),
            advised(&advice, Standing::of_arm(verdict.report, arm)),
        )
    };
    let fields = json!({
        "verdict": verdict.name,
        "id": query.match_id,
        "obligations": found.obligations().enumerate().map(obligation).collect::<Vec<_>>(),
        "test_cases": test_cases(verdict.report, found.obligations().flat_map(|arm| &arm.tests)),
    });
    Ok(with(found, fields))
}

fn condition_summary(verdict: &Verdict, decision: &DecisionReport, condition: &ConditionReport) -> Value {
    json!({
        "verdict": verdict.name,
        "kind": Kind::Condition,
        "decision_id": decision.id,
        "source_file": decision.source_file,
        "source_line": decision.source_line,
        "function": decision.function,
        "level": decision.level,
        "condition_index": condition.index,
        "branch_id": condition.branch_id,
        "text": condition.text,
        "status": condition.status,
        "justified": condition.justification.is_some(),
    })
}

fn arm_summary(verdict: &Verdict, id: usize, found: &MatchReport, index: usize, arm: &ArmReport) -> Value {
    json!({
        "verdict": verdict.name,
        "kind": Kind::Arm,
        "match_id": id,
        "arm_index": index,
        "source_file": found.source_file,
        "source_line": arm.source_line,
        "function": found.function,
        "level": Level::Source,
        "text": arm.text,
        "status": arm.status,
        "justified": arm.justification.is_some(),
    })
}

fn is_testable(standing: Standing, obstacle: Option<&Obstacle>) -> bool {
    standing.is_open() && obstacle.is_none()
}

fn prospects(standing: Standing, obstacle: Option<&Obstacle>) -> Value {
    json!({
        "testable": is_testable(standing, obstacle),
        "obstacle": obstacle.map(|obstacle| obstacle.name),
        "action": obstacle.map(|obstacle| &obstacle.action),
    })
}

fn advised(advice: &Advice, standing: Standing) -> Value {
    let fields = json!({
        "rationale": advice.rationale(),
        "test_stub": advice.test_stub.as_ref().map(|stub| &stub.text),
        "inline_test_stub": advice.test_stub.as_ref().map(|stub| &stub.inline),
    });
    with(prospects(standing, advice.obstacle.as_ref()), fields)
}

pub fn missing_witness(site: &Site, query: &ConditionQuery) -> Result<Value> {
    let verdict = site.verdict(&query.verdict)?;
    let decision = verdict.decision_with(query.decision_id, query.condition_index)?;
    let condition = &decision.conditions[query.condition_index];
    let advice = Advice::for_condition(&Obstacles::of(verdict.report), decision, condition);
    let values = |vector: &Vector| (0..decision.conditions.len()).map(|index| vector.value(index)).collect::<Vec<_>>();
    let alternative = |(vector, row): &(Vector, u32)| json!({ "needed_row": values(vector), "paired_row_id": row });
    let needed = |nth: usize| advice.needed.get(nth);
    let fields = json!({
        "conditions": decision.conditions.iter().map(ConditionReport::label).collect::<Vec<_>>(),
        "needed_row": needed(0).map(|(vector, _)| values(vector)),
        "needed_outcome": needed(0).map(|(_, outcome)| outcome),
        "second_needed_row": needed(1).map(|(vector, _)| values(vector)),
        "paired_row_id": advice.paired_row,
        "alternatives": advice.alternatives.iter().map(alternative).collect::<Vec<_>>(),
        "pair": condition.pair,
        "configuration": condition.configuration,
    });
    let advised = advised(&advice, Standing::of_condition(verdict.report, condition));
    Ok(with(with(condition_summary(verdict, decision, condition), fields), advised))
}

/// What is not covered, justified or not. A verdict's conditions come first, by id.
pub fn uncovered(site: &Site, query: &UncoveredQuery) -> Result<Paged<Vec<Value>>> {
    let verdicts = match &query.verdict {
        Some(name) => std::slice::from_ref(site.verdict(name)?),
        None => &site.results.verdicts,
    };
    let kinds = query.kind.map_or(vec![Kind::Condition, Kind::Arm], |kind| vec![kind]);
    let names: Vec<_> = kinds.iter().map(|kind| json!(kind)).collect();
    let is_wanted = |gap: &Gap| {
        (query.kind == Some(Kind::All) || names.iter().any(|name| name == gap.kind()))
            && query.testable.is_none_or(|wanted| wanted == is_testable(gap.standing, gap.obstacle.as_ref()))
    };
    let mut all = Vec::new();
    for verdict in verdicts {
        let mut own: Vec<_> = gaps(&Obstacles::of(verdict.report)).into_iter().filter(is_wanted).collect();
        own.sort_by_key(|gap| gap.subject);
        all.extend(own.into_iter().map(|gap| (verdict, gap)));
    }
    let window = Window { offset: query.offset, limit: query.limit };
    Ok(Paged { part: window.of(&all).map(|(verdict, gap)| entry(verdict, gap)).collect(), total: all.len() })
}

/// Every kind has the fields of a condition, so that one reader serves for all.
fn entry(verdict: &Verdict, gap: &Gap) -> Value {
    let report = verdict.report;
    let common = json!({
        "verdict": verdict.name,
        "kind": gap.kind(),
        "decision_id": null,
        "condition_index": null,
        "branch_id": null,
        "source_file": gap.file,
        "source_line": gap.line,
        "function": gap.function,
        "level": Level::Source,
        "text": gap.text,
        "status": "missed",
        "justified": gap.standing == Standing::Justified,
        "lack": if gap.standing == Standing::Unmeasured { gap.standing.name() } else { &gap.lack },
    });
    let own = match gap.subject {
        Subject::Panel(sheet, index) => match sheet.kind {
            SheetKind::Decision => {
                let decision = &report.decisions[sheet.id];
                condition_summary(verdict, decision, &decision.conditions[index])
            }
            SheetKind::Match => json!({ "match_id": sheet.id, "arm_index": index }),
            SheetKind::Switch => json!({ "switch_id": sheet.id, "level": Level::Object }),
        },
        Subject::Untraced | Subject::Item(_) => Value::Null,
    };
    with(with(common, own), prospects(gap.standing, gap.obstacle.as_ref()))
}
