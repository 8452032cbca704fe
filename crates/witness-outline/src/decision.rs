//! A Boolean expression of the source, taken apart.

use std::ops::Range;

use witness_core::model::{Cause, Formula, Node, Step, Steps};

use super::{Extent, FunctionId, Point, Predicate, Quote};

crate::index_type!(DecisionId for Decision);
crate::index_type!(AtomId for Atom);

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

/// What a decision's outcome is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    If,
    Loop,
    Ternary,
    Assert,
    #[default]
    Value,
    /// Rust's `?`.
    Try,
}

#[derive(Clone)]
pub struct Decision {
    /// The innermost function, closure or macro around it.
    pub owner: Option<FunctionId>,
    pub quote: Quote,
    pub role: Role,
    /// The code that runs first on each outcome, false then true.
    pub arms: [Option<Extent>; 2],
    /// The values of those arms, if they are integer literals.
    pub literal_arms: [Option<i32>; 2],
    /// How the atoms combine.
    pub formula: Formula,
    pub atoms: Vec<Atom>,
    pub conditions: Vec<Quote>,
    /// Whether the last `&&` or `||` is under an odd number of `!`.
    pub tail_negated: bool,
    /// The starts of the calls that it is an argument of, any of which may be a macro.
    pub calls_around: Vec<Point>,
    /// The preprocessor left it out.
    pub is_inactive: bool,
    /// Why the conditions listed may not be all that it has.
    pub doubt: Option<Cause>,
    /// The macros that it comes from, in whole or in part.
    pub macros: Vec<String>,
    /// It joins text from a macro's definition and from a use, so its atoms do not lie side by side.
    pub is_composed: bool,
    /// It lies in the definition of a Rust macro.
    pub is_in_macro: bool,
}

/// An operand of `&&` or `||`: one condition, or several that `&` and `|` join.
#[derive(Clone)]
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
    pub constancy: Constancy,
    /// A Rust macro's code has the positions of the macro's definition.
    pub has_macro: bool,
    /// It only passes on the value of `&&` or `||`, as `(a && b) == 0` does.
    pub wraps_logic: bool,
    /// The innermost function, closure or macro around it.
    pub owner: Option<FunctionId>,
}

/// Whether the compiler can know an atom's value.
#[derive(Clone, Debug, PartialEq)]
pub enum Constancy {
    Varies,
    /// Its text names no variable.
    Possible,
    /// The source gives it this value.
    Known(bool),
    /// `cfg!` or a generic constant.
    Configuration(Predicate),
    /// The same, once the target or the build has given its value.
    Configured(bool),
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
    /// Wholly a use of a Rust macro, by its name.
    Macro(String),
    Other,
}

impl Constancy {
    pub fn value(&self) -> Option<bool> {
        if let Self::Known(value) | Self::Configured(value) = self { Some(*value) } else { None }
    }

    pub fn is_configuration(&self) -> bool {
        matches!(self, Self::Configuration(_) | Self::Configured(_))
    }
}

impl Atom {
    /// One condition whose value only running it can tell.
    pub fn opaque(extent: Extent, shape: Shape) -> Self {
        Self {
            reach: extent.clone(),
            extent,
            negated: false,
            conditions: 0..1,
            formula: Formula::Leaf,
            shape,
            constancy: Constancy::Varies,
            has_macro: true,
            wraps_logic: false,
            owner: None,
        }
    }
}

impl Decision {
    /// One that has no atoms yet.
    pub fn new(quote: Quote, role: Role, arms: [Option<Extent>; 2]) -> Self {
        Self {
            owner: None,
            quote,
            role,
            arms,
            literal_arms: [None; 2],
            formula: Formula::Leaf,
            atoms: Vec::new(),
            conditions: Vec::new(),
            tail_negated: false,
            calls_around: Vec::new(),
            is_inactive: false,
            doubt: None,
            macros: Vec::new(),
            is_composed: false,
            is_in_macro: false,
        }
    }

    pub fn start(&self) -> Point {
        self.quote.extent.start
    }

    /// Whether `point` lies in it, or just past it.
    pub fn holds(&self, point: Point) -> bool {
        let within = |extent: &Extent| (extent.start..=extent.end).contains(&point);
        within(&self.quote.extent) || self.is_composed && self.atoms.iter().any(|atom| within(&atom.reach))
    }

    /// The parts that only some evaluations reach: its atoms, and the arms of `?:`.
    pub fn operands(&self) -> impl Iterator<Item = &Extent> {
        let arms = self.arms.iter().flatten().filter(|_| self.role == Role::Ternary);
        self.atoms.iter().map(|atom| &atom.reach).chain(arms)
    }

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
