//! The GitHub Action: measures, compares with a baseline, comments, and attaches evidence to releases.

use std::path::Path;

use anyhow::Result;

use super::convert::{Down, Up};
use super::report::delta::{Delta, Snapshot};
use crate::internal::github as current;
// Its fields are private, so it may gain flags.
pub use crate::internal::github::{DELTA, Inputs};

pub enum Ending {
    Passed,
    /// A test or a gate failed, or the result regressed.
    Unmet,
    /// The reason has been said.
    Failed,
}

/// One side of a comparison, read from a run, a report, an evidence folder or an archive.
pub struct Results {
    pub snapshot: Snapshot,
    whole: current::Results,
}

impl Results {
    pub fn open(path: &Path) -> Result<Self> {
        let whole = current::Results::open(path)?;
        Ok(Self { snapshot: Snapshot::down(&whole.snapshot), whole })
    }
}

pub fn run(inputs: &Inputs, token: Option<String>) -> Ending {
    match current::run(inputs, token) {
        current::Ending::Passed => Ending::Passed,
        current::Ending::Unmet => Ending::Unmet,
        current::Ending::Failed => Ending::Failed,
    }
}

/// The text of a pull request's comment, without links.
pub fn delta_markdown(delta: &Delta, head: &Results, base_name: &str) -> Result<String> {
    current::delta_markdown(&delta.up(), &head.whole, base_name)
}
