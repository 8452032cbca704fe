//! Calls a Rust function that a test program holds and does not export, and writes that call as a test.
//!
//! DWARF gives the layout of each type, and the source says who may build it. From both, `planner` finds a `recipe`
//! for each parameter. `run` follows it in a module's memory, and `write` as text.

mod abi;
mod function;
mod items;
mod planner;
mod recipe;
mod run;
mod show;
mod write;

pub use function::{Function, Step, steps};
pub use items::Items;
pub use planner::Program;
pub use run::{ALLOCATOR, run};
pub use write::write;
