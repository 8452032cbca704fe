//! Exported functions of modules.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use super::*;

/// Nothing makes it true.
const NEVER: &str = "(i32.eq (i32.mul (local.get 0) (i32.const 2)) (i32.const 7))";

#[test]
fn the_suggested_tests_close_every_gap_and_expect_nothing() {
    let scratch = project(LEAP, &["is_leap:2001"]);
    let before = scratch.read("witness.toml");
    let text = scratch.witness(&["explore", "--trials=5000"]).ok().says("would close 3 of 3 gaps").stdout;
    assert!(text.contains("# Observed: it returned"), "{text}");
    assert!(scratch.read("witness.toml") == before && !scratch.path("witness-output").exists());

    assert_eq!(open(&paste(&scratch, 5000)), 0);
    let config: toml::Table = scratch.read("witness.toml").parse().unwrap();
    assert!(config["verdict"][0]["test"].as_array().unwrap().iter().all(|test| test.get("expect").is_none()));
    scratch.witness(&["explore"]).ok().says("There are no open conditions or arms.");
}

#[test]
fn comparisons_lead_to_the_one_input_that_meets_them() {
    let linear = "(i32.add (i32.mul (local.get 0) (i32.const 3)) (i32.const 7))";
    let cases = [
        ("linear", "i32", format!("(i32.eq {linear} (i32.const 1234567))"), "411520"),
        ("magic", "i32", "(i32.eq (local.get 0) (i32.const 0x464c457f))".to_owned(), "1179403647"),
        (
            "masked",
            "i32",
            "(i32.eq (i32.xor (local.get 0) (i32.const 0x5a5a5a5a)) (i32.const 0x12345678))".to_owned(),
            "1215171618",
        ),
        (
            "wide",
            "i64",
            "(i64.eq (i64.sub (local.get 0) (i64.const 5)) (i64.const 1234567890123456784))".to_owned(),
            "1234567890123456789",
        ),
        ("half", "f64", "(f64.eq (f64.mul (local.get 0) (f64.const 2)) (f64.const 1234.5))".to_owned(), "617.25"),
        ("above", "i32", "(i32.gt_s (local.get 0) (i32.const 123456))".to_owned(), "200000"),
    ];
    let functions: String = cases.iter().map(|(name, ty, condition, _)| function(name, ty, condition)).collect();
    let zeros = cases.each_ref().map(|(name, ..)| format!("{name}:0"));
    let scratch = project(&format!("(module {functions})"), &zeros.each_ref().map(String::as_str));
    let answer = explore(&scratch, 20_000);
    let (mut found, mut wanted) = (invoked(&answer["found"]), cases.map(|(name, .., input)| format!("{name}:{input}")));
    found.sort();
    wanted.sort();
    assert_eq!(found, wanted);
    assert!(list(&answer["found"]).iter().all(|found| found["verdict"] == "v" && found["result"] == "1"));

    let unguided = scratch.witness(&["explore", "--format=json", "--trials=300", "--unguided"]).ok().json();
    assert_eq!(invoked(&unguided["found"]), ["above:200000"]);
}

#[test]
fn a_state_machine_gets_a_sequence_of_calls() {
    let step = |state: u32, key: u32| {
        let is_next = format!(
            "(i32.eq (i32.add (i32.mul (global.get 0) (i32.const 10000)) (local.get 0)) (i32.const {state}{key}))"
        );
        format!("(if {is_next} (then (global.set 0 (i32.add (global.get 0) (i32.const 1))) (return)))")
    };
    let press = format!(
        "(func (export \"press\") (param i32) (local.set 0 (i32.rem_u (local.get 0) (i32.const 10000))) {} {} {})",
        step(0, 4711),
        step(1, 1815),
        step(2, 9021)
    );
    let is_open = function("is_open", "", "(i32.eq (global.get 0) (i32.const 3))");
    let scratch = project(&format!("(module (global (mut i32) (i32.const 0)) {press} {is_open})"), &["is_open"]);
    let found = invoked(&explore(&scratch, 50_000)["found"]);
    // A wrong key does nothing, and the last comparison's proof needs one.
    let is_opening = |calls: &String| calls.replacen("press:0 ", "", 1) == "press:4711 press:1815 press:9021 is_open";
    assert!(found.iter().any(is_opening), "{found:?}");
    assert_eq!(open(&paste(&scratch, 50_000)), 0);
}

#[test]
fn a_trap_and_a_hang_are_findings_and_close_nothing() {
    let at = |key: u32, then: &str| {
        format!("(func (export \"at{key}\") (param i32) (if (i32.eq (local.get 0) (i32.const {key})) (then {then})))")
    };
    let scratch =
        project(&format!("(module {} {})", at(555, "unreachable"), at(777, "(loop (br 0))")), &["at555:0", "at777:0"]);
    scratch.write("witness.toml", scratch.read("witness.toml").replace(VERDICT, &format!("{VERDICT}timeout = 1\n")));
    let answer = explore(&scratch, 600);
    assert_eq!(
        (invoked(&answer["found"]), invoked(&answer["findings"])),
        (vec![], vec!["at555:555".to_owned(), "at777:777".to_owned()])
    );
    assert_eq!([&answer["findings"][0]["kind"], &answer["findings"][1]["kind"]], ["trap", "hang"]);
    assert!(answer["not_found"][0]["reason"].as_str().unwrap().contains("Only an input that traps"));
}

#[test]
fn what_is_not_found_is_not_called_infeasible() {
    let answer = explore(&project(&format!("(module {})", function("f", "i32", NEVER)), &["f:0"]), 300);
    assert_eq!(answer["not_found"][0]["exhaustive"], false);
    assert!(answer["not_found"][0]["reason"].as_str().unwrap().contains("does not show that there is none"));
}

#[test]
fn the_seed_and_the_trials_fix_the_result_with_any_number_of_threads() {
    let sum = function(
        "sum",
        "i32 i32",
        "(i32.eq (i32.add (local.get 0) (i32.mul (local.get 1) (i32.const 1000))) (i32.const 987654321))",
    );
    let scratch = project(&format!("(module {sum} {})", function("f", "i32", NEVER)), &["sum:0,0"]);
    let first =
        scratch.witness(&["explore", "--seed=7", "--trials=700", "--jobs=1"]).ok().says("would close 1 of 2 gaps");
    let flags = |stderr: &str| stderr.rsplit('`').nth(1).unwrap().to_owned();
    let repeat = flags(&first.stderr);
    let again = scratch.witness(&Vec::from_iter(["explore", "--jobs=5"].into_iter().chain(repeat.split(' ')))).ok();
    assert_eq!(first.stdout, again.stdout);
    assert_eq!(repeat, flags(&again.stderr));
}

#[test]
#[cfg(unix)]
fn an_interrupted_search_keeps_what_it_found() {
    let functions = function("easy", "i32", "(local.get 0)") + &function("f", "i32", NEVER);
    let scratch = project(&format!("(module {functions})"), &["easy:1", "f:0"]);
    let mut command = scratch.command(&["explore", "--format=json", "--budget=3600"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap());
    progress.by_ref().lines().find(|line| line.as_ref().unwrap().contains("1 of 2 done")).unwrap().unwrap();
    assert!(Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    assert_eq!(invoked(&serde_json::from_slice::<Value>(&output.stdout).unwrap()["found"]), ["easy:0"]);
}

#[test]
fn no_harness_is_run_and_bad_requests_are_refused() {
    let scratch = project(LEAP, &[]);
    scratch.write("witness.toml", format!("{VERDICT}harness = 'touch ran'"));
    scratch.witness(&["explore"]).ok().says("explore runs only the sandbox");
    assert!(!scratch.path("ran").exists());
    scratch.witness(&["explore", "--verdict=w"]).exits(1).says("there is no verdict `w`");
    scratch.witness(&["explore", "--budget=0"]).exits(2);
    scratch.witness(&["explore", "--config=none.toml"]).exits(1).says("none.toml");
}
