//! MC/DC coverage of WebAssembly, as signed evidence. `docs/architecture.md` maps the modules.
//!
//! The public modules are the library of 1.0, which is frozen. New code should use [`witness_verify::verify`],
//! [`witness_verify::Contents`] and [`witness_core::judge::judge`]; `docs/library.md` has an example.

#![deny(clippy::print_stdout, clippy::print_stderr)]

#[macro_use]
mod log;

pub mod cli;
pub mod files;
mod parallel;
mod retry;
mod schemas;
mod v1;

/// The product. The library of 1.0 has taken some of these names at the crate's root.
#[path = ""]
mod internal {
    pub mod cc;
    pub mod evidence;
    pub mod explore;
    pub mod github;
    pub mod mojo;
    pub mod qualify;
    pub mod render;
    pub mod run;
    pub mod source;
    pub mod suite;
    pub mod trace;
    pub mod viz;
    pub mod wasm;
}

#[doc(hidden)]
pub use schemas::schemas;
pub use v1::{evidence, github, model, mojo, report, run, source, suggest, suite, viz, wasm};
pub use witness_core::VERSION;
