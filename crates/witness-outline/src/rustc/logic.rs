//! The decisions of a body, once all of its macros are expanded.

use std::collections::HashSet;

use anyhow::{Result, ensure};

use super::facts::Logic;
use super::thir::{Expr, Thir};

const MAX_DEPTH: usize = 100;

pub struct Expanded {
    pub root: usize,
    pub is_tested: bool,
    /// The `if` that tests it.
    pub tested_by: Option<usize>,
    pub logic: Logic,
    pub operands: Vec<usize>,
    /// The `&&`s and `||`s.
    pub joints: Vec<usize>,
    negations: Vec<usize>,
}

pub fn decisions(thir: &Thir) -> Result<Vec<Expanded>> {
    let (mut is_tested, mut tested_by) = (vec![false; thir.exprs.len()], vec![None; thir.exprs.len()]);
    for (index, _) in thir.exprs.iter().enumerate().filter(|(_, expr)| expr.kind.head == "If") {
        let root = thir.operand(index, "cond")?;
        (is_tested[root], tested_by[root]) = (true, Some(index));
    }
    for &guard in &thir.guards {
        is_tested[thir.bare(guard)] = true;
    }
    let (mut found, mut is_taken) = (Vec::new(), vec![false; thir.exprs.len()]);
    for root in (0..thir.exprs.len()).rev() {
        if !is_taken[root] && (is_tested[root] || is_logic(thir, root)) {
            let mut decision = Expanded {
                root,
                is_tested: is_tested[root],
                tested_by: tested_by[root],
                logic: Logic::Operand,
                operands: Vec::new(),
                joints: Vec::new(),
                negations: Vec::new(),
            };
            decision.logic = split(thir, root, &mut decision, MAX_DEPTH)?;
            for &joint in decision.joints.iter().chain(&decision.negations) {
                is_taken[joint] = true;
            }
            found.push(decision);
        }
    }
    Ok(found)
}

/// Whether it is `&&` or `||`, under any number of `!`.
fn is_logic(thir: &Thir, index: usize) -> bool {
    let inward = |&index: &usize| (thir.exprs[index].operator() == "Not").then(|| thir.operand(index, "arg").ok())?;
    std::iter::successors(Some(index), inward).any(|index| thir.exprs[index].kind.head == "LogicalOp")
}

fn split(thir: &Thir, index: usize, decision: &mut Expanded, depth: usize) -> Result<Logic> {
    ensure!(depth > 0, "a decision has too many conditions");
    let expr = &thir.exprs[index];
    if expr.operator() == "Not" {
        decision.negations.push(index);
    }
    Ok(match (expr.kind.head, expr.operator()) {
        ("Unary", "Not") => Logic::Not(Box::new(split(thir, thir.operand(index, "arg")?, decision, depth - 1)?)),
        ("LogicalOp", operator) => {
            ensure!(matches!(operator, "And" | "Or"), "it has the unknown operator `{operator}`");
            decision.joints.push(index);
            let left = split(thir, thir.operand(index, "lhs")?, decision, depth - 1)?;
            let sides = Box::new([left, split(thir, thir.operand(index, "rhs")?, decision, depth - 1)?]);
            if operator == "And" { Logic::And(sides) } else { Logic::Or(sides) }
        }
        _ => {
            decision.operands.push(index);
            Logic::Operand
        }
    })
}

/// The truth values that are operands of a larger decision, through a block, a choice or an operator such as `&`.
/// `is_followed` tells whether the text shows that a `match` is a part of the decision around it.
pub fn parts(
    thir: &Thir,
    decisions: &[Expanded],
    is_followed: &dyn Fn(&Expr) -> bool,
    is_of_macro: &dyn Fn(&Expr) -> bool,
) -> Result<HashSet<usize>> {
    let mut pending: Vec<usize> = Vec::new();
    for decision in decisions.iter().filter(|decision| decision.operands.len() > 1) {
        pending.extend(&decision.operands);
    }
    // The arms of an `if` that is tested are conditions. Where a macro writes it, the text shows none of them.
    for decision in decisions {
        let (Some(test), &[only]) = (decision.tested_by, &decision.operands[..]) else { continue };
        let choice = &thir.exprs[thir.value_of(only)];
        let varies = |arm: usize| thir.exprs[thir.value_of(arm)].kind.head != "Literal";
        if choice.kind.head == "If"
            && choice.span.context != thir.exprs[test].span.context
            && choice.operands().skip(1).any(varies)
        {
            pending.extend(Some(only).filter(|_| is_of_macro(choice)));
        }
    }
    for expr in thir.exprs.iter().filter(|expr| expr.kind.head == "Binary" && expr.is_truth()) {
        if expr.operands().all(|side| thir.exprs[thir.bare(side)].kind.head != "Literal") {
            pending.extend(expr.operands());
        }
    }
    let mut parts = HashSet::new();
    while let Some(index) = pending.pop().map(|index| thir.bare(index)) {
        let expr = &thir.exprs[index];
        match expr.kind.head {
            _ if !expr.is_truth() || !parts.insert(index) => {}
            "Unary" | "Binary" | "If" => pending.extend(expr.operands()),
            "Block" => pending.extend(thir.only_expression(expr)),
            "Match" if !is_followed(expr) => {
                for arm in thir.arms_of(expr)? {
                    let guard = arm.field("guard")?.inner().and_then(|own| own.number_after('e'));
                    let body = arm.field("body")?.number_after('e').filter(|&own| own < thir.exprs.len());
                    pending.extend(guard.into_iter().chain(body));
                }
            }
            _ => {}
        }
    }
    Ok(parts)
}
