//! What `explain` adds to a story.

use crate::core::time::Timestamp;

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

/// What `explain` reads from the cluster and works out beside a story.
#[derive(Default)]
pub struct Findings {
    pub evidence: Vec<Message>,
    /// Between the story's Job that succeeded and the one in trouble, if both could be read.
    pub changes: Option<Vec<FieldChange>>,
    pub steps: Vec<Step>,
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
