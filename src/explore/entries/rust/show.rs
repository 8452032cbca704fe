//! Reads a Rust value from a module's memory, and prints it much as `{:?}` would.

use std::ops::Range;

use witness_wasm::signatures::{Field, LayoutId, Layouts, Parts, Shape, Variant};

const MAX_DEPTH: usize = 5;
const MAX_TEXT_BYTES: usize = 200;
const LEFT_OUT: &str = "…";

fn number(memory: &[u8], address: u32, bytes: u32) -> Option<u64> {
    let own = memory.get(address as usize..)?.get(..bytes as usize)?;
    Some(own.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
}

/// The index of the variant that lies at `address`.
pub fn variant_at(tag: &Option<Range<u32>>, variants: &[Variant], memory: &[u8], address: u32) -> Option<usize> {
    let Some(tag) = tag.as_ref().filter(|tag| !tag.is_empty()) else { return (!variants.is_empty()).then_some(0) };
    let (bytes, value) = (tag.end - tag.start, number(memory, address.checked_add(tag.start)?, tag.end - tag.start)?);
    let has_it = |variant: &Variant| variant.tag.is_some_and(|own| own & u64::MAX >> (64 - 8 * bytes) == value);
    variants.iter().position(has_it).or_else(|| variants.iter().position(|variant| variant.tag.is_none()))
}

pub fn show(layouts: &Layouts, id: LayoutId, memory: &[u8], address: u32) -> String {
    Reader { layouts, memory }.value(id, address, MAX_DEPTH).unwrap_or_else(|| format!("a `{}`", layouts[id].name))
}

struct Reader<'a> {
    layouts: &'a Layouts,
    memory: &'a [u8],
}

impl Reader<'_> {
    fn value(&self, id: LayoutId, address: u32, depth: usize) -> Option<String> {
        let (layout, depth) = (&self.layouts[id], depth.checked_sub(1)?);
        let word = |offset: u32| number(self.memory, address.checked_add(offset)?, 4);
        match &layout.parts {
            Parts::Scalar(shape) => {
                let (bits, spare) = (number(self.memory, address, layout.bytes)?, 64 - 8 * layout.bytes);
                Some(match shape {
                    Shape::Bool => (bits & 1 == 1).to_string(),
                    Shape::Char => format!("{:?}", char::from_u32(bits as u32)?),
                    Shape::Float { is_single: true } => format!("{:?}", f32::from_bits(bits as u32)),
                    Shape::Float { .. } => format!("{:?}", f64::from_bits(bits)),
                    Shape::Integer { is_signed: true, .. } => ((bits << spare).cast_signed() >> spare).to_string(),
                    _ => bits.to_string(),
                })
            }
            &Parts::Pointer(target) if layout.name.starts_with('&') => self.value(target, word(0)? as u32, depth),
            Parts::Fields(fields) if layout.name == "&str" => {
                let [start, length] = [fields.first()?, fields.get(1)?].map(|field| word(field.offset));
                let bytes = self.memory.get(start? as usize..)?.get(..MAX_TEXT_BYTES.min(length? as usize))?;
                Some(format!("{:?}", String::from_utf8_lossy(bytes)))
            }
            Parts::Fields(fields) if layout.name.starts_with('(') => Some(self.fields("", fields, address, depth)),
            // The fields of a collection say nothing of what it holds.
            Parts::Fields(_) if layout.module.is_empty() || layout.module.starts_with("alloc::") => None,
            Parts::Fields(fields) => Some(self.fields(layout.bare_name(), fields, address, depth)),
            Parts::Variants { tag, variants } => {
                let variant = &variants[variant_at(tag, variants, self.memory, address)?];
                Some(self.fields(&variant.name, &variant.fields, address, depth))
            }
            _ => None,
        }
    }

    fn fields(&self, name: &str, fields: &[Field], address: u32, depth: usize) -> String {
        let is_named = fields.iter().any(|field| !field.name.starts_with("__"));
        let field = |field: &Field| {
            let value = self.value(field.layout, address.wrapping_add(field.offset), depth);
            let value = value.as_deref().unwrap_or(LEFT_OUT);
            if is_named { format!("{}: {value}", field.name) } else { value.to_owned() }
        };
        let list = fields.iter().map(field).collect::<Vec<_>>().join(", ");
        match fields {
            [] if !name.is_empty() => name.to_owned(),
            _ if is_named => format!("{name} {{ {list} }}"),
            _ => format!("{name}({list})"),
        }
    }
}
