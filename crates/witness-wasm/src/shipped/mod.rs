//! Traces every branch of a shipped module to its source, and probes each of its ways.
//!
//! Only the debug information and the module's names are believed. What they do not place is unexplained.

mod explain;
mod trace;
mod zones;

pub use trace::{Traced, Tracer};
