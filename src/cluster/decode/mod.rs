//! Slim, lenient types for the four resources. What they do not name is skipped unread, so no
//! Pod template or environment is ever held.

mod cronjob;
mod event;
mod job;
mod pod;

use compact_str::CompactString;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::Timestamp;
use crate::facts::{Object, Resource, Uid};
pub use cronjob::CronJob;
pub use event::Event;
pub use job::Job;
pub use pod::Pod;

pub trait Decode: DeserializeOwned + Send + 'static {
    const RESOURCE: Resource;

    /// Its resourceVersion.
    fn version(&self) -> &str;

    /// What the core needs of it, if anything. `labels` are the CronJob labels to keep.
    fn facts(self, labels: &[String]) -> Option<Object>;
}

/// An RFC 3339 time. One that is absent or cannot be read is unknown.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(from = "Option<CompactString>")]
struct Time(Option<Timestamp>);

impl From<Option<CompactString>> for Time {
    fn from(text: Option<CompactString>) -> Self {
        Self(text.and_then(|text| {
            Some(
                chrono::DateTime::parse_from_rfc3339(&text)
                    .ok()?
                    .timestamp(),
            )
        }))
    }
}

impl<'de> Deserialize<'de> for Uid {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::of(&CompactString::deserialize(deserializer)?))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Meta<Annotations = IgnoredAny, Labels = IgnoredAny, Managers = IgnoredAny> {
    namespace: CompactString,
    name: CompactString,
    uid: Uid,
    resource_version: CompactString,
    generation: i64,
    creation_timestamp: Time,
    deletion_timestamp: Time,
    owner_references: Vec<Reference>,
    annotations: Annotations,
    labels: Labels,
    managed_fields: Managers,
}

impl<A, L, M> Meta<A, L, M> {
    /// Its controller, if that is of the batch API's `kind`. Other APIs have kinds of those names.
    fn controller(&self, kind: &str) -> Option<&Reference> {
        self.owner_references
            .iter()
            .find(|owner| owner.controller && owner.is(kind))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reference {
    api_version: CompactString,
    kind: CompactString,
    name: CompactString,
    uid: Uid,
    controller: bool,
}

impl Reference {
    fn is(&self, kind: &str) -> bool {
        self.kind == kind && self.api_version.starts_with("batch/")
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Condition {
    r#type: CompactString,
    status: CompactString,
    reason: CompactString,
    last_transition_time: Time,
}

fn true_condition<'a>(conditions: &'a [Condition], name: &str) -> Option<&'a Condition> {
    conditions
        .iter()
        .find(|condition| condition.r#type == name && condition.status == "True")
}

/// A count from the API, where a patched status can hold any number.
fn count(number: i64) -> u32 {
    number.clamp(0, u32::MAX.into()) as u32
}
