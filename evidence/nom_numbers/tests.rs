//! Tests of `nom::number::complete`. The expected values follow from the notation.

#![no_std]

#[path = "../panic.rs"]
mod panic;

use nom::IResult;
use nom::number::Endianness::{Big, Little};
use nom::number::complete::{self, be_i24, double, float, hex_u32, le_i24, recognize_float_parts};

/// What is left and what was read, or `None` for an error.
fn read<I, O>(result: IResult<I, O>) -> Option<(I, O)> {
    result.ok()
}

#[unsafe(no_mangle)]
fn three_byte_integers() {
    for (bytes, value) in [([0x7f, 0xff, 0xff], (1 << 23) - 1), ([0x80, 0, 0], -(1 << 23)), ([0xff, 0xff, 0xfe], -2)] {
        assert_eq!(read(be_i24(&bytes[..])), Some((&[][..], value)));
        assert_eq!(read(le_i24(&[bytes[2], bytes[1], bytes[0]][..])), Some((&[][..], value)));
    }
    assert_eq!(read(be_i24(&[1, 2][..])), None);
}

#[unsafe(no_mangle)]
fn hexadecimal() {
    assert_eq!(read(hex_u32("01aF;")), Some((";", 0x1af)));
    assert_eq!(read(hex_u32("123456789")), Some(("9", 0x1234_5678)));
    assert_eq!(read(hex_u32("g")), None);
}

#[unsafe(no_mangle)]
fn binary_floats() {
    let orders =
        [(Big, 1.5f32.to_be_bytes(), 1.5f64.to_be_bytes()), (Little, 1.5f32.to_le_bytes(), 1.5f64.to_le_bytes())];
    for (order, four, eight) in orders {
        assert_eq!(read(complete::f32(order)(&four[..])), Some((&[][..], 1.5)));
        assert_eq!(read(complete::f64(order)(&eight[..])), Some((&[][..], 1.5)));
        assert_eq!(read(complete::f32(order)(&four[1..])), None);
        assert_eq!(read(complete::f64(order)(&eight[1..])), None);
    }
}

#[unsafe(no_mangle)]
fn floats() {
    assert_eq!(read(double("-1.5e3;")), Some((";", -1500.0)));
    assert_eq!(read(double("Infinity")), Some(("", f64::INFINITY)));
    assert_eq!(read(float(".25")), Some(("", 0.25)));
    assert_eq!(read(float("1e")), None);
    assert_eq!(read(double("x")), None);
}

#[unsafe(no_mangle)]
fn parts_of_a_float() {
    // Whether it is positive, the integer and the fraction without idle zeros, and the exponent.
    for (text, positive, integer, fraction, exponent) in [
        ("12", true, "12", "", 0),
        ("-007.250e2", false, "7", "25", 2),
        ("0.00;", true, "0", "0", 0),
        (".5E-3", true, "", "5", -3),
        ("3.1 ", true, "3", "1", 0),
        ("00", true, "0", "", 0),
        ("4x", true, "4", "", 0),
    ] {
        let parts = read(recognize_float_parts(text.as_bytes())).map(|(_, parts)| parts);
        assert_eq!(parts, Some((positive, integer.as_bytes(), fraction.as_bytes(), exponent)), "{text}");
    }
    for text in [".", "1e+"] {
        assert_eq!(read(recognize_float_parts(text.as_bytes())), None, "{text}");
    }
}
