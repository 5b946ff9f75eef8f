//! The fleet's records: what is saved, what is taken back, and what a report reads.

use super::door::{Fleet, moment};
use super::slot::{Posting, Slot};
use crate::core::facts::{CronJob, Id};
use crate::core::ledger::Retained;
use crate::core::record::Record;
use crate::core::time::Timestamp;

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
