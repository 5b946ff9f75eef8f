//! The fleet's attention: its reviews, and what of it is saved and taken back.

use super::door::{Fleet, moment};
use super::scope::Scope;
use super::slot::Posting;
use crate::core::annotations::Importance;
use crate::core::attention::{Attention, Decisions, Survey};
use crate::core::facts::{AllowedLabels, CronJob, Id};
use crate::core::ledger::Ledger;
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
    /// The view of part of the fleet would split its incidents, so the first waits for all.
    pub(super) fn review(&mut self, now: Timestamp) {
        if !self.can_serve() {
            return;
        }
        self.mourn(now);
        let mut attention = std::mem::take(&mut self.attention);
        let mut survey = Survey {
            as_of: self
                .scopes
                .iter()
                .map(|it| it.watermark)
                .fold(0, Timestamp::max),
            ..Survey::default()
        };
        self.cronjobs(now).for_each(|it| it.add_to(&mut survey));
        self.has_decided |= attention.review(survey);
        (self.attention, self.reviewed) = (attention, Some(now));
    }

    /// Opens a ledger for each CronJob of high importance that the saved state has and the cluster lacks.
    fn mourn(&mut self, now: Timestamp) {
        for (id, labels) in std::mem::take(&mut self.awaited) {
            let covers =
                |it: &&mut Scope| it.namespace.as_ref().is_none_or(|it| *it == id.namespace);
            let Some(scope) = self.scopes.iter_mut().find(covers) else {
                continue;
            };
            if !scope.slots.open {
                self.awaited.push((id, labels));
            } else if let Some(kept) = self.shelf.as_mut().and_then(|it| it.0.remove(&id)) {
                let mut stand_in = CronJob {
                    id: id.clone(),
                    labels,
                    ..CronJob::default()
                };
                stand_in.annotations.importance = Some(Importance::High);
                let mut posting = Posting {
                    moment: moment(scope, &self.settings, self.zones, now),
                    shelf: None,
                    tell: &mut |_, _| (),
                };
                if let Some(ledger) = Ledger::of_deleted(*kept, stand_in, posting.moment) {
                    scope.slots.slot(id).1.restore(ledger, &mut posting);
                }
            }
        }
    }

    pub fn attention(&self) -> &Attention {
        &self.attention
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
}
