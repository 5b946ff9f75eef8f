//! Which problems hold, and the deadline for the next success.

use compact_str::CompactString;

use super::judge::Judge;
use crate::core::allowance::by_gap;
use crate::core::ledger::Run;
use crate::core::reasons::{InvalidReason, StaleReason};
use crate::core::schedule::ScheduleError;
use crate::core::time::{SLACK, Seconds, Timestamp};
use crate::core::verdict::{Cause, Problem};

fn problem(cause: Cause, since: Timestamp, job: Option<&CompactString>) -> Problem {
    let job = job.cloned();
    Problem { cause, since, job }
}

impl Judge<'_> {
    pub(super) fn problems(
        &self,
        held_back: Option<(Timestamp, &CompactString)>,
        deadline: Option<Timestamp>,
    ) -> Vec<Problem> {
        if self.policy.ignore {
            return Vec::new();
        }
        if let Some(at) = self.ledger.specs.deleted {
            return vec![problem(Cause::Deleted, at, None)];
        }
        let mut problems = Vec::from_iter(self.invalid().into_iter().chain(self.stuck()));
        if !self.is_paused() {
            let blocked = held_back.filter(|&(tick, _)| self.past_grace(tick));
            problems.extend(blocked.map(|(since, job)| problem(Cause::Blocked, since, Some(job))));
            let late = || held_back.is_none().then(|| self.late())?;
            problems.extend(self.unrepaired_misses().or_else(late));
            problems.extend(self.failing());
        }
        problems.extend(deadline.and_then(|deadline| self.stale(deadline)));
        problems
    }

    pub(super) fn invalid(&self) -> Option<Problem> {
        let spec = &self.ledger.specs.current;
        let reason = match spec.schedule {
            Err(ScheduleError::Schedule) => InvalidReason::Schedule,
            Err(ScheduleError::TimeZone) => InvalidReason::TimeZone,
            Err(ScheduleError::TooLong) => InvalidReason::TooLong,
            Ok(_) if self.never_fires() && !self.is_paused() => InvalidReason::NeverFires,
            Ok(_) => return None,
        };
        let since = spec.since.max(spec.cronjob.created);
        Some(problem(Cause::Invalid(reason), since, None))
    }

    fn is_unrepaired(&self, tick: Timestamp) -> bool {
        Some(tick) > self.record().outcomes.repaired()
    }

    fn unrepaired_misses(&self) -> Option<Problem> {
        let missed = self.missed().filter(|it| self.is_unrepaired(it.newest))?;
        Some(problem(Cause::Missed(missed.reason), missed.oldest, None))
    }

    fn late(&self) -> Option<Problem> {
        let (tick, reason) = self.unmet().find(|&(tick, _)| self.is_unrepaired(tick))?;
        // The controller gets its grace from the moment that the way was clear.
        let clear = self.ledger.blocked_until(tick).unwrap_or(tick);
        self.past_grace(clear)
            .then(|| problem(Cause::Late(reason), tick, None))
    }

    fn failing(&self) -> Option<Problem> {
        let outcomes = &self.record().outcomes;
        let failure = outcomes.failure()?;
        (outcomes.possible_failures() >= self.policy.failure_threshold).then(|| {
            problem(
                Cause::Failing(failure.reason),
                failure.at,
                failure.job.as_ref(),
            )
        })
    }

    fn stale(&self, deadline: Timestamp) -> Option<Problem> {
        if self.moment.watermark < deadline
            || self.is_waiting(deadline)
            || self.catch_up_is_coming()
        {
            return None;
        }
        let success = self.record().outcomes.last_success();
        let reason = match success.or(self.ledger.cronjob().last_success) {
            Some(_) => StaleReason::NoRecentSuccess,
            None => StaleReason::NeverSucceeded,
        };
        Some(problem(Cause::Stale(reason), deadline, None))
    }

    /// Beside a Job that is stuck, the later ones get one more gap and not a whole allowance.
    fn is_waiting(&self, deadline: Timestamp) -> bool {
        let gap = self.forecast.decisive_tick.map_or(0, |(_, gap)| gap);
        let mut awaited = (self.ledger.evidence.runs()).filter(|run| self.ledger.awaits(run));
        awaited.any(|run| self.may_yet_succeed(run, deadline))
            && (self.moment.watermark < deadline + by_gap(gap) || self.stuck().is_none())
    }

    /// Whether the run was at work by the deadline, or is a catch-up that could not be, and is not stuck.
    fn may_yet_succeed(&self, run: &Run, deadline: Timestamp) -> bool {
        let worked = match run.pods.first_running {
            Some(first) => first <= deadline,
            None => run.pods.live.is_empty() || run.was_ready,
        };
        let since = self.ledger.specs.current.since;
        let catches_up = self.policy.max_success_age.is_some()
            && run.job.tick.is_some_and(|tick| tick < since)
            && run.job.created + SLACK >= since;
        (catches_up || worked && !run.job.suspended && run.job.started <= deadline)
            && self.stuck_since(run).is_none()
    }

    /// An age that the user set goes on through a suspension, but the controller gets its grace to
    /// start the tick that a resume or an edit leaves open.
    fn catch_up_is_coming(&self) -> bool {
        let spec = &self.ledger.specs.current;
        // At first sight `since` may be a mere bound, and that must not hide `stale` at each restart.
        let edited = (spec.cronjob.timing_written).map_or(spec.since, |at| at.min(spec.since));
        let open_from = spec.cronjob.effective_deadline().map(|it| edited - it);
        let after = self
            .success_or_birth()
            .max(open_from.unwrap_or(Timestamp::MIN));
        self.policy.max_success_age.is_some()
            && !self.past_grace(edited)
            && spec.last_tick(after, edited).is_some()
    }

    fn success_or_birth(&self) -> Timestamp {
        let success = self.record().outcomes.last_success();
        success.unwrap_or(self.ledger.specs.born)
    }

    pub(super) fn success_deadline(&self) -> Option<Timestamp> {
        let cronjob = self.ledger.cronjob();
        let is_excused = cronjob.suspend && !cronjob.is_vital();
        if is_excused || self.invalid().is_some() || self.ledger.specs.deleted.is_some() {
            return None;
        }
        if let Some(age) = self.policy.max_success_age {
            return Some(self.success_or_birth() + age);
        }
        let (tick, gap) = self.forecast.decisive_tick?;
        let suspended = cronjob
            .is_vital()
            .then(|| self.first_suspended_tick())
            .flatten();
        let spared = gap * Seconds::from(self.policy.failure_threshold - 1);
        let tick = suspended.map_or(tick, |first| tick.min(first + spared));
        Some(tick + self.grace() + self.allowance().for_run(gap))
    }

    fn grace(&self) -> Seconds {
        self.policy.grace + self.ledger.zone_margin(self.moment)
    }

    /// A grace under the slack would blame the controller for its ordinary second or two.
    fn past_grace(&self, since: Timestamp) -> bool {
        self.moment.watermark.saturating_sub(since) >= self.grace().max(SLACK)
    }
}
