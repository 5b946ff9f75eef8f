//! Logs each fault once for as long as it lasts, however many watchers and retries meet it.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::cluster::error::ApiError;
use crate::cluster::selection::Selection;
use crate::core::facts::Resource;

/// For each watcher. A server can word every refusal differently.
const MOST_REMEMBERED: usize = 8;

/// One watcher's faults. Its clones share what has been logged.
#[derive(Clone, Default)]
pub struct FaultLog {
    of_all: Arc<Mutex<HashSet<String>>>,
    own: Vec<String>,
}

impl FaultLog {
    pub fn raise(&mut self, resource: Resource, selection: &Selection, error: &ApiError) {
        let (name, place) = (<&str>::from(resource), selection.place());
        let forbidden = error.code() == Some(403);
        let is_slow = matches!(error, ApiError::SlowList);
        let harmless = (forbidden || is_slow) && resource.is_optional();
        let message = if harmless && resource == Resource::Namespaces {
            // The same for every scope, so that it is logged once.
            let why = match forbidden {
                true => "Grant list and watch on namespaces or, with --namespaces, get",
                false => "The list takes too long",
            };
            format!("cannot read namespaces, so their labels and annotations are not used. {why}")
        } else if is_slow {
            let outcome = if harmless {
                ", so it goes on without them and reasons are coarser"
            } else {
                ""
            };
            format!("cannot read {name} {place}{outcome}: {error}")
        } else if harmless {
            format!(
                "not permitted to read {name} {place} (403 Forbidden), so reasons are coarser. \
                 Grant list and watch on {name} for finer ones"
            )
        } else if forbidden {
            let other_way = match selection.namespace {
                Some(_) => "take it off",
                None => "name the namespaces that allow it with",
            };
            format!(
                "not permitted to read CronJobs or Jobs {place} (403 Forbidden). Grant list and watch on \
                 cronjobs.batch and jobs.batch there, or {other_way} --namespaces"
            )
        } else {
            error.to_string()
        };
        let mut of_all = self.of_all.lock();
        if !of_all.insert(message.clone()) {
            return;
        }
        if harmless {
            tracing::warn!("{message}");
        } else {
            tracing::error!("{message}. Retrying");
        }
        self.own.push(message);
        if self.own.len() > MOST_REMEMBERED {
            of_all.remove(&self.own.remove(0));
        }
    }

    pub fn withdraw(&mut self, resource: Resource, selection: &Selection) {
        if !self.own.is_empty() {
            let (name, place) = (<&str>::from(resource), selection.place());
            tracing::info!("watching {name} {place} again");
        }
        for message in self.own.drain(..) {
            self.of_all.lock().remove(&message);
        }
    }
}
