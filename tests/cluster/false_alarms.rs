//! What looks wrong and is not raises no problem, in any scrape.

use jiff::Timestamp;
use serde_json::json;

use crate::harness::{
    Exporter, Options, Plane, Play, Scrape, created, cronjob, hourly_at, minute_after, now,
    tick_of, tick_soon,
};

const GRACE: &[&str] = &["--grace=20s"];
/// After a tick, when the grace and the watermark's lag have both passed.
const WOULD_BE_LATE: i64 = 40;

#[track_caller]
fn quiet_until(exporter: &Exporter, what: &str, done: impl Fn(&Scrape) -> bool) -> Scrape {
    exporter.scrape_when(what, 240, |scrape| {
        scrape.assert_quiet();
        done(scrape)
    })
}

#[track_caller]
fn quiet_until_successes(exporter: &Exporter, cronjob: &str, count: i64) -> Scrape {
    quiet_until(exporter, "the run succeeds", |scrape| {
        scrape.labelled(cronjob, "cronjob_runs_total", ("result", "succeeded")) == Some(count)
    })
}

#[test]
fn a_retry_that_succeeds_is_a_success() {
    let namespace = Plane::shared().namespace("retry");
    // Shorter than the Job controller's 10 s between attempts, which is not being stuck.
    let exporter = namespace.exporter(&["--pod-start-grace=8s"]);
    let spec =
        json!({"schedule": hourly_at(tick_soon()), "jobTemplate": {"spec": {"backoffLimit": 1}}});
    namespace.create(&cronjob("sync", &[Play::Fail(2), Play::Succeed(2)], spec));

    let scrape = quiet_until_successes(&exporter, "sync", 1);
    assert_eq!(scrape.of("sync", "cronjob_runs_total"), Some(1));
    assert_eq!(scrape.of("sync", "cronjob_pod_failures_total"), Some(1));
}

#[test]
fn a_success_counts_though_no_job_is_kept() {
    let namespace = Plane::shared().namespace("no-history");
    let exporter = namespace.exporter(&[]);
    let spec = json!({"successfulJobsHistoryLimit": 0});
    namespace.create(&cronjob("sync", &[Play::Succeed(2)], spec));

    let scrape = quiet_until_successes(&exporter, "sync", 2);
    assert_eq!(scrape.of("sync", "cronjob_runs_total"), Some(2));
    let restarted = namespace.exporter(&[]);
    quiet_until_successes(&restarted, "sync", 1);
}

#[test]
fn suspended_ticks_are_not_missed_and_the_catch_up_is_not_late() {
    let namespace = Plane::shared().namespace("suspend");
    let exporter = namespace.exporter(GRACE);
    namespace.create(&cronjob("sync", &[Play::Succeed(1)], json!({})));
    quiet_until_successes(&exporter, "sync", 1);

    namespace.patch("cronjobs", "sync", &json!({"spec": {"suspend": true}}));
    let resume = minute_after(now()) + 60 + WOULD_BE_LATE;
    let scrape = quiet_until(&exporter, "two ticks pass", |_| now() >= resume);
    assert_eq!(scrape.of("sync", "cronjob_suspended"), Some(1));
    namespace.patch("cronjobs", "sync", &json!({"spec": {"suspend": false}}));

    let scrape = quiet_until(&exporter, "two runs follow", |scrape| {
        scrape.value("cronjob_exporter_start_delay_seconds_count", &[]) == Some(3.0)
    });
    let jobs = namespace.jobs_of("sync");
    let start_lines = [tick_of(&jobs[0]), resume, tick_of(&jobs[2]).max(resume)];
    let delays: i64 = jobs
        .iter()
        .zip(start_lines)
        .map(|(job, line)| created(job) - line)
        .sum();
    assert!(
        scrape
            .value("cronjob_exporter_start_delay_seconds_sum", &[])
            .unwrap()
            <= delays as f64
    );
    let passed_over = (tick_of(&jobs[1]) - tick_of(&jobs[0])) / 60 - 1;
    assert_eq!(
        scrape.of("sync", "cronjob_schedules_suspended_total"),
        Some(passed_over)
    );
    namespace.exporter(GRACE).scrape().assert_quiet();
}

#[test]
fn a_past_tick_of_an_edited_schedule_is_not_late() {
    let namespace = Plane::shared().namespace("edit");
    let exporter = namespace.exporter(GRACE);
    let tick = tick_soon();
    let spec = json!({"schedule": hourly_at(tick + 1800)});
    namespace.create(&cronjob("sync", &[Play::Succeed(1)], spec));

    let edit = tick + WOULD_BE_LATE;
    quiet_until(&exporter, "the tick is past", |_| now() >= edit);
    namespace.patch(
        "cronjobs",
        "sync",
        &json!({"spec": {"schedule": hourly_at(tick)}}),
    );
    // The controller starts the past tick at its next sync, which the edit alone does not cause.
    quiet_until(&exporter, "the grace passes", |_| {
        now() >= edit + WOULD_BE_LATE
    });
    namespace.exporter(GRACE).scrape().assert_quiet();
    namespace.patch(
        "cronjobs",
        "sync",
        &json!({"metadata": {"labels": {"nudged": "yes"}}}),
    );

    let delay =
        |scrape: &Scrape| scrape.labelled("sync", "cronjob_start_delay_seconds", ("stage", "job"));
    let scrape = quiet_until(&exporter, "the run has a delay", |scrape| {
        delay(scrape).is_some()
    });
    let job = &namespace.jobs_of("sync")[0];
    assert_eq!(tick_of(job), tick);
    assert!(delay(&scrape) <= Some(created(job) - edit));
}

#[test]
fn a_controller_in_tokyo_is_recognised_by_its_runs() {
    let plane = Plane::start(&Options {
        controller_zone: Some("Asia/Tokyo"),
        ..Options::default()
    });
    let namespace = plane.namespace("tokyo");
    let exporter = namespace.exporter(GRACE);
    let daily_at = |tick: i64, zone: &str| {
        let local = Timestamp::from_second(tick).unwrap().in_tz(zone).unwrap();
        json!({"schedule": format!("{} {} * * *", local.minute(), local.hour())})
    };
    let tick = tick_soon();
    namespace.create(&cronjob(
        "runs",
        &[Play::Succeed(1)],
        daily_at(tick, "Asia/Tokyo"),
    ));
    // Due a minute later only in the eyes of an exporter that still assumes UTC.
    namespace.create(&cronjob(
        "waits",
        &[Play::Succeed(1)],
        daily_at(tick + 60, "UTC"),
    ));

    quiet_until_successes(&exporter, "runs", 1);
    let before = quiet_until(&exporter, "the tick in UTC passes", |_| {
        now() >= tick + 60 + WOULD_BE_LATE
    });
    assert!(namespace.jobs_of("waits").is_empty());
    for scrape in [before, namespace.exporter(GRACE).scrape()] {
        scrape.assert_quiet();
        let next = |name| scrape.of(name, "cronjob_next_schedule_timestamp_seconds");
        assert_eq!(next("runs"), Some(tick + 24 * 3600));
        assert_eq!(next("waits"), Some(tick + 60 + 15 * 3600));
        assert_eq!(
            scrape.labelled("runs", "cronjob_config_risk", ("risk", "zone_mismatch")),
            Some(1)
        );
    }
}
