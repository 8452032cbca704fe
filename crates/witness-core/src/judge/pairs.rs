//! Searches a truth table for the pair that proves each condition. The checker has the last word.

use std::collections::BTreeMap;

use witness_mcdc_checker as checker;

use super::missing_rows::RowFinder;
use crate::model::*;

struct Candidate<'a> {
    row: &'a Row,
    vector: Vector,
    /// Whether a test that passed produced it.
    passed: bool,
}

/// Sets the verdict of each condition and of the decision, from its graph and rows alone.
pub fn judge_decision(decision: &mut DecisionReport, tests: &[TestCase], criterion: Criterion) {
    let nodes = decision.graph.for_checker();
    let checked = checker::Decision::new(&nodes, decision.conditions.len()).ok();
    let passed = |id: &u32| tests.get(*id as usize).is_some_and(|test| test.result == TestResult::Passed);
    let rows: Vec<Candidate> = (decision.truth_table.iter())
        .map(|row| Candidate { row, vector: decision.vector(&row.evaluated), passed: row.tests.iter().any(passed) })
        .collect();
    let constants: Vec<Option<bool>> = decision.conditions.iter().map(|condition| condition.constant_value).collect();
    let rows_may_be_of_other_code = decision.cause == Some(Cause::SharedTable);

    for (index, condition) in decision.conditions.iter_mut().enumerate() {
        let evaluated = rows.iter().any(|row| row.vector.value(index).is_some());
        condition.status = if evaluated { ConditionStatus::Gap } else { ConditionStatus::Dead };
        (condition.interpretation, condition.pair, condition.rests_on_failed_test) = (None, None, false);
        (condition.gap_closure, condition.missing_pair) = (None, None);
        if constants[index].is_some() || condition.configuration || rows_may_be_of_other_code {
            continue;
        }
        let Some(checked) = checked else { continue };

        let is_decisive = |row: &&Candidate| {
            row.vector.value(index).is_some() && checked.is_decisive(row.vector.as_bytes(), index) == Ok(true)
        };
        let mut decisive: Vec<&Candidate> = rows.iter().filter(is_decisive).collect();
        decisive.sort_by_key(|row| !row.passed);
        let from_passed = &decisive[..decisive.partition_point(|row| row.passed)];
        let search = Search { graph: &decision.graph, checked, condition: index };
        if let Some((pair, met)) = search.best(from_passed, criterion).or_else(|| search.best(&decisive, criterion)) {
            condition.status = ConditionStatus::Proved;
            condition.interpretation = Some(met);
            condition.pair = Some(pair.map(|half| half.row.row_id));
            condition.rests_on_failed_test = pair.iter().any(|half| !half.passed);
            continue;
        }
        let finder = RowFinder { graph: &decision.graph, checked, constants: &constants, condition: index };
        // Conditions may imply one another, and the longest path is the one that tests have shown most about:
        // of the leap-year rule, `TFT` can be had and `F-T` cannot.
        decisive.sort_by_key(|half| (!half.passed, std::cmp::Reverse(half.row.evaluated.len())));
        condition.gap_closure = decisive.iter().find_map(|half| {
            Some(GapClosure {
                paired_with_row: half.row.row_id,
                evaluated: finder.partner(&half.vector)?.evaluated(),
                outcome_must_differ_from: half.row.outcome,
            })
        });
        if condition.gap_closure.is_none() {
            condition.missing_pair = finder.pair();
        }
    }

    let proved = decision.conditions.iter().filter(|condition| condition.status == ConditionStatus::Proved).count();
    decision.status = match proved {
        _ if rows.is_empty() => DecisionStatus::Unreached,
        0 => DecisionStatus::NoWitness,
        _ if proved == decision.obligations().count() => DecisionStatus::FullMcdc,
        _ => DecisionStatus::Partial,
    };
    let ran: std::collections::BTreeSet<_> = rows.iter().filter_map(|row| row.row.instantiation.as_ref()).collect();
    decision.instantiations_not_run =
        decision.instantiations.iter().filter(|name| !ran.contains(name)).cloned().collect();
}

struct Search<'a> {
    graph: &'a Graph,
    checked: checker::Decision<'a>,
    condition: usize,
}

type Pair<'a> = [&'a Candidate<'a>; 2];

impl Search<'_> {
    /// A unique-cause pair satisfies both criteria, so it is tried first.
    fn best<'a>(&self, decisive: &[&'a Candidate<'a>], criterion: Criterion) -> Option<(Pair<'a>, Criterion)> {
        let attempt = |criterion: Criterion| Some((self.find(decisive, criterion)?, criterion));
        attempt(Criterion::UniqueCause).or_else(|| (criterion == Criterion::Masking).then(|| attempt(criterion))?)
    }

    fn find<'a>(&self, decisive: &[&'a Candidate<'a>], criterion: Criterion) -> Option<Pair<'a>> {
        // Only rows of one group can pair up, which keeps large tables from costing their square.
        let mut groups: BTreeMap<_, [Vec<&Candidate>; 2]> = BTreeMap::new();
        for &row in decisive {
            let value = row.vector.value(self.condition) == Some(true);
            let approach = if criterion == Criterion::UniqueCause { self.approach(&row.vector) } else { Vec::new() };
            let group = (&row.row.instantiation, approach, value == row.row.outcome);
            groups.entry(group).or_default()[usize::from(value)].push(row);
        }
        let proves = |[a, b]: &Pair| {
            let (a, b) = (a.vector.as_bytes(), b.vector.as_bytes());
            let changed = || a.iter().zip(b).filter(|&(x, y)| x != y && *x != b'-' && *y != b'-');
            (criterion == Criterion::Masking || changed().nth(1).is_none())
                && self.checked.check_pair(a, b, self.condition, criterion.for_checker()).is_ok()
        };
        let mut pairs = groups.values().flat_map(|[no, yes]| no.iter().flat_map(|&a| yes.iter().map(move |&b| [a, b])));
        let mut pair = pairs.find(proves)?;
        pair.sort_by_key(|half| half.row.row_id);
        Some(pair)
    }

    /// The edges that a row takes before it meets the condition.
    fn approach(&self, vector: &Vector) -> Vec<bool> {
        let mut edges = Vec::new();
        let mut at = Target::Node(0);
        while let Target::Node(index) = at {
            let node = self.graph.0[index as usize];
            if node.condition as usize == self.condition {
                break;
            }
            let value = vector.value(node.condition as usize) == Some(true);
            edges.push(value);
            at = node.edge(value);
        }
        edges
    }
}
