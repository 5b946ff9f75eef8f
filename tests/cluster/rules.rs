//! The shipped rules under promtool, and the example of routing under amtool.

use std::fs;
use std::process::Command;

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

#[test]
fn the_example_routes_by_team_and_severity() {
    for (labels, receiver) in [
        ("severity=critical label_team=pay", "pay-pager"),
        ("severity=warning label_team=pay", "pay-chat"),
        ("severity=info label_team=pay", "nobody"),
        ("severity=critical label_team=other", "platform-pager"),
        ("severity=critical", "platform-pager"),
        ("severity=warning", "platform-chat"),
    ] {
        succeeds(
            Command::new("amtool")
                .args([
                    "config",
                    "routes",
                    "test",
                    "--config.file=alerts/alertmanager.yaml",
                ])
                .arg(format!("--verify.receivers={receiver}"))
                .args(labels.split(' ')),
        );
    }
}
