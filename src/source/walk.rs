//! Parses a file, and the pieces of it that need a parse of their own, into an outline.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use rayon::prelude::*;
use tree_sitter::{Node, Parser, Tree};

use super::syntax::operands;
use super::{
    Comment, Extent, Function, Outline, Point, Role, ambiguity, c, comment_justifications, preprocessor, rust,
};

/// The deepest that macro arguments are parsed inside one another.
const MAX_PIECE_DEPTH: usize = 16;

/// Syntax trees are large, so only two batches of this many are held.
const PIECES_AT_ONCE: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Rust,
    C,
    Cpp,
}

impl Language {
    /// A header may be either C or C++. The C++ grammar reads both.
    pub fn of(path: &str) -> Option<Self> {
        match path.rsplit_once('.')?.1 {
            "rs" => Some(Self::Rust),
            "c" => Some(Self::C),
            "h" | "hh" | "hpp" | "hxx" | "cc" | "cpp" | "cxx" | "c++" | "C" | "inl" | "ipp" | "tcc" => Some(Self::Cpp),
            _ => None,
        }
    }

    fn grammar(self) -> tree_sitter::Language {
        match self {
            Self::Rust => tree_sitter_rust::LANGUAGE.into(),
            Self::C => tree_sitter_c::LANGUAGE.into(),
            Self::Cpp => tree_sitter_cpp::LANGUAGE.into(),
        }
    }
}

/// Text to parse, which stands for a part of the file.
#[derive(Default)]
pub struct Piece {
    pub text: Vec<u8>,
    /// The part of the file.
    pub range: Range<usize>,
    /// How many bytes were put in front of it to make it parse.
    pub padding: usize,
    /// The preprocessor left it out.
    pub is_inactive: bool,
    /// Set for the arguments of an assertion, to where the macro's name starts.
    pub assertion: Option<Point>,
    pub depth: usize,
}

pub struct Walker<'a> {
    pub language: Language,
    pub file: &'a [u8],
    line_starts: Vec<usize>,
    pub piece: Piece,
    pub pending: Vec<Piece>,
    pub outline: Outline,
    /// Nodes that are part of a decision already.
    pub taken: HashSet<usize>,
    /// The end and name of each module, type and function around the current node.
    pub scopes: Vec<(usize, String)>,
    /// The end and start of each call around it.
    pub calls: Vec<(usize, Point)>,
    /// The names of C's variables and parameters so far.
    pub declared: HashSet<Vec<u8>>,
    comments: Vec<Range<usize>>,
}

/// `lines_with_code` tells which arm of each `#if` was compiled.
pub fn outline(path: &str, language: Language, file: &[u8], lines_with_code: &BTreeSet<u32>) -> Outline {
    let mut walker = Walker {
        language,
        file,
        line_starts: std::iter::once(0).chain(memchr::memchr_iter(b'\n', file).map(|end| end + 1)).collect(),
        piece: Piece::default(),
        pending: match language {
            Language::Rust => vec![Piece { text: file.to_vec(), range: 0..file.len(), ..Default::default() }],
            Language::C => preprocessor::pieces(file, lines_with_code).into_iter().flat_map(c::divide).collect(),
            Language::Cpp => preprocessor::pieces(file, lines_with_code),
        },
        outline: Outline::default(),
        taken: HashSet::new(),
        scopes: Vec::new(),
        calls: Vec::new(),
        declared: HashSet::new(),
        comments: Vec::new(),
    };
    let parse = |piece: Piece| {
        let mut parser = Parser::new();
        parser.set_language(&language.grammar()).expect("the grammars are built with this tree-sitter");
        let tree = match language {
            Language::Rust => parser.parse(&piece.text, None),
            _ => ambiguity::parse(&mut parser, &piece.text, language == Language::Cpp),
        };
        Some((tree?, piece))
    };
    let mut parsed = Vec::<(Tree, Piece)>::new();
    while !(walker.pending.is_empty() && parsed.is_empty()) {
        let batch = walker.pending.split_off(walker.pending.len().saturating_sub(PIECES_AT_ONCE));
        let walk_last_batch = || {
            for (tree, piece) in parsed {
                walker.piece = piece;
                walker.walk(tree.root_node());
            }
        };
        let parse_batch =
            || batch.into_par_iter().filter(|piece| piece.depth <= MAX_PIECE_DEPTH).filter_map(parse).collect();
        ((), parsed) = rayon::join(walk_last_batch, parse_batch);
    }
    walker.finish(path)
}

impl Walker<'_> {
    /// Without recursion, since source can nest to any depth.
    fn walk(&mut self, root: Node) {
        (self.taken, self.scopes, self.calls) = Default::default();
        let mut cursor = root.walk();
        loop {
            let node = cursor.node();
            if (!node.is_named() || self.visit(node)) && cursor.goto_first_child() {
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
    fn visit(&mut self, node: Node) -> bool {
        let start = node.start_byte();
        while self.scopes.pop_if(|(end, _)| *end <= start).is_some() {}
        while self.calls.pop_if(|(end, _)| *end <= start).is_some() {}
        match node.kind() {
            "comment" | "line_comment" | "block_comment" => {
                self.comments.push(self.bytes(node));
                false
            }
            "binary_expression" | "unary_expression" => {
                self.value_decision(node);
                true
            }
            kind if self.language == Language::Rust => rust::visit(self, node, kind),
            kind => c::visit(self, node, kind),
        }
    }

    /// Where a node is in the file.
    pub fn bytes(&self, node: Node) -> Range<usize> {
        let Piece { range, padding, .. } = &self.piece;
        let place = |offset: usize| (range.start + offset.saturating_sub(*padding)).min(range.end);
        place(node.start_byte())..place(node.end_byte())
    }

    pub fn point(&self, offset: usize) -> Point {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        Point { line: line as u32, column: (offset - self.line_starts[line - 1] + 1) as u32 }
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

    pub fn function(&mut self, node: Node, name: String) {
        if node.start_byte() >= self.piece.padding {
            self.enter(node, name);
            self.add_function(self.extent(node), false);
        }
    }

    /// `extent` leaves out where the code that makes the closure lies, since that is the outer function's.
    pub fn closure(&mut self, extent: Extent) {
        self.add_function(extent, true);
    }

    fn add_function(&mut self, extent: Extent, is_closure: bool) {
        let name = self.scopes.iter().map(|(_, name)| name.as_str()).collect::<Vec<_>>().join("::");
        self.outline.functions.push(Function { name, extent, is_closure, parent: None });
    }

    pub fn statement(&mut self, node: Node) {
        if node.start_byte() >= self.piece.padding {
            self.outline.statements.push(self.extent(node).start);
        }
    }

    pub fn construct(&mut self, extent: Extent, name: &'static str) {
        self.outline.constructs.push((extent, name));
    }

    /// A construct that branches in ways that only its compiled code shows. `last` ends the text to quote.
    pub fn choice(&mut self, node: Node, last: Node, name: &'static str) {
        let text = self.excerpt(node, last);
        self.outline.choices.push((self.extent(node).start, text));
        self.construct(self.extent(node), name);
    }

    /// What is between the braces of a block. Compilers put clean-up code on the braces themselves.
    pub fn inside(&self, node: Node) -> Option<Extent> {
        let node = if node.kind() == "else_clause" { operands(node).next()? } else { node };
        if !matches!(node.kind(), "block" | "compound_statement") {
            return Some(self.extent(node));
        }
        Some(self.extent(operands(node).next()?).start..self.extent(operands(node).last()?).end)
    }

    fn finish(mut self, path: &str) -> Outline {
        let mut outline = std::mem::take(&mut self.outline);
        outline.functions.sort_by_key(|function| function.extent.start);
        outline.decisions.sort_by_key(|decision| (decision.extent.start, std::cmp::Reverse(decision.extent.end)));
        outline.constructs.sort_by_key(|(extent, _)| extent.start);
        outline.tests.sort_by_key(|extent| extent.start);
        outline.statements.sort();
        outline.choices.sort();
        for index in 1..outline.functions.len() {
            let functions = &mut outline.functions;
            let mut outward = std::iter::successors(Some(index - 1), |&outer| functions[outer].parent);
            let parent = outward.find(|&outer| functions[outer].extent.contains(&functions[index].extent.start));
            functions[index].parent = parent;
        }
        let decisions = std::mem::take(&mut outline.decisions).into_iter().filter_map(|mut decision| {
            decision.owner = outline.owner(decision.extent.start);
            // Outside a function, an expression is worked out by the compiler.
            let runs = decision.owner.is_some() || !matches!(decision.role, Role::Value | Role::Ternary);
            runs.then_some(decision)
        });
        outline.decisions = decisions.collect();
        self.read_comments(path, &mut outline);
        outline
    }

    fn read_comments(&mut self, path: &str, outline: &mut Outline) {
        self.comments.sort_by_key(|bytes| bytes.start);
        self.comments.dedup();
        let comments = self.comments.iter().filter_map(|bytes| {
            let text = std::str::from_utf8(&self.file[bytes.clone()]).ok()?;
            let line = self.point(bytes.start).line;
            let stands_alone = self.file[self.line_starts[line as usize - 1]..bytes.start].trim_ascii().is_empty();
            let next_code = bytes.end + self.file[bytes.end..].iter().take_while(|b| b.is_ascii_whitespace()).count();
            let covered = if stands_alone { self.point(next_code).line } else { line };
            Some(Comment { line, text, covers: [covered; 2] })
        });
        let named = outline.functions.iter().filter(|function| !function.is_closure);
        let functions: Vec<[u32; 2]> = named.map(|f| [f.extent.start.line, f.extent.end.line]).collect();
        (outline.justifications, outline.warnings) = comment_justifications(path, comments, &functions);
    }
}

pub fn one_line(text: &[u8]) -> String {
    String::from_utf8_lossy(text).split_whitespace().collect::<Vec<_>>().join(" ")
}
