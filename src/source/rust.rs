//! Where Rust has functions, decisions and test code.

use std::sync::LazyLock;

use regex::bytes::Regex;
use tree_sitter::Node;

use super::syntax::operands;
use super::walk::{Piece, Walker};
use super::{Extent, Point, Role, Shape};

static TEST_ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^#!?\[\s*((\w+::)*(\w+_)?test\b|bench\b|cfg\(\s*(test\s*\)|all\(([^()]*,)?\s*test\s*[,)]))")
        .expect("valid")
});
static MAY_DECIDE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)&&|\|\||\b(if|while|for|else)\b").expect("valid"));

const LOOPS: [&str; 3] = ["loop_expression", "while_expression", "for_expression"];

/// Returns whether to look inside `node`.
pub fn visit(walker: &mut Walker, node: Node, kind: &str) -> bool {
    let field = |name: &str| node.child_by_field_name(name);
    let name = |walker: &Walker| field("name").map(|name| walker.text(name)).unwrap_or_default();
    let arm = |walker: &Walker, name: &str| walker.inside(field(name)?);
    if walker.outline.tests.last().is_some_and(|test| test.contains(&walker.extent(node).start)) {
        return false;
    }
    match kind {
        "attribute_item" | "inner_attribute_item" => return attribute(walker, node),
        "macro_definition" => {
            walker.construct(walker.extent(node), "a macro");
            return false;
        }
        "macro_invocation" => return arguments(walker, node),
        // The compiler works these out, though a closure in one may run.
        "const_item" | "static_item" | "const_block" => return walker.raw(node).windows(2).any(|pair| pair == b" |"),
        "mod_item" | "trait_item" => walker.enter(node, name(walker)),
        "impl_item" => {
            let [of, as_trait] = ["type", "trait"].map(|name| field(name).map(|part| walker.text(part)));
            let of = of.unwrap_or_default();
            walker.enter(node, as_trait.map_or(of.clone(), |as_trait| format!("<{of} as {as_trait}>")));
        }
        "function_item" => {
            walker.function(node, name(walker));
            // The body of an `async fn` is a function of its own, which is dropped if nothing polls it.
            let mut modifiers = operands(node).filter(|part| part.kind() == "function_modifiers");
            if modifiers.any(|words| walker.text(words).contains("async")) {
                arm(walker, "body").into_iter().for_each(|body| walker.closure(body));
            }
        }
        "closure_expression" | "async_block" => {
            let Extent { start, end } = walker.extent(node);
            walker.closure(Point { column: start.column + 1, ..start }..end);
        }
        "block" => {
            let is_code =
                |child: &Node| !child.kind().ends_with("_item") && !matches!(child.kind(), "use_declaration" | "label");
            operands(node).filter(is_code).for_each(|statement| walker.statement(statement));
        }
        "if_expression" | "while_expression" => {
            let role = if kind == "if_expression" { Role::If } else { Role::Loop };
            let otherwise = arm(walker, "alternative").or_else(|| after_early_exit(walker, node));
            let arms = [otherwise, arm(walker, "consequence").or_else(|| arm(walker, "body"))];
            field("condition").map(|condition| walker.decision(condition, role, arms));
        }
        "for_expression" => {
            if let (Some(pattern), Some(iterator)) = (field("pattern"), field("value")) {
                let shape = Shape::Iteration(walker.extent(iterator).start);
                walker.match_decision([pattern, iterator], shape, Role::Loop, [None, arm(walker, "body")]);
            }
        }
        "let_declaration" if field("alternative").is_some() => {
            if let (Some(pattern), Some(value)) = (field("pattern"), field("value")) {
                let shape = Shape::Pattern(walker.extent(pattern));
                walker.match_decision(
                    [node, value],
                    shape,
                    Role::If,
                    [arm(walker, "alternative"), after(walker, node)],
                );
            }
        }
        "match_arm" => {
            let guard = field("pattern").and_then(|pattern| pattern.child_by_field_name("condition"));
            let arms = [None, arm(walker, "value")];
            guard.map(|guard| walker.decision(guard, Role::If, arms));
            field("value")
                .filter(|value| value.kind() != "block")
                .into_iter()
                .for_each(|value| walker.statement(value));
        }
        "match_expression" if node.start_byte() >= walker.piece.padding => {
            walker.choice(node, field("value").unwrap_or(node), "a `match`")
        }
        "try_expression" => walker.choice(node, node, "the `?` operator"),
        "array_expression" if node.start_byte() + 1 == walker.piece.padding => {
            if let (Some(start), Some(condition)) = (walker.piece.assertion, operands(node).next()) {
                let name = start..Point { column: start.column + 1, ..start };
                walker.decision(condition, Role::Assert, [Some(name), None]);
            }
        }
        _ => {}
    }
    true
}

/// `if … { break }` has no code of its own on either side, but what follows it runs only when it is false.
fn after_early_exit(walker: &Walker, node: Node) -> Option<Extent> {
    let last = operands(node.child_by_field_name("consequence")?).last()?;
    let exit = if last.kind() == "expression_statement" { operands(last).next()? } else { last };
    let leaves = matches!(exit.kind(), "break_expression" | "continue_expression" | "return_expression");
    let statement = leaves.then(|| node.parent())?.filter(|parent| parent.kind() == "expression_statement")?;
    let next_round = || {
        let body = statement.parent().filter(|_| exit.kind() == "break_expression")?;
        let repeated = body.parent().filter(|around| LOOPS.contains(&around.kind()))?;
        Some(walker.extent(repeated).start..walker.extent(statement).start)
    };
    after(walker, statement).or_else(next_round)
}

/// The rest of the block that `statement` is in.
fn after(walker: &Walker, statement: Node) -> Option<Extent> {
    let rest = walker.extent(statement).end..walker.inside(statement.parent()?)?.end;
    (!rest.is_empty()).then_some(rest)
}

fn attribute(walker: &mut Walker, node: Node) -> bool {
    if !TEST_ATTRIBUTE.is_match(walker.raw(node)) {
        walker.construct(walker.extent(node), "a macro");
        return false;
    }
    let mut following = std::iter::successors(node.next_named_sibling(), Node::next_named_sibling);
    let item = match node.kind() {
        "inner_attribute_item" => node.parent(),
        _ => following.find(|next| next.kind() != "attribute_item" && !next.is_extra()),
    };
    let Some(item) = item else { return false };
    let (own, marked) = (walker.extent(node), walker.extent(item));
    walker.outline.tests.push(own.start.min(marked.start)..marked.end);
    if item.kind() == "mod_item" && item.child_by_field_name("body").is_none() {
        walker.outline.test_modules.extend(item.child_by_field_name("name").map(|name| walker.text(name)));
    }
    false
}

/// The grammar leaves a macro's arguments as tokens, so they are parsed again as expressions.
fn arguments(walker: &mut Walker, node: Node) -> bool {
    walker.construct(walker.extent(node), "a macro");
    let (Some(path), Some(tokens)) = (node.child_by_field_name("macro"), operands(node).last()) else { return false };
    let name = walker.text(path.child_by_field_name("name").unwrap_or(path));
    let is_assertion = matches!(name.as_str(), "assert" | "debug_assert");
    let (bytes, raw) = (walker.bytes(tokens), walker.raw(tokens));
    if raw.len() < 2 || bytes.len() != raw.len() || !(is_assertion || MAY_DECIDE.is_match(raw)) {
        return true;
    }
    let mut inner = raw[1..raw.len() - 1].to_vec();
    let commas: Vec<usize> = (tokens.children(&mut tokens.walk()).filter(|token| token.kind() == ","))
        .map(|comma| comma.start_byte() - tokens.start_byte() - 1)
        .collect();
    let (opening, closing) = match commas[..] {
        [first, ref others @ ..] if name == "matches" => {
            inner[first] = b'{';
            others.iter().for_each(|&trailing| inner[trailing] = b' ');
            ("fn f(){match ", "\n=>()}}")
        }
        _ if raw[0] == b'{' => ("fn f(){", "\n}"),
        _ => ("fn f(){[", "\n]}"),
    };
    walker.pending.push(Piece {
        text: [opening.as_bytes(), &inner, closing.as_bytes()].concat(),
        range: bytes.start + 1..bytes.end - 1,
        padding: opening.len(),
        is_inactive: false,
        assertion: is_assertion.then(|| walker.extent(node).start),
        depth: walker.piece.depth + 1,
    });
    false
}
