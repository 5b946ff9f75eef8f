//! The parts that all resources share.

use chrono::DateTime;
use compact_str::CompactString;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::core::facts::Uid;
use crate::core::reasons::FailReason;
use crate::core::time::{MINUTE, Timestamp};

/// The API server allows no object a longer name.
pub const LONGEST_NAME: usize = 253;

/// An RFC 3339 time. One that is absent or cannot be read is unknown.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(from = "Option<CompactString>")]
pub struct Time(pub Option<Timestamp>);

impl From<Option<CompactString>> for Time {
    fn from(text: Option<CompactString>) -> Self {
        Self(text.and_then(|text| Some(DateTime::parse_from_rfc3339(&text).ok()?.timestamp())))
    }
}

impl<'de> Deserialize<'de> for Uid {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::of(&CompactString::deserialize(deserializer)?))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta<Annotations = IgnoredAny, Labels = IgnoredAny, Managers = IgnoredAny> {
    pub namespace: CompactString,
    pub name: CompactString,
    pub uid: Uid,
    pub resource_version: CompactString,
    pub generation: i64,
    pub creation_timestamp: Time,
    pub deletion_timestamp: Time,
    pub owner_references: Vec<Reference>,
    pub annotations: Annotations,
    pub labels: Labels,
    pub managed_fields: Managers,
}

impl<A, L, M> Meta<A, L, M> {
    /// Its controller, if that is of the batch API's `kind`. Other APIs have kinds of those names.
    pub fn controller(&self, kind: &str) -> Option<&Reference> {
        self.owner_references
            .iter()
            .find(|owner| owner.controller && owner.is(kind))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reference {
    pub api_version: CompactString,
    pub kind: CompactString,
    pub name: CompactString,
    pub uid: Uid,
    pub controller: bool,
}

impl Reference {
    pub fn is(&self, kind: &str) -> bool {
        // Nothing checks the name in a reference. A longer one names no object, and must not be kept.
        self.kind == kind
            && self.api_version.starts_with("batch/")
            && self.name.len() <= LONGEST_NAME
    }
}

/// No more of a text than shows that it is longer than `longest`.
pub fn clipped(text: &str, longest: usize) -> CompactString {
    text[..text.ceil_char_boundary(longest + 1)].into()
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    pub r#type: CompactString,
    pub status: CompactString,
    pub reason: CompactString,
    pub last_transition_time: Time,
}

pub fn true_condition<'a>(conditions: &'a [Condition], name: &str) -> Option<&'a Condition> {
    conditions
        .iter()
        .find(|condition| condition.r#type == name && condition.status == "True")
}

/// The CronJob and the tick that a Job is named after, if its name has that form.
pub fn split_job_name(name: &str) -> Option<(&str, Timestamp)> {
    let (cronjob, minute) = name.rsplit_once('-')?;
    Some((cronjob, minute.parse::<i64>().ok()?.checked_mul(MINUTE)?))
}

/// The reason of a Job's Failed condition, which is also that of its Event.
pub fn fail_reason(reason: &str) -> Option<FailReason> {
    Some(match reason {
        "BackoffLimitExceeded" => FailReason::BackoffLimitExceeded,
        "DeadlineExceeded" => FailReason::DeadlineExceeded,
        "PodFailurePolicy" => FailReason::PodFailurePolicy,
        "FailedIndexes" | "MaxFailedIndexesExceeded" => FailReason::FailedIndexes,
        _ => return None,
    })
}

/// A count from the API, where a patched status can hold any number.
pub fn count(number: i64) -> u32 {
    number.clamp(0, u32::MAX.into()) as u32
}
