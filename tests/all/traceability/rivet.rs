//! `rivet-evidence`.

use serde_json::{Value, json};

use super::LEAP_YEAR;
use crate::support::{Ran, Scratch};

/// The year 2000 is missing, so the `% 400` condition is a gap.
fn measured() -> Scratch {
    let scratch = Scratch::new();
    scratch.wat("m.wasm", LEAP_YEAR).witness(&["instrument", "m.wasm", "-o", "i.wasm"]).ok();
    let calls =
        ["is_leap:2001", "is_leap:2004", "is_leap:2008", "is_leap:1900"].map(|call| ["--invoke-with-args", call]);
    scratch.witness(&[&["run", "i.wasm", "-o", "run.json"], calls.as_flattened()].concat()).ok();
    scratch
}

fn rivet(scratch: &Scratch, map: &str) -> Ran {
    let args = "rivet-evidence --run run.json --requirement-map map.yaml --environment ci --commit 1234567";
    let args: Vec<&str> = args.split(' ').collect();
    Ran::of(scratch.write("map.yaml", map).command(&args).env("SOURCE_DATE_EPOCH", "86400"))
}

fn written(scratch: &Scratch) -> Value {
    serde_saphyr::from_str(&scratch.read("witness-coverage-evidence.yaml")).unwrap()
}

#[test]
fn branches_and_their_decisions_are_counted_per_requirement() {
    let scratch = measured();
    rivet(&scratch, "\u{feff}mappings:\r\n  - artifact: REQ-1\r\n    branches: [0, 1]\r\n").ok();
    let file = written(&scratch);
    assert_eq!(file["schema"], "https://pulseengine.eu/witness-rivet-evidence/v1");
    assert_eq!((&file["version"], &file["module"]["path"]), (&json!("1.0"), &json!("i.wasm")));
    assert_eq!(
        (&file["run"]["timestamp"], &file["run"]["commit"]),
        (&json!("1970-01-02T00:00:00Z"), &json!("1234567"))
    );
    // 2001 takes the first branch; 2004 and 2008 take the second.
    let branch = json!({"artifact": "REQ-1", "coverage_type": "branch", "total": 2, "covered": 2,
        "percentage": 100.0, "hits": [1, 2], "uncovered_branch_ids": []});
    let mcdc = json!({"artifact": "REQ-1", "coverage_type": "mcdc", "total": 3, "covered": 2,
        "percentage": 66.6, "hits": [1, 1, 0], "uncovered_branch_ids": [2]});
    assert_eq!(file["evidence"], json!([branch]));
    for (kind, entries) in [("mcdc", json!([mcdc])), ("all", json!([branch, mcdc]))] {
        let args = ["rivet-evidence", "--run", "run.json", "--requirement-map", "map.yaml", "--coverage-type", kind];
        scratch.witness(&args).ok();
        assert_eq!(written(&scratch)["evidence"], entries);
    }

    let report = scratch.witness(&["report", "--input", "run.json", "--format", "mcdc-json"]).ok().json();
    rivet(&scratch, &format!("mappings: [{{ artifact: REQ-1, decisions: [{}] }}]", report["decisions"][0]["key"])).ok();
    assert_eq!(written(&scratch)["evidence"], json!([mcdc]));
}

#[test]
fn a_failed_test_makes_the_exit_status_3() {
    let scratch = Scratch::new();
    scratch.wat("m.wasm", r#"(module (func (export "f") (param i32) (if (local.get 0) (then unreachable))))"#);
    scratch.witness(&["instrument", "m.wasm", "-o", "i.wasm"]).ok();
    scratch.witness(&["run", "i.wasm", "-o", "run.json", "--invoke-with-args=f:0", "--invoke-with-args=f:1"]).exits(3);
    rivet(&scratch, "mappings: [{ artifact: A, branches: [0] }]").exits(3).says("test `f:1` failed");
    assert_eq!(written(&scratch)["evidence"][0]["artifact"], "A");
}

#[test]
fn a_map_that_does_not_fit_the_run_is_refused() {
    let scratch = measured();
    for (mappings, cause) in [
        ("", "it has no mappings"),
        ("{ artifact: A, branches: [99] }", "`A` names branch 99, and the module has 3 branches"),
        ("{ artifact: A, decisions: [gone] }", "no decision has that key"),
        ("{ artifact: A, branchs: [0] }", "`A` has no `branches` and no `decisions`"),
        ("{ artifact: A, branches: [0] }, { artifact: A, branches: [1] }", "`A` is mapped twice"),
    ] {
        rivet(&scratch, &format!("mappings: [{mappings}]")).exits(1).says("cannot use map.yaml").says(cause);
    }
    assert!(!scratch.path("witness-coverage-evidence.yaml").exists());
}
