//! The real Job controller must accept what the stand-in kubelet plays.

use serde_json::json;

use crate::harness::{Plane, Play, cronjob, eventually, has_condition};

#[test]
fn played_pods_end_their_jobs() {
    let namespace = Plane::shared().namespace("stand-in");
    let cases = [
        ("succeeds", Play::Succeed(1), "Complete"),
        ("fails", Play::Fail(1), "Failed"),
        ("oom", Play::OomKilled(1), "Failed"),
        ("evicted", Play::Evicted(1), "Failed"),
    ];
    for (name, play, _) in cases {
        namespace.create(&cronjob(name, &[play], json!({"suspend": true})));
        namespace.run_manually(name, name);
    }
    for (name, _, end) in cases {
        eventually(&format!("{name} is {end}"), 60, || {
            has_condition(&namespace.get("jobs", name), end)
        });
    }
}
