//! The arms of a `switch`.

use tree_sitter::Node;
use witness_core::model::MatchKind;

use super::preprocessor::directives;
use crate::parse::Builder;
use crate::parse::syntax::{field, operands};
use crate::{Arm, Match, MatchForm, Pattern, Quote};

pub fn visit(builder: &mut Builder, node: Node) {
    let (Some(condition), Some(body)) = (field(node, "condition"), field(node, "body")) else { return };
    let (cases, end) = (cases_in(body), builder.extent(body).end);
    let mut arms: Vec<Arm> = Vec::new();
    let statements = |case: Node<'_>| operands(case).count() - usize::from(field(case, "value").is_some());
    for run in cases.split_inclusive(|&case| statements(case) > 0) {
        let labels: Vec<(Quote, Pattern)> = run.iter().map(|&case| label(builder, case)).collect();
        let (first, last) = (&labels[0].0.extent, &labels[labels.len() - 1].0.extent);
        if let Some(previous) = arms.last_mut().and_then(|arm| arm.body.as_mut()) {
            previous.end = first.start;
        }
        let text = labels.iter().map(|(quote, _)| quote.text.as_str()).collect::<Vec<_>>().join(": ");
        let tail = run[run.len() - 1];
        let mut arm = Arm {
            quote: Quote::new(first.start..last.end, text),
            body: Some(last.end..builder.inside(body).map_or(end, |inner| inner.end)),
            last_line: builder.extent(tail).end.line,
            may_fall_through: !leaves_switch(builder, node, tail),
            ..Arm::default()
        };
        let (quotes, mut patterns): (Vec<Quote>, Vec<Pattern>) = labels.into_iter().unzip();
        (arm.pattern, arm.alternatives) = match patterns.len() {
            1 => (patterns.remove(0), Vec::new()),
            _ => (Pattern::Or((0..).map(Some).zip(patterns).collect()), quotes),
        };
        arms.push(arm);
    }
    let head = Quote::new(builder.extent(node).start..builder.extent(condition).end, builder.excerpt(node, condition));
    if cases.iter().all(|&case| field(case, "value").is_some()) {
        let quote = Quote::new(head.extent.start..head.extent.start, "default".to_owned());
        arms.push(Arm { last_line: quote.extent.start.line, quote, pattern: Pattern::Default, ..Arm::default() });
    }
    if arms.len() > 1 || arms.iter().any(|arm| !arm.alternatives.is_empty()) {
        let tests_at = head.extent.start.alone();
        builder.outline.matches.push(Match {
            owner: None,
            kind: MatchKind::Switch,
            form: MatchForm::Arms,
            head,
            tests_at,
            value_macro: None,
            arms,
        });
    }
}

/// In order, however deep they lie, but for those of an inner `switch`.
fn cases_in(body: Node) -> Vec<Node> {
    let (mut cases, mut pending) = (Vec::new(), vec![body]);
    while let Some(node) = pending.pop() {
        cases.extend((node.kind() == "case_statement").then_some(node));
        pending.extend(
            operands(node).filter(|inner| inner.kind() != "switch_statement" && !inner.kind().ends_with("_expression")),
        );
    }
    cases.sort_by_key(Node::start_byte);
    cases
}

fn label(builder: &Builder, case: Node) -> (Quote, Pattern) {
    let colon = case.children(&mut case.walk()).find(|token| token.kind() == ":");
    let last = colon.and_then(|colon| colon.prev_sibling()).unwrap_or(case);
    let quote = Quote::new(builder.extent(case).start..builder.extent(last).end, builder.excerpt(case, last));
    let pattern = match quote.text.strip_prefix("case").map(str::trim) {
        None => Pattern::Default,
        Some(value) if let Some((low, high)) = value.split_once("...") => {
            Pattern::Range([low, high].map(|end| Some(end.to_owned())), true)
        }
        Some(value) if value.contains("::") => Pattern::Named(value.to_owned(), quote.extent.clone(), Vec::new()),
        Some(value) => Pattern::Value(value.to_owned(), quote.extent.clone()),
    };
    (quote, pattern)
}

/// Whether it is certain that control never runs on from `case` into the code of another label.
fn leaves_switch(builder: &Builder, switch: Node, case: Node) -> bool {
    let inward = |node: &Node<'_>| matches!(node.kind(), "case_statement" | "compound_statement");
    let last = std::iter::successors(Some(case), |&node| operands(node).last().filter(|_| inward(&node))).last();
    let Some(last) = last else { return false };
    let leaves = match last.kind() {
        "return_statement" => true,
        "break_statement" => left_by_break(case) == Some(switch),
        _ => false,
    };
    let before = &builder.file[builder.bytes(case).start..builder.bytes(last).start];
    leaves && cases_in(case).len() == 1 && !leaves_an_if_open(before)
}

/// The innermost loop or `switch` around `node`.
fn left_by_break(node: Node) -> Option<Node> {
    let kinds = ["switch_statement", "while_statement", "do_statement", "for_statement", "for_range_loop"];
    std::iter::successors(node.parent(), Node::parent).find(|outer| kinds.contains(&outer.kind()))
}

/// Whether what follows `text` is under an `#if` that starts in it, and so may not have been compiled.
fn leaves_an_if_open(text: &[u8]) -> bool {
    let mut open = 0usize;
    for directive in directives(text) {
        let word = text[directive].trim_ascii_start()[1..].trim_ascii_start();
        if word.starts_with(b"if") {
            open += 1;
        } else if word.starts_with(b"endif") {
            open = open.saturating_sub(1);
        }
    }
    open > 0
}
