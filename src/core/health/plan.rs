//! What a CronJob is expected to run, by its schedule and its usual run time.

use std::sync::Arc;

use compact_str::CompactString;

use super::judge::Judge;
use crate::core::facts::{Concurrency, CronJob, Id};
use crate::core::ledger::Run;
use crate::core::schedule::Schedule;
use crate::core::time::{Seconds, Timestamp};

/// All that it takes to tell a CronJob's coming runs, with no hold on the fleet.
pub struct Plan {
    pub cronjob: Arc<CronJob>,
    pub schedule: Schedule,
    /// The first tick whose run bears on the time that was asked for.
    pub first: Option<Timestamp>,
    pub usual_length: Option<Seconds>,
    /// The Jobs that are active now.
    pub jobs: Vec<(CompactString, ExpectedRun)>,
    /// Until when `Forbid` lets no run start.
    held_until: Timestamp,
}

#[derive(Clone, Copy, Debug)]
pub struct ExpectedRun {
    /// A manual run has none.
    pub tick: Option<Timestamp>,
    pub prospect: Prospect,
    pub start: Timestamp,
    pub end: Option<Timestamp>,
    /// Its end or, where that is unknown, as long as it is sure to be active.
    pub until: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Prospect {
    Starts,
    /// Under `Forbid` it starts when the run before it ends.
    Delayed,
    /// Under `Forbid` the run before it outlasts its last chance.
    Dropped,
    Running,
    Stuck,
}

impl Judge<'_> {
    pub fn id(&self) -> &Id {
        &self.ledger.cronjob().id
    }

    /// For the time from `from` on. `None` if its schedule starts nothing.
    pub fn plan(&self, from: Timestamp) -> Option<Plan> {
        let (spec, now) = (&self.ledger.specs.current, self.moment.now);
        let (cronjob, schedule) = (&spec.cronjob, spec.schedule()?);
        let is_gone = cronjob.terminating.or(self.ledger.specs.deleted).is_some();
        let is_hopeless =
            self.never_fires() || schedule.is_stopped_by(cronjob.effective_deadline());
        if cronjob.suspend || is_gone || is_hopeless {
            return None;
        }
        let usual_length = self.record().lengths.usual();
        let job = |run: &Run| (run.job.name.clone(), self.expect(run, usual_length));
        let jobs = Vec::from_iter(self.active_runs().map(job));
        let holds =
            |run: &&ExpectedRun| run.tick.is_some() && cronjob.concurrency == Concurrency::Forbid;
        let holding = jobs.iter().map(|(_, run)| run).filter(holds);
        let held_until = holding.map(|run| run.until).max();
        // A run that is still active by then may have waited for a whole one before it.
        let begin = from - 2 * usual_length.unwrap_or(0);
        let waiting = held_until
            .filter(|_| begin <= now)
            .and_then(|_| self.unmet().last());
        let coming = || spec.first_tick_after(begin.max(now).max(cronjob.anchor() + 1) - 1);
        Some(Plan {
            cronjob: Arc::clone(cronjob),
            schedule: schedule.clone(),
            first: waiting.map(|(tick, _)| tick).or_else(coming),
            usual_length,
            jobs,
            held_until: held_until.unwrap_or(now),
        })
    }

    fn expect(&self, run: &Run, usual_length: Option<Seconds>) -> ExpectedRun {
        let (spec, now, start) = (&self.ledger.specs.current, self.moment.now, run.job.started);
        let is_replaced =
            run.job.tick.is_some() && spec.cronjob.concurrency == Concurrency::Replace;
        let replaced = is_replaced.then(|| spec.first_tick_after(now)).flatten();
        let after = |length: Option<Seconds>| Some(start + length?).filter(|&end| end > now);
        let cut_short = after(spec.cronjob.active_deadline)
            .into_iter()
            .chain(replaced)
            .min();
        let (prospect, end, otherwise) = match self.stuck_since(run) {
            Some(_) => (Prospect::Stuck, cut_short, Timestamp::MAX),
            None => {
                let end = after(usual_length).map(|end| end.min(cut_short.unwrap_or(end)));
                (Prospect::Running, end, now + 1)
            }
        };
        ExpectedRun {
            tick: run.job.tick,
            prospect,
            start,
            end,
            until: end.unwrap_or(otherwise),
        }
    }
}

impl Plan {
    /// The run of each of `ticks` but the last, which only tells when the one before is too late.
    pub fn runs(&self, ticks: &[Timestamp]) -> impl Iterator<Item = ExpectedRun> {
        let ticks = &ticks[ticks.partition_point(|&tick| Some(tick) < self.first)..];
        let concurrency = self.cronjob.concurrency;
        let deadline = self.cronjob.effective_deadline().unwrap_or(Seconds::MAX);
        let mut held_until = self.held_until;
        ticks.array_windows().map(move |&[tick, next]| {
            let start = tick.max(held_until);
            let (prospect, start, end) = match self.usual_length {
                _ if start >= next || start - tick > deadline => (Prospect::Dropped, tick, None),
                usual if start > tick => (Prospect::Delayed, start, usual.map(|it| start + it)),
                usual => (Prospect::Starts, start, usual.map(|it| start + it)),
            };
            let end = end.map(|end| match concurrency {
                Concurrency::Replace => end.min(next),
                _ => end,
            });
            if let (Concurrency::Forbid, Some(end)) = (concurrency, end) {
                held_until = end;
            }
            ExpectedRun {
                tick: Some(tick),
                prospect,
                start,
                end,
                until: end.unwrap_or(start + 1),
            }
        })
    }
}
