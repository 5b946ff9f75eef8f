//! Takes each entry into the record.

use strum::EnumCount;

use super::archive::{Archive, PackedArchive};
use super::entry::{Ending, Entry};
use super::history::{History, ROWS_KEPT};
use super::lengths::Lengths;
use super::occurrence::{Fate, Occurrence, Outcome};
use super::outcomes::Outcomes;
use crate::core::reasons::{MissReason, RunResult};
use crate::core::time::{Seconds, Timestamp};

/// Rows kept while the watermark stands still and one watch goes on, and the longest streak of misses.
const MOST_ROWS: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub archive: PackedArchive,
    pub history: History,
    pub counters: Counters,
    pub outcomes: Outcomes,
    pub lengths: Lengths,
    pub missed: Option<Missed>,
    /// The end and the duration of the newest finished run.
    pub last_finished: Option<(Timestamp, Seconds)>,
    /// What [`Self::owed`] was when rows were last dropped.
    pub owed_before: Option<Timestamp>,
}

/// What happened since the process started.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counters {
    pub started: u32,
    /// Indexed by `MissReason`.
    pub missed: [u32; MissReason::COUNT],
    pub suspended: u32,
    /// Indexed by `RunResult`.
    pub runs: [u32; RunResult::COUNT],
    pub pod_failures: u32,
}

/// The ticks missed since the last one that started.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Missed {
    pub count: u32,
    pub oldest: Timestamp,
    pub newest: Timestamp,
    pub reason: MissReason,
}

impl Record {
    pub fn take(&mut self, entry: &Entry) {
        match *entry {
            Entry::Settled { at, fate, counted } => self.settle(at, fate, counted.into()),
            Entry::Described(run) => {
                self.history.replace(run);
                self.outcomes.describe(&run);
            }
            Entry::Delayed(_) | Entry::SpecEnded => {}
            Entry::PodsFailed(count) => {
                self.counters.pod_failures = self.counters.pod_failures.saturating_add(count);
            }
            Entry::Ended(ref ending) => self.end(ending),
            Entry::SuccessReported(at) => self.outcomes.report_success(at, &self.history),
            Entry::SuspensionChanged => self.missed = None,
            Entry::Withdrawn { after } => {
                self.history.withdraw_after(after);
                (self.missed, self.owed_before) = (None, None);
            }
        }
    }

    fn settle(&mut self, at: Timestamp, fate: Fate, count: u32) {
        let row = Occurrence::new(at, fate);
        match self.history.replace(row) {
            Some(old) if old.fate == Fate::Unknown => self.outcomes.recount(&self.history),
            Some(_) => {}
            None => self.history.insert(row),
        }
        match fate {
            Fate::Started => {
                self.counters.started += count;
                if self.missed.take_if(|missed| missed.oldest <= at).is_some() {
                    for later in self.history.after(at).to_vec() {
                        self.extend_misses(later);
                    }
                }
            }
            Fate::Missed(reason) => {
                self.counters.missed[reason as usize] += count;
                self.extend_misses(row);
            }
            Fate::Suspended => self.counters.suspended += count,
            Fate::Unknown => self.outcomes.note_unknown(at),
            Fate::Due | Fate::Manual => {}
        }
        if self.history.unarchived().len() > 2 * MOST_ROWS {
            self.forget(MOST_ROWS);
        }
    }

    fn extend_misses(&mut self, Occurrence { at, fate, .. }: Occurrence) {
        if let Fate::Missed(reason) = fate
            && self.missed.is_none_or(|missed| missed.newest < at)
            && Some(at) > self.history.last_started()
        {
            let (count, oldest) = self.missed.map_or((0, at), |it| (it.count, it.oldest));
            self.missed = Some(Missed {
                count: (count + 1).min(MOST_ROWS as u32),
                oldest,
                newest: at,
                reason,
            });
        }
    }

    fn end(&mut self, ending: &Ending) {
        let before = self.history.replace(ending.run);
        let was_passed_over = before.is_none_or(|row| row.outcome().is_none())
            && self.history.has_forgotten(ending.run.at);
        if let Some(outcome) = ending.run.outcome().filter(|_| was_passed_over) {
            self.archive.edit(|it| it.take_late(&ending.run, outcome));
        }
        self.outcomes.end(ending, before, &self.history);
        if ending.run.result == Some(RunResult::Succeeded) {
            let created = ending.run.time(ending.run.job_created);
            self.owed_before.take_if(|owed| Some(*owed) <= created);
        }
        if let Some(result) = ending.run.result {
            self.counters.runs[result as usize] += u32::from(ending.counted);
        }
        if let Some(length) = ending.length {
            let finished = Some((ending.at, length.wait + length.work));
            self.last_finished = self.last_finished.max(finished);
            if ending.run.result == Some(RunResult::Succeeded) {
                self.lengths.add(ending.at, length);
            }
        }
    }

    /// When a tick was first run or missed after the last success. No edit moves the deadline past it.
    pub fn owed(&self) -> Option<Timestamp> {
        let is_unpaid = |at: &Timestamp| Some(*at) > self.outcomes.last_success();
        let succeeded = |row: &&Occurrence| row.result == Some(RunResult::Succeeded);
        let paid = self.history.starts().rfind(succeeded).map(|row| row.at);
        let owed = |row: &Occurrence| match (row.fate, row.time(row.job_created)) {
            // By a clock that is behind, a success may come before its own start.
            _ if Some(row.at) <= paid => None,
            // Its Job may be the catch-up for an edit, long after the tick.
            (Fate::Started, Some(created)) => Some(created),
            (Fate::Started, None) => row.result.and(Some(row.at)),
            (Fate::Missed(_), _) => Some(row.at),
            _ => None,
        };
        let mut later = (self.history.rows().iter()).filter(|row| is_unpaid(&row.start_line()));
        (self.owed_before.filter(is_unpaid)).or_else(|| later.find_map(owed))
    }

    /// Drops the oldest rows, but none at or after `unsettled`.
    pub fn trim(&mut self, unsettled: Timestamp) {
        let rows = self.history.unarchived();
        let settled = rows.partition_point(|row| row.at < unsettled);
        self.forget(rows.len().saturating_sub(ROWS_KEPT).min(settled));
    }

    fn forget(&mut self, rows: usize) {
        let unarchived = self.history.unarchived();
        if let Some(&Occurrence { at: until, .. }) = unarchived[..rows].last() {
            self.owed_before = self.owed();
            let leaving = unarchived.iter().take_while(|row| row.at <= until);
            self.archive.edit(|it| leaving.for_each(|row| it.take(row)));
            self.history.forget(until);
        }
    }

    /// The archive with the history in it too, but for the runs that are active.
    pub fn summary(&self) -> Archive {
        let mut archive = self.archive.unpack();
        (self.history.unarchived().iter()).for_each(|row| archive.take(row));
        archive
    }

    /// The same for a CronJob that is gone, along with any word of how those ended.
    pub fn close(&self) -> Archive {
        let mut archive = self.summary();
        let active = self
            .history
            .rows()
            .iter()
            .filter(|it| it.outcome().is_none());
        active.for_each(|row| archive.add(row, Outcome::Unknown));
        archive
    }
}
