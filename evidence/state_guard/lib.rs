//! Whether a connection may send. One condition is negated, and is reported with the polarity of the source.

#![no_std]

#[path = "../panic.rs"]
mod panic;

#[unsafe(no_mangle)]
pub extern "C" fn may_send(established: bool, peer_verified: bool, closing: bool, window: u32) -> bool {
    established && peer_verified && !closing && window > 0
}
