//! MC/DC coverage of WebAssembly, as signed evidence. `docs/architecture.md` maps the modules.
//!
//! This library serves the `witness` command and its tests, and changes with them. `docs/library.md` has the entry
//! points for other programs.

#![deny(clippy::print_stdout, clippy::print_stderr)]

pub mod cli;
mod credentials;
mod empty_crate;
pub mod evidence;
mod explore;
pub mod github;
mod launch;
mod launch_rust;
pub mod mojo;
mod qualify;
pub mod render;
pub mod requirements;
mod retry;
mod schemas;
pub mod suite;
mod viz;

pub use schemas::schemas;
pub use witness_core::VERSION;
