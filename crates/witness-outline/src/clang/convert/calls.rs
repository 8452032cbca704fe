//! Calls, of constructors and operators too.

use clang_sys::*;

use super::{Converter, Draft, Reads};
use crate::clang::cursor::Cursor;
use crate::clang::source::Tokens;
use crate::tree::{Kind, Purpose};

impl<'a> Converter<'a> {
    pub(super) fn call(&mut self, cursor: Cursor<'a>, tokens: Tokens) -> Draft {
        let (mut operands, callee) = (cursor.operands(), cursor.referenced().filter(|callee| callee.is_function()));
        let name = callee.map(Cursor::spelling).unwrap_or_default();
        let operator = self.binary_operator(&operands);
        // In a template, an operator is a call wherever some overload of it is in sight.
        if callee.is_none() && cursor.type_kind() == CXType_Dependent {
            if operator.is_some() && operands.len() == 3 {
                operands.remove(1);
                return self.binary(cursor, operands, tokens);
            }
            if let ([operand, _], "!" | "not") = (&operands[..], self.word(tokens.start)) {
                return self.unary(*operand, tokens);
            }
        }
        if let Some(value) = self.cast_operand(cursor, &tokens).filter(|_| callee.is_none()) {
            return self.cast(cursor, value, tokens);
        }
        if name.starts_with("__builtin_") || name.starts_with("__sync_") {
            self.add_construct(tokens.clone(), Purpose::Builtin);
        }
        match (name.as_str(), cursor.arguments().first()) {
            ("__builtin_expect" | "__builtin_expect_with_probability" | "__builtin_unpredictable", Some(&value)) => {
                return Draft::around(Kind::Conversion(false), tokens, self.expression(value));
            }
            ("__builtin_assume" | "__builtin_constant_p" | "__builtin_classify_type", _) => {
                return Draft::leaf(tokens, Reads::Nothing);
            }
            _ => {}
        }
        let mut has_default_logic = false;
        if let Some(callee) = callee.filter(|_| self.is_cpp) {
            self.note_callee(cursor, false);
            has_default_logic = self.note_default_arguments(cursor, callee, tokens.start);
        }
        if self.is_object_somewhere(cursor, &tokens) {
            self.temporaries.push(tokens.start);
        }
        let member = operands
            .first()
            .filter(|first| first.kind() == CXCursor_MemberRefExpr && callee.is_some_and(|own| !own.is_constructor()));
        let at = operator.or_else(|| self.name_token(*member?)).unwrap_or(tokens.start);
        let is_indirect = callee.is_none()
            && !self.has_dependent_type(cursor)
            && operands.first().is_some_and(|first| {
                [CXType_Pointer, CXType_FunctionProto, CXType_FunctionNoProto].contains(&first.type_kind())
            });
        let kind = match callee {
            Some(callee) if callee.is_defaulted() && callee.is_constructor() => Kind::Plain,
            Some(callee) => Kind::Call(name, self.is_sure_to_be_called(callee)),
            None => Kind::Call(name, is_indirect),
        };
        let has_effect = callee.map_or(is_indirect, |callee| {
            !callee.is_defaulted()
                && !self.is_declared(callee.definition().unwrap_or(callee), &["constexpr", "consteval"])
        });
        let draft = Draft::over(kind, tokens, self.expressions(operands));
        // A `constexpr` function may read a variable for some arguments.
        let reads = match draft.reads {
            _ if has_effect => Reads::Variable,
            Reads::Nothing if callee.is_some() => Reads::Nothing,
            _ => Reads::Unknown,
        };
        let draft = Draft { at, has_effect: has_effect || draft.has_effect, ..draft.reading(reads) };
        if has_default_logic { draft.marked(Kind::DefaultLogic) } else { draft }
    }

    /// In a template, `bool(x)` and `T{x}` are calls until their types are known. Unlike others, they start with no callee.
    fn cast_operand(&mut self, call: Cursor<'a>, tokens: &Tokens) -> Option<Cursor<'a>> {
        let [mut operand] = call.operands()[..] else { return None };
        if let (CXCursor_InitListExpr, &[only]) = (operand.kind(), &operand.operands()[..]) {
            operand = only;
        }
        (self.start(operand)? > tokens.start && !self.is_object_somewhere(call, tokens)).then_some(operand)
    }

    /// The operator of `a + b`, whose children are `a`, the function and `b`. `a++` has three too.
    fn binary_operator(&self, operands: &[Cursor]) -> Option<usize> {
        let [left, function, _] = operands else { return None };
        let (left, function) = (self.tokens(*left)?, self.tokens(*function)?);
        (self.is_cpp && function.start == left.end && !["(", "[", "++", "--"].contains(&self.word(left.end)))
            .then_some(left.end)
    }

    /// The compiler may do the work of the C library's functions in place, leave a copy out, or run a `constexpr` function.
    fn is_sure_to_be_called(&self, callee: Cursor) -> bool {
        let first = callee.first_declaration().unwrap_or(callee);
        // C declares a built-in function by its name alone. In C++, any with C's linkage may be one.
        let Some(tokens) = self.tokens(first).filter(|tokens| tokens.len() > 1) else { return false };
        // A library's body may be inlined without a trace, and its macros pick among its reserved names at compile time.
        let is_only_declared =
            || callee.definition().is_none() && callee.template().is_none() && !callee.spelling().starts_with("__");
        let is_plain =
            self.is_outlined(tokens.start) || is_only_declared() && (!self.is_cpp || callee.symbol().starts_with("_Z"));
        let may_be_trivial = callee.copies_or_moves() || callee.is_defaulted();
        is_plain && !may_be_trivial && !self.is_declared(first, &["constexpr", "consteval"])
    }

    /// A default argument is compiled into each call that uses it, with no position of its own. Its branches count there.
    /// Returns whether this call has any.
    fn note_default_arguments(&mut self, call: Cursor<'a>, callee: Cursor<'a>, at: usize) -> bool {
        for (argument, parameter) in call.arguments().into_iter().rev().zip(callee.arguments().into_iter().rev()) {
            let default = parameter.initializer().filter(|_| argument.bytes().is_none());
            let Some(tokens) = default.and_then(|default| self.tokens(default)) else { continue };
            let branches = |token: usize| {
                ["&&", "||", "?", "and", "or"].contains(&self.word(token)) || self.defaulting_calls.contains(&token)
            };
            if tokens.clone().any(branches) {
                self.defaulting_calls.push(at);
            }
            self.found.by_program.insert(tokens.start);
        }
        self.defaulting_calls.last() == Some(&at)
    }
}
