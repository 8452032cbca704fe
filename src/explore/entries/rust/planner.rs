//! Finds a recipe for a type, among the ways in which code outside the type could get a value of it.
//!
//! A struct is written out only if all of its fields are public. Any other comes from its own public constructors,
//! which really run. So no value breaks an invariant that the type keeps.

use std::collections::{BTreeMap, BTreeSet};

use witness_wasm::signatures::{Field, LayoutId, Layouts, Parts, Shape, Signature};

use super::abi::Callee;
use super::items::{Items, Visibility};
use super::recipe::{Buffer, Compound, Constructor, Holder, Kind, Recipe};
use crate::explore::entries::library::domain_of;
use crate::explore::input::Domain;

/// The most elements of a slice or a `Vec`, other than one of bytes.
const MAX_ELEMENTS: usize = 3;
/// A longer array has the same value in all places.
const MAX_ARRAY: u32 = 16;
const MAX_CONSTRUCTORS: usize = 6;
const MAX_DEPTH: usize = 10;
/// The most types that are looked at for one function.
const MAX_STEPS: usize = 2000;
const MAX_WIDTH: usize = 512;
const NANOSECONDS: i128 = 1_000_000_000;

/// The types of Rust's library that can be written out, with what stands before a variant's name or the fields.
const OPEN: [(&str, &str); 6] = [
    ("core::option::Option", ""),
    ("core::result::Result", ""),
    ("core::cmp::Ordering", "core::cmp::Ordering::"),
    ("core::ops::range::Bound", "core::ops::Bound::"),
    ("core::ops::range::Range", "core::ops::Range"),
    ("core::marker::PhantomData", "core::marker::PhantomData"),
];
/// The traits that make a value, by how a symbol names them, and the path and the function that a test writes.
const TRAITS: [(&str, &str, &str); 4] = [
    ("core::default::Default", "Default", "default"),
    ("core::convert::From<", "From<_>", "from"),
    ("core::convert::TryFrom<", "core::convert::TryFrom<_>", "try_from"),
    ("core::str::traits::FromStr", "core::str::FromStr", "from_str"),
];

/// The Rust functions of one test program.
pub struct Program<'a> {
    pub items: &'a Items,
    pub layouts: &'a Layouts,
    /// Those whose sources are in scope. Another may have a type of the same module and name.
    crates: BTreeSet<&'a str>,
    constructors: BTreeMap<LayoutId, Vec<Candidate<'a>>>,
    /// Without an allocator, nothing can be put on the heap.
    has_heap: bool,
}

/// A public function of a type that gives a value of it.
struct Candidate<'a> {
    callee: Callee,
    name: &'a str,
    implemented: Option<&'static str>,
    wrapper: Option<(usize, &'static str)>,
}

pub fn steps_of(module: &str) -> Vec<&str> {
    module.split("::").filter(|step| !step.is_empty()).collect()
}

impl<'a> Program<'a> {
    pub fn new(
        items: &'a Items,
        layouts: &'a Layouts,
        functions: &[(String, &'a Signature, &walrus::Type)],
        has_heap: bool,
    ) -> Self {
        let crates = functions.iter().filter_map(|(_, signature, _)| steps_of(&signature.module).first().copied());
        let mut program = Self { items, layouts, crates: crates.collect(), constructors: BTreeMap::new(), has_heap };
        for (symbol, signature, compiled) in functions {
            if let Some((made, candidate)) = program.constructor(symbol, signature, compiled) {
                program.constructors.entry(made).or_default().push(candidate);
            }
        }
        program
    }

    /// Of a struct or an enum in scope.
    pub fn visibility(&self, id: LayoutId) -> Option<Visibility> {
        let (layout, module) = (&self.layouts[id], steps_of(&self.layouts[id].module));
        self.items
            .visibility(&module, layout.bare_name())
            .filter(|_| module.first().is_some_and(|own| self.crates.contains(own)))
    }

    fn constructor(
        &self,
        symbol: &str,
        signature: &'a Signature,
        compiled: &walrus::Type,
    ) -> Option<(LayoutId, Candidate<'a>)> {
        let result = signature.result.as_ref()?.layout?;
        let (mut made, mut wrapper) = (result, None);
        for (path, holder, unwrap) in [(OPEN[0].0, "Some", ".unwrap()"), (OPEN[1].0, "Ok", ".ok().unwrap()")] {
            if let (true, Parts::Variants { variants, .. }) =
                (self.layouts[result].is(path), &self.layouts[result].parts)
            {
                let index = variants.iter().position(|variant| variant.name == holder)?;
                (made, wrapper) = (variants[index].fields.first()?.layout, Some((index, unwrap)));
            }
        }
        let (visibility, layout) = (self.visibility(made)?, &self.layouts[made]);
        let path = format!("{}{}", layout.module, layout.name);
        let is_for_it = symbol.starts_with(&format!("<{path} as ")) || symbol.contains(&format!(" for {path}>"));
        let implemented =
            TRAITS.iter().find(|(named, _, own)| is_for_it && symbol.contains(named) && signature.name == *own);
        if implemented.is_none() {
            let item = self.items.function(&signature.file, &signature.name, signature.line)?;
            let (owner, None) = item.owner.as_ref()? else { return None };
            let is_own = owner.split('<').next()?.rsplit("::").next() == Some(layout.bare_name());
            let is_public = item.visibility >= visibility && !item.is_hidden;
            if !is_own || !is_public || item.has_self || item.is_extern || item.obstacle.is_some() {
                return None;
            }
        }
        let (callee, implemented) =
            (Callee::new(symbol, signature, compiled, self.layouts)?, implemented.map(|own| own.1));
        Some((made, Candidate { callee, name: &signature.name, implemented, wrapper }))
    }
}

/// Plans the arguments of one function, for a test at the end of its file.
pub struct Planner<'a> {
    program: &'a Program<'a>,
    file: &'a str,
    /// The module of that file.
    here: Vec<&'a str>,
    /// The types that are being planned, outermost first.
    open: Vec<LayoutId>,
    steps: usize,
    /// Some value that a test could write was left out.
    pub is_partial: bool,
}

impl<'a> Planner<'a> {
    pub fn new(program: &'a Program, file: &'a str, here: Vec<&'a str>) -> Self {
        Self { program, file, here, open: Vec::new(), steps: 0, is_partial: false }
    }

    pub fn recipe(&mut self, id: LayoutId) -> Option<Recipe> {
        self.steps += 1;
        let repeats = self.open.iter().filter(|&&own| own == id).count();
        if repeats > 1 || self.open.len() == MAX_DEPTH || self.steps > MAX_STEPS {
            return None;
        }
        self.open.push(id);
        let mut recipe = self.written_out(id);
        // One that takes its own type adds nothing to those that it would rest on.
        if recipe.is_none() && repeats == 0 {
            recipe = self.constructed(id);
        }
        self.open.pop();
        recipe.filter(|recipe| recipe.width <= MAX_WIDTH)
    }

    fn path(&self, id: LayoutId) -> Option<String> {
        let layout = &self.program.layouts[id];
        self.program.visibility(id)?;
        self.program.items.path(self.file, &self.here, &steps_of(&layout.module), layout.bare_name())
    }

    /// How a test writes a struct, by its own name, or a variant. `None` if that is for the type's own code alone.
    fn literal(&self, id: LayoutId, variant: Option<&str>, fields: &[Field]) -> Option<String> {
        let layout = &self.program.layouts[id];
        if let Some((_, start)) = OPEN.iter().find(|(path, _)| layout.is(path)) {
            return Some(format!("{start}{}", variant.unwrap_or_default()));
        }
        if layout.module.is_empty() {
            return layout.name.starts_with('(').then(String::new);
        }
        let name = layout.bare_name();
        let has_body = self.program.items.open(&steps_of(&layout.module), name, variant.unwrap_or(name))?;
        let variant = variant.map(|variant| format!("::{variant}")).unwrap_or_default();
        Some(format!("{}{variant}{}", self.path(id)?, if has_body && fields.is_empty() { " {}" } else { "" }))
    }

    fn written_out(&mut self, id: LayoutId) -> Option<Recipe> {
        let layout = &self.program.layouts[id];
        let holder = self.holder(id);
        match &layout.parts {
            Parts::Scalar(shape) => Some(Recipe::new(id, Kind::Scalar(shape.clone()), domain_of(shape), Vec::new())),
            Parts::Pointer(target) => Some(Recipe::new(id, Kind::Pointer(holder?), None, vec![self.recipe(*target)?])),
            &Parts::Array(element, count) => {
                let part = self.recipe(element)?;
                match part.kind {
                    _ if count <= MAX_ARRAY => Some(Recipe::new(id, Kind::Array, None, vec![part; count as usize])),
                    Kind::Scalar(_) => Some(Recipe::new(id, Kind::Repeat(count), None, vec![part])),
                    _ => None,
                }
            }
            Parts::Fields(_) if holder.is_some() => self.buffer(id, holder?),
            Parts::Fields(fields) if layout.is("core::time::Duration") => self.duration(id, fields),
            Parts::Fields(fields) => self.compound(id, self.literal(id, None, fields)?, fields, None),
            Parts::Variants { tag, variants } => {
                let mut options = Vec::new();
                for variant in variants {
                    let path = self.literal(id, Some(&variant.name), &variant.fields);
                    options.extend(
                        path.and_then(|path| self.compound(id, path, &variant.fields, tag.clone().zip(variant.tag))),
                    );
                }
                self.is_partial |= options.len() < variants.len();
                Recipe::choice(id, options)
            }
            Parts::Unknown => None,
        }
    }

    fn holder(&self, id: LayoutId) -> Option<Holder> {
        let layout = &self.program.layouts[id];
        let is_box = layout.name.starts_with("alloc::boxed::Box<") && layout.name.ends_with("alloc::alloc::Global>");
        if is_box || layout.is("alloc::vec::Vec") || layout.is("alloc::string::String") {
            self.program.has_heap.then_some(Holder::Owned)
        } else if layout.name.starts_with("&mut ") {
            Some(Holder::Mutable)
        } else {
            layout.name.starts_with('&').then_some(Holder::Shared)
        }
    }

    /// The nearest field of this name, at any depth: its offset and its type.
    fn field(&self, id: LayoutId, name: &str, depth: usize) -> Option<(u32, LayoutId)> {
        let Parts::Fields(fields) = &self.program.layouts[id].parts else { return None };
        let inside = |own: &Field| {
            let (offset, layout) = self.field(own.layout, name, depth.checked_sub(1)?)?;
            Some((offset.checked_add(own.offset)?, layout))
        };
        let own = fields.iter().find(|own| own.name == name);
        own.map(|own| (own.offset, own.layout)).or_else(|| fields.iter().find_map(inside))
    }

    fn buffer(&mut self, id: LayoutId, holder: Holder) -> Option<Recipe> {
        let (layouts, at) = (self.program.layouts, |name| self.field(id, name, MAX_DEPTH));
        let layout = &layouts[id];
        let is_text = layout.is("alloc::string::String")
            || layout.name == "&str"
            || layout.name.contains("Box<str,") && layout.module.is_empty();
        let is_slice = ["&[", "&mut [", "alloc::boxed::Box<["].iter().any(|start| layout.name.starts_with(start));
        let (buffer, element) = match at("data_ptr") {
            Some((address, pointer)) if layout.module.is_empty() && (is_text || is_slice) => {
                let Parts::Pointer(element) = layouts[pointer].parts else { return None };
                (Buffer { holder, address, length: at("length")?.0, capacity: None }, Some(element))
            }
            _ if layout.module.is_empty() => return None,
            _ => (
                Buffer { holder, address: at("ptr")?.0, length: at("len")?.0, capacity: Some(at("cap")?.0) },
                layout.argument,
            ),
        };
        if is_text {
            return Some(Recipe::new(id, Kind::Bytes(buffer), Some(Domain::Text { may_hold_nul: true }), Vec::new()));
        }
        if layouts[element?].name == "u8" {
            return Some(Recipe::new(id, Kind::Bytes(buffer), Some(Domain::Bytes), Vec::new()));
        }
        // One whose elements cannot be made can still be empty.
        let parts = self.recipe(element?).map(|part| vec![part; MAX_ELEMENTS]).unwrap_or_default();
        Some(Recipe::new(id, Kind::List(buffer), Some(Domain::below(parts.len() + 1)), parts))
    }

    fn compound(
        &mut self,
        id: LayoutId,
        path: String,
        fields: &[Field],
        tag: Option<(std::ops::Range<u32>, u64)>,
    ) -> Option<Recipe> {
        let parts = fields.iter().map(|field| self.recipe(field.layout)).collect::<Option<_>>()?;
        let names = fields.iter().map(|field| field.name.clone()).filter(|name| !name.starts_with("__")).collect();
        let offsets = fields.iter().map(|field| field.offset).collect();
        Some(Recipe::new(id, Kind::Compound(Compound { path, names, offsets, tag }), None, parts))
    }

    /// `Duration::new` is inlined or dropped, and keeps such arguments as they are.
    fn duration(&mut self, id: LayoutId, fields: &[Field]) -> Option<Recipe> {
        let [seconds, nanoseconds] = fields else { return None };
        let (shape, below_one) =
            (Shape::Integer { bits: 32, is_signed: false }, Domain::Integer { min: 0, max: NANOSECONDS - 1 });
        let parts = vec![
            self.recipe(seconds.layout)?,
            Recipe::new(nanoseconds.layout, Kind::Scalar(shape), Some(below_one), Vec::new()),
        ];
        let (path, offsets) = ("core::time::Duration::new".to_owned(), vec![seconds.offset, nanoseconds.offset]);
        Some(Recipe::new(id, Kind::Compound(Compound { path, names: Vec::new(), offsets, tag: None }), None, parts))
    }

    fn constructed(&mut self, id: LayoutId) -> Option<Recipe> {
        let (own, mut options) = (self.path(id)?, Vec::new());
        for Candidate { callee, name, implemented, wrapper } in self.program.constructors.get(&id)? {
            let parts: Option<Vec<Recipe>> = callee.parameters.iter().map(|&(ty, _)| self.recipe(ty)).collect();
            let Some(parts) = parts else { continue };
            let is_overloaded = implemented.is_some_and(|own| own.ends_with("<_>"));
            if is_overloaded && !parts.iter().all(|part| self.tells_its_type(part)) {
                continue;
            }
            let path = implemented.map_or(format!("{own}::{name}"), |path| format!("<{own} as {path}>::{name}"));
            let constructor = Constructor { callee: callee.clone(), path, is_overloaded, wrapper: *wrapper };
            options.push(Recipe::new(id, Kind::Call(Box::new(constructor)), None, parts));
        }
        options.sort_by_key(|option| option.width);
        options.truncate(MAX_CONSTRUCTORS);
        Recipe::choice(id, options)
    }

    /// Whether its text has one type, whatever it is passed to.
    fn tells_its_type(&self, recipe: &Recipe) -> bool {
        match recipe.kind {
            Kind::Scalar(_) | Kind::Bytes(Buffer { holder: Holder::Shared, .. }) => true,
            _ => {
                !self.program.layouts[recipe.layout].name.contains('<')
                    && self.program.visibility(recipe.layout).is_some()
            }
        }
    }
}
