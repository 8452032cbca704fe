//! Which evidence a pull request is compared with.

use std::sync::LazyLock;

use serde_json::json;

use super::job::{ALL, ARCHIVE, BASE, HALF, Job, evidence, holds};

static FULL: LazyLock<Vec<u8>> = LazyLock::new(|| evidence(ALL));
static PARTIAL: LazyLock<Vec<u8>> = LazyLock::new(|| evidence(HALF));

#[test]
fn the_base_commits_evidence_is_found_on_page_two_and_gates() {
    let job = Job::pull_request();
    job.hub.state().add_evidence(BASE, &FULL);
    for later in 0..120 {
        job.hub.state().add_evidence(&format!("later{later}"), b"");
    }
    job.measure(HALF, &[]).ok();
    holds(&job.hub.comment(), &["MC/DC 50.0%: 1 lost proof", "Compared with `main` at `ba5e000`.", "`both:1,0`"]);
    job.measure(HALF, &["--fail-on-regression=true"]).exits(3).says("::error title=witness::Regression: 1 lost proof");
    job.measure(ALL, &["--fail-on-regression=true"]).ok();
    holds(&job.hub.comment(), &["✅ MC/DC 100.0%: no change"]);
}

#[test]
fn only_a_run_of_the_base_branch_itself_counts() {
    let job = Job::pull_request();
    {
        let mut hub = job.hub.state();
        hub.add_evidence(BASE, &FULL);
        hub.add_evidence(BASE, &PARTIAL).0["workflow_run"]["head_repository_id"] = json!(2);
        hub.add_evidence(BASE, &PARTIAL).0["workflow_run"]["head_branch"] = json!("topic");
        hub.add_evidence(BASE, &PARTIAL).0["name"] = json!("witness-evidence-other");
        for event in ["pull_request", "pull_request_target", "workflow_run"] {
            hub.add_evidence(BASE, &PARTIAL).1["event"] = json!(event);
        }
    }
    job.measure(HALF, &["--fail-on-regression"]).exits(3);
    job.measure(HALF, &["--fail-on-regression", "--comment-key=other"]).ok();
}

#[test]
fn an_expired_artifact_gives_way_to_the_nearest_earlier_one_which_is_labelled() {
    for is_listed_as_expired in [true, false] {
        let job = Job::pull_request();
        {
            let mut hub = job.hub.state();
            hub.history = ["newer00", BASE, "parent0", "nearest", "oldest0"].map(str::to_owned).into();
            hub.add_evidence(BASE, &PARTIAL).0["expired"] = json!(is_listed_as_expired);
            hub.add_evidence("nearest", &FULL);
            hub.add_evidence("oldest0", &PARTIAL);
            hub.add_evidence("newer00", &PARTIAL);
        }
        job.hub.fail("GET /actions/artifacts/1/zip", 410, 9);
        job.measure(HALF, &[]).ok();
        holds(
            &job.hub.comment(),
            &["1 lost proof", "earlier baseline, `main` at `nearest`, 2 commits back", "expired"],
        );
    }
}

#[test]
fn an_expired_baseline_fails_the_gate_on_regressions_and_a_base_that_never_had_one_passes() {
    for (expired, kept, exit) in
        [(BASE, None, 1), (BASE, Some("parent0"), 1), ("parent0", None, 1), ("newer00", None, 0)]
    {
        let job = Job::pull_request();
        job.hub.state().history = ["newer00", BASE, "parent0"].map(str::to_owned).into();
        job.hub.state().add_evidence(expired, &FULL).0["expired"] = json!(true);
        if let Some(kept) = kept {
            job.hub.state().add_evidence(kept, &PARTIAL);
        }
        job.measure(HALF, &[]).ok();
        let ran = job.measure(HALF, &["--fail-on-regression"]).exits(exit);
        assert_eq!(ran.stdout.contains("the baseline has expired"), exit == 1, "{}", ran.stdout);
    }
}

#[test]
fn a_deleted_baseline_fails_the_gate_on_regressions() {
    const WORKFLOW: &str = ".github/workflows/ci.yml";
    let run = |id: u64, event: &str, commit: &str, status: &str, jobs: serde_json::Value| {
        json!({
            "id": id, "workflow_id": 5, "path": WORKFLOW, "event": event, "head_branch": "main", "head_sha": commit,
            "status": status, "jobs": jobs,
        })
    };
    // The earlier run's event, commit and result, whether `parent0` has evidence, the changed file, and the exit status.
    let cases = [
        ("push", BASE, "success", false, "a.c", 1),
        ("push", BASE, "success", true, "a.c", 1),
        ("schedule", "oldest0", "success", false, "a.c", 1),
        ("push", "oldest0", "success", true, "a.c", 0),
        ("push", "newer00", "success", false, "a.c", 0),
        ("push", BASE, "skipped", false, "a.c", 0),
        ("pull_request", BASE, "success", false, "a.c", 0),
        ("push", BASE, "success", false, WORKFLOW, 0),
    ];
    for case @ (event, commit, conclusion, is_kept, changed, exit) in cases {
        let mut job = Job::pull_request();
        job.env.insert("RUNNER_NAME", "GitHub Actions 7".to_owned());
        {
            let mut hub = job.hub.state();
            hub.history = ["newer00", BASE, "parent0", "oldest0"].map(str::to_owned).into();
            hub.files.push(json!({ "filename": changed, "patch": "" }));
            let own = json!([{ "name": "measure", "status": "in_progress", "runner_name": "GitHub Actions 7" }]);
            hub.runs.insert(99, run(99, "pull_request", "topic", "in_progress", own));
            let ended = |name, conclusion| json!({ "name": name, "status": "completed", "conclusion": conclusion });
            let jobs = json!([ended("lint", "success"), ended("measure", conclusion)]);
            hub.runs.insert(50, run(50, event, commit, "completed", jobs));
            if is_kept {
                hub.add_evidence("parent0", &PARTIAL);
            }
        }
        let ran = job.measure(HALF, &["--fail-on-regression"]);
        assert_eq!((ran.code, ran.stdout.contains("` is gone")), (Some(exit), exit == 1), "{case:?}");
        job.measure(HALF, &[]).ok();
    }
}

#[test]
fn absent_forbidden_and_damaged_baselines_are_told_apart_and_none_is_no_change() {
    let job = Job::pull_request();
    let check = |message: &str, gated_exit: i32| {
        job.measure(ALL, &[]).ok();
        let comment = job.hub.comment();
        holds(&comment, &["not compared", message]);
        assert!(!comment.contains("no change"));
        job.measure(ALL, &["--fail-on-regression"]).exits(gated_exit);
    };
    check("There is no baseline: the base commit `ba5e000` has no evidence", 0);
    job.hub.fail("GET /actions", 403, 2);
    check("Reading the baseline is forbidden", 1);
    job.hub.state().add_evidence(BASE, b"not an archive");
    check("The baseline could not be read", 1);
}

#[test]
fn the_base_input_wins_even_where_the_new_evidence_overwrites_it() {
    let job = Job::pull_request();
    job.hub.state().add_evidence(BASE, &FULL);
    job.scratch.write(ARCHIVE, &*PARTIAL);
    job.measure(ALL, &["--base", ARCHIVE]).ok();
    holds(&job.hub.comment(), &["1 new proof, no regression"]);
    job.measure(ALL, &["--base=absent.json"]).exits(1);
    holds(&job.hub.comment(), &["❌", "absent.json"]);
    assert_eq!(job.hub.count("GET /actions"), 0);
}

#[test]
fn a_merge_queue_is_gated_and_has_nowhere_to_comment() {
    let event = json!({ "merge_group": { "base_ref": "refs/heads/main", "base_sha": BASE } });
    let job = Job::on("merge_group", "refs/heads/gh-readonly-queue/main/pr-7", event);
    job.hub.state().add_evidence(BASE, &FULL);
    job.measure(HALF, &["--fail-on-regression"]).exits(3);
    assert_eq!(job.hub.count("POST"), 0);
}
