//! Envelopes in the shape that witness 0.x gave them: no graphs, and no format version.

use serde_json::{Value, json};

use super::forger::{check_bytes, rehash, seal};
use super::sample;

fn statement() -> Value {
    let mut statement = json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{"name": "instrumented.wasm", "digest": {"sha256": "0".repeat(64)}}],
        "predicateType": "https://pulseengine.eu/witness-mcdc/v3",
        "predicate": {"report": {
            "witness_version": "0.43.0",
            "decisions": [{"id": 0, "status": "partial", "conditions": [{"status": "proved"}, {"status": "gap"}]}],
            "overall": {"decisions_total": 1, "decisions_full_mcdc": 0, "conditions_total": 2,
                "conditions_proved": 1, "conditions_gap": 1, "conditions_dead": 0},
        }},
    });
    rehash(&mut statement);
    statement
}

#[test]
fn the_signature_verifies_and_the_verdicts_are_never_ok() {
    let scratch = sample::on_disk(&Default::default());
    scratch.write("old.json", seal(&statement()));
    let verify = |more: &[&str]| {
        scratch.witness(&[&["verify", "--envelope", "old.json", "--public-key", "key.pub"], more].concat())
    };
    assert!(verify(&[]).ok().stdout.starts_with("OK"));
    assert!(!verify(&["--check-content"]).exits(1).says("not made  verdicts").stdout.contains("OK"));
    verify(&["--check-content", "--allow-partial"]).ok().says("OK, in part");
}

#[test]
fn what_can_be_checked_is() {
    let mut statement = statement();
    statement["predicate"]["report"]["overall"]["conditions_proved"] = 2.into();
    let text = check_bytes(&seal(&statement)).text();
    assert!(text.contains("failed    totals: `conditions_proved` is 2") && text.contains("failed    digest"), "{text}");
}
