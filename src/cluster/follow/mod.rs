//! Keeps the fleet current, and proves that it is.
//!
//! Watches bring the changes but prove nothing: an API server that is cut off from etcd serves them
//! from a frozen cache. Only a consistent read moves the watermark.

mod confirm;
mod fault_log;
mod prover;
mod scope;
mod watcher;

use std::sync::Arc;

use tokio::task::JoinSet;

use super::api::Api;
use super::decode;
use super::selection::Selection;
use crate::core::facts::Resource;
use crate::core::fleet::Update;
use fault_log::FaultLog;
pub use scope::Subscriber;
use scope::WatchedScope;
use watcher::Watcher;

/// Watches each selection as one scope of the fleet. Returns only a fault that retries cannot mend.
pub async fn watch_all(
    api: Api,
    selections: Vec<Selection>,
    watches_pods: bool,
    subscriber: Arc<dyn Subscriber>,
) -> anyhow::Error {
    let fault_log = FaultLog::default();
    let scope = |(index, selection)| {
        Arc::new(WatchedScope::new(
            index,
            selection,
            api.clone(),
            subscriber.clone(),
        ))
    };
    let scopes = Vec::from_iter(selections.into_iter().enumerate().map(scope));
    let mut tasks = JoinSet::new();
    for scope in &scopes {
        let watcher = || Watcher::new(Arc::clone(scope), scopes.len(), fault_log.clone());
        tasks.spawn(watcher().run::<decode::ApiCronJob>());
        tasks.spawn(watcher().run::<decode::ApiJob>());
        tasks.spawn(watcher().run::<decode::ApiEvent>());
        tasks.spawn(watcher().run::<decode::ApiNamespace>());
        if watches_pods {
            tasks.spawn(watcher().run::<decode::ApiPod>());
        } else {
            scope.tell(Update::Unavailable(Resource::Pods));
        }
    }
    tokio::select! {
        Some(ended) = tasks.join_next() => ended.unwrap_or_else(anyhow::Error::from),
        never = prover::run(&scopes, fault_log) => match never {},
    }
}
