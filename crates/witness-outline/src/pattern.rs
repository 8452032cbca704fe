//! A `match` or `switch`, and what its arms ask of the value.

use witness_core::model::MatchKind;

use super::{Extent, FunctionId, Point, Quote};
use crate::index::indexed;

crate::index_type!(MatchId for Match);
crate::index_type!(ArmId for Arm);

pub struct Match {
    pub owner: Option<FunctionId>,
    pub kind: MatchKind,
    pub form: MatchForm,
    /// From the keyword to the end of what is matched.
    pub head: Quote,
    /// Where the compiler places the tests that belong to no one pattern.
    pub tests_at: Extent,
    pub arms: Vec<Arm>,
    /// The macro whose use is its value.
    pub value_macro: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum MatchForm {
    Arms,
    /// The same, of a macro that repeats its arms. It is shown at the one use that it has these arms at.
    Repeated,
    /// The same, on a constant. Each instantiation has only the arm that this chooses.
    OnConstant,
    /// `matches!`, whose two arms leave 1 and 0.
    Value,
    /// `if let` and its kin: the two arms are the values of the condition that starts here.
    Condition(Point),
}

#[derive(Default)]
pub struct Arm {
    /// The pattern without its guard, or the labels.
    pub quote: Quote,
    pub pattern: Pattern,
    pub guard: Option<Extent>,
    pub guard_text: Option<String>,
    pub body: Option<Extent>,
    /// The last line of all of it.
    pub last_line: u32,
    /// What each `|` or label offers, numbered as in [`Pattern::Or`].
    pub alternatives: Vec<Quote>,
    /// In C, control can run on from it into another arm.
    pub may_fall_through: bool,
    /// A decision already stands for it.
    pub is_counted_elsewhere: bool,
}

#[derive(Clone, Default)]
pub enum Pattern {
    /// `_`, or a binding.
    #[default]
    Any,
    /// C's `default`, which yields to every other arm.
    Default,
    /// Each with its number, unless it holds alternatives of its own.
    Or(Vec<(Option<usize>, Pattern)>),
    /// A literal.
    Value(String, Extent),
    /// The texts of its ends, and whether the last is inside.
    Range([Option<String>; 2], bool),
    /// A variant, a struct or a constant, by its path, with its fields.
    Named(String, Extent, Vec<(String, Pattern)>),
    Tuple(Vec<(String, Pattern)>),
    /// The elements before `..`, and those after it if there is one.
    Slice(Vec<Pattern>, Option<Vec<Pattern>>),
    /// Such as a macro.
    Unknown,
}

impl Match {
    /// Whether it is a `match` or a `switch` as such.
    pub fn has_written_arms(&self) -> bool {
        matches!(self.form, MatchForm::Arms | MatchForm::Repeated | MatchForm::OnConstant)
    }

    pub fn offers_choice(&self) -> bool {
        self.kind == MatchKind::Switch
            || self.arms.len() > 1
            || self.arms.iter().any(|arm| !arm.alternatives.is_empty())
    }

    /// The arms that are obligations.
    pub fn counted_arms(&self) -> impl Iterator<Item = (ArmId, &Arm)> {
        indexed(&self.arms).filter(|(_, arm)| !arm.is_counted_elsewhere)
    }
}

/// The pattern of `if let`, `while let`, `let … else` or `matches!`.
pub struct TestedPattern {
    /// The condition that it is.
    pub whole: Quote,
    pub is_macro: bool,
    pub root: Part,
}

/// A pattern, by what can make it fail.
pub struct Part {
    pub quote: Quote,
    pub test: Test,
    pub inner: Vec<Part>,
    /// How many of those follow the `..` of a slice.
    pub after_rest: usize,
}

impl Part {
    /// Whether it gives a name to some value. What a macro stands for may.
    pub fn may_bind(&self) -> bool {
        let text = self.quote.text.as_str();
        let is_name = self.inner.is_empty() && matches!(self.test, Test::None | Test::Name(_));
        is_name && text.contains(char::is_alphanumeric)
            || text.contains(['$', '!'])
            || self.inner.iter().any(Self::may_bind)
    }
}

/// What a pattern tests, apart from the patterns inside it.
#[derive(PartialEq)]
pub enum Test {
    None,
    /// One number: a tag, a length or an integer.
    One,
    /// Any other constant, such as a string.
    Constant,
    /// A constant whose fields or elements are tested one by one.
    Fields,
    /// `a | b`. What is inside them is no part of its own.
    Alternatives,
    /// Without rustc: a variant or a struct, whichever its path names.
    Path(String),
    /// Without rustc: a binding, unless a constant or a variant has this name.
    Name(String),
}
