//! What is worth keeping of a ledger when the process ends, and how another carries on from it.

use std::sync::Arc;

use compact_str::CompactString;

use super::evidence::Evidence;
use super::spec::{Edit, EditKind, Spec};
use super::state::{Coverage, Ledger, Moment, Specs};
use crate::core::controller_zone::ZoneEvidence;
use crate::core::facts::{CronJob, EventReason, Id, Uid};
use crate::core::record::{Ending, Entry, Fate, Occurrence, Outcome, Record};
use crate::core::time::{SLACK, Seconds, Timestamp};

/// A CronJob that is created again within this time carries on its ledger.
pub const REBIRTH_WINDOW: Seconds = 3600;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Retained {
    pub id: Id,
    /// The watermark.
    pub as_of: Timestamp,
    pub born: Timestamp,
    pub deleted: Option<Timestamp>,
    /// These five are the CronJob's own. Its creation tells it from a namesake.
    pub created: Timestamp,
    pub generation: i64,
    pub timing_written: Option<Timestamp>,
    pub last_schedule: Option<Timestamp>,
    pub last_success: Option<Timestamp>,
    /// The current one is the last.
    pub specs: Vec<RetainedSpec>,
    /// The names of the zones that fit its starts, where those are certain.
    pub zones: Vec<String>,
    pub events: Vec<(EventReason, Timestamp)>,
    pub refused_since: Option<Timestamp>,
    pub record: Record,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RetainedSpec {
    pub schedule: CompactString,
    pub time_zone: Option<CompactString>,
    pub suspend: bool,
    pub starting_deadline: Option<Seconds>,
    pub since: Timestamp,
    pub cursor: Timestamp,
    pub end: Option<Edit>,
}

impl Ledger {
    pub fn retained(&self, as_of: Timestamp) -> Retained {
        let cronjob = self.cronjob();
        let spec = |spec: &Spec| RetainedSpec {
            schedule: spec.cronjob.schedule.clone(),
            time_zone: spec.cronjob.time_zone.clone(),
            suspend: spec.cronjob.suspend,
            starting_deadline: spec.cronjob.starting_deadline,
            since: spec.since,
            cursor: spec.cursor,
            end: spec.end,
        };
        Retained {
            id: cronjob.id.clone(),
            as_of,
            born: self.specs.born,
            deleted: self.specs.deleted,
            created: cronjob.created,
            generation: cronjob.generation,
            timing_written: cronjob.timing_written,
            last_schedule: cronjob.last_schedule,
            last_success: cronjob.last_success,
            specs: self.specs.all().map(spec).collect(),
            zones: self.zone.names(),
            events: self.evidence.events.clone(),
            refused_since: self.evidence.refused_since,
            record: Record {
                counters: Default::default(),
                ..self.record.clone()
            },
        }
    }

    /// As [`Self::open`], taking the time since `kept` for a blind spell.
    pub fn resume(
        kept: Retained,
        cronjob: Arc<CronJob>,
        mut evidence: Evidence,
        seen: Timestamp,
        counting_since: Timestamp,
        moment: Moment,
    ) -> Self {
        let zone = ZoneEvidence::of_names(&kept.zones, moment.zones);
        let mut past = kept.specs_for(&cronjob, &zone, moment);
        let Some(current) = past.pop().filter(|spec| kept.carries_on(spec, &cronjob)) else {
            let mut ledger = Self::open(cronjob, evidence, seen, counting_since, moment);
            ledger.record.archive = kept.record.close().pack();
            return ledger;
        };
        evidence.recall(&kept.events, kept.refused_since);
        let watermark = kept.as_of.min(seen);
        let mut ledger = Self::assemble(kept, past, current, zone, seen);
        ledger.update(
            cronjob,
            true,
            Moment {
                watermark,
                ..moment
            },
        );
        // A Job that has just been deleted may yet be followed by the one that replaces it.
        let open = ledger
            .record
            .history
            .rows()
            .iter()
            .filter(|row| row.outcome().is_none());
        let deletions = open.filter_map(|row| Some(row.time(row.ended)? + SLACK));
        ledger.coverage.verify_at = Some(deletions.fold(seen, Timestamp::max));
        ledger.coverage.counting_since = counting_since;
        ledger.coverage.blind.end = ledger.coverage.blind.end.max(seen);
        ledger.record.counters = Default::default();
        ledger.evidence = evidence;
        ledger.book_runs_anew(counting_since, moment);
        ledger
    }

    /// For a CronJob that no longer exists, of which `stand_in` tells what the record does not.
    pub fn of_deleted(kept: Retained, stand_in: CronJob, moment: Moment) -> Option<Self> {
        let zone = ZoneEvidence::of_names(&kept.zones, moment.zones);
        let mut past = kept.specs_for(&stand_in, &zone, moment);
        let mut current = past.pop()?;
        current.end_at(kept.as_of, kept.as_of, EditKind::Withdraws);
        // It went at some time since, and an old record must not make that news for ever.
        let unseen = moment.watermark.min(kept.as_of + REBIRTH_WINDOW);
        let mut ledger = Self::assemble(kept, past, current, zone, moment.watermark);
        ledger.specs.deleted.get_or_insert(unseen);
        Some(ledger)
    }

    fn assemble(
        kept: Retained,
        past: Vec<Spec>,
        current: Spec,
        zone: ZoneEvidence,
        seen: Timestamp,
    ) -> Self {
        Self {
            specs: Specs {
                born: kept.born,
                past,
                current,
                deleted: kept.deleted,
            },
            coverage: Coverage {
                blind: kept.as_of.min(seen) + 1..seen,
                counting_since: seen,
                verify_at: Some(seen),
            },
            evidence: Evidence::default(),
            zone,
            record: kept.record,
            outbox: Vec::new(),
        }
    }

    /// Takes from another replica's record the rows that it knows better. Returns whether this
    /// one knows of trouble, or of an edit, that the other lacks.
    pub fn absorb(&mut self, other: &Retained) -> bool {
        let theirs = &other.record.history;
        for &row in theirs.rows() {
            let history = &self.record.history;
            let is_gap = !history.has_forgotten(row.at) && row.at < self.specs.unsettled_from();
            let own = history.find(&row);
            if own.map_or(is_gap && row.outcome().is_some(), |own| {
                row.tells_more_than(own) && !history.has_forgotten(row.at)
            }) {
                self.adopt(row, own.map(|own| own.fate));
            }
        }
        let is_news = |row: &Occurrence| match theirs.find(row) {
            Some(known) if known.outcome().is_some() => row.tells_more_than(known),
            _ => !theirs.has_forgotten(row.at) && row.outcome().is_some_and(Outcome::is_trouble),
        };
        let deleted = self.specs.deleted.is_some() && other.deleted.is_none();
        let edited =
            (self.cronjob().created, self.cronjob().generation) > (other.created, other.generation);
        deleted || edited || self.record.history.rows().iter().any(is_news)
    }

    fn adopt(&mut self, run: Occurrence, own_fate: Option<Fate>) {
        let (at, fate, counted) = (run.at, run.fate, false);
        if own_fate != Some(fate) {
            self.post(Entry::Settled { at, fate, counted });
        }
        if run.result.is_some() {
            let (at, job, length) = (run.time(run.ended).unwrap_or(at), None, None);
            self.post(Entry::Ended(Ending {
                run,
                job,
                at,
                length,
                counted,
            }));
        }
    }
}

impl Retained {
    fn specs_for(&self, now: &CronJob, zone: &ZoneEvidence, moment: Moment) -> Vec<Spec> {
        let spec = |kept: &RetainedSpec| {
            let then = CronJob {
                uid: if self.created == now.created {
                    now.uid
                } else {
                    Uid(!now.uid.0)
                },
                created: self.created,
                generation: self.generation,
                timing_written: self.timing_written,
                last_schedule: self.last_schedule,
                last_success: self.last_success,
                schedule: kept.schedule.clone(),
                time_zone: kept.time_zone.clone(),
                suspend: kept.suspend,
                starting_deadline: kept.starting_deadline,
                ..now.clone()
            };
            let mut spec = Spec::new(
                Arc::new(then),
                moment.reading(zone),
                kept.since,
                kept.cursor,
            );
            spec.move_to(kept.cursor);
            spec.end = kept.end;
            spec
        };
        self.specs.iter().map(spec).collect()
    }

    /// A namesake takes over the problems too, unless a success may have gone with the old one unseen.
    fn carries_on(&self, last: &Spec, cronjob: &CronJob) -> bool {
        let is_idle = || {
            self.record
                .history
                .rows()
                .iter()
                .all(|row| row.outcome().is_some())
        };
        match self.deleted {
            _ if self.created >= cronjob.created => self.created == cronjob.created,
            Some(deleted) => cronjob.created - deleted <= REBIRTH_WINDOW,
            None => is_idle() && last.next.is_none_or(|tick| tick > cronjob.created),
        }
    }
}
