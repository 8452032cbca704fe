//! The checker against the definition, on every expression up to a size.

#[allow(dead_code)]
mod definition;

use std::ops::Range;

use definition::{Case, Expr};
use witness_mcdc_checker::{Criterion, Decision};

/// By De Morgan's laws, a `!` elsewhere gives the same evaluations as one of these.
fn expressions(conditions: Range<usize>, short_circuits: &[bool]) -> Vec<Expr> {
    if conditions.len() == 1 {
        let plain = Expr::Condition(conditions.start);
        return vec![Expr::Not(Box::new(plain.clone())), plain];
    }
    let mut all = Vec::new();
    for split in conditions.start + 1..conditions.end {
        let rights = expressions(split..conditions.end, short_circuits);
        for left in expressions(conditions.start..split, short_circuits) {
            for (right, &short_circuit) in
                rights.iter().flat_map(|right| short_circuits.iter().map(move |kind| (right, kind)))
            {
                let join = |settles| Expr::Join {
                    settles,
                    short_circuit,
                    left: left.clone().into(),
                    right: right.clone().into(),
                };
                all.extend([join(false), join(true)]);
            }
        }
    }
    all
}

/// `EXTRA_CONDITIONS` raises the bound.
fn check_up_to(bound: usize, short_circuits: &[bool]) {
    let extra = std::env::var("EXTRA_CONDITIONS").map_or(0, |extra| extra.parse().unwrap());
    for size in 1..=bound + extra {
        let all = expressions(0..size, short_circuits);
        // A Catalan number of trees, an operator at each fork, and two signs at each leaf.
        let trees = (1..size).fold(1, |trees, n| trees * (4 * n - 2) / (n + 1));
        assert_eq!(all.len(), (trees * (2 * short_circuits.len()).pow(size as u32 - 1)) << size);
        let pairs: usize = all.iter().map(|expr| Case::of(expr.clone(), size)).map(|case| check(&case)).sum();
        println!("{size} conditions: {} expressions, {pairs} pairs of rows", all.len());
    }
}

fn check(case: &Case) -> usize {
    let graph = case.graph();
    let decision = Decision::new(&graph, case.conditions).unwrap();
    for (a, row) in &case.rows {
        assert_eq!(decision.outcome(a), Ok(row.outcome), "{a:?} in {case:?}");
        for (b, condition) in case.rows.keys().flat_map(|b| (0..case.conditions).map(move |index| (b, index))) {
            for criterion in [Criterion::Masking, Criterion::UniqueCause] {
                let is_accepted = decision.check_pair(a, b, condition, criterion).is_ok();
                assert_eq!(
                    is_accepted,
                    case.is_pair(a, b, condition, criterion),
                    "{a:?}, {b:?}, {condition} in {case:?}"
                );
            }
        }
    }
    case.rows.len().pow(2)
}

#[test]
fn every_expression_of_short_circuit_operators() {
    check_up_to(5, &[true]);
}

#[test]
fn every_expression_of_all_four_operators() {
    check_up_to(4, &[true, false]);
}
