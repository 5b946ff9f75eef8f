//! Writing and reading Kubernetes objects as JSON.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Play;
use super::kubelet::PLAYS_ANNOTATION;

/// An every-minute CronJob without retries, which keeps its finished Jobs; `spec` is merged over that.
/// Successive Pods of each Job follow `plays`, and further ones repeat the last.
pub fn cronjob(name: &str, plays: &[Play], spec: Value) -> Value {
    let mut object = json!({
        "apiVersion": "batch/v1",
        "kind": "CronJob",
        "metadata": {"name": name},
        "spec": {
            "schedule": "* * * * *",
            "successfulJobsHistoryLimit": 100,
            "failedJobsHistoryLimit": 100,
            "jobTemplate": {"spec": {
                "backoffLimit": 0,
                "template": {
                    "metadata": {"annotations": {PLAYS_ANNOTATION: json!(plays).to_string()}},
                    "spec": {
                        "restartPolicy": "Never",
                        "containers": [{"name": "main", "image": "work"}],
                    },
                },
            }},
        },
    });
    merge(&mut object["spec"], spec);
    object
}

fn merge(target: &mut Value, patch: Value) {
    match patch {
        Value::Object(fields) => {
            for (key, value) in fields {
                merge(&mut target[key], value);
            }
        }
        other => *target = other,
    }
}

/// Whether a condition such as `Complete` or `Failed` is true.
pub fn has_condition(object: &Value, kind: &str) -> bool {
    let mut conditions = object["status"]["conditions"]
        .as_array()
        .into_iter()
        .flatten();
    conditions.any(|condition| condition["type"] == kind && condition["status"] == "True")
}

/// A timestamp field in Unix seconds.
#[track_caller]
pub fn seconds(timestamp: &Value) -> i64 {
    let text = timestamp.as_str().expect("a timestamp");
    text.parse::<Timestamp>().unwrap().as_second()
}

pub fn rfc3339(seconds: i64) -> String {
    Timestamp::from_second(seconds).unwrap().to_string()
}

/// A whole minute far enough ahead that a CronJob created now exists by then.
pub fn tick_soon() -> i64 {
    super::minute_after(super::now() + 15)
}

/// A schedule of which a scenario meets this tick alone.
pub fn hourly_at(tick: i64) -> String {
    format!("{} * * * *", tick / 60 % 60)
}
