//! Random modules, some with state, under both criteria. The suite is the judge.

use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};

use super::*;

const MODULES: usize = 6;
const CRITERIA: [&str; 2] = ["masking", "unique-cause"];

/// Code that branches to `yes` or `no`, on one comparison of each operand.
fn decision(random: &mut Random, operands: &[String], [yes, no]: [&str; 2]) -> String {
    if let [operand] = operands {
        let (relation, constant) =
            (["eq", "ne", "lt_s", "gt_s"][random.random_range(0..4)], random.random_range(-1..4));
        return format!("(br_if {yes} (i32.{relation} ({operand}) (i32.const {constant}))) (br {no})");
    }
    let (left, right) = operands.split_at(random.random_range(1..operands.len()));
    let next = format!("$b{}", random.random::<u32>());
    let targets = if random.random() { [yes, &next] } else { [&next, no] };
    format!("(block {next} {}) {}", decision(random, left, targets), decision(random, right, [yes, no]))
}

/// Two conditions may test one value, and the state is what the call before was given.
fn module(random: &mut Random) -> String {
    let operand = |index: u32| if index == 3 { "global.get 0".to_owned() } else { format!("local.get {}", index % 3) };
    let first = random.random_range(0..4);
    let operands: Vec<String> = (first..first + random.random_range(2..=5)).map(operand).collect();
    let (test, keep) = (decision(random, &operands, ["$yes", "$no"]), "(global.set 0 (local.get 0))");
    let body = format!("(block $no (block $yes {test}) {keep} (return (i32.const 1))) {keep} (i32.const 0)");
    format!("(module (global (mut i32) (i32.const 0)) (func (export \"f\") (param i32 i32 i32) (result i32) {body}))")
}

/// Each module has a verdict of its name, with this many random tests. Gives each one's tests.
fn modules(scratch: &Scratch, seed: u64, tests: usize) -> Vec<Vec<(String, Value)>> {
    let mut random = Random::seed_from_u64(seed);
    let one = |index| {
        scratch.wat(&format!("{index}.wasm"), &module(&mut random));
        let mut number = || random.random_range(-2..5);
        (0..tests)
            .map(|test| (format!("t{test}"), format!("f:{},{},{}", number(), number(), number()).into()))
            .collect()
    };
    (0..MODULES).map(one).collect()
}

/// `verdicts` gives each one's module and tests. They are named by their places.
fn configure(scratch: &Scratch, criterion: &str, verdicts: impl Iterator<Item = (usize, Vec<(String, Value)>)>) {
    let verdict = |(place, (module, tests)): (usize, (usize, Vec<(String, Value)>))| {
        let tests: String =
            tests.iter().map(|(name, calls)| format!("{{ name = '{name}', invoke = {calls} }},")).collect();
        format!("[[verdict]]\nname = '{place}'\nmodule = '{module}.wasm'\ntest = [{tests}]\n")
    };
    scratch.write(
        "witness.toml",
        format!("criterion = '{criterion}'\n{}", verdicts.enumerate().map(verdict).collect::<String>()),
    );
}

#[test]
fn each_suggestion_closes_what_it_claims_to() {
    for (seed, criterion) in (0..).zip(CRITERIA) {
        let scratch = Scratch::new();
        let tests = modules(&scratch, seed, 1);
        configure(&scratch, criterion, tests.iter().cloned().enumerate());
        let answer = explore(&scratch, 400);
        let found = list(&answer["found"]);
        assert!(found.len() >= MODULES, "{answer}");
        let with_only = |suggestion: &Value| {
            let module: usize = suggestion["verdict"].as_str().unwrap().parse().unwrap();
            let needed = suggestion["needs"]
                .as_u64()
                .map(|index| ("needed".to_owned(), found[index as usize]["invoke"].clone()));
            (
                module,
                tests[module]
                    .iter()
                    .cloned()
                    .chain(needed)
                    .chain([("new".to_owned(), suggestion["invoke"].clone())])
                    .collect(),
            )
        };
        configure(&scratch, criterion, found.iter().map(with_only));
        scratch.witness(&["suite"]).ok();
        for (place, suggestion) in found.iter().enumerate() {
            let report = report(&scratch, &place.to_string());
            for gap in list(&suggestion["closes"]) {
                let [decision, condition] =
                    ["decision_id", "condition_index"].map(|key| gap[key].as_u64().unwrap() as usize);
                assert_eq!(report["decisions"][decision]["conditions"][condition]["status"], "proved", "{suggestion}");
            }
        }
    }
}

#[test]
fn minimize_lowers_no_figure() {
    for (seed, criterion) in (10..).zip(CRITERIA) {
        let scratch = Scratch::new();
        let tests = modules(&scratch, seed, 25);
        let figures = |tests: Vec<Vec<(String, Value)>>| {
            configure(&scratch, criterion, tests.into_iter().enumerate());
            scratch.witness(&["suite"]).ok();
            let reports = (0..MODULES).map(|place| report(&scratch, &place.to_string()));
            reports.map(|report| (report["metrics"].clone(), report["overall"].clone())).collect::<Vec<_>>()
        };
        let before = figures(tests.clone());
        let answer = scratch.witness(&["minimize", "--format=json"]).ok().json();
        // No module has more than five conditions, and each needs at most two tests.
        assert!(list(&answer["keep"]).len() <= 10 * MODULES, "{answer}");
        let kept = |(place, mut tests): (usize, Vec<(String, Value)>)| {
            tests.retain(|(name, _)| {
                list(&answer["keep"]).contains(&serde_json::json!({ "verdict": place.to_string(), "name": name }))
            });
            tests
        };
        assert_eq!(figures(tests.into_iter().enumerate().map(kept).collect()), before);
    }
}
