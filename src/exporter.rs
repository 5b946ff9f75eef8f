//! What the watches write and the server reads.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use strum::VariantArray;

use crate::clock::Clock;
use crate::cluster::fresh_for;
use crate::facts::Resource;
use crate::fleet::{Fleet, Update};
use crate::metrics::{self, Snapshot, View};
use crate::server::{Format, Page, Site};

type PerResource = [AtomicU64; Resource::VARIANTS.len()];

pub struct Exporter {
    pub fleet: Mutex<Fleet>,
    pub clock: Arc<Clock>,
    pub watches_pods: bool,
    /// The cluster is a simulated one.
    pub demo: bool,
    /// A copy of the fleet's, so that a probe never waits for the lock.
    ready: AtomicBool,
    watch_errors: PerResource,
    relists: PerResource,
}

impl Exporter {
    pub fn new(fleet: Fleet, clock: Arc<Clock>, watches_pods: bool) -> Self {
        Self {
            ready: AtomicBool::new(fleet.ready()),
            fleet: Mutex::new(fleet),
            clock,
            watches_pods,
            demo: false,
            watch_errors: PerResource::default(),
            relists: PerResource::default(),
        }
    }

    pub fn apply(&self, scope: usize, update: Update) {
        let mut fleet = self.fleet.lock();
        fleet.apply(scope, update, self.clock.now());
        if !self.ready.load(Relaxed) && fleet.ready() {
            self.ready.store(true, Relaxed);
            tracing::info!(
                "ready: watching {} CronJobs",
                fleet.objects(Resource::CronJobs)
            );
        }
    }

    pub fn count_watch_error(&self, resource: Resource) {
        self.watch_errors[resource as usize].fetch_add(1, Relaxed);
    }

    pub fn count_relist(&self, resource: Resource) {
        self.relists[resource as usize].fetch_add(1, Relaxed);
    }

    fn snapshot(&self) -> Snapshot {
        let process = metrics::Process::read();
        let fleet = self.fleet.lock();
        let now = self.clock.now();
        let watched = Resource::VARIANTS
            .iter()
            .filter(|&&resource| resource != Resource::Pods || self.watches_pods);
        let view = |&resource: &Resource| View {
            resource,
            fresh: fleet
                .proven(resource)
                .is_some_and(|proven| now - proven <= fresh_for(resource)),
            errors: self.watch_errors[resource as usize].load(Relaxed),
            relists: self.relists[resource as usize].load(Relaxed),
            objects: fleet.objects(resource),
        };
        Snapshot {
            verdicts: fleet.verdicts(now),
            views: watched.map(view).collect(),
            delays: fleet.delays().clone(),
            process,
        }
    }
}

impl Site for Exporter {
    fn ready(&self) -> bool {
        self.ready.load(Relaxed)
    }

    fn write_metrics(&self, format: Format, out: &mut dyn fmt::Write) -> fmt::Result {
        metrics::write(self.snapshot(), format, out)
    }

    fn page(&self, path: &str, query: &str) -> Option<Page> {
        (path == "/").then(|| crate::page::render(self, query))
    }
}
