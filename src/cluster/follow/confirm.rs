//! Confirms that a watch has told the latest of the objects that are about to be blamed.
//!
//! Behind a load balancer a read and a watch may reach different servers, so what the read finds
//! is compared with how far the watch has come.

use std::collections::BTreeSet;
use std::time::Duration;

use super::scope::{Stream, WatchedScope};
use crate::cluster::error::ApiError;
use crate::cluster::list::{Version, list_versions, probe};
use crate::cluster::selection::Selection;
use crate::core::facts::{Id, Resource};
use crate::core::health::Suspects;

/// Up to so many objects, or else namespaces, are read one by one.
const FEW: usize = 3;
/// A watch that is behind and makes no progress for this long has stalled.
const STALL: Duration = Duration::from_secs(3);

/// `probed` is the version of the CronJobs that this round's probe found.
pub async fn confirm(
    scope: &WatchedScope,
    resource: Resource,
    suspects: &Suspects,
    probed: Version,
) -> Result<(), ApiError> {
    let WatchedScope { api, selection, .. } = scope;
    let stream = scope.stream(resource);
    let (held, unseen) = match resource {
        Resource::CronJobs => (&suspects.cronjobs, &BTreeSet::new()),
        Resource::Jobs => (&suspects.jobs, &suspects.unseen_jobs),
        Resource::Pods => (&suspects.jobs, &BTreeSet::new()),
        // No problem rests on the absence of one.
        Resource::Events | Resource::Namespaces => return Ok(()),
    };
    let ids = Vec::from_iter(held.union(unseen));
    if ids.is_empty() {
        return Ok(());
    }
    // Pods have other names than their Jobs.
    let has_names = resource != Resource::Pods;
    if ids.len() > 1 || !has_names {
        let reached = match resource {
            Resource::CronJobs => probed,
            _ => probe(api, resource, selection).await?,
        };
        // A later change of any object shows that none before it is missing, so a busy cluster needs no list.
        if reaches(stream, reached).await {
            return Ok(());
        }
    }

    let (mut newest_change, mut newest_list, mut found) = (0, 0, 0);
    for part in parts_to_read(selection, &ids, has_names) {
        let version = list_versions(api, resource, &part, |id, version| {
            newest_change = newest_change.max(version);
            found += usize::from(held.contains(&id));
        });
        newest_list = newest_list.max(version.await?);
    }
    // A deletion leaves no version to read. If the watch has told of it, the next round has no such suspect.
    let is_deleted = has_names && found < held.len();
    let wanted = if is_deleted {
        newest_list
    } else {
        newest_change
    };
    reaches(stream, wanted)
        .await
        .then_some(())
        .ok_or(ApiError::Behind)
}

/// The least of a scope that a few requests can read and that holds all of `ids`.
fn parts_to_read(scope: &Selection, ids: &[&Id], has_names: bool) -> Vec<Selection> {
    // There may be hundreds of scopes that are one namespace each.
    let few = if scope.namespace.is_some() { 1 } else { FEW };
    let namespaces = BTreeSet::from_iter(ids.iter().map(|id| &id.namespace));
    if has_names && ids.len() <= few {
        Vec::from_iter(
            ids.iter()
                .map(|id| scope.narrowed(&id.namespace, Some(&id.name))),
        )
    } else if namespaces.len() <= few {
        Vec::from_iter(namespaces.iter().map(|name| scope.narrowed(name, None)))
    } else {
        vec![scope.clone()]
    }
}

async fn reaches(stream: &Stream, version: Version) -> bool {
    let mut position = stream.position.subscribe();
    while position.borrow_and_update().version < version {
        if tokio::time::timeout(STALL, position.changed())
            .await
            .is_err()
        {
            return false;
        }
    }
    true
}
