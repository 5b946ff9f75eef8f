//! Every metric: its name, type, labels, help and value. Tests hold the docs, the rules and the
//! dashboards to this list.

use std::fmt;

use prometheus_client::metrics::MetricType;
use strum::VariantArray;

use super::process::Process;
use super::view_health::{StateHealth, ViewHealth};
use crate::core::reasons::{MissReason, RunResult};
use crate::core::verdict::Verdict;

pub struct Metric {
    /// As it is queried.
    pub name: &'static str,
    /// Besides `namespace` and `cronjob`, which every CronJob's series has.
    pub labels: &'static [&'static str],
    pub help: &'static str,
    pub(super) source: Source,
}

/// Takes the values of a metric's labels, and a sample.
pub(super) type Emit<'a> = &'a mut dyn FnMut(&[&str], i64) -> fmt::Result;

pub(super) enum Source {
    /// One series for each CronJob, left out while unknown.
    CronJob(fn(&Verdict) -> Option<i64>),
    Labelled(fn(&Verdict, Emit) -> fmt::Result),
    Info,
    Attention,
    Precedence,
    Build,
    View(fn(&ViewHealth) -> u64),
    Namespaces,
    State(fn(&StateHealth) -> u64),
    StartDelays,
    Process(fn(&Process) -> Option<f64>),
}

impl Metric {
    pub fn kind(&self) -> MetricType {
        match self.source {
            Source::StartDelays => MetricType::Histogram,
            _ if self.name.ends_with("_total") => MetricType::Counter,
            _ => MetricType::Gauge,
        }
    }

    /// Whether its series have the labels `namespace` and `cronjob`.
    pub fn is_per_cronjob(&self) -> bool {
        matches!(
            self.source,
            Source::CronJob(_) | Source::Labelled(_) | Source::Info
        )
    }
}

const fn plain(
    name: &'static str,
    help: &'static str,
    read: fn(&Verdict) -> Option<i64>,
) -> Metric {
    Metric {
        name,
        labels: &[],
        help,
        source: Source::CronJob(read),
    }
}

const fn labelled(
    name: &'static str,
    labels: &'static [&'static str],
    help: &'static str,
    read: fn(&Verdict, Emit) -> fmt::Result,
) -> Metric {
    Metric {
        name,
        labels,
        help,
        source: Source::Labelled(read),
    }
}

const fn of_view(name: &'static str, help: &'static str, read: fn(&ViewHealth) -> u64) -> Metric {
    Metric {
        name,
        labels: &["resource"],
        help,
        source: Source::View(read),
    }
}

const fn of_process(
    name: &'static str,
    help: &'static str,
    read: fn(&Process) -> Option<f64>,
) -> Metric {
    Metric {
        name,
        labels: &[],
        help,
        source: Source::Process(read),
    }
}

pub const METRICS: &[Metric] = &[
    Metric {
        name: "cronjob_info",
        labels: &["schedule", "time_zone", "concurrency_policy"],
        help: "Always 1. Also carries the allow-listed labels.",
        source: Source::Info,
    },
    plain("cronjob_healthy", "1 with no problem, else 0.", |v| {
        Some(v.problems.is_empty().into())
    }),
    labelled(
        "cronjob_problem",
        &["problem", "reason"],
        "1, present only while the problem holds.",
        |v, emit| {
            v.problems
                .iter()
                .try_for_each(|problem| emit(&[problem.cause.problem(), problem.cause.reason()], 1))
        },
    ),
    plain(
        "cronjob_lateness_seconds",
        "Age of the oldest tick that is due or missed since the last one that started. 0 when caught up or suspended.",
        |v| Some(v.lateness),
    ),
    plain(
        "cronjob_missed_schedules",
        "Ticks missed since the last one that started. Stops at 1,000.",
        |v| Some(v.missed_schedules.into()),
    ),
    plain(
        "cronjob_job_already_active",
        "1 while Forbid holds a tick back, or has dropped one, for a Job that is still active.",
        |v| Some(v.blocking_job.is_some().into()),
    ),
    labelled(
        "cronjob_blocking_job",
        &["job_name"],
        "1, present only while that Job holds a tick back.",
        |v, emit| v.blocking_job.iter().try_for_each(|job| emit(&[job], 1)),
    ),
    labelled(
        "cronjob_start_delay_seconds",
        &["stage"],
        "From the tick of the newest scheduled run to the creation of its Job (job) and to its first running container (pod).",
        |v, emit| {
            v.job_delay.map_or(Ok(()), |delay| emit(&["job"], delay))?;
            v.pod_delay.map_or(Ok(()), |delay| emit(&["pod"], delay))
        },
    ),
    plain(
        "cronjob_last_schedule_timestamp_seconds",
        "The newest tick that started.",
        |v| v.last_schedule,
    ),
    plain(
        "cronjob_next_schedule_timestamp_seconds",
        "The first tick after now.",
        |v| v.next_schedule,
    ),
    plain(
        "cronjob_last_success_timestamp_seconds",
        "The end of the newest successful run.",
        |v| v.last_success,
    ),
    plain(
        "cronjob_success_deadline_timestamp_seconds",
        "When the CronJob turns stale unless a run succeeds. Absent while it is invalid or, unless its importance is high, suspended.",
        |v| v.success_deadline,
    ),
    plain(
        "cronjob_last_duration_seconds",
        "Duration of the newest finished run.",
        |v| v.last_duration,
    ),
    plain(
        "cronjob_consecutive_failures",
        "Scheduled runs that failed since the last success.",
        |v| Some(v.consecutive_failures.into()),
    ),
    plain(
        "cronjob_active_jobs",
        "Jobs that have not finished, manual ones included.",
        |v| Some(v.active_jobs.into()),
    ),
    plain(
        "cronjob_oldest_active_job_timestamp_seconds",
        "Creation of the oldest active Job. Present only while there is one.",
        |v| v.oldest_active_job,
    ),
    plain(
        "cronjob_suspended",
        "1 while the CronJob is suspended.",
        |v| Some(v.cronjob.suspend.into()),
    ),
    plain(
        "cronjob_suspended_since_timestamp_seconds",
        "When it was suspended. Absent if it is ignored, or never ran on schedule.",
        |v| v.suspended_since,
    ),
    labelled(
        "cronjob_last_event_timestamp_seconds",
        &["reason"],
        "The newest Event of this reason on the CronJob. Present only once seen.",
        |v, emit| {
            v.events
                .iter()
                .try_for_each(|&(reason, at)| emit(&[reason.into()], at))
        },
    ),
    labelled(
        "cronjob_config_risk",
        &["risk"],
        "1, present only while the risk holds.",
        |v, emit| v.risks.iter().try_for_each(|risk| emit(&[risk.into()], 1)),
    ),
    plain(
        "cronjob_schedules_started_total",
        "Ticks that started, late ones included.",
        |v| Some(v.counters.started.into()),
    ),
    labelled(
        "cronjob_schedules_missed_total",
        &["reason"],
        "Ticks that never started.",
        |v, emit| {
            let mut counts = MissReason::VARIANTS.iter().zip(v.counters.missed);
            counts.try_for_each(|(reason, count)| emit(&[reason.into()], count.into()))
        },
    ),
    plain(
        "cronjob_schedules_suspended_total",
        "Ticks that passed while the CronJob was suspended.",
        |v| Some(v.counters.suspended.into()),
    ),
    labelled(
        "cronjob_runs_total",
        &["result"],
        "Runs that ended, manual ones included.",
        |v, emit| {
            let mut counts = RunResult::VARIANTS.iter().zip(v.counters.runs);
            counts.try_for_each(|(result, count)| emit(&[result.into()], count.into()))
        },
    ),
    plain(
        "cronjob_pod_failures_total",
        "Pods that failed, also those whose retry succeeded.",
        |v| Some(v.counters.pod_failures.into()),
    ),
    Metric {
        name: "cronjob_attention",
        labels: &[
            "alertname",
            "severity",
            "namespace",
            "cronjob",
            "problem",
            "reason",
            "since",
            "scope",
            "summary",
            "description",
        ],
        help: "One series for each alert that is due. Its value is the number of CronJobs that it stands for.",
        source: Source::Attention,
    },
    Metric {
        name: "cronjob_exporter_precedence",
        labels: &["selection"],
        help: "Highest on the replica that sees the most and, of those, the oldest. Under 0 while it is blind, and absent until it is ready.",
        source: Source::Precedence,
    },
    Metric {
        name: "cronjob_exporter_build_info",
        labels: &["version"],
        help: "Always 1.",
        source: Source::Build,
    },
    of_view(
        "cronjob_exporter_view_fresh",
        "1 while the view of this resource is proven current. Verdicts stand still where cronjobs or jobs is not.",
        |view| view.fresh.into(),
    ),
    Metric {
        name: "cronjob_exporter_namespace_fresh",
        labels: &["namespace"],
        help: "For each of --namespaces, 1 while its CronJobs and Jobs are proven current. Verdicts stand still only where it is 0.",
        source: Source::Namespaces,
    },
    of_view(
        "cronjob_exporter_watch_errors_total",
        "Lists, watches and proofs that failed.",
        |view| view.errors,
    ),
    of_view(
        "cronjob_exporter_relists_total",
        "Lists after the first, made when a watch lost its place or after an outage.",
        |view| view.relists,
    ),
    of_view(
        "cronjob_exporter_objects",
        "Objects held: CronJobs, their Jobs, the unfinished Pods of those, one Event for each CronJob and reason, and the Namespaces that set anything.",
        |view| view.objects as u64,
    ),
    Metric {
        name: "cronjob_exporter_state_healthy",
        labels: &[],
        help: "0 while the saved state cannot be read or written. Absent with --state=off, as are the next two.",
        source: Source::State(|state| state.healthy.into()),
    },
    Metric {
        name: "cronjob_exporter_state_size_bytes",
        labels: &[],
        help: "The size of the saved state when it was last read or written whole.",
        source: Source::State(|state| state.size),
    },
    Metric {
        name: "cronjob_exporter_state_written_bytes_total",
        labels: &[],
        help: "What this process has written of the saved state.",
        source: Source::State(|state| state.written),
    },
    Metric {
        name: "cronjob_exporter_start_delay_seconds",
        labels: &[],
        help: "From a tick to the creation of its Job, over all CronJobs.",
        source: Source::StartDelays,
    },
    of_process(
        "process_cpu_seconds_total",
        "User and system CPU time.",
        |p| Some(p.cpu_seconds),
    ),
    of_process("process_resident_memory_bytes", "Resident memory.", |p| {
        Some(p.resident_bytes as f64)
    }),
    of_process("process_virtual_memory_bytes", "Virtual memory.", |p| {
        Some(p.virtual_bytes as f64)
    }),
    of_process("process_open_fds", "Open file descriptors.", |p| {
        Some(p.open_fds as f64)
    }),
    of_process(
        "process_max_fds",
        "The limit on open file descriptors.",
        |p| Some(p.max_fds? as f64),
    ),
    of_process(
        "process_start_time_seconds",
        "When the process started.",
        |p| Some(p.start_time as f64),
    ),
];
