//! Traceability: requirements, the V-model matrix that ties them to tests and decisions, and evidence for rivet.

mod artifact;
mod matrix;
mod requirements;
pub mod rivet;
mod spreadsheet;
mod tracing;
mod yaml;

pub use artifact::{Artifact, Link, Role};
pub use matrix::*;
pub use requirements::Requirements;
