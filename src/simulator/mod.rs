//! A cluster on a virtual clock, and the watches on it, for `--demo` and for tests.
//!
//! It follows what the real controllers were seen to do, and shares only the schedule search with
//! the ledger, so that tests can hold one against the other.

mod cluster;
mod cronjob_controller;
pub mod demo;
mod demo_past;
mod job_controller;
mod label_selector;
mod manifest;
mod watch;

use strum::VariantArray;

use crate::core::facts::{Object, Resource};
use crate::core::fleet::Update;
use crate::core::time::{Seconds, Timestamp};
pub use cluster::{Cluster, Happening};
pub use manifest::{FOR_EVER, Manifest, Work};
pub use watch::SimulatedWatch;

pub struct Simulator {
    pub cluster: Cluster,
    watches: Vec<SimulatedWatch>,
}

impl Simulator {
    /// An empty cluster, and watches that are about to list it.
    pub fn new(now: Timestamp, seed: u64) -> Self {
        let watch = |&resource: &Resource| SimulatedWatch::new(resource, now);
        Self {
            cluster: Cluster::new(now, seed),
            watches: Resource::VARIANTS.iter().map(watch).collect(),
        }
    }

    pub fn watch(&mut self, resource: Resource) -> &mut SimulatedWatch {
        &mut self.watches[resource as usize]
    }

    pub fn watches(&mut self) -> impl Iterator<Item = &mut SimulatedWatch> {
        self.watches.iter_mut()
    }

    /// Runs on until a watch has something to tell, or else to `until`. The cluster's clock then
    /// shows when it is told.
    pub fn next_update(&mut self, until: Timestamp) -> Option<Update> {
        loop {
            let now = self.cluster.now;
            for (object, deleted) in self.cluster.changes.drain(..) {
                self.watches[resource_of(&object) as usize].notice(object, deleted, now);
            }
            // A proof comes before the changes of its own second: real ones fall within a second.
            let mut watches = self.watches.iter_mut();
            if let Some(update) = watches.find_map(|watch| watch.tell(&self.cluster)) {
                return Some(update);
            }
            if self.cluster.act() {
                continue;
            }
            if now >= until {
                return None;
            }
            let wakes = self.watches.iter().filter_map(SimulatedWatch::wakes);
            self.cluster.now = wakes.chain(self.cluster.wakes()).fold(until, i64::min);
        }
    }

    /// Steps every clock. Timers go off after the same wait as before.
    pub fn step_clock(&mut self, by: Seconds) {
        self.cluster.step_clock(by);
        self.watches().for_each(|watch| watch.step_clock(by));
    }
}

fn resource_of(object: &Object) -> Resource {
    match object {
        Object::CronJob(_) => Resource::CronJobs,
        Object::Job(..) | Object::SameJobs(_) => Resource::Jobs,
        Object::Pod(_) => Resource::Pods,
        Object::Namespace(..) => Resource::Namespaces,
        Object::CronJobEvent(..)
        | Object::ApiUnreachable(..)
        | Object::PodRefused(..)
        | Object::JobFailed(..) => Resource::Events,
    }
}
