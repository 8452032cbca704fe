//! Makes a copy of an instrumented module that logs the operands of its comparisons. It only guides the search.
//!
//! The log lies in the trace memory, after the slots: its length, the context, a count for each site, and entries.

use std::collections::HashSet;

use anyhow::{Context, Result};
use walrus::ir::{self, BinaryOp as Op, Instr, LoadKind, MemArg, StoreKind, UnaryOp};
use walrus::{ExportItem, FunctionBuilder, FunctionId, FunctionKind, LocalId, MemoryId, Module, ValType};
use witness_core::model::{Probes, TRACE_EXPORT};

use super::code::{callees, instructions, parse, sequences};

const CONTEXT_AT: u32 = 4;
const COUNTS_AT: u32 = 8;
const COUNTS: u32 = 8192;
const ENTRIES_AT: u32 = COUNTS_AT + COUNTS;
const ENTRY_BYTES: u32 = 24;
const MAX_ENTRIES: u32 = 2048;
/// A loop must not fill the log.
const MAX_PER_SITE: i32 = 64;
pub const LOG_BYTES: u32 = ENTRIES_AT + MAX_ENTRIES * ENTRY_BYTES;
/// How many calls below measured code comparisons are logged. Unoptimised, `a == b` on slices is five above `memcmp`.
const DEPTH: usize = 6;
const UNINFORMATIVE: [&str; 6] = ["alloc", "free", "panic", "fmt", "printf", "precondition_check"];
/// A site's number holds its [`ComparisonKind`] above these bits.
const SITE_BITS: u32 = 29;
/// Set in the number of a site outside measured code.
const SHARED: u32 = 1 << (SITE_BITS - 1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ComparisonKind {
    Signed32,
    Unsigned32,
    Signed64,
    Unsigned64,
    Float32,
    Float64,
    /// A jump table: its index, and how many entries it has.
    Table,
}

#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    pub site: u32,
    /// How often its site had run before.
    pub nth: u32,
    pub kind: ComparisonKind,
    /// Floats are the bits of an `f64`.
    pub operands: [i128; 2],
}

impl Comparison {
    pub fn floats(&self) -> Option<[f64; 2]> {
        matches!(self.kind, ComparisonKind::Float32 | ComparisonKind::Float64)
            .then(|| self.operands.map(|bits| f64::from_bits(bits as u64)))
    }

    pub fn is_in_measured_code(&self) -> bool {
        self.site & SHARED == 0
    }

    pub fn difference(&self) -> f64 {
        self.floats().map_or((self.operands[0] - self.operands[1]) as f64, |[a, b]| a - b)
    }

    /// How far the difference has moved since `before`. It is exact even where both are huge.
    pub fn moved_since(&self, before: &Self) -> f64 {
        let whole = |[a, b]: [i128; 2]| a - b;
        match self.floats() {
            Some(_) => self.difference() - before.difference(),
            None => (whole(self.operands) - whole(before.operands)) as f64,
        }
    }
}

/// `log` is what follows the slots.
pub fn read(log: &[u8]) -> impl Iterator<Item = Comparison> {
    use ComparisonKind::*;
    let length = log.first_chunk().map_or(0, |word| u32::from_le_bytes(*word) as usize);
    let entries = log.get(ENTRIES_AT as usize..).and_then(|rest| rest.get(..length)).unwrap_or_default();
    entries.as_chunks::<8>().0.as_chunks::<3>().0.iter().map(|&[head, a, b]| {
        let (head, a, b) = (u64::from_le_bytes(head), u64::from_le_bytes(a), u64::from_le_bytes(b));
        let kinds = [Signed32, Unsigned32, Signed64, Unsigned64, Float32, Float64, Table, Table];
        let kind = kinds[(head as u32 >> SITE_BITS) as usize];
        let operands = match kind {
            Signed32 | Signed64 | Table => [a as i64 as i128, b as i64 as i128],
            _ => [a as i128, b as i128],
        };
        Comparison { site: head as u32, nth: (head >> 32) as u32, kind, operands }
    })
}

pub fn add_log(instrumented: &[u8], probes: &Probes) -> Result<Vec<u8>> {
    let mut module = parse(instrumented)?;
    let exported = module.exports.iter().find(|export| export.name == TRACE_EXPORT).map(|export| export.item);
    let memory = exported.and_then(|item| if let ExportItem::Memory(memory) = item { Some(memory) } else { None });
    let log = Log { memory: memory.context("it has no trace memory")?, start: probes.slots };
    let pages = u64::from(probes.slots + LOG_BYTES).div_ceil(1 << 16);
    let trace = module.memories.get_mut(log.memory);
    (trace.initial, trace.maximum) = (pages, Some(pages));

    let is_probe = |instr: &Instr| matches!(instr, Instr::Store(store) if store.memory == log.memory);
    let measured = module.funcs.iter_local().filter(|(_, function)| instructions(function).any(is_probe));
    let measured: HashSet<FunctionId> = measured.map(|(id, _)| id).collect();
    let watched = with_callees(&module, &measured);
    let append = log.define_append(&mut module);
    let mut sites = 0;
    for function in module.funcs.iter_mut().filter(|function| watched.contains(&function.id())) {
        let is_measured = measured.contains(&function.id());
        let FunctionKind::Local(function) = &mut function.kind else { continue };
        let types = [ValType::I32, ValType::I64, ValType::F32, ValType::F64];
        let temps = types.map(|ty| [module.locals.add(ty), module.locals.add(ty)]);
        let mut writer = Writer { log: &log, append, temps, is_measured, sites: &mut sites, out: Vec::new() };
        for sequence in sequences(function) {
            let instrs = &mut function.block_mut(sequence).instrs;
            std::mem::take(instrs).into_iter().for_each(|(instr, _)| writer.copy(instr));
            instrs.extend(writer.out.drain(..).map(|instr| (instr, Default::default())));
        }
    }
    Ok(module.emit_wasm())
}

fn with_callees(module: &Module, measured: &HashSet<FunctionId>) -> HashSet<FunctionId> {
    let (mut all, mut last) = (measured.clone(), Vec::from_iter(measured.iter().copied()));
    let is_informative = |id: FunctionId| {
        module.funcs.get(id).name.as_ref().is_none_or(|name| !UNINFORMATIVE.iter().any(|word| name.contains(word)))
    };
    for _ in 0..DEPTH {
        let next = last.iter().flat_map(|&id| callees(module.funcs.get(id)));
        last = next.filter(|&id| is_informative(id) && all.insert(id)).collect();
    }
    all
}

struct Log {
    memory: MemoryId,
    start: u32,
}

impl Log {
    fn at(&self, offset: u32) -> MemArg {
        MemArg { align: 1, offset: (self.start + offset).into() }
    }

    /// A function of two operands and a site.
    fn define_append(&self, module: &mut Module) -> FunctionId {
        let parameters = [ValType::I64, ValType::I64, ValType::I32];
        let [a, b, site] = parameters.map(|ty| module.locals.add(ty));
        let [counter, count, length] = [ValType::I32; 3].map(|ty| module.locals.add(ty));
        let mut append = FunctionBuilder::new(&mut module.types, &parameters, &[]);
        let (memory, mut body) = (self.memory, append.func_body());
        let (word, wide) = (StoreKind::I32 { atomic: false }, StoreKind::I64 { atomic: false });
        body.local_get(site).i32_const(COUNTS as i32 - 1).binop(Op::I32And).local_tee(counter);
        body.load(memory, LoadKind::I32_8 { kind: ir::ExtendedLoad::ZeroExtend }, self.at(COUNTS_AT));
        body.local_tee(count).i32_const(MAX_PER_SITE).binop(Op::I32GeU);
        body.i32_const(0).load(memory, LoadKind::I32 { atomic: false }, self.at(0));
        body.local_tee(length).i32_const((MAX_ENTRIES * ENTRY_BYTES) as i32).binop(Op::I32GeU);
        body.binop(Op::I32Or).if_else(None, |full| _ = full.return_(), |_| {});
        body.local_get(counter).local_get(count).i32_const(1).binop(Op::I32Add);
        body.store(memory, StoreKind::I32_8 { atomic: false }, self.at(COUNTS_AT));
        for (field, kind, offset) in [(site, word, 0), (count, word, 4), (a, wide, 8), (b, wide, 16)] {
            body.local_get(length).local_get(field).store(memory, kind, self.at(ENTRIES_AT + offset));
        }
        body.i32_const(0).local_get(length).i32_const(ENTRY_BYTES as i32).binop(Op::I32Add);
        body.store(memory, word, self.at(0));
        append.finish(vec![a, b, site], &mut module.funcs)
    }
}

fn kind_of(op: Op) -> Option<ComparisonKind> {
    use Op::*;
    Some(match op {
        I32Eq | I32Ne | I32LtS | I32GtS | I32LeS | I32GeS => ComparisonKind::Signed32,
        I32LtU | I32GtU | I32LeU | I32GeU => ComparisonKind::Unsigned32,
        I64Eq | I64Ne | I64LtS | I64GtS | I64LeS | I64GeS => ComparisonKind::Signed64,
        I64LtU | I64GtU | I64LeU | I64GeU => ComparisonKind::Unsigned64,
        F32Eq | F32Ne | F32Lt | F32Gt | F32Le | F32Ge => ComparisonKind::Float32,
        F64Eq | F64Ne | F64Lt | F64Gt | F64Le | F64Ge => ComparisonKind::Float64,
        _ => return None,
    })
}

/// Copies one function's instructions.
struct Writer<'a> {
    log: &'a Log,
    append: FunctionId,
    /// Two of each numeric type.
    temps: [[LocalId; 2]; 4],
    is_measured: bool,
    sites: &'a mut u32,
    out: Vec<Instr>,
}

fn constant(value: u32) -> Instr {
    ir::Const { value: ir::Value::I32(value as i32) }.into()
}

impl Writer<'_> {
    fn copy(&mut self, instr: Instr) {
        match &instr {
            Instr::Binop(ir::Binop { op }) => kind_of(*op).into_iter().for_each(|kind| self.note(kind, None)),
            Instr::Unop(ir::Unop { op: UnaryOp::I64Eqz }) => self.note(ComparisonKind::Signed64, Some(0)),
            Instr::Unop(ir::Unop { op: UnaryOp::I32Eqz }) | Instr::BrIf(_) | Instr::IfElse(_) | Instr::Select(_)
                if !self.has_left_a_truth() =>
            {
                self.note(ComparisonKind::Signed32, Some(0));
            }
            Instr::BrTable(table) => self.note(ComparisonKind::Table, Some(table.blocks.len() as i64)),
            // So that `memcmp` has other sites for each of its callers.
            Instr::Call(_) if self.is_measured => {
                *self.sites += 1;
                let context = SHARED | self.sites.wrapping_mul(0x9E37_79B1) >> (34 - SITE_BITS);
                let (memory, kind, arg) = (self.log.memory, StoreKind::I32 { atomic: false }, self.log.at(CONTEXT_AT));
                self.out.extend([constant(0), constant(context), ir::Store { memory, kind, arg }.into()]);
            }
            _ => {}
        }
        self.out.push(instr);
    }

    /// Whether the value on the stack is 0 or 1, which says nothing of how near a comparison came.
    fn has_left_a_truth(&self) -> bool {
        let mut before = self.out.iter().rev().filter(|instr| !matches!(instr, Instr::LocalTee(_)));
        match before.next() {
            Some(Instr::Binop(ir::Binop { op: Op::I32And })) => {
                matches!(before.next(), Some(Instr::Const(ir::Const { value: ir::Value::I32(1) })))
            }
            Some(Instr::Binop(ir::Binop { op })) => kind_of(*op).is_some(),
            last => matches!(last, Some(Instr::Unop(ir::Unop { op: UnaryOp::I32Eqz | UnaryOp::I64Eqz }))),
        }
    }

    /// Logs the two values on the stack, or the one and `against`, and leaves the stack as it was.
    fn note(&mut self, kind: ComparisonKind, against: Option<i64>) {
        let (ty, widen): (usize, &[UnaryOp]) = match kind {
            ComparisonKind::Signed32 | ComparisonKind::Table => (0, &[UnaryOp::I64ExtendSI32]),
            ComparisonKind::Unsigned32 => (0, &[UnaryOp::I64ExtendUI32]),
            ComparisonKind::Signed64 | ComparisonKind::Unsigned64 => (1, &[]),
            ComparisonKind::Float32 => (2, &[UnaryOp::F64PromoteF32, UnaryOp::I64ReinterpretF64]),
            ComparisonKind::Float64 => (3, &[UnaryOp::I64ReinterpretF64]),
        };
        let temps = &self.temps[ty][..if against.is_some() { 1 } else { 2 }];
        self.out.extend(temps.iter().rev().map(|&local| Instr::from(ir::LocalSet { local })));
        for &local in temps {
            self.out.push(ir::LocalGet { local }.into());
            self.out.extend(widen.iter().map(|&op| Instr::from(ir::Unop { op })));
        }
        self.out.extend(against.map(|value| Instr::from(ir::Const { value: ir::Value::I64(value) })));
        *self.sites += 1;
        self.out.push(constant((kind as u32) << SITE_BITS | *self.sites));
        if !self.is_measured {
            let (memory, kind, arg) = (self.log.memory, LoadKind::I32 { atomic: false }, self.log.at(CONTEXT_AT));
            self.out.extend([constant(0), ir::Load { memory, kind, arg }.into(), ir::Binop { op: Op::I32Add }.into()]);
        }
        self.out.push(ir::Call { func: self.append }.into());
        self.out.extend(temps.iter().map(|&local| Instr::from(ir::LocalGet { local })));
    }
}
