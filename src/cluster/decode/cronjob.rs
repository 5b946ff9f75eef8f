use std::collections::BTreeMap;

use compact_str::CompactString;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::common::{LONGEST_NAME, Meta, Reference, Time, clipped, count};
use super::decodable::Decode;
use super::namespace::{Texts, markings};
use crate::core::facts::{self, Id, Object, Resource};
use crate::core::schedule::LONGEST_SCHEDULE;
use crate::core::time::Seconds;

/// Sums of such times cannot overflow.
const TEN_YEARS: Seconds = 3650 * 86_400;
/// Of `status.active`. The Job view tells of every active Job all the same.
const MOST_ACTIVE: usize = 32;
/// Of the Jobs that the controller creates.
const LONGEST_JOB_NAME: usize = 63;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ApiCronJob {
    metadata: Meta<Texts, Texts, Vec<FieldManager>>,
    spec: CronJobSpec,
    status: CronJobStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CronJobSpec {
    schedule: CompactString,
    time_zone: Option<CompactString>,
    suspend: bool,
    concurrency_policy: CompactString,
    starting_deadline_seconds: Option<Seconds>,
    successful_jobs_history_limit: Option<i64>,
    failed_jobs_history_limit: Option<i64>,
    job_template: JobTemplate,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct JobTemplate {
    spec: TemplateJobSpec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TemplateJobSpec {
    active_deadline_seconds: Option<Seconds>,
    ttl_seconds_after_finished: Option<Seconds>,
    template: PodTemplate,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodTemplate {
    spec: TemplatePodSpec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TemplatePodSpec {
    active_deadline_seconds: Option<Seconds>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CronJobStatus {
    active: Vec<Reference>,
    last_schedule_time: Time,
    last_successful_time: Time,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FieldManager {
    time: Time,
    fields_v1: OwnedFields,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OwnedFields {
    #[serde(rename = "f:spec")]
    spec: BTreeMap<CompactString, IgnoredAny>,
}

impl FieldManager {
    fn owns_any(&self, fields: &[&str]) -> bool {
        (fields.iter()).any(|&field| self.fields_v1.spec.contains_key(field))
    }
}

impl Decode for ApiCronJob {
    const RESOURCE: Resource = Resource::CronJobs;

    fn version(&self) -> &str {
        &self.metadata.resource_version
    }

    fn facts(self, labels: &[String]) -> Option<Object> {
        let Self {
            mut metadata,
            spec,
            status,
        } = self;
        let bounded = |seconds: Option<Seconds>| seconds.map(|seconds| seconds.clamp(0, TEN_YEARS));
        let markings = markings(&mut metadata, labels);
        let written = |fields: &[&str]| {
            let managers = metadata.managed_fields.iter();
            (managers.filter(|it| it.owns_any(fields)))
                .filter_map(|it| it.time.0)
                .max()
        };
        let active = status.active.iter().take(MOST_ACTIVE);
        Some(Object::CronJob(Box::new(facts::CronJob {
            uid: metadata.uid,
            created: metadata.creation_timestamp.0?,
            generation: metadata.generation,
            terminating: metadata.deletion_timestamp.0,
            schedule: clipped(&spec.schedule, LONGEST_SCHEDULE),
            time_zone: spec.time_zone.map(|zone| clipped(&zone, LONGEST_NAME)),
            suspend: spec.suspend,
            timing_written: written(&["f:schedule", "f:timeZone", "f:suspend"]),
            template_written: written(&["f:jobTemplate"]),
            concurrency: spec.concurrency_policy.parse().unwrap_or_default(),
            starting_deadline: spec.starting_deadline_seconds,
            active_deadline: bounded(spec.job_template.spec.active_deadline_seconds),
            pod_deadline: bounded(spec.job_template.spec.template.spec.active_deadline_seconds),
            ttl: bounded(spec.job_template.spec.ttl_seconds_after_finished),
            successes_kept: count(spec.successful_jobs_history_limit.unwrap_or(3)),
            failures_kept: count(spec.failed_jobs_history_limit.unwrap_or(1)),
            last_schedule: status.last_schedule_time.0,
            last_success: status.last_successful_time.0,
            active: active
                .map(|job| (job.uid, clipped(&job.name, LONGEST_JOB_NAME)))
                .collect(),
            annotations: markings.annotations,
            labels: markings.labels,
            own: None,
            id: Id {
                namespace: metadata.namespace,
                name: metadata.name,
            },
        })))
    }
}
