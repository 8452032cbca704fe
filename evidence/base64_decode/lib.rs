//! Decodes padded base64 (RFC 4648, section 4), and refuses every spelling but the canonical one.

#![no_std]

#[path = "../panic.rs"]
mod panic;
mod tests;

fn sextet(symbol: u8) -> Option<u8> {
    if symbol >= b'A' && symbol <= b'Z' {
        Some(symbol - b'A')
    } else if symbol >= b'a' && symbol <= b'z' {
        Some(symbol - b'a' + 26)
    } else if symbol >= b'0' && symbol <= b'9' {
        Some(symbol - b'0' + 52)
    } else if symbol == b'+' {
        Some(62)
    } else if symbol == b'/' {
        Some(63)
    } else {
        None
    }
}

/// The number of bytes written to `output`.
pub fn decode(text: &[u8], output: &mut [u8]) -> Option<usize> {
    let mut symbols = text;
    while text.len() - symbols.len() < 2 && symbols.ends_with(b"=") {
        symbols = &symbols[..symbols.len() - 1];
    }
    if text.len() % 4 != 0 || symbols.len() * 6 / 8 > output.len() {
        return None;
    }
    let (mut pending, mut bits, mut written) = (0u32, 0, 0);
    for &symbol in symbols {
        pending = pending << 6 | u32::from(sextet(symbol)?);
        bits += 6;
        if bits >= 8 {
            bits -= 8;
            output[written] = (pending >> bits) as u8;
            pending &= (1 << bits) - 1;
            written += 1;
        }
    }
    if pending == 0 { Some(written) } else { None }
}
