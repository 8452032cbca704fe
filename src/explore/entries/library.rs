//! Calls a C function that a test program holds and does not export, and writes that call.

use walrus::ValType;
use witness_wasm::signatures::{Shape, Signature, Type};

use super::arena::{Arena, Halt};
use crate::explore::input::{Domain, Value};

pub struct Function {
    pub signature: Signature,
    parameters: Vec<Parameter>,
    /// Its first Wasm parameter is where the result goes.
    returns_in_memory: bool,
}

struct Parameter {
    shape: Shape,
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
    pub fn new(signature: &Signature, compiled: &walrus::Type) -> Result<(Self, Vec<Domain>), String> {
        if !signature.is_external {
            return Err("it is static, so a test cannot call it".to_owned());
        }
        let (mut parameters, mut domains, mut lowered) = (Vec::new(), Vec::new(), Vec::new());
        let mut rest = signature.parameters.iter().peekable();
        while let Some((name, ty)) = rest.next() {
            let has_length =
                matches!(ty.shape, Shape::BytePointer(_)) && rest.next_if(|next| is_length(next)).is_some();
            domains.push(match &ty.shape {
                _ if has_length => Domain::Bytes,
                Shape::BytePointer(to) if to == "char" => Domain::Text { may_hold_nul: false },
                shape => domain_of(shape).ok_or_else(|| cannot_make(name, ty))?,
            });
            lowered.extend([wasm_type(&ty.shape)].into_iter().chain(has_length.then_some(ValType::I32)));
            parameters.push(Parameter { shape: ty.shape.clone(), has_length });
        }
        let returns_in_memory =
            signature.result.is_some() && compiled.results().is_empty() && compiled.params().len() > lowered.len();
        if returns_in_memory {
            lowered.insert(0, ValType::I32);
        }
        if lowered != compiled.params() {
            return Err("it is compiled with other parameters than it declares".to_owned());
        }
        Ok((Self { signature: signature.clone(), parameters, returns_in_memory }, domains))
    }

    /// Gives what it returned.
    pub fn call(&self, symbol: &str, domains: &[Domain], values: &[Value], arena: &mut Arena) -> Result<String, Halt> {
        let (result, mut words) = (self.signature.result.as_ref().filter(|ty| ty.bytes > 0), Vec::new());
        if self.returns_in_memory {
            words.push(arena.reserve(result.map_or(0, |ty| ty.bytes as usize), 16)?.to_string());
        }
        for ((parameter, domain), value) in self.parameters.iter().zip(domains).zip(values) {
            if let Value::Bytes(bytes) = value {
                words.push(arena.place(&[bytes, &[0][..]].concat())?.to_string());
                words.extend(parameter.has_length.then(|| bytes.len().to_string()));
            } else {
                words.push(domain.write(value));
            }
        }
        let returned = arena.call(symbol, &words.join(","))?;
        let described = |ty: &Type| shown(&ty.shape, &returned).unwrap_or_else(|| format!("a `{:.80}`", ty.name));
        Ok(result.map(described).unwrap_or_default())
    }

    pub fn write(&self, domains: &[Domain], values: &[Value]) -> String {
        let arguments = self.parameters.iter().zip(domains).zip(values);
        let arguments: Vec<_> = arguments.map(|((parameter, domain), value)| in_c(parameter, domain, value)).collect();
        format!("{}({})", self.signature.name, arguments.join(", "))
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
        Shape::Enum { variants, .. } => {
            variants.iter().find(|(_, own)| *own == value.integer()).map(|(name, _)| name.clone()).unwrap_or_default()
        }
        Shape::Float { .. } if !value.float().is_finite() => {
            domain.write(value).replace("NaN", "__builtin_nan(\"\")").replace("inf", "__builtin_inf()")
        }
        Shape::Float { is_single: true } => domain.write(value) + "f",
        Shape::Integer { .. } if value.integer() == i64::MIN.into() => format!("{} - 1", i64::MIN + 1),
        Shape::Integer { .. } if value.integer() > i64::MAX.into() => format!("{}u", value.integer()),
        _ => domain.write(value),
    }
}
