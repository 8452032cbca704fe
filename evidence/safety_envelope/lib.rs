//! A flight envelope over floats: five conditions, with a call between them.

#![no_std]

#[path = "../panic.rs"]
mod panic;

const MIN_KNOTS: f32 = 120.0;
const MAX_KNOTS: f32 = 340.0;
const MAX_BANK_DEGREES: f32 = 30.0;
const FLOOR_FEET: f32 = 500.0;

#[unsafe(no_mangle)]
pub extern "C" fn within_envelope(knots: f32, bank: f32, feet: f32, gear_down: bool) -> bool {
    knots >= MIN_KNOTS && knots <= MAX_KNOTS && bank.abs() <= MAX_BANK_DEGREES && (feet >= FLOOR_FEET || gear_down)
}
