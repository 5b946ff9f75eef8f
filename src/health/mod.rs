//! Turns a ledger into a verdict.

mod risks;
mod stuck;

use std::sync::Arc;

use compact_str::format_compact;

use crate::ledger::observed::{Observed, Run};
use crate::ledger::{Due, Ledger, SLACK, minute};
use crate::schedule::{ScheduleError, Zone};
use crate::verdict::{
    Cause, Entry, Fate, InvalidReason, MissReason, Problem, StaleReason, Story, Verdict,
};
use crate::{Seconds, Timestamp};

pub use stuck::CRASH_LOOP_RECOVERY;

const NEXT_TICKS_SHOWN: usize = 5;

#[derive(Clone, Debug)]
pub struct Settings {
    /// How long a tick may be due before it is late.
    pub grace: Seconds,
    /// How long a Job may have no working Pod.
    pub pod_start_grace: Seconds,
    /// The zone of CronJobs without `timeZone`. Without it, the zone is inferred.
    pub controller_zone: Option<Zone>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            grace: 60,
            pod_start_grace: 300,
            controller_zone: None,
        }
    }
}

/// One CronJob at one moment.
pub struct Judge<'a> {
    pub(crate) ledger: &'a Ledger,
    pub(crate) observed: &'a Observed,
    pub(crate) settings: &'a Settings,
    pub(crate) now: Timestamp,
    pub(crate) watermark: Timestamp,
    /// The watermark, or the last proof of the Pod view if that is older.
    pub(crate) pods_as_of: Timestamp,
}

impl Judge<'_> {
    pub fn verdict(&self) -> Verdict {
        let ledger = self.ledger;
        let oldest_unmet = self.oldest_unmet();
        let blocker = oldest_unmet.and_then(|_| self.blocker());
        let newest_run = self.newest_scheduled_run();
        let success_deadline = self.success_deadline();
        Verdict {
            cronjob: Arc::clone(&ledger.cronjob),
            as_of: self.watermark,
            problems: self.problems(oldest_unmet.zip(blocker), success_deadline),
            risks: self.risks(),
            lateness: oldest_unmet.map_or(0, |tick| (self.watermark - tick).max(0)),
            missed_schedules: ledger.missed.map_or(0, |missed| missed.count),
            blocking_job: blocker.map(|run| run.job.name.clone()),
            job_delay: newest_run.and_then(|run| run.delay(run.job_created)),
            pod_delay: newest_run.and_then(|run| run.delay(run.pod_running)),
            last_schedule: ledger.chain.last_started,
            next_schedule: self.next_tick(),
            last_success: ledger.outcomes.last_success,
            success_deadline,
            last_duration: ledger.outcomes.last_finished.map(|(_, duration)| duration),
            consecutive_failures: ledger
                .outcomes
                .failing
                .as_ref()
                .map_or(0, |failing| failing.count),
            active_jobs: self.active_runs().count() as u32,
            oldest_active_job: self.active_runs().map(|run| run.job.created).min(),
            events: self.observed.events.clone(),
            counters: ledger.counters.clone(),
        }
    }

    /// Recent ticks that have their fate, and manual runs, oldest first.
    pub fn settled(&self) -> &[Entry] {
        self.ledger.history.entries()
    }

    /// The settled entries and the due ticks, oldest first.
    pub fn history(&self) -> Vec<Entry> {
        let mut entries = self.settled().to_vec();
        let shown =
            |due: &&Due| due.suspended || self.ledger.miss_reason(due, self.observed).is_some();
        entries.extend(self.ledger.chain.due.iter().filter(shown).map(|due| {
            Entry::new(
                due.at,
                if due.suspended {
                    Fate::Suspended
                } else {
                    Fate::Due
                },
            )
        }));
        entries.sort_by_key(|entry| entry.at);
        entries
    }

    pub fn story(&self) -> Story {
        let chain = &self.ledger.chain;
        let job_name = |entry: &Entry| {
            let runs = || self.observed.runs().map(|run| &run.job);
            match entry.fate {
                Fate::Manual => runs()
                    .find(|job| job.tick.is_none() && job.created == entry.at)
                    .map(|job| job.name.clone()),
                Fate::Started => Some(format_compact!(
                    "{}-{}",
                    self.ledger.cronjob.id.name,
                    minute(entry.at)
                )),
                _ => None,
            }
        };
        let ticks = std::iter::successors(self.next_tick(), |&tick| chain.tick_after(tick));
        Story {
            verdict: self.verdict(),
            history: self
                .history()
                .into_iter()
                .map(|entry| (entry, job_name(&entry)))
                .collect(),
            zone: chain
                .schedule
                .as_ref()
                .ok()
                .map(|schedule| schedule.zone().clone()),
            next_ticks: ticks.take(NEXT_TICKS_SHOWN).collect(),
            allowance: self.allowance(
                self.next_tick()
                    .and_then(|tick| chain.gap_after(tick))
                    .unwrap_or(0),
            ),
        }
    }

    fn problems(
        &self,
        held_back: Option<(Timestamp, &Run)>,
        deadline: Option<Timestamp>,
    ) -> Vec<Problem> {
        let cronjob = &self.ledger.cronjob;
        if cronjob.annotations.ignore {
            return Vec::new();
        }
        let mut problems: Vec<Problem> = self.invalid().into_iter().chain(self.stuck()).collect();
        if !cronjob.suspend {
            let missed = self.missed();
            let late = if held_back.is_none() && missed.is_none() {
                self.late()
            } else {
                None
            };
            let blocked =
                held_back
                    .filter(|&(tick, _)| self.past_grace(tick))
                    .map(|(since, run)| Problem {
                        cause: Cause::Blocked,
                        since,
                        job: Some(run.job.name.clone()),
                    });
            let stale = deadline.and_then(|deadline| self.stale(deadline));
            problems.extend(
                [blocked, missed, late, self.failing(), stale]
                    .into_iter()
                    .flatten(),
            );
        }
        problems
    }

    fn invalid_reason(&self) -> Option<InvalidReason> {
        match (&self.ledger.chain.schedule, self.ledger.chain.next) {
            (Err(ScheduleError::Schedule), _) => Some(InvalidReason::Schedule),
            (Err(ScheduleError::TimeZone), _) => Some(InvalidReason::TimeZone),
            (Ok(_), None) => Some(InvalidReason::NeverFires),
            (Ok(_), Some(_)) => None,
        }
    }

    fn invalid(&self) -> Option<Problem> {
        let since = self.ledger.held_since.max(self.ledger.cronjob.created);
        Some(Problem {
            cause: Cause::Invalid(self.invalid_reason()?),
            since,
            job: None,
        })
    }

    fn missed(&self) -> Option<Problem> {
        let repaired = self.ledger.outcomes.repaired;
        let missed = self
            .ledger
            .missed
            .filter(|missed| Some(missed.newest) > repaired)?;
        Some(Problem {
            cause: Cause::Missed(missed.reason),
            since: missed.oldest,
            job: None,
        })
    }

    fn late(&self) -> Option<Problem> {
        let (due, reason) = self
            .unmet()
            .find(|(due, _)| Some(due.at) > self.ledger.outcomes.repaired)?;
        // The controller gets its grace from the moment that the way was clear.
        let clear = self
            .ledger
            .blocked_until(due.at, self.observed)
            .unwrap_or(due.at);
        self.past_grace(clear).then_some(Problem {
            cause: Cause::Late(reason),
            since: due.at,
            job: None,
        })
    }

    fn failing(&self) -> Option<Problem> {
        let failing = self.ledger.outcomes.failing.as_ref()?;
        (failing.count
            >= self
                .ledger
                .cronjob
                .annotations
                .failure_threshold
                .unwrap_or(1))
        .then(|| Problem {
            cause: Cause::Failing(failing.reason),
            since: failing.at,
            job: failing.job.clone(),
        })
    }

    fn stale(&self, deadline: Timestamp) -> Option<Problem> {
        let mut awaited = self.observed.runs().filter(|run| self.ledger.awaits(run));
        if self.watermark < deadline || awaited.any(|run| self.may_yet_succeed(run, deadline)) {
            return None;
        }
        let reason = match self.ledger.outcomes.last_success {
            Some(_) => StaleReason::NoRecentSuccess,
            None => StaleReason::NeverSucceeded,
        };
        Some(Problem {
            cause: Cause::Stale(reason),
            since: deadline,
            job: None,
        })
    }

    fn success_deadline(&self) -> Option<Timestamp> {
        let ledger = self.ledger;
        if ledger.cronjob.suspend || self.invalid_reason().is_some() {
            return None;
        }
        match ledger.cronjob.annotations.max_success_age {
            Some(age) => Some(ledger.success_age_base() + age),
            None => ledger
                .success_plan
                .tick
                .map(|(tick, gap)| tick + self.grace() + self.allowance(gap)),
        }
    }

    fn grace(&self) -> Seconds {
        self.ledger
            .cronjob
            .annotations
            .grace
            .unwrap_or(self.settings.grace)
            + self.ledger.zone_doubt()
    }

    /// A grace under the slack would blame the controller for its ordinary second or two.
    fn past_grace(&self, since: Timestamp) -> bool {
        self.watermark.saturating_sub(since) >= self.grace().max(SLACK)
    }

    /// The due ticks since the last start that count against the CronJob, oldest first.
    fn unmet(&self) -> impl Iterator<Item = (&Due, MissReason)> {
        let chain = &self.ledger.chain;
        let since_start =
            |due: &&Due| Some(due.at) > chain.last_started && due.at <= self.watermark;
        let due = chain.due.iter().filter(since_start);
        due.filter_map(|due| Some((due, self.ledger.miss_reason(due, self.observed)?)))
    }

    fn oldest_unmet(&self) -> Option<Timestamp> {
        let missed = self.ledger.missed.map(|missed| missed.oldest);
        missed
            .or_else(|| Some(self.unmet().next()?.0.at))
            .filter(|_| !self.ledger.cronjob.suspend)
    }

    fn blocker(&self) -> Option<&Run> {
        let runs = self.ledger.forbidding_runs(self.observed);
        runs.filter(|run| run.over().is_none())
            .min_by_key(|run| run.job.created)
    }

    fn active_runs(&self) -> impl Iterator<Item = &Run> {
        self.observed
            .runs()
            .filter(|run| run.booked.start && run.over().is_none())
    }

    fn newest_scheduled_run(&self) -> Option<&Entry> {
        // Until the watermark passes its Job, a long delay may be an edit that is yet to be seen.
        self.ledger.history.starts().rev().find(|run| {
            run.time(run.job_created).is_some_and(|created| {
                created <= self.watermark || created - run.start_line() <= self.settings.grace
            })
        })
    }

    fn next_tick(&self) -> Option<Timestamp> {
        let chain = &self.ledger.chain;
        let next = chain.next?;
        // The walk stands at the watermark or, after an odd status, in the future.
        if next > self.now && chain.last_started <= Some(self.now + SLACK) {
            Some(next)
        } else {
            chain.first_tick_after(self.now)
        }
    }
}
