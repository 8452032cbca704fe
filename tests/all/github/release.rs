//! Attaching evidence to the release of a tag.

use serde_json::json;

use super::hub::Fault;
use super::job::{ALL, Job, holds};
use crate::support::Ran;

const ASSET: &str = "r-v1.2.0-compliance-evidence.tar.gz";

fn tag() -> Job {
    Job::push("refs/tags/v1.2.0")
}

fn released(draft: bool) -> Job {
    let job = tag();
    job.hub.state().add_release(json!({ "tag_name": "v1.2.0", "draft": draft, "body": "Notes" }));
    job
}

fn attach(job: &Job) -> Ran {
    job.measure(ALL, &["--upload-to-release=true", "--keyless=false"])
}

#[track_caller]
fn has_only_the_archive(job: &Job) {
    assert_eq!(job.hub.assets().into_keys().collect::<Vec<_>>(), [ASSET]);
    assert!(job.hub.assets()[ASSET] == job.uploaded());
}

#[test]
fn a_tag_without_a_release_gets_a_draft_that_is_published_last() {
    let job = tag();
    job.hub.state().faults.push(Fault {
        request: "POST /releases",
        status: 502,
        times: 2,
        late: true,
        ..Fault::default()
    });
    attach(&job).ok();
    has_only_the_archive(&job);
    let hub = job.hub.state();
    let changes: Vec<_> = hub.log.iter().filter(|line| !line.starts_with("GET")).collect();
    assert_eq!(changes, ["POST /releases", "POST /releases/1/assets", "PATCH /releases/1"]);
    assert_eq!([&hub.releases[0]["draft"], &hub.releases[0]["prerelease"]], [false, false]);
}

#[test]
fn someone_elses_draft_stays_a_draft_and_so_does_ours_when_a_gate_fails() {
    let job = released(true);
    attach(&job).ok();
    has_only_the_archive(&job);
    assert_eq!(job.hub.count("PATCH"), 0);

    let job = tag();
    job.scratch.write("base.tar.gz", super::job::evidence(ALL));
    job.measure("both:1,1", &["--upload-to-release", "--base=base.tar.gz", "--fail-on-regression"]).exits(3);
    has_only_the_archive(&job);
    assert_eq!(job.hub.state().releases[0]["draft"], true);
}

#[test]
fn clashing_names_remnants_and_the_old_archives_signature_are_replaced() {
    for state in ["uploaded", "starter"] {
        let job = released(false);
        job.hub.state().add_asset(ASSET, state, b"old");
        job.hub.state().add_asset(&format!("{ASSET}.sigstore.json"), "uploaded", b"old");
        let headers = vec![("retry-after", "0".to_owned())];
        job.hub.state().faults.push(Fault { request: "POST", status: 429, times: 1, headers, late: false });
        job.hub.fail("POST", 422, 1);
        attach(&job).ok();
        has_only_the_archive(&job);
    }
}

#[test]
fn a_failed_upload_fails_the_step_and_loses_neither_the_old_asset_nor_the_evidence() {
    let job = released(false);
    job.hub.state().add_asset(ASSET, "uploaded", b"old");
    job.hub.fail("POST", 403, 1);
    attach(&job).exits(1).says("::error").says("`contents: write`");
    job.hub.state().releases[0]["immutable"] = json!(true);
    attach(&job).exits(1);
    holds(&job.summary(), &["❌", "was not attached", "immutable"]);
    assert_eq!(job.hub.assets()[ASSET], b"old");
    assert!(!job.uploaded().is_empty());
}

#[test]
fn only_a_tag_is_attached_and_only_when_asked() {
    let (branch, unasked) = (Job::push("refs/heads/main"), tag());
    attach(&branch).ok();
    unasked.measure(ALL, &[]).ok().says("::warning title=witness::The archive is not signed keylessly");
    assert_eq!(branch.hub.count("") + unasked.hub.count(""), 0);

    let odd = Job::push("refs/tags/lib/v2.0.0-rc1");
    odd.measure(ALL, &["--upload-to-release", "--comment-key=arm"]).ok();
    assert_eq!(odd.hub.assets().into_keys().collect::<Vec<_>>(), ["r-lib-v2.0.0-rc1-arm-compliance-evidence.tar.gz"]);
    assert_eq!(odd.hub.state().releases[0]["prerelease"], true);
}

#[test]
#[ignore = "needs python"]
fn an_archive_whose_keyless_signing_failed_is_kept_and_not_released() {
    let mut job = released(false);
    let _sigstore = job.with_sigstore(&["/api/v2/signingCert=400"]);
    let private = ["--upload-to-release", "--signing-config=signing_config.json", "--trusted-root=trusted_root.json"];
    job.measure(ALL, &private).exits(1).says("::error title=witness::keyless signing failed");
    assert!(job.hub.assets().is_empty() && job.output("bundle-path").is_empty() && !job.uploaded().is_empty());
    holds(&job.summary(), &["❌ MC/DC 100.0%", "was not attached"]);

    job.measure(ALL, &private).ok();
    assert_eq!(job.hub.assets().len(), 3);
}
