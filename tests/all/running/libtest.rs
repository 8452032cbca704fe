//! Rust test binaries, under `--libtest`.

use serde_json::json;

use super::probed;
use crate::support::Scratch;

const LIBRARY: &str = "
pub fn is_leap(year: u32) -> bool {
    (year % 4 == 0 && year % 100 != 0) || year % 400 == 0
}
";

const TESTS: &str = r#"
use dates::is_leap;
use std::sync::atomic::{AtomicBool, Ordering};

static USED: AtomicBool = AtomicBool::new(false);

#[test] fn a_common() { assert!(!USED.swap(true, Ordering::SeqCst)); println!("quiet"); assert!(!is_leap(2001)); }
#[test] fn b_leap() { assert!(!USED.swap(true, Ordering::SeqCst)); assert!(is_leap(2004)); }
#[test] fn c_wrong() { println!("about to fail"); assert!(is_leap(2100), "2100 is common"); }
#[test] #[ignore] fn d_slow() { assert!(is_leap(2000)); }
#[test] #[should_panic] fn e_panics() { is_leap(2000); panic!(); }
#[test] fn f_exits() { std::process::exit(0); }
#[test] fn g_spins() { is_leap(2000); loop {} }
"#;

#[test]
#[ignore = "needs cargo with wasm32-wasip1"]
fn each_test_runs_alone_and_is_named_in_its_rows() {
    let scratch = Scratch::new();
    scratch.write("Cargo.toml", "[package]\nname = \"dates\"\nedition = \"2024\"\n[workspace]\n");
    scratch.write("src/lib.rs", LIBRARY).write("tests/years.rs", TESTS);
    let build = "test --no-run --test years --target wasm32-wasip1 --target-dir target --message-format json";
    let built = scratch.tool("cargo-wasi", &build.split(' ').collect::<Vec<_>>()).ok();
    let mut messages = built.stdout.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let binary = messages.find_map(|message| message["executable"].as_str().map(String::from)).unwrap();
    scratch.write("m.wasm", std::fs::read(binary).unwrap()).probe(&["--include", "src/**"]);

    let ran = scratch.run_probed(&["--libtest", "--timeout", "2"]).exits(3);
    let ran = ran.says("about to fail").says("2100 is common").says("exited before the test ended");
    assert!(!ran.says("3 passed, 2 failed, 1 timed out, 1 ignored").stderr.contains("quiet"));
    assert_eq!(scratch.last_results(), ["passed", "passed", "failed", "ignored", "passed", "failed", "timed-out"]);
    assert_eq!(scratch.last_rows("is_leap"), [(vec![0], 2), (vec![1], 2), (vec![2], 3), (vec![4], 3)]);

    scratch.run_probed(&["--libtest", "--jobs", "1", "--", "--include-ignored", "slow", "leap"]).ok().says("2 passed");
    assert_eq!(scratch.last_results(), ["ignored", "passed", "ignored", "passed", "ignored", "ignored", "ignored"]);
    assert_eq!(scratch.json("witness-run.json")["setting"]["tests_skipped"], json!(5));
    scratch.run_probed(&["--libtest", "--", "no-such-test"]).exits(1).says("there are no tests");
    scratch.run_probed(&["--libtest", "--", "d_slow"]).exits(1).says("every test is ignored");
}

#[test]
fn another_command_is_not_taken_for_a_test_binary() {
    probed("", r#"(func (export "_start"))"#).run_probed(&["--libtest"]).exits(1).says("does not answer `--list`");
}
