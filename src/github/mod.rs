//! The GitHub Action: measures, compares with a baseline, comments, and attaches evidence to releases.

mod action;
mod annotations;
mod artifact;
mod assets;
mod baseline;
mod client;
mod comment;
mod earlier_runs;
mod fork;
mod inputs;
mod key;
mod links;
mod markdown;
mod outputs;
mod patches;
mod posting;
mod release;
mod results;
mod revision;
mod runner;
mod signing;

pub use action::{Ending, run};
pub use comment::{delta_markdown, report_markdown};
pub use inputs::Inputs;
pub use outputs::DELTA;
pub use results::{Input, Results};
