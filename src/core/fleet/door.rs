//! The core's one door: updates go in, entries and verdicts come out, and the time is always an
//! argument.

use super::scope::Scope;
use super::shelf::Shelf;
use super::slot::Posting;
use super::update::Update;
use crate::core::attention::Attention;
use crate::core::controller_zone::{Votes, Zones};
use crate::core::facts::{AllowedLabels, CronJob, Id, Job, Resource};
use crate::core::health::{Judge, Suspects};
use crate::core::ledger::Moment;
use crate::core::policy::Settings;
use crate::core::record::Entry;
use crate::core::time::{FRESH_FOR, Seconds, Timestamp};
use crate::core::verdict::Verdict;

/// Under one round of proofs, in which each scope moves its own watermark.
const REVIEW_EVERY: Seconds = 5;

/// The start delays of all scheduled runs, as a histogram.
#[derive(Clone, Debug, Default)]
pub struct Delays {
    /// For each bound, the delays above the bound before it; then those above them all.
    pub buckets: [u64; Self::BOUNDS.len() + 1],
    pub sum: Seconds,
}

impl Delays {
    pub const BOUNDS: [Seconds; 10] = [1, 2, 5, 10, 30, 60, 120, 300, 900, 3600];

    fn observe(&mut self, delay: Seconds) {
        self.buckets[Self::BOUNDS.partition_point(|&bound| bound < delay)] += 1;
        self.sum += delay;
    }
}

pub struct Fleet {
    pub(super) settings: Settings,
    pub(super) scopes: Vec<Scope>,
    /// Where the controller may run.
    pub(super) zones: Zones,
    /// `None` where nothing is saved.
    pub(super) shelf: Option<Shelf>,
    pub(super) attention: Attention,
    pub(super) reviewed: Option<Timestamp>,
    /// Attention has changed since that was last asked.
    pub(super) has_decided: bool,
    /// Those of the saved state whose scope has yet to be listed.
    pub(super) awaited: Vec<(Id, AllowedLabels)>,
    delays: Delays,
}

impl Fleet {
    /// Each scope is a set of watches with a watermark of its own: the cluster, or one namespace.
    pub fn new(settings: Settings, scopes: usize) -> Self {
        Self {
            settings,
            scopes: Vec::from_iter(std::iter::repeat_with(Scope::default).take(scopes)),
            zones: Zones::ANY,
            shelf: None,
            attention: Attention::default(),
            reviewed: None,
            has_decided: false,
            awaited: Vec::new(),
            delays: Delays::default(),
        }
    }

    /// Says which namespace each scope is.
    pub fn in_namespaces(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        for (scope, name) in self.scopes.iter_mut().zip(names) {
            scope.namespace = Some(name.as_ref().into());
        }
        self
    }

    /// None if the whole cluster is watched.
    pub fn namespaces(&self) -> impl Iterator<Item = &str> {
        self.scopes.iter().filter_map(|it| it.namespace.as_deref())
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn apply(&mut self, scope: usize, update: Update, now: Timestamp) {
        self.apply_and_tell(scope, update, now, |_, _| ());
    }

    /// `tell` takes each entry that the update gives rise to, in order.
    pub fn apply_and_tell(
        &mut self,
        scope: usize,
        update: Update,
        now: Timestamp,
        mut tell: impl FnMut(&CronJob, Entry),
    ) {
        let mut posting = Posting {
            moment: moment(&self.scopes[scope], &self.settings, self.zones, now),
            shelf: self.shelf.as_mut(),
            tell: &mut |cronjob, entry| {
                if let Entry::Delayed(delay) = entry {
                    self.delays.observe(delay);
                }
                tell(cronjob, entry);
            },
        };
        if self.scopes[scope].apply(update, &mut posting) {
            if self.scopes[scope].recount_votes() {
                self.zones = Votes::consensus(self.scopes.iter().map(|scope| &scope.votes));
                posting.moment.zones = self.zones;
            }
            self.scopes[scope].settle(&mut posting);
            // Once for each round of proofs.
            let first = self.scopes.iter().position(|it| it.slots.open);
            let is_listed = self.ready();
            if let Some(shelf) = self.shelf.as_mut().filter(|_| first == Some(scope)) {
                shelf.age_out(now, is_listed);
            }
        } else if self.reviewed.is_some() {
            return;
        }
        if self
            .reviewed
            .is_none_or(|at| (now - at).abs() >= REVIEW_EVERY)
        {
            self.review(now);
        }
    }

    /// Whether every first list is in.
    pub fn ready(&self) -> bool {
        (0..self.scopes.len()).all(|scope| self.scope_ready(scope))
    }

    /// Whether all is in that can be had: a namespace that cannot be read holds up no other.
    pub fn can_serve(&self) -> bool {
        self.has_a_view() && !self.scopes.iter().any(Scope::is_pending)
    }

    /// Whether the first lists of some scope are in.
    pub fn has_a_view(&self) -> bool {
        self.scopes.iter().any(|scope| scope.slots.open)
    }

    pub fn scope_ready(&self, scope: usize) -> bool {
        self.scopes[scope].slots.open
    }

    /// Every CronJob, by scope, namespace and name.
    pub fn cronjobs(&self, now: Timestamp) -> impl Iterator<Item = Judge<'_>> {
        self.scopes.iter().flat_map(move |scope| {
            let moment = moment(scope, &self.settings, self.zones, now);
            let slots = scope.slots.by_id.values();
            slots.filter_map(move |slot| scope.judge(slot, moment))
        })
    }

    pub fn verdicts(&self, now: Timestamp) -> Vec<Verdict> {
        let mut verdicts = Vec::with_capacity(self.objects(Resource::CronJobs));
        verdicts.extend(self.cronjobs(now).map(|cronjob| cronjob.verdict()));
        verdicts
    }

    pub fn cronjob(&self, id: &Id, now: Timestamp) -> Option<Judge<'_>> {
        self.scopes.iter().find_map(|scope| {
            let moment = moment(scope, &self.settings, self.zones, now);
            scope.judge(scope.slots.by_id.get(id)?, moment)
        })
    }

    /// What a proof of every view of a scope as of `until` would hold against its CronJobs.
    pub fn suspects(&self, scope: usize, until: Timestamp) -> Suspects {
        let scope = &self.scopes[scope];
        let current = moment(scope, &self.settings, self.zones, until);
        let later = Moment {
            watermark: until,
            ..current
        };
        let mut suspects = Suspects::default();
        for slot in scope.slots.by_id.values() {
            if let Some(judge) = scope.judge(slot, current) {
                suspects.examine(&judge, &judge.at(later));
            }
        }
        suspects
    }

    /// Whether a list may tell of this Job among [`crate::core::facts::Object::SameJobs`].
    pub fn holds_finished(&self, scope: usize, owner: &Id, job: &Job) -> bool {
        self.scopes[scope].slots.holds_finished(owner, job)
    }

    /// The oldest proof of a resource in any scope. `None` until every scope has listed it.
    pub fn proven(&self, resource: Resource) -> Option<Timestamp> {
        let proofs = (0..self.scopes.len()).map(|scope| self.scope_proven(scope, resource));
        proofs.min().flatten()
    }

    pub fn scope_proven(&self, scope: usize, resource: Resource) -> Option<Timestamp> {
        self.scopes[scope].proven(resource)
    }

    pub fn objects(&self, resource: Resource) -> usize {
        let counts = self.scopes.iter().map(|scope| scope.slots.count(resource));
        counts.sum()
    }

    pub fn delays(&self) -> &Delays {
        &self.delays
    }
}

pub(super) fn moment<'a>(
    scope: &Scope,
    settings: &'a Settings,
    zones: Zones,
    now: Timestamp,
) -> Moment<'a> {
    Moment {
        now,
        watermark: scope.watermark,
        settings,
        zones,
        sees_events: scope.proven(Resource::Events) >= Some(scope.watermark - FRESH_FOR),
    }
}
