//! The time that evidence records.

use anyhow::{Context, Result};

/// The time to record, in UTC: `SOURCE_DATE_EPOCH` where that is set.
pub fn now() -> Result<String> {
    let time = match std::env::var("SOURCE_DATE_EPOCH").ok().filter(|epoch| !epoch.is_empty()) {
        Some(epoch) => (epoch.trim().parse().ok())
            .and_then(|second| jiff::Timestamp::from_second(second).ok())
            .with_context(|| format!("SOURCE_DATE_EPOCH is {epoch:?}, which is not a time in seconds since 1970"))?,
        None => jiff::Timestamp::now(),
    };
    Ok(format!("{time:.0}"))
}
