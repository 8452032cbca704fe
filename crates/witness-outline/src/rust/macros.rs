//! The grammar leaves macros as tokens, so their bodies and arguments are parsed again as code.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use tree_sitter::Node;

use super::arguments::{as_statements, lone_tokens, running_parts, separating_commas};
use crate::parse::syntax::{field, operands};
use crate::parse::{Builder, Piece, PieceRole};
use crate::rustc::place_of;
use crate::text::one_line;
use crate::{Construct, Import, MacroRule, MacroUse, Parameter, Quote, Role, Shape};

/// Macros whose arguments are not run.
const QUOTING: [&str; 8] = ["cfg", "stringify", "concat", "env", "option_env", "compile_error", "quote", "include_str"];

/// What is put around the parts of some arguments that are code.
const PARTS: [&str; 2] = ["fn parts(){", "\n;}"];

static PARAMETERS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)^.\s*(?:\$\w+\s*:\s*\w+\s*(?:,\s*)?)*(?:\$\(\s*,\s*\)\s*[?*]\s*)?.$").expect("valid")
});
static PARAMETER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)(\$\w+)\s*:\s*(\w+)").expect("valid"));
static HOLDS_ITEMS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\bfn\s+\w|\bmod\s+\w+\s*;").expect("valid"));

/// Has the part `bytes` of the current piece parsed between `around`, with `text` in its place.
fn parse_again(builder: &mut Builder, bytes: Range<usize>, text: &[u8], around: [&str; 2], role: PieceRole) {
    let start = builder.piece.range.start + bytes.start - builder.piece.padding;
    let names = |open: &[(usize, String)]| open.iter().map(|(_, name)| name.clone()).collect();
    builder.pending.push(Piece {
        text: [around[0].as_bytes(), text, around[1].as_bytes()].concat(),
        range: start..start + bytes.len(),
        padding: around[0].len(),
        role,
        is_split: around == PARTS,
        depth: builder.piece.depth + 1,
        scopes: names(&builder.scopes),
        generics: names(&builder.generics),
    });
}

/// The bytes between the delimiters of a token tree.
fn between(builder: &Builder, tokens: Node) -> Option<Range<usize>> {
    let is_whole = tokens.byte_range().len() >= 2 && builder.bytes(tokens).len() == tokens.byte_range().len();
    is_whole.then(|| tokens.start_byte() + 1..tokens.end_byte() - 1)
}

pub fn definition(builder: &mut Builder, node: Node) {
    let Some(name) = field(node, "name").map(|name| builder.text(name)) else { return };
    for rule in operands(node).filter(|part| part.kind() == "macro_rule") {
        let (Some(pattern), Some(body)) = (field(rule, "left"), field(rule, "right")) else { continue };
        let Some(bytes) = between(builder, body) else { continue };
        let mut text = builder.piece.text[bytes.clone()].to_vec();
        let (mut repetitions, mut pending) = (Vec::new(), vec![body]);
        while let Some(tokens) = pending.pop() {
            pending.extend(operands(tokens));
            let own = tokens.start_byte().max(bytes.start) - bytes.start;
            match tokens.kind() {
                "metavariable" => text[own] = b'_',
                // One round of it stands for all.
                "token_repetition" => {
                    repetitions.push(builder.extent(tokens));
                    let close = tokens.children(&mut tokens.walk()).filter(|token| token.kind() == ")").last();
                    let open = tokens.child(1).map_or(own, |open| open.end_byte() - bytes.start);
                    text[own..open].fill(b' ');
                    let tail = &mut text[close.map_or(tokens.end_byte(), |close| close.start_byte()) - bytes.start
                        ..tokens.end_byte() - bytes.start];
                    tail.iter_mut().filter(|byte| !b",;\n".contains(byte)).for_each(|byte| *byte = b' ');
                }
                _ => {}
            }
        }
        let written = &builder.file[builder.bytes(pattern)];
        let parameter = |found: Captures| Parameter { name: one_line(&found[1]), is_ident: &found[2] == b"ident" };
        let parameters =
            PARAMETERS.is_match(written).then(|| PARAMETER.captures_iter(written).map(parameter).collect());
        let extent = builder.extent(body);
        builder.macro_text(&name, extent.clone());
        parse_again(builder, bytes, &text, ["fn f(){", "\n}"], PieceRole::Rule(builder.outline.macro_rules.len()));
        builder.outline.macro_rules.push(MacroRule {
            name: name.clone(),
            definition: builder.extent(node).start,
            parameters,
            body: extent,
            expression: None,
            repetitions,
        });
    }
}

/// Notes the body of a rule that is one expression, if `block` is such a body.
pub fn rule_body(builder: &mut Builder, block: Node) {
    let (PieceRole::Rule(index), false) = (&builder.piece.role, builder.is_written(block)) else { return };
    let (index, [only]) = (*index, &operands(block).collect::<Vec<_>>()[..]) else { return };
    let expression = if only.kind() == "expression_statement" { operands(*only).next() } else { Some(*only) };
    if let Some(expression) =
        expression.filter(|inner| !inner.kind().ends_with("_item") && !builder.raw(*only).ends_with(b";"))
    {
        let (start, operand) = (builder.extent(expression).start, builder.operand(expression));
        builder.outline.operands.insert(start, operand);
        builder.outline.macro_rules[index].expression = Some(start);
    }
}

/// Returns whether to look inside.
pub fn invocation(builder: &mut Builder, node: Node) -> bool {
    let (Some(path), Some(tokens)) = (field(node, "macro"), operands(node).last()) else { return false };
    let (name, extent) = (builder.text(field(path, "name").unwrap_or(path)), builder.extent(node));
    builder.construct(extent.start.alone(), Construct::Macro(builder.text(path)));
    let Some(bytes) = between(builder, tokens).filter(|_| !QUOTING.contains(&name.as_str())) else { return true };
    let mut text = builder.piece.text[bytes.clone()].to_vec();
    let start = builder.bytes(tokens).start + 1;
    let commas = separating_commas(builder, tokens, name == "matches");
    let commas: Vec<usize> = commas.into_iter().map(|comma| comma - bytes.start).collect();
    let bounds =
        [0].into_iter().chain(commas.iter().map(|comma| comma + 1)).zip(commas.iter().copied().chain([text.len()]));
    let argument = |(from, to): (usize, usize)| {
        let own = builder.file[start + from..start + to].trim_ascii_start();
        (!own.is_empty()).then(|| (builder.point(start + to - own.len()), one_line(own)))
    };
    let arguments = bounds.filter_map(argument).collect();
    let holder = node
        .parent()
        .and_then(|parent| if parent.kind() == "expression_statement" { parent.parent() } else { Some(parent) });
    let is_item = holder.is_some_and(|holder| matches!(holder.kind(), "source_file" | "declaration_list"));
    let may_branch = builder.facts.is_none_or(|facts| {
        !facts.expanded.contains(&place_of(extent.start)) || facts.branching.contains(&place_of(extent.start))
    });
    let hides_code = builder.facts.is_some_and(|facts| facts.hiding.contains(&place_of(extent.start)));
    let quote = builder.quote(node);
    let mut used =
        MacroUse { name: name.clone(), quote, arguments, is_item, may_branch, hides_code, is_contained: false };
    used.is_contained = match builder.facts.filter(|facts| facts.expanded.contains(&place_of(extent.start))) {
        Some(facts) => !facts.uncontained.contains(&place_of(extent.start)),
        None => used.is_standard(),
    };
    let running = running_parts(builder, tokens).filter(|_| !used.is_standard());
    builder.outline.macro_uses.push(used);
    if let ("include", Some(path)) =
        (name.as_str(), one_line(&text).strip_prefix('"').and_then(|rest| rest.split('"').next()))
    {
        builder.outline.imports.push(Import { at: extent.start, candidates: vec![path.to_owned()] });
    }

    let around = match commas[..] {
        [first, ref others @ ..] if name == "matches" => {
            text[first] = b'{';
            others.iter().for_each(|&trailing| text[trailing] = b' ');
            ["fn f(){match ", "\n=>()}}"]
        }
        _ if name == "thread_local" => ["fn f(){", if text.trim_ascii_end().ends_with(b";") { "\n}" } else { "\n;}" }],
        _ if HOLDS_ITEMS.is_match(&text) => ["fn f(){", "\n}"],
        _ if let Some(running) = running => {
            if is_item && !running.is_empty() {
                builder.enter(node, format!("{name}!"));
                builder.macro_text(&name, builder.extent(tokens));
            }
            text = as_statements(&text, running.into_iter().chain(lone_tokens(tokens, is_item)).collect());
            PARTS
        }
        // Whether any of it runs, only the macro knows.
        _ if is_item => return true,
        _ if builder.raw(tokens).starts_with(b"{") && commas.is_empty() => ["fn f(){", "\n}"],
        _ => ["fn f(){[", "\n]}"],
    };
    parse_again(builder, bytes, &text, around, PieceRole::Arguments(name, extent));
    // It may hold comments that the new text lacks.
    true
}

/// `list` is the array that was put around a macro's arguments.
pub fn arguments(builder: &mut Builder, list: Node) {
    let PieceRole::Arguments(name, extent) = builder.piece.role.clone() else { return };
    let arguments: Vec<Node> = operands(list).collect();
    let panic = [Some(extent.start.alone()), None];
    match (name.trim_start_matches("debug_"), &arguments[..]) {
        ("assert", [condition, ..]) => _ = builder.decision(*condition, Role::Assert, panic),
        (kind @ ("assert_eq" | "assert_ne"), [left, right, ..]) => {
            let text = format!(
                "{} {} {}",
                builder.excerpt(*left, *left),
                if kind == "assert_eq" { "==" } else { "!=" },
                builder.excerpt(*right, *right)
            );
            builder.opaque_decision(
                Quote::new(extent.clone(), text),
                extent.start.alone(),
                Shape::Other,
                Role::Assert,
                panic,
            );
        }
        _ => arguments.into_iter().for_each(|argument| note_operand(builder, argument)),
    }
}

/// A rule may make an argument a part of its decisions.
pub fn note_operand(builder: &mut Builder, argument: Node) {
    let (start, operand) = (builder.extent(argument).start, builder.operand(argument));
    builder.outline.operands.insert(start, operand);
}

/// The compiler works out a `const` or a `static`, but the closures and functions in one run later.
pub fn only_functions_in(builder: &mut Builder, item: Node, name: String) {
    builder.enter(item, name);
    let mut pending = vec![item];
    while let Some(node) = pending.pop() {
        match node.kind() {
            "closure_expression" | "function_item" | "impl_item" | "macro_invocation" if builder.is_written(node) => {
                let text = builder.raw(node).to_vec();
                if node.kind() != "macro_invocation" || text.contains(&b'|') {
                    parse_again(
                        builder,
                        node.byte_range(),
                        &text,
                        ["fn f(){(", "\n)}"].map(|part| if node.kind().ends_with("_item") { "" } else { part }),
                        PieceRole::Code,
                    );
                }
            }
            _ => pending.extend(operands(node)),
        }
    }
}

/// The value of a static in `thread_local!`, if it has code, which runs when the static is first used.
pub fn lazy_value<'t>(builder: &Builder, item: Node<'t>) -> Option<Node<'t>> {
    let is_lazy = matches!(&builder.piece.role, PieceRole::Arguments(name, _) if name == "thread_local");
    let is_idle = |kind: &str| kind.ends_with("_literal") || kind.ends_with("identifier") || kind == "const_block";
    field(item, "value").filter(|value| is_lazy && !is_idle(value.kind()))
}
