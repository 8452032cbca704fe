//! Parses a Rust file, and the pieces of it that need a parse of their own, into an outline.

use rayon::prelude::*;
use tree_sitter::{Node, Parser, Tree};
use witness_core::model::Premises;

use super::comments::read_comments;
use super::parse::{Builder, Piece};
use super::rustc::Facts;
use super::{FileId, Outline, Role, rust};

/// The deepest that macro arguments are parsed inside one another.
const MAX_PIECE_DEPTH: usize = 16;
/// Syntax trees are large, so only two batches of this many are held.
const PIECES_AT_ONCE: usize = 16;

/// Its points will have `number` as their `file`.
pub fn outline_of_syntax(
    path: &str,
    number: FileId,
    text: &[u8],
    facts: Option<&Facts>,
    premises: &Premises,
) -> Outline {
    let mut builder = Builder::new(number, text, facts, premises.boolean_expressions);
    builder.pending = vec![Piece { text: text.to_vec(), range: 0..text.len(), ..Default::default() }];
    let parse = |piece: Piece| {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_rust::LANGUAGE.into()).expect("the grammar is built with this tree-sitter");
        Some((parser.parse(&piece.text, None)?, piece))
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
    if let Some(facts) = facts {
        rust::mark_unused_arguments(&mut outline, number, facts);
    }
    // Outside a function, an expression is worked out by the compiler.
    outline
        .decisions
        .retain(|decision| decision.owner.is_some() || !matches!(decision.role, Role::Value | Role::Ternary));
    builder.comments.sort_by_key(|bytes| bytes.start);
    builder.comments.dedup();
    read_comments(path, text, &builder.lines, &builder.comments, premises, &mut outline);
    outline
}

/// Without recursion, since source can nest to any depth.
fn walk(builder: &mut Builder, piece: Piece, root: Node) {
    (builder.taken, builder.parts) = Default::default();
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
    match node.kind() {
        "line_comment" | "block_comment" => {
            builder.comments.push(builder.bytes(node));
            false
        }
        "binary_expression" | "unary_expression" => {
            builder.value_decision(node);
            true
        }
        kind => rust::visit(builder, node, kind),
    }
}
