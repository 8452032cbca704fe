//! The lines at which a build has code, by which a shipped build is held against its source verdict.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use wasmparser::{Parser, Payload};
use witness_core::model::Manifest;
use witness_wasm::LineTable;

/// By measured file. `debug` is the file with a stripped module's positions. A source map gives none.
pub fn read(originals: &[Vec<u8>], debug: Option<&Vec<u8>>, manifest: &Manifest) -> BTreeMap<String, BTreeSet<u32>> {
    let mut modules = Vec::new();
    for bytes in debug.map_or(originals, std::slice::from_ref) {
        match Parser::is_component(bytes) {
            true => modules.extend(witness_wasm::core_modules(bytes).unwrap_or_default()),
            false => modules.push(bytes.as_slice()),
        }
    }
    // A debug file may have no code section of its own.
    let longest = originals.iter().map(Vec::len).max().unwrap_or(0);
    let places_in = |module: &&[u8]| {
        let Ok(table) = LineTable::read(module, manifest) else { return BTreeSet::new() };
        let offsets = 0..end_of_code(module).unwrap_or(longest + module.len());
        offsets.filter_map(|offset| table.place(offset)).collect::<BTreeSet<_>>().into_iter().cloned().collect()
    };
    let measured: BTreeSet<&str> = manifest.inventory.files.iter().map(|file| file.path.as_str()).collect();
    let mut lines: BTreeMap<String, BTreeSet<u32>> = BTreeMap::new();
    for (file, line) in modules.par_iter().map(places_in).collect::<Vec<_>>().into_iter().flatten() {
        if measured.contains(&*file) {
            lines.entry(file.to_string()).or_default().extend(u32::try_from(line));
        }
    }
    lines
}

fn end_of_code(module: &[u8]) -> Option<usize> {
    Parser::new(0).parse_all(module).map_while(Result::ok).find_map(|payload| match payload {
        Payload::CodeSectionStart { range, .. } => Some(range.end),
        _ => None,
    })
}
