//! Turns the core's records into format 1.

use std::collections::HashMap;

use compact_str::{CompactString, format_compact};

use super::span::span;
use super::v1::{SavedCronJob, SavedExceptions, SavedRow, SavedSpec, SavedTallies, Word};
use crate::core::fleet::{ALWAYS, Retained, RetainedSpec};
use crate::core::record::archive::{Archive, Exception, Tally};
use crate::core::record::{Fate, Occurrence, Outcome, Record};
use crate::core::time::{DAY, Timestamp};

#[derive(Default)]
pub struct Writer {
    pub words: Vec<CompactString>,
    known: HashMap<CompactString, Word>,
}

impl Writer {
    pub fn word(&mut self, text: &str) -> Word {
        *self.known.entry(text.into()).or_insert_with(|| {
            self.words.push(text.into());
            self.words.len() as Word - 1
        })
    }

    pub fn cronjob(&mut self, kept: &Retained) -> SavedCronJob {
        let Record {
            archive,
            history,
            outcomes,
            lengths,
            ..
        } = &kept.record;
        let archive = &archive.unpack();
        let when = |at: Timestamp| span(at - kept.as_of);
        let days_ago = |day: i32| ((kept.as_of / DAY) as i32).wrapping_sub(day);
        let known = |all: &[u32]| all.iter().copied().take_while(|&it| it > 0).collect();
        let spec = |this: &mut Self, spec: &RetainedSpec| SavedSpec {
            schedule: spec.schedule.clone(),
            time_zone: spec.time_zone.as_ref().map(|name| this.word(name)),
            suspend: spec.suspend,
            starting_deadline: spec.starting_deadline,
            since: (spec.since > ALWAYS).then(|| when(spec.since)),
            cursor: when(spec.cursor),
            end: (spec.end).map(|end| {
                (
                    when(end.earliest),
                    when(end.latest),
                    this.word(end.kind.into()),
                )
            }),
        };
        SavedCronJob {
            namespace: self.word(&kept.id.namespace),
            name: kept.id.name.clone(),
            as_of: kept.as_of,
            began: archive.began,
            created: kept.created,
            born: span(kept.born - kept.created),
            deleted: kept.deleted.map(when),
            generation: kept.generation,
            timing_written: kept.timing_written.map(|at| span(at - kept.created)),
            last_schedule: kept.last_schedule.map(when),
            last_success: kept.last_success.map(when),
            specs: kept.specs.iter().map(|it| spec(self, it)).collect(),
            zones: kept.zones.iter().map(|name| self.word(name)).collect(),
            events: Vec::from_iter(
                kept.events
                    .iter()
                    .map(|&(reason, at)| (self.word(reason.into()), when(at))),
            ),
            refused_since: kept.refused_since.map(when),
            successes: [
                outcomes.seen,
                outcomes.manual,
                outcomes.reported,
                outcomes.too_short,
            ]
            .map(|at| at.map(when)),
            failure: (outcomes.failure.as_ref()).map(|it| {
                (
                    when(it.tick),
                    when(it.at),
                    self.word(it.reason.into()),
                    it.job.clone(),
                )
            }),
            failures: outcomes.failures,
            unknown: outcomes.unknown,
            missed: (kept.record.missed).map(|it| {
                (
                    it.count,
                    when(it.oldest),
                    when(it.newest),
                    self.word(it.reason.into()),
                )
            }),
            last_finished: (kept.record.last_finished).map(|(at, duration)| (when(at), duration)),
            owed: kept.record.owed_before.map(when),
            works: known(&lengths.works),
            waits: known(&lengths.waits),
            peaks: Vec::from_iter(
                lengths
                    .peaks
                    .iter()
                    .map(|&(day, work)| (days_ago(day), work)),
            ),
            jumped: lengths.jumped.map(days_ago),
            rows: self.rows(&history.rows),
            archived_until: history.forgotten.map(when),
            days: save_tallies(&archive.days),
            months: save_tallies(&archive.months),
            exceptions: SavedExceptions {
                cut: archive.cut.map(when),
                ..self.exceptions(archive)
            },
        }
    }

    fn rows(&mut self, rows: &[Occurrence]) -> Vec<SavedRow> {
        let mut before = 0;
        let row = |row: &Occurrence| {
            let reason = match row.fate {
                Fate::Missed(reason) => reason.into(),
                _ => row.fail_reason.map_or("-", Into::into),
            };
            let (fate, result) = (<&str>::from(row.fate), row.result.map_or("-", Into::into));
            let stage = |offset| row.time(offset).map_or(0, |at| (at - row.at + 1) as u32);
            SavedRow {
                after: span(row.at - std::mem::replace(&mut before, row.at)),
                kind: self.word(&format_compact!("{fate} {result} {reason}")),
                overran: row.overran,
                stages: [row.startable, row.job_created, row.pod_running, row.ended].map(stage),
            }
        };
        rows.iter().map(row).collect()
    }

    fn exceptions(&mut self, archive: &Archive) -> SavedExceptions {
        let (all, mut before) = (archive.exceptions.iter(), 0);
        let after = |it: &Exception| {
            span(i64::from(it.first) - std::mem::replace(&mut before, it.last.into()))
        };
        let kind = |it: Outcome| format_compact!("{} {}", it.word(), it.reason().unwrap_or("-"));
        let several = all.clone().filter(|it| it.count > 1);
        SavedExceptions {
            afters: all.clone().map(after).collect(),
            kinds: all.clone().map(|it| self.word(&kind(it.outcome))).collect(),
            counts: all.map(|it| it.count).collect(),
            lengths: several
                .map(|it| span((it.last - it.first).into()))
                .collect(),
            is_unbroken: archive.is_unbroken,
            cut: None,
        }
    }
}

fn save_tallies(tallies: &[Tally]) -> SavedTallies {
    let mut before = 0;
    let step = |it: &Tally| it.period - std::mem::replace(&mut before, it.period);
    let column = |nth: usize| {
        let counts = Vec::from_iter(tallies.iter().map(|it| it.counts[nth]));
        Some(counts).filter(|all| all.iter().any(|&count| count > 0))
    };
    SavedTallies {
        periods: tallies.iter().map(step).collect(),
        counts: std::array::from_fn(|nth| column(nth).unwrap_or_default()),
        longest_runs: tallies.iter().map(|it| it.longest_run).collect(),
    }
}
