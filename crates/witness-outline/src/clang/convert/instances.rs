//! What the unit does with its templates and its `constexpr` functions.
//!
//! libclang lists no instantiations. It leads to those that the project's own code refers to, and the compiled code
//! speaks for the rest.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use clang_sys::*;

use super::declarations::CLASSES;
use super::expressions::UNEVALUATED;
use super::meanings::Meaning;
use super::{Converter, Draft, Mention, Reference};
use crate::clang::cursor::Cursor;
use crate::clang::source::Tokens;
use crate::tree::{Kind, Slot, Value};

/// Parts of it go by their first and last tokens.
pub struct Instantiation {
    /// The first token of its body.
    pub body: usize,
    pub symbol: String,
    /// The conditions that are constant in it.
    pub constants: BTreeMap<(usize, usize), bool>,
    /// How many times it has each operand of a fold expression.
    pub lengths: BTreeMap<(usize, usize), u32>,
}

/// The parts of all functions that an instantiation may have more to say of.
#[derive(Default)]
struct Questions {
    conditions: BTreeSet<(usize, usize)>,
    folded: BTreeSet<(usize, usize)>,
}

impl Questions {
    fn add(&mut self, draft: &Draft, is_tested: bool) {
        if is_tested && !matches!(draft.value, Value::Known(_)) && !draft.kind.is_logic() {
            self.conditions.insert((draft.tokens.start, draft.tokens.end));
        }
        for child in &draft.children {
            if matches!(draft.kind, Kind::Fold(_)) {
                self.folded.insert((child.tokens.start, child.tokens.end));
            }
            let passes_on = matches!(draft.kind, Kind::Transparent(_) | Kind::Conversion(_));
            self.add(child, child.slot == Slot::Condition || draft.kind.is_logic() || passes_on && is_tested);
        }
    }
}

impl<'a> Converter<'a> {
    pub(super) fn note_reference(&mut self, function: Cursor<'a>, at: usize, mention: Mention) {
        let is_own = |defined: &Cursor| self.name_token(*defined).is_some_and(|name| self.is_outlined(name));
        let Some(defined) = function.definition().filter(is_own) else { return };
        if let Some(body) = self.body_of(defined).and_then(|body| self.start(body)) {
            let is_lambda = defined.parent().is_some_and(|class| class.spelling().starts_with("(lambda"));
            let is_in_constexpr = || self.constexpr_bodies.iter().any(|outer| outer.contains(&body));
            if self.is_declared(defined, &["constexpr"]) || is_lambda && is_in_constexpr() {
                self.references.push(Reference { at, body, mention });
            }
        }
        if defined.template().is_some() && self.symbols.insert(defined.symbol()) {
            self.pending.push(defined);
        }
    }

    /// Notes the functions that the compiler may run to work out `cursor`.
    pub(super) fn note_constant(&mut self, cursor: Cursor<'a>) {
        let mut open = if self.is_cpp { vec![(cursor, true)] } else { Vec::new() };
        while let Some((inner, is_run)) = open.pop() {
            // The program can still call a lambda or a class that is defined there.
            if inner.kind() == CXCursor_LambdaExpr {
                let lambda = self.expression(inner);
                lambda.add_essence_to(&mut self.found.drafts);
            } else if CLASSES.contains(&inner.kind()) {
                let mut members = Vec::new();
                self.members(inner, &mut members);
                self.found.drafts.append(&mut members);
            } else {
                let is_run = is_run && !self.is_only_looked_at(inner);
                open.extend(inner.children().into_iter().map(|child| (child, is_run)));
                if is_run {
                    self.note_callee(inner, true);
                }
            }
        }
    }

    /// Whether only its type or its size is asked for.
    fn is_only_looked_at(&self, cursor: Cursor) -> bool {
        let asks_type = |start: usize| {
            let keyword = self.word(start.wrapping_sub(2)).trim_matches('_');
            self.word(start.wrapping_sub(1)) == "(" && ["decltype", "typeof"].contains(&keyword)
        };
        UNEVALUATED.contains(&cursor.kind()) || self.start(cursor).is_some_and(asks_type)
    }

    pub(super) fn note_callee(&mut self, cursor: Cursor<'a>, is_constant: bool) {
        if self.is_cpp
            && [CXCursor_CallExpr, CXCursor_DeclRefExpr, CXCursor_MemberRefExpr].contains(&cursor.kind())
            && let Some((function, tokens)) =
                cursor.referenced().filter(|own| own.is_function()).zip(self.tokens(cursor))
        {
            let is_named = cursor.kind() == CXCursor_DeclRefExpr && self.word(tokens.end) != "(";
            let mention = match is_constant {
                _ if is_named && !function.spelling().starts_with("operator") => Mention::Address,
                true => Mention::Constant,
                false => Mention::Call,
            };
            self.note_reference(function, tokens.start, mention);
        }
    }

    pub(super) fn look_into_instantiations(&mut self, drafts: &[Draft]) {
        let mut questions = Questions::default();
        drafts.iter().filter(|_| !self.pending.is_empty()).for_each(|draft| questions.add(draft, false));
        while let Some(function) = self.pending.pop() {
            let Some(tokens) = self.body_of(function).and_then(|body| self.tokens(body)) else { continue };
            let whole = (self.start(function).unwrap_or(tokens.start), 0)..(tokens.end, 0);
            let lengths = questions.folded.range(whole).map(|&operand| (operand, 0)).collect();
            let mut found =
                Instantiation { body: tokens.start, symbol: function.symbol(), constants: BTreeMap::new(), lengths };
            self.answer(function, &questions, &mut found);
            self.found.instantiations.push(found);
        }
    }

    fn answer(&mut self, function: Cursor<'a>, questions: &Questions, found: &mut Instantiation) {
        let mut values: HashMap<(usize, usize), Option<bool>> = HashMap::new();
        let mut open: Vec<(Cursor, Option<Tokens>, bool)> = vec![(function, None, false)];
        while let Some((cursor, outer, mut is_constant)) = open.pop() {
            let (children, tokens) = (cursor.children(), self.tokens(cursor).filter(|_| cursor.is_expression()));
            if let Some(own) = &tokens {
                if let [operand] = children[..] {
                    self.note_conversion(cursor, operand, own);
                }
                if tokens != outer && !self.joins_pack(cursor, &children) {
                    found.lengths.entry((own.start, own.end)).and_modify(|length| *length += 1);
                }
                if let Some(meanings) = self.meanings.get_mut(own).filter(|_| tokens != outer) {
                    meanings.push(Meaning::of(cursor));
                }
                if tokens != outer && questions.conditions.contains(&(own.start, own.end)) {
                    // The copies of a pack's operand share their tokens, and are a constant only if they agree.
                    let value = cursor.evaluate().map(|(value, _)| value != 0);
                    is_constant |= value.is_some();
                    values
                        .entry((own.start, own.end))
                        .and_modify(|known| *known = value.filter(|_| *known == value))
                        .or_insert(value);
                }
            }
            self.note_callee(cursor, is_constant);
            let outer = tokens.filter(|_| !self.joins_pack(cursor, &children));
            open.extend(children.into_iter().map(|child| (child, outer.clone(), is_constant)));
        }
        found.constants = values.into_iter().filter_map(|(tokens, value)| Some((tokens, value?))).collect();
    }

    /// An operator that a fold expression became has the tokens of its operands.
    fn joins_pack(&self, cursor: Cursor, children: &[Cursor]) -> bool {
        let overlap = |left: Tokens, right: Tokens| left.end > right.start;
        cursor.kind() == CXCursor_BinaryOperator
            && matches!(children, [left, right] if self.tokens(*left).zip(self.tokens(*right)).is_none_or(|(left, right)| overlap(left, right)))
    }

    /// Follows the references from what the compiler works out, and from all else.
    pub(super) fn find_who_runs_what(&mut self) {
        let (mut by_compiler, mut by_program, mut inner) = (Vec::new(), Vec::new(), Vec::new());
        for Reference { at, body, mention } in &self.references {
            let is_constant = *mention == Mention::Constant || self.constant_parts.iter().any(|part| part.contains(at));
            match self.constexpr_bodies.iter().find(|outer| outer.contains(at)) {
                _ if self.skipped_parts.iter().any(|part| part.contains(at)) => {}
                _ if *mention == Mention::Address => by_program.push(*body),
                _ if is_constant => by_compiler.push(*body),
                Some(outer) => inner.push((outer, *body)),
                None => by_program.push(*body),
            }
        }
        for (mut open, reached) in
            [(by_compiler, &mut self.found.by_compiler), (by_program, &mut self.found.by_program)]
        {
            while let Some(body) = open.pop() {
                if reached.insert(body) {
                    open.extend(inner.iter().filter(|(outer, _)| outer.contains(&body)).map(|&(_, callee)| callee));
                }
            }
        }
    }
}
