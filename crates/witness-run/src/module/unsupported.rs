//! Notes when a module is refused something by its own standard library, which does not ask the host.
//!
//! Rust's has one constant error for all that WASI lacks, such as processes and sockets. The code that takes it up sets a
//! global, and so does the C library's `pthread_create`, which can only fail. A Rust test whose `getenv` finds nothing
//! sets another.

use std::borrow::Cow;

use anyhow::Result;
use memchr::memmem;
use rayon::prelude::*;
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{BlockType, CodeSection, ConstExpr, ExportKind, ExportSection, GlobalSection, GlobalType};
use wasm_encoder::{InstructionSink, MemArg, RawSection, ValType};
use wasmparser::{DataKind, FunctionBody, Operator, Parser, Payload, TypeRef};

use super::names;

pub const UNSUPPORTED: &str = "__witness_unsupported";
pub const NO_VARIABLE: &str = "__witness_no_variable";
/// Rust calls a test, or `main`, through a function that has this in its name.
const TEST_CALLER: &str = "rust_begin_short_backtrace";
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

/// A place where code is added.
#[derive(Clone, Copy)]
enum Watch {
    Unsupported,
    /// What the test runner asked for before the test does not count.
    TestBegins,
    BeforeGetenv,
    AfterGetenv,
}

impl Watch {
    /// How many globals that code uses. The two that are exported come first.
    const GLOBALS: u32 = 4;

    fn write(self, code: &mut InstructionSink, first_global: u32) {
        let [unsupported, no_variable, name, found] = [0, 1, 2, 3].map(|offset| first_global + offset);
        match self {
            Self::Unsupported => code.i32_const(1).global_set(unsupported),
            Self::TestBegins => code.i32_const(0).global_set(no_variable),
            Self::BeforeGetenv => code.global_set(name).global_get(name),
            Self::AfterGetenv => {
                code.global_set(found).global_get(found).i32_eqz().if_(BlockType::Empty);
                // A panic itself asks for `RUST_BACKTRACE`.
                code.global_get(name).i32_load(MemArg { offset: 0, align: 0, memory_index: 0 });
                code.i32_const(i32::from_le_bytes(*b"RUST")).i32_ne();
                code.global_get(no_variable).i32_or().global_set(no_variable).end().global_get(found)
            }
        };
    }
}

/// The places around each instruction that uses one of `addresses`, or calls `getenv`.
fn watches(body: &FunctionBody, addresses: &[u32], getenv: Option<u32>) -> Result<Vec<(usize, Watch)>> {
    let (mut found, mut reader) = (Vec::new(), body.get_operators_reader()?);
    while !reader.eof() {
        let (operator, start) = reader.read_with_offset()?;
        let address = match operator {
            Operator::I32Const { value } => value as u32,
            Operator::I64Const { value } => (value >> 32) as u32,
            Operator::I32Load { memarg } | Operator::I64Load { memarg } if memarg.memory == 0 => memarg.offset as u32,
            Operator::Call { function_index } if Some(function_index) == getenv => {
                found.extend([(start, Watch::BeforeGetenv), (reader.original_position(), Watch::AfterGetenv)]);
                continue;
            }
            _ => continue,
        };
        if addresses.contains(&address) {
            found.push((start, Watch::Unsupported));
        }
    }
    Ok(found)
}

pub fn watched(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    let names = names::functions(bytes);
    let named = |wanted: &str| names.iter().find(|(name, _)| *name == wanted).map(|own| own.1);
    let test_callers: Vec<u32> = names.iter().filter(|(name, _)| name.contains(TEST_CALLER)).map(|own| own.1).collect();
    let (threads, getenv) = (named("pthread_create"), named("getenv").filter(|_| !test_callers.is_empty()));
    if threads.is_none() && getenv.is_none() && memmem::find(bytes, MESSAGE.as_bytes()).is_none() {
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
    let first_global = count(|ty| matches!(ty, TypeRef::Global(_))) + own_globals;

    let addresses = data.addresses_of_the_error();
    let places = bodies.par_iter().map(|body| watches(body, &addresses, getenv)).collect::<Result<Vec<_>>>()?;
    let mut code = CodeSection::new();
    for (index, (body, mut places)) in (count(|ty| matches!(ty, TypeRef::Func(_)))..).zip(bodies.iter().zip(places)) {
        let start = body.get_operators_reader()?.original_position();
        if Some(index) == threads {
            places.insert(0, (start, Watch::Unsupported));
        } else if test_callers.contains(&index) {
            places.insert(0, (start, Watch::TestBegins));
        }
        let (mut out, mut copied) = (Vec::new(), body.range().start);
        for (place, watch) in places {
            out.extend(&bytes[std::mem::replace(&mut copied, place)..place]);
            watch.write(&mut InstructionSink::new(&mut out), first_global);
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
                for _ in 0..Watch::GLOBALS {
                    globals.global(kind, &ConstExpr::i32_const(0));
                }
                module.section(&globals)
            }
            Payload::ExportSection(all) => {
                let mut exports = ExportSection::new();
                RoundtripReencoder.parse_export_section(&mut exports, all.clone())?;
                exports.export(UNSUPPORTED, ExportKind::Global, first_global);
                module.section(exports.export(NO_VARIABLE, ExportKind::Global, first_global + 1))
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
