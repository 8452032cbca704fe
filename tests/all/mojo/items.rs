//! Arms, statements, functions and scope, which format 1 did not have.

use serde_json::{Value, json};
use witness_core::judge::judge;
use witness_core::model::{ArmStatus, Criterion, MatchReport};

use super::{saved_run, shell};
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
    assert_eq!(arms, json!([["0", "taken"], ["1 | 2", "taken"], ["3", "missed"], ["_", "missed"]]));
    let alternatives = &report["matches"][0]["arms"][1]["alternatives"];
    assert_eq!([&alternatives[0]["status"], &alternatives[1]["status"]], ["missed", "taken"]);
    let missed = report["files"][0]["items_missed"].as_array().unwrap();
    let missed: Value = missed.iter().map(|item| item["text"].clone()).collect();
    assert_eq!(missed, json!(["return 0", "return 3", "return 4", "unused", "return 5"]));
    let figure = |name: &str| ["covered", "total"].map(|part| report["metrics"][name][part].as_u64().unwrap());
    assert_eq!(["statement", "function", "mcdc"].map(figure), [[6, 10], [1, 2], [2, 7]]);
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
    let sites = ["m:2", "m:2:F", "m:3", "m#s2:3", "m:4", "m:5", "m:6", "m#a2:6", "m:7"];
    scratch.write("log", sites.map(|site| format!("COVLINE:{site}\n")).concat());
    scratch.witness(&["run", "tree", "--capture", "log", "--exit-status=0"]).ok();
    let report = scratch.witness(&["report", "--format", "mcdc-json"]).ok().json();
    check(&report);
    let gate = witness_core::model::Gate { call: Some(1.0), ..Default::default() };
    let missed = witness_core::judge::check_gate(&serde_json::from_value(report.clone()).unwrap(), &gate);
    assert!(missed[0].summary.starts_with("call is not measured, since native code"));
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
    let targets: Vec<Value> = matches[0]["arms"].as_array().unwrap().iter().map(|arm| json!([arm["choice"]])).collect();
    // Nor has it a probe for an alternative.
    scratch.write("log", scratch.read("log").replace("COVLINE:m#a2:6\n", ""));
    for alternative in matches[0]["arms"][1]["alternatives"].as_array().unwrap() {
        old["branches"][alternative["choice"].as_u64().unwrap() as usize]["kind"] = json!("br_if");
    }
    old["switches"] = json!([{ "function": matches[0]["function"], "place": matches[0]["place"], "targets": targets }]);
    old["format_version"] = json!(1);
    scratch.write("tree.witness.json", old.to_string());
    scratch.witness(&["run", "tree", "--capture", "log", "--exit-status=0"]).ok();
    let report = scratch.witness(&["report", "--format", "mcdc-json"]).ok().json();
    let hits: Value =
        report["switches"][0]["targets"].as_array().unwrap().iter().map(|to| to["hits"].clone()).collect();
    assert_eq!(json!([report["format_version"], hits]), json!([1, [1, 1, 0, 0]]));
}

const ALTERNATIVES: &str = "\
def grow(mut n: Int) -> Bool:
    n += 1
    return True
def pick(var n: Int, maybe: Optional[Int], pair: Tuple[Int, Int]):
    match n % 5:
        case 0 | 0 | 1: print(n); print(\"small\")
        case (2 | 3) if n > 4:
            print(\"large\")
        case _: pass
    match maybe:
    case .None | .Some(1):
        print(\"empty\")
    case .Some(_): pass
    match pair:
        case (0, x) | (x, 0): print(x)
        case _: pass
    match n:
        case 7 | 8 if grow(n): print(n)
        case _: pass
";

#[test]
#[ignore = "needs Mojo"]
fn an_alternative_is_taken_only_if_it_selected_its_case() {
    let scratch = Scratch::new();
    let suite =
        "from m import pick\ndef main():\n    pick(0, None, (0, 4))\n    pick(3, 2, (1, 1))\n    pick(7, 2, (1, 1))\n";
    scratch.write("p/m.mojo", ALTERNATIVES).write("p/test_m.mojo", suite);
    let plain = shell(&scratch, "mojo run --disable-warnings p/test_m.mojo").ok().stdout;
    shell(&scratch, "witness instrument p -o tree; witness run tree").ok().says(&plain);
    let report = judge(&saved_run(&scratch), Criterion::Masking);
    let statuses = |found: &MatchReport| {
        found.arms[0].alternatives.iter().map(|own| own.status.name()).collect::<Vec<_>>().join(" ")
    };
    // One that binds a name, or whose guard can change the subject, cannot be matched again.
    let expected = ["taken missed missed", "taken missed", "merged merged", "merged merged"];
    assert_eq!(report.matches.iter().map(statuses).collect::<Vec<_>>(), expected);
    let guarded = &report.matches[0].arms[1].alternatives;
    assert_eq!([guarded[0].status, guarded[1].status], [ArmStatus::Taken, ArmStatus::Missed]);
}

#[test]
fn a_pair_that_may_span_instantiations_is_no_proof() {
    let scratch = Scratch::new();
    scratch.write("p/m.mojo", "def over[limit: Int](n: Int):\n    if n > limit: pass\n");
    scratch.witness(&["instrument", "p", "-o", "tree"]).ok();
    // As `over[0](5)` and `over[9](5)` write them.
    scratch
        .write("log", "COVEVAL2:m:2:T:T;\nCOVEVAL2:m:2:F:F;\n")
        .witness(&["run", "tree", "--capture", "log", "--exit-status=0"])
        .ok();
    let metrics = judge(&saved_run(&scratch), Criterion::Masking).metrics;
    assert_eq!([metrics.mcdc.covered, metrics.mcdc.total, metrics.branch.covered], [0, 1, 2]);
    let gated = scratch.witness(&["report", "--fail-under-mcdc=1"]).exits(3);
    gated.says("m.mojo:2: `n > limit` is not measured: its code has parameters");
}
