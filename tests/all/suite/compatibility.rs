//! Archives outlive releases. `archives/` keeps what earlier versions made, which is never made again.

use super::*;
use crate::support::repository;

fn given(name: &str) -> Scratch {
    let (auditor, kept) = (Scratch::new(), repository().join("tests/all/suite/archives").join(name));
    auditor.write("evidence.tar.gz", std::fs::read(kept.with_extension("tar.gz")).unwrap());
    auditor.write("key.pub", std::fs::read(kept.with_extension("pem")).unwrap());
    auditor
}

/// Format 1 holds the leap-year rule in C, with a justified gap and a requirement, and a WASI command with an input.
#[test]
fn the_archive_of_format_1_verifies_and_replays() {
    let auditor = given("format-1");
    let found = verify(&auditor, "evidence.tar.gz", &["--replay", "--format=json"]).ok().json();
    let checks = found["checks"].as_array().unwrap();
    for verdict in ["leap", "cat"] {
        assert!(
            checks.iter().any(|check| check["name"] == format!("replay of {verdict}") && check["status"] == "passed")
        );
    }
    // Without the year 2000, nothing proves `year % 400 == 0`.
    let leap = &found["recomputed"]["verdicts"][0];
    assert_eq!(leap["metrics"]["mcdc"], serde_json::json!({"covered": 2, "total": 3, "justified": 1}));
    assert_eq!(leap["gate_met"], true);
    auditor.witness(&["viz-export", "--reports-dir=evidence.tar.gz", "--out=site"]).ok();
}

/// `gear` is Rust with a `match` and a macro. `valve` is C with a `switch`, and with `IN_RANGE(bar) || force`, whose
/// tests make `bar > 0` false only where `force` masks it.
#[test]
#[ignore = "needs clang"]
fn replay_withdraws_the_proofs_that_a_macro_hid_from_format_1() {
    crate::support::Ran::of(crate::support::tool("--path").arg("clang")).ok();
    let auditor = given("format-1-macros");
    let found = verify(&auditor, "evidence.tar.gz", &["--replay", "--format=json"]).exits(3).json();
    assert!(found["checks"].as_array().unwrap().iter().all(|check| check["status"] == "passed"));
    let withdrawn: Vec<&str> = found["withdrawn"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    assert!(withdrawn.iter().any(|proof| proof.contains("`IN_RANGE(bar)`")), "{withdrawn:?}");
    assert!(withdrawn.iter().all(|proof| proof.starts_with("valve: src/valve.c:4: ")), "{withdrawn:?}");
    auditor.witness(&["viz-export", "--reports-dir=evidence.tar.gz", "--out=site"]).ok();
}

#[test]
fn an_archive_of_an_earlier_format_says_that_it_names_no_commit() {
    let auditor = given("format-1");
    for flags in [&[][..], &["--check-content"]] {
        verify(&auditor, "evidence.tar.gz", flags).ok().says("Commit:     the evidence names no commit");
    }
    verify(&auditor, "evidence.tar.gz", &["--commit=c0ffee0"]).exits(1).says("names no commit");
    auditor.witness(&["viz-export", "--reports-dir=evidence.tar.gz", "--out=site"]).ok();
    assert!(auditor.read("site/index.html").contains("names no commit"));
}
