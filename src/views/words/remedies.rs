//! What mends a problem, by all that is known of it.

use super::problems::{advice, create_error};
use crate::core::reasons::{CreateError, FailReason, MissReason, StuckReason};
use crate::core::verdict::{Cause, FailedPod, Problem, Verdict};

pub fn remedy(problem: &Problem, verdict: &Verdict) -> String {
    const RERUNS: &str =
        "A rerun counts only if the CronJob owns its Job, as after kubectl create job --from.";
    let is_stale = |problem: &Problem| matches!(problem.cause, Cause::Stale(_));
    let advice = by_clues(problem.cause, verdict).unwrap_or(advice(problem.cause));
    match problem.cause {
        Cause::Stale(_) if verdict.cronjob.terminating.is_none() => format!("{advice} {RERUNS}"),
        Cause::Failing(_) if !verdict.problems.iter().any(is_stale) => format!("{advice} {RERUNS}"),
        _ => advice.into(),
    }
}

/// Where more is known than the cause, and it calls for something else.
fn by_clues(cause: Cause, verdict: &Verdict) -> Option<&'static str> {
    use FailReason::{BackoffLimitExceeded, Evicted, FailedIndexes, PodFailurePolicy, TooShort};
    let clues = &verdict.clues;
    Some(match (cause, clues.failed_pod) {
        _ if let Some(error) = create_error(cause, verdict) => match error {
            CreateError::Refused => "Check the namespace's quotas and admission policies.",
            CreateError::Unreachable => {
                "Check the control plane. The controller tries again by itself, but only for the newest tick."
            }
        },
        (Cause::Missed(MissReason::Unobserved) | Cause::Late(MissReason::Unobserved), _)
            if !verdict.sees_events =>
        {
            "Events cannot be read, so a Job that is refused looks like a controller that is down. See the CronJob's Events."
        }
        (Cause::Stuck(StuckReason::Pending), _) if !clues.stuck_has_pod => {
            "The Job has no Pod. See its Events for a quota or a policy that refuses one."
        }
        (Cause::Stuck(StuckReason::Pending), _) if clues.held_by.is_some() => {
            "Read that container's log. A sidecar holds the others back until it passes its startup probe."
        }
        (Cause::Blocked, _) if verdict.blocker_ended => {
            "Delete that Job if it still exists, or clear the CronJob's status.active."
        }
        (Cause::Stale(_), _) if verdict.cronjob.terminating.is_some() => {
            "See which finalizer holds it. Let the deletion finish, and create it again if it is needed."
        }
        (Cause::Failing(Evicted), FailedPod::Displaced) => {
            "A drain, a preemption or the loss of its node ended it. Allow a retry with backoffLimit, or ignore DisruptionTarget in a podFailurePolicy."
        }
        (Cause::Failing(Evicted), FailedPod::Kept) => {
            "Request the memory and storage that the Pod uses, and allow it a retry."
        }
        (
            Cause::Failing(BackoffLimitExceeded | PodFailurePolicy | FailedIndexes | TooShort),
            FailedPod::GoneWithJob,
        ) => "Its Job was deleted, so only your log store has its log.",
        (
            Cause::Failing(BackoffLimitExceeded | PodFailurePolicy | FailedIndexes),
            FailedPod::Gone | FailedPod::Displaced,
        ) => {
            "Its Pod is gone, as after a drain or with restartPolicy: OnFailure, so only your log store has its log."
        }
        (
            Cause::Failing(BackoffLimitExceeded | PodFailurePolicy | FailedIndexes),
            FailedPod::Kept,
        ) => "Read the log of the failed Pod.",
        _ => return None,
    })
}
