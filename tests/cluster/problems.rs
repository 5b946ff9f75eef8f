//! Broken CronJobs get the right problem and reason, and the same again after an exporter restart.

use serde_json::{Value, json};

use crate::harness::{
    Exporter, Namespace, Plane, Play, Scrape, Witness, cronjob, eventually, hourly_at, tick_soon,
};

pub const SHORT_GRACES: &[&str] = &["--grace=20s", "--pod-start-grace=10s"];

#[track_caller]
pub fn expect(exporter: &Exporter, cronjob: &str, problems: &[&str]) -> Scrape {
    let healthy = Some(problems.is_empty().into());
    exporter.scrape_when(&format!("{cronjob} has {problems:?}"), 260, |scrape| {
        scrape.problems(cronjob) == problems && scrape.of(cronjob, "cronjob_healthy") == healthy
    })
}

/// A new exporter has the problems from its first scrape, and counts nothing that came before it.
#[track_caller]
pub fn expect_after_restart(namespace: &Namespace, cronjob: &str, problems: &[&str]) {
    let scrape = namespace.exporter(SHORT_GRACES).scrape();
    assert_eq!(scrape.problems(cronjob), problems);
    assert_eq!(scrape.of(cronjob, "cronjob_runs_total"), Some(0));
}

pub fn mend(namespace: &Namespace, name: &str) {
    let template = cronjob(name, &[Play::Succeed(1)], json!({}))["spec"]["jobTemplate"].take();
    namespace.patch(
        "cronjobs",
        name,
        &json!({"spec": {"jobTemplate": template}}),
    );
}

/// Its one run comes within 75 s.
pub fn one_run(name: &str, plays: &[Play], job_spec: Value) -> Value {
    let spec = json!({"schedule": hourly_at(tick_soon()), "jobTemplate": {"spec": job_spec}});
    cronjob(name, plays, spec)
}

#[test]
fn a_bad_image_blocks_until_its_job_is_deleted() {
    let namespace = Plane::shared().namespace("bad-image");
    let exporter = namespace.exporter(SHORT_GRACES);
    let spec = json!({"concurrencyPolicy": "Forbid"});
    namespace.create(&cronjob("sync", &[Play::ImagePullBackOff], spec));

    expect(&exporter, "sync", &["stuck/image_pull"]);
    mend(&namespace, "sync");
    expect(
        &exporter,
        "sync",
        &["blocked/job_already_active", "stuck/image_pull"],
    );
    let all = [
        "blocked/job_already_active",
        "missed/job_already_active",
        "stuck/image_pull",
    ];
    let scrape = expect(&exporter, "sync", &all);
    expect_after_restart(&namespace, "sync", &all);

    let blocking = scrape.select("cronjob_blocking_job", &[]);
    namespace.delete("jobs", blocking[0].label("job_name"));
    expect(&exporter, "sync", &[]);
    exporter.scrape_when("the deleted run is lost", 60, |scrape| {
        scrape.labelled("sync", "cronjob_runs_total", ("result", "lost")) == Some(1)
    });
}

#[test]
fn each_cause_has_its_own_reason() {
    let namespace = Plane::shared().namespace("causes");
    let exporter = namespace.exporter(SHORT_GRACES);
    let policy =
        json!({"rules": [{"action": "FailJob", "onExitCodes": {"operator": "In", "values": [1]}}]});
    let restarts = json!({"backoffLimit": 6, "template": {"spec": {"restartPolicy": "OnFailure"}}});
    let cases = [
        (
            "exit",
            Play::Fail(2),
            json!({}),
            "failing/backoff_limit_exceeded",
        ),
        ("oom", Play::OomKilled(2), json!({}), "failing/oom_killed"),
        ("evicted", Play::Evicted(2), json!({}), "failing/evicted"),
        (
            "deadline",
            Play::Hang,
            json!({"activeDeadlineSeconds": 30}),
            "failing/deadline_exceeded",
        ),
        (
            "policy",
            Play::Fail(2),
            json!({"podFailurePolicy": policy}),
            "failing/pod_failure_policy",
        ),
        ("config", Play::ConfigError, json!({}), "stuck/config_error"),
        ("crash", Play::CrashLoop, restarts, "stuck/crash_loop"),
        (
            "no-node",
            Play::Unschedulable,
            json!({}),
            "stuck/unschedulable",
        ),
    ];
    for (name, play, job_spec, _) in &cases {
        namespace.create(&one_run(name, &[*play], job_spec.clone()));
    }
    for (name, _, _, problem) in cases {
        expect(&exporter, name, &[problem]);
        expect_after_restart(&namespace, name, &[problem]);
    }
}

#[test]
fn a_quota_on_jobs_is_late_then_missed() {
    let namespace = Plane::shared().namespace("job-quota");
    namespace.limit(&json!({"count/jobs.batch": 0}));
    let exporter = namespace.exporter(SHORT_GRACES);
    let mut witness = Witness::create(&namespace, &cronjob("sync", &[Play::Succeed(1)], json!({})));

    expect(&exporter, "sync", &["late/create_failed"]);
    expect(&exporter, "sync", &["missed/create_failed"]);
    expect_after_restart(&namespace, "sync", &["missed/create_failed"]);

    namespace.delete("resourcequotas", "quota");
    // Any change ends the controller's backoff, which is over a minute by now.
    namespace.patch(
        "cronjobs",
        "sync",
        &json!({"metadata": {"labels": {"nudged": "yes"}}}),
    );
    let scrape = witness.agreement(&exporter, 150, |real| real.succeeded > 0);
    let misses = "cronjob_schedules_missed_total";
    assert_eq!(
        scrape.labelled("sync", misses, ("reason", "create_failed")),
        scrape.of("sync", misses)
    );
    expect(&exporter, "sync", &[]);
}

#[test]
fn a_quota_on_pods_is_stuck_and_no_miss() {
    let namespace = Plane::shared().namespace("pod-quota");
    namespace.limit(&json!({"pods": 0}));
    let exporter = namespace.exporter(SHORT_GRACES);
    namespace.create(&one_run("sync", &[Play::Succeed(1)], json!({})));

    expect(&exporter, "sync", &["stuck/pod_create_failed"]);
    expect_after_restart(&namespace, "sync", &["stuck/pod_create_failed"]);

    namespace.delete("resourcequotas", "quota");
    let scrape = expect(&exporter, "sync", &[]);
    assert_eq!(scrape.of("sync", "cronjob_schedules_missed_total"), Some(0));
}

#[test]
fn a_failure_outlives_its_job_under_ttl_zero() {
    let namespace = Plane::shared().namespace("ttl-zero");
    let exporter = namespace.exporter(SHORT_GRACES);
    namespace.create(&one_run(
        "sync",
        &[Play::Fail(2)],
        json!({"ttlSecondsAfterFinished": 0}),
    ));

    expect(&exporter, "sync", &["failing/backoff_limit_exceeded"]);
    eventually("no trace of the Job is left", 60, || {
        namespace.jobs_of("sync").is_empty()
            && namespace.get("cronjobs", "sync")["status"]["active"].is_null()
    });
    let scrape = exporter.scrape();
    assert_eq!(scrape.problems("sync"), ["failing/backoff_limit_exceeded"]);
    assert_eq!(
        scrape.labelled("sync", "cronjob_runs_total", ("result", "failed")),
        Some(1)
    );
    expect_after_restart(&namespace, "sync", &["failing/unknown"]);
}

#[test]
fn a_manual_success_repairs_a_failure() {
    let plane = Plane::shared();
    let namespace = plane.namespace("repair");
    let exporter = namespace.exporter(SHORT_GRACES);
    namespace.create(&one_run("sync", &[Play::Fail(2)], json!({})));
    let failing = expect(&exporter, "sync", &["failing/backoff_limit_exceeded"]);

    mend(&namespace, "sync");
    plane.kubectl(&[
        "-n",
        "repair",
        "create",
        "job",
        "by-hand",
        "--from=cronjob/sync",
    ]);
    let repaired = expect(&exporter, "sync", &[]);
    assert_eq!(repaired.of("sync", "cronjob_runs_total"), Some(2));
    for unchanged in [
        "cronjob_schedules_started_total",
        "cronjob_start_delay_seconds",
    ] {
        assert_eq!(
            repaired.of("sync", unchanged),
            failing.of("sync", unchanged)
        );
    }
    expect_after_restart(&namespace, "sync", &[]);
}

#[test]
fn a_recreated_cronjob_stays_failing() {
    let namespace = Plane::shared().namespace("recreated");
    let exporter = namespace.exporter(SHORT_GRACES);
    let object = one_run("sync", &[Play::Fail(2)], json!({}));
    namespace.create(&object);
    expect(&exporter, "sync", &["failing/backoff_limit_exceeded"]);

    namespace.delete("cronjobs", "sync");
    exporter.scrape_when("its series are gone", 60, |scrape| {
        scrape
            .0
            .iter()
            .all(|sample| sample.label("cronjob").is_empty())
    });
    namespace.create(&object);
    expect(&exporter, "sync", &["failing/backoff_limit_exceeded"]);
}
