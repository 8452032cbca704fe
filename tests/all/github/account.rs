//! Arms, `?`, statements, the scope and excuses in a delta, and a delta across two analyses.

use serde_json::{Value, json};
use witness_core::model::*;

use super::job::holds;
use super::sketch::Sketch;
use crate::support::Scratch;

const ALL: &str = "TT TF F-";

fn one(rows: &str) -> Sketch {
    Sketch::new().with("a.rs:10", "f", "a && b", rows).changed(|run| run.inventory.files[0].sha256 = Some("00".into()))
}

/// Asserts each change as `CHANGE TEXT`, and the headline. Gives the JSON and the comment.
#[track_caller]
fn check(base: String, head: Sketch, changes: &[&str], headline: &str) -> (Value, String) {
    let scratch = Scratch::new();
    scratch.write("base.json", base).write("head.json", head.json());
    let diff = |last: &str| scratch.witness(&["diff", "--base=base.json", "--head=head.json", last]);
    let (gated, comment) = (diff("--fail-on-regression"), diff("--format=markdown").ok().stdout);
    let delta = scratch.json("witness-delta.json");
    let change = |c: &Value| format!("{} {}", c["change"].as_str().unwrap(), c["condition"].as_str().unwrap());
    assert_eq!(delta["conditions"].as_array().unwrap().iter().map(change).collect::<Vec<_>>(), changes);
    assert_eq!(comment.lines().next().unwrap().split_once(": ").unwrap().1, headline, "{comment}");
    gated.exits(if headline.contains("no regression") || headline == "no change" { 0 } else { 3 });
    (delta, comment)
}

#[test]
fn arms_and_alternatives_are_lost_added_and_gained_by_name() {
    let base = one(ALL).matching(20, &["A | B", "C", "_"], &["A", "B", "_"]).json();
    let head = one(ALL).matching(30, &["A | B", "D", "C", "E = F", "_"], &["A", "C", "_"]);
    let changes = ["lost B", "new D", "gained C", "new E", "new F"];
    let (delta, comment) = check(base, head, &changes, "1 lost arm, 3 new untaken arms, 1 weaker rule");
    holds(
        &comment,
        &[
            "**Arms no longer taken (1)**",
            "| `a.rs:31` | `B`<br>in `match x` | was never taken, was covered by `t_B` |",
        ],
    );
    assert_eq!(delta["patch"], json!({ "covered": 0, "total": 3, "justified": 0 }));
}

#[test]
fn an_early_return_is_named_in_words_and_configuration_counts_nowhere() {
    let head = one(ALL).with("a.rs:11", "f", "half(b)?", "T").with("a.rs:12", "f", "cfg!(x) && c", "TT TF");
    let head = head.changed(|run| {
        run.inventory.decisions[1].returns_early = true;
        run.inventory.decisions[2].conditions[0].configuration = true;
    });
    let (delta, comment) = check(one(ALL).json(), head, &["new half(b)?", "gained c"], "1 new unproved condition");
    holds(&comment, &["Patch 50.0% (1/2), overall MC/DC 75.0%", "| `half(b)?` | never returned early |"]);
    assert_eq!(delta["conditions"][0]["kind"], "early_return");
}

#[test]
fn a_decision_that_is_reshaped_in_place_asks_for_no_row() {
    let head = one("").changed(|run| {
        let (key, cause) = (Keys::default().next("a.rs", "f", "a && b"), Some(Cause::OtherShape));
        run.inventory.untraced.push(Untraced { key, cause, place: Place(0, 10), ..Default::default() });
    });
    let (delta, comment) = check(one(ALL).json(), head, &["lost a", "lost b"], "2 lost proofs, 3 weaker rules");
    assert_eq!(
        [&delta["conditions"][0]["after"], &delta["conditions"][0]["missing_rows"]],
        [&json!("reshaped"), &json!([])]
    );
    holds(&comment, &[Cause::OtherShape.meaning()]);
}

#[test]
fn a_statement_that_no_longer_runs_is_named_and_an_old_one_that_moved_is_not() {
    let with = |line: u32, ran: bool| one(ALL).statement(line, "old();", false).statement(line + 1, "break;", ran);
    let (delta, comment) =
        check(with(1, true).json(), with(5, false), &[], "less line coverage, less statement coverage");
    assert_eq!(delta["unreached"].as_array().unwrap().len(), 1);
    holds(
        &comment,
        &["Newly not run (1)", "| `a.rs:6` | `break;` |", "| statement | 50.0% (1/2) | 0.0% (0/2) | -50.0 |"],
    );
}

fn justifying(head: Sketch, lines: [u32; 2]) -> Sketch {
    let justification = Justification {
        file: Some("a.rs".into()),
        lines: Some(lines),
        reason: "It never happens.".into(),
        origin: "witness.toml".into(),
        is_region: true,
        ..Default::default()
    };
    head.changed(|run| run.inventory.justifications.push(justification))
}

#[test]
fn what_an_old_justification_newly_excuses_is_listed() {
    let with = |line: u32, arms: &[&str]| justifying(one(ALL).matching(line, arms, &["A"]), [line; 2]);
    let changes = ["unproved B", "new C"];
    let (delta, comment) =
        check(with(20, &["A", "B"]).json(), with(25, &["A", "B", "C"]), &changes, "no regression; 1 newly excused");
    assert_eq!(delta["excused"].as_array().unwrap().len(), 1);
    holds(&comment, &["the arm `C` at `a.rs:28`, because `It never happens.`; it excuses every arm"]);
}

#[test]
fn a_justification_whose_code_moved_from_under_its_lines_is_displaced() {
    let at = |line: u32, rows: &str| justifying(one(ALL).with(&format!("a.rs:{line}"), "g", "x && y", rows), [20, 20]);
    let (delta, comment) = check(at(20, "TT F-").json(), at(23, "TT F-"), &["displaced y"], "1 displaced condition");
    holds(&comment, &["displaced: `a.rs` as analysed", "from line 20 to 23", "its justification is displaced"]);
    assert_eq!(delta["justifications"].as_array().unwrap().len(), 1);
    assert!(!comment.contains("no longer") && !comment.contains("unjustified"), "{comment}");

    let (_, comment) = check(at(20, "TT F-").json(), at(23, ALL), &["gained y"], "1 new proof, no regression");
    holds(&comment, &["no longer needed"]);
}

#[test]
fn the_headline_counts_what_its_list_shows() {
    let head = one(ALL).with("a.rs:20", "g", "x && y && z", "").justifying("z");
    let (_, comment) =
        check(one(ALL).json(), head, &["new x", "new y", "new z"], "2 new unproved conditions; 1 newly excused");
    holds(&comment, &["**New unproved conditions (2)**", "**Newly excused (1)**"]);
}

#[test]
fn leaving_more_out_is_a_headline_and_a_regression_if_the_base_measured_it() {
    let region = ConfiguredOut {
        source_file: "a.rs".into(),
        source_line: 20,
        last_line: 22,
        predicate: "cfg(any())".into(),
        ..Default::default()
    };
    let expansion = Generated { kind: GeneratedKind::Macro, name: "check".into(), ..Default::default() };
    let excluded = OutOfScope {
        name: "gen.rs".into(),
        pattern: Some("gen*".into()),
        functions: 1,
        branches: 4,
        ..Default::default()
    };
    let accounts = [
        (
            Account { configured_out: vec![region], ..Default::default() },
            "`cfg(any())` leaves out 3 more lines of `a.rs`",
            true,
        ),
        (
            Account { generated: vec![expansion], ..Default::default() },
            "no longer counts the code of the macro `check`",
            true,
        ),
        (
            Account { out_of_scope: vec![excluded], ..Default::default() },
            "`gen.rs` is out of scope, and has 4 more branches",
            false,
        ),
    ];
    for (account, note, can_hide_code) in accounts {
        let head = one(ALL).changed(|run| run.inventory.account = account);
        holds(&check(one(ALL).json(), head.clone(), &[], "no regression; a narrower scope").1, &["⚠️", note]);
        check(head.json(), head.clone(), &[], "no change");
        if can_hide_code {
            let base = one(ALL).with("a.rs:21", "g", "x", "").json();
            let (_, comment) =
                check(base, head, &["removed x"], "a narrower scope; 1 unproved condition no longer measured");
            holds(&comment, &[note, "not comparable"]);
        }
    }
}

#[test]
fn the_comment_says_what_is_left_out_and_which_paths_are_remapped() {
    let head = one(ALL).changed(|run| {
        let account = &mut run.inventory.account;
        account.out_of_scope.push(OutOfScope {
            name: "gen.rs".into(),
            pattern: Some("gen*".into()),
            functions: 1,
            ..Default::default()
        });
        account.remapped.push(Remapped { from: "/build".into(), to: "src".into() });
    });
    let (_, comment) = check(head.json(), head, &[], "no change");
    holds(&comment, &["left out: `gen.rs`, by exclude `gen*`", "`/build` is reported as `src`", "2/2 at source level"]);
}

#[test]
fn an_upgrade_is_nobodys_loss_and_a_deleted_test_still_is() {
    let base = || one(ALL).with("a.rs:11", "f", "c", "T F").of_first_release().json();
    // The same tests, of which today's analysis credits one less, and which leave an arm that it newly finds.
    let upgraded = |rows: &str| {
        let head = one(rows).with("a.rs:11", "f", "c", "T F").matching(20, &["A"], &[]);
        head.statement(21, "break;", false).changed(|run| drop(run.rows.pop()))
    };
    let said = "another analysis measured the base";
    let (delta, comment) =
        check(base(), upgraded(ALL), &["reanalysed c", "reanalysed A"], &format!("no regression; {said}"));
    holds(
        &comment,
        &[&format!("Analysis 1 of witness measured the base, and analysis {ANALYSIS} the head"), "not comparable"],
    );
    assert_eq!([&delta["patch"], &delta["unreached"]], [&Value::Null, &json!([])]);

    let changes = ["lost b", "reanalysed c", "reanalysed A"];
    holds(
        &check(base(), upgraded("TT F-"), &changes, &format!("1 lost proof, 1 weaker rule; {said}")).1,
        &["was covered by `t_TF`"],
    );
}

#[test]
fn across_analyses_a_removed_justification_a_new_exclude_and_a_lost_line_still_count() {
    let (said, stored) = ("another analysis measured the base", |base: Sketch| base.of_first_release().json());
    let headline = format!("1 newly unjustified condition; {said}");
    check(stored(one("TT F-").justifying("b")), one("TT F-"), &["unjustified b"], &headline);

    let head = one(ALL).changed(|run| run.inventory.scope.exclude.push("b.rs".into()));
    check(stored(one(ALL).with("b.rs:1", "g", "x", "")), head, &["reanalysed x"], &format!("a narrower scope; {said}"));

    let base = one(ALL).changed(|run| {
        (run.inventory.files[0].lines, run.lines_run) = (vec![5], vec![witness_core::model::Place(0, 5)]);
        run.tests.push(witness_core::model::TestCase { name: "of the line".into(), ..run.tests[0].clone() });
    });
    check(
        stored(base),
        one(ALL).statement(5, "x();", false),
        &[],
        &format!("less line coverage, 1 weaker rule; {said}"),
    );
}
