//! Finds the uses of C macros that may define functions, which the grammar cannot see.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::preprocessor::{directives, is_capitals};
use crate::parse::{Builder, one_line};
use crate::{FileId, Language, MadeFunctions, Outline, Point, Quote};

const MAX_DEPTH: usize = 6;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s-u)/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|\S"#).expect("valid")
});

/// What the macros that the files define would make.
pub struct FunctionMakers<'a> {
    definitions: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> FunctionMakers<'a> {
    pub fn of(outlines: impl Iterator<Item = &'a Outline>) -> Self {
        let mut definitions: HashMap<&str, Vec<&str>> = HashMap::new();
        for (name, body) in outlines.flat_map(|outline| &outline.definitions) {
            definitions.entry(name).or_default().push(body);
        }
        Self { definitions }
    }

    /// How many functions one use of `name` defines. `None` if the macro is not known.
    fn count(&self, name: &[u8], depth: usize) -> Option<usize> {
        let in_body = |body: &&str| {
            let (mut braces, mut count, mut after_head) = (0usize, 0, false);
            for (index, token) in TOKEN.find_iter(body.as_bytes()).map(|token| token.as_bytes()).enumerate() {
                match token {
                    b"{" => {
                        count += usize::from(braces == 0 && after_head);
                        braces += 1;
                    }
                    b"}" => braces = braces.saturating_sub(1),
                    _ if braces == 0 && depth > 0 && token != name => {
                        count += self.count(token, depth - 1).unwrap_or(0)
                    }
                    _ => {}
                }
                after_head =
                    token == b")" && index > 0 || after_head && matches!(token, b"const" | b"noexcept" | b"override");
            }
            count
        };
        self.definitions.get(str::from_utf8(name).ok()?)?.iter().map(in_body).max()
    }

    /// The uses outside the bodies of functions. A macro that is not known may make one, if it stands alone.
    pub fn uses(&self, number: FileId, file: &[u8], outline: &Outline) -> Vec<MadeFunctions> {
        let (lines, directives) = (Builder::new(Language::C, number, file, false), directives(file));
        // A body reaches to its end, or to a function inside it.
        let end_of_body = |at: Point| {
            let function =
                outline.owner_of(at).map(|owner| &outline.functions[owner]).filter(|own| own.body_start < at)?;
            let next = outline.functions.get(outline.functions.partition_point(|other| other.extent.start <= at));
            Some(lines.offset(next.map_or(function.extent.end, |next| next.extent.start.min(function.extent.end))))
        };
        let mut from = 0;
        let next_code = || loop {
            let token = TOKEN.find_at(file, from)?;
            let directive = directives[..directives.partition_point(|bytes| bytes.start <= token.start())].last();
            let directive_end = directive.map(|bytes| bytes.end).filter(|&end| end > token.start());
            let skipped = end_of_body(lines.point(token.start())).or(directive_end);
            from = token.end().max(skipped.unwrap_or(0));
            if skipped.is_none() && !matches!(token.as_bytes(), [b'/', _, ..]) {
                return Some(token);
            }
        };
        let mut tokens = std::iter::from_fn(next_code).peekable();
        let (mut found, mut starts_item) = (Vec::new(), true);
        while let Some(name) = tokens.next() {
            let known = self.count(name.as_bytes(), MAX_DEPTH);
            let looks_like_macro = name.len() > 2 && is_capitals(name.as_bytes());
            if known.map_or(!(starts_item && looks_like_macro), |count| count == 0) {
                starts_item = matches!(name.as_bytes(), b";" | b"}" | b"{");
                continue;
            }
            let (mut end, mut open) = (name.end(), 0);
            while let Some(token) = tokens.next_if(|token| open > 0 || end == name.end() && token.as_bytes() == b"(") {
                open += i32::from(token.as_bytes() == b"(") - i32::from(token.as_bytes() == b")");
                end = token.end();
            }
            let extent = lines.point(name.start())..lines.point(end);
            let ends_item = tokens.peek().is_none_or(|next| match next.as_bytes() {
                b";" => true,
                b"{" | b"," | b"=" | b"}" => false,
                _ => lines.point(next.start()).line > extent.end.line,
            });
            // The head of a function that is written out can be a macro too.
            let heads_function = known.is_none()
                && outline
                    .owner_of(extent.start)
                    .is_some_and(|owner| outline.functions[owner].body_start.line <= extent.end.line + 1);
            let count = known.unwrap_or(usize::from(end > name.end() && ends_item && !heads_function));
            found.extend((count > 0).then(|| MadeFunctions {
                declared: extent.start,
                name: None,
                count,
                quote: Quote::new(extent, one_line(&file[name.start()..end])),
            }));
            starts_item = ends_item;
        }
        found
    }
}
