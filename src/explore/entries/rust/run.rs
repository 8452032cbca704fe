//! Makes the arguments of Rust functions in a module's memory, and calls the functions.

use std::collections::BTreeMap;

use walrus::ValType;
use witness_wasm::signatures::{LayoutId, Layouts, Parts, Shape};

use super::abi::{Callee, Passing, Piece};
use super::function::Step;
use super::recipe::{Buffer, Holder, Kind, Recipe};
use super::show::{show, variant_at};
use crate::explore::entries::arena::{Arena, Halt};
use crate::explore::input::Value;

/// The name under which the copy that runs exports Rust's allocator.
pub const ALLOCATOR: &str = "__rust_alloc";

struct Maker<'r, 'a, 'g> {
    arena: &'r mut Arena<'a, 'g>,
    layouts: &'r Layouts,
    values: &'r [Value],
}

/// With `is_shown`, gives what the last call returned, as Rust would print it.
pub fn run(steps: &[Step], arena: &mut Arena, is_shown: bool) -> Result<String, Halt> {
    let (mut receivers, mut last) = (BTreeMap::new(), None);
    for step in steps {
        let (function, mut arguments) = (step.function, Vec::new());
        let mut maker = Maker { arena, layouts: &function.layouts, values: step.values };
        let mut parameters = step.parameters().into_iter();
        if let Some((receiver, (recipe, at))) = function.receiver.and_then(|own| Some((own, parameters.next()?))) {
            if !step.goes_on {
                receivers.insert(receiver.layout, maker.make(recipe, at)?);
            }
            let value = receivers[&receiver.layout];
            arguments.push(if receiver.holder.is_some() { maker.arena.place(&value.to_le_bytes())? } else { value });
        }
        let result = function.callee.result.as_ref().map(|&(layout, _)| layout);
        let place = result.map_or(Ok(0), |layout| maker.reserve(layout, 1, Holder::Shared))?;
        last = result.map(|layout| (&*function.layouts, layout, place));
        if function.is_fed {
            let bytes = step.values[step.values.len() - 1].bytes();
            let start = maker.arena.place(bytes)?;
            for byte in start..start + bytes.len() as u32 {
                maker.call(&function.callee, &[arguments[0], byte], place)?;
            }
            last = last.filter(|_| !bytes.is_empty());
            continue;
        }
        for (recipe, at) in parameters {
            arguments.push(maker.make(recipe, at)?);
        }
        maker.call(&function.callee, &arguments, place)?;
        if let Some(receiver) = function.receiver.filter(|own| own.holder.is_none() && own.is_kept) {
            receivers.insert(receiver.layout, place);
        }
    }
    let shown = last.filter(|_| is_shown).map(|(layouts, layout, place)| show(layouts, layout, arena.memory(), place));
    Ok(shown.unwrap_or_default())
}

impl Maker<'_, '_, '_> {
    /// Room for `count` values.
    fn reserve(&mut self, id: LayoutId, count: usize, holder: Holder) -> Result<u32, Halt> {
        self.reserve_bytes(self.layouts[id].bytes as usize * count, self.layouts[id].align, holder)
    }

    fn reserve_bytes(&mut self, bytes: usize, align: u32, holder: Holder) -> Result<u32, Halt> {
        if holder != Holder::Owned || bytes == 0 {
            return self.arena.reserve(bytes, align);
        }
        let address = self.arena.call(ALLOCATOR, &format!("{bytes},{align}"))?.parse::<i32>();
        address.ok().filter(|&address| address != 0).map(i32::cast_unsigned).ok_or(Halt::Refused)
    }

    /// Gives its address.
    fn make(&mut self, recipe: &Recipe, at: usize) -> Result<u32, Halt> {
        let address = self.reserve(recipe.layout, 1, Holder::Shared)?;
        self.put(recipe, at, address).map(|()| address)
    }

    fn put(&mut self, recipe: &Recipe, at: usize, address: u32) -> Result<(), Halt> {
        let (parts, layouts) = (recipe.selected(self.values, at), self.layouts);
        let bytes = layouts[recipe.layout].bytes as usize;
        match &recipe.kind {
            Kind::Scalar(shape) => {
                let bits = match (shape, &self.values[at]) {
                    (Shape::Float { is_single: true }, value) => (value.float() as f32).to_bits().into(),
                    (Shape::Float { .. }, value) => value.float().to_bits(),
                    (_, value) => value.integer() as u64,
                };
                self.arena.write(address, &bits.to_le_bytes()[..bytes.min(8)])
            }
            Kind::Bytes(buffer) => {
                let bytes = self.values[at].bytes();
                let start = self.reserve_bytes(bytes.len(), 1, buffer.holder)?;
                self.arena.write(start, bytes)?;
                self.point(*buffer, address, start, bytes.len())
            }
            Kind::List(buffer) => {
                let start = match parts.first() {
                    Some((first, _)) => self.reserve(first.layout, parts.len(), buffer.holder)?,
                    None => self.arena.reserve(0, 16)?,
                };
                self.put_each(&parts, start)?;
                self.point(*buffer, address, start, parts.len())
            }
            Kind::Array | Kind::Choice => self.put_each(&parts, address),
            &Kind::Repeat(count) => self.put_each(&vec![parts[0]; count as usize], address),
            &Kind::Pointer(holder) => {
                let target = self.reserve(parts[0].0.layout, 1, holder)?;
                self.put_each(&parts, target)?;
                self.arena.write(address, &target.to_le_bytes())
            }
            Kind::Compound(compound) => {
                for ((part, at), offset) in parts.into_iter().zip(&compound.offsets) {
                    self.put(part, at, address.wrapping_add(*offset))?;
                }
                let Some((place, tag)) = &compound.tag else { return Ok(()) };
                self.arena.write(address.wrapping_add(place.start), &tag.to_le_bytes()[..place.len()])
            }
            Kind::Call(constructor) => {
                let arguments: Vec<u32> =
                    parts.into_iter().map(|(part, at)| self.make(part, at)).collect::<Result<_, _>>()?;
                let (Some((wanted, _)), Some((wrapper, _))) = (constructor.wrapper, &constructor.callee.result) else {
                    return self.call(&constructor.callee, &arguments, address);
                };
                let result = self.reserve(*wrapper, 1, Holder::Shared)?;
                self.call(&constructor.callee, &arguments, result)?;
                let Parts::Variants { tag, variants } = &layouts[*wrapper].parts else { return Err(Halt::Refused) };
                if variant_at(tag, variants, self.arena.memory(), result) != Some(wanted) {
                    return Err(Halt::Refused);
                }
                let value = self.arena.read(result.wrapping_add(variants[wanted].fields[0].offset), bytes)?.to_vec();
                self.arena.write(address, &value)
            }
        }
    }

    /// One after the other.
    fn put_each(&mut self, parts: &[(&Recipe, usize)], mut address: u32) -> Result<(), Halt> {
        for &(part, at) in parts {
            self.put(part, at, address)?;
            address = address.wrapping_add(self.layouts[part.layout].bytes);
        }
        Ok(())
    }

    fn point(&mut self, buffer: Buffer, address: u32, start: u32, length: usize) -> Result<(), Halt> {
        let lengths = [buffer.length].into_iter().chain(buffer.capacity).map(|offset| (offset, length as u32));
        for (offset, word) in lengths.chain([(buffer.address, start)]) {
            self.arena.write(address.wrapping_add(offset), &word.to_le_bytes())?;
        }
        Ok(())
    }

    /// `arguments` and `result` are addresses.
    fn call(&mut self, callee: &Callee, arguments: &[u32], result: u32) -> Result<(), Halt> {
        let mut words = Vec::new();
        if let Some((_, Passing::ByAddress)) = callee.result {
            words.push(result.to_string());
        }
        for ((_, passing), &address) in callee.parameters.iter().zip(arguments) {
            let Passing::Pieces(pieces) = passing else {
                words.push(address.to_string());
                continue;
            };
            for piece in pieces {
                words.push(word(piece, self.arena.read(address.wrapping_add(piece.offset), piece.bytes as usize)?));
            }
        }
        let returned = self.arena.call(&callee.symbol, &words.join(","))?;
        let Some((_, Passing::Pieces(pieces))) = &callee.result else { return Ok(()) };
        let bits = match pieces[0].ty {
            ValType::F32 => returned.parse().map(f32::to_bits).unwrap_or_default().into(),
            ValType::F64 => returned.parse().map(f64::to_bits).unwrap_or_default(),
            _ => returned.parse().map(i64::cast_unsigned).unwrap_or_default(),
        };
        self.arena.write(result, &bits.to_le_bytes()[..pieces[0].bytes as usize])
    }
}

fn word(piece: &Piece, bytes: &[u8]) -> String {
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let spare = 64 - 8 * piece.bytes;
    match piece.ty {
        ValType::F32 => f32::from_bits(bits as u32).to_string(),
        ValType::F64 => f64::from_bits(bits).to_string(),
        _ if piece.is_signed => ((bits << spare).cast_signed() >> spare).to_string(),
        _ => bits.to_string(),
    }
}
