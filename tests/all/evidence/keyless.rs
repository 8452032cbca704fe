//! Keyless signing against the loopback Sigstore, and offline verification of what it gives.

use std::process::Command;

use serde_json::Value;
use witness::evidence::{Instance, sign_keyless};

use super::sigstore::{IDENTITY, ISSUER, Sigstore};
use crate::support::{Ran, Scratch};

pub const ARCHIVE: &str = "witness-output/compliance-evidence.tar.gz";
pub const MODULE: &str = r#"(module (func (export "sign") (param i32) (result i32)
    (if (result i32) (i32.lt_s (local.get 0) (i32.const 0)) (then (i32.const -1)) (else (i32.const 1)))))"#;
pub const CONFIG: &str = r#"
[[verdict]]
name = "sign"
module = "sign.wasm"
test = [{ name = "below", invoke = "sign:-5", expect = -1 }, { name = "above", invoke = "sign:5", expect = 1 }]
"#;
pub const SIGN: [&str; 6] =
    ["suite", "--keyless", "--signing-config", "signing_config.json", "--trusted-root", "trusted_root.json"];

pub fn project(faults: &[&str]) -> (Scratch, Sigstore) {
    let scratch = Scratch::new();
    scratch.wat("sign.wasm", MODULE).write("witness.toml", CONFIG);
    let sigstore = Sigstore::start(&scratch, faults);
    (scratch, sigstore)
}

pub fn sign(scratch: &Scratch, sigstore: &Sigstore) -> Ran {
    Ran::of(sigstore.permit(&mut scratch.command(&SIGN)))
}

fn verify(scratch: &Scratch, identity: [&str; 2], issuer: &str, more: &[&str]) -> Ran {
    let args = ["verify", ARCHIVE, "--trusted-root", "trusted_root.json", "--certificate-oidc-issuer", issuer];
    scratch.witness(&[&args[..], &identity, more].concat())
}

const US: [&str; 2] = ["--certificate-identity", IDENTITY];

#[test]
#[ignore = "needs python"]
fn only_the_workflow_that_signed_verifies() {
    let (scratch, sigstore) = project(&[]);
    sign(&scratch, &sigstore).ok();
    drop(sigstore);
    let statement = format!("{ARCHIVE}.intoto.sigstore.json");
    for bundle in [&[][..], &["--bundle", &statement]] {
        let deep = [bundle, &["--check-content", "--module", "sign.wasm"]].concat();
        let ran = verify(&scratch, US, ISSUER, &deep).ok().says(IDENTITY).says("commit c0ffee").says("100.0% 1/1");
        assert!(ran.stdout.starts_with("OK") && !ran.stdout.contains("only that the evidence is consistent"));
        verify(&scratch, [US[0], &IDENTITY.replace("v1", "v2")], ISSUER, bundle)
            .exits(1)
            .says("the identity that signed");
        verify(&scratch, US, "https://accounts.example", bundle).exits(1).says("issuer");
    }
    let matches = |pattern| verify(&scratch, ["--certificate-identity-regexp", pattern], ISSUER, &[]).code == Some(0);
    assert!(matches(r"https://github\.com/acme/brakes/.*@refs/tags/.*"));
    assert!(!["acme/brakes", "https://github.com/acme/other/.*", "x)|(.*"].into_iter().any(matches));

    // The public root does not know this instance.
    scratch.witness(&["verify", ARCHIVE, US[0], IDENTITY, "--certificate-oidc-issuer", ISSUER]).exits(1);
    // A bundle beside the archive does not get in a key's way.
    let key = "witness-output/compliance/verdict-evidence/verifying-key.pub";
    scratch.witness(&["verify", ARCHIVE, "--public-key", key]).ok();

    let mut archive = std::fs::read(scratch.path(ARCHIVE)).unwrap();
    // A byte of gzip's time stamp, which unpacking ignores.
    archive[4] ^= 1;
    for bundle in [&[][..], &["--bundle", &statement]] {
        verify(scratch.write(ARCHIVE, &archive), US, ISSUER, bundle).exits(1).says("failed    signature");
    }
}

#[test]
#[ignore = "needs python"]
fn every_signed_part_of_a_bundle_counts() {
    let (scratch, sigstore) = project(&[]);
    sign(&scratch, &sigstore).ok();
    let [ours, other] = ["sigstore.json", "intoto.sigstore.json"].map(|end| scratch.json(&format!("{ARCHIVE}.{end}")));
    let entry = |part: &str| format!("/verificationMaterial/tlogEntries/0/{part}");
    let parts = ["canonicalizedBody", "inclusionPromise", "inclusionProof", "inclusionProof/checkpoint"].map(entry);
    for part in parts.iter().map(String::as_str).chain(["/verificationMaterial/certificate"]) {
        let mut bundle: Value = ours.clone();
        *bundle.pointer_mut(part).unwrap() = other.pointer(part).unwrap().clone();
        verify(scratch.write("mixed", bundle.to_string()), US, ISSUER, &["--bundle", "mixed"]).exits(1);
    }
}

#[test]
#[ignore = "needs python"]
fn a_timestamp_authority_is_used_where_the_instance_has_one() {
    let (scratch, sigstore) = project(&[]);
    let is_stamped = || {
        sign(&scratch, &sigstore).ok();
        verify(&scratch, US, ISSUER, &[]).ok();
        scratch.read(&format!("{ARCHIVE}.sigstore.json")).contains("signedTimestamp")
    };
    assert!(is_stamped());
    let mut config = scratch.json("signing_config.json");
    config.as_object_mut().unwrap().retain(|key, _| !key.starts_with("tsa"));
    scratch.write("signing_config.json", config.to_string());
    assert!(!is_stamped());
}

#[test]
#[ignore = "needs python"]
fn a_busy_service_is_tried_again() {
    let (scratch, sigstore) = project(&["/token=503", "/api/v1/log/entries=429"]);
    assert_eq!(sign(&scratch, &sigstore).ok().stderr.matches("trying again").count(), 2);
    verify(&scratch, US, ISSUER, &[]).ok();
}

#[test]
#[ignore = "needs python"]
fn a_failure_names_its_cause_and_leaves_the_evidence() {
    let (scratch, sigstore) = project(&["/api/v2/signingCert=401"]);
    let fails = |ran: Ran, cause: &str| {
        assert!(!ran.exits(1).says(cause).stderr.contains("trying again"));
        assert!(scratch.path(ARCHIVE).exists() && !scratch.path(&format!("{ARCHIVE}.sigstore.json")).exists());
    };
    fails(Ran::of(scratch.command(&SIGN).env_remove("ACTIONS_ID_TOKEN_REQUEST_URL")), "id-token: write");
    fails(sign(&scratch, &sigstore), "401");

    let (elsewhere, _other) = project(&[]);
    scratch.write("trusted_root.json", elsewhere.read("trusted_root.json"));
    fails(sign(&scratch, &sigstore), "the new bundle fails against the trusted root");
}

#[test]
#[ignore = "needs python"]
fn totals_forged_in_the_keyless_statement_fail() {
    // Signing reads its token from the environment, so the forger is this test in a second process.
    if std::env::var_os("WITNESS_TEST_FORGER").is_some() {
        let mut contents = witness::evidence::open(ARCHIVE.as_ref()).unwrap();
        contents.verdicts[0].report.metrics.mcdc.covered += 1;
        let instance = Instance { signing_config: Some(SIGN[3].into()), trusted_root: Some(SIGN[5].into()) };
        sign_keyless(ARCHIVE.as_ref(), &contents, &instance).unwrap();
        return;
    }
    let (scratch, sigstore) = project(&[]);
    scratch.witness(&["suite"]).ok();
    let mut forger = Command::new(std::env::current_exe().unwrap());
    forger.args(["--ignored", "totals_forged_in_the_keyless_statement_fail"]).env("WITNESS_TEST_FORGER", "1");
    Ran::of(sigstore.permit(forger.current_dir(scratch.root()))).ok();
    let statement = format!("{ARCHIVE}.intoto.sigstore.json");
    verify(&scratch, US, ISSUER, &["--bundle", &statement]).ok();
    verify(&scratch, US, ISSUER, &["--bundle", &statement, "--check-content"]).exits(1).says("is 2, and should be 1");
}

#[test]
#[ignore = "needs python"]
fn addresses_and_keys_are_taken_from_the_tuf_repository() {
    let (scratch, sigstore) = project(&[]);
    let sign = |root: &str| Ran::of(sigstore.permit(&mut scratch.command(&SIGN[..2])).env("TUF_ROOT_JSON", root));
    assert!(!sign("tuf_root.json").ok().stderr.contains("cannot refresh"));
    verify(&scratch, US, ISSUER, &[]).ok();

    let (elsewhere, _other) = project(&[]);
    scratch.write("other_root.json", elsewhere.read("tuf_root.json"));
    sign("other_root.json").exits(1).says("cannot get Sigstore's addresses and keys");
}

/// The token is refused, so a mistake would end before it called the public services.
#[test]
#[ignore = "needs python"]
fn a_mirror_that_fails_or_half_an_instance_never_gives_way_to_the_public_one() {
    let (scratch, sigstore) = project(&[]);
    let fails = |args: &[&str], cause: &str| {
        let mut command = scratch.command(args);
        let ran = Ran::of(sigstore.permit(&mut command).env("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "revoked"));
        assert!(!ran.exits(1).says(cause).stderr.contains("OIDC"));
    };
    fails(&SIGN[..2], "cannot get Sigstore's addresses and keys");
    fails(&["suite", "--keyless", "--trusted-root=trusted_root.json"], "needs `signing-config`");
}
