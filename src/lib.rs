//! MC/DC coverage of WebAssembly, as signed evidence. `docs/architecture.md` maps the modules.

#![deny(clippy::print_stdout, clippy::print_stderr)]

#[macro_use]
mod log;

pub mod cli;
pub mod evidence;
pub mod files;
pub mod github;
pub mod model;
pub mod mojo;
pub mod report;
pub mod run;
pub mod source;
pub mod suggest;
pub mod suite;
pub mod viz;
pub mod wasm;

/// The version of witness, as written into every file that it stores.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
