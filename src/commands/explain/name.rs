//! Finds the CronJob that the user means.

use std::time::Duration;

use anyhow::{anyhow, bail, ensure};

use crate::cluster::decode::{ApiCronJob, ApiJob, Decode};
use crate::cluster::{self, Selection, list};
use crate::commands::read_cluster::is_object_name;
use crate::commands::session::Session;
use crate::core::facts::{Id, Object};
use crate::core::fleet::Fleet;

const KIND_NAMES: [&str; 5] = [
    "cronjob",
    "cronjobs",
    "cj",
    "cronjob.batch",
    "cronjobs.batch",
];
const JOB_KIND_NAMES: [&str; 4] = ["job", "jobs", "job.batch", "jobs.batch"];

/// As [`identify`], and for `job/NAME` the Job's CronJob with that name.
pub(super) async fn resolve(
    session: &Session<'_>,
    typed: &str,
    given: Option<&String>,
) -> anyhow::Result<(Id, Option<String>)> {
    let lowered = typed.trim().to_lowercase();
    let Some((kind, job)) = (lowered.split_once('/')).filter(|it| JOB_KIND_NAMES.contains(&it.0))
    else {
        return Ok((identify(typed, given, || session.namespace(None))?, None));
    };
    let namespace = session.namespace(given)?;
    let found = find::<ApiJob>(session, &namespace, job).await;
    if let Ok(Some(Object::Job(Some(owner), _))) = found {
        return Ok((owner, Some(job.into())));
    }
    // A namespace may be called `jobs` too.
    if given.is_none_or(|it| it == kind)
        && let Ok(Some(_)) = find::<ApiCronJob>(session, kind, job).await
    {
        return Ok((Id::new(kind, job), None));
    }
    ensure!(found?.is_none(), "no CronJob owns the Job {job:?}");
    // A Job is soon deleted, but a scheduled one has its CronJob's name before its minute.
    match job.rsplit_once('-') {
        Some((name, minute)) if minute.len() == 8 && minute.parse::<u32>().is_ok() => {
            Ok((Id::new(&namespace, name), Some(job.into())))
        }
        _ => bail!("jobs.batch {job:?} not found in namespace {namespace}"),
    }
}

async fn find<T: Decode>(
    session: &Session<'_>,
    namespace: &str,
    name: &str,
) -> anyhow::Result<Option<Object>> {
    if !is_object_name(name) {
        return Ok(None);
    }
    let selection = Selection {
        namespace: Some(namespace.into()),
        name: Some(name.into()),
        ..Selection::default()
    };
    Ok(list::<T>(&session.api, &selection, Some)
        .await?
        .objects
        .pop())
}

/// Reads `NAME`, `cronjob/NAME` as kubectl prints it, or `NAMESPACE/NAME` as an alert does.
pub fn identify(
    typed: &str,
    given: Option<&String>,
    of_context: impl FnOnce() -> anyhow::Result<String>,
) -> anyhow::Result<Id> {
    let typed = typed.trim().to_lowercase();
    let (prefix, name) = typed.split_once('/').unwrap_or((KIND_NAMES[0], &typed));
    if KIND_NAMES.contains(&prefix) {
        return Ok(Id::new(&given.cloned().map_or_else(of_context, Ok)?, name));
    }
    let namespace = cluster::namespace(prefix)?;
    ensure!(
        given.is_none_or(|given| *given == namespace),
        "{typed:?} names another namespace than -n does; give the CronJob's name alone"
    );
    Ok(Id::new(&namespace, name))
}

pub(super) async fn not_found(
    session: &Session<'_>,
    fleet: &Fleet,
    Id { namespace, name }: &Id,
) -> anyhow::Error {
    let path = format!("/api/v1/namespaces/{namespace}");
    let answer = session.api.get(&path, Duration::from_secs(5)).await;
    if answer.is_err_and(|error| error.code() == Some(404)) {
        return anyhow!("namespaces {namespace:?} not found");
    }
    // A Job's or a Pod's name begins with its CronJob's.
    let names = fleet
        .cronjobs(session.api.clock.now())
        .map(|cronjob| cronjob.verdict().cronjob.id.name.clone());
    let near =
        names.filter(|other| name.starts_with(other.as_str()) || other.contains(name.as_str()));
    let hint = match near.max_by_key(|other| other.len()) {
        Some(other) => format!("Did you mean {other}?"),
        None => format!("To see them all: {} status -A", session.program),
    };
    anyhow!("cronjobs.batch {name:?} not found in namespace {namespace}. {hint}")
}
