//! Plans a function's probes, and writes them into the module.

mod emit;
mod paths;
mod plan;
mod rewrite;
mod stretches;

pub use plan::*;
pub use rewrite::{Placed, rewrite};
pub use stretches::plan_stretches;
