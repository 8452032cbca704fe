//! Picks a lexer's next action from one byte: nested decisions, a `match`, and a guard on one of its arms.

#![no_std]

#[path = "../panic.rs"]
mod panic;

#[repr(u32)]
pub enum Action {
    Reject = 0,
    Skip = 1,
    OpenString = 2,
    CloseString = 3,
    Append = 4,
    Number = 5,
    Separator = 6,
}

#[unsafe(no_mangle)]
pub extern "C" fn dispatch(byte: u8, in_string: bool, escaped: bool) -> Action {
    if in_string {
        if byte == b'"' && !escaped {
            return Action::CloseString;
        }
        return if byte < b' ' || byte == 0x7f { Action::Reject } else { Action::Append };
    }
    match byte {
        b' ' => Action::Skip,
        b'"' => Action::OpenString,
        b',' => Action::Separator,
        _ if byte.is_ascii_digit() || byte == b'-' => Action::Number,
        _ => Action::Reject,
    }
}
