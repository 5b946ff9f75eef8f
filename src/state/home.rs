//! Where the state lives. It is a head, which holds every record of a small fleet and the latest
//! news of a large one, and the shards of a large one.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, ensure};
use bytes::Bytes;
use tokio::task::spawn_blocking;

use super::config_maps::{self, LARGEST_VALUE};
use super::fault::StateFault;
use super::file;
use super::format::{SHARDS, Unreadable};
use crate::cluster::{Api, namespace};

/// The value of `--state`.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Off,
    File(PathBuf),
    ConfigMaps { namespace: String, name: String },
}

impl FromStr for Place {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let (text, lower) = (text.trim(), text.trim().to_lowercase());
        if ["off", "none", "false", ""].contains(&&*lower) {
            return Ok(Self::Off);
        }
        let Some(rest) = lower
            .strip_prefix("configmap:")
            .or(lower.strip_prefix("configmap/"))
        else {
            return Ok(Self::File(std::path::absolute(text)?));
        };
        let (home, name) = rest
            .split_once('/')
            .context("give configmap:NAMESPACE/NAME")?;
        let is_legal = |c: char| c.is_ascii_alphanumeric() || "-.".contains(c);
        let name = name.trim();
        ensure!(
            name.starts_with(char::is_alphanumeric) && name.chars().all(is_legal),
            "{name:?} is no name for a ConfigMap"
        );
        Ok(Self::ConfigMaps {
            namespace: namespace(home)?,
            name: name.into(),
        })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Off => formatter.write_str("off"),
            Self::File(path) => path.display().fmt(formatter),
            Self::ConfigMaps { namespace, name } => {
                write!(formatter, "configmap:{namespace}/{name}")
            }
        }
    }
}

#[derive(Clone)]
pub struct Home {
    pub place: Place,
    pub api: Api,
}

/// The head as it is stored now.
#[derive(Default)]
pub(super) struct Head {
    /// Empty where nothing is saved yet.
    pub part: Vec<u8>,
    /// What tells this cluster from another. `None` for a ConfigMap that does not exist.
    pub cluster: Option<String>,
    /// A file's shards come with its head, and a ConfigMap's on demand.
    pub shards: Vec<Bytes>,
    file_length: u64,
    version: String,
}

pub(super) async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, StateFault> {
    Ok(spawn_blocking(work).await.map_err(std::io::Error::other)?)
}

impl Home {
    pub(super) async fn head(&self) -> Result<Head, StateFault> {
        match self.place.clone() {
            Place::Off => Ok(Head::default()),
            Place::File(path) => {
                let contents = off_thread(move || file::read(&path)).await??;
                Ok(Head {
                    part: contents.head,
                    cluster: Some(self.api.url().into()),
                    shards: contents.shards,
                    file_length: contents.length,
                    version: String::new(),
                })
            }
            Place::ConfigMaps { namespace, name } => {
                let Some(object) = config_maps::read(&self.api, &namespace, &name).await? else {
                    return Ok(Head::default());
                };
                Ok(Head {
                    part: object.part()?,
                    // A copy in another cluster has another UID.
                    cluster: Some(object.metadata.uid),
                    version: object.metadata.resource_version,
                    ..Head::default()
                })
            }
        }
    }

    pub(super) async fn create(&self) -> Result<Head, StateFault> {
        if let Place::ConfigMaps { namespace, name } = &self.place {
            config_maps::create(&self.api, namespace, name).await?;
        }
        self.head().await
    }

    pub(super) async fn shard(&self, head: &mut Head, nth: usize) -> Result<Bytes, StateFault> {
        let Place::ConfigMaps { namespace, name } = &self.place else {
            return Ok(std::mem::take(
                head.shards.get_mut(nth).ok_or(Unreadable::Damaged)?,
            ));
        };
        let object =
            config_maps::read(&self.api, namespace, &format!("{name}-{}", nth + 1)).await?;
        Ok(object.unwrap_or_default().part()?.into())
    }

    /// Without `shards`, those that are stored stay.
    pub(super) async fn write(
        &self,
        old: &Head,
        head: Vec<u8>,
        shards: Option<Vec<Vec<u8>>>,
    ) -> Result<(), StateFault> {
        match (self.place.clone(), shards) {
            (Place::Off, _) => {}
            (Place::File(path), None) => {
                let length = old.file_length;
                off_thread(move || file::append(&path, length, &head)).await??;
            }
            (Place::File(path), Some(shards)) => {
                let parts = move || {
                    let parts = [&head].into_iter().chain(&shards).map(Vec::as_slice);
                    file::replace(&path, &Vec::from_iter(parts))
                };
                off_thread(parts).await??;
            }
            (Place::ConfigMaps { namespace, name }, shards) => {
                if shards.iter().flatten().any(|it| it.len() > LARGEST_VALUE) {
                    return Err(StateFault::TooLarge);
                }
                for (nth, shard) in (1..=SHARDS).zip(shards.unwrap_or_default()) {
                    config_maps::write(
                        &self.api,
                        &namespace,
                        &format!("{name}-{nth}"),
                        None,
                        &shard,
                    )
                    .await?;
                }
                config_maps::write(&self.api, &namespace, &name, Some(&old.version), &head).await?;
            }
        }
        Ok(())
    }
}
