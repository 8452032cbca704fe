//! Forges every field of the signed data in turn, signs the result properly, and lists what still passes.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde_json::{Value, json};

use super::forger::{ENVELOPE, Forger, INDEX, check_bytes, pointers, rehash, seal};

/// Words that may stand for one another, so that a forgery still parses.
const CHOICES: [&[&str]; 10] = [
    &["taken", "missed", "merged"],
    &["proved", "gap", "dead"],
    &["full_mcdc", "partial", "no_witness", "unreached"],
    &["masking", "unique-cause"],
    &["passed", "failed"],
    &["PASSED", "FAILED"],
    &["verified", "untested"],
    &["applied", "closed"],
    &["source", "object"],
    &["source-equivalent", "wasm-early-exit"],
];

fn other_value(value: &Value) -> Option<Value> {
    Some(match value {
        Value::Bool(truth) => json!(!truth),
        Value::Number(number) => number.as_u64().map_or(json!(0), |number| json!(number + 1)),
        Value::String(word) => {
            let choice = CHOICES.iter().find(|choice| choice.contains(&word.as_str()));
            choice.map_or(json!(format!("{word}0")), |choice| json!(choice.iter().find(|other| *other != word)))
        }
        Value::Array(items) => json!(items.split_last()?.1),
        Value::Object(_) => Value::Null,
        Value::Null => json!("0"),
    })
}

/// The fields, without their indices, that can be changed with `passes` still holding.
fn survivors(
    honest: &Value,
    wanted: impl Fn(&str) -> bool + Sync,
    passes: impl Fn(Value) -> bool + Sync,
) -> Vec<String> {
    assert!(passes(honest.clone()));
    let forge = |pointer: &String| {
        let mut forged = honest.clone();
        let field = forged.pointer_mut(pointer).unwrap();
        *field = other_value(field)?;
        if pointer.starts_with("/predicate/report/") {
            rehash(&mut forged);
        }
        let name = pointer.split('/').filter(|step| step.starts_with(|c: char| !c.is_numeric()));
        Some((name.collect::<Vec<_>>().join("."), passes(forged)))
    };
    let tried: Vec<_> = pointers(honest).par_iter().filter(|pointer| wanted(pointer)).filter_map(forge).collect();
    println!("forged {} fields", tried.len());
    assert!(!tried.is_empty());
    tried.into_iter().filter(|(_, passed)| *passed).map(|(name, _)| name).collect::<BTreeSet<_>>().into_iter().collect()
}

fn survivors_in(path: &str) -> Vec<String> {
    let honest = Forger::of_another_version();
    // The forger writes the index's subjects afresh.
    let wanted = |pointer: &str| !(path == INDEX && pointer.starts_with("/subject"));
    survivors(&honest.get(path), wanted, |forged| honest.clone().edit(path, |file| *file = forged).check().ok)
}

#[test]
fn of_the_statement_another_version_chooses_only_its_engine_and_its_advice() {
    let free =
        ["predicate.measurement.toolchain.wasmtime_version", "predicate.report.decisions.conditions.gap_closure"];
    assert_eq!(survivors_in(ENVELOPE), free);
}

#[test]
fn the_totals_and_the_test_result_leave_nothing_free() {
    assert_eq!([survivors_in(INDEX), survivors_in("leap/test-result.dsse.json")].concat(), [""; 0]);
}

#[test]
fn the_commit_the_gates_and_the_modules_of_the_index_are_not_free() {
    let honest = Forger::new();
    let is_new = |pointer: &str| ["provenance", "gates", "modules"].contains(&pointer.split('/').nth(2).unwrap_or(""));
    let passes = |forged| honest.clone().edit(INDEX, |index| *index = forged).check().ok;
    assert_eq!(survivors(&honest.get(INDEX), is_new, passes), [""; 0]);
}

#[test]
fn the_matrix_leaves_free_only_what_it_was_given() {
    assert_eq!(survivors_in("traceability-matrix.json"), ["artifacts.description", "artifacts.type", "release_label"]);
}

#[test]
fn the_record_leaves_free_only_what_changes_no_result() {
    assert_eq!(survivors_in("suite.json"), ["gate", "gate.requirements", "keyless"]);
}

#[test]
fn the_run_leaves_free_only_what_no_report_shows() {
    assert_eq!(survivors_in("leap/run.json"), ["branches.hits", "first_reached"]);
}

#[test]
fn a_lone_statement_leaves_no_verdict_or_total_free() {
    let derived = "status pair interpretation rests_on_failed_test gap_closure missing_pair outcome overall metrics \
                   justification state lines_justified instantiations_not_run interpretation_polarity rows overflow \
                   schema format_version test_cases report_sha256 predicateType _type";
    let is_derived = |pointer: &str| derived.split(' ').any(|name| pointer.split('/').any(|step| step == name));
    let honest = Forger::new().get(ENVELOPE);
    let free = survivors(&honest, is_derived, |forged| check_bytes(&seal(&forged)).ok);
    assert_eq!(free, [""; 0]);
}

#[test]
fn no_arm_or_statement_figure_is_free() {
    let scratch = crate::support::Scratch::new();
    let source =
        "def f(n: Int):\n    __match n:\n        case 0: pass\n        case 1 | 2: pass\n        case 3: pass\n";
    scratch.write("p/m.mojo", source).write("log", "COVLINE:m:2\nCOVLINE:m:3\nCOVLINE:m:4\n");
    for command in [
        "instrument p -o t",
        "run t --capture log --exit-status=0",
        "predicate --run witness-run.json --module t --kind mcdc",
    ] {
        scratch.witness(&command.split(' ').collect::<Vec<_>>()).ok();
    }
    let derived = ["status", "metrics", "items_run", "justification"];
    let is_derived = |pointer: &str| pointer.split('/').any(|step| derived.contains(&step));
    let honest = scratch.json("witness-predicate.json");
    assert_eq!(survivors(&honest, is_derived, |forged| check_bytes(&seal(&forged)).ok), [""; 0]);
}
