//! Arms, statements, functions and scope, which format 1 did not have.

use serde_json::{Value, json};

use super::shell;
use crate::support::Scratch;

const SOURCE: &str = "\
def pick(n: Int) -> Int:
    if n < 0: return 0
    var a = 1; var b = 2
    __match n:
        case 0: return a
        case 1 | 2:
            return b
        case 3 if a > 0:
            return 3
    return 4
def unused() -> Int:
    return 5
";

/// What `pick(0)` and `pick(2)` reach.
fn check(report: &Value) {
    let arms = report["matches"][0]["arms"].as_array().unwrap();
    let arms: Value = arms.iter().map(|arm| json!([arm["text"], arm["status"]])).collect();
    assert_eq!(arms, json!([["0", "taken"], ["1 | 2", "merged"], ["3", "missed"], ["_", "missed"]]));
    let missed = report["files"][0]["items_missed"].as_array().unwrap();
    let missed: Value = missed.iter().map(|item| item["text"].clone()).collect();
    assert_eq!(missed, json!(["return 0", "return 3", "return 4", "unused", "return 5"]));
    let figure = |name: &str| ["covered", "total"].map(|part| report["metrics"][name][part].as_u64().unwrap());
    assert_eq!(["statement", "function", "mcdc"].map(figure), [[6, 10], [1, 2], [2, 6]]);
}

#[test]
#[ignore = "needs Mojo"]
fn a_statement_after_a_colon_or_a_semicolon_counts_only_if_it_ran() {
    let scratch = Scratch::new();
    scratch
        .write("p/m.mojo", SOURCE)
        .write("p/test_m.mojo", "from m import pick\ndef main():\n    print(pick(0), pick(2))\n");
    check(
        &shell(&scratch, "witness instrument p -o tree >&2; witness run tree >&2; witness report --format mcdc-json")
            .ok()
            .json(),
    );
}

#[test]
fn a_run_has_arms_and_its_scope_and_a_statement_can_be_made_of_it() {
    let scratch = Scratch::new();
    scratch.write("p/m.mojo", SOURCE).write("p/gpu.mojo", "def kernel():\n    pass\n");
    scratch.witness(&["instrument", "p", "-o", "tree", "--exclude", "gpu*"]).ok();
    let sites = ["m:2", "m:2:F", "m:3", "m#s2:3", "m:4", "m:5", "m:6", "m:7"];
    scratch.write("log", sites.map(|site| format!("COVLINE:{site}\n")).concat());
    scratch.witness(&["run", "tree", "--capture", "log"]).ok();
    let report = scratch.witness(&["report", "--format", "mcdc-json"]).ok().json();
    check(&report);
    let gate = witness_core::model::Gate { call: Some(1.0), ..Default::default() };
    let missed = witness_core::judge::check_gate(&serde_json::from_value(report.clone()).unwrap(), &gate);
    assert!(missed[0].summary.starts_with("call has nothing to measure"));
    let left_out = &report["out_of_scope"][0];
    assert_eq!(json!([left_out["name"], left_out["pattern"], left_out["functions"]]), json!(["gpu.mojo", "gpu*", 1]));

    let predicate =
        |tree| scratch.witness(&["predicate", "--run", "witness-run.json", "--module", tree, "--kind", "mcdc"]);
    predicate("tree").ok();
    scratch.witness(&["instrument", "p", "-o", "other"]).ok();
    predicate("other").exits(1).says("a build tree of other sources");
    predicate("p").exits(1).says("is not a build tree");

    // A manifest of format 1 has a switch in place of the `match`, and no statements.
    let mut old = scratch.json("tree.witness.json");
    let [matches, ..] = ["matches", "items", "analysis"].map(|key| old.as_object_mut().unwrap().remove(key).unwrap());
    let targets: Vec<Value> = matches[0]["branches"].as_array().unwrap().iter().map(|id| json!([id])).collect();
    old["switches"] = json!([{ "function": matches[0]["function"], "place": matches[0]["place"], "targets": targets }]);
    old["format_version"] = json!(1);
    scratch.write("tree.witness.json", old.to_string());
    scratch.witness(&["run", "tree", "--capture", "log"]).ok();
    let report = scratch.witness(&["report", "--format", "mcdc-json"]).ok().json();
    let hits: Value =
        report["switches"][0]["targets"].as_array().unwrap().iter().map(|to| to["hits"].clone()).collect();
    assert_eq!(json!([report["format_version"], hits]), json!([1, [1, 1, 0, 0]]));
}
