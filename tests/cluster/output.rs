//! What the exporter writes while it watches real runs.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::harness::{Exporter, Fault, Plane, Play, cronjob, scratch_file};
use crate::rules::succeeds;

#[test]
fn promtool_accepts_a_live_scrape() {
    let namespace = Plane::shared().namespace("promtool");
    let exporter = namespace.exporter(&["--pod-start-grace=5s"]);
    for (name, play) in [
        ("good", Play::Succeed(1)),
        ("bad", Play::Fail(1)),
        ("stuck", Play::ConfigError),
    ] {
        namespace.create(&cronjob(
            name,
            &[play],
            json!({"concurrencyPolicy": "Forbid"}),
        ));
    }
    exporter.scrape_when("the rare series exist too", 240, |scrape| {
        [
            "cronjob_blocking_job",
            "cronjob_last_event_timestamp_seconds",
            "cronjob_problem",
        ]
        .iter()
        .all(|metric| scrape.of("stuck", metric).is_some())
    });

    assert_promtool_accepts(scratch_file("scrape", exporter.get("/metrics").1));
}

#[test]
fn promtool_accepts_the_golden_scrape() {
    assert_promtool_accepts("tests/data/scrape.prom");
}

#[track_caller]
fn assert_promtool_accepts(scrape: impl AsRef<Path>) {
    let scrape = File::open(scrape).unwrap();
    succeeds(
        Command::new("promtool")
            .args(["check", "metrics"])
            .stdin(scrape),
    );
}

#[test]
fn no_environment_or_token_reaches_a_log_or_a_view() {
    const SECRET: &str = "hunter2-in-the-environment";
    let plane = Plane::shared();
    let namespace = plane.namespace("secrets");
    let container =
        json!({"name": "main", "image": "work", "env": [{"name": "PASSWORD", "value": SECRET}]});
    let template = json!({"spec": {"containers": [container]}});
    for (name, deadline) in [("sound", 600), ("garbled", 424242)] {
        let job = json!({"activeDeadlineSeconds": deadline, "template": template});
        let spec = json!({"startingDeadlineSeconds": deadline, "jobTemplate": {"spec": job}});
        namespace.create(&cronjob(name, &[Play::Fail(1)], spec));
    }
    // An object that fails to decode is the one most likely to be logged whole.
    let (proxy, mut garbled) = plane.proxied_exporter();
    proxy.stage(Fault::Rewrite("Seconds\":424242", "Seconds\":[]"));
    let flags = ["--namespaces=secrets", "--log.level=debug"];
    let exporters = [
        Exporter::spawn(garbled.args(flags)),
        Exporter::start(
            &plane.kubeconfig,
            &[&flags[..], &["--log.format=json"]].concat(),
        ),
    ];

    for exporter in &exporters {
        exporter.scrape_when("a run has failed", 180, |scrape| {
            scrape.of("sound", "cronjob_consecutive_failures") > Some(0)
        });
        let log = exporter.log();
        assert!(log.contains("DEBUG"));
        for text in [log, exporter.get("/metrics").1, exporter.get("/").1] {
            assert!(
                !text.contains(SECRET) && !text.contains(&plane.api.token),
                "{text}"
            );
        }
    }
    for line in exporters[1].log().lines() {
        assert!(
            serde_json::from_str::<serde_json::Value>(line).is_ok(),
            "{line}"
        );
    }
}
