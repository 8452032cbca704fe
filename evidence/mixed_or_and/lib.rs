//! Whether a redundant unit can operate: one of two supplies, and one of two links.

#![no_std]

#[path = "../panic.rs"]
mod panic;

#[unsafe(no_mangle)]
pub extern "C" fn can_operate(mains_volts: u32, battery_percent: u32, main_delay: u32, spare_delay: u32) -> bool {
    (mains_volts >= 100 || battery_percent >= 20) && (main_delay < 50 || spare_delay < 50)
}
