//! Lists the cluster once, into a fleet.

use std::collections::HashSet;
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use anyhow::anyhow;
use tokio::sync::SetOnce;

use super::saved;
use super::screen::note;
use super::session::Session;
use crate::cluster::decode::{self, Decode};
use crate::cluster::{Api, ApiError, List, Selection, give_up_after, list};
use crate::core::facts::{Id, Object, Resource};
use crate::core::fleet::{Fleet, Update};
use crate::core::reasons::MissReason;
use crate::core::verdict::{Cause, Verdict};

/// Takes every CronJob of a namespace, or of the cluster: each is evidence of the controller's zone.
pub async fn read_cluster(
    session: &Session<'_>,
    namespace: Option<String>,
    label: Option<String>,
) -> anyhow::Result<Fleet> {
    read(session, namespace, label, None).await
}

/// Takes one CronJob, and enough of its neighbours for that evidence.
pub async fn read_around(session: &Session<'_>, id: &Id) -> anyhow::Result<Fleet> {
    read(
        session,
        Some(id.namespace.to_string()),
        None,
        Some(&id.name),
    )
    .await
}

async fn read(
    session: &Session<'_>,
    namespace: Option<String>,
    label: Option<String>,
    name: Option<&str>,
) -> anyhow::Result<Fleet> {
    let reader = ClusterReader {
        api: &session.api,
        selection: Selection {
            namespace,
            labels: Vec::from_iter(label),
            ..Selection::default()
        },
        objects: AtomicUsize::new(0),
        has_required: SetOnce::new(),
    };
    let mut fleet =
        Fleet::new(session.judging.settings(), 1).in_namespaces(&reader.selection.namespace);
    let (state, namespace) = (
        session.judging.state.as_ref(),
        reader.selection.namespace.as_deref(),
    );
    let recalled = async { Ok(saved::recall(&mut fleet, &session.api, state, namespace).await) };
    let lists = async {
        let pods = async {
            match session.judging.no_pods {
                true => None,
                false => Some(reader.optional::<decode::ApiPod>().await),
            }
        };
        let optional = async {
            let namespaces = reader.optional::<decode::ApiNamespace>();
            Ok(tokio::join!(
                reader.optional::<decode::ApiEvent>(),
                pods,
                namespaces
            ))
        };
        let required = async {
            let cronjobs = reader.cronjobs(name);
            let both = tokio::try_join!(
                cronjobs,
                reader.require::<decode::ApiJob>(&reader.selection)
            );
            _ = reader.has_required.set(());
            both
        };
        tokio::try_join!(required, optional, recalled)
    };
    let ((cronjobs, mut jobs), (events, pods, namespaces), lack_of_state) =
        reader.with_progress(lists).await?;
    lack_of_state.as_deref().map(note);

    let owners = HashSet::<&Id>::from_iter(cronjobs.objects.iter().filter_map(|it| match it {
        Object::CronJob(cronjob) => Some(&cronjob.id),
        _ => None,
    }));
    (jobs.objects).retain(|it| matches!(it, Object::Job(Some(owner), _) if owners.contains(owner)));

    let mut unread = Vec::new();
    for (resource, list) in [
        (Resource::Namespaces, Some(namespaces)),
        (Resource::CronJobs, Some(Ok(cronjobs))),
        (Resource::Jobs, Some(Ok(jobs))),
        (Resource::Events, Some(events)),
        (Resource::Pods, pods),
    ] {
        let update = match list {
            Some(Ok(list)) => Update::Listed(resource, list.objects, list.as_of),
            Some(Err(error)) => {
                unread.push((<&str>::from(resource), error));
                Update::Unavailable(resource)
            }
            None => Update::Unavailable(resource),
        };
        fleet.apply(0, update, session.api.clock.now());
    }
    if let Some((_, error)) = unread.first() {
        let names: Vec<&str> = unread.iter().map(|&(name, _)| name).collect();
        let (what, place) = (names.join(" or "), reader.selection.place());
        let loss = match names[..] {
            ["namespaces"] => format!("{what}, so their labels and annotations are not used"),
            ["namespaces", ..] => format!(
                "{what} {place}, so reasons are coarser and no Namespace's settings are used"
            ),
            _ => format!("{what} {place}, so reasons are coarser"),
        };
        note(&format!("Warning: cannot read {loss}: {error}"));
    }
    Ok(fleet)
}

/// Anything else would be read as a part of a field selector.
pub fn is_object_name(name: &str) -> bool {
    !name.is_empty() && (name.chars()).all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
}

/// A CronJob that never ran tells nothing of the controller's zone, and its neighbours may not either.
pub fn doubt_zone(session: &Session, verdict: &Verdict) -> Option<String> {
    use MissReason::Unobserved;
    let cronjob = &verdict.cronjob;
    let cause = verdict.problems.first()?.cause;
    let doubtful = matches!(cause, Cause::Late(Unobserved) | Cause::Missed(Unobserved))
        && cronjob.time_zone.is_none()
        && verdict.last_schedule.is_none()
        && session.judging.settings().controller_zone.is_none();
    doubtful.then(|| {
        format!(
            "Warning: {} has no timeZone and has never run. If the controller is not in UTC, give --controller-time-zone.",
            cronjob.id.name
        )
    })
}

struct ClusterReader<'a> {
    api: &'a Api,
    selection: Selection,
    objects: AtomicUsize,
    has_required: SetOnce<()>,
}

impl ClusterReader<'_> {
    async fn list<T: Decode>(&self, selection: &Selection) -> Result<List, ApiError> {
        list::<T>(self.api, selection, |object| {
            self.objects.fetch_add(1, Relaxed);
            Some(object)
        })
        .await
    }

    async fn optional<T: Decode>(&self) -> Result<List, ApiError> {
        tokio::select! {
            list = self.list::<T>(&self.selection) => list,
            error = give_up_after(&self.has_required) => Err(error),
        }
    }

    async fn cronjobs(&self, name: Option<&str>) -> anyhow::Result<List> {
        let mut selection = Selection {
            is_sample: name.is_some(),
            ..self.selection.clone()
        };
        let mut list = self.require::<decode::ApiCronJob>(&selection).await?;
        let is_named =
            |it: &Object| matches!(it, Object::CronJob(it) if Some(&*it.id.name) == name);
        if name.is_some_and(is_object_name) && !list.objects.iter().any(is_named) {
            selection.name = name.map(String::from);
            (list.objects).extend(
                self.require::<decode::ApiCronJob>(&selection)
                    .await?
                    .objects,
            );
        }
        Ok(list)
    }

    async fn require<T: Decode>(&self, selection: &Selection) -> anyhow::Result<List> {
        self.list::<T>(selection).await.map_err(|error| match error.code() {
            Some(403) => anyhow!(
                "{error}. Ask for list on cronjobs.batch and jobs.batch {}, or choose a namespace with -n",
                self.selection.place()
            ),
            _ => error.into(),
        })
    }

    /// On a terminal, counts the objects read once `work` has proved slow.
    async fn with_progress<T>(&self, work: impl Future<Output = T>) -> T {
        let mut terminal = std::io::stderr();
        if !terminal.is_terminal() {
            return work.await;
        }
        let mut line = String::new();
        let count = async {
            loop {
                tokio::time::sleep(Duration::from_millis(500)).await;
                line = format!(
                    "Reading the cluster: {} objects",
                    self.objects.load(Relaxed)
                );
                _ = write!(terminal, "\r{line}");
            }
        };
        let result = tokio::select! {
            result = work => result,
            never = count => never,
        };
        if !line.is_empty() {
            _ = write!(terminal, "\r{:1$}\r", "", line.len());
        }
        result
    }
}
