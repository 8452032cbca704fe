//! What rustc says of a unit of Rust.
//!
//! `side_run` has the user's own rustc print the typed tree of each body, and the expansions of macros. `dump` reads the
//! notation of both, `expansions` and `thir` give them types, and `survey` and `logic` reduce them to [`Facts`].

mod dump;
mod expansions;
mod facts;
mod logic;
mod side_run;
mod survey;
mod thir;

pub use facts::*;
pub use side_run::Command;
pub use survey::{Dumps, function_of, survey};
