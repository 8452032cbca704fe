//! Turns a module's start function into an export. If it traps, there is then still an instance to read.

use std::borrow::Cow;

use anyhow::Result;
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{ExportKind, ExportSection, Module, RawSection};
use wasmparser::{Parser, Payload};

pub const EXPORT: &str = "__witness_start";

pub fn deferred(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    let payloads = || Parser::new(0).parse_all(bytes);
    let start = payloads().map_while(Result::ok).find_map(|payload| match payload {
        Payload::StartSection { func, .. } => Some(func),
        _ => None,
    });
    let Some(start) = start else { return Ok(bytes.into()) };
    let (mut module, mut exports) = (Module::new(), ExportSection::new());
    for payload in payloads() {
        match payload? {
            // The start section comes next.
            Payload::ExportSection(section) => RoundtripReencoder.parse_export_section(&mut exports, section)?,
            Payload::StartSection { .. } => _ = module.section(exports.export(EXPORT, ExportKind::Func, start)),
            other => {
                if let Some((id, data)) = other.as_section().and_then(|(id, range)| Some((id, bytes.get(range)?))) {
                    module.section(&RawSection { id, data });
                }
            }
        }
    }
    Ok(module.finish().into())
}
