//! The manifests on a real API server, and the exporter with no more than they give it.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::chart::{NAME, arguments_of, install, pod_of, read_yaml, run_installed, token_of};
use crate::harness::{
    Api, EXPORTER, Exporter, Namespace, Plane, Play, cronjob, eventually, now, run, scratch_dir,
};

/// The Pod passes, and the same Pod without its safeguards does not.
fn assert_restricted(namespace: &Namespace) {
    let path = format!("{}?dryRun=All", namespace.path("pods"));
    let mut pod = pod_of(namespace);
    namespace.api.create(&path, &pod);
    pod["spec"]["containers"][0]["securityContext"].take();
    let refusal = namespace
        .api
        .request("POST", &path, Some(&pod))
        .unwrap_err();
    assert!(
        refusal.contains(r#"violates PodSecurity \"restricted"#),
        "{refusal}"
    );
}

/// Each `verb resource` that the installed ServiceAccount has in `scope` beyond what every account has.
fn permissions(home: &Namespace, scope: &str) -> Vec<String> {
    let granted = |token: String| {
        let review = Api::new(home.api.url.clone(), token).create(
            "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews",
            &json!({"spec": {"namespace": scope}}),
        );
        let mut granted = BTreeSet::new();
        for rule in review["status"]["resourceRules"].as_array().unwrap() {
            let words =
                |key: &str| serde_json::from_value::<Vec<String>>(rule[key].clone()).unwrap();
            for verb in words("verbs") {
                granted.extend(
                    words("resources")
                        .iter()
                        .map(|resource| format!("{verb} {resource}")),
                );
            }
        }
        granted
    };
    let own = granted(token_of(home, &pod_of(home)));
    own.difference(&granted(home.token("default")))
        .cloned()
        .collect()
}

fn reading(resources: &[&str]) -> Vec<String> {
    let with_verb = |verb| {
        resources
            .iter()
            .map(move |resource| format!("{verb} {resource}"))
    };
    with_verb("list").chain(with_verb("watch")).collect()
}

fn wait_for_fresh_views(exporter: &Exporter, resources: &[&str]) {
    exporter.scrape_when("every view is fresh", 60, |scrape| {
        let fresh = |resource: &&str| {
            scrape.value("cronjob_exporter_view_fresh", &[("resource", resource)])
        };
        resources
            .iter()
            .all(|resource| fresh(resource) == Some(1.0))
    });
}

/// A root with the binary, its libraries and what the kubelet mounts for a ServiceAccount. Nothing else.
fn bare_root(token: &str) -> PathBuf {
    let root = scratch_dir();
    fs::set_permissions(&root, fs::Permissions::from_mode(0o755)).unwrap();
    let put = |path: &str, bytes: Vec<u8>| {
        let target = root.join(path.trim_start_matches('/'));
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::write(&target, bytes).unwrap();
        fs::set_permissions(target, fs::Permissions::from_mode(0o555)).unwrap();
    };
    // Another thread's fork could inherit a descriptor open for writing, and make the binary "busy".
    assert!(
        Command::new("cp")
            .arg(EXPORTER)
            .arg(root.join(NAME))
            .status()
            .unwrap()
            .success()
    );
    let libraries =
        String::from_utf8(Command::new("ldd").arg(EXPORTER).output().unwrap().stdout).unwrap();
    for library in libraries
        .split_whitespace()
        .filter(|word| word.starts_with('/'))
    {
        put(library, fs::read(library).unwrap());
    }
    let kubeconfig = read_yaml(Plane::shared().kubeconfig.to_str().unwrap());
    let authority = kubeconfig["clusters"][0]["cluster"]["certificate-authority"]
        .as_str()
        .unwrap();
    for (name, bytes) in [
        ("token", token.into()),
        ("namespace", NAME.into()),
        ("ca.crt", fs::read(authority).unwrap()),
    ] {
        put(
            &format!("/var/run/secrets/kubernetes.io/serviceaccount/{name}"),
            bytes,
        );
    }
    root
}

/// Runs the Pod as near to a container as is possible without an engine.
fn run_in(root: &Path, pod: &Value) -> Exporter {
    let user = &pod["spec"]["securityContext"]["runAsUser"];
    let is_root = fs::metadata(root).unwrap().uid() == 0;
    let identity = if is_root {
        ["--setuid", "--setgid"]
    } else {
        ["--map-user", "--map-group"]
    };
    let mut command = Command::new("unshare");
    command
        .env_clear()
        .env("KUBERNETES_SERVICE_HOST", "127.0.0.1");
    command.env(
        "KUBERNETES_SERVICE_PORT",
        Plane::shared().api.url.rsplit(':').next().unwrap(),
    );
    command
        .args(identity.map(|flag| format!("{flag}={user}")))
        .arg("--root")
        .arg(root);
    let exporter = Exporter::spawn(command.arg(format!("/{NAME}")).args(arguments_of(pod)));
    let process = fs::read_to_string(format!("/proc/{}/status", exporter.process.id())).unwrap();
    assert!(!process.contains("Uid:\t0\t"), "{process}");
    exporter.wait_until_ready();
    exporter
}

#[test]
fn the_plain_manifests_run_cluster_wide_without_root_or_zone_files() {
    let plane = Plane::shared();
    let elsewhere = plane.namespace("deploy-elsewhere");
    plane.kubectl(&["apply", "--warnings-as-errors", "-k", "deploy/kustomize"]);
    let home = Namespace {
        name: NAME.into(),
        api: plane.api.clone(),
        kubeconfig: plane.kubeconfig.clone(),
    };
    eventually("the default ServiceAccount exists", 60, || {
        let accounts = home.list("serviceaccounts");
        accounts
            .iter()
            .any(|account| account["metadata"]["name"] == "default")
    });
    assert_restricted(&home);
    let resources = ["cronjobs", "events", "jobs", "namespaces", "pods"];
    assert_eq!(permissions(&home, &elsewhere.name), reading(&resources));

    let spec = json!({"schedule": "0 9 * * *", "timeZone": "Asia/Singapore"});
    elsewhere.create(&cronjob("singapore", &[Play::Succeed(1)], spec));
    let pod = pod_of(&home);
    let exporter = run_in(&bare_root(&token_of(&home, &pod)), &pod);
    wait_for_fresh_views(&exporter, &resources);
    let next = exporter
        .scrape()
        .of("singapore", "cronjob_next_schedule_timestamp_seconds")
        .unwrap();
    assert_eq!(next % 86_400, 3600, "09:00 in Singapore is 01:00 UTC");
    assert!((next - now()).abs() <= 86_400);
    for probe in ["livenessProbe", "readinessProbe"] {
        let path = pod["spec"]["containers"][0][probe]["httpGet"]["path"]
            .as_str()
            .unwrap();
        assert_eq!(exporter.get(path).0, 200);
    }

    let is_saved =
        || home.get("configmaps", "cronjob-exporter-state")["binaryData"]["state"].is_string();
    eventually("the state is saved", 60, is_saved);
    drop(exporter);
    plane.kubectl(&["apply", "-k", "deploy/kustomize"]);
    assert!(is_saved());
    assert_eq!(
        run(&plane.kubeconfig, "report singapore -n deploy-elsewhere")
            .expect(0, &["singapore"])
            .err,
        ""
    );
}

#[test]
fn the_chart_runs_in_listed_namespaces_with_roles_alone() {
    let plane = Plane::shared();
    let [home, first, second, unlisted] = ["home", "first", "second", "unlisted"]
        .map(|name| plane.namespace(&format!("deploy-{name}")));
    plane.kubectl(&[
        "label",
        "namespace",
        &home.name,
        "pod-security.kubernetes.io/enforce=restricted",
    ]);
    install(
        &home,
        &json!({
            "namespaces": [first.name, second.name, first.name],
            "namespacesDenylist": ["kube-system"],
            "selector": "team in (data, web)",
            "labelsAllowlist": ["team", "tier"],
            "watchPods": false,
            "replicas": 2,
            "networkPolicy": {"enabled": true},
            "dashboards": {"enabled": true},
            "tolerations": [{"operator": "Exists"}],
        }),
    );
    plane.kubectl(&[
        "get",
        "-n",
        &home.name,
        "networkpolicy,poddisruptionbudget,configmap",
        NAME,
    ]);
    assert_restricted(&home);
    let resources = ["cronjobs", "events", "jobs"];
    let in_each = [vec!["get namespaces".into()], reading(&resources)].concat();
    for (scope, expected) in [
        (&first, &in_each[..]),
        (&second, &in_each),
        (&unlisted, &[]),
    ] {
        assert_eq!(permissions(&home, &scope.name), expected, "{}", scope.name);
    }

    assert_eq!(
        permissions(&home, &home.name),
        ["get configmaps", "patch configmaps"]
    );
    let account = Api::new(home.api.url.clone(), token_of(&home, &pod_of(&home)));
    let another = format!("{}/{NAME}", home.path("configmaps"));
    assert!(
        account
            .request("PATCH", &another, Some(&json!({})))
            .unwrap_err()
            .contains("forbidden")
    );

    for (namespace, name, team) in [
        (&first, "a", "data"),
        (&second, "b", "web"),
        (&second, "c", "other"),
        (&unlisted, "d", "data"),
    ] {
        let mut object = cronjob(name, &[], json!({"suspend": true}));
        object["metadata"]["labels"] = json!({"team": team});
        namespace.create(&object);
    }
    plane.kubectl(&["label", "namespace", &first.name, "team=other", "tier=gold"]);
    let exporter = run_installed(&home);
    wait_for_fresh_views(&exporter, &resources);
    let scrape = exporter.scrape_when("both CronJobs show", 60, |scrape| {
        scrape.select("cronjob_info", &[]).len() >= 2
    });
    let seen = scrape.select("cronjob_info", &[]).into_iter().map(|info| {
        (
            info.label("cronjob"),
            info.label("label_team"),
            info.label("label_tier"),
        )
    });
    assert_eq!(
        BTreeSet::from_iter(seen),
        [("a", "data", "gold"), ("b", "web", "")].into()
    );
    plane.kubectl(&["label", "namespace", &second.name, "tier=silver"]);
    let scrape = exporter.scrape_when("a change of the Namespace arrives", 120, |scrape| {
        scrape
            .labelled("b", "cronjob_info", ("label_tier", "silver"))
            .is_some()
    });
    assert_eq!(
        scrape.value("cronjob_exporter_watch_errors_total", &[]),
        Some(0.0)
    );
}
