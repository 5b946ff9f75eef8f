//! Follows one resource: list, watch, and list again when the watch has lost its place.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Deserialize;

use super::fault_log::FaultLog;
use super::scope::{Position, WatchedScope};
use crate::cluster::decode::Decode;
use crate::cluster::error::{ApiError, ApiStatus, StatusDetails};
use crate::cluster::list::{Metadata, give_up_after, list};
use crate::core::facts::{Object, Resource};
use crate::core::fleet::Update;

const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// A quiet watch looks like a dead one, so each is asked to end: after up to this long, and one
/// second more for each scope, which keeps the rate of renewals down.
const WATCH_LENGTH: Duration = Duration::from_secs(45);
/// The watch that shows, after a fault, that watches work again.
const TRIAL_LENGTH: Duration = Duration::from_secs(3);
/// A watch that ends sooner has not had the time to tell what it knows.
const SHORTEST_WATCH: Duration = Duration::from_secs(2);
/// How long past its end a watch may stay silent before the connection counts as dead.
const OVERDUE: Duration = Duration::from_secs(10);

pub struct Watcher {
    scope: Arc<WatchedScope>,
    watch_length: Duration,
    /// The last watch failed.
    is_on_trial: bool,
    /// The attempts that found the API server down, since the last that did not.
    outages: u32,
    fault_log: FaultLog,
}

#[derive(Deserialize)]
struct Line<T> {
    r#type: String,
    object: T,
}

/// What can be read of any object in a watch: a bookmark, an error, or one that is not understood.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Outline {
    metadata: Metadata,
    code: u16,
    message: String,
    details: StatusDetails,
}

impl Watcher {
    pub fn new(scope: Arc<WatchedScope>, scopes: usize, fault_log: FaultLog) -> Self {
        Self {
            scope,
            watch_length: WATCH_LENGTH + Duration::from_secs(scopes as u64),
            is_on_trial: false,
            outages: 0,
            fault_log,
        }
    }

    pub async fn run<T: Decode>(mut self) -> anyhow::Error {
        let (resource, scope) = (T::RESOURCE, Arc::clone(&self.scope));
        let stream = scope.stream(resource);
        let mut backoff = FIRST_BACKOFF;
        stream.relist();
        let polls = scope.selection.polls(resource);
        if matches!(resource, Resource::Events | Resource::Pods) {
            // Only then can the fleet tell which of them matter.
            scope.has_required.wait().await;
        }
        loop {
            if self.is_on_trial || stream.position().is_lost {
                scope.api.pace.until_idle().await;
            }
            let began = Instant::now();
            let error = if stream.position().is_lost {
                // A list that works says nothing of the watch after it.
                let Err(error) = self.list::<T>().await else {
                    continue;
                };
                error
            } else if polls {
                self.fault_log.withdraw(resource, &scope.selection);
                self.change::<T>(|position| position.is_following = true);
                tokio::time::sleep(self.spread_length()).await;
                self.change::<T>(|position| position.is_following = false);
                stream.relist();
                continue;
            } else {
                let watched = tokio::select! {
                    watched = self.watch::<T>() => watched,
                    () = stream.restart.notified() => Ok(()),
                };
                self.change::<T>(|position| position.is_following = false);
                let Err(error) = watched else {
                    backoff = FIRST_BACKOFF;
                    continue;
                };
                error
            };
            if let Err(fault) = self.take_error::<T>(&error).await {
                return fault;
            }
            // Replicas that lost the server together must not return together.
            let mut due = began + backoff.mul_f64(0.75 + fastrand::f64() / 4.0);
            if polls && error.code() == Some(403) {
                due += self.spread_length();
            }
            let allowed = Instant::now() + error.retry_after().unwrap_or_default();
            tokio::time::sleep_until(due.max(allowed).into()).await;
            backoff = LONGEST_BACKOFF.min(2 * backoff);
        }
    }

    fn spread_length(&self) -> Duration {
        self.watch_length.mul_f64(0.7 + 0.3 * fastrand::f64())
    }

    /// Fails if retries cannot mend it.
    async fn take_error<T: Decode>(&mut self, error: &ApiError) -> anyhow::Result<()> {
        let (resource, scope) = (T::RESOURCE, Arc::clone(&self.scope));
        let stream = scope.stream(resource);
        self.outages += u32::from(error.is_outage());
        match error {
            ApiError::NoDescriptors => anyhow::bail!("{error}"),
            ApiError::Silent(_) => scope.api.reconnect().await,
            _ => {}
        }
        match error.code() {
            Some(400)
                if resource == Resource::CronJobs
                    && stream.position().listed.is_none()
                    && scope.selection.selector.is_some() =>
            {
                anyhow::bail!("{error}. Check --selector")
            }
            Some(410) => stream.relist(),
            Some(504) if error.to_string().contains("Too large resource version") => {
                stream.relist()
            }
            _ => {
                self.is_on_trial = !stream.position().is_lost;
                self.report(resource, error);
            }
        }
        Ok(())
    }

    async fn list<T: Decode>(&mut self) -> Result<(), ApiError> {
        let scope = Arc::clone(&self.scope);
        let is_listed = |resource| scope.stream(resource).position().listed.is_some();
        let is_first = !is_listed(T::RESOURCE);
        let keep = |object| match object {
            // No Event is missed for being absent from a list, so none need be held until its end.
            _ if T::RESOURCE == Resource::Events => {
                scope.tell(Update::Changed(object));
                None
            }
            Object::Job(Some(owner), job)
                if scope.subscriber.holds_finished(scope.index, &owner, &job) =>
            {
                Some(Object::SameJobs(vec![job.uid]))
            }
            _ => Some(object),
        };
        let mut listing = std::pin::pin!(list::<T>(&scope.api, &scope.selection, keep));
        let list = tokio::select! {
            list = &mut listing => list?,
            slow = give_up_after(&scope.has_required), if is_first && T::RESOURCE.is_optional() => {
                self.report(T::RESOURCE, &slow);
                listing.await?
            }
        };
        tracing::debug!(
            "listed {} {}",
            list.objects.len(),
            <&str>::from(T::RESOURCE)
        );
        if !is_first && !scope.selection.polls(T::RESOURCE) {
            scope.subscriber.count_relist(T::RESOURCE);
        }
        scope.tell(Update::Listed(T::RESOURCE, list.objects, list.as_of));
        (self.is_on_trial, self.outages) = (false, 0);
        self.change::<T>(|position| {
            *position = Position {
                version: list.version,
                listed: Some(Instant::now()),
                ..Position::default()
            }
        });
        if is_listed(Resource::CronJobs) && is_listed(Resource::Jobs) {
            _ = scope.has_required.set(());
        }
        Ok(())
    }

    async fn watch<T: Decode>(&mut self) -> Result<(), ApiError> {
        let stream = self.scope.stream(T::RESOURCE);
        let length = match self.is_on_trial {
            true => TRIAL_LENGTH,
            false => self.spread_length(),
        };
        let parameters = [
            ("watch", "true"),
            ("allowWatchBookmarks", "true"),
            ("timeoutSeconds", &length.as_secs().to_string()),
            ("resourceVersion", &stream.position().version.to_string()),
        ];
        let path = self.scope.selection.path(T::RESOURCE, &parameters);
        let mut body = self.scope.api.watch(&path, length + OVERDUE).await?;
        let opened = Instant::now();
        self.change::<T>(|position| position.is_following = !self.is_on_trial);
        loop {
            match body.line().await {
                Ok(Some(line)) => self.take::<T>(line)?,
                Ok(None) => break,
                // Many proxies cut long answers off. If it was more than that, the next watch tells.
                Err(_) if (OVERDUE..length).contains(&opened.elapsed()) => break,
                Err(error) => return Err(error),
            }
        }
        if opened.elapsed() < SHORTEST_WATCH {
            return Err(ApiError::Broken("it ended a watch at once".into()));
        }
        self.fault_log.withdraw(T::RESOURCE, &self.scope.selection);
        self.is_on_trial = false;
        // etcd may have been restored meanwhile, and have passed our version again with other changes.
        if std::mem::take(&mut self.outages) > 1 {
            stream.relist();
        }
        Ok(())
    }

    /// Takes one line of a watch.
    fn take<T: Decode>(&self, line: &[u8]) -> Result<(), ApiError> {
        let version = if let Ok(Line::<T> { r#type, object }) = serde_json::from_slice(line)
            && matches!(r#type.as_str(), "ADDED" | "MODIFIED" | "DELETED")
        {
            let version = object.version().parse().ok();
            if let Some(object) = self.scope.selection.facts(object) {
                self.scope.api.clock.observe_creation(&object);
                self.scope.tell(match r#type.as_str() {
                    "DELETED" => Update::Deleted(object),
                    _ => Update::Changed(object),
                });
            }
            version
        } else {
            // The error is left out of the message, since it could quote the object.
            let Line::<Outline> { r#type, object } = serde_json::from_slice(line)
                .map_err(|_| ApiError::Broken("it sent a line that is no watch event".into()))?;
            match r#type.as_str() {
                "ERROR" => {
                    let Outline {
                        code,
                        message,
                        details,
                        ..
                    } = object;
                    return Err(ApiError::Refused(ApiStatus {
                        code,
                        message,
                        details,
                    }));
                }
                "BOOKMARK" => {}
                _ => tracing::warn!(
                    "left out one of the {} as it cannot be understood",
                    <&str>::from(T::RESOURCE)
                ),
            }
            object.metadata.version()
        };
        self.change::<T>(|position| position.version = position.version.max(version.unwrap_or(0)));
        Ok(())
    }

    fn change<T: Decode>(&self, change: impl FnOnce(&mut Position)) {
        self.scope.stream(T::RESOURCE).position.send_modify(change);
    }

    fn report(&mut self, resource: Resource, error: &ApiError) {
        self.scope.count_error(resource);
        self.fault_log.raise(resource, &self.scope.selection, error);
        self.scope.tell(Update::Unavailable(resource));
    }
}
