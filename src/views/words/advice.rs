//! What `explain` adds to a story.

use super::settings::{Setting, settings};
use super::shared::SharedCause;
use crate::core::fleet::Fleet;
use crate::core::time::Timestamp;
use crate::core::verdict::Verdict;

/// The cluster's own words on an object.
pub struct Message {
    pub at: Option<Timestamp>,
    /// Such as `pod/backup-29987040-x7k2p`.
    pub object: String,
    pub reason: String,
    pub text: String,
}

/// A command to run next.
#[derive(PartialEq)]
pub struct Step {
    pub purpose: &'static str,
    pub command: String,
}

/// What is told beside a story.
pub struct Findings {
    pub shared: Option<SharedCause>,
    pub settings: Vec<Setting>,
    pub evidence: Vec<Message>,
    /// Between the story's Job that succeeded and the one in trouble, if both could be read.
    pub changes: Option<Vec<FieldChange>>,
    pub steps: Vec<Step>,
}

impl Findings {
    /// Those that need no further read of the cluster.
    pub fn of(fleet: &Fleet, verdict: &Verdict) -> Self {
        Self {
            shared: SharedCause::of(fleet, &verdict.cronjob.id),
            settings: match verdict.is_deleted() {
                true => Vec::new(),
                false => settings(&verdict.cronjob, fleet.settings()),
            },
            evidence: Vec::new(),
            changes: None,
            steps: Vec::new(),
        }
    }
}

/// A field in which the templates of two Jobs differ.
pub struct FieldChange {
    pub field: String,
    /// The old and the new one, of an image or a resource.
    pub values: Option<[Option<String>; 2]>,
}

impl FieldChange {
    pub fn effect(&self) -> String {
        let Some(values) = &self.values else {
            return "changed".into();
        };
        let values = values
            .each_ref()
            .map(|it| it.as_deref().unwrap_or("<none>"));
        values.join(" -> ")
    }
}
