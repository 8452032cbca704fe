//! Makes a copy of a module whose probes cost less. It records the same, in cells that follow the trace.
//!
//! Counters move there from their globals, so that compiled code needs one base address and an instance has less to set
//! up. A slot that is set outright gets a word, which takes one instruction where a byte takes two. One that is set
//! right after a counter needs no instruction, since the counter shows it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use anyhow::{Context, Result};
use rayon::prelude::*;
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{CodeSection, ExportSection, GlobalSection, InstructionSink, MemArg, MemorySection, RawSection};
use wasmparser::{FunctionBody, Operator, Parser, Payload, TypeRef};
use witness_core::model::{COUNTER_PREFIX, Probes, TRACE_EXPORT};

use crate::program::in_pages;

const MARK_BYTES: usize = 4;
const COUNTER_BYTES: usize = 8;

/// The memory holds the trace, the counters, what they were when the row began, and the marks.
pub struct Cells {
    slots: usize,
    counters: usize,
    /// The slot of each mark.
    marks: Vec<u32>,
    /// Counters, each with a slot that is set whenever it counts.
    shown: Vec<(usize, u32)>,
}

/// Where the module records, by the indices that its code uses.
struct Recording {
    memory: u32,
    /// The counter of each global.
    counters: HashMap<u32, usize>,
}

/// Instructions to replace. Counters are numbered from the module's first.
enum Access {
    Get(usize),
    Set(usize),
    /// With the counter that has just gone up by one, if any has.
    Mark(u32, Option<usize>),
}

impl Cells {
    pub fn bytes(&self) -> u64 {
        in_pages(self.mark_at(self.marks.len()) as u64)
    }

    /// Starts a new row. The counters go on.
    pub fn reset(&self, memory: &mut [u8]) {
        memory[..self.slots].fill(0);
        memory.copy_within(self.counter_at(0)..self.counter_at(self.counters), self.counter_at(self.counters));
        memory[self.mark_at(0)..].fill(0);
    }

    /// The trace and the counts that the module itself would have.
    pub fn read<'m>(&self, memory: &'m mut [u8]) -> (&'m [u8], Vec<u64>) {
        let (trace, cells) = memory.split_at_mut(self.counter_at(0));
        let (counters, marks) = cells.split_at(2 * self.counters * COUNTER_BYTES);
        let (now, before) = counters.as_chunks::<COUNTER_BYTES>().0.split_at(self.counters);
        let marked = self.marks.iter().zip(marks.as_chunks::<MARK_BYTES>().0).filter(|(_, mark)| mark[0] != 0);
        let shown = self.shown.iter().filter(|&&(counter, _)| now[counter] != before[counter]);
        marked.map(|(slot, _)| slot).chain(shown.map(|(_, slot)| slot)).for_each(|&slot| trace[slot as usize] = 1);
        (trace, now.iter().copied().map(u64::from_le_bytes).collect())
    }

    fn counter_at(&self, counter: usize) -> usize {
        self.slots.next_multiple_of(COUNTER_BYTES) + counter * COUNTER_BYTES
    }

    fn mark_at(&self, mark: usize) -> usize {
        self.counter_at(2 * self.counters) + mark * MARK_BYTES
    }

    fn rewrite(&mut self, bytes: &[u8], bodies: &[FunctionBody], recording: &Recording) -> Result<CodeSection> {
        let slots = self.slots as u64;
        let accesses = bodies.par_iter().map(|body| recording.accesses(body, slots)).collect::<Result<Vec<_>>>()?;
        let mut writes = vec![0; self.counters];
        for (_, access) in accesses.iter().flatten() {
            if let Access::Set(counter) = access {
                writes[*counter] += 1;
            }
        }
        let cell = |address: usize| MemArg { offset: address as u64, align: 2, memory_index: recording.memory };
        let (mut code, mut out) = (CodeSection::new(), Vec::new());
        for (body, accesses) in bodies.iter().zip(accesses) {
            let mut copied = body.range().start;
            for (range, access) in accesses {
                out.extend(&bytes[std::mem::replace(&mut copied, range.end)..range.start]);
                let mut sink = InstructionSink::new(&mut out);
                match access {
                    // A probe always sets the counter that it gets, so the first address is for that.
                    Access::Get(counter) => _ = sink.i32_const(0).i32_const(0).i64_load(cell(self.counter_at(counter))),
                    Access::Set(counter) => _ = sink.i64_store(cell(self.counter_at(counter))),
                    Access::Mark(slot, Some(counter)) if writes[counter] == 1 => self.shown.push((counter, slot)),
                    Access::Mark(slot, _) => {
                        sink.i32_const(0).i32_const(1).i32_store(cell(self.mark_at(self.marks.len())));
                        self.marks.push(slot);
                    }
                }
            }
            out.extend(&bytes[copied..body.range().end]);
            code.raw(&out);
            out.clear();
        }
        Ok(code)
    }
}

impl Recording {
    fn accesses(&self, body: &FunctionBody, slots: u64) -> Result<Vec<(Range<usize>, Access)>> {
        use Operator::*;
        let (mut found, mut operators) = (Vec::new(), body.get_operators_reader()?);
        // The last three instructions, and where each starts.
        let mut recent = [(Nop, 0), (Nop, 0), (Nop, 0)];
        // The counter that went up last, and where that probe or the marks after it end.
        let mut counted = None;
        // A probe that reads a slot may put it back later, so that slot stays a byte.
        let mut read = HashSet::new();
        while !operators.eof() {
            let (operator, start) = operators.read_with_offset()?;
            let end = operators.original_position();
            match (&recent, &operator) {
                (_, GlobalGet { global_index }) if let Some(&counter) = self.counters.get(global_index) => {
                    found.push((start..end, Access::Get(counter)));
                }
                (before, GlobalSet { global_index }) if let Some(&counter) = self.counters.get(global_index) => {
                    found.push((start..end, Access::Set(counter)));
                    let adds_one = matches!(before, [(GlobalGet { global_index: own }, _), (I64Const { value: 1 }, _), (I64Add, _)] if own == global_index);
                    counted = adds_one.then_some((counter, end));
                }
                (_, I32Load8U { memarg }) if memarg.memory == self.memory => _ = read.insert(memarg.offset),
                (&[_, (I32Const { value: 0 }, first), (I32Const { value: 1 }, _)], I32Store8 { memarg })
                    if memarg.memory == self.memory && memarg.offset < slots && !read.contains(&memarg.offset) =>
                {
                    counted = counted.filter(|&(_, until)| until == first).map(|(counter, _)| (counter, end));
                    found.push((first..end, Access::Mark(memarg.offset as u32, counted.map(|(counter, _)| counter))));
                }
                _ => {}
            }
            recent.rotate_left(1);
            recent[2] = (operator, start);
        }
        Ok(found)
    }
}

/// The module must keep its slots in a memory.
pub fn add(bytes: &[u8], probes: &Probes) -> Result<(Vec<u8>, Cells)> {
    let payloads = Parser::new(0).parse_all(bytes).collect::<wasmparser::Result<Vec<_>>>()?;
    let (mut exported, mut bodies, mut imported) = (HashMap::new(), Vec::new(), Vec::new());
    for payload in &payloads {
        match payload {
            Payload::ImportSection(all) => imported.extend(all.clone().into_imports().flatten().map(|it| it.ty)),
            Payload::ExportSection(all) => {
                exported.extend(all.clone().into_iter().flatten().map(|it| (it.name, it.index)))
            }
            Payload::CodeSectionEntry(body) => bodies.push(body.clone()),
            _ => {}
        }
    }
    let index = |name: &str| exported.get(name).copied().with_context(|| format!("it does not export `{name}`"));
    let counter = |(counter, id)| Ok((index(&format!("{COUNTER_PREFIX}{id}"))?, counter));
    let counters = probes.counted().enumerate().map(counter).collect::<Result<_>>()?;
    let recording = Recording { memory: index(TRACE_EXPORT)?, counters };
    let (slots, counters) = (probes.slots as usize, probes.counted().len());
    let mut cells = Cells { slots, counters, marks: Vec::new(), shown: Vec::new() };
    let code = cells.rewrite(bytes, &bodies, &recording)?;

    let first = |is_kind: fn(&&TypeRef) -> bool| imported.iter().filter(is_kind).count() as u32;
    let mut module = wasm_encoder::Module::new();
    for payload in payloads {
        match payload {
            Payload::MemorySection(all) => {
                let (mut memories, pages) = (MemorySection::new(), cells.bytes() / in_pages(1));
                for (index, memory) in (first(|ty| matches!(ty, TypeRef::Memory(_)))..).zip(all) {
                    let own = RoundtripReencoder.memory_type(memory?)?;
                    let grown = wasm_encoder::MemoryType { minimum: pages, maximum: Some(pages), ..own };
                    memories.memory(if index == recording.memory { grown } else { own });
                }
                module.section(&memories)
            }
            // The counters that come last can go, since no other global then changes its index.
            Payload::GlobalSection(all) => {
                let (mut globals, start) = (GlobalSection::new(), first(|ty| matches!(ty, TypeRef::Global(_))));
                let last_kept = (0..all.count()).rfind(|own| !recording.counters.contains_key(&(start + own)));
                for global in all.into_iter().take(last_kept.map_or(0, |last| last as usize + 1)) {
                    RoundtripReencoder.parse_global(&mut globals, global?)?;
                }
                module.section(&globals)
            }
            Payload::ExportSection(all) => {
                let mut exports = ExportSection::new();
                for export in all.into_iter().flatten().filter(|export| !export.name.starts_with(COUNTER_PREFIX)) {
                    RoundtripReencoder.parse_export(&mut exports, export)?;
                }
                module.section(&exports)
            }
            Payload::CodeSectionStart { .. } => module.section(&code),
            other => match other.as_section() {
                Some((id, range)) => module.section(&RawSection { id, data: &bytes[range] }),
                None => continue,
            },
        };
    }
    Ok((module.finish(), cells))
}
