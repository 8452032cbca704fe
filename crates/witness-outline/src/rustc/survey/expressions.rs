//! What kind of thing an expression is: a constant, a constructor, a call, or a join of truth values.

use std::collections::HashMap;

use anyhow::Result;

use super::Survey;
use crate::rustc::dump::{self, Span};
use crate::rustc::thir::Thir;

impl Survey<'_> {
    pub(super) fn note_expressions(&mut self, thir: &Thir, body: usize) -> Result<()> {
        // For each that reads no variable, whether it depends on a generic parameter.
        let mut constants: Vec<Option<bool>> = Vec::new();
        for (index, expr) in thir.exprs.iter().enumerate() {
            constants.push(constancy(thir, index, &constants));
            if let (Some(is_generic), true) = (constants[index], expr.is_truth()) {
                self.note(expr.span, |facts, at| facts.constants.insert((at, is_generic)));
            }
            let source = expr.kind.get("match_source").map_or("", |source| source.head);
            match (expr.kind.head, expr.operator()) {
                ("Binary", "BitAnd" | "BitOr" | "BitXor" | "Eq" | "Ne")
                    if thir.exprs[thir.operand(index, "lhs")?].is_truth() =>
                {
                    self.note(expr.span, |facts, at| facts.truths.insert(at));
                    self.note_hidden_join(thir, index, body);
                }
                ("Adt", _) => self.note(expr.span, |facts, at| facts.constructors.insert(at)),
                ("Call", _) if expr.is_operator_on_truths() => {
                    self.note(expr.span, |facts, at| facts.truths.insert(at))
                }
                ("Match", _) if source == "TryDesugar" && is_settled_try(thir, index)? => {
                    self.note(expr.span, |facts, at| facts.settled_tries.insert(at));
                }
                ("Match", _) if source == "AwaitDesugar" || expr.kind.field("arms")?.children.len() < 2 => {}
                ("If" | "LogicalOp" | "Match", _) => {
                    if source == "Normal" {
                        self.note_match(thir, index, constants[thir.operand(index, "scrutinee")?].is_some(), body)?;
                    }
                    if source == "TryDesugar" {
                        self.note(expr.span, |facts, at| facts.open_tries.insert(at));
                    }
                    self.note_branch(thir, expr.span, body);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The debug information puts a call at the start of its `fn_span`.
    pub(super) fn note_calls(&mut self, thir: &Thir) -> Result<()> {
        let mut so_far = HashMap::new();
        for call in thir.exprs.iter().filter(|expr| expr.kind.head == "Call") {
            let Span { file, start, context, .. } = Span::of(call.kind.field("fn_span")?)?;
            let before = *so_far.entry((file, start, context)).and_modify(|count| *count += 1).or_insert(0);
            if before > 0 && call.is_written_call() {
                self.note(call.span, |facts, at| facts.preceded.insert((at, before)));
            }
        }
        Ok(())
    }

    /// An operator between truth values needs no branch, so in another crate's macro nothing else would show it.
    fn note_hidden_join(&mut self, thir: &Thir, index: usize, body: usize) {
        let expr = &thir.exprs[index];
        let has_literal = expr.operands().any(|side| thir.exprs[thir.bare(side)].kind.head == "Literal");
        if !has_literal && !self.is_standard(expr.span) {
            self.note_branch(thir, expr.span, body);
            self.note_hidden(expr.span, body);
        }
    }
}

fn is_settled_try(thir: &Thir, index: usize) -> Result<bool> {
    let branch = &thir.exprs[thir.operand(index, "scrutinee")?];
    let is_variant = branch.operands().last().is_some_and(|value| thir.exprs[thir.bare(value)].kind.head == "Adt");
    let is_standard = ["::result::Result<", "::option::Option<"].iter().any(|name| branch.ty.head.contains(name));
    Ok(is_variant && is_standard || is_infallible(branch.ty.head))
}

/// `ty` is what `Try::branch` gives.
fn is_infallible(ty: &str) -> bool {
    let residual = ty.split_once("::result::Result<").filter(|(before, _)| before.matches('<').count() == 1);
    let error = residual.and_then(|(_, rest)| rest.split_once(", ")?.1.split_once('>'));
    error.is_some_and(|(error, _)| matches!(error, "!" | "std::convert::Infallible" | "core::convert::Infallible"))
}

/// `None` if an expression may vary, and else whether it depends on a generic parameter. `earlier` has its operands.
fn constancy(thir: &Thir, index: usize, earlier: &[Option<bool>]) -> Option<bool> {
    let expr = &thir.exprs[index];
    let is_generic = |node: &dump::Node| node.all().any(|own| own.head.contains("/#"));
    let of_operands = || expr.operands().try_fold(false, |any, operand| Some(any | earlier[operand]?));
    match expr.kind.head {
        "Literal" | "NonHirLiteral" => Some(false),
        "ConstParam" => Some(true),
        "NamedConst" | "ConstBlock" => Some(is_generic(expr.kind)),
        // The compiler knows these of each type.
        "ZstLiteral" => {
            let (path, is_local) = expr.function()?;
            let name = path.strip_prefix("core::mem::").filter(|_| !is_local)?;
            matches!(name, "size_of" | "align_of" | "needs_drop").then(|| is_generic(expr.ty))
        }
        "Block" => *earlier.get(thir.only_expression(expr)?)?,
        "Scope" | "Use" | "Binary" | "Unary" | "Cast" | "LogicalOp" | "Field" | "Index" | "Call" => of_operands(),
        _ => None,
    }
}
