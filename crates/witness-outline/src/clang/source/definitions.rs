//! Which definition of a macro is in force where it is used, and which other macros that one only wraps.

use std::collections::{BTreeSet, HashMap};

use super::Source;
use crate::Macro;
use crate::clang::lexer::{is_word, lex, nesting};

/// How many definitions are read for one use. Macros may name each other in a circle.
const MAX_WRAPPERS: usize = 32;

pub(super) struct Definition {
    /// The first token that comes after it.
    pub from: usize,
    pub inclusion: Option<usize>,
    pub line: u32,
    /// All that follows its name. `None` for `#undef`.
    pub rest: Option<Vec<u8>>,
}

impl Source {
    /// The macro that is used as `name` at `token`, and then each that it only wraps.
    /// `digests` has what [`Macro::digest_of`] gives for each file.
    pub fn macros_behind(&self, name: &str, token: usize, digests: &HashMap<&str, String>) -> Vec<Macro> {
        self.behind(name.as_bytes(), token, digests, &mut { MAX_WRAPPERS })
    }

    fn behind(&self, name: &[u8], token: usize, digests: &HashMap<&str, String>, budget: &mut usize) -> Vec<Macro> {
        let in_force = self.definitions.get(name).and_then(|all| all.iter().rfind(|own| own.from <= token));
        let (Some(Definition { inclusion, line, rest: Some(rest), .. }), 1..) = (in_force, *budget) else {
            return Vec::new();
        };
        *budget -= 1;
        let digest = inclusion.and_then(|own| digests.get(self.inclusions[own].path.as_str()));
        let own = Macro::new(String::from_utf8_lossy(name).into_owned(), digest.map(String::as_str), *line);
        let mut inner = wrapped(rest).into_iter().map(|name| self.behind(name, token, digests, budget));
        let mut behind_all = inner.next().unwrap_or_default();
        for other in inner {
            behind_all.retain(|own| other.contains(own));
        }
        behind_all.insert(0, own);
        behind_all
    }
}

/// The names that, with their arguments, are all of a definition's body. None if it has anything else.
fn wrapped(rest: &[u8]) -> BTreeSet<&[u8]> {
    let words: Vec<&[u8]> = lex(rest).tokens.iter().map(|token| &rest[token.bytes.clone()]).collect();
    let parameters = if rest.starts_with(b"(") { bracketed(&words).unwrap_or(words.len()) } else { 0 };
    let (parameters, mut body) = words.split_at(parameters);
    let mut names = BTreeSet::new();
    loop {
        // Sequence, brackets, a cast to `void` and `do … while (0)` add nothing to cover.
        body = match body {
            [] => return names,
            [b"(", b"void", b")", after @ ..] | [b"static_cast", b"<", b"void", b">", after @ ..] => after,
            [b"}", b"while", b"(", b"0" | b"0U" | b"0u" | b"false", b")", after @ ..] => after,
            [b";" | b"," | b"(" | b")" | b"{" | b"}" | b"do", after @ ..] => after,
            [name, after @ ..] if is_word(name[0]) && !parameters.contains(name) => {
                names.insert(*name);
                let arguments = if after.starts_with(&[b"("]) { bracketed(after) } else { Some(0) };
                let Some(arguments) = arguments else { return BTreeSet::new() };
                &after[arguments..]
            }
            _ => return BTreeSet::new(),
        };
    }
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
    fn a_macro_wraps_others_only_if_they_are_all_of_it() {
        let wrapped = |rest: &str| String::from_utf8(Vec::from_iter(super::wrapped(rest.as_bytes())).join(&b' '));
        for (rest, names) in [
            ("(x) assert(x)", "assert"),
            (" assert", "assert"),
            ("(x) ((void)assert((x) && 1));", "assert"),
            ("(x) static_cast<void>(assert(x))", "assert"),
            ("(x, y) do { assert(x); assert(y); } while (0U)", "assert"),
            ("(x) assert(x); log(x)", "assert log"),
            ("(x) do { assert(x); } while (1)", "assert while"),
            ("", ""),
            ("(x)", ""),
            ("(f,x) f(x)", ""),
            ("(x) assert(x); x", ""),
            ("(x) (a(x)) || (b(x))", ""),
            ("(x", ""),
        ] {
            assert_eq!(wrapped(rest).unwrap(), names, "{rest}");
        }
    }
}
