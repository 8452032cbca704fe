//! What shows that a statement, a call or a line was reached, in unoptimised code.
//!
//! Most have an instruction of their own, and were reached if that ran. One without, such as `break` or `let n = 5`, needs
//! compiled control flow that forces it:
//!
//! - `passed`: it lies between two pieces of code, the first of which dominates the second, and the second ran.
//! - `entered`: it starts a function or an arm that a probe saw entered.
//! - `completed`: a probe saw the statement before it end.
//!
//! `onward` follows the source from there, as far as no instruction runs. Nothing else gives credit. In particular,
//! coming earlier in the source does not.

mod calls;
mod completed;
mod entered;
mod onward;
mod passed;
mod statements;

use rustc_hash::FxHashMap;
use statements::FrameStatements;
use witness_outline::{CallId, Decision, Extent, FunctionId, Line, Point, StatementId};

use crate::fit::{Context, View};
use crate::probe::Planner;
use crate::read::{FrameId, OpId};
use crate::sources::{InFile, MadeId};

/// Something that a probe can show to have been reached.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Credit {
    Line(Line),
    Function(InFile<FunctionId>),
    Made(MadeId),
    Statement(InFile<StatementId>),
    Call(InFile<CallId>),
    /// A call that only the compiled code shows, with its rank among those at its position.
    UnlistedCall(Point, u32),
    /// One of the functions that the analysis of the compiled function lists, written in the source or not.
    Listed(u32),
}

/// An arm of a decision or a `match`, and the slots that show it to have been entered.
pub struct EnteredArm<'a> {
    pub frame: FrameId,
    pub body: &'a Extent,
    /// The source whose values may be dropped between the probe and the arm.
    pub before: Option<Extent>,
    pub slots: Vec<u32>,
}

/// A copy of a decision, and the slots that show each outcome, false then true.
pub struct ProbedDecision<'a> {
    pub frame: FrameId,
    pub decision: &'a Decision,
    pub slots: [Vec<u32>; 2],
}

/// What the probes of decisions and `match`es show of the way that control took.
#[derive(Default)]
pub struct Ways<'a> {
    pub arms: Vec<EnteredArm<'a>>,
    pub decisions: Vec<ProbedDecision<'a>>,
}

#[derive(Default)]
pub struct Credits {
    /// What was reached if an op started to run.
    pub by_op: FxHashMap<OpId, Vec<Credit>>,
    /// What was reached if any of some slots is set.
    pub by_slots: Vec<(Vec<u32>, Vec<Credit>)>,
}

impl Credits {
    pub fn add(&mut self, op: OpId, credits: impl IntoIterator<Item = Credit>) {
        self.by_op.entry(op).or_default().extend(credits);
    }

    pub fn add_for_slots(&mut self, slots: Vec<u32>, credits: Vec<Credit>) {
        if !slots.is_empty() && !credits.is_empty() {
            self.by_slots.push((slots, credits));
        }
    }

    /// Adds the statements, calls and lines of one frame. It may plan probes for them.
    pub fn add_frame(&mut self, context: Context, view: &View, ways: &Ways, planner: &mut Planner) {
        let frame = FrameStatements::of(context, view);
        frame.credit_own_code(self);
        passed::credit(&frame, self);
        entered::credit_functions(&frame, self);
        for arm in ways.arms.iter().filter(|arm| arm.frame == view.frame) {
            entered::credit_arm(&frame, arm, self);
        }
        for probed in ways.decisions.iter().filter(|probed| probed.frame == view.frame) {
            completed::credit_outcome(&frame, probed, self);
        }
        completed::credit(&frame, planner, self);
    }
}
