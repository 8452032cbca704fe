//! What a source file holds, by line and column.

use std::ops::Range;

use witness_core::model::{Formula, Justification, Node, Span, Step, Steps};

/// Lines and byte columns count from 1, as in DWARF.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Point {
    pub line: u32,
    pub column: u32,
}

pub type Extent = Range<Point>;

pub fn span(extent: &Extent) -> Span {
    Span {
        line: extent.start.line,
        column: extent.start.column,
        end_line: extent.end.line,
        end_column: extent.end.column,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Relation {
    pub fn opposite(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Ge,
            Self::Le => Self::Gt,
            Self::Gt => Self::Le,
            Self::Ge => Self::Lt,
        }
    }
}

/// Every list is in the order of where its items start.
#[derive(Default)]
pub struct Outline {
    pub functions: Vec<Function>,
    pub decisions: Vec<Decision>,
    pub statements: Vec<Point>,
    /// Where other constructs that branch are, and what they are.
    pub constructs: Vec<(Extent, &'static str)>,
    /// The starts and texts of those that always do, such as `match`.
    pub choices: Vec<(Point, String)>,
    /// Items that only tests compile.
    pub tests: Vec<Extent>,
    /// The names of such modules that have files of their own.
    pub test_modules: Vec<String>,
    pub justifications: Vec<Justification>,
    pub warnings: Vec<String>,
}

/// A function or a closure.
pub struct Function {
    /// A closure has the name of the function around it.
    pub name: String,
    pub extent: Extent,
    pub is_closure: bool,
    pub parent: Option<usize>,
}

/// What a decision's outcome is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    If,
    Loop,
    Ternary,
    Assert,
    Value,
}

pub struct Decision {
    /// The innermost function or closure around it.
    pub owner: Option<usize>,
    pub extent: Extent,
    pub text: String,
    pub role: Role,
    /// The code that runs first on each outcome, false then true.
    pub arms: [Option<Extent>; 2],
    /// The values of those arms, if they are integer literals.
    pub literal_arms: [Option<i32>; 2],
    /// How the atoms combine.
    pub formula: Formula,
    pub atoms: Vec<Atom>,
    pub conditions: Vec<(Extent, String)>,
    /// Whether the last `&&` or `||` is under an odd number of `!`.
    pub tail_negated: bool,
    /// The starts of the calls that it is an argument of, any of which may be a macro.
    pub calls_around: Vec<Point>,
    /// The preprocessor left it out.
    pub is_inactive: bool,
    /// Why the conditions listed may not be all that it has.
    pub doubt: Option<&'static str>,
}

/// An operand of `&&` or `||`: one condition, or several that `&` and `|` join.
pub struct Atom {
    pub extent: Extent,
    /// With the parentheses and `!` around it.
    pub reach: Extent,
    /// Whether those hold an odd number of `!`.
    pub negated: bool,
    pub conditions: Range<usize>,
    /// How its conditions combine.
    pub formula: Formula,
    pub shape: Shape,
    /// Whether its text leaves it possible that the compiler knows its value.
    pub may_be_constant: bool,
    /// A Rust macro's code has the positions of the macro's definition.
    pub has_macro: bool,
}

/// The outermost operation of an atom.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Literal(bool),
    /// Of numbers, as far as the text shows. Compilers fold a comparison with zero into the branch.
    Comparison {
        relation: Relation,
        with_zero: bool,
        operator: Point,
    },
    /// A variable, a field, or arithmetic: true unless it is zero.
    Plain,
    /// In C, this may be a macro.
    Call(String),
    /// `let PATTERN = …`, with the pattern's extent.
    Pattern(Extent),
    /// `for … in ITERATOR`, with where the iterator starts.
    Iteration(Point),
    Other,
}

impl Decision {
    /// A step for each atom.
    pub fn steps(&self) -> Steps {
        let step = |(atom, node): (&Atom, Node)| Step {
            conditions: atom.conditions.clone().map(|condition| condition as u32).collect(),
            on_true: node.on_true,
            on_false: node.on_false,
        };
        Steps(self.atoms.iter().zip(self.formula.graph().0).map(step).collect())
    }
}

impl Outline {
    /// The innermost function or closure at `point`. A function's last instruction lies just past its end.
    pub fn owner(&self, point: Point) -> Option<usize> {
        let latest = self.functions.partition_point(|function| function.extent.start <= point).checked_sub(1);
        std::iter::successors(latest, |&index| self.functions[index].parent)
            .find(|&index| point <= self.functions[index].extent.end)
    }

    /// The function that `owner` is, or is a closure of.
    pub fn named(&self, owner: usize) -> usize {
        let outward = std::iter::successors(Some(owner), |&index| self.functions[index].parent);
        outward.into_iter().find(|&index| !self.functions[index].is_closure).unwrap_or(owner)
    }

    pub fn is_test(&self, point: Point) -> bool {
        let after = self.tests.partition_point(|test| test.start <= point);
        after > 0 && point <= self.tests[after - 1].end
    }

    pub fn statements_in(&self, extent: &Extent) -> &[Point] {
        let index = |point: Point| self.statements.partition_point(|&start| start < point);
        &self.statements[index(extent.start)..index(extent.end)]
    }

    pub fn construct_at(&self, point: Point) -> Option<&'static str> {
        const NEARBY: usize = 64;
        let before = &self.constructs[..self.constructs.partition_point(|(extent, _)| extent.start <= point)];
        before.iter().rev().take(NEARBY).find(|(extent, _)| extent.contains(&point)).map(|(_, name)| *name)
    }
}
