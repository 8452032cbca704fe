//! Lets one case through where a framework cannot select it: the function that runs a case first asks the host
//! whether to. Unity and cmocka take no filter, and Catch2's cannot tell some names apart.

use std::ops::Range;

use anyhow::{Context, Result};
use walrus::ir::BinaryOp;
use walrus::{FunctionKind, ModuleConfig, ValType};
use wasmparser::Parser;
use wasmtime::{Caller, Extern, Linker, Val};
use witness_core::model::{COUNTER_PREFIX, TRACE_EXPORT, TRACE_RESET_EXPORT};

use super::names::{self, CATCH2, CMOCKA, UNITY};
use crate::host::Host;

const GATE: (&str, &str) = ("witness", "case");
const GROUP_GATE: (&str, &str) = ("witness", "group");
/// What the group gate gives as the count of a group that is not to run.
const CLOSED: i32 = -1;
/// A `struct CMUnitTest` has five pointers, and the first is to its name.
const CMOCKA_CASE_BYTES: u32 = 20;
const MAX_NAME_BYTES: usize = 1024;
const MAX_CASES: usize = 1_000_000;

/// Unity's functions that run one case, each with the parameter that holds the case's name.
const RUNNERS: [(&str, usize); 3] = [(UNITY[0], 1), (UNITY[1], 3), (UNITY[2], 0)];
/// What `generate_test_runner.rb` and Ceedling write in their place. Beside those, it is a helper of the user's.
const GENERATED_RUNNER: (&str, usize) = (UNITY[3], 1);

/// Catch2 2's runner returns its `Totals` through its first parameter.
const CATCH2_TOTALS_BYTES: i32 = 28;

fn unity_runners(module: &[u8]) -> Vec<(&'static str, usize)> {
    let names: Vec<&str> = names::functions(module).into_iter().map(|(name, _)| name).collect();
    let own: Vec<_> = RUNNERS.into_iter().filter(|(name, _)| names.contains(name)).collect();
    let is_generated = own.is_empty() && names.contains(&UNITY[4]) && names.contains(&GENERATED_RUNNER.0);
    if is_generated { vec![GENERATED_RUNNER] } else { own }
}

pub fn has_unity(module: &[u8]) -> bool {
    !Parser::is_component(module) && !unity_runners(module).is_empty()
}

pub fn add_to_unity(bytes: &[u8]) -> Result<Vec<u8>> {
    add(bytes, &unity_runners(bytes), 0)
}

/// Without a gate, cases that no pattern tells apart run together, and fail.
pub fn add_to_catch2(bytes: &[u8]) -> Option<Vec<u8>> {
    names::functions(bytes).iter().find(|(name, _)| *name == CATCH2)?;
    add(bytes, &[(CATCH2, 2)], CATCH2_TOTALS_BYTES).ok()
}

pub fn has_cmocka(module: &[u8]) -> bool {
    !Parser::is_component(module) && names::functions(module).iter().any(|(name, _)| *name == CMOCKA)
}

/// cmocka runs an array of cases between a set-up and a tear-down. The host cuts that array down.
pub fn add_to_cmocka(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut module = ModuleConfig::new().generate_producers_section(false).parse(bytes)?;
    let signature = module.types.add(&[ValType::I32; 2], &[ValType::I32; 2]);
    let (gate, _) = module.add_import_func(GROUP_GATE.0, GROUP_GATE.1, signature);
    let strange = || format!("its `{CMOCKA}` is not cmocka's function");
    let id = module.funcs.by_name(CMOCKA).with_context(strange)?;
    let FunctionKind::Local(function) = &mut module.funcs.get_mut(id).kind else { anyhow::bail!(strange()) };
    let [_, cases, count, _, _] = function.args[..] else { anyhow::bail!(strange()) };
    let mut body = function.builder_mut().func_body();
    let original = std::mem::take(body.instrs_mut());
    body.local_get(cases).local_get(count).call(gate).local_set(count).local_set(cases);
    body.local_get(count).i32_const(CLOSED).binop(BinaryOp::I32Eq);
    body.if_else(None, |closed| _ = closed.i32_const(0).return_(), |_| {});
    body.instrs_mut().extend(original);
    Ok(module.emit_wasm())
}

/// A runner that is turned away writes `result_bytes` zeros as its result.
fn add(bytes: &[u8], runners: &[(&str, usize)], result_bytes: i32) -> Result<Vec<u8>> {
    let mut module = ModuleConfig::new().generate_producers_section(false).parse(bytes)?;
    let signature = module.types.add(&[ValType::I32], &[ValType::I32]);
    let (gate, _) = module.add_import_func(GATE.0, GATE.1, signature);
    let memory = module.memories.iter().next().context("it has no memory")?.id();
    for &(name, parameter) in runners {
        let strange = || format!("its `{name}` is not the framework's function; build it without optimisation");
        let id = module.funcs.by_name(name).with_context(strange)?;
        let FunctionKind::Local(function) = &mut module.funcs.get_mut(id).kind else { anyhow::bail!(strange()) };
        anyhow::ensure!(module.types.results(function.ty()).is_empty(), strange());
        let case = *function.args.get(parameter).with_context(strange)?;
        let result = function.args[0];
        let mut body = function.builder_mut().func_body();
        let original = std::mem::take(body.instrs_mut());
        body.local_get(case).call(gate).if_else(
            None,
            |_| {},
            |closed| {
                if result_bytes > 0 {
                    closed.local_get(result).i32_const(0).i32_const(result_bytes).memory_fill(memory);
                }
                closed.return_();
            },
        );
        body.instrs_mut().extend(original);
    }
    Ok(module.emit_wasm())
}

/// `counters` are the ids of the module's exported counters.
pub fn define(linker: &mut Linker<Host>, counters: Range<u32>) -> wasmtime::Result<()> {
    let gate = move |mut caller: Caller<'_, Host>, name: u32| -> wasmtime::Result<u32> {
        let index = offer(&mut caller, name)?;
        let open = caller.data().cases.open.clone();
        if open.len() > 1 && index + 1 == open.end {
            forget_probes(&mut caller, counters.clone())?;
        }
        Ok(open.contains(&index).into())
    };
    linker.func_wrap(GATE.0, GATE.1, gate)?;
    linker.func_wrap(GROUP_GATE.0, GROUP_GATE.1, open_part).map(drop)
}

fn memory_from<'c>(caller: &'c mut Caller<'_, Host>, address: u32) -> &'c [u8] {
    let memory = caller.get_export("memory").and_then(Extern::into_memory);
    memory.and_then(|memory| memory.data(&*caller).get(address as usize..)).unwrap_or_default()
}

/// Notes a case by the address of its name, and gives its place in the program's order.
fn offer(caller: &mut Caller<'_, Host>, name: u32) -> wasmtime::Result<usize> {
    let text = memory_from(caller, name).iter().copied();
    let name: Vec<u8> = text.take_while(|&byte| byte != 0).take(MAX_NAME_BYTES).collect();
    let names = &mut caller.data_mut().cases.names;
    wasmtime::ensure!(names.len() < MAX_CASES, "it has more than the limit of {MAX_CASES} cases");
    names.push(String::from_utf8_lossy(&name).into_owned());
    Ok(names.len() - 1)
}

/// The address and the count of the cases of a cmocka group that may run.
fn open_part(mut caller: Caller<'_, Host>, cases: u32, count: u32) -> wasmtime::Result<(u32, i32)> {
    let mut open: Option<Range<u32>> = None;
    for at in 0..count {
        let address = cases.wrapping_add(at.wrapping_mul(CMOCKA_CASE_BYTES));
        let name = memory_from(&mut caller, address).first_chunk().copied().map(u32::from_le_bytes);
        let Some(name) = name else { wasmtime::bail!("its cmocka group lies outside its memory") };
        // cmocka passes over an entry without a name.
        if name != 0 {
            let index = offer(&mut caller, name)?;
            if caller.data().cases.open.contains(&index) {
                open = Some(open.map_or(at, |open| open.start)..at + 1);
            }
        }
    }
    let part = |open: Range<u32>| (cases.wrapping_add(open.start.wrapping_mul(CMOCKA_CASE_BYTES)), open.len() as i32);
    Ok(open.map_or((cases, CLOSED), part))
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
