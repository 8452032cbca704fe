//! Plans a function's probes, and writes them into the module.

mod emit;
mod paths;
mod plan;
mod rewrite;
mod segments;

pub use plan::*;
pub use rewrite::{Placed, rewrite};
pub use segments::{Earned, plan_segments};
