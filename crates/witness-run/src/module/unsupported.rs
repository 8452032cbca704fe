//! Notes when a module is refused something by its own standard library, which does not ask the host.
//!
//! Rust's has one constant error for all that WASI lacks, such as processes and sockets. The code that takes it up sets a
//! global, and so does the C library's `pthread_create`, which can only fail.

use std::borrow::Cow;

use anyhow::Result;
use memchr::memmem;
use rayon::prelude::*;
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{CodeSection, ConstExpr, ExportKind, ExportSection, GlobalSection, GlobalType, InstructionSink};
use wasm_encoder::{RawSection, ValType};
use wasmparser::{DataKind, FunctionBody, Operator, Parser, Payload, TypeRef};

use super::names;

pub const EXPORT: &str = "__witness_unsupported";
const MESSAGE: &str = "operation not supported on this platform";

/// Each active data segment, with its address.
struct Data<'a>(Vec<(u32, &'a [u8])>);

impl Data<'_> {
    fn addresses_of(&self, bytes: &[u8]) -> Vec<u32> {
        let within = |&(start, data): &(u32, &[u8])| {
            memmem::find_iter(data, bytes).map(|at| start.wrapping_add(at as u32)).collect::<Vec<_>>()
        };
        self.0.iter().flat_map(within).collect()
    }

    /// Those of the error's description, and of each ready-made `io::Error`: a tag, and then the first address.
    fn addresses_of_the_error(&self) -> Vec<u32> {
        let mut found = Vec::new();
        for text in self.addresses_of(MESSAGE.as_bytes()) {
            for description in self.addresses_of([text, MESSAGE.len() as u32].map(u32::to_le_bytes).as_flattened()) {
                found.push(description);
                let errors = self.addresses_of(&description.to_le_bytes());
                found.extend(errors.into_iter().filter(|at| at % 4 == 0).flat_map(|at| [at.wrapping_sub(4), at]));
            }
        }
        found
    }
}

/// Where the instructions start that use one of `addresses`.
fn uses(body: &FunctionBody, addresses: &[u32]) -> Result<Vec<usize>> {
    let mut found = Vec::new();
    for read in body.get_operators_reader()?.into_iter_with_offsets() {
        let (operator, start) = read?;
        let address = match operator {
            Operator::I32Const { value } => value as u32,
            Operator::I64Const { value } => (value >> 32) as u32,
            Operator::I32Load { memarg } | Operator::I64Load { memarg } => memarg.offset as u32,
            _ => continue,
        };
        if addresses.contains(&address) {
            found.push(start);
        }
    }
    Ok(found)
}

pub fn watched(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    let threads = names::functions(bytes).into_iter().find(|(name, _)| *name == "pthread_create").map(|own| own.1);
    if threads.is_none() && memmem::find(bytes, MESSAGE.as_bytes()).is_none() {
        return Ok(bytes.into());
    }
    let payloads = Parser::new(0).parse_all(bytes).collect::<wasmparser::Result<Vec<_>>>()?;
    let (mut data, mut bodies, mut imported, mut own_globals) = (Data(Vec::new()), Vec::new(), Vec::new(), None);
    for payload in &payloads {
        match payload {
            Payload::ImportSection(all) => imported.extend(all.clone().into_imports().flatten().map(|it| it.ty)),
            Payload::GlobalSection(all) => own_globals = Some(all.count()),
            Payload::CodeSectionEntry(body) => bodies.push(body),
            Payload::DataSection(all) => {
                for segment in all.clone().into_iter().flatten() {
                    if let DataKind::Active { offset_expr, .. } = segment.kind
                        && let Operator::I32Const { value } = offset_expr.get_operators_reader().read()?
                    {
                        data.0.push((value as u32, segment.data));
                    }
                }
            }
            _ => {}
        }
    }
    // Compiled code has at least its stack pointer.
    let Some(own_globals) = own_globals else { return Ok(bytes.into()) };
    let count = |is_kind: fn(&&TypeRef) -> bool| imported.iter().filter(is_kind).count() as u32;
    let flag = count(|ty| matches!(ty, TypeRef::Global(_))) + own_globals;

    let addresses = data.addresses_of_the_error();
    let places = bodies.par_iter().map(|body| uses(body, &addresses)).collect::<Result<Vec<_>>>()?;
    let mut code = CodeSection::new();
    for (index, (body, mut places)) in (count(|ty| matches!(ty, TypeRef::Func(_)))..).zip(bodies.iter().zip(places)) {
        if Some(index) == threads {
            places = vec![body.get_operators_reader()?.original_position()];
        }
        let (mut out, mut copied) = (Vec::new(), body.range().start);
        for place in places {
            out.extend(&bytes[std::mem::replace(&mut copied, place)..place]);
            InstructionSink::new(&mut out).i32_const(1).global_set(flag);
        }
        out.extend(&bytes[copied..body.range().end]);
        code.raw(&out);
    }

    let mut module = wasm_encoder::Module::new();
    for payload in &payloads {
        match payload {
            Payload::GlobalSection(all) => {
                let mut globals = GlobalSection::new();
                RoundtripReencoder.parse_global_section(&mut globals, all.clone())?;
                let kind = GlobalType { val_type: ValType::I32, mutable: true, shared: false };
                module.section(globals.global(kind, &ConstExpr::i32_const(0)))
            }
            Payload::ExportSection(all) => {
                let mut exports = ExportSection::new();
                RoundtripReencoder.parse_export_section(&mut exports, all.clone())?;
                module.section(exports.export(EXPORT, ExportKind::Global, flag))
            }
            Payload::CodeSectionStart { .. } => module.section(&code),
            other => match other.as_section() {
                Some((id, range)) => module.section(&RawSection { id, data: &bytes[range] }),
                None => continue,
            },
        };
    }
    Ok(module.finish().into())
}
