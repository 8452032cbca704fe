//! Limits on memory and output, and what keeps the machine out of a test.

use witness_core::model::TestResult;
use witness_run::{Environment, Options, TestSpec};

use super::probed;

#[test]
fn memory_is_limited() {
    let scratch = probed(
        "",
        r#"(memory 16) (table 0 funcref)
           (func (export "grow") (param i32) (result i32) (memory.grow (local.get 0)))
           (func (export "table") (result i32) (table.grow (ref.null func) (i32.const 1000000000)))
           (func (export "hog") (loop (br_if 0 (i32.ne (memory.grow (i32.const 1)) (i32.const -1)))) unreachable)"#,
    );
    let ran = scratch.run_calls(&["grow:16", "grow:1", "table", "hog"], &["--max-memory", "2"]).exits(3);
    ran.says("grow:16 -> 16").says("grow:1 -> -1").says("table -> -1").says("the memory limit of 2 MiB");
    // The default is 1 GiB, or 16,384 pages.
    scratch.run_calls(&["grow:16369", "grow:16368"], &[]).ok().says("grow:16369 -> -1").says("grow:16368 -> 16");
    scratch.run_calls(&["grow:0"], &["--max-memory", "0"]).exits(1).says("more memory than the limit");
}

#[test]
fn output_beyond_the_limit_is_left_out() {
    let scratch = probed(
        r#"(import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))"#,
        r#"(memory (export "memory") 1) (data (i32.const 0) "\00\10\00\00\00\10\00\00")
           (func (export "flood") (param $writes i32)
             (loop (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))
                   (br_if 0 (local.tee $writes (i32.sub (local.get $writes) (i32.const 1))))))"#,
    );
    scratch.with_runner(Options::default(), |runner, _| {
        // 40 MiB, of which 16 are kept.
        let outcome = runner.run(&TestSpec::call("flood:10240")).unwrap();
        assert_eq!(outcome.case.result, TestResult::Passed);
        assert!(outcome.output.len() < (16 << 20) + 100);
        assert!(outcome.output.contains(&format!("[{} bytes of output left out]", 24 << 20)));
    });
}

#[test]
fn clocks_randomness_and_nans_are_fixed() {
    let scratch = probed(
        r#"(import "wasi_snapshot_preview1" "clock_time_get" (func $time (param i32 i64 i32) (result i32)))
           (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
           (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))"#,
        r#"(memory (export "memory") 1)
           (func $seconds (export "seconds") (param $clock i32) (result i64)
             (drop (call $time (local.get $clock) (i64.const 0) (i32.const 0)))
             (i64.div_u (i64.load (i32.const 0)) (i64.const 1000000000)))
           (func (export "sleep_an_hour") (result i64)
             (i32.store (i32.const 80) (i32.const 1))
             (i64.store (i32.const 88) (i64.const 3600000000000))
             (drop (call $poll (i32.const 64) (i32.const 128) (i32.const 1) (i32.const 160)))
             (call $seconds (i32.const 1)))
           (func (export "random") (result i64) (drop (call $random (i32.const 0) (i32.const 8))) (i64.load (i32.const 0)))
           (func (export "nan") (param f32) (result i32) (i32.reinterpret_f32 (f32.div (local.get 0) (local.get 0))))"#,
    );
    let run = || scratch.run_calls(&["seconds:0", "sleep_an_hour", "nan:0", "random", "random"], &[]).ok();
    // 2024-01-01, and the canonical NaN, 0x7fc00000.
    let first = run().says("seconds:0 -> 1704067200").says("sleep_an_hour -> 3600").says("nan:0 -> 2143289344");
    let draws: Vec<&str> = first.stderr.lines().filter(|line| line.contains("random ->")).collect();
    assert_ne!(draws[0], draws[1]);
    assert_eq!(run().stderr, first.stderr);
}

#[test]
fn a_sandboxed_test_gets_no_folder() {
    let scratch = probed("", "");
    let dirs = vec![format!("{}::/data", scratch.root().display()).parse().unwrap()];
    let test = TestSpec { environment: Environment { dirs, ..Environment::default() }, ..TestSpec::call("leap:4") };
    scratch.with_runner(Options::default(), |runner, _| assert!(runner.run(&test).is_ok()));
    scratch.with_runner(Options { sandboxed: true, ..Options::default() }, |runner, _| {
        assert!(runner.run(&test).unwrap_err().to_string().contains("`/data`"));
    });
}
