//! The built-in runner compiles a copy of a module with cheaper probes. It must see what any engine would.

use std::collections::BTreeMap;

use proptest::prelude::Rng;
use proptest::test_runner::TestRng;
use wasmtime::{Config, Engine, Instance, Module, Store};
use witness_core::model::{COUNTER_PREFIX, Manifest, Observation, TRACE_EXPORT, TRACE_RESET_EXPORT};
use witness_run::{Runner, TestSpec};
use witness_wasm::{Input, Options, Origin, instrument};

const INPUTS: [i32; 6] = [0, 5, 26, 5, 63, 40];

/// Branches of every kind on the bits of local 0. Local 1 sums up the way taken, through locals that mostly die young.
fn statements(rng: &mut TestRng, depth: u32) -> String {
    let statement = |_| {
        let [kind, bit, local, other, label] = [9, 6, 6, 6, depth + 1].map(|bound| rng.next_u32() % bound);
        let (test, local, other) = (format!("(i32.and (local.get 0) (i32.const {}))", 1 << bit), local + 2, other + 2);
        let add = |value: &str| format!("(local.set 1 (i32.add (i32.mul (local.get 1) (i32.const 3)) {value}))");
        let mut inner = || if depth < 3 { statements(rng, depth + 1) } else { String::new() };
        match kind {
            0 => format!("(block {})", inner()),
            1 => format!("(if {test} (then {}) (else {}))", inner(), inner()),
            2 => format!("(if {test} (then {}))", inner()),
            3 => format!("(br_if {label} {test})"),
            4 => format!("(block (br_table 0 {} 0 (i32.shr_u (local.get 0) (i32.const {bit}))))", label + 1),
            5 => format!("(drop (br_on_null {label} (select (result funcref) (ref.func 0) (ref.null func) {test})))"),
            6 => format!(
                "(loop {} (br_if 0 (i32.and (local.get 1) (i32.const 3))))",
                "(local.set 1 (i32.add (local.get 1) (i32.const 1)))"
            ),
            7 => format!("(local.set {local} (i32.const {bit})) {}", add(&format!("(local.get {other})"))),
            _ => format!("(local.set {local} {test}) {}", add(&format!("(local.get {local})"))),
        }
    };
    (0..4).map(statement).collect()
}

/// The result and what was reached, for each input in turn on one instance.
fn on_wasmtime(engine: &Engine, bytes: &[u8], manifest: Option<&Manifest>) -> Vec<(String, Observation)> {
    let mut store = Store::new(engine, ());
    let instance = Instance::new(&mut store, &Module::new(engine, bytes).unwrap(), &[]).unwrap();
    let row = |input| {
        let result = instance.get_typed_func::<i32, i32>(&mut store, "f").unwrap().call(&mut store, input).unwrap();
        let mut seen = Observation::default();
        if let Some(manifest) = manifest {
            let take = |id| {
                let counter = instance.get_global(&mut store, &format!("{COUNTER_PREFIX}{id}")).unwrap();
                let count = counter.get(&mut store).unwrap_i64() as u64;
                counter.set(&mut store, 0i64.into()).unwrap();
                count
            };
            let counts: Vec<u64> = (0..manifest.branches.len()).map(take).collect();
            let trace = instance.get_memory(&mut store, TRACE_EXPORT).unwrap();
            manifest.binaries[0].cores[0].decode(&manifest.inventory, trace.data(&store), &counts, &mut seen).unwrap();
            instance.get_func(&mut store, TRACE_RESET_EXPORT).unwrap().call(&mut store, &[], &mut []).unwrap();
        }
        (result.to_string(), seen)
    };
    INPUTS.map(row).into()
}

#[test]
fn the_runner_sees_what_the_instrumented_module_records() {
    let engine = Engine::new(Config::new().wasm_function_references(true)).unwrap();
    let options = Options {
        include: Vec::new(),
        exclude: Vec::new(),
        all: true,
        single_memory: false,
        no_counters: false,
        sources: Origin::Archived { debug_paths: BTreeMap::new(), files: BTreeMap::new() },
        premises: Default::default(),
        debug: None,
        max_conditions: None,
    };
    for seed in 0..40 {
        let body = statements(&mut super::seeded(seed), 0);
        let text = format!(
            r#"(module (func (export "f") (param i32) (result i32) (local i32 i32 i32 i32 i32 i32 i32)
                (block (br_if 0 (i32.eq (local.get 0) (i32.const 40))) {body}) (local.get 1)))"#
        );
        let plain = wat::parse_str(text).unwrap();
        let probed = instrument(&[Input { name: "m", instrumented_name: "p", bytes: &plain }], &options).unwrap();
        let results = on_wasmtime(&engine, &plain, None).into_iter().map(|(result, _)| result);
        let reached =
            on_wasmtime(&engine, &probed.binaries[0], Some(&probed.manifest)).into_iter().map(|(_, seen)| seen);

        let without_cache = witness_run::Options { cache: false, ..witness_run::Options::default() };
        let runner = Runner::new(&probed.manifest, &probed.binaries, &without_cache).unwrap();
        let (tests, mut rows) = (INPUTS.map(|input| TestSpec::call(&format!("f:{input}"))), Vec::new());
        runner.run_in_order(&tests, |_, ran| rows.push((ran.returned.clone().unwrap(), ran.seen.clone()))).unwrap();
        assert_eq!(rows, results.zip(reached).collect::<Vec<_>>(), "seed {seed}");
    }
}
