//! Accounts for every scheduled run of a Kubernetes CronJob.
//!
//! Imports point inward: the edges use the core, which has no I/O and no clock.

// The core.
pub mod annotations;
pub mod duration;
pub mod facts;
pub mod fleet;
pub mod health;
mod ledger;
pub mod schedule;
pub mod verdict;

// The edges.
pub mod cli;
pub mod clock;
pub mod cluster;
pub mod commands;
pub mod demo;
pub mod exporter;
pub mod metrics;
mod page;
mod sentences;
pub mod serve;
pub mod server;
pub mod simulator;

/// An instant, in Unix seconds: the precision of the Kubernetes API.
pub type Timestamp = i64;
/// A length of time, in seconds.
pub type Seconds = i64;
