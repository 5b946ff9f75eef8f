//! Stands in for the scheduler and the kubelet: it runs nothing, and writes the status they would.

use std::collections::HashMap;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Api, now, rfc3339, seconds};

pub const PLAYS_ANNOTATION: &str = "stand-in-kubelet/plays";

/// What becomes of a Pod. A number is the seconds for which it runs first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Play {
    Succeed(i64),
    Fail(i64),
    OomKilled(i64),
    Evicted(i64),
    Hang,
    ImagePullBackOff,
    ConfigError,
    CrashLoop,
    Unschedulable,
}

/// Plays the Pods that carry [`PLAYS_ANNOTATION`], until it is dropped.
pub struct Kubelet(Sender<()>);

impl Kubelet {
    pub fn start(api: Api) -> Self {
        let (running, stopped) = mpsc::channel();
        std::thread::spawn(move || {
            let mut attempts = Attempts::default();
            let poll = Duration::from_millis(500);
            while stopped.recv_timeout(poll) == Err(RecvTimeoutError::Timeout) {
                // A failed call is a race with a controller, or a staged outage: the next round mends it.
                let Ok(pods) = api.request("GET", NEEDING_CARE, None) else {
                    continue;
                };
                for pod in pods["items"].as_array().into_iter().flatten() {
                    if let Some(play) = attempts.play_of(pod) {
                        let _ = advance(&api, pod, play);
                    }
                }
            }
        });
        Self(running)
    }
}

const NEEDING_CARE: &str =
    "/api/v1/pods?fieldSelector=status.phase!=Succeeded,status.phase!=Failed";

/// The UIDs of each Job's Pods, in the order of their appearance.
#[derive(Default)]
struct Attempts(HashMap<Value, Vec<Value>>);

impl Attempts {
    fn play_of(&mut self, pod: &Value) -> Option<Play> {
        let metadata = &pod["metadata"];
        let plays = metadata["annotations"][PLAYS_ANNOTATION].as_str()?;
        let plays: Vec<Play> = serde_json::from_str(plays).unwrap();
        let job = metadata["ownerReferences"][0]["uid"].clone();
        let pods = self.0.entry(job).or_default();
        if !pods.contains(&metadata["uid"]) {
            pods.push(metadata["uid"].clone());
        }
        let attempt = pods.iter().position(|uid| *uid == metadata["uid"])?;
        plays.get(attempt).or(plays.last()).copied()
    }
}

fn advance(api: &Api, pod: &Value, play: Play) -> Result<(), String> {
    let metadata = &pod["metadata"];
    let [namespace, name] = ["namespace", "name"].map(|key| metadata[key].as_str().unwrap());
    let path = format!("/api/v1/namespaces/{namespace}/pods/{name}");
    if pod["spec"]["nodeName"].is_null() && play != Play::Unschedulable {
        let binding = json!({"metadata": {"name": name}, "target": {"name": "node"}});
        api.request("POST", &format!("{path}/binding"), Some(&binding))?;
    }
    let deleted = !metadata["deletionTimestamp"].is_null();
    if let Some(status) = next_status(pod, play, deleted) {
        let patch = json!({"status": status});
        api.request("PATCH", &format!("{path}/status"), Some(&patch))?;
    }
    if deleted {
        api.request("DELETE", &format!("{path}?gracePeriodSeconds=0"), None)?;
    }
    Ok(())
}

fn next_status(pod: &Value, play: Play, deleted: bool) -> Option<Value> {
    let first_sight = pod["status"]["startTime"].is_null();
    let started = match &pod["status"]["startTime"] {
        Value::Null => now(),
        time => seconds(time),
    };
    let ran = |duration: i64| !first_sight && now() >= started + duration;
    let waiting =
        |reason: &str, message: &str| json!({"waiting": {"reason": reason, "message": message}});
    let ended = |code: i32, reason: &str| {
        let (from, to) = (rfc3339(started), rfc3339(now()));
        json!({"terminated": {"exitCode": code, "reason": reason, "startedAt": from, "finishedAt": to}})
    };
    let status = |phase: &str, state: Value| pod_status(pod, started, phase, &state);

    Some(match play {
        _ if deleted => status("Failed", ended(143, "Error")),
        Play::Succeed(after) if ran(after) => status("Succeeded", ended(0, "Completed")),
        Play::Fail(after) if ran(after) => status("Failed", ended(1, "Error")),
        Play::OomKilled(after) if ran(after) => status("Failed", ended(137, "OOMKilled")),
        Play::Evicted(after) if ran(after) => {
            let mut status = status("Failed", ended(137, "Error"));
            status["reason"] = json!("Evicted");
            status["message"] = json!("The node was low on resource: memory.");
            status
        }
        Play::Unschedulable if pod["status"]["conditions"].is_null() => json!({"conditions": [{
            "type": "PodScheduled",
            "status": "False",
            "reason": "Unschedulable",
            "message": "0/1 nodes are available: 1 Insufficient cpu.",
            "lastTransitionTime": rfc3339(now()),
        }]}),
        Play::Unschedulable => return None,
        _ if !first_sight => return None,
        Play::ImagePullBackOff => status(
            "Pending",
            waiting("ImagePullBackOff", "Back-off pulling image"),
        ),
        Play::ConfigError => status(
            "Pending",
            waiting("CreateContainerConfigError", "secret not found"),
        ),
        Play::CrashLoop => {
            let mut status = status(
                "Running",
                waiting("CrashLoopBackOff", "back-off restarting failed container"),
            );
            status["containerStatuses"][0]["lastState"] = ended(1, "Error");
            status["containerStatuses"][0]["restartCount"] = json!(1);
            status
        }
        _ => status(
            "Running",
            json!({"running": {"startedAt": rfc3339(started)}}),
        ),
    })
}

/// The status of a Pod whose containers are all in one `state`.
fn pod_status(pod: &Value, started: i64, phase: &str, state: &Value) -> Value {
    let running = state["running"].is_object();
    let container_status = |container: &Value| {
        json!({
            "name": container["name"],
            "image": container["image"],
            "imageID": "",
            "ready": running,
            "started": running,
            "restartCount": 0,
            "state": state,
        })
    };
    let condition = |kind: &str, holds: bool, since: i64| {
        let status = if holds { "True" } else { "False" };
        json!({"type": kind, "status": status, "lastTransitionTime": rfc3339(since)})
    };
    let containers = pod["spec"]["containers"].as_array().unwrap();
    json!({
        "phase": phase,
        "startTime": rfc3339(started),
        "conditions": [
            condition("PodScheduled", true, started),
            condition("Initialized", true, started),
            condition("ContainersReady", running, now()),
            condition("Ready", running, now()),
        ],
        "containerStatuses": containers.iter().map(container_status).collect::<Vec<_>>(),
    })
}
