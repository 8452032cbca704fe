//! The GitHub Action: measures, compares with a baseline, comments, and attaches evidence to releases.

mod action;
mod annotations;
mod artifact;
mod baseline;
mod client;
mod comment;
mod fork;
mod inputs;
mod key;
mod markdown;
mod outputs;
mod posting;
mod release;
mod results;
mod runner;

pub use action::{Ending, run};
pub use comment::delta_markdown;
pub use inputs::Inputs;
pub use outputs::DELTA;
pub use results::Results;
