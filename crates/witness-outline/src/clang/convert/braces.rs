//! The constructors that the elements of `{…}` call. libclang shows such a list only as it is written.

use clang_sys::*;

use super::{Converter, Draft, Mention};
use crate::clang::cursor::Cursor;
use crate::clang::source::Tokens;
use crate::tree::Kind;

pub(super) const UNSEEN_CONSTRUCTORS: Kind = Kind::Call(String::new(), false);

impl<'a> Converter<'a> {
    /// `elements` are the drafts of the operands of `list`. Where they do not show which constructors it calls, a call
    /// without a name stands for those.
    pub(super) fn braces(&mut self, list: Cursor<'a>, tokens: &Tokens, elements: Vec<Draft>) -> Vec<Draft> {
        let mut drafts = self.with_constructors(list, elements);
        let shows_all = !drafts.is_empty() && drafts.iter().all(|own| matches!(own.kind, Kind::Call(..)));
        if self.is_cpp && list.class().is_some() && !list.is_plain_data() && !shows_all {
            drafts.push(Draft::new(UNSEEN_CONSTRUCTORS, tokens.clone(), Vec::new()));
        }
        drafts
    }

    /// Each element that can only be a constructor's arguments becomes a call.
    fn with_constructors(&mut self, list: Cursor<'a>, elements: Vec<Draft>) -> Vec<Draft> {
        let (operands, Some(class)) = (list.operands(), list.class().filter(|_| self.is_cpp)) else { return elements };
        let fields = class.children().into_iter().filter(|member| member.kind() == CXCursor_FieldDecl);
        let classes: Vec<Option<Cursor>> = match list.type_kind() {
            CXType_Record => fields.map(|field| field.class().filter(|_| field.type_kind() == CXType_Record)).collect(),
            _ => vec![Some(class); operands.len()],
        };
        // With base classes, or with braces left out, the order does not say what each is for.
        let has_base = || class.children().iter().any(|member| member.kind() == CXCursor_CXXBaseSpecifier);
        if operands.len() != elements.len()
            || operands.len() > classes.len()
            || list.type_kind() == CXType_Record && has_base()
        {
            return elements;
        }
        let mut drafts = Vec::new();
        for ((operand, class), element) in operands.into_iter().zip(classes).zip(elements) {
            let is_designated = [".", "["].contains(&self.word(element.tokens.start));
            let constructor = class.filter(|_| !is_designated).and_then(|class| only_constructor(class, operand));
            drafts.push(match constructor {
                Some(constructor) => self.construction(constructor, element),
                None => element,
            });
        }
        drafts
    }

    fn construction(&mut self, constructor: Cursor<'a>, arguments: Draft) -> Draft {
        self.note_reference(constructor, arguments.tokens.start, Mention::Call);
        let has_effect = arguments.has_effect || !self.is_declared(constructor, &["constexpr", "consteval"]);
        let call = Draft::over(Kind::Call(constructor.spelling(), false), arguments.tokens.clone(), vec![arguments]);
        Draft { has_effect, ..call }
    }
}

/// The one constructor of `class` that can take `element`, unless that has a class of its own.
fn only_constructor<'a>(class: Cursor<'a>, element: Cursor) -> Option<Cursor<'a>> {
    let count = if element.kind() == CXCursor_InitListExpr { element.operands().len() } else { 1 };
    let may_fit = |member: &Cursor| {
        let is_template = member.kind() == CXCursor_FunctionTemplate;
        member.is_constructor() && !member.copies_or_moves() && (is_template || member.arguments().len() >= count)
    };
    let [only] = class.children().into_iter().filter(may_fit).collect::<Vec<_>>()[..] else { return None };
    Some(only).filter(|only| element.class().is_none() && only.arguments().len() == count && !only.is_defaulted())
}
