//! What the text shows of a condition's outermost operation.

use tree_sitter::Node;

use super::Shape;
use super::syntax::{Bare, bare, field, is_truth, operands, relation};
use super::walk::{Language, Walker};

impl Walker<'_> {
    pub fn integer(&self, node: Node) -> Option<i32> {
        let digits = self.text(bare(node).node);
        let is_number = matches!(bare(node).node.kind(), "number_literal" | "integer_literal") && !bare(node).negated;
        digits.trim_end_matches(['u', 'U', 'l', 'L']).parse().ok().filter(|_| is_number)
    }

    pub fn shape(&self, node: Node) -> Shape {
        let is_rust = self.language == Language::Rust;
        let sides = ["left", "operator", "right"].map(|name| field(node, name));
        if let [Some(left), Some(operator), Some(right)] = sides
            && let Some(relation) = relation(&self.text(operator))
        {
            let is_boolean = |side: Node| {
                let uncast = field(side, "value").filter(|_| side.kind() == "type_cast_expression").unwrap_or(side);
                is_truth(uncast) || matches!(self.raw(side), b"true" | b"false")
            };
            let with_zero = [left, right].into_iter().any(|side| self.integer(side) == Some(0));
            return if is_boolean(left) || is_boolean(right) {
                Shape::Other
            } else {
                Shape::Comparison { relation, with_zero, operator: self.extent(operator).start }
            };
        }
        match (node.kind(), self.raw(node)) {
            // The grammars for C take `TRUE` and `FALSE` for these too.
            ("true", _) | (_, b"true") => Shape::Literal(true),
            ("false", _) | (_, b"false") => Shape::Literal(false),
            ("number_literal", _) => self.integer(node).map_or(Shape::Other, |value| Shape::Literal(value != 0)),
            ("let_condition", _) => {
                field(node, "pattern").map_or(Shape::Other, |pattern| Shape::Pattern(self.extent(pattern)))
            }
            ("call_expression", _) if !is_rust => {
                field(node, "function").map_or(Shape::Other, |name| Shape::Call(self.text(name)))
            }
            // A name from elsewhere may be a macro.
            ("identifier", name) if !is_rust && !self.declared.contains(name) => Shape::Other,
            (
                "identifier" | "field_expression" | "index_expression" | "subscript_expression" | "call_expression",
                _,
            ) => Shape::Plain,
            ("pointer_expression" | "unary_expression" | "update_expression" | "binary_expression", _) => Shape::Plain,
            ("try_expression", _) => Shape::Plain,
            ("macro_invocation", text) if text.starts_with(b"matches!") || text.starts_with(b"cfg!") => Shape::Plain,
            ("block" | "unsafe_block", _) => {
                let is_block = |node: &Node| matches!(node.kind(), "block" | "unsafe_block");
                let result =
                    std::iter::successors(Some(node), |&block| operands(block).last()).find(|node| !is_block(node));
                match result.map(bare) {
                    Some(Bare { node, negated: false }) if !is_block(&node) => self.shape(node),
                    _ => Shape::Other,
                }
            }
            _ => Shape::Other,
        }
    }
}
