//! Walks a module's code.

use anyhow::Result;
use walrus::ir::{self, Instr, InstrSeq, InstrSeqId, Visitor};
use walrus::{Function, FunctionId, FunctionKind, LocalFunction, Module, ModuleConfig};

pub fn parse(bytes: &[u8]) -> Result<Module> {
    ModuleConfig::new().generate_producers_section(false).parse(bytes)
}

pub fn sequences(function: &LocalFunction) -> Vec<InstrSeqId> {
    struct Found(Vec<InstrSeqId>);
    impl Visitor<'_> for Found {
        fn start_instr_seq(&mut self, sequence: &InstrSeq) {
            self.0.push(sequence.id());
        }
    }
    let mut found = Found(Vec::new());
    ir::dfs_in_order(&mut found, function, function.entry_block());
    found.0
}

pub fn instructions(function: &LocalFunction) -> impl Iterator<Item = &Instr> {
    sequences(function).into_iter().flat_map(|sequence| function.block(sequence).instrs.iter().map(|(instr, _)| instr))
}

/// Those that it calls directly.
pub fn callees(function: &Function) -> Vec<FunctionId> {
    let FunctionKind::Local(function) = &function.kind else { return Vec::new() };
    let called = |instr: &Instr| match instr {
        Instr::Call(ir::Call { func }) | Instr::ReturnCall(ir::ReturnCall { func }) => Some(*func),
        _ => None,
    };
    instructions(function).filter_map(called).collect()
}
