//! Signing, packing and verifying. The sample is written out by hand, so none of this needs a compiler.

mod archives;
mod commands;
mod forger;
mod forgeries;
mod fuzz;
mod keyless;
mod legacy;
mod manual;
mod sample;
pub mod sigstore;
mod sweep;
