//! Object level: the compiler's checks, and the decisions that a function's code shows by itself.

mod checks;
mod observed;
mod ranges;
mod regions;
mod tails;
mod traps;
mod trees;

pub use checks::{Checks, is_impossible};
pub use observed::*;
pub use ranges::range_tests;
pub use regions::{ObjectDecision, object_decisions};
pub use traps::Traps;
