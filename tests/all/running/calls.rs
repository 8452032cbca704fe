//! Calling a module's exports.

use witness_core::model::TestResult;
use witness_run::{Action, Ending, Expect, Options, TestSpec};

use super::{YEARS, probed, rows_of_years};

const EXIT: &str = r#"(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))"#;
const COUNTER: &str = r#"
    (global $count (mut i32) (i32.const 0))
    (func (export "next") (result i32)
      (global.set $count (i32.add (global.get $count) (i32.const 1)))
      (global.get $count))
    (func (export "boom") unreachable)"#;

#[test]
fn each_row_names_the_calls_that_produced_it() {
    let scratch = probed("", "");
    for flags in [&[][..], &["--single-memory"]] {
        scratch.probe(flags).run_calls(&YEARS, &[]).ok().says("leap:2004 -> 1").says("4 passed");
        assert_eq!(scratch.last_rows("leap"), rows_of_years());
        assert_eq!(scratch.last_hits("leap"), [1, 1, 1]);
        assert_eq!(scratch.last_report()["overall"]["conditions_proved"], 3);
    }
    scratch.run_calls(&["leap:2001", "leap=2004", "leap(2003)"], &[]).ok();
    assert_eq!(scratch.last_rows("leap"), [(vec![0, 2], 1), (vec![1], 2)]);
    assert_eq!(scratch.last_hits("leap"), [2, 1, 0]);
}

#[test]
fn a_trap_an_exit_or_a_timeout_loses_no_other_test() {
    let scratch = probed(
        EXIT,
        r#"(func (export "trap") (drop (call $leap (i32.const 2004))) unreachable)
           (func (export "exit") (drop (call $leap (i32.const 2100))) (call $exit (i32.const 0)))
           (func (export "spin") (drop (call $leap (i32.const 2000))) (loop (br 0)))
           (func $dive (export "dive") (call $dive))"#,
    );
    let ran = scratch.run_calls(&["leap:2001", "trap", "exit", "spin", "dive", "leap:2002"], &["--timeout", "0.5"]);
    ran.exits(3).says("it trapped: wasm `unreachable`").says("exited with status 0").says("within 0.5 s").says("!dive");
    assert_eq!(scratch.last_results(), ["passed", "failed", "failed", "timed-out", "failed", "passed"]);
    // What `spin` reached earns nothing.
    assert_eq!(scratch.last_rows("leap"), [(vec![0, 5], 1), (vec![1], 2), (vec![2], 3)]);
    assert_eq!(scratch.last_hits("leap"), [2, 1, 1]);
}

#[test]
fn calls_share_an_instance_until_one_traps() {
    let ran = probed("", COUNTER).run_calls(&["next", "next:", "boom", "next="], &[]);
    ran.exits(3).says("next -> 1").says("next: -> 2").says("next= -> 1");
}

#[test]
fn what_a_start_function_reached_before_it_trapped_is_kept() {
    let scratch = probed("", "(func $start (drop (call $leap (i32.const 2004))) unreachable) (start $start)");
    scratch.run_calls(&["leap:2001"], &[]).exits(3).says("before the call under test, it trapped");
    assert_eq!(scratch.last_rows("leap"), [(vec![0], 2)]);
}

#[test]
fn a_reactor_is_started_and_initialised_once() {
    let scratch = probed(
        "",
        r#"(global $state (mut i32) (i32.const 0))
           (func $start (global.set $state (i32.const 3))) (start $start)
           (func (export "_initialize") (global.set $state (i32.mul (global.get $state) (i32.const 7))))
           (func (export "state") (result i32) (global.get $state))"#,
    );
    scratch.run_probed(&["--invoke", "_initialize", "--invoke", "state"]).ok().says("state -> 21");
}

#[test]
fn invoke_all_takes_every_export_without_parameters() {
    let scratch = probed(
        "",
        r#"(func (export "b")) (func (export "_start") unreachable) (func (export "_initialize")) (func (export "a"))"#,
    );
    scratch.run_probed(&["--invoke-all"]).ok();
    assert_eq!(scratch.json("witness-run.json")["invoked"], serde_json::json!(["b", "a"]));
}

#[test]
fn values_are_typed_by_the_signature() {
    let scratch = probed(
        "",
        r#"(func (export "ns:pkg/i@1.0.0#f") (param i32 i64 f32 f64) (result i32 i64 f32 f64)
             (local.get 0) (local.get 1) (local.get 2) (local.get 3))
           (func (export "ns:pkg/i@1.0.0#g") (result i32) (i32.const 9))
           (func (export "rare") (param v128 externref) (result v128 externref) (local.get 0) (local.get 1))"#,
    );
    let specs = [
        "ns:pkg/i@1.0.0#f=4294967295, -9223372036854775808, 0.5, -inf",
        "ns:pkg/i@1.0.0#f:true,0xff,nan,1e3",
        "ns:pkg/i@1.0.0#g",
        "rare:0x1f,null",
    ];
    let ran = scratch.run_calls(&specs, &[]).ok();
    let ran = ran.says("-> -1,-9223372036854775808,0.5,-inf").says("-> 1,255,NaN,1000").says("#g -> 9");
    ran.says("-> 0x0000000000000000000000000000001f,null");
}

#[test]
fn expectations_decide_a_test() {
    probed("", COUNTER).with_runner(Options::default(), |runner, _| {
        let fault = |calls: &[&str], ending: Ending| {
            let action = Action::Calls(calls.iter().map(|&call| call.to_owned()).collect());
            let case = runner
                .run(&TestSpec { action, expect: Expect { ending, stdout: None }, ..TestSpec::default() })
                .unwrap()
                .case;
            assert_eq!(case.result == TestResult::Passed, case.detail.is_none());
            case.detail.unwrap_or_default()
        };
        let value = |text: &str| Ending::Value(text.to_owned());
        assert_eq!(fault(&["leap:2000"], value("true")), "");
        assert_eq!(fault(&["next", "next"], value("0x2")), "");
        assert_eq!(fault(&["next"], value("2")), "expected 2, but it returned 1");
        assert_eq!(fault(&["next", "boom"], Ending::Trap), "");
        assert_eq!(fault(&["next"], Ending::Trap), "expected a trap, but it returned 1");
        assert!(fault(&["boom", "boom"], Ending::Trap).starts_with("before the call under test, it trapped"));
        assert!(fault(&["boom"], value("")).contains("it trapped"));

        let expecting =
            |text| TestSpec { expect: Expect { ending: value(text), stdout: None }, ..TestSpec::call("next") };
        assert!(runner.check(&expecting("one")).is_err() && runner.check(&expecting("1,1")).is_err());
    });
}

#[test]
fn parallel_tests_give_the_run_that_ordered_ones_do() {
    probed("", "").with_runner(Options::default(), |runner, _| {
        let tests: Vec<TestSpec> = (1..=400).map(|year| TestSpec::call(&format!("leap:{year}"))).collect();
        let run = runner.run_all(&tests, |_, _| {}).unwrap();
        assert_eq!(run.branches.iter().map(|branch| branch.hits).collect::<Vec<_>>(), [300, 96, 3]);
        assert_eq!(run, runner.run_in_order(&tests, |_, _| {}).unwrap());
    });
}

#[test]
fn imports_are_stubbed_only_when_asked_and_the_run_says_so() {
    let scratch = probed(
        r#"(import "hal" "read" (func $read (result i32))) (import "env" "memory" (memory 1))
           (import "env" "base" (global $base i32))"#,
        r#"(func (export "sample") (result i32) (call $leap (i32.add (call $read) (i32.load (global.get $base)))))"#,
    );
    scratch.run_calls(&["sample"], &[]).exits(1).says("hal::read").says("--stub-imports");
    scratch.run_calls(&["sample"], &["--stub-imports"]).ok().says("sample -> 1");
    let stubbed = &scratch.json("witness-run.json")["setting"]["stubbed_imports"];
    assert_eq!(*stubbed, serde_json::json!(["env::base", "env::memory", "hal::read"]));
}

#[test]
fn other_tests_do_not_compile_the_module_again() {
    let scratch = probed("", "");
    let compiled = || {
        let files = walkdir::WalkDir::new(scratch.path("cache")).into_iter().flatten();
        let code = files.filter(|file| file.file_type().is_file() && file.depth() == 3);
        let code = code.filter(|file| file.path().extension().is_none());
        code.map(|file| (file.metadata().unwrap().modified().unwrap(), file.into_path())).collect::<Vec<_>>()
    };
    scratch.run_calls(&["leap:1"], &["--no-cache"]).ok();
    assert_eq!(compiled(), []);
    scratch.run_calls(&["leap:1"], &[]).ok();
    let first = compiled();
    assert_eq!(first.len(), 1);
    scratch.run_calls(&["leap:2"], &["--timeout", "5"]).ok();
    assert_eq!(compiled(), first);
}

#[test]
fn damaged_code_in_the_cache_is_compiled_again() {
    let scratch = probed("", "");
    scratch.run_calls(&["leap:2000"], &[]).ok();
    let mut files = walkdir::WalkDir::new(scratch.path("cache")).into_iter().flatten();
    let path = files.find(|file| file.file_type().is_file()).unwrap().into_path();
    let sound = std::fs::read(&path).unwrap();
    let mut flipped = sound.clone();
    flipped[sound.len() / 3..sound.len() / 2].iter_mut().for_each(|byte| *byte ^= 0x55);
    for damaged in [&flipped[..], &sound[..sound.len() / 2], &[]] {
        std::fs::write(&path, damaged).unwrap();
        scratch.run_calls(&["leap:2000"], &[]).ok().says("leap:2000 -> 1");
        assert!(std::fs::read(&path).unwrap() == sound);
    }
}
