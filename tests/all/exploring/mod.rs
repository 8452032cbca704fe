//! `witness explore` and `witness minimize`. A suggestion is held against the suite, with the suggestion pasted in.

mod calls;
mod compiled;
mod inputs;
mod minimize;
mod properties;
mod served;

use serde_json::Value;

use crate::support::Scratch;

/// The leap-year rule as one decision of three conditions.
const LEAP: &str = r#"(module
  (func (export "is_leap") (param $year i32) (result i32)
    (block $leap
      (block $not_by_four
        (br_if $not_by_four (i32.rem_u (local.get $year) (i32.const 4)))
        (br_if $leap (i32.rem_u (local.get $year) (i32.const 100))))
      (br_if $leap (i32.eqz (i32.rem_u (local.get $year) (i32.const 400))))
      (return (i32.const 0)))
    (i32.const 1)))"#;

const VERDICT: &str = "[[verdict]]\nname = 'v'\nmodule = 'm.wasm'\n";

/// A function that returns 1 if `condition` holds.
fn function(name: &str, parameters: &str, condition: &str) -> String {
    format!(
        "(func (export \"{name}\") (param {parameters}) (result i32) (if (result i32) {condition} (then (i32.const 1)) (else (i32.const 0))))"
    )
}

fn tests_of(calls: &[&str]) -> String {
    calls.iter().map(|call| format!("[[verdict.test]]\nname = '{call}'\ninvoke = '{call}'\n")).collect()
}

/// One verdict, with a test for each call.
fn project(wat: &str, calls: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.wat("m.wasm", wat).write("witness.toml", VERDICT.to_owned() + &tests_of(calls));
    scratch
}

/// With a number of trials and no budget, the machine's speed changes nothing.
fn explore(scratch: &Scratch, trials: u32) -> Value {
    scratch.witness(&["explore", "--format=json", &format!("--trials={trials}")]).ok().json()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// The calls of each entry.
fn invoked(entries: &Value) -> Vec<String> {
    let calls =
        |entry: &Value| list(&entry["invoke"]).iter().map(|call| call.as_str().unwrap()).collect::<Vec<_>>().join(" ");
    list(entries).iter().map(calls).collect()
}

fn report(scratch: &Scratch, verdict: &str) -> Value {
    scratch.json(&format!("witness-output/compliance/verdict-evidence/{verdict}/report.json"))
}

/// How many conditions and arms are still open.
fn open(report: &Value) -> u64 {
    let mcdc = &report["metrics"]["mcdc"];
    mcdc["total"].as_u64().unwrap() - mcdc["covered"].as_u64().unwrap()
}

/// Appends what `--format toml` prints, and gives the report of the suite.
fn paste(scratch: &Scratch, trials: u32) -> Value {
    let tests = scratch.witness(&["explore", "--format=toml", &format!("--trials={trials}")]).ok().stdout;
    scratch.write("witness.toml", scratch.read("witness.toml") + &tests).witness(&["suite"]).ok();
    report(scratch, "v")
}
