//! One decision: its truth table, its proofs and its gaps.

use witness_core::model::*;
use witness_core::text::what_is_missing;

use super::{indented, justified, plain, table, test_names};

pub fn render(decision: &DecisionReport, tests: &[TestCase]) -> String {
    let level = if decision.level == Level::Source { "source" } else { "object" };
    let place = if decision.source_file.is_some() { format!(" at {}", decision.location()) } else { String::new() };
    let status = if decision.is_reshaped() { "not measured" } else { decision.status.name() };
    let title = format!("decision {}{place} in {} ({level} level): {status}", decision.id, decision.function);
    let mut body: String = decision.text.iter().chain(&decision.note).map(|line| plain(line) + "\n").collect();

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
    body.push_str(&table(decision.conditions.iter().map(|condition| {
        let (index, text) = (format!("c{}", condition.index), condition.text.clone().unwrap_or_default());
        match condition.configuration {
            true => [index, text, "configuration".to_owned(), "not counted".to_owned()],
            false => [index, text, condition.status.name().to_owned(), explanation(decision, condition, tests)],
        }
    })));
    body.extend(decision.instantiations_not_run.iter().map(|name| format!("never ran: {}\n", plain(name))));
    format!("{}\n{}", plain(&title), indented(&body))
}

fn explanation(decision: &DecisionReport, condition: &ConditionReport, tests: &[TestCase]) -> String {
    let Some(pair) = condition.pair else {
        return what_is_missing(decision, condition) + &justified(&condition.justification);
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
