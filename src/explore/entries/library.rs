//! Calls a function that a test program holds and does not export, and writes that call in Rust or C.

use anyhow::{Context, Result};
use walrus::ir::Value as Constant;
use walrus::{ConstExpr, ExportItem, GlobalKind, Module, ValType};

use super::rust_names::Spelling;
use crate::explore::code::parse;
use crate::explore::input::{Domain, Value};
use witness_wasm::demangle;
use witness_wasm::signatures::{Shape, Signature, Type};

/// The top of the stack is set aside for strings and slices. It starts with room for a result.
const ARENA_BYTES: usize = 8192;
pub const RESULT_BYTES: usize = 1024;
const STACK_POINTER: &str = "__stack_pointer";
/// A command runs these from `_start`, which is not called.
pub const CONSTRUCTORS: &str = "__wasm_call_ctors";

pub struct Function {
    pub signature: Signature,
    /// As a test writes it.
    pub path: String,
    parameters: Vec<Parameter>,
    /// Its first Wasm parameter is where the result goes.
    returns_in_memory: bool,
}

struct Parameter {
    shape: Shape,
    /// What comes before a variant's name.
    scope: String,
    /// A length follows the address.
    has_length: bool,
}

pub fn domain_of(shape: &Shape) -> Option<Domain> {
    Some(match shape {
        Shape::Bool => Domain::BOOL,
        &Shape::Integer { bits, is_signed } => Domain::integer(bits, is_signed),
        Shape::Char => Domain::Char,
        &Shape::Float { is_single } => Domain::Float { is_single },
        Shape::Enum { variants, .. } => {
            let values: std::collections::BTreeSet<i128> = variants.iter().map(|(_, value)| *value).collect();
            Domain::OneOf(values.into_iter().collect())
        }
        _ => return None,
    })
}

pub fn wasm_type(shape: &Shape) -> ValType {
    match shape {
        Shape::Integer { bits: 64, .. } | Shape::Enum { bits: 64, .. } => ValType::I64,
        Shape::Float { is_single: true } => ValType::F32,
        Shape::Float { .. } => ValType::F64,
        _ => ValType::I32,
    }
}

pub fn cannot_make(name: &str, ty: &Type) -> String {
    format!("witness cannot make a valid `{:.80}` for its parameter `{name}`", ty.name)
}

fn is_length((name, ty): &(String, Type)) -> bool {
    let is_named_so =
        name == "n" || ["len", "size", "count", "bytes"].iter().any(|word| name.to_lowercase().contains(word));
    matches!(ty.shape, Shape::Integer { bits: 32, .. }) && (is_named_so || ty.name == "size_t")
}

impl Function {
    /// `compiled` is its Wasm type. The error says why it cannot be called.
    pub fn new(
        signature: &Signature,
        spelling: Spelling,
        compiled: &walrus::Type,
    ) -> Result<(Self, Vec<Domain>), String> {
        let (mut parameters, mut domains, mut lowered) = (Vec::new(), Vec::new(), Vec::new());
        let mut rest = signature.parameters.iter().enumerate().peekable();
        while let Some((index, (name, ty))) = rest.next() {
            let written = spelling.types.get(index);
            let has_length = match &ty.shape {
                Shape::BytePointer(_) => rest.next_if(|(_, next)| is_length(next)).is_some(),
                shape => matches!(shape, Shape::Str | Shape::Slice),
            };
            domains.push(match &ty.shape {
                Shape::Str => Domain::Text { may_hold_nul: true },
                _ if has_length => Domain::Bytes,
                Shape::BytePointer(to) if to == "char" => Domain::Text { may_hold_nul: false },
                shape => domain_of(shape).ok_or_else(|| cannot_make(name, ty))?,
            });
            lowered.extend([wasm_type(&ty.shape)].into_iter().chain(has_length.then_some(ValType::I32)));
            let scope = written.map(|ty| format!("{ty}::")).unwrap_or_default();
            parameters.push(Parameter { shape: ty.shape.clone(), scope, has_length });
        }
        let fits = signature.result.as_ref().is_some_and(|ty| ty.bytes <= RESULT_BYTES as u64);
        let returns_in_memory = fits && compiled.results().is_empty() && compiled.params().len() > lowered.len();
        if returns_in_memory {
            lowered.insert(0, ValType::I32);
        }
        if lowered != compiled.params() {
            return Err("it is compiled with other parameters than it declares".to_owned());
        }
        Ok((Self { signature: signature.clone(), path: spelling.path, parameters, returns_in_memory }, domains))
    }

    /// The Wasm arguments. Strings and slices are added to `arena`, which lies at `address`. `None` if it is full.
    pub fn lower(&self, domains: &[Domain], values: &[Value], address: usize, arena: &mut Vec<u8>) -> Option<String> {
        let mut words = Vec::from_iter(self.returns_in_memory.then(|| address.to_string()));
        for ((parameter, domain), value) in self.parameters.iter().zip(domains).zip(values) {
            if let Value::Bytes(bytes) = value {
                words.push((address + arena.len()).to_string());
                words.extend(parameter.has_length.then(|| bytes.len().to_string()));
                arena.extend(bytes.iter().chain(&[0]));
            } else {
                words.push(domain.write(value));
            }
        }
        (arena.len() <= ARENA_BYTES).then(|| words.join(","))
    }

    pub fn write(&self, domains: &[Domain], values: &[Value]) -> String {
        let write = if self.signature.is_rust { in_rust } else { in_c };
        let arguments = self.parameters.iter().zip(domains).zip(values);
        let arguments: Vec<_> = arguments.map(|((parameter, domain), value)| write(parameter, domain, value)).collect();
        format!("{}({})", self.path, arguments.join(", "))
    }

    /// `results` are the Wasm results, and `arena` is as the call left it.
    pub fn result(&self, results: &str, arena: &[u8]) -> Option<String> {
        let ty = self.signature.result.as_ref().filter(|ty| ty.bytes > 0)?;
        let in_register = results.parse::<i64>().ok().map(i64::to_le_bytes);
        let bytes = if self.returns_in_memory { Some(arena) } else { in_register.as_ref().map(|bytes| &bytes[..]) };
        let variant = || {
            let Shape::Tagged { tag, variants } = &ty.shape else { return None };
            let tag = bytes?.get(tag.clone())?.iter().rev().fold(0, |tag, &byte| tag << 8 | u64::from(byte));
            let with = |value| variants.iter().find(|(_, own)| *own == value);
            with(Some(tag)).or_else(|| with(None)).map(|(name, _)| format!("the variant `{name}`"))
        };
        Some(shown(&ty.shape, results).or_else(variant).unwrap_or_else(|| format!("a `{:.80}`", ty.name)))
    }
}

/// A scalar result, as its type has it.
pub fn shown(shape: &Shape, result: &str) -> Option<String> {
    let domain = domain_of(shape)?;
    let number = || result.parse().ok().map(Value::Integer);
    Some(match shape {
        Shape::Bool => (number()?.integer() & 1 == 1).to_string(),
        Shape::Char => format!("{:?}", number()?.char()),
        Shape::Enum { bits, variants } => {
            let (number, mask) = (number()?.integer(), (1 << bits) - 1);
            let named = variants.iter().find(|(_, value)| value & mask == number & mask);
            named.map_or(result.to_owned(), |(name, _)| name.clone())
        }
        _ => domain.write(&domain.parse(result)?),
    })
}

fn in_either(parameter: &Parameter, domain: &Domain, value: &Value) -> String {
    match &parameter.shape {
        Shape::Bool => (value.integer() == 1).to_string(),
        Shape::Enum { variants, .. } => {
            let named = variants.iter().find(|(_, own)| *own == value.integer());
            parameter.scope.clone() + named.map_or("", |(name, _)| name)
        }
        _ => domain.write(value),
    }
}

fn in_rust(parameter: &Parameter, domain: &Domain, value: &Value) -> String {
    match parameter.shape {
        Shape::Char => format!("{:?}", value.char()),
        Shape::Str => format!("{:?}", value.text()),
        Shape::Slice => format!("b\"{}\"", value.bytes().escape_ascii()),
        Shape::Float { is_single } if !value.float().is_finite() => {
            let name =
                domain.write(value).replace("NaN", "NAN").replace("-inf", "NEG_INFINITY").replace("inf", "INFINITY");
            format!("{}::{name}", if is_single { "f32" } else { "f64" })
        }
        _ => in_either(parameter, domain, value),
    }
}

fn in_c(parameter: &Parameter, domain: &Domain, value: &Value) -> String {
    match &parameter.shape {
        Shape::BytePointer(to) => {
            // An octal escape ends after three digits, and `?` could start a trigraph.
            let escape = |&byte: &u8| match byte {
                b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
                b' '..=b'~' => char::from(byte).to_string(),
                _ => format!("\\{byte:03o}"),
            };
            let cast = if to.ends_with(" char") { format!("(const {to} *)") } else { String::new() };
            let length = if parameter.has_length { format!(", {}", value.bytes().len()) } else { String::new() };
            format!("{cast}\"{}\"{length}", value.bytes().iter().map(escape).collect::<String>())
        }
        Shape::Bool => value.integer().to_string(),
        Shape::Float { .. } if !value.float().is_finite() => {
            domain.write(value).replace("NaN", "__builtin_nan(\"\")").replace("inf", "__builtin_inf()")
        }
        Shape::Float { is_single: true } => domain.write(value) + "f",
        Shape::Integer { .. } if value.integer() == i64::MIN.into() => format!("{} - 1", i64::MIN + 1),
        Shape::Integer { .. } if value.integer() > i64::MAX.into() => format!("{}u", value.integer()),
        _ => in_either(parameter, domain, value),
    }
}

/// Where the stack starts, unless it has too little room.
fn stack_top(module: &mut Module) -> Option<&mut i32> {
    let id = module.globals.iter().find(|global| global.name.as_deref() == Some(STACK_POINTER))?.id();
    match &mut module.globals.get_mut(id).kind {
        GlobalKind::Local(ConstExpr::Value(Constant::I32(top))) if *top >= 4 * ARENA_BYTES as i32 => Some(top),
        _ => None,
    }
}

pub fn has_room(module: &mut Module) -> bool {
    stack_top(module).is_some()
}

/// A copy of an instrumented module that exports `symbols` in place of its functions, and the arena's address.
pub fn expose(instrumented: &[u8], symbols: &[&str]) -> Result<(Vec<u8>, usize)> {
    let mut module = parse(instrumented)?;
    let top = stack_top(&mut module).context("it has no stack pointer")?;
    *top -= ARENA_BYTES as i32;
    let address = *top as usize;
    let functions = module.exports.iter().filter(|export| matches!(export.item, ExportItem::Function(_)));
    functions.map(|export| export.id()).collect::<Vec<_>>().into_iter().for_each(|id| module.exports.delete(id));
    for function in module.funcs.iter() {
        if let Some(symbol) = function.name.as_deref().map(demangle).filter(|name| symbols.contains(&name.as_str())) {
            module.exports.add(&symbol, function.id());
        }
    }
    // Most of a test program is its framework, which would take long to compile.
    walrus::passes::gc::run(&mut module);
    Ok((module.emit_wasm(), address))
}
