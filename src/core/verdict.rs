//! What the exporter says about a CronJob. Metrics, the page and the commands are views of this.

use std::sync::Arc;

use compact_str::CompactString;
use strum::IntoStaticStr;

use crate::core::facts::{CronJob, EventReason};
use crate::core::reasons::{
    CreateError, FailReason, InvalidReason, MissReason, StaleReason, StuckReason,
};
use crate::core::record::{Counters, Occurrence, Outcome};
use crate::core::risk::Risk;
use crate::core::schedule::Zone;
use crate::core::time::{FRESH_FOR, Seconds, Timestamp};

#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub cronjob: Arc<CronJob>,
    /// The watermark: the last instant at which the view of the cluster was proven current.
    pub as_of: Timestamp,
    /// When it was judged, which ages count up to.
    pub now: Timestamp,
    /// Without these, reasons are coarser.
    pub sees_events: bool,
    pub sees_pods: bool,
    /// Root causes first: deleted, invalid, stuck, blocked, missed, late, failing, stale.
    pub problems: Vec<Problem>,
    pub clues: Clues,
    /// When the trouble began. A further failure or miss does not move it.
    pub troubled_since: Option<Timestamp>,
    /// Since when it has been suspended, if it ever ran on schedule and is not ignored.
    pub suspended_since: Option<Timestamp>,
    pub risks: Vec<Risk>,
    /// Age of the oldest tick that is due or missed since the last one that started.
    pub lateness: Seconds,
    /// Ticks missed since the last one that started.
    pub missed_schedules: u32,
    /// The active Job for which Forbid holds a tick back, or has dropped one.
    pub blocking_job: Option<CompactString>,
    /// That Job is over or disowned, but `status.active` still names it.
    pub blocker_ended: bool,
    /// From the newest scheduled run's tick to its Job's creation.
    pub job_delay: Option<Seconds>,
    /// From the newest scheduled run's tick to its first running container.
    pub pod_delay: Option<Seconds>,
    pub last_schedule: Option<Timestamp>,
    pub next_schedule: Option<Timestamp>,
    pub last_success: Option<Timestamp>,
    pub success_deadline: Option<Timestamp>,
    pub last_duration: Option<Seconds>,
    /// The newest scheduled run's Job is gone, and nothing tells how it ended.
    pub last_result_unknown: bool,
    /// How the newest run that is over ended, and whether it was a manual one.
    pub last_run: Option<(Outcome, bool)>,
    pub consecutive_failures: u32,
    pub active_jobs: u32,
    pub oldest_active_job: Option<Timestamp>,
    /// The newest Event of each reason.
    pub events: Vec<(EventReason, Timestamp)>,
    pub counters: Counters,
}

impl Verdict {
    pub fn is_deleted(&self) -> bool {
        (self.problems.first()).is_some_and(|root| root.cause == Cause::Deleted)
    }

    pub fn is_out_of_date(&self) -> bool {
        self.now - self.as_of > FRESH_FOR
    }
}

/// What is known of the problems beyond their causes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clues {
    pub stuck_jobs: u32,
    /// Of the oldest of those: whether a Pod of it is seen, and the container that holds that up.
    pub stuck_has_pod: bool,
    pub held_by: Option<CompactString>,
    pub failed_pod: FailedPod,
    pub create_error: Option<CreateError>,
}

/// What has become of the Pod of the newest failure.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum FailedPod {
    /// Pods cannot be read, or it succeeded too soon.
    #[default]
    Unknown,
    Kept,
    /// By a drain, a preemption or the loss of its node.
    Displaced,
    Gone,
    GoneWithJob,
}

/// A verdict with what only a single CronJob's page or `explain` needs.
#[derive(Clone, Debug)]
pub struct Story {
    pub verdict: Verdict,
    /// Recent ticks and manual runs, oldest first, with the name of the Job where it is known.
    pub history: Vec<(Occurrence, Option<CompactString>)>,
    pub omissions: Vec<Omission>,
    /// While the verdict is out of date: the last ticks since then, oldest first.
    pub unseen: Vec<Timestamp>,
    /// Every Job that is stuck.
    pub stuck: Vec<(CompactString, StuckReason)>,
    /// The Job that is stuck or failed, after that of the last success before it, if both exist.
    pub success_and_trouble: Option<[CompactString; 2]>,
    /// The zone that the schedule is read in, unless it is invalid.
    pub zone: Option<Zone>,
    pub next_ticks: Vec<Timestamp>,
    /// How long the next run may take.
    pub allowance: Seconds,
}

/// Ticks between two of a story's that it does not list.
#[derive(Clone, Copy, Debug)]
pub struct Omission {
    /// The tick before them.
    pub after: Timestamp,
    /// How many of them are on record as missed.
    pub missed: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub cause: Cause,
    /// Invalid: when the schedule was written. Late, blocked, missed: the oldest such tick.
    /// Stuck: when the Job last worked or, past its allowance, started. Failing: the newest
    /// failure. Stale: the deadline. Deleted: the deletion.
    pub since: Timestamp,
    /// The Job that blocks, is stuck or failed.
    pub job: Option<CompactString>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Cause {
    /// Only of a CronJob of high importance.
    Deleted,
    Invalid(InvalidReason),
    Stuck(StuckReason),
    Blocked,
    Missed(MissReason),
    Late(MissReason),
    Failing(FailReason),
    Stale(StaleReason),
}

impl Cause {
    /// The `problem` label.
    pub fn problem(self) -> &'static str {
        self.into()
    }

    /// The `reason` label.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Deleted => self.problem(),
            Self::Invalid(reason) => reason.into(),
            Self::Stuck(reason) => reason.into(),
            Self::Blocked => MissReason::JobAlreadyActive.into(),
            Self::Missed(reason) | Self::Late(reason) => reason.into(),
            Self::Failing(reason) => reason.into(),
            Self::Stale(reason) => reason.into(),
        }
    }
}
