//! Finds the code that Mojo compiles once for each value of its parameters.

use std::collections::HashSet;

use super::statements::Statement;
use super::tokens::Tokens;

/// The standard library's types that have parameters.
const STANDARD: &str = "Array ArcPointer Deque Dict FloatLiteral IndexList InlineArray IntLiteral LayoutTensor \
    LinkedList List Optional OwnedPointer Pointer SIMD Scalar Set Span StaticTuple StringLiteral Tuple UnsafePointer \
    Variant";

/// The names of the types that have parameters. An argument such as `x: SIMD` gives its function those parameters.
pub struct GenericTypes(HashSet<String>);

impl GenericTypes {
    /// Takes every Mojo file of the project.
    pub fn of<'a>(sources: impl Iterator<Item = &'a str>) -> Self {
        let mut names: HashSet<String> = STANDARD.split(' ').map(str::to_owned).collect();
        for tokens in sources.filter_map(|source| Tokens::of(source).ok()) {
            for words in tokens.all.windows(3) {
                if words[0].is_any(&["struct", "comptime"]) && words[2].is("[") {
                    names.insert(words[1].text.to_owned());
                }
            }
        }
        Self(names)
    }

    /// Whether what stands under this declaration or `comptime` statement can have several instantiations.
    pub fn has_parameters(&self, tokens: &Tokens, statement: &Statement) -> bool {
        let keyword = statement.keyword(tokens);
        if !tokens.all[keyword].is_any(&["def", "fn", "struct"]) {
            return tokens.all[keyword].is_any(&["trait", "for"]);
        }
        let is_unbound = |index: usize| {
            let token = &tokens.all[index];
            token.is_any(&["Some", "_", "..."]) || self.0.contains(token.text) && !tokens.is(index + 1, "[")
        };
        tokens.is(keyword + 2, "[") || (keyword + 2..statement.tokens.end).any(is_unbound)
    }
}
