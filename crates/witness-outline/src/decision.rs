//! A Boolean expression of the source, taken apart.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use witness_core::model::{Cause, Formula};

use super::{Extent, FunctionId, Point, Predicate, Quote};

crate::index_type!(DecisionId for Decision);
crate::index_type!(AtomId for Atom);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Relation {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Relation {
    pub fn written_as(operator: &str) -> Option<Self> {
        Some(match operator {
            "==" => Self::Eq,
            "!=" | "not_eq" => Self::Ne,
            "<" => Self::Lt,
            "<=" => Self::Le,
            ">" => Self::Gt,
            ">=" => Self::Ge,
            _ => return None,
        })
    }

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
    /// The arguments of a Rust macro that only that arm of its rule uses. Their code lies at the use.
    pub arguments_in_arms: [Vec<Extent>; 2],
    /// The values of those arms, if they are integer literals.
    pub literal_arms: [Option<i32>; 2],
    /// How the atoms combine.
    pub formula: Formula,
    pub atoms: Vec<Atom>,
    pub conditions: Vec<Quote>,
    /// Whether the last `&&` or `||` is under an odd number of `!`.
    pub tail_negated: bool,
    /// Its value is converted before it is tested, as by a cast or `== 1`.
    pub is_converted: bool,
    /// For one in a template whose conditions depend on the instantiation, as those of a fold expression do.
    pub variant: Option<Variant>,
    /// Why the conditions listed may not be all that it has.
    pub doubt: Option<Cause>,
    /// The macros that it comes from, in whole or in part.
    pub macros: Vec<String>,
    /// It joins text from a macro's definition and from a use, so its atoms do not lie side by side.
    pub is_composed: bool,
    /// It lies in the definition of a Rust macro.
    pub is_in_macro: bool,
    /// If it is the guard of an arm, its extent as that arm has it.
    pub guard: Option<Extent>,
}

/// Which instantiations a decision is of, by their symbols.
#[derive(Clone)]
pub struct Variant {
    pub own: Vec<String>,
    /// Those that have another.
    pub others: Vec<String>,
}

/// What the compiler branches on: an operand of `&&`, `||` or `?:`. It works each out as one value.
#[derive(Clone)]
pub struct Atom {
    pub extent: Extent,
    /// With the parentheses and `!` around it.
    pub reach: Extent,
    /// Whether those hold an odd number of `!`.
    pub negated: bool,
    pub conditions: Range<usize>,
    /// How its conditions combine.
    pub operand: Operand,
    pub shape: Shape,
    pub constancy: Constancy,
    /// For a generic constant, its value in each instantiation that is known, by symbol.
    pub values: Vec<(String, bool)>,
    /// A Rust macro's code has the positions of the macro's definition.
    pub has_macro: bool,
    /// It passes on the value of `&&` or `||`, and `operand` does not say how.
    pub wraps_logic: bool,
    /// The innermost function, closure or macro around it.
    pub owner: Option<FunctionId>,
}

/// How a truth value is worked out. Its conditions count from left to right.
#[derive(Clone)]
pub enum Operand {
    Condition,
    /// One of the values of `?:`.
    Constant(bool),
    Not(Box<Operand>),
    /// Both sides always run.
    Eager(Eager, Box<[Operand; 2]>),
    /// A decision that leaves its outcome as a value, such as the `a && b` of `(bool)(a && b)`.
    Logic(Box<Decision>),
    /// `?:`, by the decision that chooses, and the values if that is false and if it is true.
    Choice(Box<Decision>, Box<[Operand; 2]>),
}

/// `&`, `|`, and `^` or `!=`, between truth values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Eager {
    And,
    Or,
    Xor,
}

/// Whether the compiler can know an atom's value.
#[derive(Clone, Debug, PartialEq)]
pub enum Constancy {
    Varies,
    /// Its text names no variable.
    Possible,
    /// The source gives it this value.
    Known(bool),
    /// The compiler says that it has this value.
    Settled(bool),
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
    /// A variable, a field, a call or arithmetic: true unless it is zero.
    Plain,
    /// The same, of the type `bool`.
    Truth,
    /// Truth values that `&` or its kin join, by where the last of those operators is.
    Eager(Point),
    /// `let PATTERN = …` or one part of it, with the whole pattern's extent.
    Pattern(Extent, PartOf),
    /// `for … in ITERATOR`, with where the iterator starts.
    Iteration(Point),
    /// Wholly a use of a Rust macro, by its name.
    Macro(String),
    Other,
}

/// Which of the parts of a pattern that can fail, in the order in which they are tested.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PartOf {
    pub index: usize,
    pub count: usize,
    /// How many values all of them test. Each but the last tests one. `None` where the last has alternatives such as
    /// `Some(1) | None`, whose first test cannot pass for a part, since it leads on in two ways.
    pub values: Option<usize>,
}

impl PartOf {
    pub const WHOLE: Self = Self { index: 0, count: 1, values: None };

    pub fn is_last(self) -> bool {
        self.index + 1 == self.count
    }
}

impl Constancy {
    pub fn value(&self) -> Option<bool> {
        if let Self::Known(value) | Self::Settled(value) | Self::Configured(value) = self { Some(*value) } else { None }
    }

    pub fn settled_value(&self) -> Option<bool> {
        if let Self::Settled(value) = self { Some(*value) } else { None }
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
            operand: Operand::Condition,
            shape,
            constancy: Constancy::Varies,
            values: Vec::new(),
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
            arguments_in_arms: Default::default(),
            literal_arms: [None; 2],
            formula: Formula::Leaf,
            atoms: Vec::new(),
            conditions: Vec::new(),
            tail_negated: false,
            is_converted: false,
            variant: None,
            doubt: None,
            macros: Vec::new(),
            is_composed: false,
            is_in_macro: false,
            guard: None,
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

    /// Gives its atoms their owners, and those of the decisions inside them.
    pub fn set_atom_owners(&mut self, owner_of: &dyn Fn(Point) -> Option<FunctionId>) {
        for atom in &mut self.atoms {
            atom.owner = owner_of(atom.extent.start);
            atom.operand.set_owners(owner_of);
        }
    }
}

impl Operand {
    /// The decision whose value it is, negated or not.
    pub fn logic_mut(&mut self) -> Option<&mut Decision> {
        match self {
            Self::Logic(inner) => Some(inner),
            Self::Not(inner) => inner.logic_mut(),
            _ => None,
        }
    }

    fn set_owners(&mut self, owner_of: &dyn Fn(Point) -> Option<FunctionId>) {
        if let Self::Logic(inner) | Self::Choice(inner, _) = self {
            inner.owner = owner_of(inner.start());
            inner.set_atom_owners(owner_of);
        }
        match self {
            Self::Not(inner) => inner.set_owners(owner_of),
            Self::Eager(_, parts) | Self::Choice(_, parts) => {
                for part in parts.iter_mut() {
                    part.set_owners(owner_of);
                }
            }
            Self::Condition | Self::Constant(_) | Self::Logic(_) => {}
        }
    }
}
