//! Worked examples and refusals. Built for Wasm, they are also the tests of the `checker` verdict in witness.toml.

use witness_mcdc_checker::Criterion::{Masking, UniqueCause};
use witness_mcdc_checker::Refusal::*;
use witness_mcdc_checker::Target::Node as To;
use witness_mcdc_checker::{Decision, MAX_NODES, Node, Target};

const TRUE: Target = Target::Outcome(true);
const FALSE: Target = Target::Outcome(false);

const fn node(condition: usize, on_true: Target, on_false: Target) -> Node {
    Node { condition, on_true, on_false }
}

/// `(a && b) || (c && d)`
const TWO_PAIRS: [Node; 4] = [node(0, To(1), To(2)), node(1, TRUE, To(2)), node(2, To(3), FALSE), node(3, TRUE, FALSE)];

/// `a & b`, where `b` runs on either edge of `a`.
const BITWISE_AND: [Node; 3] = [node(0, To(1), To(2)), node(1, TRUE, FALSE), node(1, FALSE, FALSE)];

fn two_pairs() -> Decision<'static> {
    Decision::new(&TWO_PAIRS, 4).unwrap()
}

#[track_caller]
fn assert_malformed(nodes: &[Node], conditions: usize) {
    assert_eq!(Decision::new(nodes, conditions).err(), Some(MalformedGraph));
}

/// `a && b && …`, with `length` conditions.
fn chain(length: usize) -> Vec<Node> {
    (0..length).map(|index| node(index, if index + 1 < length { To(index + 1) } else { TRUE }, FALSE)).collect()
}

macro_rules! examples {
    ($($example:item)*) => {$(
        #[cfg_attr(test, test)]
        #[cfg_attr(not(test), unsafe(no_mangle))]
        $example
    )*};
}

examples! {
    fn a_graph_needs_nodes_and_known_conditions() {
        assert_malformed(&[], 1);
        assert_malformed(&[node(1, TRUE, FALSE)], 1);
        assert_malformed(&[node(2, TRUE, FALSE)], 1);
        assert_malformed(&[node(0, To(1), FALSE), node(2, TRUE, FALSE)], 2);
    }

    fn a_graph_may_reach_the_limit_and_not_pass_it() {
        let longest = chain(MAX_NODES);
        let decision = Decision::new(&longest, MAX_NODES).unwrap();
        assert_eq!(decision.is_decisive(&[b'T'; MAX_NODES], MAX_NODES - 1), Ok(true));
        assert_malformed(&chain(MAX_NODES + 1), MAX_NODES + 1);
    }

    fn edges_must_lead_forward_to_a_node() {
        for wrong in [To(0), To(1), To(3), To(4)] {
            for middle in [node(1, wrong, To(2)), node(1, To(2), wrong)] {
                assert_malformed(&[node(0, To(1), FALSE), middle, node(2, TRUE, FALSE)], 3);
            }
        }
        // This edge leads back, and closes no cycle.
        assert_malformed(&[node(0, To(2), FALSE), node(1, TRUE, FALSE), node(2, To(1), FALSE)], 3);
    }

    fn no_path_may_test_a_condition_twice() {
        assert_malformed(&[node(0, To(1), FALSE), node(0, TRUE, FALSE)], 1);
        assert_malformed(&[node(0, TRUE, To(1)), node(1, To(2), FALSE), node(0, TRUE, FALSE)], 2);
        assert_malformed(&[node(0, TRUE, To(1)), node(1, TRUE, To(2)), node(1, TRUE, FALSE)], 2);
        assert!(Decision::new(&BITWISE_AND, 2).is_ok());
    }

    fn a_path_fixes_its_outcome() {
        for vector in [b"TT--", b"TFTT", b"F-TT"] {
            assert_eq!(two_pairs().outcome(vector), Ok(true));
        }
        for vector in [b"TFF-", b"TFTF", b"F-F-", b"F-TF"] {
            assert_eq!(two_pairs().outcome(vector), Ok(false));
        }
    }

    fn what_is_not_a_path_is_refused() {
        // Too short, too long, a value missing, a value off the path, and bytes that are no value.
        for vector in ["TT-", "TT---", "T---", "----", "TTF-", "FTTT", "tt--", "Tf--", "TT-?"].map(str::as_bytes) {
            assert_eq!(two_pairs().outcome(vector), Err(NotAPath));
            assert_eq!(two_pairs().is_decisive(vector, 0), Err(NotAPath));
            assert_eq!(two_pairs().check_pair(vector, b"F-F-", 0, Masking), Err(NotAPath));
            assert_eq!(two_pairs().check_pair(b"F-F-", vector, 0, Masking), Err(NotAPath));
        }
    }

    fn a_pair_changes_the_condition_and_the_outcome() {
        for criterion in [UniqueCause, Masking] {
            let check = |a, b, condition| two_pairs().check_pair(a, b, condition, criterion);
            assert_eq!(check(b"TT--", b"TFF-", 1), Ok(()));
            assert_eq!(check(b"TT--", b"TFF-", 0), Err(ConditionUnchanged));
            assert_eq!(check(b"TT--", b"TFF-", 2), Err(ConditionUnchanged));
            assert_eq!(check(b"TT--", b"TFF-", 4), Err(ConditionUnchanged));
            assert_eq!(check(b"TT--", b"F-TT", 0), Err(SameOutcome));
        }
    }

    fn unique_cause_holds_every_other_condition() {
        let check = |a, b, condition| two_pairs().check_pair(a, b, condition, UniqueCause);
        assert_eq!(check(b"TT--", b"F-TF", 0), Ok(()));
        assert_eq!(check(b"F-TT", b"F-TF", 3), Ok(()));
        assert_eq!(check(b"F-TT", b"TFF-", 2), Err(AnotherConditionDiffers));
        assert_eq!(check(b"F-TT", b"TFF-", 0), Err(AnotherConditionDiffers));
        assert_eq!(check(b"F-TT", b"TFTF", 0), Err(AnotherConditionDiffers));
    }

    fn masking_needs_the_condition_decisive_in_both_rows() {
        let check = |a, b, condition| two_pairs().check_pair(a, b, condition, Masking);
        // `a` differs too, but `a && b` is false in both rows.
        assert_eq!(check(b"F-TT", b"TFF-", 2), Ok(()));
        // In TFTT, `c && d` gives the outcome whatever `a` is. In F-F-, `a` is decisive.
        assert_eq!(check(b"TFTT", b"F-F-", 0), Err(NotDecisive));
        assert_eq!(check(b"F-F-", b"TFTT", 0), Err(NotDecisive));
        assert_eq!(two_pairs().is_decisive(b"F-F-", 0), Ok(true));
        assert_eq!(two_pairs().is_decisive(b"TFTT", 0), Ok(false));
        assert_eq!(two_pairs().is_decisive(b"TT--", 3), Ok(false));
    }

    fn a_condition_that_runs_can_still_be_masked() {
        let decision = Decision::new(&BITWISE_AND, 2).unwrap();
        assert_eq!(decision.check_pair(b"TT", b"FT", 0, Masking), Ok(()));
        assert_eq!(decision.check_pair(b"TT", b"FF", 0, Masking), Err(NotDecisive));
        assert_eq!(decision.check_pair(b"TT", b"FF", 1, Masking), Err(NotDecisive));
        assert_eq!(decision.outcome(b"F-"), Err(NotAPath));
    }
}
