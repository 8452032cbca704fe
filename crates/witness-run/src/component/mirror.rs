//! Makes a core module keep all that its probes record in one memory, which a tap can lend.
//!
//! The memory holds the trace, a cell for each counter, a cell for each word of a trace kept in
//! globals, and last the address and length of all that.

use std::collections::HashMap;

use anyhow::{Context, Result};
use wasm_encoder::reencode::{Error, Reencode, utils};
use wasm_encoder::{
    CodeSection, ExportKind, ExportSection, Function, FunctionSection, MemArg, MemorySection, MemoryType, Module,
    SectionId, TypeSection, ValType,
};
use wasmparser::types::TypesRef;
use wasmparser::{
    CodeSectionReader, CustomSectionReader, ExportSectionReader, FunctionBody, FunctionSectionReader,
    MemorySectionReader, Operator, Parser, Payload, TypeSectionReader,
};
use witness_core::model::{BRVAL_PREFIX, COUNTER_PREFIX, Probes, Storage, TRACE_EXPORT};

use crate::program::{Reading, in_pages};

pub const MEMORY_EXPORT: &str = "__witness_mirror";
/// `() -> list<u8>`, in the canonical ABI.
pub const VIEW_EXPORT: &str = "__witness_view";

const CELL_BYTES: usize = 8;

fn cell_address(probes: &Probes, cell: usize) -> usize {
    (probes.slots as usize).next_multiple_of(CELL_BYTES) + cell * CELL_BYTES
}

fn view_bytes(probes: &Probes) -> usize {
    cell_address(probes, probes.counted().len() + probes.words() as usize)
}

fn mirror_bytes(probes: &Probes) -> u64 {
    in_pages((view_bytes(probes) + CELL_BYTES) as u64)
}

/// The mirror, and the trace memory whose place it takes.
pub fn memory_bytes(probes: &Probes) -> u64 {
    mirror_bytes(probes) + in_pages(probes.slots.into())
}

pub fn read<'s>(core: usize, probes: &Probes, view: &'s [u8]) -> Reading<'s> {
    let (trace, cells) = view.split_at(cell_address(probes, 0));
    let mut cells = cells.as_chunks::<CELL_BYTES>().0.iter().map(|&cell| u64::from_le_bytes(cell));
    let counts = cells.by_ref().take(probes.counted().len()).collect();
    let trace = match probes.storage {
        Storage::Memory => trace.into(),
        Storage::Globals => probes.trace_from_words(&cells.map(|word| word as u32).collect::<Vec<_>>()).into(),
    };
    Reading { core, trace, counts }
}

pub fn add(bytes: &[u8], probes: &Probes, types: TypesRef) -> Result<Vec<u8>> {
    let mut exported = HashMap::new();
    for payload in Parser::new(0).parse_all(bytes) {
        if let Payload::ExportSection(section) = payload? {
            exported.extend(section.into_iter().flatten().map(|export| (export.name, export.index)));
        }
    }
    let counters = probes.counted().map(|id| (format!("{COUNTER_PREFIX}{id}"), ValType::I64));
    let words = (0..probes.words()).map(|word| (format!("{BRVAL_PREFIX}{word}"), ValType::I32));
    let cells = counters.chain(words).enumerate().map(|(cell, (name, ty))| {
        let global = exported.get(name.as_str()).with_context(|| format!("it does not export `{name}`"))?;
        Ok((*global, (cell_address(probes, cell), ty)))
    });
    let mut mirror = Mirror {
        probes,
        cells: cells.collect::<Result<_>>()?,
        trace: exported.get(TRACE_EXPORT).copied(),
        memory: types.memory_count(),
        view: types.function_count(),
        view_type: types.core_type_count_in_module(),
        has_memory: false,
    };
    let mut module = Module::new();
    mirror.parse_core_module(&mut module, Parser::new(0), bytes)?;
    Ok(module.finish())
}

struct Mirror<'p> {
    probes: &'p Probes,
    /// For each global to mirror, its address and type.
    cells: HashMap<u32, (usize, ValType)>,
    trace: Option<u32>,
    /// The indices of what is added.
    memory: u32,
    view: u32,
    view_type: u32,
    has_memory: bool,
}

impl Mirror<'_> {
    fn at(&self, address: usize) -> MemArg {
        MemArg { offset: address as u64, align: 2, memory_index: self.memory }
    }

    fn define_memory(&mut self, memories: &mut MemorySection) {
        let minimum = mirror_bytes(self.probes) / in_pages(1);
        memories.memory(MemoryType { minimum, maximum: None, memory64: false, shared: false, page_size_log2: None });
        self.has_memory = true;
    }
}

impl Reencode for Mirror<'_> {
    type Error = std::convert::Infallible;

    fn memory_index(&mut self, memory: u32) -> Result<u32, Error> {
        Ok(if self.trace == Some(memory) { self.memory } else { memory })
    }

    fn parse_type_section(&mut self, types: &mut TypeSection, section: TypeSectionReader) -> Result<(), Error> {
        utils::parse_type_section(self, types, section)?;
        types.ty().function([], [ValType::I32]);
        Ok(())
    }

    fn parse_function_section(&mut self, all: &mut FunctionSection, old: FunctionSectionReader) -> Result<(), Error> {
        utils::parse_function_section(self, all, old)?;
        all.function(self.view_type);
        Ok(())
    }

    fn parse_memory_section(&mut self, all: &mut MemorySection, old: MemorySectionReader) -> Result<(), Error> {
        utils::parse_memory_section(self, all, old)?;
        self.define_memory(all);
        Ok(())
    }

    fn intersperse_section_hook(
        &mut self,
        module: &mut Module,
        _after: Option<SectionId>,
        before: Option<SectionId>,
    ) -> Result<(), Error> {
        if !self.has_memory && matches!(before, Some(SectionId::Tag | SectionId::Global | SectionId::Export)) {
            let mut memories = MemorySection::new();
            self.define_memory(&mut memories);
            module.section(&memories);
        }
        Ok(())
    }

    fn parse_export_section(&mut self, all: &mut ExportSection, old: ExportSectionReader) -> Result<(), Error> {
        utils::parse_export_section(self, all, old)?;
        all.export(MEMORY_EXPORT, ExportKind::Memory, self.memory).export(VIEW_EXPORT, ExportKind::Func, self.view);
        Ok(())
    }

    fn parse_code_section(&mut self, code: &mut CodeSection, section: CodeSectionReader) -> Result<(), Error> {
        utils::parse_code_section(self, code, section)?;
        let (mut view, end) = (Function::new([]), view_bytes(self.probes));
        // The list's address, which comes first, stays zero.
        view.instructions().i32_const(0).i32_const(end as i32).i32_store(self.at(end + 4)).i32_const(end as i32).end();
        code.function(&view);
        Ok(())
    }

    fn parse_function_body(&mut self, code: &mut CodeSection, body: FunctionBody) -> Result<(), Error> {
        let mut function = self.new_function_with_parsed_locals(&body)?;
        for operator in body.get_operators_reader()? {
            let operator = operator?;
            function.instruction(&self.instruction(operator.clone())?);
            if let Operator::GlobalSet { global_index } = operator
                && let Some(&(address, ty)) = self.cells.get(&global_index)
            {
                let mut copy = function.instructions();
                copy.i32_const(0).global_get(global_index);
                _ = if ty == ValType::I64 {
                    copy.i64_store(self.at(address))
                } else {
                    copy.i32_store(self.at(address))
                };
            }
        }
        code.function(&function);
        Ok(())
    }

    /// Copied unread, because a malformed name section is no reason to refuse a module.
    fn parse_custom_section(&mut self, module: &mut Module, section: CustomSectionReader) -> Result<(), Error> {
        module.section(&self.custom_section(section)?);
        Ok(())
    }
}
