//! What the Helm chart renders, and helpers for the scenarios that install it.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Exporter, Namespace, Plane, scratch_dir, scratch_file};
use crate::rules::succeeds;

pub const NAME: &str = "cronjob-exporter";
pub const CHART: &str = "deploy/helm";

/// Its output, or its complaint. `kubeconfig` keeps it from the developer's own cluster.
fn helm(kubeconfig: &Path, arguments: &[&str]) -> Result<String, String> {
    let mut command = Command::new("helm");
    command
        .env("KUBECONFIG", kubeconfig)
        .env("KUBECACHEDIR", scratch_dir());
    let output = command.args(arguments).output().expect("helm is on PATH");
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() {
        Ok(text(output.stdout))
    } else {
        Err(text(output.stderr))
    }
}

fn helm_offline(arguments: &[&str]) -> Result<String, String> {
    helm(&scratch_file("kubeconfig", ""), arguments)
}

fn values_flag(values: &Value) -> String {
    format!(
        "--values={}",
        scratch_file("values.json", values.to_string()).display()
    )
}

fn try_render(chart: &str, values: &Value) -> Result<Vec<Value>, String> {
    let text = helm_offline(&[
        "template",
        NAME,
        chart,
        "-n",
        NAME,
        "--kube-version=1.29.0",
        &values_flag(values),
    ])?;
    Ok(serde_saphyr::from_str_multiple(&text).unwrap())
}

pub fn render(values: &Value) -> Vec<Value> {
    try_render(CHART, values).unwrap()
}

/// `helm install` as the release [`NAME`].
pub fn install(namespace: &Namespace, values: &Value) {
    release("install", namespace, values);
}

pub fn upgrade(namespace: &Namespace, values: &Value) {
    release("upgrade", namespace, values);
}

fn release(verb: &str, namespace: &Namespace, values: &Value) {
    helm(
        &namespace.kubeconfig,
        &[
            verb,
            NAME,
            CHART,
            "-n",
            &namespace.name,
            &values_flag(values),
        ],
    )
    .unwrap();
}

#[track_caller]
pub fn of_kind<'a>(objects: &'a [Value], kind: &str) -> &'a Value {
    objects
        .iter()
        .find(|object| object["kind"] == kind)
        .expect(kind)
}

pub fn read_yaml(path: &str) -> Value {
    serde_saphyr::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

/// The Pod that the installed Deployment would create.
pub fn pod_of(namespace: &Namespace) -> Value {
    let mut pod = namespace.get("deployments", NAME)["spec"]["template"].take();
    pod["kind"] = json!("Pod");
    pod["metadata"]["name"] = json!(NAME);
    pod
}

pub fn arguments_of(pod: &Value) -> Vec<&str> {
    let arguments = pod["spec"]["containers"][0]["args"].as_array();
    arguments
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect()
}

pub fn token_of(namespace: &Namespace, pod: &Value) -> String {
    namespace.token(pod["spec"]["serviceAccountName"].as_str().unwrap())
}

/// A ready exporter with the installed Deployment's flags and ServiceAccount.
pub fn run_installed(namespace: &Namespace) -> Exporter {
    let pod = pod_of(namespace);
    let kubeconfig = Plane::shared().kubeconfig_with_token(&token_of(namespace, &pod));
    Exporter::start(&kubeconfig, &arguments_of(&pod))
}

#[test]
fn the_plain_manifests_are_the_chart_with_its_defaults() {
    let text = fs::read_to_string("deploy/kustomize/exporter.yaml").unwrap();
    let manifests: Vec<Value> = serde_saphyr::from_str_multiple(&text).unwrap();
    assert_eq!(manifests, render(&json!({})), "run scripts/update-deploy");
    assert_eq!(
        read_yaml("deploy/helm/Chart.yaml")["appVersion"],
        env!("CARGO_PKG_VERSION")
    );
    helm_offline(&["lint", "--strict", "--kube-version=1.29.0", CHART]).unwrap();
}

#[test]
fn a_packaged_chart_gives_kube_prometheus_stack_the_shipped_rules_and_dashboards() {
    let folder = scratch_dir().display().to_string();
    helm_offline(&[
        "package",
        CHART,
        "--version=1.0.0",
        "--destination",
        &folder,
    ])
    .unwrap();
    let values = json!({"kubePrometheusStack": {"release": "watch"}});
    let objects = try_render(&format!("{folder}/{NAME}-1.0.0.tgz"), &values).unwrap();
    let [service, monitor, rule, dashboards] =
        ["Service", "ServiceMonitor", "PrometheusRule", "ConfigMap"]
            .map(|kind| of_kind(&objects, kind));

    assert_eq!(rule["spec"], read_yaml("alerts/rules.yaml"));
    for entry in fs::read_dir("dashboards").unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if name.ends_with(".json") {
            assert_eq!(
                dashboards["data"][format!("{NAME}-{name}")],
                fs::read_to_string(entry.path()).unwrap()
            );
        }
    }
    assert_eq!(dashboards["metadata"]["labels"]["grafana_dashboard"], "1");
    for object in [monitor, rule] {
        assert_eq!(object["metadata"]["labels"]["release"], "watch");
    }

    let (labels, monitor) = (&service["metadata"]["labels"], &monitor["spec"]);
    for (key, value) in monitor["selector"]["matchLabels"].as_object().unwrap() {
        assert_eq!(labels[key], *value);
    }
    assert_eq!(labels[monitor["jobLabel"].as_str().unwrap()], NAME);
    assert_eq!(
        monitor["endpoints"][0]["port"],
        service["spec"]["ports"][0]["name"]
    );
    assert_eq!(monitor["endpoints"][0]["honorLabels"], true);
    assert!(
        service["metadata"]["annotations"].is_null(),
        "it would be scraped twice"
    );
}

#[test]
fn a_section_can_leave_the_preset_and_runbooks_get_their_base_url() {
    for base in [
        "https://example.com/runbooks",
        "https://example.com/runbooks/",
    ] {
        let objects = render(&json!({
            "kubePrometheusStack": {"release": "watch"},
            "dashboards": {"enabled": false},
            "state": {"enabled": false},
            "prometheusRule": {"runbookBaseUrl": base},
        }));
        assert!(objects.iter().all(|object| object["kind"] != "ConfigMap"));
        let rules = of_kind(&objects, "PrometheusRule")["spec"]["groups"][0]["rules"]
            .as_array()
            .unwrap();
        let stale = rules
            .iter()
            .find(|rule| rule["alert"] == "CronJobStaleSuccess")
            .unwrap();
        assert_eq!(
            stale["annotations"]["runbook_url"],
            "https://example.com/runbooks/CronJobStaleSuccess.md"
        );
    }
}

#[test]
fn mistaken_values_are_refused_by_name() {
    let tls = json!({"secretName": "web", "tlsSecretName": "web"});
    for (values, complaint) in [
        (json!({"replicaCount": 2}), "replicaCount"),
        (json!({"namespaces": "a,b"}), "namespaces"),
        (json!({"namespaces": ["Team A"]}), "namespaces"),
        (
            json!({"networkPolicy": {"enabled": true, "from": []}}),
            "from",
        ),
        (
            json!({"prometheusRule": {"runbookBaseUrl": "wiki/runbooks"}}),
            "runbookBaseUrl",
        ),
        (json!({"externalUrl": "cron.example.com"}), "externalUrl"),
        (
            json!({"prometheusRule": {"enabled": true, "disabled": ["CronJobLat"]}}),
            "no alert CronJobLat",
        ),
        (
            json!({"prometheusRule": {"additionalRuleLabels": {"severity": "page"}}}),
            "severity",
        ),
        (
            json!({"webConfig": {"tlsSecretName": "tls"}}),
            "needs webConfig.secretName",
        ),
        (
            json!({"webConfig": tls, "serviceMonitor": {"enabled": true}}),
            "serviceMonitor.tlsConfig",
        ),
    ] {
        let error = try_render(CHART, &values).unwrap_err();
        assert!(error.contains(complaint), "{values}: {error}");
    }
}

#[test]
fn what_platform_teams_set_reaches_the_objects_of_a_plain_copy() {
    let copy = scratch_dir().join("chart");
    succeeds(Command::new("cp").args(["-r", CHART]).arg(&copy));
    let relabelings = json!([{"action": "labeldrop", "regex": "pod"}]);
    let own_rule = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "plain"}, "stringData": {"text": "{{ $labels.a }}"}});
    let objects = try_render(copy.to_str().unwrap(), &json!({
        "kubePrometheusStack": {"release": "watch"},
        "commonLabels": {"cost": "ops", "app.kubernetes.io/name": "other"},
        "replicas": 2,
        "networkPolicy": {"enabled": true},
        "serviceMonitor": {"metricRelabelings": relabelings},
        "prometheusRule": {"disabled": ["CronJobSuspended"], "additionalRuleLabels": {"tier": "batch"}},
        "topologySpreadConstraints": [{"topologyKey": "zone", "maxSkew": 2, "whenUnsatisfiable": "DoNotSchedule"}],
        "extraObjects": [own_rule, "apiVersion: v1\nkind: LimitRange\nmetadata: {name: {{ .Release.Name }}}"],
    }))
    .unwrap();
    assert_eq!(of_kind(&objects, "Secret"), &own_rule);
    assert_eq!(of_kind(&objects, "LimitRange")["metadata"]["name"], NAME);
    let deployment = &of_kind(&objects, "Deployment")["spec"];
    let own = objects
        .iter()
        .filter(|it| it["kind"] != "Secret" && it["kind"] != "LimitRange");
    for object in own.chain([&deployment["template"]]) {
        let labels = &object["metadata"]["labels"];
        assert_eq!(
            [&labels["cost"], &labels["app.kubernetes.io/name"]],
            ["ops", NAME],
            "{object}"
        );
    }
    // A selector cannot change in an upgrade.
    assert_eq!(
        deployment["selector"],
        of_kind(&render(&json!({})), "Deployment")["spec"]["selector"]
    );
    let spread = &deployment["template"]["spec"]["topologySpreadConstraints"];
    assert_eq!(
        [
            &spread[0]["topologyKey"],
            &spread[0]["labelSelector"],
            &spread[1]
        ],
        [&json!("zone"), &deployment["selector"], &Value::Null]
    );
    assert_eq!(
        of_kind(&objects, "ServiceMonitor")["spec"]["endpoints"][0]["metricRelabelings"],
        relabelings
    );
    let rules = of_kind(&objects, "PrometheusRule")["spec"]["groups"][0]["rules"]
        .as_array()
        .unwrap();
    assert_eq!(
        rules.len() + 1,
        read_yaml("alerts/rules.yaml")["groups"][0]["rules"]
            .as_array()
            .unwrap()
            .len()
    );
    for rule in rules {
        assert_ne!(rule["alert"], "CronJobSuspended");
        assert_eq!(rule["labels"]["tier"] == "batch", rule["alert"].is_string());
    }
}

#[test]
fn the_values_of_the_first_release_still_render() {
    let mut values = read_yaml("tests/data/values-0.1.0.yaml");
    values["kubePrometheusStack"]["release"] = json!("watch");
    assert_eq!(
        of_kind(&render(&values), "PrometheusRule")["spec"],
        read_yaml("alerts/rules.yaml")
    );
}
