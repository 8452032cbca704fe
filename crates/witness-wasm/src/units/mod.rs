//! The outline of each unit of C or C++: which command compiled it, and what the compiler says of it.
//!
//! A command comes from the build, from `compile_commands.json`, or from a guess. Whichever it is, an outline speaks for a
//! function of the module only if the `twin` that the same command gives has that function's very code.

mod commands;
mod guess;
mod libraries;
mod outline;
mod recorder;
pub mod rust;
mod search;
mod store;
mod twin;

pub use commands::Commands;
pub use guess::Clues;
pub use libraries::sources_of_linked_libraries;
pub use outline::{FileOutline, UnitOutline};
pub use recorder::{CLANG_EDITS, Recorder};
pub use search::{Search, Wanted};
pub use store::FOLDER;
pub use twin::{Fingerprint, Position, TwinFunction};
