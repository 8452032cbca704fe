//! How rustc passes values to a function on wasm32. It documents none of this, so each answer is held against the
//! function's compiled type.

use walrus::ValType;
use witness_wasm::signatures::{Field, LayoutId, Layouts, Parts, Shape, Signature, Variant};

use crate::explore::entries::library::wasm_type;

const POINTER_BYTES: u32 = 4;
const MAX_DEPTH: usize = 32;

/// A part of a value in memory that travels as one Wasm value.
#[derive(Clone, Copy, PartialEq)]
pub struct Piece {
    pub offset: u32,
    pub bytes: u32,
    pub ty: ValType,
    pub is_signed: bool,
}

#[derive(Clone)]
pub enum Passing {
    /// A value without a size has none.
    Pieces(Vec<Piece>),
    ByAddress,
}

/// A function that can be called, once its arguments lie in memory.
#[derive(Clone)]
pub struct Callee {
    pub symbol: String,
    pub parameters: Vec<(LayoutId, Passing)>,
    pub result: Option<(LayoutId, Passing)>,
}

impl Piece {
    fn integer(offset: u32, bytes: u32) -> Self {
        Self { offset, bytes, ty: if bytes > 4 { ValType::I64 } else { ValType::I32 }, is_signed: false }
    }
}

impl Callee {
    /// `None` if the function is compiled with other parameters than these rules give.
    pub fn new(symbol: &str, signature: &Signature, compiled: &walrus::Type, layouts: &Layouts) -> Option<Self> {
        let passed = |id: LayoutId| {
            let as_integer = (layouts[id].bytes <= POINTER_BYTES).then(|| vec![Piece::integer(0, layouts[id].bytes)]);
            (id, scalars(layouts, id, 0).or(as_integer).map_or(Passing::ByAddress, Passing::Pieces))
        };
        let parameters: Vec<_> =
            signature.parameters.iter().map(|(_, ty)| ty.layout.map(passed)).collect::<Option<_>>()?;
        let mut lowered = Vec::new();
        let result = match (signature.result.as_ref().and_then(|ty| ty.layout), compiled.results()) {
            (None, _) => None,
            (Some(id), _) if layouts[id].bytes == 0 => None,
            (Some(id), []) => {
                lowered.push(ValType::I32);
                Some((id, Passing::ByAddress))
            }
            (Some(id), &[ty]) if layouts[id].bytes <= 8 => {
                Some((id, Passing::Pieces(vec![Piece { ty, ..Piece::integer(0, layouts[id].bytes) }])))
            }
            _ => return None,
        };
        for (_, passing) in &parameters {
            match passing {
                Passing::Pieces(pieces) => lowered.extend(pieces.iter().map(|piece| piece.ty)),
                Passing::ByAddress => lowered.push(ValType::I32),
            }
        }
        (lowered == compiled.params()).then(|| Self { symbol: symbol.to_owned(), parameters, result })
    }
}

/// The scalars that a type consists of, if rustc keeps it in no more than two.
fn scalars(layouts: &Layouts, id: LayoutId, depth: usize) -> Option<Vec<Piece>> {
    let layout = &layouts[id];
    match &layout.parts {
        _ if layout.bytes == 0 => Some(Vec::new()),
        _ if depth == MAX_DEPTH => None,
        Parts::Scalar(shape) => {
            let is_signed = matches!(shape, Shape::Integer { is_signed: true, .. });
            Some(vec![Piece { offset: 0, bytes: layout.bytes, ty: wasm_type(shape), is_signed }])
        }
        Parts::Pointer(_) => Some(vec![Piece::integer(0, POINTER_BYTES)]),
        Parts::Fields(fields) => of_fields(layouts, fields, depth),
        Parts::Variants { tag, variants } => {
            let mut with_data = variants.iter().filter(|own| own.fields.iter().any(|f| layouts[f.layout].bytes > 0));
            let tag = tag.as_ref().map(|tag| Piece::integer(tag.start, tag.end - tag.start));
            let data = |variant: &Variant| of_fields(layouts, &variant.fields, depth);
            let Some(first) = with_data.next() else { return Some(vec![tag?]) };
            // Its tag lies in the data of its one variant that has any.
            if tag.is_none() || variants.iter().any(|own| own.tag.is_none()) {
                return if with_data.next().is_none() { data(first) } else { None };
            }
            let [common] = data(first)?[..] else { return None };
            let is_alike = |own: &Variant| {
                data(own).is_some_and(
                    |own| matches!(own[..], [own] if Piece { is_signed: common.is_signed, ..own } == common),
                )
            };
            with_data.all(is_alike).then_some(vec![tag?, common])
        }
        Parts::Array(..) | Parts::Unknown => None,
    }
}

fn of_fields(layouts: &Layouts, fields: &[Field], depth: usize) -> Option<Vec<Piece>> {
    let mut pieces = Vec::new();
    for field in fields {
        let own = scalars(layouts, field.layout, depth + 1)?;
        pieces
            .extend(own.into_iter().map(|piece| Piece { offset: piece.offset.saturating_add(field.offset), ..piece }));
    }
    pieces.sort_by_key(|piece| piece.offset);
    (pieces.len() <= 2).then_some(pieces)
}
