//! What the text shows of a condition's outermost operation.

use tree_sitter::Node;

use super::Builder;
use super::syntax::{Bare, bare, field, is_truth, operands};
use crate::{Constancy, PartOf, Predicate, Relation, Shape};

impl Builder<'_> {
    pub fn integer(&self, node: Node) -> Option<i32> {
        let Bare { node, negated } = bare(node);
        (node.kind() == "integer_literal" && !negated).then(|| self.text(node))?.parse().ok()
    }

    pub fn shape(&self, node: Node) -> Shape {
        if let Some(operator) = field(node, "operator")
            && let Some(relation) = Relation::written_as(&self.text(operator))
            && let [Some(left), Some(right)] = ["left", "right"].map(|name| field(node, name))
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
            (_, b"true") => Shape::Literal(true),
            (_, b"false") => Shape::Literal(false),
            ("let_condition", _) => field(node, "pattern")
                .map_or(Shape::Other, |pattern| Shape::Pattern(self.extent(pattern), PartOf::WHOLE)),
            ("identifier" | "field_expression" | "index_expression" | "call_expression", _) => Shape::Plain,
            ("unary_expression" | "binary_expression" | "try_expression", _) => Shape::Plain,
            ("macro_invocation", _) => field(node, "macro")
                .map_or(Shape::Other, |path| Shape::Macro(self.text(field(path, "name").unwrap_or(path)))),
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

    /// Whether the compiler can know the value of an atom, whose text starts with `text`.
    pub fn constancy(&self, node: Node, shape: &Shape, text: &[u8]) -> Constancy {
        let text = String::from_utf8_lossy(text);
        match shape {
            Shape::Literal(value) => return Constancy::Known(*value),
            Shape::Macro(name) if name == "cfg" => {
                return Constancy::Configuration(Predicate::of_cfg(
                    text.split_once('(').map_or("", |(_, inner)| inner),
                ));
            }
            _ => {}
        }
        if let Some(facts) = self.facts {
            let is =
                |is_generic: bool| self.stretches(node).iter().any(|&at| facts.constants.contains(&(at, is_generic)));
            return match (is(true), is(false)) {
                (true, _) => Constancy::Configuration(Predicate::Selected),
                (_, true) => Constancy::Possible,
                _ => Constancy::Varies,
            };
        }
        let paths = || {
            text.split(|letter: char| !(letter.is_alphanumeric() || matches!(letter, '_' | ':')))
                .filter(|path| !path.is_empty())
        };
        // A constant's name is in capitals, and the names before it in a path are followed by `::`.
        let varies = |path: &str| {
            let name = path.rsplit("::").find(|part| !part.is_empty()).unwrap_or(path);
            name.starts_with(|first: char| first.is_lowercase() || first == '_')
                && !matches!(name, "true" | "false" | "size_of" | "align_of" | "needs_drop")
        };
        let is_generic = |path: &str| self.generics.iter().any(|(_, name)| path.split("::").next() == Some(name));
        if paths().any(varies) {
            Constancy::Varies
        } else if paths().any(is_generic) {
            Constancy::Configuration(Predicate::Selected)
        } else {
            Constancy::Possible
        }
    }
}
