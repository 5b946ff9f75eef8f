//! All that a ledger holds.

use std::ops::Range;
use std::sync::Arc;

use super::evidence::Evidence;
use super::spec::Spec;
use crate::core::controller_zone::{ZoneEvidence, Zones};
use crate::core::facts::CronJob;
use crate::core::policy::{Policy, Settings};
use crate::core::record::{Entry, Record};
use crate::core::schedule::Zone;
use crate::core::time::{DAY, Timestamp};

/// The two clocks of the core, and what holds for every CronJob.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub now: Timestamp,
    /// The last instant at which both the CronJob and the Job view were proven current.
    pub watermark: Timestamp,
    pub settings: &'a Settings,
    /// Where the controller may run, by the starts of all CronJobs.
    pub zones: Zones,
    /// Events can be read, so that the lack of one tells something.
    pub sees_events: bool,
}

impl<'a> Moment<'a> {
    /// The zone that a schedule without one of its own is read in.
    pub(super) fn reading(self, zone: &ZoneEvidence) -> &'a Zone {
        let given = self.settings.controller_zone.as_ref();
        given.unwrap_or_else(|| zone.plausible.likeliest())
    }
}

#[derive(Debug)]
pub struct Ledger {
    pub specs: Specs,
    pub(super) coverage: Coverage,
    pub evidence: Evidence,
    pub zone: ZoneEvidence,
    /// The fold of every entry so far.
    pub record: Record,
    /// The entries that nobody has collected yet.
    pub outbox: Vec<Entry>,
}

/// Which schedule held when.
#[derive(Debug)]
pub struct Specs {
    /// The creation of the first CronJob of this name.
    pub born: Timestamp,
    /// Those with a tick that has yet to settle, oldest first.
    pub(super) past: Vec<Spec>,
    pub current: Spec,
    pub deleted: Option<Timestamp>,
}

/// When the exporter was watching.
#[derive(Debug)]
pub(super) struct Coverage {
    /// The last spell that only a list has made up for.
    pub blind: Range<Timestamp>,
    /// A tick that closed by then is not counted, and its Job may have gone in any way.
    pub counting_since: Timestamp,
    /// Runs that the spell hid are looked for once the watermark has reached this.
    pub verify_at: Option<Timestamp>,
}

impl Specs {
    pub(super) fn all(&self) -> impl Iterator<Item = &Spec> {
        self.past.iter().chain([&self.current])
    }

    pub(super) fn nth(&self, nth: usize) -> &Spec {
        self.past.get(nth).unwrap_or(&self.current)
    }

    pub(super) fn nth_mut(&mut self, nth: usize) -> &mut Spec {
        self.past.get_mut(nth).unwrap_or(&mut self.current)
    }

    /// The oldest tick that has yet to settle.
    pub(super) fn unsettled_from(&self) -> Timestamp {
        let pending = self.all().filter_map(Spec::pending);
        pending.min().unwrap_or(Timestamp::MAX)
    }
}

impl Ledger {
    /// As last seen, also after its deletion.
    pub fn cronjob(&self) -> &Arc<CronJob> {
        &self.specs.current.cronjob
    }

    pub fn policy(&self, moment: Moment) -> Policy {
        Policy::resolve(&self.cronjob().annotations, moment.settings)
    }

    /// Whether it is deleted, and that is still a problem.
    pub fn is_mourned(&self, as_of: Timestamp) -> bool {
        self.specs.deleted.is_some_and(|at| as_of < at + DAY) && self.cronjob().is_vital()
    }

    pub(super) fn post(&mut self, entry: Entry) {
        self.record.take(&entry);
        self.outbox.push(entry);
    }

    /// A watch was broken from the watermark until `at`.
    pub fn relisted(&mut self, at: Timestamp, moment: Moment) {
        let Coverage { blind, .. } = &mut self.coverage;
        if self.specs.unsettled_from() >= blind.end {
            blind.start = moment.watermark + 1;
        }
        blind.end = at.max(blind.end);
        // While the list was under way, the status may have shown a start that it lacks.
        self.coverage.verify_at = Some(at.max(moment.now + 1));
    }
}
