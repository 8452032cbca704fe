//! The gate on what a change adds or edits.

use serde_json::json;

use super::fork::after_fork_run;
use super::job::{BASE, HALF, Job, MODULE, evidence, holds};
use super::sketch::Sketch;
use crate::support::Scratch;

/// A pull request that adds a function with one condition to a project at 50%, and tests it with `calls`.
pub fn open(job: &Job, folder: &str, calls: &[&str]) {
    job.hub.state().add_evidence(BASE, &evidence(HALF));
    let added = r#"(func (export "new") (param i32) (result i32) (if (local.get 0) (then (return (i32.const 1)))) (i32.const 2)))"#;
    job.scratch.wat(&format!("{folder}m.wasm"), &format!("{} {added}", MODULE.strip_suffix(')').unwrap()));
    let test = |call: &str| format!("[[verdict.test]]\nname = '{call}'\ninvoke = '{call}'\n");
    let tests: String = HALF.lines().chain(calls.iter().copied()).map(test).collect();
    let config = format!("[gate]\npatch = 100\n[[verdict]]\nname = 'm'\nmodule = 'm.wasm'\n{tests}");
    job.scratch.write(&format!("{folder}witness.toml"), config);
}

#[test]
fn a_project_at_half_can_demand_all_of_a_patch() {
    let job = Job::pull_request();
    open(&job, "", &["new:1"]);
    job.action(&[])
        .exits(3)
        .says("::error title=witness::`m`: MC/DC of the patch is 0.0%25, and the gate wants 100%25");
    holds(&job.hub.comment(), &["### ❌ Patch 0.0% (0/1), overall MC/DC 33.3%: 1 unmet gate"]);

    job.scratch.write("base.tar.gz", evidence(HALF));
    job.scratch.witness(&["diff", "--base=base.tar.gz", "--head=witness-output"]).exits(3).says("the gate wants 100%");
    let later = after_fork_run(&job.uploaded());
    later.action(&["--from-run=1", &format!("--base={}", job.scratch.path("base.tar.gz").display())]).ok();
    holds(&later.hub.comment(), &["❌ Patch 0.0%", "the gate wants 100%"]);

    open(&job, "", &["new:1", "new:0"]);
    job.action(&[]).ok();
    holds(&job.hub.comment(), &["Patch 100.0% (1/1), overall MC/DC 66.6%: 1 new proof, no regression"]);
    assert_eq!(job.output("patch-percent"), "100.0");
}

#[test]
fn a_gate_that_cannot_be_checked_fails_a_pull_request_and_not_a_push() {
    let (job, push) = (Job::pull_request(), Job::push("refs/heads/main"));
    [&job, &push].into_iter().for_each(|job| open(job, "", &["new:1"]));
    push.action(&[]).ok();
    job.hub.state().artifacts.clear();
    job.hub.fail("GET /pulls/7/files", 404, 1);
    job.action(&[]).exits(1).says("The gate on the patch was not checked");
}

#[test]
fn an_edited_decision_is_in_the_patch_whole_and_a_moved_one_is_not() {
    let sketch = |line: u32, text: &str, rows: &str| {
        Sketch::new().with(&format!("a.c:{line}"), "f", text, rows).with(&format!("a.c:{}", line + 1), "g", "old", "")
    };
    let scratch = Scratch::new();
    scratch.write("base.json", sketch(1, "a && b", "TT F-").json());
    let diff = |head: Sketch, least: &str| {
        scratch.write("head.json", head.json());
        scratch.witness(&["diff", "--base=base.json", "--head=head.json", "--format=text", "--fail-under-patch", least])
    };
    assert!(!diff(sketch(7, "a && b", "TT F-"), "100").ok().stdout.contains("patch"));
    let edited = || sketch(7, "a && b && c", "TTT F-- TTF");
    diff(edited(), "66").ok().says("MC/DC of the patch: 66.6% (2/3)").says("Unproved in the patch (1)\n  a.c:7  b");
    diff(edited(), "67").exits(3);
    diff(edited().justifying("b"), "100").ok().says("(2/3, 1 justified)");
    scratch.write("base.json", sketch(1, "a && b", "TT F-").of_first_release().json());
    diff(edited(), "100").exits(1).says("The gate on the patch was not checked");
}

#[test]
fn without_a_baseline_of_the_same_analysis_the_changed_lines_are_the_patch() {
    let old = Sketch::new().with("a.c:1", "f", "old", "");
    let job = after_fork_run(&old.clone().with("a.c:3", "f", "a && b", "TT F-").archive());
    job.hub.state().files.push(json!({ "filename": "a.c", "patch": "@@ -2,1 +2,2 @@\n x\n+if (a && b)" }));
    job.action(&["--from-run=1"]).ok();
    holds(&job.hub.comment(), &["Patch 50.0% (1/2), overall MC/DC 33.3%: not compared"]);
    job.hub.state().add_evidence(BASE, &old.of_first_release().archive());
    job.action(&["--from-run=1"]).ok();
    holds(&job.hub.comment(), &["Patch 50.0% (1/2), overall MC/DC 33.3%: 1 new unproved condition; another analysis"]);
}

#[test]
#[ignore = "needs clang"]
fn a_pull_request_can_run_only_its_own_mutants() {
    let job = Job::pull_request();
    let build = |source: &str, calls: &[&str]| {
        let test = |call: &&str| format!("[[verdict.test]]\nname = '{call}'\ninvoke = '{call}'\nexpect = 7\n");
        let tests: String = calls.iter().map(test).collect();
        let config = format!("[[verdict]]\nname = 'm'\nmodule = 'm.wasm'\nmutate = true\n{tests}");
        job.scratch.write("a.c", source).compile("a.c", 0).write("witness.toml", config);
    };
    let old = "int old(int a) { if (a > 1) return 7; return 0; }\n";
    build(old, &["old:2"]);
    job.scratch.witness(&["suite", "--out=base"]).ok();
    job.hub.state().add_evidence(BASE, &std::fs::read(job.scratch.path("base/compliance-evidence.tar.gz")).unwrap());
    build(&format!("{old}int new(int b) {{ if (b < 3) return 7; return 0; }}\n"), &["old:2", "new:0"]);
    job.action(&["--mutate-patch"]).ok();
    let comment = job.hub.comment();
    holds(
        &comment,
        &["2 mutants not caught", "no test fails if `b < 3` is `b <= 3`", "mutants of the patch: 1/3 caught"],
    );
    assert!(!comment.contains("a >= 1"), "{comment}");
}
