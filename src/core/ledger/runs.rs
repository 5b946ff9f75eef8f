//! One Job and its Pods. Taking an update twice, or an older one, changes nothing that was booked.

use std::collections::BTreeMap;

use crate::core::facts::{Job, Pod, Uid};
use crate::core::reasons::{FailReason, StuckReason};
use crate::core::record::{Fate, Length, Occurrence};
use crate::core::time::{MINUTE, Seconds, Timestamp};

#[derive(Debug)]
pub struct Run {
    pub job: Job,
    pub pods: Pods,
    /// When the Job view first showed it.
    pub seen: Timestamp,
    /// When the Job view last showed it with a Pod.
    pub had_pod: Option<Timestamp>,
    pub was_ready: bool,
    pub gone: Option<Gone>,
    pub(super) stage: Stage,
    /// Its start delay is booked.
    pub(super) timed: bool,
    pub(super) pod_failures_booked: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Gone {
    /// The watch showed its deletion at this time.
    Deleted(Timestamp),
    /// A list lacked it. It last existed for sure at this time.
    Vanished(Timestamp),
}

/// How much of a run is booked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stage {
    /// Its CronJob may be yet to be seen, or long gone.
    Unbooked,
    /// With whether its end is to be counted.
    Started(bool),
    /// As replaced or lost. An older list may bring it back.
    CutShort,
    Ended,
}

impl Gone {
    pub fn at(self) -> Timestamp {
        let (Self::Deleted(at) | Self::Vanished(at)) = self;
        at
    }
}

impl Run {
    pub fn new(job: Job, pods: Pods, now: Timestamp) -> Self {
        Self {
            was_ready: job.ready_pods > 0,
            job,
            pods,
            seen: now,
            had_pod: None,
            gone: None,
            stage: Stage::Unbooked,
            timed: false,
            pod_failures_booked: 0,
        }
    }

    pub fn update(&mut self, job: Job, now: Timestamp) {
        let old = &self.job;
        let pods_ended =
            job.failed_pods > old.failed_pods || job.succeeded_pods > old.succeeded_pods;
        if old.active_pods > 0 || pods_ended {
            self.had_pod = Some(now);
        }
        self.was_ready |= job.ready_pods > 0;
        self.gone = None;
        self.job = Job {
            // The ledger may have found that its tick is not its own.
            tick: old.tick,
            end: old.end.or(job.end),
            ..job
        };
    }

    pub fn is_booked(&self) -> bool {
        self.stage != Stage::Unbooked
    }

    /// When it stopped being active.
    pub fn over(&self) -> Option<Timestamp> {
        self.job.end.map(|end| end.at).or(self.gone.map(Gone::at))
    }

    /// Whether a list lacked it before its end was seen.
    pub(super) fn vanished(&self) -> bool {
        self.job.end.is_none() && matches!(self.gone, Some(Gone::Vanished(_)))
    }

    /// Its row, before anything more is known.
    pub(super) fn blank_row(&self) -> Occurrence {
        match self.job.tick {
            Some(tick) => Occurrence::new(tick, Fate::Started),
            None => Occurrence::new(self.job.created, Fate::Manual),
        }
    }

    pub(super) fn length(&self) -> Option<Length> {
        let whole = (self.job.end?.at - self.job.started).max(0);
        let wait = self.pods.work_began.map_or(0, |at| at - self.job.started);
        let wait = wait.clamp(0, whole);
        let work = whole - wait;
        Some(Length { wait, work })
    }

    /// A node's clock may be ahead of the controller's, so that work passes for waiting. Only the
    /// Pod's own exit settles that.
    pub(super) fn worked_less_than(&self, least: Seconds, Length { wait, work }: Length) -> bool {
        let exit = self.pods.last_worked.filter(|_| self.pods.live.is_empty());
        let by_node = exit.zip(self.pods.work_began).map(|(to, from)| to - from);
        by_node.unwrap_or(work + wait.min(MINUTE)).max(work) < least
    }

    /// Why the Job failed: its last Pod's cause, or what held it up until a deadline.
    pub(super) fn fail_reason(&self) -> Option<FailReason> {
        use FailReason::{DeadlineExceeded, Stuck, Unknown};
        let pods = &self.pods;
        let never_ran = !pods.were_seen() && self.job.failed_pods == 0;
        let refused = (pods.refused.filter(|_| never_ran)).map(|_| StuckReason::PodCreateFailed);
        Some(
            match (self.job.end?.failure?, pods.failure.map(|it| it.1)) {
                (DeadlineExceeded, _) | (_, Some(DeadlineExceeded)) => {
                    pods.obstacle.or(refused).map_or(DeadlineExceeded, Stuck)
                }
                (of_job, None | Some(Unknown)) => of_job,
                (_, Some(of_pod)) => of_pod,
            },
        )
    }
}

/// A Job's Pods. A finished one leaves only its mark on the summary.
#[derive(Debug, Default)]
pub struct Pods {
    pub live: BTreeMap<Uid, Box<Pod>>,
    pub first_running: Option<Timestamp>,
    pub work_began: Option<Timestamp>,
    pub last_worked: Option<Timestamp>,
    failure: Option<(Timestamp, FailReason)>,
    /// The Pod of that failure, while it exists.
    failed: Option<Uid>,
    /// That Pod was [displaced](Pod::displaced).
    pub displaced: bool,
    /// What held the last Pod up, which a deadline deletes along with it.
    obstacle: Option<StuckReason>,
    /// The newest FailedCreate on the Job.
    pub refused: Option<Timestamp>,
}

impl Pods {
    pub(super) fn were_seen(&self) -> bool {
        self.first_running.is_some() || self.obstacle.is_some() || self.failure.is_some()
    }

    pub fn update(&mut self, pod: Pod) {
        let earliest = |a: Option<Timestamp>, b: Option<Timestamp>| a.into_iter().chain(b).min();
        self.first_running = earliest(self.first_running, pod.first_running);
        self.work_began = earliest(self.work_began, pod.work_began);
        self.last_worked = self.last_worked.max(pod.last_exit);
        // On a tie a named cause wins, as the Pods of a list come in no useful order.
        let rank = |(at, reason): (Timestamp, FailReason)| (at, reason != FailReason::Unknown);
        if pod.failure.map(rank) > self.failure.map(rank) {
            self.failure = pod.failure;
        }
        if pod.failure.is_some() && pod.failure == self.failure {
            (self.failed, self.displaced) = (Some(pod.uid), pod.displaced);
        }
        self.failed
            .take_if(|uid| *uid == pod.uid && pod.killed_by.is_some());
        if pod.hindrance.is_some() || !pod.finished && pod.killed_by.is_none() {
            let crashes = pod.crashing_since.filter(|_| pod.running_since.is_none());
            self.obstacle = match (pod.hindrance, self.first_running) {
                // A retry that has just been created is not what used up the time.
                (None | Some(StuckReason::Unschedulable), Some(_)) => {
                    crashes.map(|_| StuckReason::CrashLoop)
                }
                (hindrance, _) => hindrance.or(Some(StuckReason::Pending)),
            };
        }
        if !pod.finished {
            self.live.insert(pod.uid, Box::new(pod));
        } else if self.live.remove(&pod.uid).is_some() && self.live.is_empty() {
            // An emptied map keeps its last node.
            self.live = BTreeMap::new();
        }
    }

    /// Forgets which Pods exist, since a list is about to tell.
    pub fn await_list(&mut self) {
        self.live.clear();
        self.failed = None;
    }

    pub fn has_failed_pod(&self) -> bool {
        self.failed.is_some()
    }

    pub fn delete(&mut self, pod: Pod, now: Timestamp) {
        self.update(Pod {
            finished: true,
            killed_by: pod.killed_by.or(Some(now)),
            last_exit: pod.running_since.map(|_| now).or(pod.last_exit),
            ..pod
        });
    }
}
