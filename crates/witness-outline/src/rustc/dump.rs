//! Reads what `{:#?}` prints. Indentation alone gives the structure, so no type's notation can upset it.

use anyhow::{Context, Result, ensure};

/// No tree of rustc's nests so deeply, since expressions refer to one another by number.
const MAX_DEPTH: usize = 400;

/// `key: Head { … }`, `key: Head( … )`, `key: [ … ]` or `key: head`. The key is optional.
#[derive(Default)]
pub struct Node<'a> {
    pub key: &'a str,
    pub head: &'a str,
    pub children: Vec<Node<'a>>,
}

/// The nodes that are not indented.
pub fn parse(text: &str) -> Result<Vec<Node<'_>>> {
    let mut open: Vec<(usize, Node)> = vec![(0, Node::default())];
    for line in text.lines() {
        let content = line.trim_ascii_start();
        if content.is_empty() || content.starts_with([')', ']', '}']) {
            continue;
        }
        let level = line.len() - content.len() + 1;
        close_to(&mut open, level);
        ensure!(open.len() < MAX_DEPTH, "it nests too deeply");
        open.push((level, Node::of_line(content)));
    }
    close_to(&mut open, 1);
    Ok(open.pop().map(|(_, root)| root.children).unwrap_or_default())
}

fn close_to(open: &mut Vec<(usize, Node)>, level: usize) {
    while let Some((_, done)) = open.pop_if(|(own, _)| *own >= level) {
        if let Some((_, parent)) = open.last_mut() {
            parent.children.push(done);
        }
    }
}

impl<'a> Node<'a> {
    fn of_line(line: &'a str) -> Self {
        let is_key = |key: &str| key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:{}".contains(&byte));
        let (key, value) = line.split_once(": ").filter(|(key, _)| is_key(key)).unwrap_or(("", line));
        Self { key, head: value.trim_end_matches([',', '{', '(', '[', ' ']), children: Vec::new() }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.key == key)
    }

    pub fn field(&self, key: &str) -> Result<&Self> {
        self.get(key).with_context(|| format!("`{}` has no `{key}`", self.head))
    }

    /// What `Some( … )` or the like holds.
    pub fn inner(&self) -> Option<&Self> {
        self.children.first()
    }

    /// Itself and all below it, in order.
    pub fn all(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.children.iter().rev());
            Some(node)
        })
    }

    /// The 7 of `e7`, for the prefix `e`.
    pub fn number_after(&self, prefix: char) -> Option<usize> {
        self.head.strip_prefix(prefix)?.parse().ok()
    }
}

/// A span as rustc prints it: `src/a.rs:5:19: 5:24 (#0)`. Its columns count characters.
#[derive(Clone, Copy, PartialEq)]
pub struct Span<'a> {
    /// Empty for what the compiler made from nothing.
    pub file: &'a str,
    pub start: (u32, u32),
    pub end: (u32, u32),
    /// The expansion that it comes from, or 0.
    pub context: usize,
}

impl<'a> Span<'a> {
    pub fn of(node: &Node<'a>) -> Result<Self> {
        Self::parse(node.head).with_context(|| format!("`{}` is no span", node.head))
    }

    fn parse(text: &'a str) -> Option<Self> {
        let (location, context) = text.strip_suffix(')')?.rsplit_once(" (#")?;
        let context = context.parse().ok()?;
        if location == "no-location" {
            return Some(Self { file: "", start: (0, 0), end: (0, 0), context });
        }
        let (first, last) = location.rsplit_once(": ")?;
        let (mut first, (end_line, end_column)) = (first.rsplitn(3, ':'), last.split_once(':')?);
        let (column, line, file) = (first.next()?.parse().ok()?, first.next()?.parse().ok()?, first.next()?);
        Some(Self { file, start: (line, column), end: (end_line.parse().ok()?, end_column.parse().ok()?), context })
    }
}

/// `DefId(0:5 ~ app[79ee]::run)` gives `app::run`, and whether that is of the crate that is compiled.
pub fn definition(text: &str) -> Option<(String, bool)> {
    let (number, path) = text.strip_prefix("DefId(")?.trim_end_matches(':').strip_suffix(')')?.split_once(" ~ ")?;
    let (krate, rest) = path.split_once('[')?;
    Some((format!("{krate}{}", rest.split_once(']')?.1), number.starts_with("0:")))
}
