//! Reads a core module: its sections, its debug information, and each function's control flow.

mod code;
mod compiled;
mod debug_file;
mod decode;
mod dwarf;
mod embedded;
mod flow;
mod foreign;
mod habits;
mod memory;
mod module;
mod optimisation;
mod producer;
mod sections;
mod source_map;

pub use code::*;
pub use compiled::*;
pub use debug_file::{adopt_debug_file, describes};
pub use dwarf::*;
pub use embedded::holds_sources;
pub use flow::*;
pub use foreign::{is_installed, is_outside, is_toolchain_name, looks_foreign, package_of};
pub use habits::Habits;
pub use memory::InitialMemory;
pub use module::*;
pub use optimisation::{note_unoptimised_units, optimised_rust_files};
pub use producer::Producer;
pub use sections::Sections;

/// The magic number and the version.
pub const HEADER_BYTES: usize = 8;
