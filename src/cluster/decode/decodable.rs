//! What a list or a watch needs of the type that it reads.

use serde::de::DeserializeOwned;

use crate::core::facts::{Object, Resource};

pub trait Decode: DeserializeOwned + Send + 'static {
    const RESOURCE: Resource;

    /// Its resourceVersion.
    fn version(&self) -> &str;

    /// What the core needs of it, if anything. `labels` are the labels to keep.
    fn facts(self, labels: &[String]) -> Option<Object>;
}
