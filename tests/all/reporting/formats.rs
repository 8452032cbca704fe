//! The six formats, and merging.

use serde_json::json;

use crate::support::Scratch;

/// `a || b`, as two branches to one place, in a function with a long name.
fn either(name: &str) -> Scratch {
    let scratch = Scratch::new();
    let body = "(block (br_if 0 (local.get 0)) (br_if 0 (local.get 1)) (return (i32.const 5))) (i32.const 7)";
    scratch.wat("m.wasm", &format!("(module (func ${name} (export \"f\") (param i32 i32) (result i32) {body}))"));
    scratch
}

#[test]
fn the_json_formats_have_the_fields_that_users_read() {
    let scratch = either("either");
    scratch.measure("f:0,0 f:1,0 f:1,1");
    let report = |format: &str| scratch.witness(&["report", "--format", format]).ok().json();
    let overall = json!({"decisions_total": 1, "decisions_full_mcdc": 0, "conditions_total": 2,
        "conditions_proved": 1, "conditions_gap": 1, "conditions_dead": 0});

    let mcdc = report("mcdc-json");
    assert_eq!((&mcdc["schema"], &mcdc["overall"]), (&json!("https://pulseengine.eu/witness-mcdc/v1"), &overall));
    assert_eq!(mcdc["interpretation_polarity"], "wasm-early-exit");
    let decision = &mcdc["decisions"][0];
    assert_eq!(
        decision["truth_table"][1],
        json!({"row_id": 1, "evaluated": {"0": true}, "outcome": true, "tests": [1, 2]})
    );
    let closure =
        json!({"paired_with_row": 0, "evaluated": {"0": false, "1": true}, "outcome_must_differ_from": false});
    assert_eq!(
        (&decision["conditions"][0]["pair"], &decision["conditions"][1]["gap_closure"]),
        (&json!([0, 1]), &closure)
    );

    let branches = report("json");
    assert_eq!((&branches["total_branches"], &branches["covered_branches"]), (&json!(2), &json!(1)));
    let uncovered =
        json!([{"branch_id": 1, "function_index": 0, "function_name": "either", "instr_index": 4, "kind": "br_if"}]);
    assert_eq!(branches["uncovered"], uncovered);
    assert_eq!(report("mcdc-rollup-json")["overall"], overall);
}

#[test]
fn text_shows_rows_pairs_and_gaps_in_columns_that_never_touch() {
    let name = "a_very_long_name_".repeat(12);
    let scratch = either(&name);
    scratch.measure("f:0,0 f:1,0");
    let text = scratch
        .witness(&["report"])
        .ok()
        .says("by rows 0 (f:0,0) and 1 (f:1,0)")
        .says("needs `FT`, to pair with row 0");
    text.says("  0    F   F   F        f:0,0\n").says(&format!("{name}  1/2")).says("not coverage of both outcomes");
    scratch.witness(&["report", "--format", "mcdc"]).ok().says("MC/DC       50.0%  1/2");
    scratch.witness(&["report", "--format", "mcdc-rollup"]).ok().says("50.0% 1/2");
}

#[test]
fn merged_runs_prove_what_neither_does_alone() {
    let scratch = either("either");
    for (calls, file) in [("f:0,0", "a.json"), ("f:1,0 f:0,1", "b.json")] {
        assert_eq!(scratch.measure(calls).metrics.mcdc.covered, 0);
        std::fs::rename(scratch.path("witness-run.json"), scratch.path(file)).unwrap();
    }
    scratch.witness(&["merge", "a.json", "b.json"]).ok();
    scratch.witness(&["report", "--input", "witness-merged.json", "--fail-under-mcdc", "100"]).ok();

    let other = either("another_build");
    other.measure("f:0,0");
    scratch.write("c.json", other.read("witness-run.json"));
    let digest = |file: &str| scratch.json(file)["module"]["sha256"].as_str().unwrap().to_owned();
    scratch.witness(&["merge", "a.json", "c.json"]).exits(1).says(&digest("a.json")).says(&digest("c.json"));
}

#[test]
fn a_file_that_is_not_a_run_is_refused_by_name() {
    let scratch = Scratch::new();
    scratch
        .write("old.json", r#"{"schema_version": "3", "witness_version": "0.43.0", "branches": []}"#)
        .write("cut.json", "{");
    scratch.witness(&["report", "--input", "old.json"]).exits(1).says("old.json").says("again");
    scratch.witness(&["report", "--input", "cut.json"]).exits(1).says("cut.json");
}
