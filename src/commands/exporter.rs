//! What the watches write and the server reads.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use strum::VariantArray;

use super::run_log::RunLog;
use crate::cluster::{Clock, Subscriber};
use crate::core::facts::{Id, Job, Resource};
use crate::core::fleet::{Fleet, Update};
use crate::core::health::Suspects;
use crate::core::time::{FRESH_FOR, Timestamp};
use crate::server::Site;
use crate::state::Unsaved;
use crate::views::api;
use crate::views::metrics::{self, Format, Replica, Snapshot, StateHealth, ViewHealth};
use crate::views::page;
use crate::views::reply::Reply;
use crate::views::runbooks;

type PerResource = [AtomicU64; Resource::VARIANTS.len()];

pub struct Exporter {
    pub fleet: Arc<Mutex<Fleet>>,
    /// `None` where nothing is saved.
    pub unsaved: Option<Arc<Mutex<Unsaved>>>,
    pub(super) run_log: Option<RunLog>,
    pub clock: Arc<Clock>,
    pub watches_pods: bool,
    /// The cluster is a simulated one.
    pub demo: bool,
    /// Replicas that watch the same CronJobs have the same.
    selection: String,
    started: Timestamp,
    /// Kept apart from the fleet, so that a probe never waits for the lock.
    ready: AtomicBool,
    watch_errors: PerResource,
    relists: PerResource,
}

impl Exporter {
    pub fn new(fleet: Fleet, clock: Arc<Clock>, watches_pods: bool) -> Self {
        let mut selection = flate2::Crc::new();
        for word in fleet.namespaces().chain([&*fleet.settings().filter]) {
            selection.update(format!("{word} ").as_bytes());
        }
        Self {
            selection: format!("{:08x}", selection.sum()),
            started: clock.now(),
            ready: AtomicBool::new(fleet.ready()),
            fleet: Arc::new(Mutex::new(fleet)),
            unsaved: None,
            run_log: None,
            clock,
            watches_pods,
            demo: false,
            watch_errors: PerResource::default(),
            relists: PerResource::default(),
        }
    }

    fn check_ready(&self, fleet: &Fleet) {
        if !self.ready.load(Relaxed) && fleet.can_serve() {
            self.ready.store(true, Relaxed);
            tracing::info!(
                "ready: watching {} CronJobs",
                fleet.objects(Resource::CronJobs)
            );
        }
    }

    /// Each of `--namespaces`, and whether its verdicts are current.
    pub(super) fn namespace_freshness(&self, fleet: &Fleet, now: Timestamp) -> Vec<(String, bool)> {
        let scopes = fleet.namespaces().enumerate();
        Vec::from_iter(scopes.map(|(scope, name)| (name.into(), sees(fleet, scope, now))))
    }

    fn snapshot(&self) -> Snapshot {
        let process = metrics::Process::read();
        let fleet = self.fleet.lock();
        let now = self.clock.now();
        let watched = Resource::VARIANTS
            .iter()
            .filter(|&&resource| resource != Resource::Pods || self.watches_pods);
        let view = |&resource: &Resource| ViewHealth {
            resource,
            fresh: is_fresh(fleet.proven(resource), now),
            errors: self.watch_errors[resource as usize].load(Relaxed),
            relists: self.relists[resource as usize].load(Relaxed),
            objects: fleet.objects(resource),
        };
        let namespaces = self.namespace_freshness(&fleet, now);
        let replica = fleet.attention().has_reviewed().then(|| Replica {
            selection: self.selection.clone(),
            started: self.started,
            fresh_scopes: match namespaces.is_empty() {
                true => sees(&fleet, 0, now).into(),
                false => namespaces.iter().filter(|it| it.1).count(),
            },
        });
        Snapshot {
            alerts: fleet.attention().alerts(),
            replica,
            verdicts: fleet.verdicts(now),
            views: watched.map(view).collect(),
            namespaces,
            delays: fleet.delays().clone(),
            state: self
                .unsaved
                .as_ref()
                .map(|it| it.lock())
                .map(|it| StateHealth {
                    healthy: it.fault.is_none(),
                    size: it.size,
                    written: it.written,
                }),
            process,
        }
    }
}

fn sees(fleet: &Fleet, scope: usize, now: Timestamp) -> bool {
    let required = [Resource::CronJobs, Resource::Jobs];
    (required.into_iter()).all(|it| is_fresh(fleet.scope_proven(scope, it), now))
}

fn is_fresh(proven: Option<Timestamp>, now: Timestamp) -> bool {
    proven.is_some_and(|proven| now - proven <= FRESH_FOR)
}

impl Subscriber for Exporter {
    fn apply(&self, scope: usize, update: Update) {
        let mut fleet = self.fleet.lock();
        let mut unsaved = self.unsaved.as_ref().map(|it| it.lock());
        // With no state to go by, the first lists would fill the log with a past that it has already.
        let is_news = fleet.scope_ready(scope) || unsaved.as_ref().is_some_and(|it| it.size > 0);
        let (log, mut lines) = (self.run_log.as_ref().filter(|_| is_news), String::new());
        fleet.apply_and_tell(scope, update, self.clock.now(), |cronjob, entry| {
            unsaved.iter_mut().for_each(|it| it.note(cronjob, &entry));
            log.inspect(|log| log.describe(cronjob, &entry, &mut lines));
        });
        if let Some(log) = log {
            log.write(lines);
        }
        self.check_ready(&fleet);
    }

    fn suspects(&self, scope: usize, until: Timestamp) -> Suspects {
        self.fleet.lock().suspects(scope, until)
    }

    fn holds_finished(&self, scope: usize, owner: &Id, job: &Job) -> bool {
        self.fleet.lock().holds_finished(scope, owner, job)
    }

    fn count_watch_error(&self, resource: Resource) {
        self.watch_errors[resource as usize].fetch_add(1, Relaxed);
    }

    fn count_relist(&self, resource: Resource) {
        self.relists[resource as usize].fetch_add(1, Relaxed);
    }
}

impl Site for Exporter {
    fn ready(&self) -> bool {
        self.ready.load(Relaxed)
    }

    fn write_metrics(&self, format: Format, out: &mut dyn fmt::Write) -> fmt::Result {
        metrics::write(self.snapshot(), format, out)
    }

    fn page(&self, path: &str, query: &str) -> Option<Reply> {
        match path {
            "/" => Some(page::render(&self.fleet, self.frame(), query)),
            _ => runbooks::render(path)
                .or_else(|| api::answer(&self.fleet, self.ready(), self.clock.now(), path, query)),
        }
    }
}
