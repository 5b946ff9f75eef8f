//! The shipped rules under promtool, and the shipped routes and inhibit rules in a real Alertmanager.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Alertmanager, Api, eventually};

const WARNINGS: [&str; 6] = [
    "Invalid",
    "Late",
    "Blocked",
    "MissedSchedule",
    "Stuck",
    "Failing",
];

#[track_caller]
pub fn succeeds(command: &mut Command) {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?}\n{text}");
}

#[test]
fn the_files_pass_their_linters() {
    succeeds(Command::new("promtool").args([
        "check",
        "rules",
        "--lint-fatal",
        "alerts/rules.yaml",
    ]));
    succeeds(Command::new("amtool").args(["check-config", "alerts/alertmanager.yaml"]));
}

#[test]
fn the_rules_pass_their_scenarios() {
    let files = fs::read_dir("tests/rules").unwrap();
    let files = files.map(|entry| entry.unwrap().path());
    succeeds(Command::new("promtool").args(["test", "rules"]).args(files));
}

/// The labels of a shipped alert. `place` is `cluster/cronjob`, and either part may be empty.
fn alert(name: &str, place: &str) -> Value {
    let rules: Value = serde_saphyr::from_str(include_str!("../../alerts/rules.yaml")).unwrap();
    let name = format!("CronJob{name}");
    let mut rules = rules["groups"][0]["rules"].as_array().unwrap().iter();
    let mut labels = rules.find(|rule| rule["alert"] == name).unwrap()["labels"].clone();
    labels["alertname"] = name.into();
    let (cluster, cronjob) = place.split_once('/').unwrap();
    if !cluster.is_empty() {
        labels["cluster"] = cluster.into();
    }
    if !cronjob.is_empty() {
        labels["namespace"] = "shop".into();
        labels["cronjob"] = cronjob.into();
    }
    labels
}

/// Fires the alerts, and requires these notifications, as `receiver: alert place, alert place`.
#[track_caller]
fn assert_notifies(firing: &[(&str, &str)], expected: &[&str]) {
    let alertmanager = Alertmanager::start(include_str!("../../alerts/alertmanager.yaml"));
    let api = Api::new(format!("http://{}", alertmanager.address), String::new());
    let posted = |&(name, place)| json!({"labels": alert(name, place)});
    api.create("/api/v2/alerts", &firing.iter().map(posted).collect());
    let groups = |filter: &str| -> Vec<Value> {
        serde_json::from_value(api.get(&format!("/api/v2/alerts/groups?{filter}"))).unwrap()
    };
    let members = |group: &Value| group["alerts"].as_array().unwrap().clone();
    eventually("every alert is routed", 60, || {
        groups("").iter().flat_map(members).count() == firing.len()
    });

    let describe = |alert: &Value| {
        let label = |key: &str| alert["labels"][key].as_str().unwrap_or("");
        let name = label("alertname").trim_start_matches("CronJob");
        format!("{name} {}/{}", label("cluster"), label("cronjob"))
    };
    let notification = |group: &Value| {
        let mut alerts: Vec<String> = members(group).iter().map(describe).collect();
        alerts.sort();
        let receiver = group["receiver"]["name"].as_str().unwrap();
        format!("{receiver}: {}", alerts.join(", "))
    };
    eventually(&format!("the notifications are {expected:?}"), 30, || {
        let mut sent: Vec<String> = groups("inhibited=false").iter().map(notification).collect();
        sent.sort();
        println!("{sent:?}");
        sent == expected
    });
}

#[test]
fn one_cause_makes_one_warning() {
    assert_notifies(
        &[
            ("Stuck", "/bad-image"),
            ("Blocked", "/bad-image"),
            ("MissedSchedule", "/bad-image"),
            ("Blocked", "/slow"),
            ("MissedSchedule", "/slow"),
            ("Late", "/quota"),
            ("MissedSchedule", "/quota"),
            ("Failing", "/times-out"),
            ("Stuck", "/times-out"),
            ("Blocked", "/times-out"),
            ("MissedSchedule", "us/bad-image"),
        ],
        &[
            "cronjob-warning: Blocked /slow",
            "cronjob-warning: Failing /times-out",
            "cronjob-warning: Late /quota",
            "cronjob-warning: MissedSchedule us/bad-image",
            "cronjob-warning: Stuck /bad-image",
        ],
    );
}

#[test]
fn a_stalled_controller_makes_one_page_for_its_own_cluster() {
    for cluster in ["", "eu"] {
        let place = |cronjob: &str| format!("{cluster}/{cronjob}");
        assert_notifies(
            &[
                ("ControllerStalled", &place("")),
                ("Late", &place("a")),
                ("MissedSchedule", &place("b")),
                ("StaleSuccess", &place("b")),
                ("Blocked", &place("c")),
                ("Stuck", &place("d")),
                ("StaleSuccess", "us/b"),
            ],
            &[
                &format!("cronjob-critical: ControllerStalled {cluster}/"),
                "cronjob-critical: StaleSuccess us/b",
            ],
        );
    }
}

#[test]
fn no_warning_inhibits_a_critical() {
    let mut firing = Vec::from(WARNINGS.map(|name| (name, "/a")));
    firing.extend([
        ("Suspended", "/a"),
        ("StaleSuccess", "/a"),
        ("ExporterDown", "/"),
        ("ExporterBlind", "/"),
        ("ControllerStalled", "us/"),
    ]);
    firing.extend(WARNINGS.map(|name| (name, "us/a")));
    assert_notifies(
        &firing,
        &[
            "cronjob-critical: ControllerStalled us/",
            "cronjob-critical: ExporterBlind /",
            "cronjob-critical: ExporterDown /",
            "cronjob-critical: StaleSuccess /a",
            "cronjob-info: Suspended /a",
            "cronjob-warning: Failing /a, Invalid /a, Late /a",
            "cronjob-warning: Failing us/a, Invalid us/a",
        ],
    );
}
