//! The analysis of one function.

use std::collections::BTreeSet;

use witness_core::model::{
    Branch, Cause, Function, GeneratedKind, Graph, Guard, ItemKind, Place, Segment, Steps, Switch,
};

use crate::matching::{Selection, SourceId};
use crate::probe::ProbePlan;
use witness_outline::Point;

#[derive(Default)]
pub struct FunctionAnalysis {
    pub function_index: u32,
    pub is_unoptimised: bool,
    pub functions: Vec<Function>,
    /// The functions, closures and macros of each outline that have code here. `None` stands for code outside any.
    pub owners: BTreeSet<(u32, Option<usize>)>,
    /// The source functions that it is a copy of or has inlined: the line that declares each, and its name.
    pub declared: Vec<(Place, String)>,
    pub lines: BTreeSet<Place>,
    pub branches: Vec<Branch>,
    pub copies: Vec<DecisionCopy>,
    /// Source decisions whose code does not agree with them, with their branches.
    pub reshaped: Vec<(SourceId, Cause, Vec<u32>)>,
    pub arms: Vec<ProbedArms>,
    pub switches: Vec<Switch>,
    pub guards: Vec<Guard>,
    pub generated: Vec<(Generator, Option<Place>, u32)>,
    /// What the segments' `items` stand for.
    pub items: Vec<SourceItem>,
    /// Statements that come after one that never ends.
    pub cut_off: Vec<SourceId>,
    pub segments: Vec<Segment>,
    pub plan: ProbePlan,
}

/// What made some code that no one wrote.
pub type Generator = (GeneratedKind, String);

/// A statement, a function or a call of an outline.
pub type SourceItem = (ItemKind, SourceId);

/// One compiled copy of a decision.
pub struct DecisionCopy {
    pub of: Original,
    pub steps: Steps,
    /// Absent if it is too large to probe.
    pub first_slot: Option<u32>,
    /// For each step.
    pub branches: Vec<Vec<u32>>,
    /// With those that only act on its value.
    pub all_branches: Vec<u32>,
    pub instantiation: Instantiation,
}

/// Rows may pair up only if their copies are the same in all this, and their functions are the same code.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instantiation {
    pub name: String,
    /// For each atom of a source decision.
    pub constants: Vec<Option<bool>>,
    /// For inlined code, its function's entry in the debug information. Calls that share one are the same code.
    pub inlined: Option<usize>,
    /// Each use of a macro is other code.
    pub expansion: usize,
}

pub enum Original {
    Source(SourceId),
    Object {
        graph: Graph,
        function: u32,
        place: Option<Place>,
        /// Of each step.
        positions: Vec<Option<Point>>,
    },
}

/// One compiled copy of a `match`.
pub struct ProbedArms {
    pub id: SourceId,
    pub branches: Vec<u32>,
    /// Each slot, and what setting it shows to have been selected.
    pub slots: Vec<(u32, Selection)>,
}
