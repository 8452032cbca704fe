//! Declarations: functions, and the variables, members and parameters whose initializers have code.

use clang_sys::*;

use super::braces::UNSEEN_CONSTRUCTORS;
use super::expressions::may_run;
use super::{Converter, Draft, Reads};
use crate::clang::cursor::Cursor;
use crate::clang::source::Tokens;
use crate::tree::{Kind, Purpose, Slot};

pub(super) const CLASSES: [CXCursorKind; 5] = [
    CXCursor_StructDecl,
    CXCursor_ClassDecl,
    CXCursor_UnionDecl,
    CXCursor_ClassTemplate,
    CXCursor_ClassTemplatePartialSpecialization,
];
const SCOPES: [CXCursorKind; 3] = [CXCursor_Namespace, CXCursor_LinkageSpec, CXCursor_FriendDecl];

impl<'a> Converter<'a> {
    pub(super) fn members(&mut self, scope: Cursor<'a>, drafts: &mut Vec<Draft>) {
        for member in scope.children().into_iter().filter(|member| member.is_declaration()) {
            let Some(tokens) = self.tokens(member) else { continue };
            let includes = |own: &Tokens| tokens.contains(&own.start);
            if self.is_outlined(tokens.start) || self.is_outlined(tokens.end - 1) || self.outlined.iter().any(includes)
            {
                self.nested(|converter| converter.declaration(member, tokens, drafts));
            }
        }
    }

    pub(super) fn declaration(&mut self, cursor: Cursor<'a>, tokens: Tokens, drafts: &mut Vec<Draft>) {
        let kind = cursor.kind();
        if cursor.is_function() {
            return self.function(cursor, tokens, drafts);
        }
        // In C all that lies outside functions is constant.
        if !self.is_cpp {
            return;
        }
        if CLASSES.contains(&kind) {
            // The members that the compiler adds lie at the name.
            let name = self.name_token(cursor).unwrap_or(tokens.start);
            self.add_construct(name..name + 1, Purpose::SpecialMember);
            // Its bases, and what it requires.
            cursor.children().into_iter().filter(|own| !own.is_declaration()).for_each(|own| self.note_constant(own));
            self.members(cursor, drafts);
        } else if let Some(initializer) = self.initializer_of(cursor) {
            let declarator = self.name_token(cursor).unwrap_or(tokens.start)..tokens.end;
            let draft = self.static_initializer(cursor, tokens, initializer);
            let is_lazy = !cursor.is_static_variable() || self.is_declared(cursor, &["thread_local"]);
            let may_have_code = draft.reads != Reads::Nothing || draft.any(&|part| part.kind == UNSEEN_CONSTRUCTORS);
            if draft.has_effect || is_lazy && may_have_code {
                drafts.push(Draft::new(Kind::Initializer, declarator, Vec::new()));
            }
            draft.add_essence_to(drafts);
        } else if SCOPES.contains(&kind) || kind == CXCursor_UnexposedDecl {
            // libclang shows nothing of a variable template.
            if kind == CXCursor_UnexposedDecl && cursor.children().is_empty() && self.has_lambda(&tokens) {
                drafts.push(Draft::new(Kind::Unknown, tokens, Vec::new()));
            }
            self.members(cursor, drafts);
        } else {
            self.note_constant(cursor);
        }
    }

    fn has_lambda(&self, tokens: &Tokens) -> bool {
        // A subscript follows an operand, and an attribute has two brackets.
        let ends_operand = |word: &str| word.ends_with(|last: char| last.is_alphanumeric() || "_)][".contains(last));
        let starts_one = |token: usize| {
            self.word(token) == "[" && !ends_operand(self.word(token - 1)) && self.word(token + 1) != "["
        };
        tokens.clone().skip(1).any(starts_one)
    }

    /// That of a variable, a member or a parameter.
    pub(super) fn initializer_of(&self, cursor: Cursor<'a>) -> Option<Cursor<'a>> {
        let follows_sign = |last: &Cursor| {
            self.start(*last).is_some_and(|start| self.word(start) == "{" || self.word(start.wrapping_sub(1)) == "=")
        };
        let of_member = || cursor.operands().pop().filter(follows_sign);
        cursor.initializer().or_else(|| (cursor.kind() == CXCursor_FieldDecl).then(of_member)?)
    }

    /// What runs of an initializer that does not run as a plain statement does.
    pub(super) fn static_initializer(
        &mut self,
        variable: Cursor<'a>,
        tokens: Tokens,
        initializer: Cursor<'a>,
    ) -> Draft {
        let mut draft = self.expression(initializer);
        self.note_type(variable, &tokens, &draft);
        // The address of a weak function reads nothing, and still only the linker knows whether it is null.
        let is_open =
            |part: &Draft| (part.kind.is_logic() || part.slot == Slot::Condition) && part.value.truth().is_none();
        if self.is_declared(variable, &["constexpr", "constinit"])
            || variable.is_static_variable()
                && draft.reads == Reads::Nothing
                && !draft.any(&may_run)
                && !draft.any(&is_open)
            || initializer.evaluate().is_some() && !draft.any(&may_run)
        {
            self.fold(&mut draft);
            draft.reads = Reads::Nothing;
        } else if variable.is_static_variable() {
            self.add_construct(tokens, Purpose::StaticGuard);
        }
        draft
    }

    pub(super) fn note_type(&mut self, variable: Cursor<'a>, tokens: &Tokens, initializer: &Draft) {
        for constant in variable.operands().into_iter().filter(|_| self.is_cpp).collect::<Vec<_>>() {
            if self.tokens(constant).is_some_and(|own| own.end <= initializer.tokens.start) {
                self.note_constant(constant);
            }
        }
        if [CXType_ConstantArray, CXType_VariableArray, CXType_DependentSizedArray].contains(&variable.type_kind())
            || variable.kind() == CXCursor_UnexposedDecl
        {
            self.add_construct(tokens.clone(), Purpose::ArrayLoop);
        }
    }

    /// Whether one of `keywords` stands before its name.
    pub(super) fn is_declared(&self, cursor: Cursor, keywords: &[&str]) -> bool {
        let head = self.start(cursor).zip(self.name_token(cursor));
        self.is_cpp
            && head.is_some_and(|(start, name)| {
                keywords.iter().any(|own| !self.source.outermost(start..name, own).is_empty())
            })
    }

    pub(super) fn body_of(&self, function: Cursor<'a>) -> Option<Cursor<'a>> {
        let bodies = [CXCursor_CompoundStmt, CXCursor_CXXTryStmt, CXCursor_UnexposedStmt];
        function.children().pop().filter(|last| bodies.contains(&last.kind()))
    }

    fn function(&mut self, cursor: Cursor<'a>, tokens: Tokens, drafts: &mut Vec<Draft>) {
        let children = cursor.children();
        if self.is_cpp {
            self.default_arguments(&children, drafts);
            self.note_signature(cursor, &children);
        }
        if cursor.is_defaulted()
            || [tokens.end - 1, tokens.end + 1]
                .iter()
                .any(|&last| self.word(last) == "default" && self.word(last - 1) == "=")
        {
            return self.add_construct(tokens.start..tokens.end + 2, Purpose::SpecialMember);
        }
        let Some((body, inside)) = self.body_of(cursor).and_then(|body| Some((body, self.tokens(body)?))) else {
            return;
        };
        if !self.is_outlined(inside.start) && !self.is_outlined(tokens.start) || !self.bodies.insert(inside.start) {
            return;
        }
        if self.is_declared(cursor, &["consteval"]) {
            return self.note_constant(body);
        }
        let mut parts = Vec::new();
        if cursor.is_constructor() {
            let initializers = children.iter().filter(|child| child.is_expression());
            initializers.for_each(|&initializer| self.expression(initializer).add_essence_to(&mut parts));
            self.note_temporaries(tokens.start..inside.start, &parts);
        }
        if cursor.is_constructor() || cursor.kind() == CXCursor_Destructor {
            self.note_member_arrays(cursor, tokens.start..inside.start + 1, inside.end - 1);
        }
        if self.is_declared(cursor, &["constexpr"]) {
            self.constexpr_bodies.push(tokens.start..inside.end);
        }
        let name = Kind::Function(qualified_name(cursor), if self.is_cpp { cursor.signature() } else { String::new() });
        drafts.push(self.with_body(name, tokens.start..inside.end, parts, body));
    }

    /// The compiler works out what the types of a function's result and parameters hold, and what it requires.
    fn note_signature(&mut self, function: Cursor<'a>, children: &[Cursor<'a>]) {
        for &child in children {
            if child.kind() == CXCursor_ParmDecl {
                let default = child.initializer().and_then(|value| self.start(value));
                for part in child.operands() {
                    if default.is_none() || self.start(part) < default {
                        self.note_constant(part);
                    }
                }
            } else if child.is_expression() && !function.is_constructor() {
                self.note_constant(child);
            }
        }
    }

    /// A function or a lambda.
    pub(super) fn with_body(
        &mut self,
        kind: Kind,
        tokens: Tokens,
        mut parts: Vec<Draft>,
        mut body: Cursor<'a>,
    ) -> Draft {
        let at = self.start(body).unwrap_or(tokens.start);
        if body.kind() == CXCursor_UnexposedStmt
            && let Some(&written) = body.children().first()
        {
            parts.push(Draft::new(Kind::Coroutine, at..at + 1, Vec::new()));
            self.add_construct(tokens.clone(), Purpose::Coroutine);
            body = written;
        }
        self.statement(body, Slot::Then, &mut parts);
        Draft { at, reads: Reads::Variable, ..Draft::new(kind, tokens, parts) }
    }

    fn note_member_arrays(&mut self, function: Cursor, head: Tokens, closing_brace: usize) {
        let members = function.parent().map(Cursor::children).unwrap_or_default();
        if members.iter().any(|member| [CXType_ConstantArray, CXType_DependentSizedArray].contains(&member.type_kind()))
        {
            self.add_construct(head, Purpose::ArrayLoop);
            self.add_construct(closing_brace..closing_brace + 1, Purpose::ArrayLoop);
        }
    }

    pub(super) fn default_arguments(&mut self, children: &[Cursor<'a>], drafts: &mut Vec<Draft>) {
        for parameter in children.iter().filter(|child| child.kind() == CXCursor_ParmDecl) {
            let Some((value, tokens)) = parameter.initializer().and_then(|value| Some((value, self.tokens(value)?)))
            else {
                continue;
            };
            if self.is_outlined(tokens.start) && self.bodies.insert(tokens.start) {
                let draft = Draft::over(Kind::DefaultArgument, tokens, vec![self.expression(value)]);
                drafts.extend(Some(draft).filter(|draft| !draft.children.is_empty()));
            }
        }
    }
}

/// With its namespaces and classes, as in `pump::Valve::open`.
fn qualified_name(function: Cursor) -> String {
    let is_scope = |outer: &Cursor| CLASSES.contains(&outer.kind()) || outer.kind() == CXCursor_Namespace;
    let scopes =
        std::iter::successors(function.parent(), |inner| inner.parent()).filter(is_scope).map(Cursor::spelling);
    let mut names: Vec<String> = scopes.filter(|name| !name.is_empty() && !name.contains('(')).collect();
    names.reverse();
    // A template's constructor is spelt with the parameters of its class.
    let own = function.spelling();
    names.push(if own.starts_with("operator") { own } else { own.split('<').next().unwrap_or_default().to_owned() });
    names.join("::")
}
