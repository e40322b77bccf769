//! RFC 3339 times, from and to the milliseconds of `Context::unix_ms`.

use jiff::Timestamp;

/// The time in UTC, to the second: `2026-01-31T09:30:00Z`. The first ten bytes are the date.
pub fn to_rfc3339(unix_ms: u64) -> String {
    let seconds = i64::try_from(unix_ms / 1000).unwrap_or(i64::MAX);
    Timestamp::from_second(seconds).unwrap_or(Timestamp::MAX).to_string()
}

/// A time with an offset or `Z`, from 1970 on.
pub fn from_rfc3339(text: &str) -> Option<u64> {
    text.trim().parse::<Timestamp>().ok()?.as_millisecond().try_into().ok()
}
