//! One CronJob in full, for its page and for `explain`.

use std::iter::successors;

use compact_str::{CompactString, format_compact};

use super::judge::Judge;
use crate::core::facts::End;
use crate::core::record::{Fate, Occurrence, Outcome, ROWS_KEPT};
use crate::core::time::{MINUTE, Timestamp, minute};
use crate::core::verdict::{Cause, Omission, Story, Verdict};

const NEXT_TICKS_SHOWN: usize = 5;

impl Judge<'_> {
    pub fn story(&self) -> Story {
        let spec = &self.ledger.specs.current;
        let job_name = |row: &Occurrence| match row.fate {
            Fate::Manual => (self.ledger.evidence.runs())
                .find(|run| run.job.tick.is_none() && run.job.created == row.at)
                .map(|run| run.job.name.clone()),
            Fate::Started => Some(format_compact!(
                "{}-{}",
                spec.cronjob.id.name,
                minute(row.at)
            )),
            _ => None,
        };
        let ticks = successors(self.next_tick(), |&tick| spec.tick_after(tick));
        let gap = self.next_tick().and_then(|tick| spec.gap_after(tick));
        let (verdict, rows) = (self.verdict(), self.history());
        let unseen = match verdict.is_out_of_date() {
            true => self.ticks_since_watermark(),
            false => Vec::new(),
        };
        let scheduled = rows.iter().filter(|row| row.fate != Fate::Manual);
        let stuck = self.stuck_runs();
        Story {
            success_and_trouble: self.success_and_trouble(&verdict),
            verdict,
            omissions: self.omissions(scheduled.map(|row| row.at).chain(unseen.iter().copied())),
            history: Vec::from_iter(rows.into_iter().map(|row| (row, job_name(&row)))),
            unseen,
            stuck: Vec::from_iter(stuck.map(|(run, (_, reason))| (run.job.name.clone(), reason))),
            zone: spec.schedule().map(|schedule| schedule.zone().clone()),
            next_ticks: ticks.take(NEXT_TICKS_SHOWN).collect(),
            allowance: self.allowance().for_run(gap.unwrap_or(0)),
        }
    }

    fn success_and_trouble(&self, verdict: &Verdict) -> Option<[CompactString; 2]> {
        let jobs = || {
            (self.ledger.evidence.runs())
                .filter(|run| run.gone.is_none())
                .map(|run| &run.job)
        };
        let mut problems = verdict.problems.iter();
        let problem =
            problems.find(|it| matches!(it.cause, Cause::Stuck(_) | Cause::Failing(_)))?;
        let troubled = jobs().find(|job| Some(&job.name) == problem.job.as_ref())?;
        // A run that was too short is Complete too, but later than the last success.
        let is_success = |end: End| end.failure.is_none() && Some(end.at) <= verdict.last_success;
        let earlier =
            jobs().filter(|job| job.created < troubled.created && job.end.is_some_and(is_success));
        let success = earlier.max_by_key(|job| job.created)?;
        Some([success, troubled].map(|job| job.name.clone()))
    }

    /// The last of them, but for those whose Job one of the watches has shown.
    fn ticks_since_watermark(&self) -> Vec<Timestamp> {
        let spec = &self.ledger.specs.current;
        let last = |until| spec.last_tick(self.moment.watermark, until);
        let newest = self.next_tick().and(last(self.moment.now));
        let ticks = successors(newest, |&tick| last(minute(tick) * MINUTE - 1)).take(ROWS_KEPT);
        let mut ticks =
            Vec::from_iter(ticks.filter(|&at| self.record().history.tick(at).is_none()));
        ticks.reverse();
        ticks
    }

    fn omissions(&self, listed: impl Iterator<Item = Timestamp>) -> Vec<Omission> {
        let (spec, record) = (&self.ledger.specs.current, self.record());
        let mut listed = Vec::from_iter(listed);
        listed.sort_unstable();
        let between = |(&after, &before): (&Timestamp, &Timestamp)| {
            let is_within = |at: u32| (after + 1..before).contains(&at.into());
            let archived = (record.archive.exceptions.iter())
                .filter(|it| is_within(it.first) && is_within(it.last));
            let missed = (archived.clone()).filter(|it| matches!(it.outcome, Outcome::Missed(_)));
            // Before an edit, only the archive knows which ticks there were.
            let by_schedule = spec.tick_after(after).filter(|_| after >= spec.since);
            let lacks_ticks = archived.count() > 0
                || by_schedule.is_some_and(|tick| minute(tick) < minute(before));
            lacks_ticks.then(|| Omission {
                after,
                missed: missed.map(|it| it.count).sum(),
            })
        };
        (listed.iter().zip(listed.iter().skip(1)))
            .filter_map(between)
            .collect()
    }
}
