//! The rules, runbooks and dashboards use the names that the exporter really has.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use cronjob_exporter::core::attention::AlertKind;
use cronjob_exporter::core::reasons::{
    FailReason, InvalidReason, MissReason, RunResult, StaleReason, StuckReason,
};
use cronjob_exporter::core::verdict::Cause;
use cronjob_exporter::views::metrics::catalogue::METRICS;
use cronjob_exporter::views::runbooks;
use cronjob_exporter::views::words::incidents::alert_name;
use serde_json::Value;
use strum::{VariantArray, VariantNames};

fn read(path: &str) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{path}: {error}"))
}

fn files_in(folder: &str) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().path())
}

/// The files that hold queries or name metrics, with JSON's quotes unescaped.
fn sources() -> Vec<(String, String)> {
    let single = ["alerts/rules.yaml", "docs/alerts.md", "docs/dashboards.md"].map(PathBuf::from);
    let paths = files_in("alerts/runbooks").chain(files_in("dashboards"));
    let paths = paths.chain(single).map(|path| path.display().to_string());
    paths
        .map(|path| (read(&path).replace("\\\"", "\""), path))
        .collect()
}

fn rules() -> Vec<Value> {
    let mut file: Value = serde_saphyr::from_str(&read("alerts/rules.yaml")).unwrap();
    serde_json::from_value(file["groups"][0]["rules"].take()).unwrap()
}

fn names_of(kind: &str) -> BTreeSet<String> {
    let name = |rule: &Value| rule[kind].as_str().map(str::to_owned);
    rules().iter().filter_map(name).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_ascii_alphanumeric() || c == '_' || c == ':'))
        .map(|word| word.trim_end_matches(':'))
}

fn values<T: VariantArray + Copy + Into<&'static str>>() -> Vec<&'static str> {
    T::VARIANTS.iter().map(|&value| value.into()).collect()
}

fn reasons_of(problem: &str) -> Vec<&'static str> {
    match problem {
        "deleted" => vec![Cause::Deleted.reason()],
        "invalid" => values::<InvalidReason>(),
        "stuck" => values::<StuckReason>(),
        "blocked" => vec![Cause::Blocked.reason()],
        "missed" | "late" => values::<MissReason>(),
        "failing" => {
            let own = FailReason::VARIANTS.iter().filter(|&&name| name != "stuck");
            // A queue stops the deadline's clock, and a run that works is `deadline_exceeded`.
            let held_up = values::<StuckReason>()
                .into_iter()
                .filter(|name| !["job_suspended", "overrunning"].contains(name));
            own.copied().chain(held_up).collect()
        }
        "stale" => values::<StaleReason>(),
        _ => panic!("{problem} is not a problem"),
    }
}

#[test]
fn every_metric_is_in_the_catalogue_or_recorded() {
    let recorded = names_of("record");
    let is_metric = |word: &&str| {
        let prefixes = ["cronjob_", "cronjob:", "cluster:cronjob"];
        prefixes.iter().any(|prefix| word.starts_with(prefix))
    };
    for (text, path) in sources() {
        for word in words(&text).filter(is_metric) {
            let exported = METRICS.iter().any(|metric| metric.name == word);
            assert!(exported || recorded.contains(word), "{path}: {word}");
        }
    }
}

#[test]
fn every_selector_names_labels_and_values_that_exist() {
    let problems = Cause::VARIANTS.to_vec();
    let reasons: Vec<&str> = problems.iter().flat_map(|p| reasons_of(p)).collect();
    let results = values::<RunResult>();
    let mut checked = 0;
    for (text, path) in sources() {
        for metric in METRICS {
            let opening = format!("{}{{", metric.name);
            let selectors = text.split(&opening).skip(1);
            let matchers = selectors.flat_map(|rest| rest.split('}').next().unwrap().split(", "));
            for (label, value) in matchers.filter_map(|matcher| matcher.split_once('=')) {
                let label = label.trim_end_matches('!');
                let known = match label {
                    "cluster" => continue,
                    "namespace" | "cronjob" if metric.is_per_cronjob() => continue,
                    _ if !metric.labels.contains(&label) => panic!("{path}: {opening}{label}"),
                    "problem" => &problems,
                    "reason" => &reasons,
                    "result" => &results,
                    _ => continue,
                };
                for value in words(value).filter(|word| !word.is_empty()) {
                    assert!(known.contains(&value), "{path}: {label}={value}");
                    checked += 1;
                }
            }
        }
    }
    assert!(checked > 0);
}

#[test]
fn every_alert_has_a_runbook_and_every_runbook_an_alert() {
    let stem = |path: PathBuf| path.file_stem().unwrap().display().to_string();
    let runbooks: BTreeSet<String> = files_in("alerts/runbooks").map(stem).collect();
    assert_eq!(runbooks, names_of("alert"));

    for rule in rules().iter().filter(|rule| rule["alert"].is_string()) {
        let field = |pointer| rule.pointer(pointer).and_then(Value::as_str).unwrap();
        let path = format!("alerts/runbooks/{}.md", field("/alert"));
        assert_eq!(field("/annotations/runbook_url"), path);
        let runbook = read(&path);
        let headings = runbook.lines().filter_map(|line| line.strip_prefix("## "));
        let expected = ["Meaning", "Impact", "Diagnosis", "Mitigation"];
        assert!(headings.eq(expected), "{path}");

        assert!(
            read("docs/alerts.md").contains(&format!("(../{path})")),
            "{path}"
        );
        let page = runbooks::render(&format!("/{path}")).expect(&path).text;
        assert!(
            page.contains("<h2>Mitigation</h2>") && !page.contains("|---"),
            "{path}"
        );
    }
}

#[test]
fn every_alert_of_the_core_has_a_rule_that_selects_it() {
    for &kind in AlertKind::VARIANTS {
        let name = alert_name(kind);
        let rule = rules()
            .into_iter()
            .find(|rule| rule["alert"] == name)
            .expect(&name);
        assert!(
            rule["expr"]
                .as_str()
                .unwrap()
                .contains(&format!("{{alertname=\"{name}\"}}"))
        );
    }
}

#[test]
fn every_problem_has_one_alert_whose_runbook_covers_each_reason() {
    for &problem in Cause::VARIANTS {
        let kinds = AlertKind::VARIANTS
            .iter()
            .filter(|it| it.problem() == Some(problem));
        let [&kind] = Vec::from_iter(kinds)[..] else {
            panic!("{problem}");
        };
        let runbook = read(&format!("alerts/runbooks/{}.md", alert_name(kind)));
        for reason in reasons_of(problem) {
            assert!(
                runbook.contains(&format!("`{reason}`")),
                "{problem}: {reason}"
            );
        }
    }
}

#[test]
fn the_chart_has_true_copies_and_no_symbolic_link() {
    let sources = files_in("dashboards").chain(["alerts/rules.yaml".into()]);
    for source in sources {
        let copy = PathBuf::from("deploy/helm/files").join(source.file_name().unwrap());
        assert!(!copy.is_symlink());
        assert!(
            fs::read(&copy).unwrap() == fs::read(source).unwrap(),
            "run scripts/update-deploy"
        );
    }
}

#[test]
fn every_reason_of_a_failure_can_be_read_back_from_the_saved_state() {
    for name in reasons_of("failing") {
        assert_eq!(FailReason::named(name).map(<&str>::from), Some(name));
    }
}
