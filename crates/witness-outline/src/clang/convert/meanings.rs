//! What an expression in a template is, where only the instantiations can tell.
//!
//! `a & b` joins two conditions if `T` is `bool`, and is one if it is `int`. The first walk over a unit asks such
//! questions, its instantiations answer them, and the next walk uses the answers, which may raise further questions.

use std::collections::HashMap;

use clang_sys::*;

use super::comparisons::eager;
use super::{Converter, Draft, Reads};
use crate::clang::cursor::Cursor;
use crate::clang::source::Tokens;
use crate::tree::{Kind, Slot};

/// In one instantiation.
#[derive(Clone, Copy)]
pub struct Meaning {
    is_bool: bool,
    number: Option<i128>,
    is_call: bool,
    is_object: bool,
}

/// For each expression that was asked about.
pub type Meanings = HashMap<Tokens, Vec<Meaning>>;

impl Meaning {
    pub fn of<'a>(cursor: Cursor<'a>) -> Self {
        // An implicit conversion, by a constructor too, has the bytes of what it converts.
        let converted = |outer: &Cursor<'a>| match outer.operands()[..] {
            [inner] if inner.bytes() == outer.bytes() => Some(inner),
            _ => None,
        };
        let layers = || std::iter::successors(Some(cursor), converted);
        let written = layers().last().unwrap_or(cursor);
        Self {
            is_bool: layers().any(|layer| layer.type_kind() == CXType_Bool),
            number: cursor.number(),
            is_call: written.kind() == CXCursor_CallExpr,
            is_object: written.type_kind() == CXType_Record,
        }
    }
}

impl Draft {
    /// Adds a note of what its reading rests on.
    pub(super) fn marked(mut self, kind: Kind) -> Self {
        self.children.push(Self { at: self.at, slot: Slot::Aside, ..Self::new(kind, self.tokens.clone(), Vec::new()) });
        self
    }
}

impl Converter<'_> {
    fn meanings(&mut self, tokens: &Tokens) -> &[Meaning] {
        self.meanings.entry(tokens.clone()).or_default()
    }

    pub(super) fn has_dependent_type(&self, cursor: Cursor) -> bool {
        self.is_cpp && [CXType_Dependent, CXType_Unexposed, CXType_Auto].contains(&cursor.type_kind())
    }

    /// Whether it is a truth value in some instantiation, and whether it is in all.
    pub(super) fn is_truth_somewhere(&mut self, cursor: Cursor, draft: &Draft) -> (bool, bool) {
        if draft.is_truth || !self.has_dependent_type(cursor) {
            return (draft.is_truth, draft.is_truth);
        }
        let meanings = self.meanings(&draft.tokens);
        let is_somewhere = meanings.iter().any(|own| own.is_bool);
        (is_somewhere, is_somewhere && meanings.iter().all(|own| own.is_bool))
    }

    /// Whether it is a truth value, or could be one in an instantiation that libclang does not show.
    pub(super) fn may_be_truth(&self, cursor: Cursor, draft: &Draft) -> bool {
        let inner = draft.innermost();
        let is_arithmetic = inner.kind == Kind::Plain && inner.at != inner.tokens.start;
        let may_join_bits = eager(self.word(inner.at)).is_some() && self.is_unanswered(cursor, draft);
        draft.is_truth || self.has_dependent_type(cursor) && (!is_arithmetic || may_join_bits)
    }

    /// Whether no instantiation has said if it is a truth value.
    pub(super) fn is_unanswered(&self, cursor: Cursor, draft: &Draft) -> bool {
        !draft.is_truth && self.has_dependent_type(cursor) && self.meanings.get(&draft.tokens).is_none_or(Vec::is_empty)
    }

    /// The value that every instantiation gives it.
    pub(super) fn number_everywhere(&mut self, draft: &Draft) -> Option<i128> {
        let meanings = (self.is_cpp && draft.reads != Reads::Variable).then(|| self.meanings(&draft.tokens))?;
        meanings.first()?.number.filter(|_| meanings.iter().all(|own| own.number == meanings[0].number))
    }

    pub(super) fn is_constant_everywhere(&mut self, cursor: Cursor, draft: &Draft) -> bool {
        match draft.reads {
            Reads::Nothing => cursor.evaluate().is_some(),
            Reads::TemplateArgument => true,
            Reads::Unknown => {
                let all = self.meanings(&draft.tokens);
                !all.is_empty() && all.iter().all(|own| own.number.is_some())
            }
            Reads::Variable => false,
        }
    }

    /// Whether it gives an object of some class, which may need to be destroyed.
    pub(super) fn is_object_somewhere(&mut self, cursor: Cursor, tokens: &Tokens) -> bool {
        if self.has_dependent_type(cursor) {
            return self.meanings(tokens).iter().any(|own| own.is_object);
        }
        self.is_cpp && cursor.type_kind() == CXType_Record
    }

    /// Whether an operator is an overloaded one in every instantiation.
    pub(super) fn is_call_everywhere(&mut self, cursor: Cursor, tokens: &Tokens) -> bool {
        self.has_dependent_type(cursor) && {
            let all = self.meanings(tokens);
            !all.is_empty() && all.iter().all(|own| own.is_call)
        }
    }
}
