//! The checker against the definition, on random expressions.

mod definition;

use definition::{Case, Random};
use witness_mcdc_checker::{Criterion, Decision, Node, Refusal, Target};

/// Every string of `T`, `F` and `-` with this length.
fn vectors(length: usize) -> impl Iterator<Item = Vec<u8>> {
    let digits = move |number: usize| (0..length as u32).map(|place| b"TF-"[number / 3usize.pow(place) % 3]).collect();
    (0..3usize.pow(length as u32)).map(digits)
}

#[test]
fn the_paths_are_exactly_the_possible_evaluations() {
    for mut random in Random::cases() {
        let case = Case::random(&mut random);
        let graph = case.graph();
        let decision = Decision::new(&graph, case.conditions).unwrap();
        for vector in vectors(case.conditions) {
            let expected = case.rows.get(&vector).map(|row| row.outcome).ok_or(Refusal::NotAPath);
            assert_eq!(decision.outcome(&vector), expected, "{vector:?} in {case:?}");
        }
    }
}

#[test]
fn the_pairs_are_exactly_those_of_the_definition() {
    for mut random in Random::cases() {
        let case = Case::random(&mut random);
        let graph = case.graph();
        let decision = Decision::new(&graph, case.conditions).unwrap();
        for (a, row) in &case.rows {
            for condition in 0..case.conditions {
                assert_eq!(decision.is_decisive(a, condition), Ok(row.decisive[condition]), "{a:?} in {case:?}");
                for (b, criterion) in
                    case.rows.keys().flat_map(|b| [(b, Criterion::Masking), (b, Criterion::UniqueCause)])
                {
                    assert_eq!(
                        decision.check_pair(a, b, condition, criterion).is_ok(),
                        case.is_pair(a, b, condition, criterion),
                        "{a:?} and {b:?} for condition {condition} by {criterion:?} in {case:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_damaged_graph_is_refused_or_safe_to_use() {
    for mut random in Random::cases() {
        let case = Case::random(&mut random);
        let mut graph = case.graph();
        let (index, target) = (random.below(graph.len()), Target::Node(random.below(graph.len() + 2)));
        graph[index] = match random.below(2) {
            0 => Node { on_true: target, ..graph[index] },
            _ => Node { condition: random.below(case.conditions + 1), ..graph[index] },
        };
        let Ok(decision) = Decision::new(&graph, case.conditions) else { continue };
        // In a sound graph, each assignment follows exactly one path.
        let paths = vectors(case.conditions).filter(|vector| decision.is_decisive(vector, 0).is_ok());
        let assignments: usize = paths.map(|path| 1 << path.iter().filter(|&&byte| byte == b'-').count()).sum();
        assert_eq!(assignments, 1 << case.conditions, "{graph:?}");
    }
}
