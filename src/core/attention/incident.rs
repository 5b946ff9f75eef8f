//! CronJobs that one cause has stopped.

use compact_str::CompactString;

use super::alert::{AlertKind, Severity};
use super::trouble::Trouble;
use crate::core::annotations::Importance;
use crate::core::facts::AllowedLabels;
use crate::core::reasons::{FailReason, MissReason, StuckReason};
use crate::core::time::{MINUTE, Seconds, Timestamp};
use crate::core::verdict::Cause;

pub(super) const LEAST_MEMBERS: usize = 5;
/// A cause takes some time to reach all that it stops.
pub(super) const TOGETHER: Seconds = 15 * MINUTE;

#[derive(Clone, Debug, PartialEq)]
pub struct Incident {
    /// Tells it from the others in this process.
    pub serial: u32,
    /// `SharedCause` or `ControllerStalled`.
    pub kind: AlertKind,
    pub cause: Cause,
    /// `None` if it reaches across namespaces.
    pub namespace: Option<CompactString>,
    /// Those of all its members. A stalled controller has none, since it is no team's.
    pub labels: AllowedLabels,
    pub since: Timestamp,
    /// A CronJob that was fine after this has a cause of its own.
    pub open_until: Timestamp,
    /// Since when it has been passing.
    pub waning: Option<Timestamp>,
    /// Each stays until its end.
    pub warns: bool,
    pub pages: bool,
    /// The CronJobs that it holds now, and their namespaces.
    pub members: usize,
    pub namespaces: usize,
}

/// Where a cause of this kind mostly lies.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Cluster,
    Namespace,
    /// In what runs, so in a large fleet some always fail together by chance.
    Program,
}

impl Origin {
    /// `None` for a cause that only one CronJob can have.
    pub fn of(cause: Cause) -> Option<Self> {
        use StuckReason::*;
        Some(match cause {
            Cause::Missed(MissReason::CreateFailed)
            | Cause::Stuck(PodCreateFailed | ConfigError) => Self::Namespace,
            Cause::Stuck(ImagePull | Unschedulable | SchedulingGated | JobSuspended | Pending)
            | Cause::Failing(FailReason::Evicted)
            | Cause::Missed(_) => Self::Cluster,
            Cause::Stuck(_) | Cause::Failing(_) => Self::Program,
            _ => return None,
        })
    }
}

pub(super) fn is_unattempted(cause: Cause) -> bool {
    matches!(
        cause,
        Cause::Missed(MissReason::NotAttempted | MissReason::Unobserved)
    )
}

/// Whether `other` is `cause`, or what is left of it once the evidence has gone.
fn accounts_for(cause: Cause, other: Cause) -> bool {
    match other {
        Cause::Failing(FailReason::Unknown) => !matches!(cause, Cause::Missed(_)),
        Cause::Failing(FailReason::DeadlineExceeded) if matches!(cause, Cause::Stuck(_)) => true,
        _ => other == cause || is_unattempted(other),
    }
}

/// The one cause of all its problems, if it may share that with others.
pub(super) fn sole_cause(trouble: &Trouble) -> Option<Cause> {
    let is_sole = |&cause: &Cause| trouble.causes().all(|other| accounts_for(cause, other));
    let cause = trouble.causes().find(is_sole)?;
    (trouble.importance() != Importance::High && Origin::of(cause).is_some()).then_some(cause)
}

impl Incident {
    pub fn is_stall(&self) -> bool {
        self.kind == AlertKind::ControllerStalled
    }

    pub fn severities(&self) -> impl Iterator<Item = Severity> {
        let warns = self.warns && !(self.is_stall() && self.pages);
        [
            warns.then_some(Severity::Warning),
            self.pages.then_some(Severity::Critical),
        ]
        .into_iter()
        .flatten()
    }

    pub(super) fn explains(&self, trouble: &Trouble) -> bool {
        trouble.causes().all(|cause| match cause {
            // The Job controller runs in the same process, so active Jobs get nowhere either.
            Cause::Stuck(StuckReason::Pending | StuckReason::Overrunning) if self.is_stall() => {
                true
            }
            _ => accounts_for(self.cause, cause),
        })
    }

    /// A command reads no labels, so only one that differs counts as a change of owner.
    pub(super) fn may_keep(&self, trouble: &Trouble) -> bool {
        let mut labels = trouble.cronjob.labels.iter();
        trouble.is_ailing()
            && trouble.importance() != Importance::High
            && (self.is_stall()
                || trouble.onset.fine_until <= self.open_until
                    && labels.all(|it| self.labels.contains(it)))
    }

    pub(super) fn admits(&self, trouble: &Trouble) -> bool {
        if self.is_stall() {
            return self.waning.is_none() && self.may_keep(trouble) && self.explains(trouble);
        }
        let cronjob = &trouble.cronjob;
        (self.namespace.as_ref()).is_none_or(|it| *it == cronjob.id.namespace)
            && self.labels == cronjob.labels
            && sole_cause(trouble) == Some(self.cause)
            && trouble.onset.fine_until <= self.open_until
            && trouble.onset.began + TOGETHER >= self.since
    }

    /// A member that was still fine shows that the cause is spreading.
    pub(super) fn take(&mut self, trouble: &Trouble) {
        if Origin::of(self.cause) != Some(Origin::Program) {
            self.open_until = self.open_until.max(trouble.onset.fine_until + TOGETHER);
        }
    }

    /// Notes whether its cause still holds, as it did at the review `before`. Returns whether it goes on.
    pub(super) fn persists(&mut self, holds: bool, before: Timestamp, as_of: Timestamp) -> bool {
        self.waning = self.waning.or(Some(before)).filter(|_| !holds);
        let time_to_recover = match self.cause {
            _ if self.members == 0 => Severity::Critical.hold(),
            // The controller backs off for up to 1,000 s, and then the catch-up run takes its time.
            Cause::Missed(_) => 20 * MINUTE,
            _ => 10 * MINUTE,
        };
        self.waning
            .is_none_or(|since| as_of - since < time_to_recover)
    }
}
