//! Component values as WAVE text, typed by a signature.

use anyhow::{Context, Result, anyhow, ensure};
use wasmtime::component::wasm_wave::lex::{Lexer, Token};
use wasmtime::component::wasm_wave::wasm::{DisplayType, WasmType, WasmTypeKind};
use wasmtime::component::{Type, Val, wasm_wave};

use crate::program::check_count;

/// The WAVE parser recurses.
const MAX_NESTING: usize = 100;

pub fn parse(types: impl Iterator<Item = Type>, text: &str) -> Result<Vec<Val>> {
    let types: Vec<Type> = types.collect();
    types.iter().try_for_each(check_writable)?;
    let words = split(text)?;
    check_count(&types.iter().map(DisplayType).collect::<Vec<_>>(), words.len())?;
    let typed = |(ty, word): (&Type, &str)| {
        let value = wasm_wave::from_str(ty, word).map_err(|error| anyhow!("{error}"));
        value.with_context(|| format!("`{}` is not a value of type {}", word.trim(), DisplayType(ty)))
    };
    types.iter().zip(words).map(typed).collect()
}

/// Cuts at the commas that lie outside brackets and strings.
fn split(text: &str) -> Result<Vec<&str>> {
    let (mut words, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    for (token, span) in Lexer::new(text).spanned() {
        match token {
            Ok(Token::BraceOpen | Token::ParenOpen | Token::BracketOpen) => depth += 1,
            Ok(Token::BraceClose | Token::ParenClose | Token::BracketClose) => depth = depth.saturating_sub(1),
            Ok(Token::Comma) if depth == 0 => words.push(&text[std::mem::replace(&mut start, span.end)..span.start]),
            _ => {}
        }
        ensure!(depth <= MAX_NESTING, "the values are nested more than {MAX_NESTING} deep");
    }
    words.extend(Some(&text[start..]).filter(|last| !last.trim().is_empty()));
    Ok(words)
}

pub fn check_writable(ty: &Type) -> Result<()> {
    ensure!(ty.kind() != WasmTypeKind::Unsupported, "it takes or returns a resource, which cannot be written as text");
    let parts: Vec<Type> = match ty {
        Type::List(list) => vec![list.ty()],
        Type::Option(option) => vec![option.ty()],
        Type::Tuple(tuple) => tuple.types().collect(),
        Type::Record(record) => record.fields().map(|field| field.ty).collect(),
        Type::Variant(variant) => variant.cases().filter_map(|case| case.ty).collect(),
        Type::Result(result) => result.ok().into_iter().chain(result.err()).collect(),
        _ => Vec::new(),
    };
    parts.iter().try_for_each(check_writable)
}

pub fn write(values: &[Val]) -> Result<String> {
    Ok(values.iter().map(wasm_wave::to_string).collect::<Result<Vec<_>, _>>()?.join(","))
}
