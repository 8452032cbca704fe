//! Reads XML within limits. Namespaces are ignored, and no entity is expanded but XML's own.

use anyhow::{Context, Result, ensure};
use roxmltree::{Document, Node, ParsingOptions};

const MAX_DEPTH: usize = 256;
const MAX_NODES: u32 = 5_000_000;
/// The XHTML elements that end a line.
const BLOCKS: [&str; 13] = ["p", "div", "br", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6", "pre", "blockquote"];

pub(super) fn parse(text: &str) -> Result<Document<'_>> {
    let options = ParsingOptions { nodes_limit: MAX_NODES, ..ParsingOptions::default() };
    Document::parse_with_options(text, options).context("it is not XML that witness can read")
}

/// The elements in each child of `parent` that has this name.
pub(super) fn under<'a>(parent: Node<'a, 'a>, name: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    let children = parent.children().filter(move |child| child.has_tag_name(name));
    children.flat_map(|child| child.children().filter(Node::is_element))
}

/// What a reader of this XHTML sees, with a line for each block. A picture may be all of a requirement, so it leaves a mark.
pub(super) fn prose(markup: Node) -> Result<String> {
    let mut text = String::new();
    write_prose(markup, 0, &mut text)?;
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    Ok(lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"))
}

fn write_prose(node: Node, depth: usize, out: &mut String) -> Result<()> {
    ensure!(depth <= MAX_DEPTH, "its elements nest deeper than the limit of {MAX_DEPTH}");
    if node.is_text() {
        out.push_str(&node.text().unwrap_or_default().replace('\n', " "));
    }
    if matches!(node.tag_name().name(), "object" | "img")
        && !node.ancestors().skip(1).any(|up| up.has_tag_name("object"))
    {
        out.push_str(" [picture] ");
    }
    let gap = match node.tag_name().name() {
        "td" | "th" => " ",
        name if BLOCKS.contains(&name) => "\n",
        _ => "",
    };
    out.push_str(gap);
    for child in node.children() {
        write_prose(child, depth + 1, out)?;
    }
    out.push_str(gap);
    Ok(())
}
