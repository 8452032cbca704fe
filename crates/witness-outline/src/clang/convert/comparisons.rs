//! Comparisons, `&`, `|` and `^`. What their operands are decides what they are:
//!
//! - `(a && b) == 1` passes its logic on.
//! - `(a > 0) != ready` joins two conditions.
//! - `flags & MASK` is one condition.

use super::expressions::may_run;
use super::{Converter, Draft, Reads};
use crate::clang::cursor::Cursor;
use crate::clang::source::Tokens;
use crate::tree::{Kind, Value};
use crate::{Eager, Relation};

/// What is known of one operand.
#[derive(Clone, Copy)]
struct Side {
    /// Its value, if the compiler gives one for the text as it is written.
    number: Option<i128>,
    /// The same, or else the value that all instantiations give it.
    number_everywhere: Option<i128>,
    is_constant: bool,
    is_logic: bool,
    is_truth_somewhere: bool,
    is_truth_everywhere: bool,
    /// It may be a condition in an instantiation that libclang does not show.
    may_be_condition: bool,
}

/// What the operator is between truth values, and whether it is the negation of that.
pub(super) fn eager(operator: &str) -> Option<(Eager, bool)> {
    Some(match operator {
        "&" | "bitand" => (Eager::And, false),
        "|" | "bitor" => (Eager::Or, false),
        "^" | "xor" | "!=" | "not_eq" => (Eager::Xor, false),
        "==" => (Eager::Xor, true),
        _ => return None,
    })
}

fn apply(operator: &str, left: i128, right: i128) -> Option<i128> {
    Some(match (Relation::written_as(operator), eager(operator)) {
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

/// If `operator` between logic and a constant gives that logic's value or its negation, whether it negates.
fn negates(operator: &str, logic: usize, constant: i128) -> Option<bool> {
    let result =
        |truth: i128| if logic == 0 { apply(operator, truth, constant) } else { apply(operator, constant, truth) };
    match (result(0)?, result(1)?) {
        (0, 1) => Some(false),
        (1, 0) => Some(true),
        _ => None,
    }
}

impl<'a> Converter<'a> {
    /// `at` is the token of the operator.
    pub(super) fn comparison(&mut self, at: usize, cursors: [Cursor<'a>; 2], tokens: Tokens) -> Draft {
        let (operator, mut drafts) = (self.word(at), cursors.map(|side| self.expression(side)));
        let sides = [0, 1].map(|own| self.side(cursors[own], &drafts[own], drafts[1 - own].is_truth));
        let mut is_doubtful = drafts.iter().any(|side| side.innermost().may_be_logic);

        // Only its instantiations could say whether this passes logic on.
        is_doubtful |= eager(operator).is_some()
            && drafts.iter().any(Draft::holds_logic)
            && (0..2).any(|own| self.is_unanswered(cursors[own], &drafts[own]));

        if let Some(logic) = (0..2).find(|&own| sides[own].is_logic && sides[1 - own].is_constant) {
            let constant = sides[1 - logic];
            if let Some(negates) = constant.number_everywhere.and_then(|number| negates(operator, logic, number)) {
                self.fold(&mut drafts[1 - logic]);
                let [left, right] = drafts;
                let inner = if logic == 0 { left } else { right };
                let draft = Draft { is_truth: true, at, ..Draft::around(Kind::Conversion(negates), tokens, inner) };
                let is_as_written = constant.number.is_some();
                return if is_as_written { draft } else { draft.marked(Kind::AsInstantiated).marked(Kind::MaybeEager) };
            }
            // The constant may mask all of it.
            is_doubtful = true;
        } else if let Some((eager, negated)) = eager(operator)
            && sides.iter().all(|side| side.is_truth_somewhere && !side.is_constant)
        {
            if sides.iter().all(|side| side.is_truth_everywhere) {
                let is_as_written = drafts.iter().all(|side| side.is_truth);
                let draft = Draft { is_truth: true, ..Draft::new(Kind::Eager(eager, negated), tokens, drafts.into()) };
                let draft = if is_as_written { draft } else { draft.marked(Kind::AsInstantiated) };
                return if is_doubtful { draft.marked(Kind::Unknown) } else { draft };
            }
            is_doubtful = true;
        }

        let draft = Draft { at, ..one_condition(operator, sides, drafts, tokens) };
        if is_doubtful {
            draft.marked(Kind::Unknown)
        } else if eager(operator).is_some() && sides.iter().all(|side| side.may_be_condition) {
            draft.marked(Kind::MaybeEager)
        } else {
            draft
        }
    }

    fn side(&mut self, cursor: Cursor<'a>, draft: &Draft, is_other_truth: bool) -> Side {
        // Asking is slow, and for a constant variable it matters only beside a truth value.
        let number = (draft.reads != Reads::Variable || is_other_truth).then(|| cursor.number()).flatten();
        let is_constant = (number.is_some() || !draft.holds_logic() && self.is_constant_everywhere(cursor, draft))
            && !draft.any(&may_run);
        let (is_truth_somewhere, is_truth_everywhere) = self.is_truth_somewhere(cursor, draft);
        Side {
            number,
            number_everywhere: number.or_else(|| is_other_truth.then(|| self.number_everywhere(draft))?),
            is_constant,
            is_logic: draft.is_truth && draft.holds_logic(),
            is_truth_somewhere,
            is_truth_everywhere,
            may_be_condition: number.is_none() && draft.reads >= Reads::Unknown && self.may_be_truth(cursor, draft),
        }
    }
}

fn one_condition(operator: &str, [left, right]: [Side; 2], drafts: [Draft; 2], tokens: Tokens) -> Draft {
    let with_zero =
        [left.number, right.number].contains(&Some(0)) || drafts.iter().any(|side| side.value == Value::Known(0));
    // A truth value stays one when it is joined with 0 or 1, as in `ready ^ ACTIVE_LOW`.
    let is_bit = |side: Side| side.is_truth_everywhere || matches!(side.number, Some(0 | 1));
    let joins_bits = is_bit(left) && is_bit(right) && (left.is_truth_everywhere || right.is_truth_everywhere);
    let kind = Relation::written_as(operator).map_or(Kind::Plain, |relation| Kind::Comparison(relation, with_zero));
    Draft {
        is_truth: Relation::written_as(operator).is_some() || joins_bits,
        ..Draft::over(kind, tokens, drafts.into())
    }
}
