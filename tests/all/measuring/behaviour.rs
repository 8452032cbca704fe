//! Random modules give the same results, traps, memory and globals, plain and instrumented.
//!
//! `WITNESS_MODULES=FIRST..END` picks other seeds.

use std::collections::BTreeMap;

use proptest::prelude::Rng;
use wasmtime::{Config, Engine, Extern, Instance, Linker, Module, Store, Trap, Val};
use witness_core::model::{BranchKind, COUNTER_PREFIX, EXPORT_PREFIX, Manifest, Observation, TRACE_EXPORT};
use witness_wasm::{Input, Options, Origin, instrument};

fn random_module(seed: u64) -> Option<Vec<u8>> {
    let mut rng = super::seeded(seed);
    let mut noise = vec![0; 300 + seed as usize % 7 * 250];
    rng.fill_bytes(&mut noise);
    // Few kinds of instruction make for much control flow; many reach every proposal.
    let is_rich = seed.is_multiple_of(2);
    let config = wasm_smith::Config {
        min_types: 1,
        max_types: 8,
        min_funcs: 1,
        max_funcs: 3,
        max_imports: 0,
        max_globals: 4,
        max_tags: 2,
        max_data_segments: 2,
        max_element_segments: 2,
        max_elements: 4,
        max_instructions: 150,
        max_memories: 2,
        max_memory32_bytes: 1 << 17,
        max_memory64_bytes: 1 << 17,
        memory_max_size_required: true,
        max_table_elements: 20,
        table_max_size_required: true,
        export_everything: true,
        canonicalize_nans: false,
        wide_arithmetic_enabled: is_rich,
        gc_enabled: is_rich,
        simd_enabled: is_rich,
        relaxed_simd_enabled: is_rich,
        threads_enabled: is_rich,
        exceptions_enabled: is_rich,
        allow_floats: is_rich,
        ..Default::default()
    };
    let mut module = wasm_smith::Module::new(config, &mut arbitrary::Unstructured::new(&noise)).ok()?;
    module.ensure_termination(200).ok()?;
    Some(module.to_bytes())
}

fn show(value: &Val) -> String {
    value.ref_().map_or_else(|| format!("{value:?}"), |reference| format!("null: {}", reference.is_null()))
}

fn ending(error: wasmtime::Error) -> String {
    error.downcast_ref::<Trap>().map_or("thrown or out of room".to_owned(), Trap::to_string)
}

type Running = (Store<()>, Instance);

/// Calls every export a few times, and notes all that can be seen from outside.
fn observe(engine: &Engine, bytes: &[u8]) -> (BTreeMap<String, String>, Option<Running>) {
    let module = Module::new(engine, bytes).unwrap();
    let mut store = Store::new(engine, ());
    let instance = match Linker::new(engine).instantiate(&mut store, &module) {
        Ok(instance) => instance,
        Err(error) => return ([("start".to_owned(), ending(error))].into(), None),
    };
    let exports = instance.exports(&mut store).map(|export| (export.name().to_owned(), export.into_extern()));
    let exports: BTreeMap<String, Extern> = exports.filter(|(name, _)| !name.starts_with(EXPORT_PREFIX)).collect();
    let mut seen = BTreeMap::new();
    for (round, (name, export)) in
        [0, 1, -7].into_iter().flat_map(|round| exports.iter().map(move |export| (round, export)))
    {
        let Some(function) = export.clone().into_func() else { continue };
        let signature = function.ty(&store);
        let argument = |ty: wasmtime::ValType| if ty.is_i32() { Some(Val::I32(round)) } else { ty.default_value() };
        let Some(arguments) = signature.params().map(argument).collect::<Option<Vec<Val>>>() else { continue };
        let mut results = vec![Val::I32(0); signature.results().len()];
        let outcome = function.call(&mut store, &arguments, &mut results);
        store.take_pending_exception();
        seen.insert(format!("{name}({round})"), outcome.map_or_else(ending, |()| results.iter().map(show).collect()));
    }
    for (name, export) in exports {
        let state = match export {
            Extern::Global(global) => show(&global.get(&mut store)),
            Extern::Memory(memory) => format!(
                "{:?}",
                memory.data(&store).iter().enumerate().filter(|(_, byte)| **byte != 0).collect::<Vec<_>>()
            ),
            Extern::Table(table) => table.size(&store).to_string(),
            _ => continue,
        };
        seen.insert(name, state);
    }
    (seen, Some((store, instance)))
}

/// A lone test's counter and its rows are recorded apart, and its outcome is worked out from its conditions.
fn assert_rows_agree_with_counters(manifest: &Manifest, mut store: Store<()>, instance: Instance) {
    let Some(trace) = instance.get_memory(&mut store, TRACE_EXPORT) else { return };
    let mut seen = Observation::default();
    manifest.binaries[0].cores[0].decode(&manifest.inventory, trace.data(&store), &[], &mut seen).unwrap();
    for (id, decision) in (0..).zip(&manifest.inventory.decisions) {
        let branch = decision.conditions[0].branch_id.unwrap();
        let rows = seen.evaluations.iter().filter(|row| row.decision == id);
        let outcomes: Vec<bool> =
            rows.map(|row| decision.graph.outcome(decision.conditions.len(), &row.vector).unwrap()).collect();
        let counter = instance.get_global(&mut store, &format!("{COUNTER_PREFIX}{branch}"));
        if let Some(counter) = counter.filter(|_| decision.conditions.iter().all(|c| c.branch_id == Some(branch))) {
            let kind: BranchKind = manifest.branches[branch as usize].kind;
            assert_eq!(outcomes.contains(&true), counter.get(&mut store).unwrap_i64() > 0, "decision {id}, {kind:?}");
        }
    }
}

#[test]
fn random_modules_behave_the_same() {
    let seeds = std::env::var("WITNESS_MODULES").unwrap_or("0..300".to_owned());
    let (first, end) = seeds.split_once("..").unwrap();
    let mut config = Config::new();
    config
        .cranelift_opt_level(wasmtime::OptLevel::None)
        .cranelift_nan_canonicalization(true)
        .parallel_compilation(false);
    config.wasm_function_references(true).wasm_gc(true).wasm_exceptions(true).wasm_wide_arithmetic(true);
    config.relaxed_simd_deterministic(true).shared_memory(true).gc_heap_may_move(false).gc_heap_reservation(1 << 24);
    let engine = Engine::new(&config).unwrap();
    let (mut modules, mut branches) = (0, 0);
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let Some(plain) = random_module(seed) else { continue };
        let options = Options {
            include: Vec::new(),
            exclude: Vec::new(),
            all: true,
            single_memory: seed % 3 == 1,
            no_counters: seed % 5 == 1,
            sources: Origin::Archived { debug_paths: BTreeMap::new(), files: BTreeMap::new() },
            premises: Default::default(),
            debug: None,
            max_conditions: None,
        };
        let input = Input { name: &format!("seed {seed}"), instrumented_name: "probed", bytes: &plain };
        let probed = instrument(&[input], &options).unwrap();
        let (seen, instance) = observe(&engine, &probed.binaries[0]);
        assert_eq!(observe(&engine, &plain).0, seen, "seed {seed}");
        if let Some((store, instance)) = instance {
            assert_rows_agree_with_counters(&probed.manifest, store, instance);
        }
        modules += 1;
        branches += probed.manifest.branches.len();
    }
    println!("{modules} modules with {branches} branches");
    assert!(branches > modules);
}
