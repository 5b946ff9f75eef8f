//! Incidents and alerts in plain words. No text here has an age in it: each change is a new series.

use super::{problems, risks};
use crate::core::attention::{AlertKind, Incident, Trouble};
use crate::core::schedule::Zone;
use crate::core::time::Timestamp;
use crate::core::verdict::{Cause, Problem};

pub fn alert_name(kind: AlertKind) -> String {
    format!("CronJob{}", <&str>::from(kind))
}

/// `2027-01-04T10:00Z`
pub fn minute(at: Timestamp) -> String {
    Zone::utc().local(at).format("%Y-%m-%dT%H:%MZ").to_string()
}

fn capitalised(clause: &str) -> String {
    clause[..1].to_uppercase() + &clause[1..]
}

fn cronjobs(count: usize) -> String {
    format!("{count} CronJob{}", if count == 1 { "" } else { "s" })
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
            cronjobs(count)
        ),
        (count, None) => format!("{cause}: {}{place}", cronjobs(count)),
    }
}

pub fn remedy(incident: &Incident) -> &'static str {
    match incident.is_stall() {
        true => "Check kube-controller-manager.",
        false => problems::advice(incident.cause),
    }
}

pub fn detail(incident: &Incident) -> String {
    let began = minute(incident.since);
    let evidence = match incident.is_stall() {
        true => format!("Runs are overdue since {began}, with nothing in their way."),
        false => format!(
            "They began together, at {began} ({}).",
            incident.cause.reason()
        ),
    };
    let overdue = match incident.pages && !incident.is_stall() {
        true => " Successes are overdue.",
        false => "",
    };
    format!("{evidence}{overdue} {}", remedy(incident))
}

/// The root cause with no full stop, and what else there is to tell.
pub fn own_alert(kind: AlertKind, trouble: &Trouble) -> (String, String) {
    let success = (trouble.last_success).map_or("never".into(), minute);
    let root = trouble
        .problems
        .first()
        .filter(|_| kind.problem().is_some());
    let (cause, facts, remedy) = match (root, trouble.risk) {
        (Some(root), _) => {
            let name = |it: &Problem| format!("{} ({})", it.cause.problem(), it.cause.reason());
            let all = Vec::from_iter(trouble.problems.iter().map(name)).join(", ");
            // The Job that failed is another each time.
            let job = (root.job.as_ref()).filter(|_| !matches!(root.cause, Cause::Failing(_)));
            let job = job.map(|name| format!(" See Job {name}."));
            let facts = format!("It is {all}.{}", job.unwrap_or_default());
            (
                problems::clause(root.cause),
                facts,
                problems::advice(root.cause),
            )
        }
        (None, Some(risk)) if kind == AlertKind::AtRisk => (
            risks::sentence(risk).trim_end_matches('.'),
            format!(
                "Its importance is high, and it has the risk {}.",
                <&str>::from(risk)
            ),
            risks::remedy(risk),
        ),
        _ => (
            "it may have been forgotten",
            format!(
                "Suspended since {}.",
                minute(trouble.suspended_since.unwrap_or(trouble.as_of))
            ),
            "Resume it or delete it.",
        ),
    };
    (
        capitalised(cause),
        format!("{facts} Last success: {success}. {remedy}"),
    )
}
