//! An alert as a series. The rules move `summary` and `description` into its annotations.

use crate::core::attention::{Alert, Subject};
use crate::core::facts::AllowedLabels;
use crate::views::words::incidents;

/// Its own labels, the allow-listed ones and its value.
pub fn series(alert: &Alert) -> (Vec<(&'static str, String)>, &AllowedLabels, usize) {
    let mut labels = vec![
        ("alertname", incidents::alert_name(alert.kind)),
        ("severity", <&str>::from(alert.severity).into()),
    ];
    let (allowed, count) = match &alert.subject {
        Subject::CronJob(trouble) => {
            let id = &trouble.cronjob.id;
            labels.push(("namespace", id.namespace.to_string()));
            labels.push(("cronjob", id.name.to_string()));
            labels.extend(alert.kind.problem().map(|it| ("problem", it.into())));
            (&trouble.cronjob.labels, 1)
        }
        Subject::Incident(incident) => {
            labels.push(match &incident.namespace {
                Some(name) => ("namespace", name.to_string()),
                // Prometheus gives it the exporter's own namespace, which the rules take off by this.
                None => ("scope", "cluster".into()),
            });
            if !incident.is_stall() {
                labels.push(("reason", incident.cause.reason().into()));
                labels.push(("since", incidents::minute(incident.since)));
            }
            (&incident.labels, incident.members)
        }
    };
    let (summary, description) = incidents::alert_text(alert);
    labels.extend([("summary", summary), ("description", description)]);
    (labels, allowed, count)
}
