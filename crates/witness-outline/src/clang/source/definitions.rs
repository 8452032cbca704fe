//! Which definition of a macro is in force where it is used, and which other macro that one only wraps.

use std::collections::HashMap;

use super::Source;
use crate::Macro;
use crate::clang::lexer::{is_word, lex, nesting};

/// Macros may name each other in a circle.
const MAX_WRAPPERS: usize = 16;

pub(super) struct Definition {
    /// The first token that comes after it.
    pub from: usize,
    pub inclusion: Option<usize>,
    pub line: u32,
    /// All that follows its name. `None` for `#undef`.
    pub rest: Option<Vec<u8>>,
}

impl Source {
    /// The macro that is used as `name` at `token`, and then each that the one before only wraps.
    /// `digests` has what [`Macro::digest_of`] gives for each file.
    pub fn macros_behind(&self, name: &str, token: usize, digests: &HashMap<&str, String>) -> Vec<Macro> {
        let (mut found, mut next) = (Vec::new(), Some(name.as_bytes().to_vec()));
        while let Some(name) = next.take().filter(|_| found.len() < MAX_WRAPPERS) {
            let in_force = self.definitions.get(&name).and_then(|all| all.iter().rfind(|own| own.from <= token));
            let Some(Definition { inclusion, line, rest: Some(rest), .. }) = in_force else { break };
            let digest = inclusion.and_then(|own| digests.get(self.inclusions[own].path.as_str()));
            found.push(Macro::new(String::from_utf8_lossy(&name).into_owned(), digest.map(String::as_str), *line));
            next = wrapped(rest);
        }
        found
    }
}

/// The name that is all of a definition's body, with its arguments. `(void)`, brackets and `do … while (0)` add nothing.
fn wrapped(rest: &[u8]) -> Option<Vec<u8>> {
    let tokens = lex(rest).tokens;
    let words: Vec<&[u8]> = tokens.iter().map(|token| &rest[token.bytes.clone()]).collect();
    let parameters = if rest.starts_with(b"(") { bracketed(&words)? } else { 0 };
    let (parameters, mut body) = words.split_at(parameters);
    loop {
        body = match body {
            [inner @ .., b";"] | [b"(", b"void", b")", inner @ ..] => inner,
            [b"do", inner @ .., b"while", b"(", b"0" | b"false", b")"] => inner,
            [b"(" | b"{", inner @ .., _] if bracketed(body) == Some(body.len()) => inner,
            _ => break,
        };
    }
    let [name, arguments @ ..] = body else { return None };
    let is_all = arguments.is_empty() || arguments[0] == b"(" && bracketed(arguments) == Some(arguments.len());
    (is_all && is_word(name[0]) && !parameters.contains(name)).then(|| name.to_vec())
}

/// How many words the bracket that opens `words` spans.
fn bracketed(words: &[&[u8]]) -> Option<usize> {
    let mut depth = 0;
    let closes = |word: &&[u8]| {
        depth += nesting(word);
        depth <= 0
    };
    words.iter().position(closes).map(|last| last + 1)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_macro_wraps_another_only_if_that_is_all_of_it() {
        let wrapped = |rest: &str| super::wrapped(rest.as_bytes()).map(|name| String::from_utf8(name).unwrap());
        for rest in ["(x) assert(x)", " assert", "(x) ((void)assert((x) && 1));", "(x) do { assert(x); } while (0)"] {
            assert_eq!(wrapped(rest).as_deref(), Some("assert"), "{rest}");
        }
        for rest in
            ["", "(x)", "(f,x) f(x)", "(x) assert(x); log(x)", "(x) if (on) assert(x)", "(x) (a(x)) || (b(x))", "(x"]
        {
            assert_eq!(wrapped(rest), None, "{rest}");
        }
    }
}
