//! `lint` against the API server's dry run, and `upcoming` against what the controller then starts.

use serde_json::json;

use crate::harness::{
    Plane, Play, Ran, cronjob, has_condition, rfc3339, run, scratch_file, seconds, tick_of,
    wait_for, with_path,
};

const MANIFEST: &str = "apiVersion: batch/v1
kind: CronJob
metadata:
  name: it
spec:
  schedule: '@daily'
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: main, image: work}]
";

/// A line of the manifest, and what stands in its place or, with a `+`, after it.
const EDITS: &[(&str, &[&str])] = &[
    (
        "apiVersion: batch/v1",
        &[
            "apiVersion: batch/v1beta1",
            "apiVersion: batch/v2alpha1",
            "apiVersion: apps/v1",
            "apiVersion: v1",
            "",
        ],
    ),
    ("kind: CronJob", &["kind: Cronjob", "kind: 'CronJob '"]),
    (
        "name: it",
        &[
            "name: a.b-c",
            "name: A",
            "name: a_b",
            "name: a-",
            "name: a..b",
            "name: 7",
            "name: '7'",
            "name: no",
            "name: 0-5",
            "name: 1e3",
            "name: 2027-01-04",
            "namespace: lint",
            "name: aaaaaaaaaabbbbbbbbbbccccccccccddddddddddeeeeeeeeeeff",
            "name: aaaaaaaaaabbbbbbbbbbccccccccccddddddddddeeeeeeeeeefff",
            "generateName: aaaaaaaaaabbbbbbbbbbccccccccccddddddddddeeeeee-",
            "generateName: aaaaaaaaaabbbbbbbbbbccccccccccddddddddddeeeeeee-",
            "+annotations:",
            "+annotations: {a: }",
            "+annotations: {a: 1}",
            "+annotations: {a: on}",
            "+annotations: {a: !!str 1}",
            "+annotations: [a]",
            "+labels: {version: 1.2}",
            "+labels: {version: 1.2.3}",
        ],
    ),
    (
        "schedule: '@daily'",
        &[
            "",
            "schedule:",
            "schedule: ''",
            "schedule: 5",
            "schedule: [a]",
            "schedule: 0 0 * * 7",
            "schedule: 0 0 * * sun",
            "schedule: 0 0 0 * * ?",
            "schedule: 0 22-2 * * *",
            "schedule: 0 0 L * *",
            "schedule: '*/0 * * * *'",
            "schedule: '*/90 * * * *'",
            "schedule: '@reboot'",
            "schedule: '@Daily'",
            "schedule: '@every 1d'",
            "schedule: '@every 90m'",
            "schedule: TZ=UTC 0 0 * * *",
            "schedule: CRON_TZ=Mars 0 0 * * *",
            "schedule: 0 0 * * *-TZ",
            "schedule: |\n    0 0 * * *",
            "schedule: '@daily '",
            "schedule: '@daily '\n  timeZone: UTC",
            "schedule: 0 0 30 2 *",
            "schedule: bad\n  schedule: '@daily'",
            "+<<: {schedule: bad}",
            "<<: [{schedule: '@daily'}, {schedule: bad}]",
            "+timeZone: Europe/Berlin",
            "+timeZone: europe/berlin",
            "+timeZone: US/Pacific",
            "+timeZone: Etc/GMT+5",
            "+timeZone: CEST",
            "+timeZone: UTC+1",
            "+timeZone: Local",
            "+timeZone: ''",
            "+timeZone:",
            "+timeZone: 'UTC '",
            "+timezone: UTC",
            "+backoffLimit: 1",
            "+concurrencyPolicy: Forbid",
            "+concurrencyPolicy: forbid",
            "+concurrencyPolicy: ''",
            "+suspend: yes",
            "+suspend: 'true'",
            "+suspend: 0",
            "+startingDeadlineSeconds: 1",
            "+startingDeadlineSeconds: -1",
            "+startingDeadlineSeconds: '60'",
            "+startingDeadlineSeconds: 5m",
            "+startingDeadlineSeconds: 60.0",
            "+startingDeadlineSeconds: 60.5",
            "+startingDeadlineSeconds: 1_000",
            "+startingDeadlineSeconds: 0x10",
            "+startingDeadlineSeconds: 090",
            "+startingDeadlineSeconds: 99999999999999999999",
            "+failedJobsHistoryLimit: 0",
            "+failedJobsHistoryLimit: -1",
            "+successfulJobsHistoryLimit: 2147483648",
        ],
    ),
    (
        "template:",
        &[
            "activeDeadlineSeconds: -1\n      template:",
            "ttlSecondsAfterFinished: 0\n      template:",
        ],
    ),
    (
        "restartPolicy: Never",
        &["+activeDeadlineSeconds: 0", "+activeDeadlineSeconds: 1"],
    ),
];

#[test]
fn lint_finds_an_error_exactly_where_the_api_server_refuses() {
    let namespace = Plane::shared().namespace("lint");
    let mut wrong = Vec::new();
    for &(line, edits) in EDITS {
        let indent = MANIFEST
            .lines()
            .find_map(|it| it.strip_suffix(line))
            .unwrap();
        for edit in edits {
            let edited = edit
                .strip_prefix('+')
                .map_or(edit.to_string(), |more| format!("{line}\n{indent}{more}"));
            let file = scratch_file("lint.yaml", MANIFEST.replace(line, &edited));
            let mut dry_run = with_path("kubectl", &namespace.kubeconfig);
            let judged = Ran::of(
                dry_run
                    .args(["create", "-n", "lint", "--dry-run=server", "-f"])
                    .arg(&file),
            );
            let linted = run(&namespace.kubeconfig, &format!("lint {}", file.display()));
            if linted.code != judged.code
                || judged.code == 1 && !linted.out.contains("API server refuses it")
            {
                wrong.push(format!(
                    "{edit}\n{}{}{}",
                    judged.err, linted.out, linted.err
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn lint_reads_what_kubectl_helm_and_kustomize_print() {
    let namespace = Plane::shared().namespace("lint-output");
    namespace.create(&cronjob("parked", &[], json!({"schedule": "0 0 31 4 *"})));
    for (source, code, summary) in [
        (
            "kubectl get cronjobs -n lint-output -o yaml --show-managed-fields",
            1,
            "1 CronJob checked: 1 error",
        ),
        (
            "kubectl get cronjob parked -n lint-output -o json",
            1,
            "1 CronJob checked: 1 error",
        ),
        (
            "kubectl get --raw /apis/batch/v1/namespaces/lint-output/cronjobs",
            1,
            "1 CronJob checked: 1 error",
        ),
        (
            "helm template deploy/helm --set image.repository=exporter",
            0,
            "0 CronJobs checked: 0 errors",
        ),
        (
            "kustomize build deploy/kustomize",
            0,
            "0 CronJobs checked: 0 errors",
        ),
    ] {
        let line = format!("{source} | cronjob-exporter lint -");
        Ran::of(with_path("bash", &namespace.kubeconfig).args(["-o", "pipefail", "-c", &line]))
            .expect(code, &[summary]);
    }
}

#[test]
fn what_upcoming_lists_is_started_and_what_lint_calls_hopeless_is_not() {
    let namespace = Plane::shared().namespace("lint-upcoming");
    for (name, spec) in [
        ("often", json!({"timeZone": "Asia/Kolkata"})),
        ("paused", json!({"suspend": true})),
        ("no-time", json!({"startingDeadlineSeconds": 0})),
        (
            "wrapped",
            json!({"startingDeadlineSeconds": 9_999_999_999_i64}),
        ),
        (
            "period",
            json!({"schedule": "@every 20s", "startingDeadlineSeconds": 15}),
        ),
    ] {
        namespace.create(&cronjob(name, &[Play::Succeed(2)], spec));
    }
    let upcoming = |flags: &str| {
        let ran = run(
            &namespace.kubeconfig,
            &format!("upcoming -n lint-upcoming -o json {flags}"),
        );
        ran.expect(0, &["unable to start: 4"]).json()["items"].take()
    };
    let listed = upcoming("--from 30s --to 1m");
    assert_eq!(listed.as_array().unwrap().len(), 1, "{listed}");
    let tick = seconds(&listed[0]["tick"]);
    wait_for("the listed tick has run", 150, || {
        let jobs = namespace.jobs_of("often");
        jobs.into_iter()
            .find(|job| tick_of(job) == tick && has_condition(job, "Complete"))
    });
    assert_eq!(
        namespace.list("jobs").len(),
        namespace.jobs_of("often").len()
    );
    let later = upcoming(&format!("--from {} --to 1m", rfc3339(tick + 3600)));
    assert!(seconds(&later[0]["expectedEnd"]) >= tick + 3602, "{later}");
}
