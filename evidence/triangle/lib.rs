//! Classifies a triangle by its sides. Overflow checks stand between the conditions of the first decision.

#![no_std]

#[path = "../panic.rs"]
mod panic;

#[repr(u32)]
pub enum Kind {
    Impossible = 0,
    Equilateral = 1,
    Isosceles = 2,
    Scalene = 3,
}

#[unsafe(no_mangle)]
pub extern "C" fn classify(a: u32, b: u32, c: u32) -> Kind {
    let (a, b, c) = (u64::from(a), u64::from(b), u64::from(c));
    if a + b <= c || a + c <= b || b + c <= a {
        Kind::Impossible
    } else if a == b && b == c {
        Kind::Equilateral
    } else if a == b || b == c || a == c {
        Kind::Isosceles
    } else {
        Kind::Scalene
    }
}
