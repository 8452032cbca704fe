//! Archives outlive releases. `archives/` keeps one of each format version, which is never made again.

use super::*;
use crate::support::repository;

/// Format 1 holds the leap-year rule in C, with a justified gap and a requirement, and a WASI command with an input.
#[test]
fn the_archive_of_format_1_verifies_and_replays() {
    let (auditor, kept) = (Scratch::new(), repository().join("tests/all/suite/archives"));
    auditor.write("evidence.tar.gz", std::fs::read(kept.join("format-1.tar.gz")).unwrap());
    auditor.write("key.pub", std::fs::read(kept.join("format-1.pem")).unwrap());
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
