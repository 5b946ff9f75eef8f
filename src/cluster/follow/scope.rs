//! What the watchers of one scope share with those who check them.

use std::sync::Arc;
use std::time::Instant;

use strum::VariantArray;
use tokio::sync::{Notify, SetOnce, watch};

use crate::cluster::api::Api;
use crate::cluster::list::Version;
use crate::cluster::selection::Selection;
use crate::core::facts::{Id, Job, Resource};
use crate::core::fleet::Update;
use crate::core::health::Suspects;
use crate::core::time::Timestamp;

/// Takes what the watches find.
pub trait Subscriber: Send + Sync {
    fn apply(&self, scope: usize, update: Update);
    /// What a proof as of `until` would hold against the CronJobs of a scope.
    fn suspects(&self, scope: usize, until: Timestamp) -> Suspects;
    fn holds_finished(&self, scope: usize, owner: &Id, job: &Job) -> bool;
    fn count_watch_error(&self, resource: Resource);
    fn count_relist(&self, resource: Resource);
}

/// How far one watcher has come.
#[derive(Clone, Copy, Default)]
pub struct Position {
    /// Every change up to this one has been told. Zero before the first list.
    pub version: Version,
    /// When its last list was done.
    pub listed: Option<Instant>,
    /// A watch is open, and the one before it did not fail.
    pub is_following: bool,
    /// No watch can go on from `version`.
    pub is_lost: bool,
}

#[derive(Default)]
pub struct Stream {
    pub position: watch::Sender<Position>,
    /// Makes the watcher drop its watch and start another.
    pub restart: Notify,
}

impl Stream {
    pub fn position(&self) -> Position {
        *self.position.borrow()
    }

    pub fn relist(&self) {
        self.position
            .send_modify(|position| position.is_lost = true);
        self.restart.notify_waiters();
    }
}

pub struct WatchedScope {
    pub index: usize,
    pub selection: Selection,
    pub api: Api,
    pub subscriber: Arc<dyn Subscriber>,
    /// Both CronJobs and Jobs have been listed.
    pub has_required: SetOnce<()>,
    streams: [Stream; Resource::VARIANTS.len()],
}

impl WatchedScope {
    pub fn new(
        index: usize,
        selection: Selection,
        api: Api,
        subscriber: Arc<dyn Subscriber>,
    ) -> Self {
        Self {
            index,
            selection,
            api,
            subscriber,
            has_required: SetOnce::new(),
            streams: Default::default(),
        }
    }

    pub fn stream(&self, resource: Resource) -> &Stream {
        &self.streams[resource as usize]
    }

    pub fn tell(&self, update: Update) {
        self.subscriber.apply(self.index, update);
    }

    pub fn count_error(&self, resource: Resource) {
        self.subscriber.count_watch_error(resource);
    }
}
