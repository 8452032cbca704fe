//! What a source file holds.

mod lookup;

use std::collections::{HashMap, HashSet};

use witness_core::model::Justification;

use super::{Decision, Extent, Extents, Line, Macro, Match, Point, Predicate, Quote, TestedPattern};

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
    /// The patterns of `let` that give no value a name.
    pub nameless_patterns: HashSet<Extent>,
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
    /// What may have no code although the statement around it has: a loop's step or last test, and an initializer.
    pub detached: Extents,
    pub macro_rules: Vec<MacroRule>,
    pub macro_uses: Vec<MacroUse>,
    /// Each macro argument, and each macro body that is one expression, as it would be as a decision. By its start.
    pub operands: HashMap<Point, Decision>,
    /// For each `if` and `while` in a macro's rule, by its start, where its decision starts.
    pub tests_in_rules: HashMap<Point, Point>,
    pub justifications: Vec<Justification>,
    pub warnings: Vec<String>,
}

pub struct Function {
    /// A closure has the name of the function around it.
    pub name: String,
    /// In C++, what tells it from others of that name.
    pub signature: String,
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
    /// How many statements start inside it. They come right after it.
    pub inner: usize,
    pub owner: Option<FunctionId>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum StatementKind {
    Plain,
    /// `break`, `continue`, `return` or `goto`.
    Jump,
    /// An expression that a Rust macro takes. It counts if it has code, which a constant lacks.
    Argument,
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
    /// How many calls the compiler is known to make first at that position, such as a `deref` of the callee.
    pub preceded_by: usize,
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
    pub parameters: Option<Vec<Parameter>>,
    pub body: Extent,
    /// The start of the one expression that is its body.
    pub expression: Option<Point>,
    /// The parts of its body that repeat.
    pub repetitions: Vec<Extent>,
}

pub struct Parameter {
    /// With its `$`.
    pub name: String,
    /// rustc places the code of a name where the rule has it, and not where it is passed.
    pub is_ident: bool,
}

pub struct MacroUse {
    pub name: String,
    pub quote: Quote,
    /// The start and the text of what lies between its commas.
    pub arguments: Vec<(Point, String)>,
    /// It stands among items, and not in a function.
    pub is_item: bool,
    /// It may expand to branches.
    pub may_branch: bool,
    /// rustc says that it has code which no outline lists, and which need not have a branch of its own.
    pub hides_code: bool,
    /// All of its code lies at the use, and none jumps out of it.
    pub is_contained: bool,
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

impl Statement {
    pub fn start(&self) -> Point {
        self.quote.extent.start
    }
}
