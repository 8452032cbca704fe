//! The analysis of one function.

use std::collections::BTreeSet;

use witness_core::model::{BranchKind, Cause, GeneratedKind, Graph, Steps};
use witness_outline::{DecisionId, Line, MatchId, Point};

use super::levers::Levers;
use crate::fit::{Context, Selection};
use crate::probe::{ProbePlan, Segment};
use crate::reach::Credit;
use crate::read::{FrameId, OpId, RoutineId};
use crate::sources::{InFile, MadeId, Owner};

#[derive(Default)]
pub struct FunctionAnalysis {
    pub function_index: u32,
    pub name: String,
    pub is_unoptimised: bool,
    /// The functions that have code in it: itself, and those that were inlined.
    pub functions: Vec<ListedFunction>,
    /// The functions, closures and macros of the outlines that have code here.
    pub owners: BTreeSet<Owner>,
    /// The functions that macros made, and that have code here.
    pub made: Vec<MadeId>,
    /// What the debug information says that it is a copy of or has inlined: the line that declares each, and its name.
    pub declared: Vec<(Line, String)>,
    pub branches: Vec<FoundBranch>,
    pub copies: Vec<DecisionCopy>,
    pub reshaped: Vec<Reshaped>,
    pub arms: Vec<ProbedArms>,
    pub tables: Vec<JumpTable>,
    /// In optimised code, where its object-level decisions and tables lie, and the values that they test.
    pub tested_at: Vec<Point>,
    /// In C++, where it joins two truth values with `&`, `==` or their kin.
    pub joins_truths_at: Vec<Point>,
    /// Where each of the outlines' detached parts starts that has code here.
    pub detached: BTreeSet<Point>,
    pub segments: Vec<Segment<Credit>>,
    pub plan: ProbePlan,
}

#[derive(Clone)]
pub struct ListedFunction {
    pub name: String,
    pub line: Option<Line>,
    /// Known only for one that an outline has.
    pub last_line: Option<u32>,
}

/// Where something lies: an index into [`FunctionAnalysis::functions`], and a line.
#[derive(Clone, Copy)]
pub struct Location {
    pub function: u32,
    pub line: Option<Line>,
}

pub struct FoundBranch {
    pub kind: BranchKind,
    pub op: OpId,
    pub offset: u32,
    /// Its own line, which `location` has too unless there is none.
    pub line: Option<Line>,
    pub location: Location,
    /// The calls through which it was inlined, innermost first.
    pub inlined_at: Vec<Line>,
    /// Set if no one wrote it.
    pub exemption: Option<Exemption>,
}

#[derive(Clone)]
pub enum Exemption {
    /// A check of the compiler's, by what it is for.
    Check(String),
    Generated(Generator),
}

/// What made some code that no one wrote.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Generator {
    pub kind: GeneratedKind,
    pub name: String,
}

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
    /// The outcome that a trap always follows.
    pub traps_on: Option<bool>,
    /// For each condition of a source decision, if there are to be mutants.
    pub levers: Vec<Levers>,
}

/// Rows may pair up only if their copies are the same in all this, and their functions are the same code.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instantiation {
    pub home: Home,
    /// For each condition of a source decision.
    pub constants: Vec<Option<bool>>,
    /// Set for inlined code. Calls of one routine are the same code.
    pub inlined: Option<RoutineId>,
}

/// Where a copy of a decision or a `match` lies.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Home {
    /// With its generic arguments.
    pub function: String,
    /// Each use of a macro is other code. This counts those in the function, from 0.
    pub expansion: usize,
    /// The function, if rustc says that a macro made it.
    pub made: Option<MadeId>,
    /// In Rust, where the function is declared.
    pub declared: Option<Point>,
}

impl Home {
    pub fn of(Context { function, sources, .. }: Context, frame: FrameId, expansion: usize) -> Self {
        Self {
            function: function.instantiation(frame),
            expansion,
            made: function.routine(frame).and_then(|routine| sources.made_function_around(routine)),
            declared: function.declared(frame).filter(|at| !sources.file(at.file).is_c),
        }
    }
}

pub enum Original {
    Source(InFile<DecisionId>),
    Object {
        graph: Graph,
        location: Location,
        /// Of each step.
        positions: Vec<Option<Point>>,
    },
}

/// A copy of a source decision whose code does not agree with it.
pub struct Reshaped {
    pub decision: InFile<DecisionId>,
    pub cause: Cause,
    pub branches: Vec<u32>,
}

/// One compiled copy of a `match`.
pub struct ProbedArms {
    pub id: InFile<MatchId>,
    pub home: Home,
    pub branches: Vec<u32>,
    pub slots: Vec<ArmSlot>,
}

/// A slot, and what setting it shows. See [`crate::fit::ArmsCopy`].
pub struct ArmSlot {
    pub slot: u32,
    pub selection: Selection,
    pub value: Option<u64>,
    /// A trap always follows.
    pub traps: bool,
}

/// A table that the source does not explain.
pub struct JumpTable {
    pub location: Location,
    /// For each target, the branches that lead to it.
    pub targets: Vec<Vec<u32>>,
}
