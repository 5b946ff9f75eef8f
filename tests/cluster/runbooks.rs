//! Every command in the runbooks, pasted into a shell against a real control plane.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::harness::{EXPORTER, Plane, Play, cronjob, scratch_dir, wait_for};

/// Exit status 1 only says that a CronJob has a problem.
const PREAMBLE: &str = r#"exporter() { "$EXPORTER" "$@" || [ $? = 1 ]; }"#;

#[test]
fn the_commands_work_as_written() {
    let namespace = Plane::shared().namespace("runbooks");
    let mut runbooks = Vec::new();
    for (index, entry) in fs::read_dir("alerts/runbooks").unwrap().enumerate() {
        let name = format!("subject-{index}");
        let spec = json!({"concurrencyPolicy": "Forbid"});
        namespace.create(&cronjob(&name, &[Play::Succeed(3600)], spec));
        runbooks.push((name, entry.unwrap().path()));
    }
    let cache = scratch_dir();
    for (name, path) in runbooks {
        let job = wait_for("a run is active", 150, || {
            let active = &namespace.get("cronjobs", &name)["status"]["active"];
            active[0]["name"].as_str().map(str::to_owned)
        });
        let output = Command::new("sh")
            .args(["-eux", "-c", &script(&path)])
            .env("KUBECONFIG", &namespace.kubeconfig)
            .env("KUBECACHEDIR", &cache)
            .envs([("NS", &namespace.name), ("NAME", &name), ("JOB", &job)])
            .env("EXPORTER", EXPORTER)
            .output()
            .unwrap();
        let trace = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{}:\n{trace}", path.display());
    }
}

fn script(runbook: &Path) -> String {
    let text = fs::read_to_string(runbook).unwrap();
    let blocks = text.split("```sh").skip(1);
    let commands: String = blocks
        .map(|rest| rest.split_once("```").unwrap().0)
        .collect();
    assert!(commands.contains("kubectl"), "{}", runbook.display());
    // No kubelet serves logs here, so those commands are aimed at no Pod.
    let commands = commands.replace("logs -l \"job-name=$JOB", "logs -l \"job-name=none");
    PREAMBLE.to_owned() + &commands.replace("\ncronjob-exporter ", "\nexporter ")
}
