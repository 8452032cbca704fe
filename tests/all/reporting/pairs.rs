//! The search for pairs, against MC/DC by brute force over the expression itself.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use witness_core::model::*;

fn formulas() -> impl Strategy<Value = Formula> {
    let grown = Just(Formula::Leaf).prop_recursive(3, 7, 3, |inner| {
        let parts = prop::collection::vec(inner.clone(), 2..4);
        prop_oneof![
            inner.prop_map(|f| Formula::Not(f.into())),
            parts.clone().prop_map(Formula::All),
            parts.prop_map(Formula::Any)
        ]
    });
    grown.prop_filter("brute force must stay quick", |formula| formula.leaves() <= 8)
}

/// Evaluates with short circuits, and notes in `seen` which of `values` it looked at.
fn evaluate(formula: &Formula, first: u32, values: u32, seen: &mut [Option<bool>]) -> bool {
    match formula {
        Formula::Leaf => *seen[first as usize].insert(values >> first & 1 == 1),
        Formula::Not(inner) => !evaluate(inner, first, values, seen),
        Formula::Choice(parts) if evaluate(&parts[0], first, values, seen) => {
            evaluate(&parts[1], first + parts[0].leaves(), values, seen)
        }
        Formula::Choice(parts) => evaluate(&parts[2], first + parts[0].leaves() + parts[1].leaves(), values, seen),
        Formula::All(parts) | Formula::Any(parts) => {
            let (settles, mut next) = (matches!(formula, Formula::Any(_)), first);
            let is_settled = parts.iter().any(|part| {
                next += part.leaves();
                evaluate(part, next - part.leaves(), values, seen) == settles
            });
            is_settled == settles
        }
    }
}

type Evaluation = (Vec<Option<bool>>, bool);

fn row(formula: &Formula, values: u32) -> Evaluation {
    let mut seen = vec![None; formula.leaves() as usize];
    let outcome = evaluate(formula, 0, values, &mut seen);
    (seen, outcome)
}

fn proves(formula: &Formula, [a, b]: [&Evaluation; 2], condition: usize, criterion: Criterion) -> bool {
    let differs = |index: usize| a.0[index].zip(b.0[index]).is_some_and(|(x, y)| x != y);
    let is_decisive = |of: &Evaluation| {
        (0..1 << formula.leaves())
            .any(|values| row(formula, values) == *of && row(formula, values ^ 1 << condition).1 != of.1)
    };
    differs(condition)
        && a.1 != b.1
        && match criterion {
            Criterion::UniqueCause => (0..a.0.len()).filter(|&index| differs(index)).count() == 1,
            Criterion::Masking => is_decisive(a) && is_decisive(b),
        }
}

fn judge(formula: &Formula, rows: &[Evaluation], criterion: Criterion) -> DecisionReport {
    let table = (0..).zip(rows).map(|(row_id, (values, outcome))| Row {
        row_id,
        evaluated: Vector::from_values(values.iter().copied()).evaluated(),
        outcome: *outcome,
        tests: Vec::new(),
        instantiation: None,
    });
    let conditions = (0..formula.leaves()).map(|index| ConditionReport { index, ..Default::default() }).collect();
    let decision =
        DecisionReport { graph: formula.graph(), conditions, truth_table: table.collect(), ..Default::default() };
    let mut report = McdcReport { criterion, decisions: vec![decision], ..Default::default() };
    witness_core::judge::conclude(&mut report);
    report.decisions.remove(0)
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn verdicts_pairs_and_missing_rows_follow_the_definition(formula in formulas(), inputs in prop::collection::vec(0..256u32, 0..12)) {
        let rows: Vec<Evaluation> = inputs.iter().map(|&values| row(&formula, values)).collect::<BTreeSet<_>>().into_iter().collect();
        for criterion in [Criterion::Masking, Criterion::UniqueCause] {
            for (index, condition) in judge(&formula, &rows, criterion).conditions.iter().enumerate() {
                let has_pair = rows.iter().any(|a| rows.iter().any(|b| proves(&formula, [a, b], index, criterion)));
                prop_assert_eq!(condition.status == ConditionStatus::Proved, has_pair);
                prop_assert_eq!(condition.status == ConditionStatus::Dead, rows.iter().all(|row| row.0[index].is_none()));
                if let Some(pair) = condition.pair {
                    prop_assert!(proves(&formula, pair.map(|id| &rows[id as usize]), index, criterion));
                }
                if let Some(closure) = &condition.gap_closure {
                    let missing = row(&formula, closure.evaluated.iter().map(|(bit, &value)| u32::from(value) << bit).sum());
                    prop_assert_eq!(&Vector::from_values(missing.0.iter().copied()).evaluated(), &closure.evaluated);
                    prop_assert!(proves(&formula, [&missing, &rows[closure.paired_with_row as usize]], index, criterion));
                }
                prop_assert_eq!(has_pair, condition.gap_closure.is_none() && condition.missing_pair.is_none());
            }
        }
    }
}

#[test]
fn masking_proves_what_unique_cause_does_not() {
    let pair = || Formula::All(vec![Formula::Leaf; 2]);
    let formula = Formula::Any(vec![pair(), pair()]);
    // F-TF, TFF-, F-TT and TT--, with the first condition in the lowest bit.
    let rows = [0b0100, 0b0001, 0b1100, 0b0011].map(|values| row(&formula, values));
    let proved = |criterion| judge(&formula, &rows, criterion).conditions.iter().filter(|c| c.pair.is_some()).count();
    assert_eq!((proved(Criterion::Masking), proved(Criterion::UniqueCause)), (4, 3));
}
