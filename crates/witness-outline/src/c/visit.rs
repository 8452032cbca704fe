//! Where C and C++ have functions, statements and decisions.

use tree_sitter::Node;

use super::switch;
use crate::parse::Builder;
use crate::parse::syntax::{field, operands, operator};
use crate::{Construct, Enum, FunctionKind, Predicate, Region, Role, Shape, StatementKind};

/// Returns whether to look inside `node`.
pub fn visit(builder: &mut Builder, node: Node, kind: &str) -> bool {
    let part = |name: &str| field(node, name);
    let arm = |builder: &Builder, name: &str| builder.inside(part(name)?);
    match kind {
        // The compiler works these out.
        "sizeof_expression"
        | "static_assert_declaration"
        | "template_argument_list"
        | "noexcept"
        | "requires_clause"
        | "decltype" => return false,
        "enum_specifier" => {
            enumeration(builder, node);
            return false;
        }
        "namespace_definition" | "class_specifier" | "struct_specifier" if part("body").is_some() => {
            part("name").into_iter().for_each(|name| builder.enter(node, builder.text(name)));
        }
        "template_declaration" => {
            let parameters = part("parameters").into_iter().flat_map(operands);
            let names: Vec<Node> =
                parameters.filter_map(|own| declared_name(own).or_else(|| operands(own).next())).collect();
            names.into_iter().for_each(|name| builder.generics.push((node.end_byte(), builder.text(name))));
        }
        "template_parameter_list" => return false,
        "function_definition" if part("body").is_some() => {
            if has_qualifier(builder, node, &["consteval"]) {
                return false;
            }
            let name = declared_name(node).map(|name| function_name(&builder.text(name))).unwrap_or_default();
            // After a macro that it cannot read, the grammar can take `if (…) {…}` for a definition.
            if !matches!(name.as_str(), "if" | "while" | "for" | "switch") {
                builder.function(node, name);
            }
        }
        "lambda_expression" => builder.closure(
            builder.extent(part("captures").unwrap_or(node)).end..builder.extent(node).end,
            FunctionKind::Closure,
        ),
        "declaration" | "parameter_declaration" | "optional_parameter_declaration" | "field_declaration" => {
            return declaration(builder, node);
        }
        "call_expression" => {
            builder.calls.push((node.end_byte(), builder.extent(node).start));
            if let Some(callee) = part("function") {
                let name = builder.text(callee);
                builder.call(
                    node,
                    field(callee, "field").unwrap_or(callee),
                    name.starts_with(char::is_uppercase) || name.contains("_cast"),
                );
                builder.construct(builder.extent(callee), Construct::Macro(name));
            }
        }
        "compound_statement" => statements(builder, node, operands(node), false),
        // An arm of `#if` is parsed apart from the block that holds it.
        "translation_unit" if builder.piece.is_inactive => {
            let may_run = |part: &Node| part.kind().ends_with("_statement") || part.kind() == "declaration";
            statements(builder, node, operands(node).filter(may_run), false)
        }
        "delete_expression" => builder.construct(builder.extent(node).start.alone(), Construct::Compiler("`delete`")),
        "new_expression" => {
            let end = part("arguments").map_or(builder.extent(node).end, |arguments| builder.extent(arguments).start);
            builder.construct(builder.extent(node).start..end, Construct::Compiler("`new`"));
        }
        "break_statement" | "continue_statement" | "goto_statement" | "return_statement" | "co_return_statement" => {
            builder.jump(node)
        }
        "switch_statement" => switch::visit(builder, node),
        "if_statement" if node.child(1).is_some_and(|word| word.kind() == "constexpr") => {
            let (Some(condition), arms) =
                (part("condition"), [arm(builder, "alternative"), arm(builder, "consequence")])
            else {
                return true;
            };
            let text = format!("if constexpr {}", builder.text(condition));
            builder.outline.regions.extend(
                arms.into_iter().flatten().map(|extent| Region::new(extent, Predicate::Selected, text.clone())),
            );
            builder.taken.extend(descendants(condition).map(|inner| inner.id()));
            bodies(builder, node);
        }
        "if_statement" | "while_statement" | "do_statement" | "for_statement" => {
            let role = if kind == "if_statement" { Role::If } else { Role::Loop };
            let when_true =
                arm(builder, "consequence").or_else(|| arm(builder, "body")).or_else(|| arm(builder, "update"));
            let arms = [arm(builder, "alternative"), when_true];
            part("condition").map(|condition| builder.decision(condition, role, arms));
            bodies(builder, node);
        }
        "for_range_loop" => {
            if let (Some(item), Some(range)) = (part("declarator"), part("right")) {
                let shape = Shape::Iteration(builder.extent(range.prev_sibling().unwrap_or(range)).start);
                builder.pattern_decision(
                    [part("type").unwrap_or(item), range],
                    shape,
                    Role::Loop,
                    [None, arm(builder, "body")],
                );
            }
            bodies(builder, node);
        }
        "conditional_expression" => {
            let names = ["alternative", "consequence"];
            let (arms, literal_arms) =
                (names.map(|name| arm(builder, name)), names.map(|name| builder.integer(part(name)?)));
            if let Some(decision) =
                part("condition").and_then(|condition| builder.decision(condition, Role::Ternary, arms))
            {
                decision.literal_arms = literal_arms;
            }
        }
        _ => {}
    }
    true
}

fn descendants(node: Node) -> impl Iterator<Item = Node> {
    let mut pending = vec![node];
    std::iter::from_fn(move || pending.pop().inspect(|&next| pending.extend(operands(next))))
}

/// The statements that an `if` or a loop has without braces.
fn bodies(builder: &mut Builder, node: Node) {
    let otherwise = field(node, "alternative").and_then(|clause| operands(clause).next());
    for body in [field(node, "consequence"), field(node, "body"), otherwise].into_iter().flatten() {
        if body.kind() != "compound_statement" {
            statements(builder, body, std::iter::once(body), false);
        }
    }
}

/// The statements of `block`. Labels do not nest here, as they do in the grammar.
fn statements<'t>(builder: &mut Builder, block: Node, nodes: impl Iterator<Item = Node<'t>>, mut is_labelled: bool) {
    let mut pending: Vec<Node> = nodes.collect();
    pending.reverse();
    while let Some(node) = pending.pop() {
        let kind = match node.kind() {
            "case_statement" | "labeled_statement" | "attributed_statement" => {
                is_labelled |= node.kind() != "attributed_statement";
                let label = field(node, "value").or(field(node, "label"));
                let inner: Vec<Node> = operands(node).filter(|&inner| Some(inner) != label).collect();
                pending.extend(inner.into_iter().rev());
                continue;
            }
            "break_statement" | "continue_statement" | "goto_statement" | "return_statement" | "throw_statement" => {
                StatementKind::Jump
            }
            "compound_statement" | "do_statement" | "try_statement" => StatementKind::Block,
            "for_statement" if field(node, "condition").is_none() => StatementKind::Block,
            "if_statement" if node.child(1).is_some_and(|word| word.kind() == "constexpr") => StatementKind::Block,
            "while_statement"
                if field(node, "condition").is_some_and(|test| matches!(builder.raw(test), b"(1)" | b"(true)")) =>
            {
                StatementKind::Block
            }
            // With no statement after it to take its label, it must stand itself. It counts as little as `{}` does.
            "expression_statement" if node.named_child_count() == 0 && is_labelled && pending.is_empty() => {
                StatementKind::Block
            }
            "expression_statement" if node.named_child_count() == 0 => continue,
            "expression_statement"
                if builder
                    .raw(node)
                    .trim_ascii_start()
                    .iter()
                    .copied()
                    .filter(|byte| !b"( ".contains(byte))
                    .take(5)
                    .eq(*b"void)")
                    && descendants(node).all(|inner| inner.kind() != "call_expression") =>
            {
                StatementKind::Idle
            }
            "declaration" if has_qualifier(builder, node, &["static", "constexpr", "extern"]) => continue,
            "declaration" if operands(node).any(|part| part.kind() == "init_declarator") => StatementKind::Plain,
            other if other.ends_with("_statement") || other == "for_range_loop" => StatementKind::Plain,
            _ => continue,
        };
        builder.statement(node, block, kind, std::mem::take(&mut is_labelled));
    }
}

fn has_qualifier(builder: &Builder, node: Node, words: &[&str]) -> bool {
    let mut qualifiers =
        operands(node).filter(|part| matches!(part.kind(), "type_qualifier" | "storage_class_specifier"));
    qualifiers.any(|part| words.iter().any(|word| word.as_bytes() == builder.raw(part)))
}

/// Returns whether to look inside.
fn declaration(builder: &mut Builder, node: Node) -> bool {
    let is_computed = has_qualifier(builder, node, &["constexpr", "constinit"]);
    let (is_static, is_const) =
        (has_qualifier(builder, node, &["static"]), is_computed || has_qualifier(builder, node, &["const"]));
    for declarator in node.children_by_field_name("declarator", &mut node.walk()) {
        let name = declared_name(declarator).unwrap_or(declarator);
        let value = field(declarator, "value").filter(|_| is_const && field(declarator, "declarator") == Some(name));
        builder.declared.insert(builder.raw(name).to_vec());
        if value.is_none() {
            builder.variables.insert(builder.raw(name).to_vec());
        }
        if is_const {
            builder.outline.constants.push((builder.text(name), value.map(|value| builder.text(value))));
        }
        if node.kind() == "declaration" {
            let purpose = if is_static { "the guard of a static" } else { "the loop over an array's elements" };
            let is_array = descendants(field(declarator, "declarator").unwrap_or(declarator))
                .chain([declarator])
                .any(|part| part.kind() == "array_declarator");
            let list = field(declarator, "value").filter(|value| value.kind() == "initializer_list");
            for at in [node, name].into_iter().chain(list).filter(|_| is_static || is_array) {
                builder.construct(builder.extent(at).start.alone(), Construct::Compiler(purpose));
            }
        }
    }
    // A member's initialiser runs in each constructor.
    let decides = |value: &Node| ["&&", "||", "?"].iter().any(|join| builder.text(*value).contains(join));
    let initialiser =
        field(node, "default_value").filter(|_| node.kind() == "field_declaration" && !is_static && !is_computed);
    if let Some(name) = initialiser.filter(decides).and(declared_name(node)) {
        builder.function(node, builder.text(name));
    }
    // A lambda in it may still run.
    !is_computed || descendants(node).any(|inner| inner.kind() == "lambda_expression")
}

fn enumeration(builder: &mut Builder, node: Node) {
    let Some(body) = field(node, "body") else { return };
    // Directives were blanked, so the enumerators that are left may not be those that were compiled.
    let is_conditional = builder.file[builder.bytes(body)].contains(&b'#') || body.has_error();
    let variant = |own: Node| {
        let value = field(own, "value").map(|value| builder.text(value));
        Some((builder.text(field(own, "name")?), if is_conditional { Some(String::new()) } else { value }))
    };
    let is_scoped = node.child(1).is_some_and(|word| matches!(word.kind(), "class" | "struct"));
    let (name, variants) = (
        field(node, "name").map(|name| builder.text(name)).unwrap_or_default(),
        operands(body).filter_map(variant).collect(),
    );
    builder.outline.enums.push(Enum { name, variants, is_numeric: !is_scoped });
}

/// After a macro that it cannot read, the grammar takes the return type for a part of the name.
fn function_name(declared: &str) -> String {
    let head = &declared[..declared.find("operator").or(declared.find('<')).unwrap_or(declared.len())];
    let start = head
        .rmatch_indices(' ')
        .map(|(at, _)| at + 1)
        .find(|&at| !head[..at].trim_end().ends_with("::") && !head[at..].starts_with("::"));
    declared[start.unwrap_or(0)..].to_owned()
}

fn declared_name(definition: Node) -> Option<Node> {
    let mut node = definition;
    while let Some(inner) = match node.kind() {
        "reference_declarator" | "parenthesized_declarator" => operands(node).last(),
        _ => node.child_by_field_name("declarator"),
    } {
        node = inner;
    }
    Some(node).filter(|node| *node != definition)
}

/// Records `node` if it is `TEST || (__assert_fail(…), 0)`, as libc's `assert` expands. The test alone is the decision.
pub fn assertion(builder: &mut Builder, node: Node) -> bool {
    let Some(failure) = field(node, "right").filter(|&right| builder.raw(right).starts_with(b"(__assert")) else {
        return false;
    };
    let Some(test) = field(node, "left").filter(|_| operator(node) == "||") else { return false };
    builder.decision(test, Role::If, [Some(builder.extent(failure)), None]);
    true
}
