//! `status`, `explain` and the kubectl plugin against the real control plane.

use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{
    Exporter, Namespace, Options, Plane, Play, Process, Ran, cronjob, eventually, has_condition,
    now, rfc3339, run, wait_for, with_path,
};
use crate::problems::one_run;

const HOSTILE: &str = "\u{1b}]0;title\u{7}\u{1b}[2J\u{9b}31m\u{202e}\r\nforged";

fn on_terminal(kubeconfig: &Path, line: &str) -> Command {
    let mut command = with_path("script", kubeconfig);
    command.args(["--quiet", "--return", "--command", line, "/dev/null"]);
    command
}

/// Holds `fine`, `never` and `paused`, whose verdicts do not depend on the time.
fn steady(name: &str) -> Namespace {
    let namespace = Plane::shared().namespace(name);
    let odd_schedule = format!("*-\u{1b}[2J\u{9b}\u{202e}{} * * * *", "W".repeat(999));
    let mut fine = cronjob(
        "fine",
        &[Play::Succeed(0)],
        json!({"schedule": "@every 1000h"}),
    );
    fine["metadata"]["labels"] = json!({"team": "a"});
    fine["metadata"]["annotations"] = json!({"cronjob-exporter/grace": HOSTILE});
    namespace.create(&fine);
    namespace.create(&cronjob("never", &[], json!({"schedule": "0 0 31 4 *"})));
    namespace.create(&cronjob(
        "paused",
        &[],
        json!({"schedule": odd_schedule, "suspend": true}),
    ));
    namespace
}

#[test]
fn status_and_explain_give_the_exporters_verdicts_with_evidence() {
    let namespace = Plane::shared().namespace("commands-causes");
    let forbid = json!({"concurrencyPolicy": "Forbid"});
    namespace.create(&cronjob("bad-image", &[Play::ImagePullBackOff], forbid));
    namespace.create(&cronjob("hungry", &[Play::OomKilled(1)], json!({})));
    namespace.create(&cronjob(
        "fine",
        &[Play::Succeed(1)],
        json!({"successfulJobsHistoryLimit": 0}),
    ));
    let exporter = namespace.exporter(&["--grace=15s", "--pod-start-grace=15s"]);
    let flags = "-n commands-causes --grace=15s --pod-start-grace=15s --context=test";
    let command = |line: &str| run(&namespace.kubeconfig, &format!("{flags} {line}"));
    let blocked = [
        "blocked/job_already_active",
        "missed/job_already_active",
        "stuck/image_pull",
    ];
    let scrape = exporter.scrape_when("a tick is missed", 260, |scrape| {
        scrape.problems("bad-image") == blocked
    });
    assert_eq!(scrape.problems("hungry"), ["failing/oom_killed"]);

    let items = command("status -o json").expect(1, &[]).json()["items"].take();
    assert_eq!(items.as_array().unwrap().len(), 3);
    for item in items.as_array().unwrap() {
        let label = |problem: &Value| {
            format!("{}/{}", problem["problem"], problem["reason"]).replace('"', "")
        };
        let mut problems: Vec<String> = item["problems"]
            .as_array()
            .unwrap()
            .iter()
            .map(label)
            .collect();
        problems.sort();
        assert_eq!(
            problems,
            scrape.problems(item["name"].as_str().unwrap()),
            "{item}"
        );
    }

    let job = namespace.jobs_of("bad-image")[0]["metadata"]["name"].take();
    let job = job.as_str().unwrap();
    namespace.create(&json!({
        "kind": "Event",
        "metadata": {"name": "hostile"},
        "involvedObject": {"apiVersion": "batch/v1", "kind": "Job", "name": job, "namespace": namespace.name},
        "type": "Warning",
        "reason": "Odd\u{1b}[2J",
        "message": format!("before{HOSTILE}"),
        "lastTimestamp": rfc3339(now()),
    }));
    let delete = format!("kubectl -n commands-causes --context=test delete job {job}");
    let evidence = [
        "Back-off pulling image",
        "JobAlreadyActive",
        "forged",
        "missed",
        &delete,
    ];
    command("explain bad-image").expect(1, &evidence);
    let story = command("explain bad-image -o json").expect(1, &[]).json();
    let mut messages = story["evidence"].as_array().unwrap().iter();
    assert!(messages.any(|told| told["message"] == format!("before{HOSTILE}")));
    let history = &story["history"];
    assert_eq!(
        (&history[0]["job"], &history[1]["fate"]),
        (&json!(job), &json!("missed"))
    );
    command("explain hungry").expect(
        1,
        &["OOMKilled", "exited with code 137", "BackoffLimitExceeded"],
    );
    wait_for("the run's Job is cleaned away", 90, || {
        let fine = command("explain fine").expect(0, &["keeps only 0 succeeded"]);
        fine.out
            .contains("it started, but its Job is gone")
            .then_some(())
    });

    let reference = std::fs::read_to_string("docs/page-and-commands.md").unwrap();
    for object in [
        &story,
        &story["problems"][0],
        &history[0],
        &story["evidence"][0],
        &story["settings"][0],
    ] {
        for field in object.as_object().unwrap().keys() {
            assert!(
                reference.contains(&format!("`{field}`")),
                "{field} is not documented"
            );
        }
    }

    // The printed commands work as they stand. Only a kubelet could give a log.
    namespace.patch("cronjobs", "hungry", &json!({"spec": {"jobTemplate": cronjob("", &[Play::Succeed(0)], json!({}))["spec"]["jobTemplate"]}}));
    let mut lines = story["commands"].as_array().unwrap().clone();
    lines.extend(
        command("explain hungry -o json").json()["commands"]
            .as_array()
            .unwrap()
            .clone(),
    );
    for line in lines
        .iter()
        .map(|line| line.as_str().unwrap())
        .filter(|line| !line.contains(" logs "))
    {
        let ran = Ran::of(with_path("sh", &namespace.kubeconfig).args(["-c", line]));
        assert_eq!(ran.code, 0, "{line}: {ran:?}");
    }
    eventually("a success mends it", 120, || {
        namespace
            .jobs_of("hungry")
            .iter()
            .any(|job| has_condition(job, "Complete"))
            && command("explain hungry").code == 0
    });
}

#[test]
fn status_is_a_table_in_kubectls_manner() {
    let namespace = steady("commands-table");
    let status = |flags: &str| run(&namespace.kubeconfig, &format!("status {flags}"));
    let table = status("-n commands-table")
        .expect(1, &["cronjob-exporter explain never -n commands-table"]);
    let words = |line: &str| {
        line.split_whitespace()
            .take(3)
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        table.out.lines().map(words).collect::<Vec<_>>(),
        [
            "NAME STATUS REASON",
            "never invalid never_fires",
            "fine healthy <none>",
            "paused suspended <none>"
        ]
    );
    assert!(
        table.out.lines().all(|line| line.chars().count() < 120),
        "{}",
        table.out
    );
    status("-n commands-table -owide").expect(
        1,
        &[
            "MESSAGE",
            "The scheduled date never comes.",
            "no_active_deadline",
        ],
    );
    assert!(table.out.contains("bad_annotation") && !table.out.contains("no_active_deadline"));
    status("-A").expect(1, &["NAMESPACE", "commands-table"]);
    assert_eq!(
        status("-n commands-table -l team=a")
            .expect(0, &["fine"])
            .out
            .lines()
            .count(),
        2
    );
    status("-n commands-table -l a=b&watch=true").expect(2, &["cannot select by -l"]);
    assert_eq!(
        status("-n nowhere")
            .expect(0, &["No resources found in nowhere namespace."])
            .out,
        ""
    );
    assert_eq!(
        status("-n nowhere -o json").expect(0, &[]).json(),
        json!({"items": []})
    );
    status("-n ../secrets").expect(2, &["is not a namespace"]);
    status("--context=other").expect(2, &["--context (test)"]);
}

#[test]
fn explain_reads_names_as_people_type_them() {
    let namespace = steady("commands-names");
    let explain = |line: &str| run(&namespace.kubeconfig, &format!("explain {line}"));
    for line in [
        "Never -n Commands-Names",
        "cronjob.batch/never -ncommands-names",
        "commands-names/never",
    ] {
        explain(line).expect(1, &["invalid (never_fires)", "edit cronjob never"]);
    }
    explain("paused -n commands-names").expect(0, &["suspended", "patch cronjob paused"]);
    explain("fine -n commands-names").expect(0, &["annotation is unknown or cannot be read"]);
    explain("fine-29981550 -n commands-names").expect(2, &["not found", "Did you mean fine?"]);
    explain(&format!("{HOSTILE} -n commands-names"))
        .expect(2, &["not found in namespace commands-names"]);
    explain("fine").expect(2, &["\"fine\" not found in namespace default"]);
    explain("fine -n nowhere").expect(2, &["namespaces \"nowhere\" not found"]);
    explain("commands-names/fine -n other").expect(2, &["another namespace"]);
}

#[test]
fn the_plugin_works_with_an_exec_credential_and_a_narrow_role() {
    let plane = Plane::shared();
    let namespace = steady("commands-plugin");
    let version = "client.authentication.k8s.io/v1";
    let token = namespace.reader("viewer", &["cronjobs", "jobs"]);
    let credential =
        json!({"apiVersion": version, "kind": "ExecCredential", "status": {"token": token}});
    let exec = json!({"apiVersion": version, "command": "echo", "args": [credential.to_string()], "interactiveMode": "Never"});
    let kubeconfig = plane.kubeconfig_for(&plane.api.url, &json!({"exec": exec}));
    let plugin = |line: &str| {
        Ran::of(
            with_path("kubectl", &kubeconfig)
                .arg("cronjob-health")
                .args(line.split_whitespace()),
        )
    };

    eventually("the Role is in force", 30, || {
        plugin("status -n commands-plugin").code == 1
    });
    plugin("-n commands-plugin status").expect(1, &["kubectl cronjob-health explain never"]);
    let explained = plugin("explain never -n commands-plugin --state=off")
        .expect(1, &["never_fires", "events or pods in namespace"]);
    assert_eq!(explained.err.lines().count(), 1, "{}", explained.err);
    let refused = plugin("status -A").expect(2, &["403", "choose a namespace with -n"]);
    assert!(refused.out.is_empty() && !refused.err.contains(&token));
    plugin("").expect(2, &["Usage: kubectl cronjob-health"]);
}

#[test]
fn only_a_terminal_gets_colour_and_a_closed_pipe_is_no_error() {
    let namespace = steady("commands-terminal");
    let line = "cronjob-exporter status -n commands-terminal";
    let coloured = Ran::of(&mut on_terminal(&namespace.kubeconfig, line));
    assert!(coloured.out.contains("\u{1b}[32mhealthy"), "{coloured:?}");
    let plain = Ran::of(on_terminal(&namespace.kubeconfig, line).env("NO_COLOR", "1"));
    assert!(
        plain.out.contains("healthy") && !plain.out.contains('\u{1b}'),
        "{plain:?}"
    );

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Exporter::command(&namespace.kubeconfig);
    command
        .args(line.split(' ').skip(1))
        .stderr(writer.try_clone().unwrap())
        .stdout(writer);
    assert_eq!(command.status().unwrap().code(), Some(1));
}

#[test]
fn a_slow_list_shows_progress_on_a_terminal() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", silent.local_addr().unwrap());
    let kubeconfig = Plane::shared().kubeconfig_for(&url, &json!({"token": "none"}));
    let mut process = Process::spawn(&mut on_terminal(&kubeconfig, "cronjob-exporter status"));
    eventually("progress shows", 30, || {
        process.log().contains("\rReading the cluster: 0 objects")
    });
    drop(silent);
    assert_eq!(process.wait_for_exit().code(), Some(2));
    assert!(
        process
            .log()
            .contains(" \rerror: cannot reach the API server"),
        "{:?}",
        process.log()
    );
}

#[test]
fn explain_finds_a_jobs_cronjob_and_tells_what_changed_without_a_secret() {
    let namespace = Plane::shared().namespace("commands-changes");
    let explain = |line: &str| {
        run(
            &namespace.kubeconfig,
            &format!("explain {line} -n commands-changes"),
        )
    };
    let version = |play: Play, image: &str, memory: &str| {
        let secret = format!("hunter2-{memory}");
        let container = json!({"name": "main", "image": image, "resources": {"limits": {"memory": memory}},
            "env": [{"name": "PASSWORD", "value": secret}], "command": [secret], "args": [secret]});
        one_run(
            "sync",
            &[play],
            json!({"template": {"spec": {"containers": [container]}}}),
        )
    };
    let mut first = version(Play::Succeed(0), "sync:1", "1Gi");
    first["spec"]["suspend"] = json!(true);
    namespace.create(&first);
    namespace.run_manually("sync", "by-hand");
    eventually("it has succeeded", 60, || {
        has_condition(&namespace.get("jobs", "by-hand"), "Complete")
    });
    let mut second = version(Play::OomKilled(1), "sync:2", "64Mi");
    second["spec"]["suspend"] = json!(false);
    namespace.patch("cronjobs", "sync", &second);
    eventually("a run fails", 150, || explain("sync").code == 1);

    let expected = [
        "sync:1 -> sync:2",
        "1Gi -> 64Mi",
        "containers[main].env",
        "logs job/sync-",
    ];
    let text = explain("job/by-hand").expect(1, &expected).out;
    let data = explain("Jobs.batch/by-hand -o json").expect(1, &[]);
    assert!(
        !text.contains("hunter2") && !data.out.contains("hunter2"),
        "{text}"
    );
    let changes = data.json()["changes"].take();
    let fields = changes["fields"].as_array().unwrap().iter();
    assert_eq!(
        Vec::from_iter(fields.map(|it| it["field"].as_str().unwrap())),
        [
            // The stand-in kubelet's play is one of these.
            "metadata.annotations",
            "containers[main].args",
            "containers[main].command",
            "containers[main].env",
            "containers[main].image",
            "containers[main].resources.limits.memory",
        ]
    );

    let failed = changes["toJob"].as_str().unwrap();
    namespace.delete("jobs", failed);
    explain(&format!("job/{failed}")).expect(1, &["commands-changes/sync"]);
    explain("job/sync,a=b").expect(2, &["jobs.batch \"sync,a=b\" not found"]);
    namespace.create(&json!({"kind": "Job", "metadata": {"name": "alone"}, "spec": first["spec"]["jobTemplate"]["spec"]}));
    explain("job/alone").expect(2, &["no CronJob owns the Job"]);
    let namesake = steady("jobs");
    run(&namesake.kubeconfig, "explain jobs/never").expect(1, &["never_fires"]);
}

#[test]
fn one_command_gives_up_forty_runs_that_have_piled_up() {
    let namespace = Plane::shared().namespace("commands-pile");
    namespace.create(&cronjob(
        "sync",
        &[Play::ConfigError],
        json!({"suspend": true}),
    ));
    for nth in 0..40 {
        namespace.run_manually("sync", &format!("sync-with-a-long-name-{nth}"));
    }
    let explain = || {
        run(
            &namespace.kubeconfig,
            "explain sync -n commands-pile --pod-start-grace=5s",
        )
    };
    eventually("all are stuck", 150, || {
        explain().out.contains("40 Jobs are stuck")
    });
    let text = explain()
        .expect(1, &["stuck,suspended", "Container main holds it up"])
        .out;
    let line = text
        .lines()
        .find(|line| line.contains("delete job"))
        .unwrap();
    Ran::of(with_path("sh", &namespace.kubeconfig).args(["-c", line])).expect(0, &[]);
    assert!(namespace.jobs_of("sync").is_empty());
}

#[test]
fn explain_finds_a_cronjob_beyond_the_neighbours_that_it_reads() {
    let plane = Plane::start(&Options {
        api_only: true,
        ..Options::default()
    });
    let namespace = plane.namespace("crowd");
    for nth in 0..=500 {
        namespace.create(&cronjob(
            &format!("task-{nth:03}"),
            &[],
            json!({"suspend": true}),
        ));
    }
    run(&plane.kubeconfig, "explain crowd/task-500").expect(0, &["suspended"]);
}

#[test]
fn status_leads_with_a_shared_cause_and_explain_names_the_source_of_a_setting() {
    let plane = Plane::shared();
    let namespace = plane.namespace("commands-shared");
    plane.kubectl(&[
        "annotate",
        "namespace",
        "commands-shared",
        "cronjob-exporter/pod-start-grace=5s",
    ]);
    for nth in 0..5 {
        let name = format!("task-{nth}");
        let mut object = cronjob(
            &name,
            &[Play::ConfigError],
            json!({"schedule": "@every 1000h"}),
        );
        object["metadata"]["labels"] = json!({"nth": nth.to_string()});
        namespace.create(&object);
        namespace.run_manually(&name, &name);
    }
    let command = |line: &str| run(&namespace.kubeconfig, &format!("{line} -n commands-shared"));
    eventually("the alerts' wait is over", 240, || {
        command("status").out.starts_with("Shared cause")
    });
    command("status").expect(1, &["cannot be set up: 5 of these CronJobs."]);
    let incidents = command("status -l nth=3 -o json").json()["incidents"].take();
    assert_eq!(incidents[0]["cronjobs"], json!(["commands-shared/task-3"]));
    let text = command("explain task-0 --grace=2m")
        .expect(1, &["stopped other CronJobs too"])
        .out;
    let words = Vec::from_iter(text.split_whitespace()).join(" ");
    assert!(
        words.contains("importance normal default grace 2m flag pod-start-grace 5s Namespace"),
        "{text}"
    );
}
