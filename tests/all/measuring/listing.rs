//! Makes a module with debug information from a listing, so that the analysis can be tested without a compiler.
//!
//! A line of a listing has instructions with commas between them, and may end in `@ TEXT`. They then lie where `TEXT`
//! first starts in the source, or where its `^` is.

use gimli::write::{Address, AttributeValue, Dwarf, EndianVec, LineProgram, LineString, Sections, Unit};
use wasm_encoder::{CustomSection, Section};
use wasmparser::{Parser, Payload};

use crate::support::Scratch;

/// What shows unoptimised code: it makes a stack frame, and reads back a local that it has just set.
const PROLOGUE: &str = "global.get 0, local.set $frame, local.get $frame, drop";

/// An exported function with the parameters `$a` and `$b`, which returns a number.
pub struct Listing<'a> {
    pub name: &'a str,
    pub code: &'a str,
    /// Each file that claims it, with the name of the function there.
    pub described_as: &'a [(&'a str, &'a str)],
}

/// The usual case: one function `f`, in `m.c`.
pub fn one_function(source: &str, code: &str) -> Scratch {
    assembled(&[("m.c", source)], &[Listing { name: "f", code, described_as: &[("m.c", "f")] }])
}

pub fn assembled(sources: &[(&str, &str)], functions: &[Listing]) -> Scratch {
    let scratch = Scratch::new();
    for (name, text) in sources {
        scratch.write(name, text);
    }
    let texts: String = functions.iter().map(Listing::text).collect();
    let mut module =
        wat::parse_str(format!("(module (memory 1) (global (mut i32) (i32.const 1024)) {texts})")).unwrap();
    let mut dwarf = Dwarf::new();
    for (function, body) in functions.iter().zip(bodies(&module)) {
        for &(file, name) in function.described_as {
            let source = sources.iter().find(|(own, _)| *own == file).unwrap().1;
            dwarf.units.add(unit(&scratch.path(file).display().to_string(), source, name, function, &body));
        }
    }
    let mut sections = Sections::new(EndianVec::new(gimli::LittleEndian));
    dwarf.write(&mut sections).unwrap();
    let append = |id: gimli::SectionId, data: &EndianVec<_>| {
        CustomSection { name: id.name().into(), data: data.slice().into() }.append_to(&mut module);
        Ok::<(), ()>(())
    };
    sections.for_each(append).unwrap();
    scratch.write("m.wasm", module);
    scratch
}

impl Listing<'_> {
    /// The instructions of each line, and the text at which they lie.
    fn lines(&self) -> impl Iterator<Item = (Vec<&str>, Option<&str>)> {
        let lines = [PROLOGUE].into_iter().chain(self.code.lines().map(str::trim)).filter(|line| !line.is_empty());
        lines.map(|line| {
            let (instructions, text) = line.split_once(" @ ").map_or((line, None), |(code, text)| (code, Some(text)));
            (instructions.split(',').collect(), text)
        })
    }

    fn text(&self) -> String {
        let (name, code) =
            (self.name, self.lines().flat_map(|(instructions, _)| instructions).collect::<Vec<_>>().join("\n"));
        format!(
            "(func ${name} (export \"{name}\") (param $a i32) (param $b i32) (result i32) (local $frame i32) (local $n i32) {code})"
        )
    }
}

/// Addresses count from the start of the code section.
struct Body {
    start: u64,
    end: u64,
    instructions: Vec<u64>,
}

fn bodies(module: &[u8]) -> Vec<Body> {
    let (mut found, mut section) = (Vec::new(), 0);
    for payload in Parser::new(0).parse_all(module) {
        match payload.unwrap() {
            Payload::CodeSectionStart { range, .. } => section = range.start,
            Payload::CodeSectionEntry(body) => {
                let address = |offset: usize| (offset - section) as u64;
                let offsets = body.get_operators_reader().unwrap().into_iter_with_offsets();
                let instructions = offsets.map(|read| address(read.unwrap().1)).collect();
                found.push(Body { start: address(body.range().start), end: address(body.range().end), instructions });
            }
            _ => {}
        }
    }
    found
}

fn line_and_column(source: &str, text: &str) -> (u64, u64) {
    let start = source.find(&text.replacen('^', "", 1)).unwrap_or_else(|| panic!("the source has no `{text}`"));
    let before = &source[..start + text.find('^').unwrap_or(0)];
    (before.split('\n').count() as u64, before.rsplit('\n').next().unwrap().len() as u64 + 1)
}

fn unit(path: &str, source: &str, name: &str, function: &Listing, body: &Body) -> Unit {
    let encoding = gimli::Encoding { format: gimli::Format::Dwarf32, version: 4, address_size: 4 };
    let string = |text: &str| LineString::String(text.into());
    let mut lines = LineProgram::new(encoding, gimli::LineEncoding::default(), string("/"), None, string(path), None);
    let file = lines.add_file(string(path), lines.default_directory(), None);
    let add_row = |lines: &mut LineProgram, address: u64, (line, column): (u64, u64)| {
        let row = lines.row();
        (row.address_offset, row.file, row.line, row.column) = (address - body.start, file, line, column);
        lines.generate_row();
    };
    let (declared, _) = line_and_column(source, &format!("{name}("));
    lines.begin_sequence(Some(Address::Constant(body.start)));
    add_row(&mut lines, body.start, (declared, 0));
    let mut next = 0;
    for (instructions, text) in function.lines() {
        add_row(&mut lines, body.instructions[next], text.map_or((0, 0), |text| line_and_column(source, text)));
        next += instructions.len();
    }
    lines.end_sequence(body.end - body.start);

    let mut unit = Unit::new(encoding, lines);
    let text = |text: &str| AttributeValue::String(text.into());
    let root = unit.root();
    unit.get_mut(root).set(gimli::DW_AT_producer, text("clang version 19"));
    unit.get_mut(root).set(gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C11));
    unit.get_mut(root).set(gimli::DW_AT_name, text(path));
    let routine = unit.add(root, gimli::DW_TAG_subprogram);
    let routine = unit.get_mut(routine);
    routine.set(gimli::DW_AT_name, text(name));
    routine.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(body.start)));
    routine.set(gimli::DW_AT_high_pc, AttributeValue::Udata(body.end - body.start));
    routine.set(gimli::DW_AT_decl_file, AttributeValue::FileIndex(Some(file)));
    routine.set(gimli::DW_AT_decl_line, AttributeValue::Udata(declared));
    unit
}
