//! How a Rust value is made from a flat list of numbers and byte strings, both in memory and as source text.
//!
//! `Option<(u8, &str)>` is a choice between two compounds, and takes three values: which of them, the number and the
//! text. The last two are in the list even while the choice is `None`.

use std::ops::Range;

use witness_wasm::signatures::{LayoutId, Shape};

use super::abi::Callee;
use crate::explore::input::{Domain, Value};

#[derive(Clone)]
pub struct Recipe {
    pub layout: LayoutId,
    pub kind: Kind,
    /// Of the value that it takes itself, before those of its parts.
    pub domain: Option<Domain>,
    pub parts: Vec<Recipe>,
    /// How many values it takes in all.
    pub width: usize,
}

#[derive(Clone)]
pub enum Kind {
    Scalar(Shape),
    /// Of UTF-8, or of any bytes, as its domain says.
    Bytes(Buffer),
    /// Its value says how many of its parts it has.
    List(Buffer),
    Array,
    /// An array of this many copies of its part.
    Repeat(u32),
    Pointer(Holder),
    /// Its value says which of its parts it is.
    Choice,
    Compound(Compound),
    /// A call of a constructor, with its parts as the arguments.
    Call(Box<Constructor>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Holder {
    Shared,
    Mutable,
    /// On the heap.
    Owned,
}

/// A slice, a `str`, a `Vec` or a `String`, with the offsets of its words.
#[derive(Clone, Copy)]
pub struct Buffer {
    pub holder: Holder,
    pub address: u32,
    pub length: u32,
    pub capacity: Option<u32>,
}

/// A struct, a tuple or a variant.
#[derive(Clone)]
pub struct Compound {
    /// What is written before its fields. Empty for a tuple.
    pub path: String,
    /// Empty if the fields are written by position.
    pub names: Vec<String>,
    pub offsets: Vec<u32>,
    /// Where its tag lies, and the value.
    pub tag: Option<(Range<u32>, u64)>,
}

#[derive(Clone)]
pub struct Constructor {
    pub callee: Callee,
    pub path: String,
    /// It is a trait's, which only the types of the arguments tell from others.
    pub is_overloaded: bool,
    /// If it returns an `Option` or a `Result`: the variant that holds the value, and what takes that out.
    pub wrapper: Option<(usize, &'static str)>,
}

impl Recipe {
    pub fn new(layout: LayoutId, kind: Kind, domain: Option<Domain>, parts: Vec<Self>) -> Self {
        let width = usize::from(domain.is_some()) + parts.iter().map(|part| part.width).sum::<usize>();
        Self { layout, kind, domain, parts, width }
    }

    /// `None` if there is nothing to choose from.
    pub fn choice(layout: LayoutId, mut options: Vec<Self>) -> Option<Self> {
        match options.len() {
            0 | 1 => options.pop(),
            count => Some(Self::new(layout, Kind::Choice, Some(Domain::below(count)), options)),
        }
    }

    /// Itself and all that it is made of, in the order of their values.
    pub fn all(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.parts.iter().flat_map(Self::all)).collect()
    }

    /// The parts that its own value selects, each with where its values start. Its own start at `at`.
    pub fn selected(&self, values: &[Value], at: usize) -> Vec<(&Self, usize)> {
        let mut parts = with_starts(&self.parts, at + usize::from(self.domain.is_some()));
        match self.kind {
            Kind::Choice => return vec![parts[values[at].integer() as usize]],
            Kind::List(_) => parts.truncate(values[at].integer() as usize),
            _ => {}
        }
        parts
    }

    /// Adds the indices of the values that make a difference.
    pub fn add_used(&self, values: &[Value], at: usize, used: &mut Vec<usize>) {
        used.extend(self.domain.as_ref().map(|_| at));
        for (part, at) in self.selected(values, at) {
            part.add_used(values, at, used);
        }
    }

    /// Whether it gives each value of its type exactly once.
    pub fn is_whole(&self) -> bool {
        match self.kind {
            Kind::Scalar(_) | Kind::Bytes(_) => true,
            Kind::Choice => self.width == 1 && self.parts.iter().all(Self::is_whole),
            Kind::Array | Kind::Pointer(_) | Kind::Compound(_) => self.parts.iter().all(Self::is_whole),
            Kind::List(_) | Kind::Repeat(_) | Kind::Call(_) => false,
        }
    }
}

pub fn with_starts(recipes: &[Recipe], mut next: usize) -> Vec<(&Recipe, usize)> {
    let mut placed = Vec::with_capacity(recipes.len());
    for recipe in recipes {
        placed.push((recipe, next));
        next += recipe.width;
    }
    placed
}
