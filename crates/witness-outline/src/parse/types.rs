//! What kind of thing an expression is: as rustc says, or without rustc as far as declarations show.

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::Builder;
use super::syntax::{bare, field, is_truth, operands, operator};
use crate::rustc::{Facts, Stretch, stretch_of};

/// The most operators and names that are followed.
const MAX_DEPTH: usize = 32;

impl Builder<'_> {
    /// The places by which rustc may know `node`. To rustc, the parentheses around it are part of it.
    pub fn stretches(&self, node: Node) -> Vec<Stretch> {
        with_parentheses(node).map(|own| stretch_of(&self.extent(own))).collect()
    }

    /// `None` without rustc.
    pub fn is_among(&self, node: Node, list: fn(&Facts) -> &BTreeSet<Stretch>) -> Option<bool> {
        let list = list(self.facts?);
        Some(self.stretches(node).iter().any(|at| list.contains(at)))
    }

    /// Whether `node` is `&`, `|`, `^`, `==` or `!=` between truth values, neither of which is a literal.
    pub fn joins_truths(&self, node: Node) -> bool {
        self.joins_truths_within(node, MAX_DEPTH)
    }

    fn joins_truths_within(&self, node: Node, depth: usize) -> bool {
        let ("&" | "|" | "^" | "==" | "!=", Some(left), Some(right)) =
            (operator(node), field(node, "left"), field(node, "right"))
        else {
            return false;
        };
        [left, right].iter().all(|&side| bare(side).node.kind() != "boolean_literal")
            && (self.is_among(node, |facts| &facts.truths) == Some(true)
                || [left, right].iter().any(|&side| self.is_declared_truth(side, depth)))
    }

    fn is_declared_truth(&self, outer: Node, depth: usize) -> bool {
        // `!` on a number gives a number.
        let (node, Some(depth)) = (bare(outer).node, depth.checked_sub(1)) else { return false };
        if is_truth(node) || self.joins_truths_within(node, depth) {
            return true;
        }
        let declaration =
            (node.kind() == "identifier" && self.facts.is_none()).then(|| self.declaration_of(node)).flatten();
        declaration.is_some_and(|own| {
            field(own, "pattern").is_some_and(|pattern| self.raw(pattern) == self.raw(node))
                && match field(own, "type") {
                    Some(ty) => self.raw(ty) == b"bool",
                    None => {
                        own.kind() == "let_declaration"
                            && field(own, "value").is_some_and(|value| self.is_declared_truth(value, depth))
                    }
                }
        })
    }

    /// The nearest `let`, parameter, arm or the like around `name` whose pattern has that word.
    fn declaration_of<'t>(&self, name: Node<'t>) -> Option<Node<'t>> {
        let has_word = |pattern: Node| {
            self.raw(pattern)
                .split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_')
                .any(|word| word == self.raw(name))
        };
        let binds =
            |own: &Node| own.end_byte() <= name.start_byte() && has_word(field(*own, "pattern").unwrap_or(*own));
        for around in std::iter::successors(name.parent(), Node::parent) {
            let found = match around.kind() {
                "block" => operands(around).filter(|own| own.kind() == "let_declaration").filter(binds).last(),
                "function_item" | "closure_expression" => {
                    field(around, "parameters").and_then(|all| operands(all).find(binds))
                }
                "match_arm" | "for_expression" => field(around, "pattern").filter(binds),
                "if_expression" | "while_expression" => {
                    field(around, "condition").filter(|own| own.kind().starts_with("let_")).filter(binds)
                }
                _ => None,
            };
            if found.is_some() || around.kind() == "function_item" {
                return found;
            }
        }
        None
    }
}

/// `node`, and then each pair of parentheses that holds nothing else.
pub fn with_parentheses(node: Node) -> impl Iterator<Item = Node> {
    let is_parentheses = |around: &Node| {
        around.kind() == "parenthesized_expression" || around.kind() == "tuple_pattern" && around.child_count() == 3
    };
    std::iter::successors(Some(node), move |inner| inner.parent().filter(is_parentheses))
}
