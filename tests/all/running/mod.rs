//! `witness run`: calls, commands, components, Rust tests and harnesses.

mod calls;
mod commands;
mod components;
mod fuzz;
mod harnesses;
mod libtest;
mod limits;
mod refusals;

use std::collections::BTreeMap;

use serde_json::Value;
use witness_core::model::Manifest;
use witness_run::{Options, Runner};

use crate::support::{Ran, Scratch};

/// One decision of three conditions.
const LEAP: &str = r#"
    (func $leap (export "leap") (param $year i32) (result i32)
      (block $yes
        (block $no
          (br_if $no (i32.rem_u (local.get $year) (i32.const 4)))
          (br_if $yes (i32.rem_u (local.get $year) (i32.const 100)))
          (br_if $no (i32.rem_u (local.get $year) (i32.const 400)))
          (br $yes))
        (return (i32.const 0)))
      (i32.const 1))"#;

/// Years that take each of its four paths.
const YEARS: [&str; 4] = ["leap:2001", "leap:2004", "leap:2100", "leap:2000"];

/// For each function, the rows of its decisions: what was evaluated, the outcome, and the tests.
type Tables = BTreeMap<String, Vec<Value>>;

/// A folder with `p.wasm`, instrumented from a module of `imports`, [`LEAP`] and `rest`.
fn probed(imports: &str, rest: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.wat("m.wasm", &format!("(module {imports} {LEAP} {rest})")).probe(&[]);
    scratch
}

impl Scratch {
    /// Instruments `m.wasm` as `p.wasm`.
    #[track_caller]
    fn probe(&self, flags: &[&str]) -> &Self {
        self.witness(&[&["instrument", "m.wasm", "-o", "p.wasm"], flags].concat()).ok();
        self
    }

    fn run_probed(&self, args: &[&str]) -> Ran {
        Ran::of(self.command(&[&["run", "p.wasm"], args].concat()).env("WITNESS_CACHE", self.path("cache")))
    }

    fn run_calls(&self, specs: &[&str], flags: &[&str]) -> Ran {
        let calls = specs.iter().flat_map(|spec| ["--invoke-with-args", spec]);
        self.run_probed(&calls.chain(flags.iter().copied()).collect::<Vec<_>>())
    }

    fn with_runner(&self, options: Options, check: impl FnOnce(&Runner, &Manifest)) {
        let manifest = witness_io::files::load(&self.path("p.wasm.witness.json")).unwrap();
        let bytes = std::fs::read(self.path("p.wasm")).unwrap();
        check(&Runner::new(&manifest, &[bytes], &Options { cache: false, ..options }).unwrap(), &manifest);
    }

    #[track_caller]
    fn last_report(&self) -> Value {
        self.witness(&["report", "--format", "mcdc-json"]).ok().json()
    }

    #[track_caller]
    fn last_tables(&self) -> Tables {
        let mut tables = Tables::new();
        for decision in self.last_report()["decisions"].as_array().unwrap() {
            let rows = decision["truth_table"].as_array().unwrap().iter();
            let rows = rows.map(|row| serde_json::json!([row["evaluated"], row["outcome"], row["tests"]]));
            tables.entry(decision["function"].as_str().unwrap().to_owned()).or_default().extend(rows);
        }
        tables
    }

    /// For each row of `function`, its tests and how many conditions it evaluated; in order of tests.
    #[track_caller]
    fn last_rows(&self, function: &str) -> Vec<(Vec<u64>, usize)> {
        let shape = |row: &Value| (serde_json::from_value(row[2].clone()).unwrap(), row[0].as_object().unwrap().len());
        let mut rows: Vec<_> = self.last_tables()[function].iter().map(shape).collect();
        rows.sort();
        rows
    }

    /// How often each branch of `function` was taken.
    #[track_caller]
    fn last_hits(&self, function: &str) -> Vec<u64> {
        let run = self.json("witness-run.json");
        let own = run["branches"].as_array().unwrap().iter().filter(|branch| branch["function_name"] == function);
        own.map(|branch| branch["hits"].as_u64().unwrap()).collect()
    }

    #[track_caller]
    fn last_results(&self) -> Vec<String> {
        let run = self.json("witness-run.json");
        run["tests"].as_array().unwrap().iter().map(|test| test["result"].as_str().unwrap().to_owned()).collect()
    }
}

/// The rows that [`YEARS`] give.
fn rows_of_years() -> Vec<(Vec<u64>, usize)> {
    vec![(vec![0], 1), (vec![1], 2), (vec![2], 3), (vec![3], 3)]
}
