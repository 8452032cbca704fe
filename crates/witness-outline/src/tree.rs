//! What a compiler says of one source file: its syntax tree, cut down to what coverage needs.
//!
//! Evidence keeps this, so that replay needs no compiler. It has no text but what macros make.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{Eager, FileId, Macro, Point, Relation};

/// A [`Point`] without its file: line, column and part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place(pub u32, pub u32, pub u32);

/// A header that units read differently has several of these.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tree {
    /// Each comes before those inside it.
    pub nodes: Vec<Node>,
    /// The start, the end and the name of each use of a macro in a function, in order.
    pub expansions: Vec<(Place, Place, String)>,
    /// For some of those, by their index: the macro, and then each that the one before only wraps.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub macros_behind: Vec<(usize, Vec<Macro>)>,
    /// Its text has what may be a justification. One at a macro's definition counts though the file has no code.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_justify: bool,
    pub conditionals: Vec<Conditional>,
    /// The files that its functions include in their bodies.
    pub included: Vec<String>,
    /// Where each line of those starts in this file's places, with its file's index and its number, in order.
    pub included_lines: Vec<(Place, u32, u32)>,
}

/// One arm of an `#if`.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Conditional {
    pub directive: String,
    /// Its lines. The last is outside.
    pub lines: [u32; 2],
    /// The same for all the arms of its `#if`.
    pub group: [u32; 2],
    pub is_skipped: bool,
    /// Its text may hold a function. Otherwise it has code only if it lies in one.
    pub may_define: bool,
    /// It is skipped, and defines a macro that holds a decision.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub defines_logic: bool,
    /// No flag of the user's would select it: it asks only about the target and the language.
    pub is_about_target: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Row", into = "Row")]
pub struct Node {
    pub kind: Kind,
    pub slot: Slot,
    /// How many of the nodes after it lie inside it.
    pub inner: u32,
    pub start: Place,
    pub end: Place,
    /// A call's name, an operator, a closing brace, or the start of a function's body.
    pub at: Place,
    pub value: Value,
    /// For one that is not whole pieces of written text.
    pub shown: Option<Box<Shown>>,
}

/// A node as it is stored. A large file has 100,000, so their fields go unnamed.
type Row = (Kind, Slot, u32, Place, Place, Place, Value, Option<Box<Shown>>);

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shown {
    pub text: String,
    pub start: Place,
    pub end: Place,
    /// An index into [`Tree::included`], if it lies there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<u32>,
    /// It is an argument of a macro, or in an included file, and `text` is what is written there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_written: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    /// With its name, and in C++ its signature.
    Function(String, String),
    Lambda,
    /// The body of a function that can be suspended.
    Coroutine,

    Block,
    /// An expression or a declaration that has code.
    Statement,
    /// One that needs none, such as `(void) x;`.
    Idle,
    /// A lone `;`.
    Empty,
    Break,
    Return,
    /// `continue`, `goto` or `throw`.
    Jump,
    If,
    IfConstexpr,
    While,
    Do,
    /// A range-based `for`.
    Each,
    Switch,
    /// With its lowest and highest value, as decimal numbers, unless a template decides those.
    Case(Option<[String; 2]>),
    Default,
    Label,
    Try,
    Handler,

    And,
    Or,
    /// `(… && pack)`, or with `false` its `||`. Each operand may stand for any number.
    Fold(bool),
    /// Between truth values. `==` is the negation of `^`.
    Eager(Eager, bool),
    /// `?:`.
    Choice,
    /// It passes a value on, or with `true` its negation, and the compiler branches straight through: `(…)` and `!`.
    Transparent(bool),
    /// The same, where the compiler first works the value out: a cast, `== 1`, `__builtin_expect`.
    Conversion(bool),
    /// With whether one side is zero.
    Comparison(Relation, bool),
    /// With the name of the function, and whether it is sure to be called and not worked out in place.
    Call(String, bool),
    /// A variable, a field or arithmetic.
    Plain,
    /// A variable or a field of the type `bool`.
    Flag,
    /// Any other expression.
    Opaque,

    /// `co_await` or `co_yield`, after which control may not come back.
    Suspend,
    DefaultArgument,
    /// The declaration of a member or a variable whose initializer has code only if something uses it.
    Initializer,
    /// The call around it uses a default argument that has decisions.
    DefaultLogic,
    /// One that `_Generic` may have selected.
    Association,
    /// A decision whose value the compiler knows, and which was replaced by what it selects.
    Settled,
    /// The node around it is what it says only in the instantiations that are known.
    AsInstantiated,
    /// An operator that joins conditions in an instantiation, should there be one where its operands are truth values.
    MaybeEager,
    /// Source that the compiler would not show.
    Unknown,
}

/// What the compiler adds branches of its own for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Purpose {
    New,
    Delete,
    StaticGuard,
    ArrayLoop,
    PointerConversion,
    MemberPointer,
    Atomic,
    Arithmetic,
    Builtin,
    SpecialMember,
    Coroutine,
    Exceptions,
    CleanUp,
}

/// What a node is to the one around it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Slot {
    #[default]
    Part,
    Condition,
    /// What a true condition leads to, and the body of a function or a `switch`.
    Then,
    Else,
    /// The last clause of a `for`.
    Step,
    /// What is evaluated, and is not the value: the left of a comma.
    Aside,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Value {
    Known(i64),
    /// It reads no variable, and yet the compiler gave no value for it.
    Possible,
    /// A template's arguments decide it.
    Generic,
    #[default]
    Varies,
}

/// What one unit does with a tree. Units that share a tree add theirs up. Nodes go by their index.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub instances: BTreeSet<Instance>,
    /// Functions that the compiler runs to work out a constant.
    pub by_compiler: BTreeSet<u32>,
    /// Those of the functions that it could run, and the default arguments, which the program refers to.
    pub by_program: BTreeSet<u32>,
    /// Each with its start and its end. Some show only in an instantiation.
    pub constructs: BTreeSet<(Place, Place, Purpose)>,
}

/// One instantiation of a function.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Instance {
    pub function: u32,
    pub symbol: String,
    /// The nodes that are constant in it, in order.
    pub constants: Vec<(u32, bool)>,
    /// How many times it has each operand of a fold expression.
    pub lengths: Vec<(u32, u32)>,
}

impl Place {
    pub fn as_written(self) -> Self {
        Self(self.0, self.1, 0)
    }

    pub fn in_file(self, file: FileId) -> Point {
        Point { file, line: self.0, column: self.1, part: self.2 }
    }
}

impl Value {
    pub fn truth(self) -> Option<bool> {
        if let Self::Known(value) = self { Some(value != 0) } else { None }
    }
}

impl Kind {
    /// Whether it joins conditions.
    pub fn is_logic(&self) -> bool {
        matches!(self, Self::And | Self::Or | Self::Fold(_) | Self::Eager(..))
    }

    /// Whether it may be a condition or a label, whose whole text is shown.
    pub fn is_expression(&self) -> bool {
        use Kind::*;
        self.is_logic()
            || matches!(
                self,
                Choice
                    | Transparent(_)
                    | Conversion(_)
                    | Comparison(..)
                    | Call(..)
                    | Plain
                    | Flag
                    | Opaque
                    | Settled
                    | Case(_)
            )
    }

    pub fn is_function(&self) -> bool {
        matches!(self, Self::Function(..) | Self::Lambda)
    }

    pub fn is_label(&self) -> bool {
        matches!(self, Self::Case(_) | Self::Default | Self::Label)
    }
}

impl Purpose {
    /// Those for which the compiler also joins truth values with `&` or `|`.
    pub const WITH_LOGIC: [Self; 5] = [Self::New, Self::MemberPointer, Self::Atomic, Self::Arithmetic, Self::Builtin];

    pub fn name(self) -> &'static str {
        match self {
            Self::New => "`new`",
            Self::Delete => "`delete`",
            Self::StaticGuard => "the guard of a static",
            Self::ArrayLoop => "the loop over an array's elements",
            Self::PointerConversion => "the null check of a conversion between classes",
            Self::MemberPointer => "a pointer to a member function",
            Self::Atomic => "an atomic update",
            Self::Arithmetic => "arithmetic on wide or complex numbers",
            Self::Builtin => "a built-in function",
            Self::SpecialMember => "a member function that the compiler writes",
            Self::Coroutine => "the state machine of a coroutine",
            Self::Exceptions => "finding the handler of an exception",
            Self::CleanUp => "clean-up",
        }
    }
}

impl Usage {
    pub fn add(&mut self, other: Self) {
        self.instances.extend(other.instances);
        self.by_compiler.extend(other.by_compiler);
        self.by_program.extend(other.by_program);
        self.constructs.extend(other.constructs);
    }
}

impl Tree {
    pub fn may_hold_code(&self) -> bool {
        !self.nodes.is_empty()
            || self.conditionals.iter().any(|arm| arm.is_skipped && arm.may_define || arm.defines_logic)
    }

    /// The index after the last node inside `node`.
    pub fn after(&self, node: usize) -> usize {
        node + 1 + self.nodes[node].inner as usize
    }

    pub fn children(&self, node: usize) -> impl Iterator<Item = usize> + Clone {
        let inside = move |child: usize| (child < self.after(node)).then_some(child);
        std::iter::successors(inside(node + 1), move |&child| inside(self.after(child)))
    }

    pub fn children_in(&self, node: usize, slot: Slot) -> impl Iterator<Item = usize> + Clone {
        self.children(node).filter(move |&child| self.nodes[child].slot == slot)
    }

    /// The node around each one. Fails unless they nest, since a tree may come from anyone's archive.
    pub fn parents(&self) -> Result<Vec<Option<usize>>> {
        let (mut parents, mut open) = (Vec::with_capacity(self.nodes.len()), Vec::new());
        for node in 0..self.nodes.len() {
            while open.pop_if(|outer| self.after(*outer) <= node).is_some() {}
            let limit = open.last().map_or(self.nodes.len(), |&outer| self.after(outer));
            ensure!(self.after(node) <= limit, "node {node} of its outline ends outside the one around it");
            parents.push(open.last().copied());
            open.push(node);
        }
        Ok(parents)
    }
}

impl From<Row> for Node {
    fn from((kind, slot, inner, start, end, at, value, shown): Row) -> Self {
        Self { kind, slot, inner, start, end, at, value, shown }
    }
}

impl From<Node> for Row {
    fn from(Node { kind, slot, inner, start, end, at, value, shown }: Node) -> Self {
        (kind, slot, inner, start, end, at, value, shown)
    }
}
