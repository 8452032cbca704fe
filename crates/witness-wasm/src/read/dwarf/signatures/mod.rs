//! The parameters and results of the project's own functions, from DWARF.

mod layouts;

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use gimli::{AttributeValue, DwAt, UnitOffset};
pub use layouts::{Field, Layout, LayoutId, Layouts, Parts, Variant};
use witness_core::model::Manifest;

use super::variables::children;
use super::{DebugPath, Entry, Reader, load_from_bytes, units};
use crate::read::demangle;
use crate::read::looks_foreign;

/// How many typedefs, qualifiers or references to other entries are followed.
const MAX_HOPS: usize = 16;
const ADDRESS_OPERATIONS: [u8; 2] = [gimli::DW_OP_addr.0, gimli::DW_OP_addrx.0];

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Bool,
    Integer {
        bits: u32,
        is_signed: bool,
    },
    Char,
    Float {
        is_single: bool,
    },
    /// Each variant's name, as C or C++ writes it, and its value.
    Enum {
        bits: u32,
        variants: Vec<(String, i128)>,
    },
    /// C's `const char *` and its like, with the name of what it points at.
    BytePointer(String),
    Other,
}

#[derive(Clone, Debug)]
pub struct Type {
    pub name: String,
    pub shape: Shape,
    pub bytes: u64,
    /// Only in Rust.
    pub layout: Option<LayoutId>,
}

#[derive(Clone, Debug)]
pub struct Signature {
    /// With its namespaces in C++.
    pub name: String,
    /// In Rust, the modules around it and its `impl`, such as `app::io::{impl#2}::`.
    pub module: String,
    /// As the report names it.
    pub file: String,
    pub line: u32,
    pub is_rust: bool,
    pub is_external: bool,
    pub is_optimised: bool,
    pub parameters: Vec<(String, Type)>,
    pub result: Option<Type>,
}

#[derive(Default)]
pub struct Signatures {
    /// By demangled symbol. `None` where several functions share one.
    by_symbol: BTreeMap<String, Option<Signature>>,
    /// The project has a static variable that may be written to.
    pub has_variables: bool,
    pub layouts: Arc<Layouts>,
}

impl Signatures {
    pub fn read(module: &[u8], manifest: &Manifest) -> Result<Self> {
        let ((dwarf, _), mut all) = (load_from_bytes(module)?, Self::default());
        let mut layouts = Layouts::default();
        for unit in units(&dwarf) {
            let unit = unit?;
            let mut reader = UnitReader { unit: unit.unit_ref(&dwarf), is_rust: false, scopes: HashMap::new() };
            let (functions, variables) = reader.scan()?;
            let mut files = HashMap::new();
            let mut file_of = |entry| {
                let index = reader.number(entry, gimli::DW_AT_decl_file)?;
                files.entry(index).or_insert_with(|| own_file(DebugPath::of(reader.unit, index)?, manifest)).clone()
            };
            all.has_variables |= variables.iter().any(|variable| file_of(variable).is_some());
            for entry in &functions {
                let found = file_of(entry).and_then(|file| reader.signature(entry, file, &mut layouts));
                let Some((symbol, signature)) = found else { continue };
                // Each crate that uses an `#[inline]` function has a copy of it.
                let is_same = |own: &Signature| {
                    own.is_rust
                        && (&own.file, own.line, &own.name) == (&signature.file, signature.line, &signature.name)
                };
                let is_alone = all.by_symbol.get(&symbol).is_none_or(|known| known.as_ref().is_some_and(is_same));
                all.by_symbol.insert(symbol, is_alone.then_some(signature));
                // A macro such as `thread_local!` declares its variable elsewhere.
                all.has_variables |= !variables.is_empty();
            }
        }
        Ok(Self { layouts: Arc::new(layouts), ..all })
    }

    /// Line tables alone describe neither types nor variables.
    pub fn has_types(&self) -> bool {
        self.by_symbol.values().flatten().any(|function| !function.parameters.is_empty() || function.result.is_some())
    }

    pub fn get(&self, symbol: &str) -> Option<&Signature> {
        self.by_symbol.get(symbol)?.as_ref()
    }
}

fn own_file(DebugPath { recorded, .. }: DebugPath, manifest: &Manifest) -> Option<String> {
    let name = manifest.debug_paths.get(&recorded).cloned().unwrap_or(recorded);
    (manifest.inventory.files.iter().any(|file| file.path == name) || !looks_foreign(&name)).then_some(name)
}

struct UnitReader<'u, 'a> {
    unit: gimli::UnitRef<'u, Reader<'a>>,
    is_rust: bool,
    /// In C++, what comes before the name of each function and enum. In Rust, that of each function and type.
    scopes: HashMap<UnitOffset, Rc<str>>,
}

impl<'a> UnitReader<'_, 'a> {
    /// The functions that have code, and the static variables.
    fn scan(&mut self) -> Result<(Vec<Entry<'a>>, Vec<Entry<'a>>)> {
        let (mut functions, mut variables, mut is_cpp) = (Vec::new(), Vec::new(), false);
        let (mut entries, mut around) = (self.unit.unit.entries(), Vec::<(isize, Rc<str>)>::new());
        while let Some(entry) = entries.next_dfs()? {
            around.truncate(around.partition_point(|(depth, _)| *depth < entry.depth()));
            let tag = entry.tag();
            let scope = around.last().map(|(_, path)| Rc::clone(path));
            let is_scoped = matches!(tag, gimli::DW_TAG_subprogram | gimli::DW_TAG_enumeration_type);
            if is_cpp && is_scoped || self.is_rust && (is_scoped || tag == gimli::DW_TAG_structure_type) {
                self.scopes.insert(entry.offset(), scope.clone().unwrap_or_default());
            }
            match tag {
                gimli::DW_TAG_compile_unit => {
                    if let Some(AttributeValue::Language(language)) = entry.attr_value(gimli::DW_AT_language) {
                        self.is_rust = language == gimli::DW_LANG_Rust;
                        is_cpp = language.static_string().is_some_and(|name| name.contains("plus_plus"));
                    }
                }
                // Rust declares the methods of an enum inside it.
                gimli::DW_TAG_namespace
                | gimli::DW_TAG_structure_type
                | gimli::DW_TAG_class_type
                | gimli::DW_TAG_enumeration_type
                    if self.is_rust || is_cpp && tag != gimli::DW_TAG_enumeration_type =>
                {
                    let path = self.name(entry).map(|name| format!("{}{name}::", scope.as_deref().unwrap_or_default()));
                    around.extend(path.map(|path| (entry.depth(), path.into())));
                }
                gimli::DW_TAG_subprogram => {
                    let start = entry.attr_value(gimli::DW_AT_low_pc).map(|start| self.unit.attr_address(start));
                    // The linker gives dropped code 0 or -1.
                    if matches!(start, Some(Ok(Some(1..0xffff_fffe)))) {
                        functions.push(entry.clone());
                    }
                }
                gimli::DW_TAG_variable if self.is_static_variable(entry) => variables.push(entry.clone()),
                _ => {}
            }
        }
        Ok((functions, variables))
    }

    fn is_static_variable(&self, entry: &Entry<'a>) -> bool {
        let location = entry.attr_value(gimli::DW_AT_location).and_then(|value| value.exprloc_value());
        let is_qualifier = |ty: &Entry| matches!(ty.tag(), gimli::DW_TAG_array_type | gimli::DW_TAG_typedef);
        location.is_some_and(|location| location.0.first().is_some_and(|first| ADDRESS_OPERATIONS.contains(first)))
            && self.name(entry).is_some_and(|name| !name.contains("{vtable"))
            && self.types(entry).find(|ty| !is_qualifier(ty)).is_none_or(|ty| ty.tag() != gimli::DW_TAG_const_type)
    }

    fn follow(&self, value: AttributeValue<Reader<'a>>) -> Option<Entry<'a>> {
        if let AttributeValue::UnitRef(offset) = value { self.unit.entry(offset).ok() } else { None }
    }

    /// The entry, and the declarations that it completes.
    fn declarations(&self, entry: &Entry<'a>) -> impl Iterator<Item = Entry<'a>> {
        let earlier = |entry: &Entry<'a>| {
            self.follow(
                entry.attr_value(gimli::DW_AT_specification).or(entry.attr_value(gimli::DW_AT_abstract_origin))?,
            )
        };
        std::iter::successors(Some(entry.clone()), earlier).take(MAX_HOPS)
    }

    fn attribute(&self, entry: &Entry<'a>, name: DwAt) -> Option<AttributeValue<Reader<'a>>> {
        self.declarations(entry).find_map(|entry| entry.attr_value(name))
    }

    fn number(&self, entry: &Entry<'a>, name: DwAt) -> Option<u64> {
        self.declarations(entry).find_map(|entry| entry.attr(name)?.udata_value())
    }

    fn text(&self, entry: &Entry<'a>, name: DwAt) -> Option<String> {
        Some(self.unit.attr_string(self.attribute(entry, name)?).ok()?.to_string_lossy().into_owned())
    }

    fn name(&self, entry: &Entry<'a>) -> Option<String> {
        self.text(entry, gimli::DW_AT_name)
    }

    /// The entry's type, that one's type, and so on.
    fn types(&self, entry: &Entry<'a>) -> impl Iterator<Item = Entry<'a>> {
        let next = |entry: &Entry<'a>| self.follow(self.attribute(entry, gimli::DW_AT_type)?);
        std::iter::successors(next(entry), next).take(MAX_HOPS)
    }

    fn children(&self, entry: &Entry<'a>, tag: gimli::DwTag) -> Vec<Entry<'a>> {
        children(self.unit, entry).into_iter().filter(|child| child.tag() == tag).collect()
    }

    fn signature(&self, function: &Entry<'a>, file: String, layouts: &mut Layouts) -> Option<(String, Signature)> {
        let name = self.name(function)?;
        let symbol = self.text(function, gimli::DW_AT_linkage_name).map_or(name.clone(), |symbol| demangle(&symbol));
        let scope = self.declarations(function).last().and_then(|first| self.scopes.get(&first.offset()));
        let scope = scope.map(ToString::to_string).unwrap_or_default();
        let (name, module) = if self.is_rust { (name, scope) } else { (scope + &name, String::new()) };
        let result = self.type_of(function, layouts);
        let parameter =
            |entry: &Entry<'a>| Some((self.name(entry).unwrap_or("_".to_owned()), self.type_of(entry, layouts)?));
        let has = |name| self.attribute(function, name).is_some();
        let signature = Signature {
            name,
            module,
            file,
            line: self.number(function, gimli::DW_AT_decl_line)? as u32,
            is_rust: self.is_rust,
            is_external: has(gimli::DW_AT_external),
            is_optimised: has(gimli::DW_AT_call_all_calls) || has(gimli::DW_AT_GNU_all_call_sites),
            parameters: self
                .children(function, gimli::DW_TAG_formal_parameter)
                .iter()
                .map(parameter)
                .collect::<Option<_>>()?,
            result,
        };
        Some((symbol, signature))
    }

    fn type_of(&self, entry: &Entry<'a>, layouts: &mut Layouts) -> Option<Type> {
        let ty = self.types(entry).find(|ty| !is_alias(ty))?;
        let (mut name, mut pointers) = (None, String::new());
        for part in self.types(entry) {
            name = self.name(&part);
            if name.is_some() {
                break;
            }
            pointers += if is_alias(&part) { "" } else { "*" };
        }
        let name = format!("{} {pointers}", name.as_deref().unwrap_or("void")).trim().to_owned();
        let bytes = self.number(&ty, gimli::DW_AT_byte_size).unwrap_or(4);
        let shape = match ty.tag() {
            gimli::DW_TAG_base_type => self.scalar(&ty, bytes),
            gimli::DW_TAG_enumeration_type => self.plain_enum(&ty, bytes),
            gimli::DW_TAG_pointer_type if !self.is_rust => self.byte_pointer(&ty),
            _ => None,
        };
        let layout = if self.is_rust { self.layout_of(entry, layouts, 0) } else { None };
        Some(Type { name, shape: shape.unwrap_or(Shape::Other), bytes, layout })
    }

    fn scalar(&self, ty: &Entry<'a>, bytes: u64) -> Option<Shape> {
        let AttributeValue::Encoding(encoding) = ty.attr_value(gimli::DW_AT_encoding)? else { return None };
        let bits = (1..=8).contains(&bytes).then_some(8 * bytes as u32)?;
        Some(match encoding {
            gimli::DW_ATE_boolean => Shape::Bool,
            gimli::DW_ATE_float => Shape::Float { is_single: bytes == 4 },
            gimli::DW_ATE_UTF if self.is_rust => Shape::Char,
            gimli::DW_ATE_signed | gimli::DW_ATE_signed_char => Shape::Integer { bits, is_signed: true },
            gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char => Shape::Integer { bits, is_signed: false },
            _ => return None,
        })
    }

    fn plain_enum(&self, ty: &Entry<'a>, bytes: u64) -> Option<Shape> {
        let own = self.name(ty).map(|name| name + "::").unwrap_or_default();
        let scope = self
            .scopes
            .get(&ty.offset())
            .filter(|_| !self.is_rust)
            .map(|scope| format!("{scope}{own}"))
            .unwrap_or_default();
        let variant = |entry: &Entry<'a>| {
            let value = entry.attr(gimli::DW_AT_const_value)?;
            let value = value.udata_value().map(i128::from).or(value.sdata_value().map(i128::from))?;
            Some((scope.clone() + &self.name(entry)?, value))
        };
        let variants: Vec<_> =
            self.children(ty, gimli::DW_TAG_enumerator).iter().map(variant).collect::<Option<_>>()?;
        (!variants.is_empty() && (1..=8).contains(&bytes)).then(|| Shape::Enum { bits: 8 * bytes as u32, variants })
    }

    fn byte_pointer(&self, pointer: &Entry<'a>) -> Option<Shape> {
        let is_const = self.types(pointer).take_while(is_alias).any(|ty| ty.tag() == gimli::DW_TAG_const_type);
        let name = match self.types(pointer).find(|ty| !is_alias(ty)) {
            Some(ty) => {
                self.name(&ty).filter(|name| ["char", "signed char", "unsigned char"].contains(&name.as_str()))?
            }
            None => "void".to_owned(),
        };
        is_const.then_some(Shape::BytePointer(name))
    }
}

fn is_alias(ty: &Entry) -> bool {
    use gimli::{DW_TAG_const_type, DW_TAG_restrict_type, DW_TAG_typedef, DW_TAG_volatile_type};
    [DW_TAG_typedef, DW_TAG_const_type, DW_TAG_volatile_type, DW_TAG_restrict_type].contains(&ty.tag())
}
