//! Plans a function's probes, and writes them into the module.

mod body;
mod emit;
mod locals;
mod mutants;
mod parking;
mod paths;
mod plan;
mod recording;
mod rewrite;
mod segments;

pub use body::Placed;
pub use mutants::{Boundary, Lever, Number, Position};
pub use plan::*;
pub use rewrite::rewrite;
pub use segments::{Segment, plan_segments};
