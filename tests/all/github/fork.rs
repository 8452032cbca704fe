//! Pull requests from forks, and comments made from text that anyone may have written.

use serde_json::json;
use witness_core::model::TestResult;

use super::job::{ALL, BASE, HALF, HEAD, Job, evidence, holds, pull_request};
use super::sketch::Sketch;

/// A `workflow_run` job, after run 1 of a fork's pull request left `archive`.
pub fn after_fork_run(archive: &[u8]) -> Job {
    let job = Job::on("workflow_run", "refs/heads/main", json!({ "workflow_run": { "id": 1, "pull_requests": [] } }));
    let mut hub = job.hub.state();
    hub.pulls.push(pull_request("fork/r"));
    let (artifact, run) = hub.add_evidence(HEAD, archive);
    artifact["workflow_run"]["head_repository_id"] = json!(2);
    let fork = json!({ "full_name": "fork/r" });
    *run = json!({ "event": "pull_request", "head_sha": HEAD, "head_branch": "topic", "head_repository": fork });
    drop(hub);
    job
}

#[test]
fn a_forks_run_passes_with_a_notice_and_a_later_job_posts_its_result() {
    let (job, base) = (Job::pull_request_from("fork/r"), evidence(ALL));
    job.hub.state().add_evidence(BASE, &base);
    job.hub.fail("POST", 403, 9);
    let ran = job.measure(HALF, &[]).ok().says("::notice title=witness::The result is in the job summary");
    assert!(!ran.stdout.contains("::error"));
    holds(&job.summary(), &["1 lost proof", "read-only token"]);
    assert_eq!(job.hub.count("GET") + 1, job.hub.count(""), "only the comment was tried");

    let later = after_fork_run(&job.uploaded());
    later.hub.state().add_evidence(BASE, &base);
    later.action(&["--from-run=1"]).ok();
    holds(&later.hub.comment(), &["1 lost proof", "could have altered it", "/o/r/actions/runs/1)"]);
    assert_eq!(later.output("upload"), "");
    assert!(!later.scratch.path("witness-output").exists());
}

#[test]
fn nothing_is_posted_for_an_outdated_run_or_another_event() {
    let job = after_fork_run(&Sketch::new().with("a.c:1", "f", "a", "T").archive());
    job.hub.state().pulls[0]["head"]["sha"] = json!("newer");
    job.action(&["--from-run=1"]).ok().says("nothing is posted");
    job.hub.state().runs.get_mut(&1).unwrap()["event"] = json!("push");
    job.action(&["--from-run=1"]).exits(1).says("not by a pull request");
    assert_eq!(job.hub.count("POST"), 0);
}

#[test]
fn an_artifact_that_is_no_evidence_is_reported_as_such() {
    let job = after_fork_run(b"nonsense");
    let check = |cause: &str| {
        job.action(&["--from-run=1"]).exits(1).says(cause);
        holds(&job.hub.comment(), &["was not measured", cause]);
    };
    check("not a .tar.gz");
    let named = witness::evidence::pack(&[("##[debug]/report.json".to_owned(), Vec::new())].into()).unwrap();
    job.hub.state().blobs.insert("/1".to_owned(), super::hub::zip_of("compliance-evidence.tar.gz", &named));
    assert!(!job.action(&["--from-run=1"]).exits(1).says("## [debug]").stderr.contains("##["));
    job.hub.state().blobs.insert("/1".to_owned(), super::hub::zip_of("other.txt", b""));
    check("holds no compliance-evidence.tar.gz");
    job.hub.state().blobs.insert("/1".to_owned(), Vec::new());
    check("not a zip file");
    job.hub.state().artifacts[0]["expired"] = json!(true);
    check("expired");
}

#[test]
fn five_thousand_gaps_fit_the_comment_and_the_summary_and_are_all_counted() {
    let wide = "ü|".repeat(100);
    let gaps = (1..=5000).fold(Sketch::new(), |sketch, line| {
        sketch.with(&format!("src/{wide}.c:{line}"), &format!("f{line}"), &format!("x{line} > {wide}"), "T")
    });
    let job = after_fork_run(&gaps.archive());
    job.hub.state().add_evidence(BASE, &Sketch::new().with("a.c:1", "f", "a", "T F").archive());
    job.action(&["--from-run=1"]).ok();
    assert_eq!(job.hub.count("POST"), 1);
    for (text, limit) in [(job.hub.comment(), 65_536), (job.summary(), 1 << 20)] {
        assert!(text.len() <= limit);
        let shown = text.matches(&format!("/o/r/blob/{HEAD}/src/")).count();
        assert!(shown >= 10);
        holds(&text, &["5000 new unproved conditions", &format!("And {} more", 5000 - shown)]);
        assert_eq!(text.matches("<details>").count(), text.matches("</details>").count());
    }
}

#[test]
#[ignore = "needs cmark-gfm"]
fn users_text_stays_text_in_githubs_own_renderer() {
    let texts = [
        "a || b",
        r"a \| b \",
        "`x` ``y",
        "</td></table><img src=x>",
        "<!-- witness:other -->",
        "[a](http://localhost/) ![b](c)",
        "@someone #1 www.localhost.test",
        "**a** _b_ ~~c~~ $d$ &amp;",
        "a\n\n# b\r\n- c",
    ];
    let code = regex::Regex::new("<code>.*?</code>").unwrap();
    for text in texts {
        let sketch = Sketch::new().with(&format!("x{text}:1"), text, text, "T").changed(|run| {
            (run.tests[0].name, run.tests[0].detail) = (text.to_owned(), Some(text.to_owned()));
            run.tests[0].result = TestResult::Failed;
        });
        let job = after_fork_run(&sketch.archive());
        job.action(&["--from-run=1"]).ok();
        job.scratch.write("c.md", job.hub.comment());
        let flags = ["--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough", "c.md"];
        let html = job.scratch.tool("cmark-gfm", &flags).ok().stdout;

        let shown = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let shown = shown.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        holds(&html, &[&format!("<td><code>{shown}</code></td>\n<td>was never false: needs <code>F</code></td>")]);
        let count = |part: &str| html.matches(part).count();
        let unwanted = ["<img", "<em>", "<del>", "<h1", "<strong>a"].map(count);
        assert_eq!((unwanted, count("<!--"), count("<li>"), count("<table>")), ([0; 5], 1, 2, 2), "{html}");
        assert_eq!(count("<a "), count(&format!("<a href=\"{}/o/r/", job.hub.url())), "{html}");
        let outside_code = code.replace_all(&html, "");
        assert!(!outside_code.contains("@someone") && !outside_code.contains("#1"), "{html}");
    }
}
