//! What each problem means, and what mends it.

use crate::core::duration::brief;
use crate::core::reasons::{
    CreateError, FailReason, InvalidReason, MissReason, StaleReason, StuckReason,
};
use crate::core::record::Outcome;
use crate::core::risk::Risk;
use crate::core::text::{capitalised, printable};
use crate::core::verdict::{Cause, Problem, Verdict};

/// The cause, then what it has done.
pub fn message(problem: &Problem, verdict: &Verdict) -> String {
    format!(
        "{} {}",
        headline(problem, verdict),
        effect(problem, verdict)
    )
}

/// The cause in a few words.
pub fn headline(problem: &Problem, verdict: &Verdict) -> String {
    let clause = match create_error(problem.cause, verdict) {
        Some(CreateError::Refused) => "the API server refused the Job",
        Some(CreateError::Unreachable) => "the API server could not be reached",
        None => clause(problem.cause),
    };
    capitalised(clause) + "."
}

pub fn create_error(cause: Cause, verdict: &Verdict) -> Option<CreateError> {
    use MissReason::CreateFailed;
    let is_about_it = matches!(
        cause,
        Cause::Missed(CreateFailed) | Cause::Late(CreateFailed)
    );
    verdict.clues.create_error.filter(|_| is_about_it)
}

pub fn clause(cause: Cause) -> &'static str {
    match cause {
        Cause::Deleted => "it has been deleted",
        Cause::Invalid(InvalidReason::Schedule) => "the schedule cannot be read",
        Cause::Invalid(InvalidReason::TimeZone) => "the time zone is unknown",
        Cause::Invalid(InvalidReason::NeverFires) => "the scheduled date never comes",
        Cause::Invalid(InvalidReason::TooLong) => "the schedule is over 1,024 bytes long",
        Cause::Stuck(reason) => stuck(reason),
        Cause::Blocked => "an earlier run is still active",
        Cause::Missed(reason) | Cause::Late(reason) => miss(reason),
        Cause::Failing(reason) => failure(reason),
        Cause::Stale(StaleReason::NeverSucceeded) => "it has never succeeded",
        Cause::Stale(StaleReason::NoRecentSuccess) => "a success is overdue",
    }
}

/// How long something has gone on is known up to the watermark. How long ago it began is known up to now.
pub fn effect(problem: &Problem, verdict: &Verdict) -> String {
    let [lasted, age] = [verdict.as_of, verdict.now].map(|until| brief(until - problem.since));
    let job = printable(problem.job.as_deref().unwrap_or_default());
    match problem.cause {
        Cause::Deleted => format!("It went {age} ago, and its importance is high."),
        Cause::Invalid(InvalidReason::TooLong) => {
            "It may run, but no missed run is noticed.".into()
        }
        Cause::Invalid(_) => "No run will ever start.".into(),
        Cause::Stuck(_) => {
            let jobs = match verdict.clues.stuck_jobs {
                ..=1 => format!("Job {job}"),
                count => format!("{count} Jobs are stuck. The oldest, {job},"),
            };
            let container = verdict.clues.held_by.as_deref().map(printable);
            let held = container.map(|name| format!(" Container {name} holds it up."));
            format!(
                "{jobs} has not finished in {lasted}.{}",
                held.unwrap_or_default()
            )
        }
        Cause::Blocked if verdict.blocker_ended => format!(
            "Job {job} has ended or lost its owner, but status.active still names it, so no run has started for {lasted}."
        ),
        Cause::Blocked => format!("Under Forbid, Job {job} has let no run start for {lasted}."),
        Cause::Missed(_) => match verdict.missed_schedules {
            ..=1 => format!("The run of {age} ago never started."),
            count => format!("{count} runs never started, the first {age} ago."),
        },
        Cause::Late(_) => format!("The run of {age} ago has yet to start."),
        Cause::Failing(FailReason::Unknown) if problem.job.is_none() => {
            format!("The run of {age} ago left no success, and its Job is gone.")
        }
        Cause::Failing(FailReason::Stuck(_)) if verdict.consecutive_failures <= 1 => {
            format!("A deadline ended the run {age} ago, and none has succeeded since.")
        }
        Cause::Failing(_) => match verdict.consecutive_failures {
            ..=1 => format!("A run failed {age} ago, and none has succeeded since."),
            count => format!("{count} runs in a row failed, the last {age} ago."),
        },
        Cause::Stale(_) if verdict.cronjob.terminating.is_some() => {
            format!(
                "It is being deleted and starts no run. The deadline for a success passed {age} ago."
            )
        }
        Cause::Stale(_) => format!("The deadline for a success passed {age} ago."),
    }
}

/// For a CronJob with no problem.
pub fn all_well(verdict: &Verdict) -> &'static str {
    match &verdict.cronjob {
        cronjob if cronjob.terminating.is_some() => {
            "It is being deleted. A finalizer holds it, and no run starts any more."
        }
        cronjob if cronjob.suspend => "No run starts until it is resumed.",
        cronjob if cronjob.annotations.ignore => {
            "Its cronjob-exporter/ignore annotation hides any problem."
        }
        _ if verdict.risks.contains(&Risk::NeverFires) => "It runs only by hand.",
        _ if verdict.last_result_unknown => {
            "The result of the last run is unknown: its Job is gone, and no success is on record."
        }
        _ if verdict.lateness > 0 && verdict.missed_schedules > 0 => {
            "A later success made up for the runs that were missed."
        }
        _ if verdict.consecutive_failures > 0 => {
            "The last run failed, within its failure threshold."
        }
        _ if let Some(words) = last_run_trouble(verdict) => words,
        _ if verdict.active_jobs > 0 => "A run is under way.",
        _ if verdict.last_schedule.is_none() => "No scheduled run has started yet.",
        _ => "No run is overdue or failing.",
    }
}

/// An end that raises no problem, and that a history shows all the same.
fn last_run_trouble(verdict: &Verdict) -> Option<&'static str> {
    Some(match verdict.last_run? {
        (Outcome::Failed(_), true) => {
            "The last run was started by hand and failed, which raises no problem."
        }
        (Outcome::Replaced, _) => {
            "The last run was replaced before it ended. No success is overdue yet."
        }
        (Outcome::Deleted, _) => {
            "The last run's Job was deleted before it ended. No success is overdue yet."
        }
        _ => return None,
    })
}

pub(super) fn stuck(reason: StuckReason) -> &'static str {
    match reason {
        StuckReason::ImagePull => "the image cannot be pulled",
        StuckReason::ConfigError => "a container cannot be set up",
        StuckReason::HookFailed => "a postStart hook fails",
        StuckReason::SchedulingGated => "a scheduling gate holds the Pod",
        StuckReason::Unschedulable => "no node can take the Pod",
        StuckReason::CrashLoop => "a container keeps crashing",
        StuckReason::PodCreateFailed => "the API server refuses the Pod",
        StuckReason::JobSuspended => "the Job is held suspended",
        StuckReason::Pending => "no Pod is running",
        StuckReason::SidecarRunning => "a container outlives the others",
        StuckReason::Overrunning => "the run is taking too long",
    }
}

pub(super) fn miss(reason: MissReason) -> &'static str {
    match reason {
        MissReason::JobAlreadyActive => "an earlier run was still active",
        MissReason::CreateFailed => "the Job could not be created",
        MissReason::NotAttempted => "the controller did not try",
        MissReason::Unobserved => "no cause was seen",
    }
}

pub(super) fn failure(reason: FailReason) -> &'static str {
    match reason {
        FailReason::OomKilled => "a container ran out of memory",
        FailReason::Evicted => "the Pod was evicted",
        FailReason::DeadlineExceeded => "the run outlasted activeDeadlineSeconds",
        FailReason::BackoffLimitExceeded => "every attempt ended in an error",
        FailReason::PodFailurePolicy => "the Pod failure policy ended the run",
        FailReason::FailedIndexes => "some indexes failed",
        FailReason::TooShort => "the run ended sooner than its min-duration",
        FailReason::Stuck(reason) => stuck(reason),
        FailReason::Unknown => "the cause is not on record",
    }
}

/// What holds for every CronJob with this cause.
pub fn advice(cause: Cause) -> &'static str {
    match cause {
        Cause::Deleted => "Create it again. Before a deletion that is meant, lower its importance.",
        Cause::Stuck(StuckReason::HookFailed) => {
            "Correct the container's postStart hook; the Pod's Events quote its error."
        }
        Cause::Stuck(StuckReason::SchedulingGated) => {
            "Look at the controller that owns the gate in the Pod's schedulingGates, such as a queue."
        }
        Cause::Failing(FailReason::Stuck(StuckReason::ImagePull)) => {
            "Correct the image or its pull secret."
        }
        Cause::Failing(FailReason::Stuck(StuckReason::CrashLoop)) => {
            "The deadline deleted the Pod with its log. With restartPolicy: Never, failed Pods stay."
        }
        Cause::Failing(FailReason::Stuck(reason)) => advice(Cause::Stuck(reason)),
        Cause::Failing(FailReason::TooShort) => {
            "Read the log to see whether it did its work. If it did, lower cronjob-exporter/min-duration."
        }
        Cause::Invalid(InvalidReason::TimeZone) => {
            "Set timeZone to an IANA name such as Europe/Berlin."
        }
        Cause::Invalid(InvalidReason::TooLong) => "Shorten the schedule with ranges and steps.",
        Cause::Invalid(_) => "Correct the schedule. To pause a CronJob, set suspend instead.",
        Cause::Stuck(StuckReason::ImagePull) => {
            "Correct the image or its pull secret. A Job keeps its old template, so delete it after an edit."
        }
        Cause::Stuck(StuckReason::ConfigError) => {
            "Look for a Secret, ConfigMap or key that the Pod names and that does not exist."
        }
        Cause::Stuck(StuckReason::Unschedulable) => {
            "Compare the Pod's requests, selectors and tolerations with the nodes."
        }
        Cause::Stuck(StuckReason::CrashLoop) => "Read the log of the container's last attempt.",
        Cause::Stuck(StuckReason::PodCreateFailed) => {
            "Check the namespace's quotas, its admission policies and the Pod's ServiceAccount."
        }
        Cause::Stuck(StuckReason::JobSuspended) => {
            "Resume the Job, or look at the queue that holds it."
        }
        Cause::Stuck(StuckReason::Pending) => {
            "Look for a volume, a node or a sidecar that the Pod waits for."
        }
        Cause::Stuck(StuckReason::SidecarRunning) => {
            "Make the sidecar an init container with restartPolicy: Always, which ends with the work."
        }
        Cause::Stuck(StuckReason::Overrunning) => {
            "Delete the Job if it hangs. If it needs this long, annotate cronjob-exporter/max-duration."
        }
        Cause::Blocked => "Let that Job end, or delete it.",
        Cause::Missed(reason) | Cause::Late(reason) => match reason {
            MissReason::JobAlreadyActive => {
                "Missed runs are not repeated. Start one by hand if it matters."
            }
            MissReason::CreateFailed => {
                "The CronJob's FailedCreate Event says why: a quota, an admission policy or an API server that was down."
            }
            MissReason::NotAttempted | MissReason::Unobserved => {
                "Check that kube-controller-manager is up, and that startingDeadlineSeconds leaves it time."
            }
        },
        Cause::Failing(FailReason::OomKilled) => {
            "Raise the container's memory limit, or make it use less."
        }
        Cause::Failing(FailReason::Evicted) => {
            "Allow it a retry. The Pod's Events tell a drain from a node that ran short of memory or disk."
        }
        Cause::Failing(FailReason::DeadlineExceeded) => {
            "Find what made the run slow, or raise activeDeadlineSeconds."
        }
        Cause::Failing(FailReason::Unknown) => {
            "Keep failed Jobs long enough to read them: see failedJobsHistoryLimit and ttlSecondsAfterFinished."
        }
        Cause::Failing(_) => {
            "Read the log of the failed Pod, in your log store if the Pod is gone."
        }
        Cause::Stale(_) => "Any success clears this, a manual run's too.",
    }
}
