//! Gives a Unity program the filter that it lacks: the function that runs a case first asks the host whether to.

use std::ops::Range;

use anyhow::{Context, Result};
use walrus::{FunctionKind, ModuleConfig, ValType};
use wasmparser::{KnownCustom, Name, Parser, Payload};
use wasmtime::{Caller, Extern, Linker, Val};
use witness_core::model::{COUNTER_PREFIX, TRACE_EXPORT, TRACE_RESET_EXPORT};

use crate::host::Host;

const GATE: (&str, &str) = ("witness", "unity_case");
const MAX_NAME_BYTES: usize = 1024;
const MAX_CASES: usize = 1_000_000;

/// Unity's functions that run one case, each with the parameter that holds the case's name.
const RUNNERS: [(&str, usize); 3] = [("UnityDefaultTestRun", 1), ("UnityTestRunner", 3), ("UnityIgnoreTest", 0)];
/// What `generate_test_runner.rb` and Ceedling write in their place. Beside those, it is a helper of the user's.
const GENERATED_RUNNER: (&str, usize) = ("run_test", 1);

fn function_names(module: &[u8]) -> Vec<&str> {
    let sections = Parser::new(0).parse_all(module).map_while(Result::ok).filter_map(|payload| match payload {
        Payload::CustomSection(section) => match section.as_known() {
            KnownCustom::Name(names) => Some(names),
            _ => None,
        },
        _ => None,
    });
    let maps = sections
        .flatten()
        .map_while(Result::ok)
        .filter_map(|names| if let Name::Function(map) = names { Some(map) } else { None });
    maps.flatten().map_while(Result::ok).map(|naming| naming.name).collect()
}

fn runners(module: &[u8]) -> Vec<(&'static str, usize)> {
    let names = function_names(module);
    let own: Vec<_> = RUNNERS.into_iter().filter(|(name, _)| names.contains(name)).collect();
    let is_generated = own.is_empty() && names.contains(&"UnityConcludeTest") && names.contains(&GENERATED_RUNNER.0);
    if is_generated { vec![GENERATED_RUNNER] } else { own }
}

pub fn is_in(module: &[u8]) -> bool {
    !Parser::is_component(module) && !runners(module).is_empty()
}

pub fn add_gate(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut module = ModuleConfig::new().generate_producers_section(false).parse(bytes)?;
    let signature = module.types.add(&[ValType::I32], &[ValType::I32]);
    let (gate, _) = module.add_import_func(GATE.0, GATE.1, signature);
    for (name, parameter) in runners(bytes) {
        let strange = || format!("its `{name}` is not the function that Unity has; build it without optimisation");
        let id = module.funcs.by_name(name).with_context(strange)?;
        let FunctionKind::Local(function) = &mut module.funcs.get_mut(id).kind else { anyhow::bail!(strange()) };
        let is_plain = module.types.results(function.ty()).is_empty();
        let case_name = *function.args.get(parameter).filter(|_| is_plain).with_context(strange)?;
        let mut body = function.builder_mut().func_body();
        let original = std::mem::take(body.instrs_mut());
        body.local_get(case_name).call(gate).if_else(None, |_| {}, |closed| _ = closed.return_());
        body.instrs_mut().extend(original);
    }
    Ok(module.emit_wasm())
}

/// `counters` are the ids of the module's exported counters.
pub fn define_gate(linker: &mut Linker<Host>, counters: Range<u32>) -> wasmtime::Result<()> {
    let gate = move |mut caller: Caller<'_, Host>, name: u32| -> wasmtime::Result<u32> {
        let memory = caller.get_export("memory").and_then(Extern::into_memory);
        let text = memory.and_then(|memory| memory.data(&caller).get(name as usize..)).unwrap_or_default();
        let name: Vec<u8> = text.iter().copied().take_while(|&byte| byte != 0).take(MAX_NAME_BYTES).collect();
        let cases = &mut caller.data_mut().cases;
        let index = cases.names.len();
        wasmtime::ensure!(index < MAX_CASES, "it has more than the limit of {MAX_CASES} cases");
        cases.names.push(String::from_utf8_lossy(&name).into_owned());
        let open = cases.open.clone();
        if open.len() > 1 && index + 1 == open.end {
            forget_probes(&mut caller, counters.clone())?;
        }
        Ok(open.contains(&index).into())
    };
    linker.func_wrap(GATE.0, GATE.1, gate).map(drop)
}

/// What the cases before the last one reached is theirs.
fn forget_probes(caller: &mut Caller<'_, Host>, counters: Range<u32>) -> wasmtime::Result<()> {
    if let Some(trace) = caller.get_export(TRACE_EXPORT).and_then(Extern::into_memory) {
        trace.data_mut(&mut *caller).fill(0);
    } else if let Some(reset) = caller.get_export(TRACE_RESET_EXPORT).and_then(Extern::into_func) {
        reset.call(&mut *caller, &[], &mut [])?;
    }
    for id in counters {
        if let Some(counter) = caller.get_export(&format!("{COUNTER_PREFIX}{id}")).and_then(Extern::into_global) {
            counter.set(&mut *caller, Val::I64(0))?;
        }
    }
    Ok(())
}
