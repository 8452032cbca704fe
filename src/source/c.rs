//! Where C and C++ have functions and decisions.

use tree_sitter::Node;

use super::preprocessor::function_ends;
use super::syntax::operands;
use super::walk::{Piece, Walker};
use super::{Role, Shape};

/// Returns whether to look inside `node`.
pub fn visit(walker: &mut Walker, node: Node, kind: &str) -> bool {
    let field = |name: &str| node.child_by_field_name(name);
    let arm = |walker: &Walker, name: &str| walker.inside(field(name)?);
    match kind {
        // The compiler works these out.
        "sizeof_expression"
        | "static_assert_declaration"
        | "enumerator"
        | "template_argument_list"
        | "noexcept"
        | "requires_clause"
        | "decltype" => return false,
        "namespace_definition" | "class_specifier" | "struct_specifier" if field("body").is_some() => {
            field("name").into_iter().for_each(|name| walker.enter(node, walker.text(name)));
        }
        "function_definition" if field("body").is_some() => {
            let name = declared_name(node).map(|name| walker.text(name)).unwrap_or_default();
            // After a macro that it cannot read, the grammar can take `if (…) {…}` for a definition.
            if !matches!(name.as_str(), "if" | "while" | "for" | "switch") {
                walker.function(node, name);
            }
        }
        "lambda_expression" => {
            walker.closure(walker.extent(field("captures").unwrap_or(node)).end..walker.extent(node).end)
        }
        "declaration" | "parameter_declaration" | "optional_parameter_declaration" | "field_declaration" => {
            for declarator in node.children_by_field_name("declarator", &mut node.walk()) {
                let name = walker.raw(declared_name(declarator).unwrap_or(declarator)).to_vec();
                walker.declared.insert(name);
            }
            // A member's initialiser runs in each constructor.
            let is_static = || walker.raw(node).starts_with(b"static") || walker.raw(node).starts_with(b"constexpr");
            let decides = |value: &Node| ["&&", "||", "?"].iter().any(|join| walker.text(*value).contains(join));
            let initialiser = field("default_value").filter(|_| kind == "field_declaration" && !is_static());
            if let Some(name) = initialiser.filter(decides).and(declared_name(node)) {
                walker.function(node, walker.text(name));
            }
        }
        "call_expression" => {
            walker.calls.push((node.end_byte(), walker.extent(node).start));
            field("function").into_iter().for_each(|name| walker.construct(walker.extent(name), "a macro"));
        }
        "expression_statement"
        | "return_statement"
        | "break_statement"
        | "continue_statement"
        | "goto_statement"
        | "throw_statement"
        | "init_declarator" => walker.statement(node),
        "switch_statement" => {
            walker.statement(node);
            walker.choice(node, field("condition").unwrap_or(node), "a `switch`");
        }
        "if_statement" if node.child(1).is_some_and(|word| word.kind() == "constexpr") => {
            field("condition").into_iter().for_each(|condition| walker.ignore(condition));
        }
        "if_statement" | "while_statement" | "do_statement" | "for_statement" => {
            let role = if kind == "if_statement" { Role::If } else { Role::Loop };
            let when_true =
                arm(walker, "consequence").or_else(|| arm(walker, "body")).or_else(|| arm(walker, "update"));
            let arms = [arm(walker, "alternative"), when_true];
            if let Some(condition) = field("condition") {
                walker.statement(condition);
                walker.decision(condition, role, arms);
            }
        }
        "for_range_loop" => {
            if let (Some(item), Some(range)) = (field("declarator"), field("right")) {
                let colon = range.prev_sibling().unwrap_or(range);
                let shape = Shape::Iteration(walker.extent(colon).start);
                walker.match_decision(
                    [field("type").unwrap_or(item), range],
                    shape,
                    Role::Loop,
                    [None, arm(walker, "body")],
                );
            }
        }
        "conditional_expression" => {
            let names = ["alternative", "consequence"];
            let (arms, literal_arms) =
                (names.map(|name| arm(walker, name)), names.map(|name| walker.integer(field(name)?)));
            if let Some(decision) =
                field("condition").and_then(|condition| walker.decision(condition, Role::Ternary, arms))
            {
                decision.literal_arms = literal_arms;
            }
        }
        _ => {}
    }
    true
}

/// Cuts a large piece of C between functions, so that the parts can be parsed side by side.
pub fn divide(piece: Piece) -> Vec<Piece> {
    const PART_BYTES: usize = 1 << 16;
    let mut cuts = vec![0];
    for end in function_ends(&piece.text) {
        cuts.extend(Some(end).filter(|end| end - cuts[cuts.len() - 1] > PART_BYTES));
    }
    cuts.push(piece.text.len());
    let part = |cut: &[usize]| Piece {
        text: piece.text[cut[0]..cut[1]].to_vec(),
        range: piece.range.start + cut[0]..piece.range.start + cut[1],
        is_inactive: piece.is_inactive,
        ..Default::default()
    };
    cuts.windows(2).map(part).collect()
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
