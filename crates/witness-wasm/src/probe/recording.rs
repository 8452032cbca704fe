//! The globals, memory, functions and exports that probes need. They follow the module's own, so no index changes.

use std::collections::BTreeMap;
use std::ops::Range;

use wasm_encoder::{
    ConstExpr, ExportKind, ExportSection, Function, FunctionSection, GlobalSection, GlobalType, MemorySection,
    MemoryType, TypeSection, ValType,
};
use witness_core::model::{
    BRVAL_PREFIX, COUNTER_PREFIX, Probes, ROW_RESET_EXPORT, SWITCH_EXPORT, Storage, TRACE_EXPORT, TRACE_RESET_EXPORT,
};

use super::parking::PLACES;
use crate::read::Counts;

const PAGE_BYTES: u32 = 65_536;
pub const WORD_BITS: u32 = 32;

/// Where a module records.
pub struct Recording<'a> {
    probes: &'a Probes,
    own: Counts,
    /// How many decisions keep their path while an `.await` waits.
    parked: u32,
    /// Functions that set one bit in a range of words, by its start and end.
    setters: BTreeMap<(u32, u32), u32>,
}

/// The entries that each section gains.
#[derive(Default)]
pub struct Additions {
    pub types: TypeSection,
    pub functions: FunctionSection,
    pub memories: MemorySection,
    pub globals: GlobalSection,
    pub exports: ExportSection,
    pub bodies: Vec<Function>,
}

fn words_of(slots: Range<u32>) -> (u32, u32) {
    (slots.start / WORD_BITS, slots.end.div_ceil(WORD_BITS))
}

impl<'a> Recording<'a> {
    /// `chosen` are the ranges of slots of which a probe works out one to set.
    pub fn new(probes: &'a Probes, own: Counts, chosen: impl Iterator<Item = Range<u32>>, parked: u32) -> Self {
        // Globals cannot be indexed, so slots that span several need a function that tries each.
        let spanning =
            chosen.map(words_of).filter(|(start, end)| probes.storage == Storage::Globals && end - start > 1);
        let mut setters: BTreeMap<_, _> = spanning.map(|words| (words, 0)).collect();
        setters.values_mut().zip(own.functions + 1..).for_each(|(setter, index)| *setter = index);
        Self { probes, own, parked, setters }
    }

    /// Absent if the slots are bits of globals.
    pub fn memory(&self) -> Option<u32> {
        (self.probes.storage == Storage::Memory).then_some(self.own.memories)
    }

    /// The global that counts a branch, or else the slot that stands in for it. Branches count from the module's first.
    pub fn counter(&self, branch: u32) -> Result<u32, u32> {
        if self.probes.counters { Ok(self.own.globals + branch) } else { Err(self.probes.taken[branch as usize][1]) }
    }

    /// The global that holds a slot.
    pub fn word(&self, slot: u32) -> u32 {
        self.own.globals + self.probes.counted().len() as u32 + slot / WORD_BITS
    }

    /// The first global of such a decision. They follow the slots'.
    pub fn parking(&self, index: u32) -> u32 {
        self.word(0) + self.probes.words() + index * PLACES
    }

    pub fn has_mutants(&self) -> bool {
        self.probes.has_mutants
    }

    /// The global with the id of the mutant that is on. It comes last.
    pub fn switch(&self) -> u32 {
        self.parking(self.parked)
    }

    pub fn setter(&self, slots: Range<u32>) -> Option<u32> {
        self.setters.get(&words_of(slots)).copied()
    }

    pub fn additions(&self) -> Additions {
        let mut added = Additions::default();
        let counters = self.probes.counted().map(|id| (COUNTER_PREFIX, id, ValType::I64, ConstExpr::i64_const(0)));
        let words = (0..self.probes.words()).map(|word| (BRVAL_PREFIX, word, ValType::I32, ConstExpr::i32_const(0)));
        for (global, (prefix, number, val_type, zero)) in (self.own.globals..).zip(counters.chain(words)) {
            added.globals.global(GlobalType { val_type, mutable: true, shared: false }, &zero);
            added.exports.export(&format!("{prefix}{number}"), ExportKind::Global, global);
        }
        for _ in 0..self.parked * PLACES {
            added
                .globals
                .global(GlobalType { val_type: ValType::I64, mutable: true, shared: false }, &ConstExpr::i64_const(0));
        }
        if let Some(memory) = self.memory() {
            let pages = u64::from(self.probes.slots.div_ceil(PAGE_BYTES).max(1));
            let (memory64, shared, page_size_log2) = (false, false, None);
            added.memories.memory(MemoryType {
                minimum: pages,
                maximum: Some(pages),
                memory64,
                shared,
                page_size_log2,
            });
            added.exports.export(TRACE_EXPORT, ExportKind::Memory, memory);
        }
        added.types.ty().function([], []);
        added.types.ty().function([ValType::I32], []);
        added.functions.function(self.own.types);
        added.bodies.push(self.reset());
        for name in [TRACE_RESET_EXPORT, ROW_RESET_EXPORT] {
            added.exports.export(name, ExportKind::Func, self.own.functions);
        }
        for &(start, end) in self.setters.keys() {
            added.functions.function(self.own.types + 1);
            added.bodies.push(self.set_bit_in(start..end));
        }
        if self.has_mutants() {
            self.add_switch(&mut added);
        }
        added
    }

    fn add_switch(&self, added: &mut Additions) {
        let all_off = ConstExpr::i32_const(-1);
        added.globals.global(GlobalType { val_type: ValType::I32, mutable: true, shared: false }, &all_off);
        added.exports.export(SWITCH_EXPORT, ExportKind::Func, self.own.functions + added.functions.len());
        added.functions.function(self.own.types + 1);
        let mut function = Function::new([]);
        function.instructions().local_get(0).global_set(self.switch()).end();
        added.bodies.push(function);
    }

    fn reset(&self) -> Function {
        let mut function = Function::new([]);
        let mut code = function.instructions();
        if let Some(memory) = self.memory() {
            code.i32_const(0).i32_const(0).i32_const(self.probes.slots as i32).memory_fill(memory);
        }
        for word in 0..self.probes.words() {
            code.i32_const(0).global_set(self.word(word * WORD_BITS));
        }
        code.end();
        function
    }

    /// Its parameter is the slot.
    fn set_bit_in(&self, words: Range<u32>) -> Function {
        let mut function = Function::new([]);
        let mut code = function.instructions();
        for word in words {
            let global = self.word(word * WORD_BITS);
            code.local_get(0).i32_const(WORD_BITS as i32).i32_div_u().i32_const(word as i32).i32_eq();
            code.local_get(0).i32_shl().global_get(global).i32_or().global_set(global);
        }
        code.end();
        function
    }
}
