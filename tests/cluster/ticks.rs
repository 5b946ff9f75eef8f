//! Lateness, misses and JobAlreadyActive equal what the Jobs that were really created imply.

use serde_json::json;

use crate::harness::{Options, Plane, Play, Scrape, Witness, cronjob, seconds, tick_of};

fn missed(scrape: &Scrape, cronjob: &str, reason: &str) -> Option<i64> {
    scrape.labelled(
        cronjob,
        "cronjob_schedules_missed_total",
        ("reason", reason),
    )
}

#[test]
fn on_time() {
    let namespace = Plane::shared().namespace("on-time");
    let exporter = namespace.exporter(&[]);
    let mut witness = Witness::create(
        &namespace,
        &cronjob("report", &[Play::Succeed(3)], json!({})),
    );

    let scrape = witness.agreement(&exporter, 240, |real| {
        real.succeeded >= 2 && real.active == 0
    });
    let value = |metric| scrape.of("report", metric).unwrap();
    let tick = value("cronjob_last_schedule_timestamp_seconds");
    let jobs = namespace.jobs_of("report");
    let job = jobs.iter().find(|job| tick_of(job) == tick).unwrap();
    let pods = namespace.list("pods");
    let pod = pods
        .iter()
        .find(|pod| pod["metadata"]["labels"]["job-name"] == job["metadata"]["name"])
        .unwrap();
    let [start, end] = ["startTime", "completionTime"].map(|key| seconds(&job["status"][key]));

    assert_eq!(value("cronjob_healthy"), 1);
    assert_eq!(value("cronjob_schedules_missed_total"), 0);
    assert_eq!(value("cronjob_next_schedule_timestamp_seconds"), tick + 60);
    assert_eq!(value("cronjob_last_success_timestamp_seconds"), end);
    assert_eq!(value("cronjob_last_duration_seconds"), end - start);
    assert_eq!(
        scrape.labelled("report", "cronjob_start_delay_seconds", ("stage", "pod")),
        Some(seconds(&pod["status"]["startTime"]) - tick)
    );
    let series = scrape
        .0
        .iter()
        .filter(|sample| sample.label("cronjob") == "report");
    assert!(series.count() <= 32);
}

#[test]
fn forbid_drops_one_tick_and_delays_the_next() {
    let namespace = Plane::shared().namespace("forbid");
    let exporter = namespace.exporter(&[]);
    let spec = json!({"concurrencyPolicy": "Forbid"});
    let mut witness = Witness::create(&namespace, &cronjob("slow", &[Play::Succeed(150)], spec));

    witness.agreement(&exporter, 240, |real| {
        real.already_active && real.missed == 0
    });
    let scrape = witness.agreement(&exporter, 240, |real| {
        real.already_active && real.missed > 0
    });
    assert_eq!(
        scrape.problems("slow"),
        ["blocked/job_already_active", "missed/job_already_active"]
    );
    let event = ("reason", "JobAlreadyActive");
    assert!(
        scrape
            .labelled("slow", "cronjob_last_event_timestamp_seconds", event)
            .is_some()
    );

    let scrape = witness.agreement(&exporter, 240, |real| {
        real.started >= 2 && real.lateness == 0
    });
    assert_eq!(
        missed(&scrape, "slow", "job_already_active"),
        scrape.of("slow", "cronjob_schedules_missed_total")
    );
    assert_eq!(scrape.of("slow", "cronjob_healthy"), Some(1));
}

#[test]
fn forbid_with_a_deadline_drops_every_tick_it_holds_back() {
    let namespace = Plane::shared().namespace("forbid-deadline");
    let exporter = namespace.exporter(&[]);
    let spec = json!({"concurrencyPolicy": "Forbid", "startingDeadlineSeconds": 20});
    let mut witness = Witness::create(&namespace, &cronjob("slow", &[Play::Succeed(150)], spec));

    witness.agreement(&exporter, 300, |real| {
        real.already_active && real.missed > 0
    });
    let scrape = witness.agreement(&exporter, 240, |real| {
        real.started >= 2 && real.lateness == 0
    });
    assert_eq!(missed(&scrape, "slow", "job_already_active"), Some(2));
    assert_eq!(scrape.of("slow", "cronjob_healthy"), Some(1));
}

#[test]
fn replace_cuts_runs_short_and_misses_nothing() {
    let namespace = Plane::shared().namespace("replace");
    let exporter = namespace.exporter(&[]);
    let spec = json!({"concurrencyPolicy": "Replace"});
    let mut witness = Witness::create(&namespace, &cronjob("slow", &[Play::Succeed(150)], spec));

    let scrape = witness.agreement(&exporter, 300, |real| {
        real.cut_short >= 2 && real.active == 1
    });
    assert_eq!(
        scrape.labelled("slow", "cronjob_runs_total", ("result", "lost")),
        Some(0)
    );
    assert_eq!(scrape.of("slow", "cronjob_schedules_missed_total"), Some(0));
    assert_eq!(scrape.of("slow", "cronjob_pod_failures_total"), Some(0));
}

#[test]
fn a_paused_controller_is_late_then_misses_then_catches_up() {
    let plane = Plane::start(&Options::default());
    let namespace = plane.namespace("paused");
    let exporter = namespace.exporter(&["--grace=10s"]);
    let mut witness = Witness::create(
        &namespace,
        &cronjob("report", &[Play::Succeed(1)], json!({})),
    );
    witness.agreement(&exporter, 180, |real| {
        real.succeeded > 0 && real.active == 0
    });

    plane.controller().signal("STOP");
    let scrape = witness.agreement(&exporter, 150, |real| {
        real.lateness > 30 && real.missed == 0
    });
    assert_eq!(scrape.problems("report"), ["late/not_attempted"]);
    let scrape = witness.agreement(&exporter, 120, |real| real.missed > 0);
    assert_eq!(scrape.problems("report"), ["missed/not_attempted"]);

    plane.controller().signal("CONT");
    let scrape = witness.agreement(&exporter, 90, |real| {
        real.succeeded >= 2 && real.lateness == 0
    });
    assert_eq!(
        missed(&scrape, "report", "not_attempted"),
        scrape.of("report", "cronjob_schedules_missed_total")
    );
    assert_eq!(scrape.of("report", "cronjob_healthy"), Some(1));
}
