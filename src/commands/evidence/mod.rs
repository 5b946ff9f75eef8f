//! The cluster's own words on one CronJob. Only `explain` reads them; the exporter never holds them.

mod messages;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::Value;

use crate::cluster::{Api, JOB_NAME_LABEL};
use crate::core::time::{SLACK, Timestamp};
use crate::views::words::advice::Message;
use messages::{items, of_pod, subject, text, time, troubles};

const PATIENCE: Duration = Duration::from_secs(20);
const MOST_PAGES: usize = 10;
/// Of those that exist, and of those that are gone. The Pods of one Job mostly say the same.
const PODS_QUOTED: usize = 2;
const POD_EVENTS: &str = "involvedObject.kind=Pod,reason!=Scheduled,reason!=Pulling,reason!=Pulled,reason!=Created,reason!=Started";

/// What cannot be read is left out, which the first look at the cluster has reported.
pub struct EvidenceReader<'a> {
    pub api: &'a Api,
    pub namespace: &'a str,
    pub read_pods: bool,
}

impl EvidenceReader<'_> {
    /// The messages on a CronJob, on some of its Jobs and on their Pods.
    pub async fn gather(&self, cronjob: &str, jobs: &[&str]) -> Vec<Message> {
        let of_jobs = join_all(jobs.iter().map(|job| self.of_job(job)));
        let (of_jobs, own) = tokio::join!(of_jobs, self.events("CronJob", cronjob));
        of_jobs.into_iter().flatten().chain(own).collect()
    }

    pub async fn job(&self, name: &str) -> Option<Value> {
        let selector = ("fieldSelector", &*format!("metadata.name={name}"));
        self.list("/apis/batch/v1", "jobs", selector, |_| true)
            .await
            .pop()
    }

    async fn list(
        &self,
        group: &str,
        resource: &str,
        selector: (&str, &str),
        keep: impl Fn(&Value) -> bool,
    ) -> Vec<Value> {
        let (mut kept, mut token) = (Vec::new(), String::new());
        for _ in 0..MOST_PAGES {
            let query = form_urlencoded::Serializer::new(String::new())
                .extend_pairs([selector, ("limit", "2000"), ("continue", &token)])
                .finish();
            let path = format!("{group}/namespaces/{}/{resource}?{query}", self.namespace);
            let page = async {
                self.api
                    .get(&path, PATIENCE)
                    .await
                    .ok()?
                    .value()
                    .await
                    .ok()?
            };
            let page: Value = page.await.unwrap_or_default();
            kept.extend(items(&page["items"]).filter(|it| keep(it)).cloned());
            token = text(&page["metadata"]["continue"]).into();
            if token.is_empty() {
                break;
            }
        }
        kept
    }

    async fn of_job(&self, name: &str) -> Vec<Message> {
        let job = self.job(name).await.unwrap_or_default();
        let failed = items(&job["status"]["conditions"]).find(|told| told["type"] == "Failed");
        let failure = failed.map(|told| Message::of("job", name, told, "lastTransitionTime"));
        let ended = failure
            .as_ref()
            .and_then(|it| it.at)
            .or(time(&job["status"]["completionTime"]));
        let created = time(&job["metadata"]["creationTimestamp"]);
        let life = created.unwrap_or(0)..=ended.map_or(Timestamp::MAX, |at| at + SLACK);
        let mut messages = self.of_pods(name, life).await;
        let mut events = self.events("Job", name).await;
        // A failure is both a condition and an Event.
        events.retain(|event| failure.as_ref().is_none_or(|told| told.text != event.text));
        messages.extend(failure.into_iter().chain(events));
        messages
    }

    async fn of_pods(&self, job: &str, life: RangeInclusive<Timestamp>) -> Vec<Message> {
        let mut pods = Vec::new();
        if self.read_pods {
            let selector = ("labelSelector", &*format!("{JOB_NAME_LABEL}={job}"));
            pods = self.list("/api/v1", "pods", selector, |_| true).await;
        }
        let existing = HashSet::<String>::from_iter(
            pods.iter().map(|pod| text(&pod["metadata"]["name"]).into()),
        );
        // Events outlive their Pod, and only its name then tells whose it was. Long names are cut
        // before their tick ends, so the time must fit too.
        let is_of_job = |event: &Value| {
            let fits = time(&event["firstTimestamp"]).is_none_or(|at| life.contains(&at));
            existing.contains(subject(event)) || is_named_after(subject(event), job) && fits
        };
        let events = self
            .list(
                "/api/v1",
                "events",
                ("fieldSelector", POD_EVENTS),
                is_of_job,
            )
            .await;
        let events_of = |pod: &str| troubles(events.iter().filter(|it| subject(it) == pod));

        pods.retain(|pod| pod["status"]["phase"] != "Succeeded");
        pods.sort_by_cached_key(|pod| {
            Reverse((
                !of_pod(pod).is_empty(),
                time(&pod["metadata"]["creationTimestamp"]),
            ))
        });
        let mut messages = Vec::new();
        for pod in pods.iter().take(PODS_QUOTED) {
            messages.extend(of_pod(pod));
            messages.extend(events_of(text(&pod["metadata"]["name"])));
        }
        let gone = BTreeSet::from_iter(
            events
                .iter()
                .map(subject)
                .filter(|&it| !existing.contains(it)),
        );
        let mut gone = Vec::from_iter(gone.into_iter().map(events_of));
        gone.sort_by_key(|told| Reverse(told.first().map(|newest| newest.at)));
        messages.extend(gone.into_iter().take(PODS_QUOTED).flatten());
        messages
    }

    async fn events(&self, kind: &str, name: &str) -> Vec<Message> {
        let fields = format!("involvedObject.kind={kind},involvedObject.name={name}");
        let events = self.list("/api/v1", "events", ("fieldSelector", &fields), |_| true);
        troubles(events.await.iter())
    }
}

/// A Pod's name is its Job's, its index if it has one, and five random characters.
fn is_named_after(pod: &str, job: &str) -> bool {
    /// Of `JOB-`, a generated name keeps this much.
    const LONGEST_PREFIX: usize = 58;
    let prefix = String::from_iter(job.chars().chain(['-']).take(LONGEST_PREFIX));
    pod.strip_prefix(&prefix).is_some_and(|rest| {
        let (index, random) = rest.split_once('-').unwrap_or(("0", rest));
        // An index is under 100,000, so that a tick is none.
        index.len() <= 5 && index.parse::<u32>().is_ok() && random.len() == 5
    })
}

#[cfg(test)]
mod tests {
    use super::is_named_after;

    #[test]
    fn a_pod_is_told_from_those_of_jobs_with_like_names() {
        let long = format!("{}-29981632", "n".repeat(52));
        assert!(is_named_after(&format!("{}x7k2p", &long[..58]), &long));
        assert!(is_named_after("sync-x7k2p", "sync") && is_named_after("sync-12-x7k2p", "sync"));
        for other in [
            "sync-29981632-x7k2p",
            "sync-again-x7k2p",
            "sync-0",
            "syncer-x7k2p",
        ] {
            assert!(!is_named_after(other, "sync"), "{other}");
        }
    }
}
