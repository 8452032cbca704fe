//! What a source file holds.

use std::cmp::Reverse;
use std::collections::HashMap;

use witness_core::model::Justification;

use super::{Decision, Extent, Extents, Match, Point, Predicate, Quote, Role};

/// Once it is linked, every list is in the order of where its items start.
#[derive(Default)]
pub struct Outline {
    pub functions: Vec<Function>,
    pub decisions: Vec<Decision>,
    pub matches: Vec<Match>,
    pub statements: Vec<Statement>,
    pub calls: Vec<Call>,
    /// Code that branches without the source saying how.
    pub constructs: Vec<(Extent, Construct)>,
    /// Code that only some configurations compile.
    pub regions: Vec<Region>,
    /// Other files that it brings in.
    pub imports: Vec<Import>,
    /// Names, and the texts of their values. `None` where a name's value depends on the configuration.
    pub constants: Vec<(String, Option<String>)>,
    pub enums: Vec<Enum>,
    /// The name of each C macro, and all that follows it.
    pub definitions: Vec<(String, String)>,
    pub macro_rules: Vec<MacroRule>,
    pub macro_uses: Vec<MacroUse>,
    /// Each macro argument, and each macro body that is one expression, as it would be as a decision. By its start.
    pub operands: HashMap<Point, Decision>,
    pub justifications: Vec<Justification>,
    pub warnings: Vec<String>,
}

pub struct Function {
    /// A closure has the name of the function around it.
    pub name: String,
    pub extent: Extent,
    pub body_start: Point,
    pub kind: FunctionKind,
    pub parent: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FunctionKind {
    Named,
    Closure,
    /// The body of an `async fn`, which is compiled apart from its head.
    Future,
    /// One rule of a Rust macro.
    Macro,
}

pub struct Statement {
    pub quote: Quote,
    pub kind: StatementKind,
    /// The block that it is in, by that block's start.
    pub block: Point,
    /// Whether control can enter it other than from the statement before it.
    pub is_labelled: bool,
    /// A declaration that was parsed apart from what is around it. Outside a function it is no statement.
    pub may_be_global: bool,
    /// The innermost statement around it.
    pub parent: Option<usize>,
    pub owner: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum StatementKind {
    Plain,
    /// `break`, `continue`, `return` or `goto`.
    Jump,
    /// A name or a literal, which needs no code.
    Idle,
    /// A use of a Rust macro.
    Macro,
    /// A block, or a loop without a condition: it starts with its first statement.
    Block,
}

pub struct Call {
    pub quote: Quote,
    /// Where compilers place the call itself.
    pub at: Point,
    /// Its name is that of a type or a variant, so it may well be no call.
    pub may_construct: bool,
}

#[derive(Clone, PartialEq)]
pub enum Construct {
    /// A use of a macro, or an attribute that may be one. In C, any call.
    Macro(String),
    Derive(String),
    /// The compiler's own code, by what it is for.
    Compiler(&'static str),
}

pub struct Region {
    pub extent: Extent,
    /// The part that would have code if it were compiled.
    pub telling: Extent,
    pub predicate: Predicate,
    /// The predicate as the source has it.
    pub text: String,
    /// Regions that are never compiled together with it.
    pub rivals: Vec<Extent>,
}

impl Region {
    pub fn new(extent: Extent, predicate: Predicate, text: String) -> Self {
        Self { telling: extent.clone(), extent, predicate, text, rivals: Vec::new() }
    }
}

/// `mod NAME;` or `#include "NAME"`.
#[derive(Clone)]
pub struct Import {
    pub at: Point,
    /// Paths from the file's folder. The first that exists is the one.
    pub candidates: Vec<String>,
}

impl Import {
    /// Stands for the folder that has the file's own name.
    pub const OWN_FOLDER: &str = "*/";
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Enum {
    pub name: String,
    /// Each with the text of its value, if it has one of its own.
    pub variants: Vec<(String, Option<String>)>,
    /// Its variants are plain constants, as in C.
    pub is_numeric: bool,
}

pub struct MacroRule {
    pub name: String,
    /// The start of the definition that it is a rule of.
    pub definition: Point,
    /// Its parameters, if it takes nothing but a list of them.
    pub parameters: Option<Vec<String>>,
    pub body: Extent,
    /// The start of the one expression that is its body.
    pub expression: Option<Point>,
    /// The parts of its body that repeat.
    pub repetitions: Vec<Extent>,
}

pub struct MacroUse {
    pub name: String,
    pub quote: Quote,
    /// The start and the text of what lies between its commas.
    pub arguments: Vec<(Point, String)>,
    /// It stands among items, and not in a function.
    pub is_item: bool,
}

impl MacroUse {
    /// Whether it is of a macro of Rust's own library, none of which jumps out of its statement.
    pub fn is_standard(&self) -> bool {
        [
            "assert",
            "debug_assert",
            "print",
            "eprint",
            "write",
            "format",
            "vec",
            "panic",
            "matches",
            "cfg",
            "unreachable",
            "todo",
        ]
        .iter()
        .any(|name| {
            self.name.strip_prefix(name).is_some_and(|rest| matches!(rest, "" | "ln" | "_eq" | "_ne" | "_args"))
        })
    }
}

/// A use of a macro that makes functions.
pub struct MadeFunctions {
    pub quote: Quote,
    /// The line on which the compiler declares them.
    pub declared: Point,
    /// Their name, if it is known.
    pub name: Option<String>,
    pub count: usize,
}

impl Outline {
    /// Where its obligations and imports start, in order.
    pub fn starts(&self) -> Vec<Point> {
        let arms = self.matches.iter().flat_map(|found| &found.arms);
        let mut starts: Vec<Point> = (self.imports.iter().map(|import| import.at))
            .chain(self.functions.iter().map(|function| function.extent.start))
            .chain(self.decisions.iter().map(Decision::start))
            .chain(self.statements.iter().map(|statement| statement.quote.extent.start))
            .chain(arms.map(|arm| arm.quote.extent.start))
            .collect();
        starts.sort();
        starts
    }

    /// Takes out all that starts at one of these points.
    pub fn remove(&mut self, extents: &Extents) {
        let is_kept = |start: Point| !extents.contains(start);
        self.functions.retain(|function| is_kept(function.extent.start));
        self.decisions.retain(|decision| is_kept(decision.start()));
        self.matches.retain(|found| is_kept(found.head.extent.start));
        self.matches.iter_mut().for_each(|found| found.arms.retain(|arm| is_kept(arm.quote.extent.start)));
        self.statements.retain(|statement| is_kept(statement.quote.extent.start));
        self.calls.retain(|call| is_kept(call.at));
        self.imports.retain(|import| is_kept(import.at));
        self.macro_rules.retain(|rule| is_kept(rule.body.start));
        self.macro_uses.retain(|used| is_kept(used.quote.extent.start));
    }

    /// Sorts the lists, and says what lies in what. Call it again after any change.
    pub fn link(&mut self) {
        let order = |extent: &Extent| (extent.start, Reverse(extent.end));
        self.functions.sort_by_key(|function| order(&function.extent));
        self.decisions.sort_by_key(|decision| order(&decision.quote.extent));
        self.matches.sort_by_key(|found| order(&found.head.extent));
        self.statements.sort_by_key(|statement| order(&statement.quote.extent));
        self.calls.sort_by_key(|call| call.at);
        self.constructs.sort_by_key(|(extent, _)| extent.start);

        let parents = nest(self.functions.iter().map(|function| &function.extent));
        self.functions.iter_mut().zip(parents).for_each(|(function, parent)| function.parent = parent);
        let mut statements = std::mem::take(&mut self.statements);
        statements
            .retain(|statement| !statement.may_be_global || self.owner_of(statement.quote.extent.start).is_some());
        self.statements = statements;
        let parents = nest(self.statements.iter().map(|statement| &statement.quote.extent));
        for (index, parent) in parents.into_iter().enumerate() {
            let owner = self.owner_of(self.statements[index].quote.extent.start);
            let parent = parent.filter(|&parent| self.statements[parent].owner == owner);
            (self.statements[index].owner, self.statements[index].parent) = (owner, parent);
        }
        for index in 0..self.decisions.len() {
            let owner = self.owner_of(self.decisions[index].start());
            (self.decisions[index].owner, self.decisions[index].is_in_macro) = (owner, self.is_macro(owner));
        }
        let mut operands = std::mem::take(&mut self.operands);
        let mut decisions = std::mem::take(&mut self.decisions);
        // A composed decision's atoms have their owners from where they are written.
        for atom in decisions
            .iter_mut()
            .chain(operands.values_mut())
            .filter(|decision| !decision.is_composed)
            .flat_map(|decision| &mut decision.atoms)
        {
            atom.owner = self.owner_of(atom.extent.start);
        }
        (self.decisions, self.operands) = (decisions, operands);
        for index in 0..self.matches.len() {
            self.matches[index].owner = self.owner_of(self.matches[index].head.extent.start);
        }
        // Outside a function, an expression is worked out by the compiler.
        self.decisions
            .retain(|decision| decision.owner.is_some() || !matches!(decision.role, Role::Value | Role::Ternary));
    }

    /// The innermost function, closure or macro at an instruction's position. The last one lies just past the end.
    pub fn owner(&self, point: Point) -> Option<usize> {
        self.outward(point).find(|&index| point <= self.functions[index].extent.end)
    }

    /// The same for the start of a piece of source.
    pub fn owner_of(&self, start: Point) -> Option<usize> {
        self.outward(start).find(|&index| start < self.functions[index].extent.end)
    }

    fn outward(&self, point: Point) -> impl Iterator<Item = usize> {
        let latest = self.functions.partition_point(|function| function.extent.start <= point).checked_sub(1);
        std::iter::successors(latest, |&index| self.functions[index].parent)
    }

    /// The function that the compiler declares on the line of `point`.
    pub fn declared_on(&self, point: Point) -> Option<usize> {
        let end_of_line = Point { column: u32::MAX, ..point };
        self.outward(end_of_line).find(|&index| {
            self.functions[index].extent.end.line >= point.line && self.functions[index].kind != FunctionKind::Macro
        })
    }

    /// The function or macro that `owner` is, or is a closure of.
    pub fn named(&self, owner: usize) -> usize {
        let mut outward = std::iter::successors(Some(owner), |&index| self.functions[index].parent);
        outward
            .find(|&index| matches!(self.functions[index].kind, FunctionKind::Named | FunctionKind::Macro))
            .unwrap_or(owner)
    }

    /// Whether `owner` is a macro's rule, so that a function can hold several expansions of it.
    pub fn is_macro(&self, owner: Option<usize>) -> bool {
        owner.is_some_and(|owner| self.functions[owner].kind == FunctionKind::Macro)
    }

    /// The innermost statement of the function at `point`.
    pub fn statement_at(&self, point: Point) -> Option<usize> {
        let latest = self.statements.partition_point(|statement| statement.quote.extent.start <= point).checked_sub(1);
        let owner = self.owner(point);
        let mut earlier = (0..=latest?).rev().take_while(|&index| {
            owner.is_none_or(|owner| self.statements[index].quote.extent.start >= self.functions[owner].extent.start)
        });
        let nearest = earlier.find(|&index| self.statements[index].owner == owner);
        std::iter::successors(nearest, |&index| self.statements[index].parent)
            .find(|&index| self.statements[index].quote.extent.contains(&point))
    }

    /// The indices of the statements that start in `extent`.
    pub fn statements_in(&self, extent: &Extent) -> std::ops::Range<usize> {
        let index = |point: Point| self.statements.partition_point(|statement| statement.quote.extent.start < point);
        index(extent.start)..index(extent.end.max(extent.start))
    }

    /// The decisions that start in `extent`.
    pub fn decisions_in(&self, extent: &Extent) -> &[Decision] {
        let index = |point: Point| self.decisions.partition_point(|decision| decision.start() < point);
        &self.decisions[index(extent.start)..index(extent.end.max(extent.start))]
    }

    /// Innermost first.
    pub fn constructs_at(&self, point: Point) -> impl Iterator<Item = &(Extent, Construct)> {
        const NEARBY: usize = 64;
        let before = &self.constructs[..self.constructs.partition_point(|(extent, _)| extent.start <= point)];
        before.iter().rev().take(NEARBY).filter(move |(extent, _)| extent.contains(&point))
    }
}

/// For extents in order, the index of the innermost one around each.
fn nest<'a>(extents: impl Iterator<Item = &'a Extent>) -> Vec<Option<usize>> {
    let mut open: Vec<(usize, Point)> = Vec::new();
    let parent = |(index, extent): (usize, &Extent)| {
        while open.pop_if(|(_, end)| *end <= extent.start).is_some() {}
        let parent = open.last().map(|(outer, _)| *outer);
        open.push((index, extent.end));
        parent
    };
    extents.enumerate().map(parent).collect()
}
