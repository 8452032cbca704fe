//! Tells which functions are the same code: equal instructions apart from addresses, and callees that are the same.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use sha2::{Digest, Sha256};
use wasmparser::Operator;

use super::{Body, Module};

/// A core module's index, and a function's index there.
pub type FunctionId = (usize, u32);

/// The linker leaves five bytes for whatever it relocates, and a compiler gives no number more than it needs.
const RELOCATED_BYTES: usize = 5;

/// A number for each of `wanted`, which two have in common only if they are the same code.
pub fn same_code(modules: &[&Module], wanted: impl Iterator<Item = FunctionId>) -> HashMap<FunctionId, u32> {
    let mut read: BTreeMap<FunctionId, ([u8; 32], Vec<u32>)> = BTreeMap::new();
    let mut pending: Vec<FunctionId> = wanted.collect();
    while !pending.is_empty() {
        pending.sort_unstable();
        pending.dedup();
        let found: Vec<_> = pending.par_iter().map(|&id| (id, outline(modules[id.0], id))).collect();
        pending =
            found.iter().flat_map(|((core, _), (_, callees))| callees.iter().map(|&callee| (*core, callee))).collect();
        read.extend(found);
        pending.retain(|id| !read.contains_key(id));
    }
    // Classes only ever split, so a round that adds none is the last.
    let mut classes = number(read.iter().map(|(&id, (digest, _))| (id, digest)));
    loop {
        let callees =
            |core: usize, callees: &[u32]| callees.iter().map(|&callee| classes[&(core, callee)]).collect::<Vec<_>>();
        let finer = number(read.iter().map(|(&id, (_, own))| (id, (classes[&id], callees(id.0, own)))));
        if finer.values().max() == classes.values().max() {
            return finer;
        }
        classes = finer;
    }
}

/// Numbers keys in the order in which they first appear.
fn number<K: Ord>(keyed: impl Iterator<Item = (FunctionId, K)>) -> HashMap<FunctionId, u32> {
    let mut numbers = BTreeMap::new();
    keyed
        .map(|(id, key)| {
            let next = numbers.len() as u32;
            (id, *numbers.entry(key).or_insert(next))
        })
        .collect()
}

/// A digest of the function's own instructions, and the functions that it calls.
fn outline(module: &Module, id: FunctionId) -> ([u8; 32], Vec<u32>) {
    let (mut digest, mut callees) = (Sha256::new(), Vec::new());
    match module.imports.get(id.1 as usize) {
        Some(name) => digest.update(name),
        None => {
            let body = module.bodies.get(id.1 as usize - module.imports.len());
            if body.is_none_or(|body| instructions(module, body, &mut digest, &mut callees).is_err()) {
                digest.update(format!("{id:?}"));
            }
        }
    }
    (digest.finalize().into(), callees)
}

fn instructions(module: &Module, body: &Body, digest: &mut Sha256, callees: &mut Vec<u32>) -> wasmparser::Result<()> {
    let mut operators = body.code.get_operators_reader()?;
    while !operators.eof() {
        let (operator, start) = operators.read_with_offset()?;
        let bytes = &module.bytes[start..operators.original_position()];
        let kept = match operator {
            Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                callees.push(function_index);
                1
            }
            Operator::CallIndirect { .. } | Operator::ReturnCallIndirect { .. } => 1,
            Operator::F32Const { .. }
            | Operator::F64Const { .. }
            | Operator::V128Const { .. }
            | Operator::BrTable { .. } => bytes.len(),
            _ => match bytes.split_last_chunk::<RELOCATED_BYTES>() {
                Some((head @ [.., 0..0x80], [0x80..=0xff, 0x80..=0xff, 0x80..=0xff, 0x80..0xc0, 0])) => head.len(),
                _ => bytes.len(),
            },
        };
        digest.update([kept as u8]);
        digest.update(&bytes[..kept]);
    }
    Ok(())
}
