//! The exporter's parsers on their own, so that fuzzing builds no Kubernetes client.

#[path = "../src/annotations.rs"]
pub mod annotations;
#[path = "../src/duration.rs"]
pub mod duration;
#[path = "../src/schedule/mod.rs"]
pub mod schedule;

pub type Timestamp = i64;
pub type Seconds = i64;
