//! Joins what was found in each function into one inventory.

mod account;
mod arms;
mod assemble;
mod decisions;
mod items;
mod numbering;
mod presence;

pub use account::out_of_scope;
pub use assemble::{Assembled, assemble};
