//! Exports the stages of a C or C++ program, so that its `main` can run apart from its global constructors.

use anyhow::Result;
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{ExportKind, ExportSection, Module, RawSection};
use wasmparser::{Parser, Payload};

use super::names;
use crate::program::Stage;

/// Each stage, its export, and the names that the linker and the C library have for it.
pub const STAGES: [(Stage, &str, &[&str]); 3] = [
    (Stage::Constructors, "__witness_constructors", &["__wasm_call_ctors"]),
    (Stage::Main, "__witness_main", &["__main_void", "__original_main"]),
    (Stage::Destructors, "__witness_destructors", &["__wasm_call_dtors"]),
];

pub fn exported(bytes: &[u8]) -> Result<Vec<u8>> {
    let functions = names::functions(bytes);
    let mut module = Module::new();
    for payload in Parser::new(0).parse_all(bytes) {
        match payload? {
            Payload::ExportSection(section) => {
                let mut exports = ExportSection::new();
                RoundtripReencoder.parse_export_section(&mut exports, section)?;
                for (_, export, known) in STAGES {
                    if let Some(&(_, index)) = functions.iter().find(|(name, _)| known.contains(name)) {
                        exports.export(export, ExportKind::Func, index);
                    }
                }
                module.section(&exports);
            }
            other => {
                if let Some((id, data)) = other.as_section().and_then(|(id, range)| Some((id, bytes.get(range)?))) {
                    module.section(&RawSection { id, data });
                }
            }
        }
    }
    Ok(module.finish())
}
