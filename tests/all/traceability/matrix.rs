//! The matrix of one decision, `a && b`, under different requirements and tests.

use witness_core::judge::conclude;
use witness_core::model::TestResult::{Failed, Ignored, Passed, TimedOut};
use witness_core::model::*;
use witness_core::trace::{Matrix, Requirements, Verification};

/// A test's name, the vector that it produced, its result, and the ids that it verifies.
type Test<'a> = (&'a str, &'a str, TestResult, &'a [&'a str]);

fn report(tests: &[Test]) -> McdcReport {
    let mut decision = DecisionReport {
        graph: Formula::All(vec![Formula::Leaf, Formula::Leaf]).graph(),
        conditions: (0..2).map(|index| ConditionReport { index, ..Default::default() }).collect(),
        ..Default::default()
    };
    for vector in ["F-", "TF", "TT"] {
        let tests: Vec<u32> = (0..).zip(tests).filter(|(_, test)| test.1 == vector).map(|(id, _)| id).collect();
        if !tests.is_empty() {
            let (row_id, evaluated) = (decision.truth_table.len() as u32, Vector(vector.into()).evaluated());
            decision.truth_table.push(Row { row_id, evaluated, outcome: vector == "TT", tests, instantiation: None });
        }
    }
    let case = |&(name, _, result, ids): &Test| TestCase {
        name: name.into(),
        invocation: name.into(),
        result,
        detail: None,
        verifies: ids.iter().map(|&id| id.into()).collect(),
        ..Default::default()
    };
    let mut report =
        McdcReport { decisions: vec![decision], tests: tests.iter().map(case).collect(), ..Default::default() };
    conclude(&mut report);
    report
}

const V_MODEL: &str = "
artifacts:
  - { id: TOP, type: requirement, title: Top }
  - { id: LEFT, type: sw-req, links: [{ type: refines, target: TOP }] }
  - { id: RIGHT, type: sw-req, links: [{ type: refines, target: TOP }] }
  - { id: DD, type: design-decision, links: [{ type: satisfies, target: LEFT }] }
  - { id: FEAT, type: feature, links: [{ type: implements, target: DD }, { type: relates-to, target: RIGHT }] }
";

fn requirements() -> Requirements {
    witness::requirements::parse_requirements(&[("r.yaml", V_MODEL)]).unwrap()
}

fn matrix(tests: &[Test]) -> Matrix {
    Matrix::of("v1", &requirements(), &[("and", &report(tests))]).unwrap()
}

/// Of TOP, LEFT and RIGHT.
#[track_caller]
fn check(tests: &[Test], expected: [&str; 3]) {
    let found: Vec<_> = matrix(tests).requirements.iter().map(|r| r.verification.name()).collect();
    assert_eq!(found, expected);
}

#[test]
fn a_requirement_is_verified_only_by_tests_that_all_passed() {
    let left: Test = ("left", "TT", Passed, &["LEFT"]);
    check(&[left, ("right", "TF", Passed, &["RIGHT"])], ["verified"; 3]);
    check(&[("none", "TT", Passed, &[])], ["untested"; 3]);
    for (result, vector) in [(Failed, "TF"), (TimedOut, "")] {
        check(&[left, ("bad", vector, result, &["LEFT"])], ["failed", "failed", "untested"]);
    }
    check(&[left, ("skipped", "", Ignored, &["LEFT"])], ["untested"; 3]);
}

#[test]
fn an_ignored_test_leaves_everything_above_it_unverified() {
    let passing: [Test; 3] =
        [("t", "TT", Passed, &["TOP"]), ("l", "TT", Passed, &["LEFT"]), ("r", "TF", Passed, &["RIGHT"])];
    for named in [&["LEFT"], &["DD"], &["FEAT"]] {
        check(&[&passing[..], &[("off", "", Ignored, named)]].concat(), ["untested", "untested", "verified"]);
    }
}

#[test]
fn a_parent_needs_its_own_test_or_all_of_its_children() {
    let (left, top): (Test, Test) = (("left", "TT", Passed, &["LEFT"]), ("top", "F-", Passed, &["TOP"]));
    check(&[left], ["untested", "verified", "untested"]);
    check(&[top], ["verified", "untested", "untested"]);
    check(&[top, ("right", "TF", Failed, &["RIGHT"])], ["failed", "untested", "failed"]);
}

#[test]
fn it_reads_from_requirement_to_signed_file_and_back() {
    let matrix = matrix(&[("feature", "TF", Passed, &["FEAT"]), ("right", "F-", Passed, &["RIGHT"])]);
    let [top, left, right] = &matrix.requirements[..] else { panic!("{:?}", matrix.requirements) };
    assert_eq!(top.refined_by, ["LEFT", "RIGHT"]);
    assert_eq!(left.supporting_decisions, ["DD"]);
    assert_eq!(left.satisfied_by_features, ["FEAT"]);
    assert_eq!(left.tests[0].via.as_deref(), Some("FEAT"));
    assert_eq!(right.tests.len(), 1, "`relates-to` carries no result");

    assert_eq!(matrix.tests[left.tests[0].index].exercised[&0], [0, 1]);
    assert_eq!(matrix.tests[right.tests[0].index].exercised[&0], [0]);
    assert_eq!(matrix.verdicts[0].signed_file, "and/signed.dsse.json");
    assert_eq!(matrix.verdicts[0].decisions[0].requirements, ["LEFT", "RIGHT", "TOP"]);
    assert_eq!(matrix.tests[0].requirements, ["TOP", "LEFT"]);
}

#[test]
fn coverage_that_only_tests_without_a_requirement_reach_is_shown() {
    let mixed = matrix(&[("a", "TT", Passed, &["LEFT"]), ("b", "F-", Passed, &["LEFT"]), ("stray", "TF", Passed, &[])]);
    assert_eq!(mixed.verdicts[0].decisions[0].proved_without_requirement, [1]);
    assert_eq!((mixed.totals.tests_without_requirement, mixed.totals.decisions_reached_without_requirement), (1, 0));

    let traced =
        matrix(&[("a", "TT", Passed, &["LEFT"]), ("b", "F-", Passed, &["LEFT"]), ("stray", "TT", Passed, &[])]);
    assert_eq!(traced.totals.conditions_proved_without_requirement, 0);

    let stray = matrix(&[("a", "TT", Passed, &[]), ("b", "F-", Passed, &[])]).totals;
    assert_eq!((stray.decisions_reached_without_requirement, stray.conditions_proved_without_requirement), (1, 1));
}

#[test]
fn the_gate_names_each_requirement_that_is_not_verified() {
    let gate = |percent| Gate { requirements: Some(percent), ..Default::default() };
    let matrix = matrix(&[("left", "TT", Passed, &["LEFT"])]);
    assert_eq!(matrix.check_gate(&Gate::default()), None);
    assert_eq!(matrix.check_gate(&gate(33.0)), None);
    let shortfall = matrix.check_gate(&gate(100.0)).unwrap();
    assert_eq!(shortfall.summary, "33.3% of the requirements are verified, and the gate wants 100%");
    let top = "TOP is untested: it has no test of its own, and RIGHT is not verified";
    assert_eq!(shortfall.missing, [top, "RIGHT is untested: no test verifies it"]);

    let empty = Matrix::of("", &Requirements::default(), &[]).unwrap();
    assert!(empty.check_gate(&gate(100.0)).unwrap().summary.starts_with("there are no requirements"));
}

#[test]
fn an_unknown_id_is_an_error_that_offers_the_nearest() {
    let error = Matrix::of("", &requirements(), &[("and", &report(&[("t", "TT", Passed, &["left"])]))]).unwrap_err();
    let expected = "test `t` verifies an unknown id: no requirements file defines `left`. Did you mean `LEFT`?";
    assert_eq!(format!("{error:#}"), format!("verdict `and`: {expected}"));
}

#[test]
fn recomputing_ignores_the_order_of_verdicts_and_exposes_a_forgery() {
    let (a, b) = (report(&[("left", "TT", Passed, &["LEFT"])]), report(&[("right", "TF", Failed, &["RIGHT"])]));
    let honest = Matrix::of("v1", &requirements(), &[("b", &b), ("a", &a)]).unwrap();
    let mut forged: Matrix = serde_json::from_str(&serde_json::to_string(&honest).unwrap()).unwrap();
    assert_eq!(forged, honest);
    forged.requirements[2].verification = Verification::Verified;
    assert_eq!(forged.recompute(&[("a", &a), ("b", &b)]).unwrap(), honest);
}
