//! What is held under one CronJob's name.

use std::sync::Arc;

use super::shelf::Shelf;
use crate::core::facts::CronJob;
use crate::core::health::Forecast;
use crate::core::ledger::{Evidence, Ledger, Moment, Retained};
use crate::core::record::Entry;
use crate::core::time::Timestamp;

/// The moment of an update, and who takes the entries that it gives rise to.
pub struct Posting<'a> {
    pub moment: Moment<'a>,
    pub shelf: Option<&'a mut Shelf>,
    pub tell: &'a mut dyn FnMut(&CronJob, Entry),
}

impl Posting<'_> {
    fn collect(&mut self, ledger: &mut Ledger) {
        for entry in std::mem::take(&mut ledger.outbox) {
            (self.tell)(ledger.cronjob(), entry);
        }
    }
}

pub enum Slot {
    /// For its CronJob, or for the first lists of the other resources.
    Waiting(Option<Arc<CronJob>>, Box<Evidence>),
    Open(Box<(Ledger, Forecast)>),
}

impl Default for Slot {
    fn default() -> Self {
        Self::Waiting(None, Box::default())
    }
}

impl Slot {
    /// Unless it is deleted or yet to be seen.
    pub fn cronjob(&self) -> Option<&Arc<CronJob>> {
        match self {
            Self::Waiting(cronjob, _) => cronjob.as_ref(),
            Self::Open(open) => open.0.specs.deleted.is_none().then(|| open.0.cronjob()),
        }
    }

    pub fn ledger(&self) -> Option<&Ledger> {
        match self {
            Self::Waiting(..) => None,
            Self::Open(open) => Some(&open.0),
        }
    }

    pub fn evidence(&self) -> &Evidence {
        match self {
            Self::Waiting(_, evidence) => evidence,
            Self::Open(open) => &open.0.evidence,
        }
    }

    pub fn evidence_mut(&mut self) -> &mut Evidence {
        match self {
            Self::Waiting(_, evidence) => evidence,
            Self::Open(open) => &mut open.0.evidence,
        }
    }

    /// Does nothing unless a CronJob is waiting.
    pub fn open(&mut self, seen: Timestamp, counting_since: Timestamp, posting: &mut Posting) {
        if let Self::Waiting(Some(cronjob), evidence) = self {
            let (cronjob, evidence) = (Arc::clone(cronjob), std::mem::take(&mut **evidence));
            let (shelf, moment) = (posting.shelf.as_mut(), posting.moment);
            let mut ledger = match shelf.and_then(|shelf| shelf.0.remove(&cronjob.id)) {
                Some(kept) => {
                    Ledger::resume(*kept, cronjob, evidence, seen, counting_since, moment)
                }
                None => Ledger::open(cronjob, evidence, seen, counting_since, moment),
            };
            // Left for later, the entries of a whole fleet would take half as much memory again.
            posting.collect(&mut ledger);
            *self = Self::Open(Box::new((ledger, Forecast::default())));
        }
    }

    /// Takes the ledger of a CronJob that is gone.
    pub fn restore(&mut self, mut ledger: Ledger, posting: &mut Posting) {
        ledger.evidence = std::mem::take(self.evidence_mut());
        *self = Self::Open(Box::new((ledger, Forecast::default())));
        self.book(posting, Ledger::advance);
    }

    /// Returns whether its own ledger knows something that must be saved over `kept`.
    pub fn recall(&mut self, kept: Retained, posting: &mut Posting) -> bool {
        let mut knows_more = false;
        self.book(posting, |ledger, moment| {
            let is_longer = kept.record.archive.began < ledger.record.archive.began;
            if is_longer && ledger.specs.deleted.is_none() {
                // The state could not be read in time, or another replica has kept it for longer.
                let (own, counters) = (
                    ledger.retained(moment.watermark),
                    ledger.record.counters.clone(),
                );
                let (cronjob, evidence) = (
                    Arc::clone(ledger.cronjob()),
                    std::mem::take(&mut ledger.evidence),
                );
                *ledger = Ledger::resume(
                    kept,
                    cronjob,
                    evidence,
                    moment.now,
                    moment.watermark,
                    moment,
                );
                ledger.advance(moment);
                ledger.absorb(&own);
                ledger.record.counters = counters;
            } else {
                knows_more = ledger.absorb(&kept);
            }
        });
        knows_more
    }

    /// Forgets the CronJob, and shelves its record.
    pub fn close(&mut self, posting: &mut Posting) {
        if let (Some(ledger), Some(shelf)) = (self.ledger(), &mut posting.shelf) {
            shelf.put(ledger.retained(posting.moment.watermark));
        }
        *self = Self::Waiting(None, Box::new(std::mem::take(self.evidence_mut())));
    }

    /// The one way to change a ledger, so that no entry is left in it and its forecast is current.
    pub fn book(&mut self, posting: &mut Posting, change: impl FnOnce(&mut Ledger, Moment)) {
        if let Self::Open(open) = self {
            let (ledger, forecast) = &mut **open;
            let before = Arc::as_ptr(ledger.cronjob());
            change(ledger, posting.moment);
            let has_news = !ledger.outbox.is_empty() || before != Arc::as_ptr(ledger.cronjob());
            forecast.refresh(ledger, has_news, posting.moment);
            posting.collect(ledger);
        }
    }
}
