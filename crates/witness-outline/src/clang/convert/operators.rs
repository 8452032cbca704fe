//! Operators: which of them join conditions, which only pass a truth value on, and which make one condition.

use clang_sys::*;

use super::{Converter, Draft, Reads};
use crate::clang::cursor::Cursor;
use crate::clang::source::Tokens;
use crate::tree::{Kind, Purpose, Slot, Value};
use crate::{Eager, Relation};

fn relation(operator: &str) -> Option<Relation> {
    Some(match operator {
        "==" => Relation::Eq,
        "!=" | "not_eq" => Relation::Ne,
        "<" => Relation::Lt,
        "<=" => Relation::Le,
        ">" => Relation::Gt,
        ">=" => Relation::Ge,
        _ => return None,
    })
}

/// What the operator is between truth values, and whether it is the negation of that.
fn eager(operator: &str) -> Option<(Eager, bool)> {
    Some(match operator {
        "&" | "bitand" => (Eager::And, false),
        "|" | "bitor" => (Eager::Or, false),
        "^" | "xor" | "!=" | "not_eq" => (Eager::Xor, false),
        "==" => (Eager::Xor, true),
        _ => return None,
    })
}

fn apply(operator: &str, left: i128, right: i128) -> Option<i128> {
    Some(match (relation(operator), eager(operator)) {
        (Some(Relation::Eq), _) => (left == right).into(),
        (Some(Relation::Ne), _) => (left != right).into(),
        (Some(Relation::Lt), _) => (left < right).into(),
        (Some(Relation::Le), _) => (left <= right).into(),
        (Some(Relation::Gt), _) => (left > right).into(),
        (Some(Relation::Ge), _) => (left >= right).into(),
        (_, Some((Eager::And, _))) => left & right,
        (_, Some((Eager::Or, _))) => left | right,
        (_, Some((Eager::Xor, _))) => left ^ right,
        _ => return None,
    })
}

impl<'a> Converter<'a> {
    pub(super) fn unary(&mut self, cursor: Cursor<'a>, tokens: Tokens) -> Draft {
        let Some(&operand) = cursor.operands().first() else { return Draft::leaf(tokens, Reads::Variable) };
        let is_prefix = self.start(operand) != Some(tokens.start);
        match self.word(if is_prefix { tokens.start } else { tokens.end - 1 }) {
            "!" | "not" => {
                let mut inner = self.expression(operand);
                inner.complete_short_choice();
                Draft::around(Kind::Transparent(true), tokens, inner)
            }
            "__extension__" => Draft::around(Kind::Transparent(false), tokens, self.expression(operand)),
            operator => {
                self.note_arithmetic(operand, &tokens);
                let inner = self.expression(operand);
                if operator == "+" && inner.holds_logic() {
                    return Draft::around(Kind::Conversion(false), tokens, inner);
                }
                Draft::over(
                    if ["++", "--"].contains(&operator) { Kind::Opaque } else { Kind::Plain },
                    tokens,
                    vec![inner],
                )
            }
        }
    }

    fn note_arithmetic(&mut self, operand: Cursor, tokens: &Tokens) {
        match operand.type_kind() {
            CXType_Atomic => self.add_construct(tokens.clone(), Purpose::Atomic),
            CXType_Complex | CXType_Int128 | CXType_UInt128 => self.add_construct(tokens.clone(), Purpose::Arithmetic),
            _ => {}
        }
    }

    pub(super) fn binary(&mut self, cursor: Cursor<'a>, operands: Vec<Cursor<'a>>, tokens: Tokens) -> Draft {
        let ([left, right], Some(at)) =
            (&operands[..], operands.first().and_then(|&left| self.tokens(left)).map(|left| left.end))
        else {
            return Draft::over(Kind::Opaque, tokens, self.expressions(operands));
        };
        let (left, right, operator) = (*left, *right, self.word(at));
        let draft = match operator {
            "&&" | "and" => self.short_circuit(Kind::And, [left, right], tokens),
            "||" | "or" => self.short_circuit(Kind::Or, [left, right], tokens),
            "," => {
                let (aside, value) = (self.discarded(left), self.constant_or_not(right));
                let aside = Draft::over(Kind::Opaque, aside.tokens.clone(), vec![aside]).in_slot(Slot::Aside);
                if value.holds_logic() {
                    let mut draft = Draft::around(Kind::Conversion(false), tokens, value);
                    draft.children.insert(0, aside);
                    draft
                } else {
                    Draft {
                        is_truth: value.is_truth,
                        value: value.value,
                        ..Draft::over(Kind::Opaque, tokens, vec![aside, value])
                    }
                }
            }
            _ => {
                self.note_arithmetic(left, &tokens);
                if [".*", "->*"].contains(&operator) {
                    self.add_construct(tokens.start..self.source.closing(tokens.end + 1) + 1, Purpose::MemberPointer);
                }
                let is_assignment = operator == "=" || cursor.kind() == CXCursor_CompoundAssignOperator;
                self.on_values(operator, is_assignment, [left, right], tokens)
            }
        };
        Draft { at, ..draft }
    }

    fn on_values(&mut self, operator: &str, is_assignment: bool, cursors: [Cursor<'a>; 2], tokens: Tokens) -> Draft {
        let mut sides = cursors.map(|side| self.expression(side));
        if relation(operator).is_none() && eager(operator).is_none() {
            return Draft::over(if is_assignment { Kind::Opaque } else { Kind::Plain }, tokens, sides.into());
        }
        let is_constant = |side: usize| sides[side].reads != Reads::Variable || sides[1 - side].is_truth;
        let constants = [0, 1].map(|side| is_constant(side).then(|| cursors[side].number()).flatten());
        if let Some(side) = (0..2).find(|&side| sides[side].is_truth && constants[1 - side].is_some()) {
            let result = |truth: i128| apply(operator, constants[0].unwrap_or(truth), constants[1].unwrap_or(truth));
            if let (Some(if_false @ (0 | 1)), Some(if_true @ (0 | 1)), true) =
                (result(0), result(1), sides[side].holds_logic())
                && if_false != if_true
            {
                self.fold(&mut sides[1 - side]);
                let [left, right] = sides;
                let draft =
                    Draft::around(Kind::Conversion(if_false == 1), tokens, if side == 0 { left } else { right });
                return Draft { is_truth: true, ..draft };
            }
        } else if let (Some((operator, negated)), true) = (eager(operator), sides.iter().all(|side| side.is_truth)) {
            return Draft { is_truth: true, ..Draft::new(Kind::Eager(operator, negated), tokens, sides.into()) };
        }
        let with_zero = constants.contains(&Some(0)) || sides.iter().any(|side| side.value == Value::Known(0));
        let is_truth = relation(operator).is_some() || sides.iter().all(|side| side.is_truth);
        let kind = relation(operator).map_or(Kind::Plain, |relation| Kind::Comparison(relation, with_zero));
        Draft { is_truth, ..Draft::over(kind, tokens, sides.into()) }
    }

    fn short_circuit(&mut self, kind: Kind, [left, right]: [Cursor<'a>; 2], tokens: Tokens) -> Draft {
        let (left, mut right, decisive) = (self.condition(left), self.condition(right), kind == Kind::Or);
        let value = match (left.value.truth(), right.value.truth()) {
            (Some(truth), _) if truth == decisive => {
                // It is never evaluated.
                self.fold(&mut right);
                Value::Known(truth.into())
            }
            (Some(_), Some(truth)) => Value::Known(truth.into()),
            _ => left.value.max(right.value),
        };
        let reads = left.reads.max(right.reads);
        let mut children = if left.kind == kind { left.children } else { vec![left] };
        children.push(right);
        Draft { value, reads, is_truth: true, children, ..Draft::new(kind, tokens, Vec::new()) }
    }

    pub(super) fn choice(&mut self, operands: Vec<Cursor<'a>>, tokens: Tokens) -> Draft {
        let [test, if_true, if_false] = operands[..] else {
            return Draft::over(Kind::Opaque, tokens, self.expressions(operands));
        };
        let mut test = self.condition(test);
        if let Some(truth) = test.value.truth().filter(|_| !test.any(&|part| matches!(part.kind, Kind::Call(..)))) {
            self.fold(&mut test);
            let mut draft = Draft::around(
                Kind::Transparent(false),
                tokens,
                self.expression(if truth { if_true } else { if_false }),
            );
            draft.children.insert(0, Draft { kind: Kind::Settled, slot: Slot::Aside, ..test });
            return draft;
        }
        let arms =
            [(if_true, Slot::Then), (if_false, Slot::Else)].map(|(arm, slot)| self.constant_or_not(arm).in_slot(slot));
        let is_bit =
            |arm: &Draft, cursor: Cursor| arm.value.truth().is_some() && matches!(cursor.number(), Some(0 | 1));
        let is_truth = arms.iter().zip([if_true, if_false]).all(|(arm, cursor)| arm.is_truth || is_bit(arm, cursor));
        let children = [test.in_slot(Slot::Condition)].into_iter().chain(arms).collect();
        Draft { is_truth, ..Draft::new(Kind::Choice, tokens, children) }
    }

    /// An expression, with its value if it reads no variable.
    fn constant_or_not(&mut self, cursor: Cursor<'a>) -> Draft {
        let mut draft = self.expression(cursor);
        if draft.reads != Reads::Variable {
            self.settle(cursor, &mut draft);
        }
        draft
    }

    /// `a ?: b`.
    pub(super) fn short_choice(&mut self, test: Cursor<'a>, otherwise: Cursor<'a>, tokens: Tokens) -> Draft {
        let test = self.condition(test);
        let test = Draft::around(Kind::Conversion(false), test.tokens.clone(), test).in_slot(Slot::Condition);
        Draft::new(Kind::Choice, tokens, vec![test, self.expression(otherwise).in_slot(Slot::Else)])
    }

    /// An expression whose value nothing uses.
    pub(super) fn discarded(&mut self, cursor: Cursor<'a>) -> Draft {
        let mut draft = self.expression(cursor);
        draft.drop_unused_constant();
        draft
    }
}

impl Draft {
    fn inner_mut(&mut self) -> Option<&mut Draft> {
        let passes_on = matches!(self.kind, Kind::Transparent(_) | Kind::Conversion(_));
        self.children.iter_mut().find(|child| passes_on && child.slot == Slot::Part)
    }

    /// As a truth value, `a ?: b` is `a ? 1 : b`, which the compiler works out before it tests it.
    pub(super) fn complete_short_choice(&mut self) {
        if let Some(inner) = self.inner_mut() {
            return inner.complete_short_choice();
        }
        if self.kind == Kind::Choice && self.children.len() == 2 {
            let mark = self.children[0].tokens.end;
            self.children.insert(
                1,
                Draft { value: Value::Known(1), slot: Slot::Then, ..Draft::leaf(mark..mark + 1, Reads::Nothing) },
            );
            *self = Draft::around(Kind::Conversion(false), self.tokens.clone(), self.clone()).in_slot(self.slot);
        }
    }

    /// With its value unused, `a || (fail(), 0)` is `if (!a) fail();`, so `a` is all of the decision.
    fn drop_unused_constant(&mut self) {
        if let Some(inner) = self.inner_mut() {
            return inner.drop_unused_constant();
        }
        match (&self.kind, &mut self.children[..]) {
            (Kind::Opaque, [only]) => only.drop_unused_constant(),
            (Kind::And | Kind::Or, [.., _, last]) if last.value.truth().is_some() && !last.children.is_empty() => {
                let slot = if self.kind == Kind::And { Slot::Then } else { Slot::Else };
                let Some(effect) = self.children.pop() else { return };
                let mut test = self.clone();
                test.tokens.end = test.children.last().map_or(test.tokens.end, |last| last.tokens.end);
                if test.children.len() == 1 {
                    test = test.children.remove(0);
                }
                let effect = Draft { value: Value::Varies, slot, ..effect };
                (self.kind, self.children) = (Kind::Choice, vec![test.in_slot(Slot::Condition), effect]);
            }
            _ => {}
        }
    }
}
