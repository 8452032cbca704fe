//! The answers that the HTTP API and the MCP tools both give.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};
use witness_core::ledger::{Ledger, Obligation, Status, Subject, mcdc};
use witness_core::model::{ArmReport, ConditionReport, ItemKind, Level, McdcReport, Metric, Overall, TestCase, Vector};
use witness_core::text::{qualifiers, scope_lines};

use super::questions::{
    ConditionQuery, DecisionQuery, GapKind, MatchQuery, Paged, UncoveredQuery, VerdictQuery, Window,
};
use crate::render::pages::{Advice, Site, Verdict, action};

/// `record`, with more fields.
fn with(record: impl Serialize, more: Value) -> Value {
    let mut value = json!(record);
    if let (Value::Object(fields), Value::Object(more)) = (&mut value, more) {
        fields.extend(more);
    }
    value
}

/// The part of the MC/DC figure that is at each level.
fn levels(obligations: &[&Obligation]) -> Value {
    let at = |level| mcdc(obligations.iter().copied().filter(|obligation| obligation.level == level));
    json!({ "source": at(Level::Source), "object": at(Level::Object) })
}

pub fn summary(site: &Site) -> Value {
    let verdicts = &site.results.verdicts;
    let (total, mut counted) = (site.results.total(), Vec::new());
    for (verdict, ledger) in site.ledgers() {
        counted.extend(ledger.obligations().iter().filter(|own| total.counts(verdict.name, own)));
    }
    let unmeasured = verdicts.iter().filter(|verdict| verdict.report.setting.counts_only);
    let fields = json!({
        "verdicts": verdicts.len(),
        "branches": verdicts.iter().map(|verdict| u64::from(verdict.report.branches)).sum::<u64>(),
        "metrics": total.metrics,
        "figures_not_measured": total.figures.not_measured(),
        "levels": levels(&counted),
        "not_measured": unmeasured.map(|verdict| verdict.name).collect::<Vec<_>>(),
    });
    with(total.overall, fields)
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

fn verdict_summary(verdict: &Verdict, ledger: &Ledger) -> Value {
    let report = verdict.report;
    let fields = json!({
        "name": verdict.name,
        "branches": report.branches,
        "status": status(report),
        "metrics": report.metrics,
        "figures_not_measured": report.figures().not_measured(),
        "levels": levels(&Vec::from_iter(ledger.obligations())),
        "qualifiers": qualifiers(report),
        "scope_summary": scope_lines(report),
        "gate": verdict.gate_result(),
        "failed_tests": verdict.failed_tests(),
    });
    with(report.overall, fields)
}

pub fn verdicts(site: &Site, window: Window) -> Paged<Vec<Value>> {
    let summaries = window.of(site.ledgers()).map(|(verdict, ledger)| verdict_summary(verdict, ledger));
    Paged { part: summaries.collect(), total: site.results.verdicts.len() }
}

/// The verdict's report and its summary. The window applies to the decisions.
pub fn verdict(site: &Site, name: &str, window: Window) -> Result<Paged<Value>> {
    let verdict = site.verdict(name)?;
    let mut report = verdict.report.clone();
    report.decisions = window.of(report.decisions).collect();
    Ok(Paged {
        part: with(report, verdict_summary(verdict, site.ledger(verdict.name)?)),
        total: verdict.report.decisions.len(),
    })
}

/// The verdict's summary, all that is in no percentage, and what each justification excuses.
pub fn account(site: &Site, query: &VerdictQuery) -> Result<Value> {
    let verdict = site.verdict(&query.verdict)?;
    let McdcReport { account, branch_classes, justifications, analysis, .. } = verdict.report;
    let fields = json!({ "analysis": analysis, "branch_classes": branch_classes, "justifications": justifications });
    Ok(with(with(account, fields), verdict_summary(verdict, site.ledger(verdict.name)?)))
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
    let ledger = site.ledger(verdict.name)?;
    let arms = found.obligations().zip(ledger.arms(query.match_id)).zip(Advice::for_arms(ledger, query.match_id));
    let obligations = arms.map(|((arm, obligation), advice): ((&ArmReport, _), _)| {
        with(with(entry(verdict, ledger, obligation), json!({ "status": arm.status })), advised(&advice))
    });
    let fields = json!({
        "verdict": verdict.name,
        "id": query.match_id,
        "obligations": obligations.collect::<Vec<_>>(),
        "test_cases": test_cases(verdict.report, found.obligations().flat_map(|arm| &arm.tests)),
    });
    Ok(with(found, fields))
}

fn advised(advice: &Advice) -> Value {
    json!({
        "rationale": advice.rationale(),
        "test_stub": advice.test_stub.as_ref().map(|stub| &stub.text),
        "inline_test_stub": advice.test_stub.as_ref().map(|stub| &stub.inline),
        "pastes": advice.test_stub.as_ref().map(|stub| &stub.pastes),
    })
}

pub fn missing_witness(site: &Site, query: &ConditionQuery) -> Result<Value> {
    let verdict = site.verdict(&query.verdict)?;
    let decision = verdict.decision_with(query.decision_id, query.condition_index)?;
    let condition = &decision.conditions[query.condition_index];
    let ledger = site.ledger(verdict.name)?;
    let advice = Advice::for_condition(ledger, query.decision_id, query.condition_index);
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
        "mutants": condition.mutants,
    });
    let obligation = &ledger.conditions(query.decision_id)[query.condition_index];
    Ok(with(with(entry(verdict, ledger, obligation), fields), advised(&advice)))
}

/// What is not covered, justified or not. A verdict's conditions come first, by id.
pub fn uncovered(site: &Site, query: &UncoveredQuery) -> Result<Paged<Vec<Value>>> {
    let verdicts = match &query.verdict {
        Some(name) => std::slice::from_ref(site.verdict(name)?),
        None => &site.results.verdicts,
    };
    let is_wanted = |gap: &&Obligation| {
        let has_kind = match query.kind {
            None => matches!(gap.subject.shown_with(), Subject::Condition { .. } | Subject::Arm { .. }),
            Some(kind) => kind == GapKind::All || kind == kind_of(gap.subject),
        };
        has_kind && query.testable.is_none_or(|wanted| wanted == (gap.status == Status::Missed))
    };
    let mut all = Vec::new();
    for verdict in verdicts {
        let ledger = site.ledger(verdict.name)?;
        let mut own: Vec<_> = ledger.gaps().into_iter().filter(is_wanted).collect();
        own.sort_by_key(|gap| (kind_of(gap.subject), gap.subject));
        all.extend(own.into_iter().map(|gap| (verdict, ledger, gap)));
    }
    let window = Window { offset: query.offset, limit: query.limit };
    Ok(Paged {
        part: window.of(&all).map(|(verdict, ledger, gap)| entry(verdict, ledger, gap)).collect(),
        total: all.len(),
    })
}

fn kind_of(gap: Subject) -> GapKind {
    match (gap, gap.item_kind()) {
        (Subject::Condition { .. }, _) => GapKind::Condition,
        (Subject::Arm { .. }, _) => GapKind::Arm,
        (Subject::Mutant { .. }, _) => GapKind::Mutant,
        (Subject::JumpTable { .. }, _) => GapKind::Switch,
        (_, Some(ItemKind::Statement)) => GapKind::Statement,
        (_, Some(ItemKind::Function)) => GapKind::Function,
        (_, Some(ItemKind::Call)) => GapKind::Call,
        (_, None) => GapKind::Untraced,
    }
}

/// Every kind has the fields of a condition, so that one reader serves for all.
fn entry(verdict: &Verdict, ledger: &Ledger, obligation: &Obligation) -> Value {
    let common = json!({
        "verdict": verdict.name,
        "kind": kind_of(obligation.subject),
        "gap": ledger.gap_key(obligation),
        "decision_id": null,
        "condition_index": null,
        "branch_id": null,
        "source_file": obligation.place.file,
        "source_line": obligation.place.line,
        "function": obligation.place.function,
        "level": obligation.level,
        "text": obligation.text,
        "status": "missed",
        "lack": obligation.lack(),
        "justified": obligation.status == Status::Justified,
        "testable": obligation.status == Status::Missed,
        "needs_trap": obligation.needs_trap,
        "obstacle": obligation.obstacle(),
        "action": action(obligation),
    });
    let own = match obligation.subject {
        Subject::Condition { decision: id, index } => {
            let decision = &verdict.report.decisions[id];
            let ConditionReport { branch_id, text, status, .. } = &decision.conditions[index];
            json!({
                "decision_id": id,
                "condition_index": index,
                "branch_id": branch_id,
                "source_line": decision.shown_line(),
                "text": text,
                "status": status,
            })
        }
        Subject::Mutant { decision, index, change } => json!({
            "decision_id": decision,
            "condition_index": index,
            "change": change,
            "sentence": obligation.sentence(),
            "advice": obligation.remedy(),
        }),
        Subject::Arm { of, index } => json!({ "match_id": of, "arm_index": index }),
        Subject::JumpTable { switch } => json!({ "switch_id": switch, "text": "switch" }),
        _ => match Advice::stub_to_reach(ledger, obligation) {
            Some(stub) => json!({ "test_stub": stub.text, "inline_test_stub": stub.inline, "pastes": stub.pastes }),
            None => Value::Null,
        },
    };
    with(common, own)
}
