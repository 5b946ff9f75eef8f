//! What the API server would make of a CronJob's own fields.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::field_types::{FIELDS, FieldType};
use super::finding::{Finding, LineColumn};
use super::yaml::Node;
use crate::core::annotations::{Annotations, PREFIX};
use crate::core::facts::Concurrency;
use crate::core::reasons::InvalidReason;
use crate::core::risk::Risk;
use crate::core::schedule::{Schedule, ScheduleError, Zone, explain_refusal};
use crate::core::text::shortened;
use crate::core::verdict::Cause;
use crate::views::words::problems::{advice, clause};

/// A Job's name has 63 characters, of which the controller adds 11.
const LONGEST_CRONJOB_NAME: usize = 52;

pub fn refusal(
    at: LineColumn,
    rule: &'static str,
    why: &str,
    remedy: impl Into<String>,
) -> Finding {
    Finding::error(
        at,
        rule,
        format!("The API server refuses it: {why}."),
        remedy,
    )
}

/// A short quotation from a manifest.
pub fn quotation(text: &str) -> String {
    format!("{:?}", shortened(text, 80))
}

/// Checks one manifest, and collects the fields that pass.
pub struct Admission<'a> {
    manifest: &'a Node<'a>,
    pub admitted: Value,
    pub findings: Vec<Finding>,
}

impl<'a> Admission<'a> {
    pub fn of(manifest: &'a Node<'a>, is_patch: bool) -> Self {
        let mut admission = Self {
            manifest,
            admitted: json!({"metadata": {}, "spec": {}}),
            findings: Vec::new(),
        };
        for &(path, field_type) in FIELDS {
            admission.check_type(path, field_type);
        }
        admission.check_names_of_fields();
        admission.check_texts("annotations");
        admission.check_texts("labels");
        admission.check_schedule();
        admission.check_zone();
        admission.check_policy();
        if !is_patch {
            admission.check_name();
            admission.check_presence();
        }
        admission
    }

    fn refuse(&mut self, path: &str, rule: &'static str, why: &str, remedy: impl Into<String>) {
        self.findings
            .push(refusal(self.manifest.position_of(path), rule, why, remedy));
    }

    fn check_type(&mut self, path: &str, field_type: FieldType) {
        let Some(value) = self.manifest.get(path).map(Node::shallow_json) else {
            return;
        };
        if let Some((wanted, remedy)) = field_type.mismatch(&value) {
            let why = format!("{path} must be {wanted}");
            return self.refuse(path, "bad_value", &why, remedy);
        }
        let field = path
            .split('.')
            .fold(&mut self.admitted, |parent, name| &mut parent[name]);
        *field = value;
    }

    fn check_names_of_fields(&mut self) {
        for (key, _) in self.manifest.entries_of("spec") {
            let name = key.text().unwrap_or_default();
            let paths = || FIELDS.iter().map(|it| it.0);
            // `$patch` and its like are for whoever merges it.
            if name.starts_with('$')
                || paths().any(|path| path.rsplit_once('.') == Some(("spec", name)))
            {
                continue;
            }
            let is_meant = |path: &&str| {
                path.rsplit('.')
                    .next()
                    .is_some_and(|it| it.eq_ignore_ascii_case(name))
            };
            let remedy = match paths().find(is_meant) {
                Some(path) => format!("Write it as {path}."),
                None => "Check its spelling and indentation: a Job's fields belong in spec.jobTemplate.spec.".into(),
            };
            let message = format!(
                "A CronJob's spec has no field {}, so the API server refuses it or drops the field.",
                quotation(name)
            );
            self.findings
                .push(Finding::error(key.at, "unknown_field", message, remedy));
        }
    }

    /// Of `annotations` or `labels`. No value is quoted: kubectl keeps a whole manifest in one.
    fn check_texts(&mut self, field: &str) {
        let entries = self.manifest.entries_of(&format!("metadata.{field}"));
        let entries = BTreeMap::from_iter(
            entries
                .iter()
                .map(|it| (it.0.text().unwrap_or_default(), it)),
        );
        for (name, (key, value)) in entries {
            let value = value.shallow_json();
            let Some(text) = value.as_str().or(value.is_null().then_some("")) else {
                let why = format!(
                    "the value of {} in {field} must be a string",
                    quotation(name)
                );
                self.findings
                    .push(refusal(key.at, "bad_value", &why, "Put it in quotes."));
                continue;
            };
            match Annotations::fault(name, text).filter(|_| field == "annotations") {
                Some(fault) => {
                    let message = format!(
                        "The exporter cannot read {}, and acts as if it were not there.",
                        quotation(name)
                    );
                    self.findings.push(Finding::error(
                        key.at,
                        Risk::BadAnnotation.into(),
                        message,
                        format!("Correct it: {fault}."),
                    ));
                }
                None if name.to_ascii_lowercase().starts_with(PREFIX) => {
                    self.admitted["metadata"][field][name] = value
                }
                None => {}
            }
        }
    }

    fn check_schedule(&mut self) {
        let Some(text) = self.admitted["spec"]["schedule"].as_str() else {
            return;
        };
        // Unlike the controller, the API server reads it without its zone.
        let (why, remedy) = match Schedule::parse(text, None, &Zone::utc()) {
            _ if text.contains("TZ") => (
                "a new CronJob cannot have TZ or CRON_TZ in its schedule",
                "Move the zone to spec.timeZone.".into(),
            ),
            Err(ScheduleError::Schedule) => (
                clause(Cause::Invalid(InvalidReason::Schedule)),
                explain_refusal(text),
            ),
            _ => return,
        };
        self.admitted["spec"]["schedule"] = "".into();
        self.refuse("spec.schedule", InvalidReason::Schedule.into(), why, remedy);
    }

    fn check_zone(&mut self) {
        let zone = &mut self.admitted["spec"]["timeZone"];
        let Some(name) = zone.as_str().filter(|name| Zone::named(name).is_none()) else {
            return;
        };
        let advice = advice(Cause::Invalid(InvalidReason::TimeZone));
        let remedy = Zone::typed(name).map_or(advice.into(), |zone| format!("Write it as {zone}."));
        let why = format!("the time zone {} is unknown", quotation(name));
        zone.take();
        self.refuse(
            "spec.timeZone",
            InvalidReason::TimeZone.into(),
            &why,
            remedy,
        );
    }

    fn check_policy(&mut self) {
        let policy = self.admitted["spec"]["concurrencyPolicy"]
            .as_str()
            .unwrap_or_default();
        if !policy.is_empty() && policy.parse::<Concurrency>().is_err() {
            let why = format!("{} is no concurrencyPolicy", quotation(policy));
            let remedy = "Write Allow, Forbid or Replace, with that capital.";
            self.refuse("spec.concurrencyPolicy", "concurrency_policy", &why, remedy);
        }
    }

    fn check_name(&mut self) {
        let given = |path| {
            self.manifest
                .get(path)
                .and_then(Node::text)
                .filter(|it| !it.is_empty())
        };
        let (path, name) = match (given("metadata.name"), given("metadata.generateName")) {
            (Some(name), _) => ("metadata.name", name.into()),
            (None, Some(stem)) => ("metadata.generateName", format!("{stem}xxxxx")),
            (None, None) => {
                return self.refuse(
                    "metadata.name",
                    "missing_field",
                    "it has no metadata.name",
                    "Add one.",
                );
            }
        };
        let is_label = |label: &str| {
            label
                .chars()
                .all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '-')
                && !label.is_empty()
                && label.trim_matches('-') == label
        };
        if !name.split('.').all(is_label) {
            let remedy = "Use lower-case letters and digits, with - or . between them.";
            self.refuse(path, "name", "its name is not a DNS name", remedy);
        } else if name.len() > LONGEST_CRONJOB_NAME {
            let why = format!("its name has {} characters", name.len());
            self.refuse(
                path,
                "name",
                &why,
                format!("Shorten it to {LONGEST_CRONJOB_NAME}."),
            );
        }
    }

    fn check_presence(&mut self) {
        for path in ["spec.schedule", "spec.jobTemplate"] {
            if self.manifest.get(path).is_none() {
                let remedy = "Add it. If this is a patch, lint the patched result.";
                self.refuse(path, "missing_field", &format!("it has no {path}"), remedy);
            }
        }
    }
}
