//! Signing, packing and verifying. The sample is written out by hand, so none of this needs a compiler.

mod archives;
mod commands;
pub mod forger;
mod forgeries;
mod fuzz;
mod keyless;
mod legacy;
mod manual;
pub mod sample;
pub mod sigstore;
mod sweep;
