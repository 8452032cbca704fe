//! The outline so far, and where in the file the tree that is being walked lies.

use std::ops::Range;

use rustc_hash::FxHashSet;
use tree_sitter::Node;

use super::syntax::{field, operands, outer_operands};
use crate::rustc::Facts;
use crate::text::{brief, one_line};
use crate::{
    Call, Callee, Construct, Control, Extent, FileId, Function, FunctionKind, Lines, Outline, Point, Quote, Shape,
    Statement, StatementKind,
};

/// Text to parse, which stands for a part of the file.
#[derive(Default)]
pub struct Piece {
    pub text: Vec<u8>,
    /// The part of the file.
    pub range: Range<usize>,
    /// How many bytes were put in front of it to make it parse.
    pub padding: usize,
    pub role: PieceRole,
    /// It holds only the parts of some arguments that rustc has as code, each as a statement.
    pub is_split: bool,
    pub depth: usize,
    /// The names of the modules, types and functions around it.
    pub scopes: Vec<String>,
    /// The generic parameters that are in force there.
    pub generics: Vec<String>,
}

#[derive(Clone, Default, PartialEq)]
pub enum PieceRole {
    #[default]
    Code,
    /// The arguments of a macro, by its name and extent.
    Arguments(String, Extent),
    /// The body of the outline's macro rule with this index.
    Rule(usize),
}

#[derive(Default)]
pub struct Builder<'a> {
    pub file: &'a [u8],
    file_number: FileId,
    pub lines: Lines,
    pub boolean_expressions: bool,
    /// Absent unless rustc was asked.
    pub facts: Option<&'a Facts>,
    pub piece: Piece,
    pub pending: Vec<Piece>,
    pub outline: Outline,
    /// Nodes that are part of a decision already.
    pub taken: FxHashSet<usize>,
    /// Decisions whose value is an operand of a larger one.
    pub parts: FxHashSet<usize>,
    /// The end and name of each module, type and function around the current node.
    pub scopes: Vec<(usize, String)>,
    /// The same for each generic parameter.
    pub generics: Vec<(usize, String)>,
    pub comments: Vec<Range<usize>>,
}

impl<'a> Builder<'a> {
    pub fn new(file_number: FileId, file: &'a [u8], facts: Option<&'a Facts>, boolean_expressions: bool) -> Self {
        Self { file, file_number, lines: Lines::of(file), facts, boolean_expressions, ..Self::default() }
    }

    pub fn point(&self, offset: usize) -> Point {
        let (line, column) = self.lines.line_and_column(offset);
        Point::new(self.file_number, line, column)
    }

    /// Whether `node` is of the file, and not of what was put around the piece.
    pub fn is_written(&self, node: Node) -> bool {
        (self.piece.padding..self.piece.padding + self.piece.range.len()).contains(&node.start_byte())
    }

    /// Where a node is in the file.
    pub fn bytes(&self, node: Node) -> Range<usize> {
        let Piece { range, padding, .. } = &self.piece;
        let place = |offset: usize| (range.start + offset.saturating_sub(*padding)).min(range.end);
        place(node.start_byte())..place(node.end_byte())
    }

    pub fn extent(&self, node: Node) -> Extent {
        let bytes = self.bytes(node);
        self.point(bytes.start)..self.point(bytes.end)
    }

    pub fn raw(&self, node: Node) -> &[u8] {
        &self.piece.text[node.byte_range()]
    }

    /// On one line.
    pub fn text(&self, node: Node) -> String {
        one_line(self.raw(node))
    }

    /// Names a module or a type for what is inside it.
    pub fn enter(&mut self, node: Node, name: String) {
        self.scopes.push((node.end_byte(), name));
    }

    /// What is between the braces of a block. Compilers put clean-up code on the braces themselves.
    pub fn inside(&self, node: Node) -> Option<Extent> {
        let node = if node.kind() == "else_clause" { outer_operands(node).next()? } else { node };
        if node.kind() != "block" {
            return Some(self.extent(node));
        }
        Some(self.extent(outer_operands(node).next()?).start..self.extent(outer_operands(node).next_back()?).end)
    }

    pub fn quote(&self, node: Node) -> Quote {
        let relation = if let Shape::Comparison { relation, .. } = self.shape(node) { Some(relation) } else { None };
        Quote { relation, ..Quote::new(self.extent(node), self.excerpt(node, node)) }
    }

    /// With no more than the start of its first line.
    pub fn brief(&self, node: Node) -> Quote {
        Quote::new(self.extent(node), brief(&self.file[self.bytes(node)]))
    }

    pub fn function(&mut self, node: Node, name: String) {
        if self.is_written(node) {
            self.enter(node, name);
            let body_start = self.extent(node.child_by_field_name("body").unwrap_or(node)).start;
            self.add_function(self.extent(node), body_start, FunctionKind::Named, self.const_parameters(node));
        }
    }

    /// `extent` leaves out where the code that makes the closure lies, since that is the outer function's.
    pub fn closure(&mut self, extent: Extent, kind: FunctionKind) {
        self.add_function(extent.clone(), extent.start, kind, Vec::new());
    }

    /// Text that becomes code wherever the macro `name` puts it.
    pub fn macro_text(&mut self, name: &str, extent: Extent) {
        self.add_function(extent.clone(), extent.start, FunctionKind::Macro, Vec::new());
        self.outline.functions.last_mut().into_iter().for_each(|added| added.name = format!("{name}!"));
    }

    /// The function that was added last only makes a future.
    pub fn mark_as_coroutine(&mut self) {
        self.outline.functions.last_mut().into_iter().for_each(|added| added.is_coroutine = true);
    }

    fn add_function(&mut self, extent: Extent, body_start: Point, kind: FunctionKind, const_parameters: Vec<String>) {
        let name = self.scopes.iter().map(|(_, name)| name.as_str()).collect::<Vec<_>>().join("::");
        self.outline.functions.push(Function {
            name,
            signature: String::new(),
            extent,
            body_start,
            kind,
            is_coroutine: false,
            const_parameters,
            parent: None,
        });
    }

    fn const_parameters(&self, function: Node) -> Vec<String> {
        let is_container = |item: &Node| matches!(item.kind(), "impl_item" | "trait_item");
        let container = function.parent().and_then(|items| items.parent()).filter(is_container);
        let lists = container.into_iter().chain([function]).filter_map(|item| field(item, "type_parameters"));
        let constants = lists.flat_map(operands).filter(|parameter| parameter.kind() == "const_parameter");
        constants.filter_map(|parameter| Some(self.text(field(parameter, "name")?))).collect()
    }

    /// `block` is the node that holds it and its siblings.
    pub fn statement(&mut self, node: Node, block: Node, kind: StatementKind, control: Control) {
        if self.is_written(node) {
            // Only a macro knows whether one of its arguments comes after another.
            let is_argument = matches!(self.piece.role, PieceRole::Arguments(..)) && !self.is_written(block);
            let (quote, block) = (self.brief(node), self.extent(if is_argument { node } else { block }).start);
            self.outline.statements.push(Statement {
                quote,
                kind,
                control,
                block,
                is_labelled: false,
                parent: None,
                previous: None,
                next: None,
                inner: 0,
                owner: None,
            });
        }
    }

    pub fn jump(&mut self, node: Node) {
        if self.is_written(node) {
            self.outline.jumps.push(self.extent(node).start);
        }
    }

    /// `name` is the token on which the compiler places it.
    pub fn call(&mut self, node: Node, name: Node, callee: Callee) {
        if self.is_written(node) {
            let count = |at| self.facts.map(|facts| facts.calls_before(at));
            let preceded_by = self.stretches(node).into_iter().filter_map(count).max().unwrap_or(0);
            self.outline.calls.push(Call { quote: self.brief(node), at: self.extent(name).start, callee, preceded_by });
        }
    }

    pub fn construct(&mut self, extent: Extent, construct: Construct) {
        self.outline.constructs.push((extent, construct));
    }
}
