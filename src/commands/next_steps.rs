//! The kubectl commands to run next.

use super::screen::quoted;
use super::session::Session;
use crate::core::reasons::{FailReason, MissReason, StuckReason};
use crate::core::verdict::{Cause, Verdict};
use crate::views::words::advice::Step;

/// Those that only read come before those that change something.
pub fn next_steps(session: &Session, verdict: &Verdict) -> Vec<Step> {
    let id = &verdict.cronjob.id;
    let step_in = |namespace: &str, purpose, arguments: String| Step {
        purpose,
        command: format!("kubectl {} {arguments}", session.flags(namespace)),
    };
    let step = |purpose, arguments: String| step_in(&id.namespace, purpose, arguments);
    let name = quoted(&id.name);
    let quotas = || step("See the quotas", "describe resourcequota".into());
    let (mut reads, mut changes) = (Vec::new(), Vec::new());
    for problem in &verdict.problems {
        let job = problem.job.as_deref().map(quoted);
        let of_job = |purpose, verb: &str, flags: &str| {
            job.as_ref()
                .map(|job| step(purpose, format!("{verb}{job}{flags}")))
        };
        let pods = of_job(
            "See the Pods",
            "describe pods -l batch.kubernetes.io/job-name=",
            "",
        );
        let log = |flags: &str| {
            of_job(
                "Read the log",
                "logs job/",
                &format!(" --all-containers --tail=50{flags}"),
            )
        };
        match problem.cause {
            Cause::Deleted => {}
            Cause::Invalid(_) => changes.push(step("Correct it", format!("edit cronjob {name}"))),
            Cause::Stuck(StuckReason::PodCreateFailed)
            | Cause::Failing(FailReason::Stuck(StuckReason::PodCreateFailed)) => {
                reads.push(quotas())
            }
            Cause::Blocked if verdict.blocker_ended => {
                let patch = r#"--subresource=status --type=merge -p '{"status":{"active":null}}'"#;
                changes.push(step(
                    "Clear the list of active Jobs",
                    format!("patch cronjob {name} {patch}"),
                ));
                continue;
            }
            // Neither has a Pod: a deadline deletes them.
            Cause::Stuck(StuckReason::JobSuspended)
            | Cause::Failing(FailReason::DeadlineExceeded | FailReason::Stuck(_)) => {
                reads.extend(of_job("See the Job", "describe job ", ""))
            }
            Cause::Stuck(StuckReason::CrashLoop) => reads.extend(log(" --previous")),
            Cause::Stuck(StuckReason::SidecarRunning | StuckReason::Overrunning) => {
                reads.extend(log(""))
            }
            Cause::Stuck(_) | Cause::Blocked => reads.extend(pods),
            Cause::Missed(reason) | Cause::Late(reason) => match reason {
                MissReason::JobAlreadyActive => {}
                MissReason::CreateFailed => reads.push(quotas()),
                MissReason::NotAttempted | MissReason::Unobserved => reads.push(step_in(
                    "kube-system",
                    "See whether the controller renews its lease",
                    "describe lease kube-controller-manager".into(),
                )),
            },
            Cause::Failing(_) => reads.extend(log("").into_iter().chain(pods)),
            Cause::Stale(_) if reads.is_empty() => {
                reads.push(step("See the CronJob", format!("describe cronjob {name}")));
            }
            Cause::Stale(_) => {}
        }
        match problem.cause {
            Cause::Stuck(_) | Cause::Blocked => {
                changes.extend(of_job("Give this run up", "delete job ", ""))
            }
            _ if verdict.cronjob.terminating.is_some() => {}
            // Forbid does not hold a manual run back, and a late tick may still start.
            Cause::Missed(_) | Cause::Failing(_) | Cause::Stale(_) if verdict.active_jobs == 0 => {
                // A CronJob's name leaves room for eleven more characters in a Job's.
                let manual = quoted(&format!("{}-rerun{}", id.name, verdict.as_of % 100_000));
                changes.push(step(
                    "Once the cause is mended, run it now",
                    format!("create job {manual} --from=cronjob/{name}"),
                ));
            }
            _ => {}
        }
    }
    if verdict.cronjob.suspend {
        changes.push(step(
            "Resume it",
            format!(r#"patch cronjob {name} -p '{{"spec":{{"suspend":false}}}}'"#),
        ));
    }
    let mut steps = Vec::new();
    for step in reads.into_iter().chain(changes) {
        if !steps.contains(&step) {
            steps.push(step);
        }
    }
    steps
}
