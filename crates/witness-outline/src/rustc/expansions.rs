//! Which use of which macro each span comes from, and so where the debug information puts its code.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::dump::{self, Node, Span, definition};

const MAX_DEPTH: usize = 1024;

#[derive(Clone)]
pub struct Expansion<'a> {
    pub name: &'a str,
    pub call_site: Span<'a>,
    /// Its code has the position of its use. By default, that of another crate's macro does.
    pub is_collapsed: bool,
    /// It is defined by the compiler, or in `core`, `alloc` or `std`.
    pub is_standard: bool,
}

pub struct Expansions<'a> {
    /// The uses of macros in the unit.
    pub all: Vec<Expansion<'a>>,
    /// `None` for written text. Contexts that come later are of desugarings, such as that of `while`.
    by_context: Vec<Option<Expansion<'a>>>,
}

impl<'a> Expansions<'a> {
    /// `text` is what `-Zunpretty=expanded,hygiene -Zverbose-internals` prints.
    pub fn read(text: &'a str) -> Result<Self> {
        let start = text.rfind("\nHygieneData {").context("it lists no expansions")?;
        let nodes = dump::parse(&text[start..])?;
        let data = nodes.first().context("it lists no expansions")?;
        let mut by_name = HashMap::new();
        let mut all = Vec::new();
        for (index, entry) in data.field("local_expn_data")?.children.iter().enumerate() {
            if let Some(expansion) = entry.inner().map(expansion).transpose()?.flatten() {
                by_name.insert(format!("crate0::{{{{expn{index}}}}}"), expansion.clone());
                all.push(expansion);
            }
        }
        let mut by_context = Vec::new();
        for context in &data.field("syntax_context_data")?.children {
            let context = if context.head == "Some" { context.inner().unwrap_or(context) } else { context };
            by_context.push(by_name.get(context.field("outer_expn")?.head).cloned());
        }
        Ok(Self { all, by_context })
    }

    pub fn is_desugaring(&self, span: Span) -> bool {
        span.context >= self.by_context.len()
    }

    /// The expansions that `span` lies in, innermost first, short of the one with the context `until`.
    pub fn around(&self, span: Span, until: usize) -> impl Iterator<Item = &Expansion<'a>> {
        let of = move |context: usize| self.by_context.get(context)?.as_ref().filter(|_| context != until);
        std::iter::successors(of(span.context), move |inner| of(inner.call_site.context)).take(MAX_DEPTH)
    }

    /// The use that stands for `span` in the debug information of a body with the context `body`, if one does.
    pub fn collapsed(&self, span: Span, body: usize) -> Option<&Expansion<'a>> {
        self.around(span, body).filter(|expansion| expansion.is_collapsed).last()
    }
}

fn expansion<'a>(data: &Node<'a>) -> Result<Option<Expansion<'a>>> {
    let kind = data.field("kind")?;
    let ("Macro", [_, name]) = (kind.head, &kind.children[..]) else { return Ok(None) };
    let defined = data.field("macro_def_id")?.inner().and_then(|id| definition(id.head));
    let is_of_library = |path: &str| ["core::", "alloc::", "std::"].iter().any(|krate| path.starts_with(krate));
    Ok(Some(Expansion {
        name: name.head.trim_matches('"'),
        call_site: Span::of(data.field("call_site")?)?,
        is_collapsed: data.field("collapse_debuginfo")?.head == "true",
        is_standard: defined.is_none_or(|(path, is_local)| !is_local && is_of_library(&path)),
    }))
}
