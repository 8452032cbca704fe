//! The answers that the HTTP API and the MCP tools both give.

use std::collections::BTreeMap;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use witness_core::model::{ConditionReport, ConditionStatus, DecisionReport, McdcReport, Overall, Vector};
use witness_core::text::qualifiers;

use crate::internal::render::pages::{Advice, Site, Verdict};

#[derive(Clone, Copy, Deserialize)]
pub struct Window {
    /// How many items to skip.
    pub offset: Option<usize>,
    /// The most items to give. Without it, all are given.
    pub limit: Option<usize>,
}

/// Part of a list, or something that holds one, and the length of the whole list.
pub struct Paged<T> {
    pub part: T,
    pub total: usize,
}

impl Window {
    fn of<T>(self, items: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        items.into_iter().skip(self.offset.unwrap_or(0)).take(self.limit.unwrap_or(usize::MAX))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct DecisionQuery {
    /// The verdict's name.
    pub verdict: String,
    pub decision_id: usize,
}

#[derive(Deserialize, JsonSchema)]
pub struct ConditionQuery {
    /// The verdict's name.
    pub verdict: String,
    pub decision_id: usize,
    /// Counted from 0.
    pub condition_index: usize,
}

#[derive(Deserialize, JsonSchema)]
pub struct UncoveredQuery {
    /// Only this verdict.
    pub verdict: Option<String>,
    /// How many conditions to skip.
    pub offset: Option<usize>,
    /// The most conditions to give. Without it, all are given.
    pub limit: Option<usize>,
}

/// `record`, with more fields.
fn with(record: impl Serialize, more: Value) -> Value {
    let mut value = json!(record);
    if let (Value::Object(fields), Value::Object(more)) = (&mut value, more) {
        fields.extend(more);
    }
    value
}

pub fn summary(site: &Site) -> Value {
    let verdicts = &site.results.verdicts;
    let branches: u64 = verdicts.iter().map(|verdict| u64::from(verdict.report.branches)).sum();
    let metrics = site.results.metrics();
    with(site.results.overall(), json!({ "verdicts": verdicts.len(), "branches": branches, "metrics": metrics }))
}

fn status(report: &McdcReport) -> &'static str {
    match report.overall {
        Overall { decisions_total: 0, .. } => "no_decisions",
        Overall { conditions_proved: 0, conditions_gap: 0, .. } => "unreached",
        Overall { conditions_proved: 0, .. } => "no_witness",
        Overall { conditions_gap: 0, conditions_dead: 0, .. } => "full_mcdc",
        _ => "partial",
    }
}

fn verdict_summary(verdict: &Verdict) -> Value {
    let report = verdict.report;
    let fields = json!({
        "name": verdict.name,
        "branches": report.branches,
        "status": status(report),
        "metrics": report.metrics,
        "qualifiers": qualifiers(report),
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

/// The decision as the report has it, and the tests that its rows cite.
pub fn decision(site: &Site, query: &DecisionQuery) -> Result<Value> {
    let verdict = site.verdict(&query.verdict)?;
    let decision = verdict.decision(query.decision_id)?;
    let cited = decision.truth_table.iter().flat_map(|row| &row.tests);
    let tests: BTreeMap<_, _> = cited.map(|&id| (id, verdict.report.tests.get(id as usize))).collect();
    Ok(with(decision, json!({ "verdict": verdict.name, "test_cases": tests })))
}

fn condition_summary(verdict: &Verdict, decision: &DecisionReport, condition: &ConditionReport) -> Value {
    json!({
        "verdict": verdict.name,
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

pub fn missing_witness(site: &Site, query: &ConditionQuery) -> Result<Value> {
    let verdict = site.verdict(&query.verdict)?;
    let decision = verdict.decision_with(query.decision_id, query.condition_index)?;
    let condition = &decision.conditions[query.condition_index];
    let advice = Advice::new(verdict.report, decision, condition);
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
        "rationale": advice.rationale(),
        "test_stub": advice.test_stub,
    });
    Ok(with(condition_summary(verdict, decision, condition), fields))
}

/// Every condition that is not proved, justified or not.
pub fn uncovered(site: &Site, query: &UncoveredQuery) -> Result<Paged<Vec<Value>>> {
    let verdicts = match &query.verdict {
        Some(name) => std::slice::from_ref(site.verdict(name)?),
        None => &site.results.verdicts,
    };
    let mut all = Vec::new();
    for verdict in verdicts {
        for decision in &verdict.report.decisions {
            let unproved = decision.conditions.iter().filter(|condition| condition.status != ConditionStatus::Proved);
            all.extend(unproved.map(|condition| (verdict, decision, condition)));
        }
    }
    let window = Window { offset: query.offset, limit: query.limit };
    let part = window.of(&all).map(|(verdict, decision, condition)| condition_summary(verdict, decision, condition));
    Ok(Paged { part: part.collect(), total: all.len() })
}
