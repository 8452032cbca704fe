//! The Gregorian rule. It is returned as a value, so its last condition is no branch.

#![no_std]

#[path = "../panic.rs"]
mod panic;

#[unsafe(no_mangle)]
pub extern "C" fn is_leap(year: u32) -> bool {
    (year % 4 == 0 && year % 100 != 0) || year % 400 == 0
}
