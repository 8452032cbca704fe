//! Operators: which of them join conditions, which only pass a truth value on, and which make one condition.

use clang_sys::*;

use super::comparisons::eager;
use super::{Converter, Draft, Reads};
use crate::Relation;
use crate::clang::cursor::Cursor;
use crate::clang::source::Tokens;
use crate::tree::{Kind, Purpose, Slot, Value};

impl<'a> Converter<'a> {
    pub(super) fn unary(&mut self, operand: Cursor<'a>, tokens: Tokens) -> Draft {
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
                let draft = Draft::over(Kind::Plain, tokens, vec![inner]);
                match operator {
                    "++" | "--" => Draft { kind: Kind::Opaque, has_effect: true, ..draft },
                    "*" => draft.reading(Reads::Unknown),
                    _ => draft,
                }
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
            "&&" | "and" | "||" | "or" if self.is_call_everywhere(cursor, &tokens) => {
                Draft::over(Kind::Call(format!("operator{operator}"), false), tokens, self.expressions(operands))
            }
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
                // The call through such a pointer starts at the parenthesis before it.
                if [".*", "->*"].contains(&operator) {
                    self.add_construct(tokens.start - 1..tokens.end, Purpose::MemberPointer);
                } else if self.is_cpp && [left, right].iter().any(|side| side.type_kind() == CXType_MemberPointer) {
                    self.add_construct(tokens.clone(), Purpose::MemberPointer);
                }
                if Relation::written_as(operator).is_some() || eager(operator).is_some() {
                    self.comparison(at, [left, right], tokens)
                } else {
                    let is_assignment = operator == "=" || cursor.kind() == CXCursor_CompoundAssignOperator;
                    let draft = Draft::over(Kind::Plain, tokens, self.expressions(operands));
                    if is_assignment { Draft { kind: Kind::Opaque, has_effect: true, ..draft } } else { draft }
                }
            }
        };
        Draft { at, ..draft }
    }

    fn short_circuit(&mut self, kind: Kind, [left, right]: [Cursor<'a>; 2], tokens: Tokens) -> Draft {
        let (left, mut right, decisive) = (self.condition(left), self.condition(right), kind == Kind::Or);
        let value = match (left.value.truth(), right.value.truth()) {
            (Some(truth), _) if truth == decisive => {
                // It is never evaluated.
                self.skipped_parts.push(right.tokens.clone());
                self.fold(&mut right);
                Value::Known(truth.into())
            }
            (Some(_), Some(truth)) => Value::Known(truth.into()),
            _ => left.value.max(right.value),
        };
        let (reads, may_be_split) =
            (left.reads.max(right.reads), left.innermost().may_be_logic || right.innermost().may_be_logic);
        let mut children = if left.kind == kind { left.children } else { vec![left] };
        children.push(right);
        let draft = Draft { value, reads, is_truth: true, children, ..Draft::new(kind, tokens, Vec::new()) };
        if may_be_split { draft.marked(Kind::Unknown) } else { draft }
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
        let (mut children, mut is_truth, mut is_as_written) = (vec![test.in_slot(Slot::Condition)], true, true);
        for (cursor, slot) in [(if_true, Slot::Then), (if_false, Slot::Else)] {
            let mut arm = self.constant_or_not(cursor);
            let mut number = arm.value.truth().and_then(|_| cursor.number());
            if number.is_none()
                && children[0].holds_logic()
                && let Some(bit @ (0 | 1)) = self.number_everywhere(&arm)
            {
                self.fold(&mut arm);
                (arm.value, number, is_as_written) = (Value::Known(bit as i64), Some(bit), false);
            }
            is_truth &= self.is_truth_somewhere(cursor, &arm).0 || matches!(number, Some(0 | 1));
            children.push(arm.in_slot(slot));
        }
        let draft = Draft { is_truth, ..Draft::new(Kind::Choice, tokens, children) };
        if is_as_written { draft } else { draft.marked(Kind::AsInstantiated) }
    }

    /// An expression, with its value if it reads no variable or only names a constant one.
    fn constant_or_not(&mut self, cursor: Cursor<'a>) -> Draft {
        let mut draft = self.expression(cursor);
        if draft.reads != Reads::Variable || draft.is_idle {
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
        let ends_in_constant =
            matches!(&self.children[..], [_, .., last] if last.value.truth().is_some() && !last.children.is_empty());
        let slot = match self.kind {
            Kind::And if ends_in_constant => Slot::Then,
            Kind::Or if ends_in_constant => Slot::Else,
            _ => return,
        };
        let Some(effect) = self.children.pop() else { return };
        let mut test = self.clone();
        test.tokens.end = test.children.last().map_or(test.tokens.end, |last| last.tokens.end);
        if test.children.len() == 1 {
            test = test.children.remove(0);
        }
        let effect = Draft { value: Value::Varies, slot, ..effect };
        (self.kind, self.children) = (Kind::Choice, vec![test.in_slot(Slot::Condition), effect]);
    }
}
