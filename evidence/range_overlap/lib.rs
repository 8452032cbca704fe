//! Whether two half-open ranges share a value.

#![no_std]

#[path = "../panic.rs"]
mod panic;

#[unsafe(no_mangle)]
pub extern "C" fn overlaps(a_start: i32, a_end: i32, b_start: i32, b_end: i32) -> bool {
    a_start < b_end && b_start < a_end
}
