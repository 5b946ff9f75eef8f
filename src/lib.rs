//! Accounts for every scheduled run of a Kubernetes CronJob.

pub mod duration;
pub mod schedule;

/// An instant, in Unix seconds: the precision of the Kubernetes API.
pub type Timestamp = i64;
/// A length of time, in seconds.
pub type Seconds = i64;
pub mod server;
