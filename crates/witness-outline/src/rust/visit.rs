//! Where Rust has functions, statements and decisions.

use tree_sitter::Node;

use super::{arguments, attributes, macros, patterns};
use crate::parse::syntax::{field, operands};
use crate::parse::{Builder, PieceRole};
use crate::{
    Atom, Callee, Construct, Control, Decision, Enum, Extent, FunctionKind, PartOf, Point, Quote, Role, Shape,
    StatementKind,
};

const LOOPS: [&str; 3] = ["loop_expression", "while_expression", "for_expression"];
const STATE_MACHINE: Construct = Construct::Compiler("the state machine of `async`");

/// Returns whether to look inside `node`.
pub fn visit(builder: &mut Builder, node: Node, kind: &str) -> bool {
    let part = |name: &str| field(node, name);
    let name = |builder: &Builder| part("name").map(|name| builder.text(name)).unwrap_or_default();
    let arm = |builder: &Builder, name: &str| builder.inside(part(name)?);

    match kind {
        "attribute_item" | "inner_attribute_item" => {
            attributes::visit(builder, node);
            return false;
        }
        "macro_definition" => {
            macros::definition(builder, node);
            return false;
        }
        "macro_invocation" => return macros::invocation(builder, node),
        "static_item" if let Some(value) = macros::lazy_value(builder, node) => {
            builder.enter(node, name(builder));
            builder.closure(builder.extent(value), FunctionKind::Closure);
            statement(builder, value, value);
        }
        "struct_item" => builder.outline.structs.push(name(builder)),
        "const_item" | "static_item" | "const_block" => {
            if let Some(value) = part("value").filter(|_| kind == "const_item") {
                builder.outline.constants.push((name(builder), Some(builder.text(value))));
            }
            macros::only_functions_in(builder, node, name(builder));
            return false;
        }
        "enum_item" => {
            enumeration(builder, node, name(builder));
            return false;
        }
        "mod_item" if part("body").is_none() => attributes::module(builder, node),
        "mod_item" | "trait_item" => builder.enter(node, name(builder)),
        "impl_item" => {
            let [of, as_trait] = ["type", "trait"].map(|name| part(name).map(|part| builder.text(part)));
            let of = of.unwrap_or_default();
            builder.enter(node, as_trait.map_or(of.clone(), |as_trait| format!("<{of} as {as_trait}>")));
        }
        "type_parameters" => {
            let end = node.parent().map_or(0, |item| item.end_byte());
            let names: Vec<Node> = operands(node).filter_map(|parameter| field(parameter, "name")).collect();
            names.into_iter().for_each(|name| builder.generics.push((end, builder.text(name))));
            return false;
        }
        "type_arguments" | "array_type" => return false,
        "function_item" => {
            builder.function(node, part("name").map(|name| builder.excerpt(name, name)).unwrap_or_default());
            // The body of an `async fn` is a function of its own, which is dropped if nothing polls it.
            let mut modifiers = operands(node).filter(|part| part.kind() == "function_modifiers");
            if let Some(body) = part("body").filter(|_| modifiers.any(|words| builder.text(words).contains("async"))) {
                builder.construct(builder.extent(body).start.alone(), STATE_MACHINE);
                if builder.is_written(node) {
                    builder.mark_as_coroutine();
                }
                builder.inside(body).into_iter().for_each(|inner| builder.closure(inner, FunctionKind::Future));
            }
        }
        "closure_expression" | "async_block" => {
            let Extent { start, end } = builder.extent(node);
            builder.closure(Point { column: start.column + 1, ..start }..end, FunctionKind::Closure);
            if builder.raw(node).starts_with(b"async") {
                if kind == "closure_expression" {
                    builder.mark_as_coroutine();
                }
                [node]
                    .into_iter()
                    .chain(part("body"))
                    .for_each(|at| builder.construct(builder.extent(at).start.alone(), STATE_MACHINE));
            }
            part("body")
                .filter(|body| body.kind() != "block")
                .into_iter()
                .for_each(|body| statement(builder, body, body));
        }
        "await_expression" => {
            // It returns to whoever polls, and may never go on.
            builder.jump(node);
            if let Some(word) = node.child(node.child_count().saturating_sub(1) as _) {
                builder.construct(builder.extent(word), Construct::Compiler("`.await`"));
            }
        }
        "block" => {
            macros::rule_body(builder, node);
            operands(node).for_each(|child| statement(builder, child, node));
        }
        "call_expression" => {
            let callee = part("function").map(|callee| {
                field(callee, "function").filter(|_| callee.kind() == "generic_function").unwrap_or(callee)
            });
            if let Some(callee) = callee {
                let may_construct =
                    builder.text(field(callee, "name").unwrap_or(callee)).starts_with(char::is_uppercase)
                        && callee.kind() != "field_expression";
                let kind = match builder.is_among(node, |facts| &facts.constructors) {
                    Some(true) => return true,
                    None if may_construct => Callee::SpeltAsConstructor,
                    // A macro's rule may have no expansion, of which rustc could say anything.
                    Some(false) if may_construct && matches!(builder.piece.role, PieceRole::Rule(_)) => {
                        Callee::SpeltAsConstructor
                    }
                    _ => Callee::Spelt,
                };
                builder.call(node, field(callee, "field").unwrap_or(node), kind);
            }
        }
        // It is a part of the decision around it.
        "if_expression" if part("condition").is_some_and(|own| builder.taken.contains(&own.id())) => {}
        "if_expression" | "while_expression" => {
            let role = if kind == "if_expression" { Role::If } else { Role::Loop };
            let written = [arm(builder, "alternative"), arm(builder, "consequence").or_else(|| arm(builder, "body"))];
            let is_unsaid = written[0].is_none();
            let rest = after_early_exit(builder, node);
            if let Some(decision) = part("condition").and_then(|condition| builder.decision(condition, role, written)) {
                if is_unsaid {
                    decision.arms[0] = rest;
                }
                if decision.conditions.iter().any(|condition| condition.text.starts_with('$')) {
                    let start = decision.start();
                    builder.outline.tests_in_rules.insert(builder.extent(node).start, start);
                }
            }
        }
        "for_expression" => {
            if let (Some(pattern), Some(iterator)) = (part("pattern"), part("value")) {
                let shape = Shape::Iteration(builder.extent(iterator).start);
                builder.pattern_decision([pattern, iterator], shape, Role::Loop, [None, arm(builder, "body")]);
            }
        }
        "let_condition" => patterns::condition(builder, node),
        "let_declaration" if part("alternative").is_some() => {
            if let (Some(pattern), Some(value)) = (part("pattern"), part("value")) {
                let arms = [arm(builder, "alternative"), after(builder, node)];
                builder.pattern_decision(
                    [node, value],
                    Shape::Pattern(builder.extent(pattern), PartOf::WHOLE),
                    Role::If,
                    arms,
                );
                patterns::condition(builder, node);
            }
        }
        "match_arm" => {
            let guard = part("pattern").and_then(|pattern| field(pattern, "condition"));
            let arms = [None, arm(builder, "value").filter(|_| builder.is_written(part("value").unwrap_or(node)))];
            if let Some((guard, extent)) = guard.map(|guard| (guard, builder.extent(guard)))
                && let Some(decision) = builder.decision(guard, Role::If, arms)
            {
                decision.guard = Some(extent);
            }
            part("value")
                .filter(|value| value.kind() != "block")
                .into_iter()
                .for_each(|value| statement(builder, value, value));
        }
        "match_expression" => patterns::match_expression(builder, node),
        "break_expression" | "continue_expression" | "return_expression" => builder.jump(node),
        "try_expression" => {
            builder.jump(node);
            let extent = builder.extent(node);
            let quote = Quote::new(extent.clone(), builder.excerpt(node, node));
            if builder.is_among(node, |facts| &facts.settled_tries) == Some(true)
                && builder.is_among(node, |facts| &facts.open_tries) == Some(false)
            {
                builder.construct(extent.start.alone(), Construct::Compiler("a `?` that can go only one way"));
                builder.outline.settled.push(quote);
            } else {
                let condition = Quote { shown: last_link(builder, node), ..quote.clone() };
                builder.outline.decisions.push(Decision {
                    atoms: vec![Atom::opaque(extent, Shape::Other)],
                    conditions: vec![condition],
                    ..Decision::new(quote, Role::Try, [None, None])
                });
            }
        }
        "array_expression" if !builder.is_written(node) => macros::arguments(builder, node),
        "array_expression" if part("length").is_some() => {
            builder.construct(builder.extent(node).start.alone(), Construct::Compiler("the loop that fills an array"))
        }
        _ => {}
    }
    true
}

/// Where a `?` is shown: on its own line, and after any earlier `?` of its chain. All of them start at one place.
fn last_link(builder: &Builder, node: Node) -> Extent {
    let bytes = builder.bytes(node);
    let mut links = std::iter::successors(node.named_child(0), |link| {
        link.named_child(0).filter(|inner| inner.start_byte() == link.start_byte())
    });
    let after_earlier = links.find(|link| link.kind() == "try_expression").map(|link| builder.bytes(link).end);
    let line_start = memchr::memrchr(b'\n', &builder.file[bytes.clone()]).map(|at| bytes.start + at + 1);
    let start = after_earlier.max(line_start).unwrap_or(bytes.start).clamp(bytes.start, bytes.end);
    let rest = builder.file[start..bytes.end].trim_ascii_start();
    builder.point(bytes.end - rest.len())..builder.extent(node).end
}

fn statement(builder: &mut Builder, node: Node, block: Node) {
    let inner = if node.kind() == "expression_statement" { operands(node).next().unwrap_or(node) } else { node };
    let value = if inner.kind() == "let_declaration" { field(inner, "value") } else { Some(inner) };
    let kind = match value.map_or("", |value| value.kind()) {
        ""
        | "use_declaration"
        | "label"
        | "empty_statement"
        | "macro_definition"
        | "unit_expression"
        | "extern_crate_declaration"
        | "ERROR" => return,
        item if item.ends_with("_item") => return,
        "break_expression" | "continue_expression" | "return_expression" => StatementKind::Jump,
        "macro_invocation" if value == Some(inner) && arguments::is_empty(builder, inner) => return,
        "macro_invocation" => StatementKind::Macro,
        "match_expression" if value.is_some_and(patterns::is_absurd) => return,
        "block" | "unsafe_block" | "loop_expression" => StatementKind::Block,
        "identifier"
        | "self"
        | "scoped_identifier"
        | "field_expression"
        | "reference_expression"
        | "closure_expression"
        | "const_block" => StatementKind::Idle,
        literal if literal.ends_with("_literal") => StatementKind::Idle,
        _ => StatementKind::Plain,
    };
    let is_part = builder.piece.is_split && !builder.is_written(block) && inner.kind() != "let_declaration";
    if is_part {
        macros::note_operand(builder, inner);
    }
    let kind = match kind {
        StatementKind::Idle if is_part => return,
        StatementKind::Plain | StatementKind::Macro if is_part => StatementKind::Argument,
        kind => kind,
    };
    let control = match inner.kind() {
        "unsafe_block" | "match_expression" => Control::Block,
        "if_expression" => Control::If { has_else: field(inner, "alternative").is_some() },
        "break_expression" if inner.named_child_count() == 0 => Control::Break,
        kind if LOOPS.contains(&kind) => Control::Loop,
        _ => Control::Other,
    };
    builder.statement(node, block, kind, control);
}

fn enumeration(builder: &mut Builder, node: Node, name: String) {
    let Some(body) = field(node, "body") else { return };
    // Which variants there are, and so their numbers, would depend on the configuration.
    let is_conditional =
        operands(body).any(|part| part.kind() == "attribute_item" && builder.text(part).starts_with("#[cfg("));
    let variant = |own: Node| {
        let value = field(own, "value").map(|value| builder.text(value));
        Some((builder.text(field(own, "name")?), if is_conditional { Some(String::new()) } else { value }))
    };
    let variants = operands(body).filter_map(variant).collect();
    builder.outline.enums.push(Enum { name, variants, is_numeric: false });
}

/// `if … { break }` has no code of its own on either side, but what follows it runs only when it is false.
fn after_early_exit(builder: &Builder, node: Node) -> Option<Extent> {
    let last = operands(node.child_by_field_name("consequence")?).last()?;
    let exit = if last.kind() == "expression_statement" { operands(last).next()? } else { last };
    let leaves = matches!(exit.kind(), "break_expression" | "continue_expression" | "return_expression");
    let mut ended = leaves.then_some(node)?;
    // Where the `if` ends an arm or a block, what follows that comes next.
    loop {
        let around = ended.parent()?;
        match around.kind() {
            "block" => {
                if let Some(rest) = after(builder, ended) {
                    return Some(rest);
                }
                operands(around).next().filter(|first| first.kind() != "label")?;
            }
            kind if LOOPS.contains(&kind) => {
                let goes_round = exit.kind() == "break_expression" && field(around, "body") == Some(ended);
                return goes_round.then(|| builder.extent(around).start..builder.extent(node).start);
            }
            "expression_statement" | "unsafe_block" | "else_clause" | "match_block" => {}
            "match_arm" if field(around, "value") == Some(ended) => {}
            "match_expression" if field(around, "body") == Some(ended) => {}
            "if_expression" if field(around, "condition") != Some(ended) => {}
            _ => return None,
        }
        ended = around;
    }
}

/// The rest of the block that `statement` is in.
fn after(builder: &Builder, statement: Node) -> Option<Extent> {
    let rest = builder.extent(statement).end..builder.inside(statement.parent()?)?.end;
    (!rest.is_empty()).then_some(rest)
}
