//! The arms of `match`, and the alternatives of any pattern.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;
use witness_core::model::MatchKind;

use crate::parse::syntax::{field, operands};
use crate::parse::{Builder, PieceRole};
use crate::{Arm, Extent, Match, MatchForm, Pattern, Quote};

const MAX_DEPTH: usize = 32;

pub fn match_expression(builder: &mut Builder, node: Node) {
    let (Some(value), Some(body)) = (field(node, "value"), field(node, "body")) else { return };
    let mut arms: Vec<Arm> = operands(body).filter_map(|own| written_arm(builder, own)).collect();
    if builder.is_written(node) {
        let head = Quote::new(builder.extent(node).start..builder.extent(value).end, builder.excerpt(node, value));
        if arms.len() > 1 || arms.iter().any(|arm| !arm.alternatives.is_empty()) {
            let path = field(value, "macro").map(|path| field(path, "name").unwrap_or(path));
            let (tests_at, value_macro) = (head.extent.start.alone(), path.map(|name| builder.text(name)));
            let (kind, form) = (MatchKind::Match, MatchForm::Arms);
            builder.outline.matches.push(Match { owner: None, kind, form, head, tests_at, arms, value_macro });
        }
    } else if let (PieceRole::Arguments(_, extent), [arm]) = (builder.piece.role.clone(), &mut arms[..]) {
        // `matches!`. As a condition, its decision asks for both of its values already.
        let used = builder.outline.macro_uses.iter().rfind(|used| used.quote.extent == extent);
        let head = used.map(|used| used.quote.clone()).unwrap_or_default();
        let mut atoms = builder.outline.decisions.iter().flat_map(|decision| &decision.atoms);
        let is_condition = atoms.any(|atom| atom.extent == extent);
        (arm.body, arm.last_line, arm.is_counted_elsewhere) =
            (None, arm.quote.extent.end.line, is_condition && arm.alternatives.is_empty());
        arms.push(otherwise(&head, is_condition));
        add(builder, MatchForm::Value, extent.start.alone(), head, arms);
    }
}

/// `let PATTERN = VALUE` as a condition, if the pattern has alternatives.
pub fn condition(builder: &mut Builder, node: Node) {
    let (Some(pattern), Some(value)) = (field(node, "pattern"), field(node, "value")) else { return };
    let arm = arm_of(builder, pattern);
    if !arm.alternatives.is_empty() {
        let head = Quote::new(builder.extent(node).start..builder.extent(value).end, builder.excerpt(node, value));
        let arms = vec![arm, otherwise(&head, true)];
        add(
            builder,
            MatchForm::Condition(head.extent.start),
            head.extent.start..builder.extent(pattern).end,
            head,
            arms,
        );
    }
}

fn add(builder: &mut Builder, form: MatchForm, tests_at: Extent, head: Quote, arms: Vec<Arm>) {
    builder.outline.matches.push(Match {
        owner: None,
        kind: MatchKind::Match,
        form,
        head,
        tests_at,
        arms,
        value_macro: None,
    });
}

/// The arm that is not written.
fn otherwise(head: &Quote, is_counted_elsewhere: bool) -> Arm {
    let start = head.extent.start;
    Arm {
        quote: Quote::new(start..start, "_".to_owned()),
        last_line: start.line,
        is_counted_elsewhere,
        ..Arm::default()
    }
}

fn written_arm(builder: &Builder, node: Node) -> Option<Arm> {
    let (whole, value) = (field(node, "pattern")?, field(node, "value")?);
    let guard = field(whole, "condition").map(|guard| builder.extent(guard));
    let body = builder.extent(value);
    Some(Arm { guard, last_line: body.end.line, body: Some(body), ..arm_of(builder, whole.child(0)?) })
}

fn arm_of(builder: &Builder, node: Node) -> Arm {
    let mut reader = Reader { builder, alternatives: Vec::new() };
    let pattern = reader.pattern(node, MAX_DEPTH);
    Arm {
        quote: builder.quote(node),
        pattern,
        last_line: builder.extent(node).end.line,
        alternatives: reader.alternatives,
        ..Arm::default()
    }
}

/// The patterns among a node's children. `_` is a token, and not a named node.
fn parts(node: Node) -> Vec<Node> {
    let is_part = |child: &Node| {
        child.kind() == "_" || child.is_named() && !child.is_extra() && Some(*child) != field(node, "type")
    };
    node.children(&mut node.walk()).filter(is_part).collect()
}

/// Each byte of `b"…"`, as a literal of its own.
fn bytes_of(literal: &[u8]) -> Option<impl Iterator<Item = String>> {
    static BYTE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s)\\x..|\\.|.").expect("valid"));
    let inner = str::from_utf8(literal).ok()?.strip_prefix("b\"")?.strip_suffix('"')?;
    Some(BYTE.find_iter(inner).map(|byte| format!("b'{}'", byte.as_str())))
}

struct Reader<'a> {
    builder: &'a Builder<'a>,
    alternatives: Vec<Quote>,
}

impl Reader<'_> {
    fn pattern(&mut self, node: Node, depth: usize) -> Pattern {
        let Some(depth) = depth.checked_sub(1) else { return Pattern::Unknown };
        let builder = self.builder;
        let (text, extent) = (|part: Node| builder.excerpt(part, part), builder.extent(node));
        let path = || field(node, "type").map(text).unwrap_or_default();
        match node.kind() {
            _ if node.has_error() => Pattern::Unknown,
            "_" | "remaining_field_pattern" => Pattern::Any,
            "identifier" if text(node).starts_with('$') => Pattern::Unknown,
            "identifier" if !text(node).starts_with(char::is_uppercase) => Pattern::Any,
            "identifier" | "scoped_identifier" => Pattern::Named(text(node), extent, Vec::new()),
            "or_pattern" => self.alternatives(node, depth),
            "captured_pattern" | "reference_pattern" | "ref_pattern" | "mut_pattern" => {
                parts(node).pop().map_or(Pattern::Unknown, |inner| self.pattern(inner, depth))
            }
            "tuple_pattern" => match parts(node)[..] {
                [only] if !text(node).trim_end_matches([')', ' ']).ends_with(',') || only.kind() == "tuple_pattern" => {
                    self.pattern(only, depth)
                }
                _ => Pattern::Tuple(self.numbered(node, depth)),
            },
            "tuple_struct_pattern" => Pattern::Named(path(), extent, self.numbered(node, depth)),
            "struct_pattern" => {
                let named = |own: Node| Some((text(field(own, "name")?), self.pattern(field(own, "pattern")?, depth)));
                Pattern::Named(path(), extent, parts(node).into_iter().filter_map(named).collect())
            }
            "slice_pattern" => {
                let elements = parts(node);
                let rest = elements
                    .iter()
                    .position(|&element| text(element).ends_with("..") && element.kind() != "range_pattern");
                let mut read = |nodes: &[Node]| nodes.iter().map(|&element| self.pattern(element, depth)).collect();
                Pattern::Slice(
                    read(&elements[..rest.unwrap_or(elements.len())]),
                    rest.map(|rest| read(&elements[rest + 1..])),
                )
            }
            "range_pattern" => {
                let is_open = node.children(&mut node.walk()).any(|token| token.kind() == "..");
                Pattern::Range(["left", "right"].map(|end| field(node, end).map(text)), !is_open)
            }
            // rustc tests a byte string as it does a slice pattern.
            "string_literal" if let Some(bytes) = bytes_of(builder.raw(node)) => {
                Pattern::Slice(bytes.map(|byte| Pattern::Value(byte, extent.clone())).collect(), None)
            }
            literal if literal.ends_with("_literal") => Pattern::Value(text(node), extent),
            _ => Pattern::Unknown,
        }
    }

    /// Fields after `..` are counted from the end.
    fn numbered(&mut self, node: Node, depth: usize) -> Vec<(String, Pattern)> {
        let fields = parts(node);
        let rest = fields.iter().position(|own| own.kind() == "remaining_field_pattern").unwrap_or(fields.len());
        let name = |index: usize| if index < rest { index.to_string() } else { format!("-{}", fields.len() - index) };
        fields.iter().enumerate().map(|(index, &own)| (name(index), self.pattern(own, depth))).collect()
    }

    fn alternatives(&mut self, node: Node, depth: usize) -> Pattern {
        let (mut found, mut pending) = (Vec::new(), vec![node]);
        while let Some(node) = pending.pop() {
            if node.kind() == "or_pattern" {
                pending.extend(parts(node).into_iter().rev());
                continue;
            }
            let known = self.alternatives.len();
            let pattern = self.pattern(node, depth);
            let is_innermost = self.alternatives.len() == known;
            self.alternatives.extend(is_innermost.then(|| self.builder.quote(node)));
            found.push((is_innermost.then_some(known), pattern));
        }
        // A leading `|` offers no choice.
        if let [(Some(_), _)] = found[..] {
            self.alternatives.pop();
            return found.remove(0).1;
        }
        Pattern::Or(found)
    }
}
