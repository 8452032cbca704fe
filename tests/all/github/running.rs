//! What the step measures, what it outputs, and when it fails.

use super::job::{ALL, ARCHIVE, HALF, Job, holds};

const CONFIG: &str = r#"
[gate]
mcdc = 100
[[verdict]]
name = "pair"
module = "../m.wasm"
build = "echo \"token=$GITHUB_TOKEN.\" > seen"
[[verdict.test]]
name = "both set"
invoke = "both:1,1"
expect = 7
[[verdict.test]]
name = "first clear"
invoke = "both:0,1"
expect = 7
"#;

#[test]
fn the_short_form_leaves_evidence_that_verifies_and_a_push_asks_github_nothing() {
    let job = Job::push("refs/heads/main");
    job.measure("\r\n  both:1,1 \r\n\r\nboth=0,1\r\nboth:1,1\r\n", &["--predicate-name=mine"]).ok();
    let outputs = ["output-dir", "archive-path", "bundle-path", "predicate-path", "mcdc-percent", "artifact-name"];
    let expected = ["witness-output", ARCHIVE, "", "witness-output/mine.json", "50.0", "witness-evidence"];
    assert_eq!(outputs.map(|name| job.output(name)), expected);
    assert_eq!(job.scratch.json("witness-output/mine.json")["predicate"]["report"]["overall"]["conditions_total"], 2);
    let key = job.output("verifying-key-path");
    job.scratch.witness(&["verify", "--envelope", &job.output("envelope-path"), "--public-key", &key]).ok();
    job.scratch.write("uploaded.tar.gz", job.uploaded());
    job.scratch.witness(&["verify", "uploaded.tar.gz", "--public-key", &key, "--check-content"]).ok();
    holds(&job.summary(), &["MC/DC 50.0%", "Unproved conditions (1)"]);
    assert_eq!(job.hub.count(""), 0);
}

#[test]
fn signing_and_uploading_can_be_turned_off() {
    let job = Job::push("refs/tags/v1");
    let ran = job.measure(ALL, &["--sign=false", "--upload-artifact", "False"]).ok();
    assert_eq!(["envelope-path", "verifying-key-path", "upload"].map(|name| job.output(name)), ["", "", "false"]);
    assert!(!ran.stdout.contains("::warning"), "{}", ran.stdout);
}

#[test]
fn a_failed_test_and_gate_fail_the_step_after_everything_is_out() {
    let job = Job::pull_request();
    job.scratch.write("sub/witness.toml", CONFIG);
    job.action(&["--config=sub/witness.toml"]).exits(3).says("::error title=witness::`first clear` in `pair` failed");
    for text in [job.hub.comment(), job.summary()] {
        holds(&text, &["❌ MC/DC 50.0%: 1 failed test, 1 unmet gate", "`first clear`", "the gate wants 100%"]);
    }
    assert!(!job.uploaded().is_empty());
    assert_eq!(job.scratch.read("sub/seen"), "token=.\n");
}

#[test]
fn a_tests_name_stays_text_in_annotations() {
    let job = Job::push("refs/heads/main");
    let name = r"a ##[error]b \u001b[2J \r::stop-commands::c";
    job.scratch.write("sub/witness.toml", CONFIG.replace("first clear", name));
    let ran = job.action(&["--config=sub/witness.toml"]).exits(3);
    let annotation = ran.stdout.lines().find(|line| line.starts_with("::error") && line.contains("failed")).unwrap();
    holds(annotation, &["[error]b \\u{1b}[2J", "stop-commands"]);
    assert!(!annotation.contains("##[") && !annotation.contains(char::is_control), "{annotation}");
}

#[test]
fn measuring_nothing_is_an_error_that_replaces_the_last_result() {
    let job = Job::pull_request();
    job.measure(ALL, &[]).ok();
    for (args, cause) in [
        (&["--module=m.wasm", "--invoke= \n"][..], "there are no tests"),
        (&[], "there is no witness.toml"),
        (&["--invoke=both"], "need `module`"),
        (&["--module=m.wasm", "--invoke=x", "--config=c.toml"], "not both"),
        (&["--module=absent.wasm", "--invoke=both"], "absent.wasm"),
        (&["--module=m.wasm", "--invoke=both:1,1", "--predicate-name=../x"], "without a folder"),
        (&["--module=m.wasm", "--invoke=both:1,1", "--predicate-name=witness-timings"], "holds the tests' times"),
        (&["--module=m.wasm", "--invoke=both:1,1", "--keyless", "--sign=false"], "`sign` is false"),
    ] {
        job.action(args).exits(1).says("::error");
        holds(&job.hub.comment(), &["MC/DC was not measured", cause]);
        holds(&job.summary(), &[cause]);
        assert_eq!(job.output("upload"), "");
    }
    job.action(&["--comment=perhaps"]).exits(2).says("--comment");
}

#[test]
fn three_shards_join_to_the_result_of_one_run() {
    let job = Job::pull_request();
    for index in 1..=3 {
        job.measure(ALL, &[&format!("--shard={index}/3"), "--comment-key=k"]).ok();
        let name = job.output("artifact-name");
        assert_eq!(name, format!("witness-k-shard-{index}-of-3"));
        std::fs::create_dir_all(job.scratch.path("shards")).unwrap();
        std::fs::rename(job.output("artifact-path"), job.scratch.path(&format!("shards/{name}"))).unwrap();
    }
    assert_eq!(job.hub.count(""), 0);
    let report = || job.scratch.read("witness-output/compliance/verdict-evidence/m/report.json");
    job.measure(ALL, &["--from-shards=shards"]).ok();
    holds(&job.hub.comment(), &["MC/DC 100.0%"]);
    let joined = report();
    job.measure(ALL, &[]).ok();
    assert_eq!(joined, report());

    let two = "--from-shards=shards/witness-k-shard-1-of-3\nshards/witness-k-shard-3-of-3\n";
    job.measure(ALL, &[two]).exits(1).says("missing");
    job.measure(HALF, &["--from-shards=shards"]).exits(1);
}
