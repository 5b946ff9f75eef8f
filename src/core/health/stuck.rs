//! Whether an active run gets anywhere.

use super::judge::Judge;
use crate::core::facts::{CRASH_LOOP_RECOVERY, Pod};
use crate::core::ledger::Run;
use crate::core::reasons::StuckReason;
use crate::core::time::{SLACK, Seconds, Timestamp};
use crate::core::verdict::{Cause, Problem};

/// The Job controller's longest wait between retries.
const LONGEST_BACKOFF: Seconds = 6 * 60;
/// The containers of a Pod that is about to finish end up to this far apart.
const WIND_DOWN: Seconds = 60;

impl Judge<'_> {
    /// The oldest Job that is stuck.
    pub(super) fn stuck(&self) -> Option<Problem> {
        let (run, (since, reason)) = self.stuck_runs().min_by_key(|(run, _)| run.job.created)?;
        Some(Problem {
            cause: Cause::Stuck(reason),
            since,
            job: Some(run.job.name.clone()),
        })
    }

    pub(super) fn stuck_runs(&self) -> impl Iterator<Item = (&Run, (Timestamp, StuckReason))> {
        (self.active_runs()).filter_map(|run| Some((run, self.stuck_since(run)?)))
    }

    pub(super) fn stuck_since(&self, run: &Run) -> Option<(Timestamp, StuckReason)> {
        let allowance = self.allowance();
        let age = |since: Timestamp| self.moment.watermark - since;
        if run.job.suspended {
            let too_long = self.exceeds(run, age(run.job.created), |gap| allowance.for_run(gap));
            return too_long.then_some((run.job.created, StuckReason::JobSuspended));
        }
        self.idle_too_long(run).or_else(|| {
            let hindrance = run.pods.live.values().find_map(|pod| self.hindrance(pod));
            let works = hindrance.is_none() && (run.was_ready || run.pods.first_running.is_some());
            // A wait that has ended says nothing of whether the work hangs.
            let began = run
                .pods
                .work_began
                .filter(|_| works)
                .unwrap_or(run.job.started);
            let since = run.job.started.max(began.min(self.moment.watermark));
            let since = if self.policy.max_duration.is_some() {
                run.job.started
            } else {
                since
            };
            let allowed = |gap| {
                if works {
                    allowance.for_working_run(gap)
                } else {
                    allowance.for_run(gap)
                }
            };
            let reason = hindrance.unwrap_or(StuckReason::Overrunning);
            self.exceeds(run, age(since), allowed)
                .then_some((run.job.started, reason))
        })
    }

    /// Whether `time` is over a limit that grows with the gap after the run's tick.
    fn exceeds(&self, run: &Run, time: Seconds, limit: impl Fn(Seconds) -> Seconds) -> bool {
        let gap = || {
            let spec = &self.ledger.specs.current;
            // After an edit, or by hand, the run's own tick tells nothing of the schedule.
            let has_own_gap = run.job.tick.is_some_and(|tick| tick >= spec.since);
            let next = (!has_own_gap).then(|| spec.first_tick_after(run.job.created));
            let ticks = run.job.tick.into_iter().chain(next.flatten());
            ticks.filter_map(|tick| spec.gap_after(tick)).max()
        };
        time > limit(0) && time > limit(gap().unwrap_or(0))
    }

    /// What keeps some container of a Pod from working.
    fn hindrance(&self, pod: &Pod) -> Option<StuckReason> {
        let lingering = pod
            .partly_done
            .is_some_and(|since| self.pods_as_of - since > WIND_DOWN);
        (self.crashing_since(pod).map(|_| StuckReason::CrashLoop))
            .or(pod.hindrance)
            .or(lingering.then_some(StuckReason::SidecarRunning))
    }

    /// A proxy runs on beside a container that cannot start, and a lost node's Pod seems to.
    fn works(&self, pod: &Pod) -> bool {
        pod.running_since.is_some()
            && pod.hindrance.is_none()
            && pod.killed_by.is_none_or(|at| at > self.pods_as_of)
    }

    fn crashing_since(&self, pod: &Pod) -> Option<Timestamp> {
        let recovered =
            (pod.running_since).is_some_and(|since| self.pods_as_of - since >= CRASH_LOOP_RECOVERY);
        pod.crashing_since.filter(|_| !recovered)
    }

    /// Since when, and why, the Job has had no working Pod, if that is longer than its grace.
    fn idle_too_long(&self, run: &Run) -> Option<(Timestamp, StuckReason)> {
        let too_long = |as_of: Timestamp, &(since, reason): &(Timestamp, StuckReason)| {
            let grace = |gap| self.allowance().for_start(reason, gap).max(SLACK) - 1;
            self.exceeds(run, as_of - since, grace)
        };
        if run.pods.live.is_empty() {
            return without_pod(run).filter(|idle| too_long(self.moment.watermark, idle));
        }
        let mut longest: Option<(Timestamp, StuckReason)> = None;
        for pod in run.pods.live.values() {
            let idle = match self.crashing_since(pod) {
                Some(since) => (since, StuckReason::CrashLoop),
                // A ready Pod that the Pod view does not show at work means that view is behind.
                None if self.works(pod) || run.job.ready_pods > 0 => return None,
                None => {
                    let stopped = run.pods.last_worked.max(pod.killed_by);
                    let since = pod.placed.max(stopped.unwrap_or(pod.placed));
                    (since, pod.hindrance.unwrap_or(StuckReason::Pending))
                }
            };
            if too_long(self.pods_as_of, &idle) && longest.is_none_or(|(since, _)| idle.0 < since) {
                longest = Some(idle);
            }
        }
        longest
    }
}

/// Where no live Pod is known, only the Job's own count of none proves that there is none.
fn without_pod(run: &Run) -> Option<(Timestamp, StuckReason)> {
    let job = &run.job;
    if job.active_pods > 0 || job.managed_elsewhere {
        return None;
    }
    // Without its Pods, nothing tells when a Job first seen between two of them last had one.
    let between_pods = (job.failed_pods > 0 || job.succeeded_pods > 0).then_some(run.seen);
    let last_pod = run.had_pod.or(run.pods.last_worked).or(between_pods);
    let since = job.started.max(last_pod.unwrap_or(job.created));
    if run.pods.refused >= Some(since - SLACK) {
        Some((since, StuckReason::PodCreateFailed))
    } else {
        let backoff = if job.failed_pods > 0 {
            LONGEST_BACKOFF
        } else {
            0
        };
        Some((since + backoff, StuckReason::Pending))
    }
}
