//! The weeks before those that `--demo` plays, made up as entries: playing them would take seconds.

use std::iter::successors;

use super::manifest::Manifest;
use crate::core::fleet::Retained;
use crate::core::reasons::{FailReason, MissReason, RunResult};
use crate::core::record::{Ending, Entry, Fate, Occurrence, ROWS_KEPT, Record};
use crate::core::schedule::{Schedule, Zone};
use crate::core::time::{DAY, HOUR, Timestamp};

const REASONS: [FailReason; 3] = [
    FailReason::BackoffLimitExceeded,
    FailReason::Evicted,
    FailReason::OomKilled,
];

/// Five weeks with a few failures, and a day on which the controller was down for three hours.
pub(super) fn record(
    Manifest { spec, work }: &Manifest,
    until: Timestamp,
    random: &mut fastrand::Rng,
) -> Retained {
    let mut record = Record::default();
    record.archive.began = (until / DAY - 35) * DAY;
    let outage = (until / DAY - 12) * DAY..(until / DAY - 12) * DAY + 3 * HOUR;
    let schedule = Schedule::parse(&spec.schedule, spec.time_zone.as_deref(), &Zone::utc());
    let next = |&after: &Timestamp| {
        schedule
            .as_ref()
            .ok()?
            .next(after)
            .filter(|&at| at <= until)
    };
    let mut before = record.archive.began - DAY;
    for at in successors(next(&(record.archive.began - 1)), next) {
        let gap = at - std::mem::replace(&mut before, at);
        let (missed, counted) = (outage.contains(&at), false);
        let fate = if missed {
            Fate::Missed(MissReason::NotAttempted)
        } else {
            Fate::Started
        };
        record.take(&Entry::Settled { at, fate, counted });
        if !missed {
            let fail_reason = random
                .choice(REASONS)
                .filter(|_| random.i64(..).rem_euclid(15 * DAY) < gap);
            let end = at + work.waits + work.takes + random.i64(-work.spread..=work.spread);
            let row = Occurrence::new(at, fate);
            let run = Occurrence {
                result: Some(fail_reason.map_or(RunResult::Succeeded, |_| RunResult::Failed)),
                fail_reason,
                job_created: row.offset(Some(at)),
                pod_running: row.offset(Some(at + work.waits)),
                ended: row.offset(Some(end)),
                ..row
            };
            record.take(&Entry::Ended(Ending {
                run,
                job: None,
                at: end,
                length: None,
                counted,
            }));
        }
        // Each trim packs the archive anew.
        if record.history.rows().len() > 5 * ROWS_KEPT {
            record.trim(at);
        }
    }
    record.trim(until);
    Retained {
        id: spec.id.clone(),
        as_of: until,
        record,
        ..Retained::default()
    }
}
