//! What a source file holds.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use witness_core::model::Justification;

use super::{
    Decision, DecisionId, Extent, Extents, Line, Macro, Match, MatchId, Point, Predicate, Quote, TestedPattern,
};
use crate::index::each;

crate::index_type!(FunctionId for Function);
crate::index_type!(StatementId for Statement);
crate::index_type!(CallId for Call);

/// Once it is linked, every list is in the order of where its items start.
#[derive(Default)]
pub struct Outline {
    pub functions: Vec<Function>,
    pub decisions: Vec<Decision>,
    pub matches: Vec<Match>,
    pub statements: Vec<Statement>,
    pub calls: Vec<Call>,
    /// Where each `return`, `break`, `continue`, `goto`, `?` or `.await` starts, be it a statement or an operand.
    pub jumps: Vec<Point>,
    /// Code that branches without the source saying how.
    pub constructs: Vec<(Extent, Construct)>,
    /// Code that only some configurations compile.
    pub regions: Vec<Region>,
    /// Other files that it brings in.
    pub imports: Vec<Import>,
    /// Names, and the texts of their values. `None` where a name's value depends on the configuration.
    pub constants: Vec<(String, Option<String>)>,
    pub enums: Vec<Enum>,
    /// Where each item starts that an attribute exports by its symbol.
    pub exported: Vec<Point>,
    /// The names of its structs.
    pub structs: Vec<String>,
    /// Those that are still to be taken apart.
    pub patterns: Vec<TestedPattern>,
    /// The head of each `match` whose arms a macro repeats, unless rustc has listed them for every use.
    pub unlisted: Vec<Quote>,
    /// Each use of a C macro in a function, with the macro's name.
    pub expansions: Vec<(Extent, String)>,
    /// For some of those, by their start: the macro, and then each that the one before only wraps.
    pub macros_behind: HashMap<Point, Vec<Macro>>,
    /// The closing brace of each of C's blocks, and whether the test of `do … while` lies there too.
    pub closing_braces: Vec<(Point, bool)>,
    /// Where each line of a file that a function includes starts. One that is out of scope has no [`Line`].
    pub included_lines: Vec<(Point, Option<Line>)>,
    /// Decisions that the compiler settles.
    pub settled: Vec<Quote>,
    /// Source that may hold obligations, and that nothing could look into.
    pub unknown: Vec<Quote>,
    /// Expressions of templates that are such source if the code at their operator joins two truth values.
    pub maybe_eager: Vec<(Quote, Point)>,
    /// Calls whose default arguments have decisions. Those count by their branches, if the call has code.
    pub default_logic: Vec<Quote>,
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
    /// Calling it may not start its body.
    pub is_coroutine: bool,
    /// In Rust, the names of its generic constants, after those of its `impl` or trait.
    pub const_parameters: Vec<String>,
    pub parent: Option<FunctionId>,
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

#[derive(Clone)]
pub struct Statement {
    pub quote: Quote,
    pub kind: StatementKind,
    pub control: Control,
    /// The block that it is in, by that block's start.
    pub block: Point,
    /// Whether control can enter it other than from the statement before it.
    pub is_labelled: bool,
    /// The innermost statement around it.
    pub parent: Option<StatementId>,
    /// The statement before it in its block.
    pub previous: Option<StatementId>,
    pub next: Option<StatementId>,
    pub owner: Option<FunctionId>,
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

/// Where control goes from a statement, or from the end of one inside it.
#[derive(Clone, Copy, PartialEq)]
pub enum Control {
    /// It ends when a block in it does: a bare block, or a `match`.
    Block,
    /// The same, and without `else` it also ends when its decision is false.
    If {
        has_else: bool,
    },
    /// The same, and `break` leaves it: a `switch`, or `do … while (0)`.
    Switch,
    /// `break` leaves it, and so does its decision when that is false.
    Loop,
    /// `break`, with no label.
    Break,
    Other,
}

pub struct Call {
    pub quote: Quote,
    /// Where compilers place the call itself.
    pub at: Point,
    pub callee: Callee,
}

#[derive(Clone, PartialEq)]
pub enum Callee {
    /// The compiler says that this calls a function, by its name. A call through a pointer has none.
    Function(String),
    /// The compiler may work it out in place, as it does a built-in function or a trivial constructor.
    MaybeInPlace(String),
    /// It is spelt as a call.
    Spelt,
    /// It is spelt as a call, with the name of a type or a variant.
    SpeltAsConstructor,
}

impl Callee {
    /// As the compiler gives it.
    pub fn name(&self) -> Option<&str> {
        if let Self::Function(name) | Self::MaybeInPlace(name) = self {
            Some(name.as_str()).filter(|name| !name.is_empty())
        } else {
            None
        }
    }
}

#[derive(Clone, PartialEq)]
pub enum Construct {
    /// A use of a Rust macro, or an attribute that may be one.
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
}

impl Region {
    pub fn new(extent: Extent, predicate: Predicate, text: String) -> Self {
        Self { telling: extent.clone(), extent, predicate, text }
    }
}

/// `mod NAME;` or `include!`.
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
    /// It may expand to branches that have no position but its own.
    pub may_branch: bool,
    /// rustc says that it has code which no outline lists, and which need not have a branch of its own.
    pub hides_code: bool,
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
    /// Otherwise it makes one.
    pub may_make_more: bool,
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
        for found in &mut self.matches {
            found.arms.retain(|arm| is_kept(arm.quote.extent.start));
        }
        self.matches.retain(Match::offers_choice);
        self.patterns.retain(|pattern| is_kept(pattern.whole.extent.start));
        self.unlisted.retain(|quote| is_kept(quote.extent.start));
        self.statements.retain(|statement| is_kept(statement.quote.extent.start));
        self.calls.retain(|call| is_kept(call.at));
        self.settled.retain(|quote| is_kept(quote.extent.start));
        self.unknown.retain(|quote| is_kept(quote.extent.start));
        self.maybe_eager.retain(|(_, operator)| is_kept(*operator));
        self.default_logic.retain(|quote| is_kept(quote.extent.start));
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
        // Of calls in one place, the inner is made first.
        self.calls.sort_by_key(|call| (call.at, call.quote.extent.end));
        self.jumps.sort();
        self.closing_braces.sort();
        self.constructs.sort_by_key(|(extent, _)| extent.start);

        let parents = nest(self.functions.iter().map(|function| &function.extent));
        for (function, parent) in self.functions.iter_mut().zip(parents) {
            function.parent = parent.map(FunctionId::new);
        }
        self.link_statements();
        self.link_decisions();
        for index in 0..self.matches.len() {
            self.matches[index].owner = self.owner_of(self.matches[index].head.extent.start);
        }
    }

    fn link_statements(&mut self) {
        let mut statements = std::mem::take(&mut self.statements);
        let parents = nest(statements.iter().map(|statement| &statement.quote.extent));
        let mut last_in_block = HashMap::new();
        for (index, parent) in parents.into_iter().enumerate() {
            let owner = self.owner_of(statements[index].start());
            let parent = parent.filter(|&parent| statements[parent].owner == owner).map(StatementId::new);
            let previous = last_in_block.insert((statements[index].block, parent, owner), StatementId::new(index));
            if let Some(previous) = previous {
                statements[previous.index()].next = Some(StatementId::new(index));
            }
            let statement = &mut statements[index];
            (statement.owner, statement.parent, statement.previous, statement.next) = (owner, parent, previous, None);
        }
        self.statements = statements;
    }

    fn link_decisions(&mut self) {
        let mut decisions = std::mem::take(&mut self.decisions);
        let mut operands = std::mem::take(&mut self.operands);
        for decision in &mut decisions {
            decision.owner = self.owner_of(decision.start());
            decision.is_in_macro = self.is_macro(decision.owner);
        }
        // A composed decision's atoms have their owners from where they are written.
        for decision in decisions.iter_mut().chain(operands.values_mut()).filter(|decision| !decision.is_composed) {
            decision.set_atom_owners(&|start| self.owner_of(start));
        }
        (self.decisions, self.operands) = (decisions, operands);
    }

    /// The innermost function, closure or macro at an instruction's position. The last one lies just past the end.
    pub fn owner(&self, point: Point) -> Option<FunctionId> {
        self.outward(point).find(|&id| point <= self.functions[id].extent.end)
    }

    /// The same for the start of a piece of source.
    pub fn owner_of(&self, start: Point) -> Option<FunctionId> {
        self.outward(start).find(|&id| start < self.functions[id].extent.end)
    }

    /// The last function that starts by `point`, and then those around it.
    fn outward(&self, point: Point) -> impl Iterator<Item = FunctionId> {
        let after = FunctionId::new(self.functions.partition_point(|function| function.extent.start <= point));
        std::iter::successors(after.previous(), |&id| self.functions[id].parent)
    }

    /// The function that the compiler declares on the line of `point`.
    pub fn declared_on(&self, point: Point) -> Option<FunctionId> {
        let end_of_line = Point { column: u32::MAX, ..point };
        self.outward(end_of_line).find(|&id| {
            let function = &self.functions[id];
            function.extent.end.line >= point.line && function.kind != FunctionKind::Macro
        })
    }

    /// The function or macro that `owner` is, or is a closure of.
    pub fn named(&self, owner: FunctionId) -> FunctionId {
        let mut outward = std::iter::successors(Some(owner), |&id| self.functions[id].parent);
        outward
            .find(|&id| matches!(self.functions[id].kind, FunctionKind::Named | FunctionKind::Macro))
            .unwrap_or(owner)
    }

    /// Whether `owner` is a macro's rule, so that a function can hold several expansions of it.
    pub fn is_macro(&self, owner: Option<FunctionId>) -> bool {
        owner.is_some_and(|owner| self.functions[owner].kind == FunctionKind::Macro)
    }

    /// The innermost statement of the function at `point`.
    pub fn statement_at(&self, point: Point) -> Option<StatementId> {
        let owner = self.owner(point);
        let function_start = owner.map_or(Point::default(), |owner| self.functions[owner].extent.start);
        let mut earlier = self.statements_in(&(function_start..point.next())).rev();
        let nearest = earlier.find(|&id| self.statements[id].owner == owner);
        let mut outward = std::iter::successors(nearest, |&id| self.statements[id].parent);
        outward.find(|&id| self.statements[id].quote.extent.contains(&point))
    }

    /// The statements that start in `extent`.
    pub fn statements_in(&self, extent: &Extent) -> impl DoubleEndedIterator<Item = StatementId> + Clone + use<> {
        let found = starting_in(&self.statements, extent, Statement::start);
        each(StatementId::new(found.start)..StatementId::new(found.end))
    }

    /// The decisions that start in `extent`.
    pub fn decisions_in(&self, extent: &Extent) -> impl Iterator<Item = DecisionId> + use<> {
        starting_in(&self.decisions, extent, Decision::start).map(DecisionId::new)
    }

    /// The `match`es and `switch`es that start in `extent`.
    pub fn matches_in(&self, extent: &Extent) -> impl Iterator<Item = MatchId> + use<> {
        starting_in(&self.matches, extent, |found| found.head.extent.start).map(MatchId::new)
    }

    /// The calls that compilers place in `extent`.
    pub fn calls_in(&self, extent: &Extent) -> impl Iterator<Item = CallId> + use<> {
        starting_in(&self.calls, extent, |call| call.at).map(CallId::new)
    }

    /// Whether `extent` holds a jump of `owner`'s own, and not only of a closure in it.
    pub fn has_jump_in(&self, extent: &Extent, owner: Option<FunctionId>) -> bool {
        self.jumps[starting_in(&self.jumps, extent, |&jump| jump)].iter().any(|&jump| self.owner_of(jump) == owner)
    }

    /// The use of a C macro that `point` lies in.
    pub fn expansion_at(&self, point: Point) -> Option<&(Extent, String)> {
        let before = &self.expansions[..self.expansions.partition_point(|(extent, _)| extent.start <= point)];
        before.last().filter(|(extent, _)| extent.contains(&point))
    }

    /// The macros that one of [`Self::expansions`] is a use of.
    pub fn macros_of(&self, (extent, name): &(Extent, String)) -> Vec<Macro> {
        self.macros_behind.get(&extent.start).cloned().unwrap_or_else(|| vec![Macro::new(name.clone(), None, 0)])
    }

    /// For the closing brace of a block, whether the test of `do … while` lies there too.
    pub fn closing_brace_at(&self, point: Point) -> Option<bool> {
        let index = self.closing_braces.binary_search_by_key(&point, |&(brace, _)| brace).ok()?;
        Some(self.closing_braces[index].1)
    }

    /// The line that `point` is written on. `None` if that is in a file out of scope.
    pub fn line_of(&self, point: Point) -> Option<Line> {
        let before = &self.included_lines[..self.included_lines.partition_point(|(start, _)| *start <= point)];
        before.last().filter(|(start, _)| start.line == point.line).map_or(Some(point.whole_line()), |(_, line)| *line)
    }

    /// Whether the positions of written text tell apart all that `extent` holds, so that no macro or `#if` hides any of it.
    pub fn has_only_written_parts(&self, extent: &Extent) -> bool {
        let is_written = |part: &Extent| part.start.part == 0 && part.end.part == 0;
        let has_written_atoms = |decision: &Decision| {
            decision.atoms.iter().all(|atom| is_written(&atom.reach))
                && decision.conditions.iter().all(|condition| is_written(&condition.extent))
        };
        let mut arms = self.matches_in(extent).flat_map(|id| &self.matches[id].arms);
        let is_conditional = |region: &Region| {
            matches!(region.predicate, Predicate::Preprocessed(_)) && extent.contains(&region.extent.start)
        };
        extent.start.part == 0
            && !self.regions.iter().any(is_conditional)
            && self.statements_in(extent).all(|id| is_written(&self.statements[id].quote.extent))
            && self.decisions_in(extent).all(|id| has_written_atoms(&self.decisions[id]))
            && self.calls_in(extent).all(|id| self.calls[id].at.part == 0)
            && arms.all(|arm| is_written(&arm.quote.extent))
    }

    /// Innermost first.
    pub fn constructs_at(&self, point: Point) -> impl Iterator<Item = &(Extent, Construct)> {
        const NEARBY: usize = 64;
        let before = &self.constructs[..self.constructs.partition_point(|(extent, _)| extent.start <= point)];
        before.iter().rev().take(NEARBY).filter(move |(extent, _)| extent.contains(&point))
    }
}

impl Statement {
    pub fn start(&self) -> Point {
        self.quote.extent.start
    }
}

/// The part of a sorted list that starts in `extent`.
fn starting_in<T>(list: &[T], extent: &Extent, start: impl Fn(&T) -> Point) -> Range<usize> {
    let index = |point: Point| list.partition_point(|item| start(item) < point);
    index(extent.start)..index(extent.end.max(extent.start))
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
