//! Who signs a tag's evidence, and in which job.

use serde_json::{Value, json};

use super::job::{ALL, ARCHIVE, HALF, Job, holds};
use crate::evidence::sigstore::{IDENTITY, ISSUER};

const TAG: &str = "refs/tags/v1.2.0";
const ASSET: &str = "r-v1.2.0-compliance-evidence.tar.gz";
const OWN_SIGSTORE: [&str; 2] = ["--signing-config=signing_config.json", "--trusted-root=trusted_root.json"];

/// A job with `id-token: write`. The loopback GitHub is also its token service, TUF mirror and proxy, and logs
/// every request. It gives no token, so nothing can be signed.
fn tag_of(repository: Value) -> Job {
    let mut job = Job::on("push", TAG, json!({ "ref": TAG, "repository": repository }));
    let url = job.hub.url();
    job.env.extend([
        ("ACTIONS_ID_TOKEN_REQUEST_URL", format!("{url}/token")),
        ("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "job-secret".to_owned()),
        ("TUF_MIRROR", format!("{url}/tuf")),
        ("HTTPS_PROXY", url),
    ]);
    job
}

#[test]
fn a_private_repositorys_tag_sends_nothing_to_the_public_sigstore() {
    let private = json!({ "private": true, "visibility": "private" });
    for repository in [private, json!({ "private": false, "visibility": "internal" }), json!({}), Value::Null] {
        let job = tag_of(repository);
        job.measure(ALL, &[]).ok().says("::warning").says("not known to be public");
        job.measure(ALL, &["--upload-to-release"]).exits(1).says("only a throwaway key signed it");
        assert_eq!((job.hub.count(""), job.output("bundle-path").as_str()), (0, ""));
    }
}

#[test]
fn a_public_repository_or_the_users_word_signs_and_a_mirror_that_fails_stops_it() {
    let public = json!({ "private": false, "visibility": "public" });
    for (repository, args) in [(public, &[][..]), (json!({ "private": true }), &["--keyless=true"])] {
        let job = tag_of(repository);
        job.measure(ALL, args).exits(1).says("cannot get Sigstore's addresses and keys");
        assert!(job.hub.count("GET /tuf/") > 0);
        assert_eq!(job.hub.count("GET /tuf/"), job.hub.count(""));
    }
}

#[test]
fn half_a_sigstore_is_refused_before_anything_is_built_or_sent() {
    let job = tag_of(json!({ "private": false }));
    job.measure(ALL, &OWN_SIGSTORE[..1]).exits(1).says("needs `trusted-root`");
    job.measure(ALL, &OWN_SIGSTORE[1..]).exits(1).says("needs `signing-config`");
    assert!(job.hub.count("") == 0 && !job.scratch.path(ARCHIVE).exists());
}

#[test]
#[ignore = "needs python"]
fn a_private_repository_signs_with_its_own_sigstore_and_a_copy_of_the_public_config_is_not_its_own() {
    let mut job = tag_of(json!({ "private": true }));
    let _sigstore = job.with_sigstore(&[]);
    job.measure(ALL, &OWN_SIGSTORE).ok();
    assert_ne!(job.output("bundle-path"), "");
    job.env.insert("TUF_ROOT_JSON", "tuf_root.json".to_owned());
    job.measure(ALL, &[]).ok();
    assert_ne!(job.output("bundle-path"), "");

    // Without a token that is good, a mistake here would end before any log is called.
    job.env.insert("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "revoked".to_owned());
    let mut config = job.scratch.json("signing_config.json");
    config["rekorTlogUrls"][0]["url"] = json!("https://rekor.sigstore.dev");
    job.scratch.write("signing_config.json", config.to_string());
    job.measure(ALL, &[&OWN_SIGSTORE[..], &["--output-dir=unsigned"]].concat()).ok().says("not known to be public");
}

#[test]
fn a_release_needs_a_signer_or_the_users_word() {
    let job = Job::push(TAG);
    for args in [&["--upload-to-release"][..], &["--upload-to-release", "--keyless=false"]] {
        job.measure(ALL, args).exits(1).says("::error").says("only a throwaway key signed it");
        assert!(job.hub.count("") == 0 && !job.uploaded().is_empty());
    }
    job.scratch.witness(&["keygen", "--secret=key", "--public=key.pub"]).ok();
    job.measure(ALL, &["--upload-to-release", "--secret-key=key"]).ok();
    assert!(job.hub.assets()[ASSET] == job.uploaded());

    // A later job does not drop that signature.
    job.action(&["--from-evidence=witness-output", "--output-dir=signed"]).exits(1).says("needs `secret-key`");
}

/// A job with no checkout, which has downloaded into `evidence/` what another measured with `calls`.
fn after_measuring(calls: &str) -> Job {
    let (measuring, signing) = (Job::push(TAG), Job::push(TAG));
    measuring.measure(calls, &["--keyless=false"]).ok();
    std::fs::rename(measuring.output("artifact-path"), signing.scratch.path("evidence")).unwrap();
    std::fs::remove_file(signing.scratch.path("m.wasm")).unwrap();
    signing
}

#[test]
#[ignore = "needs python"]
fn a_job_that_builds_nothing_signs_and_publishes_what_another_measured() {
    let mut job = after_measuring(ALL);
    let _sigstore = job.with_sigstore(&[]);
    job.scratch.witness(&["keygen", "--secret=key", "--public=key.pub"]).ok();
    let args = ["--from-evidence=evidence", "--upload-to-release", "--publish-release", "--secret-key=key"];
    job.action(&[&args[..], &OWN_SIGSTORE].concat()).ok();
    assert_eq!(["artifact-name", "mcdc-percent"].map(|name| job.output(name)), ["witness-signed", "100.0"]);
    assert_eq!((job.hub.assets().len(), job.hub.state().releases[0]["draft"].clone()), (3, json!(false)));
    for (name, bytes) in job.hub.assets() {
        job.scratch.write(&name, bytes);
    }
    job.scratch.witness(&["verify", ASSET, "--replay", "--public-key=key.pub"]).ok();
    let identity = ["--certificate-identity", IDENTITY, "--certificate-oidc-issuer", ISSUER, OWN_SIGSTORE[1]];
    job.scratch.witness(&[&["verify", ASSET, "--check-content"][..], &identity].concat()).ok();
    holds(&job.scratch.read("witness-output/compliance/verdict-evidence/VERIFY.md"), &["## Who signed"]);
}

#[test]
fn evidence_that_failed_stays_a_draft_and_what_is_altered_or_foreign_is_not_signed() {
    let mut job = after_measuring(HALF);
    let args = ["--from-evidence=evidence", "--upload-to-release", "--publish-release", "--sign=false"];
    let archive = "evidence/compliance-evidence.tar.gz";
    let sound = std::fs::read(job.scratch.path(archive)).unwrap();
    let mut files = witness_verify::archive::unpack(&sound).unwrap();
    files.insert("SUMMARY.txt".to_owned(), b"100%".to_vec());
    job.scratch.write(archive, witness::evidence::pack(&files).unwrap());
    job.action(&args).exits(1).says("does not verify").says("SUMMARY.txt");
    let verdict = |name| {
        format!("[[verdict]]\nname = '{name}'\nmodule = 'm.wasm'\ntest = [{{ name = 't', invoke = 'both:1,1' }}]\n")
    };
    job.scratch.wat("m.wasm", super::job::MODULE).write("witness.toml", verdict("a") + &verdict("b"));
    job.scratch.witness(&["suite", "--verdict=a", "--out=part"]);
    job.action(&["--from-evidence=part"]).exits(1).says("only a part of its suite");
    job.action(&["--from-evidence=absent"]).exits(1).says("download the artifact first");

    job.scratch.write(archive, sound).write("base.tar.gz", super::job::evidence(ALL));
    let commit = job.env.insert("GITHUB_SHA", "0".repeat(40)).unwrap();
    job.action(&args).exits(1).says("it measured the commit");
    assert_eq!(job.hub.count(""), 0);

    job.env.insert("GITHUB_SHA", commit);
    job.action(&[&args[..], &["--base=base.tar.gz", "--fail-on-regression"]].concat()).exits(3);
    assert_eq!(job.hub.state().releases[0]["draft"], true);
}
