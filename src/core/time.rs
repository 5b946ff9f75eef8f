//! Instants and lengths of time.

/// An instant, in Unix seconds: the precision of the Kubernetes API.
pub type Timestamp = i64;
/// A length of time, in seconds.
pub type Seconds = i64;

pub const MINUTE: Seconds = 60;
pub const HOUR: Seconds = 60 * MINUTE;
pub const DAY: Seconds = 24 * HOUR;

/// How long after its last chance a Job may still appear, and how far clocks may differ unnoticed.
pub const SLACK: Seconds = 5;

/// How long after its last proof a view counts as fresh: time for a retry and a large list.
pub const FRESH_FOR: Seconds = 55;

/// The controller names a Job by its tick's minute, so a minute has one tick at most.
pub fn minute(at: Timestamp) -> i64 {
    at.div_euclid(MINUTE)
}
