//! The fields that are checked, and their types.

use serde_json::Value;

use super::finding::LineColumn;
use super::yaml::Node;
use crate::core::annotations::PREFIX;

const INT32: i64 = i32::MAX as i64;

#[derive(Clone, Copy)]
pub enum FieldType {
    Map,
    Text,
    Flag,
    /// The least and the most.
    Count(i64, i64),
}

/// Parents come first. It has every field of `spec`, and of the Job's those that verdicts rest on.
pub const FIELDS: &[(&str, FieldType)] = {
    use FieldType::*;
    &[
        ("metadata", Map),
        ("metadata.name", Text),
        ("metadata.annotations", Map),
        ("metadata.labels", Map),
        ("spec", Map),
        ("spec.schedule", Text),
        ("spec.timeZone", Text),
        ("spec.concurrencyPolicy", Text),
        ("spec.suspend", Flag),
        ("spec.startingDeadlineSeconds", Count(0, i64::MAX)),
        ("spec.successfulJobsHistoryLimit", Count(0, INT32)),
        ("spec.failedJobsHistoryLimit", Count(0, INT32)),
        ("spec.jobTemplate", Map),
        ("spec.jobTemplate.spec", Map),
        (
            "spec.jobTemplate.spec.activeDeadlineSeconds",
            Count(0, i64::MAX),
        ),
        (
            "spec.jobTemplate.spec.ttlSecondsAfterFinished",
            Count(0, INT32),
        ),
        ("spec.jobTemplate.spec.template", Map),
        ("spec.jobTemplate.spec.template.spec", Map),
        (
            "spec.jobTemplate.spec.template.spec.activeDeadlineSeconds",
            Count(1, INT32),
        ),
    ]
};

impl FieldType {
    /// What the value must be and how to make it so, unless it is.
    pub fn mismatch(self, value: &Value) -> Option<(String, &'static str)> {
        let (fits, wanted, remedy) = match self {
            Self::Map => (value.is_object(), "a map".into(), "Check the indentation."),
            Self::Text => (
                value.is_string(),
                "a string".into(),
                "Write one value, in quotes.",
            ),
            Self::Flag => (
                value.is_boolean(),
                "true or false".into(),
                "Write one, without quotes.",
            ),
            Self::Count(least, most) => (
                value
                    .as_i64()
                    .is_some_and(|it| (least..=most).contains(&it)),
                match most {
                    i64::MAX => format!("a whole number from {least} up"),
                    _ => format!("a whole number from {least} to {most}"),
                },
                "Write one, without quotes or a unit.",
            ),
        };
        (!fits).then_some((wanted, remedy))
    }
}

/// Where a field that is checked has yet to be filled in, as by Helm or `envsubst`.
pub fn placeholder(manifest: &Node) -> Option<LineColumn> {
    let fields = FIELDS
        .iter()
        .map(|it| it.0)
        .chain(["apiVersion"])
        .filter_map(|path| manifest.get(path));
    let annotations = manifest.entries_of("metadata.annotations").iter();
    let ours = annotations.filter(|(key, _)| key.text().is_some_and(|it| it.starts_with(PREFIX)));
    let is_open = |text: &str| text.contains("{{") || text.contains("${");
    let mut values = fields.chain(ours.map(|it| &it.1));
    Some(values.find(|value| value.text().is_some_and(is_open))?.at)
}
