//! Core values as text, typed by a signature.

use anyhow::{Context, Result};
use wasmtime::{Val, ValType};

use crate::program::check_count;

pub fn parse(types: impl Iterator<Item = ValType>, text: &str) -> Result<Vec<Val>> {
    let types: Vec<ValType> = types.collect();
    let words: Vec<&str> = if text.trim().is_empty() { Vec::new() } else { text.split(',').map(str::trim).collect() };
    check_count(&types, words.len())?;
    let typed = |(ty, word)| value(ty, word).with_context(|| format!("`{word}` is not a value of type {ty}"));
    types.iter().zip(words).map(typed).collect()
}

fn value(ty: &ValType, word: &str) -> Option<Val> {
    // Rust reads a number that is too large as infinity.
    let is_numeral = word.contains(|c: char| c.is_ascii_digit());
    match ty {
        ValType::I32 => Some(Val::I32(integer(word, 32)? as i32)),
        ValType::I64 => Some(Val::I64(integer(word, 64)? as i64)),
        ValType::V128 => Some(Val::V128(integer(word, 128)?.into())),
        ValType::F32 => word.parse().ok().filter(|x: &f32| x.is_finite() || !is_numeral).map(Val::from),
        ValType::F64 => word.parse().ok().filter(|x: &f64| x.is_finite() || !is_numeral).map(Val::from),
        ValType::Ref(_) => ty.default_value().filter(|_| word == "null"),
    }
}

/// Wasm integers have no sign, so both the signed and the unsigned range are taken.
fn integer(word: &str, bits: u32) -> Option<u128> {
    if let Ok(truth) = word.parse::<bool>() {
        return Some(truth.into());
    }
    let (negative, digits) = word.strip_prefix('-').map_or((false, word), |digits| (true, digits));
    let (radix, digits) = match digits.get(..2) {
        Some("0x" | "0X") => (16, &digits[2..]),
        Some("0b" | "0B") => (2, &digits[2..]),
        _ => (10, digits.strip_prefix('+').filter(|_| !negative).unwrap_or(digits)),
    };
    let magnitude = u128::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    if negative {
        (magnitude <= 1 << (bits - 1)).then(|| magnitude.wrapping_neg())
    } else {
        (magnitude <= u128::MAX >> (128 - bits)).then_some(magnitude)
    }
}

/// Equal values give equal text, and so do all NaNs.
pub fn write(values: &[Val]) -> String {
    let word = |value: &Val| match value {
        Val::I32(number) => number.to_string(),
        Val::I64(number) => number.to_string(),
        Val::F32(bits) => f32::from_bits(*bits).to_string(),
        Val::F64(bits) => f64::from_bits(*bits).to_string(),
        Val::V128(lanes) => format!("{:#034x}", lanes.as_u128()),
        reference if reference.ref_().is_some_and(|reference| reference.is_null()) => "null".to_owned(),
        _ => "a reference".to_owned(),
    };
    values.iter().map(word).collect::<Vec<_>>().join(",")
}
