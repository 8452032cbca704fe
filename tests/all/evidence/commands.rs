//! `keygen`, `predicate`, `attest` and `verify`, as a script would use them.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use serde_json::json;
use witness_core::model::sha256_hex;

use super::sample;
use crate::support::{Ran, Scratch, repository};

fn witness(scratch: &Scratch, line: &str) -> Ran {
    Ran::of(scratch.command(&Vec::from_iter(line.split(' '))).env("SOURCE_DATE_EPOCH", "86400"))
}

/// A run, its modules, and the keys `s` and `p`.
fn prepared(key_format: &str) -> Scratch {
    let (scratch, measured) = (Scratch::new(), sample::measured("leap"));
    scratch.write("run.json", json!(measured.run).to_string());
    scratch.write("i.wasm", &measured.instrumented[0]).write("o.wasm", &measured.originals[0]);
    witness(&scratch, &format!("keygen --secret s --public p --format {key_format}")).ok();
    scratch
}

fn sign(scratch: &Scratch, kind: &str) {
    witness(
        scratch,
        &format!("predicate --run run.json --module i.wasm --original o.wasm --harness mine --kind {kind}"),
    )
    .ok();
    witness(scratch, "attest --predicate witness-predicate.json --secret-key s --key-id ci").ok();
}

const VERIFY: &str = "verify --envelope witness-envelope.json --public-key p";

#[test]
fn an_mcdc_statement_is_made_signed_and_recomputed() {
    for format in ["raw", "pem"] {
        let scratch = prepared(format);
        sign(&scratch, "mcdc");
        let statement = scratch.json("witness-predicate.json");
        let digests = [0, 1].map(|index| statement["subject"][index]["digest"]["sha256"].clone());
        assert_eq!(digests, [sha256_hex(sample::module("leap with probes")), sha256_hex(sample::module("leap"))]);
        assert_eq!(statement["predicateType"], "https://pulseengine.eu/witness-mcdc/v1");
        let measurement = &statement["predicate"]["measurement"];
        assert_eq!([&measurement["measured_at"], &measurement["harness"]], ["1970-01-02T00:00:00Z", "mine"]);
        assert_eq!(measurement["toolchain"]["rust_version"], "rustc 1.96.0");
        let mapped =
            json!({"row_id": 1, "invocation": "leap:2004", "name": "2004", "result": "passed", "verifies": ["REQ-1"]});
        assert_eq!(measurement["test_cases"][1], mapped);
        assert_eq!(scratch.json("witness-envelope.json")["signatures"][0]["keyid"], "ci");

        let ran = witness(&scratch, &format!("{VERIFY} --check-content")).exits(3).says("60.0% 3/5");
        assert!(ran.says("confirms 3 pairs, and the verdicts of 2 decisions").stdout.starts_with("OK"));
        witness(&scratch, &format!("{VERIFY} --replay")).exits(1).says("INCOMPLETE").says("it needs the archive");
    }
}

#[test]
fn a_coverage_statement_has_a_signature_and_nothing_to_recompute() {
    let scratch = prepared("raw");
    sign(&scratch, "coverage");
    let coverage = &scratch.json("witness-predicate.json")["predicate"]["coverage"];
    assert_eq!([&coverage["covered_branches"], &coverage["total_branches"]], [1, 3]);
    witness(&scratch, VERIFY).exits(3);
    let ran = witness(&scratch, &format!("{VERIFY} --check-content")).exits(1).says("not made");
    assert!(!ran.says("predicate --kind mcdc").stdout.contains("OK"));
    witness(&scratch, &format!("{VERIFY} --check-content --allow-partial")).exits(3).says("OK, in part");
}

#[test]
fn the_recorded_engine_is_the_one_built_in() {
    let lock = std::fs::read_to_string(repository().join("Cargo.lock")).unwrap();
    let locked = format!("name = \"wasmtime\"\nversion = \"{}.", witness_verify::WASMTIME_VERSION);
    assert!(lock.replace('\r', "").contains(&locked));
}

#[test]
fn keygen_overwrites_nothing_and_hides_the_secret() {
    let scratch = prepared("raw");
    let [secret, public] = ["s", "p"].map(|name| std::fs::read(scratch.path(name)).unwrap());
    assert_eq!((secret.len(), &secret[32..]), (64, &public[..]));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&scratch.path("s").metadata().unwrap()) & 0o777, 0o600);
    for files in ["--secret s --public new", "--secret new --public p", "--secret new --public new"] {
        witness(&scratch, &format!("keygen {files}")).exits(1).says("already exists");
        assert!(!scratch.path("new").exists());
    }
    assert_eq!(std::fs::read(scratch.path("s")).unwrap(), secret);
}

#[test]
fn mistakes_are_named() {
    let scratch = prepared("raw");
    sign(&scratch, "mcdc");
    let cases = [
        ("predicate --run run.json --module o.wasm", "not the run's instrumented module"),
        ("predicate --run run.json --module i.wasm --original i.wasm", "not the run's original module"),
        ("attest --predicate run.json --secret-key s", "not the in-toto statement"),
        ("attest --predicate witness-predicate.json --secret-key p", "a secret key is 64 raw bytes"),
        ("verify --envelope witness-envelope.json --public-key s", "give the public one"),
        ("verify --envelope run.json --public-key p", "not a DSSE envelope"),
        ("verify absent --public-key p", "cannot read absent"),
        ("verify i.wasm --certificate-identity me --certificate-oidc-issuer them", "i.wasm.sigstore.json"),
        ("verify . --certificate-identity me --certificate-oidc-issuer them", "a Sigstore bundle signs the archive"),
    ];
    for (line, reason) in cases {
        witness(&scratch, line).exits(1).says(reason);
    }
    for line in ["verify witness-envelope.json", "verify i.wasm --certificate-identity me"] {
        witness(&scratch, line).exits(2);
    }
}

#[test]
fn envelopes_are_read_as_dsse_defines_them() {
    let scratch = prepared("pem");
    sign(&scratch, "mcdc");
    let mut envelope = scratch.json("witness-envelope.json");
    for field in ["/payload", "/signatures/0/sig"] {
        let field = envelope.pointer_mut(field).unwrap();
        *field = URL_SAFE_NO_PAD.encode(STANDARD.decode(field.as_str().unwrap()).unwrap()).into();
    }
    envelope["signatures"].as_array_mut().unwrap().insert(0, json!({"sig": "another signer's"}));
    scratch.write("p", format!("\u{feff}{}\r\n", scratch.read("p").replace('\n', "\r\n")));
    witness(scratch.write("witness-envelope.json", envelope.to_string()), VERIFY).exits(3);
    for (field, value, reason) in [
        ("payloadType", json!("text/plain"), "payload type"),
        ("signatures", json!([]), "no signature"),
        ("signatures", json!(vec![&envelope["signatures"][1]; 17]), "the limit of 16"),
    ] {
        let mut envelope = envelope.clone();
        envelope[field] = value;
        witness(scratch.write("witness-envelope.json", envelope.to_string()), VERIFY).exits(1).says(reason);
    }
}
