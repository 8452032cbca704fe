//! The sections of a core module.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use anyhow::{Result, ensure};
use wasmparser::{
    CustomSectionReader, FuncToValidate, FuncValidator, FunctionBody, KnownCustom, Name, Parser, Payload, ValidPayload,
    Validator, ValidatorResources, WasmFeatures,
};
use witness_core::model::EXPORT_PREFIX;

use super::source_map::SourceMap;

witness_outline::index_type! {
    /// A core module, among those of all the binaries that are instrumented together.
    CoreId
}

/// What the `main` that rustc writes for tests calls.
pub const TEST_MAIN: &str = "test::test_main_static";

/// The proposals that can be instrumented. The validator refuses any other by name.
pub fn features() -> WasmFeatures {
    WasmFeatures::default() | WasmFeatures::LEGACY_EXCEPTIONS | WasmFeatures::WIDE_ARITHMETIC
}

#[derive(Default)]
pub struct Module<'a> {
    pub bytes: &'a [u8],
    pub bodies: Vec<Body<'a>>,
    /// The name of each imported function.
    pub imports: Vec<String>,
    pub sections: Vec<Section<'a>>,
    /// The contents of the code section.
    pub code: Range<usize>,
    pub producers: BTreeSet<String>,
    pub counts: Counts,
    /// It stands in for DWARF.
    pub(super) source_map: Option<SourceMap>,
    /// The custom sections of its debug file, which stand in for its own.
    adopted: Option<Vec<(&'a str, &'a [u8])>>,
    /// Demangled, by function index.
    names: HashMap<u32, String>,
    segment_names: HashMap<u32, String>,
}

/// How many of each a module has, with those that it imports.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub types: u32,
    pub functions: u32,
    pub memories: u32,
    pub globals: u32,
}

pub struct Section<'a> {
    /// The name and contents, if it is a custom section.
    pub custom: Option<(&'a str, &'a [u8])>,
    /// With its id and size.
    pub range: Range<usize>,
}

pub struct Body<'a> {
    pub code: FunctionBody<'a>,
    unvalidated: FuncToValidate<ValidatorResources>,
}

impl Body<'_> {
    pub fn index(&self) -> u32 {
        self.unvalidated.index
    }

    /// Whether each of `offsets`, which are in order, is the start of the body or of an instruction.
    pub fn has_instructions_at(&self, mut offsets: impl Iterator<Item = usize>) -> bool {
        let Ok(operators) = self.code.get_operators_reader() else { return false };
        let mut starts = operators.into_iter_with_offsets().map_while(|read| Some(read.ok()?.1)).peekable();
        offsets.all(|offset| {
            while starts.next_if(|&start| start < offset).is_some() {}
            offset == self.code.range().start || starts.peek() == Some(&offset)
        })
    }

    pub fn validator(&self) -> FuncValidator<&ValidatorResources> {
        let FuncToValidate { ref resources, index, ty, features } = self.unvalidated;
        FuncToValidate { resources, index, ty, features }.into_validator(Default::default())
    }
}

impl<'a> Module<'a> {
    /// Validates all but the functions' bodies.
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let mut module = Self { bytes, ..Default::default() };
        let mut validator = Validator::new_with_features(features());
        let mut parser = Parser::new(0);
        parser.set_features(features());
        let mut section_start = super::HEADER_BYTES;
        for payload in parser.parse_all(bytes) {
            let payload = payload?;
            match validator.payload(&payload)? {
                ValidPayload::Func(unvalidated, code) => module.bodies.push(Body { code, unvalidated }),
                ValidPayload::End(all) => {
                    let all = all.as_ref();
                    module.counts = Counts {
                        types: all.core_type_count_in_module(),
                        functions: all.function_count(),
                        memories: all.memory_count(),
                        globals: all.global_count(),
                    };
                }
                _ => {}
            }
            let mut custom = None;
            match &payload {
                Payload::CodeSectionStart { range, .. } => module.code = range.clone(),
                Payload::ImportSection(imports) => {
                    for import in imports.clone().into_imports() {
                        let import = import?;
                        let is_function =
                            matches!(import.ty, wasmparser::TypeRef::Func(_) | wasmparser::TypeRef::FuncExact(_));
                        module.imports.extend(is_function.then(|| format!("{}::{}", import.module, import.name)));
                    }
                }
                Payload::ExportSection(exports) => {
                    for export in exports.clone() {
                        let export = export?;
                        ensure!(
                            !export.name.starts_with(EXPORT_PREFIX),
                            "it is already instrumented; give the module that the compiler wrote"
                        );
                        if export.kind == wasmparser::ExternalKind::Func {
                            module.names.entry(export.index).or_insert_with(|| export.name.to_owned());
                        }
                    }
                }
                Payload::CustomSection(section) => {
                    custom = Some((section.name(), section.data()));
                    // A malformed custom section does not make a module invalid.
                    let _ = module.read_custom(section);
                }
                _ => {}
            }
            if let Some((_, contents)) = payload.as_section() {
                module.sections.push(Section { custom, range: section_start..contents.end });
                section_start = contents.end;
            }
        }
        Ok(module)
    }

    fn read_custom(&mut self, section: &CustomSectionReader) -> wasmparser::Result<()> {
        match section.as_known() {
            KnownCustom::Name(subsections) => {
                for subsection in subsections {
                    let (namings, known) = match subsection? {
                        Name::Function(namings) => (namings, &mut self.names),
                        Name::Data(namings) => (namings, &mut self.segment_names),
                        _ => continue,
                    };
                    for naming in namings {
                        let naming = naming?;
                        known.insert(naming.index, demangle(naming.name));
                    }
                }
            }
            KnownCustom::Producers(fields) => {
                for field in fields {
                    for value in field?.values {
                        let value = value?;
                        self.producers.insert(format!("{} {}", value.name, value.version).trim().to_owned());
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn adopt_custom_sections(&mut self, debug_file: &'a [u8]) -> Result<()> {
        let mut adopted = Vec::new();
        for payload in Parser::new(0).parse_all(debug_file) {
            if let Payload::CustomSection(section) = payload? {
                adopted.push((section.name(), section.data()));
                let _ = self.read_custom(&section);
            }
        }
        self.adopted = Some(adopted);
        Ok(())
    }

    pub fn custom(&self, name: &str) -> Option<&'a [u8]> {
        let is_wanted = |(own, _): &(&str, &[u8])| *own == name;
        let found = match &self.adopted {
            Some(adopted) => adopted.iter().copied().find(is_wanted),
            None => self.sections.iter().filter_map(|section| section.custom).find(is_wanted),
        };
        found.map(|(_, contents)| contents)
    }

    /// Names a function that has no name yet.
    pub fn suggest_name(&mut self, function: u32, name: &str) {
        self.names.entry(function).or_insert_with(|| name.to_owned());
    }

    /// Whether it is a build of Rust tests. Nothing in any other module is test code.
    pub fn is_test_build(&self) -> bool {
        self.names
            .values()
            .any(|name| name == TEST_MAIN || name.starts_with("__wbgt_") || name.starts_with("wasm_bindgen_test::"))
    }

    pub fn is_emscripten(&self) -> bool {
        self.names.values().any(|name| name.trim_start_matches('_').starts_with("emscripten_"))
    }

    /// The features that its compilers say that they used, such as `simd128`.
    pub fn features(&self) -> Vec<String> {
        let mut reader = wasmparser::BinaryReader::new(self.custom("target_features").unwrap_or_default(), 0);
        let count = reader.read_var_u32().unwrap_or(0);
        let listed = (0..count).map_while(|_| reader.read_u8().ok().zip(reader.read_string().ok()));
        let is_plain =
            |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') && name != "llvm";
        listed.filter(|&(sign, name)| sign == b'+' && is_plain(name)).map(|(_, name)| name.to_owned()).collect()
    }

    /// Its name, or else its index.
    pub fn label(&self, function: u32) -> String {
        self.name(function).map_or_else(|| format!("function {function}"), str::to_owned)
    }

    pub fn segment_name(&self, segment: u32) -> Option<&str> {
        self.segment_names.get(&segment).map(String::as_str)
    }

    pub fn name(&self, function: u32) -> Option<&str> {
        self.names.get(&function).map(String::as_str)
    }
}

/// Rust and C++ names as the source has them. Any other name is left alone.
pub fn demangle(name: &str) -> String {
    if let Ok(rust) = rustc_demangle::try_demangle(name) {
        return format!("{rust:#}");
    }
    let cpp = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok()?.demangle().ok()).flatten();
    cpp.unwrap_or_else(|| name.to_owned())
}
