//! The kubectl commands to run next. None asks for a Job, a Pod or a log that is known to be gone.

use super::screen::quoted;
use super::session::Session;
use crate::cluster::JOB_NAME_LABEL;
use crate::core::reasons::{CreateError, FailReason, MissReason, StuckReason};
use crate::core::verdict::{Cause, FailedPod, Problem, Story, Verdict};
use crate::views::words::advice::Step;

/// Those that only read come before those that change something.
pub fn next_steps(session: &Session, story: &Story) -> Vec<Step> {
    let adviser = Adviser {
        session,
        story,
        verdict: &story.verdict,
        name: quoted(&story.verdict.cronjob.id.name),
    };
    let problems = story.verdict.problems.iter();
    let reads = problems.clone().flat_map(|it| adviser.reads(it));
    let changes = problems.filter_map(|it| adviser.change(it));
    let mut steps = Vec::new();
    for step in reads.chain(changes).chain(adviser.resume()) {
        if !steps.contains(&step) {
            steps.push(step);
        }
    }
    steps
}

struct Adviser<'a> {
    session: &'a Session<'a>,
    story: &'a Story,
    verdict: &'a Verdict,
    /// The CronJob's, as a word of a command.
    name: String,
}

impl Adviser<'_> {
    fn step_in(&self, namespace: &str, purpose: &'static str, arguments: &str) -> Step {
        let command = format!("kubectl {} {arguments}", self.session.flags(namespace));
        Step { purpose, command }
    }

    fn step(&self, purpose: &'static str, arguments: &str) -> Step {
        self.step_in(&self.verdict.cronjob.id.namespace, purpose, arguments)
    }

    fn reads(&self, problem: &Problem) -> Vec<Step> {
        use StuckReason::*;
        let (verdict, clues) = (self.verdict, &self.verdict.clues);
        let job = quoted(problem.job.as_deref().unwrap_or_default());
        let containers = match (&clues.held_by, problem.cause) {
            (Some(name), Cause::Stuck(_)) => format!("-c {}", quoted(name)),
            _ => "--all-containers".into(),
        };
        let log = |flags| {
            self.step(
                "Read the log",
                &format!("logs job/{job} {containers} --tail=50{flags}"),
            )
        };
        let pods = || {
            self.step(
                "See the Pods",
                &format!("describe pods -l {JOB_NAME_LABEL}={job}"),
            )
        };
        let the_job = || self.step("See the Job", &format!("describe job {job}"));
        let cronjob = || {
            self.step(
                "See the CronJob",
                &format!("describe cronjob {}", self.name),
            )
        };
        let quotas = || self.step("See the quotas", "describe resourcequota");
        match problem.cause {
            Cause::Deleted | Cause::Invalid(_) => vec![],
            Cause::Stuck(PodCreateFailed) | Cause::Failing(FailReason::Stuck(PodCreateFailed)) => {
                vec![quotas()]
            }
            Cause::Stuck(JobSuspended) => vec![the_job()],
            Cause::Stuck(Pending) if !clues.stuck_has_pod => vec![the_job()],
            Cause::Stuck(CrashLoop) => vec![log(" --previous")],
            Cause::Stuck(Pending) if clues.held_by.is_some() => vec![log(""), pods()],
            Cause::Stuck(SidecarRunning | Overrunning) if clues.stuck_has_pod => vec![log("")],
            Cause::Stuck(_) => vec![pods()],
            Cause::Blocked if verdict.blocker_ended || self.is_stuck(problem) => vec![],
            Cause::Blocked => vec![pods()],
            Cause::Missed(reason) | Cause::Late(reason) => match (reason, clues.create_error) {
                (MissReason::JobAlreadyActive, _) => vec![],
                (MissReason::CreateFailed, Some(CreateError::Refused)) => vec![quotas()],
                (MissReason::CreateFailed, Some(CreateError::Unreachable)) => {
                    vec![self.step(
                        "See whether the API server is well",
                        "get --raw '/readyz?verbose'",
                    )]
                }
                (MissReason::CreateFailed, None) => vec![cronjob()],
                (MissReason::NotAttempted | MissReason::Unobserved, _) => {
                    let purpose = "See whether the controller renews its lease";
                    let lease = self.step_in(
                        "kube-system",
                        purpose,
                        "describe lease kube-controller-manager",
                    );
                    Vec::from_iter(
                        (!verdict.sees_events)
                            .then(cronjob)
                            .into_iter()
                            .chain([lease]),
                    )
                }
            },
            Cause::Failing(reason) => match (reason, clues.failed_pod) {
                (_, FailedPod::GoneWithJob) => vec![cronjob()],
                (_, FailedPod::Gone | FailedPod::Displaced) => vec![the_job()],
                // A Job's deadline deletes its Pods.
                (FailReason::DeadlineExceeded, FailedPod::Unknown) => vec![the_job()],
                // No container began, or the kubelet has removed it to make room.
                (FailReason::Stuck(_) | FailReason::Evicted, _) => vec![pods()],
                _ => vec![log(""), pods()],
            },
            Cause::Stale(_) if verdict.problems.len() == 1 => vec![cronjob()],
            Cause::Stale(_) => vec![],
        }
    }

    fn is_stuck(&self, problem: &Problem) -> bool {
        (self.story.stuck.iter()).any(|(job, _)| Some(job) == problem.job.as_ref())
    }

    fn change(&self, problem: &Problem) -> Option<Step> {
        let (verdict, name) = (self.verdict, &self.name);
        Some(match problem.cause {
            Cause::Invalid(_) => self.step("Correct it", &format!("edit cronjob {name}")),
            Cause::Blocked if verdict.blocker_ended => {
                let patch = r#"--subresource=status --type=merge -p '{"status":{"active":null}}'"#;
                self.step(
                    "Clear the list of active Jobs",
                    &format!("patch cronjob {name} {patch}"),
                )
            }
            _ if self.story.stuck.len() > 1 && self.is_stuck(problem) => {
                let mut jobs = Vec::from_iter(self.story.stuck.iter().map(|(job, _)| quoted(job)));
                jobs.sort();
                self.step(
                    "Give up every run that is stuck",
                    &format!("delete job {}", jobs.join(" ")),
                )
            }
            Cause::Stuck(_) | Cause::Blocked => self.step(
                "Give this run up",
                &format!("delete job {}", quoted(problem.job.as_ref()?)),
            ),
            _ if verdict.cronjob.terminating.is_some() => return None,
            // Forbid does not hold a manual run back, and a late tick may still start.
            Cause::Missed(_) | Cause::Failing(_) | Cause::Stale(_) if verdict.active_jobs == 0 => {
                // A CronJob's name leaves room for eleven more characters in a Job's.
                let manual = quoted(&format!(
                    "{}-rerun{}",
                    verdict.cronjob.id.name,
                    verdict.as_of % 100_000
                ));
                let arguments = format!("create job {manual} --from=cronjob/{name}");
                self.step("Once the cause is mended, run it now", &arguments)
            }
            _ => return None,
        })
    }

    fn resume(&self) -> Option<Step> {
        let patch = format!(
            r#"patch cronjob {} -p '{{"spec":{{"suspend":false}}}}'"#,
            self.name
        );
        (self.verdict.cronjob.suspend && !self.verdict.is_deleted())
            .then(|| self.step("Resume it", &patch))
    }
}
