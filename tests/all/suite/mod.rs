//! `witness suite`, and the commands around it.

mod archived;
mod builds;
mod cargo;
mod cmake;
mod compatibility;
mod configuration;
mod ctest;
mod first_try;
pub mod frameworks;
mod macros;
mod mutants;
mod output;
mod overwriting;
mod passing;
mod per_copy;
mod pipeline;
mod programs;
mod project;
mod provenance;
mod refused;
mod replay;
mod review;
mod rust_tests;
mod scaffold;
mod screen;
mod settings;
mod shards;
mod sources;
mod verifies;

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::{Ran, Scratch, WITNESS, blocks, tool};

const EVIDENCE: &str = "witness-output/compliance/verdict-evidence";
const ARCHIVE: &str = "witness-output/compliance-evidence.tar.gz";

/// The leap-year rule as one decision of three conditions, and ways for a test to end badly.
const LEAP: &str = r#"(module
  (func (export "is_leap") (param $year i32) (result i32)
    (block $leap
      (block $not_by_four
        (br_if $not_by_four (i32.rem_u (local.get $year) (i32.const 4)))
        (br_if $leap (i32.rem_u (local.get $year) (i32.const 100))))
      (br_if $leap (i32.eqz (i32.rem_u (local.get $year) (i32.const 400))))
      (return (i32.const 0)))
    (i32.const 1))
  (global $calls (mut i32) (i32.const 0))
  (func (export "count") (result i32)
    (global.set $calls (i32.add (global.get $calls) (i32.const 1)))
    (global.get $calls))
  (func (export "pair") (result i32 f64) (i32.const -1) (f64.const 2.5))
  (func (export "crash") unreachable)
  (func (export "spin") (loop $again (br $again))))"#;

/// Copies `in.txt` of its first folder to standard output, empties that file, and exits with how many bytes it had.
const CAT: &str = r#"(module
  (import "wasi_snapshot_preview1" "path_open" (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "\40\00\00\00\40\00\00\00")
  (data (i32.const 32) "in.txt")
  (func $open_input (param $flags i32) (param $rights i64) (result i32)
    (call $open (i32.const 3) (i32.const 0) (i32.const 32) (i32.const 6) (local.get $flags)
      (local.get $rights) (i64.const 0) (i32.const 0) (i32.const 16)))
  (func (export "_start")
    (if (call $open_input (i32.const 0) (i64.const 2)) (then (call $exit (i32.const 99))))
    (drop (call $read (i32.load (i32.const 16)) (i32.const 0) (i32.const 1) (i32.const 4)))
    (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 20)))
    (if (call $open_input (i32.const 8) (i64.const 64)) (then (call $exit (i32.const 98))))
    (call $exit (i32.load (i32.const 4)))))"#;

const CAT_VERDICT: &str = r#"
[[verdict]]
name = "cat"
module = "cat.wasm"
dirs = ["data::/data"]
test = [
    { name = "first", args = [], expect = 5, expect_stdout = "hello" },
    { name = "second", args = [], expect = 5, expect_stdout = "hello" },
]
"#;

/// Together they give full MC/DC.
const YEARS: [u32; 4] = [2001, 2004, 1900, 2000];

/// A verdict with `keys` of its own, and a test for each year.
fn leap_verdict(keys: &str, years: &[u32]) -> String {
    let test = |year: &u32| {
        let is_leap = u8::from([2000, 2004].contains(year));
        format!("\n[[verdict.test]]\nname = \"year {year}\"\ninvoke = \"is_leap:{year}\"\nexpect = {is_leap}\n")
    };
    format!(
        "[[verdict]]\nname = \"leap\"\nmodule = \"leap.wasm\"\n{keys}\n{}",
        years.iter().map(test).collect::<String>()
    )
}

/// Both modules, and a key that is the same in every project.
fn project(config: &str) -> Scratch {
    let project = Scratch::new();
    let key = ed25519_dalek::SigningKey::from_bytes(&[7; 32]);
    project.write("key", key.to_keypair_bytes()).write("key.pub", key.verifying_key().to_bytes());
    project.wat("leap.wasm", LEAP).wat("cat.wasm", CAT).write("data/in.txt", "hello").write("witness.toml", config);
    project
}

/// `witness suite`, with a fixed key and time.
fn suite_command(project: &Scratch, flags: &[&str]) -> Command {
    let mut command = project.command(&[&["suite", "--secret-key=key"], flags].concat());
    command.env("SOURCE_DATE_EPOCH", "1700000000");
    command
}

fn suite(project: &Scratch, flags: &[&str]) -> Ran {
    Ran::of(&mut suite_command(project, flags))
}

fn verify(project: &Scratch, evidence: &str, flags: &[&str]) -> Ran {
    project.witness(&[&["verify", evidence, "--public-key=key.pub"], flags].concat())
}

fn report(project: &Scratch, verdict: &str) -> Value {
    project.json(&format!("{EVIDENCE}/{verdict}/report.json"))
}

/// Each test's name and result.
fn results(report: &Value) -> Vec<(&str, &str)> {
    let tests = report["tests"].as_array().unwrap().iter();
    tests.map(|test| (test["name"].as_str().unwrap(), test["result"].as_str().unwrap())).collect()
}

fn bytes(project: &Scratch, name: &str) -> Vec<u8> {
    std::fs::read(project.path(name)).unwrap()
}

/// `program`, as started by a user who has witness installed and the Rust that `scripts/tool` calls `cargo_tool`.
pub fn as_user(project: &Scratch, cargo_tool: &str, program: &str) -> Command {
    let cargo = Ran::of(tool("--path").arg(cargo_tool)).ok().stdout;
    let first = [cargo.trim(), WITNESS].map(|program| Path::new(program).with_file_name(""));
    let inherited = std::env::var_os("PATH").unwrap();
    let path: OsString = std::env::join_paths(first.into_iter().chain(std::env::split_paths(&inherited))).unwrap();
    let mut command = Command::new(program);
    command.current_dir(project.root()).env("PATH", path);
    for outer in ["CARGO", "RUSTC", "RUSTFLAGS", "CARGO_TARGET_DIR"] {
        command.env_remove(outer);
    }
    command
}
