//! Object level: the guards and decisions that a function's code shows by itself.

mod guards;
mod regions;
mod tails;
mod traced;
mod trees;

pub use guards::*;
pub use regions::object_decisions;
pub use traced::*;
