//! `witness diff`. In `a && b`, the rows `TT` and `F-` prove `a`, and `TT` and `TF` prove `b`.
//! Each row has a test of its own, so a row that is gone is a weaker rule too.

use proptest::prelude::*;
use serde_json::{Value, json};
use witness::render::delta::{Change, Snapshot, compare};
use witness_core::model::{ConditionStatus, Place, Untraced, UntracedReason};
use witness_core::trace::Verification;

use super::sketch::{Sketch, archive_of};
use crate::support::Scratch;

const ALL: &str = "TT TF F-";

fn one(rows: &str) -> Sketch {
    Sketch::new().with("src/a.c:10", "f", "a && b", rows)
}

fn snapshot(sketch: &Sketch) -> Snapshot {
    Snapshot { reports: [("m".to_owned(), sketch.report())].into(), ..Snapshot::default() }
}

fn saved(base: &Sketch, head: &Sketch) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("base.json", json!(base.finish()).to_string()).write("head.json", json!(head.finish()).to_string());
    scratch
}

/// Asserts each condition's change as `CHANGE TEXT`, and the regressions.
#[track_caller]
fn check(base: Sketch, head: Sketch, changes: &[&str], regressions: &[&str]) -> Value {
    let scratch = saved(&base, &head);
    let ran = scratch.witness(&["diff", "--base", "base.json", "--head", "head.json", "--fail-on-regression"]);
    ran.exits(if regressions.is_empty() { 0 } else { 3 });
    let delta = scratch.json("witness-delta.json");
    let change = |c: &Value| format!("{} {}", c["change"].as_str().unwrap(), c["condition"].as_str().unwrap());
    assert_eq!(delta["conditions"].as_array().unwrap().iter().map(change).collect::<Vec<_>>(), changes);
    assert_eq!(delta["regressions"], json!(regressions));
    delta
}

#[test]
fn a_deleted_test_loses_a_proof_and_is_named() {
    let delta = check(one(ALL), one("TT F-"), &["lost b"], &["1 lost proof", "1 weaker rule"]);
    assert_eq!(delta["conditions"][0]["missing_rows"], json!(["TF"]));
    assert_eq!(delta["conditions"][0]["missing_tests"], json!(["t_TF"]));
    assert_eq!([&delta["base"]["mcdc"]["covered"], &delta["head"]["mcdc"]["covered"]], [2, 1]);
}

#[test]
fn a_gain_elsewhere_does_not_hide_a_loss() {
    check(one("TT TF"), one("TT F-"), &["gained a", "lost b"], &["1 lost proof", "1 weaker rule"]);
}

#[test]
fn moves_and_renames_change_nothing() {
    for (place, function) in [("src/a.c:99", "f"), ("lib/b.c:3", "f"), ("src/a.c:10", "g"), ("src/m.c:1", "m::f")] {
        let moved = |rows| Sketch::new().with(place, function, "a && b", rows);
        assert_eq!(check(one(ALL), moved(ALL), &[], &[])["scope"], json!([]));
        check(one(ALL), moved("TT F-"), &["lost b"], &["1 lost proof", "1 weaker rule"]);
    }
}

#[test]
fn an_edited_decision_keeps_its_other_conditions() {
    let edited = Sketch::new().with("src/a.c:10", "f", "a && new && b", "TTT TTF F--");
    check(one(ALL), edited, &["new new"], &["1 new unproved condition", "3 weaker rules"]);
}

#[test]
fn a_look_alike_added_above_is_the_new_one() {
    let head = Sketch::new().with("src/a.c:5", "f", "a && b", "").with("src/a.c:12", "f", "a && b", ALL);
    let delta = check(one(ALL), head, &["new a", "new b"], &["2 new unproved conditions"]);
    assert_eq!(delta["conditions"][0]["source_line"], 5);
}

#[test]
fn narrowing_the_scope_is_no_improvement_and_deleting_code_is_no_regression() {
    let base = || one(ALL).with("src/hard.c:1", "g", "x", "");
    let narrowed = one(ALL).changed(|run| run.inventory.scope.exclude.push("src/hard.c".to_owned()));
    let shown = saved(&base(), &narrowed).witness(&["diff", "--base=base.json", "--head=head.json", "--format=text"]);
    let shown = shown.ok().says("not comparable").says("now excludes `src/hard.c`").says("is no longer measured");
    assert!(!shown.stdout.contains('+'), "{}", shown.stdout);
    check(base(), narrowed, &["removed x"], &["a narrower scope"]);
    check(base(), one(ALL), &["removed x"], &[]);
    let deleted = compare(Some(&snapshot(&base())), &snapshot(&one(ALL)), None);
    assert_eq!(deleted.headline(), "no regression; 1 unproved condition no longer measured");
}

#[test]
fn a_reshaped_decision_has_lost_its_proofs() {
    let key = one(ALL).finish().inventory.decisions[0].key.clone();
    let head = Sketch::new().with("src/a.c:1", "other", "z", "T F").changed(|run| {
        let (text, detail, reason) = ("a && b".to_owned(), String::new(), UntracedReason::Reshaped);
        run.inventory.untraced.push(Untraced {
            key,
            function: 0,
            place: Place(0, 10),
            text,
            reason,
            detail,
            ..Default::default()
        });
    });
    check(one(ALL), head, &["gained z", "lost a", "lost b"], &["2 lost proofs", "a narrower scope", "3 weaker rules"]);
}

#[test]
fn justifications_are_shown_and_never_stand_for_a_proof() {
    let gap = || one("TT F-");
    let added = check(gap(), gap().justifying("b"), &["unproved b"], &[]);
    assert_eq!(added["justifications"][0]["text"], "added: `b` as defensive, because `The caller checks it.`");
    check(gap().justifying("b"), gap(), &["unjustified b"], &["1 newly unjustified condition"]);
    check(one(ALL), gap().justifying("b"), &["lost b"], &["1 lost proof", "1 weaker rule"]);
}

#[test]
fn a_line_that_no_longer_runs_is_a_regression() {
    let with_lines = |run_lines: &[u32]| {
        one(ALL).changed(|run| {
            run.inventory.files[0].lines = vec![10, 11];
            run.lines_run = run_lines.iter().map(|&line| Place(0, line)).collect();
        })
    };
    check(with_lines(&[10, 11]), with_lines(&[10]), &[], &["less line coverage"]);
}

#[test]
fn requirements_and_verdicts_that_go_missing_are_regressions() {
    use Verification::{Untested, Verified};
    let with = |states: &[(&str, Verification)]| Snapshot {
        requirements: Some(states.iter().map(|&(id, state)| (id.to_owned(), state)).collect()),
        ..snapshot(&one(ALL))
    };
    let mut base = with(&[("R1", Verified), ("R2", Verified), ("R3", Untested)]);
    base.reports.insert("other".to_owned(), Sketch::new().with("o.c:1", "o", "x", "").report());
    let delta = compare(Some(&base), &with(&[("R1", Untested), ("R3", Verified)]), None);
    assert_eq!(delta.regressions, ["2 regressed requirements", "a narrower scope"]);
    let notes: Vec<_> = delta.requirements.iter().map(|note| &note.text).collect();
    let expected = [
        "`R1` went from verified to untested",
        "`R2` was verified and is removed",
        "`R3` went from untested to verified",
    ];
    assert_eq!(notes, expected);
}

#[test]
fn runs_reports_folders_and_archives_compare_alike_and_stored_verdicts_are_not_believed() {
    let scratch = saved(&one(ALL), &one("TT F-"));
    let mut raised = one("TT F-").report();
    raised.decisions[0].conditions[1].status = ConditionStatus::Proved;
    raised.metrics.mcdc.covered = 2;
    scratch.write("folder/m/report.json", json!(raised).to_string()).write("a.tar.gz", archive_of(&raised));
    for head in ["head.json", "folder/m/report.json", "folder", "a.tar.gz"] {
        let ran = scratch.witness(&["diff", "--base=base.json", "--head", head, "--format=markdown", "-o", "d.md"]);
        assert_eq!(ran.ok().says("MC/DC 50.0%: 1 lost proof").stdout, scratch.read("d.md"));
    }
}

#[test]
fn what_cannot_be_compared_is_named() {
    let scratch = saved(&one(ALL), &one(ALL));
    scratch.write("empty", "").write("cut.tar.gz", &one(ALL).archive()[..40]).write("folder/x", "");
    scratch.write("old.json", r#"{"witness_version": "0.43.0", "branches": []}"#);
    for (head, cause) in [
        ("absent", "cannot read"),
        ("empty", "not a run, a report or an evidence archive"),
        ("cut.tar.gz", "damaged"),
        ("folder", "report.json"),
        ("old.json", "measure again"),
    ] {
        scratch.witness(&["diff", "--base=base.json", "--head", head]).exits(1).says(head).says(cause);
    }
    assert!(!scratch.path("witness-delta.json").exists());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: proptest::test_runner::RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Look-alikes included, whatever rows come and go, and wherever the file went.
    #[test]
    fn exactly_the_proofs_that_went_are_lost(decisions in prop::collection::vec((0..2u8, 0..8u8, 0..8u8), 1..8)) {
        let rows = |seen: u8| ALL.split(' ').enumerate().filter(|(bit, _)| seen >> bit & 1 == 1).map(|(_, row)| row).collect::<Vec<_>>().join(" ");
        let (mut base, mut head, mut lost) = (Sketch::new(), Sketch::new(), 0);
        for (line, &(function, before, after)) in decisions.iter().enumerate() {
            base = base.with(&format!("a.c:{line}"), &format!("f{function}"), "a && b", &rows(before));
            head = head.with(&format!("b.c:{}", line + 7), &format!("f{function}"), "a && b", &rows(after));
            lost += [0b101, 0b011].iter().filter(|&&pair| before & pair == pair && after & pair != pair).count();
        }
        let delta = compare(Some(&snapshot(&base)), &snapshot(&head), None);
        prop_assert_eq!(delta.changed(Change::Lost).count(), lost);
        prop_assert_eq!(delta.changed(Change::New).count() + delta.changed(Change::Removed).count(), 0);
    }
}
