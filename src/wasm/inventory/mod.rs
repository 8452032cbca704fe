//! Joins what was found in each function into one inventory.

mod assemble;
mod decisions;
mod numbers;
mod presence;

pub use assemble::{Assembled, assemble};
