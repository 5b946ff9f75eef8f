//! Incidents and alerts in plain words. No text here has an age in it: each change is a new series.

use super::{problems, risks};
use crate::core::attention::{Alert, AlertKind, Incident, Severity, Subject, Trouble};
use crate::core::facts::Id;
use crate::core::reasons::InvalidReason;
use crate::core::schedule::Zone;
use crate::core::text::{capitalised, counted};
use crate::core::time::Timestamp;
use crate::core::verdict::{Cause, Problem};

pub fn alert_name(kind: AlertKind) -> String {
    format!("CronJob{}", <&str>::from(kind))
}

/// `2027-01-04T10:00Z`
pub fn minute(at: Timestamp) -> String {
    Zone::utc().local(at).format("%Y-%m-%dT%H:%MZ").to_string()
}

/// With no full stop.
pub fn cause(incident: &Incident) -> String {
    match incident.is_stall() {
        true => "The CronJob controller is not starting Jobs".into(),
        false => capitalised(problems::clause(incident.cause)),
    }
}

/// The cause, and what it has stopped. It has no full stop, since an alert adds the cluster.
pub fn summary(incident: &Incident) -> String {
    let cause = cause(incident);
    let place = match (&incident.namespace, incident.namespaces) {
        (Some(name), _) => format!(" in namespace {name}"),
        (None, ..=1) => String::new(),
        (None, count) => format!(" in {count} namespaces"),
    };
    match (incident.members, incident.waning) {
        (0, Some(_)) => format!("{cause}: that has passed{place}"),
        (0, None) => cause,
        (count, Some(_)) => format!(
            "{cause}: that is passing, with {} left{place}",
            counted(count, "CronJob")
        ),
        (count, None) => format!("{cause}: {}{place}", counted(count, "CronJob")),
    }
}

pub fn remedy(incident: &Incident) -> &'static str {
    match incident.is_stall() {
        true => "Check kube-controller-manager.",
        false => problems::advice(incident.cause),
    }
}

/// An alert's summary, with no full stop, and its description.
pub fn alert_text(alert: &Alert) -> (String, String) {
    match &alert.subject {
        Subject::CronJob(trouble) => own_text(alert.kind, trouble),
        Subject::Incident(incident) => (summary(incident), description(incident, alert.severity)),
    }
}

fn description(incident: &Incident, severity: Severity) -> String {
    let (began, reason) = (minute(incident.since), incident.cause.reason());
    let evidence = match severity {
        _ if incident.is_stall() => {
            format!("Runs are overdue since {began}, and no obstacle is in sight.")
        }
        Severity::Critical => {
            format!("They began together at {began} ({reason}), and successes are overdue.")
        }
        _ => format!("They began together at {began} ({reason})."),
    };
    let place = (incident.namespace.as_ref()).map_or("-A".into(), |name| format!("-n {name}"));
    format!(
        "{evidence} {} For the list, run: cronjob-exporter status {place}",
        remedy(incident)
    )
}

fn own_text(kind: AlertKind, trouble: &Trouble) -> (String, String) {
    let risk = trouble.risk.filter(|_| kind == AlertKind::AtRisk);
    let root = trouble
        .problems
        .first()
        .filter(|_| kind != AlertKind::Suspended);
    let (cause, state, facts, remedy) = match (root, risk) {
        (Some(root), None) => {
            let name = |it: &Problem| format!("{} ({})", it.cause.problem(), it.cause.reason());
            let all = Vec::from_iter(trouble.problems.iter().map(name)).join(", ");
            // The Job that failed is another each time.
            let job = (root.job.as_ref()).filter(|_| !matches!(root.cause, Cause::Failing(_)));
            let job = job
                .map(|name| format!(" See Job {name}."))
                .unwrap_or_default();
            let is_named = |it: &&Problem| AlertKind::of(it.cause) == kind;
            let named = trouble.problems.iter().find(is_named).unwrap_or(root);
            let (cause, advice) = match root.cause {
                Cause::Stale(_) if trouble.cronjob.suspend => ("it is suspended", "Resume it."),
                cause => (problems::clause(cause), problems::advice(cause)),
            };
            (
                cause,
                state(named.cause),
                format!("Problems: {all}.{job}"),
                advice,
            )
        }
        (_, Some(risk)) => (
            risks::sentence(risk).trim_end_matches('.'),
            "is at risk",
            format!(
                "Its importance is high, and it has the risk {}.",
                <&str>::from(risk)
            ),
            risks::remedy(risk),
        ),
        (None, None) => (
            "it may have been forgotten",
            "has been suspended for over a week",
            format!(
                "Suspended since {}.",
                minute(trouble.suspended_since.unwrap_or(trouble.as_of))
            ),
            "Resume it or delete it.",
        ),
    };
    let Id { namespace, name } = &trouble.cronjob.id;
    let success = (trouble.last_success).map_or("never".into(), minute);
    (
        format!("{}: CronJob {namespace}/{name} {state}", capitalised(cause)),
        format!(
            "{facts} Last success: {success}. {remedy} Run: cronjob-exporter explain {name} -n {namespace}"
        ),
    )
}

fn state(cause: Cause) -> &'static str {
    match cause {
        Cause::Deleted => "is gone",
        Cause::Invalid(InvalidReason::TooLong) => "cannot be monitored",
        Cause::Invalid(_) => "can never run",
        Cause::Stuck(_) => "has a stuck Job",
        Cause::Blocked => "is blocked",
        Cause::Missed(_) => "missed a scheduled run",
        Cause::Late(_) => "has not started on time",
        Cause::Failing(_) => "is failing",
        Cause::Stale(_) => "has not succeeded in time",
    }
}
