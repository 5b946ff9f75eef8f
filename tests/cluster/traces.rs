//! Causes that outlive their objects, and what people and tools do to a CronJob on purpose.

use serde_json::{Value, json};

use crate::harness::{
    Exporter, Namespace, Options, Plane, Play, cronjob, eventually, hourly_at, now, rfc3339,
    seconds, tick_soon, wait_for, wait_until,
};
use crate::problems::{SHORT_GRACES, expect, expect_after_restart, mend, one_run};

const FAILING: &[&str] = &["failing/backoff_limit_exceeded"];

fn explain(namespace: &Namespace, name: &str) -> String {
    let mut command = Exporter::command(&namespace.kubeconfig);
    let output = command
        .args(["explain", name, "-n", &namespace.name])
        .output();
    String::from_utf8(output.unwrap().stdout).unwrap()
}

#[track_caller]
fn assert_explains(namespace: &Namespace, name: &str, texts: &[&str]) {
    let story = explain(namespace, name);
    assert!(texts.iter().all(|text| story.contains(text)), "{story}");
}

fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

/// Writes an Event, as a kubelet would.
fn tell_of_pod(namespace: &Namespace, pod: &Value, [kind, reason, message]: [&str; 3]) {
    namespace.create(&json!({
        "kind": "Event",
        "metadata": {"name": "told"},
        "involvedObject": {"apiVersion": "v1", "kind": "Pod", "namespace": namespace.name, "name": name_of(pod)},
        "type": kind,
        "reason": reason,
        "message": message,
        "firstTimestamp": rfc3339(now()),
        "lastTimestamp": rfc3339(now()),
    }));
}

fn with_success_age(mut cronjob: Value, age: &str) -> Value {
    cronjob["metadata"]["annotations"] = json!({"cronjob-exporter/max-success-age": age});
    cronjob
}

#[test]
fn a_bad_image_stays_the_cause_when_the_deadline_deletes_its_pod() {
    let namespace = Plane::shared().namespace("pull-deadline");
    let exporter = namespace.exporter(&[]);
    let deadline = json!({"activeDeadlineSeconds": 30});
    namespace.create(&one_run("sync", &[Play::ImagePullBackOff], deadline));
    let pod = wait_for("it has a Pod", 150, || namespace.list("pods").pop());
    tell_of_pod(
        &namespace,
        &pod,
        ["Warning", "Failed", "Failed to pull image work: not found"],
    );

    expect(&exporter, "sync", &["failing/image_pull"]);
    eventually("the Pod is gone", 60, || namespace.list("pods").is_empty());
    assert_eq!(exporter.scrape().problems("sync"), ["failing/image_pull"]);
    assert_explains(
        &namespace,
        "sync",
        &["Failed to pull image work: not found"],
    );
}

#[test]
fn a_rerun_whose_owner_is_not_its_controller_repairs_a_failure() {
    let namespace = Plane::shared().namespace("rerun");
    let exporter = namespace.exporter(SHORT_GRACES);
    namespace.create(&one_run("sync", &[Play::Fail(2)], json!({})));
    expect(&exporter, "sync", FAILING);
    assert_explains(&namespace, "sync", &["A rerun counts only if"]);

    mend(&namespace, "sync");
    let owner = namespace.get("cronjobs", "sync");
    let reference = json!({"apiVersion": "batch/v1", "kind": "CronJob", "name": "sync", "uid": owner["metadata"]["uid"]});
    namespace.create(&json!({
        "kind": "Job",
        "metadata": {"name": "sync-manual-x7k", "ownerReferences": [reference]},
        "spec": owner["spec"]["jobTemplate"]["spec"],
    }));
    expect(&exporter, "sync", &[]);
    expect_after_restart(&namespace, "sync", &[]);
}

#[test]
fn a_resume_does_not_move_an_age_that_the_user_set() {
    let namespace = Plane::shared().namespace("downscaled");
    let exporter = namespace.exporter(SHORT_GRACES);
    let spec = json!({"schedule": hourly_at(now() + 1800), "startingDeadlineSeconds": 600, "suspend": true});
    let object = namespace.create(&with_success_age(
        cronjob("sync", &[Play::Succeed(1)], spec),
        "10s",
    ));
    let deadline = seconds(&object["metadata"]["creationTimestamp"]) + 10;
    eventually("the age has passed", 60, || now() > deadline);

    namespace.patch("cronjobs", "sync", &json!({"spec": {"suspend": false}}));
    let scrape = expect(&exporter, "sync", &["stale/never_succeeded"]);
    let gauge = "cronjob_success_deadline_timestamp_seconds";
    assert_eq!(scrape.of("sync", gauge), Some(deadline));
    expect_after_restart(&namespace, "sync", &["stale/never_succeeded"]);
}

#[test]
fn a_failure_whose_job_a_janitor_deleted_is_read_from_its_event() {
    let namespace = Plane::shared().namespace("janitor");
    namespace.create(&one_run("sync", &[Play::Fail(2)], json!({})));
    expect(&namespace.exporter(SHORT_GRACES), "sync", FAILING);
    let failure = wait_for("the failure has an Event", 60, || {
        let mut events = namespace.list("events").into_iter();
        events.find(|event| event["reason"] == "BackoffLimitExceeded")
    });
    namespace.delete("jobs", name_of(&namespace.jobs_of("sync")[0]));
    eventually("the Job is gone", 60, || {
        namespace.jobs_of("sync").is_empty()
            && namespace.get("cronjobs", "sync")["status"]["active"].is_null()
    });
    expect_after_restart(&namespace, "sync", FAILING);

    namespace.delete("events", name_of(&failure));
    expect_after_restart(&namespace, "sync", &[]);
    assert_explains(
        &namespace,
        "sync",
        &["The result of the last run is unknown"],
    );
}

#[test]
fn a_job_that_only_the_status_calls_active_blocks_until_the_printed_remedy() {
    let plane = Plane::shared();
    let namespace = plane.namespace("phantom");
    let exporter = namespace.exporter(SHORT_GRACES);
    namespace.create(&cronjob(
        "sync",
        &[Play::Hang],
        json!({"concurrencyPolicy": "Forbid"}),
    ));
    let job = wait_for("it has a Job", 150, || namespace.jobs_of("sync").pop());
    namespace.patch(
        "jobs",
        name_of(&job),
        &json!({"metadata": {"ownerReferences": null}}),
    );
    mend(&namespace, "sync");

    let both = ["blocked/job_already_active", "missed/job_already_active"];
    expect(&exporter, "sync", &both);
    expect_after_restart(&namespace, "sync", &both);
    let story = explain(&namespace, "sync");
    let remedy = story
        .lines()
        .find_map(|line| line.split_once("patch cronjob"));
    let arguments =
        shlex::split(&format!("-n phantom patch cronjob {}", remedy.unwrap().1)).unwrap();
    plane.kubectl(&Vec::from_iter(arguments.iter().map(String::as_str)));
    expect(&exporter, "sync", &[]);
}

#[test]
fn a_cronjob_that_a_finalizer_holds_misses_nothing_and_turns_stale() {
    let namespace = Plane::shared().namespace("finalizer");
    let exporter = namespace.exporter(SHORT_GRACES);
    let mut object = with_success_age(one_run("sync", &[Play::Succeed(1)], json!({})), "110s");
    object["metadata"]["finalizers"] = json!(["example.com/hold"]);
    namespace.create(&object);
    namespace.delete("cronjobs", "sync");
    exporter.scrape_when("it has no next run", 60, |scrape| {
        let next = scrape.of("sync", "cronjob_next_schedule_timestamp_seconds");
        scrape.of("sync", "cronjob_healthy").is_some() && next.is_none()
    });
    assert_explains(&namespace, "sync", &["being deleted"]);

    let scrape = expect(&exporter, "sync", &["stale/never_succeeded"]);
    assert_eq!(scrape.of("sync", "cronjob_schedules_missed_total"), Some(0));
    assert!(namespace.jobs_of("sync").is_empty());
    expect_after_restart(&namespace, "sync", &["stale/never_succeeded"]);
}

#[test]
fn a_drained_pod_leaves_its_events_and_no_log() {
    let namespace = Plane::shared().namespace("drain");
    let exporter = namespace.exporter(&[]);
    namespace.create(&one_run("sync", &[Play::Hang], json!({})));
    let pod = wait_for("its Pod runs", 150, || {
        (namespace.list("pods").pop()).filter(|pod| pod["status"]["phase"] == "Running")
    });
    tell_of_pod(
        &namespace,
        &pod,
        ["Normal", "Killing", "Stopping container main"],
    );
    let eviction =
        json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name_of(&pod)}});
    let path = format!("{}/{}/eviction", namespace.path("pods"), name_of(&pod));
    namespace.api.create(&path, &eviction);

    expect(&exporter, "sync", &["failing/evicted"]);
    let page = exporter.get("/?namespace=drain&cronjob=sync").1;
    assert!(page.contains("A drain, a preemption") && !page.contains("Request the memory"));
    eventually("the Pod is gone", 60, || namespace.list("pods").is_empty());
    assert_explains(
        &namespace,
        "sync",
        &["Its Pod is gone", "Stopping container main"],
    );
    assert!(!explain(&namespace, "sync").contains(" logs "));
}

#[test]
fn an_api_server_that_is_down_over_a_tick_is_not_said_to_refuse() {
    let mut plane = Plane::start(&Options::default());
    let namespace = plane.namespace("unreachable");
    let tick = tick_soon();
    let spec = json!({"schedule": hourly_at(tick), "startingDeadlineSeconds": 5});
    namespace.create(&cronjob("sync", &[Play::Succeed(1)], spec));
    wait_until(tick - 5);
    plane.api_server.kill();
    wait_until(tick + 6);
    plane.restart_api_server();
    eventually("the controller's Event is written", 120, || {
        explain(&namespace, "sync").contains("missed (create_failed)")
    });
    assert_explains(
        &namespace,
        "sync",
        &["could not be reached", "connection refused"],
    );
    let story = explain(&namespace, "sync");
    assert!(
        !story.contains("quota") && !story.contains("refused the Job"),
        "{story}"
    );
}
