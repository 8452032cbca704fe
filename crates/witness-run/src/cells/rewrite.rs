//! Writes the copy of a module. All that it gains comes last, so no index changes.

use std::collections::HashMap;

use anyhow::{Context, Result};
use rayon::prelude::*;
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{
    CodeSection, ExportKind, ExportSection, Function, FunctionSection, GlobalSection, InstructionSink, MemArg,
    MemorySection, MemoryType, RawSection, TypeSection, ValType,
};
use wasmparser::{FunctionBody, GlobalSectionReader, Parser, Payload, TypeRef};
use witness_core::model::{BRVAL_PREFIX, COUNTER_PREFIX, Probes, TRACE_EXPORT, TRACE_RESET_EXPORT};

use super::accesses::{Access, Recording};
use super::{Cells, RESET_EXPORT, VIEW_EXPORT, WORD_BYTES};
use crate::program::in_pages;

/// What the copy needs to know of the module.
#[derive(Default)]
struct Original<'a> {
    imports: Vec<TypeRef>,
    exports: HashMap<&'a str, u32>,
    types: u32,
    memories: Vec<MemoryType>,
    bodies: Vec<FunctionBody<'a>>,
}

/// The copy exports its cells as the trace memory.
pub fn add(bytes: &[u8], probes: &Probes) -> Result<(Vec<u8>, Cells)> {
    let payloads = Parser::new(0).parse_all(bytes).collect::<wasmparser::Result<Vec<_>>>()?;
    let original = Original::of(&payloads)?;
    let (recording, mut cells) = (original.recording(probes)?, Cells::new(probes));
    let mut code = cells.rewrite(bytes, &original.bodies, &recording)?;
    code.function(&cells.view(recording.memory));
    code.function(&cells.reset(recording.memory, original.export(TRACE_RESET_EXPORT)?));
    let view = original.imported(|ty| matches!(ty, TypeRef::Func(_))) + original.bodies.len() as u32;

    let mut memories = Some(original.memories_with(&cells, recording.memory));
    let mut module = wasm_encoder::Module::new();
    for payload in payloads {
        // A module need not have memories, but it has exports.
        if matches!(payload, Payload::TagSection(_) | Payload::GlobalSection(_) | Payload::ExportSection(_)) {
            memories.take().inspect(|memories| _ = module.section(memories));
        }
        match payload {
            Payload::TypeSection(all) => {
                let mut types = TypeSection::new();
                RoundtripReencoder.parse_type_section(&mut types, all)?;
                types.ty().function([], [ValType::I32]);
                types.ty().function([], []);
                module.section(&types)
            }
            Payload::FunctionSection(all) => {
                let mut functions = FunctionSection::new();
                RoundtripReencoder.parse_function_section(&mut functions, all)?;
                module.section(functions.function(original.types).function(original.types + 1))
            }
            Payload::MemorySection(_) => continue,
            Payload::GlobalSection(all) => module.section(&original.needed_globals(all, &recording)?),
            Payload::ExportSection(all) => {
                let mut exports = ExportSection::new();
                let is_kept = |name: &str| !name.starts_with(COUNTER_PREFIX) && name != TRACE_EXPORT;
                for export in all.into_iter().flatten().filter(|export| is_kept(export.name)) {
                    RoundtripReencoder.parse_export(&mut exports, export)?;
                }
                exports.export(TRACE_EXPORT, ExportKind::Memory, recording.memory);
                exports.export(VIEW_EXPORT, ExportKind::Func, view);
                module.section(exports.export(RESET_EXPORT, ExportKind::Func, view + 1))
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

impl<'a> Original<'a> {
    fn of(payloads: &[Payload<'a>]) -> Result<Self> {
        let mut found = Self::default();
        for payload in payloads {
            match payload {
                Payload::TypeSection(all) => {
                    found.types = all.clone().into_iter().flatten().map(|group| group.types().len() as u32).sum();
                }
                Payload::ImportSection(all) => {
                    found.imports.extend(all.clone().into_imports().flatten().map(|it| it.ty))
                }
                Payload::MemorySection(all) => {
                    for memory in all.clone() {
                        found.memories.push(RoundtripReencoder.memory_type(memory?)?);
                    }
                }
                Payload::ExportSection(all) => {
                    found.exports.extend(all.clone().into_iter().flatten().map(|it| (it.name, it.index)));
                }
                Payload::CodeSectionEntry(body) => found.bodies.push(body.clone()),
                _ => {}
            }
        }
        Ok(found)
    }

    fn export(&self, name: &str) -> Result<u32> {
        self.exports.get(name).copied().with_context(|| format!("it does not export `{name}`"))
    }

    fn imported(&self, is_kind: fn(&&TypeRef) -> bool) -> u32 {
        self.imports.iter().filter(is_kind).count() as u32
    }

    fn first_memory(&self) -> u32 {
        self.imported(|ty| matches!(ty, TypeRef::Memory(_)))
    }

    fn recording(&self, probes: &Probes) -> Result<Recording> {
        let globals = |prefix: &str, numbers: std::ops::Range<u32>| -> Result<HashMap<u32, usize>> {
            numbers.enumerate().map(|(index, number)| Ok((self.export(&format!("{prefix}{number}"))?, index))).collect()
        };
        Ok(Recording {
            memory: self.export(TRACE_EXPORT).unwrap_or(self.first_memory() + self.memories.len() as u32),
            counters: globals(COUNTER_PREFIX, probes.counted())?,
            words: globals(BRVAL_PREFIX, 0..probes.words())?,
        })
    }

    /// With that of the cells at `index`, which may be a new one.
    fn memories_with(&self, cells: &Cells, index: u32) -> MemorySection {
        let pages = cells.bytes() / in_pages(1);
        let own =
            MemoryType { minimum: pages, maximum: Some(pages), memory64: false, shared: false, page_size_log2: None };
        let (mut section, index) = (MemorySection::new(), index.saturating_sub(self.first_memory()) as usize);
        for at in 0..self.memories.len().max(index + 1) {
            section.memory(self.memories.get(at).copied().filter(|_| at != index).unwrap_or(own));
        }
        section
    }

    /// The counters that come last can go, since no other global then changes its index.
    fn needed_globals(&self, all: GlobalSectionReader, recording: &Recording) -> Result<GlobalSection> {
        let (mut globals, first) = (GlobalSection::new(), self.imported(|ty| matches!(ty, TypeRef::Global(_))));
        let last_kept = (0..all.count()).rfind(|own| !recording.counters.contains_key(&(first + own)));
        for global in all.into_iter().take(last_kept.map_or(0, |last| last as usize + 1)) {
            RoundtripReencoder.parse_global(&mut globals, global?)?;
        }
        Ok(globals)
    }
}

fn cell(memory_index: u32, address: usize) -> MemArg {
    MemArg { offset: address as u64, align: 2, memory_index }
}

impl Cells {
    fn rewrite(&mut self, bytes: &[u8], bodies: &[FunctionBody], recording: &Recording) -> Result<CodeSection> {
        let slots = self.slots as u64;
        let accesses = bodies.par_iter().map(|body| recording.accesses(body, slots)).collect::<Result<Vec<_>>>()?;
        let mut writes = vec![0; self.counters];
        for (_, access) in accesses.iter().flatten() {
            if let Access::Set(counter) = access {
                writes[*counter] += 1;
            }
        }
        let cell = |address: usize| cell(recording.memory, address);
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
                    Access::WordSet(global, word) => {
                        _ = sink.i32_const(0).global_get(global).i32_store(cell(self.word_at(word)))
                    }
                    Access::Mark(slot, Some(counter)) if writes[counter] == 1 => self.shown.push((counter, slot)),
                    Access::Mark(slot, _) => {
                        sink.i32_const(0).i32_const(1).i32_store(cell(self.end()));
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

    fn view(&self, memory: u32) -> Function {
        let (mut view, end) = (Function::new([]), self.end() as i32);
        // The list's address, which comes first, stays zero.
        view.instructions().i32_const(0).i32_const(end).i32_store(cell(memory, self.end() + WORD_BYTES));
        view.instructions().i32_const(end).end();
        view
    }

    /// `clear_trace` is the module's own function.
    fn reset(&self, memory: u32, clear_trace: u32) -> Function {
        let [now, before, marks, end] =
            [self.counter_at(0), self.counter_at(self.counters), self.mark_at(0), self.end()].map(|at| at as i32);
        let mut reset = Function::new([]);
        let mut code = reset.instructions();
        code.call(clear_trace);
        code.i32_const(before).i32_const(now).i32_const(before - now).memory_copy(memory, memory);
        code.i32_const(marks).i32_const(0).i32_const(end - marks).memory_fill(memory).end();
        reset
    }
}
