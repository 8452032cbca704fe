//! Expressions other than operators and calls, and the values that the compiler knows.

use std::collections::BTreeSet;

use clang_sys::*;

use super::comparisons::eager;
use super::{Converter, Draft, Reads};
use crate::clang::cursor::Cursor;
use crate::clang::source::Tokens;
use crate::tree::{Kind, Purpose, Slot, Value};

const CASTS: [CXCursorKind; 6] = [
    CXCursor_CStyleCastExpr,
    CXCursor_CXXStaticCastExpr,
    CXCursor_CXXFunctionalCastExpr,
    CXCursor_CXXConstCastExpr,
    CXCursor_CXXReinterpretCastExpr,
    CXCursor_CXXDynamicCastExpr,
];
/// What the compiler looks at and does not run.
pub(super) const UNEVALUATED: [CXCursorKind; 4] =
    [CXCursor_UnaryExpr, CXCursor_SizeOfPackExpr, CXCursor_RequiresExpr, CXCursor_ConceptSpecializationExpr];

/// Whether it runs even where the value around it is known.
pub(super) fn may_run(draft: &Draft) -> bool {
    draft.has_effect || draft.kind == Kind::Block
}

/// Adds the body of each lambda that is called where it stands.
fn note_called_lambdas(draft: &Draft, bodies: &mut BTreeSet<usize>) {
    let is_called = matches!(&draft.kind, Kind::Call(name, _) if name == "operator()");
    bodies
        .extend(draft.children.first().filter(|first| is_called && first.kind == Kind::Lambda).map(|lambda| lambda.at));
    draft
        .children
        .iter()
        .filter(|child| child.kind != Kind::Lambda)
        .for_each(|child| note_called_lambdas(child, bodies));
}

impl Draft {
    /// One that passes on the value of `inner`, or with `Kind::…(true)` its negation.
    pub(super) fn around(kind: Kind, tokens: Tokens, inner: Draft) -> Self {
        let flips = matches!(kind, Kind::Transparent(true) | Kind::Conversion(true));
        let value = inner.value.truth().filter(|_| flips).map_or(inner.value, |truth| Value::Known((!truth).into()));
        let (is_truth, is_idle) = (inner.is_truth || flips, inner.is_idle && !flips);
        Self { value, is_truth, is_idle, ..Self::new(kind, tokens, vec![inner.in_slot(Slot::Part)]) }
    }

    pub(super) fn leaf(tokens: Tokens, reads: Reads) -> Self {
        Self { reads, is_idle: true, ..Self::new(Kind::Plain, tokens, Vec::new()) }
    }
}

impl<'a> Converter<'a> {
    pub(super) fn expressions(&mut self, cursors: Vec<Cursor<'a>>) -> Vec<Draft> {
        let written = cursors.into_iter().filter(|cursor| cursor.bytes().is_some());
        written.map(|cursor| self.expression(cursor)).collect()
    }

    pub(super) fn expression(&mut self, cursor: Cursor<'a>) -> Draft {
        let draft = self.tokens(cursor).and_then(|tokens| self.nested(|converter| converter.by_kind(cursor, tokens)));
        let mut draft = draft.unwrap_or_else(|| Draft::leaf(0..1, Reads::Variable));
        // libclang gives too little of an operator that the compiler rewrote, such as `!=` by `==`.
        for child in &draft.children {
            draft.tokens = draft.tokens.start.min(child.tokens.start)..draft.tokens.end.max(child.tokens.end);
        }
        if self.has_dependent_type(cursor) {
            draft = draft.reading(Reads::Unknown);
        }
        draft.is_truth = draft.is_truth || cursor.type_kind() == CXType_Bool;
        if draft.kind == Kind::Plain
            && [CXCursor_DeclRefExpr, CXCursor_MemberRefExpr].contains(&cursor.kind())
            && draft.is_truth
        {
            draft.kind = Kind::Flag;
        }
        draft
    }

    /// An expression whose truth is tested.
    pub(super) fn condition(&mut self, cursor: Cursor<'a>) -> Draft {
        let mut draft = self.expression(cursor);
        self.settle(cursor, &mut draft);
        draft.complete_short_choice();
        draft
    }

    /// Gives `draft` its value, if the compiler knows that. Logic has it from its operands.
    pub(super) fn settle(&mut self, cursor: Cursor<'a>, draft: &mut Draft) {
        if draft.holds_logic() {
            return;
        }
        let evaluated = cursor.evaluate();
        let value = match evaluated {
            Some((value, _)) => Value::Known(if value as i64 == 0 { (value != 0).into() } else { value as i64 }),
            None if draft.value.truth().is_some() => draft.value,
            None => draft.reads.value(),
        };
        if evaluated.is_some() && !draft.any(&may_run) {
            self.fold(draft);
        }
        draft.set_value(value);
    }

    /// Notes that the compiler works `draft` out, so that only the lambdas in it may have code.
    pub(super) fn fold(&mut self, draft: &mut Draft) {
        fn keep_lambdas(draft: Draft, lambdas: &mut Vec<Draft>) {
            match draft.kind {
                Kind::Lambda => lambdas.push(draft),
                _ => draft.children.into_iter().for_each(|child| keep_lambdas(child, lambdas)),
            }
        }
        self.constant_parts.extend(self.is_cpp.then(|| draft.tokens.clone()));
        note_called_lambdas(draft, &mut self.found.by_compiler);
        if draft.kind != Kind::Lambda {
            for child in std::mem::take(&mut draft.children) {
                keep_lambdas(child, &mut draft.children);
            }
            draft.kind = Kind::Opaque;
        }
    }

    fn by_kind(&mut self, cursor: Cursor<'a>, tokens: Tokens) -> Draft {
        match cursor.kind() {
            CXCursor_DeclRefExpr => self.name(cursor, tokens),
            CXCursor_MemberRefExpr => self.member(cursor, tokens),
            CXCursor_UnaryOperator if let Some(&operand) = cursor.operands().first() => self.unary(operand, tokens),
            CXCursor_BinaryOperator | CXCursor_CompoundAssignOperator => self.binary(cursor, cursor.operands(), tokens),
            CXCursor_ConditionalOperator => self.choice(cursor.operands(), tokens),
            CXCursor_CallExpr => self.call(cursor, tokens),
            CXCursor_UnexposedExpr => self.unexposed(cursor, tokens),
            CXCursor_LambdaExpr => self.lambda(cursor, tokens),
            CXCursor_StmtExpr => self.statement_expression(cursor, tokens),
            CXCursor_GenericSelectionExpr => self.generic_selection(cursor, tokens),
            CXCursor_CXXThisExpr => Draft::leaf(tokens, Reads::Variable),
            CXCursor_IntegerLiteral | CXCursor_CXXNullPtrLiteralExpr | CXCursor_GNUNullExpr => {
                let is_zero = cursor.kind() != CXCursor_IntegerLiteral || self.word(tokens.start) == "0";
                Draft {
                    value: if is_zero { Value::Known(0) } else { Value::Possible },
                    ..Draft::leaf(tokens, Reads::Nothing)
                }
            }
            CXCursor_ParenExpr if let Some(&inner) = cursor.operands().first() => {
                Draft::around(Kind::Transparent(false), tokens, self.expression(inner))
            }
            kind if CASTS.contains(&kind)
                && let Some(&inner) = cursor.operands().last() =>
            {
                self.cast(cursor, inner, tokens)
            }
            // `bool{a && b}` is a cast too.
            CXCursor_InitListExpr | CXCursor_CompoundLiteralExpr
                if let ([only], CXType_Bool..=CXType_LongDouble | CXType_Enum) =
                    (&cursor.operands()[..], cursor.type_kind()) =>
            {
                self.cast(cursor, *only, tokens)
            }
            kind if UNEVALUATED.contains(&kind) => self.unevaluated(cursor, tokens),
            kind => self.other(kind, cursor, tokens),
        }
    }

    fn other(&mut self, kind: CXCursorKind, cursor: Cursor<'a>, tokens: Tokens) -> Draft {
        let purpose = match kind {
            CXCursor_CXXNewExpr => Some(Purpose::New),
            CXCursor_CXXDeleteExpr => Some(Purpose::Delete),
            CXCursor_InitListExpr | CXCursor_CompoundLiteralExpr => Some(Purpose::ArrayLoop),
            CXCursor_CXXTypeidExpr => Some(Purpose::PointerConversion),
            _ => None,
        };
        self.found.constructs.extend(purpose.map(|purpose| (tokens.clone(), purpose)));
        let own = match kind {
            CXCursor_CXXThrowExpr => Kind::Suspend,
            CXCursor_ArraySubscriptExpr => Kind::Plain,
            _ => Kind::Opaque,
        };
        let mut operands = self.expressions(cursor.operands());
        if kind == CXCursor_InitListExpr {
            operands = self.braces(cursor, &tokens, operands);
        }
        let has_effect = [CXCursor_CXXNewExpr, CXCursor_CXXDeleteExpr, CXCursor_CXXThrowExpr].contains(&kind);
        let is_idle = operands.is_empty() && !has_effect;
        let reads = match kind {
            _ if has_effect => Reads::Variable,
            CXCursor_ArraySubscriptExpr => Reads::Unknown,
            _ => Reads::Nothing,
        };
        let draft = Draft { is_idle, ..Draft::over(own, tokens, operands).reading(reads) };
        match kind {
            CXCursor_CXXNewExpr => {
                // `new (place) T` may call nothing.
                let is_placed =
                    self.word(draft.tokens.start + 1 + usize::from(self.word(draft.tokens.start) == "::")) == "(";
                draft.marked(Kind::Call("operator new".to_owned(), !is_placed))
            }
            CXCursor_CXXDeleteExpr => draft.marked(Kind::Call("operator delete".to_owned(), true)),
            _ => draft,
        }
    }

    fn name(&mut self, cursor: Cursor<'a>, tokens: Tokens) -> Draft {
        let declared = cursor.referenced().filter(|declared| declared.is_declaration());
        let reads = match declared {
            Some(function) if function.is_function() => {
                self.note_callee(cursor, false);
                Reads::Nothing
            }
            Some(constant) if constant.kind() == CXCursor_EnumConstantDecl && !self.is_cpp => Reads::Nothing,
            Some(variable)
                if [CXCursor_NonTypeTemplateParameter, CXCursor_EnumConstantDecl].contains(&variable.kind())
                    || self.is_declared(variable, &["constexpr"])
                    || self.is_constant_of_template(variable) =>
            {
                // A constant may refer to a variable, or be an object whose conversion reads one.
                let is_number = matches!(variable.type_kind(), CXType_Bool..=CXType_LongDouble | CXType_Enum);
                if is_number { Reads::TemplateArgument } else { Reads::Unknown }
            }
            Some(_) => Reads::Variable,
            // Only an instantiation says what it names.
            None => Reads::Unknown,
        };
        if tokens.len() > 1 {
            cursor.operands().into_iter().for_each(|argument| self.note_constant(argument));
        }
        Draft::leaf(tokens, reads)
    }

    fn is_constant_of_template(&self, variable: Cursor) -> bool {
        self.is_declared(variable, &["const"])
            && !self.is_declared(variable, &["inline"])
            && variable.parent().is_some_and(|class| class.kind() == CXCursor_ClassTemplate)
            && variable.initializer().is_some()
            && (CXType_Bool..=CXType_LongLong).contains(&variable.type_kind())
    }

    fn member(&mut self, cursor: Cursor<'a>, tokens: Tokens) -> Draft {
        let name = self.name_token(cursor).unwrap_or(tokens.end);
        let object =
            cursor.operands().into_iter().filter(|&operand| self.start(operand) <= Some(name)).take(1).collect();
        self.note_callee(cursor, false);
        Draft { reads: Reads::Variable, ..Draft::over(Kind::Plain, tokens, self.expressions(object)) }
    }

    /// Only the size of an array whose length varies is worked out as the program runs.
    fn unevaluated(&mut self, cursor: Cursor<'a>, tokens: Tokens) -> Draft {
        self.note_constant(cursor);
        match cursor.evaluate() {
            Some(_) => Draft::leaf(tokens, Reads::Nothing),
            None if self.is_cpp => Draft::leaf(tokens, Reads::TemplateArgument),
            None => {
                let size = self.expressions(cursor.operands().into_iter().take(1).collect());
                Draft { reads: Reads::Variable, ..Draft::over(Kind::Plain, tokens, size) }
            }
        }
    }

    /// Written or not.
    pub(super) fn cast(&mut self, cursor: Cursor<'a>, operand: Cursor<'a>, tokens: Tokens) -> Draft {
        self.note_conversion(cursor, operand, &tokens);
        let inner = if cursor.type_kind() == CXType_Void { self.discarded(operand) } else { self.expression(operand) };
        let (was_truth, _) = self.is_truth_somewhere(operand, &inner);
        let keeps_truth = was_truth && cursor.type_kind() != CXType_Void || cursor.type_kind() == CXType_Bool;
        if inner.holds_logic() && (keeps_truth || cursor.has_type_of(operand)) {
            return Draft::around(Kind::Conversion(false), tokens, inner);
        }
        if !inner.holds_logic() && inner.tokens == tokens {
            return inner;
        }
        let value = if inner.value == Value::Known(0) { inner.value } else { Value::Varies };
        let (is_idle, may_be_logic) = (inner.is_idle, inner.innermost().may_be_logic);
        Draft { value, is_truth: keeps_truth, is_idle, may_be_logic, ..Draft::over(Kind::Opaque, tokens, vec![inner]) }
    }

    pub(super) fn note_conversion(&mut self, cursor: Cursor, operand: Cursor, tokens: &Tokens) {
        if !self.is_cpp {
            return;
        }
        let changes_class =
            || cursor.pointed_class().zip(operand.pointed_class()).is_some() && !cursor.has_type_of(operand);
        if cursor.kind() == CXCursor_CXXDynamicCastExpr || cursor.type_kind() == CXType_Pointer && changes_class() {
            self.add_construct(tokens.clone(), Purpose::PointerConversion);
        } else if operand.type_kind() == CXType_MemberPointer {
            self.add_construct(tokens.clone(), Purpose::MemberPointer);
        }
    }

    /// libclang has no kind for these, so their tokens and their children tell them apart.
    fn unexposed(&mut self, cursor: Cursor<'a>, tokens: Tokens) -> Draft {
        let (operands, first) = (cursor.operands(), self.word(tokens.start));
        match operands[..] {
            [only] if self.tokens(only).as_ref() == Some(&tokens) => self.cast(cursor, only, tokens),
            _ if ["co_await", "co_yield"].contains(&first) => {
                let operand = self.after_keyword(cursor, &tokens).into_iter().collect();
                Draft { reads: Reads::Variable, ..Draft::over(Kind::Suspend, tokens, self.expressions(operand)) }
            }
            [test, _, _, otherwise] if self.tokens(test).is_some_and(|own| self.word(own.end) == "?") => {
                self.short_choice(test, otherwise, tokens)
            }
            [test, if_true, if_false]
                if first == "__builtin_choose_expr"
                    && let Some(value) = test.number() =>
            {
                Draft::around(
                    Kind::Transparent(false),
                    tokens,
                    self.expression(if value == 0 { if_false } else { if_true }),
                )
            }
            _ if let Some(dots) = self.dots_of_fold(&tokens) => self.fold_expression(operands, dots, tokens),
            _ => {
                if first.starts_with("__c11_atomic") || first.starts_with("__atomic") {
                    self.add_construct(tokens.clone(), Purpose::Atomic);
                }
                // Without operands it asks about types, as `__is_enum(T)` does.
                let reads = if operands.is_empty() { Reads::TemplateArgument } else { Reads::Unknown };
                Draft::over(Kind::Opaque, tokens, self.expressions(operands)).reading(reads)
            }
        }
    }

    fn dots_of_fold(&self, tokens: &Tokens) -> Option<usize> {
        let inside = (self.word(tokens.start) == "(").then(|| tokens.start + 1..tokens.end - 1)?;
        self.source.outermost(inside, "...").first().copied()
    }

    fn fold_expression(&mut self, operands: Vec<Cursor<'a>>, dots: usize, tokens: Tokens) -> Draft {
        let operator = self.word(if dots == tokens.start + 1 { dots + 1 } else { dots - 1 });
        if ["&&", "and", "||", "or"].contains(&operator) {
            let operands = operands.into_iter().map(|operand| self.condition(operand)).collect();
            let draft = Draft::new(Kind::Fold(["&&", "and"].contains(&operator)), tokens, operands);
            return Draft { is_truth: true, value: draft.reads.max(Reads::TemplateArgument).value(), ..draft };
        }
        let draft = Draft { at: dots, ..Draft::over(Kind::Opaque, tokens, self.expressions(operands)) };
        if eager(operator).is_some() { draft.marked(Kind::MaybeEager) } else { draft }
    }

    /// The operand of `co_await` and its kin, which lies deep in the calls that the compiler makes of them.
    pub(super) fn after_keyword(&self, cursor: Cursor<'a>, tokens: &Tokens) -> Option<Cursor<'a>> {
        let mut open = std::collections::VecDeque::from(cursor.operands());
        while let Some(inner) = open.pop_front() {
            if self.tokens(inner) == Some(tokens.start + 1..tokens.end) {
                return Some(inner);
            }
            open.extend(inner.operands());
        }
        None
    }

    fn lambda(&mut self, cursor: Cursor<'a>, tokens: Tokens) -> Draft {
        let (children, captures) = (cursor.children(), tokens.start..self.source.closing(tokens.start) + 1);
        let mut parts = Vec::new();
        for captured in
            children.iter().filter(|child| child.kind() == CXCursor_VariableRef).filter_map(|child| child.referenced())
        {
            if self.name_token(captured).is_some_and(|name| captures.contains(&name))
                && let Some(value) = captured.initializer()
            {
                parts.push(self.expression(value));
            }
        }
        self.add_construct(captures.clone(), Purpose::ArrayLoop);
        self.default_arguments(&children, &mut parts);
        if let Some(body) = self.body_of(cursor) {
            parts.push(self.with_body(Kind::Lambda, captures.end..tokens.end, Vec::new(), body));
        }
        Draft::over(Kind::Opaque, tokens, parts)
    }

    /// `({ … })`.
    fn statement_expression(&mut self, cursor: Cursor<'a>, tokens: Tokens) -> Draft {
        let Some(body) = cursor.children().pop() else { return Draft::new(Kind::Unknown, tokens, Vec::new()) };
        let mut statements = body.children();
        let mut block = Draft {
            at: tokens.end - 2,
            reads: Reads::Variable,
            ..Draft::new(Kind::Block, tokens.start + 1..tokens.end - 1, Vec::new())
        };
        let last = statements.pop_if(|last| last.is_expression());
        for statement in statements {
            self.statement(statement, Slot::Part, &mut block.children);
        }
        let mut value = last.map(|last| self.expression(last));
        if let Some(value) = value.take_if(|value| value.holds_logic() || block.children.is_empty()) {
            let mut draft = Draft::around(Kind::Conversion(false), tokens, value);
            if !block.children.is_empty() {
                draft.reads = Reads::Variable;
                draft.children.insert(0, block.in_slot(Slot::Aside));
            }
            return draft;
        }
        let is_truth = value.as_ref().is_some_and(|value| value.is_truth);
        block.children.extend(value.map(|value| self.as_statement(value)));
        Draft { is_truth, ..Draft::new(Kind::Opaque, tokens, vec![block.in_slot(Slot::Then)]) }
    }

    /// libclang does not say which association `_Generic` selects. Its type may tell, and otherwise the code does.
    fn generic_selection(&mut self, cursor: Cursor<'a>, tokens: Tokens) -> Draft {
        let associations = cursor
            .operands()
            .into_iter()
            .filter(|&operand| self.start(operand).is_some_and(|start| self.word(start - 1) == ":"));
        let mut candidates = self.expressions(associations.filter(|&operand| operand.has_type_of(cursor)).collect());
        if candidates.len() == 1 {
            return Draft::around(Kind::Transparent(false), tokens, candidates.remove(0));
        }
        let may_be_logic = candidates.iter().any(Draft::holds_logic);
        let is_truth = candidates.iter().any(|own| own.is_truth);
        let candidates =
            candidates.into_iter().map(|own| Draft::over(Kind::Association, own.tokens.clone(), vec![own]));
        let mut draft = Draft::new(Kind::Opaque, tokens, candidates.collect());
        draft.children.retain(|association| !association.children.is_empty());
        Draft { may_be_logic, is_truth, ..draft }
    }
}

impl Draft {
    /// Sets the value of each layer that only passes it on, too.
    fn set_value(&mut self, value: Value) {
        self.value = value;
        if let (Kind::Transparent(flips) | Kind::Conversion(flips), Some(inner)) =
            (&self.kind, self.children.iter_mut().find(|child| child.slot == Slot::Part))
        {
            inner.set_value(value.truth().filter(|_| *flips).map_or(value, |truth| Value::Known((!truth).into())));
        }
    }
}
