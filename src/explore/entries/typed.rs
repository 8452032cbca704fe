//! A component's typed values as a flat list. A variant is its tag and then every case's payload, used or not.

use wasmtime::component::{Type, Val};

use crate::explore::input::{Domain, Value};

/// The longest list that the search makes, apart from those of bytes.
const MAX_ELEMENTS: usize = 8;
const MAX_VALUES: usize = 2048;

/// Each case's payload.
fn cases(ty: &Type) -> Option<Vec<Option<Type>>> {
    Some(match ty {
        Type::Variant(variant) => variant.cases().map(|case| case.ty).collect(),
        Type::Enum(names) => names.names().map(|_| None).collect(),
        Type::Option(option) => vec![None, Some(option.ty())],
        Type::Result(result) => vec![result.ok(), result.err()],
        _ => return None,
    })
}

fn fields(ty: &Type) -> Option<Vec<Type>> {
    Some(match ty {
        Type::Record(record) => record.fields().map(|field| field.ty).collect(),
        Type::Tuple(tuple) => tuple.types().collect(),
        Type::Flags(flags) => flags.names().map(|_| Type::Bool).collect(),
        _ => return None,
    })
}

fn scalar(ty: &Type) -> Option<Domain> {
    Some(match ty {
        Type::Bool => Domain::BOOL,
        Type::S8 | Type::U8 => Domain::integer(8, *ty == Type::S8),
        Type::S16 | Type::U16 => Domain::integer(16, *ty == Type::S16),
        Type::S32 | Type::U32 => Domain::integer(32, *ty == Type::S32),
        Type::S64 | Type::U64 => Domain::integer(64, *ty == Type::S64),
        Type::Float32 | Type::Float64 => Domain::Float { is_single: *ty == Type::Float32 },
        Type::Char => Domain::Char,
        Type::String => Domain::Text { may_hold_nul: true },
        Type::List(list) if list.ty() == Type::U8 => Domain::Bytes,
        _ => return None,
    })
}

/// Adds a type's domains, and the values of `given` or else the simplest. `None` if it holds a resource, or is huge.
pub fn flatten(ty: &Type, given: Option<&Val>, out: &mut Vec<(Domain, Value)>) -> Option<()> {
    let number = |count: usize| Value::Integer(count as i128);
    if let Some(domain) = scalar(ty) {
        let value = given.and_then(plain).and_then(|value| domain.fit(value)).unwrap_or(domain.simplest());
        out.push((domain, value));
    } else if let Some(cases) = cases(ty) {
        let (tag, payload) = given.and_then(|given| case_of(ty, given)).unwrap_or((0, None));
        out.push((Domain::below(cases.len()), number(tag)));
        for (index, case) in cases.iter().enumerate() {
            case.iter().try_for_each(|case| flatten(case, payload.filter(|_| index == tag), out))?;
        }
    } else {
        let parts = given.map(|given| parts_of(ty, given)).unwrap_or_default();
        let types = if let Type::List(list) = ty {
            out.push((Domain::below(MAX_ELEMENTS + 1), number(parts.len().min(MAX_ELEMENTS))));
            vec![list.ty(); MAX_ELEMENTS]
        } else {
            fields(ty)?
        };
        types.iter().enumerate().try_for_each(|(index, ty)| flatten(ty, parts.get(index), out))?;
    }
    (out.len() <= MAX_VALUES).then_some(())
}

/// Whether the flat list can stand for every value of the type.
pub fn is_whole(ty: &Type) -> bool {
    let parts = fields(ty).or_else(|| Some(cases(ty)?.into_iter().flatten().collect()));
    parts.map_or(scalar(ty).is_some(), |parts| parts.iter().all(is_whole))
}

fn plain(given: &Val) -> Option<Value> {
    Some(Value::Integer(match *given {
        Val::Bool(value) => value.into(),
        Val::S8(value) => value.into(),
        Val::U8(value) => value.into(),
        Val::S16(value) => value.into(),
        Val::U16(value) => value.into(),
        Val::S32(value) => value.into(),
        Val::U32(value) => value.into(),
        Val::S64(value) => value.into(),
        Val::U64(value) => value.into(),
        Val::Char(value) => value as i128,
        Val::Float32(x) => return Some(Value::Float(x.into())),
        Val::Float64(x) => return Some(Value::Float(x)),
        Val::String(ref text) => return Some(Value::Bytes(text.clone().into())),
        Val::List(ref bytes) => {
            return Some(Value::Bytes(bytes.iter().flat_map(plain).map(|b| b.integer() as u8).collect()));
        }
        _ => return None,
    }))
}

fn case_of<'v>(ty: &Type, given: &'v Val) -> Option<(usize, Option<&'v Val>)> {
    Some(match (ty, given) {
        (Type::Variant(all), Val::Variant(name, payload)) => {
            (all.cases().position(|c| c.name == name)?, payload.as_deref())
        }
        (Type::Enum(all), Val::Enum(name)) => (all.names().position(|own| own == name)?, None),
        (_, Val::Option(payload)) => (payload.is_some().into(), payload.as_deref()),
        (_, Val::Result(result @ (Ok(payload) | Err(payload)))) => (result.is_err().into(), payload.as_deref()),
        _ => return None,
    })
}

fn parts_of(ty: &Type, given: &Val) -> Vec<Val> {
    match (ty, given) {
        (_, Val::List(parts) | Val::Tuple(parts)) => parts.clone(),
        (_, Val::Record(fields)) => fields.iter().map(|(_, field)| field.clone()).collect(),
        (Type::Flags(all), Val::Flags(set)) => {
            all.names().map(|name| Val::Bool(set.iter().any(|s| s == name))).collect()
        }
        _ => Vec::new(),
    }
}

/// The inverse of [`flatten`].
pub fn rebuild(ty: &Type, values: &mut std::slice::Iter<Value>) -> Option<Val> {
    if let Some(fields) = fields(ty) {
        let parts: Vec<Val> = fields.iter().map(|field| rebuild(field, values)).collect::<Option<_>>()?;
        return Some(match ty {
            Type::Record(record) => {
                Val::Record(record.fields().map(|field| field.name.to_owned()).zip(parts).collect())
            }
            Type::Flags(flags) => {
                let set = flags.names().zip(parts).filter(|(_, part)| *part == Val::Bool(true));
                Val::Flags(set.map(|(name, _)| name.to_owned()).collect())
            }
            _ => Val::Tuple(parts),
        });
    }
    let value = values.next()?;
    let (number, index) = (value.integer(), value.integer() as usize);
    let cases = cases(ty).unwrap_or_default();
    let payloads: Vec<_> = cases.iter().map(|case| rebuild(case.as_ref()?, values).map(Box::new)).collect();
    let payload = payloads.into_iter().nth(index).flatten();
    Some(match ty {
        Type::Bool => Val::Bool(number == 1),
        Type::S8 => Val::S8(number as i8),
        Type::U8 => Val::U8(number as u8),
        Type::S16 => Val::S16(number as i16),
        Type::U16 => Val::U16(number as u16),
        Type::S32 => Val::S32(number as i32),
        Type::U32 => Val::U32(number as u32),
        Type::S64 => Val::S64(number as i64),
        Type::U64 => Val::U64(number as u64),
        Type::Float32 => Val::Float32(value.float() as f32),
        Type::Float64 => Val::Float64(value.float()),
        Type::Char => Val::Char(value.char()),
        Type::String => Val::String(value.text()),
        Type::List(list) if list.ty() == Type::U8 => Val::List(value.bytes().iter().copied().map(Val::U8).collect()),
        Type::List(list) => {
            let all: Vec<Val> = (0..MAX_ELEMENTS).map(|_| rebuild(&list.ty(), values)).collect::<Option<_>>()?;
            Val::List(all.into_iter().take(index).collect())
        }
        Type::Variant(variant) => Val::Variant(variant.cases().nth(index)?.name.to_owned(), payload),
        Type::Enum(names) => Val::Enum(names.names().nth(index)?.to_owned()),
        Type::Option(_) => Val::Option(payload),
        Type::Result(_) => Val::Result(if index == 0 { Ok(payload) } else { Err(payload) }),
        _ => return None,
    })
}
