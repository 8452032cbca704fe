//! The one loop that tries a request again.

use std::time::Duration;

use anyhow::Result;
use witness_io::log;

const PAUSES: [Duration; 3] = [Duration::from_millis(500), Duration::from_secs(2), Duration::from_secs(8)];

/// What to do about a failed attempt.
pub enum Again {
    No,
    /// After a pause that grows with each attempt.
    Soon,
    /// After the wait that the server asked for.
    After(Duration),
}

impl From<bool> for Again {
    fn from(may_pass: bool) -> Self {
        if may_pass { Self::Soon } else { Self::No }
    }
}

/// Makes up to four attempts.
pub fn retry<T, A: Into<Again>>(
    mut attempt: impl FnMut() -> Result<T>,
    again: impl Fn(&anyhow::Error) -> A,
) -> Result<T> {
    for usual in PAUSES {
        let error = match attempt() {
            Ok(done) => return Ok(done),
            Err(error) => error,
        };
        let pause = match again(&error).into() {
            Again::No => return Err(error),
            Again::Soon => usual,
            Again::After(asked) => asked,
        };
        log!("warning: {error}; trying again after a wait of {} s", pause.as_secs_f32());
        std::thread::sleep(pause);
    }
    attempt()
}
