//! Requirements, and the V-model matrix that ties them to tests and decisions.

mod artifact;
mod matrix;
mod record;
mod requirements;
mod tracing;

pub use artifact::{Artifact, Flow, Link, Role, Uncounted, folded};
pub use matrix::*;
pub use record::{Method, RecordedVerification};
pub use requirements::Requirements;
