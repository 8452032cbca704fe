//! Parses a file, and the pieces of it that need a parse of their own, into an outline.

use std::collections::BTreeSet;

use rayon::prelude::*;
use tree_sitter::{Node, Parser, Tree};
use witness_core::model::Premises;

use super::comments::exclusion_markers;
use super::parse::{Builder, Piece};
use super::{Comment, FileId, FunctionKind, Language, Outline, c, comment_justifications, rust};

/// The deepest that macro arguments are parsed inside one another.
const MAX_PIECE_DEPTH: usize = 16;
/// Syntax trees are large, so only two batches of this many are held.
const PIECES_AT_ONCE: usize = 16;

/// A file to outline.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub path: &'a str,
    /// What its points will have as their `file`.
    pub number: FileId,
    pub language: Language,
    pub written: &'a [u8],
    /// What the preprocessor made of it, line for line, if that is what was compiled.
    pub expanded: Option<&'a [u8]>,
    /// They tell which arm of each `#if` was compiled.
    pub lines_with_code: &'a BTreeSet<u32>,
}

pub fn outline(text: Text, premises: &Premises) -> Outline {
    let Some(expanded) = text.expanded else { return read(text, premises) };
    let lines = (1..).zip(expanded.split(|&byte| byte == b'\n'));
    let kept: BTreeSet<u32> =
        lines.filter(|(_, line)| !line.trim_ascii().is_empty()).map(|(number, _)| number).collect();
    let (written, compiled) = rayon::join(
        || read(Text { lines_with_code: &kept, ..text }, premises),
        || read(Text { written: expanded, ..text }, premises),
    );
    c::as_written(compiled, written, text.written, expanded)
}

fn read(text: Text, premises: &Premises) -> Outline {
    let Text { language, written, .. } = text;
    let mut builder = Builder::new(language, text.number, written, premises.boolean_expressions);
    builder.pending = match language {
        Language::Rust => vec![Piece { text: written.to_vec(), range: 0..written.len(), ..Default::default() }],
        _ => c::pieces(&mut builder, text.lines_with_code),
    };
    let parse = |piece: Piece| {
        let mut parser = Parser::new();
        parser.set_language(&language.grammar()).expect("the grammars are built with this tree-sitter");
        let tree = match language {
            Language::Rust => parser.parse(&piece.text, None),
            _ => c::parse(&mut parser, &piece.text, language == Language::Cpp),
        };
        Some((tree?, piece))
    };
    let mut parsed = Vec::<(Tree, Piece)>::new();
    while !(builder.pending.is_empty() && parsed.is_empty()) {
        let batch: Vec<Piece> = builder.pending.drain(..builder.pending.len().min(PIECES_AT_ONCE)).collect();
        let walk_last_batch =
            || parsed.into_iter().for_each(|(tree, piece)| walk(&mut builder, piece, tree.root_node()));
        let parse_batch =
            || batch.into_par_iter().filter(|piece| piece.depth <= MAX_PIECE_DEPTH).filter_map(parse).collect();
        ((), parsed) = rayon::join(walk_last_batch, parse_batch);
    }
    let mut outline = std::mem::take(&mut builder.outline);
    outline.link();
    read_comments(&mut builder, text.path, premises, &mut outline);
    outline
}

/// Without recursion, since source can nest to any depth.
fn walk(builder: &mut Builder, piece: Piece, root: Node) {
    (builder.taken, builder.parts, builder.calls) = Default::default();
    let throughout = |names: &[String]| names.iter().map(|name| (usize::MAX, name.clone())).collect();
    (builder.scopes, builder.generics) = (throughout(&piece.scopes), throughout(&piece.generics));
    builder.piece = piece;
    let mut cursor = root.walk();
    loop {
        let node = cursor.node();
        if (!node.is_named() || visit(builder, node)) && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}

/// Returns whether to look inside.
fn visit(builder: &mut Builder, node: Node) -> bool {
    let start = node.start_byte();
    while builder.scopes.pop_if(|(end, _)| *end <= start).is_some() {}
    while builder.generics.pop_if(|(end, _)| *end <= start).is_some() {}
    while builder.calls.pop_if(|(end, _)| *end <= start).is_some() {}
    match node.kind() {
        "comment" | "line_comment" | "block_comment" => {
            builder.comments.push(builder.bytes(node));
            false
        }
        "binary_expression" | "unary_expression" => {
            if !c::assertion(builder, node) {
                builder.value_decision(node);
            }
            true
        }
        kind if builder.language == Language::Rust => rust::visit(builder, node, kind),
        kind => c::visit(builder, node, kind),
    }
}

fn read_comments(builder: &mut Builder, path: &str, premises: &Premises, outline: &mut Outline) {
    builder.comments.sort_by_key(|bytes| bytes.start);
    builder.comments.dedup();
    let file = builder.file;
    let texts: Vec<_> = builder.comments.iter().map(|bytes| String::from_utf8_lossy(&file[bytes.clone()])).collect();
    let comments = || {
        builder.comments.iter().zip(&texts).map(|(bytes, text)| {
            let start = builder.point(bytes.start);
            let stands_alone = file[bytes.start + 1 - start.column as usize..bytes.start].trim_ascii().is_empty();
            let next_code = if stands_alone { bytes.end + preamble(&file[bytes.end..]) } else { bytes.start };
            Comment { line: start.line, text, covers: [builder.point(next_code).line; 2] }
        })
    };
    // The body of an `async fn` is no function of its own to whoever reads the source.
    let written = outline.functions.iter().filter(|function| function.kind != FunctionKind::Future);
    let functions: Vec<[u32; 2]> =
        written.map(|function| [function.extent.start.line, function.extent.end.line]).collect();
    (outline.justifications, outline.warnings) = comment_justifications(path, comments(), &functions);
    let (markers, unpaired) = exclusion_markers(path, comments());
    if premises.exclusion_markers {
        outline.justifications.extend(markers);
        outline.warnings.extend(unpaired);
    } else if let Some(first) = markers.first() {
        let unused = "LCOV_EXCL and GCOVR_EXCL markers excuse nothing unless `exclusion_markers = true`";
        outline.warnings.push(format!("{}: {unused} ({} in this file)", first.origin, markers.len()));
    }
}

/// The length of the space, comments and attributes that stand before the code in `text`.
fn preamble(text: &[u8]) -> usize {
    let mut rest = text.trim_ascii_start();
    loop {
        let end = match rest {
            [b'/', b'/', ..] => memchr::memchr(b'\n', rest),
            [b'/', b'*', ..] => memchr::memmem::find(rest, b"*/").map(|end| end + 2),
            [b'#', b'[', ..] | [b'[', b'[', ..] => {
                let mut depth = 0;
                rest.iter()
                    .position(|&byte| {
                        depth += i32::from(byte == b'[') - i32::from(byte == b']');
                        byte == b']' && depth == 0
                    })
                    .map(|end| end + 1)
            }
            _ => None,
        };
        let Some(end) = end else { return text.len() - rest.len() };
        rest = rest[end..].trim_ascii_start();
    }
}
