//! Judges a run, and renders the result. Nothing here reads or writes a file.

mod branches;
mod closure;
mod conclude;
pub mod delta;
mod facts;
mod gate;
mod justify;
mod lcov;
pub mod pages;
mod pairs;
mod rollup;
pub mod text;
pub mod trace;

pub use branches::*;
pub use conclude::conclude;
pub use gate::{check_gate, counted, qualifiers};
pub use lcov::lcov;
pub use rollup::*;

use crate::model::{Criterion, McdcReport, Run};

pub fn judge(run: &Run, criterion: Criterion) -> McdcReport {
    let mut report = facts::gather(run, criterion);
    conclude(&mut report);
    report
}
