use std::collections::BTreeMap;

use compact_str::CompactString;
use serde::Deserialize;

use super::common::Meta;
use super::decodable::Decode;
use crate::core::annotations::Annotations;
use crate::core::facts::{Markings, Object, Resource};

pub type Texts = BTreeMap<CompactString, CompactString>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ApiNamespace {
    metadata: Meta<Texts, Texts>,
}

/// Of a Namespace or a CronJob. `labels` are those to keep.
pub fn markings<M>(metadata: &mut Meta<Texts, Texts, M>, labels: &[String]) -> Markings {
    let annotations = metadata.annotations.iter();
    Markings {
        annotations: Annotations::read(annotations.map(|(key, value)| (&**key, &**value))),
        labels: (labels.iter())
            .filter_map(|key| metadata.labels.remove_entry(key.as_str()))
            .collect(),
    }
}

impl Decode for ApiNamespace {
    const RESOURCE: Resource = Resource::Namespaces;

    fn version(&self) -> &str {
        &self.metadata.resource_version
    }

    fn facts(mut self, labels: &[String]) -> Option<Object> {
        let markings = markings(&mut self.metadata, labels);
        Some(Object::Namespace(self.metadata.name, Box::new(markings)))
    }
}
