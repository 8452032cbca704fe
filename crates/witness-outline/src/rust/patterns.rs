//! The arms of `match`, and the alternatives of any pattern.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;
use witness_core::model::MatchKind;

use crate::parse::syntax::{field, operands, sole_value};
use crate::parse::{Builder, PieceRole, with_parentheses};
use crate::rustc::Asks;
use crate::{Arm, Extent, Match, MatchForm, Part, Pattern, Quote, Test, TestedPattern};

const MAX_DEPTH: usize = 32;

pub fn match_expression(builder: &mut Builder, node: Node) {
    let (Some(value), Some(body)) = (field(node, "value"), field(node, "body")) else { return };
    let (ruled_out, possible): (Vec<Node>, Vec<Node>) =
        operands(body).partition(|arm| field(*arm, "value").is_some_and(is_absurd));
    for arm in ruled_out {
        builder.outline.settled.push(builder.brief(arm));
    }
    let mut arms: Vec<Arm> = possible.into_iter().filter_map(|own| written_arm(builder, own)).collect();
    if builder.is_written(node) {
        let head = Quote::new(builder.extent(node).start..builder.extent(value).end, builder.excerpt(node, value));
        let repeats = |part: &Extent| {
            !part.contains(&head.extent.start) && arms.iter().any(|arm| part.contains(&arm.quote.extent.start))
        };
        if builder.outline.macro_rules.iter().flat_map(|rule| &rule.repetitions).any(repeats) {
            return builder.outline.unlisted.push(head);
        }
        let is_on_constant = builder.is_among(node, |facts| &facts.settled_matches) == Some(true);
        let form = if is_on_constant && builder.piece.role == PieceRole::Code {
            MatchForm::OnConstant
        } else {
            MatchForm::Arms
        };
        let path = field(value, "macro").map(|path| field(path, "name").unwrap_or(path));
        let start = builder.extent(with_parentheses(node).last().unwrap_or(node)).start;
        let (tests_at, value_macro) = (start..head.extent.start.next(), path.map(|name| builder.text(name)));
        let found = Match { owner: None, kind: MatchKind::Match, form, head, tests_at, arms, value_macro };
        builder.outline.matches.extend(Some(found).filter(Match::offers_choice));
    } else if let (PieceRole::Arguments(_, extent), [arm]) = (builder.piece.role.clone(), &mut arms[..]) {
        // `matches!`. As a condition, its decision asks for both of its values already.
        let used = builder.outline.macro_uses.iter().rfind(|used| used.quote.extent == extent);
        let head = used.map(|used| used.quote.clone()).unwrap_or_default();
        let mut atoms = builder.outline.decisions.iter().flat_map(|decision| &decision.atoms);
        let is_condition = atoms.any(|atom| atom.extent == extent);
        (arm.body, arm.last_line, arm.is_counted_elsewhere) =
            (None, arm.quote.extent.end.line, is_condition && arm.alternatives.is_empty());
        arms.push(otherwise(&head, is_condition));
        if let Some(pattern) = operands(body).find_map(|own| field(own, "pattern")?.child(0)) {
            let root = part(builder, pattern, MAX_DEPTH);
            builder.outline.patterns.push(TestedPattern { whole: head.clone(), is_macro: true, root });
        }
        add(builder, MatchForm::Value, extent.start.alone(), head, arms);
    }
}

/// Whether it is `match x {}`, which compiles only where `x` can have no value. So it is never reached.
pub fn is_absurd(node: Node) -> bool {
    let Some(node) = sole_value(node).filter(|own| own.kind() == "match_expression") else { return false };
    field(node, "value").is_some_and(|value| value.kind() == "identifier")
        && field(node, "body").is_some_and(|body| operands(body).next().is_none())
}

/// `let PATTERN = VALUE` as a condition.
pub fn condition(builder: &mut Builder, node: Node) {
    let (Some(pattern), Some(value)) = (field(node, "pattern"), field(node, "value")) else { return };
    let arm = arm_of(builder, pattern);
    let head = Quote::new(builder.extent(node).start..builder.extent(value).end, builder.excerpt(node, value));
    let root = part(builder, pattern, MAX_DEPTH);
    builder.outline.nameless_patterns.extend((!root.may_bind()).then(|| root.quote.extent.clone()));
    builder.outline.patterns.push(TestedPattern { whole: head.clone(), is_macro: false, root });
    if !arm.alternatives.is_empty() {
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
    let guard_text = field(whole, "condition").map(|guard| builder.excerpt(guard, guard));
    let body = builder.extent(value);
    Some(Arm { guard, guard_text, last_line: body.end.line, body: Some(body), ..arm_of(builder, whole.child(0)?) })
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

fn written_range(builder: &Builder, node: Node) -> Pattern {
    let is_open = node.children(&mut node.walk()).any(|token| token.kind() == "..");
    Pattern::Range(["left", "right"].map(|end| field(node, end).map(|own| builder.excerpt(own, own))), !is_open)
}

/// Which of a slice's elements is `..`.
fn rest_among(builder: &Builder, elements: &[Node]) -> Option<usize> {
    let is_rest = |element: &Node| element.kind() == "remaining_field_pattern";
    elements.iter().position(|own| {
        is_rest(own)
            || own.kind() != "range_pattern"
                && builder.raw(*own).ends_with(b"..")
                && parts(*own).last().is_some_and(is_rest)
    })
}

/// What rustc says that a pattern asks, if it has only one meaning.
fn asks<'a>(builder: &Builder<'a>, node: Node) -> Option<&'a Asks> {
    let facts = builder.facts?;
    let mut all = builder.stretches(node).into_iter().flat_map(|at| facts.asks(at));
    all.next().filter(|_| all.next().is_none())
}

fn part(builder: &Builder, node: Node, depth: usize) -> Part {
    let (quote, mut inner, mut after_rest) = (builder.quote(node), parts(node), 0);
    let written = match node.kind() {
        _ if depth == 0 || node.has_error() || quote.text.starts_with('$') && inner.is_empty() => Test::Constant,
        "_" | "remaining_field_pattern" | "mutable_specifier" | "shorthand_field_identifier" | "field_identifier" => {
            Test::None
        }
        "identifier" if !quote.text.starts_with(char::is_uppercase) => Test::Name(quote.text.clone()),
        "identifier" | "scoped_identifier" => Test::Path(quote.text.clone()),
        "or_pattern" if inner.len() > 1 => Test::Alternatives,
        "or_pattern" | "captured_pattern" | "reference_pattern" | "ref_pattern" | "mut_pattern" | "tuple_pattern"
        | "field_pattern" => Test::None,
        "tuple_struct_pattern" | "struct_pattern" => {
            Test::Path(field(node, "type").map(|path| builder.text(path)).unwrap_or_default())
        }
        "slice_pattern" => {
            let rest = rest_among(builder, &inner);
            after_rest = rest.map_or(0, |rest| inner.len() - rest - 1);
            if inner.len() == 1 && rest.is_some() { Test::None } else { Test::One }
        }
        "range_pattern" | "integer_literal" | "negative_literal" | "char_literal" | "boolean_literal" => Test::One,
        "string_literal" if quote.text.starts_with('b') => Test::Fields,
        _ => Test::Constant,
    };
    let is_named = matches!(node.kind(), "identifier" | "scoped_identifier");
    if is_named
        || matches!(written, Test::Constant | Test::Fields)
        || written == Test::One && node.kind() != "slice_pattern"
    {
        inner.clear();
    }
    let may_differ =
        is_named || matches!(written, Test::Path(_)) || matches!(node.kind(), "slice_pattern" | "range_pattern");
    let test = match asks(builder, node).filter(|_| may_differ) {
        Some(Asks::Nothing) => Test::None,
        Some(Asks::Form | Asks::Between(..)) => Test::One,
        Some(Asks::Value) => Test::Constant,
        // A constant with fields has a meaning for each of them.
        None if is_named
            && builder
                .facts
                .is_some_and(|facts| builder.stretches(node).into_iter().any(|at| facts.asks(at).next().is_some())) =>
        {
            Test::Fields
        }
        None => written,
    };
    Part { quote, test, inner: inner.into_iter().map(|own| part(builder, own, depth - 1)).collect(), after_rest }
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
            "identifier" | "scoped_identifier" | "range_pattern" if let Some(asks) = asks(builder, node) => {
                match asks {
                    Asks::Nothing => Pattern::Any,
                    Asks::Between(Some(low), Some(high)) if low == high => Pattern::Value(low.clone(), extent),
                    Asks::Between(low, high) => Pattern::Range([low.clone(), high.clone()], true),
                    Asks::Form | Asks::Value if node.kind() == "range_pattern" => written_range(builder, node),
                    Asks::Form | Asks::Value => Pattern::Named(text(node), extent, Vec::new()),
                }
            }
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
                let rest = rest_among(builder, &elements);
                let mut read = |nodes: &[Node]| nodes.iter().map(|&element| self.pattern(element, depth)).collect();
                Pattern::Slice(
                    read(&elements[..rest.unwrap_or(elements.len())]),
                    rest.map(|rest| read(&elements[rest + 1..])),
                )
            }
            "range_pattern" => written_range(builder, node),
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
