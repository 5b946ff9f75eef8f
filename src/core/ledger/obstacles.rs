//! Gathers what stood in a tick's way.

use compact_str::CompactString;

use super::fate::{Blocked, Circumstances};
use super::runs::Run;
use super::spec::{Due, Standing};
use super::state::{Ledger, Moment};
use crate::core::allowance::Allowance;
use crate::core::facts::{Concurrency, EventReason};
use crate::core::record::Occurrence;
use crate::core::time::{SLACK, Seconds, Timestamp};

impl Ledger {
    pub(super) fn circumstances(&self, due: &Due, moment: Moment) -> Circumstances {
        let (standing, watched) = (due.standing, !self.coverage.blind.contains(&due.at));
        let blocked_until = match standing {
            Standing::Doubtful if !self.is_blocked_for_good(due.at, moment) => None,
            _ => self.blocked_until(due.at),
        };
        let refused_since = self.refused_since(due.at);
        Circumstances {
            standing,
            blocked: match blocked_until {
                Some(until) if until >= due.closes => Blocked::Throughout,
                Some(_) => Blocked::AtFirst,
                None => Blocked::Never,
            },
            may_have_run: self.may_have_run(due),
            refused: refused_since.is_some_and(|since| since < due.closes || !watched),
            watched: watched && moment.sees_events,
        }
    }

    /// Until when Forbid held `tick` back, if it did.
    pub fn blocked_until(&self, tick: Timestamp) -> Option<Timestamp> {
        let until = |run: &Run| run.over().unwrap_or(Timestamp::MAX);
        // The Job may have gone before this process saw it.
        let rows = self
            .record
            .history
            .starts()
            .rev()
            .take_while(|_| self.cronjob().concurrency == Concurrency::Forbid);
        let earlier =
            rows.filter(|row| row.at < tick && row.time(row.job_created) <= Some(tick + SLACK));
        let recorded = earlier.filter_map(|row| row.time(row.ended)).take(1);
        let by_runs = self
            .runs_before(tick)
            .map(until)
            .chain(recorded)
            .filter(|&over| over > tick);
        let by_phantom = self
            .phantom()
            .filter(|_| Some(tick) > self.cronjob().last_schedule);
        by_phantom.map(|_| Timestamp::MAX).or_else(|| by_runs.max())
    }

    /// The runs that, while they are active, keep `tick` from starting.
    pub fn runs_before(&self, tick: Timestamp) -> impl Iterator<Item = &Run> {
        let forbid = self.cronjob().concurrency == Concurrency::Forbid;
        self.evidence
            .runs()
            .take_while(move |_| forbid)
            .filter(move |run| {
                let earlier = run.job.tick.is_some_and(|own| own < tick);
                run.is_booked() && earlier && run.job.created <= tick.saturating_add(SLACK)
            })
    }

    /// The Job for which the controller goes on holding ticks back, though it is over or disowned.
    pub fn phantom(&self) -> Option<&CompactString> {
        let (cronjob, evidence) = (self.cronjob(), &self.evidence);
        let (_, name) = cronjob.active.first()?;
        let held_back = evidence.event(EventReason::JobAlreadyActive)? - SLACK;
        let last = self.record.history.starts().next_back()?;
        let is_since = held_back > last.time(last.ended).unwrap_or(last.at);
        let all_over = || {
            self.runs_before(Timestamp::MAX)
                .all(|run| run.over().is_some())
        };
        (cronjob.concurrency == Concurrency::Forbid && is_since && all_over()).then_some(name)
    }

    /// A run that was in order when the schedule was edited looks as if it had blocked the new
    /// schedule's past ticks. One of this schedule that has outlived its allowance really has.
    fn is_blocked_for_good(&self, tick: Timestamp, moment: Moment) -> bool {
        let spec = &self.specs.current;
        let overdue = |run: &Run| {
            let gap = run
                .job
                .tick
                .filter(|&own| spec.fits(own))
                .and_then(|own| spec.gap_after(own));
            let allowance = self.allowance(self.guess_length(), moment);
            gap.is_some_and(|gap| moment.watermark - run.job.started > allowance.for_run(gap))
        };
        let mut active = self.runs_before(tick).filter(|run| run.over().is_none());
        self.phantom().is_some() || active.any(overdue)
    }

    pub fn allowance(&self, guess: Option<Seconds>, moment: Moment) -> Allowance<'_> {
        Allowance {
            cronjob: self.cronjob(),
            policy: self.policy(moment),
            lengths: &self.record.lengths,
            guess,
        }
    }

    /// Since when Jobs have been refused, unless the CronJob or a Job for a tick before `tick`
    /// has been created since.
    pub(super) fn refused_since(&self, tick: Timestamp) -> Option<Timestamp> {
        let first = self.evidence.refused_since?;
        let last = self.evidence.event(EventReason::FailedCreate)?;
        let created = |row: &Occurrence| row.time(row.job_created).unwrap_or(row.at);
        let mut earlier = self.record.history.starts().filter(|row| row.at < tick);
        let reborn = (last + 1..tick).contains(&self.cronjob().created);
        (!reborn && earlier.all(|row| created(row) < last)).then_some(first)
    }
}
