//! The globals, memory and exports that probes need, and each probe's instructions.

use std::collections::HashMap;
use std::ops::Range;

use walrus::ir::{self, BinaryOp, Instr, MemArg, UnaryOp, Value};
use walrus::{ConstExpr, FunctionBuilder, FunctionId, GlobalId, LocalId, MemoryId, Module, ValType};
use witness_core::model::{
    BRVAL_PREFIX, COUNTER_PREFIX, Probes, ROW_RESET_EXPORT, Storage, TRACE_EXPORT, TRACE_RESET_EXPORT,
};

use super::{Bound, Holds, Probe, Sum, Truth};

const PAGE_BYTES: u32 = 65_536;
const WORD_BITS: u32 = 32;

/// Where a module records.
pub struct Recording {
    /// Absent if the slots are bits of `words`.
    memory: Option<MemoryId>,
    words: Vec<GlobalId>,
    /// By branch, from the module's first. Empty if a slot stands in for each.
    counters: Vec<GlobalId>,
    taken_slots: Vec<u32>,
    /// Functions that set one bit in a range of `words`.
    setters: HashMap<Range<u32>, FunctionId>,
}

/// Writes the probes of one function.
pub struct Emitter<'a> {
    pub recording: &'a Recording,
    pub first_slot: u32,
    pub first_branch: u32,
    pub temps: Vec<LocalId>,
    pub wide_temps: Vec<LocalId>,
}

fn constant(value: u32) -> Instr {
    ir::Const { value: Value::I32(value as i32) }.into()
}

fn binary(op: BinaryOp) -> Instr {
    ir::Binop { op }.into()
}

fn words_of(slots: Range<u32>) -> Range<u32> {
    slots.start / WORD_BITS..slots.end.div_ceil(WORD_BITS)
}

impl Recording {
    pub fn add_to(module: &mut Module, probes: &Probes) -> Self {
        let mut global = |name: String, ty: ValType, zero: Value| {
            let global = module.globals.add_local(ty, true, false, ConstExpr::Value(zero));
            module.exports.add(&name, global);
            global
        };
        let counted = probes.branches.clone().filter(|_| probes.counters);
        let counters = counted.map(|id| global(format!("{COUNTER_PREFIX}{id}"), ValType::I64, Value::I64(0))).collect();
        let words: Vec<GlobalId> = (0..probes.words())
            .map(|word| global(format!("{BRVAL_PREFIX}{word}"), ValType::I32, Value::I32(0)))
            .collect();

        let mut reset = FunctionBuilder::new(&mut module.types, &[], &[]);
        let memory = (probes.storage == Storage::Memory).then(|| {
            let pages = u64::from(probes.slots.div_ceil(PAGE_BYTES).max(1));
            let memory = module.memories.add_local(false, false, pages, Some(pages), None);
            module.exports.add(TRACE_EXPORT, memory);
            reset.func_body().i32_const(0).i32_const(0).i32_const(probes.slots as i32).memory_fill(memory);
            memory
        });
        for &word in &words {
            reset.func_body().i32_const(0).global_set(word);
        }
        let reset = reset.finish(Vec::new(), &mut module.funcs);
        module.exports.add(TRACE_RESET_EXPORT, reset);
        module.exports.add(ROW_RESET_EXPORT, reset);
        let taken_slots = probes.taken.iter().map(|[_, slot]| *slot).collect();
        Self { memory, words, counters, taken_slots, setters: HashMap::new() }
    }

    /// Globals cannot be indexed, so slots that span several need a function that tries each.
    pub fn prepare(&mut self, module: &mut Module, slots: Range<u32>) {
        let words = words_of(slots);
        if self.memory.is_some() || words.len() == 1 || self.setters.contains_key(&words) {
            return;
        }
        let slot = module.locals.add(ValType::I32);
        let mut setter = FunctionBuilder::new(&mut module.types, &[ValType::I32], &[]);
        for index in words.clone() {
            let word = self.words[index as usize];
            let mut body = setter.func_body();
            body.local_get(slot)
                .i32_const(WORD_BITS as i32)
                .binop(BinaryOp::I32DivU)
                .i32_const(index as i32)
                .binop(BinaryOp::I32Eq);
            body.local_get(slot).binop(BinaryOp::I32Shl).global_get(word).binop(BinaryOp::I32Or).global_set(word);
        }
        self.setters.insert(words, setter.finish(vec![slot], &mut module.funcs));
    }
}

impl Emitter<'_> {
    pub fn probe(&self, probe: &Probe, out: &mut Vec<Instr>) {
        match probe {
            Probe::Keep(temp) => out.push(ir::LocalTee { local: self.temps[*temp as usize] }.into()),
            Probe::KeepWide(temp) => out.push(ir::LocalTee { local: self.wide_temps[*temp as usize] }.into()),
            Probe::Mark(slot) => self.set_slot(self.first_slot + slot, None, out),
            Probe::MarkWay(slot) => self.set_slot(*slot, None, out),
            Probe::MarkIf { slot, bounds, temp } => {
                out.push(constant(1));
                for bound in bounds {
                    self.bound(bound, out);
                    out.push(binary(BinaryOp::I32And));
                }
                out.push(ir::LocalSet { local: self.temps[*temp as usize] }.into());
                self.set_slot(
                    self.first_slot + slot,
                    Some(Truth { temp: *temp, holds: Holds::ZeroOrOne, negated: false }),
                    out,
                );
            }
            Probe::Count(branch) => match self.counter(*branch) {
                Ok(counter) => add_to_counter(counter, [ir::Const { value: Value::I64(1) }.into()], out),
                Err(slot) => self.set_slot(slot, None, out),
            },
            Probe::CountIf(branch, truth) => match self.counter(*branch) {
                Ok(counter) => {
                    let mut amount = Vec::new();
                    self.truth(*truth, &mut amount);
                    amount.push(ir::Unop { op: UnaryOp::I64ExtendUI32 }.into());
                    add_to_counter(counter, amount, out);
                }
                Err(slot) => self.set_slot(slot, Some(*truth), out),
            },
            Probe::Advance(number, temp) => {
                self.sum(number, number.constant, out);
                out.push(ir::LocalSet { local: self.temps[*temp as usize] }.into());
            }
            Probe::Finish { number, first, count } => self.finish(number, self.first_slot + first, *count, out),
        }
    }

    /// For a probe that was run in advance: what saves the state before it, and what puts that back.
    pub fn undo(&self, probe: &Probe, saved: LocalId) -> (Vec<Instr>, Vec<Instr>) {
        let slot = match *probe {
            Probe::Mark(slot) => self.first_slot + slot,
            Probe::MarkWay(slot) => slot,
            Probe::Count(branch) => match self.counter(branch) {
                Ok(counter) => {
                    let mut restore = Vec::new();
                    add_to_counter(counter, [ir::Const { value: Value::I64(-1) }.into()], &mut restore);
                    return (Vec::new(), restore);
                }
                Err(slot) => slot,
            },
            _ => unreachable!("a branch on a reference is a decision by itself, with fixed slots"),
        };
        let [set, get]: [Instr; 2] = [ir::LocalSet { local: saved }.into(), ir::LocalGet { local: saved }.into()];
        match self.recording.memory {
            Some(memory) => (vec![constant(0), load(memory, slot), set], vec![constant(0), get, store(memory, slot)]),
            None => {
                let global = self.word(slot);
                (vec![ir::GlobalGet { global }.into(), set], vec![get, ir::GlobalSet { global }.into()])
            }
        }
    }

    /// The branch's counter, or else the slot that stands in for it.
    fn counter(&self, branch: u32) -> Result<GlobalId, u32> {
        let index = (self.first_branch + branch) as usize;
        self.recording.counters.get(index).copied().ok_or_else(|| self.recording.taken_slots[index])
    }

    fn word(&self, slot: u32) -> GlobalId {
        self.recording.words[(slot / WORD_BITS) as usize]
    }

    fn set_slot(&self, slot: u32, only_if: Option<Truth>, out: &mut Vec<Instr>) {
        match (self.recording.memory, only_if) {
            (Some(memory), None) => out.extend([constant(0), constant(1), store(memory, slot)]),
            (Some(memory), Some(truth)) => {
                out.extend([constant(0), constant(0), load(memory, slot)]);
                self.truth(truth, out);
                out.extend([binary(BinaryOp::I32Or), store(memory, slot)]);
            }
            (None, None) => or_into(self.word(slot), [constant(1 << (slot % WORD_BITS))], out),
            (None, Some(truth)) => {
                self.truth(truth, out);
                or_into(self.word(slot), [constant(slot), binary(BinaryOp::I32Shl)], out);
            }
        }
    }

    fn finish(&self, number: &Sum, first: u32, count: u32, out: &mut Vec<Instr>) {
        if let Some(memory) = self.recording.memory {
            self.sum(number, 0, out);
            return out.extend([constant(1), store(memory, first + number.constant)]);
        }
        let setter = self.recording.setters.get(&words_of(first..first + count));
        out.extend(setter.is_none().then(|| constant(1)));
        self.sum(number, first + number.constant, out);
        match setter {
            Some(&func) => out.push(ir::Call { func }.into()),
            // A shift takes its distance modulo 32.
            None => or_into(self.word(first), [binary(BinaryOp::I32Shl)], out),
        }
    }

    /// Pushes `base` plus the parts of `sum` that are not constant.
    fn sum(&self, sum: &Sum, base: u32, out: &mut Vec<Instr>) {
        out.push(constant(base));
        if let Some(temp) = sum.temp {
            out.extend([ir::LocalGet { local: self.temps[temp as usize] }.into(), binary(BinaryOp::I32Add)]);
        }
        for &(truth, weight) in &sum.terms {
            self.truth(truth, out);
            if weight > 1 {
                out.extend([constant(weight), binary(BinaryOp::I32Mul)]);
            }
            out.push(binary(BinaryOp::I32Add));
        }
    }

    fn bound(&self, &Bound { temp, is_wide, mask, low, high }: &Bound, out: &mut Vec<Instr>) {
        let wide = |value: u64| Instr::from(ir::Const { value: Value::I64(value as i64) });
        out.push(ir::LocalGet { local: if is_wide { &self.wide_temps } else { &self.temps }[temp as usize] }.into());
        out.extend((!is_wide).then(|| ir::Unop { op: UnaryOp::I64ExtendUI32 }.into()));
        out.extend([
            wide(mask),
            binary(BinaryOp::I64And),
            wide(low),
            binary(BinaryOp::I64Sub),
            wide(high - low),
            binary(BinaryOp::I64LeU),
        ]);
    }

    fn truth(&self, Truth { temp, holds, negated }: Truth, out: &mut Vec<Instr>) {
        out.push(ir::LocalGet { local: self.temps[temp as usize] }.into());
        match holds {
            Holds::InLowestBit => out.extend([constant(1), binary(BinaryOp::I32And)]),
            Holds::UnlessZero if !negated => out.extend([constant(0), binary(BinaryOp::I32Ne)]),
            _ => {}
        }
        out.extend(negated.then(|| ir::Unop { op: UnaryOp::I32Eqz }.into()));
    }
}

fn add_to_counter(global: GlobalId, amount: impl IntoIterator<Item = Instr>, out: &mut Vec<Instr>) {
    out.push(ir::GlobalGet { global }.into());
    out.extend(amount);
    out.extend([binary(BinaryOp::I64Add), ir::GlobalSet { global }.into()]);
}

fn or_into(global: GlobalId, bits: impl IntoIterator<Item = Instr>, out: &mut Vec<Instr>) {
    out.extend(bits);
    out.extend([ir::GlobalGet { global }.into(), binary(BinaryOp::I32Or), ir::GlobalSet { global }.into()]);
}

fn load(memory: MemoryId, slot: u32) -> Instr {
    ir::Load {
        memory,
        kind: ir::LoadKind::I32_8 { kind: ir::ExtendedLoad::ZeroExtend },
        arg: MemArg { align: 1, offset: slot.into() },
    }
    .into()
}

fn store(memory: MemoryId, slot: u32) -> Instr {
    ir::Store { memory, kind: ir::StoreKind::I32_8 { atomic: false }, arg: MemArg { align: 1, offset: slot.into() } }
        .into()
}
