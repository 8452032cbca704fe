//! Finds the code that Mojo may compile once for each value of its parameters.
//!
//! An argument such as `x: SIMD` gives its function the parameters that its type leaves open. So a type counts as
//! having some unless witness knows that it has none.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::statements::Statement;
use super::tokens::{TokenKind, Tokens};

/// Standard types, by how many parameters they need. An origin is not counted, since it changes no code.
const STANDARD: [&str; 3] = [
    "BFloat16 Bool Byte Codepoint DType Error Float16 Float32 Float64 Int Int8 Int16 Int32 Int64 Int128 Int256 \
     NoneType Path PythonObject Self Slice StaticString String StringSlice UInt UInt8 UInt16 UInt32 UInt64 UInt128 \
     UInt256",
    "ArcPointer Deque IndexList LinkedList List Optional OwnedPointer Pointer Scalar Set Span Tuple UnsafePointer \
     Variant",
    "Array Dict InlineArray SIMD StaticTuple",
];
/// Stands for the number of parameters where that is not known.
const UNKNOWN: usize = usize::MAX;

/// How many parameters each type needs. Of several with one name, the most.
pub struct KnownTypes(HashMap<String, usize>);

impl KnownTypes {
    /// Takes every file of the project, by its path.
    pub fn of(files: &BTreeMap<String, Vec<u8>>) -> Self {
        let mut types = Self(HashMap::new());
        for (count, names) in STANDARD.iter().enumerate() {
            types.0.extend(names.split(' ').map(|name| (name.to_owned(), count)));
        }
        let mut packages: HashSet<&str> = files.keys().flat_map(|path| path.split(['/', '.'])).collect();
        packages.insert("std");
        let sources = files.values().filter_map(|bytes| Tokens::of(str::from_utf8(bytes).ok()?).ok());
        let sources: Vec<Tokens> = sources.collect();
        for tokens in &sources {
            for line in lines(tokens) {
                types.read_declaration(tokens, line, &packages);
            }
        }
        // An alias may name a struct of any file.
        for tokens in &sources {
            for line in lines(tokens).filter(|line| line.len() > 3) {
                if tokens.all[line.start].is_any(&["comptime", "alias"]) {
                    let is_bound = tokens.is(line.start + 2, "=") && types.is_bound(tokens, line.start + 3..line.end);
                    types.note(tokens.all[line.start + 1].text, if is_bound { 0 } else { UNKNOWN });
                }
            }
        }
        types
    }

    fn note(&mut self, name: &str, count: usize) {
        let most = self.0.entry(name.to_owned()).or_default();
        *most = count.max(*most);
    }

    fn read_declaration(&mut self, tokens: &Tokens, line: Range<usize>, packages: &HashSet<&str>) {
        let words = &tokens.all[line.clone()];
        let [first, second, ..] = words else { return };
        if first.is("struct") {
            let parameters = if tokens.is(line.start + 2, "[") { items(tokens, line.start + 2) } else { Vec::new() };
            let is_needed =
                |item: &Range<usize>| find(tokens, item, ":").is_some() && find(tokens, item, "=").is_none();
            // Those before `//` are inferred from the others.
            let given = parameters.iter().rev().take_while(|item| !tokens.is(item.start, "//"));
            self.note(second.text, given.filter(|item| is_needed(item)).count());
        } else if first.is("from") {
            let is_foreign = second.kind == TokenKind::Word && !packages.contains(second.text);
            let imported = words.windows(2).skip_while(|pair| !pair[0].is("import"));
            for pair in imported.filter(|pair| is_foreign || pair[0].is("as")) {
                self.note(pair[1].text, UNKNOWN);
            }
        }
    }

    /// Whether `written` is a known type with all of its parameters.
    fn is_bound(&self, tokens: &Tokens, written: Range<usize>) -> bool {
        let Some(words @ [name, ..]) = tokens.all.get(written.clone()) else { return false };
        let Some(&needed) = self.0.get(name.text) else { return false };
        if words.iter().any(|word| word.is_any(&["_", "..."])) {
            return false;
        }
        match words {
            [_, open, ..] => {
                open.is("[") && open.next == written.end && items(tokens, written.start + 1).len() >= needed
            }
            _ => needed == 0,
        }
    }

    /// Whether what stands under this declaration or `comptime` statement can have several instantiations.
    pub fn has_parameters(&self, tokens: &Tokens, statement: &Statement) -> bool {
        let keyword = statement.keyword(tokens);
        if !tokens.all[keyword].is_any(&["def", "fn", "struct"]) {
            return tokens.all[keyword].is_any(&["trait", "for"]);
        }
        if tokens.all[keyword].is("struct") || !tokens.is(keyword + 2, "(") {
            return tokens.is(keyword + 2, "[");
        }
        items(tokens, keyword + 2).iter().any(|argument| {
            let Some(colon) = find(tokens, argument, ":") else { return false };
            !self.is_bound(tokens, colon + 1..find(tokens, argument, "=").unwrap_or(argument.end))
        })
    }
}

/// The tokens of each line, with those that its brackets join to it.
fn lines(tokens: &Tokens) -> impl Iterator<Item = Range<usize>> {
    let starts: Vec<usize> = tokens.outer(0..tokens.all.len()).filter(|&at| tokens.all[at].indent.is_some()).collect();
    let end = tokens.all.len();
    (0..starts.len()).map(move |line| starts[line]..starts.get(line + 1).copied().unwrap_or(end))
}

/// What the commas separate within the bracket at `open`.
fn items(tokens: &Tokens, open: usize) -> Vec<Range<usize>> {
    let (mut items, mut start, close) = (Vec::new(), open + 1, tokens.all[open].next - 1);
    for end in tokens.outer(start..close).filter(|&at| tokens.is(at, ",")).chain([close]) {
        if start < end {
            items.push(start..end);
        }
        start = end + 1;
    }
    items
}

fn find(tokens: &Tokens, within: &Range<usize>, text: &str) -> Option<usize> {
    tokens.outer(within.clone()).find(|&at| tokens.is(at, text))
}
