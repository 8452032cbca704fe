//! What witness 1.0 stores and passes between its stages. New code should use [`witness_core::model`].
//!
//! These types hold format 1. They read format 2 as well, and show each `match` as a switch with a target for each arm.

mod fold;
mod inventory;
mod manifest;
mod report;
mod run;

use anyhow::Result;
pub(super) use fold::Folding;
pub use inventory::*;
pub use manifest::*;
pub use report::*;
pub use run::*;
use serde::{Deserialize, Deserializer};
use witness_core::model as current;
pub use witness_core::model::{
    BRVAL_PREFIX, BranchKind, COUNTER_PREFIX, Category, ConditionStatus, DecisionStatus, EXPORT_PREFIX, Evaluation,
    Formula, Function, FunctionReport, GapClosure, Graph, Guard, GuardReport, JustificationState, Keys, Level,
    MAX_PATHS, MAX_SLOTS, MAX_STEP_WIDTH, MCDC_SCHEMA, Metric, Node, Numbering, Overall, PathSlots, Place, Polarity,
    ROW_RESET_EXPORT, RecordedRow, Row, Scope, Shortfall, SourceFile, SourceLink, Span, Step, Steps, Storage, Stored,
    Subject, Switch, SwitchTarget, TRACE_EXPORT, TRACE_RESET_EXPORT, Target, TestResult, TraceHealth, UntracedReason,
    Vector, parse, sha256_hex,
};

use super::convert::{Down, Up};

/// The format that these types hold.
pub const FORMAT_VERSION: u32 = 1;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// An unknown version stays, so that it is still refused.
fn format_down(version: u32) -> u32 {
    if current::is_known_format(version) { FORMAT_VERSION } else { version }
}

/// Reading goes through today's type, so that the arms of format 2 are not dropped unseen.
macro_rules! stored {
    ($($name:ident),*) => {$(
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Ok(Self::down(&current::$name::deserialize(deserializer)?))
            }
        }

        impl Stored for $name {
            const KIND: &'static str = current::$name::KIND;

            fn validate(&self) -> Result<()> {
                self.up().validate()
            }
        }
    )*};
}
stored!(Manifest, Run, McdcReport);
