//! Signing, packing and verifying. The sample is written out by hand, so none of this needs a compiler.

mod archives;
mod commands;
mod forger;
mod forgeries;
mod fuzz;
mod legacy;
mod sample;
mod sweep;
