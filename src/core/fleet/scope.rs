//! One set of watches, on the cluster or on a namespace, and its watermark.

use compact_str::CompactString;
use strum::VariantArray;

use super::routing::Slots;
use super::slot::{Posting, Slot};
use super::update::Update;
use crate::core::controller_zone::Votes;
use crate::core::facts::Resource;
use crate::core::health::Judge;
use crate::core::ledger::{Ledger, Moment};
use crate::core::time::{MINUTE, Seconds, Timestamp};

/// A proof this far behind the watermark means that the cluster's clock was set back.
const CLOCK_STEP: Seconds = 60;
/// With a watermark this old, memory cannot wait for it to move.
const LONG_BLIND: Seconds = 1800;

#[derive(Clone, Copy, Default)]
struct View {
    /// The last instant at which it was proven current.
    proven: Option<Timestamp>,
    /// Nobody waits for its first list.
    unavailable: bool,
}

#[derive(Default)]
pub struct Scope {
    /// `None` is the whole cluster.
    pub namespace: Option<CompactString>,
    pub slots: Slots,
    pub votes: Votes,
    views: [View; Resource::VARIANTS.len()],
    /// The last instant at which both the CronJob and the Job view were proven current.
    pub watermark: Timestamp,
    backlog_limited: Timestamp,
}

impl Scope {
    pub fn proven(&self, resource: Resource) -> Option<Timestamp> {
        self.views[resource as usize].proven
    }

    /// Whether it waits for a first list that is not known to fail.
    pub fn is_pending(&self) -> bool {
        let required = [Resource::CronJobs, Resource::Jobs];
        !self.slots.open
            && !required
                .iter()
                .any(|&it| self.views[it as usize].unavailable)
    }

    fn book_all(&mut self, posting: &mut Posting, change: impl Fn(&mut Ledger, Moment)) {
        for slot in self.slots.by_id.values_mut() {
            slot.book(posting, &change);
        }
    }

    /// Returns whether the watermark moved.
    pub fn apply(&mut self, update: Update, posting: &mut Posting) -> bool {
        match update {
            Update::Changed(object) => self.slots.change(object, false, posting),
            Update::Deleted(object) => self.slots.delete(object, posting),
            Update::Proven(resource, as_of) => self.views[resource as usize].proven = Some(as_of),
            Update::Unavailable(resource) => self.views[resource as usize].unavailable = true,
            Update::Listed(resource, objects, as_of) => {
                let last_proof = self.views[resource as usize].proven.replace(as_of);
                if !resource.is_optional() {
                    self.book_all(posting, |ledger, moment| ledger.relisted(as_of, moment));
                }
                (self.slots).replace(resource, objects, last_proof.unwrap_or(as_of), posting);
            }
        }
        // Changes may go on coming while nothing is proven.
        let now = posting.moment.now;
        if now - self.watermark > LONG_BLIND && (now - self.backlog_limited).abs() >= MINUTE {
            self.backlog_limited = now;
            self.slots.limit_backlog(posting);
        }
        self.move_watermark(posting)
    }

    /// Moves the watermark to the newest proof, opening the ledgers if this is the first.
    fn move_watermark(&mut self, posting: &mut Posting) -> bool {
        // Without the optional resources, a restart would change the verdicts for a moment.
        let is_complete = (self.views.iter()).all(|view| view.proven.is_some() || view.unavailable);
        let proven = self
            .proven(Resource::CronJobs)
            .min(self.proven(Resource::Jobs));
        let moves = |at: &Timestamp| !(self.watermark - CLOCK_STEP..=self.watermark).contains(at);
        let Some(proven) = proven.filter(|at| is_complete && (moves(at) || !self.slots.open))
        else {
            return false;
        };
        let before = std::mem::replace(&mut self.watermark, proven);
        posting.moment.watermark = proven;
        if !std::mem::replace(&mut self.slots.open, true) {
            for slot in self.slots.by_id.values_mut() {
                slot.open(proven, posting.moment.now, posting);
            }
        } else if proven < before {
            self.book_all(posting, Ledger::rewind);
        }
        true
    }

    /// Returns whether they changed.
    pub fn recount_votes(&mut self) -> bool {
        let mut votes = Votes::default();
        let ledgers = self.slots.by_id.values().filter_map(Slot::ledger);
        ledgers.for_each(|ledger| votes.add(&ledger.zone));
        std::mem::replace(&mut self.votes, votes) != self.votes
    }

    pub fn settle(&mut self, posting: &mut Posting) {
        self.book_all(posting, Ledger::advance);
        self.slots.sweep(posting);
    }

    /// `None` for a CronJob that is not yet known, or whose deletion is no problem.
    pub fn judge<'a>(&self, slot: &'a Slot, moment: Moment<'a>) -> Option<Judge<'a>> {
        let Slot::Open(open) = slot else {
            return None;
        };
        let pods_proven = self.proven(Resource::Pods);
        (slot.cronjob().is_some() || open.0.is_mourned(self.watermark))
            .then(|| Judge::new(&open.0, &open.1, moment, pods_proven))
    }
}
