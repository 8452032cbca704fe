//! Joins what was found in each function into one inventory.
//!
//! What counts comes from the outlines, whether or not it has code. The analyses only say which probes show it.

mod account;
mod arms;
mod assemble;
mod branches;
mod choices;
mod copies;
mod decisions;
mod items;
mod macros;
mod made;
mod mutants;
mod numbering;
mod objects;
mod presence;
mod shares;
mod tables;

pub use account::out_of_scope;
pub use assemble::{Assembled, assemble};
pub use mutants::MutantPlans;
