//! Statements.

use clang_sys::*;

use super::comparisons::eager;
use super::{Converter, Draft, Reads};
use crate::clang::cursor::Cursor;
use crate::clang::source::Tokens;
use crate::tree::{Kind, Purpose, Slot, Value};

/// The children of a statement such as `if`, by where they stand.
struct Parts<'a> {
    /// The tokens between its parentheses, and what starts there.
    inside: Tokens,
    head: Vec<Cursor<'a>>,
    bodies: Vec<Cursor<'a>>,
}

impl<'a> Converter<'a> {
    /// Adds the labels of a statement, and then the statement.
    pub(super) fn statement(&mut self, mut cursor: Cursor<'a>, slot: Slot, list: &mut Vec<Draft>) {
        while let Some(tokens) = self.tokens(cursor) {
            let Some((label, labelled)) = self.label(cursor, &tokens) else {
                let draft = self.nested(|converter| converter.unlabelled(cursor, tokens));
                return list.extend(draft.map(|draft| draft.in_slot(slot)));
            };
            list.extend(label.map(|label| label.in_slot(slot)));
            cursor = labelled;
        }
    }

    /// With the statement that follows. An attribute is a label that leaves nothing.
    fn label(&mut self, cursor: Cursor<'a>, tokens: &Tokens) -> Option<(Option<Draft>, Cursor<'a>)> {
        let is_attributed = cursor.kind() == CXCursor_UnexposedStmt && self.word(tokens.start) != "co_return";
        if !is_attributed && ![CXCursor_CaseStmt, CXCursor_DefaultStmt, CXCursor_LabelStmt].contains(&cursor.kind()) {
            return None;
        }
        let mut values = cursor.children();
        let labelled = values.pop()?;
        let kind = match cursor.kind() {
            CXCursor_CaseStmt => {
                let ends =
                    values.first().zip(values.last()).and_then(|(low, high)| Some([low.number()?, high.number()?]));
                Kind::Case(ends.map(|ends| ends.map(|end| end.to_string())))
            }
            CXCursor_DefaultStmt => Kind::Default,
            CXCursor_LabelStmt => Kind::Label,
            _ => return values.is_empty().then_some((None, labelled)),
        };
        values.iter().for_each(|&value| self.note_constant(value));
        let end = values.last().and_then(|&last| self.tokens(last)).map_or(tokens.start + 1, |last| last.end);
        Some((Some(Draft::new(kind, tokens.start..end, Vec::new())), labelled))
    }

    fn unlabelled(&mut self, cursor: Cursor<'a>, tokens: Tokens) -> Draft {
        let mut draft = match cursor.kind() {
            CXCursor_CompoundStmt => return self.block(cursor, tokens),
            CXCursor_NullStmt => return Draft::new(Kind::Empty, tokens, Vec::new()),
            CXCursor_DeclStmt => self.declarations(cursor, tokens),
            CXCursor_IfStmt => self.conditional(cursor, tokens),
            CXCursor_WhileStmt => self.controlled(Kind::While, cursor, tokens),
            CXCursor_SwitchStmt => self.controlled(Kind::Switch, cursor, tokens),
            CXCursor_ForStmt => self.counting_loop(cursor, tokens),
            CXCursor_CXXForRangeStmt => self.range_loop(cursor, tokens),
            CXCursor_DoStmt => self.do_loop(cursor, tokens),
            CXCursor_CXXTryStmt => self.try_block(cursor, tokens),
            CXCursor_BreakStmt => self.simple(Kind::Break, Vec::new(), tokens),
            CXCursor_ReturnStmt => self.simple(Kind::Return, cursor.operands(), tokens),
            CXCursor_ContinueStmt | CXCursor_GotoStmt | CXCursor_IndirectGotoStmt => {
                self.simple(Kind::Jump, cursor.operands(), tokens)
            }
            CXCursor_AsmStmt => self.simple(Kind::Statement, cursor.operands(), tokens),
            _ if self.word(tokens.start) == "co_return" => {
                let operand = self.after_keyword(cursor, &tokens);
                self.simple(Kind::Return, operand.into_iter().collect(), tokens)
            }
            _ if cursor.is_expression() => {
                let expression = self.discarded(cursor);
                self.as_statement(expression)
            }
            _ => Draft::new(Kind::Unknown, tokens, Vec::new()),
        };
        let head = draft
            .children
            .iter()
            .take_while(|child| !matches!(child.slot, Slot::Then | Slot::Else) || draft.kind == Kind::Do)
            .count();
        let head_end = draft.children.get(head).map_or(draft.tokens.end, |body| body.tokens.start);
        self.note_temporaries(draft.tokens.start..head_end, &draft.children[..head]);
        draft.tokens.end = draft.children.iter().map(|child| child.tokens.end).fold(draft.tokens.end, usize::max);
        draft
    }

    fn block(&mut self, cursor: Cursor<'a>, tokens: Tokens) -> Draft {
        let mut statements = Vec::new();
        for child in cursor.children() {
            self.statement(child, Slot::Part, &mut statements);
        }
        Draft { at: tokens.end - 1, reads: Reads::Variable, ..Draft::new(Kind::Block, tokens, statements) }
    }

    fn with_semicolon(&self, tokens: Tokens) -> Tokens {
        tokens.start..tokens.end + usize::from(self.word(tokens.end) == ";")
    }

    fn simple(&mut self, kind: Kind, operands: Vec<Cursor<'a>>, tokens: Tokens) -> Draft {
        Draft::over(kind, self.with_semicolon(tokens), self.expressions(operands))
    }

    pub(super) fn as_statement(&self, expression: Draft) -> Draft {
        let tokens = expression.tokens.clone();
        let value =
            if expression.is_idle && expression.reads == Reads::Nothing { Value::Known(0) } else { Value::Varies };
        let kind = match self.word(tokens.start) {
            "throw" => Kind::Jump,
            _ if expression.is_idle => Kind::Idle,
            _ => Kind::Statement,
        };
        Draft { value, ..Draft::over(kind, self.with_semicolon(tokens), vec![expression]) }
    }

    /// It is a statement if it gives some variable a value as it runs.
    fn declarations(&mut self, cursor: Cursor<'a>, tokens: Tokens) -> Draft {
        let (mut kind, mut parts) = (Kind::Empty, Vec::new());
        for declared in cursor.children() {
            let own = self.variable(declared, &mut parts);
            if own == Kind::Statement || kind == Kind::Empty {
                kind = own;
            }
        }
        Draft::new(kind, tokens, parts)
    }

    /// Adds what a declaration in a function holds, and gives the kind of statement that it makes.
    fn variable(&mut self, declared: Cursor<'a>, parts: &mut Vec<Draft>) -> Kind {
        let Some(tokens) = self.tokens(declared) else { return Kind::Empty };
        if declared.type_kind() == CXType_VariableArray {
            let sizes = self.expressions(declared.operands());
            sizes.into_iter().for_each(|size| size.add_essence_to(parts));
            return Kind::Statement;
        }
        // A pointer to such an array has its size worked out too.
        if !self.is_cpp && declared.type_kind() == CXType_Pointer {
            let is_size = |size: &Cursor| self.start(*size).is_some_and(|start| self.word(start - 1) == "[");
            let sizes = declared.operands().into_iter().filter(is_size).filter(|size| size.evaluate().is_none());
            self.expressions(sizes.collect()).into_iter().for_each(|size| size.add_essence_to(parts));
        }
        let Some(initializer) = declared.initializer() else {
            self.declaration(declared, tokens.clone(), parts);
            // An instantiation may give it a constructor.
            let is_generic = declared.kind() == CXCursor_VarDecl && self.has_dependent_type(declared);
            if is_generic && declared.is_static_variable() {
                self.add_construct(tokens, Purpose::StaticGuard);
            }
            return if is_generic { Kind::Idle } else { Kind::Empty };
        };
        if declared.is_static_variable() {
            let Some(draft) = self.is_cpp.then(|| self.static_initializer(declared, tokens, initializer)) else {
                return Kind::Empty;
            };
            let may_run = draft.reads >= Reads::Unknown;
            draft.add_essence_to(parts);
            return if may_run { Kind::Idle } else { Kind::Empty };
        }
        let mut draft = self.expression(initializer);
        self.note_type(declared, &tokens, &draft);
        if self.is_declared(declared, &["constexpr"]) {
            self.fold(&mut draft);
        } else if self.is_declared(declared, &["const"]) {
            self.settle(initializer, &mut draft);
        }
        // clang may work an array or a structure out too.
        if self.is_cpp && draft.reads == Reads::Nothing {
            self.constant_parts.push(draft.tokens.clone());
        }
        draft.add_essence_to(parts);
        // The constructor that the compiler writes for a plain class does nothing.
        let may_do_nothing = initializer.kind() == CXCursor_CallExpr
            && initializer.children().is_empty()
            && initializer.referenced().is_some_and(Cursor::is_defaulted);
        if may_do_nothing { Kind::Idle } else { Kind::Statement }
    }

    fn parts(&self, cursor: Cursor<'a>, tokens: &Tokens) -> Parts<'a> {
        let open = tokens.clone().find(|&token| self.word(token) == "(").unwrap_or(tokens.start);
        let inside = open + 1..self.source.closing(open);
        let (bodies, head) = cursor.children().into_iter().partition(|&child| self.start(child) > Some(inside.end));
        Parts { inside, head, bodies }
    }

    /// Those of `cursors` that start in `tokens`.
    fn starting_in(&self, cursors: &[Cursor<'a>], tokens: Tokens) -> Vec<Cursor<'a>> {
        cursors
            .iter()
            .copied()
            .filter(|&cursor| self.start(cursor).is_some_and(|start| tokens.contains(&start)))
            .collect()
    }

    /// What runs before a condition, or after a turn.
    fn clause(&mut self, cursors: Vec<Cursor<'a>>, drafts: &mut Vec<Draft>) {
        for cursor in cursors {
            match cursor.kind() {
                _ if cursor.is_expression() => self.discarded(cursor).add_essence_to(drafts),
                CXCursor_DeclStmt => self.clause(cursor.children(), drafts),
                _ => _ = self.variable(cursor, drafts),
            }
        }
    }

    /// The clause before the last `;` of a head. libclang leaves some out, and then only the uses of a variable show it.
    fn first_clause(&mut self, statement: Cursor<'a>, parts: &Parts<'a>, drafts: &mut Vec<Draft>) -> Tokens {
        let Some(&semicolon) = self.source.outermost(parts.inside.clone(), ";").first() else {
            return parts.inside.clone();
        };
        let tokens = parts.inside.start..semicolon;
        let mut cursors = self.starting_in(&parts.head, tokens.clone());
        if cursors.is_empty() && !tokens.is_empty() {
            self.find_variables_declared_in(statement, &tokens, &mut cursors);
            let shown: Vec<Tokens> = cursors.iter().filter_map(|&cursor| self.tokens(cursor)).collect();
            let is_hidden = |token: &usize| !shown.iter().any(|own| own.contains(token));
            let may_count =
                |word: &str| ["(", "{", "&&", "and", "||", "or", "?"].contains(&word) || eager(word).is_some();
            if tokens.clone().filter(is_hidden).any(|token| may_count(self.word(token))) {
                drafts.push(Draft::new(Kind::Unknown, tokens, Vec::new()));
            }
        }
        self.clause(cursors, drafts);
        semicolon + 1..parts.inside.end
    }

    fn find_variables_declared_in(&self, statement: Cursor<'a>, tokens: &Tokens, found: &mut Vec<Cursor<'a>>) {
        let mut open = vec![statement];
        while let Some(cursor) = open.pop() {
            open.extend(cursor.children());
            let declared = cursor.referenced().filter(|_| cursor.kind() == CXCursor_DeclRefExpr);
            let name = declared.and_then(|declared| self.name_token(declared)).filter(|name| tokens.contains(name));
            if name.is_some() && found.iter().all(|&known| self.name_token(known) != name) {
                found.extend(declared);
            }
        }
    }

    /// An expression, or a variable that is declared and then tested.
    fn tested(&mut self, head: &[Cursor<'a>], tokens: Tokens, is_truth: bool) -> Option<Draft> {
        let cursors = self.starting_in(head, tokens.clone());
        let &first = cursors.first()?;
        let draft = if !first.is_expression() {
            let mut parts = Vec::new();
            self.variable(first, &mut parts);
            Draft { reads: Reads::Variable, ..Draft::new(Kind::Opaque, tokens, parts) }
        } else if is_truth {
            self.condition(first)
        } else {
            let mut value = self.expression(first);
            self.settle(first, &mut value);
            Draft { value: value.value, ..Draft::over(Kind::Opaque, tokens, vec![value]) }
        };
        Some(draft.in_slot(Slot::Condition))
    }

    fn with_bodies(&mut self, kind: Kind, tokens: Tokens, mut drafts: Vec<Draft>, bodies: Vec<Cursor<'a>>) -> Draft {
        for (body, slot) in bodies.into_iter().zip([Slot::Then, Slot::Else]) {
            self.statement(body, slot, &mut drafts);
        }
        Draft::new(kind, tokens, drafts)
    }

    fn controlled(&mut self, kind: Kind, cursor: Cursor<'a>, tokens: Tokens) -> Draft {
        let (parts, mut drafts) = (self.parts(cursor, &tokens), Vec::new());
        let test = self.first_clause(cursor, &parts, &mut drafts);
        // The tests of a `switch` lie at its first clause if it has two, and otherwise at its keyword.
        let at = if test == parts.inside { tokens.start } else { parts.inside.start };
        let test = self.tested(&parts.head, test, kind != Kind::Switch);
        let head = |test: Draft| match kind {
            Kind::Switch => Draft {
                at,
                slot: Slot::Condition,
                ..Draft::new(Kind::Opaque, tokens.start..parts.inside.end + 1, vec![test])
            },
            _ => test,
        };
        drafts.extend(test.map(head));
        self.with_bodies(kind, tokens, drafts, parts.bodies)
    }

    fn conditional(&mut self, cursor: Cursor<'a>, tokens: Tokens) -> Draft {
        if let Some(keyword) = (tokens.start + 1..tokens.start + 3).find(|&token| self.word(token) == "consteval") {
            let value = Value::Known((keyword > tokens.start + 1).into());
            let test = Draft { value, ..Draft::new(Kind::Opaque, tokens.start + 1..keyword + 1, Vec::new()) };
            return self.with_bodies(Kind::IfConstexpr, tokens, vec![test.in_slot(Slot::Condition)], cursor.children());
        }
        let mut draft = self.controlled(Kind::If, cursor, tokens.clone());
        if let Some(test) = draft.children.iter_mut().find(|child| child.slot == Slot::Condition) {
            let asks_who_runs = test.tokens.clone().any(|token| self.word(token).ends_with("is_constant_evaluated"));
            if self.word(tokens.start + 1) == "constexpr" || asks_who_runs && test.value.truth().is_some() {
                draft.kind = Kind::IfConstexpr;
                self.fold(test);
                test.value = test.value.min(Value::Generic);
            }
        }
        draft
    }

    fn counting_loop(&mut self, cursor: Cursor<'a>, tokens: Tokens) -> Draft {
        let (parts, mut drafts) = (self.parts(cursor, &tokens), Vec::new());
        let rest = self.first_clause(cursor, &parts, &mut drafts);
        let semicolon = self.source.outermost(rest.clone(), ";").first().copied().unwrap_or(rest.end);
        drafts.extend(self.tested(&parts.head, rest.start..semicolon, true));
        let mut step = Vec::new();
        self.clause(self.starting_in(&parts.head, semicolon..rest.end), &mut step);
        if semicolon + 1 < rest.end {
            drafts.push(Draft::new(Kind::Opaque, semicolon + 1..rest.end, step).in_slot(Slot::Step));
        }
        self.with_bodies(Kind::While, tokens, drafts, parts.bodies)
    }

    fn range_loop(&mut self, cursor: Cursor<'a>, tokens: Tokens) -> Draft {
        let (parts, mut drafts) = (self.parts(cursor, &tokens), Vec::new());
        let head = self.first_clause(cursor, &parts, &mut drafts);
        let colon = self.source.outermost(head.clone(), ":").first().copied().unwrap_or(head.start);
        let range =
            self.starting_in(&parts.head, colon + 1..head.end).into_iter().filter(|range| range.is_expression());
        let range = self.expressions(range.collect());
        drafts.push(Draft { at: colon, slot: Slot::Condition, ..Draft::over(Kind::Opaque, head, range) });
        self.with_bodies(Kind::Each, tokens, drafts, parts.bodies)
    }

    fn do_loop(&mut self, cursor: Cursor<'a>, tokens: Tokens) -> Draft {
        let mut bodies = cursor.children();
        let test = bodies.pop();
        let mut draft = self.with_bodies(Kind::Do, self.with_semicolon(tokens), Vec::new(), bodies);
        draft.children.extend(test.map(|test| self.condition(test).in_slot(Slot::Condition)));
        draft
    }

    fn try_block(&mut self, cursor: Cursor<'a>, tokens: Tokens) -> Draft {
        let mut children = cursor.children();
        let handlers = children.split_off(children.len().min(1));
        let mut draft = self.with_bodies(Kind::Try, tokens, Vec::new(), children);
        for handler in handlers {
            let Some((own, body)) = self.tokens(handler).zip(handler.children().pop()) else { continue };
            // Handlers are chosen at the brace before them.
            self.add_construct(own.start - 1..self.start(body).unwrap_or(own.start), Purpose::Exceptions);
            draft.children.push(self.with_bodies(Kind::Handler, own, Vec::new(), vec![body]).in_slot(Slot::Else));
        }
        draft
    }

    /// An object that only some evaluations make is destroyed behind a flag.
    pub(super) fn note_temporaries(&mut self, tokens: Tokens, parts: &[Draft]) {
        let latest = self.temporaries.iter().rev().take_while(|&&call| call >= tokens.start);
        let calls: Vec<usize> = latest.copied().filter(|&call| call < tokens.end).collect();
        let may_skip_call = |draft: &Draft| {
            matches!(draft.kind, Kind::And | Kind::Or | Kind::Fold(_) | Kind::Choice)
                && calls.iter().any(|call| draft.tokens.contains(call))
        };
        if !calls.is_empty() && parts.iter().any(|part| part.any(&may_skip_call)) {
            self.add_construct(tokens, Purpose::CleanUp);
        }
    }
}
