//! Reads a core module: its sections, its debug information, and each function's control flow.

mod code;
mod compiled;
mod decode;
mod dwarf;
mod flow;
mod module;
mod optimisation;

pub use code::*;
pub use compiled::*;
pub use dwarf::*;
pub use flow::*;
pub use module::*;
pub use optimisation::unoptimised_units;

/// The magic number and the version.
pub const HEADER_BYTES: usize = 8;
