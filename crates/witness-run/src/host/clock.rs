//! Time that passes only when a test reads it or sleeps. Replay depends on these constants.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use wasmtime_wasi::{HostMonotonicClock, HostWallClock};

/// 2024-01-01T00:00:00Z, in nanoseconds.
pub const WALL_START: u64 = 1_704_067_200_000_000_000;
/// What a reading takes, so that a loop that waits for the clock ends.
const STEP: u64 = 1_000;

/// Nanoseconds since the instance was made.
#[derive(Clone, Default)]
pub struct Clock(Arc<AtomicU64>);

impl Clock {
    pub fn elapsed(&self) -> u64 {
        self.0.load(Relaxed)
    }

    /// Sleeps, at no cost in real time.
    pub fn advance(&self, nanoseconds: u64) -> u64 {
        let now = self.elapsed().saturating_add(nanoseconds).min(u64::MAX - WALL_START);
        self.0.store(now, Relaxed);
        now
    }
}

impl HostMonotonicClock for Clock {
    fn resolution(&self) -> u64 {
        STEP
    }

    fn now(&self) -> u64 {
        self.advance(STEP)
    }
}

impl HostWallClock for Clock {
    fn resolution(&self) -> Duration {
        Duration::from_nanos(STEP)
    }

    fn now(&self) -> Duration {
        Duration::from_nanos(WALL_START + self.advance(STEP))
    }
}
