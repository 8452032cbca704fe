//! Attaching evidence to the release of a tag.

use serde_json::json;

use super::hub::Fault;
use super::job::{ALL, Job, holds};
use crate::support::Ran;

const ASSET: &str = "r-v1.2.0-compliance-evidence.tar.gz";
const ATTACH: [&str; 2] = ["--upload-to-release=true", "--sign=false"];

fn tag() -> Job {
    Job::push("refs/tags/v1.2.0")
}

fn released(draft: bool) -> Job {
    let job = tag();
    job.hub.state().add_release(json!({ "tag_name": "v1.2.0", "draft": draft, "body": "Notes" }));
    job
}

fn attach(job: &Job) -> Ran {
    job.measure(ALL, &ATTACH)
}

fn publish(job: &Job, calls: &str, more: &[&str]) -> Ran {
    job.measure(calls, &[&ATTACH[..], &["--publish-release"], more].concat())
}

fn replace(job: &Job) -> Ran {
    job.measure(ALL, &[&ATTACH[..], &["--replace-assets"]].concat())
}

fn run_again(job: &mut Job) {
    job.env.insert("GITHUB_RUN_ATTEMPT", "2".to_owned());
}

#[track_caller]
fn has_only_the_archive(job: &Job) {
    assert_eq!(job.hub.assets().into_keys().collect::<Vec<_>>(), [ASSET]);
    assert!(job.hub.assets()[ASSET] == job.uploaded());
}

#[test]
fn a_tag_without_a_release_gets_only_a_draft_unless_publishing_is_asked_for() {
    for name in ["v1", "v1.2.0", "v2.0.0rc1"] {
        let job = Job::push(&format!("refs/tags/{name}"));
        job.hub.state().immutable_releases = true;
        attach(&job).ok().says("stays a draft").says("publish-release");
        assert_eq!((job.hub.assets().len(), job.hub.count("PATCH")), (1, 0));
        assert_eq!(job.hub.state().releases[0]["draft"], true);
    }
}

#[test]
fn a_prerelease_is_marked_as_one_and_is_never_the_latest() {
    let previews = ["v2.0.0rc1", "v2.0.0-beta", "2.0.dev0", "v2rc1", "v2.0.0_RC.1"].map(|name| (name, true));
    for (name, is_preview) in previews.into_iter().chain([("v2.0.0+build-5", false), ("base64/v2", false)]) {
        let job = Job::push(&format!("refs/tags/{name}"));
        publish(&job, ALL, &[]).ok();
        let hub = job.hub.state();
        assert_eq!((hub.releases[0]["prerelease"] == true, hub.latest.is_none()), (is_preview, is_preview), "{name}");
    }
}

#[test]
fn a_failing_rerun_leaves_the_published_evidence_as_it_is() {
    let mut job = tag();
    let config = |expect: u32| {
        format!(
            "[[verdict]]\nname = 'm'\nmodule = 'm.wasm'\ntest = [{{ name = 't', invoke = 'both:1,1', expect = {expect} }}]"
        )
    };
    let args = [&ATTACH[..], &["--publish-release"]].concat();
    job.scratch.write("witness.toml", config(7));
    job.action(&args).ok();
    let published = job.hub.assets();
    job.hub.state().log.clear();

    run_again(&mut job);
    for expect in [8, 7] {
        job.scratch.write("witness.toml", config(expect));
        job.action(&args).exits(1).says("the release is published, and keeps");
        assert!(job.hub.assets() == published && job.uploaded() != published[ASSET]);
        assert_eq!(job.hub.count("GET"), job.hub.count(""));
    }
}

#[test]
fn a_rerun_completes_an_upload_that_broke_off_before_the_archive() {
    let mut job = released(false);
    job.hub.state().add_asset(&format!("{ASSET}.sigstore.json"), "uploaded", b"old");
    run_again(&mut job);
    attach(&job).ok();
    has_only_the_archive(&job);
}

#[test]
fn the_jobs_of_a_matrix_get_their_own_keys_and_two_with_one_key_overwrite_nothing() {
    let (job, pull) = (tag(), Job::pull_request());
    let mut artifacts = std::collections::BTreeSet::new();
    for matrix in [r#"{"os": "a b", "opt": 2}"#, r#"{"os": "a-b", "opt": 2}"#, r#"{"os": "A b", "opt": 2}"#] {
        publish(&job, ALL, &["--matrix", matrix, "--release-parts=3"]).ok();
        artifacts.insert(job.output("artifact-name").to_lowercase());
        pull.measure(ALL, &["--matrix", matrix]).ok();
    }
    assert!(artifacts.iter().all(|name| name.starts_with("witness-evidence-2-a-b-")), "{artifacts:?}");
    assert_eq!([artifacts.len(), job.hub.assets().len(), pull.hub.state().comments.len()], [3; 3]);
    assert_eq!(job.hub.state().releases[0]["draft"], false);

    let job = tag();
    publish(&job, ALL, &["--release-parts=2"]).ok();
    let first = job.hub.assets();
    publish(&job, "both:1,1", &["--release-parts=2"]).exits(1).says("its own `comment-key`");
    assert!(job.hub.assets() == first);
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
    publish(&job, ALL, &[]).ok();
    has_only_the_archive(&job);
    let hub = job.hub.state();
    let changes: Vec<_> = hub.log.iter().filter(|line| !line.starts_with("GET")).collect();
    assert_eq!(changes, ["POST /releases", "POST /releases/1/assets", "PATCH /releases/1"]);
    assert_eq!([&hub.releases[0]["draft"], &hub.releases[0]["prerelease"]], [false, false]);
}

#[test]
fn two_jobs_at_once_fill_one_immutable_release_and_the_last_publishes_it() {
    let (first, mut second) = (tag(), tag());
    second.env.insert("GITHUB_API_URL", first.env["GITHUB_API_URL"].clone());
    first.hub.state().immutable_releases = true;
    first.hub.state().creators = Some(tokio::sync::Barrier::new(2).into());
    std::thread::scope(|scope| {
        for (job, key) in [(&first, "a"), (&second, "b")] {
            scope.spawn(move || publish(job, ALL, &["--release-parts=2", "--comment-key", key]).ok());
        }
    });
    assert_eq!([first.hub.count("POST /releases"), first.hub.count("DELETE /releases/2")], [4, 1]);
    let names = ["r-v1.2.0-a-compliance-evidence.tar.gz", "r-v1.2.0-b-compliance-evidence.tar.gz"];
    assert_eq!(first.hub.assets().into_keys().collect::<Vec<_>>(), names);
    let releases = first.hub.state().releases.clone();
    assert_eq!((releases.len(), &releases[0]["draft"], &releases[0]["immutable"]), (1, &json!(false), &json!(true)));
}

#[test]
fn a_draft_waits_for_every_part_and_for_one_that_failed_to_pass() {
    let mut job = tag();
    run_again(&mut job);
    job.scratch.write("base.tar.gz", super::job::evidence(ALL));
    let part = |key: &str, calls: &str, parts: &[&str]| {
        let args = ["--base=base.tar.gz", "--fail-on-regression", "--comment-key", key];
        publish(&job, calls, &[&args, parts].concat())
    };
    part("a", ALL, &[]).ok().says("stays a draft: other uses of the Action may attach to it");
    part("a", ALL, &["--release-parts=3"]).ok().says("stays a draft: it has 1 of 3 archives");
    part("b", "both:1,1", &["--release-parts=3"]).exits(3);
    part("c", ALL, &["--release-parts=3"]).ok().says("stays a draft: a test or a gate failed");
    assert_eq!(job.hub.state().releases[0]["draft"], true);
    part("b", ALL, &["--release-parts=3"]).ok();
    assert_eq!((job.hub.assets().len(), job.hub.state().releases[0]["draft"].clone()), (3, json!(false)));
}

#[test]
fn a_backport_does_not_become_the_latest_release() {
    for (other, latest) in [("v1.10.0", "v1.10.0"), ("v1.1.9", "v1.2.0"), ("tool-v9.0.0", "v1.2.0")] {
        let job = tag();
        job.hub.state().add_release(json!({ "tag_name": other, "draft": false }));
        job.hub.state().add_release(json!({ "tag_name": "v2.0.0-rc1", "draft": false, "prerelease": true }));
        job.hub.state().latest = Some(other.to_owned());
        publish(&job, ALL, &[]).ok();
        assert_eq!(job.hub.state().latest.as_deref(), Some(latest));
    }
}

#[test]
fn someone_elses_draft_stays_a_draft_and_so_does_ours_when_a_gate_fails() {
    let job = released(true);
    attach(&job).ok();
    has_only_the_archive(&job);
    assert_eq!(job.hub.count("PATCH"), 0);

    let job = tag();
    job.scratch.write("base.tar.gz", super::job::evidence(ALL));
    publish(&job, "both:1,1", &["--base=base.tar.gz", "--fail-on-regression"]).exits(3);
    has_only_the_archive(&job);
    assert_eq!(job.hub.state().releases[0]["draft"], true);
}

#[test]
fn clashing_names_remnants_and_the_old_archives_signature_are_replaced_when_asked() {
    for state in ["uploaded", "starter"] {
        let job = released(false);
        job.hub.state().add_asset(ASSET, state, b"old");
        job.hub.state().add_asset(&format!("{ASSET}.sigstore.json"), "uploaded", b"old");
        let headers = vec![("retry-after", "0".to_owned())];
        job.hub.state().faults.push(Fault { request: "POST", status: 429, times: 1, headers, late: false });
        job.hub.fail("POST", 422, 1);
        replace(&job).ok();
        has_only_the_archive(&job);
    }
}

#[test]
fn a_failed_upload_fails_the_step_and_loses_neither_the_old_asset_nor_the_evidence() {
    let job = released(false);
    job.hub.state().add_asset(ASSET, "uploaded", b"old");
    job.hub.fail("POST", 403, 1);
    replace(&job).exits(1).says("::error").says("`contents: write`");
    job.hub.state().releases[0]["immutable"] = json!(true);
    replace(&job).exits(1);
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
    odd.measure(ALL, &["--upload-to-release", "--sign=false", "--comment-key=arm"]).ok();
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
