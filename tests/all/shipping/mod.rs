//! Evidence about the file that ships: debug files, the trace from source to object, and scope without positions.

mod builds;
mod debug_files;
mod own_tests;
mod scope;
mod trace;

use serde_json::Value;
use wasmparser::{Parser, Payload};

use crate::support::{Ran, Scratch};

const EVIDENCE: &str = "witness-output/compliance/verdict-evidence";
const ARCHIVE: &str = "witness-output/compliance-evidence.tar.gz";

/// One decision of three conditions, on line 2.
const LEAP_C: &str = "int is_leap(int y) {
    if (y % 4 == 0 && (y % 100 != 0 || y % 400 == 0))
        return 1;
    return 0;
}
";

/// Together they give full MC/DC.
const LEAP_TESTS: &str = r#"test = [
    { name = "common", invoke = "is_leap:2001", expect = 0 },
    { name = "fourth", invoke = "is_leap:2004", expect = 1 },
    { name = "century", invoke = "is_leap:1900", expect = 0 },
    { name = "fourth century", invoke = "is_leap:2000", expect = 1 },
]"#;

fn bytes(project: &Scratch, name: &str) -> Vec<u8> {
    std::fs::read(project.path(name)).unwrap()
}

/// A module with only the sections that `keeps` accepts, given the name of a custom one.
fn with_sections(module: &[u8], keeps: fn(Option<&str>) -> bool) -> Vec<u8> {
    let mut kept = wasm_encoder::Module::new();
    for payload in Parser::new(0).parse_all(module).map(Result::unwrap) {
        let name = if let Payload::CustomSection(section) = &payload { Some(section.name()) } else { None };
        if let Some((id, range)) = payload.as_section().filter(|_| keeps(name)) {
            kept.section(&wasm_encoder::RawSection { id, data: &module[range] });
        }
    }
    kept.finish()
}

fn stripped(module: &[u8]) -> Vec<u8> {
    with_sections(module, |custom| custom.is_none())
}

/// Compiles `source` to `NAME.debug.wasm`, and strips that to `NAME.wasm`.
fn build(project: &Scratch, source: &str, opt: u8, name: &str) {
    let module = bytes(project.compile(source, opt), "m.wasm");
    project.write(&format!("{name}.debug.wasm"), &module).write(&format!("{name}.wasm"), stripped(&module));
}

fn suite(project: &Scratch, config: &str) -> Ran {
    project.write("witness.toml", config).witness(&["suite"])
}

/// With the whole scope.
fn verbose_suite(project: &Scratch, config: &str) -> Ran {
    project.write("witness.toml", config).witness(&["suite", "--verbose"])
}

fn verify(project: &Scratch, flags: &[&str]) -> Ran {
    let key = format!("--public-key={EVIDENCE}/verifying-key.pub");
    project.witness(&[&["verify", ARCHIVE, &key], flags].concat())
}

fn stored(project: &Scratch, verdict: &str, file: &str) -> Value {
    project.json(&format!("{EVIDENCE}/{verdict}/{file}.json"))
}

/// The values of `fields` in each item of a list, joined by spaces.
fn listed(list: &Value, fields: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let row = |item: &Value| fields.iter().map(|field| text(&item[field])).collect::<Vec<_>>().join(" ");
    list.as_array().unwrap().iter().map(row).collect()
}
