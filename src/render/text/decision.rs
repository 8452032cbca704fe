//! One decision: its truth table, its proofs and its gaps.

use witness_core::ledger::{Fact, Ledger, Obligation};
use witness_core::model::*;

use super::{indented, plain, shortfall, table, test_names};
use crate::render::standing::{Standing, decision_status};

pub fn render(ledger: &Ledger, id: usize) -> String {
    let (decision, tests) = (&ledger.report.decisions[id], &ledger.report.tests);
    let level = if decision.level == Level::Source { "source" } else { "object" };
    let place = if decision.source_file.is_some() { format!(" at {}", decision.location()) } else { String::new() };
    let status = decision_status(ledger, id);
    let title = format!("decision {}{place} in {} ({level} level): {status}", decision.id, decision.function);
    // The conditions of a decision without probes each say why.
    let has_probes = !ledger.conditions(id).iter().any(|own| matches!(own.fact, Fact::NoProbes { .. }));
    let note = if has_probes { decision.note.as_ref() } else { None };
    let mut body: String = decision.text.iter().chain(note).map(|line| plain(line) + "\n").collect();

    if !decision.truth_table.is_empty() {
        let columns = decision.conditions.iter().map(|condition| format!("c{}", condition.index));
        let instantiation = if decision.instantiations.is_empty() { "" } else { "instantiation" };
        let header =
            ["row".to_owned()].into_iter().chain(columns).chain(["outcome", "tests", instantiation].map(str::to_owned));
        let rows = decision.truth_table.iter().map(|row| {
            let mut cells = vec![row.row_id.to_string()];
            cells.extend(decision.vector(&row.evaluated).0.chars().map(String::from));
            cells.push(if row.outcome { "T" } else { "F" }.to_owned());
            cells.extend([test_names(&row.tests, tests), row.instantiation.clone().unwrap_or_default()]);
            cells
        });
        body.push_str(&table([header.collect()].into_iter().chain(rows)));
    }
    body.push_str(&table(decision.conditions.iter().zip(ledger.conditions(id)).map(|(condition, obligation)| {
        let (index, text) = (format!("c{}", condition.index), condition.text.clone().unwrap_or_default());
        [index, text, Standing::of(obligation).name().to_owned(), explanation(decision, condition, obligation, tests)]
    })));
    for mutant in (0..decision.conditions.len()).flat_map(|index| ledger.mutants(id, index)) {
        let words = match mutant.fact {
            Fact::Caught(test) => format!("{} is caught by {}", mutant.name(), test_names(&[test], tests)),
            _ if mutant.justification.is_some() => format!("{} is justified", mutant.name()),
            Fact::NotRun(Hindrance::OutsidePatch) => continue,
            _ => mutant.sentence(),
        };
        body += &format!("mutant: {}\n", plain(&words));
    }
    body.extend(decision.instantiations_not_run.iter().map(|name| format!("never ran: {}\n", plain(name))));
    format!("{}\n{}", plain(&title), indented(&body))
}

fn explanation(
    decision: &DecisionReport,
    condition: &ConditionReport,
    obligation: &Obligation,
    tests: &[TestCase],
) -> String {
    let pair = match (&obligation.fact, &condition.gap_closure) {
        (Fact::Pair(pair), _) => *pair,
        (Fact::Configuration, _) => return "not counted".to_owned(),
        (Fact::Unproved { returns_early: false, .. }, Some(closure)) => {
            return shortfall(obligation, &format!(", to pair with row {}", closure.paired_with_row));
        }
        _ => return shortfall(obligation, ""),
    };
    let [a, b] = pair.map(|id| {
        let cited = decision.truth_table.get(id as usize).map_or(&[][..], |row| &row.tests);
        let known = || cited.iter().filter_map(|&test| tests.get(test as usize));
        let test = known().find(|test| test.result == TestResult::Passed).or(known().next());
        format!("{id} ({})", test.map_or("", |test| &test.name))
    });
    let criterion = condition.interpretation.map_or("", Criterion::name);
    let flag = if condition.rests_on_failed_test { "; RESTS ON A FAILED TEST" } else { "" };
    format!("by rows {a} and {b}, {criterion}{flag}")
}
