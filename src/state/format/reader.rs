//! Turns format 1 into the core's records.

use compact_str::CompactString;

use super::span::{bounded, length};
use super::v1::{SavedCronJob, SavedExceptions, SavedRow, SavedSpec, SavedTallies, Span, Word};
use crate::core::facts::Id;
use crate::core::fleet::{ALWAYS, Edit, Retained, RetainedSpec};
use crate::core::reasons::FailReason;
use crate::core::record::archive::{Archive, Exception, Tally};
use crate::core::record::{
    Failure, Fate, History, Lengths, Missed, Occurrence, Outcome, Outcomes, Record,
};
use crate::core::time::DAY;

/// Each method gives `None` for what no writer writes.
pub struct Reader<'a> {
    pub words: &'a [CompactString],
}

impl Reader<'_> {
    pub fn word(&self, word: Word) -> Option<&str> {
        self.words.get(word as usize).map(CompactString::as_str)
    }

    pub fn parse<T: std::str::FromStr>(&self, word: Word) -> Option<T> {
        self.word(word)?.parse().ok()
    }

    pub fn cronjob(&self, saved: SavedCronJob) -> Option<Retained> {
        let (as_of, created) = (bounded(saved.as_of), bounded(saved.created));
        let at = |when: Span| as_of + length(when);
        let day = |ago: i32| {
            ((as_of / DAY) as i32)
                .wrapping_sub(ago)
                .clamp(-(1 << 24), 1 << 24)
        };
        let spec = |spec: SavedSpec| {
            let edit = |(earliest, latest, kind)| {
                Some(Edit {
                    earliest: at(earliest),
                    latest: at(latest),
                    kind: self.parse(kind)?,
                })
            };
            Some(RetainedSpec {
                schedule: spec.schedule,
                time_zone: if_any(spec.time_zone, |name| Some(self.word(name)?.into()))?,
                suspend: spec.suspend,
                starting_deadline: spec.starting_deadline,
                since: spec.since.map_or(ALWAYS, at),
                cursor: at(spec.cursor),
                end: if_any(spec.end, edit)?,
            })
        };
        let [seen, manual, reported, too_short] = saved.successes.map(|when| when.map(at));
        let failure = |(tick, end, reason, job)| {
            let reason = FailReason::named(self.word(reason)?)?;
            Some(Box::new(Failure {
                tick: at(tick),
                at: at(end),
                reason,
                job,
            }))
        };
        let missed = |(count, oldest, newest, reason): (u32, _, _, _)| {
            Some(Missed {
                count: count.min(u16::MAX.into()),
                oldest: at(oldest),
                newest: at(newest),
                reason: self.parse(reason)?,
            })
        };
        let record = Record {
            archive: Archive {
                began: bounded(saved.began),
                days: read_tallies(saved.days)?,
                months: read_tallies(saved.months)?,
                exceptions: self.exceptions(&saved.exceptions)?,
                is_unbroken: saved.exceptions.is_unbroken,
                cut: saved.exceptions.cut.map(at),
            }
            .pack(),
            history: History {
                rows: self.rows(&saved.rows)?,
                forgotten: saved.archived_until.map(at),
            },
            counters: Default::default(),
            outcomes: Outcomes {
                seen,
                manual,
                reported,
                too_short,
                failure: if_any(saved.failure, failure)?,
                failures: saved.failures.min(1 << 30),
                unknown: saved.unknown.min(1 << 30),
            },
            lengths: Lengths {
                works: std::array::from_fn(|nth| saved.works.get(nth).copied().unwrap_or(0)),
                waits: std::array::from_fn(|nth| saved.waits.get(nth).copied().unwrap_or(0)),
                peaks: Vec::from_iter(saved.peaks.iter().map(|&(ago, work)| (day(ago), work))),
                jumped: saved.jumped.map(day),
            },
            missed: if_any(saved.missed, missed)?,
            last_finished: (saved.last_finished).map(|(end, duration)| (at(end), duration)),
            owed_before: saved.owed.map(at),
        };
        Some(Retained {
            id: Id {
                namespace: self.word(saved.namespace)?.into(),
                name: saved.name,
            },
            as_of,
            born: created + length(saved.born),
            deleted: saved.deleted.map(at),
            created,
            generation: saved.generation,
            timing_written: saved.timing_written.map(|after| created + length(after)),
            last_schedule: saved.last_schedule.map(at),
            last_success: saved.last_success.map(at),
            specs: exactly(saved.specs.into_iter().map(spec))?,
            zones: exactly(
                saved
                    .zones
                    .iter()
                    .map(|&name| Some(self.word(name).filter(|it| it.len() < 64)?.into())),
            )?,
            events: exactly(
                saved
                    .events
                    .iter()
                    .map(|&(reason, when)| Some((self.parse(reason)?, at(when)))),
            )?,
            refused_since: saved.refused_since.map(at),
            record,
        })
    }

    fn rows(&self, rows: &[SavedRow]) -> Option<Vec<Occurrence>> {
        let mut at = 0;
        let row = |saved: &SavedRow| {
            at = bounded(at + length(saved.after));
            let mut words = self.word(saved.kind)?.split(' ');
            let (fate, result, reason) = (words.next()?, words.next()?, words.next()?);
            let fate = match fate {
                "started" => Fate::Started,
                "missed" => Fate::Missed(reason.parse().ok()?),
                "suspended" => Fate::Suspended,
                "unknown" => Fate::Unknown,
                "manual" => Fate::Manual,
                _ => return None,
            };
            let row = Occurrence::new(at, fate);
            let time = |stage: u32| (stage > 0).then(|| at + i64::from(stage) - 1);
            let [startable, job_created, pod_running, ended] =
                saved.stages.map(|it| row.offset(time(it)));
            let result = result.parse().ok();
            let fail_reason = result.and_then(|_| FailReason::named(reason));
            let overran = saved.overran;
            Some(Occurrence {
                result,
                fail_reason,
                overran,
                startable,
                job_created,
                pod_running,
                ended,
                ..row
            })
        };
        exactly(rows.iter().map(row)).filter(|rows| rows.is_sorted_by_key(|row| row.at))
    }

    fn exceptions(&self, saved: &SavedExceptions) -> Option<Vec<Exception>> {
        let (mut last, mut lengths) = (0, saved.lengths.iter());
        let exception = |(nth, &after): (usize, &Span)| {
            let count = *saved.counts.get(nth)?;
            let first = u32::try_from(i64::from(last) + length(after)).ok()?;
            let long = if count > 1 {
                length(*lengths.next()?)
            } else {
                0
            };
            last = first.checked_add(long.try_into().ok()?)?;
            let outcome = match self.word(*saved.kinds.get(nth)?)?.split_once(' ')? {
                ("failed", "replaced") => Outcome::Replaced,
                ("failed", "deleted") => Outcome::Deleted,
                ("failed", reason) => Outcome::Failed(FailReason::named(reason)?),
                ("missed", reason) => Outcome::Missed(reason.parse().ok()?),
                ("suspended", _) => Outcome::Suspended,
                ("unknown", _) => Outcome::Unknown,
                _ => return None,
            };
            Some(Exception {
                first,
                last,
                count,
                outcome,
            })
        };
        exactly(saved.afters.iter().enumerate().map(exception))
    }
}

fn read_tallies(saved: SavedTallies) -> Option<Vec<Tally>> {
    let mut period: u16 = 0;
    let tally = |(nth, &step): (usize, &u16)| {
        period = period.checked_add(step)?;
        Some(Tally {
            period,
            counts: (saved.counts.each_ref()).map(|column| column.get(nth).copied().unwrap_or(0)),
            longest_run: *saved.longest_runs.get(nth)?,
        })
    };
    exactly(saved.periods.iter().enumerate().map(tally))
}

/// With no room to spare, since the records stay in memory as they are read.
pub fn exactly<T>(items: impl ExactSizeIterator<Item = Option<T>>) -> Option<Vec<T>> {
    let mut all = Vec::with_capacity(items.len());
    for item in items {
        all.push(item?);
    }
    Some(all)
}

/// `None` only if there is a value and it cannot be read.
pub fn if_any<A, B>(saved: Option<A>, read: impl FnOnce(A) -> Option<B>) -> Option<Option<B>> {
    saved.map_or(Some(None), |saved| read(saved).map(Some))
}
