//! The exporter's parsers on their own, so that fuzzing builds no Kubernetes client.

#[path = "../src/core"]
pub mod core {
    pub mod annotations;
    pub mod duration;
    pub mod risk;
    pub mod schedule;
    pub mod time;
}
