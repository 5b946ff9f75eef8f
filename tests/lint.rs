//! `lint` as a user runs it. `tests/cluster/lint.rs` holds its errors to a real API server.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

const SAMPLE: &str = include_str!("data/lint.yaml");
const SAMPLE_FINDINGS: [&str; 3] = [
    "14:13 warning either_day",
    "17:5 warning no_active_deadline",
    "46:17 error never_fires",
];

struct Linted {
    code: i32,
    out: String,
    err: String,
}

/// Runs in a folder of `files`, with the first of them as standard input.
fn lint_files(files: &[(&str, &[u8])], arguments: &str) -> Linted {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_cronjob-exporter"));
    command
        .env_clear()
        .current_dir(&folder)
        .stdin(fs::File::open(folder.path().join(files[0].0)).unwrap());
    let output = command
        .arg("lint")
        .args(arguments.split(' '))
        .output()
        .unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Linted {
        code: output.status.code().unwrap(),
        out,
        err,
    }
}

fn lint(text: impl AsRef<[u8]>, arguments: &str) -> Linted {
    lint_files(&[("a.yaml", text.as_ref())], arguments)
}

impl Linted {
    /// These fields of each item of `-o json`.
    fn items(&self, fields: &[&str]) -> Vec<String> {
        let list: Value = serde_json::from_str(&self.out).unwrap();
        let text = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
        let line =
            |item: &Value| Vec::from_iter(fields.iter().map(|&it| text(&item[it]))).join(" ");
        list["items"].as_array().unwrap().iter().map(line).collect()
    }

    fn findings(&self) -> Vec<String> {
        let items = self.items(&["line", "column", "severity", "rule"]);
        items.iter().map(|it| it.replacen(' ', ":", 1)).collect()
    }
}

/// Has no finding but for what `spec` and `annotations` bring.
fn manifest(spec: Value, annotations: Value) -> String {
    let mut whole =
        json!({"schedule": "@daily", "jobTemplate": {"spec": {"activeDeadlineSeconds": 60}}});
    whole
        .as_object_mut()
        .unwrap()
        .extend(spec.as_object().unwrap().clone());
    let metadata = json!({"name": "it", "annotations": annotations});
    json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": metadata, "spec": whole})
        .to_string()
}

#[test]
fn a_finding_has_its_place_its_effect_its_ticks_and_its_remedy() {
    let linted = lint(SAMPLE, "a.yaml");
    let lines = Vec::from_iter(linted.out.lines());
    assert!(
        lines[0].starts_with("a.yaml:14:13: warning: either_day in shop/backup: It runs when"),
        "{lines:?}"
    );
    assert!(
        lines[1].starts_with("    Next ticks, in Asia/Tokyo: ")
            && lines[1].matches(" 04:00").count() == 4
    );
    assert!(lines[2].starts_with("    Put * in one"));
    assert_eq!(
        (linted.code, &*linted.err),
        (1, "3 CronJobs checked: 1 error, 2 warnings.\n")
    );
}

#[test]
fn a_file_reads_alike_however_it_was_saved() {
    let wide: Vec<u8> = format!("\u{feff}{SAMPLE}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let latin = [b"# caf\xe9", SAMPLE.as_bytes()].concat();
    for bytes in [
        SAMPLE.into(),
        SAMPLE.replace('\n', "\r\n").into(),
        format!("\u{feff}{SAMPLE}").into(),
        wide,
        latin,
    ] {
        assert_eq!(lint(bytes, "- -o json").findings(), SAMPLE_FINDINGS);
    }
}

#[test]
fn json_objects_may_follow_each_other() {
    let one = manifest(json!({"schedule": "* 3 * * *"}), json!({}));
    let (column, length) = (one.find("\"* 3").unwrap() + 1, one.len());
    let places = [(1, column), (2, column), (2, length + 1 + column)];
    assert_eq!(
        lint(format!("{one}\n{one} {one}\n"), "- -o json").findings(),
        places.map(|(line, column)| format!("{line}:{column} warning every_minute"))
    );
}

#[test]
fn each_rule_is_raised_where_it_holds_and_not_beside_it() {
    for (spec, expected) in [
        (json!({}), ""),
        (json!({"schedule": "0 0 * * 7"}), "error schedule"),
        (
            json!({"schedule": format!("{}0 * * * *", "0,".repeat(600))}),
            "error too_long",
        ),
        (json!({"schedule": "0 0 31 4 *"}), "error never_fires"),
        (
            json!({"schedule": "0 0 31 4 *", "suspend": true}),
            "warning never_fires",
        ),
        (json!({"schedule": "* * 31 2 *"}), "warning never_fires"),
        (json!({"schedule": "0 0 29 2 *"}), ""),
        (json!({"schedule": "* 3 * * 0"}), "warning every_minute"),
        (
            json!({"schedule": "*/90 * * * *"}),
            "warning step_too_large",
        ),
        (
            json!({"schedule": "30 2 * * *", "timeZone": "America/New_York"}),
            "warning dst_skip",
        ),
        (
            json!({"schedule": "30 1 * * *", "timeZone": "America/New_York"}),
            "warning dst_repeat",
        ),
        (json!({"startingDeadlineSeconds": 0}), "error nothing_runs"),
        (
            json!({"startingDeadlineSeconds": 9_999_999_999_i64}),
            "error nothing_runs",
        ),
        (
            json!({"startingDeadlineSeconds": 9}),
            "warning starting_deadline_too_short",
        ),
        (json!({"startingDeadlineSeconds": 10}), ""),
        (
            json!({"startingDeadlineSeconds": 600, "schedule": "@every 1h"}),
            "error nothing_runs",
        ),
        (
            json!({"startingDeadlineSeconds": 7200, "schedule": "@every 1h"}),
            "",
        ),
        (
            json!({"jobTemplate": {"spec": {"activeDeadlineSeconds": 0}}}),
            "error nothing_runs",
        ),
        (json!({"jobTemplate": {}}), "warning no_active_deadline"),
        (
            json!({"jobTemplate": {}, "concurrencyPolicy": "Replace"}),
            "",
        ),
        (
            json!({"schedule": "0 0 31 4 *", "concurrencyPolicy": 1}),
            "error bad_value,error never_fires",
        ),
        (
            json!({"schedule": "daily", "timeZone": "Mars"}),
            "error schedule,error time_zone",
        ),
    ] {
        let linted = lint(
            manifest(spec.clone(), json!({"cronjob-exporter/ignore": "true"})),
            "- -o json",
        );
        assert_eq!(
            linted.items(&["severity", "rule"]).join(","),
            expected,
            "{spec}"
        );
        assert_eq!(linted.code, i32::from(expected.contains("error")), "{spec}");
    }
}

#[test]
fn a_remedy_names_the_very_mistake() {
    for (spec, annotations, remedy) in [
        (
            json!({"schedule": "0 0 * * 7"}),
            json!({}),
            "day of the week: it takes *, or values from 0 to 6",
        ),
        (
            json!({"schedule": "0 0 0 * * ?"}),
            json!({}),
            "five fields, not 6",
        ),
        (json!({"schedule": "@every 1d"}), json!({}), "h, m and s"),
        (
            json!({"timeZone": "europe/berlin"}),
            json!({}),
            "Write it as Europe/Berlin",
        ),
        (
            json!({"timezone": "UTC"}),
            json!({}),
            "Write it as spec.timeZone",
        ),
        (
            json!({"activeDeadlineSeconds": 5}),
            json!({}),
            "spec.jobTemplate.spec.activeDeadlineSeconds",
        ),
        (
            json!({}),
            json!({"cronjob-exporter/grace": "soon"}),
            "give a duration",
        ),
        (
            json!({}),
            json!({"cronjob-exporter/ignore-risks": "dst"}),
            "give names of risks",
        ),
        (
            json!({}),
            json!({"cronjob-exporter/ignore": true}),
            "Put it in quotes",
        ),
    ] {
        let linted = lint(manifest(spec, annotations), "-");
        assert!(
            linted.code == 1 && linted.out.contains(remedy),
            "{}",
            linted.out
        );
    }
}

#[test]
fn a_warning_can_be_made_fatal_or_turned_off_and_an_error_cannot() {
    let warned = |annotations| manifest(json!({"schedule": "* 3 1 * 1"}), annotations);
    let plain = warned(json!({}));
    assert_eq!(lint(&plain, "-").code, 0);
    assert_eq!(lint(&plain, "- --strict --ignore-risks either_day").code, 1);
    assert_eq!(
        lint(&plain, "- --strict --ignore-risks Either-Day,every_minute").code,
        0
    );
    assert_eq!(lint(&plain, "- --ignore-risks schedule").code, 2);
    let annotated = warned(json!({"cronjob-exporter/ignore-risks": "every_minute, dst_skip"}));
    let both = lint(format!("{annotated}\n---\n{plain}"), "- -o json");
    assert_eq!(
        both.items(&["line", "rule"]),
        ["1 either_day", "3 every_minute", "3 either_day"]
    );
    assert_eq!(lint(SAMPLE, "- --ignore-risks never_fires").code, 1);
}

#[test]
fn a_folder_is_searched_for_cronjobs_and_the_rest_is_passed_over() {
    let bare = json!({"metadata": {"name": "it"}, "spec": {"schedule": "* 3 * * *", "concurrencyPolicy": "Replace", "jobTemplate": {}}});
    let raw_list =
        json!({"apiVersion": "batch/v1", "kind": "CronJobList", "items": [bare]}).to_string();
    let patch = b"apiVersion: batch/v1\nkind: CronJob\nmetadata: {name: .*}\nspec: {schedule: '*/90 * * * *'}";
    let files: &[(&str, &[u8])] = &[
        (".deploy/list.JSON", raw_list.as_bytes()),
        (".git/old.yaml", SAMPLE.as_bytes()),
        ("README.md", SAMPLE.as_bytes()),
        (
            "chart/values.yaml",
            b"kind: CronJob\nschedule: daily\nextra: [{kind: CronJob, apiVersion: batch/v1}]",
        ),
        (
            "chart/templates/service.yaml",
            b"kind: Service\nmetadata:\n  name: {{ .Release.Name }}",
        ),
        ("empty.yaml", b""),
        (
            "other.yml",
            b"apiVersion: batch.example.com/v1\nkind: CronJob\n--- !Ref [.inf]\n--- text",
        ),
        (
            "overlay/kustomization.yaml",
            b"patches:\n- path: ./patches/slow.yaml",
        ),
        ("overlay/patches/slow.yaml", patch),
        ("overlay/stray.yaml", patch),
        ("tsconfig.json", b"{ // comment\n \"a\": 1 }}"),
    ];
    assert_eq!(
        lint_files(files, ". -o json").items(&["file", "rule"]),
        [
            "./.deploy/list.JSON every_minute",
            "./overlay/patches/slow.yaml step_too_large",
            "./overlay/stray.yaml name",
            "./overlay/stray.yaml missing_field",
            "./overlay/stray.yaml step_too_large",
        ]
    );
}

#[test]
fn a_file_that_cannot_be_read_says_why_and_stops_no_other() {
    let laughs = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
    for (text, cause) in [
        (
            format!("{{{{- if .Values.on }}}}\n{SAMPLE}"),
            "bad.yaml:1:1: error: template: This is a template",
        ),
        (
            SAMPLE.replace("image: backup", "image: {{ .Values.image }}"),
            "bad.yaml:23:22: error: template",
        ),
        (
            SAMPLE.replace("0 4 1-7 * 1", "{{ .Values.schedule }}"),
            "Render it first",
        ),
        (SAMPLE.replace("Asia/Tokyo", "${ZONE}"), "Render it first"),
        (
            SAMPLE.replace("\"0 4 1-7 * 1\"", "*/5 * * * *"),
            "Put the schedule in quotes",
        ),
        (
            SAMPLE.replace("\"@daily\"", "@daily"),
            "Put the schedule in quotes",
        ),
        (SAMPLE.replace("hunter2", "*hunter2"), "bad.yaml:25:"),
        (
            SAMPLE.replace("hunter2", "\"hunter2"),
            "neither YAML nor JSON",
        ),
        (SAMPLE.replace("  summary", "\tsummary"), "JSON: tab"),
        ("a: &a [*a]".into(), "inside its own anchor"),
        ("[".repeat(100_000), "limit of 200 levels"),
        ("- ".repeat(201) + "a", "limit of 200 levels"),
        (
            format!("a0: &a0 lol\n{}", String::from_iter(laughs)),
            "aliases expand it past the limit",
        ),
    ] {
        let files = [
            ("bad.yaml", text.as_bytes()),
            ("good.yaml", SAMPLE.as_bytes()),
        ];
        let Linted { code, out, err } = lint_files(&files, "bad.yaml absent.yaml good.yaml");
        assert!(
            code == 2 && err.contains(cause) && err.contains("absent.yaml:1:1"),
            "{cause}: {err}"
        );
        assert!(
            out.contains("good.yaml:46:17") && !(out + &err).contains("hunter2"),
            "{cause}"
        );
    }
}

#[test]
fn a_file_over_the_limit_is_refused() {
    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len(1 << 30).unwrap();
    let linted = lint("", huge.path().to_str().unwrap());
    assert!(
        linted.code == 2 && linted.err.contains("limit of 256 MiB"),
        "{}",
        linted.err
    );
}

#[test]
fn text_from_a_file_stays_text() {
    let hostile = "%0A\u{1b}[2J\u{202e}\n::error::forged,x";
    let text = manifest(json!({"timeZone": hostile}), json!({}))
        .replace("\"it\"", &json!(hostile).to_string());
    let files = [("a,b:c\n.yaml", text.as_bytes())];
    for arguments in [".", ". -o json", ". -o github"] {
        let out = lint_files(&files, arguments).out;
        assert!(
            out.contains("forged")
                && !out.contains(['\u{1b}', '\u{202e}'])
                && !out.contains("\n::error::"),
            "{out}"
        );
    }
    let out = lint_files(&files, ". -o github").out;
    assert_eq!(out.lines().count(), 2);
    let properties = out.split("::").nth(1).unwrap();
    assert!(
        properties.starts_with("error file=a%2Cb%3Ac .yaml,line=1,col="),
        "{out}"
    );
    assert!(
        properties.ends_with(",title=name in %250A[2J %3A%3Aerror%3A%3Aforged%2Cx"),
        "{out}"
    );
}
