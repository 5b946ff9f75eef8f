//! Moves the watermarks, in rounds. One probe shows that etcd answers, which is all that is needed
//! unless something is about to count against a CronJob.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use strum::VariantArray;
use tokio::sync::Mutex;

use super::confirm::confirm;
use super::fault_log::FaultLog;
use super::scope::WatchedScope;
use crate::cluster::error::ApiError;
use crate::cluster::list::{Version, probe};
use crate::core::facts::Resource;
use crate::core::fleet::Update;

const ROUND: Duration = Duration::from_secs(10);
/// A watch that is found behind so often in a row is given up for a list.
const MOST_TIMES_BEHIND: u32 = 3;

pub async fn run(scopes: &[Arc<WatchedScope>], mut fault_log: FaultLog) -> Infallible {
    let provers = Vec::from_iter(scopes.iter().map(|scope| {
        Arc::new(Mutex::new(ScopeProver {
            scope: Arc::clone(scope),
            checks: std::array::from_fn(|_| (0, fault_log.clone())),
        }))
    }));
    let mut newest: Version = 0;
    loop {
        tokio::time::sleep(ROUND).await;
        let asked = Instant::now();
        let Some(version) = probe_any(scopes, &mut newest, &mut fault_log).await else {
            continue;
        };
        if version < std::mem::replace(&mut newest, version) {
            tracing::warn!(
                "etcd is at an older revision, as after a restore, so all is listed again. \
                 If this repeats, restart the API servers"
            );
            for scope in scopes {
                (Resource::VARIANTS.iter()).for_each(|&resource| scope.stream(resource).relist());
            }
            continue;
        }
        // A scope that is still busy with an earlier round holds up no other.
        for mut prover in provers
            .iter()
            .flat_map(|it| Arc::clone(it).try_lock_owned())
        {
            tokio::spawn(async move { prover.prove(asked, version).await });
        }
    }
}

/// Probes in the first scope that permits it. `newest` is raised to what its watch has told before.
async fn probe_any(
    scopes: &[Arc<WatchedScope>],
    newest: &mut Version,
    fault_log: &mut FaultLog,
) -> Option<Version> {
    const RESOURCE: Resource = Resource::CronJobs;
    for scope in scopes {
        let position = scope.stream(RESOURCE).position();
        if !position.is_following {
            continue;
        }
        *newest = position.version.max(*newest);
        match probe(&scope.api, RESOURCE, &scope.selection).await {
            Ok(version) => {
                fault_log.withdraw(RESOURCE, &scope.selection);
                return Some(version);
            }
            // An open watch outlives its permission. The list reports that, and keeps trying.
            Err(error) if error.code() == Some(403) => scope.stream(RESOURCE).relist(),
            Err(error) => {
                report(scope, RESOURCE, &error, fault_log).await;
                break;
            }
        }
    }
    None
}

struct ScopeProver {
    scope: Arc<WatchedScope>,
    /// For each resource, how often in a row its watch was behind, and its faults.
    checks: [(u32, FaultLog); Resource::VARIANTS.len()],
}

impl ScopeProver {
    /// Tells of each view that is current as of `instant`, just after which etcd was at `probed`.
    async fn prove(&mut self, instant: Instant, probed: Version) {
        let scope = &*self.scope;
        let is_followed = |resource| {
            let position = scope.stream(resource).position();
            position.is_following && position.listed < Some(instant)
        };
        let as_of = scope.api.clock.at(instant);
        let suspects = scope.subscriber.suspects(scope.index, as_of);
        let mut proven = Vec::new();
        for (&resource, (times_behind, fault_log)) in
            Resource::VARIANTS.iter().zip(&mut self.checks)
        {
            if !is_followed(resource) {
                continue;
            }
            let Err(error) = confirm(scope, resource, &suspects, probed).await else {
                *times_behind = 0;
                fault_log.withdraw(resource, &scope.selection);
                proven.push(resource);
                continue;
            };
            report(scope, resource, &error, fault_log).await;
            if matches!(error, ApiError::Behind) {
                *times_behind += 1;
                match *times_behind % MOST_TIMES_BEHIND {
                    0 => scope.stream(resource).relist(),
                    _ => scope.stream(resource).restart.notify_waiters(),
                }
            }
        }
        // A list that came in meanwhile is the newer proof.
        proven.retain(|&resource| scope.stream(resource).position().listed < Some(instant));
        for resource in proven {
            scope.tell(Update::Proven(
                resource,
                scope.api.clock.at(instant).min(as_of),
            ));
        }
    }
}

async fn report(scope: &WatchedScope, resource: Resource, error: &ApiError, log: &mut FaultLog) {
    scope.count_error(resource);
    log.raise(resource, &scope.selection, error);
    if error.is_outage() || matches!(error, ApiError::Behind) {
        scope.api.reconnect().await;
    }
    tokio::time::sleep(error.retry_after().unwrap_or_default()).await;
}
