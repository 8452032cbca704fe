//! Whether a redundant unit can operate: one of two supplies, and one of two links.

#![no_std]

#[path = "../panic.rs"]
mod panic;

#[unsafe(no_mangle)]
pub extern "C" fn can_operate(mains: bool, battery: bool, main_link: bool, spare_link: bool) -> bool {
    (mains || battery) && (main_link || spare_link)
}
