//! What generated Rust may use. It logs nothing, and its own coverage is not checked.

use core::task::{Context, Poll, Waker};

#[cfg(twin)]
pub use crate::log::*;

pub const ON: bool = true;
pub const OFF: bool = false;
pub const LOW: i32 = 2;
pub const HIGH: i32 = 5;
pub static FLAGS: [bool; 8] = [true, false, false, true, true, false, true, false];

#[derive(Clone, Copy)]
pub enum Mode {
    Off,
    Idle,
    Run(u8),
    Fault { code: u8 },
    Check,
}

pub fn mode(kind: i32, v: i32) -> Mode {
    [Mode::Off, Mode::Idle, Mode::Run(v as u8), Mode::Fault { code: v as u8 }, Mode::Check][kind as usize % 5]
}

pub fn digits(v: i32) -> &'static [i32] {
    [&[][..], &[1], &[3], &[1, 2], &[2, 3], &[1, 2, 3], &[4, 2, 0], &[]][v as usize]
}

pub fn word(v: i32) -> &'static str {
    ["", "on", "off", "idle", "run", "of", "on", "stop"][v as usize]
}

pub fn half(v: i32) -> Option<i32> {
    (v % 2 == 0).then_some(v / 2)
}

pub fn small(v: i32) -> Result<i32, u8> {
    (v < 6).then_some(v).ok_or(1)
}

pub fn odd(v: i32) -> bool {
    v & 1 == 1
}

pub fn twice(v: i32) -> i32 {
    2 * v
}

pub fn weigh(heavy: bool) -> i32 {
    3 * heavy as i32
}

pub fn keep(v: i32) {
    core::hint::black_box(v);
}

pub fn yes() -> bool {
    true
}

pub fn no() -> bool {
    false
}

pub struct Token(pub i32);

impl Token {
    pub fn above(&self, limit: i32) -> bool {
        self.0 > limit
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        keep(self.0);
    }
}

pub trait Sensor {
    fn read(v: i32) -> i32;
}

pub struct Near;
pub struct Far;

impl Sensor for Near {
    fn read(v: i32) -> i32 {
        v / 2
    }
}

impl Sensor for Far {
    fn read(v: i32) -> i32 {
        v + 3
    }
}

/// Suspends once, and then gives `value`.
pub fn later(value: bool) -> impl Future<Output = bool> {
    let mut waited = false;
    core::future::poll_fn(
        move |_| if core::mem::replace(&mut waited, true) { Poll::Ready(value) } else { Poll::Pending },
    )
}

pub fn finish(job: impl Future<Output = i32>) -> i32 {
    let mut job = core::pin::pin!(job);
    loop {
        if let Poll::Ready(value) = job.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return value;
        }
    }
}
