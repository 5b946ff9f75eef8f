//! Which objects to ask the API server for.

use anyhow::ensure;
use wildmatch::WildMatch;

use super::decode::Decode;
use crate::core::facts::{Object, Resource};

/// On every Pod of a Job.
pub const JOB_NAME_LABEL: &str = "batch.kubernetes.io/job-name";

/// The Events of every healthy run, which say nothing that the Jobs do not.
const ROUTINE_EVENTS: [&str; 4] = [
    "SuccessfulCreate",
    "SawCompletedJob",
    "SuccessfulDelete",
    "Completed",
];

#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// `None` is the whole cluster.
    pub namespace: Option<String>,
    /// With a namespace, this makes a list read one key of etcd.
    pub name: Option<String>,
    /// A list ends after its first page.
    pub is_sample: bool,
    pub denied_namespaces: Vec<String>,
    /// The API server knows no patterns, so what these match is dropped on arrival.
    pub denied_patterns: Vec<WildMatch>,
    /// A label selector for CronJobs. Their labels do not reach their Jobs.
    pub selector: Option<String>,
    /// The labels of CronJobs and Namespaces to keep.
    pub labels: Vec<String>,
}

impl Selection {
    pub fn denies(&self, namespace: &str) -> bool {
        self.denied_namespaces.iter().any(|it| it == namespace)
            || self.denied_patterns.iter().any(|it| it.matches(namespace))
    }

    /// The words by which it leaves CronJobs out.
    pub fn filters(&self) -> impl Iterator<Item = String> {
        let plain = self.selector.iter().chain(&self.denied_namespaces).cloned();
        plain.chain(self.denied_patterns.iter().map(ToString::to_string))
    }

    /// What the core needs of an object, unless its namespace is denied.
    pub(super) fn facts(&self, object: impl Decode) -> Option<Object> {
        let facts = object.facts(&self.labels)?;
        (!facts.namespace().is_some_and(|it| self.denies(it))).then_some(facts)
    }

    /// A Role can permit `get` on its own Namespace, but no list or watch. So that is read from time to time.
    pub(super) fn polls(&self, resource: Resource) -> bool {
        resource == Resource::Namespaces && self.namespace.is_some()
    }

    /// The path and query of a list or a watch.
    pub fn path(&self, resource: Resource, parameters: &[(&str, &str)]) -> String {
        let mut fields: Vec<String> = self
            .denied_namespaces
            .iter()
            .map(|denied| format!("metadata.namespace!={denied}"))
            .chain(self.name.iter().map(|name| format!("metadata.name={name}")))
            .collect();
        let (group, labels) = match resource {
            Resource::CronJobs => ("/apis/batch/v1", self.selector.as_deref()),
            Resource::Jobs => ("/apis/batch/v1", None),
            Resource::Pods => ("/api/v1", Some(JOB_NAME_LABEL)),
            Resource::Namespaces => {
                fields.clear();
                ("/api/v1", None)
            }
            Resource::Events => {
                fields.push("involvedObject.apiVersion=batch/v1".into());
                fields.extend(ROUTINE_EVENTS.map(|reason| format!("reason!={reason}")));
                ("/api/v1", None)
            }
        };
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(parameters)
            .extend_pairs(labels.map(|labels| ("labelSelector", labels)))
            .extend_pairs((!fields.is_empty()).then(|| ("fieldSelector", fields.join(","))))
            .finish();
        let namespace = self
            .namespace
            .as_ref()
            .map(|name| format!("/namespaces/{name}"))
            .unwrap_or_default();
        format!("{group}{namespace}/{}?{query}", <&str>::from(resource))
    }

    /// The part of it in one namespace, or with one name there.
    pub(super) fn narrowed(&self, namespace: &str, name: Option<&str>) -> Self {
        Self {
            namespace: Some(namespace.into()),
            name: name.map(String::from),
            selector: self.selector.clone(),
            ..Self::default()
        }
    }

    /// For messages: "in namespace shop" or "in all namespaces".
    pub fn place(&self) -> String {
        self.namespace
            .as_ref()
            .map_or("in all namespaces".into(), |name| {
                format!("in namespace {name}")
            })
    }
}

/// A namespace as typed. Its name goes into a path, so nothing else may pass.
pub fn namespace(text: &str) -> anyhow::Result<String> {
    let name = text.trim().to_ascii_lowercase();
    ensure!(
        (1..=63).contains(&name.len())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'),
        "{text:?} is not a namespace; a name has up to 63 letters, digits and dashes"
    );
    Ok(name)
}
