//! The fleet's records: what is saved, what is taken back, and what a report reads.

use super::door::{Fleet, moment};
use super::slot::{Posting, Slot};
use crate::core::attention::Decisions;
use crate::core::facts::{AllowedLabels, CronJob, Id};
use crate::core::ledger::Retained;
use crate::core::record::Record;
use crate::core::time::Timestamp;

/// What is saved of the fleet as a whole.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outlook {
    pub decisions: Decisions,
    /// The CronJobs whose deletion is a problem.
    pub vital: Vec<(Id, AllowedLabels)>,
    /// The writer's [`crate::core::policy::Settings::filter`].
    pub filter: String,
}

impl Fleet {
    /// From now on the records of deleted CronJobs are kept too.
    pub fn keep_records(&mut self) {
        self.shelf.get_or_insert_default();
    }

    /// Takes a saved record, before or after its CronJob is listed. Returns whether the fleet
    /// knows something that must be saved over it.
    pub fn recall(&mut self, kept: Retained, now: Timestamp) -> bool {
        let shelf = self.shelf.get_or_insert_default();
        for scope in &mut self.scopes {
            let moment = moment(scope, &self.settings, self.zones, now);
            if let Some(slot @ Slot::Open(_)) = scope.slots.by_id.get_mut(&kept.id) {
                let (shelf, tell) = (Some(shelf), &mut |_: &CronJob, _| ());
                return slot.recall(
                    kept,
                    &mut Posting {
                        moment,
                        shelf,
                        tell,
                    },
                );
            }
        }
        shelf.put(kept);
        false
    }

    /// `None` before there is any.
    pub fn outlook(&self) -> Option<Outlook> {
        let slots = self
            .scopes
            .iter()
            .flat_map(|scope| scope.slots.by_id.values());
        let cronjobs = slots.filter_map(|slot| Some(slot.ledger()?.cronjob()));
        let vital = cronjobs.filter(|it| it.is_vital());
        let vital = vital.map(|it| (it.id.clone(), it.labels.clone()));
        Some(Outlook {
            decisions: self.attention.decisions()?,
            vital: vital.chain(self.awaited.iter().cloned()).collect(),
            filter: self.settings.filter.clone(),
        })
    }

    /// Takes a saved outlook, after the records that were saved with it.
    pub fn recall_outlook(&mut self, kept: Outlook, now: Timestamp) {
        if self.attention.recall(kept.decisions) {
            // What another filter leaves out has not been deleted.
            if ["", &*kept.filter].contains(&&*self.settings.filter) {
                self.awaited = kept.vital;
            }
            self.review(now);
        }
    }

    /// Whether attention has changed since this was last asked.
    pub fn take_decided(&mut self) -> bool {
        std::mem::take(&mut self.has_decided)
    }

    /// A copy of what is worth keeping of the chosen CronJobs.
    pub fn retained(&self, is_chosen: impl Fn(&Id) -> bool) -> Vec<Retained> {
        let mut all = Vec::new();
        for scope in &self.scopes {
            let slots = scope.slots.by_id.iter().filter(|(id, _)| is_chosen(id));
            all.extend(
                slots.filter_map(|(_, slot)| Some(slot.ledger()?.retained(scope.watermark))),
            );
        }
        all.extend(self.shelved().filter(|it| is_chosen(&it.id)).cloned());
        all
    }

    /// Each record, with its CronJob unless that is gone.
    pub fn records(&self) -> impl Iterator<Item = (&Id, &Record, Option<&CronJob>)> {
        let slots = self.scopes.iter().flat_map(|scope| &scope.slots.by_id);
        let open = slots.filter_map(|(id, slot)| {
            Some((
                &**id,
                &slot.ledger()?.record,
                slot.cronjob().map(|it| &**it),
            ))
        });
        open.chain(self.shelved().map(|kept| (&kept.id, &kept.record, None)))
    }

    fn shelved(&self) -> impl Iterator<Item = &Retained> {
        (self.shelf.iter().flat_map(|shelf| shelf.0.values())).map(Box::as_ref)
    }
}
