//! The ledger, as data: what each obligation counts for, and why.

use witness_core::judge::check_gate;
use witness_core::ledger::{Fact, Ledger, Status};
use witness_core::model::*;

use crate::github::sketch::Sketch;

/// A decision that is proved, so that there is a file.
fn proved() -> Sketch {
    Sketch::new().with("a.c:1", "f", "a", "T F")
}

fn gaps(report: &McdcReport) -> Vec<String> {
    Ledger::of(report).open_gaps().iter().map(|gap| format!("{} {} {}", gap.place, gap.name(), gap.lack())).collect()
}

fn counts(metric: Metric) -> [u64; 2] {
    [metric.covered, metric.total]
}

#[test]
fn gaps_come_in_the_order_of_the_source_and_a_stretch_is_one() {
    let sketch = proved().with("a.c:9", "f", "b && c", "TT F-").matching(3, &["A", "B"], &["A"]);
    let sketch = sketch.statement(6, "x();", false).statement(7, "y();", false).statement(8, "z();", true);
    let expected = [
        "a.c:5 `B` of `match x` was never taken",
        "a.c:6 the statement `x();` never ran",
        "a.c:9 `c` was never false",
        "a.c:10 the statement `w();` never ran",
    ];
    assert_eq!(gaps(&sketch.statement(10, "w();", false).report()), expected);
}

#[test]
fn a_justified_obligation_keeps_its_fact_and_is_not_open() {
    let report = Sketch::new().with("a.c:1", "f", "a && b", "TT F-").justifying("b").report();
    let ledger = Ledger::of(&report);
    let b = &ledger.conditions(0)[1];
    assert_eq!((b.status, b.shortfall().as_str()), (Status::Justified, "was never false: needs `TF`"));
    assert_eq!((ledger.gaps().len(), ledger.open_gaps().len()), (1, 0));
    assert_eq!(report.metrics.mcdc, Metric { covered: 1, total: 2, justified: 1 });
}

#[test]
fn merged_arms_each_count_as_not_covered() {
    let report = proved().matching(3, &["A = B", "C"], &["A", "C"]).report();
    assert_eq!([counts(report.metrics.mcdc), counts(report.metrics.branch)], [[2, 4], [3, 5]]);
    let facts: Vec<Fact> = Ledger::of(&report).arms(0).iter().map(|arm| arm.fact.clone()).collect();
    assert_eq!(facts, [Fact::Merged, Fact::Merged, Fact::Observed]);
}

#[test]
fn a_stored_report_of_analysis_2_keeps_its_figures_for_merged_arms() {
    let sketch = proved().matching(3, &["A = B", "C = D", "E"], &["A"]);
    let stored = sketch.changed(|run| (run.format_version, run.inventory.analysis) = (2, 2)).json();
    let mut report: McdcReport = parse(stored.as_bytes()).unwrap();
    witness_core::judge::conclude(&mut report);
    // The condition, and three arms that can be told apart, of which one was taken.
    assert_eq!([counts(report.metrics.mcdc), counts(report.metrics.branch)], [[2, 4], [3, 5]]);
    assert_eq!(gaps(&report), ["a.c:5 `C` of `match x` was never taken", "a.c:6 `E` of `match x` was never taken"]);
}

#[test]
fn labels_that_share_their_values_are_taken_once_every_value_is() {
    let having_taken = |values: &[u32]| {
        let taken: &[&str] = if values.is_empty() { &[] } else { &["A"] };
        let sketch = proved().matching(3, &["A = B"], taken).changed(|run| {
            for label in &mut run.inventory.matches[0].arms[0].alternatives {
                label.values = vec![1, 2];
            }
            run.choices.extend(values.iter().map(|&value| (value, vec![0])));
        });
        let report = sketch.report();
        let ledger = Ledger::of(&report);
        (report.metrics.mcdc.covered, ledger.arms(0).iter().map(|arm| (arm.status, arm.lack())).collect::<Vec<_>>())
    };
    let both = |status, lack: &str| vec![(status, lack.to_owned()); 2];
    assert_eq!(having_taken(&[]), (1, both(Status::Missed, "was never taken")));
    assert_eq!(having_taken(&[2]), (1, both(Status::Missed, "is not known to be taken")));
    assert_eq!(having_taken(&[1, 2]), (3, both(Status::Covered, "")));
}

#[test]
fn a_cause_asks_for_an_action_and_no_test() {
    let sketch = proved().with("a.c:2", "f", "b", "").matching(3, &["A"], &[]).statement(5, "x();", false);
    let sketch = sketch.changed(|run| {
        run.inventory.decisions[1].cause = Some(Cause::OtherShape);
        run.inventory.matches[0].arms[0].cause = Some(Cause::Dropped);
        run.inventory.items[0].cause = Some(Cause::NoCode);
    });
    let report = sketch.report();
    let ledger = Ledger::of(&report);
    let found: Vec<_> = ledger.open_gaps().iter().map(|gap| (gap.status, gap.remedy().unwrap())).collect();
    let causes = [Cause::OtherShape, Cause::Dropped, Cause::NoCode];
    assert_eq!(found, causes.map(|cause| (Status::Unmeasured, cause.meaning().to_owned())));
}

#[test]
fn only_a_traced_test_covers_a_jump_tables_target_for_traced_only() {
    let unmet = |tests_of_second_target: Vec<u32>| {
        let sketch = proved().changed(|run| {
            for test in &mut run.tests {
                test.verifies.push("REQ-1".to_owned());
            }
            run.tests.push(TestCase { name: "untraced".into(), result: TestResult::Passed, ..Default::default() });
            let hit = |id, tests| BranchHits { id, hits: 1, tests, ..Default::default() };
            run.branches = vec![hit(0, vec![0]), hit(1, tests_of_second_target)];
            let place = Some(Place(0, 7));
            run.inventory.switches.push(Switch { function: 0, place, targets: vec![vec![0], vec![1]] });
        });
        let gate = Gate { branch: Some(100.0), traced_only: Some(true), ..Default::default() };
        check_gate(&sketch.report(), &gate).into_iter().flat_map(|unmet| unmet.missing).collect::<Vec<_>>()
    };
    assert_eq!(unmet(vec![2]), ["a.c:7: the switch has 1 target that no test took"]);
    assert_eq!(unmet(vec![1, 2]), [""; 0]);
}

#[test]
fn a_comment_is_stale_only_in_the_source_verdict() {
    let commented = proved().justifying("gone").changed(|run| run.inventory.justifications[0].origin = "a.c:4".into());
    let shipped = commented.clone().changed(|run| run.inventory.source_to_object = Some(ObjectTrace::default()));
    let says_stale = |sketch: Sketch| witness::render::text::mcdc(&sketch.report()).to_lowercase().contains("stale");
    assert!(says_stale(commented));
    assert!(!says_stale(shipped.clone()));
    // One that witness.toml gives to the shipped verdict itself has no other verdict to speak for it.
    assert!(says_stale(shipped.justifying("gone too")));
}
