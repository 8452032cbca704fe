//! Walks libclang's syntax tree, and keeps what coverage needs of it as [`Draft`]s.

mod braces;
mod calls;
mod comparisons;
mod declarations;
mod expressions;
mod instances;
mod meanings;
mod operators;
mod statements;

use std::collections::{BTreeSet, HashSet};

use anyhow::{Result, ensure};
pub use instances::Instantiation;
use meanings::Meanings;

use super::cursor::Cursor;
use super::source::{Source, Tokens};
use crate::tree::{Kind, Purpose, Slot, Value};

/// The deepest that statements and expressions may nest. Each `else if` and each operator of a chain is one level.
const MAX_DEPTH: usize = 20_000;

/// A node of a [`crate::tree::Tree`], in terms of tokens.
#[derive(Clone)]
pub struct Draft {
    pub kind: Kind,
    pub slot: Slot,
    pub tokens: Tokens,
    pub at: usize,
    pub value: Value,
    pub children: Vec<Draft>,
    reads: Reads,
    /// It is a comparison or a logical expression, or its type is `bool`.
    is_truth: bool,
    /// It is a name or a literal, which needs no code.
    is_idle: bool,
    /// It assigns, or calls what the compiler cannot work out itself. libclang may give it a value all the same.
    has_effect: bool,
    /// It may pass on the value of logic inside it, and libclang does not say whether it does.
    may_be_logic: bool,
}

/// What the value of an expression depends on, at most.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Reads {
    Nothing,
    /// A number that is constant in every instantiation.
    TemplateArgument,
    /// Perhaps a variable: what a pointer, a reference or a dependent name leads to.
    Unknown,
    Variable,
}

impl Reads {
    /// The value of an expression for which the compiler gives none.
    fn value(self) -> Value {
        match self {
            Self::Nothing | Self::Unknown => Value::Possible,
            Self::TemplateArgument => Value::Generic,
            Self::Variable => Value::Varies,
        }
    }
}

/// A function goes by the token of its name in its definition.
#[derive(Default)]
pub struct Converted {
    /// Functions, and what has code outside them.
    pub drafts: Vec<Draft>,
    pub constructs: Vec<(Tokens, Purpose)>,
    pub instantiations: Vec<Instantiation>,
    /// The first token of the body of each function that the compiler runs, and of each that the program refers to.
    pub by_compiler: BTreeSet<usize>,
    pub by_program: BTreeSet<usize>,
}

/// One mention of a `constexpr` function, or one call of a lambda in such a function.
struct Reference {
    at: usize,
    /// The first token of the function's body.
    body: usize,
    mention: Mention,
}

#[derive(Clone, Copy, PartialEq)]
enum Mention {
    Call,
    /// A call that is known to be worked out as a constant.
    Constant,
    /// Its address is taken, so the program may call it wherever that is done.
    Address,
}

struct Converter<'a> {
    source: &'a Source,
    is_cpp: bool,
    /// The tokens of each file that is outlined.
    outlined: Vec<Tokens>,
    found: Converted,
    depth: usize,
    is_too_deep: bool,
    /// The first tokens of the bodies that have a draft.
    bodies: HashSet<usize>,
    references: Vec<Reference>,
    /// What the compiler works out, and the bodies of the functions that it could run.
    constant_parts: Vec<Tokens>,
    constexpr_bodies: Vec<Tokens>,
    /// Operands that a constant keeps from being evaluated.
    skipped_parts: Vec<Tokens>,
    /// Instantiations that are yet to be looked into, and the symbols of all so far.
    pending: Vec<Cursor<'a>>,
    symbols: HashSet<String>,
    /// The calls that use a default argument with decisions of its own.
    defaulting_calls: Vec<usize>,
    /// Each call so far that gives an object, which may need to be destroyed.
    temporaries: Vec<usize>,
    meanings: Meanings,
}

pub fn convert(root: Cursor, source: &Source, is_cpp: bool) -> Result<Converted> {
    let answered = |meanings: &Meanings| meanings.values().filter(|answers| !answers.is_empty()).count();
    let mut known = Meanings::new();
    loop {
        let before = answered(&known);
        let (converted, meanings) = walk(root, source, is_cpp, known)?;
        if answered(&meanings) == before {
            return Ok(converted);
        }
        known = meanings;
    }
}

fn walk(root: Cursor, source: &Source, is_cpp: bool, meanings: Meanings) -> Result<(Converted, Meanings)> {
    let outlined = source.inclusions.iter().filter(|own| own.is_outlined).map(|own| own.tokens.clone());
    let mut converter = Converter {
        source,
        is_cpp,
        outlined: outlined.skip(1).collect(),
        found: Converted::default(),
        depth: 0,
        is_too_deep: false,
        bodies: HashSet::new(),
        references: Vec::new(),
        constant_parts: Vec::new(),
        constexpr_bodies: Vec::new(),
        skipped_parts: Vec::new(),
        pending: Vec::new(),
        symbols: HashSet::new(),
        defaulting_calls: Vec::new(),
        temporaries: Vec::new(),
        meanings,
    };
    let mut drafts = Vec::new();
    converter.members(root, &mut drafts);
    ensure!(!converter.is_too_deep, "its code nests deeper than the limit of {MAX_DEPTH}");
    drafts.append(&mut converter.found.drafts);
    drafts.sort_by_key(|draft| draft.tokens.start);
    converter.look_into_instantiations(&drafts);
    converter.find_who_runs_what();
    // The branches of a default argument lie at the call, and must not pass for the compiler's.
    let Converter { mut found, defaulting_calls, meanings, .. } = converter;
    found.constructs.retain(|(tokens, _)| !defaulting_calls.iter().any(|call| tokens.contains(call)));
    Ok((Converted { drafts, ..found }, meanings))
}

impl Draft {
    fn new(kind: Kind, tokens: Tokens, children: Vec<Draft>) -> Self {
        let mut reads = children.iter().map(|child| child.reads).max().unwrap_or(Reads::Nothing);
        // Only the compiler can say whether a call is a constant, and it is not asked about template arguments.
        let is_call = |part: &Draft| matches!(part.kind, Kind::Call(..));
        if reads == Reads::TemplateArgument && children.iter().any(|child| child.any(&is_call)) {
            reads = Reads::Unknown;
        }
        Self {
            kind,
            slot: Slot::Part,
            at: tokens.start,
            tokens,
            value: Value::Varies,
            reads,
            has_effect: children.iter().any(|child| child.has_effect),
            children,
            is_truth: false,
            is_idle: false,
            may_be_logic: false,
        }
    }

    /// One that uses its operands only as values. Of those it keeps what holds obligations.
    fn over(kind: Kind, tokens: Tokens, operands: Vec<Draft>) -> Self {
        let mut draft = Self::new(kind, tokens, operands);
        for operand in std::mem::take(&mut draft.children) {
            operand.add_essence_to(&mut draft.children);
        }
        draft
    }

    fn add_essence_to(self, list: &mut Vec<Draft>) {
        let is_comparison = matches!(self.innermost().kind, Kind::Comparison(..));
        match self.kind {
            Kind::Plain | Kind::Flag | Kind::Opaque => list.extend(self.children),
            Kind::Transparent(_) | Kind::Conversion(_) if !self.holds_logic() && !is_comparison => {
                self.children.into_iter().for_each(|child| child.add_essence_to(list));
            }
            Kind::Block => list.push(self.in_slot(Slot::Then)),
            Kind::AsInstantiated => {}
            _ => list.push(self.in_slot(Slot::Part)),
        }
    }

    fn reading(self, reads: Reads) -> Self {
        Self { reads: self.reads.max(reads), ..self }
    }

    fn in_slot(self, slot: Slot) -> Self {
        Self { slot, ..self }
    }

    /// What it passes on the value of.
    fn innermost(&self) -> &Self {
        let passes_on = matches!(self.kind, Kind::Transparent(_) | Kind::Conversion(_));
        self.children.iter().find(|child| passes_on && child.slot == Slot::Part).map_or(self, Self::innermost)
    }

    fn holds_logic(&self) -> bool {
        let kind = &self.innermost().kind;
        kind.is_logic() || *kind == Kind::Choice
    }

    pub fn any(&self, is_it: &dyn Fn(&Draft) -> bool) -> bool {
        is_it(self) || self.children.iter().any(|child| child.any(is_it))
    }
}

impl<'a> Converter<'a> {
    fn tokens(&self, cursor: Cursor) -> Option<Tokens> {
        cursor.bytes().map(|bytes| self.source.tokens_in(bytes))
    }

    fn start(&self, cursor: Cursor) -> Option<usize> {
        self.tokens(cursor).map(|tokens| tokens.start)
    }

    fn name_token(&self, cursor: Cursor) -> Option<usize> {
        cursor.location().map(|offset| self.source.token_at(offset))
    }

    fn word(&self, token: usize) -> &'a str {
        str::from_utf8(self.source.word(token)).unwrap_or_default()
    }

    fn is_outlined(&self, token: usize) -> bool {
        self.source.inclusion_of(token).is_outlined
    }

    fn add_construct(&mut self, tokens: Tokens, purpose: Purpose) {
        self.found.constructs.push((tokens, purpose));
    }

    /// Runs `convert` one level deeper, unless that is too deep.
    fn nested<T>(&mut self, convert: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.is_too_deep |= self.depth == MAX_DEPTH;
        if self.is_too_deep {
            return None;
        }
        self.depth += 1;
        let converted = convert(self);
        self.depth -= 1;
        Some(converted)
    }
}
