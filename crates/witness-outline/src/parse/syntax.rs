//! Questions about a node of an expression.

use tree_sitter::Node;

use crate::Relation;

/// An expression without the parentheses and `!` around it.
#[derive(Clone, Copy)]
pub struct Bare<'t> {
    pub node: Node<'t>,
    pub negated: bool,
}

pub fn field<'t>(node: Node<'t>, name: &str) -> Option<Node<'t>> {
    node.child_by_field_name(name)
}

pub fn operator(node: Node<'_>) -> &str {
    match node.kind() {
        "binary_expression" => field(node, "operator"),
        "unary_expression" => node.child(0),
        _ => None,
    }
    .map_or("", |operator| operator.kind())
}

pub fn is_logical(node: Node) -> bool {
    node.kind() == "let_chain" || matches!(operator(node), "&&" | "||")
}

/// What one pair of parentheses or one `!` is around.
pub fn unwrap(node: Node) -> Option<(Node, bool)> {
    match node.kind() {
        "parenthesized_expression" => Some((outer_operands(node).next_back()?, false)),
        "unary_expression" if operator(node) == "!" => Some((outer_operands(node).next_back()?, true)),
        _ => None,
    }
}

pub fn bare(node: Node) -> Bare {
    let mut found = Bare { node, negated: false };
    while let Some((node, flips)) = unwrap(found.node) {
        found = Bare { node, negated: found.negated != flips };
    }
    found
}

/// Whether the text alone shows that an expression is true or false.
pub fn is_truth(node: Node) -> bool {
    let inner = bare(node);
    inner.negated || is_logical(inner.node) || Relation::written_as(operator(inner.node)).is_some()
}

/// A node's named children, without comments.
pub fn operands(node: Node) -> impl Iterator<Item = Node> {
    let children: Vec<Node> = node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect();
    children.into_iter()
}

/// As [`operands`], and quicker where only the first or the last is wanted.
pub fn outer_operands(node: Node) -> impl DoubleEndedIterator<Item = Node> {
    (0..node.named_child_count() as u32)
        .filter_map(move |index| node.named_child(index))
        .filter(|child| !child.is_extra())
}

/// Whether an expression has a syntax error, other than among arguments, where a macro may take anything.
pub fn is_garbled(node: Node) -> bool {
    let mut suspects = vec![node];
    while let Some(node) = suspects.pop() {
        if node.is_error() || node.is_missing() {
            return true;
        }
        if node.has_error() && node.kind() != "token_tree" {
            suspects.extend(node.children(&mut node.walk()));
        }
    }
    false
}

/// The `&&`, `||` or other logic whose value `node` only passes on, through casts, blocks, comparisons with a literal, and
/// choices between literals.
pub fn wrapped_logic<'t>(node: Node<'t>, is_other_logic: &dyn Fn(Node) -> bool) -> Option<Node<'t>> {
    let is_literal = |side: Node| side.kind().ends_with("_literal");
    let inward = |&node: &Node<'t>| {
        let inner = match node.kind() {
            "type_cast_expression" => field(node, "value"),
            "block" | "unsafe_block" => outer_operands(node).next_back(),
            "if_expression" => {
                let is_number = |name: &str| {
                    field(node, name).and_then(sole_value).is_some_and(|own| own.kind() == "integer_literal")
                };
                field(node, "condition").filter(|_| is_number("consequence") && is_number("alternative"))
            }
            "binary_expression" if matches!(operator(node), "==" | "!=") => {
                let [left, right] = [field(node, "left")?, field(node, "right")?];
                if is_literal(bare(right).node) { Some(left) } else { is_literal(bare(left).node).then_some(right) }
            }
            _ => None,
        };
        inner.map(|inner| bare(inner).node)
    };
    let outer = bare(node).node;
    std::iter::successors(Some(outer), inward)
        .find(|&inner| is_logical(inner) || inner != outer && is_other_logic(inner))
}

/// Whether the value of `node` is that of an `if`, whatever runs before it.
pub fn ends_in_choice<'t>(node: Node<'t>) -> bool {
    let inward = |&node: &Node<'t>| {
        let is_block = matches!(node.kind(), "block" | "unsafe_block" | "expression_statement");
        outer_operands(node).next_back().filter(|_| is_block).map(|last| bare(last).node)
    };
    std::iter::successors(Some(node), inward).any(|inner| inner.kind() == "if_expression")
}

/// What is inside `else` and any blocks. `None` if one holds more than an expression.
pub fn sole_value(mut node: Node) -> Option<Node> {
    while matches!(node.kind(), "block" | "unsafe_block" | "else_clause" | "expression_statement") {
        let mut inner = outer_operands(node);
        node = inner.next().filter(|_| inner.next().is_none())?;
    }
    Some(node)
}

/// The decisions inside an `if` or a `match` that yields the truth value `node`: its condition, its guards, and the logic
/// in its arms.
pub fn chosen_logic<'t>(node: Node<'t>, is_other_logic: &dyn Fn(Node) -> bool) -> Vec<Node<'t>> {
    let (mut found, mut pending) = (Vec::new(), vec![(node, false)]);
    while let Some((outer, is_arm)) = pending.pop() {
        let node = bare(outer).node;
        match node.kind() {
            "block" | "unsafe_block" | "else_clause" | "expression_statement" => {
                pending.extend(outer_operands(node).next_back().map(|last| (last, is_arm)));
            }
            "if_expression" => {
                found.extend(field(node, "condition").map(|own| bare(own).node));
                let arms = ["consequence", "alternative"].into_iter().filter_map(|name| field(node, name));
                pending.extend(arms.map(|arm| (arm, true)));
            }
            "match_expression" => {
                for arm in field(node, "body").into_iter().flat_map(operands) {
                    found.extend(field(arm, "pattern").and_then(|own| Some(bare(field(own, "condition")?).node)));
                    pending.extend(field(arm, "value").map(|value| (value, true)));
                }
            }
            _ if is_arm && (is_logical(node) || is_other_logic(node)) => found.push(node),
            _ => {}
        }
    }
    found
}

/// As [`wrapped_logic`], where nothing else happens on the way: through blocks that hold no more, and comparisons with `true` or `false`.
pub fn passed_logic(node: Node) -> Option<Bare> {
    let mut found = Bare { node, negated: false };
    loop {
        let (inner, flips) = match (found.node.kind(), operator(found.node)) {
            ("block" | "unsafe_block", _) if outer_operands(found.node).count() == 1 => {
                (outer_operands(found.node).next()?, false)
            }
            (_, own @ ("==" | "!=")) => {
                let [left, right] = [field(found.node, "left")?, field(found.node, "right")?];
                let (inner, literal) = if right.kind() == "boolean_literal" { (left, right) } else { (right, left) };
                let is_true = literal.child(0).filter(|_| literal.kind() == "boolean_literal")?.kind() == "true";
                (inner, is_true != (own == "=="))
            }
            _ => return None,
        };
        let inner = bare(inner);
        found = Bare { node: inner.node, negated: found.negated ^ flips ^ inner.negated };
        if is_logical(found.node) {
            return Some(found);
        }
    }
}
