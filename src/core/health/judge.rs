//! One CronJob at one moment.

use std::sync::Arc;

use compact_str::CompactString;

use super::forecast::Forecast;
use crate::core::allowance::Allowance;
use crate::core::ledger::{Ledger, Moment, Run};
use crate::core::policy::Policy;
use crate::core::reasons::MissReason;
use crate::core::record::{Fate, Missed, Occurrence, Record};
use crate::core::time::{FRESH_FOR, SLACK, Timestamp};
use crate::core::verdict::Verdict;

pub struct Judge<'a> {
    pub(super) ledger: &'a Ledger,
    pub(super) forecast: &'a Forecast,
    pub(super) policy: Policy,
    pub(super) moment: Moment<'a>,
    /// The watermark, or the last proof of the Pod view if that is older.
    pub(super) pods_as_of: Timestamp,
    pub(super) sees_pods: bool,
}

impl<'a> Judge<'a> {
    pub(crate) fn new(
        ledger: &'a Ledger,
        forecast: &'a Forecast,
        moment: Moment<'a>,
        pods_proven: Option<Timestamp>,
    ) -> Self {
        Self {
            ledger,
            forecast,
            policy: ledger.policy(moment),
            moment,
            pods_as_of: pods_proven.map_or(moment.watermark, |at| at.min(moment.watermark)),
            sees_pods: pods_proven >= Some(moment.watermark - FRESH_FOR),
        }
    }

    /// The same CronJob, were all its views proven up to another watermark.
    pub(crate) fn at(&self, moment: Moment<'a>) -> Self {
        Self::new(self.ledger, self.forecast, moment, None)
    }

    pub fn verdict(&self) -> Verdict {
        let (ledger, record) = (self.ledger, self.record());
        let oldest_unmet = self.oldest_unmet();
        let blocker = oldest_unmet.and_then(|_| self.blocker());
        let newest_run = self.newest_timed_run();
        let last_start = record.history.starts().next_back();
        let last_success = record.outcomes.last_success();
        let success_deadline = self.success_deadline();
        let problems = self.problems(oldest_unmet.zip(blocker), success_deadline);
        Verdict {
            cronjob: Arc::clone(ledger.cronjob()),
            as_of: self.moment.watermark,
            now: self.moment.now,
            sees_events: self.moment.sees_events,
            sees_pods: self.sees_pods,
            clues: self.clues(&problems),
            troubled_since: self.troubled_since(&problems),
            suspended_since: self.suspended_since(),
            problems,
            risks: (ledger.specs.deleted).map_or_else(|| self.risks(), |_| Vec::new()),
            lateness: oldest_unmet.map_or(0, |tick| (self.moment.watermark - tick).max(0)),
            missed_schedules: self.missed().map_or(0, |missed| missed.count),
            blocking_job: blocker.cloned(),
            blocker_ended: blocker.is_some() && ledger.phantom().is_some(),
            job_delay: newest_run.and_then(|run| run.delay(run.job_created)),
            pod_delay: newest_run.and_then(|run| run.delay(run.pod_running)),
            last_schedule: last_start.map(|run| run.at),
            next_schedule: self.next_tick(),
            last_success,
            success_deadline,
            last_duration: record.last_finished.map(|(_, duration)| duration),
            last_result_unknown: last_start
                .is_some_and(|run| run.is_untraced() && Some(run.at) > last_success),
            last_run: (record.history.rows().iter().rev())
                .filter(|row| row.result.is_some())
                .find_map(|row| Some((row.outcome()?, row.fate == Fate::Manual))),
            consecutive_failures: record.outcomes.consecutive_failures(),
            active_jobs: self.active_runs().count() as u32,
            oldest_active_job: self.active_runs().map(|run| run.job.created).min(),
            events: ledger.evidence.events.clone(),
            counters: record.counters.clone(),
        }
    }

    pub fn record(&self) -> &'a Record {
        &self.ledger.record
    }

    /// Recent ticks and manual runs, with the ticks that are still open, oldest first.
    pub fn history(&self) -> Vec<Occurrence> {
        let mut rows = self.record().history.rows().to_vec();
        rows.extend(
            self.ledger
                .open_ticks(self.moment)
                .map(|(due, fate)| match fate {
                    Fate::Suspended => Occurrence::new(due.at, fate),
                    _ => Occurrence::new(due.at, Fate::Due),
                }),
        );
        rows.sort_by_key(|row| row.at);
        rows
    }

    pub(super) fn allowance(&self) -> Allowance<'a> {
        self.ledger
            .allowance(self.forecast.guessed_length, self.moment)
    }

    /// Whether its schedule can be read and names no day that will come.
    pub(super) fn never_fires(&self) -> bool {
        let spec = &self.ledger.specs.current;
        spec.schedule.is_ok() && spec.next.is_none()
    }

    /// The end of February is how people keep a CronJob for runs by hand.
    pub(super) fn is_parked(&self) -> bool {
        let schedule = self.ledger.specs.current.schedule();
        self.never_fires() && schedule.is_some_and(|it| it.names_only_february())
    }

    /// Whether somebody has stopped its scheduled runs on purpose.
    pub(super) fn is_paused(&self) -> bool {
        self.ledger.cronjob().suspend || self.is_parked()
    }

    pub(super) fn missed(&self) -> Option<Missed> {
        self.record().missed.filter(|_| !self.is_paused())
    }

    /// The open ticks that count against the CronJob, oldest first.
    pub(super) fn unmet(&self) -> impl Iterator<Item = (Timestamp, MissReason)> {
        self.ledger
            .open_ticks(self.moment)
            .filter_map(|(due, fate)| match fate {
                Fate::Missed(reason) => Some((due.at, reason)),
                _ => None,
            })
    }

    pub(super) fn oldest_unmet(&self) -> Option<Timestamp> {
        let open = || (!self.is_paused()).then(|| self.unmet().next())?;
        (self.missed().map(|missed| missed.oldest)).or_else(|| Some(open()?.0))
    }

    pub(super) fn blocker(&self) -> Option<&CompactString> {
        let runs = self.ledger.runs_before(Timestamp::MAX);
        let oldest = runs
            .filter(|run| run.over().is_none())
            .min_by_key(|run| run.job.created);
        oldest
            .map(|run| &run.job.name)
            .or_else(|| self.ledger.phantom())
    }

    pub(super) fn active_runs(&self) -> impl Iterator<Item = &Run> {
        let runs = self.ledger.evidence.runs();
        runs.filter(|run| run.is_booked() && run.over().is_none())
    }

    fn newest_timed_run(&self) -> Option<&Occurrence> {
        // Until the watermark passes its Job, a long delay may be an edit that is yet to be seen.
        self.record().history.starts().rfind(|run| {
            run.time(run.job_created).is_some_and(|created| {
                created < self.moment.watermark || created - run.start_line() <= self.policy.grace
            })
        })
    }

    pub(super) fn next_tick(&self) -> Option<Timestamp> {
        let (spec, now) = (&self.ledger.specs.current, self.moment.now);
        let gone = spec.cronjob.terminating.or(self.ledger.specs.deleted);
        let next = spec.next.filter(|_| gone.is_none())?;
        // The walk stands at an open tick or, after an odd status, in the future.
        if next > now && spec.cronjob.anchor() <= now + SLACK {
            Some(next)
        } else {
            spec.first_tick_after(now)
        }
    }
}
