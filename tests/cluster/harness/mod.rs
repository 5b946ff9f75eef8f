//! A real control plane on loopback, a stand-in kubelet and the built exporter.
//!
//! Scenarios share [`Plane::shared`], each in a [`Namespace`] of its own. Only one that disturbs the
//! API server or the controller starts a private [`Plane`].

// The benchmark includes this module too, and each user needs a different part.
#![allow(dead_code, unused_imports)]

mod api;
mod exporter;
mod kubelet;
mod namespace;
mod objects;
mod plane;
mod process;
mod prometheus;
mod scrape;
mod wait;

pub use api::{Api, http, http_get};
pub use exporter::{EXPORTER, Exporter};
pub use kubelet::Play;
pub use namespace::Namespace;
pub use objects::{cronjob, has_condition, rfc3339, seconds};
pub use plane::{Options, Plane};
pub use process::{Process, free_port, scratch_dir, scratch_file};
pub use prometheus::{Alertmanager, Prometheus};
pub use scrape::{Sample, Scrape};
pub use wait::{eventually, now, throughout, wait_for, wait_until};
