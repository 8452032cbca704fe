//! The twin's log in Rust: 32-bit words on standard output.

use std::io::Write;
use std::sync::Mutex;

static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

pub fn log_word(word: u32) {
    LOG.lock().unwrap().extend_from_slice(&word.to_ne_bytes());
}

pub fn log_copy(copy: i32) {
    log_word(copy as u32);
}

pub fn log_hit(event: u32) {
    log_word(2 * event);
}

pub fn log_condition(event: u32, value: bool) -> bool {
    log_word(2 * event + value as u32);
    value
}

pub fn log_some<T>(event: u32, value: Option<T>) -> Option<T> {
    log_condition(event, value.is_some());
    value
}

pub fn log_ok(event: u32, value: Result<i32, u8>) -> Result<i32, u8> {
    log_condition(event, value.is_ok());
    value
}

pub fn log_each<I: Iterator>(event: u32, mut items: I) -> impl Iterator<Item = I::Item> {
    std::iter::from_fn(move || log_some(event, items.next()))
}

pub fn print_log() {
    std::io::stdout().write_all(&LOG.lock().unwrap()).unwrap();
}
