use std::collections::BTreeSet;

use compact_str::CompactString;
use serde::Deserialize;

use super::common::{Condition, LONGEST_NAME, Meta, clipped, true_condition};
use super::container::ContainerStatus;
use super::decodable::Decode;
use crate::core::facts::{self, Object, Resource};
use crate::core::reasons::{FailReason, StuckReason};
use crate::core::time::{Seconds, Timestamp};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ApiPod {
    metadata: Meta,
    spec: PodSpec,
    status: PodStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodSpec {
    init_containers: Vec<InitContainer>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct InitContainer {
    name: CompactString,
    restart_policy: CompactString,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodStatus {
    phase: CompactString,
    reason: CompactString,
    conditions: Vec<Condition>,
    init_container_statuses: Vec<ContainerStatus>,
    container_statuses: Vec<ContainerStatus>,
}

impl ApiPod {
    /// Its native sidecars, which serve the work and are no part of it, and its other init containers.
    fn init_containers(&self) -> (Vec<&ContainerStatus>, Vec<&ContainerStatus>) {
        let specs = self.spec.init_containers.iter();
        let sidecars = specs.filter(|spec| spec.restart_policy == "Always");
        let names = BTreeSet::from_iter(sidecars.map(|spec| &spec.name));
        (self.status.init_container_statuses.iter()).partition(|it| names.contains(&it.name))
    }

    fn is_finished(&self) -> bool {
        self.status.phase == "Succeeded" || self.status.phase == "Failed"
    }

    /// Counted back from the last main container to start, so that no wait passes for work.
    fn work_began(&self, inits: &[&ContainerStatus]) -> Option<Timestamp> {
        let starts = self
            .status
            .container_statuses
            .iter()
            .map(ContainerStatus::first_start);
        let all_started = starts.reduce(|a, b| Some(a?.max(b?)))??;
        let took = |init: &&ContainerStatus| {
            let exit = init.state.terminated.as_ref()?;
            Some((exit.finished_at.0? - exit.start()?).max(0))
        };
        Some(all_started - inits.iter().filter_map(took).sum::<Seconds>())
    }

    fn unplaced(&self) -> Option<StuckReason> {
        let mut conditions = self.status.conditions.iter();
        match conditions
            .find(|told| told.r#type == "PodScheduled")?
            .reason
            .as_str()
        {
            "Unschedulable" => Some(StuckReason::Unschedulable),
            "SchedulingGated" => Some(StuckReason::SchedulingGated),
            _ => None,
        }
    }

    fn failure(
        &self,
        workers: &[&ContainerStatus],
        placed: Timestamp,
    ) -> Option<(Timestamp, FailReason)> {
        let exits = workers.iter().filter_map(|container| container.last_exit());
        let mut crashes = exits.filter(|exit| exit.exit_code != 0);
        let disruption = true_condition(&self.status.conditions, "DisruptionTarget");
        let times = (crashes.clone().map(|exit| exit.finished_at))
            .chain(disruption.map(|told| told.last_transition_time));
        let at = times.filter_map(|time| time.0).max().unwrap_or(placed);
        if self.status.reason == "DeadlineExceeded" {
            Some((at, FailReason::DeadlineExceeded))
        } else if disruption.is_some() || self.status.reason == "Evicted" {
            Some((at, FailReason::Evicted))
        } else if crashes.clone().any(|exit| exit.reason == "OOMKilled") {
            Some((at, FailReason::OomKilled))
        } else {
            // The Pods that a failing Job takes down with it are not its cause.
            let failed = self.status.phase == "Failed" || crashes.next().is_some();
            (failed && self.metadata.deletion_timestamp.0.is_none())
                .then_some((at, FailReason::Unknown))
        }
    }
}

impl Decode for ApiPod {
    const RESOURCE: Resource = Resource::Pods;

    fn version(&self) -> &str {
        &self.metadata.resource_version
    }

    fn facts(self, _labels: &[String]) -> Option<Object> {
        let Self {
            metadata, status, ..
        } = &self;
        let scheduled = true_condition(&status.conditions, "PodScheduled");
        let placed = (metadata.creation_timestamp.0)
            .max(scheduled.and_then(|told| told.last_transition_time.0))?;
        let (sidecars, inits) = self.init_containers();
        let main = || status.container_statuses.iter();
        let workers = Vec::from_iter(inits.iter().copied().chain(main()));
        let main_runs = main().any(|container| container.state.running.is_some());
        // A sidecar's trouble matters only while it keeps the work from starting.
        let has_begun = main().any(|container| container.first_start().is_some());
        let telling = || workers.iter().chain(sidecars.iter().filter(|_| !has_begun));
        let crashing_since = telling().filter_map(|it| it.crashing_since(placed)).min();
        // A proxy that runs on says nothing of whether its neighbour has started, or recovered.
        let is_held =
            main_runs && main().any(|it| it.state.waiting.is_some() && it.first_start().is_none());
        let running = (workers.iter())
            .filter(|it| {
                !is_held && (crashing_since.is_none() || it.crashing_since(placed).is_some())
            })
            .filter_map(|container| container.state.running.as_ref());
        let left_behind =
            || main().filter_map(|it| it.state.terminated.as_ref().filter(|_| main_runs));
        // Containers that are being stopped end one by one, each with an error.
        let is_doomed = metadata.deletion_timestamp.0.is_none()
            && !self.is_finished()
            && left_behind().any(|exit| exit.exit_code != 0);
        let exits = workers.iter().filter_map(|container| container.last_exit());
        let runs = |it: &&ContainerStatus| it.state.running.is_some();
        let is_starting = |it: &&ContainerStatus| !has_begun && it.started == Some(false);
        let held_by = (telling()
            .find(|it| it.crashing_since(placed).is_some())
            .copied())
        .or_else(|| telling().find(|it| it.hindrance().is_some()).copied())
        .or_else(|| left_behind().next().and(main().find(runs)))
        .or_else(|| sidecars.iter().copied().filter(runs).find(is_starting))
        .or_else(|| inits.iter().copied().find(runs));
        let is_disrupted = true_condition(&status.conditions, "DisruptionTarget").is_some();
        Some(Object::Pod(facts::Pod {
            uid: metadata.uid,
            job: metadata.controller("Job")?.uid,
            finished: self.is_finished(),
            placed,
            first_running: workers
                .iter()
                .filter_map(|it| it.first_start())
                .min()
                .filter(|_| !is_held),
            work_began: self.work_began(&inits),
            running_since: running.map(|spell| spell.start().unwrap_or(placed)).min(),
            killed_by: metadata.deletion_timestamp.0,
            last_exit: exits
                .filter_map(|exit| exit.start().and(exit.finished_at.0))
                .max(),
            partly_done: left_behind().filter_map(|exit| exit.finished_at.0).max(),
            hindrance: (telling().find_map(|container| container.hindrance()))
                .or(self.unplaced())
                .or(is_doomed.then_some(StuckReason::SidecarRunning)),
            held_by: held_by.map(|it| clipped(&it.name, LONGEST_NAME)),
            crashing_since,
            failure: self.failure(&workers, placed),
            // A kubelet that is short of memory or disk gives this reason as well.
            displaced: is_disrupted && status.reason != "Evicted",
        }))
    }
}
