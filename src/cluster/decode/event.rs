use compact_str::CompactString;
use serde::Deserialize;

use super::common::{Meta, Reference, Time, fail_reason, split_job_name};
use super::decodable::Decode;
use crate::core::facts::{EventReason, FailedJob, Id, Object, Resource};

/// How the error of a request begins when it got no answer, or none from a server that works.
const OUTAGES: [&str; 7] = [
    "Post \"",
    "etcdserver:",
    "rpc error:",
    "Timeout:",
    "the server is currently unable",
    "the server was unable to return",
    "the server has received too many",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ApiEvent {
    metadata: Meta,
    involved_object: Reference,
    reason: CompactString,
    message: String,
    last_timestamp: Time,
}

impl ApiEvent {
    /// Only the error's beginning counts: a webhook that is down is quoted in a refusal.
    fn tells_of_outage(&self) -> bool {
        let after_verb = self.message.split_once("Error creating");
        let error = after_verb.and_then(|(_, rest)| rest.split_once(": "));
        error.is_some_and(|(_, error)| OUTAGES.iter().any(|it| error.starts_with(it)))
    }
}

impl Decode for ApiEvent {
    const RESOURCE: Resource = Resource::Events;

    fn version(&self) -> &str {
        &self.metadata.resource_version
    }

    fn facts(self, _labels: &[String]) -> Option<Object> {
        let Self {
            metadata,
            involved_object: subject,
            ..
        } = &self;
        let reason = self.reason.parse::<EventReason>().ok();
        let at = self.last_timestamp.0.or(metadata.creation_timestamp.0)?;
        // The Event's own namespace, so that no tenant can speak for another's CronJob.
        let id = |name: &str| Id::new(&metadata.namespace, name);
        if reason == Some(EventReason::FailedCreate) && self.tells_of_outage() {
            // The Job controller tries again within a minute, so a Pod needs no such fact.
            (subject.is("CronJob")).then(|| Object::ApiUnreachable(id(&subject.name), at))
        } else if subject.is("CronJob") {
            Some(Object::CronJobEvent(id(&subject.name), reason?, at))
        } else if !subject.is("Job") {
            None
        } else if reason == Some(EventReason::FailedCreate) {
            Some(Object::PodRefused(subject.uid, at))
        } else {
            let (reason, (cronjob, tick)) =
                fail_reason(&self.reason).zip(split_job_name(&subject.name))?;
            Some(Object::JobFailed(
                id(cronjob),
                FailedJob { tick, at, reason },
            ))
        }
    }
}
